"""Shows that a term is positive on a bounded region, by bisection with Taylor forms."""

from flint import arb, arb_series, fmpq

from pacmargin.kernel.algebra.enclosures import enclosure
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.algebra.quotients import Atom, Quotient, variable
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected

MAX_BOXES = 20_000
BITS = 256
ORDER = 6

Box = dict[Atom, tuple[fmpq, fmpq]]


def count_boxes(goal: Goal, most: int = MAX_BOXES) -> int:
    """The number of boxes that cover the region, on each of which the term is positive."""
    names = goal.term.variables
    weak = [fact.term for fact in goal.region.facts if fact.relation in (">", ">=", "==")]
    limits = [term for term in weak if term.variables <= names]
    with working_precision(BITS):
        pending = [{variable(x).atoms[0]: _range(goal.region, x) for x in sorted(names)}]
        whole, count = pending[0], 0
        for _ in range(most):
            box = pending.pop()
            balls = {x: arb(low).union(arb(high)) for x, (low, high) in box.items()}
            outside = any(enclosure(limit, dict(balls)) < 0 for limit in limits)
            if outside or enclosure(goal.term, dict(balls)) > 0 or _taylor(goal.term, balls) > 0:
                count += 1
            else:
                pending += _halves(box, whole)
            if not pending:
                return count
    raise Rejected("interval arithmetic does not show that the term is positive")


def _range(region: Region, name: str) -> tuple[fmpq, fmpq]:
    for other in sorted(region.variables - {name}):
        region = region_of(*region.without(other))
    ends: dict[int, list[fmpq]] = {1: [], -1: []}
    for term, side, _ in region.bounds(name):
        ball = enclosure(term, {})
        if term.rational is not None or 2.0**-1000 < abs(ball) < 2.0**1000:
            outward = ball.lower() if side > 0 else ball.upper()
            ends[side].append(outward.fmpq() if term.rational is None else term.rational)
    if not ends[1] or not ends[-1]:
        raise Rejected(f"{name} is not bounded")
    return max(ends[1]), min(ends[-1])


def _taylor(term: Quotient, balls: dict[Atom, arb]) -> arb:
    """Lagrange's form about the centre: of high order in one variable, and else of the first."""
    centre = {x: ball.mid() for x, ball in balls.items()}
    total, order = enclosure(term, dict(centre)), ORDER if len(balls) == 1 else 1
    for x, ball in balls.items():
        try:
            over_box = _series(term, balls, x, order)
            at_centre = _series(term, centre, x, order) if order > 1 else over_box
        except (ValueError, ZeroDivisionError):
            return arb.nan()
        for k in range(1, order + 1):
            coefficient = (over_box if k == order else at_centre)[k]
            total += coefficient * arb(0, 1) * ball.rad() ** k
    return total


def _series(term: Quotient, balls: dict[Atom, arb], x: Atom, order: int) -> arb_series:
    series = enclosure(term, {**balls, x: arb_series([balls[x], 1], prec=order + 1)})
    if series.prec <= order or not series[0].is_finite():
        raise ValueError("the series is not known to this order")
    return series


def _halves(box: Box, whole: Box) -> list[Box]:
    widths = {x: (box[x][1] - box[x][0]) / (high - low or 1) for x, (low, high) in whole.items()}
    if not widths or max(widths.values()) < fmpq(1, 2 ** (BITS // 2)):
        raise Rejected("the term is not positive, or too near 0 for interval arithmetic")
    x = max(widths, key=lambda atom: widths[atom])
    low, high = box[x]
    middle = (low + high) / 2
    return [{**box, x: (low, middle)}, {**box, x: (middle, high)}]
