import json
import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

from pacmargin import PacMarginError, prove
from pacmargin.prover.checking import check_document

SAMPLES = Path(__file__).parents[1] / "samples"
UNIT = ["0 < p < 1", "0 < q < 1"]
LONG = 120
FLIP = str.maketrans("<>", "><")


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("d/2*log(1 + mu**2/d) <= mu**2/2", ["d >= 1", "mu > 0"]),
        ("kl(q, p) >= 2*(p - q)**2", ["0 <= q <= 1", "0 < p < 1"]),
        ("kl(r, p) <= kl(q, p)", ["0 <= q <= r", "r < p < 1"]),
        ("Phibar(x) > 2/(x + sqrt(x**2 + 4))*exp(-x**2/2)/sqrt(2*pi)", ["x >= 0"]),
        ("log(1 - p + p*exp(t)) - p*t < t**2/8", ["0 < p < 1", "t > 0"]),
        ("kl_inv(q, c) <= q + sqrt(2*q*c) + 2*c", ["0 <= q <= 1", "c >= 0"]),
        ("p <= q + sqrt(kl(q, p)/2)", UNIT),
        ("exp(t*x) <= 1 - x + x*exp(t)", ["0 <= x <= 1"]),
        ("x*Phibar(x) <= 0.17", []),
        ("2**n >= n + 1", ["integer(n)"]),
        ("(1 - p)**n <= exp(-n*p)", ["0 <= p <= 1", "n >= 1"]),
        ("log(exp(a) + exp(b)) <= max(a, b) + log(2)", []),
        ("log(a*b) == log(a) + log(b)", ["a > 0", "b > 0"]),
        ("x/(1 + x) <= log(1 + x) <= x", ["x > -1"]),
        ("exp(pi) > pi**E", []),
    ],
)
def test_true_claims_are_proved_printed_and_saved(claim, where, tmp_path):
    decision = prove(claim, where, timeout=LONG)
    assert (decision.verdict, decision.witness) == ("proved", None)
    assert decision.steps[-1].startswith(f"({len(decision.steps)}) ")
    assert claim in decision.steps[-1]
    assert decision.latex().count(r"\item") == len(decision.steps)
    decision.save(tmp_path / "proof.json")
    assert check_document(json.loads((tmp_path / "proof.json").read_text())).valid


@pytest.mark.parametrize(
    ("claim", "where", "fails"),
    [
        ("exp(x) > 1 + x", [], lambda x: x == 0),
        ("log(log(x)) <= pi", ["x > 1"], lambda x: x > 11_216_958_622),
        ("kl(p, q) > 2*(p - q)**2", UNIT, lambda p, q: 0 < p == q < 1),
        ("2**n >= n**3", ["integer(n)", "n >= 0"], lambda n: n in range(2, 10)),
        ("sqrt(x**2) == x", [], lambda x: x < 0),
        ("sqrt(a*b) < (a + b)/2", ["a + b == 3", "0 < a < 3"], lambda a, b: a == b == 1.5),
        (
            "x*y <= 1/4 - 1e-30",
            ["x > 0", "y > 0", "x + y < 1"],
            lambda x, y: 0 < 1 - 4 * x * y < 4e-30,
        ),
        ("x**y > 0", ["x >= 0", "y >= 0"], lambda x, y: x == 0 < y),
        ("0**x > 0", ["x >= 0"], lambda x: x > 0),
        ("x**(1/3) > 0", ["x >= 0"], lambda x: x == 0),
        ("1 > 2", [], lambda: True),
    ],
)
def test_a_witness_is_an_exact_rational(claim, where, fails):
    decision = prove(claim, where, timeout=LONG)
    assert decision.verdict == "refuted"
    assert fails(**{name: Fraction(str(value)) for name, value in decision.witness.items()})
    assert not decision


def test_a_huge_witness_is_exact_and_its_reason_is_short():
    decision = prove("log(x) >= x**(1/100)", ["x >= 10**200"], timeout=LONG)
    shown = decision.reason.rpartition(" = ")[2]
    assert len(shown) < 12
    assert Fraction(shown) == Fraction(str(decision.witness["x"])) > 10**280


def test_a_witness_is_a_closed_form_where_no_rational_will_do():
    assert prove("log(x) < x/E", ["x > 0"], timeout=LONG).witness == {"x": sympy.E}


