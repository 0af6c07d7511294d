"""Margins and d, against explicit feature maps in 60-digit arithmetic."""

import io
import itertools
import math
from types import SimpleNamespace

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
    scale,
)
from sklearn.svm import SVC, LinearSVC, NuSVC

from pacmargin.classifiers import models
from pacmargin.runtime.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

mp = mpmath.MPContext()
mp.dps = 60


def model_margins(*arguments, **options):
    margins, space = models.model_margins(*arguments, **options)
    facts = {"n": margins.n, "training_error": margins.errors / margins.n}
    return SimpleNamespace(values=margins.values, space=space, dimension=space.dimension, **facts)


def sample(n=40, p=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.8)
    return X, np.where(X[:, 0] + 0.5 * rng.normal(size=n) > 0.2, 1, -1)


def exact(row):
    return [mp.mpf(float(entry)) for entry in row]


def cosines(w, features, y):
    pairs = zip(features, y, strict=True)
    return sorted(int(sign) * mp.fdot(w, x) / mp.norm(w) / mp.norm(x) for x, sign in pairs)


def monomials(row, a, b, degree):
    """The feature map of (a⟨x,x′⟩ + b)^degree, with the constant first if there is one."""
    base = [mp.sqrt(b)] * (b > 0) + [mp.sqrt(a) * entry for entry in exact(row)]
    return [
        mp.sqrt(len(set(itertools.permutations(picks)))) * mp.fprod(base[i] for i in picks)
        for picks in itertools.combinations_with_replacement(range(len(base)), degree)
    ]


def explicit_polynomial(model, X, y, a, b, degree, c=1):
    mapped = [monomials(row, a, b, degree) for row in X]
    columns = zip(*(mapped[i] for i in model.support_), strict=True)
    w = [mp.fdot(exact(model.dual_coef_[0]), column) for column in columns]
    offset = mp.mpf(float(model.intercept_[0]))
    if b == 0:
        return cosines([*w, offset / c], [[*x, c] for x in mapped], y), len(w) + 1
    constant = mp.sqrt(mapped[0][0] ** 2 + c**2)
    w[0] = (w[0] * mapped[0][0] + offset) / constant
    return cosines(w, [[constant, *x[1:]] for x in mapped], y), len(w)


def assert_just_below(found, truth, within=1e-9):
    gaps = [true - float(value) for value, true in zip(found.values, truth, strict=True)]
    assert min(gaps) >= 0
    assert max(gaps) < within


@pytest.mark.parametrize("kind", [SVC, NuSVC])
@pytest.mark.parametrize(("b", "degree", "c"), [(0, 1, 1), (0, 3, 2), (1, 1, 1), (0.7, 3, 0.5)])
def test_polynomial_margins_and_dimension(kind, b, degree, c):
    X, y = sample()
    model = kind(kernel="poly", gamma=0.6, coef0=b, degree=degree).fit(X, y)
    truth, dimension = explicit_polynomial(model, X, y, 0.6, b, degree, c)
    found = model_margins(model, X, y, intercept_scale=c)
    assert_just_below(found, truth)
    assert found.dimension == dimension


@settings(max_examples=25)
@given(st.integers(0, 999), st.floats(0, 6), st.sampled_from([0, 1.5]), st.integers(1, 2))
def test_margins_stay_below_the_truth_when_sums_cancel(seed, log_offset, b, degree):
    X, y = sample(16, 2, seed)
    X, y[:2] = X + 10**log_offset, [1, -1]
    kernel = "linear" if (b, degree) == (0, 1) else "poly"
    model = SVC(kernel=kernel, gamma=1, coef0=b, degree=degree, max_iter=300).fit(X, y)
    truth, _ = explicit_polynomial(model, X, y, 1, b, degree)
    assert_just_below(model_margins(model, X, y), truth, within=2.1)


