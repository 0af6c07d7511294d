"""Turns the parser's trees into terms, and collects what makes them defined as they were typed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from math import prod
from typing import Any

from flint import fmpq
from sympy import Basic

from pacmargin.prover.checker import functions as fn
from pacmargin.prover.checker.goals import Goal, goal_in, region_of, unsettled
from pacmargin.prover.checker.polynomials import Fact
from pacmargin.prover.checker.regions import Region
from pacmargin.prover.checker.terms import Rejected, Term, number, variable
from pacmargin.theory.parser import parse_condition, parse_expression

_RELATIONS = {">": 1, ">=": 1, "==": 1, "!=": 1, "<": -1, "<=": -1}
expression_tree = lru_cache(maxsize=4_000)(parse_expression)


class Reader:
    """Reads in a region. What it returns is valid where all of its `needs` hold.

    With `values`, it reads at that point. `delicate` are those of the needs without which a
    value can still make sense, as (-2)**n or an infinite kl does.
    """

    def __init__(self, region: Region, values: Mapping[str, Term] | None = None) -> None:
        self.region, self.values = region, values
        self.needs: list[Goal] = []
        self.delicate: list[Goal] = []

    def text(self, source: object) -> Term:
        if not isinstance(source, str):
            raise Rejected(f"{source!r} is not the text of an expression")
        return self.term(expression_tree(source))

    def fact(self, tree: Basic) -> Fact:
        if tree.func.__name__ == "integer":
            return Fact(self.term(tree.args[0]), "integer")
        if not tree.is_Relational:
            return Fact(fn.ONE if tree else -fn.ONE, ">")
        gap = self.term(tree.lhs) - self.term(tree.rhs)
        return Fact(_RELATIONS[tree.rel_op] * gap, tree.rel_op.replace("<", ">"))

    def term(self, tree: Basic) -> Term:
        region = self.region
        if tree.is_Rational:
            return number(fmpq(tree.p, tree.q))
        if tree.is_Symbol:
            if self.values is not None and tree.name not in self.values:
                raise Rejected(f"no value is given for {tree.name}")
            return variable(tree.name) if self.values is None else self.values[tree.name]
        name = tree.func.__name__
        if name == "indicator":
            raise Rejected("the prover does not know the function indicator")
        args = [self.term(argument) for argument in tree.args]
        match name, *args:
            case ("Pi",):
                return fn.PI
            case ("Exp1",):
                return fn.exp(region, fn.ONE)
            case "Add", *_:
                return sum(args, fn.ZERO)
            case "Mul", *_:
                return prod(args, start=fn.ONE)
            case "Pow", base, exponent:
                return self._power(base, exponent)
            case "exp", u:
                return fn.exp(region, u)
            case "log", u:
                self._need(u, ">")
                return fn.log(region, u)
            case "log_plus", u:
                self._need(u, ">=")
                return fn.log(region, self._extreme(1, u, fn.ONE))
            case "Abs", u:
                return fn.absolute(region, u)
            case "Min" | "Max", *_:
                return reduce(lambda a, b: self._extreme(1 if name == "Max" else -1, a, b), args)
            case "Phibar" | "Phi", u:
                return fn.tail(region, u if name == "Phibar" else -u)
            case "erfc" | "erf", u:
                erfc = 2 * fn.tail(region, u * fn.root(region, number(2), 2))
                return erfc if name == "erfc" else 1 - erfc
            case "kl" | "kl_plus", q, p:
                return self._kl(q, p if name == "kl" else self._extreme(1, q, p))
            case "kl_inv" | "kl_inv_lower", q, c:
                for u in (q, 1 - q, c):
                    self._need(u, ">=")
                if name == "kl_inv":
                    return fn.kl_inv(region, q, c)
                return 1 - fn.kl_inv(region, 1 - q, c)
        raise Rejected(f"the prover does not know the function {name}")

    def _extreme(self, side: int, a: Term, b: Term) -> Term:
        return (a + b + side * fn.absolute(self.region, a - b)) / 2

    def _power(self, base: Term, exponent: Term) -> Term:
        c = exponent.rational
        if c is None:
            self._need(base, ">=", delicate=True)
            self._need(base, ">", given=Fact(-exponent, ">"), delicate=True)
        elif c.q > 1:
            self._need(base, ">" if c < 0 else ">=")
        elif c < 0:
            self._need(base, "!=")
        return fn.power(self.region, base, exponent)

    def _kl(self, q: Term, p: Term) -> Term:
        for u in (q, 1 - q, p, 1 - p):
            self._need(u, ">=")
        self._need(p, ">", given=Fact(q, ">"), delicate=True)
        self._need(1 - p, ">", given=Fact(1 - q, ">"), delicate=True)
        return fn.kl(self.region, q, p)

    def _need(
        self, u: Term, relation: str, given: Fact | None = None, delicate: bool = False
    ) -> None:
        region = self.region
        if given and (region.shows(given.negated()) or region.shows(Fact(u, relation))):
            return
        self.needs.append(Goal(region_of(*region.facts, given) if given else region, u, relation))
        if delicate:
            self.delicate.append(self.needs[-1])


@lru_cache(maxsize=1_000)
def relations(source: Any) -> tuple[Basic, ...]:
    """The parts of a condition such as 0 < p < 1."""
    tree = parse_condition(source)
    return tuple(tree.args) if tree.func.__name__ == "And" else (tree,)


def read_claim(claim: str, where: Sequence[str]) -> tuple[list[Goal], list[Goal]]:
    """The goals that make a claim defined, and those that then make it true.

    The domain is where the hypotheses are defined and hold.
    """
    hypotheses = [part for source in where for part in relations(source)]
    plain: list[Fact] = []
    others: list[Fact] = []
    delicate: list[Goal] = []
    for tree in hypotheses:
        reader = Reader(Region())
        facts = [reader.fact(tree), *(n.fact for n in reader.needs if n not in reader.delicate)]
        (others if reader.delicate else plain).extend(facts)
        delicate += [] if _bounds_kl_above(tree) else reader.delicate
    # No point may drop out of the domain for a delicate reason, so the plain hypotheses exclude it.
    needs = [goal_in(region_of(*plain, *need.region.facts), *need.fact) for need in delicate]
    reader = Reader(region_of(*plain, *others))
    goals = [Goal(reader.region, *reader.fact(part)) for part in relations(claim)]
    if any(goal.relation == "integer" for goal in goals):
        raise Rejected("integer(...) can be a hypothesis, but not the claim")
    return unsettled(needs + reader.needs), goals


def _bounds_kl_above(tree: Basic) -> bool:
    """Whether it is kl(q, p) <= c in plain variables, which fails where kl is infinite."""
    if not tree.is_Relational or tree.rel_op in ("==", "!=") or tree.lts.func.__name__ != "kl":
        return False
    check = Reader(Region())
    for part in (*tree.lts.args, tree.gts):
        check.term(part)
    return not check.delicate


def truth_at(source: str, point: Mapping[str, Term]) -> bool | None:
    """Whether a condition holds at a point. None if it is undefined there, or too close to call."""
    reader = Reader(Region(), point)
    try:
        facts = [reader.fact(part) for part in relations(source)]
    except Rejected:
        return None
    if unsettled(reader.needs):
        return None
    if all(reader.region.shows(fact) for fact in facts):
        return True
    refuted = (f.relation != "integer" and reader.region.shows(f.negated()) for f in facts)
    return False if any(refuted) else None
