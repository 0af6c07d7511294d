"""Symbols that differ on paper stay apart, and those that look alike are one."""

import json
import subprocess
import sys
import unicodedata
from fractions import Fraction
from itertools import combinations

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmargin as pm
from pacmargin.kernel.terms import variable
from pacmargin.prover.checking import check_document
from pacmargin.runtime.errors import InputError
from pacmargin.syntax import parser
from pacmargin.syntax.grammar import read_condition, read_expression
from pacmargin.syntax.printing import text
from pacmargin.theory.texts import asked

# Each row has the ways to write one symbol, and no two rows look alike on paper.
SYMBOLS = [
    row.split()
    for row in r"""
    R \mathit{R} 𝑅 Ｒ
    \mathcal{R} ℛ R_mathcal
    \mathscr{R}
    \mathbb{R} ℝ
    \mathfrak{R} ℜ
    \mathbf{R} \textbf{R} 𝐑
    \boldsymbol{R} \bm{R} 𝑹
    \mathsf{R} 𝖱
    \mathtt{R} 𝚁
    \mathrm{R} \text{R} \operatorname{R}
    \hat{R} R̂ 𝑅̂
    \hat{\mathcal{R}} ℛ̂
    \bar{R} R̄
    \hat{w} ŵ ŵ w_hat
    R_D R_{D} 𝑅_𝐷
    R_{\mathcal{D}} R_\mathcal{D} R_𝒟
    R_{\hat{D}} R_\hat{D}
    \mathcal{R}_D ℛ_D
    R_i Rᵢ
    R_{cal}
    R' R′ Rʹ
    \phi ϕ 𝜙
    \varphi φ 𝜑
    \epsilon ϵ 𝜖
    \varepsilon ε 𝜀
    \theta θ
    \vartheta ϑ
    \varpi ϖ
    \mu μ µ 𝜇
    \boldsymbol{\mu} 𝝁
    R_\phi R_{ϕ}
    R_\varphi R_φ
    \Omega Ω Ω
    \ell ℓ
    h ℎ
    \mathcal{E} ℰ
    """.strip().splitlines()
]


def sides(left, right):
    return read_condition(f"{left} < {right}").args


def test_the_spellings_of_one_symbol_are_one_variable():
    for row in SYMBOLS:
        for pair in combinations([x for x in row if "_mathcal" not in x and x != "w_hat"], 2):
            left, right = sides(*pair)
            assert left is right, pair
            assert left.op == "variable", pair


def test_a_plain_hypothesis_names_a_typeset_symbol():
    found = asked(r"\mathcal{R} \hat{w} > 0", ["R_mathcal > 0", "w_hat > 0"])
    assert found.claim == "R_mathcal*w_hat > 0"


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.permutations(SYMBOLS), st.data())
def test_symbols_that_differ_on_paper_stay_apart_in_saved_text(rows, data):
    written = [data.draw(st.sampled_from(row)) for row in rows[:6]]
    written = [x for x in written if x not in ("R_mathcal", "w_hat")]  # these are no LaTeX
    term = read_expression(" + ".join(written))
    assert len(term.free) == len(written)
    assert parser.expression(text(term)) is term
    assert read_expression(text(term)) is term


def test_each_font_of_unicode_has_its_own_letters():
    letters = (chr(code) for code in range(0x1D400, 0x1D7CC))
    names = {}
    for letter in letters:
        words = unicodedata.name(letter, "").split()
        if words[-2:] == ["SMALL", "X"] and words[1:3] != ["SANS-SERIF", "ITALIC"]:
            names[letter] = read_expression(letter).name
    assert len(set(names.values())) == len(names) == 12
    assert names["𝑥"] == "x"


