"""The proved bounds that a claim may follow from, found by their readings, and how near each is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
from sympy import Basic, E, Expr, Integer, oo

from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import INFINITY, TRUE, Term, call, operands, substitute, subterms
from pacmargin.prover.bounds.naming import LEVEL, parallel
from pacmargin.prover.bounds.questions import NumericQuestion, Outcome, looks_true, values, within
from pacmargin.syntax.variables import names_in
from pacmargin.theory.catalogue import everything
from pacmargin.theory.catalogue.jin_wang import scaled_proof, shifted_proof
from pacmargin.theory.catalogue.losses import empirical, risk
from pacmargin.theory.conversion import to_term
from pacmargin.theory.door import reading_of
from pacmargin.theory.reading import parts
from pacmargin.theory.reading.parts import has, is_plain, range_conditions, term_text
from pacmargin.theory.risks import dimension_term, gibbs_error
from pacmargin.theory.standing import doubt
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited
from pacmargin.theory.symbols import KL, mu, n
from pacmargin.theory.terms import D, Divergence, P, Q, S, w_hat

_GENERAL = "pac_bayes mcallester_general literature moments variances catoni linear_bounds"
_GENERAL += " bernoulli relaxations xi"
_CONSTANTS = tuple(map(to_term, (Integer(2), E, n)))


@dataclass(frozen=True, eq=False)
class Parent:
    """A statement at the `chosen` values, whose `fact` holds of a question's numbers in a `case`.

    `solved` is the fact as risk ≤ value, or as risk ≥ value.
    """

    question: NumericQuestion
    statement: Statement
    chosen: dict[Term, Term]
    fact: Term
    solved: Term
    case: Term

    def _bound(self, **changed: Any) -> Any:
        return np.clip(values(self.solved.args[1], self.question.points | changed), 0, 1)

    @cached_property
    def suffices(self) -> bool:
        """Whether the claim seems to hold wherever it does, be that just inside its bounds."""
        points, name = self.question.points, self.solved.args[0].name
        known = [*self.question.hypotheses, self.case.implies(self.fact)]
        is_lower = self.solved.op == ">="  # and if not, it may have a mirror image below er_S
        floor = self._bound() if is_lower else 1 - self._bound(er_S=1 - points.get("er_S", 0))
        risks = self._bound() * (1 - 1e-7), points[name] * (1 - 1e-7), floor + 1e-7 * (1 - floor)
        return all(looks_true(self.question.goal, within(points | {name: x}, known)) for x in risks)

    @cached_property
    def excess(self) -> Any:
        """By how much its bound is above the claim's at each point, or else where they disagree."""
        claimed, points = self.question.reading.value, self.question.points
        if claimed is not None and self.solved.op != ">=":
            return np.nan_to_num(self._bound() - np.clip(values(claimed, points), 0, 1))
        is_apart = values(self.fact, points) != values(self.question.goal, points)
        return is_apart + (0.0 if claimed is None else 1.0)

    @property
    def distance(self) -> float:
        return float(abs(self.excess).mean())

    def shortfall(self) -> str:
        if self.suffices:
            return "In floats the claim follows from it, but no proof of that was found."
        claimed, points = self.question.reading.value, self.question.points
        # A δ near 1 would mostly be the worst, and is of little interest.
        worst = (self.excess / (1 + 100 * (points.get("delta", 0) > 0.1))).argmax()
        if claimed is None or self.excess[worst] <= 0:
            return "The claim does not follow from it."
        names = sorted(names_in(claimed) | names_in(self.solved.args[1]))
        point = ", ".join(f"{x} = {points[x][worst]:.3g}" for x in names)
        return f"In floats it exceeds the claim by {self.excess[worst]:.2g} at {point}."

    def __str__(self) -> str:
        at = " and ".join(f"{x.name} = {term_text(value)}" for x, value in self.chosen.items())
        return f"{self.statement.id}{at and ' at '}{at}, {term_text(self.fact)}"


def is_general(statement: Statement) -> bool:
    """Whether it speaks of nothing but the two Gibbs risks of any loss, and KL."""
    plain = map(to_term, (risk, empirical, Divergence(Q, P)))
    return {*parts.outermost(statement.claim.conclusion)} <= {*plain}


@lru_cache(maxsize=2)
def shelf(*, general: bool) -> Mapping[str, Statement]:
    """The catalogue's statements that a proof may use. Most bounds need not wait for them all."""
    if not general:
        return everything()
    modules = (import_module(f"pacmargin.theory.catalogue.{x}") for x in _GENERAL.split())
    return {x.id: x for m in modules for x in vars(m).values() if isinstance(x, Statement)}


@lru_cache(maxsize=2)
def proved_bounds(*, general: bool) -> list[Statement]:
    """They are only cited here, since whoever takes a proof checks it with the originals."""
    found = [x for x in shelf(general=general).values() if x.failure is not None and not x.repair]
    found = [x for x in found if (is_general(x) if general else not doubt(x))]
    found = [x for x in (replace(x, proof=Cited()) for x in found) if _solved(x) is not None]
    plain = [x for x in found if is_general(x) and not has(x.claim.conclusion, "kl", "kl_inv")]
    return found + [_for_gaussians(x, d) for x in ([] if general else plain) for d in (True, False)]


