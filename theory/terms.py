"""Terms beyond real arithmetic: examples, classifiers, their laws, expectations and limits.

An example z = (x, y) has x scaled to length 1. A classifier w is a vector, with an offset that is
0 unless its law is `Lifted`. The unit vector ŵ is the one that a learner returns. S is the sample,
read as a law, and D is the distribution that its n examples are drawn from independently.

An expectation binds the usual variable of what its law is about: z, w, the sample S, a sample H of
classifiers, a `pair` of them, a classifier `matched` with an example, or the real number u.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from sympy import Basic, Expr, Symbol
from sympy.core.function import Application
from sympy.logic.boolalg import Boolean

from pacmargin.kernel import sorts
from pacmargin.kernel.primitives import PRIMITIVES
from pacmargin.kernel.sorts import Sort, law
from pacmargin.syntax.notation.formulas import LATEX, TEXT, Printer
from pacmargin.theory.functions import Undecided, indicator
from pacmargin.theory.symbols import domain, mu, n

PrintPart = Callable[[Basic], str]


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
UnboundedLoss = kind(sorts.NONNEGATIVE, FunctionVariable)  # finite, and not negative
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
matched = kind(sorts.pair(sorts.CLASSIFIER, sorts.EXAMPLE))("matched")
ell = Loss("ell")


class _Tabled:
    """SymPy prints its parts, and the table of a notation says how they are put together."""

    op: str
    args: tuple[Basic, ...]

    def _written(self, p: Printer, show: PrintPart) -> str:
        if self.op in p.table:
            return p.fill(self.op, *map(show, self.args))
        name = rf"\mathrm{{{self.op}}}" if p.is_latex else self.op
        return name + p.fill("(x)", ", ".join(map(show, self.args)))

    def _sympystr(self, printer: Any) -> str:
        return self._written(TEXT, printer._print)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        printed = self._written(LATEX, printer._print).replace(r"\allowbreak", "")
        return rf"\left({printed}\right)^{{{exp}}}" if exp else printed


class Opaque(_Tabled, Undecided):
    """A node that is never evaluated."""

    is_number = False
    is_commutative = True


class OpaqueReal(Opaque):
    is_extended_real = True


class Apply(OpaqueReal):
    """The value of a function variable."""

    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.fill("f(x)", show(self.args[0]), p.table[","].join(map(show, self.args[1:])))


class Margin(OpaqueReal):
    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.fill("y⟨w,x⟩", show(self.args[0]), "x", "y")


class Score(OpaqueReal):
    _written = Margin._written


class Alignment(OpaqueReal):
    """⟨w,ŵ⟩."""


class Norm(OpaqueReal):
    """‖w‖."""


class Offset(OpaqueReal):
    """The offset w₀ of a classifier."""


unit_margin, score = Margin(w_hat, z), Score(w, z)
alignment, norm, offset = Alignment(w, w_hat), Norm(w), Offset(w)


class Law(Opaque):
    about = property(lambda self: PRIMITIVES[self.op].value.parts[0])  # the sort of its points


class Gaussian(Law):
    """The law N(a·ŵ, c²I) of a classifier.

    Parameters
    ----------
    mean : Expr
        A multiple a·ŵ of `w_hat`, or 0.
    scale : Expr
        The standard deviation c > 0.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Divergence, Gaussian, Statement, equal, mu, w_hat
    >>> claim = equal(Divergence(Gaussian(mu * w_hat, 1), Gaussian(0, 1)), mu**2 / 2)
    >>> step = pm.statement("kl-normal").at(a=mu, c=1, s=1)
    >>> steps = [pm.statement("kl-of-shift").at(a=mu), step]
    >>> pm.verify(Statement("shift", conclusion=claim, proof=steps)).verdict
    'proved'
    """

    def _written(self, p: Printer, show: PrintPart) -> str:
        mean, scale = self.args
        spread = "I" if scale == 1 else f"({show(scale**2)}){p.table['*']}I"
        return p.fill("N(x)", show(mean), spread)


class Normal(Law):
    """The law N(a, c²) on the line. A mean over it binds `u`.

    Parameters
    ----------
    mean : Expr
        The mean a.
    scale : Expr
        The standard deviation c > 0.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Divergence, Normal, Statement, equal, mu
    >>> claim = equal(Divergence(Normal(mu, 1), Normal(0, 1)), mu**2 / 2)
    >>> step = pm.statement("kl-normal").at(a=mu, c=1, s=1)
    >>> pm.verify(Statement("shift", conclusion=claim, proof=step)).verdict
    'proved'
    """

    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.fill("N(x)", show(self.args[0]), show(self.args[1] ** 2))


class Lifted(Law):
    """A `Gaussian` vector with an independent `Normal` offset.

    Parameters
    ----------
    vector : Gaussian
        The law of the weights.
    offset : Normal
        The law of the classifier's `offset`.

    Examples
    --------
    >>> from pacmargin.theory import Gaussian, Lifted, Normal, s
    >>> print(Lifted(Gaussian(0, 1), Normal(0, s)))
    N(0, I)×N(0, s**2)
    """

    nargs = 2

    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.table["×"].join(map(show, self.args))


class Truncated(Law):
    """N(0, I) given ⟨w,ŵ⟩ ≥ μ: McAllester's posterior.

    Parameters
    ----------
    level : Expr
        The level μ ≥ 0.
    direction : w_hat
        The unit vector ŵ.

    Examples
    --------
    >>> from pacmargin.theory import S, Truncated, gibbs_error, mu, w_hat
    >>> print(gibbs_error(S, Truncated(mu, w_hat)))
    er_S(T(mu, w_hat))
    """


class Samples(Law):
    """The law of k independent draws. A mean over such a sample is its average.

    A mean over `Samples` binds `S` if the draws are examples, and `H` if they are classifiers.

    Parameters
    ----------
    law : law
        The law of one draw.
    size : Expr
        The number k of draws.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Average, D, Expect, S, Samples, Statement, error, indicator, n
    >>> unlucky = indicator(error(S) < error(D) / 2)
    >>> claim = Expect(Samples(D, n), unlucky) <= 1
    >>> step = Average(Samples(D, n), unlucky <= 1)
    >>> pm.verify(Statement("at-most-1", conclusion=claim, proof=step)).verdict
    'proved'
    """

    about = property(lambda self: sort_of(self.args[0]))

    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.fill("x^y", *map(show, self.args))


class Head(Law):
    """The first m examples of the sample.

    Parameters
    ----------
    sample : law
        The sample `S`.
    m : Expr
        A whole number from 1 to n. If it is `uniform`, the claim holds at any time.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Head, Learner, S, m
    >>> prior = Learner("P")(Head(S, m))  # learned on the first m examples
    >>> pm.statement("pb-data-prior").conclusion.has(prior)
    True
    """

    about = property(lambda self: _point_sort(self.args[0]))


class Tail(Law):
    """The examples after the first m. Given the `Head`, they are a fresh sample.

    Parameters
    ----------
    sample : law
        The sample `S`.
    m : Expr
        A whole number, fixed before the sample.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Q, S, Tail, ell, gibbs_loss, m, w, z
    >>> loss = gibbs_loss(Tail(S, m), Q, ell(w, z))
    >>> pm.statement("pb-data-prior").conclusion.has(loss)
    True
    """

    about = Head.about


class Appended(Law):
    """The first m examples of a sample and then one more: a step of a process, as in `ville`.

    Parameters
    ----------
    sample : law
        Such as `W`.
    m : Expr
        A whole number, which may be 0.
    example : Symbol
        Such as `z`.

    Examples
    --------
    >>> from pacmargin.theory import Appended, W, m, z
    >>> print(Appended(W, m, z))
    (W[:m], z)
    """

    about = Head.about


class Dealt(Law):
    """Drawn classifiers, dealt to the examples in turn. A mean over it binds `matched`.

    Parameters
    ----------
    draws : law
        The sample `H`. With n·k members, it gives each example k classifiers of its own.
    sample : law
        The sample `S`.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Dealt, Expect, First, H, S, Second, ell, matched
    >>> seen = Expect(Dealt(H, S), ell(First(matched), Second(matched)))
    >>> pm.statement("pb-sampled-per-example").conclusion.has(seen)
    True
    """

    about = property(lambda self: sorts.pair(*map(_point_sort, self.args)))


class Product(Law):
    """The law of a `pair` of independent draws.

    Parameters
    ----------
    first, second : law
        The laws of `First(pair)` and `Second(pair)`.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Divergence, P, Product, Q, Statement, equal
    >>> claim = equal(Divergence(Product(Q, Q), Product(P, P)), 2 * Divergence(Q, P))
    >>> step = pm.statement("kl-of-product").at(R=Q, P2=P)
    >>> pm.verify(Statement("twice", conclusion=claim, proof=step)).verdict
    'proved'
    """

    _written = Lifted._written
    about = Dealt.about


class First(Opaque):
    """The first member of a pair.

    Parameters
    ----------
    pair : pair
        The variable that a mean over a `Product` binds.

    Examples
    --------
    >>> from pacmargin.theory import First, ell, pair, z
    >>> print(ell(First(pair), z))
    ell(pair₁, z)
    """


class Second(Opaque):
    """The second member of a pair.

    Parameters
    ----------
    pair : pair
        The variable that a mean over a `Product` binds.

    Examples
    --------
    >>> from pacmargin.theory import Second, ell, pair, z
    >>> print(ell(Second(pair), z))
    ell(pair₂, z)
    """


class Coordinates(Law):
    """The law of m independent numbers, each with a law of its own.

    Parameters
    ----------
    m : Expr
        Their number.
    laws : Lambda
        The law of coordinate i, for i = 1, …, m.

    Examples
    --------
    >>> from sympy import Lambda, Symbol
    >>> from pacmargin.theory import Coordinates, Normal, m, mu
    >>> i = Symbol("i", integer=True, positive=True)
    >>> shifted = Coordinates(m, Lambda(i, Normal(mu / i, 1)))
    >>> shifted.free_symbols == {m, mu}
    True
    """


class Above(Law):
    """Lebesgue measure on (a, ∞). It is the one law here whose mass is not 1.

    Parameters
    ----------
    a : Expr
        The lower end. A mean over this law is an integral in `u`.

    Examples
    --------
    >>> from sympy import exp
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Above, Expect, Integrate, Statement, equal, u
    >>> integral = Expect(Above(1), exp(-u))
    >>> claim = equal(integral, exp(-1))
    >>> step = Integrate(integral, -exp(-u))
    >>> pm.verify(Statement("tail", conclusion=claim, proof=step)).verdict
    'proved'
    """

    about = sorts.REAL


samples = Samples(D, n)
standard_normal = Normal(0, 1)


_USUAL = {x.sort: x for x in (z, w, S, H, pair, matched)} | {sorts.REAL: u}


def sort_of(tree: Basic) -> Sort:
    if isinstance(tree, Law):
        return law(tree.about)
    head = tree.args[0] if isinstance(tree, Apply) else tree
    return head.sort if isinstance(head, Sorted) else sorts.REAL


def _point_sort(measure: Basic) -> Sort:
    return next(iter(sort_of(measure).parts), sorts.TRUTH)


def variable_of(measure: Basic) -> Symbol | None:
    """The variable that an expectation over a law binds; None if it is no law."""
    if sort_of(measure).name != "law" or isinstance(measure, FunctionVariable):
        return None
    return _USUAL.get(_point_sort(measure)) or symbol("point", _point_sort(measure))


class Expect(OpaqueReal):
    """The mean of `body` when the law's variable is drawn from it.

    Parameters
    ----------
    law : law
        It binds `z` if it is a law of examples, `w` if of classifiers, `S` if of samples, `pair` if
        it is a `Product`, and `u` if it is on the line.
    body : Expr
        What is averaged.
    variable : Symbol, optional
        Another variable of the same kind to bind in its place, such as `h` for `w`.

    Examples
    --------
    >>> from pacmargin.theory import Expect, Q, ell, w, z
    >>> Expect(Q, ell(w, z)).free_symbols == {Q, ell, z}
    True
    """

    nargs = (2, 3)

    @property
    def free_symbols(self) -> set[Basic]:
        law, body = self.args[:2]
        return set(law.free_symbols | (body.free_symbols - {bound_variable(self)}))

    def _written(self, p: Printer, show: PrintPart) -> str:
        law, body, *other = self.args
        if isinstance(law, ExampleLaw) and not other and (named := _risk(p, show, law, body)):
            return named
        bound = show(bound_variable(self))
        if isinstance(law, Above):
            return p.fill("integral", bound, f"[{show(body)}]", f"({show(law.args[0])})")
        letter, body = ("P", body.args[0]) if isinstance(body, indicator) else ("E", body)
        return p.fill("mean", bound, show(body), show(law), letter)


def _risk(p: Printer, show: PrintPart, data: Basic, body: Basic) -> str | None:
    """The papers' names for error rates: er_S(ŵ), er_{D,θ}(Q) and so on."""
    who, value, mark = w_hat, unit_margin, ""
    if isinstance(body, Expect) and bound_variable(body) == w:
        (who, body), value = body.args, score
        if body == ell(w, z):
            return show(ell(who, data))
    if not isinstance(body, indicator) or getattr(body.args[0], "rel_op", "") != "<=":
        return None
    left, level = body.args[0].args
    if left == score and level.has(norm):
        level, mark = level / norm, p.table["^N"]
    if left != value or level.has(z, w):
        return None
    posterior = f"Q({show(mu)}, {show(w_hat)})" if who == Gaussian(mu * w_hat, 1) else show(who)
    index = show(data) if level == 0 else f"{{{show(data)},{show(level)}}}"
    return p.fill("er_S(Q)", mark, index, posterior)


