"""A statement's bound on a classifier, compiled for the search (float64) and the proof (Arb)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb
from sympy import Basic, Expr

from pacmargin.classifiers.grid import Grid
from pacmargin.classifiers.margins import Floats
from pacmargin.classifiers.space import Dimension
from pacmargin.numerics.arrays import array_function
from pacmargin.numerics.balls import ball_function, compile_exact
from pacmargin.numerics.numbers import number
from pacmargin.numerics.precision import working_precision
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.runtime.progress import progress
from pacmargin.theory import symbols
from pacmargin.theory.catalogue import classifier_bound
from pacmargin.theory.functions import cone_loss, indicator
from pacmargin.theory.limits import at_infinite_dimension

PARAMETERS = (symbols.mu, symbols.theta, symbols.gamma, symbols.s)
LOSS_BITS, COSTLY_LOSS_BITS, VALUE_BITS = 64, 24, 192


@dataclass(frozen=True)
class Formula:
    """error ≤ `value`, where er_S is the sample mean of `loss`. Arguments go by symbol's name."""

    id: str = field(compare=False)  # several statements give the same formula
    dimension: Dimension
    fixed: tuple[str, ...]
    uniform: tuple[str, ...]
    _value: Expr
    _loss: Expr
    _conditions: tuple[Basic, ...]

    @property
    def is_costly(self) -> bool:
        """Whether each loss is an integral."""
        return bool(self._loss.has(cone_loss))

    @property
    def counts_rows(self) -> bool:
        """Whether the loss is 0 or 1."""
        return isinstance(self._loss, indicator)

    def loss(self, **values: Any) -> Floats:
        losses: Floats = array_function(self._loss)(d=float(self.dimension), **values)
        return losses

    def value(self, **values: Any) -> Floats:
        """NaN where it is undefined."""
        bounds: Floats = array_function(self._value)(d=float(self.dimension), **values)
        return bounds

    def proven_value(self, grid: Grid, values: Mapping[str, Fraction], spare: bool) -> Fraction:
        """An upper bound on `value`, capped at 1. `spare` adds the enclosures' widths once more."""
        exact = {name: number(x) for name, x in {**values, "d": self.dimension}.items()}
        self._require_conditions(exact)
        if self.is_costly and self.dimension == 1:
            self._require_margins_on_a_line(grid)
        losses = self._proven_losses(grid, exact)
        with working_precision(VALUE_BITS):
            total = sum((x * count for x, count in zip(losses, grid.counts, strict=True)), arb(0))
            # Every value grows with er_S, so the upper end of the mean loss is the worst case.
            mean = _upper_end((total + grid.lost) / grid.n, spare)
            return _upper_end(ball_function(self._value)(**exact, er_S=mean), spare)

    def _proven_losses(self, grid: Grid, exact: Mapping[str, Any]) -> list[Any]:
        loss = compile_exact(self._loss)
        if not self.is_costly:
            with working_precision(LOSS_BITS):
                return [loss({**exact, "margin": number(point)}) for point in grid.points]
        losses = []
        with progress("Enclosing the losses", len(grid.points)) as advance:
            for point in grid.points:
                with working_precision(COSTLY_LOSS_BITS):
                    losses.append(loss({**exact, "margin": number(point)}))
                advance(1)
        return losses

    def _require_margins_on_a_line(self, grid: Grid) -> None:
        """For d = 1 the cone's loss ignores θ, which is sound only for margins of ±1."""
        for point in grid.points:
            if -1 + Fraction(1, 10**6) < point <= 0:
                raise InputError(
                    f"{self.id} with d = 1 needs margins of ±1, or -inf for a zero row, "
                    f"but one is {float(point):g}"
                )

    def _require_conditions(self, exact: Mapping[str, Any]) -> None:
        with working_precision(VALUE_BITS):
            for condition in self._conditions:
                if compile_exact(condition)(exact) is not True:
                    names = sorted(symbol.name for symbol in condition.free_symbols)
                    given = ", ".join(f"{name} = {exact[name]!s:.40}" for name in names)
                    raise InputError(f"{self.id} needs {condition}, but {given}")


def _upper_end(ball: arb, spare: bool) -> Fraction:
    if ball.is_nan():
        raise UndecidedError("the bound has no enclosure at these parameters")
    end = (ball + 2 * ball.rad()).upper() if spare else ball.upper()
    if not end < 1:
        return Fraction(1)
    exact = end.max(arb(2) ** -1000).fmpq()
    return Fraction(int(exact.p), int(exact.q))


def formula(statement_id: str, dimension: Dimension) -> Formula:
    return Formula(statement_id, dimension, *_parts(statement_id, dimension == math.inf))


def applies(statement_id: str, dimension: Dimension) -> bool:
    """A loss that depends on d has no useful limit."""
    return dimension < math.inf or not _parts(statement_id, False)[3].has(symbols.d)


@cache
def _parts(
    statement_id: str, infinite: bool
) -> tuple[tuple[str, ...], tuple[str, ...], Expr, Expr, tuple[Basic, ...]]:
    if infinite and not applies(statement_id, math.inf):
        raise InputError(f"method {statement_id!r} needs a finite d, but d is inf; use 'best'")
    statement = classifier_bound(statement_id)
    assert statement.bound is not None
    assert statement.bound.loss is not None
    value, loss = statement.bound.value, statement.bound.loss
    used = [x for x in PARAMETERS if value.has(x) or loss.has(x)]
    # er_S is in [0, 1] by construction. At d = ∞, a condition on d is its being a dimension.
    skipped = [symbols.er_S, *([symbols.d] if infinite else [])]
    return (
        tuple(x.name for x in used if x not in statement.uniform),
        tuple(x.name for x in used if x in statement.uniform),
        at_infinite_dimension(value) if infinite else value,
        loss,
        tuple(c for c in statement.conditions if not any(c.free_symbols == {x} for x in skipped)),
    )
