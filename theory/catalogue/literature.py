"""PAC-Bayes bounds from other papers that follow from the one with kl."""

from sympy import And, Expr, Lambda, Max, Rational, Symbol, log, oo, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_above_relative, kl_gives_root
from pacmargin.theory.catalogue.lemmas import bound, finite, lemma
from pacmargin.theory.catalogue.pac_bayes import maurer
from pacmargin.theory.catalogue.sources import FINITE_KL
from pacmargin.theory.catalogue.variables import c, p, q
from pacmargin.theory.catalogue.voting import proposition_2_3
from pacmargin.theory.catalogue.xi import log_xi
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import kl, kl_inv, kl_inv_lower
from pacmargin.theory.risks import at_most, equal, gibbs_loss, vote_error
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import delta, lambda_, m, n
from pacmargin.theory.terms import (
    D,
    Divergence,
    Expect,
    First,
    Head,
    Learner,
    P,
    Product,
    Q,
    S,
    Second,
    Tail,
    ell,
    h,
    pair,
    w,
    z,
)

empirical, risk = gibbs_loss(S, Q, ell(w, z)), gibbs_loss(D, Q, ell(w, z))
budget = (Divergence(Q, P) + log(2 * sqrt(n) / delta)) / n


kl_form = bound(
    "pb-kl",
    kl(empirical, risk) <= budget,
    title="The PAC-Bayes theorem with 2√n",
    source="Langford and Seeger (2001); Maurer (2004)",
    proof=[maurer.at(), log_xi],
)
_kl = kl_form.at(why="Start from the PAC-Bayes theorem in its kl form.")
_shares = {"q": empirical, "p": risk, "c": budget}

inverted = bound(
    "pb-kl-inverted",
    risk <= kl_inv(empirical, budget),
    finite,
    title="The PAC-Bayes theorem with 2√n, solved for the risk",
    proof=axiom["def-kl-inv-largest"].at(**_shares, given=[_kl]),
)
hoeffding = bound(
    "pb-hoeffding",
    risk <= empirical + sqrt(budget / 2),
    finite,
    title="The square-root bound",
    source="McAllester (1999), PAC-Bayesian model averaging; Maurer (2004)",
    proof=kl_gives_root.at(**_shares, given=[_kl], why="Pinsker's inequality."),
)

_relative = lemma(
    "kl-gives-quadratic",
    "For q ≤ p, a bound c on kl(q‖p) gives (p − q)² ≤ 2cp",
    (p - q) ** 2 <= 2 * p * c,
    q >= 0,
    q <= p,
    p <= 1,
    kl(q, p) <= c,
    by=[kl_above_relative.at(when=And(p > 0, p < 1))],
)
_refined = _relative.at(
    **_shares,
    when=empirical <= risk,
    given=[_kl],
    why="Pinsker's inequality, refined for small risks.",
)
_solvable = (q >= 0, p >= 0, c >= 0, (q <= p) >> ((p - q) ** 2 <= 2 * p * c))

quadratic = bound(
    "pb-quadratic",
    risk <= (sqrt(empirical + budget / 2) + sqrt(budget / 2)) ** 2,
    finite,
    title="The quadratic bound",
    source="Rivasplata, Tankasali and Szepesvári (2019), PAC-Bayes with backprop",
    proof=lemma(
        "quadratic-in-the-root",
        "(p − q)² ≤ 2cp gives p ≤ (√(q + c/2) + √(c/2))²",
        p <= (sqrt(q + c / 2) + sqrt(c / 2)) ** 2,
        *_solvable,
    ).at(**_shares, given=[_refined]),
)


def _traded(loss: Expr, cost: Expr) -> Expr:
    return loss / (1 - lambda_ / 2) + cost / (lambda_ * (1 - lambda_ / 2))


trade_off = bound(
    "pb-lambda",
    risk <= _traded(empirical, budget),
    finite,
    lambda_ < 2,
    uniform=[lambda_, Q],
    title="The λ bound, for all λ at once",
    source="Thiemann, Igel, Wintenberger and Seldin (2017), A strongly quasiconvex PAC-"
    "Bayesian bound",
    proof=lemma(
        "root-below-trade-off",
        "(p − q)² ≤ 2cp gives p ≤ (q + c/λ)/(1 − λ/2), for each λ in (0, 2)",
        p <= _traded(q, c),
        lambda_ < 2,
        *_solvable,
    ).at(**_shares, given=[_refined]),
)

level = Symbol("level", positive=True)
_above, _below = Max(0, ell(w, z) - level), Max(0, level - ell(w, z))
_half_budget = budget.xreplace({delta: delta / 2})
_split = {"above_S": gibbs_loss(S, Q, _above), "below_S": gibbs_loss(S, Q, _below)}


