import json
import math
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pacmargin import CertifiedClassifier, CertifiedSVC, certify, certify_margins
from pacmargin.classifiers import fitting
from pacmargin.classifiers.equal_rows import equal_kernel_rows, equal_rows
from pacmargin.classifiers.evidence import estimate
from pacmargin.classifiers.methods import METHODS
from pacmargin.classifiers.saved import check_document
from pacmargin.numerics.margins import Margins
from pacmargin.runtime.errors import InputError
from pacmargin.simulate import coverage

RNG = np.random.default_rng(0)
Y = RNG.choice([-1, 1], 990)
X = RNG.normal(size=(990, 2)) / 4 + 2 * Y[:, None]  # no classifier here errs on these
FITS = {
    "certify": lambda X, y, **options: certify([1, 1], X, y, **options),
    "svc": lambda X, y, **options: CertifiedSVC(kernels="linear", **options).fit(X, y).certificate_,
    "any": lambda X, y, **options: CertifiedClassifier(SVC(), **options).fit(X, y).certificate_,
}
EACH = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


def with_repeats(count):
    rows = np.r_[:990, :count]
    return X[rows], Y[rows]


def as_objects(items):
    return pd.Series(list(items), dtype=object)


FORMS = {
    "array": np.array,
    "float32": np.float32,
    "integers": lambda X: np.nan_to_num(X, nan=7).astype(int) + 2**60,
    "images": lambda X: X.reshape(-1, 2, 2),
    "lists": np.ndarray.tolist,
    "objects": lambda X: X.astype(object),
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "categories": lambda X: pd.DataFrame(X + 0).astype("category"),
    "polars": pl.DataFrame,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "texts": lambda X: [str(row + 0) for row in X],
    "array of texts": lambda X: (X + 0).astype(str),
    "dictionaries": lambda X: [dict(RNG.permutation(list(enumerate(row)))) for row in X],
    "column of arrays": lambda X: pd.DataFrame({"a": X[:, 0], "b": as_objects(X[:, 1:])}),
    "column of lists": lambda X: pl.DataFrame({"a": X.tolist()}),
    "large arrays": lambda X: [np.tile(row, 300) for row in X],
    "sparse rows": lambda X: [sparse.csr_array(row[None]) for row in X],
    "plain objects": lambda X: [SimpleNamespace(text=str(row + 0)) for row in X],
    "dates": lambda X: [[date.min + timedelta(x + 1) for x in np.nan_to_num(r, nan=7)] for r in X],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_equal_rows_are_found_in_any_form(form):
    codes = RNG.integers(4, size=(300, 4))
    values = np.array([0.0, 1, -1, np.nan])[codes]
    values[(codes % 3 == 0) & (RNG.random(codes.shape) < 0.5)] *= -1  # −0.0, and another NaN
    expected = pd.factorize(codes @ 4 ** np.arange(4))[0]
    assert np.array_equal(pd.factorize(equal_rows(form(values)))[0], expected)


def test_stored_zeros_and_split_entries_hide_no_copy():
    rows = sparse.csr_array(([1.0, 0, 0.5, 0.5, 1], [0, 1, 0, 0, 1], [0, 2, 4, 5]))
    assert pd.factorize(equal_rows(rows))[0].tolist() == [0, 0, 1]
    assert rows.nnz == 5


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kernel", [rbf_kernel, pairwise_distances, lambda X: 1e30 * (X @ X.T)])
def test_copies_show_in_a_kernel_despite_rounding(kernel, dtype):
    picks = RNG.integers(150, size=301)
    values = kernel(RNG.normal(size=(150, 7)).astype(dtype)[picks])
    assert np.array_equal(pd.factorize(equal_kernel_rows(values))[0], pd.factorize(picks)[0])


@EACH
def test_one_row_in_a_hundred_may_repeat_and_no_more(fit):
    found = fit(*with_repeats(10)).to_dict()
    assert (found["copies"], found["repeats"]["repeats"]) == ("charge", 10)
    with pytest.raises(InputError, match=r"11 of the 1,001 rows.*'independent'.*'drop'"):
        fit(*with_repeats(11))


@EACH
def test_dropping_copies_gives_the_certificate_of_the_originals(fit):
    rows = np.arange(990).repeat(3)
    dropped = fit(X[rows], Y[rows], copies="drop")
    assert dropped.bound == fit(X, Y).bound
    assert "1,980 of 2,970 rows repeat another; dropped" in str(dropped)


@EACH
def test_independent_repeats_are_not_charged(fit):
    found = fit(*with_repeats(990), copies="independent")
    assert found.bound < 0.7 * fit(X, Y).bound
    assert "are independent draws" in found.assumptions[-1]


def test_a_repeat_has_loss_one():
    margins = Y * X.sum(axis=1) / np.linalg.norm(X, axis=1) / math.sqrt(2)
    expected = certify_margins([*margins, *[-math.inf] * 10], 2)
    assert certify([1, 1], *with_repeats(10)).bound == pytest.approx(expected.bound, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [100, 5000])
def test_one_more_row_of_loss_one_never_lowers_a_bound(method, n):
    for errors in (0, n // 10):
        values, counts = [-math.inf, -0.2, 0.9], np.array([0, errors, n - errors])
        before, after = (
            estimate(Margins.read(values, weights), 5, method)
            for weights in (counts, counts + np.array([1, 0, 0]))
        )
        assert after >= before


def test_both_rows_count_if_their_labels_disagree():
    rows, labels = with_repeats(5)
    labels[990:] *= -1
    assert certify([1, 1], rows, labels).training_error == 10 / 995
    assert certify([1, 1], rows, labels, copies="drop").training_error == 5 / 990


def test_empty_rows_are_charged_however_many_there_are():
    rows = np.where(np.arange(990)[:, None] < 99, 0, X)
    found = certify([1, 1], sparse.csr_array(rows), np.where(rows.any(axis=1), Y, 1), intercept=0.1)
    assert found.training_error == 98 / 990


@pytest.mark.parametrize("seed", range(3))
def test_a_row_is_charged_for_a_twin_in_the_pilot_or_the_training_set(seed):
    rows, labels = with_repeats(10)

    def expected(certified):
        return sum(at in certified or at + 990 in certified for at in range(10))

    svc = CertifiedSVC(kernels="linear", pilot_size=500, random_state=seed).fit(rows, labels)
    certified = set(range(1000)) - set(svc.pilot_rows_)
    assert svc.certificate_.training_error == expected(certified) / 500
    model = CertifiedClassifier(SVC(), random_state=seed).fit(rows, labels)
    errors, n = expected(set(model.test_rows_)), len(model.test_rows_)
    assert model.certificate_.errors == errors > 0
    assert model.certificate_.bound == pytest.approx(
        stats.beta.isf(0.05 / 3, errors + 1, n - errors)
    )


def test_copies_in_a_precomputed_kernel():
    rows, labels = X[np.arange(300) // 2], Y[np.arange(300) // 2]
    gram, svm = rows @ rows.T, SVC(kernel="precomputed")
    with pytest.raises(InputError, match="150 of the 300 rows"):
        certify(svm.fit(gram, labels), gram, labels)
    assert certify(svm, gram, labels, copies="drop").n == 150
    model = CertifiedClassifier(KNeighborsClassifier(metric="precomputed"), copies="drop")
    assert model.fit(pairwise_distances(rows), labels).certificate_.n == 50
    assert np.array_equal(model.predict(pairwise_distances(X, rows)), Y)


@pytest.mark.parametrize(
    "estimator", [CertifiedClassifier(DecisionTreeClassifier()), CertifiedSVC(kernels="linear")]
)
def test_coverage_of_the_estimators_on_copied_noise(estimator, monkeypatch):
    rng = np.random.default_rng(1)
    population = rng.normal(size=(3000, 10)), rng.choice([-1, 1], 3000)
    monkeypatch.setattr(fitting, "LONE_ROWS", 1)

    def verdict(copies):
        def procedure(X, y):
            model = estimator.set_params(copies=copies).fit(X.repeat(50, axis=0), y.repeat(50))
            return model, model.certificate_.bound

        return coverage(procedure, distribution=population, n=30, trials=8, seed=0).verdict

    assert (verdict("independent"), verdict("drop")) == ("violated", "consistent")
    with pytest.raises(InputError, match="repeat an earlier row"):
        verdict("charge")


@pytest.mark.parametrize("kind", ["margins", "folds"])
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"copies": "keep"}, "value for copies"),
        ({"copies": None}, "value for copies"),
        ({"repeats": None}, "missing"),
        ({"copies": "drop"}, "leaves 990"),
        ({"copies": "independent"}, "assumptions do not say"),
        ({"repeats": {"rows": "1000", "repeats": "900", "charged": "3"}}, "not all charged"),
        ({"repeats": {"rows": "1000", "repeats": "10", "charged": "11"}}, "not all charged"),
        ({"repeats": {"rows": "5000", "repeats": "10", "charged": "3"}}, "leaves 5,000"),
        ({"repeats": {"rows": "1000", "repeats": "1000", "charged": "3"}}, "comes first"),
        ({"repeats": {"rows": "1000", "repeats": "1", "charged": "3"}}, "more rows are charged"),
    ],
)
def test_the_check_holds_the_record_of_copies_against_the_bound(kind, changes, reason):
    path = Path(__file__).parent / "samples" / f"certificate-v3-{kind}.json"
    document = json.loads(path.read_text())
    assert "10 of 1,000 rows repeat" in check_document(document).reason
    check = check_document(document | changes)
    assert (check.valid, reason in check.reason) == (False, True)


@pytest.mark.parametrize("copies", ["charge", "independent", "drop"])
@EACH
def test_true_counts_pass_the_check_and_another_number_of_rows_does_not(fit, copies, tmp_path):
    rows, labels = with_repeats(10)
    labels[-5:] *= -1  # both rows of these pairs are charged
    fit(rows, labels, copies=copies).save(tmp_path / "saved.json")
    document = json.loads((tmp_path / "saved.json").read_text())
    assert check_document(document).valid
    for count in ("999", "1001", str(int(document["n"]) + 1)):
        edited = document | {"repeats": document["repeats"] | {"rows": count}}
        assert not check_document(edited).valid


@pytest.mark.parametrize("copies", ["charge", "independent", "drop"])
def test_repeats_cannot_be_erased_from_the_record(copies, tmp_path):
    FITS["svc"](*with_repeats(10), copies=copies).save(tmp_path / "saved.json")
    document = json.loads((tmp_path / "saved.json").read_text())
    none = {"repeats": document["repeats"] | {"repeats": "0", "charged": "0"}}
    assert not check_document(document | none).valid
