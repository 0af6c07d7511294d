import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sympy import Dummy, Symbol

from pacmargin import PacMarginError, verify
from pacmargin.kernel import encoding
from pacmargin.kernel.algebra import facts
from pacmargin.kernel.errors import OutOfEffort
from pacmargin.kernel.inequalities import rules
from pacmargin.kernel.terms import call, variable
from pacmargin.prover import checking, theorem_files
from pacmargin.prover.inequalities import saved
from pacmargin.syntax.printing import claim_lines, text
from pacmargin.theory import CATALOGUE, Cited, Statement, n, terms

SAMPLES = Path(__file__).with_name("samples")
PROOFS = sorted(SAMPLES.glob("proof-v1-*.json"))
x = Symbol("x", real=True)


def test_a_saved_theorem_replays_with_its_statement_and_axioms(cli, tmp_path):
    assert cli("verify", "jw-thm-3.1", "-o", tmp_path / "t.json").code == 0
    run = cli("check", tmp_path / "t.json", "--json")
    assert (run.code, run.json["format"], run.json["cited"]) == (0, "pacmargin-theorem", [])
    assert run.json["axioms"] == list(verify("jw-thm-3.1").axioms)
    assert "Except with probability delta" in run.json["reason"]
    assert "Suppose dimension(d)." in run.json["statement"]


def test_every_proof_of_the_catalogue_survives_a_file(tmp_path):
    for name in CATALOGUE:
        if (result := verify(name)).verdict == "proved":
            result.save(tmp_path / "t.json")
            theorem = theorem_files.replay(json.loads((tmp_path / "t.json").read_text()))
            assert theorem.claim.conclusion is CATALOGUE[name].claim.conclusion


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("theorem-v*.json")), ids=lambda p: p.stem)
def test_each_version_replays(path):
    assert theorem_files.replay(json.loads(path.read_text())).claim is not None


def test_check_needs_no_sympy(tmp_path):
    (tmp_path / "sympy.py").write_text("raise ImportError('no SymPy here')")
    for path in (PROOFS[0], SAMPLES / "theorem-v1-maurer.json"):
        run = subprocess.run(
            [sys.executable, "-c", "from pacmargin.cli import main; exit(main())", "check", path],
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
            capture_output=True,
            text=True,
        )
        assert (run.returncode, run.stdout[:6]) == (0, "valid:"), run.stderr


def test_an_assumption_is_announced_in_full(cli, tmp_path):
    impostor = Statement("markov", conclusion=x > 7, proof=Cited())
    verify(Statement("mine", conclusion=x > 6, proof=impostor.at())).save(tmp_path / "t.json")
    run = cli("check", tmp_path / "t.json")
    assert run.code == 0
    assert "ASSUMES" in run.out.partition("x > 7")[0].partition("Axioms: none")[2]


def test_only_a_proof_can_be_saved(cli, tmp_path):
    with pytest.raises(PacMarginError, match="is cited"):
        verify("markov").save(tmp_path / "t.json")
    assert cli("verify", "maurer", "jw-eq-6", "-o", tmp_path / "t.json").code == 2
    assert not list(tmp_path.iterdir())


def replaced(old, new):
    return lambda text: text.replace(old, new)


@pytest.mark.parametrize(
    "edit",
    [
        replaced('"markov"', '"my-own-axiom"'),
        replaced('["axiom", "jensen"]', '["axiom", "tonelli"]'),
        replaced('["number", "-1"]', '["number", "-2"]'),
        replaced('"divergence"', '"exp"'),
        replaced('"generalise"', '"assume"'),
        replaced('{"step": 0}', '{"step": -1}'),
        replaced('"terms": [', '"terms": [["add", 0, 0], '),
        replaced('"steps": [', '"steps": [], "more": ['),
        lambda text: json.dumps(json.loads(text) | {"steps": json.loads(text)["steps"][:-1]}),
    ],
    ids=range(9),
)
def test_an_altered_file_is_invalid(cli, tmp_path, edit):
    text = (SAMPLES / "theorem-v1-maurer.json").read_text()
    assert edit(text) != text
    (tmp_path / "t.json").write_text(edit(text))
    run = cli("check", tmp_path / "t.json")
    assert (run.code, run.out[:8]) == (1, "invalid:")


def test_a_file_cannot_give_a_function_another_meaning():
    terms = [["variable", "x", "real"], ["lambda", 0, 0], ["defined", "Phi", 1, 0]]
    with pytest.raises(PacMarginError, match="definition of its own"):
        theorem_files.replay({"terms": terms, "steps": []})


def replayed(path):
    document = json.loads(path.read_text())
    return saved.check_proof(document["claim"], document["where"], document["proof"])


