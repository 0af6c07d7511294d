import copy
import itertools
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import sympy

import pacmargin as pm
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.runtime.errors import InputError
from pacmargin.theory import D, Q, S, Statement, delta, ell, functions, gibbs_loss, w, z
from pacmargin.theory.conversion import to_term
from pacmargin.theory.texts import parse_expression


def test_arguments_by_position_or_name():
    function = pm.lambdify("y - x")
    assert function.variables == ("x", "y")
    assert function(1, y=[3, 4]).tolist() == [2, 3]
    assert pm.lambdify("y - x", ["y", sympy.Symbol("x")])(3, 1) == 2


def test_a_bound_broadcasts_over_finite_and_infinite_dimensions():
    bound = pm.lambdify("jw-thm-3.1")
    found = bound(er_S=0.05, mu=[[20]] * 3, d=[10, np.inf], n=10_000, delta=0.05)
    assert found.shape == (3, 2)
    assert found[2] == pytest.approx([0.068962803178214739, 0.10780045112756840], rel=1e-13)


@pytest.mark.parametrize(
    ("source", "x"),
    [
        ("log(Phibar(x))", 1e6),
        ("log(1/Phibar(x))", 50),
        ("log(1 - Phi(x))", 50),
        ("log(2*Phibar(x)^2)", 50),
        ("log(x/1e-300)", 1e100),
        ("log(1 + x)", 1e-30),
        ("1 - exp(-x)", 1e-30),
        ("Phi(x) - 1", 20),
        ("Phibar(x)/Phibar(x + 1)", 40),
        ("exp(x)/exp(x - 1)", 1000),
    ],
)
def test_no_underflow_overflow_or_needless_cancellation(source, x):
    true = float(pm.evaluate(source, {"x": x}))
    assert pm.lambdify(source)(x) == pytest.approx(true, rel=1e-12, abs=0)


def on_arrays(tree):
    return array_function(to_term(tree, ranges=False))


@pytest.mark.parametrize(
    "source",
    ["1/x", "x^-2", "log(x)", "sqrt(x - 1)", "kl(x - 1, 0.5)", "min(1, 1/x)", "(1/x)^0", "xi(x)"],
)
def test_undefined_is_an_error_in_public_and_nan_inside(source):
    with pytest.raises(InputError, match=r"at index \[1\]"):
        pm.lambdify(source)([2, 0])
    assert np.isnan(on_arrays(parse_expression(source))(x=[2, 0])).tolist() == [False, True]


def test_conditions_on_arrays():
    x = sympy.Symbol("x")
    points = [-1, 0.5, 2]
    either = on_arrays(sympy.Or(sympy.log(x) > 0, functions.integer(x)))
    assert either(x=points).tolist() == [1, 0, 1]
    lost = on_arrays(functions.indicator(sympy.log(x) <= 0))(x=points)
    np.testing.assert_equal(lost, [np.nan, 1, 0])
    cases = on_arrays(sympy.Piecewise((sympy.floor(x), x > 0), (7, True)))
    assert cases(x=points).tolist() == [7, 0, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": [0.1, 2]}, r"at index \[1\]: delta is 2"),
        ({"er_S": np.nan}, "er_S is nan"),
        ({"mu": [1, 2], "n": [1, 2, 3]}, "broadcast"),
        ({"m": 1}, "unknown variable 'm'"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        pm.lambdify("jw-thm-2.2")(**{"er_S": 0.1, "mu": 1, "n": 10, "delta": 0.1} | change)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda f: pickle.loads(pickle.dumps(f))])
def test_a_copy_computes_and_refuses_the_same(clone):
    assert clone(pm.lambdify("x - y", "y x"))(1, 3) == 2
    bound = clone(pm.lambdify("holdout"))
    assert bound(er_S=0, n=10, delta=0.05) == pytest.approx(1 - 0.05**0.1)
    x = sympy.Symbol("x")
    with pytest.raises(InputError, match="divisor is 0"):
        clone(pm.lambdify(sympy.Mul(x, 1 / x, evaluate=False)))(0)


def test_it_works_in_a_process_pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(pm.lambdify("x**2"), [2, 3])) == [4, 9]


