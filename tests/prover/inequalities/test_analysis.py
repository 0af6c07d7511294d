"""Sums, factorials, angles, rates and convexity: what is reached, and what must be refused."""

import json
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest
import sympy

import pacmargin as pm
from pacmargin.kernel import rates
from pacmargin.kernel.axioms import CLASSICAL, FACTS
from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities import claims
from pacmargin.prover.checking import check_document
from pacmargin.prover.inequalities.saved import check_proof
from pacmargin.prover.inequalities.trees import written_tree
from pacmargin.prover.search.engine import Engine
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.parser import condition, expression
from pacmargin.theory import RealInequality, Statement

from .typed import apply_step, decide, read_claim

COUNT = "integer(n) and n >= 1"
SHARES = " and ".join(f"0 < {x} < 1" for x in ("t", "a", "b", "c", "d"))
# A true claim, a false one near it, and their hypothesis.
PAIRS = [
    ("tan(x) >= x + x**3/3", "tan(x) >= x + x**3/2", "0 <= x < pi/2"),
    ("cos(x) >= -1", "cos(x) > -1", "x > 0"),
    ("1 - cos(x) == 2*sin(x/2)**2", "1 - cos(x) == 2*sin(x)**2", "x > 0"),
    ("asin(x) <= pi*x/2", "asin(x) < pi*x/2", "0 < x <= 1"),
    ("LambertW(x) <= log(x)", "LambertW(x) < log(x)", "x >= E"),
    ("floor(n/2) >= (n - 1)/2", "floor(n/2) >= n/2", COUNT),
    ("factorial(n) >= 2**(n - 1)", "factorial(n) > 2**(n - 1)", COUNT),
    ("factorial(n) <= E*sqrt(n)*(n/E)**n", "factorial(n) <= sqrt(2*pi*n)*(n/E)**n", COUNT),
    ("Gamma(x) <= 3*x**x", "Gamma(x) <= 2*x**x", "x >= 1/2"),
    ("sum(1/sqrt(k), k, 1, n) <= 2*sqrt(n)", "sum(1/sqrt(k), k, 1, n) <= 1.9*sqrt(n)", COUNT),
    ("sum(1/k**2, k, 1, n) < pi**2/6", "sum(1/k**2, k, 1, n) < 1.64", COUNT),
    ("sum(k/2**k, k, 1, n) < 2", "sum(k/2**k, k, 1, n) < 1.99", COUNT),
    ("sum(1/k, k, n + 1, 2*n) < log(2)", "sum(1/k, k, n + 1, 2*n) < 0.69", COUNT),
    ("sum(binomial(n, k), k, 0, n) == 2**n", "sum(binomial(n, k), k, 1, n) == 2**n", COUNT),
    (
        "sum(binomial(n, k), k, 0, d) <= (E*n/d)**d",
        "sum(binomial(n, k), k, 0, d) <= (n/d)**d",
        "integer(n) and integer(d) and 1 <= d <= n",
    ),
    (
        "kl(t*a + (1 - t)*b, t*c + (1 - t)*d) <= t*kl(a, c) + (1 - t)*kl(b, d)",
        "kl(t*a + (1 - t)*b, t*c + (1 - t)*d) <= t*kl(a, d) + (1 - t)*kl(b, c)",
        SHARES,
    ),
    ("(a*b*c*d)**(1/4) <= (a + b + c + d)/4", "(a*b*c*d)**(1/4) < (a + b + c + d)/4", SHARES),
    ("3*n + log(n) == O(n)", "n*log(n) == O(n)", COUNT),
    ("-n <= O(1)", "-n == O(1)", COUNT),
    ("exp(x) == 1 + x + O(x**2)", "exp(x) == 1 + O(x**2)", "0 < x < 1"),
]


@pytest.mark.parametrize(("true", "false", "where"), PAIRS)
def test_a_claim_is_proved_and_its_near_miss_refuted(true, false, where):
    tree = decide(true, [where], 120).tree
    check_proof(true, [where], tree)
    assert decide(false, [where], 120).verdict == "refuted"
    with pytest.raises(Rejected):
        check_proof(false, [where], tree)


def induction(low, total, high="n", new="j"):
    return {"rule": "induction", "new": new, "low": low, "high": high, "total": total}


def classical(fact, times, **values):
    return {"rule": "classical", "fact": fact, "values": values, "times": times}


# Each step would prove its false claim, but for one condition of the rule.
NEAR_PROOFS = [
    (induction("1", "j - 1"), "sum(1, k, 1, n) >= 1", "integer(n) and n >= 0"),
    (induction("1", "j"), "sum(1, k, 100, n) >= n - 1", COUNT),
    (induction("0", "0"), "sum(k - 2, k, 1, n) >= 0", COUNT),
    (induction("0", "-cos(2*pi*j)", "x"), "cos(2*pi*x) >= 1", "x >= 0"),
    (induction("0", "-j", "x"), "x >= 1/2", "x >= 0"),
    (induction("0", "n", new="n"), "sum(1/k, k, 1, n) >= n", COUNT),
    (classical("Euler's series", "-1", n="n"), "sum(1/k**2, k, 1, n) >= pi**2/6", COUNT),
    (classical("Euler's series", "0", n="n"), "0*n > 0", COUNT),
    (classical("the binomial theorem", "1", n="-1", x="1"), "0*n >= 1/2", COUNT),
    (classical("the exponential series", "1", n="0", x="x"), "exp(x) >= 1", "x > -1"),
    ({"rule": "unfold", "value": "floor(x)", "new": "x"}, "floor(x) >= x", "x > 0"),
]


