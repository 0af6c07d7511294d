"""A conjectured budget: the c in kl(er_S(Q) ‖ er_D(Q)) ≤ c, for every Q = N(μŵ, I)."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from pacmargin.kernel.claims import Claim, D, S, d, n, w_hat
from pacmargin.kernel.sorts import CLASSIFIER, EXAMPLE, NONNEGATIVE, POSITIVE
from pacmargin.kernel.terms import Term, call, indicator, mean, substitute, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.simulate.grids import Grid
from pacmargin.simulate.margins.family import decades
from pacmargin.theory.ranges import Range, Scale
from pacmargin.theory.reading.claims import read_claim
from pacmargin.theory.reading.parts import has
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.sources import read

_MU, _DELTA = variable("mu", NONNEGATIVE), variable("delta", POSITIVE)
_VARIABLES = {x.name: x for x in (_MU, d, n, _DELTA)}
MUS = Range(Scale.PER_MARGIN, simulated=tuple(sorted({*decades(-4, 12, 4), *decades(-1, 4, 16)})))


def budget_name(source: Any) -> str:
    return read(source, _VARIABLES).read_as or str(source).strip()


def budget_reading(source: Any) -> Reading:
    """Theorem 3.1 with this budget in place of its own."""
    budget = read(source, _VARIABLES).formula
    for name in sorted({x.name for x in budget.free} - _VARIABLES.keys()):
        raise unknown_name("variable in the budget", name, _VARIABLES)
    budget = substitute(budget, {x: _VARIABLES[x.name] for x in budget.free})
    if _is_never_finite(budget):
        raise InputError("the budget has no finite value for any mu, d, n and delta tried")
    if _stays_with_n(budget):
        raise InputError(
            "the budget does not fall with n. It is the c in kl(er_S ‖ er_D) ≤ c, with the "
            "division by n included; for a bound B on n·kl, give (B)/n"
        )
    w, z = variable("w", CLASSIFIER), variable("z", EXAMPLE)
    posterior = call("gaussian", call("along", _MU, w_hat), 1)
    loss = mean(posterior, w, indicator(call("score", w, z) <= 0))
    conclusion = call("kl", mean(S, z, loss), mean(D, z, loss)) <= budget
    claim = Claim((), conclusion, _DELTA, (_MU, w_hat))
    return replace(read_claim(budget_name(source), claim), ranges={_MU.name: MUS})


def _is_never_finite(budget: Term) -> bool:
    sizes = np.geomspace(1, 1e12, 25).round()
    axes = np.ix_(np.array(MUS.simulated), sizes, sizes, np.array([1e-9, 1e-3, 0.05, 0.9]))
    found = array_function(budget)(**dict(zip(_VARIABLES, axes, strict=True)))
    return not has(budget, "sum") and not np.isfinite(found).any()  # floats give no sums


def _stays_with_n(budget: Term) -> bool:
    values = {"mu": ("1/8", "1", "100"), "d": ("50",), "delta": ("1/20",)}
    others = {name: list(map(Fraction, axis)) for name, axis in values.items()}
    few, many = (Grid({"n": [Fraction(x)], **others}).known(budget)[0] for x in (10**3, 10**12))
    # A small constant may be meant, but above 1 a budget says next to nothing.
    return bool(((many > 1) & (2 * many > few)).any() or ((many > 0) & (many >= few)).all())
