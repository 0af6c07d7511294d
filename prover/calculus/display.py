"""The kernel's terms and refusals, as a reader sees them.

A shorter form of a term is shown only if the kernel's normal form agrees that it is the same.
"""

from functools import lru_cache
from typing import Any

from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.sorts import TRUTH
from pacmargin.kernel.terms import Term
from pacmargin.theory.notation.formulas import TYPED
from pacmargin.theory.notation.names import Names
from pacmargin.theory.notation.tidying import arranged, simplified


def is_same(term: Term, other: Term) -> bool:
    if term is other:
        return True
    if term.op == "lambda":
        return term.args[:-1] == other.args[:-1] and is_same(term.args[-1], other.args[-1])
    if term.sort == TRUTH and (term.op, len(term.args)) == (other.op, len(other.args)):
        return all(map(is_same, term.args, other.args))
    return normal(term) == normal(other)


@lru_cache(maxsize=10_000)
def tidied(term: Term) -> Term:
    return next(x for x in (simplified(term), arranged(term), term) if is_same(x, term))


def faithful_names(*arguments: Any, **options: Any) -> Names:
    names = Names(*arguments, **options)
    for term, shown in names.shown.items():
        names.shown[term] = shown if is_same(names.expanded(shown), term) else term
    return names


def text(term: Term) -> str:
    return TYPED(tidied(term))
