"""Builds an ordinary proof of a bound: from a parent, or from simpler bounds that are proved so.

Each method proposes proofs, with the ids of the parents behind them.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from typing import Any

import numpy as np
from sympy import And, Basic, Max, Symbol, oo, true

from pacmargin.kernel.errors import NotShown
from pacmargin.kernel.forms import opposite
from pacmargin.kernel.logic.entailment import require_defined
from pacmargin.kernel.logic.forms import may_be_infinite
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.terms import TRUE, Term, call, number, substitute
from pacmargin.prover.bounds.lemmas import Effort, side_by_side
from pacmargin.prover.bounds.naming import UNSUITABLE
from pacmargin.prover.bounds.parents import Parent, nearest, parents
from pacmargin.prover.bounds.proving import Prover, is_in_kl, parts
from pacmargin.prover.bounds.questions import NumericQuestion, Outcome, looks_true, values
from pacmargin.prover.calculus.verification import verify
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.ranges import range_within
from pacmargin.theory.reading.parts import is_plain, term_text
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Step, Union
from pacmargin.theory.symbols import delta

Found = tuple[Statement, list[str]]
Proposals = Iterator[tuple[list[Step], list[str]]]
_delta = to_term(delta)


def attempt(statement: Statement, seconds: float) -> Outcome:
    """The proof only cites its parents. It may overrun its time."""
    question, effort = NumericQuestion(statement), Effort(seconds)
    signs: list[Statement] = []
    while (need := _need(question)) is not None:
        if not (sign := _sign(question, effort, need)):
            obstacle = (
                "The bound may be undefined, as its hypotheses were not seen to imply "
                f"{term_text(need)}. State the range of each variable, as in --where 'n >= 2'."
            )
            return nearest(question)._replace(reason=obstacle)
        # The kernel takes only a claim that arithmetic shows to be defined.
        statement = replace(statement, hypotheses=[*statement.hypotheses, sign.conclusion])
        question, signs = NumericQuestion(statement), [*signs, sign]
    for _ in effort.rounds():
        if found := _proof(question, effort, [x.at() for x in signs]):
            sources = " and ".join(dict.fromkeys(found[1]))
            reason = f"It follows from {sources}, and the kernel accepted every step."
            for added in (term_text(x.claim.conclusion) for x in signs):
                reason += f" The hypothesis {added} was added, and proved from the others."
            return Outcome(found[0], reason, found[1][0])
    return nearest(question)


def _need(question: NumericQuestion) -> Term | None:
    """A condition for the bound to be defined that arithmetic does not show."""
    claim = question.statement.claim
    try:
        require_defined(call("and", *claim.hypotheses).implies(claim.conclusion), [])
    except NotShown as error:
        return question.in_numbers(error.formula)
    return None


def _sign(question: NumericQuestion, effort: Effort, need: Term) -> Statement | None:
    """A lemma on the parameters that may meet the need. That is mostly hardest at KL = 0."""
    need = substitute(need, dict.fromkeys(question.meanings, number(0)))
    known = [x for x in question.hypotheses if x.free.isdisjoint(question.meanings)]
    for sign in [call(op, *need.args) for op in "><"] if need.op == "!=" else [need]:
        if is_plain(sign) and sign not in known and (lemma := effort.lemma("defined", sign, known)):
            return lemma
    return None


def _proof(question: NumericQuestion, effort: Effort, first: Sequence[Step] = ()) -> Found | None:
    """The statement with a proof that checks, and the parents that it follows from."""
    if not is_plain(question.goal) or effort.seconds <= 0:
        return None
    for method in (_at_an_end, _from_a_parent, _in_parts, _by_union, _in_cases):
        with suppress(*UNSUITABLE):
            for steps, sources in method(Prover(question, effort)):
                proved = replace(question.statement, proof=[*first, *steps])
                if verify(proved).verdict == "proved":
                    return proved, sources
    return None


def _from_a_parent(prover: Prover) -> Proposals:
    question = prover.question
    enough = [x for x in parents(question) if x.case is TRUE and x.suffices]
    for parent in sorted(enough, key=_difficulty):
        chosen = {x.name: question.meant(term) for x, term in parent.chosen.items()}
        with suppress(*UNSUITABLE):
            for steps in _through(prover, parent.statement, parent.fact, chosen):
                yield steps, [parent.statement.id]


def _at_an_end(prover: Prover) -> Proposals:
    """The first parameter that only loosens the bound is put at the end of its range."""
    question = prover.question
    for x in question.parameters:
        allowed = range_within(x.name, question.hypotheses)
        for end in filter(np.isfinite, (allowed.low, allowed.high)):
            at = {x: number(Fraction(end).limit_denominator())}
            fact = substitute(question.goal, at)
            tighter = side_by_side(fact, question.goal)
            if tighter is None or not looks_true(tighter, question.points):
                continue
            if all(np.isfinite(values(side, question.points)).all() for side in tighter.args):
                if found := _simpler(prover, "tightest", at):
                    yield from ((steps, found[1]) for steps in _through(prover, found[0], fact, {}))
                return


def _in_parts(prover: Prover) -> Proposals:
    """Each side of a two-sided bound, or each term of a minimum, gets an equal share of δ."""
    pieces = parts(whole := prover.question.statement.claim.conclusion)
    if whole.op in ("<=", "<") and whole.args[0].op == "abs":
        (gap,), limit = whole.args[0].args, whole.args[1]
        pieces = [call(whole.op, gap, limit), call(whole.op, -gap, limit)]
    if (count := len(pieces)) > 1:
        share = {_delta: count * _delta}
        tried = (_simpler(prover, "part", share, conclusion=to_sympy(x)) for x in pieces)
        if len(found := [*filter(None, takewhile(bool, tried))]) == count:
            yield [x.at(delta=delta / count) for x, _ in found], [y for _, x in found for y in x]


def _by_union(prover: Prover) -> Proposals:
    """A whole number that is chosen late is fixed, at an equal share of δ or at 1/(i(i + 1))."""
    question, index = prover.question, Symbol("i", integer=True, positive=True)
    late = [x for x in question.parameters if x in question.statement.claim.uniform]
    for x in (x for x in late if call("integer", x) in question.hypotheses):
        for end in (h.args[1] for h in question.hypotheses if h.op == "<=" and h.args[0] is x):
            if found := _simpler(prover, "fixed", {x: x, _delta: end * _delta}):
                count = Max(1, to_sympy(end))  # the range may be known only after the sample
                each = found[0].at(**{x.name: index, "delta": delta / count})
                yield [Union(each, index, to_sympy(x), count=count)], found[1]
        if found := _simpler(prover, "fixed", {x: x, _delta: x * (x + 1) * _delta}):
            each = found[0].at(**{x.name: index, "delta": delta / (index * (index + 1))})
            yield [Union(each, index, to_sympy(x), tail=delta / index)], found[1]


def _in_cases(prover: Prover) -> Proposals:
    """Where a parent's condition fails, the claim may say nothing."""
    question = prover.question
    cases = dict.fromkeys(x.case for x in parents(question) if x.chosen and x.suffices)
    for case in [x for x in cases if x is not TRUE][:2]:
        hypotheses = [*question.statement.hypotheses, to_sympy(case)]
        found = _simpler(prover, "main-case", {}, hypotheses=hypotheses)
        if found and (step := prover.shown("otherwise", [question.goal, opposite(case)])):
            rest = _bridge(prover, "the-other-case", opposite(case), [step], [], ~to_sympy(case))
            yield [found[0].at(when=to_sympy(case)), rest], found[1]


