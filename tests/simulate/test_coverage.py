import json
import math
import pickle
from fractions import Fraction

import cloudpickle
import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sympy import Rational, sqrt

import pacmargin as pm
from pacmargin import theory
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.demonstration import demonstration
from pacmargin.simulate.events import about_samples
from pacmargin.simulate.margins.distributions import DISTRIBUTIONS
from pacmargin.simulate.margins.learners import LEARNERS
from pacmargin.simulate.scenarios import Scenario
from pacmargin.theory import CATALOGUE, D, S, Statement, error, w_hat
from pacmargin.theory.door import reading_of

THEOREM = "jw-thm-3.1"
ABSTRACT = ("mca-eq-1", "pb-convex")  # in a constant, and in Δ
EXPLICIT = [id for id, x in CATALOGUE.items() if x.failure is not None and id not in ABSTRACT]
COIN = {"distribution": "atoms:noise=0.3", "learner": "fixed", "n": 50, "d": 1}
# At most 10 errors in 50 flips of that coin.
TAIL = stats.binom.cdf(10, 50, 0.3)


def tail_claim(failure):
    conclusion = error(D) <= error(S) + Rational(9, 100)
    return Statement("tail", conclusion=conclusion, failure=Fraction(failure).limit_denominator())


@pytest.mark.parametrize("id", [*EXPLICIT, "mca-lem-6"])
def test_refuted_statements_are_violated_and_no_others(id):
    result = pm.coverage(id, trials=20)
    assert result.verdict == ("violated" if CATALOGUE[id].repair else "consistent")
    assert (result.applicable, result.undecided) == (20, 0)


@pytest.mark.parametrize("trials", [4000, 10**9])
def test_the_rate_is_the_exact_binomial_tail(trials):
    result = pm.coverage(tail_claim(TAIL), **COIN, trials=trials)
    assert result.trials == trials
    assert result.violations == pytest.approx(TAIL * trials, abs=4 * math.sqrt(TAIL * trials))
    assert result.verdict == "consistent"
    assert pm.coverage(tail_claim(TAIL / 2), **COIN, trials=trials).verdict == "violated"


def test_p_values_and_intervals_are_calibrated():
    claim = tail_claim(TAIL)
    runs = [pm.coverage(claim, **COIN, trials=10**6, seed=seed) for seed in range(30)]
    assert stats.kstest([run.p_value for run in runs], "uniform").pvalue > 0.01
    assert sum(run.interval[0] <= TAIL <= run.interval[1] for run in runs) >= 25


def test_the_interval_is_clopper_and_pearsons():
    result = pm.coverage(tail_claim(TAIL), **COIN, trials=200)
    test = stats.binomtest(result.violations, 200, TAIL, alternative="greater")
    assert result.p_value == pytest.approx(test.pvalue)
    assert result.interval == pytest.approx(stats.binomtest(result.violations, 200).proportion_ci())
    clean = pm.coverage(THEOREM, **COIN, trials=100)
    assert clean.ruled_out == pytest.approx(1 - 0.05 ** (1 / 100))
    assert "above 0.0296 " in str(clean)
    assert "no proof" in str(clean)


def test_a_share_is_what_the_paper_says():
    seen = []

    def learner(X, y):
        seen.append((X, y))
        return y @ X

    n, d, mu = 300, 7, 4
    result = pm.coverage(THEOREM, learner=learner, n=n, d=d, values={"mu": mu}, trials=5)
    for (X, y), share in zip(seen, result.shares, strict=True):
        q = special.ndtr(-mu * y * (X @ (y @ X)) / np.linalg.norm(y @ X)).mean()
        kl = q * math.log(2 * q) + (1 - q) * math.log(2 * (1 - q))
        budget = d / 2 * math.log(1 + mu**2 / d) + math.log((n + 1) / 0.05)
        assert share == pytest.approx(n * kl / budget)


def test_the_adversary_nears_two_over_pi():
    result = pm.coverage(THEOREM, learner="adversary", n=100_000, d=20_000, trials=20)
    assert 0.58 < result.shares.min() < result.shares.max() < 2 / math.pi


def test_w_hat_sees_the_sample_only_where_the_claim_is_uniform_in_it():
    hoeffding = error(D) <= error(S) + sqrt(Rational(3, 2) / theory.n)
    scenario = {"learner": "majority", "n": 200, "d": 100, "trials": 100}
    fixed = Statement("fixed", conclusion=hoeffding, failure="0.05")
    uniform = Statement("uniform", conclusion=hoeffding, failure="0.05", uniform=[w_hat])
    assert pm.coverage(fixed, **scenario).violations < 5
    assert pm.coverage(uniform, **scenario).violations == 100


