"""Bounds for one classifier at a time: Chernoff's, the hold-out bound and Occam's razor."""

from collections.abc import Sequence

from sympy import And, Basic, Expr, Lambda, Max, Min, exp, log, oo

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_inv_increasing, kl_plus_inverted
from pacmargin.theory.catalogue.lemmas import (
    bound,
    exp_increasing,
    exp_of_sum,
    lemma,
    log_increasing,
    log_strictly_increasing,
    real,
)
from pacmargin.theory.catalogue.measures import moment_of_mean, tonelli_samples
from pacmargin.theory.catalogue.sources import MCALLESTER
from pacmargin.theory.catalogue.variables import F, a, epsilon, g, p, q, r, t, x, y
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import clopper_pearson, indicator, kl, kl_inv, kl_plus
from pacmargin.theory.risks import at_most, equal, error
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Likely, Step
from pacmargin.theory.symbols import delta, er_D, n, s
from pacmargin.theory.terms import (
    BinomialCdf,
    D,
    Expect,
    ForAll,
    Mass,
    P,
    S,
    UnboundedLoss,
    ell,
    h,
    samples,
    u,
    unit_margin,
    w,
    z,
)

_seen, _risk = Expect(S, g(z)), Expect(D, g(z))
# Chernoff's argument needs only a statistic F whose moments are at most those of n coins of bias r.
_low = Expect(samples, at_most(F(S), epsilon))
_moment = Expect(samples, exp(n * log(s) * F(S))) <= exp(n * log(1 - r + r * s))
_like_coins = (r >= 0, r <= 1, ForAll(s, _moment))

exp_below_chord = real(
    "exp-below-chord",
    "The exponential lies below its chord",
    exp(a * x) <= 1 - x + x * exp(a),
    x >= 0,
    x <= 1,
)


_tilted = lemma(
    "chernoff-tilted",
    "Chernoff's bound before its parameter is chosen",
    _low <= exp(n * (log(1 - r + r * s) - epsilon * log(s))),
    *_like_coins,
    s <= 1,
    by=[
        Average(
            samples,
            at_most(F(S), epsilon) <= exp(-n * epsilon * log(s)) * exp(n * log(s) * F(S)),
            given=[exp_increasing.at(x=0, y=n * log(s) * (F(S) - epsilon), when=F(S) <= epsilon)],
            why="Markov's inequality for the exponential moment.",
        )
    ],
)


# At the edges no parameter is best, but one that depends on the chance itself is good enough.
_rate = log(_low) / n


def _tilted_rate(parameter: Expr, when: Basic, given: Sequence[Step] = ()) -> Step:
    exponent = log(1 - r + r * parameter) - epsilon * log(parameter)
    bound = _tilted.at(s=parameter, when=when, given=given)
    logarithms = log_increasing.at(x=_low, y=exp(n * exponent), when=when, given=[bound, *given])
    return Arith(_rate <= exponent, when=when, given=[logarithms, *given])


def _no_errors_proof() -> list[Step]:
    halfway, too_likely = (exp(y) - 1 + p) / 2, _low > exp(n * log(1 - r))
    gains = real(
        "chernoff-halfway",
        "Any level above ln(1 − p) exceeds a coin's cumulant at some parameter",
        And(halfway > 0, log(1 - p + p * halfway) < y),
        p > 0,
        p < 1,
        y > log(1 - p),
    )
    logarithms = log_strictly_increasing.at(x=exp(n * log(1 - r)), y=_low, when=too_likely)
    above = Arith(_rate > log(1 - r), when=too_likely, given=[logarithms])
    better = gains.at(p=r, y=_rate, when=too_likely, given=[above])
    return [better, _tilted_rate(halfway.xreplace({p: r, y: _rate}), too_likely, [better])]


_no_errors = lemma(
    "chernoff-no-errors",
    "A sample shows no loss with probability at most (1 − p)ⁿ, for a mean loss p",
    _low <= exp(n * log(1 - r)),
    *_like_coins,
    equal(epsilon, 0),
    r > 0,
    r < 1,
    by=_no_errors_proof(),
)
_all_errors = lemma(
    "chernoff-all-errors",
    "If the mean loss is 1, so is the loss on almost every sample",
    _low <= 0,
    *_like_coins,
    equal(r, 1),
    epsilon < 1,
    by=[_tilted_rate(exp((_rate - 1) / (1 - epsilon)), _low > 0)],
)


