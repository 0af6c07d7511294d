"""Really drawing w from a posterior, and the risks that those draws give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from sympy import Expr, Symbol

from pacmargin.numerics.arrays import array_function
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import MAX_ENTRIES, Array, generator, unit_vector, whole, within
from pacmargin.simulate.distributions import population
from pacmargin.simulate.laws import average
from pacmargin.simulate.tables import Population
from pacmargin.theory import risks, symbols
from pacmargin.theory.functions import Phibar, cone_loss, truncated_loss
from pacmargin.theory.observable import closed_form
from pacmargin.theory.terms import D, unit_margin

MAX_MU = 1e12


def sample_posterior(
    w_hat: Any, mu: float, size: int = 1, *, seed: Any = 0, truncated: bool = False
) -> Array:
    """Draw `size` rows w ~ N(μŵ, I), where ŵ is the direction of `w_hat`.

    With `truncated`, draw from McAllester's posterior: N(0, I) given ⟨w,ŵ⟩ ≥ μ.
    `seed` is an integer or a NumPy generator.
    """
    direction = unit_vector("w_hat", w_hat)
    mu = within("mu", mu, 0, MAX_MU)
    size = whole("size", size, 0, MAX_ENTRIES // direction.size)
    noise = generator(seed).standard_normal((size, direction.size))
    return _from_noise(noise, direction, mu, truncated)


def _from_noise(noise: Array, w_hat: Array, mu: float, truncated: bool) -> Array:
    if not truncated:
        return noise + mu * w_hat
    # Move the part along ŵ to the same quantile of the tail. Φ̄(μ) underflows, so use logarithms.
    along = noise @ w_hat
    log_tail = special.log_ndtr(-along) + special.log_ndtr(-mu)
    moved = -special.ndtri_exp(log_tail)
    # ndtri_exp is good to 1e-12 of μ only, and the draws lie within about 1/μ of μ: a Newton step.
    mills = np.sqrt(np.pi / 2) * special.erfcx(moved / np.sqrt(2))
    moved += (special.log_ndtr(-moved) - log_tail) * mills
    return np.asarray(noise - np.outer(along, w_hat) + np.outer(np.maximum(moved, mu), w_hat))


@dataclass(frozen=True)
class Drawing:
    """How to estimate a Gibbs loss from draws, read off its closed form."""

    mu: Callable[..., Array]
    threshold: Callable[..., Array]
    loss: Callable[..., Array]  # of the probability that the score is at most the threshold
    truncated: bool
    normalised: bool

    @staticmethod
    def of(loss: Expr) -> "Drawing | None":
        """None if the loss involves no posterior."""
        margin, share = symbols.margin, Symbol("_share")
        nodes = [x for x in loss.atoms(Phibar, truncated_loss, cone_loss) if x.has(margin)]
        if len(nodes) != 1:
            return None
        node, outer = nodes[0], loss.xreplace({nodes[0]: share})
        if outer.has(margin) or not _is_affine(outer, share):
            return None
        if isinstance(node, Phibar):
            if not _is_affine(node.args[0], margin):
                return None
            mu, threshold = node.args[0].diff(margin), -node.args[0].xreplace({margin: 0})
        else:
            mu, threshold = node.args[0], node.args[2]
        if mu.has(margin) or threshold.has(margin):
            return None
        return Drawing(
            array_function(mu),
            array_function(threshold),
            array_function(outer),
            truncated=isinstance(node, truncated_loss),
            normalised=isinstance(node, cone_loss),
        )

    def estimate(
        self, data: Population, w_hat: Array, noise: Array, unseen: Array, values: Mapping[str, Any]
    ) -> Array:
        """The mean risk of the draws. `unseen` is their squared length where x is always zero."""
        mus, thresholds = np.broadcast_arrays(self.mu(**values), self.threshold(**values))
        shares = np.full(mus.shape, np.nan)
        for at in np.ndindex(mus.shape):
            if np.isfinite(mus[at] + thresholds[at]):
                vectors = _from_noise(noise, w_hat, float(mus[at]), self.truncated)
                scale = np.sqrt((vectors**2).sum(axis=1) + unseen) if self.normalised else 1
                levels = np.broadcast_to(thresholds[at] * scale, len(vectors))
                shares[at] = data.risks(vectors, levels).mean()
        return self.loss(_share=shares, **values)


def _is_affine(tree: Expr, x: Symbol) -> bool:
    varying = [part for part in tree.args if part.has(x)]
    if tree.is_Add or (tree.is_Mul and len(varying) == 1):
        return all(_is_affine(part, x) for part in varying)
    return not varying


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
    """The Gibbs classifier's true risk twice: in closed form, and as the mean risk of drawn w."""
    direction, rng = unit_vector("w_hat", w_hat), generator(seed)
    vectors = sample_posterior(
        direction, mu, whole("draws", draws, 2, MAX_ENTRIES), seed=rng, truncated=truncated
    )
    data = population(distribution, direction.size if isinstance(distribution, str) else None, rng)
    if data.width != direction.size:
        raise InputError(f"w_hat has {direction.size} entries; it must have {data.width}")
    posterior = risks.truncated if truncated else risks.gaussian
    formula = closed_form(risks.gibbs_error(D, posterior).args[1])
    assert formula is not None
    loss = array_function(formula.xreplace({unit_margin: symbols.margin}))
    rule = data.margins(direction).rule()
    exact = average(lambda margins: loss(margin=margins, mu=mu), rule.values, rule.weights)
    each = data.risks(vectors, np.zeros(len(vectors)))
    return GibbsRisk(float(exact), float(each.mean()), float(each.std(ddof=1) / len(each) ** 0.5))
