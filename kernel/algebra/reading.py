"""Turns real terms into quotients, and collects what makes them defined as they were written."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import compress, count
from math import prod

from flint import fmpq

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, region_of, unsettled
from pacmargin.kernel.algebra.quotients import Atom, Quotient, number, places, variable
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected, require
from pacmargin.kernel.primitives import FUNCTIONS, RELATIONS
from pacmargin.kernel.sorts import REAL, Sort
from pacmargin.kernel.terms import Term, as_term, call, joined

ARITHMETIC = ("number", "add", "mul", "min", "max", "power")


class Reader:
    """Reads in a region. What it returns is valid where all of its `needs` hold.

    With `values`, by `atom_name`, it reads at that point. The `strict` needs are those without
    which a value can still make sense, as (-2)**n or an infinite kl does.
    """

    def __init__(self, region: Region, values: Mapping[str, Quotient] | None = None) -> None:
        self.region, self.values = region, values
        self.needs: list[Goal] = []
        self.strict: list[Goal] = []
        # A sum's body is kept as it reads anywhere. So a power in it has a variable exponent, and
        # needs what that needs, even if this region makes the exponent a number.
        self.in_sum = False

    def fact(self, formula: Term) -> Fact:
        if formula.op == "integer":
            return Fact(self.term(formula.args[0]), "integer")
        require(formula.op in RELATIONS, f"the prover takes relations, and not {formula.op}")
        left, right = map(self.term, formula.args)
        gap = right - left if "<" in formula.op else left - right
        return Fact(gap, formula.op.replace("<", ">"))

    def term(self, term: Term) -> Quotient:
        op = term.op
        if op == "variable" and term.sort == REAL:
            name = atom_name(term)
            require(self.values is None or name in self.values, f"no value is given for {name}")
            return variable(name) if self.values is None else self.values[name]
        if op == "defined":
            return self._defined(term.args[0], [self.term(part) for part in term.args[1:]])
        if op == "sum":
            return self._sum(self.term(term.args[0]), self.term(term.args[1]), term.args[2])
        ranges = FUNCTIONS[op].parameters.values() if op in FUNCTIONS else []
        if op not in (*ARITHMETIC, *FUNCTIONS) or op == "big_o" or any(x.whole for x in ranges):
            raise Rejected(f"the prover does not know the function {op}")
        return self.applied(term)

    def applied(self, term: Term) -> Quotient:
        op = term.op
        if op == "number":
            return number(fmpq(*term.label.as_integer_ratio()))
        args = [self.term(part) for part in term.args]
        if op in ("add", "mul"):
            return sum(args, fn.ZERO) if op == "add" else prod(args, start=fn.ONE)
        if op in ("min", "max"):
            return reduce(lambda a, b: self._extreme(1 if op == "max" else -1, a, b), args)
        if op == "power":
            return self._power(args[0], args[1], self.in_sum and term.args[1].op != "number")
        self._need_within(args, FUNCTIONS[op].parameters.values())
        if op == "kl":
            q, p = args
            self.need(p, ">", given=Fact(q, ">"), strict=True)
            self.need(1 - p, ">", given=Fact(1 - q, ">"), strict=True)
        return fn.call(self.region, op, *args)

    def _defined(self, meaning: Term, args: list[Quotient]) -> Quotient:
        *bound, body = meaning.args
        require(not any(x.label[1].whole for x in bound), "the prover takes functions of reals")
        self._need_within(args, [x.label[1] for x in bound])
        inner = Reader(self.region, dict(zip(map(atom_name, bound), args, strict=True)))
        inner.in_sum = self.in_sum
        value = inner.term(body)
        if not _is_total(meaning):
            self.needs += inner.needs
            self.strict += inner.strict
        return value

    def _sum(self, first: Quotient, last: Quotient, function: Term) -> Quotient:
        region, (k, body), others = self.region, function.args, sorted(function.free, key=repr)
        names, args = [atom_name(x) for x in (k, *others)], [self.term(x) for x in others]
        require(len(set(names)) == len(names), "two variables have one name")
        are_whole = [region.shows(Fact(u, "integer")) for u in (first, last, *args)]
        require(all(are_whole[:2]), "the limits of a sum are not known to be integers")
        short = fn.indices(region, first, last)

        def term_at(region: Region, index: Quotient) -> Quotient:
            inner = Reader(region, dict(zip(names, (index, *args), strict=True)))
            inner.in_sum = self.in_sum or short is None
            value = inner.term(body)
            # They may be about the index, so none may pass for a fact about the variables.
            self.needs += inner.needs
            self.strict += inner.needs
            return value

        if short is not None:
            return sum((term_at(region, index) for index in short), fn.ZERO)
        taken = region.variables.union(*(u.variables for u in (first, last, *args)))
        name = k.name if k.name.isidentifier() else "k"
        index = variable(next(x for i in count() if (x := f"{name}{i or ''}") not in taken))
        term_at(region_of(*region.facts, *between(first, index, last)), index)
        slots = [atom.term for atom in places(*names)]
        whole = region_of(*(Fact(u, "integer") for u in compress(slots, are_whole[1:])))
        shape = Reader(whole, dict(zip(names, slots, strict=True))).term(body)
        return Atom("sum", first, last, *args, body=shape).term

    def _need_within(self, args: list[Quotient], ranges: Iterable[Sort]) -> None:
        for u, sort in zip(args, ranges, strict=True):
            for fact in fn.within(u, sort):
                self.need(*fact)

    def _extreme(self, side: int, a: Quotient, b: Quotient) -> Quotient:
        return (a + b + side * fn.absolute(self.region, a - b)) / 2

    def _power(self, base: Quotient, exponent: Quotient, varies: bool) -> Quotient:
        c = exponent.rational
        if c is None or varies:
            self.need(base, ">=", strict=True)
            self.need(base, ">", given=Fact(-exponent, ">"), strict=True)
        elif c.q > 1:
            self.need(base, ">" if c < 0 else ">=")
        elif c < 0:
            self.need(base, "!=")
        return fn.power(self.region, base, exponent)

    def need(
        self, u: Quotient, relation: str, given: Fact | None = None, strict: bool = False
    ) -> None:
        region = self.region
        if given and (region.shows(given.negated()) or region.shows(Fact(u, relation))):
            return
        self.needs.append(Goal(region_of(*region.facts, given) if given else region, u, relation))
        if strict:
            self.strict.append(self.needs[-1])


def between(first: Quotient, index: Quotient, last: Quotient) -> list[Fact]:
    return [Fact(index, "integer"), Fact(index - first, ">="), Fact(last - index, ">=")]


@lru_cache(maxsize=1_000)
def _is_total(meaning: Term) -> bool:
    """Whether a definition needs no more than the ranges of its parameters."""
    *bound, body = meaning.args
    reader = Reader(region_of(*(f for x in bound for f in fn.within(unknown(x), x.label[1]))))
    reader.term(body)
    return not unsettled(reader.needs)


def atom_name(x: Term) -> str:
    """An odd name is quoted, which keeps it apart from those that `limits` makes."""
    return x.name if x.name.isidentifier() else repr(x.name)


def unknown(x: Term) -> Quotient:
    return variable(atom_name(x))


def written(u: Quotient, leaves: Mapping[Atom | None, Term]) -> Term:
    """A term with this value and domain. `leaves` has the one behind each variable."""

    def of_atom(atom: Atom) -> Term:
        if atom.kind == "variable":
            return leaves[atom]
        arguments = [written(argument, leaves) for argument in atom.args]
        whole = arguments[0] if atom.kind == "root" else call(atom.kind, *arguments)
        return whole if atom.index == 1 else whole ** Fraction(1, atom.index)

    monomials = []
    for c, powers in u.monomials:
        factors = [of_atom(atom) ** k if k > 1 else of_atom(atom) for atom, k in powers]
        coefficient = as_term(Fraction(int(c.p), int(c.q)))
        monomials.append(joined("mul", factors if c == 1 and factors else [coefficient, *factors]))
    top = joined("add", monomials or [as_term(0)])
    return top if u.bottom.is_one() else top / written(u.divisor, leaves)
