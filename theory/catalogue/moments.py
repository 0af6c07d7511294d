"""PAC-Bayes bounds from other papers that follow from an exponential moment."""

from sympy import Basic, E, Expr, Lambda, Symbol, exp, log

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.chernoff import chord
from pacmargin.theory.catalogue.lemmas import (
    below,
    bound,
    exp_increasing,
    finite,
    lemma,
    real,
    shares,
)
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
from pacmargin.theory.catalogue.measures import (
    change_of_measure,
    markov_under_prior,
    moment_of_mean,
    signed_change_of_measure,
)
from pacmargin.theory.catalogue.pac_bayes import likely_under_prior
from pacmargin.theory.catalogue.variables import B, C, a, p, t, x, y
from pacmargin.theory.derived import Jensen, Linearity
from pacmargin.theory.risks import equal, gibbs_loss, variance
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import delta, lambda_, n
from pacmargin.theory.terms import Comparator, D, Expect, ForAll, P, Q, S, Whole, samples, w, z

exp_above_tangent = real(
    "exp-above-tangent", "The exponential lies above its tangent at 0", 1 + x <= exp(x)
)


def measure_changed(gap: Expr, likely: Step) -> list[Step]:
    """From E_P exp(gap) ≤ 1/δ to a bound on E_Q gap, multiplied out."""
    why = "Change the measure from the prior to the posterior."
    changed = signed_change_of_measure.at(C=Lambda(w, gap), b=1 / delta, given=[likely], why=why)
    return [changed, Linearity(Expect(Q, gap))]


def _moment_proof() -> list[Step]:
    gap = n * (Expect(S, -B(w, z)) + C(w))
    each = moment_of_mean.at(B=Lambda(z, -B(w, z)), c=-C(w), why="The examples are independent.")
    likely = likely_under_prior(exp(gap), 1, each)
    return measure_changed(gap, likely)


moment = bound(
    "pb-moment",
    Expect(Q, C(w)) <= Expect(Q, Expect(S, B(w, z))) + cost / n,
    ForAll(w, Expect(D, exp(-B(w, z))) <= exp(-C(w))),
    title="The PAC-Bayes bound from any exponential moment of one example",
    proof=_moment_proof(),
)


def cumulant_proof(start: Statement, data: Basic) -> list[Step]:
    """It starts from `pb-moment`, or from its like for other data."""
    centred = Average(
        D,
        equal(exp(-lambda_ * loss), exp(-lambda_ * true_loss) * exp(lambda_ * (true_loss - loss))),
    )
    gain = lambda_ * true_loss - C(w)
    each = Arith(Expect(D, exp(-lambda_ * loss)) <= exp(-gain), given=[centred])
    return [
        start.at(B=Lambda((w, z), lambda_ * loss), C=Lambda(w, gain), given=[each]),
        Linearity(Expect(Q, gain)),
        Linearity(Expect(Q, Expect(data, lambda_ * loss))),
        *swapped(data, D),
    ]


cumulant = bound(
    "pb-cumulant",
    risk <= empirical + Expect(Q, C(w)) / lambda_ + cost / (lambda_ * n),
    ForAll(w, Expect(D, exp(lambda_ * (true_loss - loss))) <= exp(C(w))),
    title="The PAC-Bayes bound from a bound C on the loss's cumulant",
    proof=cumulant_proof(moment, S),
)


def _hoeffding_proof() -> list[Step]:
    coin = real(
        "hoeffding-lemma",
        "Hoeffding's lemma: a centred coin's cumulant is at most t²/8",
        log(1 - p + p * exp(-t)) <= t**2 / 8 - t * p,
        *shares(p),
    )
    scale, line = exp(t * true_loss), 1 - true_loss + true_loss * exp(-t)
    return [
        Average(D, equal(exp(t * (true_loss - loss)), scale * exp(-t * loss))),
        Arith(scale * Expect(D, exp(-t * loss)) <= scale * line, given=[chord(D, -t, loss)]),
        exp_increasing.at(x=t * true_loss + log(line), y=t**2 / 8, given=[coin.at(p=true_loss)]),
    ]


hoeffding_moment = lemma(
    "hoeffding-moment",
    "Hoeffding's lemma for any loss in [0, 1]",
    Expect(D, exp(t * (true_loss - loss))) <= exp(t**2 / 8),
    by=_hoeffding_proof(),
)


_rate = lambda_ / n

alquier = bound(
    "pb-alquier",
    risk <= empirical + cost / lambda_ + lambda_ / (8 * n),
    title="The linear bound, for a fixed λ",
    source="Alquier, Ridgway and Chopin (2016), On the properties of variational "
    "approximations of Gibbs posteriors",
    proof=cumulant.at(
        lambda_=_rate, C=Lambda(w, _rate**2 / 8), given=[hoeffding_moment.at(t=_rate)]
    ),
)

_variance = variance(D, loss)


def _bernstein_proof() -> list[Step]:
    parabola = real(
        "exp-below-parabola",
        "For x ≤ 1, exp(x) is at most 1 + x + (e − 2)·x²",
        exp(x) <= 1 + x + (E - 2) * x**2,
        x <= 1,
    )
    gap, curved = lambda_ * (true_loss - loss), (E - 2) * lambda_**2
    each = [
        Average(
            D,
            exp(gap) <= 1 + lambda_ * true_loss - lambda_ * loss + curved * (loss - true_loss) ** 2,
            given=[parabola.at(x=gap)],
            why="Below 1, exp lies under a parabola.",
        ),
        exp_above_tangent.at(x=curved * _variance),
    ]
    return [
        cumulant.at(C=Lambda(w, curved * _variance), given=each),
        Average(Q, equal(Whole(curved * _variance), curved * _variance)),
    ]


