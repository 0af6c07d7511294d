"""All that a proof may assume: textbook facts, and those that only say what a primitive means.

A mean names its variable: E(Q, w, …) is the mean over w drawn from Q.
"""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

from pacmargin.kernel.claims import FINITE_DIMENSION, SAMPLES, Claim, D, S, d, n, w_hat
from pacmargin.kernel.sorts import (
    BOUNDED,
    CLASSIFIER,
    COUNT,
    EXAMPLE,
    INTEGER,
    NONNEGATIVE,
    POSITIVE,
    REAL,
    SHARE,
    UP_TO_INFINITY,
    Sort,
    function,
    law,
    pair,
)
from pacmargin.kernel.terms import INFINITY, Operand, Term, call, forall, indicator, variable
from pacmargin.kernel.terms import mean as E

_MEASURE = "Billingsley, Probability and Measure"

# These are part of a rule in `theorems`, or of a scenario in `scenarios`.
AVERAGING, UNION_BOUND, MCDIARMID, BINOMIAL_LAW = "expectation", "union", "mcdiarmid", "binomial"
BUILT_IN = {
    AVERAGING: ("Expectation is monotone and linear", _MEASURE),
    UNION_BOUND: ("The union bound", _MEASURE),
    MCDIARMID: ("McDiarmid's inequality", "McDiarmid (1989), On the method of bounded differences"),
    BINOMIAL_LAW: ("The binomial law", _MEASURE),
}


class StatedAxiom(NamedTuple):
    title: str
    source: str
    claim: Claim


FACTS: dict[str, StatedAxiom] = {}


def _fact(
    source: str,
    name: str,
    title: str,
    conclusion: Term,
    *hypotheses: Term,
    failure: Term | None = None,
    uniform: tuple[Term, ...] = (),
) -> None:
    FACTS[name] = StatedAxiom(title, source, Claim(hypotheses, conclusion, failure, uniform))


_of_measure = partial(_fact, _MEASURE)
_of_information = partial(_fact, "Cover and Thomas, Elements of Information Theory")
_of_gaussians = partial(_fact, "Anderson, An Introduction to Multivariate Statistical Analysis")
_of_maurer = partial(_fact, "Maurer (2004), A note on the PAC Bayesian theorem")
_of_stirling = partial(_fact, "NIST Digital Library of Mathematical Functions, 5.11(ii)")
_of_series = partial(_fact, "Rudin, Principles of Mathematical Analysis")
_definition = partial(_fact, "Definition")


def _any(name: str, value: Sort, *arguments: Term) -> Term:
    """Any function with values in this range, at these arguments."""
    return variable(name, function(*(x.sort for x in arguments), value))(*arguments)


def _gaussian(length: Operand, scale: Operand) -> Term:
    return call("gaussian", call("along", length, w_hat), scale)


a, b, c, p, q, r, t, u, theta = map(variable, (*"abcpqrtu", "theta"))
mu, s, delta = variable("mu", NONNEGATIVE), variable("s", POSITIVE), variable("delta", POSITIVE)
z, w = variable("z", EXAMPLE), variable("w", CLASSIFIER)
W = variable("W", law(EXAMPLE))
P, Q, R, P2 = (variable(name, law(CLASSIFIER)) for name in ("P", "Q", "R", "P2"))
margin, score = call("margin", w_hat, z), call("score", w, z)
alignment = call("alignment", w, w_hat)
norm, origin, standard = call("norm", w), call("origin"), call("normal", 0, 1)
prior, posterior = call("gaussian", origin, 1), _gaussian(mu, 1)
truncated = call("truncated", mu, w_hat)
lifted = call("lifted", call("along", a, w_hat), c, b, t)
exp, log, sqrt, kl, KL, normal = (
    partial(call, op) for op in ("exp", "log", "sqrt", "kl", "divergence", "normal")
)
Y, G = (partial(_any, name, UP_TO_INFINITY) for name in "YG")
f, g, F = (partial(_any, name, SHARE) for name in "fgF")
X, B = partial(_any, "X", REAL), partial(_any, "B", BOUNDED)
m, i, j = variable("m", COUNT), variable("i", COUNT), variable("i", INTEGER)
h, both = variable("h", CLASSIFIER), variable("pair", pair(CLASSIFIER, CLASSIFIER))
density, H = call("density", Q, P, w), variable("H", law(CLASSIFIER))
head, appended, size = (partial(call, op) for op in ("head", "appended", "size"))

