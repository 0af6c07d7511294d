"""Turns a statement's steps into calls of the kernel's rules, and notes each for the reader."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.claims import Claim, D, d, n
from pacmargin.kernel.errors import Rejected, require
from pacmargin.kernel.sorts import COUNT
from pacmargin.kernel.terms import TRUE, Term, call, number, support
from pacmargin.kernel.theorems import Given, Theorem
from pacmargin.prover.calculus.account import Account, cost
from pacmargin.prover.calculus.display import tidy_text
from pacmargin.prover.calculus.instances import use
from pacmargin.prover.calculus.remedies import explained
from pacmargin.prover.calculus.scope import Scope, called, modus_ponens, show
from pacmargin.theory.conversion import to_term
from pacmargin.theory.reading.parts import rewritten
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Integrate, Likely, Step, TakeLimit, Union, Use
from pacmargin.theory.terms import variable_of


@dataclass(frozen=True)
class Line:
    """One checked step: `formula` holds, except with probability `failure`.

    It follows by `step` from the lines with the numbers `given`, and `why` explains it.
    """

    formula: Term
    failure: Term
    step: Step
    given: tuple[int, ...]
    why: str
    then_arithmetic: bool = False  # whether a later line has been merged into it


class Derivation:
    """`theorem_of` gives the theorem of a statement that a step uses, or raises."""

    def __init__(self, claim: Claim, theorem_of: Callable[[Statement], Theorem]) -> None:
        self.claim, self.theorem_of = claim, theorem_of
        self.lines: list[Line] = []
        self.account = Account()
        self._last: Step | None = None
        self._done: dict[tuple[Step, Scope], tuple[int, Theorem]] = {}

    def prove(self, last: Arith) -> Theorem:
        """The claim, from a step whose fact is its conclusion."""
        claim = self.claim
        fixed = {n, d, D} | (set() if claim.failure is None else claim.fixed)
        scope = Scope(claim.hypotheses, frozenset(fixed))
        self._last = last
        _, theorem = self._fact(last, scope)
        if len(self.lines) > 1 and self.lines[-2].formula is claim.conclusion:
            self.lines.pop()  # the step before has already said it
        if claim.failure is None:
            is_certain = not self.account.behind(theorem)
            require(is_certain, "the statement claims certainty, but a step of its proof may fail")
        else:
            early = [rules.assume(hypothesis) for hypothesis in claim.early]
            theorem = rules.discharge(call("and", *claim.late), theorem, early)
            for x in reversed(claim.uniform):
                theorem = rules.generalise(x, theorem)
            theorem = self.account.close(theorem, claim.failure, early)
        return rules.state(claim, rules.discharge(call("and", *claim.early), theorem, []))

    def _fact(self, step: Step, scope: Scope) -> tuple[int, Theorem]:
        if not isinstance(step, Step):
            raise Rejected(f"{step!r:.60} is no step; a statement is used through its .at()")
        if (step, scope) not in self._done:
            known = scope.before_sample() if isinstance(step, Likely) else scope
            earlier = [self._fact(one, known) for one in step.given]
            given = [*(theorem for _, theorem in earlier), *known.assumed]
            if isinstance(step, Union):
                earlier.insert(0, self._fact(step.step, _index_scope(step, scope)))
            try:
                theorem = self._in_its_case(step, scope, given)
            except Rejected as error:
                established = [(number, fact.conclusion) for number, fact in earlier]
                why = explained(error, self.claim, established)
                raise Rejected(f"{self._name(step)}: {why}") from error
            spent, numbers = cost(self.account.behind(theorem)), tuple(i for i, _ in earlier)
            self.lines.append(Line(theorem.conclusion, spent, step, numbers, step.why))
            self._done[step, scope] = len(self.lines), theorem
        return self._done[step, scope]

    def _name(self, step: Step) -> str:
        kind = step.statement.id if isinstance(step, Use) else type(step).__name__
        return "the conclusion" if step is self._last else f"step {len(self.lines) + 1} ({kind})"

    def _in_its_case(self, step: Step, scope: Scope, given: Given) -> Theorem:
        if (case := to_term(step.when)) is TRUE:
            return self._apply(step, scope, given)
        return rules.discharge(case, self._apply(step, scope, [rules.assume(case), *given]), given)

    def _apply(self, step: Step, scope: Scope, given: Given) -> Theorem:
        match step:
            case Use():
                return use(step, self.theorem_of(step.statement), scope, self.account, given)
            case Arith():
                return show(to_term(step.claim), given)
            case Average():
                return _average(step, given)
            case Likely():
                return self.account.likely(to_term(step.event), to_term(step.failure), scope, given)
            case Union():
                return self._union(step, scope, given)
            case Integrate():
                return rules.integrate(
                    to_term(step.expectation), to_term(step.antiderivative), given
                )
            case TakeLimit():
                return _limit(to_term(step.claim), to_term(step.beyond), given)
        raise Rejected(f"{type(step).__name__} is no kind of step")

    def _union(self, step: Union, scope: Scope, given: Given) -> Theorem:
        index, inside = to_term(step.index), _index_scope(step, scope)
        count, tail = (None if x is None else to_term(x) for x in (step.count, step.tail))
        if count is not None:
            scope.require_fixed(count, "the count")
        if tail is not None:
            inside.require_fixed(tail, "the tail")
        early = scope.before_sample()
        facts = self._certain(step.given, early) if tail is not None else []
        _, theorem = self._fact(step.step, inside)
        theorem = self.account.for_every_index(theorem, index, count, tail, facts + early.assumed)
        if count is not None:
            theorem = rules.discharge(index <= count, theorem, scope.assumed)
        with called("the choice", "the range"):
            theorem = rules.specialise(
                rules.generalise(index, theorem), to_term(step.choose), given
            )
        return (
            theorem if count is None else modus_ponens(theorem, given, "that the choice is counted")
        )

    def _certain(self, steps: Sequence[Step], scope: Scope) -> list[Theorem]:
        """Those facts that hold in this smaller scope too, and for every sample."""
        aside, found = Derivation(self.claim, self.theorem_of), []
        for step in steps:
            with suppress(Rejected):
                found.append(aside._fact(step, scope)[1])
        return [theorem for theorem in found if not aside.account.behind(theorem)]


def _index_scope(step: Union, scope: Scope) -> Scope:
    """The scope of a union's inner step, in which the index is fixed."""
    index = to_term(step.index)
    is_index = index.op == "variable" and index.label[1] == COUNT
    require(is_index, f"the index {tidy_text(index)} must be a positive integer symbol")
    is_used = index in scope.fixed or any(index in h.free for h in scope.hypotheses)
    require(not is_used, f"the index {tidy_text(index)} is already in use")
    require((step.count is None) != (step.tail is None), "a union needs either a count or a tail")
    last = () if step.count is None else (index <= to_term(step.count),)
    return Scope((*scope.hypotheses, *last), scope.fixed | {index}, scope.indices | {index})


