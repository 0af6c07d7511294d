"""What the form of a term shows, with no arithmetic."""

from functools import lru_cache

from sympy import Basic, Max, Min, S, ceiling, exp, floor, log

from pacmargin.theory import terms
from pacmargin.theory.functions import kl, kl_plus


def is_whole(term: Basic) -> bool:
    if term.is_Add or term.is_Mul or isinstance(term, Min | Max):
        return all(map(is_whole, term.args))
    if term.is_Pow:
        return is_whole(term.base) and bool(term.exp.is_Integer and term.exp > 0)
    return isinstance(term, floor | ceiling) or bool(term.is_Atom and term.is_integer)


def is_normal_moment(mean: terms.Expect) -> bool:
    """Whether it is the mean of a polynomial under a normal law: finite, but of either sign."""

    def is_polynomial(term: Basic) -> bool:
        if terms.u not in term.free_symbols:
            return True
        if term.is_Pow:
            return is_polynomial(term.base) and bool(term.exp.is_Integer and term.exp > 0)
        return term == terms.u or (
            (term.is_Add or term.is_Mul) and all(map(is_polynomial, term.args))
        )

    return isinstance(mean.args[0], terms.Normal) and is_polynomial(mean.args[1])


@lru_cache(maxsize=10_000)
def may_be_infinite(term: Basic) -> bool:
    """Whether the term can be infinite at a point where it is defined."""
    if isinstance(term, terms.Expect):
        return not terms.is_share(term) and not is_normal_moment(term)
    if isinstance(term, terms.Apply):
        return isinstance(term.args[0], terms.Nonnegative)
    if term.is_Add or term.is_Mul or isinstance(term, exp | log):
        return any(map(may_be_infinite, term.args))
    return isinstance(term, kl | kl_plus | terms.Divergence) or term in (S.Infinity, -S.Infinity)


def involves_infinity(term: Basic) -> bool:
    """Whether SymPy's algebra could meet an infinite part. It does not look inside a share."""
    if terms.is_share(term):
        return False
    return may_be_infinite(term) or any(map(involves_infinity, term.args))