_of_measure(
    "tonelli",
    "Expectations over classifiers commute with those over examples",
    E(W, z, E(Q, w, Y(w, z))).equals(E(Q, w, E(W, z, Y(w, z)))),
)
_of_measure(
    "independence",
    "The mean of a product of independent draws is the product of their means",
    E(SAMPLES, S, exp(n * E(S, z, B(z)))).equals(E(D, z, exp(B(z))) ** n),
)
_matched, _cumulant = variable("matched", pair(CLASSIFIER, EXAMPLE)), _any("C", BOUNDED, z)
_own_draws = E(call("dealt", H, W), _matched, B(call("first", _matched), call("second", _matched)))
_of_measure(
    "independence-dealt",
    "Moments multiply over independent draws with different laws: i for each of m examples",
    E(call("samples", Q, m * i), H, exp(m * i * _own_draws)) <= exp(m * i * E(W, z, _cumulant)),
    size(W).equals(m),
    forall(z, E(Q, w, exp(B(w, z))) <= exp(_cumulant)),
)
_of_measure(
    "sample-square",
    "The square of a sample's mean has n squares and n(n − 1) products of independent draws",
    (n * E(SAMPLES, S, E(S, z, B(z)) ** 2)).equals(
        E(D, z, B(z) ** 2) + (n - 1) * E(D, z, B(z)) ** 2
    ),
)
_of_measure(
    "sample-head",
    "The first m examples of a sample are a sample of m",
    E(SAMPLES, S, Y(head(S, m))).equals(E(call("samples", D, m), S, Y(S))),
    m <= n,
)
_of_measure(
    "sample-parts",
    "The first examples of a sample and the others are independent samples",
    E(SAMPLES, S, Y(head(S, m), call("tail", S, m))).equals(
        E(call("samples", D, m), W, E(call("samples", D, n - m), S, Y(W, S)))
    ),
    m < n,
)
_of_measure(
    "product-law",
    "A mean under a product of laws is a mean of means",
    E(call("product", Q, R), both, Y(call("first", both), call("second", both))).equals(
        E(Q, w, E(R, h, Y(w, h)))
    ),
)
_of_measure(
    "point-mass",
    "One point's part of a mean is at most the whole",
    call("mass", P, h) * Y(h) <= E(P, w, Y(w)),
)
_of_measure(
    "binomial-law",
    "The count of events among independent draws is binomial",
    E(SAMPLES, S, indicator(E(S, z, g(z)) <= u)).equals(call("binomial_cdf", u, n, E(D, z, g(z)))),
    forall(z, call("or", g(z).equals(0), g(z).equals(1))),
)
_of_measure(
    "layer-cake",
    "The layer-cake formula, with the layers below 1 taken as full",
    E(SAMPLES, S, Y(S)) <= 1 + E(call("above", 1), u, E(SAMPLES, S, indicator(u <= Y(S)))),
)
_fact(
    "Casella and Berger, Statistical Inference",
    "p-value",
    "P(F(X) ≤ t) ≤ t, for F the distribution function of X or anything above it",
    E(SAMPLES, S, indicator(G(X(S)) <= t)) <= t,
    forall(u, E(SAMPLES, S, indicator(X(S) <= u)) <= G(u)),
    t >= 0,
)
_of_measure(
    "markov",
    "Markov's inequality",
    Y(S) <= b / delta,
    b > 0,
    E(SAMPLES, S, Y(S)) <= b,
    failure=delta,
)
_process = variable("Y", function(COUNT, S.sort, UP_TO_INFINITY))
_fact(
    "Ville (1939); Durrett, Probability: Theory and Examples",
    "ville",
    "Ville's inequality, for a supermartingale Y ≥ 0 of the first m examples",
    _process(m, head(S, m)) <= b / delta,
    b > 0,
    forall(W, E(D, z, _process(1, appended(W, 0, z))) <= b),
    forall(W, forall(i, E(D, z, _process(i + 1, appended(W, i, z))) <= _process(i, head(W, i)))),
    m <= n,
    failure=delta,
    uniform=(m,),
)
_of_information(
    "jensen",
    "Jensen's inequality, with the convexity of kl",
    kl(E(Q, w, f(w)), E(Q, w, g(w))) <= E(Q, w, kl(f(w), g(w))),
)
_convex = variable("Delta", function(SHARE, SHARE, UP_TO_INFINITY))
_between = _convex(t * a + (1 - t) * b, t * q + (1 - t) * p)
_chord = _between <= t * _convex(a, q) + (1 - t) * _convex(b, p)
_in_square = call("and", *(bound for x in (a, q, b, p, t) for bound in (x >= 0, x <= 1)))
_of_measure(
    "jensen-convex",
    "Jensen's inequality, for any function that is convex on the unit square",
    _convex(E(Q, w, f(w)), E(Q, w, g(w))) <= E(Q, w, _convex(f(w), g(w))),
    forall(a, forall(q, forall(b, forall(p, forall(t, _in_square.implies(_chord)))))),
)
_of_maurer(
    "bernoulli-comparison",
    "Maurer's comparison with Bernoulli variables, whose binomial law gives ξ(n)",
    E(SAMPLES, S, exp(n * kl(E(S, z, g(z)), E(D, z, g(z))))) <= call("xi", n),
)
_of_measure(
    "radon-nikodym",
    "A law at a finite divergence from another has a density",
    E(Q, w, Y(w)).equals(E(P, w, density * Y(w))),
    KL(Q, P) < INFINITY,
)
_of_measure(
    "lebesgue-decomposition",
    "If the part of Q that has a density has all of its mass, it is Q",
    E(Q, w, Y(w)).equals(E(P, w, density * Y(w))),
    E(P, w, density).equals(1),
)
_of_information(
    "kl-of-product",
    "KL adds over a product of two laws",
    KL(call("product", Q, R), call("product", P, P2)).equals(KL(Q, P) + KL(R, P2)),
)
_laws = [_any(name, law(REAL), i) for name in "QP"]
_of_information(
    "kl-of-sequence",
    "KL adds over any number of independent coordinates",
    KL(*(call("coordinates", m, call("lambda", i, each)) for each in _laws)).equals(
        call("sum", 1, m, call("lambda", j, X(j)))
    ),
    forall(i, (i <= m).implies(KL(*_laws).equals(X(i)))),
)
_of_information(
    "kl-of-coordinates",
    "KL is unchanged by a rotation, and adds over independent coordinates",
    KL(_gaussian(a, c), call("gaussian", origin, s)).equals(
        KL(normal(a, c), normal(0, s)) + (d - 1) * KL(normal(0, c), normal(0, s))
    ),
    FINITE_DIMENSION,
    c > 0,
)
_of_information(
    "kl-of-shift",
    "Gaussians that differ in one coordinate have the KL divergence of that coordinate",
    KL(_gaussian(a, 1), prior).equals(KL(normal(a, 1), standard)),
)
_of_information(
    "kl-of-lift",
    "KL adds over a vector and an independent offset",
    KL(lifted, call("lifted", origin, 1, 0, s)).equals(
        KL(_gaussian(a, c), prior) + KL(normal(b, t), normal(0, s))
    ),
    c > 0,
    t > 0,
)
_of_gaussians(
    "projection",
    "A projection of a Gaussian is Gaussian",
    call(
        "and",
        E(posterior, w, F(score)).equals(E(standard, u, F(mu * margin + u))),
        E(prior, w, F(alignment)).equals(E(standard, u, F(u))),
    ),
)
_of_gaussians(
    "lifted-projection",
    "A projection of a Gaussian, less a Gaussian offset, is Gaussian",
    E(lifted, w, F(score - call("offset", w))).equals(
        E(standard, u, F(a * margin - b + sqrt(c**2 + t**2) * u))
    ),
    c > 0,
    t > 0,
)
_of_gaussians(
    "orthogonal-projection",
    "Orthogonal projections of a Gaussian are independent, so truncating one leaves the other",
    E(truncated, w, F(score - margin * alignment)).equals(
        E(standard, u, F(sqrt(1 - margin**2) * u))
    ),
)
_fact(
    "Horn and Johnson, Matrix Analysis",
    "cauchy-schwarz",
    "Cauchy–Schwarz, for w and x, and for the parts of w and ŵ orthogonal to x",
    call(
        "and",
        score**2 <= norm**2,
        (alignment - margin * score) ** 2 <= (1 - margin**2) * (norm**2 - score**2),
    ),
    FINITE_DIMENSION,
)
_fact(
    "Boyd and Vandenberghe, Convex Optimization",
    "separation",
    "A circular cone is convex, so a half-space as far from μŵ as the cone contains it",
    E(posterior, w, indicator(score <= theta * norm)) >= call("Phibar", -r),
    FINITE_DIMENSION,
    theta >= 0,
    margin <= theta,
    r >= 0,
    forall(w, (score > theta * norm).implies(norm**2 - 2 * mu * alignment + mu**2 >= r**2)),
)

