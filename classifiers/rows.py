"""Checks on the rows and labels that users give, and arithmetic on dense or sparse rows alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from pacmargin.classifiers.margins import Floats
from pacmargin.runtime.errors import InputError
from pacmargin.theory.numbers import shortened

Rows = Any  # a two-dimensional array, or a CSR array without duplicate entries


@contextmanager
def refusing(
    what: str, errors: tuple[type[Exception], ...] = (ValueError, OverflowError)
) -> Iterator[None]:
    """Turn a library's complaint about `what` into a one-line `InputError`."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        reason = " ".join(str(error).split())
        if len(reason) > 400:
            reason = f"{reason[:150]} … {reason[-200:]}"
        raise InputError(f"{what} cannot be used: {reason}") from error


def checked_rows(X: Any, name: str = "X") -> Rows:
    """`X` as finite numbers. Sparse input stays sparse, and `X` itself is never changed."""
    refuse_masked(X, name)
    with refusing(name):
        rows = check_array(
            X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
    entries = rows.data if sparse.issparse(rows) else rows
    if entries.size and not np.isfinite([entries.min(), entries.max()]).all():
        first = np.argwhere(~np.isfinite(entries))[0]
        row, column = (
            (np.searchsorted(rows.indptr, first[0], side="right") - 1, rows.indices[first[0]])
            if sparse.issparse(rows)
            else first
        )
        label = X.columns[column] if isinstance(X, pd.DataFrame) else int(column)
        raise InputError(
            f"{name} has NaN or infinity in row {row} (from 0), column {label!r}; "
            "expected finite numbers"
        )
    return rows


def checked_vector(values: Any, name: str) -> Floats:
    """`values` as a one-dimensional array of floats; a single row or column will do."""
    refuse_masked(values, name)
    with refusing(name, (ValueError, TypeError, OverflowError)):
        array = np.asarray(values.toarray() if sparse.issparse(values) else values)
        if array.dtype.kind not in "fiuO":
            raise InputError(f"{name} is {shortened(values)}; expected real numbers")
        array = array.astype(np.float64, copy=False)
    if array.ndim not in (1, 2) or array.size != max(array.shape) or not array.size:
        raise InputError(f"{name} has shape {array.shape}; expected a list of one or more numbers")
    return array.ravel()


def refuse_masked(values: Any, name: str) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; expected a value in every place")


def checked_labels(y: Any, rows: int) -> NDArray[Any]:
    refuse_masked(y, "y")
    with refusing("y"):
        labels = np.asarray(y)
    if labels.shape not in ((rows,), (rows, 1)):
        raise InputError(f"y has shape {labels.shape}; expected a label for each of {rows} rows")
    missing = np.flatnonzero(pd.isna(labels))
    if len(missing):
        raise InputError(f"y has no label in row {missing[0]} (from 0); every row needs one")
    return labels.ravel()


def signs_of(labels: NDArray[Any], classes: NDArray[Any]) -> Floats:
    """+1 for `classes[1]` and −1 for `classes[0]`."""
    # Slices keep a label that is a tuple in one piece.
    negative, positive = labels == classes[:1], labels == classes[1:]
    strangers = np.flatnonzero(~(negative | positive))
    if len(strangers):
        raise InputError(
            f"y has the label {shortened(labels[strangers[:1]].tolist()[0])} in row "
            f"{strangers[0]} (from 0); the classes are {shortened(classes.tolist())}"
        )
    return np.where(positive, 1.0, -1.0)


def terms_per_row(rows: Rows) -> int:
    """The most terms that a dot product with one of `rows` can have."""
    return int(np.diff(rows.indptr).max(initial=0) if sparse.issparse(rows) else rows.shape[1])


def squared_lengths(rows: Rows) -> Floats:
    if sparse.issparse(rows):
        return np.asarray(rows.power(2).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def blocks(rows: Rows, size: int) -> Iterator[tuple[slice, Rows]]:
    """Runs of `size` rows in float64, each with its place."""
    for start in range(0, rows.shape[0], size):
        place = slice(start, min(start + size, rows.shape[0]))
        yield place, rows[place].astype(np.float64, copy=False)


def rounding(operations: int) -> float:
    """A bound on the relative error of so many float64 operations in a row, in any order.

    The textbook bound is k·u/(1 − k·u) with u = 2⁻⁵³.
    Twice k·u also covers products of errors, and the rounding of the error bound.
    """
    return operations * 2.0**-52
