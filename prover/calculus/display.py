"""The kernel's terms and refusals, as a reader sees them."""

from contextlib import suppress

from sympy import Basic

from pacmargin.kernel.errors import NotShown
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.terms import Term
from pacmargin.runtime.errors import InputError
from pacmargin.theory import notation
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.numbers import refuse_huge_constants


def tidied(term: Term) -> Basic:
    """SymPy's shorter form of a term, if the kernel agrees that it is the same."""
    with suppress(InputError, TypeError, ValueError):
        refuse_huge_constants(term)
        if normal(to_term(tree := to_sympy(term, evaluate=True))) == normal(term):
            return tree
    return to_sympy(term)


def text(term: Term) -> str:
    return notation.text(tidied(term))


def explained(error: Exception) -> str:
    if not isinstance(error, NotShown):
        return str(error)
    effort = "; z3 ran out of effort, so try smaller steps" if error.gave_up else ""
    return f"{error.role} is not shown: {text(error.formula)}{effort}"
