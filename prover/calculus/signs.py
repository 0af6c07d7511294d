"""Confirms what SymPy believes of a term's sign, before SymPy may simplify by it.

Its beliefs about sums and about irrational constants are sometimes wrong. Those about a product
or a power follow from its beliefs about the parts. SymPy takes all terms to be finite, so
the signs are confirmed for that case, and the rules keep infinite terms from it in other ways.
"""

from functools import lru_cache

from sympy import Basic, Expr, Ge, Gt, Le, Lt, Ne, oo, preorder_traversal

from pacmargin.numerics.refinement import decide
from pacmargin.prover.calculus.arithmetic import follows
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.forms import may_be_infinite
from pacmargin.theory.notation import text
from pacmargin.theory.terms import Term

_BELIEFS = {
    "is_extended_positive": Gt,
    "is_extended_negative": Lt,
    "is_extended_nonnegative": Ge,
    "is_extended_nonpositive": Le,
    "is_extended_nonzero": Ne,
}


@lru_cache(maxsize=20_000)
def confirm_signs(term: Basic) -> None:
    """Raises Unjustified unless every sign that SymPy gives to a part of `term` is right."""
    for part in term.args:
        confirm_signs(part)
    if term.is_Atom or isinstance(term, Term) or not isinstance(term, Expr):
        return
    if term.is_Mul or term.is_Pow:
        return
    # Taking an absolute value asks about a sum's negation too.
    for signed in (term, -term) if term.is_Add else (term,):
        _confirm(signed)


def _confirm(term: Expr) -> None:
    held = [name for name in _BELIEFS if getattr(term, name)]
    # A strict sign implies the other beliefs that go with it.
    for name in held[:1] if held[:1] and _BELIEFS[held[0]] in (Gt, Lt) else held:
        if term.is_Add and name != "is_extended_nonzero" and _is_evident(term, name):
            continue
        belief = _BELIEFS[name](term, 0, evaluate=False)
        if not (decide(belief) if term.is_number else follows(belief, _finite_parts(term))):
            raise Unjustified(f"SymPy takes it that {text(belief)}, which is not confirmed")


def _finite_parts(term: Expr) -> list[Basic]:
    wild = dict.fromkeys(filter(may_be_infinite, preorder_traversal(term)))
    return [Lt(part, oo, evaluate=False) for part in wild]


def _is_evident(total: Expr, belief: str) -> bool:
    side = "nonnegative" if _BELIEFS[belief] in (Gt, Ge) else "nonpositive"
    one_sided = all(getattr(part, f"is_extended_{side}") for part in total.args)
    return one_sided and any(getattr(part, belief) for part in total.args)
