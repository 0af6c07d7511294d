import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmargin as pm
from pacmargin.kernel.balls.numbers import Undefined
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.refinement import read_point, truth
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.syntax.grammar import read_condition
from pacmargin.theory import functions, symbols
from pacmargin.theory.conversion import to_term

mp = mpmath.MPContext()
mp.dps = 400


def holds(enclosure, true):
    lower, upper = mp.mpf(enclosure.lower), mp.mpf(enclosure.upper)
    narrow = upper - lower <= abs(true) * mp.mpf(10) ** (1 - enclosure.digits)
    return lower <= true <= upper and narrow


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("kl_inv(0, 0.01)", "0.00995016625083195"),
        ("kl_inv(0.1, 1e-18)", "0.100000000424264"),
        ("kl_inv(1e-12, 1e-12)", "3.14619322061721e-12"),
        ("kl_inv(0.01, 0.01)", "0.0311258814496693"),
        ("kl(0.3, 0.300000001)", "2.38095e-18"),
        ("Phibar(10)", "7.61985302416053e-24"),
        ("Phibar(40)", "3.65589354091503e-350"),
        ("log(1/0.05)", "2.99573227355399099343522"),
    ],
)
def test_values_that_other_tools_get_wrong(source, expected):
    digits = len(Decimal(expected).as_tuple().digits)
    assert mpmath.nstr(pm.evaluate(source, digits=digits), digits) == expected


@pytest.mark.parametrize(
    ("source", "values", "expected"),
    [
        ("kl_inv(1, 0.01)", {}, "1"),
        ("kl_inv(0.1, 0)", {}, "0.1"),
        ("kl_inv(0.1, c)", {"c": math.inf}, "1"),
        ("kl(q, q) + sqrt(0.25) - 8^(1/3)", {"q": 0.3}, "-1.5"),
        ("0.1 + 0.2 - x", {"x": 0.3}, "0"),
        ("kl(0.5, 0)", {}, "inf"),
        ("1/(m*gamma**2) + lambda", {"m": np.int64(4), "gamma": "1/2", "lambda": "2^3"}, "9"),
        ("1+x^2", {sympy.Symbol("x"): np.array(3.0)}, "10"),
        ("1e-400", {}, "1e-400"),
        ("xi(4)", {}, "3.21875"),
        ("d/2*log(1 + mu^2/d)", {"d": "inf", "mu": 3}, "4.5"),
    ],
)
def test_exact_values_stay_exact(source, values, expected):
    assert set(pm.enclose(source, values).decimals().values()) == {expected}


def test_a_float_is_its_decimal_and_an_mpf_is_itself():
    assert holds(pm.enclose("log(1/delta)", {"delta": 0.05}, digits=60), mp.log(20))
    third = pm.evaluate("1/3", digits=80)
    assert holds(
        pm.enclose("3*x - 1 + 1e-70", {"x": third}, digits=5), 3 * mp.mpf(third) - 1 + 1e-70
    )


@pytest.mark.parametrize(
    ("source", "values", "true"),
    [
        (
            "kl_inv(q, c) - q",
            {"q": "0.1", "c": "1e-60"},
            lambda: mp.findroot(
                lambda x: (
                    1e60 * (mp.log(1 + 10 * x) + 9 * mp.log(1 - 10 * x / 9)) / 10
                    + mp.mpf(1e60) / 10**60
                ),
                (4.2e-31, 4.3e-31),
                solver="anderson",
            ),
        ),
        (
            "mu^2/2 - d/2*log(1 + mu^2/d)",
            {"mu": 1e6, "d": 1e30},
            lambda: (10**12 - 10**30 * mp.log1p(mp.mpf(10) ** -18)) / 2,
        ),
        ("log((n + 1)/delta)", {"n": 1e20, "delta": 1e-300}, lambda: mp.log(10**320 + 10**300)),
        ("log(1/Phibar(mu))", {"mu": 1e6}, lambda: -mp.log(mp.ncdf(-(10**6)))),
        ("1 - Phi(mu)", {"mu": 1e6}, lambda: mp.ncdf(-(10**6))),
        ("Phi(mu) - 1", {"mu": 1e6}, lambda: -mp.ncdf(-(10**6))),
        ("log(Phi(mu))", {"mu": 1e6}, lambda: -mp.ncdf(-(10**6))),
        ("exp(x) - 1", {"x": "exp(-1e6)"}, lambda: mp.exp(-(10**6))),
        ("Phibar(x*sqrt(2))", {"x": 1e30}, lambda: mp.erfc(10**30) / 2),
        ("(1 + 1/x)^x", {"x": 1e11}, lambda: mp.exp(10**11 * mp.log1p(mp.mpf(10) ** -11))),
        ("exp(2^-22) + log(1 + 2^-35)", {}, lambda: mp.exp(2**-22) + mp.log1p(2**-35)),
    ],
)
def test_precision_rises_through_cancellation(source, values, true):
    assert holds(pm.enclose(source, values, digits=40), true())


