"""Judges trials. Intervals of floats clear a point, and Arb settles each one that they do not.

The floats of a statistic are trusted to a fixed tolerance, so they never show a violation.
"""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import Any

import numpy as np

from pacmargin.kernel.balls.numbers import Imprecise, Number, Undefined, ends, hull, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.numerics.floats.intervals import ROUNDING, Interval, as_float, nearest
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import Array
from pacmargin.simulate.events import Event, unused
from pacmargin.simulate.exact import BITS, evaluator
from pacmargin.simulate.formulas import Formula
from pacmargin.simulate.grids import Grid
from pacmargin.theory.reading.parts import term_text

_MOST_SETTLED, _MOST_UNDECIDED = 256, 6  # points of one trial, before it is left undecided

Place = tuple[int, ...]  # a trial, a choice of the learner, and a point of the grid
# The value of a statistic, for a trial, a choice and parameters; if asked, a fine one.
Enclosing = Callable[[str, int, int, Mapping[str, Number], bool], Number]


@dataclass(frozen=True)
class Observed:
    """Trials, of which equal ones are listed once. Arrays have the axes of a `Place`."""

    statistics: Mapping[str, Array]
    intervals: Callable[[], Mapping[str, Interval]]  # where each lies, if it is defined
    defined: Collection[str]  # the statistics that surely are, and so lie in their intervals
    enclosed: Enclosing  # by exact arithmetic or Arb
    rows: Any  # where each trial is listed
    tested: Any = True  # the places that count
    estimates: Mapping[str, Array] = field(default_factory=dict)  # noisy, so they decide nothing
    counts: Any = 1  # how many trials each stands for
    bracketed: Enclosing | None = None  # quicker than `enclosed`, since it may trust floats


@dataclass(frozen=True)
class Trials:
    """`counts[i]` trials had `shares[i]`: above 1 in a violation, NaN if nothing was claimed."""

    shares: Array
    counts: Any
    dismissed: int  # floats or noise suggested a violation, and it was not confirmed
    undecided: int
    worst: dict[str, float]  # the largest share, with the parameters and statistics behind it


class _Truth(Enum):
    HOLDS = auto()
    FAILS = auto()
    SILENT = auto()  # it is undefined, or a hypothesis fails
    UNDECIDED = auto()


class _Care(IntEnum):
    INTERVALS = auto()
    COARSE = auto()
    FINE = auto()


class Judge:
    def __init__(self, event: Event, grid: Grid) -> None:
        self.event, self.grid, self.inside = event, grid, grid.where(event.conditions)
        self.conclusion = Formula(event.conclusion, event, grid)
        self.hypotheses = [Formula(x, event, grid) for x in event.hypotheses]

    def screened(
        self, seen: Observed, statistics: Mapping[str, Array], intervals: Mapping[str, Interval]
    ) -> list[Any]:
        """The shares (−1 where nothing is claimed), where it may fail, and where a share is sure.

        A share is sure if the hypotheses hold, and the intervals put it on the same side of 1.
        """
        truth, shares = self.conclusion.truth(intervals), self.conclusion.shares(statistics)
        applies = self.inside & seen.tested & ~truth.is_empty
        is_sure = np.where(shares > 1, truth.high == 0, (truth.low == 1) & (shares >= 0))
        for hypothesis in self.hypotheses:
            met = hypothesis.truth(intervals)
            applies = applies & (met.high == 1)
            is_sure = is_sure & (met.low == 1) & (hypothesis.shares(statistics) <= 1)
        listed = np.empty((seen.rows.max() + 1, 1, *self.grid.shape), bool)
        found = np.where(applies, shares, -1), applies & (truth.low == 0), is_sure | ~applies
        return list(np.broadcast_arrays(*found, listed, *statistics.values())[:3])

    def proposed(self, seen: Observed, statistics: Mapping[str, Array]) -> Array:
        """The shares if these floats were exact, with −1 where they are not sure."""
        intervals = {name: nearest(x) for name, x in statistics.items()}
        shares, _, is_sure = self.screened(seen, statistics, intervals)
        return np.where(is_sure, shares, -1)

    def __call__(self, seen: Observed) -> Trials:
        intervals = seen.intervals()
        screened = self.screened(seen, seen.statistics, intervals)
        shape, statistics = screened[0].shape, seen.statistics
        shares, may_fail, is_sure = (x.reshape(shape[0], -1) for x in screened)
        is_open = may_fail | ~is_sure
        cleared = np.where(is_open, -1, shares)
        points, largest = cleared.argmax(axis=1), cleared.max(axis=1)
        undecided = np.zeros(shape[0], bool)

        def at(trial: int, point: int) -> _Point:
            place = (trial, *map(int, np.unravel_index(point, shape[1:])))
            return _Point(seen, intervals, place, self.grid.point(place[2:]))

        with working_precision(BITS):
            for trial in np.flatnonzero(is_open.any(axis=1)).tolist():
                left = 0  # points that stay undecided
                ranked = _by_promise(is_open[trial], may_fail[trial], shares[trial])
                for done, point in enumerate(ranked):
                    share, is_due = shares[trial, point], may_fail[trial, point]
                    if largest[trial] > 1 or not (is_due or np.fmax(share, 0) > largest[trial]):
                        break
                    if done == _MOST_SETTLED or left == _MOST_UNDECIDED:
                        left += is_due
                        break
                    truth, share = self._settled(at(trial, point), share, is_sure[trial, point])
                    left += is_due and truth is _Truth.UNDECIDED
                    if share > largest[trial]:
                        points[trial], largest[trial] = point, share
                undecided[trial] = left and largest[trial] <= 1
            noise = np.False_
            if seen.estimates:  # their shares are reported where they agree with the verdict
                statistics = {**statistics, **seen.estimates}
                shares = self.proposed(seen, statistics).reshape(shape[0], -1)
                noisy = shares.max(axis=1)
                noise = (noisy > 1) & (largest <= 1)
                agrees = ((noisy > 1) == (largest > 1)) & (np.minimum(noisy, largest) >= 0)
                largest[agrees], points[agrees] = noisy[agrees], shares.argmax(axis=1)[agrees]
            trial = int(largest.argmax())
            worst = self._described(at(trial, points[trial]), statistics)
        counts = np.broadcast_to(seen.counts, seen.rows.shape)
        return Trials(
            np.where(largest < 0, np.nan, largest)[seen.rows],
            counts,
            int(counts @ (noise | undecided)[seen.rows]),
            int(counts @ undecided[seen.rows]),
            {"share": float(largest[trial])} | worst if largest[trial] >= 0 else {},
        )

    def _settled(self, at: "_Point", share: float, is_sure: bool) -> tuple[_Truth, float]:
        """The truth at one place, and its share: above 1 only if it surely fails."""
        truth = at.truth(self.conclusion)
        if truth is _Truth.SILENT:
            return truth, -1
        if truth is _Truth.UNDECIDED:
            share = np.fmin(share, 1)
        elif not is_sure:
            share = self.conclusion.refined(share, at.numbers)
        for met in map(at.truth, self.hypotheses):
            if met in (_Truth.FAILS, _Truth.SILENT):
                return _Truth.SILENT, -1
            if met is _Truth.UNDECIDED and truth is _Truth.FAILS:
                truth = met
        if truth is _Truth.FAILS and at.trusts_floats:
            return self._settled(replace(at, trusts_floats=False), share, is_sure)
        return truth, max(share, math.nextafter(1, 2)) if truth is _Truth.FAILS else min(share, 1)

    def _described(self, at: "_Point", statistics: Mapping[str, Array]) -> dict[str, float]:
        arrays = {x.name: self.grid.floats[x.name] for x in self.event.uniform}
        found = {name: at.entry(x) for name, x in {**arrays, **statistics}.items()}
        with suppress(Imprecise):
            for name in {*self.conclusion.statistics}.difference(at.seen.defined):
                if name not in at.seen.estimates and at.interval(name).is_wider(1e-6):
                    found[name] = as_float(at.statistic(name, _Care.COARSE))
        if "share" in found:  # which is the trial's own
            found[unused("shareʹ", found)] = found.pop("share")
        return {name: x for name, x in found.items() if math.isfinite(x)}