def _split_proof() -> list[Step]:
    parts = Average(Q, equal(ell(w, z), level + _above - _below))
    means = [Expect(Q, loss) for loss in (ell(w, z), _above, _below)]
    steps: list[Step] = [
        Average(
            D,
            equal(means[0], level + means[1] - means[2]),
            given=[parts],
            why="The loss is the level, plus what is above it, less what is below.",
        )
    ]
    for loss, seen, true in (
        (_above / (1 - level), *(gibbs_loss(data, Q, _above) / (1 - level) for data in (S, D))),
        (1 - _below / level, *(1 - gibbs_loss(data, Q, _below) / level for data in (S, D))),
    ):
        scaled = [Linearity(gibbs_loss(data, Q, loss)) for data in (S, D)]
        half = inverted.at(
            ell=Lambda((w, z), loss),
            delta=delta / 2,
            why="Each part, scaled to [0, 1], gets half of δ.",
        )
        steps.append(Arith(true <= kl_inv(seen, _half_budget), given=[half, *scaled]))
    return steps


split_kl = bound(
    "pb-split-kl",
    risk
    <= level
    + (1 - level) * kl_inv(_split["above_S"] / (1 - level), _half_budget)
    - level * kl_inv_lower(_split["below_S"] / level, _half_budget),
    level < 1,
    finite,
    title="The split-kl bound",
    source="Wu and Seldin (2022), Split-kl and PAC-Bayes-split-kl inequalities for ternary "
    "random variables",
    names=_split,
    proof=_split_proof(),
)

learned = Learner("P")(Head(S, m))

data_prior = bound(
    "pb-data-prior",
    risk
    <= kl_inv(
        gibbs_loss(Tail(S, m), Q, ell(w, z)),
        (Divergence(Q, learned) + log(2 * sqrt(n - m) / delta)) / (n - m),
    ),
    m < n,
    Divergence(Q, learned) < oo,
    title="A prior that is learned on the first m examples",
    source="Ambroladze, Parrado-Hernández and Shawe-Taylor (2006); Pérez-Ortiz, Rivasplata, "
    "Shawe-Taylor and Szepesvári (2021)",
    note="The posterior may depend on all n examples, but its loss is taken on the last n − m.",
    proof=inverted.at(
        S=Tail(S, m),
        P=learned,
        why="Given the first m examples, the prior is fixed and the others are a fresh sample.",
    ),
)

vote = bound(
    "pb-vote",
    vote_error(D) <= 2 * kl_inv(empirical, budget),
    finite,
    title="The first-order bound for the majority vote",
    source="Langford and Shawe-Taylor (2002), PAC-Bayes and margins",
    note="The vote errs on an example where at least half of Q does. " + FINITE_KL,
    proof=[inverted.at(), proposition_2_3.at()],
)

_both_err = Expect(Q, Expect(Q, ell(w, z) * ell(h, z), h))
_pair_budget = (2 * Divergence(Q, P) + log(2 * sqrt(n) / delta)) / n


def _tandem_proof() -> list[Step]:
    pairs, loss, share = (
        Product(Q, Q),
        ell(First(pair), z) * ell(Second(pair), z),
        Expect(Q, ell(w, z)),
    )
    added = axiom["kl-of-product"].at(R=Q, P2=P, why="KL adds over the two draws.")
    nested = axiom["product-law"].at(R=Q, Y=Lambda((w, h), ell(w, z) * ell(h, z)))
    same = [Average(data, equal(Expect(pairs, loss), _both_err), given=[nested]) for data in (S, D)]
    on_pairs = inverted.at(
        P=Product(P, P),
        Q=pairs,
        ell=Lambda((pair, z), loss),
        given=[added],
        why="Apply the PAC-Bayes theorem to pairs of classifiers.",
    )
    squared = Arith(equal(_both_err, share**2), given=[Linearity(_both_err)])
    return [
        Arith(
            Expect(D, _both_err) <= kl_inv(Expect(S, _both_err), _pair_budget),
            given=[on_pairs, added, *same],
        ),
        Average(
            D,
            at_most(Rational(1, 2), share) <= 4 * _both_err,
            given=[squared],
            why="Where half of Q errs, two draws both err a quarter of the time.",
        ),
    ]


tandem = bound(
    "pb-tandem",
    vote_error(D) <= 4 * kl_inv(Expect(S, _both_err), _pair_budget),
    finite,
    title="The second-order bound for the majority vote",
    source="Masegosa, Lorenzen, Igel and Seldin (2020), Second order PAC-Bayesian bounds for"
    " the weighted majority vote",
    note=vote.note,
    names={"tandem_S": Expect(S, _both_err)},
    proof=_tandem_proof(),
)