def test_ten_thousand_digits():
    root = pm.evaluate("kl_inv(0.1, 0.2)", digits=10_000)
    with mp.workdps(10_020):
        p = mp.mpf(root)
        excess = mp.log(1 / (10 * p) * (9 / (10 * (1 - p))) ** 9) / 10 - mp.mpf(1) / 5
    assert 0 <= excess < mp.mpf(10) ** -10_000
    assert len(pm.enclose("pi", digits=10_000).decimals()["upper"]) == 10_001


@pytest.mark.parametrize(
    "source",
    ["log(2) + log(3) - log(6)", "kl(0.1, kl_inv(0.1, 0.2)) - 0.2", "1/(sqrt(2)^2 - 2)"],
)
def test_a_value_that_may_be_zero_is_undecided(source):
    with pytest.raises(UndecidedError, match="may be exactly zero"):
        pm.enclose(source)


@pytest.mark.parametrize(
    ("source", "values", "message"),
    [
        ("kl_inv(0.1, c)", {"c": math.nan}, "c is nan"),
        ("kl_inv(0.1, -1)", {}, "kl_inv's c is -1"),
        ("kl(0, p)", {"p": -1}, "kl's p is -1"),
        ("xi(2.5)", {}, "xi's n is 2.5; expected an integer"),
        ("x/x", {"x": 0}, "divisor is 0"),
        ("exp(log(x))", {"x": -1}, "log's argument is -1"),
        ("0*sqrt(x)", {"x": -2}, "is -2"),
        ("x/x + d*log(1 + 1/d)", {"x": 0, "d": "inf"}, "divisor is 0"),
        ("x - x", {"x": "inf"}, "∞ − ∞"),
        ("(1 + 1/x)^x", {"x": "inf"}, r"1\^∞"),
        ("x^x^x^x", {"x": 9}, "over the limit"),
        ("x", {"x": "9**9**9**9"}, "limit"),
        ("x", {"x": "1/2pi"}, "^x: the text has two readings"),
        ("x", {"x": "limit ?"}, "expected a finite number"),
        ("x", {"x": "y"}, "x is 'y'"),
        ("delta", {"detla": 1}, "did you mean 'delta'"),
        ("x + y", {"x": 1}, "needs a value for y"),
        ("x", [1], "expected a dict"),
        (sympy.log(symbols.delta), {"delta": 0}, "needs delta > 0"),
    ],
)
def test_bad_input(source, values, message):
    with pytest.raises(InputError, match=message):
        pm.enclose(source, values)


@pytest.mark.parametrize("digits", [0, 10_001, 2.5, True, "9"])
def test_bad_digits(digits):
    with pytest.raises(InputError, match="from 1 to 10,000"):
        pm.enclose("pi", digits=digits)


def test_quadrature_has_a_lower_limit():
    with pytest.raises(InputError, match="from 1 to 100 where quadrature"):
        pm.enclose(functions.cone_loss(3, sympy.S.Half, sympy.S.Half, 5), digits=101)


texts = st.recursive(
    st.sampled_from(["x", "y", "0", "1", "2", "0.1", "1e-30", "pi"]),
    lambda part: (
        st.builds("({}{}{})".format, part, st.sampled_from("+-*/^"), part)
        | st.builds(
            "{}({})".format, st.sampled_from(["log", "exp", "sqrt", "abs", "Phi", "erfc"]), part
        )
        | st.builds(
            "{}({},{})".format, st.sampled_from(["min", "kl", "kl_inv", "kl_inv_lower"]), part, part
        )
    ),
    max_leaves=7,
)


@settings(max_examples=250)
@given(texts, st.fractions(0, 1, max_denominator=50), st.floats(-50, 50), st.integers(1, 40))
def test_enclosures_at_two_precisions_overlap_and_print_outwards(text, x, y, digits):
    source, values = f"{text} + 0*x*y", {"x": x, "y": y}
    try:
        coarse, fine = (pm.enclose(source, values, digits=n) for n in (digits, digits + 40))
    except pm.PacMarginError:
        return
    assert coarse.lower <= fine.upper
    assert fine.lower <= coarse.upper
    value, lower, upper = (mp.mpf(text) for text in coarse.decimals().values())
    assert lower <= value <= upper
    assert lower <= fine.upper
    assert fine.lower <= upper
    assert lower == upper or upper - lower <= abs(value) * mp.mpf("1.000001") / 10 ** (digits - 1)


