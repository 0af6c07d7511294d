"""`audit`, from the command line and from Python."""

import math
import re
from fractions import Fraction
from pathlib import Path

import pytest

import pacmargin as pm
from pacmargin.runtime.errors import InputError

MANUAL = (Path(__file__).parents[3] / "docs" / "audit.md").read_text(encoding="utf-8")
PAPER = re.search(r"```latex\n(.*?)```", MANUAL, re.DOTALL)[1]
SLOW = ("--timeout", 120)
TRUE, FALSE, UNDEFINED, GARBLED = "x^2 \\ge 0", "x^2 > 0", "x/x = 1", "\\nabla f = 0"


@pytest.fixture
def paper(tmp_path):
    def write(*parts):
        text = "".join(x if "\n" in x else f"% pacmargin: prove\n\\[{x}\\]\n" for x in parts)
        (tmp_path / "paper.tex").write_text(text, encoding="utf-8")
        return tmp_path / "paper.tex"

    return write


def test_the_planted_slip_is_found_at_its_link(cli, paper):
    run = cli("audit", paper(PAPER), "--json", "--jobs", 2, *SLOW)
    assert (run.code, run.json["verdict"], run.json["unmarked"]) == (1, "refuted", 1)
    found = [(x["label"], x["line"], x["verdict"], x["link"]) for x in run.json["claims"]]
    assert found == [("eq:clean", 11, "proved", None), ("eq:loss", 17, "refuted", 3)]
    slip = run.json["claims"][1]
    assert [x["verdict"] for x in slip["links"]] == ["proved", "proved", "refuted"]
    eps = Fraction(slip["witness"]["varepsilon"])
    assert 0 < eps <= 0.5
    assert eps / (1 - eps) > eps + eps**2 > -math.log1p(-eps)


def test_the_mended_paper_passes(paper):
    assert pm.audit(paper(PAPER.replace(r"+ \eps^2", r"+ 2\eps^2")), timeout=120)


@pytest.mark.parametrize(
    ("formulas", "code", "summary"),
    [
        ([TRUE], 0, "1 proved"),
        ([UNDEFINED, TRUE], 3, "1 proved, 1 unknown"),
        ([GARBLED, UNDEFINED], 2, "1 unknown, 1 unreadable"),
        ([GARBLED, FALSE], 1, "1 unreadable, 1 refuted"),
    ],
)
def test_the_gravest_verdict_gives_the_exit_code(cli, paper, formulas, code, summary):
    run = cli("audit", path := paper(*formulas), *SLOW)
    *lines, last = run.out.splitlines()
    assert (run.code, last) == (code, f"{summary}; 0 not marked")
    assert [x.split(": ")[0] for x in lines] == [
        f"{path}:{2 * i + 2}" for i in range(len(formulas))
    ]


def test_an_unknown_link_hides_no_refuted_one(paper):
    (claim,) = pm.audit(paper("x/x = 1 > 2"), timeout=120).claims
    assert (claim.verdict, claim.link) == ("refuted", 1)
    assert "link 2, 1 > 2" in str(claim)


def test_a_variable_that_no_assumption_reached_is_pointed_out(paper):
    (claim,) = pm.audit(paper("% pacmargin: assume eps > 0\n", r"\epsilon > 0"), timeout=120).claims
    assert claim.reason.endswith("no hypothesis bounds epsilon")


def test_a_paper_without_marks_is_listed_and_passes_no_assertion(cli, paper):
    path = paper(f"\\[{FALSE}\\] \\[{GARBLED}\\] $x$\n")
    run = cli("audit", path, "--list")
    assert [x.split(": ")[1] for x in run.out.splitlines()[:2]] == ["readable", "unreadable"]
    assert (run.code, run.out.splitlines()[2].endswith("2 not marked")) == (0, True)
    assert not pm.audit(path)


def test_bad_arguments_are_named(cli, paper, tmp_path):
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.5\n" + bytes(range(256)) * 9)
    (tmp_path / "blank.tex").touch()
    causes = {"none.tex": "No such", "": "directory", "paper.pdf": "not text", "blank.tex": "empty"}
    for name, cause in causes.items():
        run = cli("audit", tmp_path / name)
        assert (run.code, cause in run.err) == (2, True), run.err
    for option in ({"path": 3}, {"timeout": -1}, {"jobs": 0}):
        with pytest.raises(InputError, match=next(iter(option))):
            pm.audit(**{"path": paper(TRUE)} | option)


@pytest.mark.parametrize(
    "display",
    [r"|x| = x && \text{since } x > 0", r"|x| = x \tag{$x>0$}", r"|x| = \underbrace{x}_{>0}"],
)
def test_a_link_that_may_rest_on_an_aside_is_not_refuted(paper, display):
    (claim,) = pm.audit(paper(display), timeout=120).claims
    assert (claim.verdict, claim.witness, len(claim.asides)) == ("unknown", None, 1)
    assert pm.audit(paper("% pacmargin: assume x > 0\n", display), timeout=120)


def test_a_letter_that_is_read_as_our_function_is_explained(paper):
    (claim,) = pm.audit(paper(r"\Phi(x) \le 1"), timeout=120).claims
    assert "proved: Phi(x) <= 1; Phi is read as the standard normal" in str(claim)