def _bound_proof() -> list[Step]:
    inside = And(epsilon > 0, epsilon < r, r < 1)
    best = q * (1 - p) / (p * (1 - q))
    exponent = real(
        "kl-is-the-best-exponent",
        "At its best parameter, Chernoff's exponent is −kl(q‖p)",
        equal(log(1 - p + p * best) - q * log(best), -kl(q, p)),
        q > 0,
        q < p,
        p < 1,
    )
    kl_at_zero = real(
        "kl-at-zero",
        "kl(0‖p) equals −ln(1 − p)",
        equal(kl(q, p), -log(1 - p)),
        equal(q, 0),
        p > 0,
        p < 1,
    )
    at_zero = And(equal(epsilon, 0), r > 0, r < 1)
    return [
        _tilted.at(
            s=best.xreplace({q: epsilon, p: r}), when=inside, why="Take the best parameter."
        ),
        exponent.at(q=epsilon, p=r, when=inside),
        _no_errors.at(when=at_zero),
        kl_at_zero.at(q=epsilon, p=r, when=at_zero),
        _all_errors.at(when=And(equal(r, 1), epsilon < 1)),
    ]


_bound = lemma(
    "chernoff-general",
    "Chernoff's bound for any statistic with the moments of a share of heads",
    _low <= exp(-n * kl_plus(epsilon, r)),
    *_like_coins,
    epsilon >= 0,
    epsilon <= 1,
    by=_bound_proof(),
)


def _mean_is_like_coins() -> Step:
    tilted, cumulant = log(s) * g(z), log(1 - _risk + _risk * s)
    chord = Average(
        D, exp(tilted) <= 1 - g(z) + s * g(z), given=[exp_below_chord.at(a=log(s), x=g(z))]
    )
    centred = exp(n * (Expect(S, tilted) - cumulant))
    return lemma(
        "mean-like-coins",
        "The moments of a sample's mean are at most those of a share of heads",
        _moment.xreplace({F(S): _seen, r: _risk}),
        by=[
            moment_of_mean.at(B=Lambda(z, tilted), c=cumulant, given=[chord]),
            Average(
                samples,
                equal(exp(n * log(s) * _seen), exp(n * cumulant) * centred),
                given=[
                    exp_of_sum.at(
                        c=n * log(s) * _seen,
                        x=n * cumulant,
                        y=centred.exp,
                        given=[Linearity(Expect(S, tilted))],
                    )
                ],
            ),
        ],
    ).at()


_for_the_mean = {"F": Lambda(S, _seen), "r": _risk, "given": [_mean_is_like_coins()]}

lemma_6 = Statement(
    "mca-lem-6",
    title="Hoeffding's Chernoff bound",
    source=f"{MCALLESTER}, Lemma 6, after Hoeffding (1963)",
    hypotheses=[epsilon >= 0, epsilon <= 1],
    conclusion=Expect(samples, at_most(_seen, epsilon)) <= exp(-n * kl_plus(epsilon, _risk)),
    quantities={"value": exp(-n * kl_plus(epsilon, er_D))},
    proof=_bound.at(**_for_the_mean),
)


def clipped(value: Expr) -> Expr:
    return Max(0, Min(1, value))


def _at_any_level(seen: Expr, bound: Statement) -> list[Step]:
    return [
        bound.at(epsilon=clipped(u)),
        Average(samples, at_most(seen, u) <= at_most(seen, clipped(u))),
    ]


lower_tail = Statement(
    "chernoff-tail",
    title="Chernoff's bound at any level",
    conclusion=Expect(samples, at_most(_seen, u)) <= exp(-n * kl_plus(clipped(u), _risk)),
    proof=_at_any_level(_seen, lemma_6),
)


def _inverted_proof() -> list[Step]:
    tail, budget = Lambda(x, exp(-n * kl_plus(clipped(x), r))), log(1 / delta) / n
    missed = indicator(r > kl_inv(F(S), budget))
    within = kl_plus(F(S), r) <= budget
    rare = exp_increasing.at(
        x=-n * kl_plus(F(S), r), y=log(delta), when=And(~within, kl_plus(F(S), r) < oo)
    )
    return [
        axiom["p-value"].at(
            X=Lambda(S, F(S)),
            G=tail,
            t=delta,
            given=[
                Arith(
                    Expect(samples, at_most(F(S), u)) <= tail(u), given=_at_any_level(F(S), _bound)
                )
            ],
            why="Chernoff's bound at the statistic's own value is a p-value.",
        ),
        Average(
            samples,
            missed <= at_most(tail(F(S)), delta),
            given=[kl_plus_inverted.at(q=F(S), p=r, c=budget, when=within), rare],
        ),
    ]


