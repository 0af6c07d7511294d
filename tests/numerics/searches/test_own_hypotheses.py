"""The searches on a user's statement whose hypotheses or losses are not like the catalogue's."""

import math
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from sympy import Eq, Min, Rational, Symbol, floor, log, sin, sqrt

import pacmargin as pm
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.theory import (
    D,
    Expect,
    Q,
    S,
    Statement,
    delta,
    ell,
    error,
    gibbs_loss,
    indicator,
    n,
    unit_margin,
    w,
    z,
)
from pacmargin.theory.functions import integer

pytestmark = pytest.mark.filterwarnings("ignore:own")
VALUES = {"er_S": 0.05, "KL": 30, "delta": 0.05}


def restricted(id, *hypotheses):
    known = pm.statement(id)
    return replace(known, id="own", hypotheses=[*known.hypotheses, *hypotheses])


@pytest.mark.parametrize("margin", [0.1, 0.3, Fraction(1, 10), Fraction(3, 10), Fraction(1, 3)])
def test_a_tie_counts_against_a_bound_that_cannot_take_lower_margins(margin):
    level = Rational(str(margin))
    loss, strict = error(S, level), Expect(S, indicator(unit_margin < level))
    falling = Statement("own", conclusion=error(D) <= Rational(3, 4) - strict / 2, failure=delta)
    assert pm.optimise(falling, [margin] * 9, {"delta": 0.05}).bound == 0.75
    guarded = replace(falling, conclusion=error(D) <= loss, hypotheses=[loss < Rational(1, 2)])
    with pytest.raises(UndecidedError, match="tie"):
        pm.optimise(guarded, [margin] * 9, {"delta": 0.05})
    assert pm.optimise(guarded, [0, 0.7, 0.7, 0.9], {"delta": 0.05}).bound == 0.25


def test_a_crossing_says_where_a_hypothesis_fails():
    found = pm.crossover(restricted("pb-kl-inverted", n < 5000), "0.1", "n", VALUES)
    assert found.value == pm.sample_size("pb-kl-inverted", VALUES, target=0.1)
    assert 5000 <= found.outside[0] < 5500
    assert "do not both apply at" in str(found)


def test_floats_do_not_decide_a_hypothesis_that_cancels_inside():
    small = n * (1 - sqrt(1 - gibbs_loss(S, Q, ell(w, z)) ** 8)) <= Rational(1, 10**30)
    with pytest.raises(InputError, match="own needs"):
        pm.lambdify(restricted("pb-kl-inverted", small))(**VALUES | {"er_S": 1e-3, "n": 10_000})


def test_a_curve_at_infinite_dimension_assumes_what_a_value_does():
    own, values = restricted("jw-thm-3.1"), {"er_S": 0.05, "mu": 5, "d": "inf", "delta": 0.05}
    assumed = pm.enclose(own, values | {"n": 100}).assumed
    assert any("in the limit" in sentence for sentence in assumed)
    assert {f"own: {x}" for x in assumed} <= set(pm.curves(own, "n", values, points=2).assumed)


def test_a_hypothesis_on_the_chance_of_failure_does_not_pin_it():
    known, eps = pm.statement("pb-kl-inverted"), Symbol("eps", positive=True)
    own = replace(
        known,
        id="own",
        conclusion=known.conclusion.xreplace({delta: eps}),
        hypotheses=[x.xreplace({delta: eps}) for x in known.hypotheses],
        failure=eps,
    )
    found = pm.compare(VALUES, n=10_000, also=[own])["own"].bound
    assert found == pytest.approx(float(pm.evaluate(known, VALUES | {"n": 10_000})), rel=1e-9)


RISK = gibbs_loss(S, Q, ell(w, z))


def with_a_cap_on_the_variance():
    known, v = pm.statement("pb-bernstein"), Symbol("v", nonnegative=True)
    variance = known.names["variance"]
    return Statement(
        "own",
        hypotheses=[*known.hypotheses, variance <= v],
        conclusion=known.conclusion.xreplace({variance: v}),
        failure=delta,
        uniform=[Q, v],
    )


