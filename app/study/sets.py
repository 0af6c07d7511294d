"""The data sets of the paper's Table 1, and how a file becomes one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer

from pacmargin.readers.files import naming, read_dataset
from pacmargin.readers.options import Options
from pacmargin.runtime.errors import InputError, unknown_name

SUFFIXES = (".csv.gz", ".csv", ".tsv.gz", ".tsv")
FOLDS = 5

# Rows and features. The paper prints 20 features for image, whose 20th column is the class.
TABLE_1 = {
    "image": (2310, 19),
    "letter": (20000, 16),
    "magic04": (19020, 10),
    "mushroom": (8124, 22),
    "optdigits": (5620, 64),
    "pageblock": (5473, 10),
    "pendigits": (10992, 16),
    "waveform": (3304, 21),
    "breastcancer": (683, 9),
    "glass": (214, 9),
    "pima": (768, 8),
    "wdbc": (569, 30),
}


@dataclass(frozen=True, eq=False)
class StudySet:
    """Features in [0, 1] and labels ±1. `notes` says how the file was read."""

    name: str
    X: NDArray[np.float64]
    y: NDArray[np.int64]
    notes: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.X.tobytes() + self.y.tobytes()).hexdigest()[:16]


def bundled_wdbc() -> StudySet:
    data = load_breast_cancer()
    labels = data.target_names[data.target]
    return StudySet("wdbc", scale_to_unit(pd.DataFrame(data.data)), group_classes(labels))


def load_folder(folder: Path, names: Sequence[str] | None) -> list[StudySet]:
    """The named sets; by default those of Table 1 that are there, or else every table."""
    files = _tables(folder)
    if names is None:
        names = [name for name in TABLE_1 if name in files] or sorted(files)
    for name in names:
        if name not in files:
            raise unknown_name(f"data set in {folder}:", name, files)
        if len(files[name]) > 1:
            raise InputError(f"{files[name][0]} and {files[name][1].name} are both {name!r}")
    return [load_file(name, files[name][0]) for name in names]


def load_file(name: str, path: Path) -> StudySet:
    data = read_dataset(path, Options(), offered=set())
    with naming(path):
        if not isinstance(data.features, pd.DataFrame):
            raise InputError("the study reads tables only")
        if len(data.classes.names) < 2:
            raise InputError(f"{data.classes.source} holds one class only; two are needed")
        y = group_classes(data.classes.codes)
        if (rarer := min((y > 0).sum(), (y < 0).sum())) < 2 or len(y) < FOLDS:
            raise InputError(f"{len(y)} rows, {rarer} on one side, are too few for {FOLDS} folds")
    notes = data.notes
    if name in TABLE_1 and data.features.shape != TABLE_1[name]:
        notes.append(f"Its shape is {data.features.shape}, where the paper's is {TABLE_1[name]}.")
    return StudySet(name, scale_to_unit(data.features), y, tuple(notes))


def scale_to_unit(features: pd.DataFrame) -> NDArray[np.float64]:
    """Code each text column by sorted order, then map each column's range onto [0, 1].

    This looks at every row, as the paper does, so a bound on the result is no certificate.
    """
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else pd.factorize(column, sort=True)[0]
        for _, column in features.items()
    ]
    values = np.column_stack(columns).astype(np.float64)
    spread = np.ptp(values, axis=0)
    scaled: NDArray[np.float64] = (values - values.min(axis=0)) / np.where(spread > 0, spread, 1)
    return scaled


def group_classes(labels: NDArray[Any]) -> NDArray[np.int64]:
    """Cut the sorted classes where the sides are most even: +1 before the cut, −1 after it."""
    _, ranks, counts = np.unique(labels, return_inverse=True, return_counts=True)
    imbalance = np.abs(2 * np.cumsum(counts)[:-1] - len(labels))
    return np.where(ranks <= imbalance.argmin(), 1, -1)


def _tables(folder: Path) -> dict[str, list[Path]]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"--data {folder} cannot be read as a folder: {error.strerror}") from error
    files: dict[str, list[Path]] = {}
    for path in paths:
        name = path.name.lower()
        suffix = next(filter(name.endswith, SUFFIXES), None)
        if suffix and not name.startswith("."):
            files.setdefault(name.removesuffix(suffix), []).append(path)
    if not files:
        raise InputError(f"--data {folder} holds no file such as glass.csv.gz or pima.csv")
    return files
