"""Models are accepted for what their predict computes, whatever they are called."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    Perceptron,
    RidgeClassifier,
    RidgeClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from pacmargin import certify, certify_margins
from pacmargin.runtime.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3))
Y = np.where(X[:, 0] + RNG.normal(size=600) / 4 > 0.3, "cat", "dog")


@pytest.mark.parametrize(
    ("model", "d"),
    [
        (RidgeClassifier(), 4),
        (RidgeClassifier(fit_intercept=False), 3),
        (RidgeClassifierCV(), 4),
        (Perceptron(), 4),
        (LinearDiscriminantAnalysis(), 4),
        (OneVsRestClassifier(LinearSVC()), 4),
        (OneVsRestClassifier(SVC(kernel="linear")), 4),
    ],
    ids=str,
)
def test_the_certificate_is_that_of_the_models_own_scores(model, d):
    model.fit(X, Y)
    b = model.decision_function(np.zeros((1, 3)))
    w = model.decision_function(np.eye(3)) - b
    right = np.where(model.predict(X) == Y, 1, -1)
    lengths = np.sqrt((X**2).sum(axis=1) + (d - 3)) * np.linalg.norm([*w, *b])
    expected = certify_margins(right * np.abs(model.decision_function(X)) / lengths, d)
    found = certify(model, X, Y)
    assert (found.dimension, found.training_error) == (d, np.mean(right < 0))
    assert found.bound == pytest.approx(expected.bound, abs=1e-4)


def test_wrappers_nest():
    inner = make_pipeline(Normalizer(), RidgeClassifier())
    nested = make_pipeline(OneVsRestClassifier(inner)).fit(X, Y)
    assert certify(nested, X, Y).bound == certify(inner.fit(X, Y), X, Y).bound


def contrary(kind):
    return type("Contrary", (kind,), {"predict": lambda self, X: kind.predict(self, -X)})


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (contrary(RidgeClassifier)(), "its own predict"),
        (contrary(OneVsRestClassifier)(LinearSVC()), "its own predict"),
        (contrary(Pipeline)([("svm", LinearSVC())]), "its own predict"),
        (OneVsRestClassifier(contrary(LogisticRegression)()), "its own predict"),
        (OneVsRestClassifier(LinearRegression()), "model is a LinearRegression"),
        (OneVsRestClassifier(make_pipeline(StandardScaler(), LinearSVC())), "may have learned"),
        (OneVsRestClassifier(SVC()), "gamma='scale'"),
        (QuadraticDiscriminantAnalysis(), "CertifiedClassifier takes any"),
    ],
    ids=range(8),
)
def test_a_model_that_is_not_shown_to_be_linear_in_fixed_features_is_refused(model, words):
    with pytest.raises(InputError, match=words):
        certify(model.fit(X, Y), X, Y)


@pytest.mark.parametrize("model", [RidgeClassifier(), OneVsRestClassifier(LinearSVC())])
@pytest.mark.parametrize("y", [np.arange(600) % 3, (X[:, :2] > 0).astype(int)], ids=["3", "2 × 2"])
def test_more_classes_or_outputs_are_refused(model, y):
    with pytest.raises(InputError, match=r"classes|outputs"):
        certify(model.fit(X, y), X, np.arange(600) % 2)
