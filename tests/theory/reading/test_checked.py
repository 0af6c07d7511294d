"""What a reading proposes counts only once the kernel has proved it."""

import math
import warnings

import mpmath
import numpy as np
import pytest
from sympy import Abs, And, Implies, Lambda, Le, Rational, Symbol, exp, log, oo, sqrt

import pacmargin as pm
from pacmargin.kernel.terms import number
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.theory import (
    D,
    Divergence,
    Expect,
    Likely,
    P,
    Q,
    S,
    Statement,
    at_most,
    d,
    delta,
    ell,
    error,
    gibbs_loss,
    h,
    indicator,
    kl,
    kl_inv,
    m,
    n,
    unit_margin,
    w,
    w_hat,
    z,
)
from pacmargin.theory.door import reading_of
from pacmargin.theory.reading import limits, solving

LOSS, KL = ell(w, z), Divergence(Q, P)
SEEN, RISK = gibbs_loss(S, Q, LOSS), gibbs_loss(D, Q, LOSS)
COST = (KL + log(2 * sqrt(n) / delta)) / n
VALUES = {"er_S": 0.05, "KL": 30, "n": 10_000, "delta": 0.05}
C = (30 + math.log(4000)) / 10_000
x = Symbol("x", real=True)


def stated(conclusion, *hypotheses, **details):
    details = {"failure": delta, "uniform": [Q]} | details
    return Statement("own", conclusion=conclusion, hypotheses=hypotheses, **details)


def proved(statement):
    assert pm.verify(statement).verdict == "proved"
    return statement


@pytest.mark.parametrize(
    ("conclusion", "expected"),
    [
        (2 * (RISK - SEEN) ** 2 <= COST, 0.05 + math.sqrt(C / 2)),
        (Abs(SEEN - RISK) <= COST, 0.05 + C),
        (SEEN - RISK >= -COST, 0.05 + C),
        (exp(RISK) <= exp(SEEN) + COST, math.log(math.exp(0.05) + C)),
        (log(1 + RISK) <= SEEN, math.expm1(0.05)),
        (And(RISK <= SEEN + COST, RISK >= SEEN - COST), 0.05 + C),
    ],
)
def test_a_claim_is_solved_for_the_risk(conclusion, expected):
    values = {name: VALUES[name] for name in reading_of(stated(conclusion)).required}
    assert float(pm.enclose(stated(conclusion), values).upper) == pytest.approx(expected)


@pytest.mark.parametrize(
    "conclusion",
    [
        x * RISK <= SEEN,  # x may be negative
        (Rational(1, 2) - SEEN) * RISK <= COST,
        RISK >= SEEN - COST,
        kl(RISK, SEEN) <= COST,
        Implies(n > 5, RISK <= SEEN),
        RISK <= SEEN + RISK**2,
    ],
)
def test_a_claim_that_gives_no_upper_bound_has_no_value(conclusion):
    with pytest.raises(InputError, match="no bound on one true risk"):
        pm.enclose(stated(conclusion), VALUES)


def test_a_factor_may_be_positive_by_a_hypothesis():
    found = pm.enclose(stated((2 - x) * RISK <= SEEN, x < 2), {"er_S": 0.1, "x": 1.5})
    assert found.decimals()["value"] == "0.2"


FAULTS = {
    "a smaller limit": lambda step: step._replace(limit=step.limit * number(99) / 100),
    "the other way round": lambda step: step._replace(limit=-step.limit),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=list(FAULTS))
@pytest.mark.parametrize("conclusion", [n * kl(SEEN, RISK) <= n * COST, RISK - SEEN <= COST])
def test_a_fault_in_the_solving_is_rejected(conclusion, fault, monkeypatch):
    assert reading_of(stated(conclusion)).risk is not None
    honest = solving._undone
    monkeypatch.setattr(solving, "_undone", lambda *given: map(fault, honest(*given)))
    with pytest.raises(InputError, match="no value to compute"):
        pm.enclose(stated(conclusion), VALUES)


def test_a_fault_in_a_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "limit_at_infinity", lambda *given: number(1))
    with pytest.raises(UndecidedError, match="no limit"):
        pm.enclose("d*log(1 + 17/d)", {"d": "inf"})


