"""Has the search propose a proof or a counterexample, and the kernel give the verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pacmargin.kernel import verdicts
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.replay import ProofTree, details_of
from pacmargin.kernel.terms import Term
from pacmargin.prover.inequalities.form_steps import form_steps, remarks
from pacmargin.prover.inequalities.steps import Sentence, numbered_steps
from pacmargin.prover.inequalities.trees import as_saved
from pacmargin.prover.search.finding import Finding, point_text, search
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.printing import text


class Judgement(NamedTuple):
    verdict: str
    reason: str
    axioms: frozenset[str] = frozenset()
    witness: Mapping[str, Term] | None = None
    tree: ProofTree | None = None
    steps: tuple[Sentence, ...] = ()


def judge(claim: Term, where: Sequence[Term], seconds: float) -> Judgement:
    """It runs in this process, and may overrun its time."""
    try:
        found = search(claim, where, seconds, lambda goal, step: _can_be_saved(step))
    except InputError:
        raise
    except Exception as error:  # the search is heuristic, and its failure decides nothing
        return Judgement("unknown", f"the search failed with {error!r}")
    try:
        return _confirmed(claim, where, found)
    except Rejected as error:
        return Judgement("unknown", f"the kernel rejected what the search found: {error}")


def _confirmed(claim: Term, where: Sequence[Term], found: Finding) -> Judgement:
    tree, witness, path, obstacle = found
    if witness is not None:
        verdicts.confirm_witness(claim, where, witness)
        return Judgement("refuted", _false_at(witness), witness=witness)
    if tree is None:
        return Judgement("unknown", obstacle)
    if verdicts.has_forms(claim, *where):
        return _of_forms(claim, where, tree)
    if path:
        theorem = verdicts.confirm_path(claim, where, path, tree)
        values = dict(sorted((x.name, value) for x, value in path.values.items()))
        reason = f"no constant will do: along {point_text(values)}, the ratio is above "
        reason += f"{text(path.least_ratio)} for all integers {path.t} >= {path.start}"
        return Judgement("refuted", reason, theorem.axioms, values)
    theorem, reason = verdicts.confirm_proof(claim, where, tree), "the kernel accepted every step"
    if "constant" in tree:
        reason = f"it holds with the constant {text(tree['constant'])}, and {reason}"
    steps = numbered_steps(theorem.conclusion, where, tree)
    return Judgement("proved", reason, theorem.axioms, tree=tree, steps=steps)


def _of_forms(claim: Term, where: Sequence[Term], tree: ProofTree) -> Judgement:
    axioms = frozenset(verdicts.confirm_forms(claim, where, tree))
    truth, point = "true" if "true" in tree else "false", tree["example"]
    question = verdicts.question_of(claim, where, point, truth)
    steps, found = form_steps(question, tree[truth]), remarks(question, tree[truth])
    if truth == "true":
        reason = ", and ".join([*found, "the kernel accepted every step"])
        return Judgement("proved", reason, axioms, None, tree, steps)
    reason = ": ".join([_false_at(point), *found])
    return Judgement("refuted", reason, axioms, point, tree, steps)


def _false_at(point: Mapping[str, Term]) -> str:
    return f"the claim is false at {point_text(point)}" if point else "the claim is false"


def _can_be_saved(step: ProofTree) -> bool:
    """Whether its terms are within the limits on the texts of a file."""
    try:
        as_saved({"rule": step["rule"], **details_of(step)})
    except Rejected:
        return False
    return True
