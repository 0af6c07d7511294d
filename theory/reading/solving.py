"""Solves a claim for the true risk. The steps are only proposed here: the kernel proves each."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.logic.forms import may_be_infinite
from pacmargin.kernel.terms import (
    INFINITY,
    Term,
    call,
    joined,
    number,
    operands,
    unfolded,
    variable,
)
from pacmargin.kernel.theorems import Theorem
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.reading.parts import data_of, is_empirical, outermost

_INVERSES = {"exp": "log", "log": "exp"}


class Inequality(NamedTuple):
    """side ≤ limit, or side ≥ limit if it is not `upper`."""

    side: Term
    limit: Term
    upper: bool

    @property
    def relation(self) -> Term:
        return self.side <= self.limit if self.upper else self.side >= self.limit


def proposal(event: Term) -> list[Inequality] | None:
    """Steps from the event to an upper bound on a true mean, if just one mean has just one."""
    found = [
        steps
        for relation in operands("and", event)
        for risk in dict.fromkeys(outermost(relation))
        if data_of(risk) is not None and not is_empirical(risk)
        if (first := _first_step(risk, relation)) and (steps := _steps(risk, first))
    ]
    return found[0] if len(found) == 1 else None


def _first_step(risk: Term, relation: Term) -> Inequality | None:
    if not (sides := low_and_high(relation)):
        return None
    low, high = sides
    if risk in outermost(low):
        return None if risk in outermost(high) else Inequality(low, high, True)
    return Inequality(high, low, False)


def _steps(risk: Term, step: Inequality) -> list[Inequality] | None:
    if step.side is risk:
        return [step] if step.upper else None
    for inner in _undone(risk, step):
        if rest := _steps(risk, inner):
            return [step, *rest]
    return None


def _undone(risk: Term, step: Inequality) -> Iterator[Inequality]:
    """What may follow if the last operation on the risk's side is undone."""
    side, limit, upper = step
    varying = [part for part in side.args if risk in outermost(part)]
    if len(varying) != 1:
        return
    inner, others = varying[0], [part for part in side.args if part is not varying[0]]
    match side.op:
        case "defined":
            yield Inequality(unfolded(side), limit, upper)
        case "add":
            yield Inequality(inner, limit - joined("add", others or [number(0)]), upper)
        case "mul":
            negatives = sum(x.op == "number" and x.label < 0 for x in others)
            yield Inequality(
                inner, limit / joined("mul", others or [number(1)]), upper != negatives % 2
            )
        case "exp" | "log":
            yield Inequality(inner, call(_INVERSES[side.op], limit), upper)
        case "max" if upper:
            yield Inequality(inner, limit, True)
        case "abs" | "power" if upper and others in ([], [number(2)]):
            reach = call("sqrt", limit) if others else limit
            yield from (Inequality(inner, reach, True), Inequality(inner, -reach, False))
        case "kl" if upper and inner is side.args[1]:
            yield Inequality(inner, call("kl_inv", side.args[0], limit), True)


def proved(steps: Sequence[Inequality], event: Term, hypotheses: Sequence[Term]) -> Theorem:
    """The last step, wherever the event and the hypotheses hold and its inputs are finite.

    It raises Rejected if a step does not follow.
    """
    theorem = rules.arithmetic(steps[0].relation, [rules.assume(event)])
    inputs = [x for x in outermost(steps[-1].limit) if may_be_infinite(x)]
    given = [rules.assume(x) for x in (*hypotheses, *(x < INFINITY for x in inputs))]
    for (side, limit, upper), step in pairwise(steps):
        known = [theorem, *given]
        if side.op in ("kl", *_INVERSES):
            law, variables = _law_of_inverse(side.op, upper)
            known.append(rules.instantiate(law, variables, [*side.args, limit], known))
        theorem = rules.arithmetic(step.relation, known)
    return theorem


@lru_cache(maxsize=8)
def _law_of_inverse(function: str, upper: bool) -> tuple[Theorem, list[Term]]:
    """How a bound c on a function is moved to its argument p, and the variables of that."""
    q, p, c = map(variable, "qpc")
    if function == "kl":
        return rules.axiom("def-kl-inv-largest"), [q, p, c]
    inverse = call(_INVERSES[function], c)
    positive = (c if function == "exp" else p) > 0
    premise = call("and", positive, Inequality(call(function, p), c, upper).relation)
    known = [rules.assume(premise)]
    known.append(rules.arithmetic(call(function, inverse).equals(c), known))
    moved = rules.arithmetic(Inequality(p, inverse, upper).relation, known)
    return rules.discharge(premise, moved, []), [p, c]
