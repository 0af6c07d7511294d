"""Bounds for one classifier at a time: Chernoff's, the hold-out bound and Occam's razor."""

from sympy import And, Basic, Expr, Lambda, Max, Min, exp, log, oo

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_inv_increasing, kl_plus_inverted
from pacmargin.theory.catalogue.lemmas import (
    below,
    bound,
    exp_increasing,
    lemma,
    log_increasing,
    log_strictly_increasing,
    real,
    shares,
)
from pacmargin.theory.catalogue.losses import loss, sample_loss, true_loss
from pacmargin.theory.catalogue.measures import sample_moment, tonelli_samples
from pacmargin.theory.catalogue.sources import MCALLESTER
from pacmargin.theory.catalogue.variables import F, a, epsilon, g, p, q, r, t, x, y
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import clopper_pearson, indicator, kl, kl_inv, kl_plus
from pacmargin.theory.risks import at_most, equal, error
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Likely, Step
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

_exp_below_chord = real(
    "exp-below-chord",
    "The exponential lies below its chord",
    exp(a * x) <= 1 - x + x * exp(a),
    *shares(x),
)


def chord(law: Basic, rate: Expr, share: Expr) -> Step:
    """E exp(rate·share) is at most that of a coin with the same mean."""
    each, line = _exp_below_chord.at(a=rate, x=share), 1 - share + exp(rate) * share
    return Average(
        law, below(exp(rate * share), line), given=[each], why="exp lies below its chord."
    )


_tilted = lemma(
    "chernoff-tilted",
    "Chernoff's bound before its parameter is chosen",
    _low <= exp(n * (log(1 - r + r * s) - epsilon * log(s))),
    *_like_coins,
    s <= 1,
    by=Average(
        samples,
        at_most(F(S), epsilon) <= exp(-n * epsilon * log(s)) * exp(n * log(s) * F(S)),
        why="Markov's inequality for the exponential moment.",
    ),
)

# At the edges no parameter is best, but one that depends on the chance itself is good enough.
_rate = log(_low) / n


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
    above = log_strictly_increasing.at(x=exp(n * log(1 - r)), y=_low, when=too_likely)
    better = gains.at(p=r, y=_rate, when=too_likely, given=[above])
    chosen = halfway.xreplace({p: r, y: _rate})
    tilted = _tilted.at(s=chosen, when=too_likely, given=[better])
    limit = _tilted.conclusion.rhs.xreplace({s: chosen})
    logarithms = log_increasing.at(x=_low, y=limit, when=too_likely, given=[tilted, better])
    return [better, logarithms]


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
    by=_tilted.at(s=exp((_rate - 1) / (1 - epsilon)), when=_low > 0),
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
    *shares(epsilon),
    by=_bound_proof(),
)


_mean_is_like_coins = lemma(
    "mean-like-coins",
    "The moments of a sample's mean are at most those of a share of heads",
    _moment.xreplace({F(S): _seen, r: _risk}),
    by=sample_moment(
        log(s) * g(z), log(s) * _seen, log(1 - _risk + _risk * s), chord(D, log(s), g(z))
    ),
)
_for_the_mean = {"F": Lambda(S, _seen), "r": _risk, "given": [_mean_is_like_coins.at()]}

lemma_6 = Statement(
    "mca-lem-6",
    title="Hoeffding's Chernoff bound",
    source=f"{MCALLESTER}, Lemma 6, after Hoeffding (1963)",
    hypotheses=shares(epsilon),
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
            given=_at_any_level(F(S), _bound),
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
    missed = indicator(true_loss > kl_inv(sample_loss, log(1 / (mass * delta)) / n))
    weighted = missed / mass
    total = Expect(P, weighted)
    each = [inverted.at(g=Lambda(z, loss), t=mass * delta), Linearity(Expect(samples, weighted))]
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


_own_loss, _mass = Expect(S, ell(h, z)), Mass(P, h)
_by_mass = log(1 / (_mass * delta)) / n

occam = bound(
    "occam",
    Expect(D, ell(h, z)) <= kl_inv(_own_loss, _by_mass),
    _mass > 0,
    title="Occam's razor",
    source="Langford (2005), Tutorial on practical prediction theory for classification",
    uniform=[h],
    names={"mass": _mass},
    proof=_occam_proof(),
)

_bits = UnboundedLoss("length")(h)
_by_bits = (_bits * log(2) + log(1 / delta)) / n
_shorter = log_increasing.at(x=2**-_bits, y=_mass)

occam_bits = bound(
    "occam-bits",
    Expect(D, ell(h, z)) <= kl_inv(_own_loss, _by_bits),
    2**-_bits <= _mass,
    title="Occam's razor for a classifier that is written in so many bits",
    source=f"{occam.source}; Zhou, Veitch, Austern, Adams and Orbanz (2019), Non-vacuous "
    "generalization bounds at the ImageNet scale",
    note="By Kraft's inequality, any prefix code that is fixed before the sample has such a prior.",
    uniform=[h],
    names={"bits": _bits},
    proof=[
        occam.at(),
        kl_inv_increasing.at(q=_own_loss, r=_own_loss, c=_by_mass, b=_by_bits, given=[_shorter]),
    ],
)