@pytest.mark.parametrize(
    ("source", "value"),
    [("log(d*x)/log(d)", -1), ("sqrt(x - 1/d)", 0), ("log(x)/d", -2), ("1/d + 0*kl(1/2, x)", 0)],
)
def test_what_is_undefined_for_large_d_has_no_limit(source, value):
    with pytest.raises(pm.PacMarginError):
        pm.enclose(source, {"x": value, "d": "inf"})
    with pytest.raises(pm.PacMarginError):
        pm.lambdify(source)(x=value, d=np.inf)


def test_a_mean_that_depends_on_d_has_no_limit():
    claim = stated(gibbs_loss(S, Q, LOSS ** (1 / d)) + 1 / d >= RISK)
    with pytest.raises(InputError, match="needs a finite dimension"):
        pm.enclose(claim, {"er_S": 0.1, "d": "inf"})


def test_only_a_vacuous_bound_is_given_at_an_infinite_input():
    assert pm.enclose("pb-hoeffding", VALUES | {"KL": "inf"}).vacuous
    assert pm.lambdify("maurer")(**VALUES | {"KL": np.inf}) == 1
    falling = stated(RISK <= SEEN + 1 / (1 + KL), oo > KL)
    with pytest.raises(InputError, match="KL is infinite"):
        pm.enclose(falling, {"er_S": 0.1, "KL": "inf"})


def test_a_bare_number_warns_of_each_hypothesis_that_it_could_not_check():
    k = Symbol("k", positive=True)
    width = sqrt((n / 1000 + log(2 * sqrt(n) / delta)) / n / 2)
    hypotheses, proof = [delta < 1, k >= KL, n >= 1000 * k], pm.statement("pb-hoeffding").at()
    claim = proved(stated(SEEN + width >= RISK, *hypotheses, proof=proof))
    values = {"er_S": 0.05, "KL": 30, "delta": 0.05}
    for call in (
        lambda: pm.evaluate(claim, values | {"n": 140}),
        lambda: pm.lambdify(claim)(**values, n=140),
    ):
        with pytest.warns(UserWarning, match=r"k >= KL; n >= 1000\*k"):
            call()
    with pytest.raises(InputError, match=r"n >= 1000\*k, which cannot be checked without k"):
        pm.sample_size(claim, values, target=0.2)
    with pytest.raises(InputError, match="one given value of n"):
        pm.crossover(claim, "0.2", "n", values)
    assert "k >= KL" in str(pm.crossover(claim, "0.2", "delta", {"er_S": 0.05, "n": 140}))
    assert "assumed: k >= KL" in str(pm.enclose(claim, values | {"n": 140}))
    assert "assumed: k >= KL" in repr(pm.optimise(claim, values | {"n": 140}))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert pm.sample_size(claim, values | {"k": 30}, target=0.2) == 30_000


def test_compare_leaves_out_a_bound_for_another_loss():
    loss = (1 + LOSS) / 2
    conclusion = gibbs_loss(D, Q, loss) <= kl_inv(gibbs_loss(S, Q, loss), COST)
    proof = pm.statement("pb-kl-inverted").at(ell=Lambda((w, z), loss))
    claim = proved(stated(conclusion, delta < 1, oo > KL, proof=proof))
    assert "unlike the others'" in pm.compare(VALUES, also=[claim]).left_out["own"]


@pytest.mark.parametrize(
    "claim",
    [
        stated(Expect(S, ell(h, z)) >= RISK, uniform=[Q, h]),
        stated(SEEN + Divergence(P, Q) / n >= RISK, names={"KL": Divergence(P, Q)}),
        stated(gibbs_loss(S, Q, LOSS**3) >= RISK, names={"square_S": gibbs_loss(S, Q, LOSS**3)}),
        stated(gibbs_loss(S, P, LOSS) >= RISK),
        stated(gibbs_loss(S, Q, LOSS**2) + Symbol("KL", positive=True) >= RISK, names={}),
    ],
)
def test_compare_goes_by_terms_and_not_by_names(claim):
    assert "own" in pm.compare(VALUES | {"square_S": 0.03}, also=[claim]).left_out


