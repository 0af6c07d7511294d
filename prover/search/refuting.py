"""Proposes points at which a goal fails. The caller confirms them exactly."""

import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice

from flint import arb, arb_mat, fmpq

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.enclosures import MAX_TERMS, AtomValues, enclosure
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, goal_in, region_of
from pacmargin.kernel.algebra.quotients import Atom, Quotient, number
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.terms import Term
from pacmargin.prover.inequalities.writing import expanded
from pacmargin.prover.search.closed_forms import ExactPoint, closed_forms
from pacmargin.prover.search.plans import is_awkward
from pacmargin.prover.search.points import (
    FEW_TERMS,
    BallPoint,
    Space,
    atom_of,
    estimate,
    grid,
    landmarks,
    simplest_between,
    survey,
)
from pacmargin.prover.search.solving import zeros

BITS = 640
FAR_BITS = 8_000
_FAR = [-1900, -1000, -500, -200, 200, 500, 1000, 1900]
_FINE = [-150, -100, -60, -40, -30, -25, *range(-21, 22), *(k / 8 for k in range(-32, 33))]
_FINE += [25, 30, 40, 60, 100, 150, 300]
_DENSE = [k / 40 for k in range(-200, 201)]
_COARSE = [-30, -20, -12, -8, -5, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 5, 8, 12, 20]
_DIGITS = (0, 1, 2, 3, 4, 6, 9, 12, 16, 22, 30, 45, 70, 110, 170, 300, 600, 1100, 1950)
_GOLDEN = 0.3819660112501051
TermPoint = dict[str, Term]


def failures(goal: Goal, names: frozenset[str]) -> Iterator[TermPoint | None]:
    """Likely counterexamples, in these variables. None only lets the caller look at the clock."""
    given, names = sorted(names), names | goal.variables  # the goal may have the index of a sum
    main = _Hunt(goal, names)
    exact = closed_forms(goal.region, goal.term, sorted(names), {})
    # Rationals will do, unless the goal can fail at single points.
    pinpoint = goal.relation in (">", "!=") or any(r == "==" for _, r in goal.region.facts)
    hunts, slices = deque([(main, main.rounds())]), _slices(goal, main.space)
    for turn in count():
        # The precision is restored before control returns to the caller.
        with working_precision(hunts[0][0].bits if hunts else BITS):
            found = []
            if turn > 7 and turn % 3 == 0 and (narrower := next(slices, None)):
                hunt = _Hunt(narrower, names)
                hunts.append((hunt, hunt.rounds()))
                if not any(a.args for value in hunt.space.solved.values() for a in value.atoms):
                    slices = chain(slices, _slices(narrower, hunt.space))
            if hunts:
                hunt, rounds = hunts.popleft()
                hunts += [(hunt, rounds) for _ in islice(rounds, 1)]
                tamest = sorted(hunt.suspects, key=_wildness)[:6]
                found = [point for suspect in tamest for point in main.rounded(suspect)]
                hunt.suspects.clear()
            elif not pinpoint or turn > 1_000:
                return
            if pinpoint and (turn > 3 or not main.space.free) and (turn < 60 or turn % 5 == 0):
                found += [point for point in islice(exact, 1) if main.may_fail_at(point)]
        for point in sorted(found, key=lambda point: sum(len(u.key) for u in point.values())):
            yield {name: expanded(point[name]) for name in given}
        yield None


def _wildness(point: AtomValues) -> float:
    return sum(abs(float(abs(v).log())) for x, v in point.items() if x.name and abs(v) > 0)


def _slices(goal: Goal, space: Space) -> Iterator[Goal]:
    """The goal with one variable fewer."""
    if len(space.free) < 2:
        return
    # Away from its edges, kl can be differentiated.
    inside = (Fact(term, relation.replace(">=", ">")) for term, relation in goal.region.facts)
    with suppress(Rejected):
        goal = goal_in(region_of(*inside), *goal.fact)
    found = []
    for x in (x for x in space.free if x not in space.integers):
        with suppress(Rejected):
            found += [(x, value) for value in _telling_values(goal, x) if not is_awkward(value)]
    for x, value in sorted(found, key=lambda pair: len(pair[1].all_atoms)):
        with suppress(Rejected):
            region = region_of(*goal.region.facts, Fact(x.term - value, "=="))
            yield Goal(region, fn.substitute(region, goal.term, {x: value}), goal.relation)


