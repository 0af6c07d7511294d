import copy
import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmargin.classifiers import CertifiedSVC, certify_margins
from pacmargin.classifiers.methods import METHODS
from pacmargin.classifiers.saved import FORMAT, VERSION, check_document
from pacmargin.runtime.files import load_document

SAMPLES = Path(__file__).parent / "samples"


def saved(certificate, folder):
    certificate.save(folder / "certificate.json")
    return load_document(folder / "certificate.json", {FORMAT: VERSION})


def sample(name):
    return load_document(SAMPLES / f"certificate-v1-{name}.json", {FORMAT: VERSION})


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_released_certificates_stay_valid(path):
    check = check_document(load_document(path, {FORMAT: VERSION}))
    assert check.valid, check.reason


@pytest.mark.parametrize("method", METHODS)
def test_each_method_checks_and_no_lower_bound_does(method, tmp_path):
    margins = np.repeat([-np.inf, -0.1, 0.0, 0.45, 0.7], [30, 100, 20, 4850, 5000])
    certificate = certify_margins(margins, 9, delta=Fraction(1, 30), method=method)
    document = saved(certificate, tmp_path)
    assert float(document["bound"]) == certificate.bound
    assert check_document(document).valid
    lower = check_document(document | {"bound": str(certificate.bound - 1e-4)})
    assert not lower.valid
    assert "the contents support" in lower.reason


def test_a_certificate_holds_no_rows_and_grows_slower_than_they_do(tmp_path):
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    labels = np.where(X[:, 0] + X[:, 1] ** 2 > 1, "secret", "public")
    document = saved(CertifiedSVC(kernels="linear").fit(X, labels).certificate_, tmp_path)
    assert check_document(document).valid
    assert "secret" not in json.dumps(document)
    assert len(document["margins"]) < 4000


@pytest.mark.parametrize("d", [10**40, 10**5000, math.inf], ids=["large", "huge", "inf"])
def test_large_dimensions_survive(d, tmp_path):
    assert check_document(saved(certify_margins([0.5] * 900, d), tmp_path)).valid


def put_all_delta_on_the_winner(document):
    winner = {"s": document["parameters"]["s"]}
    entry = {"kernel": document["kernel"], "statement": "free-margin", "fixed": winner}
    document["account"] = [entry | {"delta": document["delta"]}]


def swap_two_shares(document):
    first, second = document["account"][:2]
    first["delta"], second["delta"] = second["delta"], first["delta"]


def lower_the_dimension_twice(document):
    document["dimension"] = document["candidates"][0]["dimension"] = "2"


def move_an_error(document):
    document["counts"][0] = str(int(document["counts"][0]) - 1)
    document["counts"][-1] = str(int(document["counts"][-1]) + 1)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda x: x.update(bound="0.01"), "contents support"),
        (lambda x: x.update(bound="1.5"), "above 1"),
        (lambda x: x.update(delta="0.01"), "δ account"),
        (lambda x: x.update(delta="1.5"), "delta is"),
        (lambda x: x.update(method="jw-thm-3.1"), "δ account"),
        (lambda x: x.update(method="jw-prop-3.7"), "refuted"),
        (lambda x: x.update(statement="jw-thm-2.2"), "no share"),
        (lambda x: x.update(n="100000"), "counts add up"),
        (lambda x: x.update(dimension="2"), "not the candidate's"),
        (lambda x: x.update(kernel="rbf"), "not the candidate's"),
        (lambda x: x.update(training_errors="0"), "training_errors"),
        (lambda x: x.update(zero_rows="-1"), "zero_rows"),
        (lambda x: x.update(version=2), "version"),
        (lambda x: x["parameters"].update(s="0.3"), "no share"),
        (lambda x: x["parameters"].update(mu="-5"), "needs"),
        (lambda x: x["parameters"].update(mu="1"), "contents support"),
        (lambda x: x["parameters"].update(n="1e9"), "free parameters"),
        (lambda x: x["parameters"].pop("theta"), "free parameters"),
        (lambda x: x["candidates"].pop(), "δ account"),
        (lambda x: x["account"].pop(), "δ account"),
        (lambda x: x["margins"].__setitem__(-1, "7"), "outside"),
        (lambda x: x["margins"].reverse(), "increase"),
        (lambda x: x["counts"].pop(), "length"),
        (lambda x: x["counts"].__setitem__(0, "0.5"), "a count"),
        (put_all_delta_on_the_winner, "δ account"),
        (swap_two_shares, "δ account"),
        (lower_the_dimension_twice, "not the feature space's"),
        (move_an_error, "training_errors"),
    ],
)
def test_an_edited_certificate_is_rejected(edit, reason):
    document = sample("estimator")
    edit(document)
    check = check_document(document)
    assert not check.valid
    assert reason in check.reason


def test_a_threshold_that_the_statement_does_not_allow_is_rejected():
    document = sample("mcallester")
    document["parameters"]["gamma"] = "0.41234567"
    assert "needs" in check_document(document | {"bound": "0.99"}).reason


def test_a_mu_whose_integrals_would_take_minutes_is_refused():
    document = sample("cone")
    document["parameters"]["mu"] = "1e1000"
    assert "limited" in check_document(document).reason


def places(node):
    if isinstance(node, dict | list):
        for key in list(node)[:40] if isinstance(node, dict) else range(min(len(node), 2)):
            yield node, key
            yield from places(node[key])


JUNK = [None, True, -1, 0, 0.5, math.nan, "", "inf", "1e999", "1e-999", "1/0", [], [[]], {}, "²"]


@settings(max_examples=300)
@given(st.integers(0, 10_000), st.sampled_from(JUNK))
def test_no_damage_raises_or_supports_a_bound_that_is_too_low(place, junk):
    document = sample("estimator")
    found = list(places(document))
    node, key = found[place % len(found)]
    node[key] = copy.deepcopy(junk)
    assert not check_document(document | {"bound": "0.01"}).valid


def test_certifying_and_checking_need_no_sympy():
    code = """
import sys, json, pathlib
from pacmargin.classifiers.saved import check_document
samples = list(pathlib.Path(sys.argv[1]).glob("*.json"))
assert samples and all(check_document(json.loads(x.read_text())).valid for x in samples)
assert "pandas" not in sys.modules
import pacmargin
pacmargin.certify_margins([0.3] * 100, 10)
assert "sympy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, Path(__file__).parent / "samples"], check=True)
