"""Which of the names e, π, inf and oo are constants, and what a comparison with ∞ says."""

from collections.abc import Collection, Iterable

from pacmargin.kernel.forms import rank
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.terms import INFINITY, Term, call, subterms, variable
from pacmargin.syntax.parser import CONSTANTS
from pacmargin.syntax.relations import low_and_high

EULER = variable("e")
_ALWAYS = {variable("π"): CONSTANTS["pi"], variable("inf"): INFINITY, variable("oo"): INFINITY}


class Constants:
    """`values` has that of each such name in some terms, unless it is among the `variables`."""

    def __init__(self, terms: Iterable[Term], in_latex: bool, variables: Collection[str]) -> None:
        powers = (part.args for term in terms for part in subterms(term) if part.op == "power")
        is_euler = in_latex or any(base is EULER and exponent.free for base, exponent in powers)
        values = _ALWAYS | ({EULER: CONSTANTS["E"]} if is_euler else {})
        self.values = {x: value for x, value in values.items() if x.name not in variables}

    def __call__(self, term: Term) -> Term:
        """The term with the names replaced, and with exp(x) for e**x."""
        if term in self.values or term.free.isdisjoint(self.values):
            return self.values.get(term, term)
        if term.op == "power" and term.args[0] is EULER and EULER in self.values:
            return call("exp", self(term.args[1]))
        return Term(term.op, tuple(map(self, term.args)), term.label)


def bounded(hypotheses: Iterable[Term]) -> set[str]:
    """The names that a relation is about alone: 0 < e bounds e, but x < e bounds x."""
    return {x.name for relation in hypotheses if len(relation.free) == 1 for x in relation.free}


def finite(relation: Term) -> Term:
    """x < ∞ as x < x + 1: each is true just where x is defined, as every value is finite."""
    signs = list(map(rank, relation.args))
    if relation.op not in RELATIONS or signs.count(0) != 1:
        return relation
    side = relation.args[signs.index(0)]
    return side < side + 1 if signs[0] - signs[1] in RELATIONS[relation.op] else side > side + 1


def says_nothing(relation: Term) -> bool:
    """As x < ∞ does."""
    low, high = low_and_high(relation) or (relation, relation)
    return (low.op == "variable" and rank(high) > 0) or (high.op == "variable" and rank(low) < 0)