def _telling_values(goal: Goal, x: Atom) -> Iterator[Quotient]:
    """Just inside a curved edge, at a turning point, or beside a curve of equality."""
    for end, side, _ in goal.region.bounds(x.name):
        if end.variables and not end.atom:
            yield end + side * fmpq(1, 10**60)
    for value in zeros(goal.region, fn.derivative(goal.term.numerator, x.name), x.name):
        if survey(goal).vanishes_at(goal.term, x, value):
            steps = [side * fmpq(1, 10**k) for k in (8, 30) for side in (1, -1)]
            yield from (value * (1 + step) if value.atoms else value + step for step in steps)
        else:
            yield value


class _Hunt:
    """Minimises the term relative to the size of its parts, and notes where it may fail."""

    def __init__(self, goal: Goal, names: frozenset[str]) -> None:
        self.bits, self.longest = BITS, FEW_TERMS
        self.goal, self.space = goal, Space(goal.region, names)
        self.suspects: list[AtomValues] = []

    def rounds(self) -> Iterator[None]:
        free, rng = self.space.free, random.Random(0)
        if len(free) < 2:
            for point in islice(filter(None, (self.space.draw(rng, 1) for _ in range(50))), 20):
                self.gap(point)
            self.gap({} if not free else {free[0]: arb(0)})
            yield None
            grids = (_COARSE, _FINE) if self.space.solved else (_COARSE, _FINE, _DENSE, _FAR)
            for powers in grids if free else ():
                self.bits = FAR_BITS if powers is _FAR else BITS
                yield None
                self.along({}, free[0], powers)
            yield from self.far_along_sums(rng)
            return
        for turn in count():
            reach = (1, 3, 6, 12, 25, 3, 60, 6)[turn % 8]
            points = list(filter(None, (self.space.draw(rng, reach) for _ in range(40))))
            points.sort(key=lambda point: self.gap(point).mid())
            yield None
            yield from self.far_along_sums(rng) if turn == 12 else ()
            # Drawing is cheap, so every scale is tried before any point is refined.
            if points and (self.space.solved or (turn > 7 and turn % 3 == 0)):
                point = points[int(len(points) * rng.random() ** 2)]
                for x in rng.sample(free, len(free)):
                    point = self.along(point, x, _COARSE)
                    yield None
                if turn % 2:
                    self.newton(point)

    def far_along_sums(self, rng: random.Random) -> Iterator[None]:
        """A slowly growing sum passes its bound late, where each point is costly."""
        sums = [atom for atom in self.goal.term.all_atoms if atom.body]
        ends = [x for x in self.space.free if any(x.name in a.args[1].variables for a in sums)]
        for size in (300, 2_000, MAX_TERMS) if ends else ():
            yield None
            self.bits, self.longest = BITS, MAX_TERMS
            for point in islice(filter(None, (self.space.draw(rng, 1) for _ in range(50))), 1):
                self.gap(point | dict.fromkeys(ends, arb(size - 1)))
            yield None
            self.longest = FEW_TERMS

    def value(self, point: BallPoint) -> tuple[arb, AtomValues | None]:
        values = self.space.completed(point)
        value = arb.nan() if values is None else estimate(self.goal.term, values, self.longest)
        return value, values

    def gap(self, point: BallPoint) -> arb:
        """In [-1, 1], or 2 where nothing is known. The goal fails where it is negative."""
        value, values = self.value(point)
        if values is None or not value.is_finite():
            return arb(2)
        relation = self.goal.relation
        if relation in ("==", "!="):
            value = abs(value) if relation == "!=" else -abs(value)
        if value < 0 or (relation in (">", "!=") and not value > 0 and value.rad() < 1e-100):
            self.suspects.append(values)
        size = arb(0)
        for c, powers in self.goal.term.monomials:
            part = arb(c)
            for atom, k in powers:
                part *= values[atom] ** k
            size += abs(part)
        gap = value * abs(enclosure(self.goal.term.denominator, values)) / size
        return gap.mid() if gap > 0 or gap < 0 else arb(2)

    def suspect(self, point: BallPoint) -> None:
        if (values := self.space.completed(point)) is not None:
            self.suspects.append(values)

    def along(self, point: BallPoint, x: Atom, powers: Sequence[float]) -> BallPoint:
        """The best point found by moving one variable: over a grid, then into each dip."""
        others = {y: point[y] for y in self.space.free if y != x}
        low, high = self.space.limits(x, self.space.reduced, others)
        values = grid(low, high, landmarks(low, high, others)[:5], powers)

        def gap(value: arb) -> arb:
            return self.gap({**others, x: value})

        gaps = [gap(value) for value in values]
        dips = [i for i in range(1, len(gaps) - 1) if gaps[i - 1] > gaps[i] <= gaps[i + 1]]
        found = list(zip(gaps, values, strict=True))
        for i in sorted(dips, key=lambda i: gaps[i])[: 3 if others else 12]:
            if not gaps[i] < 0 and powers is not _FAR:
                found.append(_descend(gap, found[i - 1 : i + 2]))
                if found[-1][0] < 1e-40 and self.goal.relation in (">", "!="):
                    self.suspect({**others, x: found[-1][1]})
        return {**others, x: min(found, key=lambda pair: pair[0])[1]} if found else point

    def newton(self, point: BallPoint) -> None:
        """Converge on a stationary point, which moving one variable at a time reaches slowly."""
        free = [x for x in self.space.free if x not in self.space.integers]
        try:
            slopes = [fn.derivative(self.goal.term, x.name) for x in free]
            bends = [[fn.derivative(slope, x.name) for x in free] for slope in slopes]
        except Rejected:
            return
        for _ in range(10):
            values = self.space.completed(point)
            if values is None or not free or self.gap(point) < 0:
                return
            matrix = arb_mat([[enclosure(bend, values) for bend in row] for row in bends])
            step = matrix.solve(arb_mat([[enclosure(s, values)] for s in slopes]), nonstop=True)
            point = point | {x: (point[x] - step[i, 0]).mid() for i, x in enumerate(free)}
        self.suspect(point)

    def rounded(self, point: BallPoint) -> Iterator[ExactPoint]:
        """The simplest rational point near this one at which the goal may still fail."""
        coordinates = [point[x] for x in self.space.free]
        if not all(v.is_finite() and abs(v) < arb(10) ** 3500 for v in coordinates):
            return
        sure = self.goal.relation == "==" or self.value(point)[0] < 0
        for digits in _DIGITS if sure else _DIGITS[:8]:
            exact: ExactPoint = {}
            for x, value in zip(self.space.free, coordinates, strict=True):
                tiny = not abs(value) > arb(10) ** (-3500 if sure else -15)
                exact[x.name] = number(0 if tiny else _round(value.mid().fmpq(), digits))
            with suppress(Rejected):
                for x, solution in self.space.solved.items():
                    at = {atom_of(name): value for name, value in exact.items()}
                    exact[x.name] = fn.substitute(Region(), solution, at)
                if self.may_fail_at(exact, surely=sure):
                    yield exact
                    if digits > 1:  # a second, less special point, in case the first is refused
                        return

    def may_fail_at(self, exact: ExactPoint, surely: bool = False) -> bool:
        value = self.value({atom_of(x): enclosure(term, {}) for x, term in exact.items()})[0]
        relation = self.goal.relation
        if relation == "==":
            return bool(value > 0 or value < 0)
        if value < 0 and relation != "!=":
            return True
        return not surely and relation != ">=" and value.contains(0) and value.rad() < 1e-100


def _round(value: fmpq, digits: int) -> fmpq:
    """A short number with about so many digits of the value."""
    error = abs(value) / (2 * 10**digits)
    simplest = simplest_between(value - error, value + error)
    if simplest.height_bits() < 12:
        return simplest
    unit = fmpq(10) ** (len(str(abs(value.p))) - len(str(value.q)) - digits)
    return min(simplest, (value / unit).round() * unit, key=lambda r: len(str(r).replace("0", "")))


def _descend(gap: Callable[[arb], arb], bracket: list[tuple[arb, arb]]) -> tuple[arb, arb]:
    """Golden-section search, until the dip is below 0 or is seen not to reach it."""
    left, middle, right = bracket
    for step in range(170):
        if middle[0] < 0 or (step > 8 and max(left[0], right[0]) < middle[0] * 1.01):
            break
        if abs(right[1] - middle[1]) < abs(middle[1] - left[1]):
            left, right = right, left
        value = (middle[1] + (right[1] - middle[1]) * _GOLDEN).mid()
        probe = gap(value), value
        left, middle, right = (
            (middle, probe, right) if probe[0] < middle[0] else (left, middle, probe)
        )
    return middle
