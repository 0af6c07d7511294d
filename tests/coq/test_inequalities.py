import pytest

from pacmargin import prove
from pacmargin.prover.calculus.real_lemmas import prove_real_lemma, question
from pacmargin.prover.coq.inequalities import of_claim
from pacmargin.prover.coq.syntax import NotExportable
from pacmargin.syntax.printing import text
from pacmargin.theory.catalogue import everything
from pacmargin.theory.steps import RealInequality

TRUE = [
    ("exp(t*x) <= 1 - x + x*exp(t)", "0 <= x <= 1"),
    ("(1 + 1/x)**x < E", "x > 0"),
    ("(exp(x) - exp(-x))/(2*x) >= 1", "x != 0"),
    ("kl_inv(q, c) <= q + sqrt(c/2)", "0 <= q <= 1", "c >= 0"),
    ("p <= q + sqrt(c/2)", "kl(q, p) <= c", "0 < p < 1", "0 < q < 1", "c >= 0"),
    ("n**2 >= n", "integer(n)"),
    ("x**(1/3) <= (x + 2)/3", "x >= 0"),
    ("b**x <= 1", "0 <= b <= 1", "x >= 0"),
    ("x > 0", "x**y > 2", "x >= 0", "y >= 0"),
    ("log(1 + exp(-x)) >= max(0, -x)",),
    ("log2(x) <= (x - 1)/log(2)", "x > 0"),
    ("tanh(x) <= x", "x >= 0"),
    ("exp(PI) > PI + R - R + fun**2 - fun**2",),
    ("exp(pi) > pi**E",),
]
FALSE = [
    ("log(1 + x) < x", "x > -1"),
    ("sqrt(x**2) == x",),
    ("exp(x) != 3",),
    ("kl_inv(q, c) <= q + sqrt(c/3)", "0 < q < 1", "c > 0"),
    ("x*Phibar(x) <= 0.16",),
    ("2**n > n**2", "integer(n)", "n >= 1"),
    ("1 < 0",),
]


def test_every_real_lemma_under_the_catalogue_is_rechecked(complaint):
    def exported(lemma):
        claim, where = question(lemma)
        return of_claim(text(claim), list(map(text, where)), prove_real_lemma(lemma)[1]).files()

    lemmas = [s for s in everything().values() if isinstance(s.proof, RealInequality)]
    refused = ["xi-by-stirling", "roots-below-count", "roots-below-angle", "atan-below-right-angle"]
    assert complaint([exported(s) for s in lemmas if s.id not in refused]) == ""
    for id in refused:  # library/Xi.v has a proof of its own that ξ(n) ≤ 2√n
        with pytest.raises(NotExportable, match=r"sum|atan"):
            exported(everything()[id])


@pytest.mark.parametrize(("claims", "verdict"), [(TRUE, "proved"), (FALSE, "refuted")])
def test_verdicts_are_rechecked(complaint, exported, claims, verdict):
    decisions = [prove(claim, where, timeout=60) for claim, *where in claims]
    assert {decision.verdict for decision in decisions} == {verdict}
    assert complaint(list(map(exported, decisions))) == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [("<= x.", "<= x / 2."), ("  x > - 1 ->\n", ""), ("x > - 1", "x >= - 1")],
    ids=["false claim", "dropped hypothesis", "undefined at an end"],
)
def test_coq_rejects_a_spoilt_theorem(complaint, exported, old, new):
    sources = exported(prove("log(1 + x) <= x", ["x > -1"], timeout=60))
    assert old in sources["Claim"]
    assert "Error" in complaint([sources | {"Claim": sources["Claim"].replace(old, new)}])


def test_coq_rejects_a_claim_that_is_made_false_in_the_proof_too(complaint, exported):
    sources = exported(prove("exp(x) >= 1 + x", timeout=60))
    spoilt = {name: text.replace("exp", "cos") for name, text in sources.items()}
    assert "Error" in complaint([spoilt])
