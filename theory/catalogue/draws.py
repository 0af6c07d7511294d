"""Bounds that take their loss from classifiers that are drawn from the posterior."""

from sympy import And, Basic, Expr, Lambda, Max, Symbol, exp, log, oo, sqrt

from pacmargin.theory.catalogue import chernoff
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_inv_increasing, kl_inv_largest
from pacmargin.theory.catalogue.lemmas import (
    bound,
    exp_increasing,
    exp_of_sum,
    finite,
    lemma,
    shares,
)
from pacmargin.theory.catalogue.literature import ON_THE_TAIL, data_prior, inverted, learned
from pacmargin.theory.catalogue.losses import budget, empirical, loss, risk, sample_loss, true_loss
from pacmargin.theory.catalogue.measures import sample_size, tonelli_samples
from pacmargin.theory.catalogue.moments import exp_above_tangent
from pacmargin.theory.catalogue.variables import p, q, r
from pacmargin.theory.catalogue.xi import xi_growth
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import indicator, kl, kl_inv
from pacmargin.theory.risks import chance, equal, gibbs_loss, has_density
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import delta, m, n, s
from pacmargin.theory.terms import (
    Dealt,
    Density,
    Expect,
    First,
    ForAll,
    H,
    Learner,
    P,
    Q,
    S,
    Samples,
    Second,
    Size,
    Tail,
    ell,
    matched,
    samples,
    w,
    z,
)

draws = Symbol("draws", integer=True, positive=True)
delta_draws = Symbol("delta_draws", positive=True)
_NOTE = (
    "H holds the draws. For a posterior that depends on the sample in any way, the "
    "bound thus fails with probability at most delta + delta_draws."
)


def _fails(upper: Expr) -> Basic:
    """That the bound fails with this estimate in place of the Gibbs loss on the sample."""
    return risk > kl_inv(upper, budget)


def _by_estimate(law: Basic, stated: Expr, missed: Basic, given: list[Step]) -> Step:
    """The bound with the `stated` estimate fails only where the Gibbs loss is `missed`."""
    upper = missed.rhs
    widened = kl_inv_increasing.at(
        q=empirical, r=upper, c=budget, b=budget, when=empirical <= upper
    )
    return Average(
        law, indicator(_fails(stated)) <= indicator(missed), given=[inverted.at(), widened, *given]
    )


_shared = kl_inv(gibbs_loss(S, H, loss), log(2 / delta_draws) / draws)


def _sampled_proof() -> list[Step]:
    upper = kl_inv(Expect(H, sample_loss), log(2 / delta_draws) / draws)
    swapped = [axiom["tonelli"].at(W=S, Q=law, Y=Lambda((w, z), loss)) for law in (Q, H)]
    return [
        chernoff.inverted.at(
            D=Q,
            n=draws,
            g=Lambda(w, sample_loss),
            t=delta_draws / 2,
            why="Chernoff's bound, for classifiers drawn from Q.",
        ),
        _by_estimate(Samples(Q, draws), _shared, Expect(Q, sample_loss) > upper, swapped),
    ]


sampled = bound(
    "pb-sampled",
    chance(_fails(_shared), Samples(Q, draws)) <= delta_draws,
    delta_draws < 1,
    finite,
    title="The bound from classifiers that are drawn from the posterior",
    source="Langford and Caruana (2001); Dziugaite and Roy (2017)",
    note=_NOTE,
    proof=_sampled_proof(),
)
data_prior_sampled = bound(
    "pb-data-prior-sampled",
    sampled.conclusion.xreplace(ON_THE_TAIL),
    delta_draws < 1,
    *data_prior.hypotheses[1:],
    title="A prior that is learned on the first m examples, with drawn classifiers",
    source="Pérez-Ortiz, Rivasplata, Shawe-Taylor and Szepesvári (2021), Tighter risk "
    "certificates for neural networks",
    note=f"{data_prior.note} {_NOTE}",
    proof=sampled.at(S=Tail(S, m), P=learned),
)

_all_draws = Samples(Q, n * draws)
_own_loss = ell(First(matched), Second(matched))
_own = Expect(Dealt(H, S), _own_loss)