x, last, k = variable("x"), variable("n", INTEGER), variable("k", INTEGER)


def _sum(first: int, term: Term) -> Term:
    return call("sum", first, last, call("lambda", k, term))


def _over_factorial(u: Term) -> Term:
    return call("rgamma", u + 1)


def _choices(size: Term) -> Term:
    return _over_factorial(k) * _over_factorial(size - k) / _over_factorial(size)


_error = -log(call("rgamma", x)) - ((x - Fraction(1, 2)) * log(x) - x + log(2 * call("pi")) / 2)
_of_stirling("stirling-lower", "Stirling's lower bound", _error > 0, x > 0)
_of_stirling("stirling-upper", "Stirling's upper bound", 1 / (12 * x) > _error, x > 0)
_of_stirling(
    "stirling-finer",
    "Stirling's finer lower bound",
    1 / (12 * x) - 1 / (360 * x**3) < _error,
    x > 0,
)
_of_series(
    "binomial-theorem",
    "The binomial theorem",
    _sum(0, _choices(last) * x**k).equals((1 + x) ** last),
    *(x >= 0, last >= 0),
)
_of_series(
    "exponential-series",
    "The exponential series is above its partial sums",
    _sum(0, x**k * _over_factorial(k)) <= exp(x),
    x >= 0,
)
_of_series("euler-series", "Σ 1/k² stays below π²/6", _sum(1, k**-2) < call("pi") ** 2 / 6)
# Those that a proof of an inequality may use, by the words that saved proofs have for them.
CLASSICAL = {
    "Stirling's lower bound": "stirling-lower",
    "Stirling's upper bound": "stirling-upper",
    "Stirling's finer lower bound": "stirling-finer",
    "the binomial theorem": "binomial-theorem",
    "the exponential series": "exponential-series",
    "Euler's series": "euler-series",
}

