"""Lemmas on real numbers for the proof of a bound, each in as few variables as will do."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Basic, Symbol, true

from pacmargin.kernel.algebra.functions import ONE
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.sorts import POSITIVE
from pacmargin.kernel.terms import Term, call, variable
from pacmargin.prover.bounds.naming import LEVEL, Naming, namings, surplus
from pacmargin.prover.bounds.questions import NumericQuestion, looks_true
from pacmargin.prover.calculus import real_lemmas
from pacmargin.prover.calculus.verification import verify
from pacmargin.prover.search.finding import Finding, search
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.reading.parts import has, rewritten
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, RealInequality, Step
from pacmargin.theory.symbols import n

FIRST_SECONDS = 1.0  # for each lemma. Each further round allows three times as much
XI = call("xi", to_term(n))
_TITLES = {
    "budget": "The claim's budget covers the theorem's",
    "shape": "What is known implies the claimed shape",
    "ends": "The claimed shape holds where the two risks are equal",
    "otherwise": "Where the theorem does not apply, the claim says nothing",
    "defined": "The bound is defined",
}


class Effort:
    """What all parts of one search share: the time, the prover's answers, and the names."""

    def __init__(self, seconds: float) -> None:
        self.deadline, self.round = time.monotonic() + seconds, 0
        self.overruns = 0  # how many lemmas ran out of their time in this round
        self.names: Counter[str] = Counter()
        self.findings: dict[Term, Finding] = {}

    @property
    def seconds(self) -> float:
        """The time that the next lemma may take."""
        return min(FIRST_SECONDS * 3.0**self.round, self.deadline - time.monotonic())

    def rounds(self) -> Iterator[None]:
        """Another round is worth it only if a lemma ran out of its time."""
        yield
        while self.overruns and self.seconds > 0:
            self.round, self.overruns = self.round + 1, 0
            yield

    def name(self, kind: str) -> str:
        """So that two lemmas of a proof differ in name."""
        self.names[kind] += 1
        return kind if self.names[kind] == 1 else f"{kind}-{self.names[kind]}"

    def lemma(self, kind: str, goal: Term, hypotheses: list[Term]) -> Statement | None:
        trees = {"conclusion": to_sympy(goal), "hypotheses": list(map(to_sympy, hypotheses))}
        lemma = Statement(kind, title=_TITLES[kind], **trees)
        key, seconds = lemma.claim.formula, self.seconds
        if (found := self.findings.get(key)) is None and seconds > 0:
            start = time.monotonic()
            found = search(*real_lemmas.question(lemma), seconds)
            if found.tree or found.witness or time.monotonic() - start < seconds / 2:
                self.findings[key] = found
            else:
                self.overruns += 1
        if found is None or found.tree is None:
            return None
        lemma = replace(lemma, id=self.name(kind), proof=RealInequality(_found=found.tree))
        return lemma if verify(lemma).verdict == "proved" else None


class Lemmas:
    """Steps in a question's numbers, under its hypotheses."""

    def __init__(self, question: NumericQuestion, effort: Effort) -> None:
        self.question, self.effort = question, effort

    def implied(
        self, fact: Term, goal: Term, given: Sequence[Step] = (), naming: Naming | None = None
    ) -> Step | None:
        """A step from the fact to the goal. One inequality is easier than the implication."""
        comparisons = [side_by_side(fact, goal)]
        if not (
            naming or comparisons[0] is None or looks_true(comparisons[0], self.question.points)
        ):
            comparisons = []
        for comparison in [*comparisons, surplus(fact, goal, naming.name if naming else LEVEL)]:
            if comparison is not None and (
                step := self.shown("shape", [comparison], given, naming)
            ):
                return step
        return self.shown("shape", [goal, fact], given, naming)

    def shown(
        self,
        kind: str,
        formulas: list[Term],
        given: Sequence[Step] = (),
        naming: Naming | None = None,
        case: Term | None = None,
    ) -> Step | None:
        """The first formula from the others."""
        if normal(formulas[0]) == ONE:
            return Arith(to_sympy(formulas[0]))
        if any(has(x, "kl_inv") for x in formulas):
            return None
        moment = variable("xi_n", POSITIVE)  # the inequality prover does not know ξ
        formulas = [rewritten(x, {XI: moment}.get) for x in formulas]
        known = [*self.question.hypotheses, moment >= 1, *([] if case is None else [case])]
        known += naming.premises if naming else ()
        size = len(frozenset().union(*(x.free for x in formulas)))
        renamed = namings(formulas, "u", naming.name if naming else LEVEL)
        simpler = [x for x in renamed if x.size < size or x.meaning.is_Function]
        attempts = [([*x.formulas, *x.premises], {x.name: x.meaning}) for x in simpler[:3]]
        most = self.effort.overruns + self.effort.round  # the other forms are seldom easier
        for (goal, *facts), meanings in [*attempts, (formulas, {})]:
            if self.effort.overruns > most:
                break
            free = goal.free.union(*(x.free for x in facts))
            hypotheses = [*(x for x in known if x.free <= free), *facts]
            if lemma := self.effort.lemma(kind, goal, hypotheses):
                outer: dict[Symbol, Basic] = {to_sympy(moment): to_sympy(XI)}
                outer |= {naming.name: naming.meaning} if naming else {}
                meanings = outer | {x: value.xreplace(outer) for x, value in meanings.items()}
                used = {x.name: meanings[x] for x in lemma.variables if x in meanings}
                return lemma.at(**used, given=given, when=true if case is None else to_sympy(case))
        return None


def side_by_side(fact: Term, goal: Term) -> Term | None:
    """If both bound the same thing, that the fact's bound is the tighter."""
    if not ((known := low_and_high(fact)) and (wanted := low_and_high(goal))):
        return None
    op = "<=" if "=" in goal.op or "=" not in fact.op else "<"
    if known[0] is wanted[0]:
        return call(op, known[1], wanted[1])
    return call(op, wanted[0], known[0]) if known[1] is wanted[1] else None