def test_threads_at_different_precisions_leave_no_trace():
    before = flint.ctx.prec, mpmath.mp.prec
    source = functions.kl_inv(sympy.Rational(1, 10), sympy.log(2)) + functions.xi(10**9)
    sizes = [5, 400, 30, 150] * 10
    alone = {n: (pm.enclose(source, digits=n), sympy.N(source.args[0], 20)) for n in set(sizes)}
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda n: pm.enclose(source, digits=n), sizes))
    assert together == [alone[n][0] for n in sizes]
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_an_enclosure_displays_and_pickles():
    enclosure = pm.enclose("-2/3", digits=5)
    assert repr(enclosure) == "<Enclosure [-0.66667, -0.66666]>"
    assert enclosure.decimals()["value"] == "-0.66667"
    assert "-0.66666" in enclosure._repr_html_()
    assert len(repr(pm.enclose("pi", digits=1000))) < 100
    assert pickle.loads(pickle.dumps(enclosure)) == enclosure


x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        ("x + 0.2 <= 0.3", 0.1, True),
        ("x + 0.2 < 0.3", 0.1, False),
        ("log(1 + x) < x", "1e-500", True),
        ("kl(0.5, x) > 1e9", 0, True),
        ("integer(3*x)", Fraction(1, 3), True),
        ("integer(x)", "sqrt(2)", False),
        ("x^2 == 2", "sqrt(2)", None),
        ("x^2 != 2", "sqrt(2)", None),
        ("log(x) > 0", -1, None),
        ("log(x) == log(x)", -1, None),
        ("log(x) > 0 and x > 0", -1, False),
        (sympy.Or(sympy.log(x) > 0, x < 0), -1, True),
        (sympy.Not(sympy.And(sympy.log(x) > 0, x < 0)), -1, None),
        (sympy.Implies(x > 0, sympy.log(x) > 0), -1, True),
        (sympy.Eq(functions.indicator(x**2 <= 2), 1), "sqrt(2)", None),
        (sympy.Eq(sympy.ceiling(10 * x), 3), 0.3, True),
        (sympy.Piecewise((sympy.log(x), x > 0), (7, True)) > 6, -1, True),
        ("x > 1", flint.arb(1, 0.1), None),
    ],
)
def test_a_condition_is_true_false_or_neither(condition, value, expected):
    term = (
        read_condition(condition)
        if isinstance(condition, str)
        else to_term(condition, ranges=False)
    )
    try:
        assert truth(compile_exact(term), read_point({"x": value})) is expected
    except Undefined:
        assert expected is None


def test_an_enclosure_counts_as_its_safe_end():
    high, low = (pm.enclose(f"{f}(0.3, 0.01)", digits=1) for f in ("kl_inv", "kl_inv_lower"))
    assert float(low) <= low.lower < low.upper < high.lower < high.upper <= float(high)
    for root in (high, low):  # where it can, it counts as the number that it encloses
        found = pm.enclose("100*kl(0.3, x)", {"x": root}, digits=40)
        assert found.lower <= 1 <= found.upper
    binary = pm.enclose("kl_inv(q, 0.01)", {"q": mpmath.mpf("1e-400")}, digits=1)
    both = pm.enclose("x", {"x": binary}, digits=40)
    assert both.lower <= binary.lower < binary.upper <= both.upper
    assert pm.lambdify("x")([high, low]).tolist() == [float(high), float(low)]
    assert pm.kl_inv(low, 0) >= low.upper  # an inverse knows which end is safe for it
    assert pm.kl_inv_lower(high, 0) <= high.lower


def test_an_enclosure_without_a_safe_side_counts_as_its_exact_value():
    rough = pm.enclose("log(x)", {"x": "sqrt(10)"}, digits=1)
    found = pm.enclose("exp(2*y)", {"y": rough}, digits=50)
    assert found.lower <= 10 <= found.upper
    assert pm.enclose("3*y", {"y": pm.enclose("1/3")}).lower == 1
    found = pm.enclose("y/log(2)", {"y": pm.enclose("log(x)", {"x": mpmath.mpf(2) ** -2000})})
    assert found.lower <= -2000 <= found.upper


def test_a_certificate_takes_an_enclosure_for_delta():
    def bound(delta):
        return pm.certify_margins([0.5] * 90, 3, delta=delta).bound

    assert bound(pm.enclose("1/30")) == bound("1/30")
    assert bound(pm.enclose("exp(-3)")) == bound("0.0497870683678639")
    with pytest.raises(InputError, match="the limit is"):
        bound(pm.enclose("exp(-1e30)"))
    assert (
        pm.certify_margins([0.5] * 90, 3, delta=pm.enclose("1/(20*pi)", digits=2)).delta < 0.01592
    )


