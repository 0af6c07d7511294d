"""Claims on which floats alone would give the wrong verdict. Rates are binomial tails."""

import math

import numpy as np
import pytest
from scipy import stats
from sympy import (
    Abs,
    And,
    Eq,
    Implies,
    Le,
    Ne,
    Or,
    Rational,
    Symbol,
    acos,
    exp,
    floor,
    log,
    oo,
    pi,
    sin,
    sqrt,
)

import pacmargin as pm
from pacmargin.runtime.errors import InputError
from pacmargin.theory import (
    D,
    Divergence,
    Expect,
    Mass,
    P,
    Phibar,
    Q,
    S,
    Statement,
    Tends,
    delta,
    ell,
    error,
    gibbs_error,
    gibbs_loss,
    h,
    indicator,
    kl,
    kl_inv,
    mu,
    n,
    unit_margin,
    w,
    w_hat,
    z,
)
from pacmargin.theory.terms import Direction

KL, CONFIDENCE = Divergence(Q, P), log(2 * sqrt(n) / delta)
SEEN, RISK = (gibbs_loss(data, Q, ell(w, z)) for data in (S, D))
COIN = {"distribution": "atoms:noise=0.3", "learner": "fixed", "n": 10, "d": 1}
ZERO_ROW = {"distribution": ([[1.0, 0], [0, 1], [0, 0]], [1, -1, 1]), "learner": "mean-difference"}


def claim(conclusion, *hypotheses, uniform=(), failure=delta):
    return Statement(
        "own", conclusion=conclusion, hypotheses=hypotheses, failure=failure, uniform=uniform
    )


OVERFLOWING = {
    "softplus": lambda kl_term: log(1 + exp(n * kl(SEEN, RISK))) <= kl_term + CONFIDENCE + 1,
    "ratio": lambda kl_term: Le(
        exp(n * kl(SEEN, RISK)) / (1 + exp(kl_term + CONFIDENCE)), 1, evaluate=False
    ),
    "underflow": lambda kl_term: exp(-kl_term - CONFIDENCE) <= 2 * exp(-n * kl(SEEN, RISK)),
    "hidden": lambda kl_term: RISK <= kl_inv(SEEN, log(1 + exp(kl_term + CONFIDENCE)) / n),
}


@pytest.mark.parametrize("form", OVERFLOWING)
@pytest.mark.parametrize(("factor", "verdict"), [(1, "consistent"), (Rational(9, 10), "violated")])
def test_an_overflow_or_an_underflow_decides_nothing(form, factor, verdict):
    stated = claim(OVERFLOWING[form](factor * KL), KL < oo, uniform=[Q])
    result = pm.coverage(stated, distribution="coins:log_count=4000", n=10**6, trials=20)
    assert (result.verdict, result.applicable, result.undecided) == (verdict, 20, 0)
    assert result.violations == (20 if verdict == "violated" else 0)


def test_a_proved_softplus_survives_the_search():
    stated = claim(OVERFLOWING["softplus"](KL), KL < oo, uniform=[Q])
    assert pm.coverage(stated, trials=100).verdict == "consistent"


@pytest.mark.parametrize(("power", "violations"), [(1, 0), (Rational(9, 10), 20)])
def test_a_mass_too_small_for_floats_is_known(power, violations):
    seen, risk = (Expect(data, ell(h, z)) for data in (S, D))
    stated = claim(risk <= kl_inv(seen, log(n / (delta * Mass(P, h) ** power)) / n), uniform=[h])
    result = pm.coverage(stated, distribution="coins:log_count=4000", n=10**6, trials=20)
    assert (result.violations, result.applicable) == (violations, 20)


def test_a_side_too_large_for_floats_is_compared():
    for power, violations in ((3000, 0), (1000, 5)):
        stated = claim(2 ** (2000 + error(S)) <= 2 ** (power + n))
        assert pm.coverage(stated, **COIN, trials=5).violations == violations


def test_zero_errors_are_exactly_zero():
    stated = claim(error(D) <= log(1 / delta) / n, Eq(error(S), 0), uniform=[w_hat])
    result = pm.coverage(stated, trials=50)
    assert (result.verdict, result.dismissed, result.worst["er_S"]) == ("violated", 0, 0)


