"""Rewrites the parts of a term that would cancel, into functions with accurate routines."""

from collections import ChainMap, Counter
from fractions import Fraction
from functools import lru_cache

from pacmargin.kernel.balls import arithmetic
from pacmargin.kernel.balls import functions as balls
from pacmargin.kernel.balls.evaluation import is_in
from pacmargin.kernel.balls.numbers import ONE, Number, ball
from pacmargin.kernel.logic.forms import lies_in
from pacmargin.kernel.sorts import POSITIVE
from pacmargin.kernel.terms import Term, call, number, operands, subterms, variable
from pacmargin.syntax.definitions import DEFINITIONS, Definition


def _log(x: Number, rest: Number = None) -> Number:
    """ln x, where x = 1 + `rest` if that is given."""
    arithmetic.require(is_in(x, POSITIVE), "log's argument", x, POSITIVE.allowed())
    return balls.log(x) if rest is None else balls.log1p(rest)


def _log_Phi(x: Number) -> Number:
    return balls.log1p(-balls.Phibar(x)) if x > 0 else _log(balls.Phi(x))


_x, _ONE, _MINUS_ONE = variable("x"), number(1), number(-1)
expm1 = Definition(
    "expm1",
    call("lambda", _x, call("exp", _x) - 1),
    "numpy.expm1",
    lambda x: ball(x).expm1() if abs(x) < 1 else balls.exp(x) - 1,
)
log1p = Definition(
    "log1p",
    call("lambda", _x, call("log", 1 + _x)),
    "pacmargin.numerics.floats.array_kernels.log1p",
    lambda x: _log(arithmetic.add(ONE, x), x),
)
log_Phi = Definition(
    "log_Phi",
    call("lambda", _x, call("log", call("Phibar", -_x))),
    "scipy.special.log_ndtr",
    _log_Phi,
)

# These are for floats alone. Each is NaN, or moves, where floats cannot be trusted.
_y, _KERNELS = variable("y"), "pacmargin.numerics.floats.array_kernels"
apart = Definition("apart", call("lambda", _x, _y, _x - _y), f"{_KERNELS}.apart")
nudged = Definition(
    "nudged", call("lambda", _x, _y, *map(variable, "ab"), _x), f"{_KERNELS}.nudged"
)

_a, _b, _c, _s = variable("a"), variable("b"), variable("c", POSITIVE), variable("s", POSITIVE)
_HALF = number(Fraction(1, 2))
_between_normals = call("log", _s / _c) + _HALF * (_c**2 + (_a - _b) ** 2) * _s**-2 - _HALF
normal_kl = Definition(
    "normal_kl", call("lambda", _a, _b, _c, _s, _between_normals), f"{_KERNELS}.normal_kl"
)
ROUTINES = ChainMap(
    {one.name: one for one in (expm1, log1p, log_Phi, apart, nudged, normal_kl)}, DEFINITIONS
)


@lru_cache(maxsize=256)
def as_normal_kl(total: Term) -> list[str] | None:
    """The names of a, b, c and s, if it is a sum of normal_kl(a(i), b(i), c(i), s(i))."""
    if total.op != "sum":
        return None
    index, body = total.args[2].args
    entries = [x for x in subterms(body) if x.op == "apply" and x.args[1:] == (index,)]
    entries.sort(key=lambda x: x.args[0].name)
    is_apt = len(entries) == 4 and all(lies_in(x, POSITIVE) for x in entries[2:])
    if not is_apt or _unordered(body) != _unordered(normal_kl.meaning(*entries)):
        return None
    return [x.args[0].name for x in entries]


def _unordered(term: Term) -> object:
    """It is the same however sums and products are ordered and bracketed."""
    if term.op in ("add", "mul"):
        return term.op, frozenset(Counter(map(_unordered, operands(term.op, term))).items())
    return term.op, term.label, *map(_unordered, term.args)


@lru_cache(maxsize=20_000)
def accurate(term: Term) -> Term:
    """A term with the same value and domain."""
    if term.op == "lambda" or not term.args:
        return term
    term = Term(term.op, tuple(map(accurate, term.args)), term.label)
    if term.op == "defined" and term.name == "Phi":
        return call("Phibar", -term.args[1])
    if term.op == "log" and (inner := term.args[0]).op == "Phibar":
        return log_Phi(-inner.args[0])
    if term.op == "log" and (inner := term.args[0]).op == "add" and _ONE in inner.args:
        rest = list(inner.args)
        rest.remove(_ONE)
        return log1p(call("add", *rest))
    return _complement(term) if term.op == "add" and len(term.args) == 2 else term


def _complement(total: Term) -> Term:
    """±(1 − f) without the subtraction, if f is exp or Φ̄."""
    for one, other in (total.args, total.args[::-1]):
        if one is _ONE and other.op == "mul" and other.args[:-1] == (_MINUS_ONE,):
            other = other.args[1]
        elif one is not _MINUS_ONE:
            continue
        if other.op == "exp":
            return -expm1(*other.args) if one is _ONE else expm1(*other.args)
        if other.op == "Phibar":
            tail = call("Phibar", -other.args[0])
            return tail if one is _ONE else -tail
    return total