class Divergence(OpaqueReal):
    """KL(Q‖P), which may be +∞. To compute with it, assume `Divergence(Q, P) < oo`.

    Parameters
    ----------
    posterior, prior : law
        Two laws of the same kind.

    Examples
    --------
    >>> from sympy import oo
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Divergence, P, Q
    >>> (Divergence(Q, P) < oo) in pm.statement("pb-hoeffding").hypotheses
    True
    """


class Whole(OpaqueReal):
    """Its finite argument, which `Average` takes as one term.

    Parameters
    ----------
    term : Expr
        Any finite term. `Average` would otherwise take the mean of each part of a sum.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Average, D, Expect, Statement, Whole, equal, unit_margin
    >>> claim = equal(Expect(D, 1 - unit_margin), 1 - Expect(D, unit_margin))
    >>> step = Average(D, equal(Whole(1 - unit_margin), 1 - unit_margin))
    >>> pm.verify(Statement("halves", conclusion=claim, proof=step)).verdict
    'proved'
    """

    nargs = 1

    def _written(self, p: Printer, show: PrintPart) -> str:
        return p.fill("(x)", show(self.args[0]))


class Density(OpaqueReal):
    """The density dQ/dP at a point. Assume `has_density(Q, P)`, or a finite KL, to use it.

    Parameters
    ----------
    posterior, prior : law
        Q and P.
    point : Symbol
        Such as `w`.

    Examples
    --------
    >>> from sympy import Lambda, oo
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Density, Divergence, Expect, P, Q, Statement, equal, w
    >>> claim = equal(Expect(P, Density(Q, P, w)), 1)
    >>> step = pm.statement("radon-nikodym").at(Y=Lambda(w, 1))
    >>> finite = [Divergence(Q, P) < oo]
    >>> pm.verify(Statement("total", hypotheses=finite, conclusion=claim, proof=step)).verdict
    'proved'
    """