def test_compare_leaves_out_a_bound_for_a_fixed_posterior():
    event = kl_inv(SEEN, log(1 / delta) / n) >= RISK
    tail = pm.statement("chernoff-inverted").at(g=Lambda(z, Expect(Q, LOSS)), t=delta)
    claim = proved(stated(event, delta < 1, uniform=[], proof=Likely(event, delta, given=[tail])))
    assert "Q was fixed" in pm.compare(VALUES, also=[claim]).left_out["own"]
    assert pm.enclose(claim, {"er_S": 0, "n": 9, "delta": 0.1}).assumed == (
        "Q was fixed before the sample",
    )


def at_chance(chance, failure=None):
    conclusion = kl_inv(SEEN, (KL + log(2 * sqrt(n) / chance)) / n) >= RISK
    return stated(conclusion, oo > KL, failure=chance if failure is None else failure)


def inverted(chance):
    def gap(p):
        return 0.05 * mpmath.log(0.05 / p) + 0.95 * mpmath.log(0.95 / (1 - p))

    return float(mpmath.findroot(lambda p: gap(p) - (30 + math.log(200 / chance)) / 10_000, 0.07))


@pytest.mark.parametrize(
    ("claim", "share"),
    [(at_chance(Symbol("eps", positive=True)), 1), (at_chance(delta, 2 * delta), 1 / 2)],
)
def test_each_row_is_given_its_share_of_delta(claim, share):
    table = pm.compare(VALUES, also=[claim])
    assert table["own"].bound == pytest.approx(inverted(0.05 * share), rel=1e-9)
    assert table["own"].after_choosing == pytest.approx(inverted(0.05 / 12 * share), rel=1e-9)
    assert len(table) == 12


def test_a_row_that_cannot_pay_says_nothing_after_choosing():
    assert pm.compare(VALUES, also=[at_chance(Rational(1, 20))])["own"].after_choosing == 1
    assert "1/10" in pm.compare(VALUES, also=[at_chance(Rational(1, 10))]).left_out["own"]
    assumes = stated(RISK <= SEEN + COST, delta >= RISK)  # which says more at a smaller δ
    assert pm.compare(VALUES, also=[assumes])["own"].after_choosing == 1


def test_the_row_of_the_vote_says_that_it_needs_the_0_1_loss():
    table = pm.compare(VALUES | {"tandem_S": 0.01})
    assert [id for id in table if any("0–1 loss" in x for x in table[id].assumed)] == [
        "pb-tandem",
        "pb-vote",
    ]


@pytest.mark.parametrize("bad", [{"delta": 5}, {"n": 0.5}, {"er_S": 2}, {"KL": -1}])
def test_compare_blames_the_input_and_no_bound(bad):
    with pytest.raises(InputError, match=rf"^{min(bad)} is .*; compare needs"):
        pm.compare(VALUES | bad)


def test_a_bound_that_is_printed_as_1_is_vacuous():
    table = pm.compare(er_S=0.05, KL=5000, n=100, delta=0.05)
    assert all(row.vacuous == (row.bound == 1) for row in table.values())
    assert table["maurer"].vacuous


def test_a_missing_row_says_why():
    table = pm.compare(VALUES)
    with pytest.raises(pm.PacMarginError, match=r"^occam was left out: needs mass"):
        table["occam"]
    with pytest.raises(KeyError, match="did you mean 'maurer'"):
        table["maurrer"]
    assert table.get("occam") is None


SAMPLED = pm.statement("pb-sampled")
draws, delta_draws = (
    next(x for x in SAMPLED.fixed if x.name == y) for y in ("draws", "delta_draws")
)
DRAWN = VALUES | {"draws": 10, "delta_draws": 0.01}


def restated(statement, new):
    parts = {x: getattr(statement, x).xreplace(new) for x in ("conclusion", "failure")}
    return stated(
        parts.pop("conclusion"), *(x.xreplace(new) for x in statement.hypotheses), **parts
    )


