"""`or`, extrema, limits, thresholds, series and integrals, from the text to the saved file."""

import json
import random
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pacmargin import prove
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.forms import RULES, Question
from pacmargin.kernel.terms import FALSE, call, number, variable
from pacmargin.kernel.verdicts import confirm_forms
from pacmargin.prover.checking import check_document
from pacmargin.prover.coq.inequalities import of_claim
from pacmargin.prover.coq.syntax import NotExportable
from pacmargin.prover.inequalities.judging import judge
from pacmargin.prover.inequalities.saved import check_proof
from pacmargin.prover.inequalities.trees import read_tree, written_tree
from pacmargin.prover.search.points import looks_false
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.parser import condition
from pacmargin.theory.texts import asked

LINES = (Path(__file__).parent / "forms.txt").read_text(encoding="utf-8").splitlines()[1:]


def judged(claim, where=(), seconds=60):
    question = asked(claim, where)
    return question, judge(condition(question.claim), list(map(condition, question.where)), seconds)


@pytest.mark.parametrize("line", LINES)
def test_a_claim_is_decided_and_its_saved_form_replays(line):
    truth, claim, *where = line.split(" | ")
    question, found = judged(claim, where)
    assert found.verdict == {"true": "proved", "false": "refuted"}[truth], found.reason
    saved = json.loads(json.dumps(written_tree(found.tree)))
    assert check_proof(question.claim, question.where, saved) == sorted(found.axioms)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("inf({a} + {b}/x, x > 0) == {a}", "min({a} + {b}/x, x > 0) == {a}"),
        ("sup({a}*x, 0 < x < {b}) <= {a}*{b}", "max({a}*x, 0 < x < {b}) >= {a}*{b}"),
        ("sum({a}/k^2, k={b}..oo) <= 2*{a}", "sum({a}/k, k={b}..oo) <= 2*{a}"),
        ("int(1/(x - {a})^2, x=-{b}..0) > 0", "int(1/(x - {a})^2, x=-{b}..10) < 0"),
        ("int(1/x, x={a}..2*{a}) == log(2)", "int(1/x, x=-{a}..2*{a}) == log(2)"),
        ("lim({a}*abs(x)/x, x -> 0+) == {a}", "lim({a}*abs(x)/x, x -> 0) == {a}"),
        ("n > {a}*log(n) for large n", "n < {a}*log(n) for large n"),
        ("x <= {a} or x > {a}", "x < {a} or x > {a}"),
    ],
)
def test_a_false_claim_is_refuted_and_its_neighbours_evidence_does_not_carry_over(
    true, false, seed
):
    rng = random.Random(seed)
    texts = [x.format(a=a, b=b) for a, b in [rng.sample(range(1, 9), 2)] for x in (true, false)]
    (one, proof), (other, refutation) = map(judged, texts)
    assert (proof.verdict, refutation.verdict) == ("proved", "refuted")
    for question, tree in ((other, proof.tree), (one, refutation.tree)):
        with pytest.raises(Rejected):
            confirm_forms(condition(question.claim), [], tree)


def leaves_something_false(part, step=None):
    """Whether the kernel refuses the step, or it leaves a goal that fails at some sample."""
    if isinstance(part, Goal):
        return looks_false(part)
    if step is None:
        with suppress(Rejected):
            return any(map(looks_false, RULES["plain"](part)))
        return part.claim is FALSE
    details = read_tree(step)
    try:
        return any(map(leaves_something_false, RULES[details.pop("rule")](part, **details)))
    except Rejected:
        return True


PATH = {"rule": "extremum", "bound": "0", "value": "0", "at": "x", "is_path": True}
POINT = {**PATH, "at": "0", "is_path": False}
SQUEEZE = {"rule": "squeeze", "start": "1", "sides": [-1], "low": "0", "high": "0", "between": []}
NEWTON = {"rule": "integral", "sign": 1, "cuts": []}


