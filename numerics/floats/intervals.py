"""Interval arithmetic on float64 arrays, with every result widened beyond its rounding error.

An interval holds each value that a term takes where it is defined. NaN ends say that it is defined
nowhere. The ends of a condition are 0 or 1. An overflow only widens: no low end is +∞, and no high
end −∞. A function with no rule here may take any value in its range.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from pacmargin.kernel.balls.numbers import Number, ball, ends
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import NONNEGATIVE, REAL, Sort
from pacmargin.kernel.terms import Term, call, number, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.patterns import accurate
from pacmargin.numerics.programs import Operation, straight_line
from pacmargin.syntax.relations import low_and_high

ROUNDING = 1e-9  # the relative error of a float that is a sum of up to millions of losses
TINY = 1e-290  # its absolute error, from terms that underflow
# Relative errors: of one operation, and of NumPy's functions. All others get `ROUNDING`.
STEP, _ELEMENTARY = 5e-16, 1e-14
_OF_NUMPY = {"exp", "expm1", "log", "log1p", "atan"}
_UNDERFLOW, _LARGEST = 1e-300, float(np.finfo(float).max)
_LONGEST_MU = 1e6  # up to which the routines for Gibbs losses err by less than `ROUNDING`
_GAMMA_TURNS = 1.4616321449683623  # where Γ is least, above 0

# Whether a function rises (1) or falls (−1) with each argument. One with 0 must be known exactly.
_DIRECTIONS = {name: (x.direction,) for name, x in FUNCTIONS.items() if x.direction} | {
    "expm1": (1,),
    "log1p": (1,),
    "log_Phi": (1,),
    "tanh": (1,),
    "xi": (1,),
    "kl_plus": (-1, 1),
    "kl_inv": (1, 1),
    "kl_inv_lower": (1, -1),
    "clopper_pearson": (1, 0, -1),
}


class Interval(NamedTuple):
    low: Any
    high: Any

    @property
    def is_empty(self) -> Any:
        return np.isnan(self.low)

    def is_wider(self, error: float) -> Any:
        """Than this relative error, and an underflow."""
        with np.errstate(all="ignore"):
            return self.high - self.low > error * np.minimum(abs(self.low), abs(self.high)) + TINY


def widened(low: Any, high: Any, error: float, floor: float = _UNDERFLOW) -> Interval:
    """By a relative `error`, and an absolute `floor`."""
    low, high = np.minimum(low, _LARGEST), np.maximum(high, -_LARGEST)
    with np.errstate(over="ignore"):
        return Interval(low - (abs(low) * error + floor), high + (abs(high) * error + floor))


def nearest(x: Any) -> Interval:
    """Around the numbers that floats stand for. Whole ones, of moderate size, are exact."""
    x = np.asarray(x, np.float64)
    is_whole = (np.floor(x) == x) & (abs(x) < 2**53)
    if is_whole.all():
        return Interval(x, x)
    return Interval(*(np.where(is_whole, x, end) for end in widened(x, x, STEP)))


def as_float(x: Number) -> float:
    """A float near it, or an infinity."""
    return float(ball(x))


def around_number(x: Number) -> Interval:
    """Around one of the kernel's proven numbers."""
    if type(x) is arb and not x.is_finite():
        return Interval(-np.inf, np.inf)
    low, high = map(as_float, ends(x))
    return nearest(low) if x == 0 else widened(low, high, STEP)


def enclosed(term: Term, values: Mapping[str, Interval]) -> Interval:
    with np.errstate(all="ignore"):
        return _program(term)(values)[0]  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def _program(term: Term) -> Callable[[Mapping[str, Any]], list[Any]]:
    return straight_line([accurate(term)], _operation)


