"""A trial draws a sample, lets the learner choose ŵ, and takes means of losses of its margin."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse, special

from pacmargin.kernel import terms
from pacmargin.kernel.balls.numbers import Imprecise, Number, hull, number
from pacmargin.kernel.claims import S, w_hat
from pacmargin.kernel.logic.forms import lies_in
from pacmargin.kernel.sorts import NONNEGATIVE, SHARE
from pacmargin.kernel.terms import Term, indicator, subterms
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.intervals import ROUNDING, STEP, TINY, Interval, enclosed, widened
from pacmargin.numerics.margins import Loss, Margins, loss_at
from pacmargin.simulate.checks import MAX_ENTRIES, Array, normalised, whole
from pacmargin.simulate.events import Event, set_apart
from pacmargin.simulate.exact import evaluator, meant
from pacmargin.simulate.grids import Axis, Grid, grid_for
from pacmargin.simulate.judge import Observed
from pacmargin.simulate.margins import learners
from pacmargin.simulate.margins.instances import EARLY, margin_loss
from pacmargin.simulate.margins.laws import (
    Continuous,
    Discrete,
    MarginLaw,
    blurred_extent,
    monotone_extent,
    proven_extent,
)
from pacmargin.simulate.margins.posteriors import Drawing, Noise
from pacmargin.simulate.margins.tables import Examples, Population
from pacmargin.syntax.relations import low_and_high
from pacmargin.syntax.variables import names_in
from pacmargin.theory.ranges import Range, Scale
from pacmargin.theory.reading.losses import MARGIN
from pacmargin.theory.reading.parts import has
from pacmargin.theory.reading.record import Reading

MAX_TALLY_VARIANCE = 2_500
_FEW_MARGINS = 16  # up to which trials are often equal
_SAMPLES_AT_ONCE = 64
_FEW_CELLS, _MOST_CELLS = 200, 6000

_Laws = tuple[Discrete, MarginLaw]  # of the margin, on a sample and in truth


def decades(low: int, high: int, each: int) -> list[float]:
    return [10.0 ** (k / each) for k in range(low * each, high * each + 1)]


def _falls(z: Term, body: Term, grid: Grid) -> bool:
    """Whether it is built from steps and Gibbs losses by sums, products and powers.

    Large factors and roots would magnify the error of a loss that is almost 0. A large level
    would cancel, and a threshold that no float stands for could round onto a margin.
    """
    if body.op == "number":
        return bool(0 <= body.label <= 1000)
    is_power = body.op == "power" and body.args[1].op == "number" and body.args[1].label >= 1
    if is_power or body.op in ("add", "mul", "min", "max"):
        lengths = (x.args[0] for x in subterms(body) if x.op in ("along", "truncated"))
        is_aligned = all(lies_in(x, NONNEGATIVE) for x in lengths)
        return is_aligned and all(_falls(z, x, grid) for x in body.args)
    loss = margin_loss(terms.mean(S, z, body))
    assert loss is not None
    if body.op == "mean":
        is_shifted = loss.op == "truncated_loss" and loss.args[2] is not terms.number(0)
        level = body.args[1].args[1].args[0].args[1]
        if loss.op == "add" or is_shifted or z in body.args[0].free | level.free:
            return False
        return loss.op != "Phibar" or not (abs(grid.known(level)[0]) > 1000).any()
    numbers = [x for x in subterms(loss) if x.op == "number" and abs(x.label) <= 1]
    thresholds = [x for x in numbers if meant(float(x.label)) == x.label]
    return loss in (indicator(MARGIN <= x) for x in (*thresholds, *loss.free))


def _tail(argument: Callable[..., Array], /, **values: Any) -> Array:
    """Φ of the argument. Over a grid of μ, half of its values are 0 or 1, and need no work."""
    x = argument(**values)
    if x.size < 4000:
        return np.asarray(special.ndtr(x))
    is_one = x > 8.5
    found, is_open = is_one.astype(np.float64), ~(is_one | (x < -39))
    found[is_open] = special.ndtr(x[is_open])
    return found


@dataclass(frozen=True, eq=False)
class _MeanLoss:
    loss: Term  # of the margin
    is_seen: bool  # whether it is over the sample
    is_early: bool  # whether it is about a second direction, which no trial's sample chooses
    is_share: bool
    is_standard: bool  # it falls with the margin, and nothing cancels in its floats
    drawing: Drawing | None

    @staticmethod
    def of(mean: Term, grid: Grid, *, is_drawn: bool) -> "_MeanLoss":
        loss, is_early, is_share = margin_loss(mean), EARLY in mean.free, lies_in(mean, SHARE)
        assert loss is not None
        drawing = Drawing.of(mean) if is_drawn and not is_early else None
        is_standard = is_share and _falls(mean.args[1].args[0], mean.args[1].args[1], grid)
        return _MeanLoss(loss, mean.args[0] is S, is_early, is_share, is_standard, drawing)

    def at(self, grid: Grid) -> Loss:
        """Its parts without the margin, such as μ, must keep their digits: Φ̄ magnifies errors."""
        (loss,), parts = set_apart({MARGIN.name}, self.loss)
        values = grid.floats | {name: grid.known(x, 1e-12)[0] for name, x in parts.items()}
        function = partial(_tail, array_function(-loss.args[0])) if loss.op == "Phibar" else loss
        return loss_at(function, {x: values[x] for x in names_in(loss) - {MARGIN.name}})

    def totals(self, law: MarginLaw, grid: Grid, loss: Loss, steps: list[float]) -> Array:
        """On the last axis: the mean, and then the ends of its range, if rounding is not all."""
        if self.is_standard and isinstance(law, Continuous):
            sums = law.rules(steps).total(loss)
            sums[..., 1:] = np.sort(sums[..., 1:]) + np.array([-law.error, law.error])
            return sums
        mean = law.rule(steps).total(loss, self.at_once(grid))
        if self.is_standard and isinstance(law, Discrete) and not law.may_tie(steps):
            return mean[..., None]
        with np.errstate(invalid="ignore"):
            ends = law.sums(partial(self.extent, grid), steps)
        return np.stack(np.broadcast_arrays(mean, *ends), axis=-1)

    def at_once(self, grid: Grid) -> int:
        """So many margins keep its arrays in the cache, and in memory that is reused."""
        return max(26_000 // math.prod(grid.span(names_in(self.loss))), 64)

    def extent(self, grid: Grid, left: Array, right: Array) -> Array:
        values = {x: Interval(*(end[..., None] for end in y)) for x, y in grid.intervals.items()}
        found = enclosed(self.loss, values | {MARGIN.name: widened(left, right, STEP, 0)})
        return np.array(np.broadcast_arrays(*found, left)[:2])

    def steps(self, values: Mapping[str, Any]) -> list[float]:
        """Margins at which it may be steep."""
        parts = subterms(self.loss)
        levels = [x.args[2] for x in parts if x.op == "cone_loss"]
        sides = [y for x in parts for y in low_and_high(x) or ()]
        levels += [y for x in sides if x.free <= self.loss.free - {MARGIN} for y in (x, -x)]
        found = {float(x) for level in levels for x in np.ravel(array_function(level)(**values))}
        return sorted(x for x in found | {0} if abs(x) <= 1)

    def clipped(self, means: Array) -> Array:
        """Rounding must not take a share out of its range."""
        return means.clip(0, 1) if self.is_share else means

    @cached_property
    def floor(self) -> float:
        """The absolute error of its floats: an integral's tails are cut, and Φ̄ underflows."""
        if has(self.loss, "cone_loss", "truncated_loss"):
            return 1e-15
        return 0 if self.loss.op == "if" else TINY

    def interval(self, totals: Array) -> Interval:
        """From its mean, and perhaps the ends of that mean's range."""
        low, high = widened(totals[-2:].min(axis=0), totals[-2:].max(axis=0), ROUNDING, self.floor)
        least, most = (0, 1) if self.is_share else (-np.inf, np.inf)
        return Interval(np.fmax(low, least), np.fmin(high, most))

    def cost(self, grid: Grid) -> float:
        """Of its values at one margin, in units of one Φ̄."""
        each = 200 if has(self.loss, "cone_loss") else 60 if has(self.loss, "truncated_loss") else 1
        each *= 1 if self.is_standard else 20
        return each * math.prod(grid.span(names_in(self.loss)))