@pytest.mark.parametrize(
    ("claim", "step"),
    [
        ("minimum(1/x, x, x > 0) == 0", PATH),
        ("inf(x, x, x > 1) == 0", POINT),
        ("inf(x, x) == 0", POINT),
        ("inf(x, x) >= x", {**POINT, "bound": "x1"}),
        ("minimum(x, x, 0 < x <= 1) >= 0", {**POINT, "at": "1", "value": "1"}),
        ("inf(x, x) >= -5", {**POINT, "bound": "-∞"}),
        ("0*inf(x, x) == 0", {**POINT, "bound": "-∞"}),
        ("sum(1/k, k, 1, ∞) <= 3", {**SQUEEZE, "high": "3", "between": ["0", "3"]}),
        ("sum(1/k, k, 1, ∞) < ∞", {**SQUEEZE, "high": "∞", "between": ["0", "0"]}),
        ("sum(cos(pi*k), k, 0, ∞) <= 1", {**SQUEEZE, "high": "1", "between": ["0", "1"]}),
        ("limit(sin(x), x, ∞) <= 1", {**SQUEEZE, "low": "-1", "high": "1", "between": ["-1", "1"]}),
        ("limit(abs(x)/x + 1, x, 0) == 0", SQUEEZE),
        ("limit(-x, x, ∞) == ∞", {**SQUEEZE, "low": "∞", "high": "∞"}),
        ("limit(1/x, x, ∞, x < 5) == 0", SQUEEZE),
        ("eventually(n < 0, n, ∞, n < 0)", {"rule": "threshold", "start": "1", "sides": [-1]}),
        ("eventually(n < 0, n, ∞)", {"rule": "threshold", "start": "1", "sides": []}),
        ("integrate(1/x**2, x, -1, 1) == -2", {**NEWTON, "pieces": [["-1/x", "1", "-1"]]}),
        ("integrate(0, x, -1, 1) == 2", {**NEWTON, "pieces": [["abs(x)/x", "-1", "1"]]}),
        ("integrate(x, x, 0, 1) == 1", {**NEWTON, "pieces": [["x**2", "0", "1"]]}),
        ("integrate(x, x, -∞, ∞) == 0", {**NEWTON, "pieces": [["x**2/2", "∞", "∞"]]}),
    ],
)
def test_a_faulty_step_does_not_pass(claim, step):
    assert leaves_something_false(Question(condition(claim)), step)


def test_a_term_that_prints_as_a_number_does_not_spoil_the_saved_form(monkeypatch):
    half = call("mul", 1, call("power", 2, -1))
    assert half.op != "number" == read_tree(written_tree({"start": half}))["start"].op
    step = {"rule": "threshold", "start": half, "sides": [-1]}
    monkeypatch.setattr("pacmargin.prover.search.forms.hints", lambda q: iter([step]))
    test_a_claim_is_decided_and_its_saved_form_replays("true | x > 0 for large x")


def test_an_oddly_named_variable_is_still_differentiated():
    x = variable("x'")
    claim = call("integrate", call("lambda", x, 0), 0, 1).equals(1)
    with pytest.raises(Rejected, match="no piece"):
        RULES["integral"](Question(claim), sign=1, cuts=[], pieces=[[x, number(0), number(1)]])


def test_an_integral_without_a_value_does_not_refute_its_own_denial():
    question, found = judged("int(1/x, x=-1..1) == 0")
    claim = condition(question.claim)
    for true in (~claim, call(">", 0, 1).implies(claim)):
        with pytest.raises(Rejected):
            confirm_forms(true, [], found.tree)


def test_a_rounded_end_of_a_sum_leaves_its_variable_real():
    rounded = asked("inf(x + sum(k, k=1..floor(x)), x >= 1/2) = 1/2", [])
    assert "integer" not in rounded.claim
    assert "integer(n)" in asked("inf(sum(k, k=1..2*n), n >= 1) = 3", []).claim


