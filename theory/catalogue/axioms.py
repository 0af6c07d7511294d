"""The textbook facts that proofs may rest on, and the definitions of the terms that they use.

Two more axioms are built into steps: `Average` uses the monotonicity and linearity of
expectation, and adding up probabilities of failure uses the union bound.
"""

from collections.abc import Sequence

from sympy import And, Basic, Expr, Implies, exp, log, pi, sqrt

from pacmargin.theory.catalogue.variables import F, G, X, Y, a, b, c, f, g, p, q, r, t
from pacmargin.theory.functions import Phi, Phibar, kl, kl_inv, xi
from pacmargin.theory.risks import at_most, equal, gaussian, prior, truncated
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited
from pacmargin.theory.symbols import d, delta, mu, n, s, theta
from pacmargin.theory.terms import (
    Above,
    D,
    Divergence,
    Expect,
    ForAll,
    Gaussian,
    Lifted,
    Normal,
    P,
    Q,
    S,
    TailQuantile,
    W,
    alignment,
    norm,
    offset,
    samples,
    score,
    standard_normal,
    u,
    unit_margin,
    w,
    w_hat,
    z,
)

_MEASURE = "Billingsley, Probability and Measure"
_INFORMATION = "Cover and Thomas, Elements of Information Theory"
_GAUSSIANS = "Anderson, An Introduction to Multivariate Statistical Analysis"
_MAURER = "Maurer (2004), A note on the PAC Bayesian theorem"

AVERAGING, UNION_BOUND, MCDIARMID, BINOMIAL_LAW = "expectation", "union", "mcdiarmid", "binomial"
BUILT_IN = {
    AVERAGING: ("Expectation is monotone and linear", _MEASURE),
    UNION_BOUND: ("The union bound", _MEASURE),
    MCDIARMID: ("McDiarmid's inequality", "McDiarmid (1989), On the method of bounded differences"),
    BINOMIAL_LAW: ("The binomial law", _MEASURE),
}


def _fact(
    name: str, title: str, source: str, conclusion: Basic, hypotheses: Sequence[Basic] = ()
) -> Statement:
    return Statement(
        name,
        title=title,
        source=source,
        conclusion=conclusion,
        hypotheses=hypotheses,
        proof=Cited(),
    )


def _log_density(x: Expr, mean: Expr, scale: Expr) -> Expr:
    return -log(scale) - log(2 * pi) / 2 - (x - mean) ** 2 / (2 * scale**2)


tonelli = _fact(
    "tonelli",
    "Expectations over classifiers commute with those over examples",
    _MEASURE,
    equal(Expect(W, Expect(Q, Y(w, z))), Expect(Q, Expect(W, Y(w, z)))),
)
tonelli_samples = _fact(
    "tonelli-samples",
    "Expectations over classifiers commute with those over samples",
    _MEASURE,
    equal(Expect(samples, Expect(P, Y(w, S))), Expect(P, Expect(samples, Y(w, S)))),
)
layer_cake = _fact(
    "layer-cake",
    "The layer-cake formula, with the layers below 1 taken as full",
    _MEASURE,
    Expect(samples, Y(S)) <= 1 + Expect(Above(1), Expect(samples, at_most(u, Y(S)))),
)
p_value = _fact(
    "p-value",
    "P(F(X) ≤ t) ≤ t, for F the distribution function of X or anything above it",
    "Casella and Berger, Statistical Inference",
    Expect(samples, at_most(G(X(S)), t)) <= t,
    [ForAll(u, Expect(samples, at_most(X(S), u)) <= G(u)), t >= 0],
)
markov = Statement(
    "markov",
    title="Markov's inequality",
    source=_MEASURE,
    hypotheses=[b > 0, Expect(samples, Y(S)) <= b],
    failure=delta,
    conclusion=Y(S) <= b / delta,
    proof=Cited(),
)
jensen = _fact(
    "jensen",
    "Jensen's inequality, with the convexity of kl",
    _INFORMATION,
    kl(Expect(Q, f(w)), Expect(Q, g(w))) <= Expect(Q, kl(f(w), g(w))),
)
bernoulli_comparison = _fact(
    "bernoulli-comparison",
    "Maurer's comparison with Bernoulli variables, whose binomial law gives ξ(n)",
    _MAURER,
    Expect(samples, exp(n * kl(Expect(S, g(z)), Expect(D, g(z))))) <= xi(n),
)
xi_growth = _fact("xi-growth", "The growth of ξ", _MAURER, xi(n) <= 2 * sqrt(n))
change_of_measure = _fact(
    "change-of-measure",
    "Change of measure",
    "Donsker and Varadhan (1975), Asymptotic evaluation of certain Markov process expectations",
    c * Expect(Q, Y(w)) <= Divergence(Q, P) + log(b),
    [b > 0, c > 0, Expect(P, exp(c * Y(w))) <= b],
)
kl_of_coordinates = _fact(
    "kl-of-coordinates",
    "KL is unchanged by a rotation, and adds over independent coordinates",
    _INFORMATION,
    equal(
        Divergence(Gaussian(a * w_hat, c), Gaussian(0, s)),
        Divergence(Normal(a, c), Normal(0, s)) + (d - 1) * Divergence(Normal(0, c), Normal(0, s)),
    ),
    [c > 0],
)
kl_of_shift = _fact(
    "kl-of-shift",
    "The same, in any dimension, where the laws differ in one coordinate",
    _INFORMATION,
    equal(Divergence(Gaussian(a * w_hat, 1), prior), Divergence(Normal(a, 1), standard_normal)),
)
kl_of_lift = _fact(
    "kl-of-lift",
    "KL adds over a vector and an independent offset",
    _INFORMATION,
    equal(
        Divergence(Lifted(Gaussian(a * w_hat, c), Normal(b, t)), Lifted(prior, Normal(0, s))),
        Divergence(Gaussian(a * w_hat, c), prior) + Divergence(Normal(b, t), Normal(0, s)),
    ),
    [c > 0, t > 0],
)
projection = _fact(
    "projection",
    "A projection of a Gaussian is Gaussian",
    _GAUSSIANS,
    And(
        equal(Expect(gaussian, F(score)), Expect(standard_normal, F(mu * unit_margin + u))),
        equal(Expect(prior, F(alignment)), Expect(standard_normal, F(u))),
    ),
)
lifted_projection = _fact(
    "lifted-projection",
    "The same, with an offset",
    _GAUSSIANS,
    equal(
        Expect(Lifted(Gaussian(a * w_hat, c), Normal(b, t)), F(score - offset)),
        Expect(standard_normal, F(a * unit_margin - b + sqrt(c**2 + t**2) * u)),
    ),
    [c > 0, t > 0],
)
orthogonal_projection = _fact(
    "orthogonal-projection",
    "Orthogonal projections of a Gaussian are independent, so truncating one leaves the other",
    _GAUSSIANS,
    equal(
        Expect(truncated, F(score - unit_margin * alignment)),
        Expect(standard_normal, F(sqrt(1 - unit_margin**2) * u)),
    ),
)
cauchy_schwarz = _fact(
    "cauchy-schwarz",
    "Cauchy–Schwarz, for w and x, and for the parts of w and ŵ orthogonal to x",
    "Horn and Johnson, Matrix Analysis",
    And(
        score**2 <= norm**2,
        (alignment - unit_margin * score) ** 2 <= (1 - unit_margin**2) * (norm**2 - score**2),
    ),
)
separation = _fact(
    "separation",
    "A circular cone is convex, so a half-space as far from μŵ as the cone contains it",
    "Boyd and Vandenberghe, Convex Optimization",
    Expect(gaussian, at_most(score, theta * norm)) >= Phi(r),
    [
        theta >= 0,
        unit_margin <= theta,
        r >= 0,
        ForAll(w, Implies(score > theta * norm, norm**2 - 2 * mu * alignment + mu**2 >= r**2)),
    ],
)

