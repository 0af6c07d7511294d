"""Checks one statement's steps in order, and writes each down for the reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sympy import Basic, Expr, Le, false

from pacmargin.prover.calculus import definedness, rules
from pacmargin.prover.calculus.arithmetic import follows
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.scope import Fact, Scope, cost
from pacmargin.theory.catalogue.axioms import AVERAGING, UNION_BOUND
from pacmargin.theory.notation import text
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Integrate, Step, TakeLimit, Union, Use
from pacmargin.theory.symbols import d, n
from pacmargin.theory.terms import D


@dataclass(frozen=True)
class Line:
    """One checked step: `formula` holds, except with probability `failure`, for this `reason`."""

    formula: Basic
    reason: str
    failure: Expr


def require_meaningful(statement: Statement) -> None:
    """Each hypothesis is defined given those before it, and the conclusion given them all."""
    formulas = (*statement.hypotheses, statement.conclusion)
    for position, formula in enumerate(formulas):
        scope = Scope(formulas[:position], frozenset())
        scope.require_defined(definedness.of_formula(formula))
    if statement.failure is not None:
        scope.require_defined(definedness.of_real(statement.failure))
    if follows(false, statement.hypotheses, quickly=True):
        raise Unjustified("the hypotheses contradict each other")


class Derivation:
    """`admit` is told of each statement that a step uses, and raises if it may not be used."""

    def __init__(self, statement: Statement, admit: Callable[[Statement], None]) -> None:
        self.statement, self.admit = statement, admit
        self.lines: list[Line] = []
        self.built_in: set[str] = set()
        self._done: dict[tuple[Step, Scope], tuple[int, Fact]] = {}

    def check(self, steps: Sequence[Step]) -> None:
        statement = self.statement
        scope = Scope(tuple(statement.hypotheses), frozenset({*statement.fixed, n, d, D}))
        _, fact = self._fact(Arith(statement.conclusion, given=steps), scope)
        if len(self.lines) > 1 and self.lines[-2].formula == statement.conclusion:
            self.lines.pop()  # the step before has already said it
        if statement.failure is None and fact.events:
            raise Unjustified("the statement claims certainty, but a step of its proof may fail")
        if statement.failure is not None:
            spent = cost(fact.events)
            if not scope.holds(Le(spent, statement.failure, evaluate=False)):
                allowed = text(statement.failure)
                raise Unjustified(f"the steps spend {text(spent)} where {allowed} is allowed")
        if len(fact.events) > 1:
            self.built_in.add(UNION_BOUND)

    def _fact(self, step: Step, scope: Scope) -> tuple[int, Fact]:
        if not isinstance(step, Step):
            raise Unjustified(f"{step!r:.60} is no step; a statement is used through its .at()")
        if (step, scope) not in self._done:
            given = [self._fact(earlier, scope) for earlier in step.given]
            here = replace(scope, facts=tuple(fact for _, fact in given))
            if isinstance(step, Union):
                given.insert(0, self._fact(step.step, rules.index_scope(step, scope)))
            try:
                here.require_defined(definedness.of_formula(step.when))
                fact, reason = self._apply(step, replace(here, case=step.when), given)
            except Unjustified as error:
                raise Unjustified(f"step {len(self.lines) + 1}: {error}") from error
            if given:
                reason += "; from " + ", ".join(f"({number})" for number, _ in given)
            self.lines.append(Line(fact.formula, reason, cost(fact.events)))
            self._done[step, scope] = len(self.lines), fact
        return self._done[step, scope]

    def _apply(self, step: Step, scope: Scope, given: list[tuple[int, Fact]]) -> tuple[Fact, str]:
        match step:
            case Use():
                self.admit(step.statement)
                values = ", ".join(f"{text(x)} = {text(v)}" for x, v in step.values.items())
                return rules.use(step, scope), step.statement.id + (values and f" at {values}")
            case Arith():
                return rules.arith(step, scope), "arithmetic"
            case Average():
                self.built_in.add(AVERAGING)
                reason = f"the mean over {text(step.law)} of {text(step.pointwise)}"
                return rules.average(step, scope), reason
            case Union():
                self.built_in.add(UNION_BOUND)
                reason = f"a union bound over {text(step.index)}, then set to {text(step.choose)}"
                return rules.union(step, scope, given[0][1]), reason
            case Integrate():
                reason = f"the antiderivative {text(step.antiderivative)}"
                return rules.integrate(step, scope), reason
            case TakeLimit():
                return rules.take_limit(step, scope), "the leading term of each part"
        raise Unjustified(f"{type(step).__name__} is no kind of step")
