"""The export of a proved inequality, and of a counterexample."""

from collections.abc import Mapping, Sequence
from itertools import chain

from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.terms import Term
from pacmargin.prover.coq import statements
from pacmargin.prover.coq.folders import Export
from pacmargin.prover.coq.lemmas import StepLemma, lemma_text
from pacmargin.prover.coq.statements import Namer, Translation, internal, readable
from pacmargin.prover.coq.syntax import All, Compared, NotExportable, brief, refusing
from pacmargin.prover.coq.tactics.contexts import ProofContext, proved
from pacmargin.prover.coq.tactics.scripts import binder, cite, conjoined
from pacmargin.prover.inequalities.trees import goals_left, written_tree
from pacmargin.prover.inequalities.writing import balanced
from pacmargin.syntax.parser import condition
from pacmargin.syntax.printing import text
from pacmargin.syntax.variables import names_in

SEARCH_SECONDS = 45


def of_claim(claim: str, where: Sequence[str], tree: ProofTree) -> Export:
    """From this accepted proof, or else from another that has exportable steps alone."""
    terms, steps = (condition(claim), list(map(condition, where))), _StepTexts()
    shown, names = statements.theorem(*terms, readable), _names(*terms)
    try:
        proof = steps.of_proof(*terms, tree)
    except NotExportable as refusal:
        from pacmargin.prover.search.finding import search

        other = search(*terms, SEARCH_SECONDS, steps.is_exportable).tree
        if other is None:
            raise NotExportable(f"{refusal}; and no other proof was found") from None
        proof = steps.of_proof(*terms, other)
    return Export(
        _typed("Proved", claim, where), binder("forall", map(readable, names)), shown, proof
    )


class _StepTexts:
    """A goal's lemma has one name in every proof, so each step is written only once."""

    def __init__(self) -> None:
        self.numbers: dict[Goal, int] = {}
        self.texts: dict[tuple[Goal, str], str | NotExportable] = {}

    def of_proof(self, claim: Term, where: Sequence[Term], tree: ProofTree) -> str:
        texts: dict[Goal, str] = {}

        def write(goals: list[Goal], steps: list[ProofTree]) -> None:
            for goal, step in zip(goals, steps, strict=True):
                if goal in texts:
                    continue
                write(goals_left(goal, step), step.get("then", []))
                if isinstance(lemma := self._text(goal, step), NotExportable):
                    raise lemma
                texts.setdefault(goal, lemma)

        goals, statement = (
            [*chain(*read_claim(claim, where))],
            statements.theorem(claim, where, internal),
        )
        write(goals, [*tree["defined"], *tree["true"]])

        def proof(context: ProofContext) -> str:
            for goal in goals:
                context.add(*self._lemma(goal).instance({}))
            return context.prove(statement)

        with refusing("the step to the claim as typed"):
            last = proved("claim", list(map(internal, _names(claim, where))), statement, proof)
        return "\n".join([*texts.values(), last])

    def is_exportable(self, goal: Goal, step: ProofTree) -> bool:
        return isinstance(self._text(goal, step), str)

    def _lemma(self, goal: Goal) -> StepLemma:
        return StepLemma.of(goal, f"step_{self.numbers.setdefault(goal, len(self.numbers) + 1)}")

    def _text(self, goal: Goal, step: ProofTree) -> str | NotExportable:
        key = goal, str(written_tree(step | {"then": []}))
        if key not in self.texts:
            try:
                with refusing(f"the step {step['rule']!r} for {brief(text(balanced(*goal.fact)))}"):
                    parts = list(map(self._lemma, goals_left(goal, step)))
                    self.texts[key] = lemma_text(self._lemma(goal), goal.region, step, parts)
            except NotExportable as refusal:
                self.texts[key] = refusal
        return self.texts[key]


def of_witness(claim: str, where: Sequence[str], witness: Mapping[str, Term]) -> Export:
    terms = condition(claim), list(map(condition, where))
    point = {name: Translation(readable).expr(witness[name]) for name in _names(*terms)}

    def stated(naming: Namer) -> All:
        equations = [Compared(naming(name), "==", value) for name, value in point.items()]
        return All((*equations, *statements.counterexample(*terms, naming)))

    shown, statement = stated(readable), stated(internal)
    values = {internal(name).text: value for name, value in point.items()}

    def proof(context: ProofContext) -> str:
        failure = [context.prove(part.at(values)) for part in statement.parts[len(point) :]]
        found = conjoined(["eq_refl"] * len(point) + failure)
        for value in reversed(point.values()):
            found = cite("ex_intro _", value, found)
        return found

    with refusing("the counterexample"):
        lemma = proved("claim", [], f"{binder('exists', values)} {statement}".lstrip(), proof)
    bound = binder("exists", map(readable, point))
    return Export(_typed("Refuted", claim, where), bound, shown, lemma)


def _names(claim: Term, where: Sequence[Term]) -> list[str]:
    return sorted(names_in(claim, *where))


def _typed(verdict: str, claim: str, where: Sequence[str]) -> list[str]:
    return [f"{verdict}: {claim}", *(f"where {hypothesis}" for hypothesis in where)]
