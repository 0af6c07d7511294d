"""Linear bounds from below, and those whose λ is chosen on a grid after the sample."""

from sympy import And, Expr, Lambda, Rational, Symbol, exp, floor, log, sqrt

from pacmargin.theory.catalogue.lemmas import bound, finite, lemma, log_increasing, real
from pacmargin.theory.catalogue.losses import cost, divergence, empirical, risk
from pacmargin.theory.catalogue.moments import alquier, catoni, exp_above_tangent
from pacmargin.theory.catalogue.variables import a, b, c, i, p, q, x, y
from pacmargin.theory.derived import Linearity
from pacmargin.theory.risks import gibbs_loss
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Step, Union
from pacmargin.theory.symbols import delta, lambda_, n
from pacmargin.theory.terms import D, Q, S, ell, w, z

_ratio, _largest = Symbol("alpha", positive=True), Symbol("lambda_max", positive=True)


def _flipped(upper: Statement) -> list[Step]:
    loss = 1 - ell(w, z)
    return [
        upper.at(ell=Lambda((w, z), loss), why="Bound the risk of the loss 1 − ℓ from above."),
        *(Linearity(gibbs_loss(data, Q, loss)) for data in (S, D)),
    ]


def _inverse(rate: Expr, share: Expr) -> Expr:
    """Catoni's Φ⁻¹."""
    return (1 - exp(-rate * share)) / (1 - exp(-rate))


alquier_lower = bound(
    "pb-alquier-lower",
    risk >= empirical - cost / lambda_ - lambda_ / (8 * n),
    finite,
    title="The linear bound from below, for a fixed λ",
    proof=_flipped(alquier),
)
catoni_lower = bound(
    "pb-catoni-lower",
    risk >= (exp(lambda_ * empirical - cost / n) - 1) / (exp(lambda_) - 1),
    finite,
    title="Catoni's bound from below, for a fixed λ",
    proof=real(
        "catoni-flipped",
        "Catoni's bound on 1 − p is a lower bound on p",
        p >= (exp(lambda_ * q - c) - 1) / (exp(lambda_) - 1),
        1 - p <= (1 - exp(-lambda_ * (1 - q) - c)) / (1 - exp(-lambda_)),
    ).at(p=risk, q=empirical, c=cost / n, given=_flipped(catoni)),
)
linear_lower = bound(
    "pb-catoni-linear-lower",
    risk >= (lambda_ * empirical - cost / n) / (exp(lambda_) - 1),
    finite,
    title="The tangent of Catoni's bound from below, for a fixed λ",
    proof=[catoni_lower.at(), exp_above_tangent.at(x=lambda_ * empirical - cost / n)],
)

_power = log(lambda_) / log(_ratio)
_index = floor(_power) + 1


def _point(index: Expr) -> Expr:
    return exp((index - 1) * log(_ratio))


_rounded = real(
    "geometric-grid",
    "The last power of α up to λ is at least λ/α",
    And(_point(x) <= lambda_, lambda_ <= _ratio * _point(x)),
    _ratio > 1,
    x - 1 <= _power,
    _power <= x,
).at(x=_index, why="Round λ down to a power of α.")
_count = 1 + log(_largest) / log(_ratio)
_counted = divergence + log(_count / delta)

alquier_grid = bound(
    "pb-alquier-grid",
    risk <= empirical + _ratio * _counted / lambda_ + lambda_ / (8 * n),
    _ratio > 1,
    _largest >= 1,
    lambda_ >= 1,
    lambda_ <= _largest,
    finite,
    uniform=[lambda_, Q],
    title="The linear bound for all λ in a range at once, by a union over the powers of α",
    proof=lemma(
        "linear-rounded",
        "Rounding λ down by a factor α costs at most that factor",
        p <= q + _ratio * c / lambda_ + lambda_ / (8 * n),
        x > 0,
        x <= lambda_,
        lambda_ <= _ratio * x,
        c >= 0,
        p <= q + c / x + x / (8 * n),
    ).at(
        p=risk,
        q=empirical,
        c=_counted,
        x=_point(_index),
        given=[
            Union(
                alquier.at(lambda_=_point(i), delta=delta / _count),
                i,
                _index,
                count=_count,
                given=[log_increasing.at(x=lambda_, y=_largest)],
            ),
            _rounded,
        ],
    ),
)