FIFTH, NEVER = Rational(1, 5), error(D) <= Rational(1, 10)
TIES = {
    "strict": (claim(error(S) > FIFTH), [0, 1, 2]),
    "weak": (claim(error(S) >= FIFTH), [0, 1]),
    "with the truth": (claim(error(D) < error(S) + Rational(1, 10)), [0, 1, 2]),
    "or equal to it": (claim(error(D) <= error(S) + Rational(1, 10)), [0, 1]),
    "unequal": (claim(Ne(error(S), error(D))), [3]),
    "floor": (claim(floor(5 * error(S)) >= 1), [0, 1]),
    "either": (claim(Or(error(S) < FIFTH, error(S) > 2 * FIFTH)), [2, 3, 4]),
    "implies": (claim(Implies(error(S) >= FIFTH, error(S) > 2 * FIFTH)), [2, 3, 4]),
    "given equal": (claim(NEVER, Eq(error(S), FIFTH)), [2]),
    "given between": (claim(NEVER, And(error(S) > 0, error(S) <= FIFTH)), [1, 2]),
}


@pytest.mark.parametrize("name", TIES)
def test_a_tie_between_counts_is_settled_exactly(name):
    stated, failing = TIES[name]
    result = pm.coverage(stated, **COIN, trials=10**10)
    assert result.undecided == 0
    rate = stats.binom.pmf(failing, 10, 0.3).sum()
    assert result.violations / 10**10 == pytest.approx(rate, abs=3e-5)


def test_a_tie_on_a_finite_class_is_settled_exactly():
    options = {"distribution": "coins:log_count=0,bias=0.3", "n": 10, "trials": 4000}
    result = pm.coverage(claim(SEEN + Rational(1, 10) > RISK, uniform=[Q]), **options)
    rate = stats.binom.cdf(2, 10, 0.3)
    assert result.undecided == 0
    assert result.violations == pytest.approx(4000 * rate, abs=4 * math.sqrt(4000 * rate))


@pytest.mark.parametrize(("relation", "verdict"), [("<=", "consistent"), ("<", "violated")])
def test_means_in_either_order_are_exactly_equal(relation, verdict):
    swapped = Expect(Q, Expect(S, ell(w, z)))
    stated = claim(swapped >= SEEN if relation == "<=" else swapped > SEEN, uniform=[Q])
    result = pm.coverage(stated, distribution="experts:count=4,kinds=5,levels=4", trials=10)
    assert (result.verdict, result.undecided) == (verdict, 0)


def test_a_tie_that_no_ball_settles_counts_for_neither_side():
    halves = Expect(S, Phibar(unit_margin)) + Expect(S, Phibar(-unit_margin))
    result = pm.coverage(claim(halves < 1), **COIN, trials=20)
    assert (result.verdict, result.violations, result.undecided) == ("undecided", 0, 20)
    assert result.ruled_out == 1
    assert "20 trials were too close to call" in result.summary()


def test_a_loss_that_cancels_in_floats_is_summed_in_arb():
    lost = Expect(D, (sqrt(10**30 + unit_margin**2) - 10**15) * 10**15)  # about 1/2, and not 0
    result = pm.coverage(claim(lost >= Rational(1, 4)), **COIN, trials=10)
    assert (result.violations, result.undecided) == (0, 0)
    assert pm.coverage(claim(lost <= Rational(1, 4)), **COIN, trials=10).violations == 10


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(
    "identity",
    [
        error(S) + Expect(S, indicator(unit_margin > 0)) <= 1,
        gibbs_error(D) <= (1 + error(D)) / 2,
        gibbs_error(S) <= Expect(S, Phibar(mu * unit_margin)) + Rational(1, 100),
        Expect(D, unit_margin**2) <= Rational(1, 2),
    ],
    ids=["complement", "half", "closed form", "square"],
)
def test_a_zero_row_does_not_change_the_meaning_of_a_mean(identity, sampled):
    result = pm.coverage(claim(identity, uniform=[w_hat]), **ZERO_ROW, sampled=sampled, trials=20)
    assert (result.violations, result.undecided, result.applicable) == (0, 0, 20)


def test_the_chance_of_failure_is_the_claims_own_term():
    eta = Symbol("eta", positive=True)
    assert pm.coverage(claim(error(S) <= eta, failure=eta), delta=0.2, **COIN).delta == 0.2
    assert pm.coverage(claim(NEVER, failure=3 * delta), **COIN).delta == 0.15
    assert pm.coverage(claim(NEVER, failure=1 - error(D)), **COIN).delta == 0.7


def test_no_meaning_hangs_on_a_name():
    v, length = Direction("v"), Symbol("gamma", nonnegative=True)
    theorem, options = pm.statement("jw-thm-3.1"), {"learner": "adversary", "trials": 5}
    renamed = claim(theorem.conclusion.xreplace({w_hat: v, mu: length}), uniform=[v, length])
    assert np.allclose(*(pm.coverage(x, **options).shares for x in (renamed, theorem)))


def test_a_hypothesis_that_no_trial_can_judge_is_refused():
    other = type(D)("E")
    with pytest.raises(InputError, match="no relation between means"):
        pm.coverage(claim(NEVER, error(other) <= error(D)), **COIN)