_definition(
    "def-size",
    "The first m examples are m in number, and all of a sample of m",
    call("and", size(head(W, m)).equals(m), size(W).equals(m).implies(Y(head(W, m)).equals(Y(W)))),
)
_definition(
    "def-appended",
    "One more example adds 1 to a sample's size, and its own value to a sum",
    call(
        "and",
        size(appended(W, 0, z)).equals(1),
        size(appended(W, i, z)).equals(i + 1),
        E(appended(W, 0, z), z, X(z)).equals(X(z)),
        ((i + 1) * E(appended(W, i, z), z, X(z))).equals(i * E(head(W, i), z, X(z)) + X(z)),
    ),
)
_peak = _choices(n) * (k / n) ** k * (1 - k / n) ** (n - k)
_of_maurer(
    "def-xi",
    "ξ(n) sums the chance of k heads in n tosses at the bias k/n, which is 1 at either end",
    call("xi", n).equals(2 + call("sum", 1, n - 1, call("lambda", k, _peak))),
)
_of_gaussians(
    "def-normal-law",
    "The standard normal law is symmetric, and Φ̄ is its upper tail",
    call(
        "and",
        E(standard, u, indicator(u <= t)).equals(call("Phibar", -t)),
        E(standard, u, indicator(t <= u)).equals(call("Phibar", t)),
    ),
)
_definition(
    "def-tail-quantile",
    "The inverse of Φ̄",
    call("Phibar", call("Phibar_inv", p)).equals(p),
    p > 0,
    p < 1,
)
_of_gaussians(
    "def-scaling",
    "N(cμŵ, c²I) is the law of c·w for w ~ N(μŵ, I)",
    E(_gaussian(c * mu, c), w, F(score, norm)).equals(E(posterior, w, F(c * score, c * norm))),
    FINITE_DIMENSION,
    c > 0,
)
_of_information(
    "def-kl-normals",
    "KL is the mean log ratio of the densities; a + c·u has the law N(a, c²)",
    KL(normal(a, c), normal(b, s)).equals(
        E(standard, u, log(s) - log(c) - u**2 / 2 + (a + c * u - b) ** 2 / (2 * s**2))
    ),
    c > 0,
)
_of_information(
    "def-kl-truncated",
    "Conditioning the prior on a half-space of mass p costs a KL divergence of ln(1/p)",
    KL(truncated, prior).equals(log(1 / p)),
    p > 0,
    p.equals(E(prior, w, indicator(mu <= alignment))),
)
_of_information(
    "def-kl",
    "KL is the mean of ρ·ln ρ under the prior, for the density ρ; adding 1 − ρ changes nothing",
    KL(Q, P).equals(
        E(P, w, call("max", 0, density * log(density + indicator(density <= 0)) + 1 - density))
    ),
    KL(Q, P) < INFINITY,
)
_definition(
    "def-clopper-pearson",
    "clopper_pearson(q, n, δ) is the largest p at which so few errors have probability δ",
    p <= call("clopper_pearson", q, n, delta),
    *(q >= 0, q <= 1, p >= 0, p <= 1, call("binomial_cdf", q, n, p) >= delta, delta <= 1),
)
_inverse = call("kl_inv", q, c)
_definition(
    "def-kl-inv",
    "kl_inv(q, c) is a p ≥ q with kl(q‖p) ≤ c",
    call("and", q <= _inverse, kl(q, _inverse) <= c),
    *(q >= 0, q <= 1, c >= 0),
)
_definition(
    "def-kl-inv-largest",
    "kl_inv(q, c) is the largest p with kl(q‖p) ≤ c",
    p <= _inverse,
    *(q >= 0, q <= 1, p >= 0, p <= 1, kl(q, p) <= c),
)
