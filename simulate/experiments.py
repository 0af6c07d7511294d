"""An experiment draws trials from a family of learning problems, and has them judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from pacmargin.kernel.terms import Term
from pacmargin.simulate.events import Event
from pacmargin.simulate.finite.family import FiniteFamily
from pacmargin.simulate.grids import Axis, Grid
from pacmargin.simulate.judge import Judge, Trials, chance_of_failure
from pacmargin.simulate.margins.family import MarginFamily
from pacmargin.simulate.procedures import ProcedureExperiment

_ENTRIES_AT_ONCE = 1_000_000
_TUNING_TRIALS, _ZOOMS = 7, 3


# A distribution and a learner, which give values to the statistics of one event.
Family = MarginFamily | FiniteFamily


@dataclass(frozen=True, eq=False)
class ClaimExperiment:
    event: Event
    family: Family
    grid: Grid
    allowed: float  # the claimed chance of failure

    @staticmethod
    def of(event: Event, family: Family, grid: Grid, rng: np.random.Generator) -> "ClaimExperiment":
        """Fixed parameters that the grid leaves open go where the claim comes closest to failing.

        That is found on samples from `rng`, which no trial sees.
        """
        allowed = chance_of_failure(event, grid, lambda: family.observe(grid, 1, rng))
        tuned = [x.name for x in event.fixed if x.name in grid.axes]
        # The best value of one that a hypothesis limits is on that limit, so look closer.
        limited = frozenset[str]().union(*map(event.parameters_in, event.hypotheses))
        for zooms in range(0 if limited.isdisjoint(tuned) else _ZOOMS, -1, -1) if tuned else ():
            best = _closest(event, family, grid, rng)
            near = {
                x: _near(grid.values[x.name], best.get(x.name, 0), x, 3 if zooms else 0)
                for x in event.fixed
                if x.name in tuned
            }
            grid = Grid({**grid.values, **{x.name: axis for x, axis in near.items()}})
        return ClaimExperiment(event, family, grid, allowed)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.event, self.grid)

    @cached_property
    def cost(self) -> float:
        """Rough seconds a trial, from the sizes alone, so that runs are planned reproducibly."""
        return self.family.cost(self.grid)

    def run(self, trials: int, rng: np.random.Generator) -> Trials:
        step = math.ceil(_ENTRIES_AT_ONCE / self.family.entries(self.grid))
        sizes = (min(step, trials - start) for start in range(0, trials, step))
        return merged([self.judge(self.family.observe(self.grid, size, rng)) for size in sizes])


Experiment = ClaimExperiment | ProcedureExperiment


def tallied(experiment: Experiment, trials: int, rng: np.random.Generator) -> Trials | None:
    """If there are few samples: draws how often each occurs, and judges each once."""
    match experiment:
        case ClaimExperiment(family=MarginFamily() as family):
            parts = list(map(experiment.judge, family.tally(experiment.grid, trials, rng)))
            return merged(parts) if parts else None
    return None


def _closest(event: Event, family: Family, grid: Grid, rng: Any) -> dict[str, int]:
    """On each axis, where the claim typically comes closest to failing."""
    judge, fixed = Judge(event, grid), {x.name for x in event.fixed}
    others = (0, 1, *(2 + i for i, name in enumerate(grid.axes) if name not in fixed))
    trials = []
    for seen in (family.observe(grid, 1, rng) for _ in range(_TUNING_TRIALS)):
        trials.append(judge.proposed(seen, seen.statistics).max(axis=others, keepdims=True))
    shares = np.median(trials, axis=0)[0, 0]
    return dict(
        zip(grid.axes, map(int, np.unravel_index(shares.argmax(), shares.shape)), strict=True)
    )


def _near(axis: Axis, index: int, parameter: Term, steps: int) -> Axis:
    """The value at `index`, and so many steps towards each of its neighbours."""
    middle, sides = axis[index], axis[max(index - 1, 0) : index + 2]
    found = (middle + (x - middle) * k / steps for x in sides for k in range(1, steps + 1))
    is_whole = parameter.label[1].whole
    return sorted({middle, *(Fraction(round(x) if is_whole else f"{float(x):.4g}") for x in found)})


def merged(parts: Sequence[Trials]) -> Trials:
    return Trials(
        np.concatenate([part.shares for part in parts]),
        np.concatenate([part.counts for part in parts]),
        sum(part.dismissed for part in parts),
        sum(part.undecided for part in parts),
        max((part.worst for part in parts), key=lambda worst: worst.get("share", -1)),
    )