@pytest.mark.parametrize(
    ("definition", "claim"),
    [
        (r"$\Phi(x) := 2$", r"\Phi(x) \le 1"),
        (r"$\Phi(x) := 2$", r"\bar\Phi(x) \le 1"),
        (r"$\Phi(x) := 2$", r"x < 0 \text{ for } \Phi(x) < 1/2"),
        (r"\def\pot{\Phi} \[\pot\left(x, t\right) \coloneqq x\]", r"\Phi(x) \le 1"),
        (r"\begin{align*} \xi(n) &= n^2 \end{align*}", r"\xi(1) = 2"),
        (r"\begin{align} &\xi(f(g(n))) \nonumber \\ &\quad = n \end{align}", r"\xi(1) = 2"),
        (r"$\xi(n+1) = 2\xi(n)$", r"\xi(1) = 2"),
        (r"\[ \Gamma(t) \stackrel{\text{def}}{=} t \]", r"\Gamma(1) = 1"),
        (r"$t^2 =: \Gamma(t)$", r"\Gamma(1) = 1"),
        (r"$Γ \colon A \to B$", r"\Gamma(1) = 1"),
        ("", r"\xi(n) = n^2 \le \xi(n) + 1"),
    ],
)
def test_a_letter_that_the_paper_defines_is_not_our_function(paper, definition, claim):
    for parts in ([definition + "\n", claim], [claim, definition + "\n"]):
        (found,) = pm.audit(paper(*parts)).claims
        assert (found.verdict, "seems to define its own" in found.reason) == ("unreadable", True)


def test_a_bound_is_not_decided_with_our_function_for_the_papers(paper):
    bound = r"""% pacmargin: decide
\[ \mathrm{kl}(\hat L(Q) \| L(Q)) \le \frac{\mathrm{KL}(Q\|P) + \ln(\xi(n)/\delta)}{n} \]
where $\xi(n) = 1$.
"""
    assert "seems to define its own xi" in pm.audit(paper(bound)).claims[0].reason
    assert pm.audit(paper("% pacmargin: let xi = \\xi\n", bound), timeout=120)
    scaled = r"\[ L(Q) \le \hat L(Q) + \xi/(2n) + \mathrm{KL}(Q\|P) + \delta \]"
    found = pm.audit(paper(f"$\\xi = 1$\n% pacmargin: decide where \\xi > 0\n{scaled}"), timeout=1)
    assert found.claims[0].verdict != "unreadable"


@pytest.mark.parametrize(
    "parts",
    [
        ("$\\Phi(x) := P(Z < x)$\n% pacmargin: let Phi = \\Phi\n", r"\Phi(x) \le 1"),
        ("$\\Phi(x) := x$\n% pacmargin: let y = \\Phi(x)\n", r"\Phi(x)^2 \ge 0"),
        ("$\\Phi_t(x) := x$, $\\xi(n) = 1$, $\\Phi(x) \\le 2$\n", r"\Phi(x) \le 1"),
        (r"\Phi(x) = 1 - \Phi(-x)", r"\Gamma(1) = 1"),
    ],
)
def test_a_letter_keeps_its_verdict_where_no_definition_bears_on_it(paper, parts):
    assert pm.audit(paper(*parts), timeout=120)


def test_a_bound_is_decided_in_the_papers_notation(paper):
    found = pm.audit(
        paper(
            r"""\newcommand\risk{\mathcal{E}(Q)} \newcommand\KL{\mathrm{KL}(Q\|P)}
% pacmargin: let er_D = \risk
% pacmargin: decide
\[ \risk \le \hat L(Q) + \sqrt{\frac{\KL + \ln(2\sqrt{n}/\delta)}{2n}} \]
% pacmargin: decide uniform \lambda where 0 < \lambda < 2
\begin{equation}\label{eq:slip}
\risk \le \hat L(Q) + \frac{\KL + \ln(1/\delta)}{\lambda n}.
\end{equation}
% pacmargin: decide
\[ \risk \le \nabla f \]
"""
        ),
        timeout=120,
    )
    assert [x.verdict for x in found.claims] == ["proved", "refuted", "unreadable"]
    assert "it follows from pb-hoeffding" in found.claims[0].reason
    assert found.claims[1].label == "eq:slip"
    assert "λ" in found.claims[1].claim


def test_a_hypothesis_that_only_tex_can_place_gives_no_verdict(paper):
    found = pm.audit(paper("\\ifdraft\n% pacmargin: assume x > 0\n\\fi\n", FALSE), timeout=120)
    assert [x.verdict for x in found.claims] == ["unreadable", "unknown"]


@pytest.mark.parametrize(
    ("preamble", "claim"),
    [
        (r"\providecommand\pi{2} \providecommand\three{3}", r"\pi > \three"),
        (r"\AtBeginDocument{\def\c{4}} \def\c{2} \begin{document}", r"\c > 3"),
    ],
)
def test_a_definition_counts_when_tex_would_make_it(paper, preamble, claim):
    assert pm.audit(paper(preamble + "\n", claim), timeout=120).verdict == "proved"
