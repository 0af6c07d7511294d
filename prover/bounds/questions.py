"""A bound as a question about real numbers, and points at which floats can try it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sympy import Basic

from pacmargin.kernel.claims import FINITE_DIMENSION
from pacmargin.kernel.logic.forms import extent
from pacmargin.kernel.sorts import NONNEGATIVE, REAL
from pacmargin.kernel.terms import INFINITY, Term, operands, substitute, subterms, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.door import reading_of
from pacmargin.theory.ranges import range_within
from pacmargin.theory.reading.parts import is_plain, range_conditions, rewritten
from pacmargin.theory.reading.record import named
from pacmargin.theory.statements import Statement

Points = dict[str, Any]
POINTS = 6_000


class Outcome(NamedTuple):
    """Of a search: the statement with a proof or counterexample, if any, and the `reason`."""

    statement: Statement | None = None
    reason: str = ""
    parent: str | None = None  # the id of the theorem that it follows from, or of the nearest one
    nearest: str = ""  # a sentence with the formula of the nearest one
    ratio: float = 0  # of the highest chance of failure that was found to what is allowed


class NumericQuestion:
    """Each mean and divergence of the statement is a variable here, in `meanings`."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.reading = statement, reading_of(statement)
        self.meanings = {
            variable(name, NONNEGATIVE if extent(term).low >= 0 else REAL): term
            for name, term in self.reading.meanings.items()
        }
        self.goal = self.in_numbers(statement.claim.conclusion)
        stated = [x for h in statement.claim.hypotheses for x in operands("and", h)]
        shares = [x <= 1 for x, term in self.meanings.items() if extent(term).high <= 1]
        self.hypotheses = [
            x
            for x in (*map(self.in_numbers, stated), *shares)
            if is_plain(x) and x is not FINITE_DIMENSION and INFINITY not in subterms(x)
        ]
        variables = {*self.meanings, *(x for x in statement.claim.variables if x.sort == REAL)}
        self.variables = {x.name: x for x in sorted(variables, key=repr)}
        usual = {*self.reading.meanings, "n", "d", "delta", "mu"}
        self.parameters = [x for name, x in self.variables.items() if name not in usual]
        self.points = _points(self.variables, self.hypotheses)

    def in_numbers(self, term: Term) -> Term:
        return rewritten(term, {meaning: x for x, meaning in self.meanings.items()}.get)

    def meant(self, term: Term) -> Basic:
        return to_sympy(substitute(term, self.meanings))


def values(term: Term, points: Points) -> Any:
    """At each point. A condition is 1, 0, or NaN where it is undefined."""
    size = len(next(iter(points.values())))
    return np.broadcast_to(array_function(named(term, {}))(**points), size)


def within(points: Points, conditions: Iterable[Term]) -> Points:
    for condition in conditions:
        kept = values(condition, points) == 1
        points = {name: x[kept] for name, x in points.items()}
    return points


def looks_true(claim: Term, points: Points) -> bool:
    """Whether no point is against it. A tie may be rounded either way."""
    if claim.op == "and":
        return all(looks_true(part, points) for part in claim.args)
    if not (sides := low_and_high(claim)):
        return not (values(claim, points) == 0).any()
    low, high = (values(side, points) for side in sides)
    with np.errstate(invalid="ignore"):
        return not (low > high + 1e-9 * abs(high) + 1e-14).any()


def _points(variables: Mapping[str, Term], hypotheses: list[Term]) -> Points:
    random = np.random.default_rng(0)

    def decades(low: float, high: float) -> Any:
        return 10 ** random.uniform(low, high, POINTS)

    def mixed(*choices: Any) -> Any:
        return np.choose(random.integers(len(choices), size=POINTS), choices)

    def between(low: float, high: float) -> Any:
        if high - low < np.inf:
            share = mixed(0, 1, decades(-6, 0), 1 - decades(-4, 0), *random.random((2, POINTS)))
            return low + (high - low) * share
        step = mixed(0, decades(-3, 7), decades(-2, 2), decades(-1, 1), decades(0, 1.5))
        return (
            low + step if low > -np.inf else high - step if high < np.inf else step * mixed(1, -1)
        )

    ranges = [c for name, x in variables.items() for c in range_conditions(name, x.label[1])]
    conditions, points = [*ranges, *hypotheses], {}
    for name in variables:
        allowed = range_within(name, conditions)
        points[name] = between(allowed.low, allowed.high)
        if any(x.op == "integer" and x.args[0].name == name for x in conditions):
            points[name] = np.ceil(points[name])
    if {"KL", "n"} <= points.keys():  # a bound says most where KL is some share of n
        points["KL"] = mixed(points["KL"], points["n"] * decades(-4, 1))
    for left, right in (x.args for x in hypotheses if x.op == "=="):
        if left.op == "variable":
            points[left.name] = values(right, points)
    return within(points, conditions)
