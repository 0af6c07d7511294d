"""A user's statement in every function that takes one, and the ways in which it could mislead."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize
from sympy import Abs, Max, Min, Piecewise, Rational, Sum, Symbol, log, oo, sqrt

import pacmargin as pm
from pacmargin.runtime.errors import InputError
from pacmargin.theory import (
    Cited,
    D,
    Divergence,
    Expect,
    Gaussian,
    Head,
    Learner,
    P,
    Phibar,
    Q,
    S,
    Statement,
    Tail,
    at_most,
    d,
    delta,
    ell,
    error,
    gamma,
    gibbs_error,
    gibbs_loss,
    h,
    integer,
    kl,
    mu,
    n,
    norm,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)
from pacmargin.theory.conversion import to_term
from pacmargin.theory.door import reading_of

SIZES = {"n": 1000, "delta": 0.05}
MARGINS = np.random.default_rng(0).normal(0.4, 0.2, 400).clip(-1, 1)
width, weight = Symbol("width", positive=True), Symbol("weight", positive=True)
RAMP = Min(1, Max(0, 1 - unit_margin / width))
SLACK = sqrt(log(1 / delta) / (2 * n))


def stated(conclusion, *hypotheses, **details):
    details = {"failure": delta, "uniform": [w_hat]} | details
    return Statement("own", conclusion=conclusion, hypotheses=hypotheses, **details)


TWO_MEANS = stated(
    error(D) <= Expect(S, RAMP) + weight * Expect(S, RAMP**2) + SLACK / (weight * width),
    width <= 1,
    uniform=[w_hat, width, weight],
    names={"ramp_S": Expect(S, RAMP), "square_S": Expect(S, RAMP**2)},
)
GIVEN = {"ramp_S": 0.1, "square_S": 0.05, "width": 0.5, "weight": 2, "delta": 0.05}


def two_means(ramp_S, square_S, width, weight, delta, n):
    return ramp_S + weight * square_S + math.sqrt(math.log(1 / delta) / (2 * n)) / (weight * width)


def test_named_means_go_through_every_question_and_are_marked_unproved():
    expected, found = two_means(**GIVEN, n=1000), pm.enclose(TWO_MEANS, GIVEN | SIZES)
    assert float(found.value) == pytest.approx(expected)
    assert found.assumed == ("own is not proved: it has no proof",)
    assert "not proved" in str(found)
    with pytest.warns(UserWarning, match="own is not proved"):
        assert pm.lambdify(TWO_MEANS)(**GIVEN, n=1000) == pytest.approx(expected)
    with pytest.warns(UserWarning, match="own is not proved"):
        assert pm.sample_size(TWO_MEANS, GIVEN, target=0.21) == math.ceil(math.log(20) / 2e-4)
    crossing = pm.crossover(TWO_MEANS, "0.21", "n", GIVEN)
    assert (crossing.value, "not proved" in str(crossing)) == (14979, True)
    options = {"values": {"weight": 1}, "distribution": "sphere", "learner": "fixed", "trials": 3}
    assert pm.coverage(TWO_MEANS, **options).worst.keys() >= {"ramp_S", "square_S"}


def test_any_uniform_parameters_are_optimised_on_margins():
    def bound(logs):
        ramp = np.clip(1 - MARGINS / (size := min(math.exp(logs[0]), 1)), 0, 1)
        return two_means(ramp.mean(), (ramp**2).mean(), size, math.exp(logs[1]), 0.05, 400)

    best = pm.optimise(TWO_MEANS, MARGINS, {"delta": 0.05})
    assert best.bound == pytest.approx(
        optimize.fmin(bound, [-1, 0], full_output=True, disp=False)[1], 1e-5
    )
    assert bound(np.log([best.parameters[x] for x in ("width", "weight")])) <= best.bound + 1e-15
    assert "not proved" in repr(best)


@pytest.mark.parametrize(
    ("assumptions", "hypotheses", "best"),
    [
        ({"real": True}, lambda x: [x < -3], -3),
        ({"real": True}, lambda x: [x > 1000, x < 1001], 1000),
        ({"real": True}, lambda x: [], 7.3),
        ({"positive": True}, lambda x: [x <= sqrt(n) / 10], math.sqrt(10)),
        ({"integer": True, "positive": True}, lambda x: [], 7),
    ],
)
@pytest.mark.parametrize("name", ["x", "theta", "s", "mu"])
def test_a_range_is_read_from_the_hypotheses(name, assumptions, hypotheses, best):
    x, loss = Symbol(name, **assumptions), ell(w, z)
    value = gibbs_loss(S, Q, loss) + Abs(x - Rational(73, 10)) / 10**4
    claim = stated(gibbs_loss(D, Q, loss) <= value, *hypotheses(x), uniform=[Q, x])
    found = pm.optimise(claim, {"er_S": 0.1, **SIZES})
    assert found.parameters[name] == pytest.approx(best, rel=1e-5)


def test_of_several_unnamed_means_only_the_risks_own_is_er_S():
    loss = ell(w, z)
    risk, first, second = (gibbs_loss(*x) for x in ((D, Q, loss), (S, Q, loss), (S, Q, loss**2)))
    third = gibbs_loss(S, Q, loss**3)
    claim = stated(risk <= third / 100 + second / 10 + first, uniform=[Q])
    assert reading_of(claim).inputs == {
        "er_S": to_term(first),
        "er_S2": to_term(second),
        "er_S3": to_term(third),
    }
    with pytest.raises(InputError, match=r"er_S1 is .*; er_S2 is"):
        pm.enclose(replace(TWO_MEANS, names={}), {"er_S": 0.1, "width": 1, "weight": 1, **SIZES})


@pytest.mark.parametrize(
    "names", [{"n": error(S)}, {"width": error(S)}, {"a": n}, {"a b": error(S)}]
)
def test_a_name_must_be_free_and_stand_for_a_mean(names):
    with pytest.raises(InputError):
        replace(TWO_MEANS, names=names)


def test_a_kl_bound_is_solved_in_either_order_of_means_and_with_n_in_front():
    seen, risk = (Expect(Q, Expect(data, ell(w, z))) for data in (S, D))
    claim = stated(n * kl(seen, risk) <= Divergence(Q, P) + log(1 / delta), uniform=[Q])
    found = pm.compare(er_S=0.1, KL=5, **SIZES, also=[claim])["own"]
    assert found.bound == pytest.approx(pm.kl_inv(0.1, (5 + math.log(20)) / 1000), rel=1e-9)
    assert "not proved" in found.assumed[-1]


def gibbs_bound(seen, divergence, *hypotheses, **details):
    conclusion = gibbs_loss(D, Q, ell(w, z)) <= seen + (divergence + log(1 / delta)) / n
    return stated(conclusion, *hypotheses, uniform=[Q], **details)


SEEN, SHIFTED = (gibbs_loss(S, Q, loss) for loss in (ell(w, z), (1 + ell(w, z)) / 2))


def after(size):
    prior = Learner("prior")(Head(S, size))
    return gibbs_bound(gibbs_loss(Tail(S, size), Q, ell(w, z)), Divergence(Q, prior))


@pytest.mark.parametrize(
    "claim", [gibbs_bound(SHIFTED, Divergence(Q, P)), gibbs_bound(SEEN, Divergence(P, Q)), after(9)]
)
def test_compare_gives_no_row_an_input_that_means_something_else(claim):
    found = pm.compare(er_S=0.1, KL=5, **SIZES, also=[claim])
    assert "give that a name" in found.left_out["own"]


def test_compare_takes_another_mean_by_its_own_name():
    claim = gibbs_bound(SHIFTED, Divergence(Q, P), names={"shifted": SHIFTED})
    found = pm.compare(er_S=0.1, shifted=0.55, KL=5, **SIZES, also=[claim])
    assert found["own"].bound == pytest.approx(0.55 + (5 + math.log(20)) / 1000)


def test_compare_knows_a_prior_from_the_sample_by_any_name():
    claim = after(Symbol("n0", integer=True, positive=True))
    assert list(pm.compare(er_S=0.1, KL=5, n0=900, **SIZES, also=[claim])) == ["own"]


def test_a_hypothesis_on_what_is_not_given_is_listed():
    claim = gibbs_bound(
        SEEN, Divergence(Q, P), Divergence(Q, P) < oo, Divergence(P, Q) < oo, d <= 2
    )
    assumed = pm.enclose(claim, {"er_S": 0.1, "KL": 5, **SIZES}).assumed
    assert [x.replace(" ", "") for x in assumed[:-1]] == ["KL2<∞,whereKL2isKL(P‖Q)", "d<=2"]


def test_a_tie_is_an_error_however_the_jump_is_written():
    step = Piecewise((1, unit_margin <= Rational(1, 10)), (0, True))
    claim = stated(error(D) <= Expect(S, step) + SLACK)
    assert pm.optimise(claim, [0.1] * 100, {"delta": 0.05}).er_S == 1


def test_a_sum_of_means_is_not_read_as_one_mean():
    j = Symbol("j", integer=True)
    assert reading_of(stated(error(D) <= Sum(error(S, j / 10), (j, 1, 3)) + SLACK)).value is None


def test_a_risk_that_can_exceed_1_is_not_capped():
    hinge = Max(0, 1 - unit_margin)
    claim = stated(Expect(D, hinge) <= Expect(S, hinge) + 2 * SLACK, uniform=[])
    found = pm.enclose(claim, {"er_S": 1.5, **SIZES})
    assert (found.lower > 1.5, found.vacuous) == (True, False)
    assert pm.optimise(claim, [-0.5] * 1000, {"delta": 0.05}).bound >= found.lower
    with pytest.raises(InputError, match="a row is zero"):
        pm.optimise(claim, [-np.inf, 0.5], {"delta": 0.05})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (1 - Expect(S, Phibar(3 * unit_margin)), lambda x: 1 - x),
        (Abs(Expect(S, Phibar(3 * unit_margin)) - Rational(1, 2)), lambda x: abs(x - 0.5)),
    ],
    ids=["falls", "neither"],
)
def test_margins_are_not_lowered_where_that_could_lower_the_bound(value, expected, monkeypatch):
    monkeypatch.setattr("pacmargin.numerics.searches.optimisation._PROVEN_POINTS", 5)
    exact = expected(pm.lambdify("Phibar(3*x)")(MARGINS).mean())
    found = pm.optimise(stated(error(D) <= value), MARGINS, {"delta": 0.05})
    assert found.bound == pytest.approx(exact, rel=1e-13)


def test_a_margin_that_ties_with_a_threshold_counts_against_the_bound():
    low, high = error(S, Rational(1, 10)), error(S, Rational(1, 4))
    both = stated(error(D) <= low / 2 + high / 4)
    assert pm.optimise(both, [0.1], {"delta": 0.05}).bound == 0.75
    above = math.nextafter(0.25, 1)
    assert pm.optimise(stated(error(D) <= 1 - high / 2), [above], {"delta": 0.05}).bound == 1


def test_a_mean_that_binds_another_variable_is_no_loss_of_the_margin():
    drawn = Expect(Gaussian(mu * w_hat, 1), at_most(score, 0), h)
    for mean in (Expect(S, drawn), Expect(S, at_most(unit_margin, 0), type(z)("other"))):
        assert not reading_of(stated(error(D) <= mean)).losses


def test_a_hypothesis_on_another_mean_is_checked_or_listed():
    claim = stated(error(D) <= error(S) + SLACK, error(S, Rational(1, 2)) <= Rational(1, 10))
    assert "er_S2 <= 1/10, where er_S2 is" in pm.enclose(claim, {"er_S": 0.05, **SIZES}).assumed[0]
    with pytest.raises(InputError, match="needs er_S2 <= 1/10"):
        pm.optimise(claim, MARGINS, {"delta": 0.05})


def test_another_chance_of_failure_is_stated():
    claim = stated(error(D) <= error(S) + SLACK, failure=2 * delta)
    assert "the chance of failure is 2*delta" in pm.enclose(claim, {"er_S": 0, **SIZES}).assumed


DOUBLED = pm.statement("jw-eq-7-repaired-for-classifier")


def weakened(extra, *hypotheses, **details):
    """A true statement, with a proof: the bound of (7), plus a term that is not negative."""
    conclusion = DOUBLED.conclusion.lhs <= DOUBLED.conclusion.rhs + extra
    details = {"uniform": DOUBLED.uniform, "proof": DOUBLED.at()} | details
    return stated(conclusion, *DOUBLED.hypotheses, *hypotheses, **details)


def test_a_statement_counts_as_proved_once_it_is_checked():
    claim, values = weakened(1 / n), {"er_S": 0.1, "mu": 3, **SIZES}
    assert "call verify" in pm.enclose(claim, values).assumed[-1]
    assert pm.verify(claim).verdict == "proved"
    assert pm.enclose(claim, values).assumed == ()
    false = weakened(-1 / n)
    pm.verify(false)
    assert "does not check" in pm.enclose(false, values).assumed[-1]
    assert "only cited" in pm.enclose("jw-eq-12-repaired", {"er_S": 0, "d": 5, **SIZES}).assumed[-1]


def test_a_proved_statement_is_a_method_of_certificates(tmp_path):
    claim = weakened(error(S, Rational(1, 4)) / 10)
    own, ours = (
        pm.certify_margins(MARGINS, math.inf, method=x) for x in (claim, "jw-eq-7-repaired")
    )
    assert own.bound == pytest.approx(ours.bound + (MARGINS <= 0.25).mean() / 10, abs=1e-4)
    assert own.bound >= pm.optimise(claim, MARGINS, {"delta": 0.05}).bound
    assert (own.method, own.to_dict()["statement"]) == ("own", "own")
    assert "own at μ" in str(own)
    assert own.plot().axes
    with pytest.raises(InputError, match="cannot be saved"):
        own.save(tmp_path / "certificate.json")
    assert not list(tmp_path.iterdir())
    X, y = [[1, 0.2], [-1, 0.3]] * 200, [1, -1] * 200
    assert pm.certify([1, 0], X, y, method=copy.deepcopy(claim), copies="independent").bound < 0.1


def test_a_parameter_that_must_be_an_integer_is_searched_among_integers():
    claim, values = weakened(0, integer(mu)), {"delta": 0.05}
    bounds = {x: pm.optimise(claim, MARGINS, values | {"mu": x}).bound for x in range(1, 20)}
    found = pm.certify_margins(MARGINS, 10, method=claim)
    best = min(bounds, key=bounds.get)
    assert found.mu == pm.optimise(claim, MARGINS, values).parameters["mu"] == best
    assert found.bound == pytest.approx(bounds[best], abs=1e-4)


FALSE = stated(error(D) <= error(S), proof=Cited())
UNFIT = {
    "not proved, but open": weakened(-1 / n),
    "not proved, but cited": FALSE,
    "rests on cited:own": replace(FALSE, id="laundered", proof=FALSE.at()),
    "uniform in w_hat": weakened(0, uniform=[mu]),
    "failure=delta": weakened(0, failure=2 * delta),
    "error of ŵ itself": replace(pm.statement("jw-thm-2.2"), id="gibbs"),
    "means something else": replace(weakened(1 / n), id="free-margin"),
    "fixes weight": weakened(weight),
    "cannot show that er_D": weakened(0, error(D) <= Rational(1, 2)),
    "cannot show that n.gamma": weakened(0, gamma * n <= 1),
    "no sample mean": weakened(Expect(D, at_most(unit_margin, 1))),
    "free variable z": weakened(Expect(S, at_most(unit_margin, 0), type(z)("other"))),
    "only raise": weakened(1 - error(S, Rational(1, 4))),
    "no hypothesis may mention": weakened(0, gibbs_error(S) >= Rational(1, 10**9)),
    "search for mu cannot keep to integer": weakened(0, integer(2 * mu)),
    "finite d": weakened(1 / d),
}


@pytest.mark.parametrize("message", UNFIT)
def test_a_statement_that_could_mislead_certifies_nothing(message):
    with pytest.raises(InputError, match=message):
        pm.certify_margins(MARGINS, math.inf, method=UNFIT[message])


def test_a_zero_row_is_outside_a_users_statement():
    with pytest.raises(InputError, match="a row is zero"):
        pm.certify_margins([*MARGINS, -np.inf], 5, method=weakened(0))


def test_a_variable_named_d_is_not_taken_for_the_dimension():
    def in_cone(distance):
        loss = Expect(Gaussian(distance * w_hat, 1), at_most(score, norm / 10))
        return stated(Expect(D, loss) <= Expect(S, loss) + SLACK)

    assert reading_of(in_cone(mu)).loss_names == {"mu", "d"}
    with pytest.raises(InputError, match="no bound in terms of margins"):
        pm.optimise(in_cone(Symbol("d", positive=True)), MARGINS, {"delta": 0.05, "d": 10})
    length = Symbol("d", integer=True, nonnegative=True)
    own = stated(error(D) <= in_cone(length).conclusion.rhs, uniform=[length, w_hat])
    with pytest.raises(InputError, match="no sample mean of a function of the margin"):
        pm.certify_margins(MARGINS, 100_000, method=own)


def test_a_copy_with_another_claim_has_its_own_limit_in_d():
    theorem, values = pm.statement("jw-thm-3.1"), SIZES | {"er_S": 0.05, "mu": 5}
    parts = {x: getattr(theorem, x) for x in ("conclusion", "hypotheses", "uniform", "proof")}
    copied = replace(pm.statement("jw-eq-12-repaired"), **parts)
    assert pm.verify(copied).verdict == "proved"
    limit = pm.enclose(copied, values | {"d": math.inf})
    assert float(limit.upper) == pytest.approx(float(pm.enclose("jw-thm-2.2", values).upper))
