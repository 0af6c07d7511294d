"""A trial draws a sample, and tests a claim on the worst posteriors of a finite class."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pacmargin.kernel.balls.numbers import Imprecise, Number
from pacmargin.kernel.claims import Claim, D, S, d
from pacmargin.kernel.sorts import CLASSIFIER, DIRECTION, EXAMPLE, SHARE, law
from pacmargin.kernel.terms import Term, subterms
from pacmargin.numerics.floats.intervals import ROUNDING, TINY, Interval, widened
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import MAX_ENTRIES, Array, whole
from pacmargin.simulate.events import Event, is_loss, is_subject, variables_of
from pacmargin.simulate.finite.classes import WHOLE, FiniteClass, Scene, Weights
from pacmargin.simulate.finite.values import (
    Bindings,
    Exact,
    FloatScope,
    IntervalScope,
    complete,
    is_sure,
    law_of,
    value,
)
from pacmargin.simulate.grids import Grid, grid_for
from pacmargin.simulate.judge import Observed
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import has, is_plain, rewritten, term_text
from pacmargin.theory.reading.record import Draws, Reading

USUAL_DRAWS = 100
_TIMES = 100  # at which a learner may stop
_MOST_EXACT_TERMS = 1_000_000
_SUMS_AND_PRODUCTS = {"mean", "lambda", "variable", "apply", "mul", "abs", "head", "tail"}
_SUMS_AND_PRODUCTS |= {"dealt", "first", "second"}
_ALWAYS_DEFINED = {*_SUMS_AND_PRODUCTS, "divergence", "mass"}


def is_about_classes(reading: Reading) -> bool:
    """Whether it is about any prior or posterior, and not about the geometry of margins.

    So is one about a fixed classifier, if it splits the sample or its loss need not be a share.
    """
    claim = reading.claim
    assert claim is not None
    values = {x.sort.parts[-1] if x.sort.name == "function" else x.sort for x in claim.variables}
    directions = [x for x in claim.variables if x.sort == DIRECTION]
    if d in claim.variables or len(directions) > 1:
        return False
    if CLASSIFIER in values or law(CLASSIFIER) in values:
        return DIRECTION not in values and not any(map(is_loss, claim.uniform))
    is_split = any(has(x, "head", "tail") for x in (claim.conclusion, *claim.hypotheses))
    return (is_split or has_wide_loss(claim)) and not any(map(is_subject, claim.uniform))


def has_wide_loss(claim: Claim) -> bool:
    return any(is_loss(x) and x.sort.parts[-1].high > 1 for x in claim.variables)


@dataclass(frozen=True, eq=False)
class FiniteFamily:
    event: Event
    classifiers: FiniteClass
    n: int
    head: int  # the size of the sample's first part, or 0 if it is not split
    stop: str | None  # the parameter that is that size, if the learner may choose it
    subjects: Mapping[Term, bool]  # each classifier and law of them, and if it sees the sample
    draws: Draws | None
    draw_count: int
    dealt: Term | None  # the pairs of a draw and an example, if the claim has them

    d = None

    def entries(self, grid: Grid) -> int:
        """Of the largest array that a trial needs."""
        choices, sums = self.classifiers.shape[2], []
        for term in self.event.statistics.values():
            is_chosen = S in term.free or any(self.subjects.get(x) for x in term.free)
            each = self._terms(term) * math.prod(grid.span(names_in(term)))
            sums.append(each * choices if is_chosen else each)
        return max(choices * math.prod(grid.shape), *sums, 1)

    def cost(self, grid: Grid) -> float:
        places = self.classifiers.shape[2] * math.prod(grid.shape)
        return 1e-5 + 4e-8 * self.entries(grid) + 2e-7 * places

    def _terms(self, statistic: Term) -> int:
        count, kinds, _ = self.classifiers.shape
        return int(count ** _order(statistic) * kinds)

    def observe(self, grid: Grid, trials: int, rng: np.random.Generator) -> Observed:
        rows, axes = np.arange(trials), len(grid.shape)
        values = dict[str | Term, Any](grid.floats.items())
        if self.stop:  # each time of each trial is a sample of the scene
            times = np.array(grid.values[self.stop], np.int64)
            counts = self._paths(times, trials, rng)
            values[self.stop] = np.tile(1.0 * times, trials).reshape(-1, 1, *grid.span(()))
        else:
            counts = self.classifiers.draw(self.n, self.head, trials, rng)
        if not self.draws and not self.stop:
            listed: dict[bytes, int] = {}
            rows = np.array([listed.setdefault(x.tobytes(), len(listed)) for x in counts])
            counts = counts[np.unique(rows, return_index=True)[1]]
        scene, tested = self.classifiers.scene(counts), np.True_
        if self.draws:  # the claim is about one choice, which must not see the draws
            scene = self._one_choice(scene, len(counts), rng)
            for axis in (grid.floats[x.name] for x in self.event.uniform):
                tested = tested & (axis == rng.choice(axis.ravel(), (trials, 1, *grid.span(()))))
        abstract = self._abstract(scene, axes)
        if self.draws:
            abstract |= self._drawn(self.draws, FloatScope(scene, abstract, axes), len(counts), rng)
        at, terms = FloatScope(scene, values | abstract, axes), self.event.statistics
        with np.errstate(all="ignore"):
            found = {x: self._by_trial(value(y, at), grid, trials) for x, y in terms.items()}
        steps = {name: {x.op for x in subterms(term)} for name, term in terms.items()}
        defined = [name for name in terms if steps[name] <= _ALWAYS_DEFINED]

        def interval(name: str) -> Interval:
            # Sums of products of losses neither cancel nor jump, unless a loss is negative.
            is_stable = steps[name] <= _SUMS_AND_PRODUCTS and self.classifiers.extent[0] >= 0
            if is_stable and np.isfinite(x := found[name]).all():
                return widened(x, x, ROUNDING, TINY)
            with np.errstate(all="ignore"):
                ends = value(terms[name], IntervalScope(scene, at.values, axes))
            return Interval(*(self._by_trial(x, grid, trials) for x in ends))

        enclosed = partial(self._enclosed, scene, abstract, grid)
        return Observed(
            found, lambda: {x: interval(x) for x in terms}, defined, enclosed, rows, tested
        )

    def _paths(self, times: Any, trials: int, rng: np.random.Generator) -> Any:
        """The learner sees no further than where it stops, unless the claim does."""
        path = self.classifiers.path(np.union1d(times, self.n), trials, rng)
        heads, statistics = path[:, : times.size], self.event.statistics.values()
        terms = (rewritten(x, lambda part: D if part.op == "head" else None) for x in statistics)
        tails = path[:, -1:] - heads if any(S in x.free for x in terms) else 0 * heads
        return np.stack([heads, tails], axis=2).reshape(-1, 2, path.shape[2])

    def _by_trial(self, statistic: Any, grid: Grid, trials: int) -> Array:
        """With the times of each trial on their axis of the grid."""
        array = np.asarray(statistic)
        if not self.stop or array.ndim < len(grid.shape) + 2 or len(array) == 1:
            return array
        by_time = array.reshape(trials, -1, *array.shape[1:])
        return by_time.swapaxes(1, 3 + grid.axes.index(self.stop))[:, 0]

    def _one_choice(self, scene: Scene, samples: int, rng: np.random.Generator) -> Scene:
        count, _, choices = self.classifiers.shape
        sizes = np.broadcast_to(scene.posteriors.sizes, (count, samples, choices))
        chosen = Weights(sizes[:, np.arange(samples), rng.integers(choices, size=samples), None])
        if self.draws and self.draws.is_single:  # its posterior is a function of the sample
            others = scene.learned
            scene = replace(scene, learned=lambda part: chosen if part == WHOLE else others(part))
        return replace(scene, posteriors=chosen)

    def _drawn(self, draws: Draws, at: FloatScope, samples: int, rng: Any) -> dict[str | Term, Any]:
        source = law_of(draws.law if draws.is_single else draws.law.args[0], at)
        shares = complete(source).shares[:, :, 0].T
        if self.dealt is not None:
            kinds = law_of(self.dealt.args[1], at).sizes[:, :, 0].T
            each, rest = np.divmod(self.draw_count, kinds.sum(axis=1, keepdims=True))
            if rest.any() or self.dealt.args[0] is not draws.variable or S not in self.dealt.free:
                raise InputError(f"{self.event.name} must deal equally many draws to each example")
            pairs = rng.multinomial(kinds * each, shares[:, None]).T
            joint = Weights(pairs.reshape(-1, samples, 1))
            return {draws.variable: Weights(pairs.sum(axis=1)[:, :, None]), self.dealt: joint}
        drawn = rng.multinomial(self.draw_count, shares, size=samples)
        if draws.is_single:
            return {draws.variable: drawn.argmax(axis=1).reshape(-1, 1, *(1,) * at.grid_axes)}
        return {draws.variable: Weights(drawn.T[:, :, None])}

    def _abstract(self, scene: Scene, grid_axes: int) -> dict[str | Term, Any]:
        """What may depend on the sample is a posterior or its mode; the rest is the prior's."""
        modes = scene.posteriors.sizes.argmax(axis=0)
        points = 0, modes.reshape(modes.shape + (1,) * grid_axes)
        return {
            x: (points if x.sort == CLASSIFIER else (scene.prior, scene.posteriors))[is_late]
            for x, is_late in self.subjects.items()
        }

    def _enclosed(
        self,
        scene: Scene,
        abstract: Bindings,
        grid: Grid,
        name: str,
        trial: int,
        choice: int,
        point: Mapping[str, Number],
        is_fine: bool,
    ) -> Number:
        term = self.event.statistics[name]
        if self._terms(term) > _MOST_EXACT_TERMS:
            raise Imprecise("the class is too large for exact sums")
        if self.stop:
            times = grid.values[self.stop]
            trial = trial * len(times) + times.index(int(point[self.stop]))
        if S not in term.free and term.free.isdisjoint(abstract):  # no trial changes it
            values = tuple((x, point[x]) for x in sorted(names_in(term) & point.keys()))
            return _constant(self.classifiers, term, values)
        arrays = {x: found for x, found in abstract.items() if isinstance(found, np.ndarray)}
        points = {
            x: y.item(min(trial, len(y) - 1) * y.shape[1] + choice) for x, y in arrays.items()
        }
        known = dict([*point.items(), *abstract.items(), *points.items()])
        return value(term, Exact(scene, known, (trial, choice)))