@pytest.mark.parametrize(("step", "claim", "where"), NEAR_PROOFS)
def test_a_step_keeps_its_conditions(step, claim, where):
    (goal,) = read_claim(claim, [where])[1]
    search = Engine()
    search.deadline = float("inf")
    try:
        parts = apply_step(goal, step)
    except Rejected:
        return
    assert not all(search.prove(part, 0) for part in parts)


@pytest.mark.parametrize(
    ("claim", "where", "place"),
    [
        ("tan(x)**2 >= 0", "0 < x < 3", "x = pi/2"),
        ("Gamma(x)**2 >= 0", "-3/2 < x < -1/2", "x = -1"),
        ("binomial(x, 2)**2 >= 0", "-3/2 < x < 0", "x = -1"),
        ("atanh(x)**2 >= 0", "0 <= x <= 1", "x = 1"),
        ("acosh(x) >= 0", "x > 0.999", "x = "),
        ("LambertW(x) >= -1", "x >= -0.368", "x = "),
        ("sum(1/(k - 7)**2, k, 1, n) >= 0", COUNT, "n = "),
    ],
)
def test_a_pole_or_a_branch_point_is_not_passed_over(claim, where, place):
    assert decide(claim, [where], 60).reason.startswith(f"the claim is undefined at {place}")


@pytest.mark.parametrize("term", ["(-1)**(abs(y)/y)", "abs((-k)**(abs(y)/y)) - (-k)**(abs(y)/y)"])
def test_a_power_in_a_sum_needs_its_base_even_where_its_exponent_is_a_number(term):
    """The sum keeps the power, which z3 takes to be >= 0."""
    needs, _ = read_claim(f"sum({term}, k, 1, n) >= 0", [COUNT, "y > 0"])
    assert any(need.region.shows(need.fact.negated()) for need in needs)


def test_a_path_must_stay_where_the_hypotheses_are_defined():
    assert decide("n == O(1)", [COUNT, "integer(n + 0*log(5 - n))"], 9).verdict != "refuted"
    path = rates.Path("t", {expression("n"): expression("t")}, 10, 1, Fraction(1, 2), "linear")
    where = [condition("integer(n + 0*log(5 - n))")]
    refutation = path.refutation(rates.rate_of(condition("n == O(1)")), where)
    assert claims.read_claim(*refutation)[0]


def test_a_sum_needs_whole_limits_and_may_not_be_a_hypothesis():
    assert "not known to be integers" in decide("sum(k, k, 1, n) >= 0", ["n > 0"], 9).reason
    assert "may hold no sum" in decide("n > 0", [COUNT, "sum(k, k, 1, n) > 3"], 9).reason


@pytest.mark.parametrize("fact", CLASSICAL)
def test_the_classical_facts_hold_at_points(fact):
    holds = compiled(FACTS[CLASSICAL[fact]].claim.conclusion)
    for x in (Fraction(1, 10**6), Fraction(1, 7), Fraction(1), Fraction(5, 2), Fraction(10**4)):
        for n in (0, 1, 2, 30):
            with working_precision(1024):
                assert holds({"x": number(x), "n": number(n)})


def test_a_false_claim_about_a_sum_has_an_integer_witness():
    n = pm.prove("sum(1/k, k, 1, n) <= 6", COUNT, timeout=60).witness["n"]
    assert n.is_Integer
    assert mpmath.harmonic(int(n)) > 6


def test_a_rate_names_its_constant_or_its_path():
    proved = pm.prove("3*n + 1 == O(n)", COUNT, timeout=60)
    tree = written_tree(proved._tree)
    assert int(tree["constant"]) >= 4
    assert f"constant {tree['constant']}" in proved.reason
    with pytest.raises(Rejected):
        check_proof(proved.claim, proved.where, tree | {"constant": "3"})
    path = pm.prove("log(n)**2/n == O(log(n)/n)", "n >= 2", timeout=60).witness["n"]
    assert sympy.limit(sympy.log(path), *path.free_symbols, sympy.oo) == sympy.oo
    with pytest.raises(InputError, match="may stand once"):
        decide("O(n) == O(n)", [COUNT], 9)


def test_a_proof_is_saved_in_the_newest_version(tmp_path):
    pm.prove("log(n) <= n", "n >= 1", timeout=60).save(tmp_path / "proof.json")
    assert json.loads((tmp_path / "proof.json").read_text())["version"] == 2


@pytest.mark.parametrize("name", ["rate", "sauer", "infimum"])
def test_a_proof_of_version_2_replays(name):
    document = json.loads((Path(__file__).parents[1] / f"samples/proof-v2-{name}.json").read_text())
    assert document["version"] == 2
    assert check_document(document).valid


def test_statements_use_sympys_classes():
    x = sympy.Symbol("x", positive=True)
    for f, verdict in ((sympy.sin, "proved"), (sympy.gamma, "open")):
        claim = Statement("small", conclusion=f(x) <= x, proof=RealInequality())
        assert pm.verify(claim).verdict == verdict


def test_a_path_must_start_at_a_number():
    """With this start, t ≥ start would mean 1 ≤ t ≤ 2, where any rate can be beaten."""
    x, t = expression("x"), expression("t")
    path = rates.Path("t", {x: t}, t + (t - 1) * (t - 2), 1, Fraction(1, 10), "linear")
    with pytest.raises(Rejected, match="no path"):
        path.refutation(rates.Rate(x, x, True), [x > 0])