def _totals(
    means: dict[str, _MeanLoss], grid: Grid, steps: list[float]
) -> Callable[[list[_Laws]], dict[str, Array]]:
    """Of means of one loss, as a function of a trial's laws."""
    first, *_ = means.values()
    loss, at_once = first.at(grid), first.at_once(grid)
    may_share = len(means) > 1 and all(x.is_standard for x in means.values())

    def totals(pairs: list[_Laws]) -> dict[str, Array]:
        seen, true = pairs[first.is_early]
        may_join = may_share and not seen.may_tie(steps)
        if may_join and isinstance(true, Discrete) and true.values is seen.values:
            # A table and its sample share their margins, so the loss is computed once.
            weights = [(seen if x.is_seen else true).weights for x in means.values()]
            both = Margins(seen.values, np.array(weights).T).total(loss, at_once)
            return {name: both[..., column, None] for column, name in enumerate(means)}
        return {
            x: y.totals(seen if y.is_seen else true, grid, loss, steps) for x, y in means.items()
        }

    return totals


@dataclass(frozen=True, eq=False)
class MarginFamily:
    means: Mapping[str, _MeanLoss]
    population: Population
    learner: learners.LearningRule
    n: int
    draws: int  # of w a trial; with none, the closed forms are used
    bound: Term | None  # in means over the sample: what a learner can minimise
    length: str | None  # the parameter that is the posterior's μ
    early: Array | None = None  # the second direction

    @property
    def d(self) -> int:
        return self.population.d

    def entries(self, grid: Grid) -> int:
        return math.prod(grid.shape)

    def cost(self, grid: Grid) -> float:
        data, rows = self.population, self.population.rows(self.n)
        if isinstance(data, Examples) and sparse.issparse(data.X):
            entries, margins = 3 * rows, min(rows, 20 + 12 * math.sqrt(self.n / data.width))
        else:
            entries, margins = rows * data.width, rows + (0 if isinstance(data, Examples) else 1000)
        means = {x.loss: x for x in self.means.values()}.values()
        points = sum(math.prod(grid.span(names_in(x.loss))) for x in means if x.drawing)
        work = self.draws * points * (entries + 10 * data.width + 300) / 10
        work += margins * sum(x.cost(grid) for x in means)
        return 1e-4 + 4e-8 * entries + 2e-8 * (work + 20 * self.entries(grid))

    def learn(self, sample: Examples, grid: Grid, rng: np.random.Generator) -> Array:
        least_bound = partial(self._least_bound, grid)
        return self.learner(learners.Task(sample, self.population, rng, least_bound))

    def observe(self, grid: Grid, trials: int, rng: np.random.Generator) -> Observed:
        return self._observed((self.population.draw(self.n, rng) for _ in range(trials)), grid, rng)

    def tally(self, grid: Grid, trials: int, rng: np.random.Generator) -> Iterator[Observed]:
        """With the fixed learner on two rows, a trial depends on one binomial count alone."""
        data, n = self.population, self.n
        if not isinstance(data, Examples) or data.y.size != 2 or self.draws:
            return
        if self.learner is not learners.fixed or n * data.probabilities.prod() > MAX_TALLY_VARIANCE:
            return
        from scipy import stats

        rarer = int(data.probabilities.argmin())
        law = stats.binom(n, data.probabilities[rarer])
        # Bernstein's inequality leaves less than 1e-30 outside this range.
        reach = 12 * law.std() + 50
        rare = np.arange(max(0, int(law.mean() - reach)), min(n, int(law.mean() + reach)) + 1)
        # With the least likely first, NumPy's running remainder stays accurate.
        rare = rare[np.argsort(law.pmf(rare), kind="stable")]
        counts = rng.multinomial(trials, law.pmf(rare) / law.pmf(rare).sum())
        drawn = np.flatnonzero(counts)
        for part in np.array_split(drawn, drawn.size // _SAMPLES_AT_ONCE + 1):
            samples = (data.with_counts(np.roll([k, n - k], rarer), n) for k in rare[part])
            yield replace(self._observed(samples, grid, rng), counts=counts[part])

    def _observed(self, samples: Iterator[Examples], grid: Grid, rng: Any) -> Observed:
        groups: dict[tuple[Term, bool], dict[str, _MeanLoss]] = {}
        for name, mean in self.means.items():
            groups.setdefault((mean.loss, mean.is_early), {})[name] = mean
        steps = [next(iter(group.values())).steps(grid.floats) for group in groups.values()]
        totals_of = [_totals(x, grid, y) for x, y in zip(groups.values(), steps, strict=True)]
        is_standard = all(x.is_standard for x in self.means.values())
        jumps = np.array([*set().union(*steps)], float) if is_standard else None
        listed: dict[Any, int] = {}
        laws, found, drawn, rows = list[list[_Laws]](), [], [], []
        for sample in samples:
            directions = self.learn(sample, grid, rng), self.early
            pairs = [self.population.laws(sample, x, jumps) for x in directions if x is not None]
            seen, true = pairs[0]
            key: Any = len(laws)
            is_few = seen.values.size <= _FEW_MARGINS and len(pairs) == 1 and not self.draws
            is_few = is_few and not seen.exact  # or equal floats may hide unequal margins
            if is_few and isinstance(true, Discrete) and true.values is seen.values:
                key = np.array([seen.values, seen.counts, true.counts]).tobytes()
            rows.append(listed.setdefault(key, len(laws)))
            if rows[-1] == len(laws):
                laws.append(pairs)
                drawn.append(self._drawn(sample, directions[0], grid, rng) if self.draws else {})
                found.append({x: y for each in totals_of for x, y in each(pairs).items()})
        totals, estimates = self._stacked(found, grid), self._stacked(drawn, grid)
        intervals = {x: y.interval(totals[x]) for x, y in self.means.items()}
        defined = [name for name, x in self.means.items() if x.is_standard]
        statistics, estimates = ({x: y[0] for x, y in z.items()} for z in (totals, estimates))
        proven, quick = (partial(self._enclosed, laws, trusts_floats=x) for x in (False, True))
        observed = Observed(statistics, lambda: intervals, defined, proven, np.array(rows))
        return replace(observed, estimates=estimates, bracketed=quick)

    def _stacked(self, trials: list[dict[str, Array]], grid: Grid) -> dict[str, Array]:
        """With that last axis in front, and then those of a `Place`."""
        stacked = {}
        for name in trials[0]:
            means = np.moveaxis(np.array(np.broadcast_arrays(*(x[name] for x in trials))), -1, 0)
            shape = *means.shape[:2], 1, *(means.shape[2:] or grid.span(()))
            stacked[name] = self.means[name].clipped(means.reshape(shape))
        return stacked

    def _drawn(self, sample: Examples, w: Array, grid: Grid, rng: Any) -> dict[str, Array]:
        noise, unit = Noise.of(self.population, self.draws, rng), normalised(w)
        return {
            name: x.drawing.estimate(
                sample if x.is_seen else self.population, unit, noise, grid.floats
            )[..., None]
            for name, x in self.means.items()
            if x.drawing
        }

    def _enclosed(
        self,
        laws: list[list[_Laws]],
        name: str,
        trial: int,
        choice: int,
        point: Mapping[str, Number],
        is_fine: bool,
        trusts_floats: bool,
    ) -> Number:
        mean = self.means[name]
        law, exact = laws[trial][mean.is_early][not mean.is_seen], evaluator(mean.loss)

        def loss(margin: Number) -> Number:
            return exact({**point, MARGIN.name: margin})

        # Arb is slow on an integral, so intervals of the very term go first.
        is_integral = mean.is_standard and has(mean.loss, "cone_loss", "truncated_loss")
        if isinstance(law, Discrete) and (is_fine or trusts_floats or not is_integral):
            return law.enclosure(loss, is_fine=is_fine)
        values = {x: point[x] for x in names_in(mean.loss) - {MARGIN.name}}
        grid = Grid({name: [Fraction(int(x.p), int(x.q))] for name, x in values.items()})
        if isinstance(law, Discrete):
            ends = law.sums(partial(mean.extent, grid), ())
            if not np.isfinite(ends).all():
                raise Imprecise("the loss may be undefined")
            return hull(*map(number, ends.tolist()))
        extent = partial(proven_extent, loss)
        if mean.is_standard and trusts_floats:
            extent = partial(monotone_extent, mean.at(grid))
        elif mean.is_standard:
            extent = partial(blurred_extent, partial(mean.extent, grid))
        low, high = law.bracket(extent, _MOST_CELLS if is_fine else _FEW_CELLS)
        return hull(number(low - mean.floor), number(high + mean.floor))

    def _least_bound(self, grid: Grid, sample: Examples, direction: Array) -> tuple[float, float]:
        """For the learner that minimises it. A claim that is no bound gives the training error."""
        seen, values = sample.margins(direction), grid.floats
        if self.bound is None:
            return float(seen.cdf(np.zeros(1))[0]), learners.LONGEST_MU
        used = names_in(self.bound) & self.means.keys()
        means = {x: self.means[x].clipped(seen.total(self.means[x].at(grid))) for x in used}
        bounds = np.nan_to_num(array_function(self.bound)(**values, **means), nan=2)
        bounds, lengths = np.broadcast_arrays(
            bounds, values.get(self.length or "", learners.LONGEST_MU)
        )
        return float(bounds.min()), float(lengths.flat[bounds.argmin()])


def margin_family(
    reading: Reading,
    event: Event,
    population: Population,
    learner: Any,
    given: Mapping[str, float],
    draws: int,
    is_drawn: bool,
    rng: np.random.Generator,
) -> tuple[MarginFamily, Grid]:
    """Unless `is_drawn`, closed forms stand in for the draws, on the grid that those would have."""
    assert reading.claim is not None
    n, ranges = int(given["n"]), reading.ranges
    population.rows(n)
    whole(f"draws at d = {population.width:,}", draws, 0, MAX_ENTRIES // population.width)
    # Every theorem is about rows of length 1, so zero rows lie on one more axis, which ŵ avoids.
    d = population.d + (population.zero_share > 0)
    usual = {name: [x.usual] for name, x in ranges.items() if x.usual is not None}
    grid = grid_for(event, {**given, "d": d}, usual, lambda x: _axis(ranges.get(x), n, d, draws))
    draws = draws if is_drawn else 0
    means = {
        x: _MeanLoss.of(term, grid, is_drawn=draws > 0) for x, term in event.statistics.items()
    }
    known = {*grid.values, *(name for name, x in means.items() if x.is_seen and not x.is_early)}
    bound = reading.value if reading.required <= known else None
    lengths = (x for x in grid.values if x in ranges and ranges[x].scale is Scale.PER_MARGIN)
    choose, length = learners.learner(learner, population.width), next(lengths, None)
    family = MarginFamily(means, population, choose, n, draws, bound, length)
    # What is fixed, the learner chooses once, from a sample that no trial sees.
    if EARLY in reading.claim.variables:
        family = replace(family, early=family.learn(population.draw(n, rng), grid, rng))
    elif w_hat not in reading.claim.uniform and choose is not learners.fixed:
        chosen = family.learn(population.draw(n, rng), grid, rng)
        family = replace(family, learner=partial(learners.constant, chosen))
    return family, grid


def _axis(declared: Range | None, n: int, d: int, draws: int) -> Axis:
    if declared and declared.scale is Scale.MARGIN and not declared.simulated:
        # Multiples of 1/n, as some claims ask. Just below 1/√d, every basis vector can be safe.
        steps = {*map(round, np.geomspace(1, n, 32)), math.ceil(n / math.sqrt(d)) - 1}
        return [Fraction(k, n) for k in sorted(steps)]
    tried = declared and tried_values(declared, is_sampled=draws > 0)
    sizes = [*decades(-3, 3, 4), 2, 3, 5]
    return [meant(float(x)) for x in tried or sorted([0, *sizes, *(-x for x in sizes)])]


def tried_values(declared: Range, *, is_sampled: bool) -> Sequence[float]:
    if declared.scale is not Scale.PER_MARGIN:
        return declared.simulated
    if is_sampled:
        return decades(-1, 4, 3)
    return declared.simulated or sorted({*decades(-3, 12, 1), *decades(-1, 4, 8)})