def _own_draws_like_coins() -> Statement:
    total, coin, tilted = n * draws, 1 - empirical + empirical * s, log(s) * _own_loss
    excess = (s - 1) * (Expect(Q, loss) - empirical) / coin
    cumulant = log(coin) + excess  # a tangent, since ln is concave
    product = exp_of_sum.at(c=cumulant, x=log(coin), y=excess)
    above = Arith(
        Expect(Q, exp(log(s) * loss)) <= exp(cumulant, evaluate=False),
        given=[chernoff.chord(Q, log(s), loss), exp_above_tangent.at(x=excess), product],
        why="That the examples' means differ can only help.",
    )
    independent = axiom["independence-dealt"].at(
        W=S, m=n, i=draws, B=Lambda((w, z), log(s) * loss), C=Lambda(z, cumulant), given=[above]
    )
    moment, scaled = exp(total * log(s) * _own), Expect(Dealt(H, S), tilted)
    centred = Linearity(Expect(S, cumulant), keep=[Expect(Q, loss)])
    return lemma(
        "own-draws-like-coins",
        "The moments of a mean with draws for each example are at most those of a share of heads",
        Expect(_all_draws, moment) <= exp(total * log(coin)),
        equal(Size(S), n),
        by=[
            independent,
            Average(_all_draws, equal(moment, exp(total * scaled)), given=[Linearity(scaled)]),
            centred,
        ],
    )


_dealt = kl_inv(_own, log(1 / delta_draws) / (n * draws))

per_example = bound(
    "pb-sampled-per-example",
    chance(_fails(_dealt), _all_draws) <= delta_draws,
    delta_draws < 1,
    finite,
    title="The bound from classifiers that are drawn afresh for each example",
    source="Biggs (2022), A note on the efficient evaluation of PAC-Bayes bounds",
    note=f"Each example gets `draws` classifiers of its own. {_NOTE}",
    proof=[
        chernoff.general_inverted.at(
            D=Q,
            n=n * draws,
            F=Lambda(H, _own),
            r=empirical,
            delta=delta_draws,
            given=[_own_draws_like_coins().at(given=[sample_size.at()])],
        ),
        _by_estimate(_all_draws, _dealt, empirical > _dealt, []),
    ],
)

_posterior = Learner("Q")(S)
_ratio = Density(_posterior, P, w)


def _exceeded(seen: Expr, true: Expr, ratio: Expr) -> Basic:
    budget = Max(0, (log(ratio) + log(2 * sqrt(n) / delta)) / n)
    return And(ratio > 0, true > kl_inv(seen, budget))


def _single_draw_proof() -> list[Step]:
    moment, fails = (
        exp(n * kl(sample_loss, true_loss)),
        indicator(_exceeded(sample_loss, true_loss, _ratio)),
    )
    limit, share = (log(r) + log(2 * sqrt(n) / delta)) / n, delta / (2 * sqrt(n))
    is_above = And(r > 0, kl(q, p) < oo, kl(q, p) > limit)
    large = lemma(
        "failure-needs-a-large-moment",
        "Where the bound fails, the density is below the moment times δ/(2√n)",
        r * indicator(_exceeded(q, p, r)) <= share * exp(n * kl(q, p)),
        *shares(q, p),
        by=[
            kl_inv_largest.at(c=Max(0, limit), when=And(r > 0, kl(q, p) <= limit)),
            exp_increasing.at(x=n * limit, y=n * kl(q, p), when=is_above),
        ],
    )
    under_prior = [
        axiom["lebesgue-decomposition"].at(Q=_posterior, Y=Lambda(w, fails)),
        Average(
            P,
            _ratio * fails <= share * moment,
            given=[large.at(q=sample_loss, p=true_loss, r=_ratio)],
        ),
    ]
    each = [axiom["bernoulli-comparison"].at(g=Lambda(z, loss)), xi_growth.at()]
    return [
        Average(
            samples,
            Expect(_posterior, fails) <= share * Expect(P, moment),
            given=under_prior,
            why="The density turns a chance under the posterior into a mean under the prior.",
        ),
        tonelli_samples.at(Y=Lambda((w, S), moment)),
        Average(P, Expect(samples, moment) <= 2 * sqrt(n), given=each),
    ]


single_draw = Statement(
    "pb-single-draw",
    title="The bound for one classifier that is drawn from the posterior",
    source="Blanchard and Fleuret (2007), Occam's hammer; Rivasplata, Kuzborskij, Szepesvári and "
    "Shawe-Taylor (2020), PAC-Bayes analysis beyond the usual bounds",
    note="δ covers both the sample and the draw. The rule Q that learns the posterior is fixed "
    "before the sample. A drawn classifier almost surely has a positive density.",
    hypotheses=[delta < 1, ForAll(S, has_density(_posterior, P))],
    conclusion=chance(_exceeded(sample_loss, true_loss, _ratio), samples, _posterior) <= delta,
    names={"log_ratio": log(_ratio)},
    proof=_single_draw_proof(),
)