def test_an_uncapped_bound_keeps_its_slope_and_its_conditions():
    at = {"er_S": 0.9, "KL": 500, "n": 1000, "delta": 0.05}
    root = np.sqrt((500 + np.log(2 * np.sqrt(1000) / 0.05)) / 2000)
    assert pm.lambdify("pb-hoeffding")(**at) == 1
    bound = pickle.loads(pickle.dumps(pm.lambdify("pb-hoeffding", capped=False)))
    assert bound(**at) == pytest.approx(0.9 + root)
    assert bound.gradient(**at)["KL"] == pytest.approx(1 / (4000 * root))
    with pytest.raises(InputError, match=r"er_S is 1\.5"):
        bound(**at | {"er_S": 1.5})
    with pytest.raises(InputError, match="capped is 'no'"):
        pm.lambdify("maurer", capped="no")


@pytest.mark.parametrize(
    "source",
    [
        "x^y + y^-2",
        "x^(-1/2) + (x*y)^(1/3)",
        "log(x*y) - log(1 + x)",
        "min(x, 1/y) + max(x, y, 0) + floor(x)",
        "kl(x, y)",
        "kl_inv(x, y) - kl_inv_lower(x, y)",
        "xi(x)*exp(y)",
        "Phibar(x*y) + tanh(y)",
    ],
)
def test_single_numbers_and_arrays_have_the_same_values_and_refusals(source):
    def outcome(*at):
        try:
            return float(np.squeeze(pm.lambdify(source)(*at)))
        except InputError:
            return np.nan

    for at in itertools.product([-2, 0, 1e-200, 0.3, 1, 999, 1000, np.inf], repeat=2):
        in_arrays = outcome(*([x] for x in at))
        assert outcome(*at) == pytest.approx(in_arrays, rel=1e-14, abs=0, nan_ok=True), at


@pytest.mark.parametrize("operator", "+*")
def test_a_long_formula_compiles(operator):
    text, expected = operator.join("x" * 1900), {"+": 1900, "*": 1}[operator]
    assert pm.lambdify(text)(1.0) == pm.evaluate(text, {"x": 1}) == expected


def test_the_name_of_a_variable_does_not_clash_with_the_compiled_code():
    odd = [sympy.Symbol(name) for name in ("values", "x0", "add", "nonzero")]
    assert pm.lambdify(sum(odd), odd)(1, 2, 3, 4) == 10
    assert pm.evaluate(sum(odd), dict.fromkeys(odd, 1)) == 4


def test_a_hypothesis_that_nearly_ties_is_decided_as_enclose_does():
    t, u = sympy.symbols("t u", positive=True)
    conclusion = gibbs_loss(D, Q, ell(w, z)) <= gibbs_loss(S, Q, ell(w, z)) + t * u
    tie = Statement(
        "tie", conclusion=conclusion, hypotheses=[t + u <= 1], failure=delta, uniform=[Q]
    )
    with pytest.warns(UserWarning, match="not proved"):
        function = pm.lambdify(tie)
    assert function(er_S=0, t=0.75, u=0.25) == 0.1875
    for t in (1.0, [0.5, 1.0]):
        with pytest.raises(InputError, match="needs"):
            function(er_S=0, t=t, u=1e-17)


def test_a_sum_that_overflows_on_the_way():
    assert pm.lambdify("(x + y)/z")(1e308, 1e308, 1e308) == pytest.approx(2)
    assert pm.lambdify("z/(x + y)")([1e308], 1e308, 1e308) == pytest.approx([0.5])


@pytest.mark.parametrize(("c", "s"), [(1, 1e306), (1e-320, 1.1e-320)])
def test_the_kl_between_gaussians_at_the_ends_of_the_range(c, s):
    ratio = float(Fraction(str(c)) / Fraction(str(s)))
    found = pm.lambdify("kl-diagonal-gaussian")(a=0, b=0, c=c, s=s)
    assert found == pytest.approx((ratio**2 - 1) / 2 - np.log(ratio), rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [("floor(100*x)", 0.29, 29), ("ceiling(100*x)", 0.07, 7), ("floor(100*x)", 0.295, 29)],
)
def test_a_rounding_decides_no_jump(formula, x, right):
    assert pm.lambdify(formula)(x=x) == right
    assert pm.lambdify(formula)(x=np.array([0.505, x]))[1] == right


X = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [
        ("floor(100*x - 29)", 0.29, 0),
        ("ceiling(10^6*(1 - x))", 0.999999, 1),
        ("floor(100000*(1 - x))", 0.99999, 1),
        (functions.indicator(functions.integer(100 * X)), 0.29, 1),
        (functions.indicator(100 * X - 29 >= 0), 0.29, 1),
        ("floor(x)", 1 - Fraction(1, 10**20), 0),
        (functions.indicator(X < 1), 1 - Fraction(1, 10**20), 1),
        (functions.indicator(functions.integer(X / 2)), 10**17 + 1, 0),
    ],
    ids=str,
)
def test_no_cancellation_or_rounded_input_decides_a_jump(formula, x, right):
    assert pm.lambdify(formula)(x=x) == pm.lambdify(formula)(x=[2, x])[1] == right


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [
        ("abs(100*x - 29)", 0.29, 100),
        ("max(100*x - 29, 0)", 0.29, 100),
        ("min(100*x - 29, 0)", 0.29, 0),
        ("x*floor(100*x - 29)", 0.29, 0),
        ("abs(x - 1)", 1 - Fraction(1, 10**20), -1),
        ("max(x, 1)", 1 + Fraction(1, 10**20), 1),
    ],
)
def test_no_cancellation_or_rounded_input_decides_a_kink(formula, x, right):
    slope = pm.lambdify(formula).gradient
    assert slope(x=x)["x"] == slope(x=[0.505, x])["x"][1] == right


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [
        ("0^(29 - 100*x)", 0.29, 1),
        ("(-1)^(x*x)", 10**9 + 1, -1),
        ("(-1)^x", 10**17 + 1, -1),
        ("floor(x)", np.nextafter(np.longdouble(1), 0), 0),
    ],
    ids=str,
)
def test_no_rounding_decides_a_power_or_a_long_float(formula, x, right):
    assert pm.lambdify(formula)(x=x) == pm.lambdify(formula)(x=[0, x])[1] == right


def test_a_float32_is_its_decimal_alone_and_its_binary_value_in_an_array():
    function = pm.lambdify("floor(100*x)")
    assert function(x=np.float32(0.29)) == 29
    assert function(x=np.float32([0.29, 0.5])).tolist() == [28, 50]


def test_inputs_that_share_a_float_are_told_apart():
    at_most = pm.lambdify(functions.indicator(X <= sympy.Symbol("y")))
    assert at_most(x=Fraction(0.1), y=0.1) == 0
    assert at_most(x=[10**17 + 1, 1e3], y=[10**17, 1e3]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("formula", "right"),
    [
        ("max(2*x + ceiling(2*x) - 2, 1)", 2),
        ("min(2 - 2*x - ceiling(2*x), -1)", -2),
        ("max(ceiling(2*x), 10*x)", 10),
        (sympy.Piecewise((2 * X, sympy.ceiling(2 * X) > 1.5), (1, True)), 2),
    ],
    ids=str,
)
def test_a_branch_is_chosen_just_above_a_jump(formula, right):
    slope = pm.lambdify(formula).gradient
    assert slope(x=0.5)["x"] == slope(x=[0.3, 0.5])["x"][1] == right


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [
        ("kl(exp(-x), 0)", 800.0, np.inf),
        ("kl(x*x, 0)", 1e-200, np.inf),
        ("kl(1 - x, 1)", 1e-20, np.inf),
        ("kl(0.01, 1 - x - 0.3)", 0.7, np.inf),
        ("kl(x, 1)", 1 - Fraction(1, 10**20), np.inf),
        ("kl(0.5, 1 - x)", 1e-20, 10 * np.log(10) - np.log(2)),
        ("kl(x*x, 0)", 0.0, 0),
    ],
    ids=str,
)
def test_no_rounding_decides_whether_kl_is_finite(formula, x, right):
    function = pm.lambdify(formula)
    assert [function(x=x), function(x=[0.5, x])[1]] == pytest.approx([right] * 2, rel=1e-13)


@pytest.mark.parametrize("formula", ["sqrt(1 - x)", "kl_inv(x, 0) - 1"])
def test_no_input_is_rounded_into_the_domain(formula):
    function, step = pm.lambdify(formula), Fraction(1, 10**40)
    assert function(x=1 - step) == pytest.approx(0, abs=1e-15)
    for x in (1 + step, [0.5, 1 + step]):
        with pytest.raises(InputError):
            function(x=x)


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("max(2*x + 1 - 0^abs(x - 1), 3)", 1.0),
        ("max(2*x + 1 - 0^x, 1)", 0.0),
        ("max(2*x + 1 - 0^abs(100*x - 29), 1.58)", 0.29),
        ("max(2*x + 1 - exp(-kl(x, 0)), 1)", 0.0),
    ],
)
def test_a_jump_of_a_power_or_of_kl_in_the_other_branch_makes_a_kink(formula, x):
    slope = pm.lambdify(formula).gradient
    assert [slope(x=x)["x"], slope(x=[0.5, x])["x"][1]] == pytest.approx([2, 2], rel=1e-12)
