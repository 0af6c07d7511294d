"""PAC-Bayes bounds for losses with no bound."""

from sympy import Abs, Add, Basic, Expr, Lambda, Max, Mul, Symbol, exp, log, oo

from pacmargin.theory.catalogue.anytime import ville_under_prior
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import bound, exp_of_sum, lemma, log_below_tangent, real
from pacmargin.theory.catalogue.losses import cost, divergence, swapped
from pacmargin.theory.catalogue.measures import sample_size, under_the_prior
from pacmargin.theory.catalogue.variables import X, b, x
from pacmargin.theory.risks import equal, gibbs_loss, integrable
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import delta, lambda_, n
from pacmargin.theory.terms import (
    D,
    Expect,
    ForAll,
    Head,
    P,
    Q,
    RealValued,
    S,
    UnboundedLoss,
    W,
    Whole,
    w,
    z,
)

A, B = UnboundedLoss("A"), UnboundedLoss("B")


def _mean(data: Basic, value: Expr) -> Expr:
    return Expect(Q, Expect(data, value))


_changed = lemma(
    "change-of-measure-unbounded",
    "Change of measure for a difference of two functions with no bound",
    Expect(Q, A(w)) <= Expect(Q, B(w)) + divergence + log(b),
    b > 0,
    Expect(P, exp(A(w) - B(w))) <= b,
    by=under_the_prior(A(w) - B(w), A(w), B(w)),
)


def _moment_proof() -> list[Step]:
    whole, gain = Head(S, n), lambda_ * (A(w, z) - B(w, z))
    sums = [lambda_ * n * Expect(whole, part(w, z)) for part in (A, B)]
    apart = Average(whole, equal(Whole(gain), lambda_ * A(w, z) - lambda_ * B(w, z)))
    likely = [
        ville_under_prior.at(X=Lambda((w, z), gain), m=n),
        Average(P, equal(exp(n * Expect(whole, gain)), exp(sums[0] - sums[1])), given=[apart]),
    ]
    steps = [_changed.at(A=Lambda(w, sums[0]), B=Lambda(w, sums[1]), b=1 / delta, given=likely)]
    for part, total in zip((A(w, z), B(w, z)), sums, strict=True):
        same = [axiom["def-size"].at(W=S, m=n, Y=Lambda(W, Expect(W, part))), sample_size.at()]
        steps.append(Average(Q, equal(Whole(total), lambda_ * n * Expect(S, part)), given=same))
    return steps


moment = bound(
    "pb-moment-unbounded",
    _mean(S, A(w, z)) <= _mean(S, B(w, z)) + cost / (lambda_ * n),
    ForAll(w, Expect(D, exp(lambda_ * (A(w, z) - B(w, z)))) <= 1),
    title="The PAC-Bayes bound from an exponential moment of two losses with no bound",
    proof=_moment_proof(),
)


def _second_moment_proof(loss: Expr) -> list[Step]:
    laplace = Expect(D, exp(-lambda_ * loss))
    rate = -log(laplace) / lambda_
    parabola = real(
        "exp-below-taylor",
        "For x ≥ 0, exp(−x) is at most 1 − x + x²/2",
        exp(-x) <= 1 - x + x**2 / 2,
        x >= 0,
    )
    expanded = Average(
        D,
        exp(-lambda_ * loss) + lambda_ * loss <= 1 + lambda_**2 * loss**2 / 2,
        given=[parabola.at(x=lambda_ * loss)],
    )
    fair = Average(D, equal(exp(lambda_ * (rate - loss)), exp(-lambda_ * loss) / laplace))
    return [
        moment.at(A=Lambda((w, z), rate), B=Lambda((w, z), loss), given=[fair]),
        Average(
            Q,
            Expect(D, loss) <= Expect(S, rate) + lambda_ * Expect(D, loss**2) / 2,
            given=[expanded, log_below_tangent.at(x=laplace)],
        ),
        *swapped(S, D, value=loss),
        *swapped(D, value=loss**2),
    ]


