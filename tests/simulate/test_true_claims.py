"""A true claim is not violated, whatever its names, and whatever the scenario leaves out."""

from dataclasses import replace

import pytest
from sympy import Eq, Rational, Sum, Symbol, log, oo, sqrt

import pacmargin as pm
from pacmargin.runtime.errors import InputError
from pacmargin.theory import (
    D,
    Density,
    Divergence,
    Expect,
    First,
    ForAll,
    Gaussian,
    Mass,
    Nonnegative,
    P,
    Product,
    Q,
    S,
    Statement,
    at_most,
    delta,
    ell,
    gibbs_loss,
    indicator,
    kl_inv,
    n,
    norm,
    pair,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)

LOSS, KL = ell(w, z), Divergence(Q, P)
SEEN, RISK = (gibbs_loss(data, Q, LOSS) for data in (S, D))
BUDGET = (KL + log(2 * sqrt(n) / delta)) / n
ALL_ERR = indicator(ForAll(w, LOSS >= 1))


def claim(conclusion, uniform=(Q,)):
    """Its hypothesis makes it a claim about posteriors."""
    hypotheses = [KL < oo] if Q in uniform else []
    return Statement(
        "own", conclusion=conclusion, hypotheses=hypotheses, failure=delta, uniform=uniform
    )


def chernoff(loss):
    return claim(Expect(D, loss) <= kl_inv(Expect(S, loss), log(1 / delta) / n))


def always_holds(stated, **scenario):
    result = pm.coverage(stated, trials=3, **scenario)
    return (result.violations, result.undecided, result.applicable) == (0, 0, 3)


@pytest.mark.parametrize("name", ["mu", "share"])
@pytest.mark.parametrize("mean", [SEEN, RISK])
def test_the_name_of_a_mean_changes_no_trial(name, mean):
    stated = claim(kl_inv(SEEN, BUDGET) >= RISK)
    plain, named = (
        pm.coverage(x, distribution="atoms", trials=5)
        for x in (stated, replace(stated, names={name: mean}))
    )
    assert named.shares == pytest.approx(plain.shares)
    assert sorted(named.worst.values()) == pytest.approx(sorted(plain.worst.values()))
    assert named.worst["share"] == pytest.approx(max(plain.shares))


@pytest.mark.parametrize("name", ["argument", "the chance", "fixed part 0", "term 1", "share"])
def test_the_name_of_a_variable_changes_no_trial(name):
    def shares(t):
        loss = Expect(Gaussian(t * w_hat, 1), at_most(score, 0))
        bound = (t * Expect(S, loss * t) + sqrt(2) * t) / t**2
        stated = claim(Expect(D, loss) <= bound, uniform=[t, w_hat])
        return pm.coverage(stated, distribution="atoms", d=5, trials=2, sampled=True).shares

    assert shares(Symbol(name, positive=True)) == pytest.approx(shares(Symbol("t", positive=True)))


def test_a_function_named_d_is_not_the_dimension():
    stated = claim(Expect(Q, Nonnegative("d")(w)) + SEEN >= 0)
    assert "dʹ" in pm.coverage(stated, distribution="experts", trials=1).scenario["values"]


@pytest.mark.parametrize("name", ["margin", "d"])
def test_the_index_of_a_sum_is_not_taken_for_the_margin_or_the_dimension(name):
    k = Symbol(name, integer=True)
    cone = Expect(Gaussian(w_hat, 1), at_most(score, norm / 10))
    loss = Sum(k * cone * indicator(unit_margin <= 0), (k, 1, 3))
    with pytest.raises(InputError, match="no relation between means"):
        pm.coverage(claim(Expect(D, loss) >= 0, uniform=()), distribution="atoms", trials=1)


@pytest.mark.parametrize(
    "stated",
    [
        chernoff(ALL_ERR),
        chernoff(Mass(D, z)),
        claim(Expect(S, Density(S, D, z)) >= 1),
        claim(Divergence(S, D) >= 0),
        claim(Divergence(Product(Q, S), Product(P, D)) >= KL),
        claim(ForAll(w, Expect(S, LOSS) >= 0)),
    ],
)
def test_a_term_that_tells_unlisted_coins_or_examples_apart_needs_a_whole_class(stated):
    with pytest.raises(InputError, match="only the best is drawn"):
        pm.coverage(stated, distribution="coins:bias=0.7", trials=3)
    assert always_holds(stated, distribution="experts", learner="best", n=50)
    assert always_holds(stated, distribution="coins:log_count=0", n=50)


@pytest.mark.parametrize("loss", [ALL_ERR, Mass(D, z)])
def test_the_search_passes_over_the_coins_for_such_a_term(loss):
    assert pm.coverage(chernoff(loss), n=100, trials=30).verdict == "consistent"


def test_under_the_distribution_one_coin_is_like_another():
    stated = claim(ForAll(w, Eq(Expect(D, LOSS), Rational(7, 10))))
    assert always_holds(stated, distribution="coins:bias=0.7")


def test_an_inner_mean_over_pairs_has_a_pair_of_its_own():
    """Of the two opposites one errs half of the time, and the best never does."""
    inner = Expect(Product(P, P), Expect(D, ell(First(pair), z)))
    stated = claim(Eq(Expect(Product(Q, Q), inner), Rational(1, 4)))
    assert always_holds(stated, distribution="opposites", learner="best")


def test_only_the_prior_gives_every_law_a_density():
    stated = claim(~ForAll(P, Eq(Expect(P, Density(Q, P, w)), 1)))
    with pytest.raises(InputError, match="no one meaning"):
        pm.coverage(stated, distribution="experts", trials=3)
