"""A sample's normalised margins y⟨w,x⟩/(‖w‖‖x‖), and a sketch of them.

A margin of −∞ marks a row whose feature vector is 0. Such a row has loss 1 in every bound.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacmargin.classifiers.space import Dimension, FeatureSpace

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

BINS_PER_OCTAVE = 12
MAX_BINS_PER_SIGN = 400


@dataclass(frozen=True)
class Sketch:
    """A few hundred weighted margins with nearly the sample's mean loss. It guides the search."""

    points: Floats
    weights: Floats
    lost: float  # the share of rows at −∞


class Margins:
    """Sorted lower bounds on the margins of a sample, in a space of `dimension` coordinates."""

    def __init__(
        self, values: NDArray[Any], dimension: Dimension, space: FeatureSpace | None = None
    ) -> None:
        self.values: Floats = np.sort(np.asarray(values, dtype=np.float64))
        self.dimension = dimension
        self.space = space

    @property
    def n(self) -> int:
        return len(self.values)

    def count_up_to(self, threshold: float) -> int:
        return int(np.searchsorted(self.values, threshold, side="right"))

    @property
    def training_error(self) -> float:
        return self.count_up_to(0.0) / self.n

    @property
    def finite(self) -> Floats:
        return self.values[self.count_up_to(-np.inf) :]

    @property
    def unsketched(self) -> Sketch:
        """The whole sample, in the form of a sketch."""
        finite = self.finite
        return Sketch(finite, np.full(len(finite), 1 / self.n), 1 - len(finite) / self.n)

    @cached_property
    def sketch(self) -> Sketch:
        """Means over bins of equal width in ln|margin|, the scale on which the losses vary."""
        finite = self.finite
        below, above = -_log_edges(-finite[finite < 0][::-1]), _log_edges(finite[finite > 0])
        edges = np.concatenate([below, above, np.array([-np.inf, -np.finfo(float).tiny, 0])])
        starts = np.unique(np.searchsorted(finite, edges, side="right"))
        starts = starts[starts < len(finite)]
        counts = np.diff(starts, append=len(finite))
        points = np.clip(np.add.reduceat(finite, starts) / counts, -1, 1)
        return Sketch(points, counts / self.n, 1 - len(finite) / self.n)


def _log_edges(ascending: Floats) -> Floats:
    if not len(ascending):
        return ascending
    low, high = np.log2(ascending[[0, -1]])
    bins = min(int((high - low) * BINS_PER_OCTAVE) + 1, MAX_BINS_PER_SIGN)
    return np.exp2(np.linspace(low, high, bins + 1))
