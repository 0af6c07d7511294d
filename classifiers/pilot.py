"""Feature maps learned from a pilot split, which the bound then leaves out.

Everything that shapes the feature space comes from the pilot rows alone: the scaler, the means
that fill gaps, the vocabulary of a categorical column, and the width of sparse input.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pacmargin.classifiers.inputs import checked_rows
from pacmargin.classifiers.rows import Counts, Rows
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.errors import InputError

MAX_CATEGORIES = 100
# Scaled values are clipped here, since the solvers stall or overflow on wild ones.
MAX_SCALED = 1000.0
MAX_UNSCALED = 1e30
_FRACTIONAL = ("floating", "mixed-integer-float", "decimal")


def default_pilot_size(rows: int) -> int:
    return min(max(rows // 20, 20), 500, max(rows // 4, 1))


@dataclass(frozen=True)
class Columns:
    """Numeric columns, and categorical ones as text."""

    numbers: Rows
    categories: list[Any]

    @classmethod
    def of(cls, X: Any, categorical: list[int], allow_gaps: bool = False) -> "Columns":
        if not categorical:
            return cls(checked_rows(X, allow_gaps=allow_gaps), [])
        frame = pd.DataFrame(X)
        numeric = [place for place in range(frame.shape[1]) if place not in categorical]
        numbers = np.empty((len(frame), 0))
        if numeric:
            numbers = checked_rows(frame.iloc[:, numeric], allow_gaps=allow_gaps)
        for place in categorical:
            missing = np.flatnonzero(frame.iloc[:, place].isna())
            if len(missing) and not allow_gaps:
                raise InputError(
                    f"X has no value in row {missing[0]} (from 0), column "
                    f"{frame.columns[place]!r}; fill it with a category such as 'missing'"
                )
        return cls(numbers, [_texts(frame.iloc[:, place]) for place in categorical])

    def take(self, rows: Counts) -> "Columns":
        return Columns(self.numbers[rows], [column[rows] for column in self.categories])


def categorical_columns(X: Any) -> list[int]:
    if not isinstance(X, pd.DataFrame):
        return []
    for name, column in X.items():
        if column.dtype.kind in "mM":
            raise InputError(f"column {name!r} holds times; convert it to numbers or drop it")
        if column.dtype == object and pd.api.types.infer_dtype(column) in _FRACTIONAL:
            raise InputError(
                f"column {name!r} holds numbers as objects; say what they are with "
                "astype(float) or astype('category')"
            )
    return [i for i, dtype in enumerate(X.dtypes) if not pd.api.types.is_numeric_dtype(dtype)]


class DenseMap:
    """Standardises numbers, and gives each category of the pilot a coordinate, with one more for
    all others."""

    def __init__(self, pilot: Columns) -> None:
        numbers = pilot.numbers.astype(np.float64)
        numbers[:, np.isnan(numbers).all(axis=0)] = 0
        unit = _or_one(np.nanmax(np.abs(numbers), axis=0))  # keeps the squares in range
        self.centre = np.nanmean(numbers / unit, axis=0) * unit
        spread = np.nanstd(numbers / unit, axis=0)
        self.scale = np.where(spread > 1e-12, spread, 1.0) * unit
        self.vocabularies = [_vocabulary(column) for column in pilot.categories]

    def __call__(self, table: Columns) -> Rows:
        numbers = table.numbers
        if sparse.issparse(numbers):
            raise InputError("X is sparse, but the model was fitted on dense rows; pass those")
        sizes = [numbers.shape[1], *(len(words) + 1 for words in self.vocabularies)]
        mapped = np.zeros((len(numbers), sum(sizes)))
        scaled = mapped[:, : sizes[0]]
        with np.errstate(over="ignore"):
            np.divide(np.subtract(numbers, self.centre, out=scaled), self.scale, out=scaled)
        scaled[np.isnan(scaled)] = 0  # a gap stands for the pilot's mean
        starts = np.cumsum(sizes)
        for start, words, column in zip(starts, self.vocabularies, table.categories, strict=False):
            # get_indexer gives −1 for a stranger, which lands on the first coordinate.
            mapped[np.arange(len(column)), start + 1 + words.get_indexer(column)] = 1
        return np.clip(mapped, -MAX_SCALED, MAX_SCALED, out=mapped)


class SparseMap:
    """Divides each column by its largest size in the pilot, which keeps the zeros.

    Without a stated `width`, the columns outside the pilot's first and last are summed into one.
    """

    def __init__(self, pilot: Columns, width: int | None) -> None:
        used = pilot.numbers.data != 0
        columns, values = pilot.numbers.indices[used], pilot.numbers.data[used]
        self.first = int(columns.min()) if len(columns) and not width else 0
        self.width = width or int(columns.max(initial=-1)) - self.first + 2
        largest = np.zeros(self.width)
        columns = columns - self.first
        np.fmax.at(largest, columns, np.abs(values))
        self.scale = _or_one(largest)
        totals = np.bincount(columns, np.nan_to_num(values) / self.scale[columns], self.width)
        known = pilot.numbers.shape[0] - np.bincount(columns, np.isnan(values), self.width)
        self.means = totals / _or_one(known)

    def __call__(self, table: Columns) -> Rows:
        rows, last = sparse.csr_array(table.numbers), self.width - 1
        columns = rows.indices.astype(np.int64) - self.first
        columns[(columns < 0) | (columns > last)] = last
        with np.errstate(over="ignore"):
            entries = np.clip(rows.data / self.scale[columns], -MAX_SCALED, MAX_SCALED)
        if (gaps := np.isnan(entries)).any():
            entries[gaps] = self.means[columns[gaps]]
        mapped = sparse.csr_array((entries, columns, rows.indptr), (rows.shape[0], self.width))
        return with_small_indices(checked_rows(mapped))


class IdentityMap:
    """For features that the user has scaled by ranges fixed in advance."""

    def __init__(self, width: int | None) -> None:
        self.width = width

    def __call__(self, table: Columns) -> Rows:
        rows = table.numbers.astype(np.float64, copy=False)
        if np.isnan(rows.max()):
            raise InputError("pilot_size is 0, but missing numbers are filled from pilot rows")
        if max(rows.max(), -rows.min()) > MAX_UNSCALED:
            raise InputError(f"pilot_size is 0, so X must be scaled; it exceeds {MAX_UNSCALED:g}")
        if self.width is None:
            return rows
        rows = sparse.csr_array(rows)
        parts = (rows.data, rows.indices, rows.indptr)
        return with_small_indices(sparse.csr_array(parts, shape=(rows.shape[0], self.width)))


def learn_map(pilot: Columns, width: int | None) -> DenseMap | SparseMap | IdentityMap:
    """`width` is the number of columns of sparse input, if the user has stated it."""
    is_sparse = sparse.issparse(pilot.numbers)
    if pilot.numbers.shape[0]:
        return SparseMap(pilot, width) if is_sparse else DenseMap(pilot)
    if pilot.categories:
        raise InputError("pilot_size is 0, but categorical columns need pilot rows")
    if is_sparse and width is None:
        raise InputError("pilot_size is 0, so sparse input needs n_features, known in advance")
    return IdentityMap(width if is_sparse else None)


def with_small_indices(rows: Rows) -> Rows:
    """libsvm and liblinear take 32-bit indices only."""
    if max(rows.nnz, *rows.shape) >= 2**31:
        raise InputError(f"X has shape {rows.shape} and {rows.nnz:,} entries; the limit is 2³¹")
    parts = (rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32))
    return sparse.csr_array(parts, shape=rows.shape)


def _texts(column: pd.Series) -> Any:
    """Gaps, however pandas spells them, are one more category."""
    return column.astype(str).where(column.notna(), "").to_numpy()


def _vocabulary(column: Any) -> pd.Index:
    words, counts = np.unique(column.astype(object), return_counts=True)
    return pd.Index(words[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]], dtype=object)


def _or_one(sizes: Floats) -> Floats:
    return np.where(sizes > 0, sizes, 1.0)
