"""A bound on a set of margins: proven at given parameters, or at the best that a search finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq
from sympy import Expr, Tuple

from pacmargin.kernel.balls.numbers import ONE, Number, ends, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.numerics.balls import compile_exact
from pacmargin.numerics.conditions import is_lattice, with_conditions_checked
from pacmargin.numerics.formulas import Formula, formula, names_in, statement_of
from pacmargin.numerics.margins import Margins, loss_at
from pacmargin.numerics.refinement import (
    Point,
    floats_at,
    narrow,
    needs_quadrature,
    numbers_at,
    read_point,
)
from pacmargin.numerics.rounding import decimal_up, float_up, upper_end
from pacmargin.numerics.search import search
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.progress import progress
from pacmargin.theory.posteriors import GAUSSIAN
from pacmargin.theory.symbols import margin

_PROVEN_POINTS, _PROVEN_INTEGRALS = 20_000, 300
_LOSS_BITS, _INTEGRAL_BITS, _SUM_BITS = 64, 24, 192
_LEAST_MEAN = fmpq(1, 2**1074)


@dataclass(frozen=True, repr=False)
class Optimum:
    """`bound` is proven, and rounded up, at `parameters` and the empirical loss `er_S`."""

    statement: str
    bound: float
    parameters: Mapping[str, float | Fraction]
    er_S: float
    assumed: tuple[str, ...]

    @property
    def vacuous(self) -> bool:
        return self.bound >= 1

    def __repr__(self) -> str:
        place = "".join(f", {name}={value}" for name, value in self.parameters.items())
        bound = "1 (vacuous)" if self.vacuous else decimal_up(self.bound, 6)
        return f"<Optimum of {self.statement}: {bound}{place}>"


def optimise(
    source: Any, margins: Any, values: Mapping[Any, Any] | None = None, *, weights: Any = None
) -> Optimum:
    """Minimise a statement's bound over the parameters, such as μ, for which it holds uniformly.

    `margins` are y⟨ŵ,x⟩/‖x‖, with −inf for a zero row, and `weights` count the rows that have
    each. `values` gives δ, d and whatever must be fixed before the sample. The bound is on the
    statement's own risk: for Theorem 3.1, that of the Gibbs classifier. It may have several
    local minima, so the whole range of μ is scanned.
    """
    statement = statement_of(source)
    if statement.bound is None or statement.bound.loss is None:
        raise InputError(f"{statement.id} is no bound in terms of margins; try jw-thm-3.1")
    sample, point = Margins.read(margins, weights), read_point(values)
    if "er_S" in point or point.setdefault("n", number(sample.n)) != number(sample.n):
        raise InputError("er_S and n come from the margins; leave them out of values")
    bound = formula(statement)
    free = [x for x in bound.uniform if x not in point and bound.parameters[x].can_be_searched]
    if fixed := bound.parameters.keys() - point.keys() - set(free):
        raise InputError(f"{statement.id} needs a value for {min(fixed)}, fixed before the sample")
    bound.check_names([*point, *free, "er_S"], also=names_in(bound.loss) - {"margin"})
    if "d" in names_in(bound.loss) and type(point["d"]) is float:
        raise InputError(f"d is inf; {statement.id} needs a finite dimension")

    sample = Margins.merged(sample.values, sample.weights) if weights is None else sample
    searched = with_conditions_checked(bound, point)
    found = search(searched, sample, [floats_at(point)], free, polish=True).parameters
    point |= read_point(found)
    value, er_S = proven_bound(bound, _charged(sample, bound, floats_at(point)), point)
    # A point of a grid such as the multiples of 1/n is no float.
    exact = bound.threshold if any(map(is_lattice, bound.conditions)) else None
    parameters = {name: x if name == exact else float(x) for name, x in found.items()}
    assumed = bound.assumptions([*point, "er_S"])
    return Optimum(statement.id, float_up(value), parameters, float_up(er_S), assumed)


def _charged(sample: Margins, bound: Formula, values: Mapping[str, float]) -> Margins:
    """The margins at which the loss is proven: lower ones, and fewer if there are many."""
    most = _PROVEN_INTEGRALS if needs_quadrature(bound.loss) else _PROVEN_POINTS
    if bound.threshold:  # the float 0.1 is above 1/10, but must tie with a threshold of 0.1
        sample = Margins(np.nextafter(sample.values, -np.inf), sample.weights)
    elif sample.values.size <= most or not _falls_with_margin(bound.loss):
        return sample
    return sample.lowered(loss_at(bound.loss, values), lambda means: False, 2 * most)


def _falls_with_margin(loss: Expr) -> bool:
    found = GAUSSIAN.parameters(loss)
    return bool(found and found[0].is_nonnegative and not Tuple(*found).has(margin))


def proven_bound(
    bound: Formula, margins: Margins, point: Point, *, with_slack: bool = False
) -> tuple[Number, Number]:
    """Exact numbers that are not below the bound and the mean loss, and not above 1.

    The bound must grow with er_S. Slack leaves room for another release to enclose the same
    losses less tightly.
    """
    bound = with_conditions_checked(bound, point)
    losses = _enclosed_losses(bound.loss, margins.finite.tolist(), point)
    counts = margins.weights[margins.first_finite :].tolist()
    with working_precision(_SUM_BITS):
        total = sum(int(count) * loss for count, loss in zip(counts, losses, strict=True))
        mean = (total + number(margins.zero_rows)) / margins.n
        if with_slack and type(mean) is arb:
            mean += 2 * mean.rad()
        # The floor keeps a loss of e^(−10²⁰) from becoming a fraction of that length.
        er_S = mean if mean == 0 else min(max(ends(mean)[1], _LEAST_MEAN), ONE)
    point = point | {"er_S": er_S}
    value = narrow(with_conditions_checked(bound, point).node, point, _SUM_BITS)
    return min(upper_end(value), ONE), er_S


def _enclosed_losses(loss: Expr, margins: list[Any], point: Point) -> list[Number]:
    def enclosed(margins: list[Any], bits: int) -> list[Number]:
        with working_precision(bits):
            node, at = compile_exact(loss), numbers_at(point)
            return [node(at | {"margin": number(x)}) for x in margins]

    if not needs_quadrature(loss):
        return enclosed(margins, _LOSS_BITS)
    losses = []
    with progress("Enclosing the losses", len(margins)) as advance:
        for value in margins:
            losses += enclosed([value], _INTEGRAL_BITS)
            advance(1)
    return losses
