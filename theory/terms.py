"""Terms beyond real arithmetic: examples, classifiers, their laws, expectations and limits.

An example z = (x, y) has x scaled to length 1. A classifier w is a vector, with an offset that is
0 unless its law is `Lifted`. The unit vector ŵ is the one that a learner returns. S is the sample,
read as a law, and D is the distribution that its n examples are drawn from independently.

An expectation binds the usual variable of what its law is about: z, w, the sample S, a sample H of
classifiers, a `pair` of them, or the real number u.
"""

from typing import Any, ClassVar

from sympy import Basic, Expr, Symbol
from sympy.core.function import Application
from sympy.logic.boolalg import Boolean

from pacmargin.kernel import sorts
from pacmargin.kernel.sorts import Sort, law
from pacmargin.theory.functions import Phi, Phibar, Undecided, indicator, kl_inv
from pacmargin.theory.symbols import domain, mu, n


class Sorted(Symbol):
    """A variable that is no real number."""

    sort: ClassVar[Sort]  # for a function, that of its values
    numbers: ClassVar[Sort]  # and the range of those arguments that are numbers

    def __reduce_ex__(self, protocol: Any) -> Any:
        return symbol, (self.name, self.sort, type(self).__base__, self.numbers)


class FunctionVariable(Sorted):
    """Any measurable function. Its arguments are of whatever kinds it is applied to."""

    def __call__(self, *arguments: Any) -> Expr:
        return Apply(self, *arguments)


_kinds: dict[object, Any] = {}


def kind(sort: Sort, base: type = Sorted, numbers: Sort = sorts.REAL) -> Any:
    """The class of the variables of a sort, or of the functions with such values."""
    # SymPy tells classes apart by name, and sorts the terms of a sum by it.
    name, key = f"{base.__name__}{sort, numbers}", (sort, base, numbers)
    if key not in _kinds:
        _kinds.setdefault(key, type(name, (base,), {"sort": sort, "numbers": numbers}))
    return _kinds[key]


def symbol(name: str, sort: Sort, base: type = Sorted, numbers: Sort = sorts.REAL) -> Symbol:
    if (sort, base) == (sorts.REAL, Sorted):
        return Symbol(name, real=True)
    is_scaled = (sort, base) == (sorts.DIRECTION, Sorted)  # as in μ·ŵ
    return kind(sort, base, numbers)(name, **{"real": True} if is_scaled else {})


Example, Classifier, Direction = map(kind, (sorts.EXAMPLE, sorts.CLASSIFIER, sorts.DIRECTION))
ExampleLaw, ClassifierLaw = kind(law(sorts.EXAMPLE)), kind(law(sorts.CLASSIFIER))
# Functions with values in [0, 1], in [0, ∞], in (0, ∞), in some finite range, and anywhere.
Loss, Nonnegative, Positive, Bounded, RealValued = (
    kind(sort, FunctionVariable)
    for sort in (sorts.SHARE, sorts.UP_TO_INFINITY, sorts.POSITIVE, sorts.BOUNDED, sorts.REAL)
)
Comparator = kind(sorts.UP_TO_INFINITY, FunctionVariable, sorts.SHARE)  # of numbers in [0, 1]
Learner = kind(law(sorts.CLASSIFIER), FunctionVariable)  # its values are laws of classifiers
DirectionLearner = kind(sorts.DIRECTION, FunctionVariable)

z = Example("z")
w, h = Classifier("w"), Classifier("h")
w_hat = Direction("w_hat", real=True)
u = Symbol("u", real=True)
S, D, W = ExampleLaw("S"), ExampleLaw("D"), ExampleLaw("W")
P, Q, H = ClassifierLaw("P"), ClassifierLaw("Q"), ClassifierLaw("H")
pair = kind(sorts.pair(sorts.CLASSIFIER, sorts.CLASSIFIER))("pair")
ell = Loss("ell")


class _Templated:
    """Prints by filling parts, by default its arguments, into a template."""

    templates: ClassVar[tuple[str, str]]  # text, LaTeX
    args: tuple[Basic, ...]

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        return self.templates, self.args

    def _sympystr(self, printer: Any) -> str:
        (text, _), parts = self._layout()
        return text.format(*map(printer._print, parts))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        (_, latex), parts = self._layout()
        printed = latex.format(*map(printer._print, parts))
        return rf"\left({printed}\right)^{{{exp}}}" if exp else printed


class Term(_Templated, Undecided):
    """A node that is never evaluated."""

    is_number = False
    is_commutative = True


class RealTerm(Term):
    is_extended_real = True


class Apply(RealTerm):
    """The value of a function variable."""

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        slots = ", ".join(["{}"] * (len(self.args) - 1))
        return (f"{{}}({slots})", rf"{{}}\left({slots}\right)"), self.args


class Margin(RealTerm):
    nargs = 2
    templates = ("y⟨{0},x⟩", r"y\langle {0},x\rangle")


class Score(RealTerm):
    nargs = 2
    templates = Margin.templates


