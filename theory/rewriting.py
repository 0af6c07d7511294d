"""Replacing parts of a term without letting SymPy simplify the rest.

SymPy would simplify by the signs that it infers, and those are sometimes wrong: it holds that
1/(n·d) − ½ is positive, and that ln(1 − e⁻¹⁰⁰) is not negative.
"""

from collections.abc import Callable, Sequence
from functools import cmp_to_key

from sympy import Abs, Basic, Dummy, Max, Min, Tuple, ceiling, floor

from pacmargin.theory.functions import indicator, kl, kl_plus
from pacmargin.theory.terms import Term

# The functions whose simplification rests on signs alone.
PIECEWISE = (Abs, Min, Max, floor, ceiling)
# All that SymPy may neither simplify nor look inside.
OPAQUE = (Term, indicator, kl, kl_plus, *PIECEWISE)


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


def simplified(function: type, parts: Sequence[Basic]) -> Basic:
    """`function` of the parts, with only their arithmetic open to SymPy's simplification."""
    masks: dict[Basic, Basic] = {}

    def mask(part: Basic) -> Basic | None:
        if isinstance(part, OPAQUE):
            return masks.setdefault(part, Dummy(extended_real=True))
        return None

    result = function(*(replaced(part, mask) for part in parts))
    return replaced(result, {dummy: part for part, dummy in masks.items()}.get)
