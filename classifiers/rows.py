"""Arithmetic on dense or sparse rows alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Rows = Any  # a two-dimensional array, or a CSR array without duplicate entries
Counts = NDArray[np.int64]


def dense(values: Any, dtype: Any = np.float64) -> NDArray[Any]:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, dtype)


def terms_per_row(rows: Rows) -> int:
    """The most terms that a dot product with one of `rows` can have."""
    return int(np.diff(rows.indptr).max(initial=0) if sparse.issparse(rows) else rows.shape[1])


def blocks(rows: Rows, size: int) -> Iterator[tuple[slice, Rows]]:
    """Runs of `size` rows in float64, each with its place."""
    for start in range(0, rows.shape[0], size):
        place = slice(start, min(start + size, rows.shape[0]))
        if sparse.issparse(rows):  # SciPy's slicing visits each entry twice
            starts = rows.indptr[start : place.stop + 1]
            part = slice(starts[0], starts[-1])
            entries = np.ascontiguousarray(rows.data[part]), rows.indices[part], starts - starts[0]
            block = sparse.csr_array(entries, (len(starts) - 1, rows.shape[1]))
        else:
            block = rows[place]
        yield place, block.astype(np.float64, copy=False)


def rounding(operations: int) -> float:
    """A bound on the relative error of so many float64 operations in a row, in any order.

    The textbook bound is k·u/(1 − k·u) with u = 2⁻⁵³.
    Twice k·u also covers products of errors, and the rounding of the error bound.
    """
    return operations * 2.0**-52
