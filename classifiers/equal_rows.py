"""Finds the rows that are equal, in whatever form X has. −0.0 is 0.0, and NaN equals NaN."""

from collections.abc import Hashable, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import DBSCAN

from pacmargin.classifiers.inputs import as_pandas
from pacmargin.classifiers.rows import Rows

Hashes = NDArray[np.uint64]

BLOCK_ENTRIES, SMALL_ARRAY = 2**15, 1000
SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, whose multiples lie far apart
# Rounding makes a kernel's values differ between copies, in float32 by about a tenth of this.
KERNEL_TOLERANCE = 1e-6


def equal_rows(X: Any) -> Hashes:
    """A number for each row, which equal rows share. Others do with a chance of about 2⁻⁶⁴.
    If any rows of a matrix are equal, it is 0 for a row of zeros."""
    X = as_pandas(X)
    if sparse.issparse(X) and (X := _canonical(X)).nnz:
        hint = _hashes(np.where(np.diff(X.indptr), X.data.take(X.indptr[:-1], mode="clip"), 0))
    elif isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2 and X.size:
        hint = _hashes(X.iloc[:, 0] if isinstance(X, pd.DataFrame) else X[:, 0])
    else:
        return _hashes(X)
    # With most measurements, the first entry tells all rows apart.
    return hint if np.diff(np.sort(hint)).all() else _hashes(X)


def equal_kernel_rows(values: Rows) -> Hashes:
    """The same for rows of precomputed kernel values or distances, up to rounding."""
    sketch = values @ np.random.RandomState(0).normal(size=(values.shape[1], 8))
    sketch /= np.abs(sketch).max() or 1
    reach = KERNEL_TOLERANCE * np.median(np.linalg.norm(sketch, axis=1))
    clusters = DBSCAN(max(reach, 1e-100), min_samples=1, algorithm="kd_tree")
    return np.asarray(clusters.fit_predict(sketch) + 1, np.uint64)


def _hashes(X: Any) -> Hashes:
    if sparse.issparse(X):
        return _sparse_hashes(X)
    if isinstance(X, pd.DataFrame | Mapping):
        return _dense_hashes(np.column_stack([_hashes(column) for _, column in X.items()]))
    if hasattr(X, "__array__"):
        X = np.asarray(X)
        if X.dtype.kind in "biufmM":
            return _dense_hashes(X.reshape(len(X), -1))
        X = X.tolist()
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(_frozen(row), at) for at, row in enumerate(X, 1)], np.uint64)


def _dense_hashes(rows: NDArray[Any]) -> Hashes:
    weights = _mixed(np.arange(1, rows.shape[1] + 1)) | 1
    parts = np.array_split(rows, min(len(rows), rows.size // BLOCK_ENTRIES) + 1)
    return np.concatenate([_mixed(part) @ weights for part in parts])


def _canonical(X: Any) -> Rows:
    rows = sparse.csr_array(X)
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows


def _sparse_hashes(X: Any) -> Hashes:
    rows = _canonical(X)
    totals = np.zeros(rows.nnz + 1, np.uint64)
    for start in range(0, rows.nnz, BLOCK_ENTRIES):  # blocks stay in the processor's cache
        part = slice(start, start + BLOCK_ENTRIES)
        places = (rows.indices[part].astype(np.uint64) + 1) * SCATTER
        totals[1:][part] = _mixed(_bits(rows.data[part]) + places)
    np.cumsum(totals, out=totals)
    return np.asarray(np.diff(totals[rows.indptr]))


def _bits(values: NDArray[Any]) -> Hashes:
    """The same for equal entries."""
    if values.dtype.kind != "f":
        return values.astype(np.uint64, copy=False)
    floats = np.add(values, 0.0, dtype=np.float64)
    floats[np.isnan(floats)] = np.nan
    return np.asarray(floats.view(np.uint64))


def _mixed(values: NDArray[Any]) -> Hashes:
    """A well-spread hash of each entry."""
    return np.asarray(pd.util.hash_array(_bits(values).ravel())).reshape(values.shape)


def _frozen(value: Any) -> Hashable:
    """A stand-in that can be hashed, and is equal where the contents are."""
    if isinstance(value, str | int | float):
        return value if value == value else None
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, set):
        return frozenset(value)
    if sparse.issparse(value):
        return _sparse_hashes(value.reshape(1, -1)).tobytes()
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        is_large = array.size > SMALL_ARRAY and array.dtype.kind in "biuf"
        return (array.shape, joblib.hash(_mixed(array))) if is_large else _frozen(array.tolist())
    if pd.isna(value) is True:
        return None
    if isinstance(value, Hashable) and type(value).__eq__ is not object.__eq__:
        return value
    return str(joblib.hash(value))
