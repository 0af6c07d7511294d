"""The parts of a term that are no arithmetic: means, divergences and their like."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from pacmargin.kernel.claims import D, S
from pacmargin.kernel.logic.definedness import membership
from pacmargin.kernel.primitives import CONNECTIVES, FOLDS, FUNCTIONS
from pacmargin.kernel.sorts import EXAMPLE, REAL, Sort, law
from pacmargin.kernel.terms import INFINITY, Term, call, operands, subterms, variable
from pacmargin.syntax.notation.formulas import TYPED
from pacmargin.syntax.notation.tidying import arranged

_ARITHMETIC = {"number", "defined", "sum", "lambda", *FOLDS, *CONNECTIVES}
_ARITHMETIC |= {name for name, function in FUNCTIONS.items() if function.enclose}


def term_text(term: Term) -> str:
    return TYPED(arranged(term))


def _is_arithmetic(term: Term) -> bool:
    return term.op in _ARITHMETIC or (term.op == "variable" and term.sort == REAL)


@lru_cache(maxsize=4096)
def is_plain(term: Term) -> bool:
    """Whether numbers for its variables give it a value."""
    return all(map(_is_arithmetic, subterms(term)))


def outermost(term: Term) -> Iterator[Term]:
    """The largest parts that are no arithmetic, from left to right. A sum of such is one part."""
    if is_plain(term):
        return
    if not _is_arithmetic(term) or term.op == "sum":
        yield term
    else:
        for part in term.args:
            yield from outermost(part)


def rewritten(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """The term with each outermost part replaced for which the rule has a replacement."""
    if (replacement := rule(term)) is not None:
        return replacement
    return Term(term.op, tuple(rewritten(part, rule) for part in term.args), term.label)


def has(term: Term, *ops: str) -> bool:
    """Whether it uses one of these operations, be it inside a defined function."""
    return any(part.op in ops for part in subterms(term))


def range_conditions(name: str, sort: Sort) -> tuple[Term, ...]:
    return tuple(operands("and", membership(variable(name), sort)))


def whole_number(name: str) -> Term:
    """The condition that a variable is an integer."""
    return call("integer", variable(name))


def is_integrability(formula: Term) -> bool:
    """Whether it says that the mean of an absolute value is finite."""
    is_finiteness = formula.op == "<" and formula.args[1] is INFINITY
    return is_finiteness and formula.args[0].op in ("mean", "integral") and has(formula, "abs")


def data_of(term: Term) -> Term | None:
    """The one law of examples that a mean is over, be it inside a mean over classifiers."""
    if term.op != "mean" or term.args[0].sort == law(law(EXAMPLE)):
        return None
    if term.args[0].sort == law(EXAMPLE):
        return term.args[0]
    if term.args[0].op == "dealt" and term.args[0].args[1].sort == law(EXAMPLE):
        return term.args[0].args[1]
    laws = {data_of(part) for part in subterms(term.args[1])} - {None}
    return laws.pop() if len(laws) == 1 else None


def is_empirical(term: Term) -> bool:
    """Whether it is a mean over the sample, or over a part of it."""
    return (data := data_of(term)) is not None and S in data.free


def is_unseen(term: Term) -> bool:
    """Whether it depends on the distribution, and so is not known from a sample."""
    return D in term.free or (data_of(term) is not None and not is_empirical(term))
