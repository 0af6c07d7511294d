"""Derives a claim on numbers from what a parent says of them.

From a parent of the form kl ≤ b, the claim splits into a budget, b ≤ c, and a shape in er_S and c.
Any other parent is compared with it directly. All this only proposes: `verify` has the last word.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil

from sympy import true

from pacmargin.kernel.algebra.functions import ONE
from pacmargin.kernel.forms import replaced
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.terms import Term, call, number, operands, substitute, subterms
from pacmargin.prover.bounds.lemmas import XI, Lemmas
from pacmargin.prover.bounds.naming import Naming, namings, parallel
from pacmargin.prover.bounds.questions import looks_true, values, within
from pacmargin.theory.catalogue.bernoulli import kl_inv_increasing
from pacmargin.theory.catalogue.lemmas import log_increasing
from pacmargin.theory.catalogue.relaxations import RELAXATIONS, interval, one_side
from pacmargin.theory.catalogue.xi import xi_growth, xi_sharp
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.reading.parts import has, rewritten
from pacmargin.theory.steps import Arith, Step
from pacmargin.theory.symbols import delta, er_D, er_S, n

MAX_EXACT = 16  # up to this n, a budget may need the exact ξ(n)
_SCALES = tuple(map(Fraction, ("1", "4/3", "3/2", "2", "3", "4", "8", "16", "64")))
_n, _delta, _p, _q = map(to_term, (n, delta, er_D, er_S))


class Prover(Lemmas):
    def derivations(self, fact: Term) -> Iterator[list[Step]]:
        """Lists of steps from which, with the fact, the goal may follow by arithmetic."""
        goal = self.question.goal
        if normal(fact) == normal(goal):
            yield []
            return
        if is_in_kl(fact):
            yield from self._from_kl(fact.args[1])
        if (not is_in_kl(fact) or has(goal, "kl")) and (step := self.implied(fact, goal)):
            yield [step]

    def _from_kl(self, budget: Term) -> Iterator[list[Step]]:
        """The budget is the c that the claim puts into kl or its inverse, or else a sum in it."""
        goal = self.question.goal
        inverses = [x for x in subterms(goal) if x.name in ("kl_inv", "kl_inv_lower")]
        limits = {x.args[-1]: x.args[-2] for x in inverses if x.free <= goal.free}
        if goal.op == "<=" and goal.args[0].name in ("kl", "kl_plus"):
            limits |= {goal.args[1]: _q} if goal.args[0].args[-2:] == (_q, _p) else {}
        for limit, share in limits.items():
            if (paid := self._paid(budget, limit)) is not None:
                c = to_sympy(limit)
                steps = [
                    *paid,
                    (interval if inverses else one_side).at(q=er_S, p=er_D, c=c, given=paid),
                ]
                if share is not _q and looks_true(_q <= share, self.question.points):
                    steps.append(
                        kl_inv_increasing.at(q=er_S, r=to_sympy(share), c=c, b=c, given=paid)
                    )
                yield steps
        for naming in [] if limits else namings([goal], "c", of_budget=True)[:2]:
            for scaled in self._large_enough(naming, budget):
                if (paid := self._paid(budget, to_term(scaled.meaning))) is not None:
                    shaped = [self._shaped(x, scaled, paid) for x in parts(*scaled.formulas)]
                    if all(shaped):
                        yield [step for steps in shaped for step in steps]

    def _large_enough(self, naming: Naming, budget: Term) -> Iterator[Naming]:
        """The least multiple of the claim's budget that seems to cover the parent's."""
        name, meaning = to_term(naming.name), to_term(naming.meaning)
        for scale in _SCALES:
            if looks_true(budget <= scale * meaning, self.question.points):
                shape, *premises = (
                    to_term(to_sympy(substitute(x, {name: name / scale}), evaluate=True))
                    for x in (*naming.formulas, *naming.premises)
                )
                yield Naming(naming.name, naming.meaning * scale, (shape,), tuple(premises))
                return

    def _shaped(self, shape: Term, naming: Naming, paid: list[Step]) -> list[Step]:
        """The shape from kl ≤ c, by the first usual consequence that will do, or directly."""
        name = to_term(naming.name)
        for relaxation in RELAXATIONS:
            known = {"q": _q, "p": _p, "c": name}
            places = {x: known.get(x.name, x) for x in relaxation.claim.variables}
            fact = substitute(relaxation.claim.conclusion, places)
            tuned = [x for x in places if x.name not in known]
            found = {x: parallel(fact.args[1], x, shape, naming.name) for x in tuned}
            chosen = {x: value for x, value in found.items() if value is not None}
            if len(chosen) < len(found):
                continue
            fact = substitute(fact, chosen)
            free = {x.name: to_sympy(value) for x, value in chosen.items()}
            step = relaxation.at(q=er_S, p=er_D, c=naming.meaning, **free, given=paid)
            if normal(fact) == normal(shape):
                return [step]
            if last := self.implied(fact, shape, [step, *paid], naming):
                return [step, last]
        inside, in_kl = call("and", _p > 0, _p < 1), call("kl", _q, _p) <= name
        within_ends = self.shown("shape", [shape, in_kl], paid, naming, inside)
        # At the ends, a finite kl makes the two risks equal.
        at_ends = within_ends and self.shown("ends", [shape], paid, naming, _p.equals(_q))
        return [*paid, within_ends, at_ends] if within_ends and at_ends else []

    def _paid(self, budget: Term, limit: Term) -> list[Step] | None:
        """Steps that show budget ≤ limit. A ξ(n) that is only on the left is bounded first."""
        if normal(budget <= limit) == ONE:
            return []
        if not looks_true(budget <= limit, self.question.points):
            return None
        if not has(budget, "xi") or has(limit, "xi"):
            step = self.shown("budget", [budget <= limit])
            return [step] if step else None
        steps = []
        for case, above, known in self._cases(budget, limit):
            larger = rewritten(budget, {XI: above}.get)
            when = true if case is None else to_sympy(case)
            if not (step := self.shown("budget", [larger <= limit], case=case)):
                return None
            x, y = (to_sympy(term / _delta) for term in (XI, above))
            steps += [log_increasing.at(x=x, y=y, when=when, given=[known]), step]
        return [Arith(to_sympy(budget <= limit), given=steps)] if steps else None

    def _cases(self, budget: Term, limit: Term) -> Iterator[tuple[Term | None, Term, Step]]:
        """Ranges of n, each with a bound on ξ(n): the catalogue's, or for small n its value."""
        points, starts = self.question.points, {}
        for growth in (xi_growth, xi_sharp):
            larger = rewritten(budget, {XI: growth.claim.conclusion.args[1]}.get)
            for start in range(1, MAX_EXACT + 2):
                if looks_true(larger <= limit, within(points, [_n >= start])):
                    starts[growth] = start
                    break
        if starts:
            growth = min(starts, key=starts.__getitem__)
            case = _n >= starts[growth] if starts[growth] > 1 else None
            yield case, growth.claim.conclusion.args[1], growth.at()
            for size in (k for k in range(1, starts[growth]) if k in points["n"]):
                exact = call("xi", size)
                above = number(Fraction(ceil(1000 * values(exact, points)[0] - 1e-6), 1000))
                yield _n.equals(size), above, Arith(to_sympy(exact <= above))


def parts(claim: Term) -> list[Term]:
    """A bound by a minimum is one by each of its parts."""
    for least in operands("add", claim.args[1]) if claim.op == "<=" else ():
        if least.op == "min":
            return [replaced(claim, least, x) for x in least.args if x is not number(1)]
    return list(operands("and", claim))


def is_in_kl(fact: Term) -> bool:
    return fact.op == "<=" and fact.args[0] is call("kl", _q, _p)