def test_a_parameter_of_an_unchecked_hypothesis_keeps_its_value():
    own, values = with_a_cap_on_the_variance(), VALUES | {"er_S": 0.3, "lambda": 0.5, "v": 0.2}
    right = pytest.approx(0.3 + 0.5 * (math.e - 2) * 0.2 + (30 + math.log(20)) / 5000)
    assert pm.compare(values, n=10_000, also=[own])["own"].bound == right
    assert pm.curves(own, "n", values, between=(1000, 10_000), points=2).bounds["own"][1] == right
    assert pm.optimise(own, values | {"n": 10_000}).bound == right


def test_a_parameter_of_an_unchecked_hypothesis_is_asked_for():
    own, values = with_a_cap_on_the_variance(), VALUES | {"lambda": 0.5, "n": 10_000}
    assert pm.compare(values, also=[own]).left_out["own"] == "needs v"
    for search in (
        lambda: pm.optimise(own, values),
        lambda: pm.curves(own, "n", values),
    ):
        with pytest.raises(InputError, match="one given value of v"):
            search()


def test_a_variable_inside_an_assumed_mean_is_not_moved():
    t = Symbol("t", positive=True)
    own = Statement(
        "own",
        hypotheses=[error(D, t) <= Rational(1, 10)],
        conclusion=error(D) <= error(S) + 1 / (t * n),
        failure=delta,
        uniform=[t],
    )
    with pytest.raises(InputError, match="one given value of t"):
        pm.optimise(own, [0.5] * 10, {"delta": 0.05})
    assert pm.optimise(own, [0.5] * 10, {"delta": 0.05, "t": 0.4}).bound == 0.25
    sized = restricted("pb-kl-inverted", gibbs_loss(D, Q, ell(w, z) ** n) <= Rational(1, 10))
    with pytest.warns(UserWarning, match="1/10"):
        assert pm.sample_size(sized, VALUES, target=0.1) == pm.sample_size(
            "pb-kl-inverted", VALUES, target=0.1
        )


def test_a_sample_size_warns_of_an_unchecked_hypothesis_that_is_not_on_n():
    own = restricted("pb-kl-inverted", gibbs_loss(D, Q, ell(w, z) ** 2) <= Rational(1, 10))
    with pytest.warns(UserWarning, match="own (assumes|is not proved)") as said:
        pm.sample_size(own, VALUES, target=0.1)
    assert any("assumes" in str(x.message) for x in said)


def test_a_parameter_is_searched_once_its_hypothesis_can_be_checked():
    known, budget = pm.statement("pb-hoeffding"), Symbol("K", nonnegative=True)
    (divergence,) = known.conclusion.atoms(pm.theory.Divergence)
    own = Statement(
        "own",
        hypotheses=[divergence <= budget],
        conclusion=gibbs_loss(D, Q, ell(w, z)) <= RISK + budget / n,
        failure=delta,
        uniform=[Q, budget],
    )
    for values, right in (({"K": 300}, 0.35), ({"K": 300, "KL": 30}, 0.08)):
        found = pm.curves(own, "n", {"er_S": 0.05} | values, between=(999, 1000), points=2)
        assert found.bounds["own"][1] == pytest.approx(right, rel=1e-4)


def test_the_points_of_a_scan_are_the_decimals_that_they_print():
    (found,) = pm.curves("floor(10*x)", "x", between=(0.3, 0.7), points=2).bounds.values()
    assert found.tolist() == [3, 7]
    assert not pm.crossover("floor(10*x)", "2.5", "x", between=(0.3, 0.7)).points


@pytest.mark.parametrize("level", [0, Fraction(1, 2)])
@pytest.mark.parametrize("kind", [Fraction, Rational])
@pytest.mark.parametrize("gap", [Fraction(1, 10**20), Fraction(1, 10**400)], ids=["small", "tiny"])
def test_a_margin_that_rounds_to_a_threshold_is_not_taken_for_it(level, kind, gap):
    above = Expect(S, indicator(unit_margin > Rational(level)))
    own = Statement("own", conclusion=error(D) <= (1 + above) / 4, failure=delta)
    assert pm.optimise(own, [kind(level + gap)] * 3, {"delta": 0.05}).bound == 0.5
    assert pm.optimise(own, [kind(level)] * 3, {"delta": 0.05}).bound == 0.25


