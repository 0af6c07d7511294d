"""Shares the time between the searches for a proof and for a counterexample."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from pacmargin.kernel.algebra.facts import Fact, contradictory
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.algebra.quotients import Quotient, variable
from pacmargin.kernel.algebra.reading import Reader
from pacmargin.kernel.algebra.regions import SIGN_EFFORT, Region
from pacmargin.kernel.errors import Meaningless, Rejected
from pacmargin.kernel.forms import NEVER
from pacmargin.kernel.inequalities import claims
from pacmargin.kernel.inequalities.replay import ProofTree, apply_step
from pacmargin.kernel.rates import Path, Rate, rate_of
from pacmargin.kernel.terms import Term, call, number, operands
from pacmargin.kernel.verdicts import has_forms
from pacmargin.prover.inequalities.writing import expanded
from pacmargin.prover.search.engine import MAX_SLACK, Engine, OutOfTime, StepTest
from pacmargin.prover.search.forms import FormSearch
from pacmargin.prover.search.paths import Ratio, constants
from pacmargin.prover.search.points import looks_false
from pacmargin.prover.search.powers import generalised
from pacmargin.prover.search.refuting import TermPoint, failures
from pacmargin.syntax.printing import text
from pacmargin.syntax.variables import names_in

_NOTHING = "neither a proof nor a counterexample was found"


class Finding(NamedTuple):
    """A proof; a witness; a path, with the proof that it refutes a rate; or else an obstacle."""

    tree: ProofTree | None = None
    witness: TermPoint | None = None
    path: Path | None = None
    obstacle: str = ""


@cache
def warm_up() -> None:
    """Load z3, which takes long enough on a busy machine to spoil a first search."""
    contradictory((Fact(variable("x"), ">"),), SIGN_EFFORT)


def search(
    claim: Term, where: Sequence[Term], seconds: float, accepts: StepTest | None = None
) -> Finding:
    """With `accepts`, a proof has only steps that pass that test. It may overrun its time."""
    deadline = time.monotonic() + seconds
    try:
        if has_forms(claim, *where):
            tree = FormSearch(claim, where, accepts).tree(deadline)
            return Finding(tree, obstacle="" if tree else _NOTHING)
        if rate := rate_of(claim):
            return _rate_finding(rate, where, deadline, accepts)
        return _Search(claim, where, deadline, accepts).finding()
    except Rejected as error:
        return Finding(obstacle=str(error))


def _rate_finding(
    rate: Rate, where: Sequence[Term], deadline: float, accepts: StepTest | None
) -> Finding:
    def share(part: float) -> float:
        return time.monotonic() + (deadline - time.monotonic()) * part

    ratio = Ratio(rate, claims.read_claim(NEVER, where)[1][0].region)
    until = share(0.5)
    for path in takewhile(lambda _: time.monotonic() < until, ratio.paths()):
        with suppress(Rejected):
            if path and (tree := _Search(*path.refutation(rate, where), share(0.3)).finding().tree):
                return Finding(tree, path=path)
    for size in takewhile(lambda _: time.monotonic() < deadline, constants(ratio.largest())):
        found = _Search(rate.inequality(number(size)), where, share(0.4), accepts).finding()
        if found.tree:
            return Finding({"constant": number(size), **found.tree})
        if found.obstacle not in ("", _NOTHING):
            return found
    return Finding(obstacle="neither a constant nor a path to refute the rate was found")


def point_text(point: Mapping[str, Term]) -> str:
    return ", ".join(f"{name} = {_short_text(value)}" for name, value in point.items())


def _short_text(value: Term) -> str:
    """The exact value, with a long run of final zeros written as in 3e300."""
    return re.sub(r"(?<=[1-9])0{10,}\b", lambda zeros: f"e{len(zeros[0])}", text(value))


class _Search:
    def __init__(
        self, claim: Term, where: Sequence[Term], deadline: float, accepts: StepTest | None = None
    ) -> None:
        self.claim, self.where = claim, where
        self.names = names_in(self.claim, *self.where)
        self.deadline = deadline
        self.engine = Engine(accepts)

    def finding(self) -> Finding:
        _, (empty,) = claims.read_claim(NEVER, self.where)
        proofs, example = self._race([empty], lambda point: True)
        if example is None:
            if proofs:
                return Finding(obstacle="the hypotheses contradict each other")
            return Finding(obstacle="no point was found that satisfies the hypotheses")
        if self._is_undefined(claims.read_point(example)):
            return self._undefined(example)
        needs, goals = claims.read_claim(self.claim, self.where)
        # A counterexample is worth having even if definedness stays open, so this has a limit.
        end, self.deadline = self.deadline, (time.monotonic() + self.deadline) / 2
        _, hole = self._race(needs, self._is_undefined)
        self.deadline = end
        if hole is not None:
            return self._undefined(hole)
        if len(goals) == 1:
            with suppress(Rejected):
                self._by_naming_powers(self.claim, goals[0])
        true, witness = self._race(
            goals, lambda point: claims.fails_at(self.claim, self.where, point)
        )
        if witness is not None:
            return Finding(witness=witness)
        for need in needs:  # the second race may have proved what the first had no time for
            if need not in self.engine.proved:
                missing = text(call(need.relation, expanded(need.term), 0))
                return Finding(obstacle=f"the claim may be undefined: {missing} was not proved")
        if true is None:
            return Finding(obstacle=_NOTHING)
        defined = [self.engine.proved[need] for need in needs]
        return Finding({"example": example, "defined": defined, "true": true})

    def _by_naming_powers(self, claim: Term, goal: Goal) -> None:
        if step := generalised(claim, goal):
            parts = apply_step(goal, step)
            self._by_naming_powers(step["claim"], parts[-1])
            until = (time.monotonic() + self.deadline) / 2
            if not any(map(looks_false, parts)):
                proofs = [self.engine.prove_by(part, until) for part in parts]
                if all(proofs):
                    self.engine.proved[goal] = {**step, "then": proofs}

    def _undefined(self, point: TermPoint) -> Finding:
        place = f" at {point_text(point)}, which satisfies the hypotheses" if point else ""
        return Finding(obstacle=f"the claim is undefined{place}")

    def _is_undefined(self, point: dict[str, Quotient]) -> bool:
        reader = Reader(Region(), point)
        try:
            for part in operands("and", self.claim):
                reader.fact(part)
        except Meaningless:
            return True
        return any(need.region.shows(need.fact.negated()) for need in reader.needs)

    def _race(
        self, goals: list[Goal], confirm: Callable[[dict[str, Quotient]], bool]
    ) -> tuple[list[ProofTree] | None, TermPoint | None]:
        """Proofs of all the goals, or a confirmed point where one fails, or neither."""
        hunts = {goal: self._confirmed(goal, confirm) for goal in goals}
        slack = 0
        for turn in count():
            share = 0.02 * 1.5 ** min(turn, 10)
            hunts = {goal: hunt for goal, hunt in hunts.items() if goal not in self.engine.proved}
            for goal, hunt in list(hunts.items()):
                until = min(time.monotonic() + share, self.deadline)
                for point in hunt:
                    if point is not None:
                        return None, self._shortest(point, hunt)
                    if time.monotonic() > until:
                        break
                else:
                    del hunts[goal]
            self.engine.deadline = min(time.monotonic() + 2 * share, self.deadline)
            with suppress(OutOfTime):
                while slack <= MAX_SLACK:
                    proofs = [self.engine.prove(goal, slack) for goal in goals]
                    if all(proofs):
                        return list(filter(None, proofs)), None
                    slack += 1
            if (slack > MAX_SLACK and not hunts) or time.monotonic() > self.deadline:
                break
        return None, None

    def _shortest(self, point: TermPoint, hunt: Iterator[TermPoint | None]) -> TermPoint:
        """Spend a moment more if the counterexample is unwieldy."""
        until = min(time.monotonic() + 0.3, self.deadline - 1)
        while len(point_text(point)) > 25 * len(point) and time.monotonic() < until:
            other = next(hunt, None)
            if other and len(point_text(other)) < len(point_text(point)):
                point = other
        return point

    def _confirmed(
        self, goal: Goal, confirm: Callable[[dict[str, Quotient]], bool]
    ) -> Iterator[TermPoint | None]:
        seen = []
        for values in failures(goal, self.names):
            if values is not None and values not in seen:
                seen.append(values)
                with suppress(Rejected):
                    point = claims.read_point(values)
                    if all(claims.truth_at(h, point) for h in self.where) and confirm(point):
                        yield values
            yield None
