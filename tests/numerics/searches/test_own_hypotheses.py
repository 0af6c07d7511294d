"""The searches on a user's statement whose hypotheses or losses are not like the catalogue's."""

from dataclasses import replace
from fractions import Fraction

import pytest
from sympy import Rational, Symbol, sqrt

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
