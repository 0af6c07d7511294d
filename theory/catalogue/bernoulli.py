"""Inequalities for kl and its inverse, each named for what it concludes."""

from sympy import And, Expr, Min, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import lemma, real, shares
from pacmargin.theory.catalogue.variables import a, b, c, p, q, r, x, y
from pacmargin.theory.functions import kl, kl_inv, kl_plus
from pacmargin.theory.steps import Arith

kl_inv_attained, kl_inv_largest = axiom["def-kl-inv"], axiom["def-kl-inv-largest"]


def explicit(loss: Expr, budget: Expr) -> Expr:
    """McAllester's bound on kl_inv(loss, budget)."""
    return loss + sqrt(2) * sqrt(loss * budget) + 2 * budget


_inside = And(p > 0, p < 1)

pinsker = real(
    "pinsker",
    "Pinsker's inequality: kl(q‖p) is at least 2(p − q)²",
    kl(q, p) >= 2 * (p - q) ** 2,
    *shares(q),
    p > 0,
    p < 1,
)
kl_above_relative = real(
    "kl-above-relative",
    "For q ≤ p, kl(q‖p) is at least (p − q)²/(2p)",
    kl(q, p) >= (p - q) ** 2 / (2 * p),
    q >= 0,
    q <= p,
    p > 0,
    p < 1,
)
kl_rises_with_p = real(
    "kl-rises-with-p",
    "Above q, kl(q‖p) increases with p",
    kl(q, r) <= kl(q, p),
    q >= 0,
    q < r,
    r <= p,
    p < 1,
)
kl_falls_with_q = real(
    "kl-falls-with-q",
    "Below p, kl(q‖p) decreases with q",
    kl(r, p) <= kl(q, p),
    q >= 0,
    q <= r,
    r < p,
    p < 1,
)

kl_gives_root = lemma(
    "kl-gives-root",
    "A bound c on kl(q‖p) puts p within √(c/2) above q",
    p <= q + sqrt(c / 2),
    *shares(q, p),
    kl(q, p) <= c,
    by=[pinsker.at(when=_inside)],
)
kl_plus_from_kl = lemma(
    "kl-plus-from-kl",
    "A bound on kl(q‖p) bounds the one-sided kl at any smaller p",
    kl_plus(q, r) <= c,
    *shares(q, p),
    r <= p,
    kl(q, p) <= c,
    by=[kl_rises_with_p.at(when=And(q < r, p < 1))],
)
kl_plus_inverted = lemma(
    "kl-plus-inverted",
    "A bound c on the one-sided kl puts p below the kl inverse at c",
    p <= kl_inv(q, c),
    *shares(q),
    p <= 1,
    kl_plus(q, p) <= c,
    by=[kl_inv_attained.at(), kl_inv_largest.at(when=q < p)],
)

_inverse, _clipped = kl_inv(q, c), Min(1, r)
_falls = kl_falls_with_q.at(p=_inverse, when=And(r < _inverse, _inverse < 1))

kl_inv_increasing = lemma(
    "kl-inv-increasing",
    "The kl inverse increases with both arguments",
    _inverse <= kl_inv(_clipped, b),
    *shares(q),
    q <= r,
    c >= 0,
    c <= b,
    by=kl_inv_largest.at(
        q=_clipped, p=_inverse, c=b, when=r < _inverse, given=[kl_inv_attained.at(), _falls]
    ),
)

_share = Min(1, q)
_top, _attained = kl_inv(_share, c), kl_inv_attained.at(q=_share)

kl_inv_explicit = lemma(
    "kl-inv-explicit",
    "The kl inverse is at most q + √(2qc) + 2c",
    _top <= explicit(q, c),
    q >= 0,
    c >= 0,
    by=[
        _attained,
        kl_above_relative.at(q=_share, p=_top, when=And(_top > 0, _top < 1), given=[_attained]),
    ],
)
root_subadditive = lemma(
    "root-subadditive",
    "The root of a sum is at most the sum of the roots",
    sqrt(a) <= sqrt(x) + sqrt(y),
    a >= 0,
    x >= 0,
    y >= 0,
    a <= x + y,
)
explicit_increasing = lemma(
    "explicit-increasing",
    "The explicit bound q + √(2qc) + 2c increases with q and c",
    explicit(q, c) <= explicit(r, b),
    q >= 0,
    q <= r,
    c >= 0,
    c <= b,
    by=Arith(sqrt(2) * sqrt(q * c) <= sqrt(2) * sqrt(r * b), given=[Arith(q * c <= r * b)]),
)