@lru_cache(maxsize=256)
def _constant(classifiers: FiniteClass, term: Term, values: Any) -> Number:
    scene = classifiers.scene(np.ones((1, 2, classifiers.shape[1]), np.int64))
    return value(term, Exact(scene, dict(values), (0, 0)))


def finite_family(
    reading: Reading, event: Event, classifiers: FiniteClass, given: Mapping[str, float]
) -> tuple[FiniteFamily, Grid]:
    claim, draws, n = reading.claim, reading.draws, int(given["n"])
    assert claim is not None
    terms = [*event.statistics.values(), *([draws.law] if draws else [])]
    parts = {x for term in terms if not is_sure(term) for x in subterms(term)}
    _check(claim, event.name, parts, classifiers, draws)
    splits = {x.args[1] for x in parts if x.op in ("head", "tail")}
    late = {x for x in claim.uniform if x.name not in given}
    stops, last = {x.name for x in splits & late}, n - any(x.op == "tail" for x in parts)
    sizes = dict.fromkeys(splits - late, max(n // 2, 1))
    counts = [draws.law.args[1]] if draws and not draws.is_single else []
    sizes |= dict.fromkeys(counts, USUAL_DRAWS)
    for size in sizes:
        if not is_plain(size) or not size.free.isdisjoint(late):
            raise InputError(f"{event.name} cannot be simulated unless {term_text(size)} is fixed")
    usual = {x.name: [size] for x, size in sizes.items() if x.op == "variable"}
    times = sorted({Fraction(round(x)) for x in np.geomspace(1, max(last, 1), _TIMES)})
    pinned = frozenset[str]().union(*map(names_in, sizes))
    grid = grid_for(event, given, usual, lambda x: times if x in stops else [], pinned)
    heads = [whole("the split", size, 1, last) for x in splits for size in grid.known(x)[0].flat]
    count = whole("draws", grid.known(counts[0])[0].item(), 1, 1e15) if counts else 1
    head, stop = (0, stops.pop()) if len(heads) > 1 else (sum(heads), None)
    abstract = (x for x in variables_of(reading) if x.sort in (CLASSIFIER, law(CLASSIFIER)))
    subjects = {x: x in claim.uniform for x in abstract}
    dealt = next((x for x in parts if x.op == "dealt"), None)
    family = FiniteFamily(event, classifiers, n, head, stop, subjects, draws, count, dealt)
    if family.entries(grid) > MAX_ENTRIES // 5:
        advice = f"give a value to {' or '.join(grid.axes)}, or " if grid.axes else ""
        raise InputError(f"{event.name} needs too large arrays here; {advice}take a smaller class")
    return family, grid


def _check(
    claim: Claim, name: str, parts: set[Term], classifiers: FiniteClass, draws: Draws | None
) -> None:
    """That the class is an instance of what the claim is about."""
    splits = {x.args[1] for x in parts if x.op in ("head", "tail")}
    dealt = [x for x in parts if x.op == "dealt"]
    learned = [x.args[0] for x in parts if x.op == "apply" and x.sort == law(CLASSIFIER)]
    is_stray = any(x.sort == EXAMPLE or x.sort.name == "pair" for x in claim.variables)
    if len(splits) > 1 or len(dealt) > 1 or len({*learned}) < len(learned) or is_stray:
        raise InputError(
            f"{name} cannot be simulated: it may split the sample in one place, deal out its "
            "draws once, use each learner once, and have no free example or pair"
        )
    fixed = claim.variables.difference(claim.uniform, draws[:1] if draws else ())
    if classifiers.log_listed and any(is_subject(x) and x.sort.name != "law" for x in fixed):
        raise InputError("of the coins only the best is drawn, so none is fixed; try experts")
    sorts = {x.name: x.sort.parts[-1] for x in claim.variables if is_loss(x)}
    if any(x.op in ("score", "margin") for x in parts):
        sorts["the loss of a linear classifier"] = SHARE
    low, high = classifiers.extent
    for loss, sort in sorts.items():
        if low < sort.low or high > sort.high:
            raise InputError(
                f"{loss} must be {sort.allowed()}, but the losses of this class run from "
                f"{low:g} to {high:g}; try coins or experts"
            )


def _order(term: Term) -> int:
    """The most classifiers that a term is about at once."""
    bound = term.args[0].sort if term.op == "lambda" else None
    own = 0 if bound is None else 2 if bound.name == "pair" else bound == CLASSIFIER
    return own + max(map(_order, term.args), default=0)
