"""Further linear bounds, and Catoni's limit λ → ∞ for a posterior with no errors."""

from sympy import Abs, And, Expr, Lambda, Symbol, exp, log

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.chernoff import lemma_6
from pacmargin.theory.catalogue.lemmas import bound, exp_of_sum, finite, lemma, real
from pacmargin.theory.catalogue.linear_bounds import alquier_lower
from pacmargin.theory.catalogue.losses import (
    cost,
    divergence,
    empirical,
    loss,
    risk,
    sample_loss,
    swapped,
    true_loss,
)
from pacmargin.theory.catalogue.measures import change_of_measure
from pacmargin.theory.catalogue.moments import alquier, catoni, exp_above_tangent
from pacmargin.theory.catalogue.pac_bayes import likely_under_prior
from pacmargin.theory.catalogue.variables import a, b, c, p, x
from pacmargin.theory.functions import kl
from pacmargin.theory.risks import at_most, equal
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import delta, lambda_, n
from pacmargin.theory.terms import Above, D, Expect, P, Q, S, samples, u, w, z

_cost = cost / n

linear = bound(
    "pb-catoni-linear",
    risk <= (lambda_ * empirical + _cost) / (1 - exp(-lambda_)),
    finite,
    title="The tangent of Catoni's bound, for a fixed λ",
    proof=[catoni.at(), exp_above_tangent.at(x=-lambda_ * empirical - _cost)],
)

two_sided = bound(
    "pb-alquier-two-sided",
    Abs(risk - empirical) <= (cost + log(2)) / lambda_ + lambda_ / (8 * n),
    finite,
    title="The linear bound on both sides, for a fixed λ",
    proof=[side.at(delta=delta / 2) for side in (alquier, alquier_lower)],
)


def _from_zero(share: Expr) -> Expr:
    return kl(0, share, evaluate=False)  # as a logarithm it would be undefined at 1, not infinite


_clean = at_most(sample_loss, 0)
_surprise = n * _from_zero(_clean * true_loss)
_moment = _clean * exp(_surprise)


def _moment_proof() -> list[Step]:
    tail, rate = lemma_6.at(g=Lambda(z, loss), epsilon=0), n * _from_zero(true_loss)
    finite_rate, certain = true_loss < 1, equal(true_loss, 1)
    layer = Average(samples, at_most(u, _moment) <= _clean, when=u > 1)
    return [
        tail,
        exp_of_sum.at(c=0, x=rate, y=-rate, when=finite_rate),
        Average(samples, _moment <= exp(rate) * _clean, when=finite_rate),
        axiom["layer-cake"].at(Y=Lambda(S, _moment)),
        Average(
            Above(1), Expect(samples, at_most(u, _moment)) <= 0, when=certain, given=[tail, layer]
        ),
    ]


_rarely_clean = lemma(
    "no-errors-moment",
    "The chance of a sample with no loss, over (1 − p)ⁿ, is at most 1",
    Expect(samples, _moment) <= 1,
    by=_moment_proof(),
)

_slack = Symbol("epsilon", positive=True)
_premises = (b > 0, Expect(P, _moment) <= b, empirical <= 0, finite)
_reached = x + divergence <= n * _from_zero(risk)


def _nearly_proof() -> list[Step]:
    reward = log(1 + 1 / _slack)
    gain, kept = reward * _clean + _surprise, _clean * true_loss
    means = swapped(S, D)
    clean = axiom["jensen-convex"].at(
        Delta=Lambda((a, c), at_most(a, 0)),
        f=Lambda(w, sample_loss),
        g=Lambda(w, true_loss),
        why="A mean loss of 0 puts all of Q on classifiers with no loss.",
    )
    whole = Arith(Expect(Q, _clean) >= 1, given=[clean, *means])
    same = [
        Average(Q, true_loss + _clean <= kept + 1),
        Average(Q, kept <= true_loss),
        whole,
        *means,
    ]
    product = exp_of_sum.at(
        c=gain, x=reward, y=_surprise, when=And(sample_loss <= 0, true_loss < 1)
    )
    return [
        change_of_measure.at(
            Y=Lambda(w, gain),
            c=1,
            b=(1 + 1 / _slack) * (b + _slack),
            given=[Average(P, exp(gain) <= (1 + 1 / _slack) * _moment + 1, given=[product])],
            why="Those with no loss get a reward, which leaves little weight on the others.",
        ),
        Average(Q, equal(log(exp(gain), evaluate=False), gain)),  # one mean on the left, be it ∞
        axiom["jensen"].at(f=Lambda(w, 0), g=Lambda(w, kept)),
        Arith(equal(Expect(Q, kept), risk), given=same),
        whole,
    ]


_nearly = lemma(
    "no-errors-nearly",
    "Change of measure for a posterior with no loss, up to any ε",
    x <= log(b + _slack),
    *_premises,
    _reached,
    by=_nearly_proof(),
)


def _exactly_proof() -> list[Step]:
    half, above = (exp(x) - b) / 2, x > log(b)
    between = real(
        "log-has-room",
        "Any x above ln b is above ln(b + ε) for some ε > 0",
        And(half > 0, log(b + half) < x),
        b > 0,
        above,
    ).at(when=above)
    return [between, _nearly.at(epsilon=half, when=above, given=[between])]


_exactly = lemma(
    "no-errors-change",
    "Change of measure for a posterior with no loss",
    x <= log(b),
    *_premises,
    _reached,
    by=_exactly_proof(),
)


def _realisable_proof() -> Step:
    likely = likely_under_prior(_moment, 1, _rarely_clean.at())
    excess, beyond = n * _from_zero(risk) - divergence, log(1 / delta) + 1
    steps = [
        _exactly.at(b=1 / delta, x=beyond, when=excess >= beyond, given=[likely]),
        _exactly.at(b=1 / delta, x=excess, when=risk < 1, given=[likely]),
    ]
    solved = real(
        "kl-at-zero-solved",
        "kl(0‖p) ≤ c gives p ≤ 1 − exp(−c)",
        p <= 1 - exp(-c),
        p >= 0,
        p < 1,
        _from_zero(p) <= c,
    )
    return solved.at(p=risk, c=_cost, given=steps)


realisable = bound(
    "pb-realisable",
    risk <= 1 - exp(-_cost),
    empirical <= 0,
    finite,
    title="Catoni's bound for a posterior with no empirical loss",
    proof=_realisable_proof(),
)