def _weighted(index: Expr) -> Expr:
    """The cost where the i-th event has the share 1/(i(i + 1)) of δ."""
    return divergence + log(index * (index + 1) / delta)


def _catoni_grid_proof(paid: Expr) -> Step:
    each = catoni.at(lambda_=_point(i) / n, delta=delta / (i * (i + 1)))
    weight = real(
        "weight-below-square",
        "The logarithm of x(x + 1) is at most that of y², for y ≥ x + 1",
        log(x * (x + 1)) <= 2 * log(y),
        x > 0,
        x + 1 <= y,
    ).at(x=_index, y=log(_ratio**2 * lambda_) / log(_ratio))
    spread = lemma(
        "cost-rounded",
        "Rounding λ down by a factor α raises c/λ by at most that factor",
        And(c / x >= 0, c / x <= _ratio * y / lambda_),
        x > 0,
        lambda_ <= _ratio * x,
        c >= 0,
        c <= y,
    ).at(c=_weighted(_index), x=_point(_index), y=paid, given=[weight, _rounded])
    in_rate = real(
        "catoni-increasing-in-rate",
        "For x in [0, 1], (1 − exp(−ax))/(1 − exp(−a)) is increasing in a",
        _inverse(a, x) <= _inverse(b, x),
        a > 0,
        a <= b,
        x >= 0,
        x <= 1,
    )
    in_share = real(
        "catoni-increasing",
        "(1 − exp(−bx))/(1 − exp(−b)) is increasing in x",
        _inverse(b, x) <= _inverse(b, y),
        b > 0,
        x <= y,
    )
    return lemma(
        "catoni-rounded",
        "Catoni's bound holds with a larger λ and a larger argument too",
        p <= _inverse(b, y),
        And(a > 0, a <= b),
        And(x >= 0, x <= y),
        p <= 1,
        p <= _inverse(a, x),
        by=[in_rate.at(when=x <= 1), in_share.at(), in_share.at(x=1, when=x > 1)],
    ).at(
        p=risk,
        a=_point(_index) / n,
        b=lambda_ / n,
        x=empirical + _weighted(_index) / _point(_index),
        y=empirical + _ratio * paid / lambda_,
        given=[Union(each, i, _index, tail=delta / i), spread, _rounded],
    )


_paid = cost + 2 * log(log(_ratio**2 * lambda_) / log(_ratio))

catoni_grid = bound(
    "pb-catoni-grid",
    risk <= _inverse(lambda_ / n, empirical + _ratio * _paid / lambda_),
    _ratio > 1,
    lambda_ >= 1,
    finite,
    uniform=[lambda_, Q],
    title="Catoni's bound for all λ ≥ 1 at once, by a union over the powers of α",
    source="Catoni (2007), PAC-Bayesian supervised classification",
    proof=_catoni_grid_proof(_paid),
)


def _tuned_proof(paid: Expr) -> list[Step]:
    guess, index = i + log(i * (i + 1) / delta), floor(divergence) + 1
    each = alquier.at(lambda_=sqrt(8 * n * guess), delta=delta / (i * (i + 1)))
    weight = real(
        "weight-increasing",
        "The logarithm of x(x + 1)/δ is increasing in x",
        log(x * (x + 1) / delta) <= log(y * (y + 1) / delta),
        x > 0,
        x <= y,
    ).at(x=index, y=divergence + 1)
    nearly = real(
        "linear-nearly-tuned",
        "A λ that is tuned to a cost within 1 of c loses at most 1/4",
        c / sqrt(8 * n * x) + sqrt(8 * n * x) / (8 * n) <= sqrt(y / (2 * n)),
        x >= 1,
        And(x - 1 <= c, c <= x),
        c + Rational(1, 4) <= y,
    )
    return [
        Union(each, i, index, tail=delta / i, why="Tune λ to the next integer above KL."),
        nearly.at(c=_weighted(index), x=guess.subs(i, index), y=paid, given=[weight]),
    ]


_tuned_cost = _weighted(divergence + 1) + Rational(1, 4)

tuned = bound(
    "pb-root-log-kl",
    risk <= empirical + sqrt(_tuned_cost / (2 * n)),
    finite,
    title="The square-root bound with a logarithm of KL in place of that of n",
    proof=_tuned_proof(_tuned_cost),
)
