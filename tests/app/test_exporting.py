"""What the export says and does, as far as that needs no Coq. tests/coq has the rest."""

import json
import math
import os
import shutil
import subprocess
import sys
import time

import pytest
from sympy import Rational

from pacmargin import certify_margins, enclose, export_coq, prove, statement
from pacmargin.prover.coq import inequalities, lemmas
from pacmargin.prover.coq.statements import readable, theorem
from pacmargin.prover.coq.syntax import NotExportable
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.parser import condition
from pacmargin.theory import S, Statement, error, gibbs_error

posix_only = pytest.mark.skipif(os.name != "posix", reason="it has a shell script for coqc")


@pytest.mark.parametrize(
    ("claim", "where", "expected"),
    [
        ("x/x == 1", ["x > 0"], r"x > 0 -> x <> 0 /\ x / x = 1"),
        ("0*log(x) == 0", [], r"0 < x /\ 0 * ln x = 0"),
        ("sqrt(x)**2 == x", [], r"0 <= x /\ (sqrt x) ^ 2 = x"),
        ("x**(-2) > 0", [], r"x ^ 2 <> 0 /\ 1 / x ^ 2 > 0"),
        ("x**(1/3) >= 0", [], r"0 <= x /\ power x (1 / 3) >= 0"),
        ("x**(-1/2) > 0", [], r"0 < x /\ power x (- (1 / 2)) > 0"),
        ("x**y > 0", [], r"power_defined x y /\ power x y > 0"),
        ("1/0 > 1", [], r"0 <> 0 /\ 1 / 0 > 1"),
        ("-x**2 <= (-x)**2", [], "- x ^ 2 <= (- x) ^ 2"),
        ("a - (b - c) == a/(b/c)", [], r"c <> 0 /\ b / c <> 0 /\ a - (b - c) = a / (b / c)"),
        ("kl(q, p) >= 0", [], r"kl_defined q p /\ kl q p >= 0"),
        ("x > 1", ["log(x) > 0"], "0 < x -> ln x > 0 -> x > 1"),
        ("c >= 0", ["kl(q, p) <= c"], "kl_defined q p -> kl q p <= c -> c >= 0"),
        # These hypotheses hold at points where Coq's functions are undefined: x = -2, and p = 0.
        ("x > 0", ["x**n > 1"], r"power_defined x n /\ (power x n > 1 -> x > 0)"),
        (
            "p > 0",
            ["kl(q, p) > 1"],
            r"0 <= q -> q <= 1 -> 0 <= p -> p <= 1 -> kl_defined q p /\ (kl q p > 1 -> p > 0)",
        ),
        ("PI > pi + R", [], "PI' > PI + R'"),
    ],
)
def test_the_theorem_says_what_was_typed_and_that_it_is_defined(claim, where, expected):
    assert str(theorem(condition(claim), list(map(condition, where)), readable)) == expected


