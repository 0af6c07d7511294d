"""Proposes points at which a goal fails. The caller confirms them exactly."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice

from flint import arb, arb_mat, fmpq

from pacmargin.numerics.precision import working_precision
from pacmargin.prover.checker import functions as fn
from pacmargin.prover.checker.balls import Values, enclosure
from pacmargin.prover.checker.goals import Goal, region_of
from pacmargin.prover.checker.polynomials import Fact
from pacmargin.prover.checker.regions import Region
from pacmargin.prover.checker.terms import Atom, Rejected, Term, number
from pacmargin.prover.search.plans import groups
from pacmargin.prover.search.points import Point, Space, atom_of, grid, landmarks, simplest_between
from pacmargin.prover.search.solving import special_values, zeros

Exact = dict[str, Term]
BITS = 640
_FAR = [-1000, -300, -100, -60, -40, -30, -25, 25, 30, 40, 60, 100, 300, 1000, 3000]
_FINE = [*_FAR, *range(-21, -4), *(k / 8 for k in range(-32, 33)), *range(5, 22)]
_COARSE = [-30, -20, -12, -8, -5, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 5, 8, 12, 20]
_GOLDEN = 0.3819660112501051


def failures(goal: Goal, names: frozenset[str]) -> Iterator[Exact | None]:
    """Likely counterexamples, without end. None only lets the caller look at the clock."""
    hunt = _Hunt(goal, names)
    exact = _closed_forms(goal.region, goal.term, sorted(names), {})
    rounds = hunt.rounds()
    for turn in count():
        with working_precision(BITS):
            # Precision is restored before control returns to the caller.
            if next(rounds, StopIteration) is StopIteration and turn > 3_000:
                return
            found = [point for suspect in hunt.suspects for point in hunt.rounded(suspect)]
            hunt.suspects.clear()
            if turn > 3 or not hunt.space.free:
                found += [point for point in islice(exact, 2) if hunt.may_fail_at(point)]
        yield from found
        yield None


class _Hunt:
    """Minimises the term relative to the size of its parts, and notes where it may fail."""

    def __init__(self, goal: Goal, names: frozenset[str]) -> None:
        self.goal, self.space = goal, Space(goal.region, names)
        self.suspects: list[Values] = []

    def rounds(self) -> Iterator[None]:
        free, rng = self.space.free, random.Random(0)
        if len(free) < 2:
            for point in islice(filter(None, (self.space.draw(rng, 1) for _ in range(50))), 20):
                self.gap(point)
            self.gap({} if not free else {free[0]: arb(0)})
            yield None
            for powers in (_COARSE, _FINE, [k / 50 for k in range(-300, 301)]) if free else ():
                self.along({}, free[0], powers)
                yield None
            return
        for turn in count():
            reach = (1, 3, 6, 12, 25, 3, 60, 6)[turn % 8]
            points = list(filter(None, (self.space.draw(rng, reach) for _ in range(40))))
            points.sort(key=lambda point: self.gap(point).mid())
            yield None
            if points and turn > 2:
                point = points[int(len(points) * rng.random() ** 2)]
                for x in rng.sample(free, len(free)):
                    point = self.along(point, x, _COARSE)
                    yield None
                self.newton(point)

    def value(self, point: Point) -> tuple[arb, Values | None]:
        values = self.space.completed(point)
        return (arb.nan() if values is None else enclosure(self.goal.term, values)), values

    def gap(self, point: Point) -> arb:
        """In [-1, 1], or 2 where nothing is known. The goal fails where it is negative."""
        value, values = self.value(point)
        if values is None or not value.is_finite():
            return arb(2)
        relation = self.goal.relation
        if relation in ("==", "!="):
            value = abs(value) if relation == "!=" else -abs(value)
        if value < 0 or (relation in (">", "!=") and not value > 0 and value.rad() < 1e-100):
            self.suspect(values, value < 0)
        size = arb(0)
        for c, powers in self.goal.term.monomials:
            part = arb(c)
            for atom, k in powers:
                part *= values[atom] ** k
            size += abs(part)
        gap = value * abs(enclosure(self.goal.term.denominator, values)) / size
        return gap.mid() if gap > 0 or gap < 0 else arb(2)

    def suspect(self, values: Values, sure: bool) -> None:
        if len(self.suspects) < (12 if sure else 6):
            self.suspects.append(values)

    def along(self, point: Point, x: Atom, powers: list[float]) -> Point:
        """The best point found by moving one variable: over a grid, then into each dip."""
        others = {y: point[y] for y in self.space.free if y != x}
        low, high = self.space.limits(x, self.goal.region, others)
        values = grid(low, high, landmarks(low, high, others)[:5], powers)

        def gap(value: arb) -> arb:
            return self.gap({**others, x: value})

        gaps = [gap(value) for value in values]
        dips = [i for i in range(1, len(gaps) - 1) if gaps[i - 1] > gaps[i] <= gaps[i + 1]]
        found = list(zip(gaps, values, strict=True))
        for i in sorted(dips, key=lambda i: gaps[i])[: 3 if others else 12]:
            if not gaps[i] < 0:
                found.append(_descend(gap, found[i - 1 : i + 2]))
                if found[-1][0] < 1e-40 and self.goal.relation in (">", "!="):
                    self.suspect({**others, x: found[-1][1]}, True)
        return {**others, x: min(found, key=lambda pair: pair[0])[1]} if found else point

    def newton(self, point: Point) -> None:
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
        self.suspect(point, False)

    def rounded(self, point: Point) -> Iterator[Exact]:
        """The simplest rational point near this one at which the goal may still fail."""
        coordinates = [point[x] for x in self.space.free]
        if not all(v.is_finite() and abs(v) < arb(10) ** 3500 for v in coordinates):
            return
        sure = self.goal.relation == "==" or self.value(point)[0] < 0
        for digits in (0, 1, 2, 3, 4, 6, 9, 12, 16, 22, 30, 45, 70, 110, 170) if sure else (15,):
            exact: Exact = {}
            for x, value in zip(self.space.free, coordinates, strict=True):
                tiny = not abs(value) > arb(10) ** (-3500 if sure else -15)
                exact[x.name] = number(0 if tiny else _round(value.mid().fmpq(), digits))
            with suppress(Rejected):
                for x, _ in self.space.stages:
                    if x in self.space.solved:
                        at = {atom_of(name): value for name, value in exact.items()}
                        exact[x.name] = fn.substitute(Region(), self.space.solved[x], at)
                if self.may_fail_at(exact, surely=sure):
                    yield exact
                    return

    def may_fail_at(self, exact: Exact, surely: bool = False) -> bool:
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


def _closed_forms(region: Region, term: Term, names: list[str], chosen: Exact) -> Iterator[Exact]:
    """Points whose coordinates are ends, zeros, turning points or special values, in turn."""
    if not names:
        yield chosen
        return
    branches = []
    for name in names:
        values = [value for fact in region.facts for value in zeros(region, fact.term, name)]
        values += zeros(region, term, name)
        with suppress(Rejected):
            parts = [part for part in groups(term, name).values() if len(part.top) < 5]
            for part in dict.fromkeys([fn.ONE, *parts]):
                values += zeros(region, fn.derivative(term / part, name), name)
        values += special_values(region, term, name)
        branches += [_fixing(region, term, names, chosen, name, v) for v in dict.fromkeys(values)]
    while branches:
        heads = []
        for branch in branches:
            for point in islice(branch, 1):
                heads.append(branch)
                yield point
        branches = heads


def _fixing(
    region: Region, term: Term, names: list[str], chosen: Exact, name: str, value: Term
) -> Iterator[Exact]:
    with suppress(Rejected):
        at, anywhere = {atom_of(name): value}, Region()
        facts = [Fact(fn.substitute(anywhere, t, at), relation) for t, relation in region.facts]
        if all(fact.term.variables or anywhere.shows(fact) for fact in facts):
            rest = region_of(*facts)
            fixed = {x: fn.substitute(rest, u, at) for x, u in chosen.items()} | {name: value}
            others = [other for other in names if other != name]
            yield from _closed_forms(rest, fn.substitute(rest, term, at), others, fixed)
