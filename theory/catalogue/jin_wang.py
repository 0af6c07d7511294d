"""Jin & Wang's bounds for the posterior Q(μ, ŵ) = N(μŵ, I), and how their KL terms compare."""

from sympy import And, Expr, Lambda, Rational, log, sqrt

from pacmargin.theory.catalogue.gaussians import (
    best_scale,
    gaussian_kl,
    gaussian_loss,
    least_kl,
    scale_free,
    scaled,
    shifted_kl,
)
from pacmargin.theory.catalogue.lemmas import bound, real, repaired
from pacmargin.theory.catalogue.pac_bayes import maurer, theorem_2_1
from pacmargin.theory.catalogue.sources import JIN_WANG, THETA_AT_MOST_1
from pacmargin.theory.catalogue.variables import a, nu, x, y
from pacmargin.theory.counterexamples import Point
from pacmargin.theory.functions import Phibar, indicator, kl, xi
from pacmargin.theory.ranges import COSINE_THRESHOLD
from pacmargin.theory.risks import (
    at_most,
    confidence,
    dimension_term,
    equal,
    gaussian,
    gibbs_error,
    normalised_error,
    prior,
)
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Step, TakeLimit
from pacmargin.theory.symbols import d, delta, margin, mu, n, theta
from pacmargin.theory.terms import (
    D,
    Divergence,
    Expect,
    Gaussian,
    S,
    Tends,
    W,
    norm,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)


def _gap(level: Expr = 0) -> Expr:
    return kl(gibbs_error(S, gaussian, level), gibbs_error(D, gaussian, level))


def shifted_proof(theorem: Statement, level: Expr) -> list[Step]:
    loss = Lambda((w, z), at_most(score, level))
    return [
        theorem.at(
            P=prior,
            Q=gaussian,
            ell=loss,
            why="The PAC-Bayes theorem holds for all posteriors at once, so μ and ŵ may depend on "
            "the sample.",
        ),
        shifted_kl.at(why="Moving a standard Gaussian by a length μ costs μ²/2, in any dimension."),
    ]


def scaled_proof(theorem: Statement, level: Expr) -> list[Step]:
    loss, posterior = Lambda((w, z), at_most(score, level * norm)), scaled(best_scale)
    same_errors = (
        "A draw from the shrunk posterior is c times a draw from Q(μ, ŵ), and a classifier times a "
        "positive number errs on the same examples."
    )
    return [
        theorem.at(
            P=prior,
            Q=posterior,
            ell=loss,
            why="The idea is to shrink Q(μ, ŵ) towards the origin by the factor c, which brings it "
            "closer to the prior and changes no prediction. The PAC-Bayes theorem holds for all "
            "posteriors at once, so c may depend on μ, and μ and ŵ on the sample.",
        ),
        Arith(
            equal(Divergence(posterior, prior), dimension_term),
            given=[least_kl.at(c=best_scale)],
            why="At a scale c the divergence is (c²·(d + μ²) − d)/2 − d·ln(c). Our c makes the "
            "first part 0, and is the scale at which the whole is least.",
        ),
        *(scale_free.at(W=data, c=best_scale, theta=level, why=same_errors) for data in (S, D)),
    ]


theorem_2_2 = bound(
    "jw-thm-2.2",
    _gap() <= (mu**2 / 2 + confidence) / n,
    title="The dimension-independent margin bound",
    source=f"{JIN_WANG}, Theorem 2.2, after Langford",
    uniform=[mu, w_hat],
    proof=shifted_proof(theorem_2_1, 0),
)

_closed_form = equal(Expect(gaussian, at_most(score, 0)), Phibar(mu * unit_margin))

equation_3 = Statement(
    "jw-eq-3",
    title="The Gibbs error in closed form",
    source=f"{JIN_WANG}, (3)",
    note="Stated here for any law W of examples: the sample, or the distribution.",
    conclusion=equal(gibbs_error(W), Expect(W, Phibar(mu * unit_margin))),
    quantities={"value": Phibar(mu * margin)},
    proof=Average(W, _closed_form, given=[gaussian_loss.at(theta=0)]),
)
equation_9 = bound(
    "jw-eq-9",
    _gap(theta) <= (mu**2 / 2 + confidence) / n,
    theta >= 0,
    title="The dimension-independent bound at margin θ",
    source=f"{JIN_WANG}, (9)",
    uniform=[mu, w_hat],
    proof=shifted_proof(theorem_2_1, theta),
)
theorem_3_1 = bound(
    "jw-thm-3.1",
    _gap() <= (dimension_term + confidence) / n,
    title="The dimension-dependent margin bound",
    source=f"{JIN_WANG}, Theorem 3.1",
    uniform=[mu, w_hat],
    proof=scaled_proof(theorem_2_1, 0),
)
equation_17 = bound(
    "jw-eq-17",
    kl(normalised_error(S, theta), normalised_error(D, theta)) <= (dimension_term + confidence) / n,
    theta >= 0,
    theta <= 1,
    title="The dimension-dependent bound at normalised margin θ",
    source=f"{JIN_WANG}, (17)",
    note=THETA_AT_MOST_1,
    uniform=[mu, w_hat],
    ranges={"theta": COSINE_THRESHOLD},
    proof=scaled_proof(theorem_2_1, theta),
)

