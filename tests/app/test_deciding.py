import json
import pickle
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sympy import log, sqrt

import pacmargin as pm
from pacmargin.runtime.errors import InputError
from pacmargin.theory import (
    D,
    Divergence,
    P,
    Q,
    S,
    Statement,
    delta,
    ell,
    error,
    gibbs_loss,
    kl,
    n,
    w,
    z,
)
from pacmargin.theory.catalogue import uses

EXAMPLES = json.loads((Path(__file__).parents[2] / "benchmarks/bounds.json").read_text())
ROOT = r"L(Q) \le \hat L_S(Q) + \sqrt{\frac{\mathrm{KL}(Q\|P) + \ln(n/\delta)}{2(n-1)}}"
HALF = "er_D <= er_S + sqrt((KL/2 + log(2*sqrt(n)/delta))/(2*n))"
LINEAR = "er_D <= er_S + lambda/(8*n) + (KL + log(1/delta))/lambda"
FAST = "er_D <= 2*er_S + C*(KL + log(1/delta))/n"
BEST = 1.2550009749  # Catoni's λ is 2/C, and so the best C has C·(1 − exp(−2/C)) = 1
QUARTER = "kl(er_S, er_D) <= (d/4*log(1 + mu^2/d) + log((n + 1)/delta))/n"
OPEN = "kl(er_S, er_D) <= (KL + log(2/delta))/n"


