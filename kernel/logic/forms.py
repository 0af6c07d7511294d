"""What the form of a term shows about its value, wherever it is defined."""

from fractions import Fraction
from functools import lru_cache, reduce
from math import inf
from typing import Any

from pacmargin.kernel.primitives import PRIMITIVES
from pacmargin.kernel.sorts import NONNEGATIVE, POSITIVE, REAL, Sort
from pacmargin.kernel.terms import Term, unfolded

# Ends are exact. To keep them short, they are widened to these.
_MARKS = (-inf, -1, 0, 1, inf)


@lru_cache(maxsize=5_000)
def may_be_infinite(term: Term) -> bool:
    match term.op:
        case "add" | "mul" | "exp" | "log" | "if":
            return any(may_be_infinite(part) for part in term.args if part.sort == REAL)
        case "defined":
            return may_be_infinite(unfolded(term))
        case "mean" | "integral":
            return not is_summable(term)
    return _declared(term).extended


def is_summable(mean: Term) -> bool:
    """Whether a mean is a finite sum, of something bounded, or of a normal law's polynomial."""
    law, (bound, body) = mean.args[0], mean.args[1].args
    if law.op in ("head", "appended"):
        return not may_be_infinite(body)
    polynomial = bound if law.op == "normal" else None
    return mean.op == "mean" and is_bounded(body, frozenset([bound]), polynomial)


def is_bounded(term: Term, moving: frozenset[Term], polynomial: Term | None = None) -> bool:
    """Whether it stays bounded, or below a polynomial in one variable, as the `moving` vary."""
    if term.free.isdisjoint(moving):
        return not may_be_infinite(term)
    has_ends = -inf < extent(term).low <= extent(term).high < inf
    if term is polynomial or _declared(term).bounded or has_ends:
        return True
    parts = term.args
    match term.op:
        case "add" | "mul" | "min" | "max" | "abs" | "floor" | "if":
            return all(is_bounded(x, moving, polynomial) for x in parts if x.sort == REAL)
        case "power" if parts[1].op == "number" and parts[1].label >= 0:
            return is_bounded(parts[0], moving, polynomial)
        case "exp":
            return is_bounded(parts[0], moving)
        case "log" | "power" if extent(parts[0]).low >= 1:
            return all(is_bounded(x, moving) for x in parts)
        case "mean":
            return is_bounded(parts[1].args[1], moving | {parts[1].args[0]})
        case "defined":
            return is_bounded(unfolded(term), moving, polynomial)
    return False


def _declared(term: Term) -> Sort:
    if term.op in ("variable", "apply"):
        return Sort(*term.label[1]) if term.op == "variable" else term.args[0].sort.parts[-1]
    return PRIMITIVES[term.op].value if term.op in PRIMITIVES else REAL


def lies_in(term: Term, sort: Sort) -> bool:
    own = extent(term)
    return (
        (own.low, own.above_low) >= (sort.low, sort.above_low)
        and (own.high, not own.below_high) <= (sort.high, not sort.below_high)
        and own.whole >= sort.whole
    )


@lru_cache(maxsize=5_000)
def extent(term: Term) -> Sort:
    """A range that holds the value, but for `extended`: ask `may_be_infinite` for that."""
    if term.op == "number":
        return _between(term.label, term.label, False, False, term.label.denominator == 1)
    if term.op == "defined":
        return extent(unfolded(term))
    if term.op in ("mean", "integral"):
        inner = extent(term.args[1].args[1])._replace(whole=False)
        return inner if term.op == "mean" else NONNEGATIVE if inner.low >= 0 else REAL
    if term.op == "sum":
        return NONNEGATIVE if extent(term.args[2].args[1]).low >= 0 else REAL
    parts = [extent(part) for part in term.args if part.sort == REAL]
    match term.op:
        case "add" | "mul":
            return reduce(_sum if term.op == "add" else _product, parts)
        case "min" | "max" | "if":
            lows = [(part.low, part.above_low) for part in parts]
            highs = [(part.high, not part.below_high) for part in parts]
            low, above = (max if term.op == "max" else min)(lows)
            high, reached = (min if term.op == "min" else max)(highs)
            return _between(low, high, above, not reached, all(part.whole for part in parts))
        case "power":
            return _power(parts[0], term.args[1].label if term.args[1].op == "number" else None)
        case "exp":
            low, high = int(parts[0].low >= 0), 1 if parts[0].high <= 0 else inf
            return _between(low, high, not low and not may_be_infinite(term.args[0]), False)
        case "log":
            return _between(0 if parts[0].low >= 1 else -inf, 0 if parts[0].high <= 1 else inf)
    return _declared(term)._replace(extended=False, bounded=False)


def _between(
    low: Any, high: Any, above: bool = False, below: bool = False, whole: bool = False
) -> Sort:
    least, most = max(x for x in _MARKS if x <= low), min(x for x in _MARKS if x >= high)
    above, below = (above or least < low) and least > -inf, (below or most > high) and most < inf
    return Sort("real", (), least, most, above, below, whole)


def _sum(a: Sort, b: Sort) -> Sort:
    above, below = a.above_low or b.above_low, a.below_high or b.below_high
    return _between(a.low + b.low, a.high + b.high, above, below, a.whole and b.whole)


def _product(a: Sort, b: Sort) -> Sort:
    corners = [x * y if x and y else 0 for x in (a.low, a.high) for y in (b.low, b.high)]
    nonzero = _is_nonzero(a) and _is_nonzero(b)
    low, high = min(corners), max(corners)
    return _between(low, high, nonzero and low == 0, nonzero and high == 0, a.whole and b.whole)


def _is_nonzero(x: Sort) -> bool:
    return (x.low, x.above_low) > (0, False) or (x.high, not x.below_high) < (0, True)


def _power(base: Sort, exponent: Fraction | None) -> Sort:
    if base.low < 0 and (exponent is None or exponent % 2 == 1):
        sign = REAL
    else:
        sign = POSITIVE if _is_nonzero(base) or (exponent or 0) < 0 else NONNEGATIVE
    if exponent is None or exponent <= 0:
        return sign._replace(high=1) if exponent and base.low >= 1 else sign
    if -1 <= base.low <= base.high <= 1:
        sign = sign._replace(low=max(sign.low, -1), high=1)
    sign = sign._replace(whole=base.whole and exponent.denominator == 1)
    return sign._replace(low=1, above_low=False) if base.low >= 1 else sign
