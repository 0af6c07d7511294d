import json
from pathlib import Path

import pytest

import pacmargin as pm
from pacmargin.prover.bounds.naming import parallel
from pacmargin.prover.bounds.parents import is_general, proved_bounds
from pacmargin.prover.bounds.searching import attempt
from pacmargin.theory.bound_texts import bound_statement
from pacmargin.theory.conversion import to_term
from pacmargin.theory.symbols import KL, er_D, er_S, lambda_, n

PRACTICE = json.loads((Path(__file__).parents[3] / "benchmarks/practice_bounds.json").read_text())
# One for each way to a proof, with the theorem that it starts from.
PARENTS = {
    "lowergamma": "pb-kl",
    "kln8": "maurer",
    "klxi": "maurer",
    "klplus": "jw-thm-2.1",
    "klinvlow": "pb-kl",
    "neyshabur": "mca-eq-4",
    "minb": "pb-kl",
    "bh": "pb-kl",
    "catunif": "pb-kl",
    "germain": "pb-catoni",
    "pentina": "pb-alquier",
    "real1": "pb-realisable",
    "subg3": "pb-square",
    "twos": "pb-alquier-two-sided",
    "mloose": "jw-thm-3.1",
    "mcat": "pb-catoni-margin-dimension-free",
    "mcatd": "pb-catoni-linear-margin",
}


@pytest.mark.parametrize("name", PARENTS)
def test_each_way_to_a_proof(name):
    (row,) = (x for x in PRACTICE if x["name"] == name)
    statement = bound_statement(row["claim"], row["where"], row.get("uniform", ()))
    found = attempt(statement, 120)
    assert found.parent == PARENTS[name]
    assert found.statement.claim == statement.claim
    assert pm.verify(found.statement).verdict == "proved"


OWN = json.loads((Path(__file__).parents[3] / "benchmarks/referee_bounds.json").read_text())
# One for each reduction and each kind of comparison, with the theorems that it ends at.
SOURCES = {
    "alquier-grid": "pb-alquier",
    "integer-lambda-weights": "pb-alquier",
    "alquier-inf-grid": "pb-alquier-grid",
    "catoni-2007-grid": "pb-catoni-grid",
    "rodriguez-log-kl": "pb-root-log-kl",
    "hellstrom-subg": "pb-square",
    "perez-nested": "pb-kl",
    "kl-inv-flipped": "pb-kl",
    "kl-minus": "jw-thm-2.1",
    "catoni-lower-exp": "pb-catoni-lower",
    "margin-lower": "pb-alquier-lower-margin-dimension-free",
    "bernstein-sub-gamma": "pb-catoni-linear",
    "two-sided-bernstein": "pb-catoni-linear and pb-catoni-linear-lower",
    "piecewise-min": "pb-catoni-linear and pb-alquier",
}


@pytest.mark.parametrize("name", SOURCES)
def test_each_reduction(name):
    (row,) = (x for x in OWN if x["name"] == name)
    found = pm.decide(row["claim"], row["where"], row["uniform"], timeout=300)
    assert found.reason.startswith(f"It follows from {SOURCES[name]},")
    claim = bound_statement(row["claim"], row["where"], row["uniform"]).claim
    assert (found.verdict, found.statement.claim) == ("proved", claim)
    assert not [x for x in found.to_dict()["axioms"] if x.startswith("cited:")]


@pytest.mark.parametrize(
    "excess",
    [
        "sqrt((KL + log(log(n + 2)) + log(4*sqrt(n)/delta))/(2*n))",
        "min(sqrt(c/2), sqrt(1 - exp(-c)))",
    ],
)
def test_a_root_whose_sign_needs_a_lemma_and_a_minimum_in_a_sum(excess):
    excess = excess.replace("c", "((KL + log(2*sqrt(n)/delta))/n)")
    assert pm.decide(f"er_D <= er_S + {excess}", timeout=300)


def test_a_parent_may_apply_in_one_case_only():
    claim = "er_S - er_D <= (KL + log(1/delta))/(lambda*n) + lambda/2*(er_S + er_D)"
    found = pm.decide(claim, "lambda > 0", timeout=300)
    assert (found.verdict, found.parent) == ("proved", "pb-catoni-linear-lower")


def test_the_sign_of_a_denominator_is_proved_and_never_assumed():
    claim = "er_D <= (er_S + (KL + log(1/delta))/(t*n))/(1 - (exp(t) - 1 - t)/t)"
    found = pm.decide(claim, "0 < t <= 1", timeout=300)
    assert found.verdict == "proved"
    assert "was added, and proved from the others" in found.reason
    # The denominator is 0 at t = 1.2564.
    assert attempt(bound_statement(claim, "0 < t <= 1.26"), 60).statement is None


@pytest.mark.parametrize(
    ("claim", "where", "uniform"),
    [
        ("abs(er_D - er_S) <= (KL + log(1/delta))/(t*n) + t/8", "t > 0", ()),
        ("er_D <= er_S + (KL + log(2/delta))/(t*n) + t/8", ["1 <= t <= 3", "integer(t)"], "t"),
    ],
)
def test_each_event_is_paid_for(claim, where, uniform):
    assert attempt(bound_statement(claim, where, uniform), 10).statement is None


def test_the_short_shelf_has_every_general_bound():
    short, whole = (proved_bounds(general=x) for x in (True, False))
    assert {x.id for x in short} == {x.id for x in whole if is_general(x)}


def test_a_budget_that_fails_at_one_small_n_is_not_proved():
    # ξ(2) is 5/2, and ξ(n) ≤ n from n = 3 on.
    claim = "kl(er_S, er_D) <= (KL + log(n/delta))/n"
    assert attempt(bound_statement(claim, "n >= 2"), 60).statement is None


def test_a_bound_without_er_s_gives_no_parent_the_rate_zero():
    claim = "er_D <= 1 - exp(-(KL + log(n/delta))/(n - 1))"
    assert attempt(bound_statement(claim, ["n >= 2", "er_S == 0"]), 120).statement
    flat = to_term(er_D <= KL / n)
    family = to_term(lambda_ * er_S + KL / n)
    assert parallel(family, to_term(lambda_), flat, KL) is None
