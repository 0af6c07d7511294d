"""What a proof may take for granted, and the account of δ that its facts carry."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sympy import Add, Basic, Expr, Implies, Symbol, true

from pacmargin.prover.calculus.arithmetic import follows
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.theory.notation import text
from pacmargin.theory.terms import ForAll, S


@dataclass(frozen=True)
class Event:
    """Something about the sample that fails with probability at most `failure`.

    Using one event twice costs once, so `identity` says which it is.
    """

    identity: object
    failure: Expr
    variables: frozenset[Symbol]


@dataclass(frozen=True)
class Fact:
    """Where all of `events` hold, so does `formula`, at all values that meet the hypotheses."""

    formula: Basic
    events: frozenset[Event] = frozenset()


def cost(events: Iterable[Event]) -> Expr:
    return Add(*(event.failure for event in events))


@dataclass(frozen=True)
class Scope:
    hypotheses: tuple[Basic, ...]
    fixed: frozenset[Symbol]
    facts: tuple[Fact, ...] = ()
    case: Basic = true

    @property
    def events(self) -> frozenset[Event]:
        return frozenset().union(*(fact.events for fact in self.facts))

    def certain(self) -> "Scope":
        """The part that holds for every sample and in every case, for keeping the account of δ."""
        return replace(self, facts=tuple(f for f in self.facts if not f.events), case=true)

    def holds(self, goal: Basic, *also: Basic) -> bool:
        facts = [fact.formula for fact in self.facts]
        if goal is true or goal in (*self.hypotheses, *facts, self.case):
            return True
        if isinstance(goal, ForAll):
            self.require_arbitrary(goal.args[0])
            return self.holds(goal.args[1], *also)
        return follows(goal, [*also, self.case, *facts, *self.hypotheses])

    def require(self, goal: Basic, role: str, *also: Basic) -> None:
        if not self.holds(goal, *also):
            raise Unjustified(f"{role} is not shown: {text(goal)}")

    def require_defined(self, conditions: Iterable[Basic], *also: Basic) -> None:
        """Most of these need no earlier fact, and are decided faster without."""
        for condition in dict.fromkeys(conditions):
            if not follows(condition, [*also, self.case, *self.hypotheses], quickly=True):
                self.require(condition, "a condition for a term to be defined", *also)

    def require_fixed(self, term: Basic, role: str) -> None:
        if late := term.free_symbols - self.fixed:
            name = "the sample" if S in late else min(map(text, late))
            raise Unjustified(
                f"{role} must be fixed before the sample, but {text(term)} depends on {name}"
                + ("" if S in late else ", which is not")
            )

    def require_arbitrary(self, variable: Symbol) -> None:
        """The facts must hold for all values of `variable` at once."""
        if any(variable in part.free_symbols for part in (*self.hypotheses, self.case)):
            raise Unjustified(f"{text(variable)} is not arbitrary: a hypothesis restricts it")
        if any(variable == S or variable in event.variables for event in self.events):
            raise Unjustified(f"{text(variable)} is not arbitrary: a fact that may fail is used")

    def conclude(self, formula: Basic, events: Iterable[Event] = ()) -> Fact:
        if self.case is not true:
            formula = Implies(self.case, formula, evaluate=False)
        return Fact(formula, self.events.union(events))
