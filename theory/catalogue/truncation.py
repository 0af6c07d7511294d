"""McAllester's posterior T(μ, ŵ): its divergence, its errors, and his choice of μ.

He writes w for ŵ, m for n, Q(w, μ) for T(μ, ŵ), ℓ_γ for er at margin γ, and Φ for Φ̄.
"""

from sympy import And, Basic, E, Expr, Implies, Lambda, Le, Rational, exp, log, pi, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import (
    lemma,
    log_increasing,
    real,
    repaired,
    tail_below_gaussian,
    tail_decreasing,
)
from pacmargin.theory.catalogue.sources import LOG_PLUS, MCALLESTER
from pacmargin.theory.catalogue.variables import beta, t, x
from pacmargin.theory.counterexamples import Point
from pacmargin.theory.functions import Phibar, indicator, log_plus
from pacmargin.theory.risks import (
    at_most,
    equal,
    error,
    gibbs_error,
    gibbs_loss,
    mu_of_gamma,
    prior,
    truncated,
)
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, RealInequality, Step
from pacmargin.theory.symbols import er_S, gamma, mu, n
from pacmargin.theory.terms import (
    D,
    Divergence,
    Expect,
    S,
    W,
    alignment,
    score,
    standard_normal,
    u,
    unit_margin,
)

truncated_kl = Statement(
    "mca-kl-truncated",
    title="The KL divergence of the truncated Gaussian",
    source=f"{MCALLESTER}, section 3",
    conclusion=equal(Divergence(truncated, prior), log(1 / Phibar(mu))),
    quantities={"value": log(1 / Phibar(mu))},
    proof=axiom["def-kl-truncated"].at(
        p=Phibar(mu),
        given=[
            axiom["projection"].at(F=Lambda(x, at_most(mu, x))),
            axiom["def-normal-law"].at(t=mu),
        ],
    ),
)

_across = score - unit_margin * alignment
_spread = sqrt(1 - unit_margin**2)

_across_tails = Statement(
    "across-tails",
    title="The part of the score that comes from across ŵ has Gaussian tails",
    hypotheses=[t >= 0],
    conclusion=And(
        Expect(truncated, indicator(_across < -t)) <= Phibar(t),
        Expect(truncated, indicator(_across > t)) <= Phibar(t),
    ),
    proof=[
        axiom["orthogonal-projection"].at(F=Lambda(x, indicator(x < -t))),
        Average(standard_normal, indicator(_spread * u < -t) <= at_most(u, -t)),
        axiom["def-normal-law"].at(t=-t),
        axiom["orthogonal-projection"].at(F=Lambda(x, indicator(x > t))),
        Average(standard_normal, indicator(_spread * u > t) <= at_most(t, u)),
        axiom["def-normal-law"].at(),
    ],
)


def _lemma_4(level: Expr) -> tuple[Basic, Basic]:
    above = Expect(W, indicator(unit_margin > beta - gamma))
    return (
        gibbs_error(W, truncated, level) <= error(W, beta + gamma) + Phibar(gamma * mu),
        gibbs_loss(W, truncated, indicator(score > level)) <= above + Phibar(gamma * mu),
    )


def _by_the_part_across(loss: Expr, unsafe: Expr, unlucky: Basic, case: Basic) -> Step:
    """A loss occurs only on an unsafe example, or where the part across ŵ is unlucky."""
    each = [
        Average(truncated, loss <= unsafe + indicator(unlucky), when=case),
        _across_tails.at(t=gamma * mu),
    ]
    return Average(W, Expect(truncated, loss) <= unsafe + Phibar(gamma * mu), when=case, given=each)


_THRESHOLD = (
    "A draw from the posterior has a length of about μ, so a threshold on its score must be "
    "multiplied by μ."
)

lemma_4 = Statement(
    "mca-lem-4",
    title="Margins of the posterior against those of ŵ",
    source=f"{MCALLESTER}, Lemma 4, (14) and (15), after Langford and Shawe-Taylor",
    note=_THRESHOLD + " Each part then needs a condition on the sign of the margin.",
    conclusion=And(*_lemma_4(beta)),
    repair="mca-lem-4-repaired",
    erratum="substantive",
    proof=[
        Point({"beta": "-0.5", "gamma": "0.2", "mu": 10}, {"-0.25": 1}),
        Point({"beta": "0.5", "gamma": "0.5", "mu": 10}, {0: 1}),
    ],
)

_cases = (beta + gamma >= 0, beta <= gamma)

lemma_4_repaired = repaired(
    lemma_4,
    conclusion=And(*map(Implies, _cases, _lemma_4(mu * beta))),
    quantities={"value": Phibar(gamma * mu)},
    proof=[
        _by_the_part_across(
            at_most(score, mu * beta),
            at_most(unit_margin, beta + gamma),
            _across < -gamma * mu,
            _cases[0],
        ),
        _by_the_part_across(
            indicator(score > mu * beta),
            indicator(unit_margin > beta - gamma),
            _across > gamma * mu,
            _cases[1],
        ),
    ],
)
lemma_1 = Statement(
    "mca-lem-1",
    title="The posterior's training error against the margin error of ŵ",
    source=f"{MCALLESTER}, Lemma 1, after Langford and Shawe-Taylor",
    conclusion=gibbs_error(S, truncated) <= error(S, gamma) + Phibar(gamma * mu),
    quantities={"value": er_S + Phibar(gamma * mu)},
    proof=lemma_4_repaired.at(W=S, beta=0),
)


