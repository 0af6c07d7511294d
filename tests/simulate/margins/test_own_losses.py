"""Statements with losses that the catalogue does not have."""

from unittest import mock

import numpy as np
import pytest
from sympy import Abs, Max, Rational, floor

import pacmargin as pm
from pacmargin.simulate.margins import family
from pacmargin.theory import Statement
from pacmargin.theory.functions import Phibar, indicator
from pacmargin.theory.risks import at_most
from pacmargin.theory.symbols import delta, gamma, mu
from pacmargin.theory.terms import D, Expect, Gaussian, Q, S, ell, score, unit_margin, w, w_hat, z

GIBBS, HALF = Expect(Q, ell(w, z)), Rational(1, 2)
COIN = {"distribution": "atoms:noise=0.25", "learner": "fixed", "d": 1, "n": 4000, "trials": 20}


def simulated(conclusion, **options):
    uniform = [Q] if conclusion.has(Q) else []
    claim = pm.theory.Statement("own", conclusion=conclusion, failure=delta, uniform=uniform)
    return pm.coverage(claim, **COIN, **options)


@pytest.mark.parametrize("sampled", [False, True])
def test_the_majority_vote_errs_where_the_centre_does(sampled):
    vote = Expect(D, at_most(HALF, GIBBS))
    result = simulated(vote <= 2 * Expect(S, GIBBS), sampled=sampled)
    assert (result.violations, result.worst["er_D"]) == (0, pytest.approx(0.25))
    assert simulated(vote <= Expect(S, GIBBS) / 2, sampled=sampled).verdict == "violated"


@pytest.mark.parametrize(
    ("loss", "mean"),
    [
        (HALF, 0.5),
        (Phibar(100 * at_most(0, unit_margin)), 0.125),
        (Phibar(100 * floor(unit_margin)), 0.25),
        (Max(HALF, Phibar(100 * unit_margin)), 0.625),
    ],
    ids=str,
)
def test_a_loss_need_not_be_smooth_or_depend_on_the_margin(loss, mean):
    result = simulated(Expect(D, loss) <= 2 * Expect(S, loss), sampled=True)
    assert result.worst["er_D"] == pytest.approx(mean)


@pytest.mark.parametrize("scale", [10, -1, Rational(-1, 1000)])
def test_a_mean_outside_the_unit_interval_is_not_clipped(scale):
    result = simulated(Expect(D, scale * unit_margin) >= 6)
    assert (result.violations, result.worst["er_D"]) == (20, pytest.approx(scale / 2))


UNIFORM = {"distribution": "sphere:noise=0", "learner": "fixed", "d": 3, "n": 10, "trials": 3}


@pytest.mark.parametrize("centre", [Rational(3, 4), Rational(35, 100)])
@pytest.mark.parametrize("radius", [Rational(1, 100), Rational(1, 10**5)])
@pytest.mark.parametrize("factor", [Rational(9, 10), Rational(11, 10)])
def test_a_narrow_step_is_not_missed(centre, radius, factor):
    """The margin is uniform on [0, 1]."""
    band, limit = Expect(D, at_most(Abs(unit_margin - centre), radius)), 2 * radius * factor
    for conclusion, is_true in ((band <= limit, factor > 1), (band >= limit, factor < 1)):
        result = pm.coverage(Statement("own", conclusion=conclusion, failure=delta), **UNIFORM)
        assert (result.violations, result.undecided) == (0 if is_true else 3, 0)
        assert result.worst["er_D"] == pytest.approx(2 * radius, rel=0.05)


def test_quadrature_does_not_clear_a_claim_within_its_error():
    near = Expect(D, at_most(unit_margin, HALF)) <= HALF + Rational(1, 10**9)
    result = pm.coverage(Statement("own", conclusion=near, failure=delta), **UNIFORM)
    assert (result.violations, result.undecided) == (0, 3)


class OneMargin:
    def sample(self, n, rng):
        angle = rng.uniform(0, 6, n)
        rows = np.column_stack([np.full(n, 0.6), 0.8 * np.cos(angle), 0.8 * np.sin(angle)])
        return rows * rng.uniform(1, 2, (n, 1)), np.ones(n)

    def margin_cdf(self, w_hat, t):
        return 1.0 * (t >= 0.6)


@pytest.mark.parametrize(
    ("distribution", "d", "loss", "undecided"),
    [
        ("hard-margin", 5, at_most(unit_margin, Rational(1, 5)), 0),
        ("gaussian:separation=4", 1, at_most(1, Abs(unit_margin)), 0),
        (OneMargin(), 3, at_most(unit_margin, Rational(3, 5)), 5),
    ],
)
def test_rounding_does_not_move_a_margin_off_its_atom(distribution, d, loss, undecided):
    always = Statement("own", conclusion=Expect(S, loss) >= 1, failure=delta)
    result = pm.coverage(always, distribution=distribution, learner="fixed", d=d, trials=5)
    assert (result.violations, result.undecided) == (0, undecided)


def test_a_product_of_a_falling_and_a_rising_loss_is_not_taken_for_monotone():
    """It is 1 on (0.35, 0.35001], and the margin is uniform on [0, 1]."""
    low, high = (at_most(unit_margin, Rational(x, 10**5)) for x in (35_000, 35_001))
    never = Statement("own", conclusion=Expect(D, high * (1 - low)) <= 0, failure=delta)
    assert pm.coverage(never, **UNIFORM).violations == 3


@pytest.fixture(params=["as it is", "with the floats of every loss trusted"])
def any_trust(request):
    falls = family._falls if request.param == "as it is" else lambda *_: True
    with mock.patch.object(family, "_falls", falls):
        yield


@pytest.mark.usefixtures("any_trust")
def test_a_level_that_cancels_makes_no_violation():
    """Every margin is 1/5, so the Gibbs loss is 1/2 at each μ."""
    gibbs = Expect(D, Expect(Gaussian(mu * w_hat, 1), at_most(score, mu * (1 - gamma))))
    half = Statement("own", conclusion=gibbs >= HALF, failure=delta, uniform=[mu])
    scenario = {"distribution": "hard-margin", "learner": "fixed", "values": {"gamma": 0.8}}
    assert pm.coverage(half, trials=5, **scenario).violations == 0


NEAR_ATOMS = [(1 - Rational(1, 10**20), 1), (-Rational(1, 10**400), 0)]


@pytest.mark.usefixtures("any_trust")
@pytest.mark.parametrize(("level", "atom"), NEAR_ATOMS, ids=["1", "0"])
def test_a_threshold_that_rounds_onto_an_atom_makes_no_violation(level, atom):
    conclusion = Expect(S, at_most(unit_margin, level)) <= Expect(S, indicator(unit_margin < atom))
    claim, rows = Statement("own", conclusion=conclusion, failure=delta), (np.eye(2), np.ones(2))
    result = pm.coverage(claim, distribution=rows, learner="fixed", trials=5)
    assert (result.violations, result.undecided) == (0, 0)


def test_a_threshold_that_rounds_onto_an_atom_hides_no_violation():
    assert simulated(Expect(S, at_most(unit_margin, NEAR_ATOMS[0][0])) >= HALF).violations == 20
