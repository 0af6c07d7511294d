"""The divergences and losses of Gaussian posteriors, derived from their densities."""

from sympy import And, Expr, Lambda, Rational, Sum, log, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import log_below_tangent
from pacmargin.theory.catalogue.variables import a, b, c, i, x, y
from pacmargin.theory.functions import Phi, Phibar, normal_density
from pacmargin.theory.risks import (
    at_most,
    dimension_term,
    equal,
    gaussian,
    gibbs_error,
    normalised_error,
    prior,
)
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Integrate
from pacmargin.theory.symbols import d, m, mu, s, theta
from pacmargin.theory.terms import (
    Coordinates,
    Divergence,
    Expect,
    Gaussian,
    Normal,
    Positive,
    RealValued,
    W,
    norm,
    score,
    u,
    unit_margin,
    w_hat,
)


def _between_normals(gap: Expr, scale: Expr, prior_scale: Expr) -> Expr:
    return (
        log(prior_scale) - log(scale) + (scale**2 + gap**2 - prior_scale**2) / (2 * prior_scale**2)
    )


_normals_kl = _between_normals(a - b, c, s)

normals_kl = Statement(
    "kl-normals",
    title="The KL divergence between normal laws",
    hypotheses=[c > 0],
    conclusion=equal(Divergence(Normal(a, c), Normal(b, s)), _normals_kl),
    quantities={"value": _normals_kl},
    proof=[
        axiom["def-kl-normals"].at(),
        Integrate(
            axiom["def-kl-normals"].conclusion.rhs,
            _normals_kl * Phi(u)
            - ((c**2 - s**2) * u + 2 * (a - b) * c) / (2 * s**2) * normal_density(u),
        ),
    ],
)
log_ratio = Statement(
    "def-kl-normal",
    title="KL is the mean log ratio of the densities, for a prior around 0",
    hypotheses=[c > 0],
    conclusion=equal(*(side.xreplace({b: 0}) for side in axiom["def-kl-normals"].conclusion.args)),
    proof=axiom["def-kl-normals"].at(b=0),
)
normal_kl = Statement(
    "kl-normal",
    title="The KL divergence between normal laws, for a prior around 0",
    hypotheses=[c > 0],
    conclusion=equal(Divergence(Normal(a, c), Normal(0, s)), _between_normals(a, c, s)),
    quantities={"value": _between_normals(a, c, s)},
    proof=normals_kl.at(b=0),
)


def _diagonal_kl() -> Statement:
    a, b, c, s = RealValued("a")(i), RealValued("b")(i), Positive("c")(i), Positive("s")(i)
    each = log(s / c) + (c**2 + (a - b) ** 2) / (2 * s**2) - Rational(1, 2)
    laws, total = [Lambda(i, Normal(a, c)), Lambda(i, Normal(b, s))], Sum(each, (i, 1, m))
    return Statement(
        "kl-diagonal-gaussian",
        title="The KL divergence between Gaussians with diagonal covariances",
        source="Cover and Thomas, Elements of Information Theory",
        note="Coordinate i has the mean a(i) and the deviation c(i), and under the prior "
        "b(i) and s(i).",
        conclusion=equal(Divergence(*(Coordinates(m, law) for law in laws)), total),
        quantities={"value": total},
        proof=axiom["kl-of-sequence"].at(
            Q=Lambda(x, laws[0](x)),
            P=Lambda(x, laws[1](x)),
            X=Lambda(x, each.xreplace({i: x})),
            given=[normals_kl.at(a=a, b=b, c=c, s=s)],
        ),
    )


diagonal_kl = _diagonal_kl()
gaussian_kl = Statement(
    "kl-gaussian",
    title="The KL divergence between isotropic Gaussians",
    hypotheses=[c > 0],
    conclusion=equal(
        Divergence(Gaussian(a * w_hat, c), Gaussian(0, s)),
        d * (log(s) - log(c)) + (d * c**2 + a**2 - d * s**2) / (2 * s**2),
    ),
    proof=[
        axiom["kl-of-coordinates"].at(
            why="In a basis that starts with ŵ, the coordinates are independent and their "
            "divergences add."
        ),
        normal_kl.at(),
        normal_kl.at(a=0),
    ],
)
shifted_kl = Statement(
    "kl-shifted",
    title="The KL divergence of N(μŵ, I) from N(0, I) is μ²/2",
    conclusion=equal(Divergence(gaussian, prior), mu**2 / 2),
    quantities={"value": mu**2 / 2},
    proof=[axiom["kl-of-shift"].at(a=mu), normal_kl.at(a=mu, c=1, s=1)],
)

best_scale = 1 / sqrt(1 + mu**2 / d)


def scaled(scale: object) -> Gaussian:
    return Gaussian(scale * mu * w_hat, scale)


least_kl = Statement(
    "kl-least-over-scale",
    title="The least KL divergence over the scale of the posterior is (d/2)·ln(1 + μ²/d)",
    hypotheses=[c > 0],
    conclusion=And(
        Divergence(scaled(c), prior) >= dimension_term,
        equal(Divergence(scaled(best_scale), prior), dimension_term),
    ),
    quantities={"value": dimension_term},
    proof=[
        gaussian_kl.at(a=c * mu, s=1, why="First take any scale c."),
        log_below_tangent.at(
            x=c**2 * (1 + mu**2 / d), why="Times d/2, the next line is the first claim."
        ),
        gaussian_kl.at(
            a=best_scale * mu,
            c=best_scale,
            s=1,
            why="At the best scale only the logarithm is left.",
        ),
    ],
)


_cone = at_most(score, theta * norm)

scale_free_each = Statement(
    "scale-free-each",
    title="On one example, a normalised margin ignores the scale of the classifier",
    hypotheses=[c > 0],
    conclusion=equal(Expect(scaled(c), _cone), Expect(gaussian, _cone)),
    proof=[
        axiom["def-scaling"].at(
            F=Lambda((x, y), at_most(x, theta * y)),
            why="Scaling the law scales the score and the length of each draw.",
        ),
        Average(
            gaussian,
            equal(at_most(c * score, theta * c * norm), _cone),
            why="The factor c cancels.",
        ),
    ],
)
scale_free = Statement(
    "scale-free",
    title="A normalised margin ignores the scale of the classifier",
    hypotheses=[c > 0],
    conclusion=equal(gibbs_error(W, scaled(c), theta * norm), normalised_error(W, theta)),
    proof=Average(W, scale_free_each.conclusion, given=[scale_free_each.at()]),
)

margin_loss = Expect(gaussian, at_most(score, theta))
_gap = mu * unit_margin - theta

gaussian_loss = Statement(
    "gaussian-loss",
    title="The Gibbs loss of one example",
    conclusion=equal(margin_loss, Phibar(_gap)),
    proof=[
        axiom["projection"].at(
            F=Lambda(x, at_most(x, theta)),
            why="The score of a drawn w is μ times the margin of ŵ, plus a standard normal.",
        ),
        axiom["def-normal-law"].at(t=-_gap),
    ],
)
WRONG_VOTE = (
    "Where ŵ errs, a drawn classifier has a score of at most θ with probability Φ(θ) or more."
)

wrong_vote = Statement(
    "wrong-vote",
    title="An example that ŵ gets wrong has a Gibbs loss of at least Φ(θ)",
    conclusion=Phi(theta) * at_most(unit_margin, 0) <= margin_loss,
    proof=gaussian_loss.at(why="Where ŵ errs, the mean of the score is at most 0."),
)
