"""Where an input crosses a step (a count, a grid, a threshold), it lands on the safe side."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import stats

import pacmargin as pm
from pacmargin.theory.functions import clopper_pearson


def hold_out(errors, n):
    return stats.beta.ppf(0.95, errors + 1, n - errors) if errors < n else 1.0


@pytest.mark.parametrize(
    ("er_S", "n", "errors"),
    [
        (1 / 30, 30, 1),
        (0.0333, 30, 1),
        (0.0334, 30, 2),
        (1 - 0.9, 10, 1),
        (0.1 + 0.2, 10, 3),
        (1 - 0.999999, 10**6, 1),
        (0.1 + 1e-12, 10, 2),
        (1e-300, 10, 1),
        (0, 10, 0),
        (0.95, 10, 10),
    ],
)
def test_a_share_is_its_count_or_the_next(er_S, n, errors):
    values, right = {"er_S": er_S, "n": n, "delta": 0.05}, pytest.approx(hold_out(errors, n))
    assert float(pm.evaluate("holdout", values)) == right
    assert pm.lambdify("holdout")(**values) == right
    assert float(clopper_pearson(sympy.Rational(str(er_S)), n, sympy.Rational(1, 20))) == right


@pytest.mark.parametrize("n", [7, 30, 49, 59])
def test_every_float_share_keeps_its_count(n):
    for errors in range(n + 1):
        right = pytest.approx(hold_out(errors, n))
        for er_S in (errors / n, 1 - (n - errors) / n, f"sqrt(2)*sqrt(2)*{errors}/{2 * n + 1}"):
            if not isinstance(er_S, str) or errors > 0:
                assert float(pm.evaluate("holdout", {"er_S": er_S, "n": n, "delta": 0.05})) == right
    shares = 1 - np.arange(n, -1, -1) / n
    right = [hold_out(errors, n) for errors in range(n + 1)]
    assert pm.lambdify("holdout")(er_S=shares, n=n, delta=0.05) == pytest.approx(right)


def test_a_sample_size_does_not_gain_from_a_lost_error():
    assert pm.sample_size("holdout", {"er_S": 0.05, "delta": 0.05}, target=0.2) == 30


@pytest.mark.parametrize("gamma", [0.1, 0.3, Fraction(5, 7), Fraction(1, 3)])
def test_a_margin_at_the_threshold_is_an_error(gamma):
    margins, values = [float(gamma), 0.9], {"gamma": gamma, "delta": 0.05}
    found = pm.optimise("mca-thm-3", margins, values, weights=[105, 105])
    assert found.er_S == 0.5


def test_a_float_off_the_grid_is_refused_with_advice():
    with pytest.raises(pm.PacMarginError, match="as a fraction"):
        pm.optimise("mca-thm-3", [0.5] * 30, {"gamma": 1 / 30, "delta": 0.05})


X = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("share", "x", "errors"),
    [
        (sympy.Rational(291, 10) - 100 * X, 0.29, 10),
        (100 * X - sympy.Rational(289, 10), 0.29, 10),
        (29 - 100 * X, 0.29, 0),
        (1 - X, 1 - Fraction(1, 10**20), 1),
        (X, Fraction(1, 10**400), 1),
        (X, 0.5000000000000009, 51),  # just over the 2⁻⁵⁰ that is forgiven
    ],
    ids=lambda x: str(x)[:20],
)
def test_no_rounding_decides_a_count_of_errors(share, x, errors):
    function = pm.lambdify(clopper_pearson(share, 100, sympy.Rational(1, 20)))
    assert [function(x=x), *function(x=[x])] == pytest.approx([hold_out(errors, 100)] * 2)
