"""A region is the set of points where some facts are defined and hold. It knows simple signs."""

from functools import cached_property
from math import prod
from typing import NamedTuple

from pacmargin.kernel.algebra.enclosures import constant_sign
from pacmargin.kernel.algebra.facts import Fact, contradictory
from pacmargin.kernel.algebra.quotients import Atom, Quotient, variable

SIGN_EFFORT = 20_000
MAX_REMEMBERED = 5_000  # signs; a common region lives as long as the process
ALLOWED = {">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


class Bound(NamedTuple):
    """A variable is above `term` (side 1) or below it (side -1)."""

    term: Quotient
    side: int
    strict: bool


class Region:
    def __init__(self, facts: tuple[Fact, ...] = ()) -> None:
        self.facts = facts
        self._signs: dict[Quotient, frozenset[int]] = {}
        self._bounds: dict[str, list[Bound]] = {}
        self.gave_up = False  # whether z3 has left a sign open for lack of effort

    def __hash__(self) -> int:
        return hash(self.facts)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.facts == other.facts

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(fact.term.variables for fact in self.facts))

    def signs(self, term: Quotient) -> frozenset[int]:
        """Includes each sign that the term takes in the region."""
        if (signs := self._signs.get(term)) is None:
            if len(self._signs) >= MAX_REMEMBERED:
                self._signs.clear()
            signs = self._signs[term] = frozenset(self._possible_signs(term))
        return signs

    def sign(self, term: Quotient) -> int:
        """1 or -1 if the term surely has that strict sign, and otherwise 0."""
        signs = self.signs(term)
        return 1 if signs <= {1} else -1 if signs == {-1} else 0

    def weak_sign(self, term: Quotient) -> int:
        """1 if surely term >= 0, -1 if surely term <= 0, and otherwise 0."""
        signs = self.signs(term)
        return 1 if -1 not in signs else -1 if 1 not in signs else 0

    def shows(self, fact: Fact) -> bool:
        if fact.relation == "integer":
            u = fact.term
            whole = (a.kind == "floor" or Fact(a.term, "integer") in self.facts for a in u.atoms)
            is_polynomial = u.bottom.is_one() and all(c.q == 1 for c, _ in u.monomials)
            return fact in self.facts or (is_polynomial and all(whole))
        return fact in self.facts or self.signs(fact.term) <= ALLOWED[fact.relation]

    def bounds(self, name: str) -> list[Bound]:
        """The inequalities among the facts that are linear in the variable, solved for it."""
        if name not in self.variables:
            return []
        if name not in self._bounds:
            found = []
            for term, relation in self.facts:
                line = linear(term, name) if relation in (">", ">=") else None
                if line and (side := self.sign(line[0])):
                    found.append(Bound(-line[1] / line[0], side, relation == ">"))
            self._bounds[name] = found
        return self._bounds[name]

    def without(self, name: str) -> list[Fact]:
        """Facts about the other variables: those given, and that lower bounds are below upper."""
        bounds = self.bounds(name)
        return [fact for fact in self.facts if name not in fact.term.variables] + [
            Fact(high.term - low.term, ">" if low.strict or high.strict else ">=")
            for low in bounds
            for high in bounds
            if low.side > high.side
        ]

    def _possible_signs(self, term: Quotient) -> set[int]:
        if not term.variables:
            sign = constant_sign(term)
            return {-1, 0, 1} if sign is None else {sign}
        if Fact(term, ">") in self.facts or (term.atom and term.atom.kind == "exp"):
            return {1}
        if Fact(-term, ">") in self.facts:
            return {-1}
        if not term.atom and (sign := self._evident(term) * self._evident(term.divisor)):
            return {sign}
        return self._asked(term)

    def _asked(self, term: Quotient) -> set[int]:
        facts = self.relevant(term)
        cases = {1: Fact(term, ">"), -1: Fact(-term, ">")}
        signs = {s for s, case in cases.items() if not self._excludes(*facts, case)}
        if len(signs) == 2 or not self._excludes(*facts, Fact(term, "==")):
            signs.add(0)
        return signs

    def _excludes(self, *facts: Fact) -> bool:
        answer = contradictory(facts, SIGN_EFFORT)
        self.gave_up |= answer is None
        return bool(answer)

    def _evident(self, term: Quotient) -> int:
        """The numerator's strict sign, if one monomial has it and the others have it weakly."""
        weak, strict = set(), False
        for c, powers in term.monomials:
            odd = [self.weak_sign(atom.term) for atom, k in powers if k % 2]
            weak.add(prod(odd) * (1 if c > 0 else -1))
            strict = strict or all(self.sign(atom.term) for atom, _ in powers)
        return weak.pop() if strict and len(weak) == 1 else 0

    def relevant(self, term: Quotient) -> list[Fact]:
        """The facts that are linked to the term by variables and bring no new hard function."""

        def is_easy(a: Atom) -> bool:
            return a.kind in ("variable", "root", "abs") or not a.variables or a in term.all_atoms

        usable = [fact for fact in self.facts if all(map(is_easy, fact.term.all_atoms))]
        names = term.variables
        for _ in self.variables:
            names = names.union(*(f.term.variables for f in usable if f.term.variables & names))
        return [fact for fact in usable if fact.term.variables & names]


def linear(term: Quotient, name: str) -> tuple[Quotient, Quotient] | None:
    """The a and b, free of the variable x, with term = a*x + b."""
    x = variable(name).atoms[0]
    if name in term.denominator.variables or any(name in a.variables for a in term.atoms if a != x):
        return None
    parts = term.coefficients(x)
    if max(parts, default=0) != 1:
        return None
    slope = parts[1] / term.denominator
    return slope, term - slope * x.term