@pytest.mark.parametrize("offset", [0, 1e5])
def test_rbf_margins(offset):
    X, y = sample(25)
    X += offset
    model = SVC(gamma=0.4).fit(X, y)
    alpha, w0 = exact(model.dual_coef_[0]), mp.mpf(float(model.intercept_[0]))

    def expansion(x):
        gaps = (mp.matrix(exact(x)) - mp.matrix(exact(z)) for z in model.support_vectors_)
        return mp.fdot(alpha, [mp.exp(-mp.mpf(0.4) * mp.norm(gap) ** 2) for gap in gaps])

    norm = mp.sqrt(mp.fdot(alpha, map(expansion, model.support_vectors_)) + w0**2)
    scores = [int(sign) * (expansion(x) + w0) for x, sign in zip(X, y, strict=True)]
    found = model_margins(model, X, y)
    assert_just_below(found, sorted(score / norm / mp.sqrt(2) for score in scores))
    assert found.dimension == math.inf


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kind", [LinearSVC, LogisticRegression, SGDClassifier])
def test_linear_models(kind, intercept):
    X, y = sample(p=6)
    model = kind(fit_intercept=intercept, random_state=0).fit(X, y)
    w = exact([*model.coef_[0], *np.ravel(model.intercept_)])
    found = model_margins(model, X, y)
    assert_just_below(found, cosines(w, [exact([*x, intercept]) for x in X], y), 1e-13)
    assert found.dimension == 6 + intercept
    assert np.allclose(model_margins(model.sparsify(), X, y).values, found.values)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_every_form_of_input_gives_the_same_margins(kernel):
    X, y = sample(900, 4)
    X = X.astype(np.float32).astype(float)
    model = SVC(kernel=kernel, gamma=0.5, coef0=1, tol=1e-7)
    clean = model_margins(model.fit(X, y), X, y)
    assert len(model.support_) > 256  # more than one tile
    scores = np.sort(y * model.decision_function(X))
    assert clean.training_error == np.mean(scores <= 0)
    words = np.where(y > 0, "yes", "no")
    frame = pd.DataFrame(X, columns=list("abcd"))
    for fitted_on, given_as, labels in [
        (X, sparse.coo_matrix(X), y > 0),
        (sparse.csr_array(X), sparse.csc_array(X), words),
        (sparse.csr_matrix(X), X.astype(np.float32), y.tolist()),
        (frame, frame, pd.Series(words, dtype="category")),
    ]:
        found = model_margins(model.fit(fitted_on, labels), given_as, labels)
        assert np.allclose(found.values, clean.values, atol=1e-5)


def test_duplicate_sparse_entries_are_summed_and_the_input_is_kept():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [0, 0, 1], [0, 3]), shape=(1, 2))
    assert model_margins([1, 0], X, [1]).values == pytest.approx([0.6])
    assert X.data.tolist() == [1, 2, 4]


def test_sparse_entries_may_be_a_strided_view():
    X = sparse.csr_array((np.array([3.0, 0, 4, 0])[::2], [0, 1], [0, 2]), shape=(1, 2))
    assert model_margins([1, 0], X, [1]).values == pytest.approx([0.6])


def test_rows_of_extreme_length_keep_their_margins_among_ordinary_ones():
    X = np.outer([1, 1e-320, 1e-160, 1e-100, 1e100, 1e160, 1e307], [3, 4])
    for rows in (X, sparse.csr_array(X)):
        truth = cosines(exact([1, 0]), map(exact, X), [1] * 7)
        assert_just_below(model_margins([1, 0], rows, [1] * 7), truth, 1e-14)


def test_precomputed_kernel_on_training_rows_and_on_others():
    (X, y), (other, other_y) = sample(), sample(seed=1)
    linear = SVC(kernel="linear", tol=1e-9).fit(X, y)
    gram = X @ X.T
    model = SVC(kernel="precomputed", tol=1e-9).fit(gram, y)
    for diagonal in (None, np.diag(gram)):
        found = model_margins(model, gram, y, diagonal=diagonal)
        assert np.allclose(found.values, model_margins(linear, X, y).values, atol=1e-6)
        assert found.dimension == math.inf
    lengths = (other**2).sum(axis=1)
    found = model_margins(model, other @ X.T, other_y, diagonal=lengths, train_gram=gram)
    assert np.allclose(found.values, model_margins(linear, other, other_y).values, atol=1e-6)
    with pytest.raises(InputError, match="train_gram"):
        model_margins(model, other @ X.T, other_y, diagonal=lengths)
    with pytest.raises(InputError, match="diagonal differs"):
        model_margins(model, gram, y, diagonal=np.ones(40))


def test_an_indefinite_precomputed_kernel_is_refused():
    X, y = sample()
    gram = X @ X.T
    gram[y[:, None] != y] += 5
    with pytest.raises(InputError, match="positive semidefinite"):
        model_margins(SVC(kernel="precomputed").fit(gram, y), gram, y)


def test_the_sign_of_a_linear_svc():
    X, y = [[0, 0], [2, 0]], [0, 1]
    found = model_margins(SVC(kernel="linear").fit(X, y), X, y)
    # w = (1, 0, −1), against −(0, 0, 1) and (2, 0, 1)
    assert found.values == pytest.approx([1 / math.sqrt(10), 1 / math.sqrt(2)])


def test_gamma_scale_is_refused_unless_it_came_from_other_data():
    X, y = [[0, 0], [2, 0]], [0, 1]
    model = SVC().fit(X, y)
    with pytest.raises(InputError, match=r"gamma='scale'.*fixed_beforehand=True"):
        model_margins(model, X, y)
    assert model_margins(model, X, y, fixed_beforehand=True).space.gamma == pytest.approx(2 / 3)
    assert model_margins(SVC(gamma="auto").fit(X, y), X, y).space.gamma == 0.5


def test_linearsvc_is_certified_as_it_is():
    X, y = [[10], [12]], [0, 1]
    assert model_margins(LinearSVC().fit(X, y), X, y).training_error == 0.5


