"""Inequalities for kl and its inverse, each named for what it concludes."""

from sympy import And, Expr, Min, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import lemma, real
from pacmargin.theory.catalogue.variables import a, b, c, p, q, r, x, y
from pacmargin.theory.functions import kl, kl_inv, kl_plus
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith

kl_inv_attained, kl_inv_largest = axiom["def-kl-inv"], axiom["def-kl-inv-largest"]


def explicit(loss: Expr, budget: Expr) -> Expr:
    """McAllester's bound on kl_inv(loss, budget)."""
    return loss + sqrt(2) * sqrt(loss * budget) + 2 * budget


_shares = (q >= 0, q <= 1, p >= 0, p <= 1)
_inside = And(p > 0, p < 1)

pinsker = real(
    "pinsker",
    "Pinsker's inequality: kl(q‖p) is at least 2(p − q)²",
    kl(q, p) >= 2 * (p - q) ** 2,
    q >= 0,
    q <= 1,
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
    *_shares,
    kl(q, p) <= c,
    by=[pinsker.at(when=_inside)],
)
kl_plus_from_kl = lemma(
    "kl-plus-from-kl",
    "A bound on kl(q‖p) bounds the one-sided kl at any smaller p",
    kl_plus(q, r) <= c,
    *_shares,
    r <= p,
    kl(q, p) <= c,
    by=[kl_rises_with_p.at(when=And(q < r, p < 1))],
)
kl_plus_inverted = lemma(
    "kl-plus-inverted",
    "A bound c on the one-sided kl puts p below the kl inverse at c",
    p <= kl_inv(q, c),
    q >= 0,
    q <= 1,
    p <= 1,
    kl_plus(q, p) <= c,
    by=[kl_inv_attained.at(), kl_inv_largest.at(when=q < p)],
)


def _kl_inv_increasing() -> Statement:
    low, clipped = kl_inv(q, c), Min(1, r)
    attained = kl_inv_attained.at()
    beyond = And(r < low, low < 1)
    falls = kl_falls_with_q.at(p=low, when=beyond)
    return lemma(
        "kl-inv-increasing",
        "The kl inverse increases with both arguments",
        low <= kl_inv(clipped, b),
        q >= 0,
        q <= 1,
        q <= r,
        c >= 0,
        c <= b,
        by=[
            kl_inv_attained.at(q=clipped, c=b),
            kl_inv_largest.at(q=clipped, p=low, c=b, when=r < low, given=[attained, falls]),
        ],
    )


def _kl_inv_explicit() -> Statement:
    top, clipped = kl_inv(Min(1, q), c), Min(1, q)
    solved = lemma(
        "quadratic-solved",
        "(p − q)² ≤ 2cp gives p ≤ q + √(2qc) + 2c",
        p <= explicit(q, c),
        q >= 0,
        c >= 0,
        (p - q) ** 2 <= 2 * p * c,
    )
    attained = kl_inv_attained.at(q=clipped)
    relative = kl_above_relative.at(q=clipped, p=top, when=And(top > 0, top < 1), given=[attained])
    return lemma(
        "kl-inv-explicit",
        "The kl inverse is at most q + √(2qc) + 2c",
        top <= explicit(q, c),
        q >= 0,
        c >= 0,
        by=[solved.at(p=top, when=q <= 1, given=[attained, relative])],
    )


kl_inv_increasing = _kl_inv_increasing()
kl_inv_explicit = _kl_inv_explicit()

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
    by=[Arith(sqrt(2) * sqrt(q * c) <= sqrt(2) * sqrt(r * b), given=[Arith(q * c <= r * b)])],
)