@pytest.mark.parametrize("notation", ["claim", "latex"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda x: x["name"])
def test_the_examples_are_decided(example, notation):
    found = pm.decide(example[notation], example["where"], timeout=300)
    assert found.verdict == ("proved" if example["truth"] else "refuted")
    assert pm.verify(found.statement).verdict == found.verdict
    assert bool(found) == example["truth"]


def test_a_proof_is_an_ordinary_one_from_the_catalogue():
    found = pm.decide(ROOT, "n >= 2")
    assert pm.statement(found.parent) in uses(found.statement)
    assert pm.verify(pickle.loads(pickle.dumps(found.statement))).verdict == "proved"
    assert str(found).startswith("Let ℓ be any function with values in [0, 1].")
    assert "for all Q at once" in str(found).split("Proved.")[0]
    values = {"er_S": 0, "KL": 0, "n": 3, "delta": "3/7"}
    value = pm.enclose(found.statement, values)
    assert not value.assumed
    assert float(value.upper) == pytest.approx(float(sqrt(log(7) / 4)))


def test_what_is_uniform_is_not_taken_for_fixed():
    assert pm.decide(LINEAR, "lambda > 0").parent == "pb-alquier"
    assert pm.decide(LINEAR, "lambda > 0", "lambda").verdict != "proved"
    assert pm.decide(LINEAR.replace("1/delta", "2*sqrt(n)/delta"), "lambda > 0", "lambda")


def test_a_statement_needs_no_finite_divergence_and_its_own_proof_is_ignored():
    seen, true = (gibbs_loss(data, Q, ell(w, z)) for data in (S, D))
    claim = kl(seen, true) <= (Divergence(Q, P) + log(3 * n / delta)) / n
    stated = Statement("mine", hypotheses=[delta < 1], failure=delta, uniform=[Q], conclusion=claim)
    found = pm.decide(replace(stated, proof=pm.statement("jw-eq-6").at()))
    assert (found.verdict, found.statement.claim) == ("proved", stated.claim)


def test_a_statement_about_the_linear_classifier():
    theorem = pm.statement("jw-eq-7-repaired")
    assert theorem.conclusion.has(error(D))
    assert pm.decide(replace(theorem, id="copy"))


def test_unknown_says_how_near_each_side_came():
    found = pm.decide(OPEN)
    assert (found.verdict, found.parent) == ("unknown", "maurer")
    assert "exceeds the claim by" in found.reason
    assert "fails with probability" in found.reason
    with pytest.raises(InputError, match="nothing to save"):
        found.save("unwritten.json")


def test_a_bound_that_is_undefined_somewhere_is_not_proved():
    found = pm.decide(ROOT)
    assert found.verdict == "unknown"
    assert "2*(n - 1) != 0" in found.reason


def test_hypotheses_that_cannot_hold_prove_nothing():
    assert pm.decide(HALF, "n < 1").verdict == "unknown"


def test_a_margin_bound_that_only_the_simulator_breaks_is_unknown():
    found = pm.decide(QUARTER, "d <= 2*n", timeout=300)
    assert (found.verdict, found.parent) == ("unknown", "jw-thm-3.1")
    assert "simulated trials" in found.reason


def test_a_margin_bound_falls_to_a_classifier_that_memorises(cli, tmp_path):
    found = pm.decide(QUARTER, timeout=300)
    (example,) = found.statement.proof
    size, d, mu, chance = (float(example.values[x]) for x in ("n", "d", "mu", "delta"))
    # A real sample and a real unit vector, with none of the kernel's formulas.
    sample = np.random.default_rng(0).integers(example.atoms, size=int(size))
    weights = np.zeros(int(d))
    weights[sample] = size**-0.5
    weights[example.atoms] = np.sqrt(1 - weights @ weights)
    losses = stats.norm.sf(mu * weights[: example.atoms])
    seen, true = losses[sample].mean(), losses.mean()
    budget = (d / 4 * np.log1p(mu**2 / d) + np.log((size + 1) / chance)) / size
    assert stats.entropy([seen, 1 - seen], [true, 1 - true]) > budget
    found.save(tmp_path / "false.json")
    assert cli("check", tmp_path / "false.json", "--json").json["verdict"] == "refuted"
    crowded = replace(example, atoms=int(d))
    assert "to spare" in pm.verify(replace(found.statement, proof=crowded)).reason
    assert "fixes ŵ" in pm.verify(replace(found.statement, uniform=[])).reason


def test_the_time_limit_is_real():
    pm.decide(HALF)
    nested = "KL + log(2*sqrt(n)/delta)"
    for i in range(2, 14):
        nested = f"sqrt({nested} + {i}*er_S) + log({i} + KL/n)"
    start = time.monotonic()
    assert pm.decide(f"er_D <= er_S + {nested}", timeout=0.01).verdict == "unknown"
    assert time.monotonic() - start < 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((3,), "expected a text or a Statement"),
        ((pm.statement("jw-eq-6"),), "no chance of failure"),
        ((pm.statement("maurer"), "n > 3"), "are for a text"),
        ((HALF, (), "lambda"), "lambda"),
        ((HALF, (), "delta"), "cannot be listed as uniform"),
        ((HALF, [n > 2]), "must be a text"),
        ((HALF, (), (), ["x"]), "expected a dict"),
        ((HALF + " + z",), "z is no number"),
        ((HALF, (), (), None, -1), "timeout"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InputError, match=cause):
        pm.decide(*arguments)


@pytest.mark.parametrize(("claim", "code"), [((ROOT, "--where", "n >= 2"), 0), ((HALF,), 1)])
def test_the_command_saves_what_check_replays(cli, tmp_path, claim, code):
    run = cli("decide", *claim, "-o", tmp_path / "found.json", "--json", "--latex")
    assert (run.code, run.json["verdict"]) == (code, ["proved", "refuted"][code])
    assert run.json["latex"].startswith(r"\documentclass")
    assert cli("check", tmp_path / "found.json", "--json").json["valid"] is True


def test_the_command_without_a_verdict(cli, tmp_path):
    run = cli("decide", OPEN.replace("er_D", "F(Q)"), "--let", "er_D = F(Q)", "-o", tmp_path / "x")
    assert (run.code, list(tmp_path.iterdir())) == (3, [])
    assert cli("decide", OPEN.replace("er_D", "F(Q)")).code == 2


def test_prove_points_to_decide(cli):
    assert "`decide`" in cli("prove", ROOT).err
    assert "`decide`" in cli("prove", HALF, "--timeout", 120).out


def test_sharpen_brackets_the_best_constant(cli):
    run = cli("decide", FAST, "--sharpen", "C", "--json", "--timeout", 600)
    assert run.code == 0
    assert 0.99 * BEST < run.json["refuted"] < BEST < run.json["proved"] < 1.0001 * BEST


def test_sharpen_finds_which_side_is_true():
    best = pm.sharpen("er_D <= 2*er_S + (KL + log(1/delta))/(C*n)", "C", "C > 0", timeout=600)
    assert 0.7967 < best.proved < 1 / BEST < best.refuted < 0.8
    assert (best.proof.verdict, best.counterexample.verdict) == ("proved", "refuted")


def test_sharpen_needs_a_fixed_parameter():
    with pytest.raises(InputError, match="fixed parameter"):
        pm.sharpen(FAST, "n")


def test_a_text_is_a_bound_wherever_a_statement_is(cli):
    values = {"er_S": 0, "KL": 0, "n": 3, "delta": "3/7"}
    text, plain = (
        ROOT + r" \text{ for } n \ge 2",
        "er_D <= er_S + sqrt((KL + log(n/delta))/(2*(n - 1)))",
    )
    run = cli("eval", text, *(f"{x}={value}" for x, value in values.items()), "--json").json
    assert float(run["value"]) == pytest.approx(float(sqrt(log(7) / 4)))
    assert run["read_as"] == plain
    assert "is not proved" in run["assumed"][0]
    assert cli("eval", text, "er_S=0", "KL=0", "n=1", "delta=0.5").code == 2
    assert plain in str(pm.compare(values, also=[text]))
    coins = ("--distribution", "coins:log_count=400", "--n", 10_000, "--trials", 50)
    assert [cli("simulate", x, *coins).code for x in (text, HALF)] == [0, 1]
