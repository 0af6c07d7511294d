"""A trial draws a sample, lets the learner choose ŵ, and tests the claim on the whole grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypedDict

import numpy as np
from scipy import sparse

from pacmargin.numerics.margins import Loss, Margins
from pacmargin.runtime.errors import InputError
from pacmargin.simulate import learners
from pacmargin.simulate.checks import Array
from pacmargin.simulate.claims import Claim, MeanLoss, Values
from pacmargin.simulate.laws import Discrete, Law, rounded_outwards
from pacmargin.simulate.tables import Examples, Population
from pacmargin.theory.ranges import Scale

RECHECKED_POINTS = 6


class BatchResult(TypedDict):
    """Of a batch. A share is above 1 for a violation, and None where the claim does not apply."""

    shares: list[float | None]
    dismissed: int  # apparent violations that noise or rounding could explain
    worst: dict[str, float]  # the largest share, with the grid point and mean losses behind it


class Experiment(Protocol):
    @property
    def allowed(self) -> float:
        """The claimed probability of failure."""

    @property
    def cost(self) -> float:
        """Rough seconds a trial, from the sizes alone, so that runs are planned reproducibly."""

    def run(self, trials: int, rng: np.random.Generator) -> BatchResult: ...


@dataclass(frozen=True)
class _Observation:
    seen: Discrete
    true: Law
    means: dict[str, Array]


@dataclass(frozen=True, eq=False)
class ClaimExperiment:
    claim: Claim
    population: Population
    learner: learners.Learner
    n: int
    values: dict[str, Array]
    draws: int = 0  # of w a trial; with none, the closed forms are used
    known: dict[str, Array] = field(default_factory=dict)  # true risks of a ŵ fixed beforehand

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(value.shape for value in self.values.values()))

    @property
    def d(self) -> int:
        return self.population.d

    @property
    def allowed(self) -> float:
        return float(np.max(self.claim.failure(**self.values, **self.known)))

    @property
    def cost(self) -> float:
        data, grid = self.population, math.prod(self.shape)
        rows = data.rows(self.n)
        if isinstance(data, Examples) and sparse.issparse(data.X):
            entries, margins = 3 * rows, min(rows, 20 + 12 * math.sqrt(self.n / data.width))
        else:
            entries, margins = rows * data.width, rows + (0 if isinstance(data, Examples) else 1000)
        losses = {*self.claim.sample.values(), *self.claim.true.values()}
        sizes = {loss: math.prod(self.values[x].size for x in loss.names) for loss in losses}
        if self.draws:
            points = sum(size for loss, size in sizes.items() if loss.drawing)
            work = self.draws * points * (entries + 10 * data.width + 300) / 10
        else:
            work = margins * sum(loss.cost * size for loss, size in sizes.items())
        return 1e-4 + 4e-8 * entries + 2e-8 * (work + 20 * grid)

    def run(self, trials: int, rng: np.random.Generator) -> BatchResult:
        return self.judge(
            [self.observe(self.population.draw(self.n, rng), rng) for _ in range(trials)]
        )

    def learn(self, sample: Examples, rng: np.random.Generator) -> Array:
        return self.learner(learners.Task(sample, self.population, rng, self._least_bound))

    def observe(self, sample: Examples, rng: np.random.Generator) -> _Observation:
        w_hat = self.learn(sample, rng)
        seen, true = self.population.laws(sample, w_hat)
        means = self._drawn_means(sample, w_hat, rng) if self.draws else {}
        for loss, steps, on_sample, on_truth in self._closed_forms:
            rules = dict.fromkeys(on_sample, seen) | {name: true.rule(steps) for name in on_truth}
            first, *others = rules.values()
            if others and all(rule.values is first.values for rule in others):
                # A table and its sample share their margins, so the loss is computed once.
                found = Margins(
                    first.values, np.array([x.weights for x in rules.values()]).T
                ).total(loss)
                means |= {name: found[..., column] for column, name in enumerate(rules)}
            else:
                means |= {name: x.total(loss) for name, x in rules.items()}
        for name, mean in means.items():
            if (abs(mean - 0.5) > 0.501).any():
                raise InputError(
                    f"{self.claim.name} has a mean loss {name} outside [0, 1]; only losses within "
                    "that range can be simulated, so scale it"
                )
        return _Observation(seen, true, means)

    @cached_property
    def _closed_forms(self) -> list[tuple[Loss, list[float], list[str], list[str]]]:
        """Each loss that is not drawn, its steps, and the names of its sample and true means."""
        sample, true = self.claim.sample, self.claim.true
        return [
            (
                loss.at(self.values),
                loss.steps(self.values),
                [name for name in sample if sample[name] is loss],
                [name for name in true if true[name] is loss],
            )
            for loss in dict.fromkeys([*sample.values(), *true.values()])
            if not (self.draws and loss.drawing)
        ]

    def judge(self, trials: Sequence[_Observation]) -> BatchResult:
        ones = (1,) * len(self.shape)
        means = {
            name: np.clip([trial.means[name] for trial in trials], 0, 1).reshape(
                -1, *(first.shape or ones)
            )
            for name, first in trials[0].means.items()
        }
        shares = np.broadcast_to(self.claim.shares(self.values | means), (len(trials), *self.shape))
        shares = np.nan_to_num(shares.reshape(len(trials), -1), nan=-1)
        apparent = np.flatnonzero(shares.max(axis=1) > 1)
        if apparent.size:
            ranges = {name: rounded_outwards(x[apparent], x[apparent]) for name, x in means.items()}
            sure = self.claim.surely_fails(self.values, ranges)
            sure = np.broadcast_to(sure, (apparent.size, *self.shape)).reshape(apparent.size, -1)
            for index, failing in zip(apparent.tolist(), sure, strict=True):
                kept = self._confirmed(trials[index], np.flatnonzero(failing), shares[index])
                row = np.minimum(shares[index], 1)
                row[kept] = shares[index, kept]
                shares[index] = row
        largest = shares.max(axis=1)
        trial, point = divmod(int(shares.argmax()), shares.shape[1])
        worst = self._point(self.values | {name: x[trial] for name, x in means.items()}, point)
        shown = {x: worst[x] for x in (*self.claim.uniform, *means) if math.isfinite(worst[x])}
        return {
            "shares": [None if share < 0 else share for share in largest.tolist()],
            "dismissed": int((largest[apparent] <= 1).sum()),
            "worst": {"share": float(largest[trial]), **shown} if largest[trial] >= 0 else {},
        }

    def _confirmed(self, trial: _Observation, points: Any, shares: Array) -> Any:
        """Those of the failing grid points that neither quadrature nor noise can explain."""
        if not points.size or (not self.draws and isinstance(trial.true, Discrete)):
            return points
        ranked = points[np.argsort(-shares[points], kind="stable")]
        for place in np.unique(np.linspace(0, ranked.size - 1, RECHECKED_POINTS).astype(int)):
            values = self._point(self.values, ranked[place])
            ranges = {
                name: law.bracket(loss.at(values), loss.steps(values))
                for name, loss, law in self._terms(trial.seen, trial.true)
            }
            if self.claim.surely_fails(values, ranges):
                return ranked[place : place + 1]
        return points[:0]

    def _terms(self, seen: Law, true: Law) -> list[tuple[str, MeanLoss, Law]]:
        sides = (self.claim.sample, seen), (self.claim.true, true)
        return [(name, loss, law) for losses, law in sides for name, loss in losses.items()]

    def _point(self, values: Values, index: int) -> dict[str, float]:
        return {
            x: float(np.broadcast_to(grid, self.shape).flat[index]) for x, grid in values.items()
        }

    def _drawn_means(
        self, sample: Examples, w_hat: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        noise = rng.standard_normal((self.draws, w_hat.size))
        unseen = 2 * rng.standard_gamma((self.population.d - w_hat.size) / 2, self.draws)
        sides = (self.claim.sample, sample), (self.claim.true, self.population)
        return {
            name: loss.drawing.estimate(data, w_hat, noise, unseen, self.values)
            for losses, data in sides
            for name, loss in losses.items()
            if loss.drawing
        }

    def _least_bound(self, sample: Examples, w_hat: Array) -> tuple[float, float]:
        """For the learner that minimises it. A claim that is no bound gives the training error."""
        seen = sample.margins(w_hat)
        if self.claim.bound is None:
            return float(seen.cdf(np.zeros(1))[0]), learners.LONGEST_MU
        bound, loss = self.claim.bound
        er_S = np.clip(seen.total(loss.at(self.values)), 0, 1)
        bounds = np.nan_to_num(np.broadcast_to(bound(er_S=er_S, **self.values), self.shape), nan=2)
        best, ranges = self._point(self.values, int(bounds.argmin())), self.claim.ranges
        lengths = (best[x] for x in best if x in ranges and ranges[x].scale is Scale.PER_MARGIN)
        return float(bounds.min()), next(lengths, learners.LONGEST_MU)
