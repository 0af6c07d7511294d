"""The families of posteriors around ŵ. All that is known of one stands in its record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Gt, Le, S, Symbol

from pacmargin.theory import risks
from pacmargin.theory.functions import Phibar, cone_loss, indicator, truncated_loss
from pacmargin.theory.symbols import d, margin
from pacmargin.theory.terms import Expect, Gaussian, Truncated, norm, score, unit_margin, w, w_hat


@dataclass(frozen=True)
class Family:
    law: Basic  # in μ
    kl_lemma: str  # the id of the statement whose value is KL(law ‖ N(0, I))
    # P(score ≤ level) at one example, from a law and the level; None if the law is no member.
    loss: Callable[[Basic, Expr], Expr | None]
    # The way back, from such a loss of `margin` to μ and the level; None for any other term.
    parameters: Callable[[Basic], tuple[Expr, Expr] | None]
    # Rows w, from rows of standard normal noise, ŵ and μ.
    draw: Callable[[Any, Any, float], Any]


def _gaussian_loss(law: Basic, level: Expr) -> Expr | None:
    if not (isinstance(law, Gaussian) and law.args[1] == 1):
        return None
    length = law.args[0] / w_hat
    if not level.has(w):
        return Phibar(length * unit_margin - level)
    return None if (level / norm).has(w) else cone_loss(length, unit_margin, level / norm, d)


def _gaussian_parameters(loss: Basic) -> tuple[Expr, Expr] | None:
    if isinstance(loss, cone_loss) and loss.args[1] == margin:
        return loss.args[0], loss.args[2] * norm
    if isinstance(loss, Phibar) and is_affine(loss.args[0], margin):
        return loss.args[0].diff(margin), -loss.args[0].xreplace({margin: S.Zero})
    return None


def _truncated_loss(law: Basic, level: Expr) -> Expr | None:
    is_member = isinstance(law, Truncated) and law.args[1] == w_hat and not level.has(w)
    return truncated_loss(law.args[0], unit_margin, level) if is_member else None


def _truncated_parameters(loss: Basic) -> tuple[Expr, Expr] | None:
    return loss.args[::2] if isinstance(loss, truncated_loss) and loss.args[1] == margin else None


def _draw_gaussian(noise: Any, direction: Any, mu: float) -> Any:
    return noise + mu * direction


def _draw_truncated(noise: Any, direction: Any, mu: float) -> Any:
    import numpy as np  # slow to import, and statements do not need it
    from scipy import special

    # Move the part along ŵ to the same quantile of the tail. Φ̄(μ) underflows, so use logarithms.
    along = noise @ direction
    log_tail = special.log_ndtr(-along) + special.log_ndtr(-mu)
    moved = -special.ndtri_exp(log_tail)
    # ndtri_exp is good to 1e-12 of μ only, and the draws lie within about 1/μ of μ: a Newton step.
    mills = np.sqrt(np.pi / 2) * special.erfcx(moved / np.sqrt(2))
    moved += (special.log_ndtr(-moved) - log_tail) * mills
    return noise - np.outer(along, direction) + np.outer(np.maximum(moved, mu), direction)


GAUSSIAN, TRUNCATED = FAMILIES = (
    Family(risks.gaussian, "kl-shifted", _gaussian_loss, _gaussian_parameters, _draw_gaussian),
    Family(
        risks.truncated, "mca-kl-truncated", _truncated_loss, _truncated_parameters, _draw_truncated
    ),
)


def closed_form(loss: Basic) -> Expr | None:
    """A Gibbs loss as a function of the example's margin, if a family has one for it."""
    if not isinstance(loss, Expect) or not isinstance(loss.args[1], indicator):
        return None
    if loss.args[2:] not in ((), (w,)):  # the score is then not that of the drawn classifier
        return None
    law, event = loss.args[0], loss.args[1].args[0]
    if isinstance(event, Le | Gt) and event.lhs == score:
        for family in FAMILIES:
            if (below := family.loss(law, event.rhs)) is not None:
                return below if isinstance(event, Le) else 1 - below
    return None


def is_affine(tree: Basic, x: Symbol) -> bool:
    varying = [part for part in tree.args if part.has(x)]
    if tree.is_Add or (tree.is_Mul and len(varying) == 1):
        return all(is_affine(part, x) for part in varying)
    return not varying
