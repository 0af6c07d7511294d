"""Really drawing w from a posterior, and the risks that those draws give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from pacmargin.kernel.terms import Term, call, number, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.margins import loss_at
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import (
    MAX_ENTRIES,
    Array,
    generator,
    given_vector,
    normalised,
    whole,
    within,
)
from pacmargin.simulate.events import all_names, unused
from pacmargin.simulate.margins.distributions import population
from pacmargin.simulate.margins.tables import Population
from pacmargin.theory.reading.losses import MARGIN
from pacmargin.theory.reading.parts import has, outermost, rewritten

MAX_MU = 1e12


def sample_posterior(
    w_hat: Any, mu: float, size: int = 1, *, seed: Any = 0, truncated: bool = False
) -> Array:
    """Draw `size` rows w ~ N(μŵ, I), where ŵ is the direction of `w_hat`.

    Parameters
    ----------
    w_hat : array_like
    mu : float
    size : int
    seed : int or numpy.random.Generator
    truncated : bool
        Draw from McAllester's posterior instead: N(0, I) given ⟨w,ŵ⟩ ≥ μ.

    Returns
    -------
    ndarray of shape (size, d)

    Examples
    --------
    >>> bool(sample_posterior([1, 0], 1000, size=50, truncated=True)[:, 0].min() >= 1000)
    True
    """
    direction = normalised(given_vector("w_hat", w_hat))
    mu = within("mu", mu, 0, MAX_MU)
    size = whole("size", size, 0, MAX_ENTRIES // direction.size)
    noise = generator(seed).standard_normal((size, direction.size))
    return _moved(noise, direction, mu, truncated=truncated)


def _moved(noise: Array, direction: Array, mu: float, *, truncated: bool) -> Array:
    """Rows w, from rows of standard normal noise."""
    if not truncated:
        return noise + mu * direction
    # Move the part along ŵ to the same quantile of the tail. Φ̄(μ) underflows, so use logarithms.
    along = noise @ direction
    log_tail = special.log_ndtr(-along) + special.log_ndtr(-mu)
    moved = -special.ndtri_exp(log_tail)
    # ndtri_exp is good to 1e-12 of μ only, and the draws lie within about 1/μ of μ: a Newton step.
    mills = np.sqrt(np.pi / 2) * special.erfcx(moved / np.sqrt(2))
    moved += (special.log_ndtr(-moved) - log_tail) * mills
    across = noise - np.outer(along, direction)
    return np.asarray(across + np.outer(np.maximum(moved, mu), direction))


class Noise(NamedTuple):
    """What draws of w add to the posterior's centre."""

    seen: Array  # in the coordinates that examples use
    of_zero_rows: Array  # on the axis that stands for the zero rows, whose score this is
    unseen: Array  # the squared length of all but the first

    @staticmethod
    def of(data: Population, draws: int, rng: np.random.Generator) -> "Noise":
        seen = rng.standard_normal((draws, data.width))
        unseen = 2 * rng.standard_gamma((data.d - data.width) / 2, draws)
        extra = rng.standard_normal(draws) if data.zero_share else np.zeros(draws)
        return Noise(seen, extra, unseen + extra**2)


@dataclass(frozen=True)
class Drawing:
    """How to estimate a mean loss from draws of w."""

    truncated: bool
    mu: Term
    threshold: Term
    normalised: bool  # the threshold is for w scaled to length 1
    chance: Term  # a variable: the chance that the score is at most the threshold
    loss: Term  # of that chance

    @staticmethod
    def of(mean: Term) -> "Drawing | None":
        """Of a mean that has a closed form. None unless its loss is affine in one Gibbs loss."""
        body = mean.args[1].args[1]
        parts = {*outermost(body)}
        if len(parts) != 1 or (gibbs := parts.pop()).op != "mean" or not _is_affine(body, gibbs):
            return None
        law, (w, step) = gibbs.args[0], gibbs.args[1].args
        level, is_truncated = step.args[0].args[1], law.op == "truncated"
        chance = variable(unused("the chance", all_names(body)))
        return Drawing(
            is_truncated,
            law.args[0] if is_truncated else law.args[0].args[0],
            rewritten(level, {call("norm", w): number(1)}.get),
            has(level, "norm"),
            chance,
            rewritten(body, {gibbs: chance if step.args[0].op == "<=" else 1 - chance}.get),
        )

    def estimate(
        self, data: Population, w_hat: Array, noise: Noise, values: Mapping[str, Any]
    ) -> Array:
        """The mean risk of the draws."""
        mus, thresholds = np.broadcast_arrays(
            *(array_function(x)(**values) for x in (self.mu, self.threshold))
        )
        chances = np.full(mus.shape, np.nan)
        for at in np.ndindex(mus.shape):
            if np.isfinite(mus[at] + thresholds[at]):
                vectors = _moved(noise.seen, w_hat, float(mus[at]), truncated=self.truncated)
                scale = np.sqrt((vectors**2).sum(axis=1) + noise.unseen) if self.normalised else 1
                levels = np.broadcast_to(thresholds[at] * scale, len(vectors))
                on_axis = data.zero_share * (1.0 * (noise.of_zero_rows <= levels) - (levels >= 0))
                chances[at] = (data.risks(vectors, levels) + on_axis).mean()
        return np.asarray(array_function(self.loss)(**{**values, self.chance.name: chances}))


def _is_affine(term: Term, x: Term) -> bool:
    varying = [part for part in term.args if x in outermost(part)]
    if term.op == "add" or (term.op == "mul" and len(varying) == 1):
        return all(_is_affine(part, x) for part in varying)
    return term is x


class GibbsRisk(NamedTuple):
    closed_form: float
    sampled: float
    standard_error: float


def gibbs_risk(
    w_hat: Any,
    mu: float,
    distribution: Any,
    *,
    truncated: bool = False,
    draws: int = 1000,
    seed: Any = 0,
) -> GibbsRisk:
    """The Gibbs classifier's true risk twice: in closed form, and as the mean risk of drawn w.

    Parameters
    ----------
    w_hat, mu, truncated, seed
        As for `sample_posterior`.
    distribution
        As for `coverage`.
    draws : int

    Returns
    -------
    named tuple
        `closed_form`, `sampled`, and the `standard_error` of that.

    Examples
    --------
    >>> risk = gibbs_risk([2, 1, 0], 3, "sphere")
    >>> abs(risk.sampled - risk.closed_form) < 4 * risk.standard_error
    True
    """
    direction, rng = normalised(given_vector("w_hat", w_hat)), generator(seed)
    vectors = sample_posterior(
        direction, mu, whole("draws", draws, 2, MAX_ENTRIES), seed=rng, truncated=truncated
    )
    data = population(distribution, direction.size if isinstance(distribution, str) else None, rng)
    if data.width != direction.size:
        raise InputError(f"w_hat has {direction.size} entries; it must have {data.width}")
    length = variable("mu")
    loss = (
        call("truncated_loss", length, MARGIN, 0) if truncated else call("Phibar", length * MARGIN)
    )
    # Every w errs on a zero row, where half of them would at any other margin of 0.
    exact = data.margins(direction).rule().total(loss_at(loss, {"mu": mu})) + data.zero_share / 2
    each = data.risks(vectors, np.zeros(len(vectors)))
    return GibbsRisk(float(exact), float(each.mean()), float(each.std(ddof=1) / len(each) ** 0.5))
