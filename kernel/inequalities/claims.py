"""The goals that a claim about real numbers leaves, and whether it holds at one point."""

from collections.abc import Mapping, Sequence

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, goal_in, region_of, unsettled
from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.kernel.algebra.reading import Reader
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected, require
from pacmargin.kernel.terms import Term, operands, subterms


def read_claim(claim: Term, where: Sequence[Term]) -> tuple[list[Goal], list[Goal]]:
    """The goals that make a claim defined, and those that then make it true.

    The domain is where the hypotheses are defined and hold.
    """
    variables = claim.free.union(*(hypothesis.free for hypothesis in where))
    require(len({x.name for x in variables}) == len(variables), "two variables have one name")
    plain: list[Fact] = []
    others: list[Fact] = []
    implicit: list[Goal] = []
    for formula in (part for hypothesis in where for part in operands("and", hypothesis)):
        require(all(x.op != "sum" for x in subterms(formula)), "a hypothesis may hold no sum")
        reader = Reader(Region())
        facts = [reader.fact(formula), *(n.fact for n in reader.needs if n not in reader.strict)]
        (others if reader.strict else plain).extend(facts)
        implicit += [] if _bounds_kl_above(formula) else reader.strict
    # No point may drop out of the domain by a strict need, so the plain hypotheses exclude it.
    needs = [goal_in(region_of(*plain, *need.region.facts), *need.fact) for need in implicit]
    reader = Reader(region_of(*plain, *others))
    goals = [Goal(reader.region, *reader.fact(part)) for part in operands("and", claim)]
    if any(goal.relation == "integer" for goal in goals):
        raise Rejected("integer(...) can be a hypothesis, but not the claim")
    return unsettled(needs + reader.needs), goals


def _bounds_kl_above(formula: Term) -> bool:
    """Whether it is kl(q, p) <= c in plain variables, which fails where kl is infinite."""
    if formula.op not in ("<", "<=", ">", ">="):
        return False
    low, high = formula.args if "<" in formula.op else formula.args[::-1]
    check = Reader(Region())
    for part in (*low.args, high) if low.op == "kl" else ():
        check.term(part)
    return low.op == "kl" and not check.strict


def read_point(values: Mapping[str, Term]) -> dict[str, Quotient]:
    reader = Reader(Region(), {})
    point = {name: reader.term(value) for name, value in values.items()}
    require(not unsettled(reader.needs), "a value of the point is undefined")
    return point


def truth_at(condition: Term, point: Mapping[str, Quotient]) -> bool | None:
    """Whether a condition holds at a point. None if it is undefined there, or too close to call."""
    reader = Reader(Region(), point)
    try:
        facts = [reader.fact(part) for part in operands("and", condition)]
    except Rejected:
        return None
    if unsettled(reader.needs):
        return None
    if all(reader.region.shows(fact) for fact in facts):
        return True
    refuted = (f.relation != "integer" and reader.region.shows(f.negated()) for f in facts)
    return False if any(refuted) else None


def fails_at(claim: Term, where: Sequence[Term], point: Mapping[str, Quotient]) -> bool:
    """Whether the point is certainly a counterexample."""
    return all(truth_at(h, point) for h in where) and truth_at(claim, point) is False
