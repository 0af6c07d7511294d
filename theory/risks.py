"""The vocabulary that the papers' statements share: error rates, posteriors and complexities."""

from sympy import Basic, Eq, Expr, Le, Rational, log, sqrt

from pacmargin.theory.functions import indicator, log_plus
from pacmargin.theory.symbols import d, delta, er_S, gamma, k, mu, n
from pacmargin.theory.terms import (
    Expect,
    ForAll,
    Gaussian,
    Q,
    S,
    Tends,
    Truncated,
    ell,
    norm,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)

_ANY_LOSS = ell(w, z)

prior = Gaussian(0, 1)
gaussian = Gaussian(mu * w_hat, 1)
truncated = Truncated(mu, w_hat)

dimension_term = d / 2 * log(1 + mu**2 / d)
confidence = log((n + 1) / delta)
mu_of_gamma = sqrt(2 * log_plus(n * gamma**2)) / gamma


def equal(left: Expr, right: Expr) -> Basic:
    return Eq(left, right, evaluate=False)


def at_most(left: Expr, right: Expr) -> Expr:
    """1 where left ≤ right, and else 0."""
    return indicator(Le(left, right, evaluate=False))


def error(data: Basic, level: Expr = 0) -> Expr:
    """The share of examples on which the margin of ŵ is at most `level`."""
    return Expect(data, at_most(unit_margin, level))


def gibbs_error(data: Basic, posterior: Basic = gaussian, level: Expr = 0) -> Expr:
    """The same share for a classifier drawn from `posterior`, whose length is left as it is."""
    return gibbs_loss(data, posterior, at_most(score, level))


def normalised_error(data: Basic, level: Expr) -> Expr:
    """The same share for w ~ N(μŵ, I) scaled to length 1."""
    return gibbs_error(data, gaussian, level * norm)


def gibbs_loss(data: Basic, posterior: Basic, loss: Expr) -> Expr:
    return Expect(data, Expect(posterior, loss))


def vote_error(data: Basic, posterior: Basic = Q, loss: Expr = _ANY_LOSS) -> Expr:
    """The share of examples on which at least half of the posterior errs."""
    return Expect(data, at_most(Rational(1, 2), Expect(posterior, loss)))


def variance(law: Basic, value: Expr) -> Expr:
    return Expect(law, (value - Expect(law, value)) ** 2)


def at_fixed_k(bound: Expr, leading: Expr) -> Basic:
    """That `bound` tends to `leading` as n → ∞, with k = nγ² and the margin error er_S fixed."""
    term = bound.xreplace({error(S, gamma): er_S}).xreplace({gamma: sqrt(k / n)})
    return ForAll(k, ForAll(er_S, Tends(n, term, leading)))
