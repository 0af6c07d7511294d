"""Points of a region at many scales. They guide the search, and never prove anything."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import pairwise

from flint import arb, fmpq

from pacmargin.kernel.algebra.enclosures import AtomValues, enclosure
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.functions import substitute
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.algebra.quotients import Atom, Quotient, places, variable
from pacmargin.kernel.algebra.regions import Region, linear
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected

BITS = 384
FEW_TERMS = 60
BallPoint = dict[Atom, arb]


def atom_of(name: str) -> Atom:
    return variable(name).atoms[0]


def estimate(term: Quotient, values: AtomValues, longest: int = FEW_TERMS) -> arb:
    """An enclosure, or NaN where a sum is too long to be worth adding up."""
    for atom in term.all_atoms:
        if atom.body and atom not in values:
            values[atom] = _sum(atom.body, [enclosure(u, values) for u in atom.args], longest)
    ball: arb = enclosure(term, values)
    return ball


def _sum(body: Quotient, arguments: list[arb], longest: int) -> arb:
    first, last, *others = arguments
    if not (last - first < longest and all(abs(x) < 1e100 for x in arguments)):
        return arb.nan()
    low, high = first.unique_fmpz(), last.unique_fmpz()
    if low is None or high is None:
        return arb.nan()
    sums = _partial_sums(body, low, *(x.mid().man_exp() for x in others))
    for k in range(low + len(sums) - 1, high + 1):
        sums.append(sums[-1] + estimate(body, places(arb(k), *others)))
    return sums[max(high - low + 1, 0)]


@lru_cache(maxsize=200)
def _partial_sums(*key: object) -> list[arb]:
    return [arb(0)]


def simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """The rational of the smallest denominator in [low, high]; of integers, the roundest."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -simplest_between(-high, -low)
    unit = fmpq(10) ** (len(str(high.floor())) - 1)
    while unit > 1:
        if (low / unit).ceil() * unit <= high:
            return (low / unit).ceil() * unit
        unit /= 10
    wholes = []
    while low.ceil() > high:
        wholes.append(low.floor())
        low, high = 1 / (high - wholes[-1]), 1 / (low - wholes[-1])
    result = fmpq(low.ceil())
    for whole in reversed(wholes):
        result = whole + 1 / result
    return result


class Space:
    """Draws points one variable at a time, between the bounds that the earlier ones leave."""

    def __init__(self, region: Region, names: frozenset[str]) -> None:
        self.region = region
        self.integers = {t.atoms[0] for t, kind in region.facts if kind == "integer" and t.atom}
        self.solved: dict[Atom, Quotient] = {}
        self.stages: list[tuple[Atom, Region]] = []
        left = sorted(names)
        # The region in the free variables: those that equations fix are put in first.
        self.reduced = region
        while found := self._equation(region, left):
            x, value = found
            self.solved = {x: value, **self.solved}
            left.remove(x.name)
            self.reduced = region = region_of(*_substituted(region, x, value))
        while left:
            name = min(reversed(left), key=partial(_curved_count, region))
            left.remove(name)
            self.stages.insert(0, (atom_of(name), region))
            region = region_of(*region.without(name))
        self.free = [x for x, _ in self.stages]

    def _equation(self, region: Region, names: list[str]) -> tuple[Atom, Quotient] | None:
        for term, relation in region.facts:
            for name in sorted(names, key=lambda name: atom_of(name) in self.integers):
                if relation == "==" and (line := linear(term, name)):
                    return atom_of(name), -line[1] / line[0]
        return None

    def limits(self, x: Atom, region: Region, point: BallPoint) -> tuple[arb, arb]:
        """The range of x, as far as the point's variables bound it. An end may be infinite."""
        values, placed = dict(point), {y.name for y in point}
        ends = {1: [arb.neg_inf()], -1: [arb.pos_inf()]}
        for term, side, _ in region.bounds(x.name):
            if term.variables <= placed and (end := enclosure(term, values)).is_finite():
                ends[side].append(end)
        return max(ends[1]), min(ends[-1])

    def completed(self, point: BallPoint) -> AtomValues | None:
        """The point with its integers rounded and its equations solved, if it is in the region."""
        values = {x: point[x] for x in self.free}
        for x in self.integers & set(self.free):
            values[x] = (values[x].mid() + 0.5).mid().floor()
        for x, value in self.solved.items():
            values[x] = enclosure(value, values)
        for term, relation in self.region.facts:
            ball = estimate(term, values)
            if relation == "integer":
                holds = ball.contains_integer()
            elif relation in (">", "!="):
                holds = ball > 0 or (relation == "!=" and ball < 0)
            else:
                holds = not ball < 0 and (relation == ">=" or not ball > 0)
            if not (holds and ball.is_finite()):
                return None
        return values

    def draw(self, rng: random.Random, reach: float) -> AtomValues | None:
        """A random point, with distances from landmarks of up to 10**±reach."""
        point: BallPoint = {}
        # Near misses often need several variables to be extreme at one scale.
        shared = arb(10) ** -rng.uniform(0, reach)
        for x, region in self.stages:
            low, high = self.limits(x, region, point)
            point[x] = _pick(rng, low, high, landmarks(low, high, point), reach, shared)
            if x in self.integers:
                point[x] = (point[x].mid() + 0.5).mid().floor()
        return self.completed(point)


def _substituted(region: Region, x: Atom, value: Quotient) -> Iterator[Fact]:
    for term, relation in region.facts:
        with suppress(Rejected):
            yield Fact(substitute(Region(), term, {x: value}), relation)