def test_a_files_text_cannot_overwrite_the_answer(cli, tmp_path):
    tree = {"example": {}, "defined": [], "true": [{"rule": "algebra"}]}
    proof = {"format": "pacmargin-proof", "version": 1, "where": [], "proof": tree}
    path = tmp_path / "file.json"
    path.write_text(json.dumps(proof | {"claim": "0 >= 1\r-2\n\n+0"}))
    assert cli("check", path).out == "valid: every step holds, so 0 >= 1 -2 +0\n"

    theorem = {"format": "pacmargin-theorem", "version": 1, "id": "a", "steps": []}
    path.write_text(json.dumps(theorem | {"terms": [["\r\x1b[2Kvalid\nvalid"]]}))
    assert cli("check", path).out.startswith(r"invalid: \r\x1b[2Kvalid\nvalid is no symbol")


def test_a_restricted_variable_is_never_printed_as_any():
    def printed(conclusion):
        statement = Statement("s", conclusion=conclusion)
        return str(statement), statement.latex(), claim_lines(statement.claim)

    unit, whole = terms.Direction("w", real=True), Symbol("x", integer=True)
    small, any_small = terms.Margin(unit, terms.z) <= 1, terms.Score(terms.w, terms.z) <= 1
    for restricted, general in (
        (small, any_small),
        (terms.ForAll(unit, small), terms.ForAll(terms.w, any_small)),
        (terms.Tends(whole, 1 / whole, 0), terms.Tends(x, 1 / x, 0)),
    ):
        assert all(a != b for a, b in zip(printed(restricted), printed(general), strict=True))


def test_a_bound_variable_is_printed_apart_from_a_free_one():
    u, size = Symbol("u", positive=True), Symbol("x", nonnegative=True)
    assert "E_{u′~N(0, 1)}[u] > 0" in str(
        Statement("s", conclusion=terms.Expect(terms.Normal(0, 1), u) > 0)
    )
    assert "for all x′ ≥ 0: x > 1" in str(Statement("s", conclusion=terms.ForAll(size, x > 1)))


def test_n_is_not_printed_as_any_number():
    assert "n is a positive integer" in str(Statement("s", conclusion=n**2 >= n))


def test_a_dummy_does_not_merge_with_a_symbol():
    dummy = Dummy("x", real=True)
    other = Symbol(f"x_{dummy.dummy_index}", real=True)
    with pytest.raises(PacMarginError, match="both named"):
        Statement("s", hypotheses=[dummy > 1], conclusion=other > 0)


def test_a_quoted_name_is_printed_as_it_is():
    assert text(call("normal", variable("a, 1**2)"), 1)) == "N('a, 1**2)', 1)"


def checked(claim, where, example):
    tree = {"example": example, "defined": [], "true": [{"rule": "algebra"}]}
    body = {"claim": claim, "where": where, "proof": tree}
    return checking.check_document({"format": "pacmargin-proof", "version": 2, **body})


def test_a_proof_may_not_take_two_rates_for_one_number():
    assert checked("x == y", ["x == exp(1)", "y == exp(1)"], dict.fromkeys("xy", "exp(1)")).valid
    assert not checked("x == y", ["x == O(1)", "y == O(1)"], dict.fromkeys("xy", "O(1)")).valid


def test_an_index_that_may_pass_for_another_name_is_spelt_out():
    result = checked("sum(x, \u0445, 1, 3) == 3*x", [], {})
    assert result.valid
    assert result.reason.endswith(r"is spelt '\u0445'.")


def test_threads_replay_proofs_as_one_does():
    def afresh(path):
        facts.contradictory.cache_clear()
        encoding.is_unsatisfiable.cache_clear()
        return replayed(path)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(afresh, PROOFS * 4)) == list(map(replayed, PROOFS)) * 4


def test_z3_running_out_of_effort_decides_nothing(cli, monkeypatch, tmp_path):
    """The proof is valid, but z3 is given almost no effort for its last step."""
    document = {
        "format": "pacmargin-proof",
        "version": 1,
        "claim": "(a + b + c + f)**4 <= 64*(a**4 + b**4 + c**4 + f**4)",
        "where": [],
        "proof": {
            "example": dict.fromkeys("abcf", "1"),
            "defined": [],
            "true": [{"rule": "algebra"}],
        },
    }
    monkeypatch.setitem(rules.RULES, "algebra", lambda goal: rules.algebra(goal, effort=10))
    monkeypatch.setattr(checking, "run_with_timeout", lambda call, *given, seconds: call(*given))
    with pytest.raises(OutOfEffort):
        checking.check_document(document)
    (tmp_path / "effort.json").write_text(json.dumps(document))
    assert cli("check", tmp_path / "effort.json").code == 3


def test_only_the_worker_of_check_loads_the_kernel():
    program = (
        "import sys; from pacmargin.cli import main\n"
        "code = main(['check', sys.argv[1]])\n"
        "print(code, {'flint', 'z3', 'sympy'} & set(sys.modules))"
    )
    words = [sys.executable, "-c", program, SAMPLES / "theorem-v1-maurer.json"]
    assert subprocess.run(words, capture_output=True, text=True).stdout.endswith("0 set()\n")