AXIOMS = (
    tonelli,
    tonelli_samples,
    layer_cake,
    p_value,
    markov,
    jensen,
    bernoulli_comparison,
    xi_growth,
    change_of_measure,
    kl_of_coordinates,
    kl_of_shift,
    kl_of_lift,
    projection,
    lifted_projection,
    orthogonal_projection,
    cauchy_schwarz,
    separation,
)

normal_law = _fact(
    "def-normal-law",
    "Φ and Φ̄ are the tails of the standard normal law",
    "Definition",
    And(
        equal(Expect(standard_normal, at_most(u, t)), Phi(t)),
        equal(Expect(standard_normal, at_most(t, u)), Phibar(t)),
    ),
)
tail_quantile = _fact(
    "def-tail-quantile",
    "The inverse of Φ̄",
    "Definition",
    equal(Phibar(TailQuantile(p)), p),
    [p > 0, p < 1],
)
scaling = _fact(
    "def-scaling",
    "N(cμŵ, c²I) is the law of c·w for w ~ N(μŵ, I)",
    "Definition",
    equal(
        Expect(Gaussian(c * mu * w_hat, c), F(score, norm)),
        Expect(gaussian, F(c * score, c * norm)),
    ),
    [c > 0],
)
normal_density_ratio = _fact(
    "def-kl-normal",
    "KL is the mean log ratio of the densities; a + c·u has the law N(a, c²)",
    "Definition",
    equal(
        Divergence(Normal(a, c), Normal(0, s)),
        Expect(standard_normal, _log_density(a + c * u, a, c) - _log_density(a + c * u, 0, s)),
    ),
    [c > 0],
)
truncated_density_ratio = _fact(
    "def-kl-truncated",
    "The truncated law is the prior divided by the mass that it keeps",
    "Definition",
    equal(Divergence(truncated, prior), log(1 / p)),
    [p > 0, equal(p, Expect(prior, at_most(mu, alignment)))],
)
kl_inv_attained = _fact(
    "def-kl-inv",
    "kl_inv(q, c) is a p ≥ q with kl(q‖p) ≤ c",
    "Definition",
    And(q <= kl_inv(q, c), kl(q, kl_inv(q, c)) <= c),
    [q >= 0, q <= 1, c >= 0],
)
kl_inv_largest = _fact(
    "def-kl-inv-largest",
    "kl_inv(q, c) is the largest such p",
    "Definition",
    p <= kl_inv(q, c),
    [q >= 0, q <= 1, p >= 0, p <= 1, kl(q, p) <= c],
)

DEFINITIONS = (
    normal_law,
    tail_quantile,
    scaling,
    normal_density_ratio,
    truncated_density_ratio,
    kl_inv_attained,
    kl_inv_largest,
)