@pytest.fixture
def fake_coqc(tmp_path, monkeypatch):
    def install(script):
        path = tmp_path / "coqc"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def test_without_coq_the_folder_is_written_and_the_way_to_install_it_is_given(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("prove", "x**2 > 0", "--coq", str(tmp_path / "out"), "--json")
    assert (result.code, json.loads(result.out)["verdict"]) == (1, "refuted")
    assert "apt-get install" in result.err
    assert "re-checked" not in result.err
    assert "exists x : R,\n  x = 0 /\\\n  ~ (x ^ 2 > 0)." in (tmp_path / "out/Claim.v").read_text()


@posix_only
def test_a_rejection_by_coq_is_undecided(cli, tmp_path, fake_coqc):
    fake_coqc("echo 'Error: no'; exit 1")
    result = cli("eval", "1/3", "--coq", str(tmp_path / "out"))
    assert result.code == 3
    assert "Error: no" in result.err
    assert "re-checked" not in result.out


@posix_only
def test_rocq_needs_no_coqc(tmp_path, monkeypatch):
    (rocq := tmp_path / "rocq").write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/calls\n')
    rocq.chmod(0o755)
    make = shutil.which("make")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert export_coq(enclose("1/3"), tmp_path / "out").checked
    assert (tmp_path / "calls").read_text().split() == ["compile"] * 3
    if make:
        subprocess.run([make, "-C", tmp_path / "out"], check=True, capture_output=True)
        assert (tmp_path / "calls").read_text().split() == ["compile"] * 6


def waited_for(test):
    deadline = time.monotonic() + 60
    while not test() and time.monotonic() < deadline:
        time.sleep(0.05)
    return test()


def has_ended(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return True
    return False


@posix_only
def test_coq_is_stopped_at_the_time_limit(cli, tmp_path, fake_coqc):
    fake_coqc(f"echo $$ > {tmp_path}/pid; exec sleep 300")
    result = cli("eval", "1/3", "--coq", str(tmp_path / "out"), "--coq-timeout", "2")
    assert result.code == 3
    assert "did not finish in 2 s" in result.err
    assert has_ended(tmp_path / "pid")


@posix_only
def test_coq_does_not_outlive_a_killed_command(tmp_path, fake_coqc):
    fake_coqc(f"echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 300")
    code = "from pacmargin.prover.coq.running import *; check(Path(), {'Claim': ''}, 300)"
    with subprocess.Popen([sys.executable, "-c", code]) as command:
        assert waited_for((tmp_path / "pid").exists)
        command.kill()
    assert waited_for(lambda: has_ended(tmp_path / "pid"))


def test_a_folder_with_other_files_is_left_alone(cli, tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    assert cli("prove", "x**2 >= 0", "--coq", str(tmp_path)).code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_earlier_export_is_replaced_whole(tmp_path):
    export_coq(enclose("Phibar(1) + xi(3)"), tmp_path, check=False)
    (tmp_path / "Claim.vo").touch()
    export_coq(enclose("1/3"), tmp_path, check=False)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"Makefile", "Definitions.v", "Proof.v", "Claim.v"}


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("eval", "Gamma(1/3)"), "Gamma"),
        (("prove", "floor(x) <= x"), "floor"),
        (("prove", "x == O(x**2)", "--where", "x >= 1"), "function O"),
    ],
)
def test_what_cannot_be_exported_is_named(cli, tmp_path, arguments, name):
    result = cli(*arguments, "--coq", str(tmp_path / "out"))
    assert result.code == 3
    assert name in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("extra", "names", "means"),
    [
        (error(S, Rational(1, 4)), {}, "er_S1, er_S2"),
        (0, {"gibbs_S": gibbs_error(S)}, "gibbs_S"),
    ],
    ids=["several", "renamed"],
)
def test_an_own_bound_with_other_sample_means_is_refused_by_name(tmp_path, extra, names, means):
    ours = statement("jw-eq-7-repaired-for-classifier")
    own = Statement(
        "own",
        conclusion=ours.conclusion.lhs <= ours.conclusion.rhs + extra,
        hypotheses=ours.hypotheses,
        failure=ours.failure,
        uniform=ours.uniform,
        names=names,
        proof=ours.at(),
    )
    certificate = certify_margins([0.5] * 390 + [-0.1] * 10, math.inf, method=own)
    with pytest.raises(NotExportable, match=f"one sample mean is er_S .*, not {means}$"):
        export_coq(certificate, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_saved_proof_is_exported_as_the_one_that_was_found(cli, monkeypatch, tmp_path):
    decision = prove("log(1 + x) <= x", ["x > -1"], timeout=60)
    decision.save(tmp_path / "proof.json")
    export_coq(decision, tmp_path / "found", check=False)
    monkeypatch.setenv("PATH", "")
    assert cli("check", tmp_path / "proof.json", "--coq", tmp_path / "saved").code == 0
    found, saved = ((tmp_path / x / "Claim.v").read_text() for x in ("found", "saved"))
    assert saved == found


def test_only_results_are_exported(tmp_path):
    for result in ("x > 0", prove("1/x > 0")):
        with pytest.raises(InputError):
            export_coq(result, tmp_path)


def test_the_search_avoids_a_step_that_cannot_be_exported(monkeypatch):
    decision = prove("exp(-x) <= 1 - x/2", ["0 <= x <= 1"], timeout=60)
    parts = decision.claim, decision.where, decision._tree
    assert "monotone" in inequalities.of_claim(*parts).proof
    monkeypatch.delattr(lemmas._RuleProofs, "by_monotone")
    assert "monotone" not in inequalities.of_claim(*parts).proof
    monkeypatch.setattr(inequalities, "SEARCH_SECONDS", 0)
    with pytest.raises(NotExportable, match="monotone"):
        inequalities.of_claim(*parts)


def test_a_refusal_names_a_variable_as_it_was_typed(monkeypatch):
    decision = prove("exp(v_0) >= 1 + v_0", timeout=60)
    monkeypatch.delattr(lemmas._RuleProofs, "by_monotone")
    monkeypatch.setattr(inequalities, "SEARCH_SECONDS", 0)
    with pytest.raises(NotExportable, match=r"exp\(v_0\)"):
        inequalities.of_claim(decision.claim, decision.where, decision._tree)