@pytest.mark.parametrize(
    "pair",
    [
        ("x_{*}", "x^*"),
        (r"x^\star", "x^*"),
        (r"\mathit{KL}", r"\mathrm{KL}"),
        ("x_{hat}", r"\hat x"),
        ("x_{i,j}", "x_{i_j}"),
        (r"x_{\mathrm{a}}", "x_a"),
        (r"x_{\mu}", "x_{mu}"),
        (r"\mathit{ab}", r"\mathrm{ab}"),
        ("μ", "mu"),
        (r"\hat R", r"\widehat R"),
        (r"\bar{x}_n", r"\overline{x}_n"),
        (r"L_{\tilde w}", r"L_{\widetilde w}"),
        ("x", "\N{CYRILLIC SMALL LETTER HA}"),
        ("\N{CYRILLIC SMALL LETTER IE}", "2"),
    ],
)
def test_spellings_that_may_be_one_symbol_or_two_are_refused(pair):
    with pytest.raises(InputError, match=r"two readings, .* as one variable.* or as two"):
        sides(*pair)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"\mathcal{R}", "R"),
        ("ℛ", r"\mathscr{R}"),
        (r"\varepsilon", r"\epsilon"),
        (r"\varepsilon", "epsilon"),
        ("φ", r"\phi"),
        (r"L_{\mathcal{D}}", "L_D"),
        ("x₁", "x1"),
    ],
)
def test_one_spelling_in_the_claim_and_another_in_a_hypothesis_is_refused(one, other):
    for claim, hypothesis in ((one, other), (other, one)):
        with pytest.raises(InputError, match="two readings"):
            asked(f"{claim} > 0", [f"{hypothesis} > 0"])
    assert len(parser.condition(asked(f"{one} > {other}", [f"{one} > 0"]).claim).free) == 2


def test_a_sympy_symbol_is_one_spelling_too():
    with pytest.raises(InputError, match="two readings"):
        asked(r"\varphi > 0", [sympy.Symbol("phi") > 0])


@pytest.mark.parametrize(
    "typed", [r"\mathbb{E} X^2", "𝔼X", r"\mathbf{P}[A]", "xˆ2", "xᵀy", "𝟙", r"\mathbf{x-y}"]
)
def test_operators_and_marks_are_no_parts_of_products_or_names(typed):
    with pytest.raises(InputError):
        read_expression(typed)


def test_a_font_changes_no_function_but_a_greek_one():
    assert read_expression(r"\mathsf{KL}(q\|p)") is parser.expression("kl(q, p)")
    assert read_expression("ﬂoor(𝑥) + 𝑙𝑛 𝑥") is parser.expression("floor(x) + log(x)")
    assert asked("n = 𝒪(n)", ["n ∈ ℕ⁺"])[:2] == ("n == O(n)", ["integer(n) and n > 0"])
    with pytest.raises(InputError, match="unknown function"):
        read_expression(r"\mathbf{\Gamma}(x)")


