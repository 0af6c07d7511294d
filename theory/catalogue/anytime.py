"""Bounds on the first m examples that hold for all m ≤ n at once, and so at any stopping time."""

from typing import Any

from sympy import Basic, Expr, Lambda, Max, exp, log, sqrt

from pacmargin.theory.catalogue import moments
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import bound, exp_of_sum, finite, lemma
from pacmargin.theory.catalogue.literature import inverted
from pacmargin.theory.catalogue.losses import cost, divergence, loss, risk
from pacmargin.theory.catalogue.variables import B, C, X, i
from pacmargin.theory.functions import kl_inv
from pacmargin.theory.risks import equal, gibbs_loss, integrable
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Step, Union
from pacmargin.theory.symbols import delta, lambda_, m, n
from pacmargin.theory.terms import Appended, D, Expect, ForAll, Head, P, Q, S, Size, W, w, z

_first, _gain = Head(S, m), X(w, z)
_seen = gibbs_loss(_first, Q, loss)
_each = {"X": Lambda(z, _gain)}
_plus, _minus = Max(0, X(z)), Max(0, -X(z))

_whole_sample = lemma(
    "whole-sample",
    "A mean over a sample of m is the mean over its first m examples",
    equal(Expect(Head(W, m), X(z)), Expect(W, X(z))),
    equal(Size(W), m),
    integrable(X(z), W),
    by=[
        *(axiom["def-size"].at(Y=Lambda(W, Expect(W, part))) for part in (_plus, _minus)),
        *(Average(law, equal(X(z) + _minus, _plus)) for law in (W, Head(W, m))),
    ],
)


def _wealth(size: Expr, sample: Basic) -> Expr:
    """The product of exp X over the first examples."""
    return exp(size * Expect(Head(sample, size), _gain))


def _head_of_head(size: Expr, sample: Basic) -> Step:
    head, counted = Head(sample, size), axiom["def-size"].at(W=sample, m=size)
    same = _whole_sample.at(W=head, m=size, **_each, given=[counted])
    return Average(P, equal(_wealth(size, head), _wealth(size, sample)), given=[same])


def _one_more(count: Expr, before: Expr, why: str) -> list[Step]:
    """That one more example does not raise the prior's mean of the wealth, exp(`before`)."""
    longer, added = Appended(W, count, z), axiom["def-appended"].at(**_each)
    after = _wealth(count + 1, longer)
    same = _whole_sample.at(W=longer, m=count + 1, **_each, given=[added])
    product = exp_of_sum.at(c=after.exp, x=before, y=_gain, given=[added, same])
    each = Average(D, equal(after, exp(before) * exp(_gain)), given=[product], why=why)
    return [
        Average(P, Expect(D, after) <= exp(before), given=[each]),
        axiom["tonelli"].at(W=D, Q=P, Y=Lambda((w, z), after)),
    ]


def _ville_proof() -> list[Step]:
    process = Lambda((i, W), Expect(P, _wealth(i, W)))
    start = _one_more(0, 0, "The first example starts a product.")
    step = _one_more(i, _wealth(i, W).exp, "Each further example adds a factor of mean at most 1.")
    fair = [*start, *step, _head_of_head(i, W)]
    return [axiom["ville"].at(Y=process, b=1, given=fair), _head_of_head(m, S)]


ville_under_prior = Statement(
    "ville-under-prior",
    title="A product of factors of mean at most 1 stays below 1/δ under the prior, at all times",
    hypotheses=[ForAll(w, Expect(D, exp(_gain)) <= 1), m <= n],
    failure=delta,
    uniform=[m],
    conclusion=Expect(P, _wealth(m, S)) <= 1 / delta,
    proof=_ville_proof(),
)


def _anytime(name: str, conclusion: Basic, *hypotheses: Basic, **details: Any) -> Statement:
    return bound(name, conclusion, m <= n, *hypotheses, uniform=[m, Q], **details)


def _moment_proof() -> list[Step]:
    gain = C(w) - B(w, z)
    fair = Average(D, equal(exp(gain), exp(C(w)) * exp(-B(w, z))))
    likely = ville_under_prior.at(X=Lambda((w, z), gain), given=[fair])
    return moments.measure_changed(m * Expect(_first, gain), likely)


moment = _anytime(
    "pb-moment-anytime",
    Expect(Q, C(w)) <= Expect(Q, Expect(_first, B(w, z))) + cost / m,
    moments.moment.hypotheses[-1],
    title="The PAC-Bayes bound at any time, from any exponential moment of one example",
    proof=_moment_proof(),
)
cumulant = _anytime(
    "pb-cumulant-anytime",
    risk <= _seen + Expect(Q, C(w)) / lambda_ + cost / (lambda_ * m),
    moments.cumulant.hypotheses[-1],
    title="The PAC-Bayes bound at any time, from a bound C on the loss's cumulant",
    proof=moments.cumulant_proof(moment, _first),
)
catoni = _anytime(
    "pb-anytime",
    risk <= (1 - exp(-lambda_ * _seen - cost / m)) / (1 - exp(-lambda_)),
    finite,
    title="Catoni's bound at any time, for a fixed λ",
    source="Chugg, Wang and Ramdas (2023), A unified recipe for deriving (time-uniform) PAC-Bayes "
    "bounds",
    proof=moments.catoni_proof(moment, _first, m),
)
kl_form = _anytime(
    "pb-kl-anytime",
    risk <= kl_inv(_seen, (divergence + log(2 * sqrt(m) * m * (m + 1) / delta)) / m),
    finite,
    title="The kl bound at any time, by a union over the sample sizes",
    source="Maurer (2004), with the share δ/(m(m + 1)) for the first m examples",
    proof=Union(
        inverted.at(S=Head(S, i), delta=delta / (i * (i + 1)), when=i <= n), i, m, tail=delta / i
    ),
)
