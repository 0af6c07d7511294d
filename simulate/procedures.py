"""Coverage of a whole procedure, which turns a training set into a classifier and a bound."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacmargin.numerics.floats.intervals import ROUNDING
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import (
    call_users,
    finite_array,
    first_axis,
    given_vector,
    normalised,
    within,
)
from pacmargin.simulate.formulas import MAX_SHARE
from pacmargin.simulate.judge import Trials
from pacmargin.simulate.margins.laws import Continuous
from pacmargin.simulate.margins.tables import Examples, Population
from pacmargin.syntax.numbers import shortened


@dataclass(frozen=True, eq=False)
class ProcedureExperiment:
    procedure: Callable[..., Any]
    population: Population
    n: int
    allowed: float
    cost: float = 0.02

    def run(self, trials: int, rng: np.random.Generator) -> Trials:
        risks, bounds = np.array([self._trial(rng) for _ in range(trials)]).T
        law = self.population.margins(first_axis(self.population.width))
        error = law.error if isinstance(law, Continuous) else 0
        fails = risks * (1 - ROUNDING) - error > bounds
        with np.errstate(all="ignore"):
            ratios = np.where(bounds > 0, risks / bounds, np.where(fails, np.inf, 1))
        shares = np.minimum(ratios, np.where(fails, MAX_SHARE, 1))
        at, undecided = shares.argmax(), int(((np.fmin(risks + error, 1) > bounds) & ~fails).sum())
        worst = {"share": shares[at], "risk": risks[at], "bound": bounds[at]}
        return Trials(shares, np.ones(trials, int), undecided, undecided, worst)

    def _trial(self, rng: np.random.Generator) -> tuple[float, float]:
        sample = self.population.draw(self.n, rng)
        procedure = copy.deepcopy(self.procedure)
        answer = call_users("procedure(X, y)", procedure, *sample.examples(rng), rng=rng)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise InputError(
                f"the procedure returned {shortened(answer)}; it must return (classifier, bound)"
            )
        bound = within("the procedure's bound", answer[1], -np.inf, np.inf)
        return self._risk(answer[0], sample), float(np.clip(bound, -MAX_SHARE, MAX_SHARE))

    def _risk(self, classifier: Any, sample: Examples) -> float:
        data = self.population
        decide = getattr(classifier, "decision_function", getattr(classifier, "predict", None))
        if decide is None:
            w = given_vector("the procedure's classifier", classifier, data.width)
            law = data.margins(w if isinstance(data, Examples) else normalised(w))
            return float(law.cdf(np.zeros(1))[0])
        if not isinstance(data, Examples):
            raise InputError(
                f"the true risk of a {type(classifier).__name__} is known only on a finite "
                "distribution; use one, or return a weight vector"
            )
        scores = finite_array("the classifier's output", decide(sample.as_given(data.X)))
        if scores.shape != data.y.shape:
            raise InputError(
                f"the classifier's output has shape {scores.shape}; it must have {data.y.shape}"
            )
        return float(data.probabilities @ (data.y * scores <= 0))
