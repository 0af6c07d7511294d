"""The one renderer: the kernel's terms as a mathematician writes them.

`tidying` orders a term, `names` abbreviates it and `formulas` prints it. `prose` sets formulas in
sentences, for the terminal, Jupyter and LaTeX; the report makes its HTML from the same sentences.
"""

from sympy import Basic

from pacmargin.theory.conversion import to_term
from pacmargin.theory.notation.formulas import TYPED
from pacmargin.theory.notation.tidying import arranged
from pacmargin.theory.terms import is_plain


def text(formula: Basic) -> str:
    """A formula as users type it, for messages and for JSON."""
    return TYPED(arranged(to_term(formula, ranges=not is_plain(formula))))
