"""Limits as x → ∞, from the leading term of each part. SymPy's `limit` is not used.

A part's `Growth` says that it equals x^power · (ln x)^logs · (coefficient + o(1)). A coefficient
may be 0, and then nothing may be divided by that part.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sympy import Add, Basic, Expr, Gt, Lt, Max, Min, Mul, Ne, Pow, Rational, S, Symbol, exp, log

from pacmargin.runtime.errors import UndecidedError
from pacmargin.theory.functions import Phi, Phibar, kl_inv, log_plus
from pacmargin.theory.rewriting import simplified, verbatim
from pacmargin.theory.symbols import d

_CONSTANT = (0, 0)
_CONTINUOUS = (exp, Phi, Phibar, log_plus, Min, Max, kl_inv)
_ANY_POWER = 100


class Growth(NamedTuple):
    coefficient: Expr
    order: tuple[Rational, Rational]


def limit(
    term: Expr,
    x: Symbol,
    holds: Callable[[Basic], bool],
    inspect: Callable[[Expr], None] = lambda coefficient: None,
) -> Expr:
    """The finite limit of a term that is defined for large x.

    `holds` decides side conditions, and `inspect` sees each coefficient before it is used.
    """
    return _Limits(x, holds, inspect).value(term)


def at_infinite_dimension(term: Expr) -> Expr:
    """The limit as d → ∞. It raises UndecidedError if no finite one is found."""
    return limit(term, d, lambda condition: condition.doit() is S.true)


@dataclass(frozen=True)
class _Limits:
    x: Symbol
    holds: Callable[[Basic], bool]
    inspect: Callable[[Expr], None]

    def value(self, term: Expr) -> Expr:
        coefficient, order = self.growth(term)
        if order > _CONSTANT:
            raise self.stuck(term)
        return coefficient if order == _CONSTANT else S.Zero

    def stuck(self, term: Expr) -> UndecidedError:
        return UndecidedError(f"no finite limit of {term} was found as {self.x} → ∞")

    def sign(self, relation: type, value: Expr) -> bool:
        return self.holds(relation(value, 0, evaluate=False))

    def growth(self, term: Expr) -> Growth:
        found = self.leading(term)
        self.inspect(found.coefficient)
        return found

    def leading(self, term: Expr) -> Growth:
        if self.x not in term.free_symbols:
            return Growth(term, _CONSTANT)
        if term == self.x:
            return Growth(S.One, (1, 0))
        if term.is_Add:
            parts = [self.growth(part) for part in term.args]
            order = max(part.order for part in parts)
            return Growth(Add(*(part.coefficient for part in parts if part.order == order)), order)
        if term.is_Mul:
            coefficients, orders = zip(*map(self.growth, term.args), strict=True)
            return Growth(
                Mul(*coefficients), (sum(o[0] for o in orders), sum(o[1] for o in orders))
            )
        if term.is_Pow and term.exp.is_Rational:
            coefficient, (power, logs) = self.growth(term.base)
            if term.exp > 0 or self.sign(Ne, coefficient):
                return Growth(
                    simplified(Pow, [coefficient, term.exp]), (power * term.exp, logs * term.exp)
                )
        if isinstance(term, log):
            return self.logarithm(term)
        if isinstance(term, exp | Phi | Phibar) and self.growth(term.args[0]).order > _CONSTANT:
            return self.saturated(term)
        if isinstance(term, _CONTINUOUS):
            values = list(map(self.value, term.args))
            if isinstance(term, Min | Max):
                return Growth(verbatim(term, values), _CONSTANT)
            return Growth(simplified(term.func, values), _CONSTANT)
        raise self.stuck(term)

    def logarithm(self, term: Expr) -> Growth:
        excess = self.growth(term.args[0] - 1)
        if excess.order < _CONSTANT:
            return excess
        coefficient, order = self.growth(term.args[0])
        if self.sign(Gt, coefficient):
            if order == _CONSTANT:
                return Growth(log(coefficient), _CONSTANT)
            return Growth(S(order[0]), (0, 1))
        raise self.stuck(term)

    def saturated(self, term: Expr) -> Growth:
        """exp, Φ or Φ̄ of an argument that runs off to infinity."""
        coefficient, (power, _) = self.growth(term.args[0])
        if self.sign(Lt, coefficient):
            if isinstance(term, exp) and power > 0:
                return Growth(S.Zero, (-_ANY_POWER, 0))
            return Growth(S.One if isinstance(term, Phibar) else S.Zero, _CONSTANT)
        if not isinstance(term, exp) and self.sign(Gt, coefficient):
            return Growth(S.Zero if isinstance(term, Phibar) else S.One, _CONSTANT)
        raise self.stuck(term)
