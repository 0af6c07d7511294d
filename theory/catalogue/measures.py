"""Change of measure, and the other general lemmas on means that PAC-Bayes proofs are made of."""

from sympy import And, Expr, Lambda, Max, exp, log, oo

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import below, finite, log_increasing, real
from pacmargin.theory.catalogue.variables import B, C, Y, b, c, x, y
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import indicator
from pacmargin.theory.risks import equal
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Likely, Step
from pacmargin.theory.symbols import delta, n
from pacmargin.theory.terms import (
    D,
    Density,
    Divergence,
    Expect,
    Head,
    P,
    Q,
    S,
    Size,
    samples,
    w,
    z,
)

_SOURCE = (
    "Donsker and Varadhan (1975), Asymptotic evaluation of certain Markov process expectations"
)
_density = Density(Q, P, w)
_young = real(
    "young-entropy",
    "Young's inequality: xy is at most x·ln(bx) − x + exp(y)/b",
    below(x * y - x * log(b), x * log(x) - x + exp(y) / b),
    x > 0,
    b > 0,
)

tonelli_samples = Statement(
    "tonelli-samples",
    title="Expectations over classifiers commute with those over samples",
    conclusion=equal(Expect(samples, Expect(P, Y(w, S))), Expect(P, Expect(samples, Y(w, S)))),
    proof=axiom["tonelli"].at(W=samples, Q=P, Y=Lambda((w, S), Y(w, S))),
)


def under_the_prior(value: Expr, gain: Expr, loss: Expr = 0, scale: Expr = 1) -> list[Step]:
    """Young's inequality for `value` = scale·gain − loss, each part weighted by the density."""
    definition = axiom["def-kl"].at(
        when=finite, why="KL is the prior's mean of ρ·ln ρ, for the density ρ."
    )
    entropy = axiom["def-kl"].conclusion.rhs.args[1]
    densities = [
        axiom["radon-nikodym"].at(Y=Lambda(w, part), when=finite)
        for part in (1, gain, loss)
        if part != 0
    ]
    young = _young.at(x=_density, y=value, when=And(_density > 0, value < oo))
    left = scale * _density * gain - log(b) * _density
    averaged = Average(
        P,
        below(left, _density * loss + entropy - 1 + exp(value) / b),
        when=finite,
        given=[young, *densities],
        why="Average Young's inequality under the prior.",
    )
    return [definition, averaged, *densities]


change_of_measure = Statement(
    "change-of-measure",
    title="Change of measure: a mean under Q is bounded by KL(Q‖P) and a moment under P",
    source=_SOURCE,
    hypotheses=[b > 0, c > 0, Expect(P, exp(c * Y(w))) <= b],
    conclusion=c * Expect(Q, Y(w)) <= Divergence(Q, P) + log(b),
    proof=under_the_prior(c * Y(w), Y(w), scale=c),
)

_gain, _loss = Max(0, C(w)), Max(0, -C(w))

signed_change_of_measure = Statement(
    "change-of-measure-signed",
    title="Change of measure for a bounded function of either sign",
    source=_SOURCE,
    hypotheses=[b > 0, Expect(P, exp(C(w))) <= b],
    conclusion=Expect(Q, C(w)) <= Divergence(Q, P) + log(b),
    proof=[*under_the_prior(C(w), _gain, _loss), Average(Q, equal(C(w), _gain - _loss))],
)

markov_under_prior = Statement(
    "markov-under-prior",
    title="From a mean over samples for each classifier to one under the prior on this sample",
    hypotheses=[b > 0, Expect(P, Expect(samples, Y(w, S))) <= b],
    failure=delta,
    conclusion=Expect(P, Y(w, S)) <= b / delta,
    proof=axiom["markov"].at(Y=Lambda(S, Expect(P, Y(w, S))), given=[tonelli_samples.at()]),
)

_one_draw = Expect(D, exp(B(z)))

moment_of_mean = Statement(
    "moment-of-mean",
    title="An exponential moment of one example gives that of the sample's mean",
    hypotheses=[_one_draw <= exp(c)],
    conclusion=Expect(samples, exp(n * (Expect(S, B(z)) - c))) <= 1,
    proof=[
        axiom["independence"].at(),
        Average(
            samples, equal(exp(n * (Expect(S, B(z)) - c)), exp(-n * c) * exp(n * Expect(S, B(z))))
        ),
        log_increasing.at(x=_one_draw, y=exp(c)),
    ],
)


def sample_moment(value: Expr, mean: Expr, cumulant: Expr, each: Step) -> list[Step]:
    """E_S exp(n·mean) ≤ exp(n·cumulant), for the `mean` on S of a value with that cumulant."""
    factored = equal(exp(n * mean), exp(n * cumulant) * exp(n * (Expect(S, value) - cumulant)))
    return [
        moment_of_mean.at(B=Lambda(z, value), c=cumulant, given=[each]),
        Average(samples, factored, given=[Linearity(Expect(S, value))]),
    ]


_miscounted = Lambda(S, indicator(~equal(Size(S), n)))

sample_size = Statement(
    "sample-size",
    title="The sample has n members",
    failure=0,
    conclusion=equal(Size(S), n),
    proof=Likely(
        equal(Size(S), n),
        0,
        given=[
            axiom["sample-head"].at(Y=_miscounted, m=n),
            Average(samples, _miscounted(Head(S, n)) <= 0, given=[axiom["def-size"].at(W=S, m=n)]),
        ],
    ),
)
