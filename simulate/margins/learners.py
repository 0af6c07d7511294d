"""Learners: each chooses a vector along ŵ from a sample. Adversaries also see the population."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import (
    Array,
    call_users,
    first_axis,
    given_vector,
    named,
    normalised,
    within,
)
from pacmargin.simulate.margins.tables import Examples, Population

LONGEST_MU = 64.0  # at which the bound's minimiser descends, unless the bound prefers another


@dataclass(frozen=True)
class Task:
    sample: Examples
    population: Population
    rng: np.random.Generator
    bound: Callable[[Examples, Array], tuple[float, float]]  # the least bound at ŵ, and its μ


LearningRule = Callable[[Task], Array]


def fixed(task: Task) -> Array:
    """The first axis, whatever the sample."""
    return first_axis(task.sample.width)


def mean_difference(task: Task) -> Array:
    """The sample mean of yx/‖x‖."""
    return normalised(task.sample.total())


def _excess(task: Task) -> Array:
    return task.sample.total() - task.sample.n * task.population.mean


def adversary(task: Task) -> Array:
    """The direction in which the sample's mean margin most exceeds the true one.

    For small μ the Gibbs loss is linear in the margin, so this maximises er_D − er_S. On atoms
    with coin-flip labels it is proportional to the signed label counts.
    """
    return normalised(_excess(task))


def majority(task: Task) -> Array:
    """The signs of the adversary's coordinates. On atoms this maximises the gap for large μ."""
    return normalised(np.where(_excess(task) >= 0, 1.0, -1.0))


def memoriser(task: Task, *, slack: float = 0.1) -> Array:
    """Only just right on every example, and opposed to the population's mean direction.

    With a negative `slack` it is only just wrong on every example, and right elsewhere.
    """
    directions, _ = task.sample.support()
    rows = [directions, normalised(task.population.mean)[None]]
    slack = within("slack", slack, -1e6, 1e6)
    scores = np.append(np.full(directions.shape[0], slack), -math.copysign(1, slack))
    if sparse.issparse(directions):
        return normalised(sparse.linalg.lsqr(sparse.vstack(rows), scores)[0])
    return normalised(np.linalg.lstsq(np.vstack(rows), scores)[0].astype(np.float64))


def svm(task: Task, *, C: float = 1.0) -> Array:
    """A linear SVM without intercept, on the rows scaled to length 1."""
    from sklearn.svm import LinearSVC

    directions, probabilities = task.sample.support()
    # With its mirror image, a sample of any size has both classes.
    stack = sparse.vstack if sparse.issparse(directions) else np.vstack
    model = LinearSVC(C=within("C", C, 1e-6, 1e6), fit_intercept=False, dual=False, random_state=0)
    model.fit(
        stack([directions, -directions]),
        np.repeat([1, -1], probabilities.size),
        sample_weight=np.tile(probabilities * task.sample.n / 2, 2),
    )
    return normalised(model.coef_[0])


def bound_minimiser(task: Task) -> Array:
    """Descend the Gibbs training error at growing μ, and keep the ŵ whose bound is least."""
    from scipy import optimize

    directions, probabilities = task.sample.support()

    def gibbs_error(w: Array, mu: float) -> tuple[float, Array]:
        length = math.sqrt(w @ w)
        scores = directions @ w * (mu / length)
        slopes = probabilities * np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi)
        gradient = (w * (slopes @ scores) / length - mu * (directions.T @ slopes)) / length
        return probabilities @ special.ndtr(-scores), gradient

    def descend(w: Array, mu: float) -> Array:
        options = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": 25}}
        return normalised(optimize.minimize(gibbs_error, w, (mu,), **options).x)

    path = [mean_difference(task)]
    for mu in (4, 16, LONGEST_MU):
        path.append(descend(path[-1], mu))
    (least, best_mu), best = min(
        ((task.bound(task.sample, w), w) for w in path), key=lambda x: x[0]
    )
    polished = descend(best, best_mu)
    return polished if task.bound(task.sample, polished)[0] < least else best


LEARNERS: dict[str, Callable[..., Array]] = {
    "fixed": fixed,
    "mean-difference": mean_difference,
    "svm": svm,
    "bound-minimiser": bound_minimiser,
    "adversary": adversary,
    "majority": majority,
    "memoriser": memoriser,
}


def constant(w_hat: Array, task: Task) -> Array:
    return w_hat


def _users(source: Any, task: Task) -> Array:
    X, y = task.sample.examples(task.rng)
    # A fresh copy, so that no trial sees what another left behind.
    source = copy.deepcopy(source)
    if hasattr(source, "fit"):
        if getattr(source, "random_state", 0) is None:
            source.random_state = int(task.rng.integers(2**31))
        answer = source.fit(X, y)
        answer = source if answer is None else answer
    else:
        answer = call_users("learner(X, y)", source, X, y, rng=task.rng)
    if hasattr(answer, "fit"):
        if not hasattr(answer, "coef_"):
            raise InputError(f"the fitted {type(answer).__name__} has no coef_; it must be linear")
        answer = np.ravel(answer.coef_.toarray() if sparse.issparse(answer.coef_) else answer.coef_)
    return given_vector("the learner's result", answer, task.sample.width)


def learner(source: Any, width: int) -> LearningRule:
    """The learner that the argument `learner` stands for."""
    if isinstance(source, str):
        function, options = named("learner", source, LEARNERS)
        return partial(function, **options) if options else function
    if isinstance(source, type):
        raise InputError(f"learner is the class {source.__name__}; pass an instance of it")
    if callable(source) or hasattr(source, "fit"):
        return partial(_users, source)
    return partial(constant, given_vector("learner", source, width))
