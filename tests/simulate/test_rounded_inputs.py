"""The rounding of an option, a row or a vector decides no verdict."""

import numpy as np
import pytest
from scipy import sparse
from sympy import Rational

import pacmargin as pm
from pacmargin.theory import D, Q, Statement, delta, ell, error, gibbs_loss, w, w_hat, z

RISK = gibbs_loss(D, Q, ell(w, z))


def outcome(conclusion, distribution, **options):
    uniform = [Q if conclusion.has(Q) else w_hat]
    claim = Statement("tie", conclusion=conclusion, failure=delta, uniform=uniform)
    found = pm.coverage(claim, distribution=distribution, n=10, trials=10, **options)
    return found.violations, found.undecided


@pytest.mark.parametrize("name", ["coins:bias=", "coins:bias=0.5,weight=", "opposites:share="])
@pytest.mark.parametrize(
    "chance", ["0.9995", "0.99997", "2e-6", "0.1234567891", "0.500000000000001"]
)
def test_the_chances_of_a_finite_class_are_exact(name, chance):
    risk = Rational(chance) / (1 if name == "coins:bias=" else 2)
    options = {"learner": "vote" if "opposites" in name else "best"}  # the vote is even on the two
    for true, false in [(risk >= RISK, risk < RISK), (risk <= RISK, risk > RISK)]:
        assert outcome(true, name + chance, **options) == (0, 0)
        assert outcome(false, name + chance, **options) == (10, 0)


@pytest.mark.parametrize(
    ("distribution", "learner", "risk"),
    [
        ("sphere:noise=1e-9", [1], "1e-9"),
        ("sphere:noise=1e-20", [1], "1e-20"),
        ("sphere:noise=0.99999999", [-1], "1e-8"),
        ("atoms:noise=0.99999999", [-1, -1], "1e-8"),
        ("rare-features:noise=0.999999999999", [-1, -1], "1e-12"),
    ],
)
def test_a_small_chance_does_not_cancel(distribution, learner, risk):
    risk, options = Rational(risk), {"learner": learner, "d": len(learner)}
    for claim in (error(D) <= risk, error(D) >= risk):
        assert outcome(claim, distribution, **options)[0] == 0
    assert outcome(error(D) <= risk * Rational("0.9999999"), distribution, **options) == (10, 0)


def test_a_small_share_off_the_zero_margin_does_not_cancel():
    for claim in (1 - error(D) <= Rational("1e-12"), 1 - error(D) >= Rational("1e-12")):
        assert outcome(claim, "zero-margin:mass=0.999999999999", d=2, learner=[1, 0])[0] == 0


def test_a_procedure_gets_the_noise_as_its_risk():
    found = pm.coverage(
        lambda X, y: ([1], 1.00000001e-9), distribution="sphere:noise=1e-9", d=1, n=10, trials=10
    )
    assert (found.verdict, found.worst["risk"]) == ("consistent", 1e-9)


@pytest.mark.parametrize("tilt", [6e-17, -1e-16, 1e-200, 1e-299])
def test_a_slight_tilt_splits_the_hard_margin_in_halves(tilt):
    options = {"d": 3, "learner": [1, tilt, 0]}
    for name, risk in [
        ("hard-margin", error(D, Rational(1, 5))),
        ("hard-margin:margin=0", error(D)),
    ]:
        for true in (risk <= Rational(3, 4), risk >= Rational(1, 4)):
            assert outcome(true, name, **options)[0] == 0
        for false in (risk >= Rational(9, 10), risk <= Rational(1, 10)):
            assert sum(outcome(false, name, **options)) == 10
    found = pm.coverage(
        lambda X, y: ([1, tilt, 0], 0.6), distribution="hard-margin:margin=0", d=3, n=10, trials=10
    )
    assert (found.verdict, found.worst["risk"]) == ("consistent", pytest.approx(0.5))


@pytest.mark.parametrize(
    ("X", "learner", "message"),
    [
        ([[0, 1], [0, 2]], [1e200, 1e-200], "1e-300 times its largest"),
        ([[1, 1], [2, 2]], [2**53 + 1, -(2**53)], "learner holds an integer beyond"),
        ([[2**53 + 1, -(2**53)]] * 2, [1, 1], "table holds an integer beyond"),
        (sparse.csr_array([[-(2**53) - 1, 2**53]] * 2), [1, 1], "table holds an integer beyond"),
    ],
)
def test_what_floats_would_round_is_refused(X, learner, message):
    with pytest.raises(pm.PacMarginError, match=message):
        outcome(error(D) <= Rational(1, 2), (X, [1, 1]), learner=learner)


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.uint64])
def test_small_integers_are_taken(kind):
    table = np.array([[0, 1], [0, 2]], kind), [1, 1]
    assert outcome(error(D) <= 0, table, learner=[1, 1e-290]) == (0, 0)