def _average(step: Average, given: Given) -> Theorem:
    law, pointwise = to_term(step.law), to_term(step.pointwise)
    bound = step.over or variable_of(step.law)
    if bound is None or pointwise.op not in ("<=", ">=", "=="):
        raise Rejected("an average needs a law, and a relation with ≤, ≥ or =")
    x = to_term(bound)
    if any(x in hypothesis.free for theorem in given for hypothesis in theorem.hypotheses):
        raise Rejected(
            f"{tidy_text(x)} is not arbitrary: a hypothesis, a case or a likely fact is about it"
        )
    each = show(pointwise, [rules.assume(support(law, x)), *given], "the pointwise claim")
    averaged = rules.average(law, x, each, given)
    plain = rewritten(averaged.conclusion, _without_brackets)
    return averaged if plain is averaged.conclusion else show(plain, [averaged, *given])


def _without_brackets(term: Term) -> Term | None:
    return term.args[0] if term.op == "power" and term.args[1] is number(1) else None


def _limit(claim: Term, beyond: Term, given: Given) -> Theorem:
    if claim.op != "forall":
        return rules.limit(claim, beyond, given)
    x, body = claim.args[0].args
    unrelated = [t for t in given if all(x not in f.free for f in (t.conclusion, *t.hypotheses))]
    return rules.generalise(x, _limit(body, beyond, unrelated))
