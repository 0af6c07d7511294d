"""A weighted set of margins, and the mean of a loss over it: quickly, or proven from above."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb
from sympy import Expr, Le, Lt

from pacmargin.numerics.arrays import array_function
from pacmargin.numerics.balls import compile_exact
from pacmargin.numerics.bernoulli import Floats, real_array
from pacmargin.numerics.numbers import ONE, ZERO, Number, ends, number
from pacmargin.numerics.precision import working_precision
from pacmargin.numerics.refinement import Point, needs_quadrature, numbers_at
from pacmargin.runtime.errors import InputError
from pacmargin.theory.functions import Phibar, cone_loss, indicator
from pacmargin.theory.symbols import margin

_ROUNDING = 1e-12  # how far beyond ±1 a computed cosine may be
_CHUNK = 2**18
_PROVEN_POINTS, _PROVEN_INTEGRALS = 20_000, 300


@dataclass(frozen=True)
class Sample:
    """Distinct margins in ascending order, with how many rows have each."""

    points: Floats
    counts: Floats
    zero_rows: float  # their loss is 1
    size: float

    @classmethod
    def read(cls, margins: Any, weights: Any) -> "Sample":
        values = real_array(margins, "margins").astype(np.float64, copy=False)
        if values.ndim != 1 or not values.size:
            raise InputError(f"margins has shape {values.shape}; expected a list of numbers")
        zero = values == -np.inf
        if (bad := ~(zero | (np.abs(values) <= 1 + _ROUNDING))).any():
            raise InputError(
                f"margins[{bad.argmax()}] is {values[bad.argmax()]}; expected a normalised margin "
                "in [-1, 1], or -inf for a zero row"
            )
        counts = np.ones(values.size) if weights is None else real_array(weights, "weights") * 1.0
        if counts.shape != values.shape:
            raise InputError(f"weights has shape {counts.shape}; expected {values.shape}")
        counts = counts.astype(np.float64, copy=False)
        if not ((counts >= 0).all() and (counts % 1 == 0).all() and 0 < counts.sum() < 2**53):
            raise InputError("weights must count rows: integers ≥ 0, with a sum from 1 to 2^53")
        kept = ~zero & (counts > 0)
        points, places = np.unique(values[kept].clip(-1, 1), return_inverse=True)
        merged = np.bincount(places, counts[kept], points.size).astype(np.float64)
        return cls(points, merged, float(counts[zero].sum()), float(counts.sum()))

    def sketch(self, bins: int) -> "Sample":
        """Nearby margins merged at their mean. A bin is light, and narrow on a log scale."""
        if self.points.size <= 2 * bins:
            return self
        weight = np.floor(np.cumsum(self.counts) / self.size * bins)
        scale = np.floor(np.log(np.maximum(np.abs(self.points), 1e-300)) * bins / 32)
        starts = _starts(weight, scale, np.sign(self.points))
        counts = np.add.reduceat(self.counts, starts)
        means = np.add.reduceat(self.counts * self.points, starts) / counts
        return Sample(means.clip(-1, 1), counts, self.zero_rows, self.size)

    def mean(self, loss: Expr, values: Mapping[str, Any]) -> Floats:
        """The mean loss in float64, for values that broadcast."""
        columns = {name: np.asarray(x)[..., None] for name, x in values.items()}
        shape = np.broadcast_shapes(*(np.shape(x) for x in values.values()))
        total, step = np.full(shape, self.zero_rows), max(_CHUNK // int(np.prod(shape)), 1)
        for start in range(0, self.points.size, step):
            points, counts = self.points[start : start + step], self.counts[start : start + step]
            total += array_function(loss)(margin=points, **columns) @ counts
        return np.asarray(np.minimum(total / self.size, 1.0))

    def mean_from_above(self, loss: Expr, point: Point, rough: Mapping[str, float]) -> Number:
        """An exact number that is proven not to be below the mean loss."""
        costly = needs_quadrature(loss)
        limit = _PROVEN_INTEGRALS if costly else _PROVEN_POINTS
        starts = np.arange(self.points.size)
        if _falls_with_margin(loss) and (self.points.size > limit or isinstance(loss, indicator)):
            starts = self._runs(loss, rough, limit)
        counts, node = np.add.reduceat(self.counts, starts), compile_exact(loss)
        charged = self.points[starts]
        if is_threshold(loss):  # the float 0.1 is above 1/10, but must tie with γ = 0.1
            charged = np.nextafter(charged, -1)
        with working_precision(30 if costly else 96):
            at = numbers_at(point)
            losses = [node(at | {"margin": number(x)}) for x in charged.tolist()]
        with working_precision(96):
            total = sum((int(c) * x for c, x in zip(counts, losses, strict=True)), ZERO)
            upper = ends((total + int(self.zero_rows)) / int(self.size))[1]
            return upper if not isinstance(upper, arb) or upper < 1 else ONE

    def _runs(self, loss: Expr, rough: Mapping[str, float], limit: int) -> Any:
        """Runs of margins to charge at their lowest, each with about the same excess."""
        if not self.points.size:
            return np.arange(0)
        known = self.points[
            :: self.points.size // (50 * limit) + 1 if needs_quadrature(loss) else 1
        ]
        losses = np.interp(self.points, known, array_function(loss)(margin=known, **rough))
        length = np.cumsum(np.sqrt(self.counts * np.abs(np.diff(losses, prepend=losses[0]))))
        return _starts(np.floor(length / (length[-1] or 1) * limit))


def _starts(*labels: Floats) -> Any:
    changes = np.any([label[1:] != label[:-1] for label in labels], axis=0)
    return np.flatnonzero(np.concatenate([[True], changes]))


def is_threshold(loss: Expr) -> bool:
    """Whether the loss is 1 up to some margin and 0 beyond."""
    event = loss.args[0] if isinstance(loss, indicator) else None
    return isinstance(event, Le | Lt) and event.lhs == margin and not event.rhs.has(margin)


def _falls_with_margin(loss: Expr) -> bool:
    if isinstance(loss, Phibar):
        return bool(loss.args[0].diff(margin).is_nonnegative)
    if isinstance(loss, cone_loss):
        return bool(loss.args[1] == margin and loss.count(margin) == 1)
    return is_threshold(loss)