def test_floats_do_not_decide_a_hypothesis_that_cancels_twice():
    small = n * (RISK - log(1 + RISK)) <= Rational(125, 10**11)
    bound = pm.lambdify(restricted("pb-kl-inverted", small))
    for risk in np.linspace(4.995e-7, 5.005e-7, 20).tolist():
        with mpmath.workdps(50):
            holds = 10**4 * (risk - mpmath.log1p(risk)) <= 1.25e-9
        for given in (risk, [risk]):
            if holds:
                assert bound(**VALUES | {"er_S": given, "n": 10_000}) > 0
            else:
                with pytest.raises(InputError, match="own needs"):
                    bound(**VALUES | {"er_S": given, "n": 10_000})


@pytest.mark.parametrize(
    ("hypothesis", "good", "bad"),
    [
        (RISK <= Rational(1, 2), Fraction(1, 2), Fraction(1, 2) + Fraction(1, 10**20)),
        (RISK < Rational(3, 10), 0.29, 0.3),
        (RISK >= Rational(1, 2**30), 0.1, 2**-30),
        (sqrt(RISK - Rational(3, 10)) < 1, 0.3, math.nextafter(0.3, 0)),
        (sin(n * RISK) > 0, 0.01, 0.04),
    ],
)
def test_arrays_meet_a_hypothesis_just_where_single_numbers_do(hypothesis, good, bad):
    own, values = restricted("pb-kl-inverted", hypothesis), VALUES | {"n": 100}
    right = float(pm.enclose(own, values | {"er_S": good}))
    assert pm.lambdify(own)(**values | {"er_S": [good]}) == pytest.approx([right])
    for given in (bad, [good, bad]):
        with pytest.raises(InputError):
            pm.lambdify(own)(**values | {"er_S": given})


def test_a_sample_size_is_the_least_or_is_refused():
    def least(hypothesis):
        return pm.sample_size(restricted("pb-kl-inverted", hypothesis), VALUES, target=0.2)

    assert least(integer(n / 5000)) == least(n**2 >= 5000**2) == 5000
    assert least(Eq(1000 * floor(n / 1000), n)) == 1000
    with pytest.raises(UndecidedError, match="not known to hold on an interval"):
        least(Eq(5000 * floor(n / 5000), n))


def test_the_slope_at_a_kink_on_the_edge_of_the_domain_is_from_inside():
    seen, top = gibbs_loss(S, Q, ell(w, z)), Rational(1, 4)
    conclusion = gibbs_loss(D, Q, ell(w, z)) <= seen + Min(seen, top)
    own = Statement(
        "own", conclusion=conclusion, hypotheses=[seen <= top], failure=delta, uniform=[Q]
    )
    assert pm.lambdify(own).gradient(er_S=0.25)["er_S"] == 2


@pytest.mark.parametrize("form", [int, lambda x: [x], np.int64])
def test_long_integers_are_compared_exactly(form):
    bound = pm.lambdify(restricted("pb-hoeffding", n <= Symbol("m", positive=True)))
    assert bound(n=form(10**17), m=form(10**17), **VALUES) == pytest.approx(0.05)
    with pytest.raises(InputError, match="needs"):
        bound(n=form(10**17 + 1), m=form(10**17), **VALUES)


@pytest.mark.parametrize(("low", "high"), [(1, 50_000), (49_990, 49_995)])
def test_the_scan_does_not_step_over_a_window_of_sizes(low, high):
    conclusion = gibbs_loss(D, Q, ell(w, z)) <= gibbs_loss(S, Q, ell(w, z)) + 4999 / n
    hypotheses = [n >= low, n <= high]
    own = Statement("own", conclusion=conclusion, hypotheses=hypotheses, failure=delta, uniform=[Q])
    assert pm.sample_size(own, {"er_S": 0}, target=0.1) == 49_990
    with pytest.raises(InputError, match="does not reach"):
        pm.sample_size(own, {"er_S": 0}, target=0.09)
