"""McAllester's forms of the PAC-Bayes theorem, and his lemmas towards it."""

from sympy import And, Expr, Lambda, Rational, exp, log, oo

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import explicit, kl_above_relative, kl_inv_explicit
from pacmargin.theory.catalogue.chernoff import clipped, lower_tail
from pacmargin.theory.catalogue.lemmas import (
    bound,
    exp_increasing,
    exp_of_sum,
    finite,
    log_increasing,
    real,
    repaired,
)
from pacmargin.theory.catalogue.losses import (
    divergence,
    empirical,
    loss,
    risk,
    sample_loss,
    true_loss,
)
from pacmargin.theory.catalogue.measures import change_of_measure
from pacmargin.theory.catalogue.pac_bayes import MAY_FAIL, likely_under_prior, maurer
from pacmargin.theory.catalogue.sources import FINITE_KL, MCALLESTER
from pacmargin.theory.catalogue.variables import G, X, Y, p, q, x
from pacmargin.theory.catalogue.xi import log_xi
from pacmargin.theory.counterexamples import Point
from pacmargin.theory.functions import kl, kl_inv, kl_plus
from pacmargin.theory.risks import at_most, equal
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Integrate, Step
from pacmargin.theory.symbols import delta, n
from pacmargin.theory.terms import Above, Expect, ForAll, P, Q, S, samples, u, w, z

_budget = (divergence + log(n / delta)) / (n - 1)
_absorbed = real(
    "constant-absorbed",
    "For x ≥ 2, ln(2√x)/x is at most ln(x)/(x − 1)",
    (log(2) + log(x) / 2) / x <= log(x) / (x - 1),
    x >= 2,
)
_from_maurer = [maurer.at(), log_xi, _absorbed.at(x=n)]

equation_4 = bound(
    "mca-eq-4",
    kl(empirical, risk) <= (divergence + log(2 * n / delta)) / (n - 1),
    n >= 2,
    delta < 1,
    title="The two-sided PAC-Bayes theorem",
    source=f"{MCALLESTER}, (4)",
    proof=_from_maurer,
)
equation_5 = bound(
    "mca-eq-5",
    risk <= kl_inv(empirical, _budget),
    n >= 2,
    delta < 1,
    finite,
    title="The one-sided PAC-Bayes theorem",
    source=f"{MCALLESTER}, (5)",
    note="Where the paper's proof assumes 'the body of Lemma 8', Lemma 7 is meant. The proof "
    "here goes through Maurer's constant instead, and so needs no cited lemma. " + FINITE_KL,
    proof=axiom["def-kl-inv-largest"].at(q=empirical, p=risk, c=_budget, given=_from_maurer),
)
equation_6 = bound(
    "mca-eq-6",
    risk <= explicit(empirical, _budget),
    *equation_5.hypotheses,
    title="The PAC-Bayes theorem without the kl inverse",
    source=f"{MCALLESTER}, (6)",
    proof=[equation_5.at(), kl_inv_explicit.at(q=empirical, c=_budget)],
)

remark_kl = Statement(
    "mca-remark-kl",
    title="kl against a quadratic",
    source=f"{MCALLESTER}, before Corollary 1",
    note="The text before (6) has the right inequality, which is evidently meant here too.",
    hypotheses=[p >= 0, p <= q, q > 0, q < 1],
    conclusion=kl(p, q) <= q * (q - p) ** 2 / 2,
    repair="mca-remark-kl-repaired",
    erratum="typo",
    proof=Point({"p": 0, "q": Rational(1, 2)}),
)
remark_kl_repaired = repaired(
    remark_kl,
    source=f"{MCALLESTER}, before (6)",
    conclusion=kl(p, q) >= (q - p) ** 2 / (2 * q),
    quantities={"value": (q - p) ** 2 / (2 * q)},
    proof=kl_above_relative.at(q=p, p=q),
)


def _lemma_5_proof() -> list[Step]:
    rate = G(X(S))
    moment, level = exp((n - 1) * rate), -n * log(u) / (n - 1)
    reached = And(u > 1, rate < oo, u <= moment)
    logarithms = log_increasing.at(x=u, y=moment, when=reached)
    rare = exp_increasing.at(x=-n * rate, y=level, when=reached, given=[logarithms])
    implied = at_most(u, moment) <= at_most(exp(-n * rate), exp(level))
    layers = [
        Average(samples, implied, when=u > 1, given=[rare]),
        axiom["p-value"].at(G=Lambda(x, exp(-n * G(x))), t=exp(level), when=u > 1),
    ]
    antiderivative = -(n - 1) * exp(-log(u) / (n - 1))
    power = exp_of_sum.at(c=-log(u) / (n - 1), x=log(u), y=level, when=u > 0)
    return [
        axiom["layer-cake"].at(Y=Lambda(S, moment)),
        Average(Above(1), Expect(samples, at_most(u, moment)) <= exp(level), given=layers),
        Integrate(Expect(Above(1), exp(level)), antiderivative, given=[power]),
    ]


lemma_5 = Statement(
    "mca-lem-5",
    title="A moment from a lower tail",
    source=f"{MCALLESTER}, Lemma 5",
    hypotheses=[n >= 2, ForAll(u, Expect(samples, at_most(X(S), u)) <= exp(-n * G(u)))],
    conclusion=Expect(samples, exp((n - 1) * G(X(S)))) <= n,
    quantities={"value": n},
    proof=_lemma_5_proof(),
)


def _moment(mean: Expr) -> Expr:
    return exp((n - 1) * kl_plus(mean, true_loss))


def _lemma_7_proof() -> Step:
    tail = [lower_tail.at(g=Lambda(z, loss))]
    rate = Lambda(x, kl_plus(clipped(x), true_loss))
    bounded = lemma_5.at(X=Lambda(S, sample_loss), G=rate, given=tail)
    unclipped = Average(samples, equal(_moment(sample_loss), _moment(clipped(sample_loss))))
    return likely_under_prior(_moment(sample_loss), n, bounded, unclipped, why=MAY_FAIL)


lemma_7 = Statement(
    "mca-lem-7",
    title="The moment under the prior",
    source=f"{MCALLESTER}, Lemma 7",
    note="In the paper's proof, 'h ∼ H' should be h ∼ P.",
    hypotheses=[n >= 2, delta < 1],
    failure=delta,
    conclusion=Expect(P, _moment(sample_loss)) <= n / delta,
    quantities={"value": n / delta},
    proof=_lemma_7_proof(),
)
lemma_8 = Statement(
    "mca-lem-8",
    title="Change of measure",
    source=f"{MCALLESTER}, Lemma 8",
    note="Stated here for functions that are not negative, which is how the paper uses it."
    " change-of-measure-signed is for bounded functions of either sign.",
    conclusion=Expect(Q, Y(w)) <= divergence + log(Expect(P, exp(Y(w)))),
    proof=change_of_measure.at(c=1, b=Expect(P, exp(Y(w))), when=Expect(P, exp(Y(w))) < oo),
)
