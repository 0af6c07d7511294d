"""An SVM that certifies itself, and keeps to the conditions of the guarantee on its own."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from pacmargin.classifiers import training
from pacmargin.classifiers.certificate import Certificate
from pacmargin.classifiers.columns import NumericColumns
from pacmargin.classifiers.copies import CHARGE, PILOT, Repeats
from pacmargin.classifiers.equal_rows import equal_rows
from pacmargin.classifiers.evidence import choose, gather
from pacmargin.classifiers.inputs import as_pandas, refusing, signs_of, target_labels
from pacmargin.classifiers.methods import Candidate, Method, Plan, checked_delta, checked_method
from pacmargin.classifiers.models import row_margins
from pacmargin.classifiers.pilot import Columns, categorical_columns, default_pilot_size, learn_map
from pacmargin.numerics.margins import Floats, Margins
from pacmargin.runtime.arguments import is_count
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.runtime.progress import progress
from pacmargin.syntax.numbers import shortened

_MISSING = ("refuse", "impute")
_TRIED = ("kernel", "C", "dimension", "training_error", "estimate")
_SCALED_BLINDLY = "The features were scaled without looking at these rows."
_FIXED = "The columns, the list of kernels and the seed were fixed beforehand."


class CertifiedSVC(ClassifierMixin, BaseEstimator):
    """A binary SVM whose `certificate_` bounds its true error with probability 1 − `delta`.

    A random pilot split fixes the scaler, the vocabulary of categorical columns and the kernels'
    gamma. One SVM is trained for each kernel and each C, and the lowest bound on the other rows
    wins. Each kernel is paid for with an equal share of `delta`; C is free.

    Parameters
    ----------
    kernels : str or list of str
        Some of "linear", "poly" and "rbf".
    degrees : int or list of int
        The degrees that "poly" stands for.
    C : float or list of float
        The SVM's penalty, or several to choose among.
    delta, method, copies
        As in `certify`.
    pilot_size : int, optional
        Rows in the pilot split. By default a twentieth, within 20 to 500 and at most a quarter.
        With 0 the features are used as they are, so scale them by ranges known in advance.
    n_features : int, optional
        The width of sparse input, if it is known in advance and not read off the rows.
    missing : {"refuse", "impute"}
        With "impute", each NaN is filled with its column's mean in the pilot split.
    random_state : int, RandomState or None
        Seeds the split. Trying several and keeping the best voids the guarantee.

    Attributes
    ----------
    certificate_ : Certificate
    kernel_ : str
        The name of the chosen kernel, such as "poly 2".
    candidates_ : DataFrame
        All that was tried, with an unproven estimate of each bound.
    pilot_rows_ : ndarray
        The positions of the rows that the bound leaves out.
    classes_ : ndarray
        The two labels. A positive decision value means the second.

    Examples
    --------
    With probability 95%, this SVM errs on under 24% of new tumours.

    >>> from sklearn.datasets import load_breast_cancer
    >>> model = CertifiedSVC(kernels="linear").fit(*load_breast_cancer(return_X_y=True))
    >>> round(model.certificate_.bound, 2)
    0.23
    """

    def __init__(
        self,
        *,
        kernels: str | Sequence[str] = training.OFFERED_KERNELS,
        degrees: int | Sequence[int] = (2, 3),
        C: float | Sequence[float] = 1.0,
        delta: float | str = 0.05,
        method: Method = "best",
        copies: str = CHARGE,
        pilot_size: int | None = None,
        n_features: int | None = None,
        missing: str = "refuse",
        random_state: Any = 0,
    ) -> None:
        self.kernels = kernels
        self.degrees = degrees
        self.C = C
        self.delta = delta
        self.method = method
        self.copies = copies
        self.pilot_size = pilot_size
        self.n_features = n_features
        self.missing = missing
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"missing": "refuse", "copies": CHARGE, **state})  # older pickles

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        method, delta = checked_method(self.method), checked_delta(self.delta)
        kernels = training.checked_kernels(self.kernels, self.degrees)
        penalties = training.checked_penalties(self.C)
        X = as_pandas(X)
        categorical = categorical_columns(X)
        table = self._columns(X, categorical)
        labels, classes = _binary_labels(y, table.numbers.shape[0])
        signs = signs_of(labels, classes)
        repeats = Repeats(self.copies, equal_rows(X if categorical else table.numbers), signs)
        columns = NumericColumns(X if hasattr(X, "shape") else table.numbers)
        columns.refuse_row_numbers(repeats.draws)
        columns.refuse_projection(repeats.distinct)
        with refusing("random_state"):
            order = check_random_state(self.random_state).permutation(repeats.kept)
        pilot, certified = map(np.sort, np.split(order, [self._pilot_size(len(order))]))

        feature_map = learn_map(table.take(pilot), self.n_features)
        rows = feature_map(table)
        if not len(pilot) and columns.look_scaled(repeats.distinct):
            raise InputError(
                "X looks as if a scaler had been fitted on it, which voids the guarantee without a "
                "pilot split; allow one, or use certify with fixed_beforehand=True if its ranges "
                "were known in advance"
            )
        spaces = training.kernel_spaces(kernels, rows[pilot])
        plan = Plan(method, delta, tuple(Candidate(x.name, x.dimension) for x in spaces))
        tested, charged = (rows[certified], signs[certified]), repeats.charged(certified)
        trials: list[tuple[Any, ...]] = []
        with progress("Training and certifying", len(spaces) * len(penalties)) as advance:
            # The pilot rows may help to train, since the bound holds for all weights at once.
            for place, svm in training.train_all(spaces, penalties, rows, signs, order):
                values, space = row_margins(svm, *tested)
                margins = Margins.read(np.where(charged, -np.inf, values))
                bound = min(choose(margins, plan, place).estimate, 1.0)
                if all(bound < earlier for *_, earlier in trials):
                    lowest = place, svm, margins, space
                errors = margins.errors / margins.n
                trials.append((space.name, svm.C, float(space.dimension), errors, bound))
                advance(1)
        place, svm, margins, space = lowest
        assumptions = [PILOT.format(len(pilot)) if len(pilot) else _SCALED_BLINDLY, _FIXED]
        if self.missing == "impute" and len(pilot):
            assumptions.append("A missing number stands for its column's mean in the pilot rows.")
        evidence = gather(margins, plan, place, space)
        certificate = Certificate(margins, evidence, assumptions, repeats.record(certified))

        with refusing("X", (ValueError, TypeError)):
            validate_data(self, X if hasattr(X, "shape") else table.numbers, skip_check_array=True)
        self.classes_, self.pilot_rows_, self.certificate_ = classes, pilot, certificate
        self.kernel_, self.candidates_ = space.name, pd.DataFrame(trials, columns=_TRIED)
        self._categorical, self._map, self._svm = categorical, feature_map, svm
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
        if not isinstance(self.missing, str) or self.missing not in _MISSING:
            raise unknown_name("value for missing", self.missing, _MISSING)
        table, width = Columns.of(X, categorical, self.missing == "impute"), self.n_features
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


def _binary_labels(y: Any, rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    labels = target_labels(y, rows)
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