def test_condition_14_comes_from_the_distribution():
    # The band is narrow, so it holds the mass at margin zero; (14) allows ¼·√((d + ln n)/n).
    limit = math.sqrt((50 + math.log(1000)) / 1000) / 4
    for mass, applicable in ((0.99 * limit, 5), (1.01 * limit, 0)):
        name = f"zero-margin:mass={mass}"
        result = pm.coverage("jw-cor-3.3", distribution=name, learner="fixed", trials=5)
        assert result.applicable == applicable
    assert "tested nothing" in result.summary()
    assert json.dumps(result.to_dict(), allow_nan=False)
    assert result.plot()


def test_noise_in_drawn_risks_is_no_violation():
    # With one draw of w, the estimates are those of a single classifier, which at this μ
    # strays far beyond what the Gibbs classifier does.
    options = {"learner": "adversary", "n": 10**6, "d": 20, "values": {"mu": 0.1}, "trials": 200}
    result = pm.coverage(budget="0.1/n", **options, sampled=True, draws=1)
    assert result.dismissed > 100
    assert result.violations == pm.coverage(budget="0.1/n", **options).violations == 0
    # The Gibbs classifier has n·kl near μ²/π = 0.0032.
    assert pm.coverage(budget="0.002/n", **options, sampled=True, draws=50).verdict == "violated"


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_every_learner_runs_on_every_distribution(distribution):
    d = None if distribution == "wdbc" else 8
    for learner in LEARNERS:
        for n in (1, 60):
            options = {"distribution": distribution, "learner": learner, "n": n, "d": d}
            result = pm.coverage(THEOREM, **options, trials=2)
            assert (result.applicable, result.violations, result.dismissed) == (2, 0, 0)


def test_learners_do_what_their_names_say():
    gaps, bounds = {}, {}
    for name in LEARNERS:
        experiment = Scenario("wdbc", name, n=200).experiment(reading_of(pm.statement(THEOREM)))
        rng = np.random.default_rng(0)
        family, grid = experiment.family, experiment.grid
        sample = family.population.draw(200, rng)
        X, y = sample.examples(rng)
        margins = y * (X @ family.learn(sample, grid, rng)) / np.linalg.norm(X, axis=1)
        means = family.observe(grid, 1, np.random.default_rng(0)).statistics
        gaps[name] = (means["er_D"] - means["er_S"])[0, 0, grid.floats["mu"] == 1]
        mu = np.geomspace(1, 1000, 100)
        budget = 15 * np.log1p(mu**2 / 30) + math.log(201 / 0.05)
        bounds[name] = pm.kl_inv(special.ndtr(-np.outer(mu, margins)).mean(1), budget / 200).min()
    assert min(bounds, key=bounds.get) == "bound-minimiser"
    assert bounds["svm"] < bounds["majority"]
    assert max(gaps, key=gaps.get) == "adversary"


class TwoPoints:
    def sample(self, n, rng):
        return np.ones((n, 1)), np.where(rng.random(n) < 0.3, -1, 1)

    def margins(self, w_hat):
        return [-w_hat[0], w_hat[0]], [0.3, 0.7]


class Circle:
    """Uniform on the circle with random labels."""

    def sample(self, n, rng):
        return rng.standard_normal((n, 2)), rng.choice([-1, 1], n)

    def margin_cdf(self, w_hat, t):
        return 1 - np.arccos(t) / np.pi


@pytest.mark.parametrize(
    "distribution",
    [TwoPoints(), TwoPoints().sample, ([[2], [2]], ["no", "yes"], [0.3, 0.7])],
    ids=["object", "function", "table"],
)
def test_users_distributions(distribution):
    result = pm.coverage(tail_claim(TAIL), distribution=distribution, learner=[1], n=50, trials=600)
    assert result.interval[0] - 0.01 < TAIL < result.interval[1] + 0.01
    assert result.command is None


def test_a_users_continuous_distribution_and_estimator():
    options = {"distribution": Circle(), "learner": LogisticRegression(), "n": 40, "trials": 12}
    assert pm.coverage(THEOREM, **options).violations == 0
    assert pm.coverage(budget="mu^2/(1e6*n)", **options).verdict == "violated"


def test_procedures():
    def overfits(X, y):
        w = np.where(y @ X >= 0, 1, -1)
        return w, np.mean(y * (X @ w) <= 0) + 0.05

    assert pm.coverage(overfits, n=100, d=50, trials=20).violations == 20
    exact = pm.coverage(lambda X, y: ([1, 0, 0], 0.1), distribution="sphere", d=3, n=1, trials=20)
    assert exact.violations == 0
    assert exact.shares == pytest.approx(1)


