"""Checks on the rows and labels that users give."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from pacmargin.classifiers.rows import Rows
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.arguments import plain
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.numbers import shortened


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


def as_pandas(X: Any) -> Any:
    """Another library's data frame, such as polars', as one of pandas; a tensor as an array."""
    names = getattr(X, "column_names", getattr(X, "columns", None))  # Arrow has both
    if names is None or isinstance(X, pd.DataFrame | pd.Series):
        return plain(X)
    with refusing("X", (ValueError, TypeError, AttributeError)):
        return pd.DataFrame({name: X[name].to_numpy() for name in names}, copy=False)


def checked_rows(X: Any, name: str = "X", *, allow_gaps: bool = False) -> Rows:
    """`X` as finite numbers, or NaN if allowed. Sparse input stays sparse; `X` is never changed."""
    refuse_masked(X, name)
    with refusing(name):
        rows = check_array(
            plain(X), accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
    entries = rows.data if sparse.issparse(rows) else rows
    with np.errstate(all="ignore"):
        if np.isfinite(entries.sum()):
            return rows
    for first in np.argwhere(np.isinf(entries) if allow_gaps else ~np.isfinite(entries))[:1]:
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
        array = np.asarray(values.toarray() if sparse.issparse(values) else plain(values))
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
        labels = np.asarray(plain(y))
    if labels.shape not in ((rows,), (rows, 1)):
        raise InputError(f"y has shape {labels.shape}; expected a label for each of {rows} rows")
    missing = np.flatnonzero(pd.isna(labels))
    if len(missing):
        raise InputError(f"y has no label in row {missing[0]} (from 0); every row needs one")
    return labels.ravel()


def target_labels(y: Any, rows: int) -> NDArray[Any]:
    """`checked_labels`, with the messages that scikit-learn expects of a `fit` method."""
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    refuse_masked(y := plain(y), "y")
    with refusing("y"):
        if isinstance(y, list | tuple):  # among texts, NumPy would turn NaN into the class "nan"
            checked_labels(np.asarray(y, dtype=object), rows)
        return checked_labels(column_or_1d(np.asarray(y), warn=True), rows)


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


def check_columns(X: Any, rows: Rows, expected: int, names: Any) -> None:
    if rows.shape[1] != expected:
        raise InputError(f"X has {rows.shape[1]} columns; the model expects {expected}")
    if names is not None and isinstance(X, pd.DataFrame) and list(X.columns) != list(names):
        raise InputError(
            f"X has the columns {shortened(list(X.columns))}; "
            f"the model expects {shortened(list(names))}, in that order"
        )


def checked_number(value: Any, name: str) -> float:
    with refusing(name):
        numbers = checked_vector(value if np.ndim(plain(value)) else [value], name)
    if len(numbers) != 1 or not np.isfinite(numbers[0]):
        raise InputError(f"{name} is {shortened(value)}; expected one finite number")
    return float(numbers[0])


def checked_flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {shortened(value)}; expected True or False")
    return bool(value)


def vector_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """For a weight vector, the later label in sorted order is the positive one."""
    with refusing("y", (TypeError,)):
        found = np.sort(pd.unique(labels))
    if len(found) == 2:
        return np.asarray(found)
    if len(found) == 1 and found[0] in (-1, 0, 1):
        return np.array([0 if found[0] == 0 else -1, 1])
    raise InputError(
        f"y has the labels {shortened(found.tolist())}; a weight vector needs two, or ±1"
    )
