import json
import random
import re
import subprocess
import sys
from pathlib import Path

import mpmath
import pytest
from bound_claims import EXAMPLES, claim
from scipy import stats
from sympy import lambdify, sympify

import pacmargin as pm
from pacmargin.prover.bounds.refuting import attack
from pacmargin.prover.bounds.searching import attempt
from pacmargin.simulate.scenarios import Scenario
from pacmargin.simulate.search import scenario_of
from pacmargin.theory import CATALOGUE, P, Q
from pacmargin.theory.door import reading_of

SAMPLE = Path(__file__).parents[1] / "samples" / "counterexample-v1-coins.json"
U, J, C = "(KL + log(1/delta))", "d/2*log(1 + mu**2/d)", "log((n + 1)/delta)"


def kl(q, p):
    return sum(a * mpmath.log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a)


def kl_inv(q, c):
    low, high = q, mpmath.mpf(1)
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if kl(q, middle) <= c else (low, middle)
    return low


def confirm(text, where, found):
    """In mpmath, count by count."""
    (coins,) = found.statement.proof
    with mpmath.workdps(40):
        at = {x: mpmath.mpf(value) for x, value in coins.values.items()}
        size, p, weight = int(at["n"]), mpmath.mpf(coins.bias), mpmath.mpf(coins.weight)
        at |= {"er_D": weight * p, "KL": weight * coins.bits * mpmath.log(2)}
        trees = [sympify(x.replace("lambda", "lam")) for x in (text, *where)]
        truths = lambdify(["er_S", *at], trees, [{"kl": kl, "kl_inv": kl_inv}, "mpmath"])
        one = 0
        for k in (k for first, last in coins.errors for k in range(first, last + 1)):
            holds, *hypotheses = truths(weight * k / size, *at.values())
            assert not holds
            assert all(hypotheses)
            one += mpmath.binomial(size, k) * p**k * (1 - p) ** (size - k)
        chance = -mpmath.expm1(2**coins.bits * mpmath.log1p(-one)) if one < 1 else 1
        assert chance > at["delta"]
    return chance


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_false_examples_are_refuted_and_no_others(name):
    is_true, text, where = EXAMPLES[name]
    found = attack(claim(text, where), 60)
    assert (found.statement is None) == is_true == (0 < found.ratio < 1.001)
    if not is_true:
        confirm(text, where, found)


@pytest.mark.parametrize(
    ("text", "where"),
    [
        (f"er_D <= 2*er_S + 1254/1000*{U}/n", []),  # it is true from 1.2551 on
        (f"kl(er_S, er_D) <= {U}/n", []),  # only both tails together are too likely
        (f"Abs(er_D - er_S) <= sqrt({U}/(2*n))", []),
        (f"er_S <= er_D + sqrt({U}/(3*n))", []),
        ("kl(er_S, er_D) <= (99*KL/100 + log(2*sqrt(n)/delta))/n", ["delta < 1/100", "n >= 8"]),
        ("kl(er_S, er_D) <= (KL + log(2*sqrt(n)) + 9*log(1/delta)/10)/n", []),
        (f"er_D <= er_S + sqrt({U}/(3*n))", ["er_S >= 1/10", "er_D <= 1/2"]),
        (f"er_D <= er_S + lambda/(9*n) + {U}/lambda", ["lambda > 1000", "delta <= 1/n"]),
    ],
)
def test_harder_ones(text, where):
    confirm(text, where, attack(claim(text, where), 60))


def test_a_bound_that_is_not_concave_falls_to_a_mixture():
    text = f"er_D <= 1 - exp(-{U}/n) + Min(1, n*er_S)**2"  # true of any one classifier
    found = attack(claim(text), 60)
    assert "mixture" in found.reason
    confirm(text, [], found)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("half-kl", "term in KL"),
        ("no-confidence-term", "does not depend"),
        ("alquier-16", "KL = 0"),
    ],
)
def test_blame(name, words):
    assert words in attack(claim(*EXAMPLES[name][1:]), 60).reason


