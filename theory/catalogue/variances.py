"""The mean and the variance of a sample's mean, and the bounds that go through its square."""

from sympy import Abs, Lambda, Max, Mul, exp, log, oo, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import bound, finite, lemma
from pacmargin.theory.catalogue.losses import (
    divergence,
    empirical,
    loss,
    risk,
    sample_loss,
    swapped,
    true_loss,
)
from pacmargin.theory.catalogue.measures import change_of_measure, sample_moment
from pacmargin.theory.catalogue.moments import hoeffding_moment
from pacmargin.theory.catalogue.pac_bayes import likely_under_prior
from pacmargin.theory.catalogue.variables import B, c, t
from pacmargin.theory.derived import Linearity
from pacmargin.theory.functions import Phibar
from pacmargin.theory.risks import equal, has_density, variance
from pacmargin.theory.steps import Average, Integrate, Step
from pacmargin.theory.symbols import delta, lambda_, n, s
from pacmargin.theory.terms import (
    D,
    Density,
    Expect,
    P,
    Q,
    S,
    Whole,
    samples,
    standard_normal,
    u,
    w,
    z,
)

_average, _mean = Expect(S, B(z)), Expect(D, B(z))
_shifted = B(z) + 1

sample_mean = lemma(
    "sample-mean",
    "The sample's mean is unbiased",
    equal(Expect(samples, _average), _mean),
    by=[
        axiom["sample-square"].at(),
        axiom["sample-square"].at(B=Lambda(z, _shifted), why="Adding 1 brings out the mean."),
        Linearity(Expect(samples, Expect(S, _shifted) ** 2)),
        *(Linearity(Expect(D, value)) for value in (_shifted, _shifted**2)),
    ],
)
sample_variance = lemma(
    "sample-variance",
    "The variance of the sample's mean is that of one example, over n",
    equal(variance(samples, _average), variance(D, B(z)) / n),
    by=[
        axiom["sample-square"].at(),
        sample_mean.at(),
        Linearity(variance(samples, _average)),
        Linearity(variance(D, B(z))),
    ],
)

_gap = true_loss - sample_loss
_gibbs_gap = [Linearity(Expect(Q, _gap)), *swapped(S, D)]

_normal_moment = lemma(
    "normal-moment",
    "The moment generating function of the standard normal law",
    equal(Expect(standard_normal, exp(c * u)), exp(c**2 / 2)),
    by=[Integrate(Expect(standard_normal, exp(c * u)), -exp(c**2 / 2) * Phibar(u - c))],
)
_square = Expect(standard_normal, exp((1 - s**2) * u**2 / 2))
_normal_square = lemma(
    "normal-square-moment",
    "The moment generating function of the square of a standard normal number",
    equal(_square, 1 / s),
    by=[Integrate(_square, -Phibar(s * u) / s)],
)
_gap_moment = lemma(
    "gap-sub-gaussian",
    "The gap between the true loss and the sample's is sub-Gaussian",
    Expect(samples, exp(n * t * _gap)) <= exp(n * t**2 / 8),
    by=sample_moment(t * (true_loss - loss), t * _gap, t**2 / 8, hoeffding_moment.at()),
)


def _square_proof() -> list[Step]:
    scale, moment = 2 * sqrt(lambda_ * n), exp(2 * lambda_ * n * _gap**2)
    most = 1 / sqrt(1 - lambda_)
    linear = exp(scale * _gap * u)
    as_mean = Average(
        samples,
        equal(moment, Expect(standard_normal, linear)),
        given=[_normal_moment.at(c=scale * _gap)],
        why="A square in the exponent is a normal mean of a linear one.",
    )
    each = [
        as_mean,
        axiom["tonelli"].at(W=samples, Q=standard_normal, Y=Lambda((u, S), linear)),
        Average(
            standard_normal,
            Expect(samples, linear) <= exp(lambda_ * u**2 / 2),
            given=[_gap_moment.at(t=Mul(scale * u, 1 / n, evaluate=False))],
        ),
        _normal_square.at(s=sqrt(1 - lambda_)),
    ]
    likely = likely_under_prior(moment, most, *each)
    mean = Expect(Q, _gap)
    convex = Average(Q, 2 * mean * Whole(_gap) <= mean**2 + _gap**2)
    changed = change_of_measure.at(
        Y=Lambda(w, _gap**2), c=2 * lambda_ * n, b=most / delta, given=[likely]
    )
    return [changed, convex, *_gibbs_gap]


_square_budget = (divergence + log(1 / (sqrt(1 - lambda_) * delta))) / (2 * lambda_ * n)

square = bound(
    "pb-square",
    Abs(risk - empirical) <= sqrt(_square_budget),
    lambda_ < 1,
    finite,
    title="The square-root bound from a moment of the squared gap, for a fixed λ",
    proof=_square_proof(),
)
root = bound(
    "pb-root",
    risk <= empirical + sqrt((divergence + log(sqrt(n) / delta)) / (2 * (n - 1))),
    n >= 2,
    finite,
    title="The square-root bound with √n in place of 2√n",
    source="Hellström and Durisi (2020), Generalization bounds via information density and "
    "conditional information density",
    proof=square.at(lambda_=1 - 1 / n),
)

_density = Density(Q, P, w)
_chi_square = Expect(P, (_density - 1) ** 2)


def _chi_square_proof() -> list[Step]:
    spread = [
        *(result.at(B=Lambda(z, loss)) for result in (sample_mean, sample_variance)),
        *map(
            Linearity, (Expect(samples, _gap**2), variance(samples, sample_loss), variance(D, loss))
        ),
        Average(D, loss**2 <= loss),
    ]
    likely = likely_under_prior(_gap**2, 1 / (4 * n), *spread)
    excess = Max(0, _gap)
    weight = Expect(Q, excess) / (_chi_square + 1)
    young = Average(
        P,
        2 * weight * _density * excess
        <= weight**2 * (_density - 1) ** 2 + 2 * weight**2 * _density - weight**2 + _gap**2,
        why="Cauchy and Schwarz's inequality, under the prior.",
    )
    moved = axiom["lebesgue-decomposition"].at(Y=Lambda(w, excess))
    return [young, moved, likely, Average(Q, Whole(_gap) <= excess), *_gibbs_gap]


chi_square = bound(
    "pb-chi-square",
    risk <= empirical + sqrt((_chi_square + 1) / (4 * n * delta)),
    has_density(Q, P),
    _chi_square < oo,
    title="The bound with the χ² divergence in place of KL",
    source="Bégin, Germain, Laviolette and Roy (2016), PAC-Bayesian bounds based on the Rényi "
    "divergence",
    names={"chi2": _chi_square},
    proof=_chi_square_proof(),
)
