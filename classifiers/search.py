"""Finds the share of δ and the free parameters that give the lowest bound, in float64.

Nothing here is trusted: a poor choice gives a loose bound, never a wrong one.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np

from pacmargin.classifiers.formulas import Formula, formula
from pacmargin.classifiers.grid import DIGITS, rounded
from pacmargin.classifiers.margins import Floats, Margins, Sketch
from pacmargin.classifiers.methods import Plan, Share, checked_delta
from pacmargin.numerics.optimisation import optimise
from pacmargin.theory.catalogue import classifier_bound
from pacmargin.theory.numbers import exact_number

LOG_MU_STEP, MAX_MU_POINTS = 1 / 3, 150
LARGEST_MU, LARGEST_COSTLY_MU = 1e141, 1e10
THETA_STEP, MAX_THETA = 0.5, 6.0
STARTS, ZOOMS, COSTLY_ZOOMS = 3, 10, 4
PARAMETER_DIGITS = 6

_STENCIL = np.linspace(-1, 1, 5)

# Of the place of a share in its list, ln μ and θ; it broadcasts.
Objective = Callable[[Any, Floats, Floats], Floats]


@dataclass(frozen=True)
class Choice:
    share: Share
    parameters: Mapping[str, Fraction]
    estimate: float

    def floats(self, n: int) -> dict[str, float]:
        values = {**self.parameters, **self.share.fixed, "delta": self.share.delta, "n": n}
        return {name: float(value) for name, value in values.items()}


def estimate(margins: Margins, method: str, delta: Any = 0.05) -> float:
    """The method's bound, capped at 1, without the grid and the proof. Cited bounds will do."""
    plan = Plan.single(method, checked_delta(delta), margins)
    return min(choose(margins, plan.shares(0)).estimate, 1.0)


def choose(margins: Margins, shares: Sequence[Share]) -> Choice:
    choices = []
    for statement, group in groupby(shares, key=lambda share: share.statement):
        bound = formula(statement, margins.dimension)
        search = _search_thresholds if bound.counts_rows else _search_posteriors
        choices.append(search(bound, list(group), margins))
    return min(choices, key=lambda choice: choice.estimate)


def _search_thresholds(bound: Formula, shares: list[Share], margins: Margins) -> Choice:
    (share,) = shares
    if not bound.uniform:
        value = bound.value(er_S=margins.training_error, n=margins.n, delta=float(share.delta))
        return Choice(share, {}, float(_defined(value)))
    # The grid will lower the margins a little, and those above γ must stay there.
    lowered = margins.values * (1 - 10.0 ** (2 - DIGITS))
    best = optimise(classifier_bound(bound.id), lowered, {"delta": share.delta})
    parameters = {name: exact_number(best.parameters[name], name) for name in bound.uniform}
    return Choice(share, parameters, best.bound)


def _search_posteriors(bound: Formula, shares: list[Share], margins: Margins) -> Choice:
    """Scan μ on a logarithmic grid, since the bound may have several minima; then zoom in.

    Unlike `optimise`, this takes all shares in one pass, which makes it many times faster.
    """
    objective = sketched_bound(bound, shares, margins)
    log_mu = _log_mu_range(margins, LARGEST_COSTLY_MU if bound.is_costly else LARGEST_MU)
    theta_step = THETA_STEP if "theta" in bound.uniform else 0.0
    thetas = np.arange(6.0 if theta_step else 1.0, dtype=np.float64) * theta_step
    scan = objective(np.arange(len(shares))[:, None, None], log_mu[:, None], thetas)

    profile = scan.min(axis=2)
    padded = np.pad(profile, [(0, 0), (1, 1)], constant_values=np.inf)
    dips = np.argwhere((profile <= padded[:, :-2]) & (profile <= padded[:, 2:]))
    places, rows = dips[np.argsort(profile[tuple(dips.T)], kind="stable")[:STARTS]].T
    starts = log_mu[rows], thetas[scan[places, rows].argmin(axis=1)]
    zooms = COSTLY_ZOOMS if bound.is_costly else ZOOMS
    ends = _zoom(objective, places, starts, (log_mu[1] - log_mu[0], theta_step), zooms)

    best = int(objective(places, *ends).argmin())
    found = {"mu": math.exp(ends[0][best]), "theta": float(ends[1][best])}
    parameters = {name: Fraction(rounded(found[name], PARAMETER_DIGITS)) for name in bound.uniform}
    share = shares[places[best]]
    values = Choice(share, parameters, math.inf).floats(margins.n)
    sample = margins.sketch if bound.is_costly else margins.unsketched
    value = bound.value(er_S=_mean_loss(bound, sample, values), **values)
    return Choice(share, parameters, float(_defined(value)))


def _zoom(
    objective: Objective,
    places: Any,
    starts: tuple[Floats, Floats],
    steps: tuple[float, float],
    zooms: int,
) -> tuple[Floats, Floats]:
    """From every start at once, move to the best point of a stencil, and halve the stencil."""
    offsets = np.meshgrid(*(np.unique(step * _STENCIL) for step in steps))
    log_mu, theta = starts
    for zoom in range(zooms):
        near_mu = log_mu[:, None] + offsets[0].ravel() / 2**zoom
        near_theta = np.clip(theta[:, None] + offsets[1].ravel() / 2**zoom, 0, MAX_THETA)
        best = np.arange(len(places)), objective(places[:, None], near_mu, near_theta).argmin(1)
        log_mu, theta = near_mu[best], near_theta[best]
    return log_mu, theta


def sketched_bound(bound: Formula, shares: Sequence[Share], margins: Margins) -> Objective:
    deltas = np.array([float(share.delta) for share in shares])
    fixed = {name: np.array([float(x.fixed[name]) for x in shares]) for name in bound.fixed}

    def objective(places: Any, log_mu: Floats, theta: Floats) -> Floats:
        values = {"mu": np.exp(log_mu), "theta": theta, "n": margins.n, "delta": deltas[places]}
        values |= {name: column[places] for name, column in fixed.items()}
        return _defined(bound.value(er_S=_mean_loss(bound, margins.sketch, values), **values))

    return objective


def _log_mu_range(margins: Margins, largest: float) -> Floats:
    """From where the losses are all near ½ to where they stop changing, or μ costs too much."""
    sizes = np.abs(margins.sketch.points)
    top = 10 / max(sizes[sizes > 0].min(initial=1), 10 / largest)
    if margins.dimension >= 10 * margins.n:
        top = min(top, 4 * math.sqrt(margins.n))
    low, high = math.log(0.3), math.log(top)
    return np.linspace(low, high, min(math.ceil((high - low) / LOG_MU_STEP), MAX_MU_POINTS) + 1)


def _mean_loss(bound: Formula, sample: Sketch, values: Mapping[str, Any]) -> Floats:
    spread = {name: np.asarray(value)[..., None] for name, value in values.items()}
    losses = bound.loss(margin=sample.points, **spread)
    return np.asarray(np.clip(sample.lost + losses @ sample.weights, 0, 1))


def _defined(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.inf, values)