def _solved(statement: Statement) -> Term | None:
    theorem, conclusion = reading_of(statement).theorem, statement.claim.conclusion
    is_lower = conclusion.op == ">=" and parts.is_unseen(conclusion.args[0])
    return theorem.conclusion if theorem else conclusion if is_lower else None


def _for_gaussians(general: Statement, has_d: bool) -> Statement:
    """The same bound for Q(μ, ŵ), as in Theorem 3.1 or Theorem 2.2."""
    divergence: Expr = dimension_term if has_d else mu**2 / 2
    swap = {risk: gibbs_error(D), empirical: gibbs_error(S), Divergence(Q, P): divergence}
    hypotheses: list[Basic] = [x for x in general.hypotheses if not x.has(oo)]
    start, value, *others = (scaled_proof if has_d else shifted_proof)(general, 0)
    return replace(
        general,
        id=f"{general.id}-margin{'' if has_d else '-dimension-free'}",
        title=f"{general.title}, for Q(μ, ŵ)",
        conclusion=general.conclusion.xreplace(swap),
        hypotheses=[x.xreplace(swap) for x in hypotheses],
        uniform=[mu, w_hat, *(x for x in general.uniform if x != Q)],
        note="",
        proof=[replace(start, given=[value]), value, *others],
    )


@lru_cache(maxsize=4)
def parents(question: NumericQuestion) -> list[Parent]:
    """The nearest first."""
    if not (is_plain(question.goal) and any(map(len, question.points.values()))):
        return []
    bounds = proved_bounds(general=is_general(question.statement))
    found = [x for statement in bounds for x in _instances(statement, question)]
    return sorted(found, key=lambda x: x.distance)


def nearest(question: NumericQuestion) -> Outcome:
    """What there is to say of a claim that was not proved."""
    if not (found := [x for x in parents(question) if x.case is TRUE]):
        return Outcome(reason="No proved bound is about this risk under these hypotheses.")
    parent = next((x for x in found if x.suffices), found[0])
    sentence = f"The nearest proved bound is {parent}."
    return Outcome(None, f"{sentence} {parent.shortfall()}", parent.statement.id, sentence)


def _instances(statement: Statement, question: NumericQuestion) -> Iterator[Parent]:
    """Those whose hypotheses seem to follow from the question's, but for at most one."""
    reading, claim, asked = reading_of(statement), statement.claim, question.statement.claim
    fact, solved = question.in_numbers(claim.conclusion), _solved(statement)
    assert solved is not None
    subjects = {x for x in asked.uniform if x in claim.variables and x.sort != REAL}
    is_apt = solved.args[0] in question.meanings.values() and claim.failure is asked.failure
    if not (is_apt and is_plain(fact) and subjects <= {*claim.uniform}):
        return
    solved = question.in_numbers(solved)
    pinned = frozenset().union(*(x.free for x in reading.meanings.values()))
    numbers = sorted((x for x in claim.variables - pinned if x.sort == REAL), key=repr)
    free = [x for x in numbers if x.name not in ("n", "d", "delta")]
    needs = [question.in_numbers(x) for h in claim.hypotheses for x in operands("and", h)]
    needs = [x for x in needs if INFINITY not in subterms(x) and x.op != "dimension"]
    needs += [
        substitute(c, dict.fromkeys(c.free, x)) for x in free for c in range_conditions(*x.label)
    ]
    for chosen in _choices(free, claim.uniform, solved.args[1], question):
        early = [chosen.get(x, x) for x in (*chosen, *pinned) if x not in claim.uniform]
        own_fact, own_solved, *own_needs = (substitute(x, chosen) for x in (fact, solved, *needs))
        needed = call("and", *own_needs)
        is_known = (needed.free | own_fact.free) <= {*question.variables.values()}
        is_early = all(x.free.isdisjoint([*asked.uniform, *question.meanings]) for x in early)
        if is_known and is_early and is_plain(needed):
            case, *more = [x for x in own_needs if not looks_true(x, question.points)] or [TRUE]
            if not more and (values(needed, question.points) == 1).any():
                yield Parent(question, statement, chosen, own_fact, own_solved, case)


def _choices(
    free: list[Term], late: Sequence[Term], value: Term, question: NumericQuestion
) -> Iterator[dict[Term, Term]]:
    """For a parent's parameter: the claim's own, a parallel one, and any λ of its exp(−λ).

    A bound on a grid has more. They get each of the claim's parameters, and the usual constants.
    """
    own = [question.variables[x.name] for x in free if x.name in question.variables]
    if len(free) != 1:
        uniform = [x for x in question.parameters if x in question.statement.claim.uniform]
        fixed = [*(x for x in question.parameters if x not in uniform), *_CONSTANTS]
        pools = [uniform if x in late else fixed for x in free]
        choices = [own] if len(own) == len(free) > 0 else []
        yield from (dict(zip(free, x, strict=True)) for x in (*choices, *product(*pools)))
        return
    theorem = question.reading.theorem
    claim = question.goal if theorem is None else question.in_numbers(theorem.conclusion)
    rates = [-x.args[0] for x in subterms(claim) if x.op == "exp" and has(value, "exp")]
    guesses: dict[object, Term] = {}
    slopes = (parallel(value, free[0], claim, cost) for cost in (LEVEL, KL))
    for guess in (*own, next((x for x in slopes if x is not None), None), *rates):
        if guess is not None and guess.free.isdisjoint(question.meanings):
            guesses.setdefault(normal(guess), guess)
    yield from ({free[0]: guess} for guess in guesses.values())
