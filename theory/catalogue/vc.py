"""The VC bound, and Jin & Wang's way back to it."""

from collections.abc import Callable

from sympy import Abs, Basic, Expr, Rational, exp, log, pi, sqrt

from pacmargin.theory.catalogue.bernoulli import kl_gives_root
from pacmargin.theory.catalogue.gaussians import gaussian_loss
from pacmargin.theory.catalogue.jin_wang import fixed_length
from pacmargin.theory.catalogue.lemmas import (
    bound,
    lemma,
    log_increasing,
    real,
    repaired,
    tail_below_mills,
    tail_decreasing,
)
from pacmargin.theory.catalogue.sources import JIN_WANG
from pacmargin.theory.catalogue.variables import t, x
from pacmargin.theory.counterexamples import UnseenAtoms
from pacmargin.theory.functions import Phibar, log_plus
from pacmargin.theory.risks import at_most, confidence, dimension_term, error, gaussian, gibbs_error
from pacmargin.theory.steps import Arith, Average, Cited, Step
from pacmargin.theory.symbols import d, delta, mu, n
from pacmargin.theory.terms import D, Expect, S, score, unit_margin, w_hat


def _vc_bound(logarithm: Callable[[Expr], Expr]) -> Basic:
    return error(D) <= error(S) + sqrt((d * (1 + logarithm(2 * n / d)) + log(4 / delta)) / n)


equation_12 = bound(
    "jw-eq-12",
    _vc_bound(log),
    title="The VC bound",
    source=f"{JIN_WANG}, (12), after Vapnik",
    note="The bound needs d ≤ 2n, which is evidently understood. With ln⁺ it is unchanged there, "
    "and says nothing for larger d.",
    uniform=[w_hat],
    repair="jw-eq-12-repaired",
    erratum="condition",
    proof=UnseenAtoms({"n": 100, "d": 540, "delta": "0.05"}, atoms=540),
)
equation_12_repaired = repaired(equation_12, conclusion=_vc_bound(log_plus), proof=Cited())


def _in_band(width: Expr) -> Expr:
    return at_most(Abs(unit_margin), width)


_budget = (dimension_term + confidence) / n


def _banded_proof() -> list[Step]:
    wrong, loss = at_most(unit_margin, 0), Expect(gaussian, at_most(score, -t))
    closed, shifted = gaussian_loss.at(theta=-t), mu * unit_margin + t
    wrong_side = tail_decreasing.at(x=shifted, y=-t, when=unit_margin < -2 * t / mu)
    return [
        kl_gives_root.at(
            q=gibbs_error(S, gaussian, -t),
            p=gibbs_error(D, gaussian, -t),
            c=_budget,
            given=[fixed_length.at(theta=-t)],
        ),
        Average(S, loss <= wrong + Phibar(t), given=[closed]),
        Average(D, wrong <= loss + _in_band(2 * t / mu) + Phibar(t), given=[closed, wrong_side]),
    ]


banded = bound(
    "banded",
    error(D) <= error(S) + sqrt(_budget / 2) + 2 * Phibar(t) + Expect(D, _in_band(2 * t / mu)),
    mu > 0,
    title="The error of ŵ, up to the mass of a band around its boundary",
    uniform=[w_hat],
    proof=_banded_proof(),
)

_band = sqrt(log(n)) * d ** Rational(3, 2) / (4 * n**2)
_remainder = sqrt((d + log(n)) / n)
_main = (d * log(1 + 2 * n / d) + log(2 * (n + 1) / delta) / 2) / n
_length = 8 * n**2 / d ** Rational(3, 2)
_doubling = d * log(2) / (2 * n)
_half_budget = _budget.xreplace({mu: _length}) / 2

_fourth_power = real(
    "doubled-length",
    "ln(1 + 64x⁴) is at most ln(4) + 4·ln(1 + 2x)",
    log(1 + 64 * x**4) <= 2 * log(2) + 4 * log(1 + 2 * x),
    x > 0,
)
_main_term = lemma(
    "vc-main-term",
    "The margin bound's root, at μ² = 64n⁴/d³, is at most a VC term and a small one",
    sqrt(_half_budget) <= sqrt(_main) + sqrt(_doubling),
    delta < 1,
    by=[_fourth_power.at(x=n / d), log_increasing.at(x=(n + 1) / delta, y=2 * (n + 1) / delta)],
)
_constants = real(
    "vc-constants",
    "For x ≥ 6, ln(2)/2 + 2/(π·ln(x)²) is at most 9/16",
    log(2) / 2 + 2 / (pi * log(x) ** 2) <= Rational(9, 16),
    x >= 6,
)
_tails = 2 * Phibar(sqrt(log(n)))
_small_terms = lemma(
    "vc-small-terms",
    "The two small terms of the VC-like bound add up to at most ¾·√((d + ln n)/n)",
    sqrt(_doubling) + _tails <= 3 * _remainder / 4,
    n > 5,
    by=[
        Arith(
            _tails**2 / (log(n) / n) <= 2 / (pi * log(n) ** 2),
            given=[tail_below_mills.at(x=sqrt(log(n)))],
        ),
        _constants.at(x=n, why="Cauchy–Schwarz joins this to the line before."),
    ],
)

corollary_3_3 = bound(
    "jw-cor-3.3",
    error(D) <= error(S) + sqrt(_main) + _remainder,
    n > 5,
    delta < 1,
    delta > 2 * exp(-d / 8) * n ** Rational(-1, 8),
    Expect(D, _in_band(_band)) <= _remainder / 4,
    title="Almost the VC bound, from the margin bound",
    source=f"{JIN_WANG}, Corollary 3.3, (13) and (14)",
    note="The paper's proof is in a supplement that we do not have. The natural route applies "
    "Hoeffding's inequality to the band for all ŵ at once, which is not allowed. The route here "
    "avoids that step, and does not use the condition on δ.",
    uniform=[w_hat],
    quantities={"band": _band, "mass": _remainder / 4},
    proof=[
        banded.at(
            mu=_length,
            t=sqrt(log(n)),
            why="Fix μ in advance, so large that only the band of condition (14) "
            "separates ŵ from its posterior.",
        ),
        _main_term.at(why="The rest compares terms."),
        _small_terms.at(),
    ],
)