bernstein = bound(
    "pb-bernstein",
    risk <= empirical + (E - 2) * lambda_ * Expect(Q, _variance) + cost / (lambda_ * n),
    lambda_ <= 1,
    title="The PAC-Bayes-Bernstein bound, for a fixed λ",
    source="Seldin, Laviolette, Cesa-Bianchi, Shawe-Taylor and Auer (2012), PAC-Bayesian "
    "inequalities for martingales",
    names={"variance": Expect(Q, _variance)},
    proof=_bernstein_proof(),
)

_weight, _square = -lambda_ - log(1 - lambda_), gibbs_loss(S, Q, loss**2)


def _unexpected_proof() -> list[Step]:
    fan = real(
        "log-above-parabola",
        "On [0, 1], ln(1 − λx) lies above the parabola that meets it at both ends",
        -lambda_ * x - _weight * x**2 <= log(1 - lambda_ * x),
        lambda_ < 1,
        *shares(x),
    )
    charged = lambda_ * loss + _weight * loss**2
    lower = exp_increasing.at(x=-charged, y=log(1 - lambda_ * loss), given=[fan.at(x=loss)])
    why = "With the square taken off, exp lies below a line."
    each = [
        Average(D, exp(-charged) <= 1 - lambda_ * loss, given=[lower], why=why),
        exp_above_tangent.at(x=-lambda_ * true_loss),
    ]
    return [
        moment.at(B=Lambda((w, z), charged), C=Lambda(w, lambda_ * true_loss), given=each),
        Linearity(Expect(Q, lambda_ * true_loss)),
        Linearity(Expect(Q, Expect(S, charged))),
        *swapped(S, value=loss**2),
        *swapped(S, D),
    ]


unexpected_bernstein = bound(
    "pb-unexpected-bernstein",
    risk <= empirical + _weight * _square / lambda_ + cost / (lambda_ * n),
    lambda_ < 1,
    title="The unexpected Bernstein bound, for a fixed λ",
    source="Mhammedi, Grünwald and Guedj (2019), PAC-Bayes un-expected Bernstein inequality",
    names={"square_S": _square},
    proof=_unexpected_proof(),
)


def _spread(share: Expr) -> Expr:
    return 1 + (exp(lambda_) - 1) * (1 - share)


_convex = Jensen(
    Q,
    Lambda(x, -log(x)),
    _spread(true_loss),
    where=[x > 0],
    name="log-is-concave",
    why="Jensen's inequality for −ln.",
)
_catoni_solved = real(
    "catoni-solved",
    "Catoni's inequality gives p ≤ (1 − exp(−y))/(1 − exp(−λ))",
    below(p, (1 - exp(-y)) / (1 - exp(-lambda_))),
    p <= 1,
    equal(a, _spread(p)),
    lambda_ - log(a) <= y,
)


def catoni_proof(start: Statement, data: Basic, size: Expr) -> Step:
    gain = lambda_ - log(_spread(true_loss))
    paid = lambda_ * gibbs_loss(data, Q, loss) + cost / size
    steps = [
        start.at(
            B=Lambda((w, z), lambda_ * loss), C=Lambda(w, gain), given=[chord(D, -lambda_, loss)]
        ),
        Average(Q, equal(Whole(gain), lambda_ + Whole(-log(_spread(true_loss))))),
        Linearity(Expect(Q, Expect(data, lambda_ * loss))),
        Linearity(Expect(Q, _spread(true_loss))),
        _convex,
        *swapped(data, D),
    ]
    return _catoni_solved.at(p=risk, y=paid, a=Expect(Q, _spread(true_loss)), given=steps)


catoni = bound(
    "pb-catoni",
    risk <= (1 - exp(-lambda_ * empirical - cost / n)) / (1 - exp(-lambda_)),
    finite,
    title="Catoni's bound, for a fixed λ",
    source="Catoni (2007), PAC-Bayesian supervised classification",
    proof=catoni_proof(moment, S, n),
)

_distance, _moment = Comparator("Delta"), Symbol("I", positive=True)


def _convex_proof() -> list[Step]:
    gap = _distance(sample_loss, true_loss)
    likely = markov_under_prior.at(Y=Lambda((w, S), exp(n * gap)), b=_moment)
    return [
        change_of_measure.at(Y=Lambda(w, gap), c=n, b=_moment / delta, given=[likely]),
        axiom["jensen-convex"].at(f=Lambda(w, sample_loss), g=Lambda(w, true_loss)),
        *swapped(S, D),
    ]


convex = bound(
    "pb-convex",
    _distance(empirical, risk) <= (divergence + log(_moment / delta)) / n,
    *axiom["jensen-convex"].hypotheses,
    Expect(P, Expect(samples, exp(n * _distance(sample_loss, true_loss)))) <= _moment,
    title="The PAC-Bayes theorem for any convex Δ",
    source="Germain, Lacasse, Laviolette and Marchand (2009), PAC-Bayesian learning of "
    "linear classifiers",
    note="Δ takes values in [0, ∞]. A convex Δ of either sign is bounded below, and adding"
    " a constant to it adds the same to both sides.",
    proof=_convex_proof(),
)
