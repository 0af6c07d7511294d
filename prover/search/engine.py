"""Looks for a proof tree, depth first, allowing more and more departures from its first choices."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, takewhile, tee
from operator import itemgetter
from typing import NamedTuple

from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities import rules
from pacmargin.kernel.inequalities.intervals import count_boxes
from pacmargin.kernel.inequalities.replay import ProofTree, apply_step
from pacmargin.prover.search.convexity import by_convexity
from pacmargin.prover.search.factorials import by_factorials
from pacmargin.prover.search.integers import by_integers, by_rounding, one_by_one
from pacmargin.prover.search.lemmas import by_growth, by_lemmas, by_naming
from pacmargin.prover.search.plans import StepPlan, hard_atoms, has, plan
from pacmargin.prover.search.points import looks_false, survey
from pacmargin.prover.search.rewriting import (
    by_changing,
    by_comparing,
    by_contraposition,
    by_freeing_logs,
)
from pacmargin.prover.search.slopes import by_order, by_slopes, directly, is_safe_end
from pacmargin.prover.search.sums import by_sums
from pacmargin.prover.search.tidying import by_factors, by_turning, opening, tidying

StepTest = Callable[[Goal, ProofTree], bool]
_first = itemgetter(0)
MAX_DEPTH, MAX_SLACK = 40, 8
# z3's effort on a goal with and without transcendental functions, and as a last resort.
EFFORT_WITH_FUNCTIONS, EFFORT_WITHOUT, LAST_EFFORT = 30_000, 300_000, 2_000_000


class OutOfTime(Exception):
    pass


class _Attempt(NamedTuple):
    """A step that the checker accepts, with what it leaves: goals, or steps already applied."""

    goal: Goal
    step: ProofTree
    parts: list["Goal | _Attempt"]


class _Choice(NamedTuple):
    """An attempt and the slack that it costs. No later one costs less than `least`."""

    least: int
    cost: int
    attempt: _Attempt | None


class Engine:
    """Keeps what it has learnt, so a search that ran out of time resumes where it stopped."""

    def __init__(self, accepts: StepTest | None = None) -> None:
        self.accepts = accepts  # a further test of each step, once its own goals are proved
        self.deadline = 0.0
        self.proved: dict[Goal, ProofTree] = {}
        self.failed: dict[Goal, int] = {}
        self.choices: dict[Goal, Iterator[_Choice]] = {}
        self.path: list[Goal] = []

    def prove(self, goal: Goal, slack: int) -> ProofTree | None:
        """A proof that departs from the first choices by at most `slack` on any branch."""
        if goal in self.proved:
            return self.proved[goal]
        if self.failed.get(goal, -1) >= slack or goal in self.path or len(self.path) > MAX_DEPTH:
            return None
        self._check_time()
        # The attempts are worked out one at a time, and only once.
        self.choices[goal], choices = tee(self.choices.get(goal) or _attempts(goal))
        self.path.append(goal)
        try:
            for _, cost, attempt in takewhile(lambda choice: choice.least <= slack, choices):
                if attempt and cost <= slack and (proof := self._finish(attempt, slack - cost)):
                    self.proved[goal] = proof
                    return proof
                self._check_time()
        finally:
            self.path.pop()
        self.failed[goal] = slack
        return None

    def prove_by(self, goal: Goal, deadline: float) -> ProofTree | None:
        self.deadline = deadline
        with suppress(OutOfTime):
            return next(filter(None, (self.prove(goal, i) for i in range(MAX_SLACK + 1))), None)
        return None

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def _finish(self, attempt: _Attempt, slack: int) -> ProofTree | None:
        proofs = []
        for part in attempt.parts:
            proof = self.prove(part, slack) if isinstance(part, Goal) else self._finish(part, slack)
            if proof is None:
                return None
            proofs.append(proof)
        step = {**attempt.step, "then": proofs} if proofs else attempt.step
        return step if not self.accepts or self.accepts(attempt.goal, step) else None


def _attempts(goal: Goal) -> Iterator[_Choice]:
    if _by_algebra(goal, EFFORT_WITH_FUNCTIONS if hard_atoms(goal.term) else EFFORT_WITHOUT):
        yield _Choice(0, 0, _Attempt(goal, {"rule": "algebra"}, []))
    tried: list[object] = []
    viable = 0
    for choice in _plans(goal):
        least = min((viable + 1) // 2, 2)
        if isinstance(choice, int):
            viable = max(viable, 2 * choice - 1)
            least = max(least, choice)
        # This lets the engine stop before the work on a plan that it cannot afford.
        yield _Choice(least, least, None)
        if isinstance(choice, StepPlan) and choice[:2] not in tried:
            tried.append(choice[:2])
            if attempt := _attempt(goal, choice):
                yield _Choice(least, least + choice.detour, attempt)
                viable += not choice.detour
                yield _Choice(min((viable + 1) // 2, 2), 0, None)


def _plans(goal: Goal) -> Iterator[StepPlan | int]:
    """The plans, best first. A number says that those after it need at least that much slack."""
    with suppress(Rejected):
        yield from by_freeing_logs(goal)
        yield from by_growth(goal)
        yield from tidying(goal)
        yield from one_by_one(goal)
        yield from by_sums(goal)
        yield from by_convexity(goal)
        yield from by_naming(goal)
        yield from directly(goal)
        yield from by_factors(goal)
        if goal.relation in ("==", "!="):
            yield plan("sign", of=1)
            if goal.relation == "!=":
                yield plan("sign", of=-1)
            yield from by_contraposition(goal)
            yield from by_turning(goal)
            return
        if has(goal.term, "sum"):
            yield from opening(goal, goal.variables)
            return
        yield from by_rounding(goal)
        if has(goal.term, "rgamma") and len(goal.variables) == 1:
            yield from _by_intervals(goal, 300)
        yield from by_factorials(goal)
        if not survey(goal).points or any(relation == "==" for _, relation in goal.region.facts):
            yield from by_contraposition(goal)
        yield from by_integers(goal)
        single = len(goal.term.variables) == 1
        yield from _by_intervals(goal, 60) if single else ()
        is_circular = has(goal.term, "sin", "cos", "atan")
        yield from by_order(goal) if is_circular else ()
        if not hard_atoms(goal.term):
            yield from by_contraposition(goal)
        ranked = sorted([*by_slopes(goal), *by_comparing(goal)], key=_first)
        fruitful = 0
        while ranked and fruitful < 2:
            plans = ranked.pop(0)[1]
            if first := next(plans, None):
                fruitful += not first.detour
                yield from chain([first], plans)
        yield from _by_intervals(goal, 600 if single else 150)
        yield from by_contraposition(goal)
        # These cost more to work out, so they wait until they are wanted.
        for _, plans in sorted([*ranked, *by_lemmas(goal), *by_changing(goal)], key=_first):
            yield from plans
        yield 1
        yield from () if is_circular else by_order(goal)
        yield from opening(goal, goal.variables)
        yield 2
        yield from _by_intervals(goal, 4_000)
        yield plan("algebra")


def _attempt(goal: Goal, choice: StepPlan) -> _Attempt | None:
    """The plan applied, unless the checker refuses it or one of its goals looks false."""
    if choice.step["rule"] == "algebra":
        is_hard = any(hard_atoms(term) for term, _ in (goal.fact, *goal.region.facts))
        is_shown = _by_algebra(goal, EFFORT_WITHOUT if is_hard else LAST_EFFORT)
        return _Attempt(goal, choice.step, []) if is_shown else None
    try:
        goals = apply_step(goal, choice.step)
    except Rejected:
        return None
    parts: list[Goal | _Attempt] = []
    for i, part in enumerate(goals, -len(goals)):
        following = _attempt(part, choice.follow[i]) if i in choice.follow else None
        if i in choice.follow and following is None:
            return None
        if not following and (part == goal or _is_hopeless(part)):
            return None
        parts.append(following or part)
    return _Attempt(goal, choice.step, parts)


def _is_hopeless(goal: Goal) -> bool:
    # The region's own signs are quicker to ask than a new sample is to draw.
    is_plain = not hard_atoms(goal.term) and len(goal.term.top) < 8
    return not (is_plain and goal.region.shows(goal.fact)) and looks_false(goal)


def _by_algebra(goal: Goal, effort: int) -> bool:
    try:
        # On irrational numbers, z3 can be slow to notice that its effort is spent.
        rules.algebra(goal, effort, seconds=0.3 + effort / 1e6)
    except Rejected:
        return False
    return True


def _by_intervals(goal: Goal, boxes: int) -> Iterator[StepPlan]:
    ends = (is_safe_end(goal, x, side) for x in goal.term.variables for side in (1, -1))
    if (len(goal.variables) != 1 or all(ends)) and 0 not in survey(goal).signs(goal.term):
        with suppress(Rejected):
            count_boxes(goal, boxes)
            yield plan("intervals")