def test_what_is_fixed_is_respected():
    hoeffding = "er_D <= er_S + sqrt(log(1/delta)/(2*n))"
    assert attack(claim(hoeffding), 60).statement
    assert not attack(claim(hoeffding, uniform=[]), 60).statement
    assert attack(claim(EXAMPLES["seeger-2002"][1], uniform=[Q, P]), 60).statement


@pytest.mark.parametrize(
    ("budget", "kind"),
    [
        (f"{J} + {C}", None),
        (f"{J} + {C}/2", "NoisyLabel"),
        (f"mu**2/8 + {C}", "UnseenAtoms"),
        (f"mu**2/4 + {C}", "SeenAtoms"),
        (f"{J}/4 + {C} + 100*Max(0, d - n)", "CoinFlipAtoms"),
    ],
)
def test_margin_bounds(budget, kind):
    found = attack(claim(f"er_D <= kl_inv(er_S, ({budget})/n)"), 60)
    assert (found.statement and type(found.statement.proof[0]).__name__) == kind


@pytest.mark.parametrize("name", ["maurer", "pb-catoni", "pb-sampled", "holdout", "jw-thm-3.1"])
def test_no_proved_statement_falls(name):
    assert attack(pm.statement(name), 1).statement is None


@pytest.mark.parametrize("name", [x for x, found in CATALOGUE.items() if found.repair])
def test_each_erratum_saves_and_replays(name, cli, tmp_path):
    pm.verify(name).save(tmp_path / "false.json")
    run = cli("check", tmp_path / "false.json", "--json")
    assert (run.code, run.json["verdict"]) == (0, "refuted")


def test_the_sample_replays_without_sympy():
    code = f"from pacmargin.cli import main; import sys; main(['check', {str(SAMPLE)!r}]); "
    code += "assert 'sympy' not in sys.modules"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.startswith("valid: the counterexample holds, so this is FALSE")
    assert "at least 0.1018" in run.stdout


@pytest.mark.parametrize(
    "changes",
    [
        {"scenario": ["coins", 18, {"number": "4/5"}, [[0, 0]], {"number": "1"}]},
        {"scenario": ["coins", 20, {"number": "4/5"}, [[0, 1]], {"number": "1"}]},
        {"scenario": ["coins", 20, 0.8, [[0, 0]], 1]},
        {"scenario": ["dice"]},
        {"scenario": None},
        {"values": {"table": {"n": "10", "delta": "2"}}},
        {"claim": [[], 0]},
        {"steps": []},
    ],
)
def test_a_changed_file_is_invalid(changes, cli, tmp_path):
    (tmp_path / "changed.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | changes))
    run = cli("check", tmp_path / "changed.json")
    assert (run.code, run.out[:8]) == (1, "invalid:")


def mutations():
    """Each true example with one of its constants scaled, a little and a lot."""
    rng = random.Random(0)
    for name, (is_true, text, where) in EXAMPLES.items():
        for factors in (["99/100", "101/100"], ["1/3", "1/2", "3"]) if is_true else ():
            place = rng.choice(list(re.finditer(r"(?<!\*\*)\b\d+\b|KL", text)))
            scaled = f"({rng.choice(factors)}*{place[0]})"
            yield pytest.param(text[: place.start()] + scaled + text[place.end() :], where, id=name)


@pytest.mark.parametrize(("text", "where"), list(mutations()))
def test_no_mutation_is_both_proved_and_refuted(text, where):
    where = [*where, "n <= 3000"]  # so that mpmath can go through the counts
    statement = claim(text, where)
    proof, found = attempt(statement, 2), attack(statement, 60)
    if proof.statement:
        assert (found.statement, found.ratio < 1.001) == (None, True)
    if found.statement:
        chance, (coins,) = confirm(text, where, found), found.statement.proof
        options = vars(scenario_of(coins, reading_of(statement), Scenario(trials=2_000)))
        run = pm.coverage(statement, **options)
        assert stats.binomtest(run.violations, run.trials, float(chance)).pvalue > 1e-4
