"""Proof trees as files have them, with their terms as text, and as readers do, with their goals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.replay import ProofTree, apply_step, details_of
from pacmargin.kernel.terms import Term
from pacmargin.syntax.parser import condition, expression
from pacmargin.syntax.printing import text

# The details of a step that are expressions, unless the rule says otherwise.
_EXPRESSIONS = {"on", "of", "value", "meaning", "inverse", "term", "nonnegative", "by", "below"}
_EXPRESSIONS |= {"left", "at", "low", "high", "total", "times", "constant"}
_WORDS = {("sign", "of"), ("compare", "by"), ("concave", "low"), ("concave", "high")}


class Checked(NamedTuple):
    """A step of an accepted proof, with its goal."""

    goal: Goal
    rule: str
    details: Mapping[str, Any]
    parts: list["Checked"]


def written_tree(tree: Any) -> Any:
    match tree:
        case Term():
            return text(tree)
        case dict():
            return {key: written_tree(part) for key, part in tree.items()}
    return list(map(written_tree, tree)) if isinstance(tree, list) else tree


def read_tree(tree: Any) -> Any:
    """A written tree as the kernel takes it."""
    try:
        return _read(tree) if isinstance(tree, dict) else tree
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise Rejected(f"a step is malformed: {error}") from error


def as_saved(tree: ProofTree) -> ProofTree:
    """Its terms keep their values, but not always their shapes, on which a form's goals depend."""
    saved: ProofTree = read_tree(written_tree(tree))
    return saved


def _read(step: Mapping[str, Any]) -> ProofTree:
    def detail(key: str, value: Any) -> Any:
        if key in _EXPRESSIONS and (step.get("rule"), key) not in _WORDS and value is not None:
            return expression(value)
        match key:
            case "values" | "example":
                return {name: expression(source) for name, source in value.items()}
            case "start" | "bound" if isinstance(value, str):
                return expression(value)
            case "between" | "cuts":
                return list(map(expression, value))
            case "pieces":
                return [list(map(expression, piece)) for piece in value]
            case "claim" | "where":
                return condition(value) if key == "claim" else [condition(x) for x in value]
            case "then" | "defined" | "true" if isinstance(value, list):
                return [_read(part) for part in value]
        return _read(value) if isinstance(value, dict) else value

    return {key: detail(key, value) for key, value in step.items()}


def goals_left(goal: Goal, step: ProofTree) -> list[Goal]:
    """By an accepted step. One that leaves none is not worked through again."""
    return apply_step(goal, step) if step.get("then") else []


def with_goals(goal: Goal, step: ProofTree) -> Checked:
    """A step of an accepted tree, for wording it."""
    parts = map(with_goals, goals_left(goal, step), step.get("then", []))
    return Checked(goal, step["rule"], details_of(step), list(parts))