class Mass(OpaqueReal):
    """The probability that a law gives to one point.

    Parameters
    ----------
    law : law
        Such as the prior `P`.
    point : Symbol
        Such as `h`.

    Examples
    --------
    >>> from sympy import Lambda
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Expect, Mass, P, Statement, ell, h, w, z
    >>> claim = Mass(P, h) * ell(h, z) <= Expect(P, ell(w, z))
    >>> step = pm.statement("point-mass").at(Y=Lambda(w, ell(w, z)))
    >>> pm.verify(Statement("one-point", conclusion=claim, proof=step)).verdict
    'proved'
    """


class Size(OpaqueReal):
    """The number of a sample's members. It is 0 for a law that is no sample.

    Parameters
    ----------
    sample : law
        Such as `S`.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import S, Size, equal, n
    >>> pm.statement("sample-size").conclusion == equal(Size(S), n)
    True
    """


class BinomialCdf(OpaqueReal):
    """P(Binomial(n, p) ≤ n·q), as a term of proofs.

    Parameters
    ----------
    q : Expr
        The share of successes.
    n : Expr
        The number of trials.
    p : Expr
        The probability of a success.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import BinomialCdf
    >>> pm.statement("binomial-law").conclusion.has(BinomialCdf)
    True
    """


class TailQuantile(OpaqueReal):
    """The x with Φ̄(x) = p, for 0 < p < 1."""

    op = "Phibar_inv"


