"""The LaTeX documents, compiled."""

import os
import re
import shutil
import subprocess

import pytest
import sympy

from pacmargin import prove, verify
from pacmargin.theory import CATALOGUE, Arith, Statement


def faults(source, folder):
    """What TeX complains of: errors, and lines that run past the margin."""
    if not shutil.which("pdflatex") and not os.environ.get("PACMARGIN_REQUIRE_TEX"):
        pytest.skip("pdflatex is not installed")
    (folder / "proof.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-draftmode", "-no-shell-escape", "proof.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = (folder / "proof.log").read_text(encoding="latin-1")
    return re.findall(r"^(?:!|Overfull \\hbox|Missing character).*", log, re.MULTILINE)


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_appendix_compiles_within_its_margins(name, tmp_path):
    source = verify(name).latex()
    assert faults(source, tmp_path) == []
    assert set(re.findall(r"\\ref\{(\w+)", source)) <= set(re.findall(r"\\label\{(\w+)", source))


def test_a_users_own_words_and_names_compile(tmp_path):
    a = sympy.Symbol("rate_of_50%", real=True)
    words = r"Costs $5 & 10% of \oops{#1}_x^2 ~ μ² ≤ Φ̄ 中"
    step = Arith(a**2 + 1 >= 2 * a, why=words)
    lemma = Statement("my_lemma #1", conclusion=step.claim, proof=step, title=words)
    mine = Statement("mine", conclusion=a**2 + 2 > 2 * a, proof=lemma.at(), note=words)
    assert faults(verify(mine).latex(), tmp_path) == []
    unproved = Statement("wrong", conclusion=a > 1, proof=())
    assert "Not proved" in verify(unproved).latex()
    assert faults(verify(unproved).latex(), tmp_path) == []


def test_the_proof_of_an_inequality_compiles_and_a_fault_would_show(tmp_path):
    page = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}%s\end{document}"
    proof = prove("d/2*log(1 + mu**2/d) <= mu**2/2", ["d >= 1", "mu > 0"], timeout=60).latex()
    assert faults(page % proof, tmp_path) == []
    assert len(faults(page % rf"\oops\mbox{{{'m' * 200}}}", tmp_path)) == 2


def test_names_in_every_font_compile(tmp_path):
    names = "R_mathscr R_mathcal_hat_n L_D_mathbb w_mathbf_star x_star_prime varGamma ϑ sin"
    total = sum(x**2 for x in sympy.symbols(names, real=True))
    step = Arith(sympy.Ge(total + 1, 0, evaluate=False))
    statement = Statement("fonts", conclusion=step.claim, proof=step)
    assert faults(verify(statement).latex(), tmp_path) == []


@pytest.mark.parametrize(
    ("claim", "where", "code"),
    [
        ("er_D <= er_S + sqrt((KL + log(n/delta))/(2*(n - 1)))", "n >= 2", 0),
        ("abs(er_D - er_S) <= (KL + log(2/delta))/(t*n) + t/2*(er_S + er_D)", "t > 0", 0),
        (
            "er_D <= er_S + inf(t/(8*n) + E*(KL + log((1 + log(n))/delta))/t, t, 1 <= t <= n)",
            "n >= 1",
            0,
        ),
        ("er_D <= er_S + sqrt((KL/2 + log(2*sqrt(n)/delta))/(2*n))", "n >= 2", 1),
        ("kl(er_S, er_D) <= (mu^2/4 + log((n + 1)/delta))/n", "n >= 2", 1),
    ],
)
def test_what_decide_prints_compiles(claim, where, code, cli, tmp_path):
    run = cli("decide", claim, "--where", where, "--latex", "--timeout", 300)
    assert (run.code, faults(run.out, tmp_path)) == (code, [])
