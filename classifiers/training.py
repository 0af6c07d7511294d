"""The SVMs that we train ourselves."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import validate_data

from pacmargin.classifiers.inputs import checked_vector, refusing
from pacmargin.classifiers.pilot import Columns, categorical_columns, learn_map
from pacmargin.classifiers.rows import Counts, Rows
from pacmargin.classifiers.space import FeatureSpace
from pacmargin.runtime.arguments import is_count
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.numbers import shortened

OFFERED_KERNELS = ("linear", "poly", "rbf")
# Any weights may be certified, so these limits on training cost tightness at worst.
MAX_KERNEL_ROWS = 10_000
MAX_ITERATIONS = 300_000
# liblinear never stops once the square of C times a feature underflows.
NEGLIGIBLE = 1e-60


class ScaledSVC(ClassifierMixin, BaseEstimator):
    """For `certify --splits`: it fills, scales and encodes the columns from its own rows."""

    def __init__(self, kernel: tuple[str, int] = ("rbf", 0), C: float = 1.0) -> None:
        self.kernel = kernel
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        validate_data(self, X, skip_check_array=True)
        self._categorical = categorical_columns(X)
        table = Columns.of(X, self._categorical, allow_gaps=True)
        self._map = learn_map(table, None)
        rows = self._map(table)
        order = np.random.RandomState(0).permutation(len(y))
        ((_, self._svm),) = train_all(kernel_spaces([self.kernel], rows), [self.C], rows, y, order)
        self.classes_ = self._svm.classes_
        return self

    def decision_function(self, X: Any) -> Any:
        return self._svm.decision_function(self._mapped(X))

    def predict(self, X: Any) -> Any:
        return self._svm.predict(self._mapped(X))

    def _mapped(self, X: Any) -> Rows:
        if not sparse.issparse(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        return self._map(Columns.of(X, self._categorical, allow_gaps=True))


def svm_search(kernels: Any = "rbf", degrees: Any = (2, 3), C: Any = 1.0) -> Any:
    """A `ScaledSVC`, which picks among several settings by cross-validation on its own rows."""
    grid: dict[str, Any] = {"kernel": checked_kernels(kernels, degrees), "C": checked_penalties(C)}
    if len(grid["kernel"]) == len(grid["C"]) == 1:
        return ScaledSVC(grid["kernel"][0], grid["C"][0])
    return GridSearchCV(ScaledSVC(), grid, cv=KFold(3, shuffle=True, random_state=0))


def _listed(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def checked_kernels(names: Any, degrees: Any) -> list[tuple[str, int]]:
    """Each kernel once, with its degree, which is 0 for all but "poly"."""
    names, degrees = _listed(names), _listed(degrees)
    for name in names:
        if not isinstance(name, str) or name not in OFFERED_KERNELS:
            raise unknown_name("kernel", name, OFFERED_KERNELS)
    if not names:
        raise InputError(f"kernels is empty; expected some of {', '.join(OFFERED_KERNELS)}")
    if "poly" in names and not (degrees and all(map(is_count, degrees))):
        raise InputError(f"degrees is {shortened(degrees)}; expected positive integers")
    pairs = [(name, int(t)) for name in names for t in (degrees if name == "poly" else [0])]
    return list(dict.fromkeys(pairs))


def checked_penalties(C: Any) -> list[float]:
    penalties = checked_vector(_listed(C), "C")
    if not np.all((penalties >= NEGLIGIBLE) & (penalties <= 1e12)):
        raise InputError(
            f"C is {shortened(C)}; expected positive numbers from {NEGLIGIBLE:g} to 1e12"
        )
    return list(dict.fromkeys(penalties.tolist()))


def kernel_spaces(kernels: Iterable[tuple[str, int]], pilot: Rows) -> list[FeatureSpace]:
    """gamma is one over the pilot's mean squared length, or without rows over its width."""
    mean = float(row_norms(pilot, squared=True).mean()) if pilot.shape[0] else 0.0
    inputs = int(pilot.shape[1])
    gamma = 1 / mean if mean > 1e-12 else 1 / inputs
    return [
        FeatureSpace(kernel, inputs, gamma=gamma, coef0=1.0, degree=degree)
        if kernel == "poly"
        else FeatureSpace(kernel, inputs, gamma=gamma if kernel == "rbf" else 1.0)
        for kernel, degree in kernels
    ]


def train_all(
    spaces: list[FeatureSpace], penalties: list[float], rows: Rows, labels: Any, order: Counts
) -> Iterator[tuple[int, Any]]:
    """An SVM for each space and each C, with the place of its space.

    A linear one sees all of a random `order`, any other its first few; and a row of each class.
    """
    one_of_each = np.unique(labels, return_index=True)[1]
    for place, space in enumerate(spaces):
        seen = order if space.kernel == "linear" else order[:MAX_KERNEL_ROWS]
        subset = slice(None) if len(seen) == len(labels) else np.union1d(seen, one_of_each)
        sample = rows[subset], labels[subset]
        for C in penalties:
            yield place, _train(space, C, *sample)


def _train(space: FeatureSpace, C: float, rows: Rows, labels: Any) -> Any:
    if space.kernel == "linear":
        # The primal solver draws no random numbers, and its time is linear in the rows.
        model = LinearSVC(C=C, dual=False, random_state=0)
        rows = _without_negligible(rows)
    else:
        shape = {"gamma": space.gamma, "coef0": space.coef0, "degree": space.degree}
        model = SVC(C=C, kernel=space.kernel, max_iter=MAX_ITERATIONS, random_state=0, **shape)
    with warnings.catch_warnings(), refusing(f"the kernel {space.name!r}"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(rows, labels)


def _without_negligible(rows: Rows) -> Rows:
    entries = rows.data if sparse.issparse(rows) else rows
    negligible = (entries > -NEGLIGIBLE) & (entries < NEGLIGIBLE) & (entries != 0)
    if negligible.any():
        rows = rows.copy()
        (rows.data if sparse.issparse(rows) else rows)[negligible] = 0
    return rows
