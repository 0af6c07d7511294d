"""The functions that bounds are written in, as SymPy functions. Logarithms are natural.

Each class takes its domain, its values and its derivative from the record of its name, in the
kernel's `FUNCTIONS` or in `DEFINITIONS`. It simplifies by itself only at numbers inside its domain
(and kl(0, p) does), so no pole or domain is hidden.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar

import sympy
from flint import arb
from mpmath.libmp import from_man_exp
from sympy import Basic, Expr, Float, Ge, Gt, Le, Lt, Rational, S, exp, log, sqrt
from sympy.core.function import Application, FunctionClass
from sympy.logic.boolalg import Boolean

from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import Imprecise, Number, number, tidy
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.primitives import FUNCTIONS, PRIMITIVES
from pacmargin.kernel.terms import Term, variable
from pacmargin.runtime.errors import InputError, PacMarginError, UndecidedError
from pacmargin.syntax.definitions import DEFINITIONS, apply, by_routine, parameters
from pacmargin.syntax.notation.formulas import LATEX

_EXTRA_BITS = (24, 100, 400, 1000, 4000)
# The class for each of the kernel's operations. Ours add themselves.
CLASSES: dict[str, Any] = {
    **{op: getattr(sympy, op) for op in (*FUNCTIONS, *DEFINITIONS) if hasattr(sympy, op)},
    **{op: getattr(sympy, op.title()) for op in ("add", "mul", "min", "max", "abs")},
    "power": sympy.Pow,
    "Gamma": sympy.gamma,
}


def _comparison(relation: Any) -> Callable[[Expr, Any], Any]:
    def compare(left: Expr, right: Any) -> Any:
        if isinstance(right, Basic) and not isinstance(right, Expr):
            return NotImplemented
        return relation(left, right, evaluate=not left.free_symbols)

    return compare


class _Recorded(FunctionClass):
    """A class that is named for a record, as `BigO` is for big_o, takes its arguments."""

    def __init__(cls, name: str, bases: Any, body: dict[str, Any]) -> None:
        records = {*PRIMITIVES, *DEFINITIONS}
        op = name if name in records else re.sub(r"\B(?=[A-Z])", "_", name).lower()
        cls.op = body.get("op", op)
        if cls.op in records:
            CLASSES[cls.op] = cls
            body = {"nargs": len(parameters(cls.op))} | body
        super().__init__(name, bases, body, nargs=body.get("nargs"))


class Undecided(sympy.Function, metaclass=_Recorded):
    """SymPy does not try to decide a relation that starts with it, which is slow and can err."""

    __lt__, __le__, __gt__, __ge__ = map(_comparison, (Lt, Le, Gt, Ge))


class RealFunction(Undecided):
    """The function of the record that has the subclass's name. It is real wherever defined."""

    is_extended_real = True

    @classmethod
    def eval(cls, *arguments: Expr) -> Expr | None:
        if not all(x.is_Rational or x in (S.Infinity, S.NegativeInfinity) for x in arguments):
            return None
        with suppress(PacMarginError), working_precision(8):
            value = _value(cls.__name__, list(map(number, arguments)))
            return cls._exact(_from_number(value), *arguments)
        return None

    @classmethod
    def _exact(cls, value: Expr | None, *arguments: Any) -> Expr | None:
        """What it becomes at numbers inside its domain, given the kernel's value if exact."""
        return value

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not self.is_number:
            return None
        return Float(_approximation(self, prec + -prec % 64), precision=prec)

    def fdiff(self, argindex: int = 1) -> Expr:
        name = type(self).__name__
        if name in DEFINITIONS:
            *bound, meaning = DEFINITIONS[name].meaning.args
            dummies = [sympy.Dummy(real=True) for _ in bound]
            slope = _tree(meaning, dict(zip(bound, dummies, strict=True))).diff(
                dummies[argindex - 1]
            )
            slope = slope.replace(sympy.Heaviside, lambda x, _: indicator(x > 0))
            return slope.xreplace(dict(zip(dummies, self.args, strict=True)))
        if derivative := FUNCTIONS[name].derivative:
            return derivative(_call, *self.args, self)
        return super().fdiff(argindex)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        if (name := type(self).__name__) not in LATEX.table:
            return str(printer._print_Function(self, exp))
        text = re.sub(r"#(\d)", lambda x: printer._print(self.args[int(x[1])]), LATEX.table[name])
        return text if exp is None else rf"{{{text}}}^{{{exp}}}"


def _call(op: str, *arguments: Expr) -> Expr:
    return sympy.pi if op == "pi" else (sqrt if op == "sqrt" else CLASSES[op])(*arguments)


def _tree(meaning: Term, symbols: Mapping[Term, Expr]) -> Expr:
    if meaning.op in ("variable", "number"):
        return symbols[meaning] if meaning.free else Rational(meaning.label)
    return _call(
        meaning.name, *(_tree(x, symbols) for x in meaning.args[meaning.op == "defined" :])
    )


