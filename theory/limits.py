"""A bound in infinite dimension, by the kernel's limits. SymPy's `limit` is not used."""

from collections.abc import Iterator

from sympy import Basic, Expr

from pacmargin.kernel.claims import d
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.logic.analysis import limit_at_infinity
from pacmargin.kernel.primitives import FUNCTIONS, RELATIONS
from pacmargin.kernel.terms import FALSE, Term, call, substitute, unfolded
from pacmargin.runtime.errors import UndecidedError
from pacmargin.theory.conversion import to_sympy, to_term


def at_infinite_dimension(tree: Expr) -> Expr:
    """The limit as d → ∞, wherever it is defined as written. Else it raises UndecidedError."""
    try:
        return to_sympy(limit_at_infinity(_in_d(tree), d, []))
    except Rejected:
        raise UndecidedError(f"no finite limit of {tree} was found as d → ∞") from None


def continuity_in_d(tree: Basic) -> list[Basic]:
    """Conditions at d = ∞ under which the value there is the limit: no part is at a jump."""
    conditions = list(dict.fromkeys(_away_from_jumps(_in_d(tree))))
    if FALSE in conditions:
        raise UndecidedError(f"no limit of {tree} was found as d → ∞")
    return list(map(to_sympy, conditions))


def _in_d(tree: Basic) -> Term:
    term = to_term(tree)
    return substitute(term, {x: d for x in term.free if x.name == d.name})


def _away_from_jumps(term: Term) -> Iterator[Term]:
    op, args = term.op, term.args
    if d not in term.free:
        return
    for part in [unfolded(term)] if op == "defined" else args:
        yield from _away_from_jumps(part)
    if op in RELATIONS:
        yield call("!=", *args)
    elif op in ("floor", "integer"):
        yield call("!=", call("floor", *args), *args)
    elif op == "power" and args[1].op != "number":
        yield call("or", *(call("!=", part, 0) for part in args))
    elif op == "kl":  # it jumps at two corners, but not along the edges q = 0 and q = 1
        q, p = args
        yield from [call("or", call("!=", q, p), p * (1 - p) > 0)] * (d in q.free)
    elif op == "clopper_pearson":  # only its count of errors jumps
        yield from [FALSE] * any(d in part.free for part in args[:2])
    elif op == "sum" or (op in FUNCTIONS and not FUNCTIONS[op].continuous):
        yield FALSE