@pytest.mark.parametrize(
    ("claim", "where", "reason"),
    [
        ("x/x == 1", [], "undefined at x = 0"),
        ("1/(x**2 - 2)**2 > 0", ["x > 0"], "undefined at x = sqrt(2)"),
        ("exp(log(x)) >= x", [], "undefined at x = "),
        ("x**x > x", ["x < 0"], "undefined at x = -"),
        ("log(x) > 5", ["x >= 0"], "undefined at x = 0"),
        ("kl(1/2, p) >= 0", ["0 <= p < 1"], "undefined at p = 0"),
        ("1/0 > 0", [], "undefined"),
        ("x > 5", ["x > 1", "x < 0"], "contradict"),
        ("x > 5", ["exp(x) < x"], "contradict"),
        ("n > 5", ["integer(n)", "0 < n < 1"], "contradict"),
        ("(x + y + z + pi)**900 >= 0", [], "limit"),
        ("xi(n) > 0", ["n > 1"], "does not know the function xi"),
    ],
)
def test_unknown_says_why(claim, where, reason):
    decision = prove(claim, where, timeout=LONG)
    assert decision.verdict == "unknown"
    assert reason in decision.reason
    with pytest.raises(PacMarginError, match="no proof"):
        decision.save("never.json")


def test_sympy_input_keeps_what_its_symbols_assume():
    x = sympy.Symbol("x", positive=True)
    decision = prove(sympy.log(x) <= x - 1, timeout=LONG)
    assert (decision.verdict, decision.where) == ("proved", ("x > 0",))


def test_a_relation_that_was_decided_before_the_call_gets_no_verdict():
    n, d = sympy.symbols("n d", positive=True, integer=True)
    gap = 1 / (n * d) - sympy.S.Half  # SymPy 1.14 takes this for positive
    for claim in (sympy.true, sympy.false):
        with pytest.raises(PacMarginError, match="SymPy decided it"):
            prove(claim)
    for claim, where in (((n + 1) ** 2 == n**2 + 2 * n + 1, []), (n > 1, [n != 1])):
        with pytest.raises(PacMarginError, match="Eq or Ne"):
            prove(claim, where)
    witness = prove(sympy.Gt(gap, 0, evaluate=False), timeout=LONG).witness
    assert witness["n"] * witness["d"] >= 2


def test_a_refutation_says_if_sympy_hid_a_hypothesis():
    x = sympy.Symbol("x", positive=True)
    decision = prove(sympy.log(x) < x - 1, iter([x > 0]), timeout=LONG)
    assert decision.witness == {"x": 1}
    assert "never saw it" in decision.reason


@pytest.mark.parametrize(
    ("claim", "where", "log_of_y"),
    [
        ("n < 1e12", ["y == 2**n"], lambda n: n * math.log(2)),
        ("y > 1/2", ["y == (1 - 1/n)**n", "n > 1e9"], lambda n: n * math.log1p(-1 / n)),
    ],
)
def test_a_witness_with_a_huge_power_is_not_written_out(claim, where, log_of_y):
    decision = prove(claim, where, timeout=LONG)
    n, y = decision.witness["n"], decision.witness["y"]
    assert float(sympy.log(y.evalf(30))) == pytest.approx(log_of_y(float(n)))
    assert len(str(y)) < 1_000
    assert "too long" not in decision.latex()


def test_awkward_numbers_are_typeset():
    assert "too long to typeset" in prove("1e5000 > 0", timeout=LONG).latex()
    assert r"\frac{x}{0}" in prove("x/0 > 1", timeout=LONG).latex()


def test_the_time_limit_works_from_a_thread():
    claim, where = "x**y + y**x > 1", ["x > 0", "y > 0"]  # true, and out of reach
    with ThreadPoolExecutor(1) as pool:
        decision = pool.submit(prove, claim, where, timeout=0.3).result(LONG)
    assert decision.verdict == "unknown"


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), 2**1024, "1", True])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises(ValueError, match="timeout is"):
        prove("x > 0", timeout=timeout)


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("proof-v1-*.json")), ids=lambda path: path.stem
)
def test_saved_proofs_of_version_1_still_check(path):
    document = json.loads(path.read_text())
    assert check_document(document).valid
    assert not check_document(document | {"claim": document["claim"].translate(FLIP)}).valid
    assert not check_document(document | {"where": "x > 0"}).valid
    assert not check_document(document | {"proof": None}).valid
