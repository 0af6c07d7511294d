"""One-sided limits, by Taylor's theorem.

The variable is written through a small e > 0. Each function becomes a Taylor polynomial plus a
remainder with an unknown bounded factor. What results is an exact quotient of polynomials in e,
log(1/e) and those unknowns, and its lowest powers of e give the limit.
"""

from functools import lru_cache
from math import factorial, prod

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import region_of
from pacmargin.kernel.algebra.quotients import Atom, Quotient, variable
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected

# No user's variable can have these names.
_SMALL, _LOG, _POINT = variable("$e"), variable("$log"), variable("$at")
_UNKNOWN = "$bounded"


@lru_cache(maxsize=1_000)
def limit(region: Region, term: Quotient, name: str, end: Quotient | None, side: int) -> Quotient:
    """The finite limit as a variable falls (side 1) or rises (-1) to `end`, or without bound.

    The term must be defined on the way. The region is about the other variables.
    """
    near = region_of(*region.facts, Fact(_SMALL, ">"))
    tiny, *tinier = (fn.exp(near, -(_SMALL**-k)) for k in (1, 2, 6))
    usual, for_roots_of_logs = [_SMALL, _SMALL**2, tiny], [_SMALL**6, *tinier]
    for order, distances in ((1, usual), (3, usual), (6, usual), (3, for_roots_of_logs)):
        for distance in distances:
            x = -side * distance**-1 if end is None else end + side * distance
            moved = fn.substitute(near, term, {variable(name).atoms[0]: x})
            try:
                expansion = _Expansion(near, order)
                value = expansion.tends_to(expansion.of(moved))
            except _Unclear:
                continue
            if isinstance(value, int):
                raise Unbounded("the limit is infinite")
            return value
    raise Rejected("the limit could not be established")


class Unbounded(Rejected):
    """The limit is infinite."""


class _Unclear(Exception):
    """This expansion does not show the limit."""


class _Expansion:
    def __init__(self, region: Region, order: int) -> None:
        self.region, self.order = region, order
        self.unknowns = 0
        self.atoms: dict[Atom, Quotient] = {}

    def of(self, term: Quotient) -> Quotient:
        scale = self._largest_exponent(term.denominator)
        return self._scaled(term.numerator, scale) / self._scaled(term.denominator, scale)

    def tends_to(self, u: Quotient) -> Quotient | int:
        """The limit of an expanded term; 1 and -1 stand for the infinities."""
        power, coefficient = self._leading(u)
        if power > 0 or u.is_zero:
            return fn.ZERO
        return self._eventual_sign(coefficient) if power < 0 else self._constant(coefficient)

    def _leading(self, u: Quotient) -> tuple[int, Quotient]:
        """The k and c with u = e**k * (c + O(e * a power of log e))."""
        above, below = (part.coefficients(_SMALL.atoms[0]) for part in (u, u.denominator))
        self._eventual_sign(below[min(below)])
        return min(above) - min(below), above[min(above)] / below[min(below)]

    def _eventual_sign(self, c: Quotient) -> int:
        parts = [part.coefficients(_LOG.atoms[0]) for part in (c, c.denominator)]
        sign = prod(self.region.sign(self._constant(part[max(part)])) for part in parts)
        if not sign or any(name.startswith(_UNKNOWN) for name in c.variables):
            raise _Unclear
        return sign

    def _constant(self, c: Quotient) -> Quotient:
        if any(name.startswith("$") for name in c.variables):
            raise _Unclear
        return c

    def _bounded(self) -> Quotient:
        self.unknowns += 1
        return variable(f"{_UNKNOWN}{self.unknowns}")

    def _by_exponent(self, polynomial: Quotient) -> dict[Quotient, Quotient]:
        """The polynomial as a sum of exp(key) * value, where no value has a moving exp factor."""
        if polynomial.atoms and all(a.kind != "exp" for a in polynomial.atoms):
            return {fn.ZERO: polynomial}
        groups: dict[Quotient, Quotient] = {}
        for c, powers in polynomial.monomials:
            moving = [(a, k) for a, k in powers if a.kind == "exp" and "$e" in a.variables]
            exponent = sum((a.args[0] * k / a.index for a, k in moving), fn.ZERO)
            rest = prod((a.term**k for a, k in powers if (a, k) not in moving), start=fn.ONE * c)
            groups[exponent] = groups.get(exponent, fn.ZERO) + rest
        return groups

    def _largest_exponent(self, polynomial: Quotient) -> Quotient:
        """Any exponent would be sound; after division by the largest, nothing explodes."""
        largest, *others = self._by_exponent(polynomial)
        for exponent in others:
            if self.tends_to(self.of(exponent - largest)) == 1:
                largest = exponent
        return largest

    def _scaled(self, polynomial: Quotient, scale: Quotient) -> Quotient:
        """The expansion of polynomial / exp(scale)."""
        total = fn.ZERO
        for exponent, rest in self._by_exponent(polynomial).items():
            shifted = Atom("exp", exponent - scale)
            total += rest.map(self._atom) * (fn.ONE if exponent == scale else self._atom(shifted))
        return total

    def _atom(self, atom: Atom) -> Quotient:
        if "$e" not in atom.variables or atom.kind == "variable":
            return atom.term
        if atom not in self.atoms:
            self.atoms[atom] = self._function(atom, atom.args[0])
        return self.atoms[atom]

    def _function(self, atom: Atom, argument: Quotient) -> Quotient:
        function = Atom(atom.kind, _POINT, index=atom.index).term
        if atom.kind in ("exp", "Phibar", "sin", "cos", "atan"):
            u = self.of(argument)
            at = self.tends_to(u)
            if isinstance(at, Quotient):
                return self._taylor(function, at, u - at)
            if atom.kind in ("sin", "cos"):
                return self._bounded()
            if atom.kind == "atan":  # for large u, atan(u) = ±π/2 − atan(1/u)
                return at * fn.PI / 2 - self._taylor(function, fn.ZERO, u**-1)
            if atom.kind == "exp" and at == 1:
                raise _Unclear
            # The argument grows like a power of 1/e, so these beat every power of e.
            tiny = _SMALL ** (4 * self.order) * self._bounded()
            return 1 - tiny if atom.kind == "Phibar" and at == -1 else tiny
        if atom.kind == "log":
            parts = argument.numerator, argument.denominator
            above, below = (self._largest_exponent(part) for part in parts)
            u = self._scaled(parts[0], above) / self._scaled(parts[1], below)
            power, c = self._positive_leading(u)
            near_one = self._taylor(function, c, u / _SMALL**power - c)
            return self.of(above - below) - power * _LOG + near_one
        if atom.kind == "root":
            u = self.of(argument)
            power, c = self._positive_leading(u)
            if power % atom.index == 0:
                near_one = self._taylor(function, c, u / _SMALL**power - c)
                return _SMALL ** (power // atom.index) * near_one
            if power > 0:
                return _SMALL ** (power // atom.index) * self._bounded()
        raise _Unclear

    def _positive_leading(self, u: Quotient) -> tuple[int, Quotient]:
        power, c = self._leading(u)
        if self.region.sign(self._constant(c)) != 1:
            raise _Unclear
        return power, c

    def _taylor(self, function: Quotient, at: Quotient, step: Quotient) -> Quotient:
        """function(at + step), where it is smooth near `at` and the step tends to 0."""
        total = step**self.order * self._bounded()
        for k in range(self.order):
            value = fn.substitute(self.region, function, {_POINT.atoms[0]: at})
            total += value * step**k / factorial(k)
            function = fn.derivative(function, "$at")
        return total
