"""The methods on offer, and how each divides δ before it sees the data.

A statement holds for all values of its uniform parameters at once, so those are searched for
free. Each value of a fixed parameter, each statement and each kernel is a separate event, and has
a share of δ. Saved certificates are checked against these shares: changing them needs a new
format version.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

from pacmargin.classifiers.space import Dimension
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.numbers import exact_number, shortened
from pacmargin.theory.reading import stored
from pacmargin.theory.reading.limits import at_infinite_dimension
from pacmargin.theory.reading.record import Reading

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement

Method: TypeAlias = "str | Statement"  # a statement is a user's own

BEST = "best"
PAPER = "jw-thm-3.1"
# A bound that is cited and not proved serves comparisons only.
CITED_METHODS = tuple(id for id, x in stored.entries(stored.METHODS).items() if x["is_cited"])
METHODS = (BEST, *(id for id in stored.entries(stored.METHODS) if id not in CITED_METHODS))

# "maurer" is the paper's bound with ξ(n) for n + 1. Once n + 1 ≥ 4·ξ(n), which holds from n = 29,
# a quarter of δ is enough for it to beat the paper's bound at the whole of δ.
BEST_WEIGHTS = {"free-margin": Fraction(3, 4), "maurer": Fraction(1, 4)}

SMALLEST_DELTA = Fraction(1, 10**100)


@dataclass(frozen=True)
class Share:
    """`delta` is set aside for one statement, at these values of its fixed parameters."""

    kernel: str | None
    statement: str
    fixed: Mapping[str, Fraction]
    delta: Fraction

    def setting(self, n: int, d: Dimension) -> dict[str, Any]:
        """All the statement's variables but er_S and the uniform ones."""
        return {"n": n, "d": d, "delta": self.delta, **self.fixed}


@dataclass(frozen=True)
class Candidate:
    name: str | None  # None for margins of unknown origin
    dimension: Dimension


@dataclass(frozen=True)
class Plan:
    """All that is settled before the certified rows are seen."""

    method: Method
    delta: Fraction
    candidates: tuple[Candidate, ...]

    @classmethod
    def single(cls, method: Method, delta: Fraction, name: str | None, d: Dimension) -> "Plan":
        return cls(method, delta, (Candidate(name, d),))

    @property
    def name(self) -> str:
        return self.method if isinstance(self.method, str) else self.method.id

    @property
    def is_own(self) -> bool:
        return not isinstance(self.method, str)

    def bound(self, statement: str, dimension: Dimension) -> Reading:
        return bound_of(self.method if self.is_own else statement, dimension)

    def shares(self, place: int) -> tuple[Share, ...]:
        """The shares of one candidate."""
        candidate, budget = self.candidates[place], self.delta / len(self.candidates)
        d = candidate.dimension
        weights = BEST_WEIGHTS if self.method == BEST else {self.name: Fraction(1)}
        return tuple(
            Share(candidate.name, statement, fixed, budget * weight / len(settings))
            for statement, weight in weights.items()
            for settings in [_values_paid_for(self.bound(statement, d), d)]
            for fixed in settings
        )

    @cached_property
    def account(self) -> tuple[Share, ...]:
        return tuple(x for place in range(len(self.candidates)) for x in self.shares(place))


@lru_cache(maxsize=256)
def bound_of(method: Method, dimension: Dimension) -> Reading:
    """The bound on the error of ŵ that a certificate by this method rests on."""
    if not isinstance(method, str):
        from pacmargin.classifiers.own_methods import own_bound  # SymPy and z3 are slow to load

        bound = own_bound(method, dimension)
    elif found := stored.stored_reading(method, stored.METHODS):
        bound = found
    else:
        raise unknown_name("method", method, METHODS)
    if dimension < math.inf:
        return bound
    if bound.is_unbounded_in_d or "d" in bound.loss_names:
        raise InputError(f"method {bound.name!r} needs a finite d, but d is inf; use 'best'")
    return at_infinite_dimension(bound)


def _values_paid_for(bound: Reading, dimension: Dimension) -> list[dict[str, Fraction]]:
    fixed = [name for name in bound.parameters if name not in bound.uniform]
    lists = [bound.parameters[name].values_paid_for(dimension) for name in fixed]
    return [dict(zip(fixed, values, strict=True)) for values in product(*lists)]


def checked_method(method: object) -> Method:
    if isinstance(method, str) and method in METHODS:
        return method
    from pacmargin.classifiers.own_methods import checked_statement

    return checked_statement(method, METHODS)


def checked_delta(delta: object) -> Fraction:
    exact = exact_number(delta, "delta", "lower")
    if not SMALLEST_DELTA <= exact < 1 or exact.denominator > 10**200:
        raise InputError(
            f"delta is {shortened(delta)}; expected a number between 0 and 1, of at least 1e-100"
        )
    return exact
