import time
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import comb

import mpmath
import pytest
from bound_claims import claim
from flint import arb, fmpq
from hypothesis import given
from hypothesis import strategies as st
from sympy import log, sqrt

import pacmargin as pm
from pacmargin.kernel.balls.binomial import chance_between
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.counterexamples import refute
from pacmargin.theory import (
    Coins,
    D,
    Divergence,
    Head,
    P,
    Positive,
    Q,
    S,
    delta,
    ell,
    gibbs_loss,
    n,
    w,
    z,
)
from pacmargin.theory.counterexamples import NoisyLabel

HALF_KL = "er_D <= er_S + sqrt((KL/2 + log(2*sqrt(n)/delta))/(2*n))"
GOOD = Coins({"n": 10, "delta": "0.05"}, 20, "0.8", [(0, 0)])
SEEN, RISK = (gibbs_loss(data, Q, ell(w, z)) for data in (S, D))


def chance(statement, coins):
    values = {name: Fraction(x) for name, x in coins.values.items()}
    return refute(statement.claim, values, {}, *coins.scenario()).scenario.probability


@given(st.data(), st.integers(1, 300), st.fractions("1/1000", "999/1000", max_denominator=1000))
def test_a_binomial_chance_holds_the_exact_sum(data, size, p):
    first, last = sorted(data.draw(st.integers(0, size)) for _ in "ab")
    p = fmpq(p.numerator, p.denominator)
    exact = sum(fmpq(comb(size, k)) * p**k * (1 - p) ** (size - k) for k in range(first, last + 1))
    with working_precision(64):
        found = chance_between(first, last, size, p)
    with working_precision(10_000):
        assert found.contains(exact)
        assert found.rad() < exact / 10**12


@pytest.mark.parametrize("sigmas", [-40, -1, 0])
def test_a_huge_sample_costs_nothing(sigmas):
    size, start = 10**14, time.process_time()
    with working_precision(64):
        found = chance_between(0, size // 2 + sigmas * 5 * 10**6, size, fmpq(1, 2))
    assert float(found.log()) == pytest.approx(float(mpmath.log(mpmath.ncdf(sigmas))), abs=1e-4)
    assert time.process_time() - start < 2


def test_the_chance_is_that_of_every_table_of_losses():
    # Four coins on two examples: one of them makes no error, or two.
    p, exact = Fraction(1, 3), 0
    for losses in product((0, 1), repeat=8):
        if any(a == b for a, b in zip(losses[:4], losses[4:], strict=True)):
            exact += p ** sum(losses) * (1 - p) ** (8 - sum(losses))
    coins = Coins({"n": 2, "delta": "0.5"}, 2, p, [(0, 0), (2, 2)])
    assert float(chance(claim("Abs(er_S - er_D) <= 1/4"), coins)) == pytest.approx(exact, 1e-14)


def test_the_mixture_has_the_risks_and_the_divergence_of_its_finite_sums():
    prior, posterior = [0.25 / 8] * 8 + [0.75], [0.25] + [0] * 7 + [0.75]
    divergence = sum(q * mpmath.log(q / p) for q, p in zip(posterior, prior, strict=True) if q)
    values = {"n": Fraction(5), "delta": Fraction(1, 100)}
    coins = Coins(values, 3, "0.4", [(1, 1)], "0.25")
    statement = claim("(KL <= er_S) | (er_D <= er_S)")
    for side, expected in ((Divergence(Q, P), divergence), (RISK, 0.1)):
        one = replace(statement, conclusion=side <= SEEN)
        found = refute(one.claim, values, {}, *coins.scenario())
        left, right = (arb(found.value(x, (1, 1))) for x in one.claim.conclusion.args)
        assert (float(left), float(right)) == pytest.approx((expected, 0.05), 1e-14)


def test_a_counterexample_reads_well():
    result = pm.verify(claim(HALF_KL, proof=GOOD))
    assert (result.verdict, result.axioms) == ("refuted", ("binomial",))
    for words in ("2^20 classifiers", "0.800 <= 0.767", "at least 0.1018, where 0.05 is allowed"):
        assert words in result.reason
    assert "$2^{20}$ classifiers" in result.latex()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"errors": [(0, 1)]}, "not shown to fail"),
        ({"errors": [(0, 0), (10, 10)]}, "not shown to fail"),
        ({"bits": 18}, "not shown to be likelier"),
        ({"bits": 18, "errors": [(0, 0), (0, 0)]}, "in order and apart"),
        ({"bits": 30}, "not shown to fail"),
        ({"bits": -1}, "bits must"),
        ({"bits": 20.0}, "bits must"),
        ({"bits": 10**16}, "bits must"),
        ({"errors": []}, "spans of counts"),
        ({"errors": [(-1, 0)]}, "spans of counts"),
        ({"errors": [(1, 0)]}, "spans of counts"),
        ({"errors": [(0, 0.5)]}, "spans of counts"),
        ({"bias": 1}, "bias must"),
        ({"weight": 2}, "weight must"),
        ({"weight": "0.5"}, "not shown to fail"),
        ({"values": {"n": "10.5", "delta": "0.05"}}, "needs n to be an integer"),
        ({"values": {"n": 10, "delta": "0.11"}}, "not shown to be likelier"),
        ({"values": {"n": 10, "delta": -1}}, "needs delta"),
        ({"values": {"n": 10}}, "must give just"),
    ],
)
def test_faulty_coins_are_rejected(changes, reason):
    result = pm.verify(claim(HALF_KL, proof=replace(GOOD, **changes)))
    assert result.verdict == "open"
    assert reason in result.reason