class Alignment(RealTerm):
    nargs = 2
    templates = ("⟨{},{}⟩", r"\langle {},{}\rangle")


class Norm(RealTerm):
    nargs = 1
    templates = ("‖{}‖", r"\Vert {}\Vert")


class Offset(RealTerm):
    nargs = 1
    templates = ("{}₀", "{}_0")


unit_margin, score = Margin(w_hat, z), Score(w, z)
alignment, norm, offset = Alignment(w, w_hat), Norm(w), Offset(w)


class Law(Term):
    about: Sort  # the sort of its points


class Gaussian(Law):
    """Gaussian(a·ŵ, c) is N(a·ŵ, c²I), for c > 0."""

    nargs = 2
    about = sorts.CLASSIFIER

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        mean, scale = self.args
        if scale == 1:
            return ("N({}, I)", r"\mathcal{{N}}({}, I)"), (mean,)
        return ("N({}, ({})·I)", r"\mathcal{{N}}({}, ({})I)"), (mean, scale**2)


class Normal(Law):
    """Normal(a, c) is N(a, c²) on the line, for c > 0."""

    nargs = 2
    about = sorts.REAL

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        return ("N({}, {})", r"\mathcal{{N}}({}, {})"), (self.args[0], self.args[1] ** 2)


class Lifted(Law):
    """A `Gaussian` vector with an independent `Normal` offset."""

    nargs = 2
    about = sorts.CLASSIFIER
    templates = ("{}×{}", r"{}\times {}")


class Truncated(Law):
    """Truncated(μ, ŵ) is N(0, I) given ⟨w,ŵ⟩ ≥ μ: McAllester's posterior."""

    nargs = 2
    about = sorts.CLASSIFIER
    templates = ("T({}, {})", "T({}, {})")


class Samples(Law):
    """Samples(law, k): the law of k independent draws. A mean over such a sample is its average."""

    nargs = 2
    templates = ("{}^{}", "{}^{{{}}}")
    about = property(lambda self: sort_of(self.args[0]))  # type: ignore[assignment]


class Head(Law):
    """Head(S, m): the first m examples of the sample."""

    nargs = 2
    templates = ("{}[:{}]", r"{}_{{\le {}}}")
    about = property(lambda self: _point_sort(self.args[0]))  # type: ignore[assignment]


class Tail(Law):
    """Tail(S, m): the examples after the first m."""

    nargs = 2
    templates = ("{}[{}:]", r"{}_{{> {}}}")
    about = Head.about


class Product(Law):
    """Product(Q, R): the law of a `pair` of independent draws."""

    nargs = 2
    templates = ("{}×{}", r"{}\times {}")
    about = property(lambda self: sorts.pair(*map(_point_sort, self.args)))  # type: ignore[assignment]


class First(Term):
    nargs = 1
    templates = ("{}₁", "{}_1")


class Second(Term):
    nargs = 1
    templates = ("{}₂", "{}_2")


class Coordinates(Law):
    """Coordinates(m, Lambda(i, law)): m independent numbers, each with a law of its own."""

    nargs = 2
    templates = ("product({}, {})", r"\bigotimes^{{{}}} {}")
    about = sorts.SEQUENCE


class Above(Law):
    """Lebesgue measure on (a, ∞). It is the one law here whose mass is not 1."""

    nargs = 1
    about = sorts.REAL
    templates = ("({}, ∞)", r"({}, \infty)")


samples = Samples(D, n)
standard_normal = Normal(0, 1)


_USUAL = {x.sort: x for x in (z, w, S, H, pair)} | {sorts.REAL: u}


def sort_of(tree: Basic) -> Sort:
    head = tree.args[0] if isinstance(tree, Apply) else tree
    return (
        law(tree.about)
        if isinstance(tree, Law)
        else head.sort
        if isinstance(head, Sorted)
        else sorts.REAL
    )


def _point_sort(measure: Basic) -> Sort:
    return next(iter(sort_of(measure).parts), sorts.TRUTH)


def variable_of(measure: Basic) -> Symbol | None:
    """The variable that an expectation over a law binds; None if it is no law."""
    if sort_of(measure).name != "law" or isinstance(measure, FunctionVariable):
        return None
    return _USUAL.get(_point_sort(measure)) or symbol("point", _point_sort(measure))


class Expect(RealTerm):
    """Expect(law, body): the mean of `body` when the law's variable is drawn from it.

    A third argument names another variable of the same kind, in place of z, w, S or u.
    """

    nargs = (2, 3)

    @property
    def free_symbols(self) -> set[Basic]:
        law, body = self.args[:2]
        return set(law.free_symbols | (body.free_symbols - {bound_variable(self)}))

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        law, body, *other = self.args
        if isinstance(law, ExampleLaw) and not other and (named := _named_risk(law, body)):
            return named
        if isinstance(law, Above):
            return ("∫_{} [{}] d{}", r"\int_{{{}}} {}\,d{}"), (law, body, bound_variable(self))
        parts = (bound_variable(self), law)
        if isinstance(body, indicator):
            latex = r"\mathrm{{P}}_{{{}\sim {}}}\left[{}\right]"
            return ("P_{{{}~{}}}[{}]", latex), (*parts, body.args[0])
        return ("E_{{{}~{}}}[{}]", r"\mathrm{{E}}_{{{}\sim {}}}\left[{}\right]"), (*parts, body)


