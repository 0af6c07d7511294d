"""On a table, rounding decides no tie between a margin and a threshold."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sympy import Rational, sqrt

import pacmargin as pm
from pacmargin.simulate.margins.tables import checked_table
from pacmargin.theory import D, Expect, S, Statement, delta, error, indicator, unit_margin, w_hat

CUBE = np.array(list(product([-1.0, 1], repeat=6)))
VOTES = CUBE, np.where(CUBE.sum(axis=1) >= 0, 1, -1)  # C(6, 3) = 20 of its 64 rows are ties


def outcome(conclusion, distribution, learner, **options):
    claim = Statement("tie", conclusion=conclusion, failure=delta, uniform=[w_hat])
    found = pm.coverage(
        claim, distribution=distribution, learner=learner, n=20, trials=10, **options
    )
    return found.violations, found.undecided


@pytest.mark.parametrize("learner", [np.ones(6), np.full(6, 0.1), lambda X, y: np.full(6, 7)])
def test_a_score_of_zero_is_an_error(learner):
    assert outcome(error(D) < Rational(20, 64), VOTES, learner) == (10, 0)
    assert outcome(error(D) <= Rational(20, 64), VOTES, learner) == (0, 0)


def test_a_procedure_errs_on_its_ties():
    found = pm.coverage(lambda X, y: (np.ones(6), 0.25), distribution=VOTES, n=20, trials=30)
    assert (found.verdict, found.worst["risk"]) == ("violated", 20 / 64)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", [1, 0.1, 1e100])
@pytest.mark.parametrize("w", [(1, 1, 1), (3, 5, 7), (0.1, 0.2, 0.3), (1, 1 + 2**-52, 1e-40)])
def test_signs_are_those_of_fractions(form, scale, w):
    X = scale * np.array(list(product(range(-4, 5), repeat=3)), float)
    y = np.random.default_rng(0).choice([-1, 1], len(X))
    scores = [sum(Fraction(a) * Fraction(b) for a, b in zip(x, w, strict=True)) for x in X]
    margins = checked_table("it", form(X), y)._row_margins(np.array(w, float))
    assert (np.sign(margins) == y * np.sign(scores)).all()


@pytest.mark.parametrize(
    ("X", "learner", "mean", "value"),
    [
        ([[3, 4], [3, -4]], "fixed", error(D, Rational(3, 5)), 1),
        ([[3, 4], [3, -4]], "fixed", (error(S, Rational(3, 5)) + error(D, Rational(3, 5))) / 2, 1),
        ([[3, 4], [3, 4 - 2**-51]], "fixed", error(D, Rational(3, 5)), Rational(1, 2)),
        ([[1, 0], [0, 1]], [3, 4], error(D, Rational(3, 5)), Rational(1, 2)),
        ([[49], [3]], "fixed", Expect(D, indicator(unit_margin >= 1)), 1),
        ([[1, 1], [49, 49]], [3, 3], Expect(D, indicator(unit_margin >= 1)), 1),
    ],
)
def test_a_rational_tie_is_settled(X, learner, mean, value):
    table = X, [1, 1]
    assert outcome(mean < value, table, learner) == (10, 0)
    assert outcome(mean > value, table, learner) == (10, 0)
    assert outcome(mean >= value, table, learner) == (0, 0)


def test_an_irrational_tie_is_left_open():
    claim = error(D, 1 / sqrt(3)) >= Rational(1, 2)
    assert outcome(claim, "atoms:noise=0", np.ones(3), d=3) == (0, 10)
