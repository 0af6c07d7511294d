"""Reads the feature space and the margins off a fitted model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import SVC, LinearSVC, NuSVC

from pacmargin.classifiers import agreement
from pacmargin.classifiers.kernels import kernel_margins, kernel_sums, precomputed_sums
from pacmargin.classifiers.linear import linear_margins, summed_weights
from pacmargin.classifiers.margins import Floats, Margins
from pacmargin.classifiers.pipelines import learned_from_rows, unwrap
from pacmargin.classifiers.rows import (
    Rows,
    checked_labels,
    checked_rows,
    checked_vector,
    refusing,
    signs_of,
)
from pacmargin.classifiers.space import KERNELS, FeatureSpace
from pacmargin.runtime.errors import InputError
from pacmargin.theory.numbers import shortened

LINEAR_MODELS = (LinearSVC, LogisticRegression, SGDClassifier)
KERNEL_MODELS = (SVC, NuSVC)


def model_margins(
    model: Any,
    X: Any,
    y: Any,
    *,
    fixed_beforehand: bool = False,
    intercept: float | None = None,
    intercept_scale: float = 1.0,
    diagonal: Any = None,
    train_gram: Any = None,
) -> Margins:
    """The margins of `model` on (X, y), each lowered by a bound on its rounding error."""
    model, X = unwrap(model, X, fixed_beforehand)
    is_vector = isinstance(model, list | tuple | np.ndarray | pd.Series) or sparse.issparse(model)
    if not is_vector:
        _check_model(model)
    if intercept is not None and not is_vector:
        raise InputError(f"intercept is {intercept!r}, but only a weight vector takes one")
    is_precomputed = isinstance(model, KERNEL_MODELS) and model.kernel == "precomputed"
    if not is_precomputed and (diagonal is not None or train_gram is not None):
        raise InputError("diagonal and train_gram are only for kernel='precomputed'")
    with refusing("X", (TypeError,)):
        rows = checked_rows(X)
    labels = checked_labels(y, rows.shape[0])
    scale = _number(intercept_scale, "intercept_scale")

    if is_vector:
        weights = checked_vector(model, "the weight vector")
        _check_columns(X, rows, len(weights), model.index if _is_named(model) else None)
        space = FeatureSpace("linear", len(weights), None if intercept is None else scale)
        offset = 0.0 if intercept is None else _number(intercept, "intercept")
        values = linear_margins(space, weights, offset, rows, signs_of(labels, _classes(labels)))
        return Margins(values, space.dimension, space)

    _check_columns(X, rows, model.n_features_in_, getattr(model, "feature_names_in_", None))
    signs = signs_of(labels, model.classes_)
    offset = float(np.ravel(model.intercept_)[0])
    if isinstance(model, LINEAR_MODELS):
        space = FeatureSpace(
            "linear", rows.shape[1], scale if model.fit_intercept or offset else None
        )
        values = linear_margins(space, checked_vector(model.coef_, "coef_"), offset, rows, signs)
        agreement.check_float32(model, rows, signs, values)
    else:
        space = _kernel_space(model, scale, fixed_beforehand)
        agreement.check_svm(model, X)
        with np.errstate(over="ignore", invalid="ignore", under="ignore"):
            values = _svm_margins(model, space, offset, rows, signs, diagonal, train_gram)
    return Margins(values, space.dimension, space)


def _check_model(model: Any) -> None:
    name = type(model).__name__
    if hasattr(model, "certificate_"):
        raise InputError(f"model is a {name}, which holds its own certificate in certificate_")
    if not isinstance(model, LINEAR_MODELS + KERNEL_MODELS):
        raise InputError(
            f"model is a {name}; expected SVC, NuSVC, LinearSVC, LogisticRegression, "
            "SGDClassifier or a weight vector (certify_margins takes margins from anywhere else)"
        )
    agreement.check_class(model, LINEAR_MODELS + KERNEL_MODELS)
    if isinstance(model, KERNEL_MODELS) and model.kernel not in KERNELS:
        raise InputError(
            f"the model's kernel is {shortened(model.kernel)}; expected {', '.join(KERNELS)} "
            "(sigmoid has no feature space; give a kernel of your own as precomputed)"
        )
    if not all(hasattr(model, fitted) for fitted in ("classes_", "intercept_", "n_features_in_")):
        raise InputError(f"model is a {name} that is not fitted; call its fit method first")
    if len(model.classes_) != 2:
        raise InputError(
            f"model has {len(model.classes_)} classes; expected 2 (fit one class against the rest)"
        )


def _is_named(weights: Any) -> bool:
    return isinstance(weights, pd.Series) and all(isinstance(key, str) for key in weights.index)


def _check_columns(X: Any, rows: Rows, expected: int, names: Any) -> None:
    if rows.shape[1] != expected:
        raise InputError(f"X has {rows.shape[1]} columns; the model expects {expected}")
    if names is not None and isinstance(X, pd.DataFrame) and list(X.columns) != list(names):
        raise InputError(
            f"X has the columns {shortened(list(X.columns))}; "
            f"the model expects {shortened(list(names))}, in that order"
        )


def _number(value: Any, name: str) -> float:
    with refusing(name):
        numbers = checked_vector(value if np.ndim(value) else [value], name)
    if len(numbers) != 1 or not np.isfinite(numbers[0]):
        raise InputError(f"{name} is {shortened(value)}; expected one finite number")
    return float(numbers[0])


def _classes(labels: NDArray[Any]) -> NDArray[Any]:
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


def _kernel_space(model: Any, scale: float, fixed_beforehand: bool) -> FeatureSpace:
    kernel, inputs = model.kernel, int(model.n_features_in_)
    if kernel in ("linear", "precomputed"):
        return FeatureSpace(kernel, inputs, scale)
    # No public attribute holds the number that "scale" or "auto" stood for.
    gamma = float(model._gamma)
    if model.gamma == "scale" and not fixed_beforehand:
        raise learned_from_rows(
            "gamma='scale' sets the kernel from the training data",
            "fit with gamma='auto' or a number chosen in advance, use CertifiedSVC",
        )
    if model.gamma != "scale" and gamma != (1 / inputs if model.gamma == "auto" else model.gamma):
        raise InputError(
            f"the model's gamma is {shortened(model.gamma)}, but it was fitted with {gamma:g}; "
            "fit it again"
        )
    if kernel == "rbf":
        return FeatureSpace(kernel, inputs, scale, gamma)
    return FeatureSpace(kernel, inputs, scale, gamma, float(model.coef0), int(model.degree))


def _svm_margins(
    model: Any,
    space: FeatureSpace,
    offset: float,
    rows: Rows,
    signs: Floats,
    diagonal: Any,
    train_gram: Any,
) -> Floats:
    if not len(model.support_):
        return linear_margins(space, np.zeros(rows.shape[1]), offset, rows, signs)
    alpha = checked_vector(model.dual_coef_, "dual_coef_")
    if space.kernel == "precomputed":
        gram, diagonal = _training_gram(rows, diagonal, train_gram)
        own = gram.diagonal().astype(np.float64)
        whole = precomputed_sums(alpha, model.support_, gram, own, own[model.support_])
        name = "X" if train_gram is None else "train_gram"
        agreement.check_training_gram(model, alpha, whole, name)
        # The coefficients have the labels' signs, or all the opposite in a degenerate NuSVC.
        if train_gram is None and np.ptp(np.sign(alpha) * signs[model.support_]):
            raise agreement.not_the_training_gram("X, with these labels,")
        at_rows = precomputed_sums(alpha, model.support_, rows, diagonal, own[model.support_])
        return kernel_margins(space, alpha, offset, whole.at(model.support_), at_rows, signs)
    support = checked_rows(model.support_vectors_, "support_vectors_").astype(
        np.float64, copy=False
    )
    if space.kernel == "linear":
        weights, error = summed_weights(alpha, support)
        return linear_margins(space, weights, offset, rows, signs, error)
    at_support, at_rows = (kernel_sums(space, alpha, support, part) for part in (support, rows))
    return kernel_margins(space, alpha, offset, at_support, at_rows, signs)


def _training_gram(rows: Rows, diagonal: Any, train_gram: Any) -> tuple[Rows, Floats]:
    """The Gram matrix of the training rows, and K(x, x) for the rows being certified."""
    gram = rows if train_gram is None else checked_rows(train_gram, "train_gram")
    size = rows.shape[1]
    if gram.shape != (size, size) or not _is_symmetric(gram):
        raise InputError(
            f"{'X' if train_gram is None else 'train_gram'} is not the symmetric {size}×{size} "
            "matrix that the model was fitted on; pass that as train_gram, and K(x, x) as diagonal"
        )
    if diagonal is None and train_gram is not None:
        raise InputError("diagonal is None; with train_gram it must hold K(x, x) for each row of X")
    given = checked_vector(gram.diagonal() if diagonal is None else diagonal, "diagonal")
    if len(given) != rows.shape[0] or not np.all(np.isfinite(given) & (given >= 0)):
        raise InputError(
            f"diagonal is {shortened(given.tolist()[:30])}; "
            f"expected K(x, x) ≥ 0 for each of the {rows.shape[0]} rows"
        )
    if train_gram is not None:
        return gram, given
    if not np.allclose(given, gram.diagonal(), rtol=1e-5, atol=0):
        raise InputError("diagonal differs from the diagonal of X, the training Gram matrix")
    return gram, gram.diagonal().astype(np.float64)


def _is_symmetric(gram: Rows) -> bool:
    tolerance = 1e-5 * abs(gram.diagonal()).max()
    strips = (slice(start, start + 256) for start in range(0, gram.shape[0], 256))
    return all(abs(gram[strip] - gram[:, strip].T).max() <= tolerance for strip in strips)
