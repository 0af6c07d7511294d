"""The usual shapes of statements, and the inequalities between real numbers that many proofs use.

Each inequality is named for what it concludes.
"""

from dataclasses import replace
from typing import Any

from sympy import Basic, Expr, Le, exp, log, oo, pi, sqrt

from pacmargin.theory.catalogue.sources import FINITE_KL
from pacmargin.theory.catalogue.variables import c, x, y
from pacmargin.theory.functions import Phibar
from pacmargin.theory.risks import equal
from pacmargin.theory.statements import Proof, Statement
from pacmargin.theory.steps import RealInequality
from pacmargin.theory.symbols import delta
from pacmargin.theory.terms import Divergence, P, Q

finite = Divergence(Q, P) < oo


def below(left: Expr, right: Expr) -> Basic:
    """left ≤ right, for long sides, which SymPy would take a while to fail to compare."""
    return Le(left, right, evaluate=False)


def shares(*values: Expr) -> list[Basic]:
    """That each value lies in [0, 1]."""
    return [limit for value in values for limit in (value >= 0, value <= 1)]


def real(name: str, title: str, conclusion: Basic, *hypotheses: Basic) -> Statement:
    """A lemma for the inequality prover."""
    return lemma(name, title, conclusion, *hypotheses, by=RealInequality())


def lemma(
    name: str, title: str, conclusion: Basic, *hypotheses: Basic, by: Proof = ()
) -> Statement:
    """A lemma that follows by arithmetic from the steps `by`."""
    return Statement(name, title=title, conclusion=conclusion, hypotheses=hypotheses, proof=by)


def bound(name: str, conclusion: Basic, *hypotheses: Basic, **details: Any) -> Statement:
    """With probability 1 − δ, for δ < 1, and for all Q at once unless `uniform` says otherwise."""
    note = FINITE_KL if finite in hypotheses else ""
    details = {"failure": delta, "uniform": [Q], "note": note} | details
    stated = hypotheses if (delta < 1) in hypotheses else (delta < 1, *hypotheses)
    return Statement(name, conclusion=conclusion, hypotheses=stated, **details)


def repaired(printed: Statement, **changes: Any) -> Statement:
    """The statement that a refuted one names as its repair."""
    assert printed.repair
    return replace(printed, id=printed.repair, note="", repair=None, erratum=None, **changes)


log_increasing = real(
    "log-increasing", "The logarithm is increasing", log(x) <= log(y), x > 0, x <= y
)
log_strictly_increasing = lemma(
    "log-strictly-increasing", "The logarithm is strictly increasing", log(x) < log(y), x > 0, x < y
)
log_below_tangent = real(
    "log-below-tangent", "The logarithm lies below its tangent at 1", log(x) <= x - 1, x > 0
)
exp_increasing = real("exp-increasing", "The exponential is increasing", exp(x) <= exp(y), x <= y)
exp_of_sum = real(
    "exp-of-sum",
    "The exponential of a sum is the product of the exponentials",
    equal(exp(c), exp(x) * exp(y)),
    equal(c, x + y),
)
tail_decreasing = real(
    "tail-decreasing", "The normal tail is decreasing", Phibar(y) <= Phibar(x), x <= y
)
tail_strictly_decreasing = real(
    "tail-strictly-decreasing",
    "The normal tail is strictly decreasing",
    Phibar(y) < Phibar(x),
    x < y,
)
tail_reflected = real(
    "tail-reflected", "The normal tails at x and −x add up to 1", equal(Phibar(x) + Phibar(-x), 1)
)
tail_below_gaussian = real(
    "tail-below-gaussian",
    "For x ≥ 0, the normal tail is at most exp(−x²/2)",
    Phibar(x) <= exp(-(x**2) / 2),
    x >= 0,
)
tail_below_mills = real(
    "tail-below-mills",
    "The normal tail is at most the density divided by x",
    Phibar(x) <= exp(-(x**2) / 2) / (x * sqrt(2 * pi)),
    x > 0,
)
