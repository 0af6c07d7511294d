"""An SVM that certifies itself, and keeps to the conditions of the guarantee on its own."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from pacmargin.classifiers.certificate import Certificate
from pacmargin.classifiers.evidence import choose, gather
from pacmargin.classifiers.inputs import (
    as_pandas,
    checked_labels,
    checked_vector,
    refuse_masked,
    refusing,
    signs_of,
)
from pacmargin.classifiers.methods import Candidate, Plan, checked_delta, checked_method
from pacmargin.classifiers.models import model_margins
from pacmargin.classifiers.pilot import Columns, categorical_columns, default_pilot_size, learn_map
from pacmargin.classifiers.pipelines import scaling_warnings
from pacmargin.classifiers.rows import Counts, Rows, squared_lengths
from pacmargin.classifiers.space import FeatureSpace
from pacmargin.numerics.margins import Floats, Margins
from pacmargin.runtime.arguments import is_count
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.runtime.progress import progress
from pacmargin.theory.numbers import shortened

OFFERED_KERNELS = ("linear", "poly", "rbf")
# Any weights may be certified, so these limits on training cost tightness at worst.
MAX_KERNEL_ROWS = 10_000
MAX_ITERATIONS = 300_000
# liblinear never stops once the square of C times a feature underflows.
NEGLIGIBLE = 1e-60


@dataclass(frozen=True)
class _Trial:
    candidate: int
    model: Any
    margins: Margins
    space: FeatureSpace
    bound: float

    def row(self, plan: Plan) -> dict[str, Any]:
        return {
            "kernel": plan.candidates[self.candidate].name,
            "C": self.model.C,
            "dimension": float(self.space.dimension),
            "training_error": self.margins.errors / self.margins.n,
            "estimate": self.bound,
        }


class CertifiedSVC(ClassifierMixin, BaseEstimator):
    """A binary SVM whose `certificate_` bounds its true error with probability 1 − `delta`.

    A random pilot split fixes the scaler, the vocabulary of categorical columns and the kernels'
    gamma. One SVM is trained for each kernel and each C, and the lowest bound on the other rows
    wins. Each kernel is paid for with an equal share of `delta`; C is free.

    Parameters
    ----------
    kernels : some of "linear", "poly" and "rbf".
    degrees : the degrees that "poly" stands for.
    C : the SVM's penalty, or several to choose among.
    delta, method : as in `certify`.
    pilot_size : rows in the pilot split. By default a twentieth, within 20 to 500 and at most a
        quarter. With 0 the features are used as they are, so scale them by ranges known in advance.
    n_features : the width of sparse input, if it is known in advance and not read off the rows.
    random_state : seeds the split. Trying several and keeping the best voids the guarantee.

    Attributes
    ----------
    certificate_ : the `Certificate`.
    kernel_ : the name of the chosen kernel, such as "poly 2".
    candidates_ : a table of all that was tried, with an unproven estimate of each bound.
    pilot_rows_ : the positions of the rows that the bound leaves out.
    classes_ : the two labels; a positive decision value means the second.
    """

    def __init__(
        self,
        *,
        kernels: str | Sequence[str] = OFFERED_KERNELS,
        degrees: int | Sequence[int] = (2, 3),
        C: float | Sequence[float] = 1.0,
        delta: float | str = 0.05,
        method: str = "best",
        pilot_size: int | None = None,
        n_features: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kernels = kernels
        self.degrees = degrees
        self.C = C
        self.delta = delta
        self.method = method
        self.pilot_size = pilot_size
        self.n_features = n_features
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        method, delta = checked_method(self.method), checked_delta(self.delta)
        kernels, penalties = _kernels(self.kernels, self.degrees), _penalties(self.C)
        X = as_pandas(X)
        categorical = categorical_columns(X)
        table = self._columns(X, categorical)
        labels, classes = _binary_labels(y, table.numbers.shape[0])
        signs = signs_of(labels, classes)
        with refusing("random_state"):
            order = check_random_state(self.random_state).permutation(len(signs))
        pilot, certified = map(np.sort, np.split(order, [self._pilot_size(len(signs))]))

        feature_map = learn_map(table.take(pilot), self.n_features)
        rows = feature_map(table)
        gamma = _gamma(rows[pilot])
        spaces = [_space(kernel, degree, rows.shape[1], gamma) for kernel, degree in kernels]
        candidates = tuple(Candidate(space.name, space.dimension) for space in spaces)
        plan = Plan(method, delta, candidates)
        trials = _try_all(plan, spaces, penalties, rows, signs, order, certified)
        best = min(trials, key=lambda trial: trial.bound)
        evidence = gather(best.margins, plan, best.candidate, best.space)
        certificate = Certificate(best.margins, evidence, _assumptions(len(pilot), rows))

        with refusing("X", (ValueError, TypeError)):
            validate_data(self, X if hasattr(X, "shape") else table.numbers, skip_check_array=True)
        self.classes_, self.pilot_rows_, self.certificate_ = classes, pilot, certificate
        self.kernel_ = candidates[best.candidate].name
        self.candidates_ = pd.DataFrame([trial.row(plan) for trial in trials])
        self._categorical, self._map, self._svm = categorical, feature_map, best.model
        self._any_width = sparse.issparse(rows)
        return self

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = as_pandas(X)
        if self._categorical:  # places of columns mean nothing until the columns are checked
            self._check_columns(X)
        table = self._columns(X, self._categorical)
        if not (self._categorical or (self._any_width and sparse.issparse(X))):
            self._check_columns(X)
        with refusing("X"):
            return np.asarray(self._svm.decision_function(self._map(table)))

    def predict(self, X: Any) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def _check_columns(self, X: Any) -> None:
        with refusing("X"):
            validate_data(self, X, reset=False, skip_check_array=True)

    def _columns(self, X: Any, categorical: list[int]) -> Columns:
        table, width = Columns.of(X, categorical), self.n_features
        if width is not None and not is_count(width, max(table.numbers.shape[1], 1), 2**31 - 1):
            raise InputError(
                f"n_features is {shortened(width)}; "
                f"expected at least the {table.numbers.shape[1]} columns of X, and under 2³¹"
            )
        return table

    def _pilot_size(self, rows: int) -> int:
        if self.pilot_size is None:
            return default_pilot_size(rows)
        if not is_count(self.pilot_size, 0, rows - 1):
            raise InputError(
                f"pilot_size is {shortened(self.pilot_size)}; expected 0 to {rows - 1} rows"
            )
        return self.pilot_size


def _listed(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def _kernels(names: Any, degrees: Any) -> list[tuple[str, int]]:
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


def _penalties(C: Any) -> list[float]:
    penalties = checked_vector(_listed(C), "C")
    if not np.all((penalties >= NEGLIGIBLE) & (penalties <= 1e12)):
        raise InputError(
            f"C is {shortened(C)}; expected positive numbers from {NEGLIGIBLE:g} to 1e12"
        )
    return list(dict.fromkeys(penalties.tolist()))


def _binary_labels(y: Any, rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    if y is None:
        raise InputError("CertifiedSVC requires y to be passed, but the target y is None")
    refuse_masked(y, "y")
    with refusing("y"):
        labels = checked_labels(column_or_1d(np.asarray(y), warn=True), rows)
    with refusing("y", (TypeError,)):
        classes = np.sort(pd.unique(labels)) if labels.dtype == object else np.unique(labels)
    if len(classes) == 1:
        raise InputError(f"y has one class, {shortened(classes.tolist()[0])}; expected two")
    if len(classes) > 2:
        with refusing("y"):
            kind = "multiclass" if labels.dtype == object else type_of_target(labels)
        raise InputError(
            f"Only binary classification is supported. y is {kind}, with {len(classes):,} "
            "labels; set one class against the rest"
        )
    return labels, classes


def _gamma(pilot: Rows) -> float:
    """One over the pilot's mean squared length, or over the number of columns without a pilot."""
    mean = float(squared_lengths(pilot).mean()) if pilot.shape[0] else 0.0
    return 1 / mean if mean > 1e-12 else 1 / int(pilot.shape[1])


