"""Looks for the steps of `kernel.forms` that prove a claim, or refute it at some point."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile, tee
from operator import not_

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.forms import NEVER, RULES, Question, either, forms_in, plain
from pacmargin.kernel.inequalities.replay import ProofTree, details_of
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.rates import has_rate, rate_of
from pacmargin.kernel.terms import Term, number, operands
from pacmargin.kernel.verdicts import question_of
from pacmargin.prover.inequalities.trees import as_saved
from pacmargin.prover.inequalities.writing import expanded
from pacmargin.prover.search.engine import Engine, OutOfTime, StepTest
from pacmargin.prover.search.hints import hints
from pacmargin.prover.search.points import looks_false, survey
from pacmargin.prover.search.refuting import TermPoint, failures

Reduction = tuple[ProofTree, Sequence[Question | Goal]]


class FormSearch:
    """Goes over all that it has to try, again and again, with more time for each goal."""

    def __init__(self, claim: Term, where: Sequence[Term], accepts: StepTest | None) -> None:
        self.claim, self.where = claim, where
        self.whole = Question(claim).asking(claim, *where)
        self.names = frozenset(x.name for x in self.whole.free)
        self.engine = Engine(accepts)
        self.attempts: dict[Question, Iterator[Reduction | None]] = {}
        self.hunts: dict[Goal, Iterator[TermPoint | None]] = {}
        self.deadline = self.share = self.pause = 0.0

    def tree(self, deadline: float) -> ProofTree | None:
        self.deadline = deadline
        for case in _cases(self.whole):
            self._suspect(plain(case.asking(NEVER))[-1])
        points: list[TermPoint] = []
        for turn in range(12):
            self.share = 0.1 * 2**turn
            points += [x for x in self._points(2 + turn) if x not in points]
            if points and (step := self._within(self.whole, 8 * (turn + 1))):
                return {"example": points[0], "true": step}
            points += [x for x in self._points(2 + turn) if x not in points]
            for point in [] if has_rate(self.claim) else points[::-1][: 2 + 4 * turn] + points[:1]:
                if step := self._within(question_of(self.claim, self.where, point, "false"), 2):
                    return {"example": point, "false": step}
        return None

    def _within(self, q: Question, shares: int) -> ProofTree | None:
        self.pause = min(time.monotonic() + shares * self.share, self.deadline)
        with suppress(OutOfTime):
            return self._proof(q)
        return None

    def _points(self, most: int) -> Iterator[TermPoint]:
        """Some more that satisfy the hypotheses, above all where a goal fails."""
        for hunt in list(self.hunts.values())[:12]:
            until = min(time.monotonic() + self.share / 4, self.deadline)
            found = 0
            while found < most and time.monotonic() < until and (point := next(hunt, 0)) != 0:
                with suppress(Rejected):
                    if isinstance(point, dict) and question_of(NEVER, self.where, point, "true"):
                        found += 1
                        yield as_saved({"example": point})["example"]

    def _suspect(self, goal: Goal | Question) -> None:
        if isinstance(goal, Goal) and goal not in self.hunts and (self.names or not self.hunts):
            self.hunts[goal] = failures(goal, self.names)

    def _proof(self, q: Question | Goal) -> ProofTree | None:
        if isinstance(q, Goal):
            proof = self.engine.prove_by(q, min(time.monotonic() + 2 * self.share, self.deadline))
            if proof is None:
                self._suspect(q)
            return proof
        for attempt in self._attempts(q):
            if attempt:
                step, parts = attempt
                proofs = list(takewhile(bool, map(self._proof, parts)))
                if len(proofs) == len(parts):
                    return {**step, "then": proofs}
            if time.monotonic() > self.pause:
                raise OutOfTime
        return None

    def _attempts(self, q: Question) -> Iterator[Reduction | None]:
        """They are worked out only once, so a later turn goes on from where the pause came."""
        self.attempts[q], attempts = tee(self.attempts.get(q) or self._viable(q))
        return attempts

    def _viable(self, q: Question) -> Iterator[Reduction | None]:
        """The steps that the kernel takes, and that leave nothing that looks false.

        A None, for each step that is tried in vain, lets the caller look at the clock.
        """
        for proposed in _steps(q):
            found = None
            with suppress(Rejected):
                step = as_saved(proposed)
                parts = RULES[step["rule"]](q, **details_of(step))
                for part in parts:
                    if isinstance(part, Question):
                        yield from takewhile(not_, self._attempts(part))
                    if not self._is_likely(part):
                        break
                else:
                    found = step, parts
            yield found

    def _is_likely(self, part: Question | Goal) -> bool:
        if isinstance(part, Question):
            return any(self._attempts(part))
        if is_false := not part.region.shows(part.fact) and looks_false(part):
            self._suspect(part)
        return not is_false


def _cases(q: Question) -> list[Question]:
    if all(h.op != "or" for h in q.where):
        return [q]
    return [x for case in either(q) for x in _cases(case)]


def _steps(q: Question) -> Iterator[ProofTree]:
    claim = q.claim
    if any(h.op == "or" for h in q.where):
        yield {"rule": "either"}
        return
    with suppress(Rejected):
        anywhere = q.goal(number(-1))
        if claim is not NEVER and not survey(anywhere).points:
            yield {"rule": "vacuous"}
        if claim.op == "and":
            yield {"rule": "both"}
        elif claim.op == "or":
            places = range(len(list(operands("or", claim))))[::-1]
            for otherwise in (False, True):
                yield from (
                    {"rule": "alternative", "index": i, "otherwise": otherwise} for i in places
                )
        elif claim.op in RELATIONS and rate_of(claim):
            yield from ({"rule": "constant", "value": number(c)} for c in (1, 2, 10, 1_000))
        elif not forms_in(claim):
            yield {"rule": "plain"}
        else:
            guesses = hints(q)
            with suppress(Rejected):
                yield from islice(guesses, 1)
            yield from islice(_splits(q, anywhere), 1)
            yield from guesses


def _splits(q: Question, anywhere: Goal) -> Iterator[ProofTree]:
    """Set apart a closed end of a parameter's range, or else the parameter's two signs."""
    region, form = anywhere.region, forms_in(q.claim)[0]
    for x in sorted(form.free, key=repr):
        ends = [end.term for end in region.bounds(x.name) if not end.strict]
        for at in chain(map(expanded, ends), [number(0)]):
            gap = q.goal(x - at).term
            there = Goal(region_of(*region.facts, Fact(gap, "==")), gap, ">")
            if not region.sign(gap) and survey(there).points:
                yield {"rule": "cases", "variable": x.name, "at": at}