class BigO(OpaqueReal):
    """Its argument times a constant that the source does not state."""


class Quantified(_Tabled, Application, Boolean):
    """A condition that binds its first argument in its second."""

    @property
    def free_symbols(self) -> set[Basic]:
        variable, body, *others = self.args
        return set(body.free_symbols - {variable}).union(*(x.free_symbols for x in others))


class ForAll(Quantified):
    """That a condition holds for all values of a variable.

    Parameters
    ----------
    variable : Symbol
        It keeps its symbol's assumptions.
    condition : SymPy condition
        What holds.

    Examples
    --------
    >>> from pacmargin.theory import ForAll, gamma, unit_margin, z
    >>> print(ForAll(z, unit_margin >= gamma))
    for all z: y⟨w_hat,x⟩ >= gamma
    """

    nargs = 2

    def _written(self, p: Printer, show: PrintPart) -> str:
        variable, condition = self.args
        ranges = domain(variable) if isinstance(variable, Symbol) else []
        return p.fill("forall", ", ".join(map(show, ranges or [variable])), show(condition))


class Tends(Quantified):
    """That a term tends to a finite value as x → ∞. `TakeLimit` proves it.

    Parameters
    ----------
    x : Symbol
        The variable that grows.
    term, value : Expr
        The term, and its limit.

    Examples
    --------
    >>> from sympy import log
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Statement, TakeLimit, Tends, n
    >>> claim = Tends(n, log(n) / n, 0)
    >>> step = TakeLimit(claim)
    >>> pm.verify(Statement("vanishes", conclusion=claim, proof=step)).verdict
    'proved'
    """

    nargs = 3
    op = "tends"


def bound_variable(term: Basic) -> Symbol | None:
    """The variable that `term` binds in its second argument, if it binds one."""
    if isinstance(term, Expect):
        return term.args[2] if len(term.args) > 2 else variable_of(term.args[0])
    return term.args[0] if isinstance(term, Quantified) else None


def is_plain(term: Basic) -> bool:
    """Whether the term is about real numbers alone."""
    return not term.has(Opaque, Sorted, Quantified)
