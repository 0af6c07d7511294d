"""Steps that change a goal's form: logs or squares of both sides, and new variables."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.algebra.quotients import Quotient, variable
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.replay import apply_step
from pacmargin.prover.search.plans import (
    StepPlan,
    as_detours,
    fresh_name,
    groups,
    hard_atoms,
    hardness,
    has,
    plan,
    total,
)
from pacmargin.prover.search.points import larger_side, survey
from pacmargin.prover.search.solving import zeros
from pacmargin.prover.search.tidying import opening


def by_comparing(goal: Goal) -> Iterator[tuple[float, Iterator[StepPlan]]]:
    """Groups of plans, each with the hardness of the goal that it leads to."""
    if goal.term.denominator.atoms:
        return
    for function, left in dict.fromkeys(_sides(goal)):
        with suppress(Rejected):
            right, sample = left - goal.term, survey(goal)
            if function == "log":
                if sample.sign(left) < 1 or sample.sign(right) < 1:
                    continue
                score = hardness(fn.log(goal.region, left) - fn.log(goal.region, right))
                # Between two products, logs nearly always help.
                score -= 20 if len(goal.term.top) == 2 else 8
            elif function == "square":
                score = hardness(left**2 - right**2)
            else:
                score = hardness(fn.exp(goal.region, left) - 1)
            plans = _comparisons(goal, function, left)
            detour = function != "square" and score >= hardness(goal.term)
            yield score, as_detours(plans) if detour else plans


def by_logs(goal: Goal) -> Iterator[StepPlan]:
    """Logs of both sides, where the parts of the term have evident signs."""
    term, sample = goal.term, survey(goal)
    parts = [key * value / term.denominator for key, value in groups(term).items()]
    left = total([part for part in parts if sample.sign(part) > 0])
    if not left.is_zero and left != term:
        yield from _comparisons(goal, "log", left)


def by_freeing_logs(goal: Goal) -> Iterator[StepPlan]:
    """exp(-kl) is read as a product of four powers. Free it from a root, and take its log."""
    term = goal.term
    powers = [a for a in hard_atoms(term) if a.kind == "exp" and has(a.args[0], "log")]
    if len(powers) < 4 or len(term.variables) < 2 or goal.relation not in (">", ">="):
        return
    roots = [a for a in term.atoms if a.kind == "root" and a.index == 2 and hard_atoms(a.term)]
    if len(roots) == 1:
        part = term.partial(roots[0]) * roots[0].term
        yield plan("compare", left=larger_side(goal, part), by="square")
    elif not roots and len(groups(term)) == 2 and not has(term, "abs"):
        yield from islice(by_logs(goal), 1)


def _sides(goal: Goal) -> Iterator[tuple[str, Quotient]]:
    term, sample = goal.term, survey(goal)
    parts = groups(term)
    growing = [k * v for k, v in parts.items() if any(a.kind == "exp" for a in k.atoms)]
    if growing:
        for part in growing[:3]:
            yield "log", larger_side(goal, part)
        if len(parts) > 2:
            yield "log", total([k * v for k, v in parts.items() if sample.sign(k * v) > 0])
    for atom in term.atoms:
        if atom.kind == "root" and atom.index == 2 and hard_atoms(atom.term):
            yield "square", larger_side(goal, term.coefficients(atom)[1] * atom.term)
    logs = hard_atoms(term)
    if logs and all(a.kind == "log" and a in term.atoms for a in logs):
        rest = term - total([term.partial(a) * a.term for a in logs])
        ratios = [(term.partial(a) / term.partial(logs[0])).rational for a in logs]
        if not rest.variables and not term.partial(logs[0]).atoms and None not in ratios:
            yield "exp", term


def _comparisons(goal: Goal, function: str, left: Quotient) -> Iterator[StepPlan]:
    right = left - goal.term
    if function == "square" and not survey(goal).sign(right):
        yield plan("cases", on=right)
        return
    yield plan("compare", left=left, by=function)
    if function == "log":
        yield from opening(goal, goal.variables)


def by_changing(goal: Goal) -> Iterator[tuple[float, Iterator[StepPlan]]]:
    """New variables that remove a root, a nested function or one of the old variables."""
    new = fresh_name(goal)
    for meaning in list(dict.fromkeys(_meanings(goal)))[:16]:
        for name in sorted(meaning.variables):
            for inverse in zeros(goal.region, meaning - variable(new), name)[:2]:
                change = plan("change", variable=name, new=new, meaning=meaning, inverse=inverse)
                with suppress(Rejected):
                    *needs, changed = apply_step(goal, change.step)
                    if not needs and _weight(changed.term) < _weight(goal.term) - 1:
                        yield hardness(changed.term), iter([change])


def _weight(term: Quotient) -> float:
    roots = [atom for atom in term.all_atoms if atom.kind == "root" and atom.variables]
    nested = sum(len(atom.variables) for atom in hard_atoms(term))
    return hardness(term) + 3 * len(roots) + 2 * nested


def _meanings(goal: Goal) -> Iterator[Quotient]:
    atoms = [atom for atom in goal.term.all_atoms if atom.args and atom.variables]
    yield from (atom.term for atom in atoms if atom.kind == "root")
    for first, second in combinations([a.args[0] for a in atoms if a.kind == "log"], 2):
        if len(first.variables | second.variables) > 1 and goal.region.sign(second):
            yield second / first
    yield from (atom.args[0] for atom in atoms if len(atom.variables) > 1)
    yield from (atom.term for atom in atoms if atom.kind in ("log", "exp"))
    for x, y in combinations(map(variable, sorted(goal.term.variables)), 2):
        yield from (x / y, x * y, x - y)


def by_contraposition(goal: Goal) -> Iterator[StepPlan]:
    """Exchange the goal with a hypothesis that is harder than it."""
    for i, (term, relation) in enumerate(goal.region.facts):
        covers = goal.term.variables <= term.variables or not survey(goal).points
        if relation != "integer" and covers and hardness(term) > hardness(goal.term) + 5:
            yield plan("contrapose", fact=i)
