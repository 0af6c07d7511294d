"""NumPy's .npz and .npy files. Nothing in them is unpickled."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pacmargin.readers.cells import listed, quoted
from pacmargin.readers.content import check_size, reporting_damage
from pacmargin.readers.dataset import Dataset
from pacmargin.readers.labels import read_classes
from pacmargin.readers.libsvm import MAX_INDEX
from pacmargin.readers.options import LABEL_NAMES, Notes, Options, Unreadable
from pacmargin.readers.row_numbers import refuse_row_numbers
from pacmargin.readers.table import TEXT, Column
from pacmargin.runtime.errors import InputError, unknown_name

NamedArrays = dict[str, NDArray[Any]]

_FEATURES, _LABELS = ("x", "features", "data"), ("y", "labels", *LABEL_NAMES)
# The arrays that scipy.sparse.save_npz writes, in all its formats.
_SPARSE = ("data", "shape", "format", "_is_array", "indices", "indptr", "row", "col", "offsets")


def looks_like_numpy(content: bytes) -> bool:
    return content.startswith(b"\x93NUMPY") or (
        content.startswith(b"PK\x03\x04") and b".npy" in content[:512]
    )


def load_arrays(content: bytes) -> NamedArrays:
    with reporting_damage("NumPy file"):
        try:
            loaded = np.load(io.BytesIO(content), allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"array": loaded}
            check_size(sum(member.file_size for member in loaded.zip.infolist()))
            return {name: np.asarray(values) for name, values in loaded.items()}
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
    raise InputError(
        "an array holds Python objects, which are unsafe to load; save numbers with "
        ".astype(float) and text with .astype(str)"
    )


def from_arrays(arrays: NamedArrays, options: Options, notes: Notes) -> Dataset:
    if is_sparse := {"data", "shape"} <= arrays.keys() and bool({"format", "indptr"} & {*arrays}):
        features = _sparse_features(arrays)
        rest = {name: arrays[name] for name in arrays if name not in _SPARSE}
    else:
        tables = [name for name, x in arrays.items() if x.ndim == 2 and not is_vector(x)]
        name = pick(arrays, _FEATURES, tables, "features")
        features = _dense_features(name, arrays[name])
        rest = {other: values for other, values in arrays.items() if other != name}
    _check_features(features, options)
    refuse_row_numbers(features, lambda at: f"column {at + 1} (counted from 1)")
    if not rest:
        raise InputError("there are features but no labels; save those too, as 'y' in an .npz file")
    rows = features.shape[0]
    if options.label is not None and options.label not in rest:
        raise unknown_name("array for --label", options.label, rest)
    fitting = [name for name, values in rest.items() if is_vector(values) and values.size == rows]
    label = options.label or pick(rest, _LABELS, fitting, "labels (--label)")
    if label not in fitting:
        raise InputError(
            f"the labels {quoted(label)} have shape {rest[label].shape}; one is needed for each "
            f"of the {rows} rows of features"
        )
    if unused := [name for name in rest if name != label]:
        notes.append(f"Arrays that are not used: {listed(unused)}.")
    classes = read_classes(_as_column(label, rest[label]))
    return Dataset(features, classes, notes, options.features if is_sparse else None)


def is_vector(values: NDArray[Any]) -> bool:
    return values.ndim == 1 or values.shape[1:] == (1,)


def pick(arrays: NamedArrays, usual: tuple[str, ...], fitting: list[str], role: str) -> str:
    """The one array with a usual name or, failing that, the one of a fitting shape."""
    found = [name for name in arrays if name.lower() in usual] or fitting
    if len(found) != 1:
        raise InputError(
            f"cannot tell which array holds the {role}; call it {usual[0]!r}. "
            f"The arrays to choose from are: {listed(list(arrays)) or 'none'}"
        )
    return found[0]


def _as_column(name: str, values: NDArray[Any]) -> Column:
    if values.dtype.kind not in "biufSU":
        raise InputError(f"{quoted(name)} holds {values.dtype}; it must hold numbers or text")
    values = values.astype(values.dtype.newbyteorder("="))  # the cast to text ignores byte order
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "backslashreplace")  # keeps classes apart
    return Column.of(1, name, np.strings.strip(values.ravel().astype(TEXT)))


def check_real(name: str, values: NDArray[Any]) -> None:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{quoted(name)} holds {values.dtype}; it must hold real numbers")
    if values.size == 0:
        raise InputError(f"{quoted(name)} is empty")


def _dense_features(name: str, values: NDArray[Any]) -> NDArray[np.float64]:
    check_real(name, values)
    if values.ndim not in (1, 2):
        raise InputError(f"{quoted(name)} has shape {values.shape}; it must be rows × features")
    return values.astype(np.float64, copy=False).reshape(len(values), -1)


def _sparse_features(arrays: NamedArrays) -> Any:
    """A matrix as scipy.sparse.save_npz lays it out. Its shape may come from its rows."""
    check_real("data", arrays["data"])
    try:
        if arrays["shape"].max() > MAX_INDEX:
            raise ValueError(f"its shape is over the limit of {MAX_INDEX:,}")
        return _sparse_matrix(arrays).tocoo().tocsr()  # which adds up repeated entries
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the arrays make no sparse matrix: {error}") from error


def _sparse_matrix(arrays: NamedArrays) -> Any:
    layout = arrays.get("format", np.array("csr")).astype(str).item()
    data, shape = arrays["data"].astype(np.float64), tuple(arrays["shape"])
    if layout == "coo":
        return sparse.coo_matrix((data, (arrays["row"], arrays["col"])), shape)
    if layout == "dia":
        return sparse.dia_matrix((data, arrays["offsets"]), shape)
    build = {"csr": sparse.csr_matrix, "csc": sparse.csc_matrix, "bsr": sparse.bsr_matrix}[layout]
    matrix = build((data, arrays["indices"], arrays["indptr"]), shape)
    matrix.check_format()
    return matrix


def _check_features(features: Any, options: Options) -> None:
    if options.features not in (None, width := features.shape[1]):
        raise InputError(f"--features is {options.features}, but there are {width} columns")
    values = features.data if sparse.issparse(features) else features
    if np.isinf(values).any() or not (options.missing or np.isfinite(values).all()):
        rows, columns, values = sparse.find(features)
        at = (np.isinf(values) if options.missing else ~np.isfinite(values)).argmax()
        start = f"row {rows[at] + 1}, column {columns[at] + 1} (counted from 1): the value is"
        if np.isinf(values[at]):
            raise InputError(f"{start} infinite")
        raise Unreadable(f"{start} missing (nan); fill it in", missing="impute")