_wide = sqrt(1 + mu**2 / d)

fixed_length = bound(
    "fixed-length",
    _gap(theta) <= (dimension_term + confidence) / n,
    title="With μ fixed in advance, the dimension helps at unnormalised margins too",
    uniform=[w_hat],
    proof=[
        theorem_2_1.at(P=Gaussian(0, _wide), Q=gaussian, ell=Lambda((w, z), at_most(score, theta))),
        gaussian_kl.at(a=mu, c=1, s=_wide),
    ],
)
maurer_margin = bound(
    "maurer-margin",
    _gap() <= (dimension_term + log(xi(n) / delta)) / n,
    title="The dimension-dependent margin bound with Maurer's constant",
    uniform=[mu, w_hat],
    proof=scaled_proof(maurer, 0),
)
maurer_margin_dimension_free = bound(
    "maurer-margin-dimension-free",
    _gap() <= (mu**2 / 2 + log(xi(n) / delta)) / n,
    title="The dimension-independent margin bound with Maurer's constant",
    uniform=[mu, w_hat],
    proof=shifted_proof(maurer, 0),
)

_saving = mu**2 / 2 - dimension_term
_below_line = real("log1p-below-line", "For x > 0, ln(1 + x) lies below x", log(1 + x) < x, x > 0)
_above_parabola = real(
    "log1p-above-parabola",
    "For x ≥ 0, ln(1 + x) is at least x − x²/2",
    log(1 + x) >= x - x**2 / 2,
    x >= 0,
)
_spread = real(
    "spread-increasing",
    "For a > 0, x·ln(1 + a/x) increases with x",
    x * log(1 + a / x) < y * log(1 + a / y),
    a > 0,
    x > 0,
    x < y,
)
_limits = (Tends(d, dimension_term, mu**2 / 2), Tends(mu, dimension_term / log(mu), d))

proposition_3_2 = Statement(
    "jw-prop-3.2",
    title="Theorem 3.1 is sharper than Theorem 2.2, and tends to it",
    source=f"{JIN_WANG}, Proposition 3.2",
    hypotheses=[mu > 0],
    conclusion=And(
        _saving > 0,
        _saving <= mu**4 / (4 * d),
        dimension_term < dimension_term.xreplace({d: d + 1}),
        *_limits,
    ),
    quantities={"value": _saving},
    proof=[
        _below_line.at(
            x=mu**2 / d, why="The logarithm lies below its tangent, so Theorem 3.1 saves something."
        ),
        _above_parabola.at(x=mu**2 / d, why="It lies above a parabola, which limits the saving."),
        _spread.at(a=mu**2, x=d, y=d + 1, why="Each further dimension costs more."),
        *map(TakeLimit, _limits),
    ],
)

_further = Gaussian(nu * w_hat, 1)
_negative = indicator(unit_margin < 0)

remark_monotone = Statement(
    "jw-remark-monotone",
    title="The empirical Gibbs error decreases in μ",
    source=f"{JIN_WANG}, after Proposition 3.2",
    note="No result rests on it. As μ grows, the Gibbs classifier follows ŵ into its mistakes "
    "too, so the remark holds only when no margin is negative.",
    hypotheses=[mu <= nu],
    conclusion=gibbs_error(S, _further) <= gibbs_error(S),
    repair="jw-remark-monotone-repaired",
    erratum="remark",
    proof=Point({"mu": 3, "nu": 30}, {1: Rational(9, 10), Rational(-1, 10): Rational(1, 10)}),
)
remark_monotone_repaired = repaired(
    remark_monotone,
    hypotheses=[mu <= nu, equal(Expect(S, _negative), 0)],
    proof=[
        *(equation_3.at(W=S, mu=length) for length in (mu, nu)),
        Average(
            S,
            Phibar(nu * unit_margin) <= Phibar(mu * unit_margin) + _negative,
            why="The normal tail is decreasing.",
        ),
    ],
)