general_inverted = lemma(
    "chernoff-general-inverted",
    "A statistic with the moments of a share of heads bounds their bias",
    Expect(samples, indicator(r > kl_inv(F(S), log(1 / delta) / n))) <= delta,
    *_like_coins,
    delta <= 1,
    by=_inverted_proof(),
)
inverted = Statement(
    "chernoff-inverted",
    title="The mean of independent draws bounds the true mean",
    hypotheses=[t > 0, t <= 1],
    conclusion=Expect(samples, indicator(_risk > kl_inv(_seen, log(1 / t) / n))) <= t,
    proof=general_inverted.at(delta=t, **_for_the_mean),
)


def _exact_proof() -> Step:
    cdf = Lambda(x, BinomialCdf(x, n, _risk))
    holds = _risk <= clopper_pearson(_seen, n, delta)
    largest = axiom["def-clopper-pearson"].at(q=_seen, p=_risk, when=cdf(_seen) >= delta)
    return Likely(
        holds,
        delta,
        given=[
            axiom["p-value"].at(
                X=Lambda(S, _seen),
                G=cdf,
                t=delta,
                given=[axiom["binomial-law"].at()],
                why="The binomial distribution function of the count of errors is a p-value.",
            ),
            Average(samples, indicator(~holds) <= at_most(cdf(_seen), delta), given=[largest]),
        ],
    )


exact = Statement(
    "clopper-pearson",
    title="The exact bound for a loss that is 0 or 1",
    source="Clopper and Pearson (1934), one-sided",
    hypotheses=[delta < 1, ForAll(z, equal(g(z), 0) | equal(g(z), 1))],
    failure=delta,
    conclusion=_risk <= clopper_pearson(_seen, n, delta),
    proof=_exact_proof(),
)
holdout = Statement(
    "holdout",
    title="The hold-out bound",
    source=exact.source,
    note="The classifier must be chosen without the n examples that test it.",
    hypotheses=[delta < 1],
    failure=delta,
    conclusion=error(D) <= clopper_pearson(error(S), n, delta),
    proof=exact.at(g=Lambda(z, at_most(unit_margin, 0))),
)


def _occam_proof() -> list[Step]:
    mass = Mass(P, w) + at_most(Mass(P, w), 0)  # 1 in place of 0, so that it can divide
    missed = indicator(
        Expect(D, ell(w, z)) > kl_inv(Expect(S, ell(w, z)), log(1 / (mass * delta)) / n)
    )
    weighted = missed / mass
    total = Expect(P, weighted)
    each = [
        inverted.at(g=Lambda(z, ell(w, z)), t=mass * delta),
        Linearity(Expect(samples, weighted)),
    ]
    rare = [
        Average(
            P,
            Expect(samples, weighted) <= delta,
            given=each,
            why="Each classifier gets the share of δ that the prior gives it.",
        ),
        tonelli_samples.at(Y=Lambda((w, S), weighted)),
        Average(samples, indicator(total >= 1) <= total),
    ]
    return [
        Likely(total < 1, delta, given=rare),
        axiom["point-mass"].at(
            Y=Lambda(w, weighted), why="One classifier that fails would add 1 by itself."
        ),
    ]


occam = bound(
    "occam",
    Expect(D, ell(h, z)) <= kl_inv(Expect(S, ell(h, z)), log(1 / (Mass(P, h) * delta)) / n),
    Mass(P, h) > 0,
    title="Occam's razor",
    source="Langford (2005), Tutorial on practical prediction theory for classification",
    uniform=[h],
    names={"mass": Mass(P, h)},
    proof=_occam_proof(),
)

_bits, _mass = UnboundedLoss("length")(h), Mass(P, h)


def _bits_proof() -> list[Step]:
    seen, positive = Expect(S, ell(h, z)), Arith(_mass > 0)
    shorter = log_increasing.at(x=2**-_bits, y=_mass)
    return [
        occam.at(given=[positive]),
        kl_inv_increasing.at(
            q=seen,
            r=seen,
            c=log(1 / (_mass * delta)) / n,
            b=(_bits * log(2) + log(1 / delta)) / n,
            given=[shorter, positive],
        ),
    ]


occam_bits = bound(
    "occam-bits",
    Expect(D, ell(h, z)) <= kl_inv(Expect(S, ell(h, z)), (_bits * log(2) + log(1 / delta)) / n),
    2**-_bits <= _mass,
    title="Occam's razor for a classifier that is written in so many bits",
    source=f"{occam.source}; Zhou, Veitch, Austern, Adams and Orbanz (2019), Non-vacuous "
    "generalization bounds at the ImageNet scale",
    note="By Kraft's inequality, any prefix code that is fixed before the sample has such a prior.",
    uniform=[h],
    names={"bits": _bits},
    proof=_bits_proof(),
)
