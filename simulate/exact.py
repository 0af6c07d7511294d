"""Proven values for the simulator: exact rationals, and Arb's balls."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np
from flint import arb

from pacmargin.kernel.balls import binomial, functions
from pacmargin.kernel.balls.evaluation import Evaluator, applied, compiled
from pacmargin.kernel.balls.numbers import ZERO, Number, ends, hull, number, tidy
from pacmargin.kernel.terms import Term
from pacmargin.numerics.floats.intervals import ROUNDING, TINY
from pacmargin.simulate.checks import Array

BITS = 192


@lru_cache(maxsize=4096)
def meant(x: float) -> Fraction:
    """The fraction that a float stands for, such as 1/3 or 3/10. The order of floats is kept."""
    simple = Fraction(x).limit_denominator(10**6)
    return simple if float(simple) == x else Fraction(repr(x))


def complement(p: float) -> float:
    """1 − p to a few units in its last place. Near 1, floats would magnify the rounding of p."""
    return 1 - p if p <= 0.9 else float(1 - meant(p))


def as_counts(probabilities: Array) -> Array:
    """Whole numbers in proportion to them, if they are short decimals, shared evenly or not."""
    scaled = probabilities * (probabilities.size * 1e6)
    return np.rint(scaled) if np.allclose(scaled, np.rint(scaled), 1e-14, 0) else probabilities


def around(x: float, error: float = TINY) -> Number:
    """All that a computed float may stand for."""
    return arb(x, abs(x) * ROUNDING + error) if abs(x) < float("inf") else number(x)


@lru_cache(maxsize=1024)
def evaluator(term: Term) -> Evaluator:
    """The kernel's, to call inside `working_precision(BITS)`."""
    return compiled(term, _by_routine)


def _by_routine(term: Term) -> Evaluator | None:
    return applied(term, _ROUTINES[term.op], _by_routine) if term.op in _ROUTINES else None


def _kl(q: Number, p: Number) -> Number:
    """From the corners: at a large n, balls in its formula would be wider than its value."""
    (q0, q1), (p0, p1) = ends(q, 0, 1), ends(p, 0, 1)
    corners = hull(functions.kl(q0, p1), functions.kl(q1, p0))
    return corners if q1 < p0 or p1 < q0 else hull(ZERO, corners)


def _clopper_pearson(q: Number, n: Number, delta: Number) -> Number:
    """From the ends of q, at which trials with the same count of errors share the slow roots."""
    if type(delta) is arb:
        return binomial.clopper_pearson(q, n, delta)
    return hull(*(_binomial_root(tidy(end), n, delta) for end in ends(q, 0, 1)))


_binomial_root = lru_cache(1024)(binomial.clopper_pearson)
_ROUTINES: dict[str, Callable[..., Number]] = {
    "kl": _kl,
    "xi": lru_cache(16)(binomial.xi),
    "clopper_pearson": _clopper_pearson,
}
