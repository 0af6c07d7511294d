import pandas as pd
import pytest

from pacmargin.study.claims import find, judge
from pacmargin.study.svm import round_up


def fits(*runs):
    """Each run maps a curve to its values at degrees 1, 2, 3."""
    usual = {"train": 0.0, "di": 0.9, "vc": 0.8, "best": 0.2, "hit_cap": 0, "degree": [1, 2, 3]}
    return pd.concat(
        [pd.DataFrame({**usual, **curves, "run": run}) for run, curves in enumerate(runs)],
        ignore_index=True,
    )


def verdicts(*findings):
    return [claim.verdict for claim in judge(findings)]


AGREES = {"dd": [0.5, 0.4, 0.6], "test": [0.2, 0.1, 0.3]}
MISLEADS = {"dd": [0.4, 0.5, 0.6], "test": [0.3, 0.2, 0.1], "vc": [0.3, 1, 1]}


def test_a_bound_that_follows_the_test_error():
    found = find("a", 5000, fits(AGREES))
    assert (found.degree, found.correlation, found.error_lost) == (2, 1, 0)
    assert verdicts(found) == ["holds"] * 3


def test_a_bound_that_misleads():
    found = find("a", 5000, fits(MISLEADS))
    assert (found.degree, found.test_degree, found.correlation) == (1, 3, -1)
    assert found.error_lost == pytest.approx(0.2)
    assert (found.against_vc.below, found.against_vc.compared) == (2, 3)
    assert verdicts(found) == ["holds", "fails", "fails"]


def test_each_run_chooses_its_own_degree():
    found = find("a", 5000, fits(AGREES, {**AGREES, "dd": [0.6, 0.5, 0.45]}))
    assert found.degree == 2
    assert found.error_lost == pytest.approx((0.1 + 0.3) / 2 - 0.1)


def test_di_must_lose_at_every_degree_where_they_differ():
    curves = {**AGREES, "dd": [0.5, 0.4, 1]}
    assert verdicts(find("a", 9, fits({**curves, "di": [0.6, 0.6, 1]})))[0] == "holds"
    assert verdicts(find("a", 9, fits({**curves, "di": [0.5, 0.6, 1]})))[0] == "holds"
    assert verdicts(find("a", 9, fits({**curves, "di": [0.4999, 0.6, 1]})))[0] == "fails"


def test_bounds_of_one_decide_nothing():
    found = find("a", 5000, fits({**AGREES, "dd": 1.0, "di": 1.0, "vc": 1.0}))
    assert (found.degree, found.correlation, found.error_lost) == (1, None, None)
    assert verdicts(found) == ["undecided"] * 3


def test_large_sets_decide_and_small_ones_carry_a_caveat():
    good, bad = find("good", 2000, fits(AGREES)), find("bad", 2000, fits(MISLEADS))
    small = find("small", 1999, fits(MISLEADS))
    assert verdicts(good, small)[1:] == ["holds", "holds"]
    assert verdicts(good, bad)[1] == "mixed"
    assert verdicts(good, good, bad)[1] == "mostly holds"
    assert verdicts(good, bad, bad)[1] == "mostly fails"
    assert "only for 2000 rows" in judge([small])[1].evidence


def test_bounds_are_rounded_up():
    assert [round_up(value, 3) for value in (0.1231, 0.123, 1e-9, 1.0)] == [0.124, 0.123, 0.001, 1]
