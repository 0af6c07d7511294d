"""PAC-Bayes bounds from other papers that follow from the one with kl."""

from sympy import And, Lambda, Max, Rational, Symbol, log, oo, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_above_relative, kl_gives_root
from pacmargin.theory.catalogue.lemmas import bound, finite, lemma
from pacmargin.theory.catalogue.losses import budget, divergence, empirical, loss, risk
from pacmargin.theory.catalogue.pac_bayes import maurer
from pacmargin.theory.catalogue.sources import FINITE_KL
from pacmargin.theory.catalogue.variables import c, p, q
from pacmargin.theory.catalogue.voting import proposition_2_3
from pacmargin.theory.catalogue.xi import log_xi
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import kl, kl_inv, kl_inv_lower
from pacmargin.theory.risks import at_most, equal, gibbs_loss, vote_error
from pacmargin.theory.steps import Average, Step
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

kl_form = bound(
    "pb-kl",
    kl(empirical, risk) <= budget,
    title="The PAC-Bayes theorem with 2√n",
    source="Langford and Seeger (2001); Maurer (2004)",
    proof=[maurer.at(), log_xi],
)
_kl = kl_form.at(why="Start from the PAC-Bayes theorem in its kl form.")
_values = {"q": empirical, "p": risk, "c": budget}

inverted = bound(
    "pb-kl-inverted",
    risk <= kl_inv(empirical, budget),
    finite,
    title="The PAC-Bayes theorem with 2√n, solved for the risk",
    proof=axiom["def-kl-inv-largest"].at(**_values, given=[_kl]),
)
hoeffding = bound(
    "pb-hoeffding",
    risk <= empirical + sqrt(budget / 2),
    finite,
    title="The square-root bound",
    source="McAllester (1999), PAC-Bayesian model averaging; Maurer (2004)",
    proof=kl_gives_root.at(**_values, given=[_kl], why="Pinsker's inequality."),
)

_relative = lemma(
    "kl-gives-quadratic",
    "For q ≤ p, a bound c on kl(q‖p) gives (p − q)² ≤ 2cp",
    (p - q) ** 2 <= 2 * p * c,
    q >= 0,
    q <= p,
    p <= 1,
    kl(q, p) <= c,
    by=kl_above_relative.at(when=And(p > 0, p < 1)),
)
_refined = _relative.at(
    **_values,
    when=empirical <= risk,
    given=[_kl],
    why="Pinsker's inequality, refined for small risks.",
)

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
        q >= 0,
        p >= 0,
        c >= 0,
        (q <= p) >> ((p - q) ** 2 <= 2 * p * c),
    ).at(**_values, given=[_refined]),
)
trade_off = bound(
    "pb-lambda",
    risk <= empirical / (1 - lambda_ / 2) + budget / (lambda_ * (1 - lambda_ / 2)),
    finite,
    lambda_ < 2,
    uniform=[lambda_, Q],
    title="The λ bound, for all λ at once",
    source="Thiemann, Igel, Wintenberger and Seldin (2017), A strongly quasiconvex PAC-"
    "Bayesian bound",
    proof=_refined,
)

level = Symbol("level", positive=True)
_above, _below = Max(0, loss - level), Max(0, level - loss)
_half_budget = budget.xreplace({delta: delta / 2})
_split = {"above_S": gibbs_loss(S, Q, _above), "below_S": gibbs_loss(S, Q, _below)}


def _split_proof() -> list[Step]:
    parts = Average(Q, equal(loss, level + _above - _below))
    means = equal(Expect(Q, loss), level + Expect(Q, _above) - Expect(Q, _below))
    why = "The loss is the level, plus what is above it, less what is below."
    steps: list[Step] = [Average(D, means, given=[parts], why=why)]
    for part in (_above / (1 - level), 1 - _below / level):
        why = "Each part, scaled to [0, 1], gets half of δ."
        steps.append(inverted.at(ell=Lambda((w, z), part), delta=delta / 2, why=why))
        steps += [Linearity(gibbs_loss(data, Q, part)) for data in (S, D)]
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
ON_THE_TAIL = {S: Tail(S, m), P: learned, n: n - m}

data_prior = bound(
    "pb-data-prior",
    inverted.conclusion.xreplace(ON_THE_TAIL),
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

_both_err = Expect(Q, Expect(Q, loss * ell(h, z), h))
_pair_budget = (2 * divergence + log(2 * sqrt(n) / delta)) / n


def _tandem_proof() -> list[Step]:
    pairs, both = Product(Q, Q), ell(First(pair), z) * ell(Second(pair), z)
    added = axiom["kl-of-product"].at(R=Q, P2=P, why="KL adds over the two draws.")
    nested = axiom["product-law"].at(R=Q, Y=Lambda((w, h), loss * ell(h, z)))
    return [
        added,
        inverted.at(
            P=Product(P, P),
            Q=pairs,
            ell=Lambda((pair, z), both),
            given=[added],
            why="Apply the PAC-Bayes theorem to pairs of classifiers.",
        ),
        *(Average(data, equal(Expect(pairs, both), _both_err), given=[nested]) for data in (S, D)),
        Average(
            D,
            at_most(Rational(1, 2), Expect(Q, loss)) <= 4 * _both_err,
            given=[Linearity(_both_err)],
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