def test_jobs_do_not_change_the_result():
    options = {"distribution": "gaussian", "learner": lambda X, y: y @ X, "n": 50, "trials": 40}
    one, two = (pm.coverage(THEOREM, **options, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert (one.shares == two.shares).all()
    assert len(set(one.shares)) == 40
    assert not set(one.shares) & set(pm.coverage(THEOREM, **options, seed=1).shares)


@pytest.mark.parametrize("id", ["jw-eq-17", "jw-cor-3.3", "mca-thm-3", "mca-lem-6", "holdout"])
def test_experiments_survive_the_trip_to_a_worker(id):
    experiment = Scenario("atoms", "adversary", draws=2).experiment(
        about_samples(reading_of(pm.statement(id)))
    )
    experiment.run(1, np.random.default_rng(0))  # what it keeps from a run must travel too
    sent = pickle.loads(cloudpickle.dumps(experiment))
    there, here = (x.run(2, np.random.default_rng(0)) for x in (sent, experiment))
    assert (there.shares.tobytes(), there.worst) == (here.shares.tobytes(), here.worst)


def test_resuming(tmp_path):
    calls, stop = [], [40]

    def learner(X, y):
        calls.append(1)
        if len(calls) in stop:
            raise KeyboardInterrupt
        return y @ X + 0.5

    options = {"learner": learner, "n": 50, "trials": 64}
    with pytest.raises(KeyboardInterrupt):
        pm.coverage(THEOREM, **options, checkpoint=tmp_path)
    resumed = pm.coverage(THEOREM, **options, checkpoint=tmp_path, resume=True)
    assert len(calls) < 40 + 32
    assert (resumed.shares == pm.coverage(THEOREM, **options).shares).all()

    def learner(X, y):
        return y @ X + 5

    with pytest.raises(InputError, match="first trial was"):
        pm.coverage(THEOREM, **options | {"learner": learner}, checkpoint=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n is 0"),
        ({"n": 2.5}, "n is 2.5"),
        ({"d": -1}, "d is -1"),
        ({"d": 10**8}, "d of atoms is 100000000"),
        ({"trials": 10**9}, "trials is 1000000000"),
        ({"delta": 1}, "delta is 1"),
        ({"seed": -1}, "seed is -1"),
        ({"jobs": 0}, "jobs is 0"),
        ({"budget": "1"}, "not both"),
        ({"distribution": "gaussian", "n": 10**9}, "limit is 50,000,000"),
        ({"distribution": "gausian"}, "did you mean 'gaussian'"),
        ({"distribution": "atoms:noise=2"}, "noise is 2"),
        ({"distribution": "atoms:nois=0"}, "did you mean 'noise'"),
        ({"distribution": "wdbc", "d": 5}, "has 30 coordinates"),
        ({"distribution": 3}, "distribution is a int"),
        ({"distribution": ([[1], [2], [3]], [0, 1, 2])}, "3 distinct"),
        ({"distribution": ([[1], [np.nan]], [0, 1])}, "holds NaN"),
        ({"distribution": ([[1], [2]], [0, np.nan])}, "missing label"),
        ({"distribution": ([[1], [2]], [0, 1], [0.5, 0.6])}, "sum to 1"),
        ({"distribution": lambda n, rng: (np.ones((3, 1)), np.ones(3))}, "drew 3 rows"),
        ({"learner": lambda X, y: np.full(50, np.nan)}, "learner's result holds NaN"),
        ({"learner": lambda X, y: np.ones(3)}, r"shape \(3,\); it must have shape \(50,\)"),
        ({"learner": lambda X, y: None}, "learner's result is None"),
        ({"learner": lambda: 1}, r"callable as learner\(X, y\)"),
        ({"values": {"theta": 1}}, "unknown variable"),
        ({"claim": "jw-cor-3.3", "n": 5}, "needs n > 5, but n is 5"),
        ({"claim": "jw-eq-9", "values": {"theta": -1}}, "theta is -1"),
        ({"claim": "mca-eq-1"}, "unstated constant"),
        ({"claim": "jw-prop-3.2"}, "no probability of failure"),
        ({"claim": lambda X, y: 0.5}, r"must return \(classifier, bound\)"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        pm.coverage(**{"claim": THEOREM, "trials": 3, **options})


def test_the_demonstration():
    data, figure = demonstration()
    passed = [case for case in data["cases"] if case["verdict"] == "consistent"]
    assert passed == [x for x in data["cases"] if x["is_true"] or "too friendly" in x["title"]]
    assert json.dumps(data, allow_nan=False)
    assert len(figure.axes) == 2
