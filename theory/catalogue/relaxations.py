"""The usual consequences of kl(q‖p) ≤ c, from which `decide` shapes a bound."""

from sympy import And, Basic, Max, exp, log, sqrt

from pacmargin.theory.catalogue.bernoulli import (
    kl_above_relative,
    kl_inv_largest,
    kl_plus_from_kl,
    pinsker,
)
from pacmargin.theory.catalogue.lemmas import below, exp_increasing, lemma, real, shares
from pacmargin.theory.catalogue.moments import exp_above_tangent
from pacmargin.theory.catalogue.variables import c, p, q
from pacmargin.theory.functions import kl, kl_inv, kl_inv_lower, kl_plus
from pacmargin.theory.risks import equal
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, RealInequality, Step
from pacmargin.theory.symbols import lambda_

_inside = And(p > 0, p < 1)


def _from_kl(name: str, title: str, conclusion: Basic, *by: Step) -> Statement:
    """Without steps, it is left to the inequality prover."""
    return lemma(name, title, conclusion, *shares(q, p), kl(q, p) <= c, by=by or RealInequality())


def _below_kl(name: str, title: str, conclusion: Basic, *case: Basic) -> Step:
    stated = real(name, title, conclusion, *shares(q), p > 0, p < 1, *case)
    return stated.at(when=And(_inside, *case))


_gap, _cumulant = sqrt(p - q / 2) - sqrt(q / 2), log(1 - p + p * exp(-lambda_))
_above_tilted = _below_kl(
    "kl-above-tilted",
    "kl(q‖p) is at least −λq − ln(1 − p + p·exp(−λ)), for every λ",
    kl(q, p) >= -lambda_ * q - _cumulant,
)
_tilted = _from_kl(
    "kl-gives-catoni",
    "A bound c on kl(q‖p) gives Catoni's inequality, for every λ",
    below(p, (1 - exp(-lambda_ * q - c)) / (1 - exp(-lambda_))),
    exp_increasing.at(x=-lambda_ * q - c, y=_cumulant, given=[_above_tilted]),
)

_mirrored = _below_kl(
    "kl-mirrored", "kl(q‖p) is kl(1 − q‖1 − p)", equal(kl(1 - q, 1 - p), kl(q, p))
)

one_side = _from_kl(
    "kl-gives-one-side", "A bound on kl bounds kl⁺", kl_plus(q, p) <= c, kl_plus_from_kl.at(r=p)
)
interval = _from_kl(
    "kl-gives-interval",
    "A bound on kl(q‖p) puts p between the two kl inverses",
    And(kl_inv_lower(q, c) <= p, p <= kl_inv(q, c)),
    kl_inv_largest.at(),
    kl_inv_largest.at(q=1 - q, p=1 - p, given=[_mirrored]),
)
square = _from_kl(
    "kl-gives-square",
    "Pinsker's inequality: a bound c on kl(q‖p) gives 2(p − q)² ≤ c",
    2 * (p - q) ** 2 <= c,
    pinsker.at(when=_inside),
)
relative = _from_kl(
    "kl-gives-relative",
    "A bound c on kl(q‖p) gives (p − q)² ≤ 2c·max(p, q)",
    (p - q) ** 2 <= 2 * c * Max(p, q),
    kl_above_relative.at(when=And(_inside, q <= p)),
    _below_kl(
        "kl-above-relative-below",
        "For p < q, kl(q‖p) is at least (p − q)²/(2q)",
        kl(q, p) >= (p - q) ** 2 / (2 * q),
        p < q,
    ),
)
_above_gap = _below_kl(
    "kl-above-root-gap",
    "For q ≤ p, kl(q‖p) is at least (√(p − q/2) − √(q/2))²",
    kl(q, p) >= _gap**2,
    q <= p,
)
mixed_rate = _from_kl(
    "kl-gives-mixed-rate",
    "A bound c on kl(q‖p) gives p ≤ q + c + √(2qc)",
    p <= q + c + sqrt(2 * q * c),
    Arith(
        p <= q + c + sqrt(2 * q * c),
        when=q < p,
        given=[Arith(_gap**2 <= c, when=q < p, given=[_above_gap])],
    ),
)
linear = _from_kl(
    "kl-gives-linear",
    "A bound c on kl(q‖p) gives p ≤ (λq + c)/(1 − exp(−λ)), for every λ",
    p <= (lambda_ * q + c) / (1 - exp(-lambda_)),
    _tilted.at(),
    exp_above_tangent.at(x=-lambda_ * q - c),
)
bretagnolle_huber = _from_kl(
    "kl-gives-bretagnolle-huber",
    "Bretagnolle and Huber's inequality: a bound c on kl(q‖p) gives (p − q)² ≤ 1 − exp(−c)",
    (p - q) ** 2 <= 1 - exp(-c),
)

# The simplest come first.
RELAXATIONS = (square, relative, mixed_rate, linear, _tilted, bretagnolle_huber)
