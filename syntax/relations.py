"""The sides of an inequality, whichever way round it is written."""

from pacmargin.kernel.terms import Term


def low_and_high(formula: Term) -> tuple[Term, Term] | None:
    """The smaller and the larger side, if it is an inequality."""
    if formula.op not in ("<", "<=", ">", ">="):
        return None
    left, right = formula.args
    return (left, right) if "<" in formula.op else (right, left)