def _general_call(name: str) -> Term:
    return apply(name, *map(variable, parameters(name)))


def _value(name: str, arguments: Sequence[Number]) -> Number:
    at = dict(zip(parameters(name), map(tidy, arguments), strict=True))
    return compiled(_general_call(name), by_routine)(at)


def _from_number(value: Number) -> Expr | None:
    if type(value) is arb:
        return None
    return S(value) if type(value) is float else Rational(int(value.p), int(value.q))


@lru_cache(maxsize=1024)  # SymPy asks for a number's value whenever it wonders about its sign
def _approximation(call: RealFunction, bits: int) -> Expr:
    """The kernel's value at SymPy's values of the arguments, which come without proof."""
    name = type(call).__name__
    # Enough extra bits to tell the rationals apart, where they differ.
    guard = max((abs(x.p).bit_length() for x in call.atoms(Rational)), default=0)
    for extra in _EXTRA_BITS:
        precision = bits + guard + extra
        values = [x if x.is_Number else x.evalf(precision // 3) for x in call.args]
        if not all(x.is_Number for x in values):
            raise InputError(f"the arguments of {call} must be real numbers")
        with suppress(Imprecise), working_precision(precision):
            # An argument that is never told apart from an end of its range is taken to be there.
            is_last, blur = extra == _EXTRA_BITS[-1], arb(1, arb(2) ** -precision)
            pairs = zip(call.args, map(number, values), strict=True)
            value = _value(
                name, [x if is_last or given.is_Number else x * blur for given, x in pairs]
            )
            if (exact := _from_number(value)) is not None:
                return exact
            if value.rel_accuracy_bits() > bits:
                return Float(from_man_exp(*map(int, value.mid().man_exp())), precision=bits)
    raise UndecidedError(f"sympy.N cannot settle {name} here; try pacmargin.enclose")


def normal_density(x: Expr) -> Expr:
    return exp(-(x**2) / 2) / sqrt(2 * sympy.pi)


class _NormalTail:
    _sign: ClassVar[int]

    def _eval_rewrite_as_erfc(self, x: Expr, **hints: Any) -> Expr:
        return sympy.erfc(-self._sign * x / sqrt(2)) / 2

    def _eval_rewrite_as_erf(self, x: Expr, **hints: Any) -> Expr:
        return (1 + self._sign * sympy.erf(x / sqrt(2))) / 2

    def _eval_rewrite_as_tractable(self, x: Expr, **hints: Any) -> Expr:
        return self._eval_rewrite_as_erf(x).rewrite("tractable", deep=True, **hints)


class Phibar(_NormalTail, RealFunction):
    """Phibar(x): the upper tail of the standard normal distribution. McAllester writes it Φ.

    Examples
    --------
    >>> Phibar(0), Phibar(40).evalf(4)
    (1/2, 3.656e-350)
    """

    _sign = -1


class Phi(_NormalTail, RealFunction):
    """Phi(x): the standard normal distribution function.

    Examples
    --------
    >>> Phi(0), Phi(1).evalf(4)
    (1/2, 0.8413)
    """

    _sign = 1


class kl(RealFunction):
    """kl(q, p): kl(q‖p) between Bernoulli laws, for q and p in [0, 1], with 0·ln 0 = 0.

    It may be +∞. This is the symbolic function. `pacmargin.kl` computes on arrays.

    Examples
    --------
    >>> from sympy import Rational
    >>> kl(0, Rational(1, 2)), kl(Rational(1, 2), 1)
    (log(2), oo)
    """

    @classmethod
    def eval(cls, q: Expr, p: Expr) -> Expr | None:
        return -log(1 - p) if q == 0 and not p.is_number else super().eval(q, p)

    @classmethod
    def _exact(cls, value: Expr | None, q: Expr, p: Expr) -> Expr | None:
        return -log(1 - abs(q - p)) if value is None and q in (0, 1) else value

    def fdiff(self, argindex: int = 1) -> Expr:
        return _kl_slope(argindex, *self.args)

    def _eval_rewrite_as_log(self, q: Expr, p: Expr, **hints: Any) -> Expr:
        """The formula for 0 < q < 1, or its limit where q is the number 0 or 1."""
        return sum(a * log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a != 0)

    _eval_rewrite_as_tractable = _eval_rewrite_as_log


def _kl_slope(argindex: int, q: Expr, p: Expr) -> Expr:
    return log(q / p) - log((1 - q) / (1 - p)) if argindex == 1 else (p - q) / (p * (1 - p))


class kl_plus(RealFunction):
    """kl_plus(q, p): kl(q‖p) for q < p ≤ 1, and 0 for p ≤ q. It never falls as p grows.

    Examples
    --------
    >>> from sympy import Rational
    >>> kl_plus(0, Rational(1, 2)), kl_plus(Rational(1, 2), 0)
    (log(2), 0)
    """

    _exact = kl._exact

    def fdiff(self, argindex: int = 1) -> Expr:
        return _kl_slope(argindex, self.args[0], sympy.Max(*self.args))


class _KlInverse:
    _end: ClassVar[int]  # where it goes as c grows
    args: tuple[Expr, ...]

    @classmethod
    def _exact(cls, value: Expr | None, q: Expr, c: Expr) -> Expr | None:
        return cls._end + (q - cls._end) * exp(-c) if q == 1 - cls._end else value

    def fdiff(self, argindex: int = 1) -> Expr:
        """By implicit differentiation of kl(q‖p) = c."""
        q = self.args[0]
        return (-_kl_slope(1, q, self) if argindex == 1 else 1) / _kl_slope(2, q, self)


class kl_inv(_KlInverse, RealFunction):
    """kl_inv(q, c): the largest p with kl(q‖p) ≤ c, for q in [0, 1] and c ≥ 0.

    This is the symbolic function. `pacmargin.kl_inv` computes on arrays.

    Examples
    --------
    >>> kl_inv(0, 1)
    1 - exp(-1)
    """

    _end = 1


class kl_inv_lower(_KlInverse, RealFunction):
    """kl_inv_lower(q, c): the smallest p with kl(q‖p) ≤ c, for q in [0, 1] and c ≥ 0.

    This is the symbolic function. `pacmargin.kl_inv_lower` computes on arrays.

    Examples
    --------
    >>> kl_inv_lower(1, 1)
    exp(-1)
    """

    _end = 0


class log_plus(RealFunction):
    """log_plus(x): max(0, ln x), for x ≥ 0.

    Examples
    --------
    >>> log_plus(0), log_plus(2).evalf(4)
    (0, 0.6931)
    """

    def _eval_rewrite_as_Max(self, x: Expr, **hints: Any) -> Expr:
        return log(sympy.Max(1, x))


class rgamma(RealFunction):
    """1/Γ(x), which is 0 at the poles of Γ. Proofs write Gamma, factorial and binomial with it."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return -sympy.digamma(*self.args) / sympy.gamma(*self.args)


class xi(RealFunction):
    """xi(n): Maurer's Σ_j C(n,j) (j/n)^j (1 − j/n)^(n−j), for integers n ≥ 1. It is at most 2√n.

    Examples
    --------
    >>> xi(2), xi(1000).evalf(4)
    (5/2, 40.30)
    """

    @classmethod
    def _exact(cls, value: Expr | None, n: Expr) -> Expr | None:
        return value if n <= 20 else None  # the fraction would be unreadable


class clopper_pearson(RealFunction):
    """clopper_pearson(q, n, δ): the largest p with P(Binomial(n, p) ≤ k) ≥ δ, for k = n·q errors.

    A share q of the n test examples that is no whole count is rounded up, unless it exceeds one by
    no more than float64 rounding does: k = ⌈n·q − min(n/2⁵⁰, 1/2¹⁰, n·q/2)⌉.

    Examples
    --------
    >>> from sympy import Rational
    >>> clopper_pearson(Rational(5, 100), 1000, Rational(5, 100)).evalf(4)
    0.06286
    """


class cone_loss(RealFunction):
    """cone_loss(μ, m, θ, d): P(cos(w, yx) ≤ θ) for w ~ N(μŵ, I_d), at an example of margin m."""


class truncated_loss(RealFunction):
    """truncated_loss(μ, m, t): P(y⟨w,x⟩ ≤ t) for w ~ N(0, I) given ⟨w,ŵ⟩ ≥ μ, at margin m."""


# The rest, such as log2 and lambert, need nothing but their records. Pickles find them by name.
for _name in {*DEFINITIONS, *(x for x in FUNCTIONS if FUNCTIONS[x].enclose)} - CLASSES.keys():
    globals()[_name] = type(_name, (RealFunction,), {"__module__": __name__})


class indicator(Undecided):
    """indicator(condition): 1 where it holds and 0 elsewhere, so its mean is its probability.

    Examples
    --------
    >>> from pacmargin.theory import mu
    >>> indicator(mu > 1).subs(mu, 2)
    1
    """

    nargs = 1
    is_extended_real = True

    @classmethod
    def eval(cls, condition: Boolean) -> Expr | None:
        return {S.true: S.One, S.false: S.Zero}.get(condition)

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\mathbf{{1}}\left[{printer._print(*self.args)}\right]" + (
            f"^{{{exp}}}" if exp else ""
        )


class integer(Application, Boolean):
    """integer(x): the hypothesis that x is an integer.

    Examples
    --------
    >>> from sympy import Rational
    >>> integer(3), integer(Rational(1, 2))
    (True, False)
    """

    @classmethod
    def eval(cls, x: Expr) -> Boolean | None:
        return (S.true if x.is_Integer else S.false) if x.is_Rational else None

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} \in \mathbb{{Z}}"