def test_rows_from_the_libsvm_loader():
    X, y = load_svmlight_file(io.BytesIO(b"1 1:1\n-1 1:-1\n"))
    model = SVC(kernel="linear").fit(sparse.csr_array(X.toarray()), y)
    assert model_margins(model, X, y).values == pytest.approx([math.sqrt(0.5)] * 2)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_zero_rows_stay_and_ties_are_errors(form):
    found = model_margins([1, 0], form([[0.0, 0], [0, 1], [1, 0], [2, 0]]), [1, 1, 1, 1])
    assert found.values[0] == -np.inf
    assert found.values[1:] == pytest.approx([0, 1, 1])
    assert found.training_error == 0.5
    assert model_margins([0, 0], form([[1.0, 0]]), [1]).training_error == 1


@pytest.mark.parametrize("size", [1e-320, 1e-200, 1e300])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_margins_ignore_scale(size, form):
    X = form([[3 * size, 4 * size]])
    assert model_margins([size, 0], X, [1]).values == pytest.approx([0.6], rel=1e-12)


def test_a_weight_vector_with_an_intercept_and_text_labels():
    found = model_margins([2.0], [[2], [0]], ["spam", "ham"], intercept=-2)
    assert found.values == pytest.approx([1 / math.sqrt(10), 1 / math.sqrt(2)])
    assert found.dimension == 2


def test_a_wide_sparse_matrix_stays_sparse():
    X = sparse.eye_array(20_000, 2_000_000, format="csr")  # 320 GB if dense
    found = model_margins(np.ones(2_000_000), X, np.ones(20_000))
    assert np.allclose(found.values, 2_000_000**-0.5)


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        OneHotEncoder(),
        FunctionTransformer(scale),
        make_pipeline(Normalizer(), StandardScaler()),
    ],
)
def test_steps_that_learn_are_refused_unless_they_came_from_other_data(step):
    X, y = sample()
    model = make_pipeline(step, LinearSVC()).fit(X, y)
    with pytest.raises(InputError, match=r"step.*CertifiedSVC.*fixed_beforehand=True"):
        model_margins(model, X, y)
    stated = model_margins(model, X, y, fixed_beforehand=True)
    assert np.array_equal(stated.values, model_margins(model[-1], model[0].transform(X), y).values)


def test_steps_that_ignore_the_data_are_accepted():
    X, y = sample()
    steps = FunctionTransformer(np.tanh), "passthrough", PolynomialFeatures(2), Normalizer()
    assert model_margins(make_pipeline(*steps, LinearSVC()).fit(X, y), X, y).dimension == 11


def test_a_search_over_c_is_free_but_one_over_the_kernel_is_not():
    X, y = sample()
    assert model_margins(GridSearchCV(SVC(gamma=1), {"C": [1, 2]}, cv=2).fit(X, y), X, y).n == 40
    with pytest.raises(InputError, match="the search chose gamma"):
        model_margins(GridSearchCV(SVC(), {"gamma": [1, 2]}, cv=2).fit(X, y), X, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(kernel="sigmoid", gamma=1), "sigmoid"),
        (SVC(kernel=lambda a, b: a @ b.T), "precomputed"),
        (SVC(kernel="poly", gamma=1, coef0=-1), "coef0 is -1"),
        (SVC(kernel="poly", gamma=0), "gamma is 0"),
        (SVC(kernel="poly", gamma=1, degree=0), "degree is 0"),
        (RandomForestClassifier(1), "RandomForestClassifier"),
    ],
)
def test_models_without_a_feature_space_are_refused(model, message):
    X, y = sample()
    with pytest.raises(InputError, match=message):
        model_margins(model.fit(X, y), X, y)


def test_bad_input_is_named():
    X, y = sample()
    frame = pd.DataFrame(X, columns=list("abc"))
    model = LinearSVC().fit(frame, y)
    holed = frame.copy()
    holed.iloc[7, 1] = np.nan
    for arguments, message in [
        ((SVC(), X, y), "not fitted"),
        ((LinearSVC().fit(X, np.arange(40) % 3), X, y), "3 classes"),
        ((model, holed, y), r"row 7 \(from 0\), column 'b'"),
        ((model, sparse.csr_array(holed.to_numpy()), y), r"row 7 \(from 0\), column 1"),
        ((model, frame[["b", "a", "c"]], y), "in that order"),
        ((model, X[:, :2], y), "2 columns"),
        ((model, X[:0], y[:0]), "0 sample"),
        ((model, frame.assign(a="text"), y), "text"),
        ((model, X, y[1:]), "each of 40 rows"),
        ((model, X, y.astype(str)), "the classes are"),
        ((model, X, [None, *y[1:]]), "no label in row 0"),
        (([1, np.nan, 0], X, y), "not finite"),
        (([1, 0, 0], X, np.arange(40)), "needs two"),
        (([1, 0, 0], X, ["a"] * 40), "needs two"),
        ((np.eye(3), X, y), "shape"),
        ((SVC(kernel="poly", gamma=1).fit(X, y), X * 1e200, y), "overflow"),
    ]:
        with pytest.raises(InputError, match=message) as caught:
            model_margins(*arguments)
        assert "\n" not in str(caught.value)
