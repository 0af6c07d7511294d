"""Replacing parts of a term without letting SymPy simplify the rest.

SymPy would simplify by the signs that it infers, and those are sometimes wrong: it holds that
1/(n·d) − ½ is positive, and that ln(1 − e⁻¹⁰⁰) is not negative.
"""

from collections.abc import Callable, Sequence
from functools import cmp_to_key

from sympy import Abs, Basic, Max, Min, Tuple, ceiling, floor

# The functions whose simplification rests on signs alone.
PIECEWISE = (Abs, Min, Max, floor, ceiling)


def verbatim(term: Basic, parts: Sequence[Basic]) -> Basic:
    """`term` with these arguments, in SymPy's usual order and otherwise as they are."""
    if isinstance(term, Tuple):
        return term.func(*parts)
    if term.is_Add or term.is_Mul:
        parts = sorted(parts, key=cmp_to_key(Basic.compare))
        parts.sort(key=lambda part: not part.is_Number)
    return term.func(*parts, evaluate=False)


def replaced(term: Basic, rule: Callable[[Basic], Basic | None]) -> Basic:
    """`term` with each outermost part for which `rule` has a replacement replaced."""
    if (replacement := rule(term)) is not None:
        return replacement
    parts = tuple(replaced(part, rule) for part in term.args)
    return term if parts == term.args else verbatim(term, parts)