_loss = UnboundedLoss("ell")(w, z)
_square = gibbs_loss(D, Q, _loss**2)

second_moment = bound(
    "pb-second-moment",
    gibbs_loss(D, Q, _loss)
    <= gibbs_loss(S, Q, _loss) + cost / (lambda_ * n) + lambda_ * _square / 2,
    title="The bound from the second moment, for a loss ≥ 0 with no bound",
    source="After Catoni (2004), Statistical learning theory and stochastic optimization; "
    "Haddouche and Guedj (2023), PAC-Bayes generalisation bounds for heavy-tailed losses through "
    "supermartingales",
    names={"square_D": _square},
    proof=_second_moment_proof(_loss),
)


def _parts(value: Expr) -> tuple[Expr, Expr]:
    return Max(0, value), Max(0, -value)


def _exists(data: Basic, value: Expr) -> list[Basic]:
    return [ForAll(w, integrable(value, data)), integrable(value, Q, data)]


_plus, _minus = _parts(X(w, z))
_finite_parts = Average(W, _plus + _minus <= Abs(X(w, z)))
_mean_of_parts = lemma(
    "mean-of-parts",
    "A mean that exists is that of the positive part, less that of the negative part",
    (_mean(W, _plus) < oo)
    & (_mean(W, _minus) < oo)
    & equal(_mean(W, X(w, z)) + _mean(W, _minus), _mean(W, _plus)),
    *_exists(W, X(w, z)),
    by=[
        Average(
            Q,
            Expect(W, _plus) + Expect(W, _minus) <= Expect(W, Abs(X(w, z))),
            given=[_finite_parts],
        ),
        Average(
            Q,
            equal(Expect(W, X(w, z)) + Expect(W, _minus), Expect(W, _plus)),
            given=[Average(W, equal(X(w, z) + _minus, _plus))],
        ),
    ],
)

_real, _sigma = RealValued("ell")(w, z), Symbol("sigma", nonnegative=True)
_centred = exp(lambda_ * (Expect(D, _real) - _real))


def _sub_gaussian_proof() -> list[Step]:
    plus, minus = _parts(_real)
    slack, true = lambda_ * _sigma**2 / 2, (Expect(D, plus), Expect(D, minus))
    gain, charge = true[0] + minus, true[1] + slack + plus
    exponent = lambda_ * Add(gain, Mul(-1, charge, evaluate=False), evaluate=False)
    parts = [Average(D, plus + minus <= Abs(_real)), Average(D, equal(_real + minus, plus))]
    finite = Arith(ForAll(w, (true[0] < oo) & (true[1] < oo)), given=parts)
    product = exp_of_sum.at(c=exponent, x=-lambda_ * slack, y=_centred.exp, given=parts)
    scaled = Average(D, equal(exp(exponent), exp(-lambda_ * slack) * _centred), given=[product])
    steps = [moment.at(A=Lambda((w, z), gain), B=Lambda((w, z), charge), given=[scaled, finite])]
    for total, part in ((gain, minus), (charge, plus)):
        each = Average(S, equal(Whole(total), total), given=[finite])
        apart = equal(Expect(S, total), total - part + Expect(S, part))
        steps.append(Average(Q, apart, given=[each]))
    return [*steps, *(_mean_of_parts.at(W=data, X=Lambda((w, z), _real)) for data in (S, D))]


sub_gaussian = bound(
    "pb-sub-gaussian",
    _mean(D, _real) <= _mean(S, _real) + cost / (lambda_ * n) + lambda_ * _sigma**2 / 2,
    *_exists(D, _real),
    *_exists(S, _real),
    ForAll(w, Expect(D, _centred) <= exp(lambda_**2 * _sigma**2 / 2)),
    title="The bound for a sub-Gaussian loss of either sign",
    source="Germain, Bach, Lacoste and Lacoste-Julien (2016), PAC-Bayesian theory meets Bayesian "
    "inference",
    note="The hypotheses on the loss's absolute value say only that the means exist.",
    proof=_sub_gaussian_proof(),
)