def _named_risk(data: Basic, body: Basic) -> tuple[tuple[str, str], tuple[Basic, ...]] | None:
    """The papers' names for error rates: er_S(ŵ), er_{D,θ}(Q) and so on."""
    who, value = w_hat, unit_margin
    if isinstance(body, Expect) and bound_variable(body) == w:
        (who, body), value = body.args, score
        if body == ell(w, z):
            return ("ell({1}, {0})", r"\ell({1}, {0})"), (data, who)
    if not isinstance(body, indicator) or getattr(body.args[0], "rel_op", "") != "<=":
        return None
    left, level = body.args[0].args
    mark = ("", "")
    if left == score and level.has(norm):
        level, mark = level / norm, ("ᴺ", r"^{{\mathrm{{N}}}}")
    if left != value or level.has(z, w):
        return None
    if who == Gaussian(mu * w_hat, 1):
        who = _Posterior(mu, w_hat)
    text, latex = "er" + mark[0], r"\mathrm{{er}}" + mark[1]
    if level == 0:
        return (text + "_{}({})", latex + "_{{{}}}({})"), (data, who)
    return (text + "_{{{},{}}}({})", latex + "_{{{},{}}}({})"), (data, level, who)


class _Posterior(Term):
    templates = ("Q({}, {})", "Q({}, {})")


class Divergence(RealTerm):
    """KL(Q‖P), which may be +∞."""

    nargs = 2
    templates = ("KL({} ‖ {})", r"\mathrm{{KL}}({}\,\Vert\,{})")


class Whole(RealTerm):
    """Its finite argument, which `Average` takes as one term."""

    nargs = 1
    templates = ("({})", r"\left({}\right)")


class Density(RealTerm):
    """Density(Q, P, w): dQ/dP at w."""

    nargs = 3
    templates = ("(d{}/d{})({})", r"\frac{{d{}}}{{d{}}}({})")


class Mass(RealTerm):
    """Mass(P, h): the probability that P gives to h itself."""

    nargs = 2
    templates = ("{}({{{}}})", r"{}(\{{{}\}})")


class BinomialCdf(RealTerm):
    """BinomialCdf(q, n, p): P(Binomial(n, p) ≤ n·q)."""

    nargs = 3
    templates = ("binomial_cdf({}, {}, {})", r"F_{{{1},{2}}}({0})")


class TailQuantile(RealTerm):
    """The x with Φ̄(x) = p, for 0 < p < 1."""

    nargs = 1
    templates = ("Phibar_inv({})", r"\bar{{\Phi}}^{{-1}}\left({}\right)")


class BigO(RealTerm):
    """Its argument times a constant that the source does not state."""

    nargs = 1
    templates = ("O({})", r"O\left({}\right)")


class Quantified(_Templated, Application, Boolean):
    """A condition that binds its first argument in its second."""

    @property
    def free_symbols(self) -> set[Basic]:
        variable, body, *others = self.args
        return set(body.free_symbols - {variable}).union(*(x.free_symbols for x in others))


class ForAll(Quantified):
    """ForAll(variable, condition), where the variable keeps its symbol's assumptions."""

    nargs = 2

    def _layout(self) -> tuple[tuple[str, str], tuple[Basic, ...]]:
        variable, condition = self.args
        ranges = domain(variable) if isinstance(variable, Symbol) else []
        slots = ", ".join(["{}"] * max(len(ranges), 1))
        templates = f"for all {slots}: {{}}", rf"\forall {slots}:\ {{}}"
        return templates, (*(ranges or [variable]), condition)


class Tends(Quantified):
    """Tends(x, term, value): the term tends to the finite value as x → ∞."""

    nargs = 3
    templates = ("{1} → {2} as {0} → ∞", r"\lim_{{{}\to\infty}}\left[{}\right] = {}")


def bound_variable(term: Basic) -> Symbol | None:
    """The variable that `term` binds in its second argument, if it binds one."""
    if isinstance(term, Expect):
        return term.args[2] if len(term.args) > 2 else variable_of(term.args[0])
    return term.args[0] if isinstance(term, Quantified) else None


def is_plain(term: Basic) -> bool:
    """Whether the term is about real numbers alone."""
    return not term.has(Term, Sorted, Quantified)


def is_share(term: Basic) -> bool:
    """Whether the term's form shows that it lies in [0, 1]."""
    if isinstance(term, Expect):
        return not isinstance(term.args[0], Above) and is_share(term.args[1])
    if isinstance(term, Apply):
        return isinstance(term.args[0], Loss)
    return isinstance(term, indicator | Phi | Phibar | kl_inv)