def _space(kernel: str, degree: int, inputs: int, gamma: float) -> FeatureSpace:
    if kernel == "poly":
        return FeatureSpace(kernel, inputs, gamma=gamma, coef0=1.0, degree=degree)
    return FeatureSpace(kernel, inputs, gamma=gamma if kernel == "rbf" else 1.0)


def _try_all(
    plan: Plan,
    spaces: list[FeatureSpace],
    penalties: list[float],
    rows: Rows,
    signs: Floats,
    order: Counts,
    certified: Counts,
) -> list[_Trial]:
    # The pilot rows may help to train, since the bound holds for all weights at once.
    firsts = [np.argmax(signs < 0), np.argmax(signs > 0)]
    subset = np.union1d(order[:MAX_KERNEL_ROWS], firsts)
    certified_rows, trials = rows[certified], []
    with progress("Training and certifying", len(spaces) * len(penalties)) as advance:
        for place, space in enumerate(spaces):
            sample = (rows, signs) if space.kernel == "linear" else (rows[subset], signs[subset])
            for C in penalties:
                model = _train(space, C, *sample)
                margins, fitted = model_margins(model, certified_rows, signs[certified])
                bound = choose(margins, plan, place).estimate
                trials.append(_Trial(place, model, margins, fitted, min(bound, 1.0)))
                advance(1)
    return trials


def _train(space: FeatureSpace, C: float, rows: Rows, signs: Floats) -> Any:
    if space.kernel == "linear":
        # The primal solver draws no random numbers, and its time is linear in the rows.
        model = LinearSVC(C=C, dual=False, random_state=0)
        rows = _without_negligible(rows)
    else:
        shape = {"gamma": space.gamma, "coef0": space.coef0, "degree": space.degree}
        model = SVC(C=C, kernel=space.kernel, max_iter=MAX_ITERATIONS, random_state=0, **shape)
    with warnings.catch_warnings(), refusing(f"the kernel {space.name!r}"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(rows, signs)


def _without_negligible(rows: Rows) -> Rows:
    entries = rows.data if sparse.issparse(rows) else rows
    negligible = (entries > -NEGLIGIBLE) & (entries < NEGLIGIBLE) & (entries != 0)
    if negligible.any():
        rows = rows.copy()
        (rows.data if sparse.issparse(rows) else rows)[negligible] = 0
    return rows


def _assumptions(pilot_rows: int, rows: Rows) -> list[str]:
    origin = (
        f"The scaler, vocabulary and gamma came from {pilot_rows:,} random pilot rows, which the "
        "bound leaves out."
        if pilot_rows
        else "The features were scaled without looking at these rows."
    )
    fixed = "The columns, the list of kernels and the seed were fixed beforehand."
    return [origin, fixed, *([] if pilot_rows else scaling_warnings(rows))]
