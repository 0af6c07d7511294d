"""Where float64 overflows, underflows or meets a tie, Arb has the last word."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from sympy import Ge, Symbol, floor, log

import pacmargin as pm
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.theory import D, Statement, delta, error, n


@pytest.mark.parametrize(
    ("source", "x", "expected"),
    [
        ("log(1 + exp(x))", 1000, 1000),
        ("sqrt(exp(-x))", 800, math.exp(-400)),
        ("exp(-x)*exp(700)", 800, math.exp(-100)),
        ("exp(700)*(exp(-x) - exp(-x - 1))", 800, math.exp(-100) - math.exp(-101)),
        ("1e300*Phibar(x)", 40, 3.65589354091503e-50),
        ("(x*1e-400)*1e300", 1, 1e-100),
        ("1/(1 + cosh(x))*exp(700)", 720, 2 * math.exp(-20)),
        ("log(x**2)", -1e200, 400 * math.log(10)),
        ("log(x**2)", -2e-162, 2 * math.log(2e-162)),
        ("log(exp(x)*exp(x + 1445))", -745, -45),
        ("log(exp(x)/1e-300)", -745, 300 * math.log(10) - 745),
    ],
)
def test_a_value_survives_parts_that_leave_the_range(source, x, expected):
    assert pm.lambdify(source)(x=x) == pytest.approx(expected, rel=1e-12, abs=1e-320)


def test_a_harmless_underflow_does_not_go_to_arb(monkeypatch):
    monkeypatch.delattr("pacmargin.numerics.lambdification.enclosure_at")
    x = np.linspace(50, 900, 100)
    assert (pm.lambdify("1 + exp(-x) + Phibar(x)")(x=x) == 1).all()
    assert np.isfinite(pm.lambdify("log(1/Phibar(x))")(x=x)).all()


@pytest.mark.parametrize(
    ("source", "slope"),
    [
        ("tanh(x)", lambda x: mpmath.sech(x) ** 2),
        ("exp(x)/(1 + exp(x))", lambda x: mpmath.sech(x / 2) ** 2 / 4),
        ("log(1 + exp(x))", lambda x: 1 / (1 + mpmath.exp(-x))),
        ("atan(exp(x))", lambda x: mpmath.sech(x) / 2),
        ("sqrt(exp(-x))", lambda x: -mpmath.exp(-x / 2) / 2),
        ("asinh(x)", lambda x: 1 / mpmath.sqrt(1 + x**2)),
    ],
)
def test_a_slope_is_right_at_every_scale(source, slope):
    points = [sign * x for x in (0.5, 10, 20, 200, 360, 720, 1000) for sign in (1, -1)]
    expected = [float(slope(mpmath.mpf(x))) for x in points]
    found = pm.lambdify(source).gradient(x=points)["x"]
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-299)


@pytest.mark.parametrize(
    ("source", "x", "slope"),
    [
        ("max(x, 0) - max(-x, 0)", 0, 1),
        ("min(x, 0) + max(x, 0)", 0, 1),
        ("abs(x) + x", 0, 2),
        ("max(x, 1e-30 + 1)", 1, 0),
        ("(x - 1)**2 + max(x, 1) - x", 1, 0),
    ],
)
def test_at_a_tie_the_slope_is_the_one_from_above(source, x, slope):
    assert pm.lambdify(source).gradient(x=x)["x"] == slope


def test_a_crossing_in_an_integer_is_found_however_it_is_typed():
    typed, values = "kl_inv(0.1, (5 + log(xi(n)/0.05))/n)", {"er_S": 0.1, "KL": 5, "delta": 0.05}
    assert pm.crossover(typed, "0.2", "n").value == 303
    assert pm.sample_size("maurer", values, target=0.2) == 303
    assert pm.crossover("sum(1/j, j, 1, m)", "3", "m", between=(1, 100)).value == 11


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        ("(k - 3)*sqrt((k - 3)**2 - 1/10**6)", "are not both defined"),
        ("max(k - 3.001, 0) + min(k - 3, 0) + log(4) - 2*log(2)", "cannot be told apart"),
    ],
)
def test_a_point_without_an_order_is_counted_as_neither_side(first, reason):
    with pytest.raises(UndecidedError, match=reason):
        pm.crossover(first, "0", "k", between=(1, 10))


def test_a_crossing_names_the_points_that_it_could_not_decide():
    found = pm.crossover("1 + exp(-k)", "1", "k", between=(1, 1e6))
    assert 100 < found.undecided[0] < 300
    assert "could not be told apart" in str(found)
    assert not pm.crossover("2*log(k)", "log(4)", "k", between=(1, 256)).undecided


def test_a_condition_that_may_tie_is_not_taken_to_fail():
    tie = Ge(log(n), 2 * log(10), evaluate=False)
    claim = Statement("own", hypotheses=[tie], conclusion=error(D) <= 1 / n, failure=delta)
    with pytest.warns(UserWarning, match="own"), pytest.raises(UndecidedError, match="n = 100"):
        pm.sample_size(claim, target=0.5)


@pytest.mark.parametrize(
    ("source", "x", "slope"),
    [("Phibar(exp(x))", 420, 0), ("Phibar(x**3)", 1e61, 0), ("min(x, 1e-800)", 0, 1)],
)
def test_a_slope_that_changes_quickly_is_not_taken_for_infinite(source, x, slope):
    assert pm.lambdify(source).gradient(x=x)["x"] == slope


@pytest.mark.parametrize("source", ["maurer", "pb-vote"])
def test_the_slopes_at_no_errors_need_no_enclosures(source, monkeypatch):
    monkeypatch.delattr("pacmargin.numerics.lambdification.slope_by_enclosures")
    slopes = pm.lambdify(source).gradient(er_S=0, KL=[1, 30], n=10_000, delta=0.05)
    assert (slopes["er_S"] == np.inf).all()
    assert np.isfinite(slopes["KL"]).all()


def test_no_size_is_ruled_out_by_an_underflow_or_a_sum():
    assert pm.sample_size("exp(-800)*min(abs(n - 100), 1e6/n)", target="exp(-800)*0.3") == 100
    assert pm.sample_size("1/sum(1/j, j, 1, n)", target="1/3") == 11
    assert pm.lambdify("sum(j, j, 1, n)")(n=[3, 4]).tolist() == [6, 10]


def test_the_gap_between_two_gaussians_may_overflow():
    found = pm.lambdify("kl-diagonal-gaussian")(a=1e308, b=-1e308, c=1e240, s=1e240)
    assert found == pytest.approx(2e136)


@pytest.mark.parametrize("source", ["x*(1 + x**0.001)", "x*(1 - x**0.001)", "x*(1 - x**1e-7)"])
def test_quotients_that_settle_slowly_give_no_slope(source):
    with pytest.raises(UndecidedError, match="slope"):
        pm.lambdify(source).gradient(x=0)


@pytest.mark.parametrize("source", ["abs(x - 3/10)", "max(x, 3/10)"])
def test_a_float_at_a_kink_is_the_decimal_that_it_prints_as(source):
    assert pm.lambdify(source).gradient(x=0.3)["x"] == 1


def test_floats_do_not_decide_that_a_point_is_on_a_grid():
    bound, values = pm.lambdify("mca-eq-20"), {"er_S": 0.05, "n": 3000, "delta": 0.05}
    assert 1 / 3 * 3000 == 1000
    for gamma in (1 / 3, [0.5, 1 / 3]):
        with pytest.raises(InputError, match="as a fraction"):
            bound(gamma=gamma, **values)
    exact = [float(pm.evaluate("mca-eq-20", values | {"gamma": x})) for x in ("1/3", "0.29")]
    assert bound(gamma=[Fraction(1, 3), 0.29], **values) == pytest.approx(exact, rel=1e-14)


t = Symbol("t", positive=True)


@pytest.mark.filterwarnings("ignore:own")
@pytest.mark.parametrize("side", [floor(t * n) - 1, log(t * n), n * (t * n - 1)])
def test_floats_do_not_decide_a_hypothesis_that_hides_a_tie(side):
    claim = Statement("own", hypotheses=[side >= 0], conclusion=error(D) <= t / n, failure=delta)
    with pytest.raises(InputError, match="own needs"):
        pm.lambdify(claim)(t=1 / 3, n=3)
    assert pm.lambdify(claim)(t=[0.25, 0.7], n=4) == pytest.approx([0.0625, 0.175])


@pytest.mark.filterwarnings("ignore:own")
def test_floats_do_not_decide_a_power_of_a_number_near_1():
    small = (1 + t) ** n <= 2
    claim = Statement("own", hypotheses=[small], conclusion=error(D) <= t / n, failure=delta)
    with pytest.raises(InputError, match="own needs"):
        pm.lambdify(claim)(t=1e-20, n=1e20)


@pytest.mark.parametrize(
    ("source", "values"),
    [("log(x**y)/y", {"x": 10.0, "y": 1e308}), ("log(exp(x)*exp(y))/x", {"x": 1e308, "y": 1e308})],
)
def test_an_overflow_in_the_parts_of_a_logarithm_is_refused(source, values):
    with pytest.raises(pm.PacMarginError):
        pm.lambdify(source)(**values)


def test_the_logarithm_of_a_tail_may_underflow():
    with mpmath.workdps(30):
        right = -mpmath.ncdf(-40) * mpmath.mpf(10) ** 300
    found = pm.lambdify("y*log(Phi(x))")(x=40, y=1e300)
    assert found == pytest.approx(float(right), rel=1e-12, abs=0)