def _corollary_2(level: Expr) -> Basic:
    return And(
        gibbs_error(S, truncated, level) <= error(S, gamma) + Phibar(gamma * mu / 2),
        error(D) <= gibbs_error(D, truncated, level) + Phibar(gamma * mu / 2),
    )


def _corollary_2_proof() -> list[Step]:
    below, above = at_most(score, mu * gamma / 2), indicator(score > mu * gamma / 2)
    complement = Average(truncated, equal(below + above, 1))
    return [
        *(lemma_4_repaired.at(W=data, beta=gamma / 2, gamma=gamma / 2) for data in (S, D)),
        Average(
            D, equal(Expect(truncated, below) + Expect(truncated, above), 1), given=[complement]
        ),
        Average(D, equal(at_most(unit_margin, 0) + indicator(unit_margin > 0), 1)),
    ]


corollary_2 = Statement(
    "mca-cor-2",
    title="From margin γ on the sample to the error of ŵ, through margin γ/2",
    source=f"{MCALLESTER}, Corollary 2, (16) and (17), after Langford and Shawe-Taylor",
    note=_THRESHOLD + " Only (17) is refuted; the repair changes (16) so that the two still meet.",
    conclusion=_corollary_2(gamma / 2),
    repair="mca-cor-2-repaired",
    erratum="substantive",
    proof=Point({"gamma": "0.5", "mu": 10}, {0: 1}),
)
corollary_2_repaired = repaired(
    corollary_2,
    conclusion=_corollary_2(mu * gamma / 2),
    quantities={"value": er_S + Phibar(gamma * mu / 2)},
    proof=_corollary_2_proof(),
)


def _majority_proof() -> Step:
    wrong, loss = at_most(unit_margin, 0), at_most(score, 0)
    each = Average(truncated, loss + indicator(_across > 0) >= 1, when=unit_margin <= 0)
    return Average(D, wrong <= 2 * Expect(truncated, loss), given=[each, _across_tails.at(t=0)])


majority = Statement(
    "truncated-majority",
    title="ŵ errs at most twice as often as the truncated posterior",
    conclusion=error(D) <= 2 * gibbs_error(D, truncated),
    proof=_majority_proof(),
)

_mills = (1 - 1 / mu**2) * exp(-(mu**2) / 2) / (mu * sqrt(2 * pi))

equation_8 = Statement(
    "mca-eq-8",
    title="A lower bound on the normal tail",
    source=f"{MCALLESTER}, (8)",
    note="The paper says μ ≥ 0; the right side is undefined at 0.",
    hypotheses=[mu > 0],
    conclusion=Phibar(mu) >= _mills,
    quantities={"value": _mills},
    proof=RealInequality(),
)

_log_below_ray = real("log-below-ray", "The logarithm of x is at most x/e", log(x) <= x / E, x > 0)

equation_10 = Statement(
    "mca-eq-10",
    title="The largest value of μ(γ)",
    source=f"{MCALLESTER}, (10)",
    note=LOG_PLUS,
    hypotheses=[gamma > 0],
    conclusion=mu_of_gamma <= sqrt(2 * n / E),
    quantities={"value": sqrt(2 * n / E), "mu": mu_of_gamma},
    proof=_log_below_ray.at(x=n * gamma**2),
)


def _tail_cost() -> Statement:
    knee, cost = Rational(3, 2), log(1 / Phibar(mu))
    mills = _mills.xreplace({mu: x})
    at_knee = real(
        "tail-cost-at-knee", "−ln(Φ̄(3/2)) is at most 3", Le(-log(Phibar(knee)), 3, evaluate=False)
    )
    beyond = real(
        "mills-cost",
        "From x = 3/2 on, Mills' lower bound on Φ̄(x) is at least exp(−x²/2 − 2)/x",
        -log(mills) <= 2 + log(x) + x**2 / 2,
        x >= knee,
    )
    small, large = mu <= knee, mu >= knee
    return lemma(
        "tail-cost",
        "For μ ≤ √n, ln(1/Φ̄(μ)) is at most μ²/2 + ln(n)/2 + 3",
        cost <= mu**2 / 2 + log(n) / 2 + 3,
        mu <= sqrt(n),
        by=[
            at_knee.at(),
            log_increasing.at(
                x=Phibar(knee),
                y=Phibar(mu),
                when=small,
                given=[tail_decreasing.at(x=mu, y=knee, when=small)],
            ),
            beyond.at(x=mu, when=large),
            log_increasing.at(
                x=_mills, y=Phibar(mu), when=large, given=[equation_8.at(when=large)]
            ),
            log_increasing.at(x=mu, y=sqrt(n), when=large),
        ],
    )


_cost = log_plus(n * gamma**2) / gamma**2 + log(n) / 2 + 3

lemma_2 = Statement(
    "mca-lem-2",
    title="The divergence at μ(γ)",
    source=f"{MCALLESTER}, Lemma 2",
    note=LOG_PLUS,
    hypotheses=[gamma > 0],
    conclusion=log(1 / Phibar(mu_of_gamma)) <= _cost,
    quantities={"value": _cost, "mu": mu_of_gamma},
    proof=_tail_cost().at(mu=mu_of_gamma, given=[equation_10.at()]),
)

lemma_3 = Statement(
    "mca-lem-3",
    title="The tail at μ(γ)",
    source=f"{MCALLESTER}, Lemma 3",
    note=LOG_PLUS,
    hypotheses=[gamma > 0],
    conclusion=Phibar(gamma * mu_of_gamma) <= 1 / (n * gamma**2),
    quantities={"value": 1 / (n * gamma**2), "mu": mu_of_gamma},
    proof=tail_below_gaussian.at(x=gamma * mu_of_gamma),
)
