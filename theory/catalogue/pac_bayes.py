"""The PAC-Bayes theorem for any prior and any loss in [0, 1]."""

from sympy import Expr, Lambda, Sum, Symbol, exp, log, pi, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import below, bound, lemma, real
from pacmargin.theory.catalogue.losses import (
    divergence,
    empirical,
    loss,
    risk,
    sample_loss,
    swapped,
    true_loss,
)
from pacmargin.theory.catalogue.measures import change_of_measure, markov_under_prior
from pacmargin.theory.catalogue.sources import JIN_WANG
from pacmargin.theory.functions import kl, xi
from pacmargin.theory.risks import confidence
from pacmargin.theory.steps import Average, Step
from pacmargin.theory.symbols import delta, n
from pacmargin.theory.terms import D, Expect, P, S, samples, w, z

MAY_FAIL = "This is the only step that may fail. It does not involve a posterior."


def likely_under_prior(moment: Expr, limit: Expr, *given: Step, why: str = "") -> Step:
    """From E_S[moment] ≤ limit for each w to E_P[moment] ≤ limit/δ with probability 1 − δ."""
    averaged = Average(P, Expect(samples, moment) <= limit, given=given)
    return markov_under_prior.at(Y=Lambda((w, S), moment), b=limit, given=[averaged], why=why)


def _maurer_proof() -> list[Step]:
    gap = kl(sample_loss, true_loss)
    each = axiom["bernoulli-comparison"].at(
        g=Lambda(z, loss),
        why="For one fixed classifier, the loss on the sample is seldom far from the true loss.",
    )
    likely = likely_under_prior(exp(n * gap), xi(n), each, why=MAY_FAIL)
    return [
        change_of_measure.at(
            Y=Lambda(w, gap),
            c=n,
            b=xi(n) / delta,
            given=[likely],
            why="What holds on average under the prior passes to every posterior Q, at "
            "the price KL(Q ‖ P).",
        ),
        axiom["jensen"].at(
            f=Lambda(w, sample_loss),
            g=Lambda(w, true_loss),
            why="As kl is convex, the mean over Q may move inside.",
        ),
        *swapped(S, D),
    ]


maurer = bound(
    "maurer",
    kl(empirical, risk) <= (divergence + log(xi(n) / delta)) / n,
    title="The PAC-Bayes theorem with Maurer's constant",
    source="Maurer (2004), A note on the PAC Bayesian theorem",
    quantities={"xi": xi(n)},
    special_case="maurer-margin",
    proof=_maurer_proof(),
)

_k = Symbol("k", integer=True)
roots = Sum(1 / sqrt(_k * (n - _k)), (_k, 1, n - 1))

by_stirling = real(
    "xi-by-stirling",
    "By Stirling's formula, the k-th term of ξ(n) is at most √(n/(2πk(n − k)))",
    below(axiom["def-xi"].conclusion.rhs, 2 + sqrt(n / (2 * pi)) * roots),
)
_xi_below_count = lemma(
    "xi-below-count",
    "The n + 1 terms of ξ(n) add up to at most n + 1",
    xi(n) <= n + 1,
    by=[
        axiom["def-xi"].at(),
        by_stirling.at(),
        real(
            "roots-below-count",
            "Stirling's bound on each term of ξ(n) is at most 1",
            below(sqrt(n / (2 * pi)) * roots, n - 1),
        ).at(),
    ],
)
theorem_2_1 = bound(
    "jw-thm-2.1",
    kl(empirical, risk) <= (divergence + confidence) / n,
    title="The PAC-Bayes theorem",
    source=f"{JIN_WANG}, Theorem 2.1",
    note="Stated here for any loss in [0, 1].",
    proof=[maurer.at(), _xi_below_count.at(why="Maurer's constant is the smaller.")],
)