@pytest.mark.parametrize(
    ("claim", "where", "verdict"),
    [
        (r"\mathcal{R} - R \le \sqrt{1/n}", ["n >= 1"], "refuted"),
        (r"\sin(\phi - \varphi) = 0", [], "refuted"),
        (r"\mathcal{E} > 2", [], "refuted"),
        (r"\varpi > 3", [], "refuted"),
        ("𝜋 > 3", [], "proved"),
        (r"{\rm e}^x \ge 1 + x", [], "proved"),
        ("𝑥³ ≥ 0", ["x > 0"], "proved"),
        ("\N{MICRO SIGN} > 0", ["μ > 0"], "proved"),
        ("e > 3", [], "refuted"),
        ("e^2 >= 0", [], "proved"),
        ("e > 2", ["e > 3"], "proved"),
        ("xy + x^2 >= xy - y^2", [], "proved"),
        ("xy > x^2 + y^2", [], "refuted"),
        ("eta*t <= a", ["eta <= 1", "0 <= t <= a"], "proved"),
    ],
)
def test_the_verdict_is_about_what_the_paper_shows(claim, where, verdict):
    assert pm.prove(claim, where, timeout=60).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "where", "first", "second"),
    [
        ("e > 2", [], "refuted: e > 2", "proved: E > 2"),
        ("xy <= (x^2+y^2)/2", [], "refuted: xy <=", "proved: x*y <="),
        ("𝑥𝑦 = 𝑦𝑥", [], "refuted: xy == yx", "proved: x*y == y*x"),
        ("ax^2 >= 0", ["x > 0"], "proved: ax^2", "refuted: a*x**2"),
        (r"\mathbf{ab} = 𝐚𝐛", [], "refuted: ab_mathbf", "proved: a_mathbf*b_mathbf =="),
        ("ex > x", ["x > 0"], "refuted: ex > x", "proved: E*x > x"),
        ("1/xy > 0", ["x, y, xy > 0"], "proved: 1/xy", "needs brackets"),
        ("sinx <= 1", [], "refuted: sinx <= 1", "as sin x (proved: sin(x) <= 1"),
        ("xlogx >= -1", ["x > 0"], "refuted: xlogx", "proved: x*log(x) >= -1"),
        ("lnp < p", ["p > 0"], "refuted: lnp < p", "proved: log(p) < p"),
        ("n > 0", ["n in N"], "N with 0 (refuted", "without 0 (proved"),
        ("1/x > 0", ["x ∈ ℝ₊"], "R_+ with 0 (unknown", "write R_{>=0} or R_{>0}"),
        ("x^2 in R_+", [], "proved: x**2 >= 0", "refuted: x**2 > 0"),
        ("xn > 0", ["n in N", "x > 0", "xn > -1"], "refuted: xn > 0", "proved: x*n > 0"),
    ],
)
def test_a_word_whose_reading_decides_the_verdict_is_refused(claim, where, first, second):
    with pytest.raises(InputError, match="two readings") as caught:
        pm.prove(claim, where, timeout=60)
    assert first in str(caught.value)
    assert second in str(caught.value)


@pytest.mark.parametrize(
    ("claim", "where", "verdict"),
    [
        ("n^2 >= n", "n in N", "proved"),
        ("n < 5", "n in N", "refuted"),
        ("n > 0", "n in N_{>0}", "proved"),
        ("n > 0", "n in N_{>=0}", "refuted"),
        (r"\widehat R \le 1", "R_hat < 1", "proved"),
        ("cost + logp > 0", "cost, logp > 0", "proved"),
    ],
)
def test_a_verdict_that_holds_under_each_reading_is_given(claim, where, verdict):
    assert pm.prove(claim, where, timeout=60).verdict == verdict


def test_a_proof_in_typeset_names_is_saved_and_checked(tmp_path):
    decision = pm.prove(r"\mathcal{R}^2 + R^2 + \varepsilon^2 + ϵ^2 \ge 2\mathcal{R}R")
    decision.save(tmp_path / "proof.json")
    assert "R_mathcal" in decision.claim
    assert check_document(json.loads((tmp_path / "proof.json").read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (r"\varepsilon", "epsilon"),
        ("ε", "epsilon"),
        (r"\epsilon", "ε"),
        ("μ", "\N{MICRO SIGN}"),
        ("𝑥", "x"),
        ("ŵ", "ŵ"),
        ("ℛ", "ℛ"),
        (r"\mathcal{R}", "R_mathcal"),
    ],
)
def test_a_value_serves_the_one_symbol_that_it_can_name(typed, name):
    assert read_expression(typed, {name}) is variable(name)
    assert pm.enclose(f"{typed}/4", {name: 1}).upper == Fraction(1, 4)


@pytest.mark.parametrize(
    ("typed", "name"), [("ε - ϵ", "epsilon"), (r"\mathcal{R} - R", "R"), (r"\mathcal{R}", "R")]
)
def test_a_value_never_serves_another_symbol(typed, name):
    with pytest.raises(InputError):
        pm.enclose(typed, {name: 1})


def test_text_becomes_terms_without_sympy():
    program = (
        "import sys; from pacmargin.syntax.grammar import read_as, read_condition;"
        "read_as('2x'); read_condition('x > 0'); assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