@pytest.mark.parametrize(
    ("claim", "values"),
    [
        (restated(SAMPLED, {draws: 1000 * draws}), DRAWN),
        (restated(SAMPLED, {draws: m}), VALUES | {"m": 9000, "delta_draws": 0.01}),
        (restated(pm.statement("pb-data-prior"), {m: draws}), DRAWN),
        (restated(pm.statement("pb-data-prior"), {m: 2 * m}), VALUES | {"m": 10}),
    ],
)
def test_compare_knows_what_a_size_counts(claim, values):
    assert "own" in pm.compare(values, also=[claim]).left_out


def test_chances_that_share_a_variable_are_both_paid():
    row = pm.compare(DRAWN, also=[restated(SAMPLED, {delta: delta - delta_draws})])["own"]
    halved = pm.enclose(SAMPLED, DRAWN | {"delta": 0.025, "delta_draws": 0.005})
    assert row.after_choosing == pytest.approx(float(halved.upper), rel=1e-9)


def test_compare_moves_no_variable_of_the_risk():
    def outvoted(level):
        return Expect(D, at_most(level, Expect(Q, LOSS)))

    t, gibbs = Symbol("t", positive=True), kl_inv(SEEN, COST)
    by_delta = stated(outvoted(1 - delta) <= gibbs / (1 - delta))
    assert pm.compare(VALUES, also=[by_delta])["own"].after_choosing == 1
    by_t = stated(outvoted(t) <= gibbs / t, t <= 1, uniform=[Q, t])
    assert pm.compare(VALUES, t=0.1, also=[by_t])["own"].bound == pytest.approx(10 * inverted(0.05))
    assert "needs t" in pm.compare(VALUES, also=[by_t]).left_out["own"]


@pytest.mark.parametrize("event", [Rational(1, 2) <= unit_margin, unit_margin <= Rational(1, 2)])
def test_a_tie_makes_no_hypothesis_true(event):
    hypothesis = Le(Expect(S, indicator(event)), 0, evaluate=False)
    claim = stated(error(D) <= 3 / n, hypothesis, uniform=[w_hat])
    with pytest.raises(InputError, match="needs er_S <= 0"):
        pm.optimise(claim, [0.5] * 1000, {"delta": 0.05})


def test_every_result_at_infinite_d_says_that_a_statement_is_about_finite_d():
    theorem = pm.statement("jw-thm-3.1")
    claim = proved(
        stated(theorem.conclusion, delta < 1, uniform=theorem.uniform, proof=theorem.at())
    )
    values = {"er_S": 0.05, "mu": 3, "n": 1000, "delta": 0.05, "d": np.inf}
    for call in (pm.evaluate, lambda *given: pm.lambdify(claim)(**values)):
        with pytest.warns(UserWarning, match="about finite d"):
            call(claim, values)
    assert "about finite d" in repr(pm.optimise(claim, values))


def test_an_infinite_bound_is_vacuous():
    claim = stated(gibbs_loss(D, Q, 2 * LOSS) <= SEEN + KL)
    values = {"er_S": 0.1, "KL": "inf"}
    assert pm.enclose(claim, values).vacuous
    assert pm.optimise(claim, values).vacuous


def test_a_delta_below_the_range_of_floats_does_not_spoil_the_search():
    values = VALUES | {"delta": "1e-400"}
    assert pm.optimise("pb-lambda", values).bound < pm.evaluate("pb-lambda", values | {"lambda": 1})


def test_compare_does_not_take_an_unbounded_loss_for_a_share():
    """One classifier loses 10,000 with chance 1/10,000. Its risk is 1, and er_S is likely 0."""
    values = {"er_S": 0, "KL": 0, "n": 1000, "delta": 0.05, "lambda": 0.001}
    table = pm.compare(values | {"square_D": 10_000})
    assert list(table) == ["pb-second-moment"]
    assert table["pb-second-moment"].bound >= 1
    assert "square_D <= 1" in table.left_out["maurer"]
    assert pm.compare(values | {"sigma": 100})["maurer"].assumed == ("the loss lies in [0, 1]",)
    assert "of the distribution" in str(pm.enclose("pb-second-moment", values | {"square_D": 1}))


def test_an_assumed_hypothesis_has_one_n_and_one_d():
    (condition,) = pm.enclose("jw-cor-3.3", {"er_S": 0, "d": 50, "n": 999, "delta": 0.5}).assumed
    assert condition.endswith("<= sqrt(d + log(n))/(4*sqrt(n))")
