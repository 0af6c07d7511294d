"""Steps for sums: induction, comparison with an integral, and the classical series."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.algebra.quotients import Atom, Quotient, variable
from pacmargin.kernel.algebra.reading import Reader, between
from pacmargin.kernel.algebra.regions import Region, linear
from pacmargin.kernel.errors import Rejected
from pacmargin.prover.search.plans import Plan, fresh_index, plan, total
from pacmargin.prover.search.points import atom_of, looks_false, survey
from pacmargin.prover.writing import summand, text
from pacmargin.runtime.errors import InputError
from pacmargin.theory import printing
from pacmargin.theory.parser import expression

# How many terms to add up exactly, before the rest is bounded.
HEADS = (0, 1, 2, 4, 10, 30)


def by_sums(goal: Goal) -> Iterator[Plan]:
    sums = [atom for atom in goal.term.atoms if atom.body]
    if not sums or goal.relation not in (">", ">="):
        return
    ends = list(dict.fromkeys(atom.args[1] for atom in sums))
    high = max(ends, key=lambda end: sum(survey(goal).sign(end - other) for other in ends))
    tail = _Tail(goal, [atom for atom in sums if atom.args[1] == high], high)
    for low in (end for end in ends if end != high):
        yield from tail.plans(low, fn.ZERO)
    yield from tail.series() if len(sums) == 1 else tail.plans(tail.first - 1, fn.ZERO)
    for totals in (tail.guesses, tail.closed_forms):
        for each in dict.fromkeys(totals()):
            for head in HEADS[:3]:
                yield from tail.plans(tail.first + head - 1, each)
    for head in HEADS[3:]:
        for each in dict.fromkeys([*tail.guesses(), *tail.closed_forms()]):
            yield from tail.plans(tail.first + head - 1, each)


class _Tail:
    """The sums that end at one place. `term` is what each index adds to the goal through them."""

    def __init__(self, goal: Goal, sums: list[Atom], high: Quotient) -> None:
        self.goal, self.high, self.name = goal, high, fresh_index(goal)
        self.k, firsts = variable(self.name), [atom.args[0] for atom in sums]
        self.first = max(firsts, key=lambda u: sum(survey(goal).sign(u - v) for v in firsts))
        self.region = region_of(*goal.region.facts, *between(self.first, self.k, high))
        self.weights = {atom: goal.term.partial(atom) for atom in sums}
        self.term = total([w * summand(self.region, a, self.k) for a, w in self.weights.items()])

    def at(self, term: Quotient, index: Quotient, region: Region | None = None) -> Quotient:
        return fn.substitute(region or self.region, term, {atom_of(self.name): index})

    def plans(self, low: Quotient, each: Quotient) -> Iterator[Plan]:
        """The induction from `low`, unless its step looks false. Shorter sums are a case apart."""
        region = region_of(*self.goal.region.facts, *between(low + 1, self.k, self.high))
        with suppress(Rejected):
            step = self.term - each + self.at(each, self.k - 1, region)
            if not looks_false(Goal(region, step, ">=")):
                step_plan = plan("induction", new=self.name, low=low, high=self.high, total=each)
                if self.goal.region.shows(Fact(self.high - low, ">=")):
                    yield step_plan
                else:
                    yield plan("integers", {-1: step_plan}, of=self.high - low, after=-1)

    def guesses(self) -> Iterator[Quotient]:
        """Bounds on the partial sums: the claim's own, a constant term's, and a short tail's."""
        rest = self.goal.term - total([w * atom.term for atom, w in self.weights.items()])
        weight = next(iter(self.weights.values()))
        for name in sorted(self.high.variables):
            with suppress(Rejected):
                if line := linear(self.high, name):
                    moved = {atom_of(name): (self.k - line[1]) / line[0]}
                    yield -weight * fn.substitute(self.region, rest / weight, moved)
        yield fn.ZERO
        for end in (self.first, self.high):
            with suppress(Rejected):
                yield self.k * self.at(self.term, end)
        yield from (-self.term, -self.k * self.term)

    def closed_forms(self) -> Iterator[Quotient]:
        """The exact partial sums, and integrals of the term, as far as SymPy finds them."""
        for exact, shifts in ((True, [0]), (False, [0, 1, fn.ONE / 2])):
            with suppress(Rejected, InputError):
                if source := _by_sympy(text(self.term), self.name, exact):
                    found = Reader(self.region).term(expression(source))
                    yield from (self.at(found, self.k + shift) for shift in shifts)
                    yield from () if exact else [found + self.term / 2]  # by trapezoids

    def series(self) -> Iterator[Plan]:
        """Compare with a classical series, scaled so that the terms agree at the last index."""
        k, high = self.k, self.high
        region = region_of(*self.region.facts, Fact(high - k - 1, ">="), Fact(k, ">="))
        candidates = [("Euler's series", {"n": high}, k**-2)]
        with suppress(Rejected):
            term = self.at(self.term, k, region)
            rate = self.at(term, k + 1, region) / term * (k + 1)
            if self.name not in rate.variables:
                unit = fn.power(region, rate, k) * fn.rgamma(region, k + 1)
                candidates.append(("the exponential series", {"n": high, "x": rate}, unit))
            elif line := linear(rate, self.name):
                n = -line[1] / line[0]
                choices = fn.rgamma(region, k + 1) * fn.rgamma(region, n - k + 1)
                choices /= fn.rgamma(region, n + 1)
                # The second is Chernoff's choice, which gives Sauer's bound.
                for x in dict.fromkeys([-line[0], high / n]):
                    unit = choices * fn.power(region, x, k)
                    candidates.append(("the binomial theorem", {"n": n, "x": x}, unit))
        has_pi = fn.PI.atom in self.goal.term.atoms
        for fact, values, unit in candidates:
            with suppress(Rejected):
                times = -self.at(self.term / unit, high)
                if fact != "Euler's series" or (self.first == fn.ONE and has_pi):
                    times = -times if fact == "the binomial theorem" else times
                    written = {name: text(value) for name, value in values.items()}
                    yield plan("classical", fact=fact, values=written, times=times)


@lru_cache(maxsize=200)
def _by_sympy(term: str, name: str, exact: bool) -> str | None:
    import sympy  # a saved proof is checked without it
    from sympy.concrete.gosper import gosper_term

    from pacmargin.theory.conversion import to_sympy, to_term
    from pacmargin.theory.functions import rgamma

    tree = to_sympy(expression(term), evaluate=True).replace(rgamma, lambda u: 1 / sympy.gamma(u))
    positive = {x: sympy.Symbol(x.name, positive=True) for x in tree.free_symbols}
    tree, k = tree.xreplace(positive), sympy.Symbol(name, positive=True)

    def as_power(exponent: sympy.Expr) -> sympy.Expr:
        slope = exponent.diff(k)
        return sympy.exp(slope) ** k if not slope.has(k) else sympy.exp(exponent)

    with suppress(Exception):  # it only proposes
        if exact:
            found = sympy.factor(gosper_term(tree.replace(sympy.exp, as_power), k) + 1) * tree
        else:
            found = sympy.integrate(tree, k, conds="none", meijerg=False, heurisch=False)
        return printing.text(to_term(found, ranges=False))
    return None
