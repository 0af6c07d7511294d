import math

import mpmath
import numpy as np
import pytest
from scipy import optimize, stats

import pacmargin as pm
from pacmargin.runtime.errors import InputError

COMMON = {"er_S": 0.05, "delta": 0.05}


def test_hoeffdings_sample_size():
    hoeffding = "sqrt(log(1/delta)/(2*n))"
    assert pm.sample_size(hoeffding, {"delta": 0.05}, target=0.01) == math.ceil(5000 * math.log(20))
    with mpmath.workdps(60):
        huge = int(mpmath.ceil(mpmath.log(20) * 10**40 / 2))
    assert pm.sample_size(hoeffding, {"delta": 0.05}, target="1e-20") == huge
    assert pm.sample_size("1/sqrt(n)", target=0.01) == 10_000


@pytest.mark.parametrize(
    ("source", "values"),
    [("jw-thm-3.1", {"mu": 20, "d": "inf"}), ("maurer", {"KL": 3}), ("mca-eq-3", {"gamma": 0.5})],
)
def test_no_smaller_sample_reaches_the_target(source, values):
    n = pm.sample_size(source, COMMON | values, target=0.1)
    floats = {name: float(x) for name, x in (COMMON | values).items()}
    bounds = pm.lambdify(source)(n=np.arange(2, n + 1), **floats)
    assert bounds[-1] <= 0.1 < bounds[:-1].min()


@pytest.mark.parametrize("target", [0.1, 0.053])
def test_a_saw_toothed_bound(target):
    sizes = np.arange(1, 20_000)
    reached = stats.binom.cdf(-(-sizes // 20), sizes, target) <= 0.05
    assert pm.sample_size("holdout", COMMON, target=target) == sizes[reached.argmax()]


def test_conditions_may_set_the_size():
    with pytest.warns(UserWarning, match="jw-cor-3.3 assumes: P_"):
        size = pm.sample_size("jw-cor-3.3", COMMON | {"d": 10}, target=0.5)
    assert size == int(40**8 / math.e**10) + 1
    assert pm.sample_size("mca-eq-20", COMMON | {"gamma": 0.123}, target=0.1) % 1000 == 0


@pytest.mark.parametrize(
    ("values", "target", "message"),
    [
        ({}, 0.04, "does not reach .* lowest value found is 0.05"),
        ({}, 1.5, "between 0 and 1"),
        ({}, "nan", "target is 'nan'"),
        ({"n": 5}, 0.1, "leave it out"),
        ({"delta": 2}, 0.1, "delta is 2"),
    ],
)
def test_bad_sample_size_questions(values, target, message):
    with pytest.raises(InputError, match=message):
        pm.sample_size("maurer", COMMON | {"KL": 1} | values, target=target)


def printed_3(k):
    log = max(math.log(k / 4), 0)
    return 0.1 + 2 * math.sqrt(2 * (0.1 + 4 / k) * log / k) + 8 * (1 + log) / k


def printed_13(k):
    log = max(math.log(k), 0)
    return 2 * (0.1 + math.sqrt(2 * (0.1 + 1 / k) * log / k) + (1 + 2 * log) / k)


@pytest.mark.parametrize(
    ("rival", "values", "printed", "bracket"),
    [
        (
            "mca-eq-1",
            {"n": 10**6},
            lambda k: 0.1 + 27.18 * ((math.log(1e6) ** 2 + 84) / k) ** 0.5,
            (1e-6, 1),
        ),
        (
            "mca-eq-2",
            {"delta": 0.05},
            lambda k: 0.1 + (8 * math.log(80) ** 0.5 + 4) / k**0.5,
            (1e-6, 1),
        ),
        ("mca-eq-13", {}, printed_13, (20, 1e4)),
    ],
)
def test_the_k_from_which_mcallesters_bound_wins(rival, values, printed, bracket):
    found = pm.crossover("mca-eq-3", rival, "k", {"er_S": 0.1} | values)
    expected = optimize.brentq(lambda k: printed_3(k) - printed(k), *bracket, xtol=1e-18)
    assert found.smaller == "mca-eq-3"
    assert float(found) == pytest.approx(expected, rel=1e-12)


def test_several_crossings_to_many_digits():
    found = pm.crossover("x^3", "2*x", "x", between=(-5, 5), digits=40)
    assert found.smaller == "'2*x'"
    with mpmath.workdps(50):
        assert mpmath.norm(np.array(found.points) - np.array([-1, 0, 1]) * mpmath.sqrt(2)) < 1e-40


def test_an_integer_variable():
    values = COMMON | {"mu": 20, "n": 10_000}
    found = pm.crossover("jw-thm-3.1", "0.09", "d", values)
    before, after = (pm.evaluate("jw-thm-3.1", values | {"d": found.value - i}) for i in (1, 0))
    assert before < 0.09 < after


def test_no_crossing():
    found = pm.crossover("jw-thm-3.1", "jw-thm-2.2", "mu", COMMON | {"n": 1000, "d": 10})
    assert (found.value, found.smaller) == (None, "jw-thm-3.1")
    with pytest.raises(InputError, match="no crossing"):
        float(found)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("x", "1", "y"), {}, "unknown variable 'y'"),
        (("x", "a", "x"), {}, "needs a value for a"),
        (("x", "1", "x", {"x": 1}), {}, "leave it out"),
        (("x", "1", "x"), {"between": (2, 1)}, "between is"),
        (("log(-x)", "1", "x"), {}, "not both defined"),
    ],
)
def test_bad_crossover_questions(arguments, options, message):
    with pytest.raises(InputError, match=message):
        pm.crossover(*arguments, **options)