def _operation(term: Term) -> Operation:
    op, args = term.op, term.args
    if op == "variable":
        return lambda values: values[term.name], None
    if op in ("number", "infinity", "pi"):
        x = array_function(term)()
        constant = nearest(x) if op == "number" and term.label == x else widened(x, x, STEP)
        return lambda: constant, ()
    if sides := low_and_high(term):
        return partial(_compared, np.less_equal if "=" in op else np.less), sides
    if op in REWRITTEN:
        return "{}", [REWRITTEN[op](*args)]
    if op in _FOLDS:
        return lambda *parts: reduce(_FOLDS[op], parts), args
    if op == "power":
        return partial(_power, args[1].label if args[1].op == "number" else None), args
    if op == "cone_loss" or (op == "truncated_loss" and args[2] is number(0)):
        return partial(_gibbs_loss, op), args
    if op in _RULES:
        return _RULES[op], args
    if op == "defined" and term.name not in _DIRECTIONS:
        return "{}", [accurate(args[0](*args[1:]))]
    if term.name in _DIRECTIONS:
        return _monotone(term), args[op == "defined" :]
    sort = FUNCTIONS[op].value if op in FUNCTIONS else REAL
    return lambda: Interval(np.float64(sort.low), np.float64(sort.high)), ()


def _inside(x: Interval, sort: Sort) -> Interval:
    """Its part in a function's domain."""
    if sort.whole:
        x = Interval(np.ceil(x.low), np.floor(x.high))
    low, high = np.maximum(x.low, sort.low), np.minimum(x.high, sort.high)
    return unless((low > high) | (sort.above_low & (high == sort.low)), Interval(low, high))


def unless(is_undefined: Any, x: Interval) -> Interval:
    return Interval(*(np.where(is_undefined, np.nan, y) for y in x)) if is_undefined.any() else x


def _result(low: Any, high: Any, error: float, *arguments: Interval) -> Interval:
    """A routine's NaN says nothing: only an empty argument makes the result empty."""
    found = widened(np.fmax(low, -np.inf), np.fmin(high, np.inf), error)
    return unless(reduce(np.logical_or, (x.is_empty for x in arguments)), found)


def _monotone(term: Term) -> Callable[..., Interval]:
    name, meaning = term.name, term.args[: term.op == "defined"]
    if meaning:
        domains, value = [x.label[1] for x in meaning[0].args[:-1]], REAL
    else:
        domains, value = list(FUNCTIONS[name].parameters.values()), FUNCTIONS[name].value
    if name == "log1p":
        domains = [REAL._replace(low=-1, above_low=True)]
    names = "xyz"[: len(domains)]
    routine = array_function(Term(term.op, (*meaning, *map(variable, names)), term.label))
    error = _ELEMENTARY if name in _OF_NUMPY else ROUNDING

    def rule(*arguments: Interval) -> Interval:
        inside = list(map(_inside, arguments, domains))
        ends = [
            x[::direction] if direction else (np.where(x.low == x.high, x.low, np.nan),) * 2
            for x, direction in zip(inside, _DIRECTIONS[name], strict=True)
        ]
        low, high = (routine(**dict(zip(names, at, strict=True))) for at in zip(*ends, strict=True))
        found = _result(low, high, error, *inside)
        return Interval(np.maximum(found.low, value.low), np.minimum(found.high, value.high))

    return rule


def _at_corners(function: Callable[..., Any], error: float, *arguments: Interval) -> Interval:
    """Of a function that is monotone in each argument, while the others are fixed."""
    ends = (x[:1] if x.low is x.high else x for x in arguments)
    found = [function(*corner) for corner in product(*ends)]
    return _result(reduce(np.fmin, found), reduce(np.fmax, found), error, *arguments)


def _abs(x: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(x.low, -x.high), 0), np.maximum(-x.low, x.high))


def _power(constant: Any, base: Interval, exponent: Interval) -> Interval:
    """`constant` is the exponent, if that is a number."""
    is_whole = constant is not None and constant.denominator == 1
    if constant is not None and not is_whole:
        base = _inside(base, NONNEGATIVE)
    # The absolute value also turns −0 into 0, whose negative powers are +∞.
    size = _at_corners(lambda x, y: abs(x) ** y, _ELEMENTARY, _abs(base), exponent)
    size = unless((base.low == 0) & (base.high == 0) & (exponent.high < 0), size)
    if is_whole and constant % 2 == 0:
        return size
    is_negative = is_whole & (base.high < 0)
    low = np.where(base.low < 0, -size.high, size.low)
    return Interval(low, np.where(is_negative, -size.low, size.high))


