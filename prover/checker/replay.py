"""Replays a proof: each step must leave exactly the goals that its own steps go on to prove."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pacmargin.prover.checker.goals import Goal, unsettled
from pacmargin.prover.checker.reading import Reader, read_claim, truth_at
from pacmargin.prover.checker.regions import Region
from pacmargin.prover.checker.rules import RULES
from pacmargin.prover.checker.terms import Rejected, Term
from pacmargin.theory.texts import claim_texts

MAX_DEPTH = 100


class Checked(NamedTuple):
    """A step that the checker has accepted, with its goal."""

    goal: Goal
    rule: str
    details: dict[str, Any]
    parts: list["Checked"]


def check_proof(claim: object, where: Sequence[object], tree: object) -> None:
    """Return if the tree proves that the claim is defined and true, and else raise Rejected."""
    replay(*claim_texts(claim, where), tree)


def replay(claim: str, where: Sequence[str], tree: Any) -> tuple[list[Checked], list[Checked]]:
    """The accepted steps that make the claim defined, and those that make it true."""
    if not isinstance(tree, dict) or set(tree) != {"example", "defined", "true"}:
        raise Rejected("a proof has exactly the parts example, defined and true")
    try:
        point = read_point(tree["example"])
        if not all(truth_at(hypothesis, point) for hypothesis in where):
            raise Rejected("the example does not satisfy the hypotheses")
        defined, true = read_claim(claim, where)
        return _steps(defined, tree["defined"], 0), _steps(true, tree["true"], 0)
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError) as error:
        raise Rejected(f"a step is malformed: {error}") from error


def read_point(texts: Mapping[str, str]) -> dict[str, Term]:
    reader = Reader(Region(), {})
    point = {name: reader.text(value) for name, value in texts.items()}
    if unsettled(reader.needs):
        raise Rejected("a value of the point is undefined")
    return point


def apply_step(goal: Goal, step: Mapping[str, Any]) -> list[Goal]:
    """The goals that are left after one step."""
    if step.get("rule") not in RULES:
        raise Rejected(f"there is no rule {step.get('rule')!r}")
    return RULES[step["rule"]](goal, **_details(step))


def _details(step: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in step.items() if key not in ("rule", "then")}


def _steps(goals: list[Goal], steps: object, depth: int) -> list[Checked]:
    if not isinstance(steps, list) or len(steps) != len(goals):
        raise Rejected(f"{len(goals)} goal(s) are left, and each needs exactly one step")
    if depth > MAX_DEPTH:
        raise Rejected(f"the proof is nested more than {MAX_DEPTH} deep, the limit")
    checked = []
    for goal, step in zip(goals, steps, strict=True):
        parts = _steps(apply_step(goal, step), step.get("then", []), depth + 1)
        checked.append(Checked(goal, step["rule"], _details(step), parts))
    return checked