@pytest.mark.parametrize(
    "where", ["delta <= 1/100", "n >= 11", "er_S > 0", "er_D <= 1/2", "KL < 9"]
)
def test_each_hypothesis_is_checked(where):
    assert "hypothesis" in pm.verify(claim(HALF_KL, [where], proof=GOOD)).reason


def test_a_count_inside_a_span_is_not_passed_over():
    coins = Coins({"n": 10**9, "delta": "0.05"}, 0, "0.5", [(0, 10**9)])
    assert pm.verify(claim("er_D <= 1/4", proof=coins)).verdict == "refuted"
    spared = claim("(er_D <= 1/4) | (Abs(er_S - 123456789/10**9) <= 0)", proof=coins)
    assert "not shown to fail" in pm.verify(spared).reason


def test_an_undefined_bound_is_not_a_false_one():
    coins = Coins({"n": 1, "delta": "0.05"}, 0, "0.5", [(0, 0)])
    assert pm.verify(claim("er_D <= er_S - 1/(n - 1)", proof=coins)).verdict == "open"


def test_a_fixed_posterior_cannot_choose_and_a_late_prior_can():
    hoeffding = claim("er_D <= er_S + sqrt(log(1/delta)/(2*n))", proof=GOOD)
    assert pm.verify(hoeffding).verdict == "refuted"
    assert "Q is fixed before the sample" in pm.verify(replace(hoeffding, uniform=[])).reason
    true = replace(pm.statement("pb-hoeffding"), id="true", proof=GOOD)
    assert pm.verify(true).verdict == "open"
    assert pm.verify(replace(true, uniform=[Q, P])).verdict == "refuted"


@pytest.mark.parametrize(
    "conclusion",
    [
        RISK <= gibbs_loss(S, P, ell(w, z)) + sqrt(log(1 / delta) / n),
        RISK <= SEEN + Divergence(P, Q) / 100,
        RISK <= SEEN + Divergence(S, D) / 100,
        RISK <= gibbs_loss(Head(S, n), Q, ell(w, z)),
        RISK <= gibbs_loss(S, Q, 1 - ell(w, z)),
        gibbs_loss(D, Q, Positive("f")(w, z)) <= gibbs_loss(S, Q, Positive("f")(w, z)),
    ],
)
def test_what_coins_give_no_value_to_is_rejected(conclusion):
    assert pm.verify(replace(claim(HALF_KL, proof=GOOD), conclusion=conclusion)).verdict == "open"


def test_a_noisy_label_counts_only_its_flips():
    values = {"n": 3, "delta": "0.05", "mu": 2}
    bound = "er_D <= er_S + mu/10"
    assert (
        "at least 0.2159" in pm.verify(claim(bound, proof=NoisyLabel(values, "0.4", (0, 0)))).reason
    )
    for flips in ((0, 1), (-1, 0), (1, 0), ()):
        assert pm.verify(claim(bound, proof=NoisyLabel(values, "0.4", flips))).verdict == "open"
