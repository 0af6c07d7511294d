"""The kernel's axioms and definitions as statements, for proofs to use and readers to see."""

from pacmargin.kernel.axioms import FACTS
from pacmargin.kernel.claims import FINITE_DIMENSION
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Axiom


def _statement(name: str) -> Statement:
    title, source, (hypotheses, conclusion, failure, _) = FACTS[name]
    return Statement(
        name,
        title=title,
        source=source,
        hypotheses=[to_sympy(h, evaluate=True) for h in hypotheses if h is not FINITE_DIMENSION],
        conclusion=to_sympy(conclusion, evaluate=True),
        failure=None if failure is None else to_sympy(failure),
        proof=Axiom(),
    )


axiom = {name: _statement(name) for name in FACTS}
