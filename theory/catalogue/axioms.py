"""The kernel's axioms and definitions as statements, for proofs to use and readers to see."""

from pacmargin.kernel.axioms import FACTS
from pacmargin.kernel.claims import FINITE_DIMENSION
from pacmargin.syntax.notation.prose import Math
from pacmargin.theory.catalogue.on_demand import OnDemand
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Axiom


def _statement(name: str) -> Statement:
    title, source, (hypotheses, conclusion, failure, uniform) = FACTS[name]
    return Statement(
        name,
        title=title,
        source=source,
        hypotheses=[to_sympy(h, evaluate=True) for h in hypotheses if h is not FINITE_DIMENSION],
        conclusion=to_sympy(conclusion, evaluate=True),
        failure=None if failure is None else to_sympy(failure),
        uniform=list(map(to_sympy, uniform)),
        proof=Axiom(),
    )


axiom = OnDemand(FACTS, _statement)

# The axioms that are part of a rule or of a scenario have no claim, so these only describe them.
DESCRIPTIONS = {
    "expectation": Math(
        "X ≤ Y ⇒ E[X] ≤ E[Y], and E[a·X + Y] = a·E[X] + E[Y]",
        r"X\leq Y\;\Rightarrow\;\mathrm{E}[X]\leq\mathrm{E}[Y],\quad"
        r"\mathrm{E}[aX+Y]=a\,\mathrm{E}[X]+\mathrm{E}[Y]",
    ),
    "union": Math(
        "P[A₁ or A₂ or …] ≤ P[A₁] + P[A₂] + …",
        r"\mathrm{P}[A_1\text{ or }A_2\text{ or }\ldots]\leq\sum_i\mathrm{P}[A_i]",
    ),
    "binomial": Math(
        "P[k heads in n tosses] = binomial(n, k)·p^k·(1 − p)^(n − k)",
        r"\mathrm{P}[k\text{ heads in }n\text{ tosses}]=\binom{n}{k}p^k(1-p)^{n-k}",
    ),
    "mcdiarmid": Math(
        "P[|f(S) − E[f(S)]| ≥ t] ≤ 2·exp(−2t²/n) if one example moves f by at most 1",
        r"\mathrm{P}[|f(S)-\mathrm{E}[f(S)]|\geq t]\leq 2\mathrm{e}^{-2t^2/n}"
        r"\text{ if one example moves }f\text{ by at most }1",
    ),
}
