"""Changes of variable that make a formula simpler, and parameters that make two bounds parallel.

A bound mostly has δ in one sum, such as KL + ln(2√n/δ). With a name for a multiple of that sum,
KL, δ and often n drop out.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy
from sympy import Add, Basic, Expr, Symbol

from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.terms import Term
from pacmargin.runtime.errors import PacMarginError
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.reading.parts import rewritten
from pacmargin.theory.symbols import KL, delta, er_D, er_S, mu, n

LEVEL = Symbol("log_inverse_delta", positive=True)  # ln(1/δ)
UNSUITABLE = (PacMarginError, TypeError, ValueError, ZeroDivisionError)  # as at a pole


class Naming(NamedTuple):
    """The formulas, if `name` stands for `meaning`."""

    name: Symbol
    meaning: Expr
    formulas: tuple[Term, ...]
    premises: tuple[Term, ...] = ()  # what δ ≤ 1 says of the variables that are left

    @property
    def size(self) -> int:
        return len(frozenset().union(*(x.free for x in self.formulas)))


@lru_cache(maxsize=256)
def _in_level(term: Term) -> Basic:
    tree = to_sympy(term, evaluate=True).xreplace({delta: sympy.exp(-LEVEL)})
    return tree.replace(sympy.log, lambda x: sympy.expand_log(sympy.log(x)))


def _in_delta(tree: Expr) -> Expr:
    return tree.xreplace({LEVEL: sympy.log(1 / delta)})


def namings(
    formulas: Sequence[Term], letter: str, cost: Symbol = LEVEL, *, of_budget: bool = False
) -> list[Naming]:
    """The simplest first. A budget is such a sum without er_S, over about n.

    A `cost` that already has a name takes the place of ln(1/δ).
    """
    taken = {x.name for formula in formulas for x in formula.free}
    name = Symbol(next(letter + "_1" * i for i in range(99) if letter + "_1" * i not in taken))
    name = Symbol(name.name, nonnegative=True)
    trees = list(map(_in_level, formulas))
    cost = LEVEL if any(tree.has(LEVEL) for tree in trees) else cost
    trees = [tree.xreplace({cost: LEVEL}) for tree in trees]
    found: dict[tuple[Term, ...], Naming] = {}
    sizes = [size for tree in trees for size in _sizes(tree)]
    for total in dict.fromkeys(x for tree in trees for x in _sums(tree, of_budget)):
        for size in dict.fromkeys([*sizes, n] if of_budget else [1, n]):
            with suppress(*UNSUITABLE):
                level = size * name - (total - LEVEL)
                renamed = without_idle([tree.xreplace({LEVEL: level}) for tree in trees], name)
                meaning = _in_delta((total / size).xreplace({LEVEL: cost}))
                premises = tuple(_premises(level, renamed))
                found.setdefault(renamed, Naming(name, meaning, renamed, premises))
    return sorted(found.values(), key=lambda x: (x.size, len(x.premises)))


def _premises(level: Expr, formulas: Sequence[Term]) -> Iterator[Term]:
    left = {to_sympy(x) for formula in formulas for x in formula.free}
    level = level.xreplace({x: sympy.S.Zero for x in (KL, er_S, mu) if x not in left})
    if level.free_symbols <= left and not level.is_nonnegative:
        yield to_term(level) >= 0


def _sums(tree: Basic, of_budget: bool) -> Iterator[Expr]:
    """The multiples of its sums, and of parts of them, in which ln(1/δ) stands once."""
    for whole in sorted(tree.atoms(Add), key=sympy.default_sort_key):
        terms = Add.make_args(whole)
        for left_out in ([er_D, er_S],) if of_budget else ([er_D], [er_D, er_S]):
            part = Add(*(x for x in terms if not x.has(*left_out)))
            if (weight := part.diff(LEVEL)) == 0 or weight.has(LEVEL, er_S):
                continue
            if not (
                part.diff(er_S) / weight
            ).could_extract_minus_sign():  # a name is never negative
                yield (total := sympy.expand_mul(Add(*(x / weight for x in Add.make_args(part)))))
                if not of_budget:
                    yield Add(*(x for x in Add.make_args(total) if x.free_symbols - {n}))
    if not of_budget and tree.has(LEVEL):
        yield LEVEL


def _sizes(tree: Basic) -> Iterator[Expr]:
    """n − ½ for a sum such as 2n − 1."""
    for part in sorted(tree.atoms(Add), key=sympy.default_sort_key):
        if part.free_symbols == {n} and (slope := part.diff(n)).is_Rational:
            yield part / slope


def without_idle(trees: Sequence[Basic], *kept: Symbol) -> tuple[Term, ...]:
    """With a number for each variable that cancels, which leaves SymPy to tidy up."""
    forms = [normal(to_term(tree)) for tree in trees]
    for x in sorted(set().union(*(tree.free_symbols for tree in trees)) - {*kept}, key=str):
        with suppress(*UNSUITABLE):
            plainer = [
                tree.xreplace({x: sympy.Integer(3 if x.is_positive else 0)}) for tree in trees
            ]
            if all(
                normal(to_term(tree)) == form for tree, form in zip(plainer, forms, strict=True)
            ):
                trees = plainer
    return tuple(map(to_term, trees))


def parallel(family: Term, parameter: Term, claim: Term, cost: Symbol) -> Term | None:
    """The value at which a family of bounds trades er_S against the `cost` as the claim does.

    That rate is constant for a linear bound and for Catoni's. For a root, its square is linear.
    """
    if not (sides := low_and_high(rewritten(claim, _without_cap))):
        return None
    for is_root in (False, True):
        with suppress(*UNSUITABLE):
            if (wanted := _rate(sides[1] - sides[0], cost, is_root)) in (None, 0):
                continue
            if (own := _rate(family, cost, is_root)) is not None:
                (value,) = without_idle([wanted * to_sympy(parameter) / own])
                if parameter not in without_idle([own / to_sympy(parameter)])[0].free:
                    return to_term(_in_delta(sympy.factor(to_sympy(value, evaluate=True))))
    return None


@lru_cache(maxsize=256)
def _rate(bound: Term, cost: Symbol, is_root: bool) -> Expr | None:
    """None unless it is a constant."""
    rate = (tree := _in_level(bound)).diff(er_S) / tree.diff(cost)
    (plain,) = without_idle([(rate**2).diff(cost) if is_root else rate])
    is_constant = plain.free.isdisjoint(map(to_term, (cost, er_S, er_D)))
    return to_sympy(plain, evaluate=True) if is_constant else None


def surplus(fact: Term, goal: Term, cost: Symbol) -> Term | None:
    """The goal less that multiple of the fact which cancels the cost, if both are linear in it."""
    if (known := low_and_high(fact)) and (wanted := low_and_high(goal)):
        with suppress(*UNSUITABLE):
            part, whole = (_in_level(high - low) for low, high in (known, wanted))
            if not (weight := whole.diff(cost) / part.diff(cost)).has(cost):
                (left,) = without_idle([(whole - weight * part).subs(cost, 0)])
                if to_term(LEVEL) not in left.free:
                    return left >= 0 if "=" in goal.op else left > 0
    return None


def _without_cap(term: Term) -> Term | None:
    parts = [x for x in term.args if x.free]
    return parts[0] if term.op in ("min", "max") and len(parts) == 1 else None