def test_an_enclosure_is_safe_where_a_bound_falls_with_it():
    values = {"er_S": 0.05, "n": 100, "delta": 0.05}
    mass = pm.enclose("kl_inv(0, 0.01)", digits=1)
    truth = pm.enclose("occam", values | {"mass": "1 - exp(-0.01)"}, digits=30)
    assert pm.enclose("occam", values | {"mass": mass}).upper >= truth.lower


def test_a_bound_reaches_its_own_enclosure():
    values = {"er_S": 0.05, "KL": 30, "delta": 0.05}
    target = pm.enclose("maurer", values | {"n": 10_000})
    assert pm.sample_size("maurer", values, target=target) == 10_000


def test_an_enclosure_does_not_change_with_its_array():
    root = pm.enclose("sqrt(x)", {"x": (array := np.array([2.0]))})
    array[0] = 9
    assert float(pm.enclose("y^2", {"y": root})) == pytest.approx(2)


def test_an_enclosure_from_an_mpmath_number_counts_as_its_exact_value():
    mass = pm.enclose("kl_inv(0.1, c)", {"c": mpmath.mpf(1) / 1024}, digits=1)
    values = {"er_S": 0.05, "n": 100, "delta": 0.05}
    exact = pm.enclose("occam", values | {"mass": "kl_inv(0.1, 1/1024)"})
    assert pm.enclose("occam", values | {"mass": mass}).decimals() == exact.decimals()


def test_an_enclosure_from_arrays_is_safe_whichever_way_a_bound_depends_on_it():
    gaussians = {"a": np.zeros(2), "b": 0, "c": np.array([1, 1.25]), "s": 1}
    rough, exact = pm.enclose("kl-diagonal-gaussian", gaussians, digits=1), "9/32 - log(5/4)"
    values = {"er_S": 0.05, "n": 100, "delta": 0.05, "mass": 0.1}
    for name in ("mass", "delta", "er_S"):
        found, truth = (pm.enclose("occam", values | {name: x}) for x in (rough, exact))
        assert found.lower <= truth.lower <= truth.upper <= found.upper
    derived = pm.enclose("kl_inv(0, KL)", {"KL": rough})
    found = pm.enclose(f"-log(1 - x)/({exact})", {"x": derived})
    assert found.lower <= 1 <= found.upper
    found, truth = (pm.compare(er_S=0.05, KL=1, n=100, delta=x) for x in (rough, exact))
    assert truth["maurer"].bound <= found["maurer"].bound < 1.001 * truth["maurer"].bound
    found, truth = (pm.compare(er_S=0.05, KL=x, n=100, delta=0.05) for x in (rough, exact))
    assert found["maurer"].bound >= truth["maurer"].bound


@pytest.fixture(scope="module")
def rough():
    """Of 9/32 − ln(5/4), from arrays and to few digits."""
    gaussians = {"a": np.zeros(2), "b": 0, "c": np.array([1, 1.25]), "s": 1}
    return pm.enclose("kl-diagonal-gaussian", gaussians, digits=1)


ROUGH = "(9/32 - log(5/4))"


def test_an_enclosure_from_arrays_counts_between_its_ends_too(rough):
    peak = pm.enclose(f"1 + max(0, 1e-20 - abs(x - {ROUGH}))", {"x": rough}, digits=30)
    assert peak.upper >= 1 + mp.mpf("1e-20")


@pytest.mark.filterwarnings("ignore:.* is not proved")
@pytest.mark.parametrize("name", ["KL", "er_S"])
def test_the_searches_are_safe_for_a_bound_that_falls_with_an_enclosure(rough, name):
    falling = f"er_D <= 1/2 + 0*(KL + er_S) - {name} + 1/n"
    others = {"KL": 1, "er_S": 0.1, "delta": 0.05}
    values = others | {name: rough}
    true = mp.mpf(1) / 2 - mp.mpf(9) / 32 + mp.log(mp.mpf(5) / 4) + mp.mpf(1) / 100
    table = pm.compare(values, n=100, also=[falling])
    (own,) = table.keys() - pm.compare(values, n=100).keys()
    curve = pm.curves(falling, "n", values, between=(1, 100), points=2)
    for found in (
        table[own].bound,
        pm.optimise(falling, values | {"n": 100}).bound,
        *(x[-1] for x in curve.bounds.values()),
    ):
        assert true <= found < true + 1e-6
    # At the upper end, n = 100 would do. At the true value it does not.
    with pytest.raises(UndecidedError, match="n = 100"):
        pm.sample_size(falling, values, target=true - mp.mpf(10) ** -30)
    with pytest.raises(UndecidedError, match="told apart"):
        pm.crossover(name, "x", "x", {name: rough}, digits=30)