HOEFFDING = error(D) <= error(S) + sqrt(log(1 / delta) / (2 * n))
ATOMS = {"distribution": "atoms", "learner": "adversary", "trials": 20}


@pytest.mark.parametrize("harmless", [KL < oo, Expect(D, ell(h, z)) <= 1])
def test_a_fixed_classifier_leaves_a_uniform_one_uniform(harmless):
    assert pm.coverage(claim(HOEFFDING, harmless, uniform=[w_hat]), **ATOMS).violations == 20


def test_a_uniform_classifier_leaves_a_fixed_one_fixed():
    seen, risk = (Expect(data, ell(h, z)) for data in (S, D))
    stated = claim(risk <= seen + sqrt(4 / n), error(S) <= 1, uniform=[w_hat])
    assert pm.coverage(stated, **ATOMS).violations == 0


def test_a_uniform_prior_is_the_learners_too():
    bound = RISK <= SEEN + sqrt((KL + CONFIDENCE) / (2 * n))
    assert pm.coverage(claim(bound, uniform=[Q, P]), **ATOMS).violations == 20
    assert pm.coverage(claim(bound, uniform=[Q]), **ATOMS).violations == 0


def test_a_uniform_loss_is_refused_and_not_fixed():
    with pytest.raises(InputError, match="holds for every ell"):
        pm.coverage(claim(RISK <= SEEN + sqrt(4 / n), uniform=[ell]))


@pytest.mark.parametrize("name", ["t", "delta", "d", "n"])
def test_a_uniform_variable_varies_whatever_its_name(name):
    t = Symbol(name, positive=True)
    stated = claim(error(S) <= t + 1 / (1 + 100 * t), uniform=[t], failure=Rational(1, 20))
    result = pm.coverage(stated, **COIN | {"n": 10**6}, trials=5)
    assert result.violations == 5
    assert result.worst["share"] == pytest.approx(0.3 / 0.19, rel=0.01)  # at t = 0.09


def test_noise_clears_nothing():
    stated = claim(gibbs_error(D) <= Rational(1, 10**6))  # it is Φ̄(4), and few draws of w err
    options = COIN | {"distribution": "atoms:noise=0", "values": {"mu": 4}}
    result = pm.coverage(stated, **options, sampled=True, trials=20)
    assert (result.violations, result.ruled_out) == (20, 1)


def test_a_limit_is_left_out_only_if_it_is_proved():
    t = Symbol("t", positive=True)
    for part in (Implies(Tends(t, 1 / t, 0), error(D) <= 0), Tends(t, 1 / t, 1)):
        with pytest.raises(InputError, match="claims a limit"):
            pm.coverage(claim(And(error(S) <= 1, part)))
    with pytest.raises(InputError, match="no relation"):
        pm.coverage(claim(Implies(Tends(t, 1 / t, 0), error(S) <= 0)))


def test_a_budget_may_have_a_constant_term():
    budget = "(mu^2/2 + log(2*sqrt(n)/delta))/n + 1/100"
    assert pm.coverage(budget=budget, **ATOMS).verdict == "consistent"


def test_an_undefined_chance_of_failure_is_named():
    with pytest.raises(InputError, match=r"chance 1/\(n - 10\), which is undefined"):
        pm.coverage(claim(NEVER, failure=1 / (n - 10)), **COIN)


HAIR, T = Rational(1, 10**20), Symbol("t", positive=True)
HIDDEN = {
    "kl": kl(error(S), error(S) + HAIR * (1 - error(S))) <= HAIR**2 / 100,
    "kl of a product": kl(error(S), error(S) * (1 - HAIR)) / HAIR**2 <= Rational(1, 100),
    "kl_inv": (kl_inv(error(S), HAIR**2) - error(S)) / HAIR <= Rational(1, 100),
    "sine": Abs(sin(pi * (1 + error(S) * HAIR))) / HAIR >= 10,
    "acos": acos(1 - error(S) * HAIR) ** 2 / HAIR <= Rational(1, 100),
    "product that underflows": error(S) * T**2 * exp(1 / sqrt(sqrt(sqrt(sqrt(T))))) <= T,
    "unpaired kl": kl(Expect(S, Phibar(50 * unit_margin**2)), Expect(D, indicator(unit_margin > 2)))
    <= 1,
}


@pytest.mark.parametrize("name", HIDDEN)
def test_no_function_hides_a_violation(name):
    """Each fails if some examples are errors and some are not, while its floats hold."""
    values = {"t": "1e-200"} if HIDDEN[name].has(T) else {}
    result = pm.coverage(claim(HIDDEN[name]), **COIN | {"n": 100}, trials=10, values=values)
    assert result.violations == 10