def _kl(q: Interval, p: Interval) -> Interval:
    """It grows as q and p move apart, so it is largest at one of two corners."""
    q, p = map(_inside, (q, p), FUNCTIONS["kl"].parameters.values())
    kl = array_function(call("kl", variable("q"), variable("p")))
    ends = np.broadcast_arrays(*q, *p[::-1])
    corners = kl(q=np.stack(ends[:2]), p=np.stack(ends[2:]))
    are_apart = (q.high < p.low) | (p.high < q.low)
    low, high = np.where(are_apart, np.minimum(*corners), 0), np.maximum(*corners)
    found = _result(low, high, ROUNDING, q, p)
    return Interval(np.maximum(found.low, 0), found.high)


def _rgamma(x: Interval) -> Interval:
    rgamma = array_function(call("rgamma", variable("x")))
    low = np.minimum(rgamma(x=x.low), rgamma(x=x.high))
    high = rgamma(x=np.clip(_GAMMA_TURNS, *x))
    low, high = (np.where(x.low > 0, end, np.nan) for end in (low, high))
    return _result(low, high, ROUNDING, x)


def _gibbs_loss(op: str, *arguments: Interval) -> Interval:
    """It falls with the margin and rises with the level. μ moves it no more than the posterior."""
    inside = list(map(_inside, arguments, FUNCTIONS[op].parameters.values()))
    (mu, margin, level, *d), names = inside, "wxyz"[: len(inside)]
    routine = array_function(call(op, *map(variable, names)))
    is_known = (mu.low >= 0) & (mu.high <= _LONGEST_MU)
    fixed = [np.where(x.low == x.high, x.low, np.nan) for x in d]
    low, high = (
        routine(**dict(zip(names, (np.where(is_known, mu.low, np.nan), *at, *fixed), strict=True)))
        for at in zip(margin[::-1], level, strict=True)
    )
    # In total variation, which for a truncated posterior grows at the hazard rate, below μ + 1.
    error = ROUNDING + (mu.high - mu.low) * (1 if d else mu.high + 1)
    return _result(np.fmax(low - error, 0), np.fmin(high + error, 1), STEP, *inside)


def _compared(holds: Callable[[Any, Any], Any], a: Interval, b: Interval) -> Interval:
    truth = Interval(1.0 * holds(a.high, b.low), 1.0 * holds(a.low, b.high))
    return unless(a.is_empty | b.is_empty, truth)


def _denied(truth: Interval) -> Interval:
    return Interval(1 - truth.high, 1 - truth.low)


def _either(*parts: Interval) -> Interval:
    """A true part outweighs an undefined one."""
    low, high = (reduce(np.fmax, (x[end] for x in parts), np.float64(0)) for end in (0, 1))
    is_undefined = reduce(np.logical_or, (x.is_empty for x in parts), False)
    return unless(is_undefined & (high == 0), Interval(low, high))


def _both(*parts: Interval) -> Interval:
    return _denied(_either(*map(_denied, parts)))


def _chosen(condition: Interval, then: Interval, otherwise: Interval) -> Interval:
    first, second = unless(condition.high != 1, then), unless(condition.low != 0, otherwise)
    low, high = np.fmin(first.low, second.low), np.fmax(first.high, second.high)
    return Interval(*np.broadcast_arrays(low, high, condition.low)[:2])


# The conditions that inequalities, "and", "or" and "not" can say.
REWRITTEN: dict[str, Callable[..., Term]] = {
    "implies": lambda premise, claim: call("or", call("not", premise), claim),
    "==": lambda a, b: call("and", a <= b, b <= a),
    "!=": lambda a, b: call("or", a < b, b < a),
    "integer": lambda x: x <= call("floor", x),
}
_FOLDS: dict[str, Callable[[Interval, Interval], Interval]] = {
    "add": lambda a, b: widened(a.low + b.low, a.high + b.high, STEP, 0),
    "mul": partial(_at_corners, np.multiply, STEP),
    "min": lambda a, b: Interval(*map(np.minimum, a, b)),
    "max": lambda a, b: Interval(*map(np.maximum, a, b)),
}
_RULES: dict[str, Callable[..., Interval]] = {
    "not": _denied,
    "and": _both,
    "or": _either,
    "if": _chosen,
    "abs": _abs,
    "floor": lambda x: Interval(np.floor(x.low), np.floor(x.high)),
    "kl": _kl,
    "rgamma": _rgamma,
}
