"""A value's slopes: by the chain rule in float64, and from enclosures where that is in doubt."""

import math
import operator
from contextlib import suppress
from functools import lru_cache, reduce

from flint import arb, fmpq

from pacmargin.kernel.balls.numbers import Imprecise
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.terms import INFINITY, Term, call, unfolded, variable
from pacmargin.kernel.terms import number as constant
from pacmargin.numerics.floats.arrays import Values
from pacmargin.numerics.floats.jumps import at_jump, parts_that_jump
from pacmargin.numerics.floats.patterns import accurate, apart, log1p, normal_kl
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.conditions import checkable, checked, satisfied
from pacmargin.numerics.proven.refinement import narrow, numbers_at, read_point
from pacmargin.runtime.errors import InputError, PacMarginError, UndecidedError
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.record import Reading

_STEP_BITS = (1200, 2400, 3600)  # of the three difference quotients, relative to the variable
_ZERO, _ONE = constant(0), constant(1)
_IN_DOUBT = _ZERO**-1


def slope_term(reading: Reading, name: str) -> Term:
    """In floats it is NaN where the chain rule meets 0·∞ or a tie, or cancels."""
    slope = uncapped_slope(reading, name)
    if reading.capped is reading.formula:
        return slope
    room = apart(_ONE, accurate(reading.formula))
    return _by_order(room, _ZERO, slope, _ZERO)


def uncapped_slope(reading: Reading, name: str) -> Term:
    """Each kink in it is a comparison, which a rounding may get wrong."""
    return _slope(accurate(reading.formula), variable(name))


@lru_cache(maxsize=20_000)
def _slope(term: Term, x: Term) -> Term:
    if x not in term.free:
        return _ZERO
    match term.op:
        case "variable":
            return _ONE
        case "defined" if term.name == normal_kl.name:
            inner = zip(_normal_kl_slopes(*term.args[1:]), term.args[1:], strict=True)
            return _sum([_times(slope, _slope(y, x)) for slope, y in inner if x in y.free])
        case "defined":
            return _slope(unfolded(term), x)
        case "min" | "max" if len(term.args) > 2:
            return _slope(call(term.op, term.args[0], call(term.op, *term.args[1:])), x)
        case "min" | "max":
            a, b = term.args[0], term.args[-1]
            first, second = (a, b) if term.op == "max" else (b, a)
            return _unless_tied(term, x, _by_order(a, b, _slope(first, x), _slope(second, x)))
        case "if":
            taken = call("if", term.args[0], *(_slope(part, x) for part in term.args[1:]))
            return _unless_tied(term.args[0], x, taken)
    parts = [
        _times(_partial(term, place), _slope(part, x))
        for place, part in enumerate(term.args)
        if x in part.free
    ]
    return _sum(parts)


def _normal_kl_slopes(a: Term, b: Term, c: Term, s: Term) -> list[Term]:
    """Each is exactly 0 between equal laws, where the chain rule would cancel."""
    shift, growth = (a - b) / s, (c - s) / s * ((c + s) / s)
    return [shift / s, -shift / s, growth / c, apart(-growth, shift**2) / s]


def _sum(parts: list[Term]) -> Term:
    """In floats it is NaN where it cancels."""
    return reduce(lambda total, part: apart(total, -part), parts)


def _times(a: Term, b: Term) -> Term:
    return b if a is _ONE else a if b is _ONE else a * b


def _by_order(a: Term, b: Term, above: Term, below: Term) -> Term:
    return call("if", a > b, above, call("if", a < b, below, _IN_DOUBT))


def _unless_tied(choice: Term, x: Term, slope: Term) -> Term:
    """In doubt at each jump in what chooses a branch: just above x, it may choose another."""
    for part in parts_that_jump(choice):
        if x in part.free and part.op != "clopper_pearson":
            slope = call("if", at_jump(part), _IN_DOUBT, slope)
    return slope


def _partial(term: Term, place: int) -> Term:
    """The slope of an operation in one of its arguments."""
    x, y = term.args[0], term.args[-1]
    match term.op:
        case "add":
            return _ONE
        case "floor":
            return call("if", call("integer", x), _IN_DOUBT, _ZERO)
        case "mul":
            return call("mul", _ONE, *term.args[:place], *term.args[place + 1 :])
        case "abs":
            return _by_order(x, _ZERO, _ONE, -_ONE)
        case "power":
            lower = constant(y.label - 1) if y.op == "number" else y - 1
            return term * call("log", x) if place else y * x**lower
        case "kl":
            return _kl_slope(place, x, y)
        case "kl_inv":  # by implicit differentiation of kl(q‖p) = c
            in_c = term * apart(1, term) / apart(term, x)
            return in_c if place else -_kl_slope(0, x, term) * in_c
    if term.op in FUNCTIONS and (derivative := FUNCTIONS[term.op].derivative):
        return accurate(derivative(call, x, term))
    raise InputError(f"the slope of {term.op} is not known, so there is no gradient")


def _kl_slope(place: int, q: Term, p: Term) -> Term:
    if place:
        return (p - q) / (p * (1 - p))
    return call("if", q > 0, call("log", q / p), -INFINITY) - log1p((p - q) / (1 - p))


def slope_by_enclosures(reading: Reading, name: str, values: Values) -> float:
    point = read_point(values)
    is_limit = point.get("d") == math.inf  # which may be another formula at a nearby point
    with suppress(PacMarginError):
        if not is_limit:
            slope = slope_term(reading, name)
            with working_precision(64):
                return float(arb(narrow(compile_exact(slope), point, 60, 2000)))
    # The chain rule fails, so take difference quotients: from inside the domain, and from above.
    x, conditions = point[name], [c for c in checkable(reading, point) if name in names_in(c)]

    def steps_to(side: int) -> list[fmpq]:
        return [side * (abs(x) or fmpq(1, 2**1100)) / 2**bits for bits in _STEP_BITS]

    def leave(steps: list[fmpq]) -> bool:
        return not satisfied(conditions, point | {name: x + steps[0]})

    for steps in sorted(map(steps_to, (1, -1)), key=leave) if type(x) is fmpq else ():
        points = [point | {name: x + step} for step in (0, *steps)]
        with suppress(InputError, Imprecise):
            at = [checked(reading, p) if is_limit else reading for p in points]
            nodes = [compile_exact(one.capped) for one in at]
            for bits in (6000, 40_000):
                with working_precision(bits):
                    start, *ends = map(arb, map(operator.call, nodes, map(numbers_at, points)))
                    quotients = ((end - start) / h for end, h in zip(ends, steps, strict=True))
                    if (found := _limit_of_quotients(*quotients)) is not None:
                        return found
    raise UndecidedError(f"the slope of {reading.name} in {name} was not found at {name} = {x}")


def _limit_of_quotients(far: arb, middle: arb, near: arb) -> float | None:
    """None unless they have settled, or head for ±∞ or 0 without slowing down."""
    if abs(near) < arb(2) ** -1080 or _diverges(1 / far, 1 / middle, 1 / near):
        return 0.0
    if _diverges(far, middle, near):
        return math.inf if near > 0 else -math.inf
    return float(near) if abs(near - middle) < abs(near) * 1e-13 else None


def _diverges(first: arb, second: arb, third: arb) -> bool:
    return bool(third / second > 1.000001 and (third - second) / (second - first) > 1 - 1e-9)
