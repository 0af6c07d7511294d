import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr, rel_entr

from pacmargin.classifiers import certify
from pacmargin.study import svm
from pacmargin.study.protocol import PlannedFit, Protocol, measure
from pacmargin.study.sets import TABLE_1, bundled_wdbc, group_classes, load_folder, scale_to_unit

REFERENCE = Protocol("reference", (1,), 1, Fraction(1, 20), 0)
CURVES = ("train", "test", "dd", "di", "vc")


def test_scaling_codes_text_in_order_and_survives_a_constant_column():
    table = pd.DataFrame({"a": [2.0, 4, 10], "b": [7.0, 7, 7], "c": ["y", "?", "x"]})
    assert scale_to_unit(table).tolist() == [[0, 0, 1], [0.25, 0, 0], [1, 0, 0.5]]


def test_classes_are_cut_where_the_sides_are_most_even():
    assert group_classes(np.array([10, 1, 2, 2, 9, 9])).tolist() == [-1, 1, 1, 1, -1, -1]


def test_each_repeat_tests_every_row_once_in_a_new_order():
    data = bundled_wdbc()
    tested = [REFERENCE.split(data, run)[1][0] for run in range(6)]
    assert len(np.unique(np.concatenate(tested[:5]), axis=0)) == sum(map(len, tested[:5])) == 569
    assert not np.array_equal(tested[0], tested[5])


def test_the_margin_bounds_against_explicit_weights_and_a_root_finder():
    data = bundled_wdbc()
    (X, y), test = REFERENCE.split(data, 0)
    model, _ = svm.fit_and_test((X, y), test, 1, 1, 1)
    # The intercept merges with the kernel's constant coordinate, whose square becomes 1 + 1.
    w = np.append(model.dual_coef_ @ model.support_vectors_, model.intercept_ / math.sqrt(2))
    lifted = np.column_stack([X, np.full(len(X), math.sqrt(2))])
    margins = y * (lifted @ w) / np.linalg.norm(w) / np.linalg.norm(lifted, axis=1)

    def doubled(mu, divergence):
        q, budget = ndtr(-mu * margins).mean(), (divergence + math.log(456 / 0.05)) / 455
        return 2 * brentq(lambda p: rel_entr(q, p) + rel_entr(1 - q, 1 - p) - budget, q, 1 - 1e-15)

    row = measure(PlannedFit(REFERENCE, data, 0, 1))
    dd = min(doubled(mu, 15.5 * math.log1p(mu**2 / 31)) for mu in np.geomspace(3, 300, 400))
    di = min(doubled(mu, mu**2 / 2) for mu in np.geomspace(1, 30, 400))
    assert dd - 1e-5 <= row["dd"] <= dd + 1e-3
    assert di - 1e-5 <= row["di"] <= di + 1e-3
    assert (row["n"], row["dimension"], row["train"]) == (455, 31, np.mean(margins <= 0))
    assert row["best"] == pytest.approx(certify(model, X, y).bound, abs=1e-3)


def test_the_libsvm_preset_is_homogeneous():
    protocol = Protocol("libsvm", (2,), 1, Fraction(1, 20), 0)
    assert protocol.kernel(30) == (1 / 30, 0)
    assert measure(PlannedFit(protocol, bundled_wdbc(), 0, 2))["dimension"] == math.comb(31, 2) + 1


def test_a_fit_that_hits_the_cap_is_marked(monkeypatch):
    fit = PlannedFit(REFERENCE, bundled_wdbc(), 0, 1)
    assert measure(fit)["hit_cap"] == 0
    monkeypatch.setattr(svm, "ITERATION_CAP", 5)
    assert measure(fit)["hit_cap"] == 1


def test_the_uci_sets_have_the_shapes_of_table_1(uci):
    sets = load_folder(uci, None)
    assert {s.name: s.X.shape for s in sets} == {k: v for k, v in TABLE_1.items() if k != "pima"}
    assert sets[-1].fingerprint == bundled_wdbc().fingerprint


@pytest.mark.parametrize(
    ("name", "degree", "expected"),
    [
        ("image", 1, (0.157, 0.145, 0.531, 0.820, 0.421)),
        ("mushroom", 2, (0.000, 0.000, 0.195, 0.679, 0.455)),
        ("pageblock", 1, (0.062, 0.056, 0.211, 0.443, 0.204)),
        ("breastcancer", 1, (0.026, 0.044, 0.214, 0.329, 0.361)),
        ("glass", 1, (0.322, 0.186, 1.000, 1.000, 0.861)),
        ("wdbc", 1, (0.020, 0.035, 0.445, 0.703, 0.575)),
    ],
)
def test_the_first_fold_against_an_independent_implementation(uci, name, degree, expected):
    row = measure(PlannedFit(REFERENCE, load_folder(uci, [name])[0], 0, degree))
    assert [row[curve] for curve in CURVES] == pytest.approx(expected, abs=0.0015)