def _simpler(prover: Prover, name: str, change: Mapping[Term, Term], **fields: Any) -> Found | None:
    """Proves the statement with other `fields`. A variable that changes becomes fixed."""
    whole = replace(prover.question.statement, **fields)
    conclusion, *hypotheses = (
        to_sympy(substitute(to_term(x), change), evaluate=True)
        for x in (whole.conclusion, *whole.hypotheses)
    )
    simpler = replace(
        whole,
        id=prover.effort.name(name),
        title="A simpler bound, from which the claim follows",
        conclusion=conclusion,
        hypotheses=[*dict.fromkeys([delta < 1, *(x for x in hypotheses if x.free_symbols)])],
        uniform=[x for x in whole.uniform if to_term(x) not in change],
    )
    return _proof(NumericQuestion(simpler), prover.effort)


def _through(
    prover: Prover, source: Statement, fact: Term, chosen: dict[str, Basic]
) -> Iterator[list[Step]]:
    start = source.at(**chosen, when=_finite(prover.question))
    return ([_bridge(prover, source.id, fact, x, [start])] for x in prover.derivations(fact))


def _bridge(
    prover: Prover, name: str, fact: Term, steps: list[Step], given: list[Step], case: Basic = true
) -> Step:
    """The step that uses a lemma on numbers for the means and divergences."""
    question = prover.question
    bridge = Statement(
        prover.effort.name(f"{name}-suffices"),
        title="What is known of the numbers implies the claim",
        hypotheses=list(map(to_sympy, [*question.hypotheses, fact])),
        conclusion=to_sympy(question.goal),
        proof=steps,
    )
    used = {x.name: question.meant(x) for x in question.meanings if x in bridge.claim.variables}
    return bridge.at(**used, when=And(_finite(question), case), given=given)


def _finite(question: NumericQuestion) -> Basic:
    """What a statement that allows an infinite divergence must suppose to use numbers."""
    finite = [question.meant(x) < oo for x, y in question.meanings.items() if may_be_infinite(y)]
    return And(*(x for x in finite if x not in question.statement.hypotheses))


def _difficulty(parent: Parent) -> tuple[int, int]:
    """The claim itself comes first. Comparisons without a split or a parameter come last."""
    if normal(parent.fact) == normal(parent.question.goal):
        return 0, 0
    if is_in_kl(parent.fact) or parent.distance < 1e-12:
        return 2 if is_in_kl(parent.fact) else 1, 0
    is_tuned = any(x.name != "mu" for x in parent.chosen)
    return (3, 0) if is_tuned else (4, len(repr(parent.fact)))
