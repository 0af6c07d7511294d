"""A bound in infinite dimension, by the kernel's limits. SymPy's `limit` is not used."""

from sympy import Expr

from pacmargin.kernel.claims import d
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.logic.analysis import limit_at_infinity
from pacmargin.runtime.errors import UndecidedError
from pacmargin.theory.conversion import to_sympy, to_term


def at_infinite_dimension(tree: Expr) -> Expr:
    """The limit as d → ∞. It raises UndecidedError if no finite one is found."""
    try:
        return to_sympy(limit_at_infinity(to_term(tree), d, []), evaluate=True)
    except Rejected:
        raise UndecidedError(f"no finite limit of {tree} was found as d → ∞") from None