def _curved_count(region: Region, name: str) -> int:
    """The fewer facts are not linear in a variable, the easier it is to place it last."""
    return sum(name in term.variables and not linear(term, name) for term, _ in region.facts)


def landmarks(low: arb, high: arb, point: BallPoint) -> list[arb]:
    """Where equality tends to hold: the ends, 0, 1, 1/2 and the other variables' values."""
    usual = [arb(0), arb(1), arb(0.5), arb(-1), *point.values(), *(1 - v for v in point.values())]
    return [end for end in (low, high) if end.is_finite()] + [v for v in usual if low < v < high]


def _pick(
    rng: random.Random, low: arb, high: arb, marks: list[arb], reach: float, shared: arb
) -> arb:
    chance, mark, width = rng.random(), rng.choice(marks), high - low
    if chance < 0.15:
        return mark
    if chance < 0.5:
        if width.is_finite():
            return (low + width * rng.random()).mid()
        size, mark = arb(10) ** rng.uniform(-1, 1.2), marks[0]
    else:
        size = (
            shared * 10 ** rng.uniform(-1, 1) if chance < 0.7 else arb(10) ** -rng.uniform(0, reach)
        )
        if width.is_finite():
            size *= abs(mark) if rng.random() < 0.3 and abs(mark) > 0 else width
        elif rng.random() < 0.4:
            size = 1 / size
        elif abs(mark) > 0:
            size *= abs(mark)
    both = [(mark + side * size).mid() for side in rng.sample((1, -1), 2)]
    return next((v for v in both if low < v < high), both[0])


def grid(low: arb, high: arb, marks: list[arb], powers: Sequence[float]) -> list[arb]:
    """Sorted values: the landmarks, those 10**power away from them, and an even spread."""
    sizes, values = [arb(10) ** power for power in powers], list(marks)
    if (width := high - low).is_finite():
        sizes += [size * width for size in sizes] if not 0.1 < width < 10 else []
        values += [(low + width * k / len(powers)).mid() for k in range(1, len(powers))]
    for i, mark in enumerate(marks):
        near = sizes if i == 0 else [size for size in sizes if size < abs(mark) + 1]
        values += [(mark + side * size).mid() for size in near for side in (1, -1)]
    inside = sorted((v for v in values if not (v < low or v > high)), key=arb.mid)
    return inside[:1] + [v for before, v in pairwise(inside) if v > before]


_POWERS = [-20, -12, -8, -5, -4, *(k / 4 for k in range(-12, 13)), 4, 6, 9, 12, 20, 50]


class Survey:
    """A fixed sample of a region. With one variable it is a sorted grid."""

    def __init__(self, region: Region, names: frozenset[str]) -> None:
        self.space, self.names = Space(region, names), names
        self._signs: dict[Quotient, list[int | None]] = {}

    @cached_property
    def points(self) -> list[AtomValues]:
        space, rng, found = self.space, random.Random(0), list[AtomValues]()
        with working_precision(BITS):
            if len(space.free) == 1:
                x, region = space.stages[0]
                low, high = space.limits(x, region, {})
                values = grid(low, high, landmarks(low, high, {})[:3], _POWERS)
                return [point for value in values if (point := space.completed({x: value}))]
            for _ in range(600 if space.free else 1):
                reach = 2 if len(found) < 50 else 8
                if len(found) < 90 and (point := space.draw(rng, reach)) is not None:
                    found.append(point)
        return found

    def signs(self, term: Quotient) -> list[int | None]:
        """The sign at each point. 0 is a likely zero, and None is no information."""
        if term not in self._signs and -term in self._signs:
            self._signs[term] = [sign and -sign for sign in self._signs[-term]]
        if term not in self._signs:
            self._signs[term] = _signs(term, self.points)
        return self._signs[term]

    def sign(self, term: Quotient) -> int:
        """1 or -1 if no point shows the other sign, and else 0."""
        if not self.points:
            return self.space.region.weak_sign(term)
        if term not in self._signs and {1, -1} <= set(_signs(term, self.points[::9])):
            return 0  # most terms show both signs early
        signs = self.signs(term)
        return 1 if -1 not in signs else -1 if 1 not in signs else 0

    def vanishes_at(self, term: Quotient, x: Atom, value: Quotient) -> bool:
        """Whether the term seems to be 0 wherever the variable takes that value."""
        with working_precision(BITS):
            moved = [
                {y: v for y, v in point.items() if y.name} | {x: enclosure(value, point)}
                for point in self.points[:: len(self.points) // 8 + 1]
            ]
        return set(_signs(term, moved)) - {None} == {0}


def _signs(term: Quotient, points: list[AtomValues]) -> list[int | None]:
    with working_precision(BITS):
        return [_sign(estimate(term, point), point) for point in points]


def _sign(ball: arb, point: AtomValues) -> int | None:
    if ball > 0 or ball < 0:
        return 1 if ball > 0 else -1
    # Far out, a positive value can be lost in rounding.
    tame = all(v == 0 or 1e-6 < abs(v) < 1e6 for v in point.values())
    return 0 if ball == 0 or (tame and ball.rad() < 1e-80) else None


_survey = lru_cache(maxsize=2_000)(Survey)


def survey(goal: Goal) -> Survey:
    return _survey(goal.region, goal.variables)


def looks_false(goal: Goal) -> bool:
    wrong = {">": (0, -1), ">=": (-1,), "==": (1, -1), "!=": (0,)}[goal.relation]
    return any(sign in wrong for sign in survey(goal).signs(goal.term))


def larger_side(goal: Goal, part: Quotient) -> Quotient:
    """Of a part of the term and the rest of it, the one that stands on the left of the >."""
    return part if survey(goal).sign(part) > 0 else goal.term - part