def test_a_threshold_is_named_and_a_refutation_is_saved(tmp_path):
    assert "for n >= 5" in prove("n^2 < 2^n for n large enough", timeout=60).reason
    refuted = prove(r"\inf_{\lambda>0}(a/\lambda + \lambda) = \sqrt{a}", "a > 0", timeout=60)
    assert refuted.witness["a"] > 0
    assert r"\inf_{\lambda > 0}" in refuted.latex()
    refuted.save(tmp_path / "false.json")
    checked = check_document(json.loads((tmp_path / "false.json").read_text()))
    assert checked.valid
    assert "this is false" in checked.reason


@pytest.mark.parametrize(
    ("claim", "name"),
    [("x < 1 or x > 0", "or"), ("sum(1/k**2, k, 1, ∞) < 2", "series"), ("sup(x, x) > 0", "sup")],
)
def test_coq_refuses_a_form_by_name(claim, name):
    with pytest.raises(NotExportable, match=f"does not know .*{name}"):
        of_claim(claim, [], {})


@pytest.mark.parametrize(
    ("claim", "where", "complaint"),
    [
        ("x = o(y)", [], "need one limit"),
        ("x > 0 for n large enough", [], "need one limit"),
        ("x > 0", ["x > 1, y > 0 or y < 0"], "two readings"),
        (r"2\inf_{x>0} 1/x + x = 4", [], "two readings"),
        (r"\inf_{x>0, y>0} xy = 0", [], "one variable"),
        (r"\int x\,dx = x^2/2", [], "write an integral"),
        ("y > 0", ["y > inf(x, x > 1)"], "only stand in a claim"),
        ("m > n for n, m large enough", [], "n as fixed or as moving"),
        ("n*m > 1 for all n and m large enough", [], "n as fixed or as moving"),
        (r"m > n \text{ for all } n,\, m \text{ large enough}", [], "n as fixed or as moving"),
        ("sin(x) <= x for small x", [], "small x > 0 or small"),
        ("x > 0 for small x >= 0", [], "small x > 0 or small"),
        ("k/n -> 0", ["1 <= k <= n"], "k as fixed or as moving with n"),
        ("max(k*(3 - k), k=1..2) = 2", [], "over the integers or over an interval"),
        (r"\inf_{a < x} x^2 = 0", [], "one variable"),
        (r"\int_0^12x\,dx = 1", [], "up to 1 or up to 12"),
        (r"\int_0^1 dn\,x\,dy = dnx", [], "a differential or a product"),
        (r"\int_0^1 x\,dx \le \sqrt\frac{dn}{2}", [], "a differential or a product"),
    ],
)
def test_an_unclear_form_is_refused(claim, where, complaint):
    with pytest.raises(InputError, match=complaint):
        asked(claim, where)


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("sum(6/(pi^2*k^2), k=1..N) <= 1", []),
        ("x**150*y**150 <= x**150 + y**150", ["x > 0", "0 < y < 1"]),
        ("log(1 + 1/X) < 1/Y", ["X > 0", "Y >= 0", "Y**2 == X**2 + X"]),
        ("kl_inv(q, c) <= q + c + sqrt(2*q*c)", ["0 <= q <= 1", "c >= 0"]),
        (
            "kl_inv(q, log(n/d)/n) <= kl_inv(q, log(2*n/d)/n)",
            ["0 <= q <= 1", "n >= 1", "0 < d < 1"],
        ),
    ],
)
def test_a_rewriting_does_not_throw_the_search(claim, where):
    assert prove(claim, where, timeout=60)


def test_a_slow_machine_comes_back_to_an_attempt_that_ran_out_of_time(monkeypatch):
    """Here the next attempt takes minutes to find, and the first only needed a longer turn."""
    monkeypatch.setattr("time.monotonic", lambda: 5 * time.process_time())
    _, found = judged(r"\sum_{k=1}^\infty k^{-t} \le \frac{t}{t-1}", ["t > 1"], seconds=600)
    assert found.verdict == "proved"