@dataclass(frozen=True)
class _Point:
    """One place, in Arb. `numbers` has its parameters, and gains each statistic that is used."""

    seen: Observed
    intervals: Mapping[str, Interval]
    place: Place
    numbers: dict[str, Number]
    trusts_floats: bool = True

    def truth(self, formula: Formula) -> _Truth:
        for care in _Care:
            try:
                self.numbers.update({x: self.statistic(x, care) for x in formula.statistics})
                holds = evaluator(formula.term)(self.numbers)
            except Imprecise:
                continue
            except Undefined:
                return _Truth.SILENT
            if holds is not None:
                return _Truth.HOLDS if holds else _Truth.FAILS
        return _Truth.UNDECIDED

    def statistic(self, name: str, care: _Care) -> Number:
        if self.trusts_floats and care is not _Care.FINE and name in self.seen.defined:
            known = self.interval(name)
            if care is _Care.INTERVALS or not known.is_wider(3 * ROUNDING):
                return hull(*map(number, known))
        if care is _Care.INTERVALS:
            raise Imprecise(f"{name} may be undefined")
        trial, choice, *_ = self.place
        enclosed = (self.trusts_floats and self.seen.bracketed) or self.seen.enclosed
        return enclosed(name, trial, choice, self.numbers, care is _Care.FINE)

    def interval(self, name: str) -> Interval:
        return Interval(*map(self.entry, self.intervals[name]))

    def entry(self, array: Array) -> float:
        """Of an array that broadcasts to all places."""
        own = zip(self.place[len(self.place) - array.ndim :], array.shape, strict=True)
        return float(array[tuple(min(i, size - 1) for i, size in own)])


def chance_of_failure(event: Event, grid: Grid, observe: Callable[[], Observed]) -> float:
    """That which the claim allows, from above. Any trial shows the true means in it."""
    stated = f"{event.name} fails with chance {term_text(event.failure)}"
    with working_precision(BITS):
        numbers = grid.point((0,) * len(grid.shape))
        for name in event.statistics_in(event.failure):
            numbers[name] = observe().enclosed(name, 0, 0, numbers, True)
        try:
            chance = float(ends(evaluator(event.failure)(numbers))[1])
        except Undefined as error:
            raise InputError(f"{stated}, which is undefined here: {error}") from None
    if chance < 0:
        raise InputError(f"{stated}, which is {chance:g}")
    return chance


def _by_promise(is_open: Any, may_fail: Any, shares: Array) -> list[int]:
    """The points that may fail and then the others, each from the largest share down.

    The first few violations are far apart, since the largest may be the hardest to confirm.
    """
    points = np.flatnonzero(is_open)
    points = points[np.lexsort((-shares[points], ~may_fail[points]))]
    failing = int((may_fail & (shares > 1)).sum())
    stride = failing // _MOST_UNDECIDED + 1
    points[:failing] = points[np.argsort(np.arange(failing) % stride, kind="stable")]
    return points.tolist()
