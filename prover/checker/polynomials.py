"""Asks z3 whether sign conditions contradict each other, with each atom as an unknown.

All that z3 is told of the functions stands in `_known` and `_ordered`.
"""

import threading
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from math import gcd
from typing import NamedTuple

import z3
from flint import fmpq

from pacmargin.numerics.precision import working_precision
from pacmargin.prover.checker.balls import enclosure
from pacmargin.prover.checker.terms import Atom, Term

MAX_DEGREE = 64
_RELATIONS = {">": ">", ">=": ">=", "==": "=", "!=": "distinct"}
_PI = Atom("pi")
_ROOT_OF_PI = Atom("root", _PI.term, index=2)
_lock = threading.Lock()
_context = z3.Context()
_tactic = z3.Tactic("qfnra-nlsat", _context)


class Fact(NamedTuple):
    """`term relation 0`, where relation is >, >=, == or !=; or that the term is an "integer"."""

    term: Term
    relation: str

    def negated(self) -> "Fact":
        opposite = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[self.relation]
        return Fact(-self.term, opposite)


class _TooHard(Exception):
    """The question is not worth putting to z3."""


@lru_cache(maxsize=20_000)
def contradictory(
    facts: tuple[Fact, ...], effort: int, ordered: bool = False, seconds: float | None = None
) -> bool:
    """True only if the facts cannot all be defined and hold.

    `effort` counts z3's own steps, so that a replay does not depend on the machine's speed.
    """
    facts = tuple(fact for fact in facts if fact.relation != "integer")
    atoms = list(dict.fromkeys(atom for fact in facts for atom in fact.term.all_atoms))
    names = {atom: f"v{i}" for i, atom in enumerate(atoms)}
    script = [f"(declare-const {name} Real)" for name in names.values()]
    if _ROOT_OF_PI in names:  # one unknown fewer, and z3 then needs no irrational value
        names[_PI] = f"(* {names[_ROOT_OF_PI]} {names[_ROOT_OF_PI]})"
    try:
        claims = [f"({_RELATIONS[relation]} {_sign(term, names)} 0)" for term, relation in facts]
        claims += [claim for atom in atoms for claim in _known(atom, names)]
        for first, second in combinations(atoms, 2):
            if first.kind == second.kind and (ordered or first.family == second.family):
                claims += _ordered(first, second, names)
        terms = [fact.term for fact in facts] + [u for atom in atoms for u in atom.args]
        divisors = dict.fromkeys(u.divisor for u in terms if not u.bottom.is_one())
        claims += [f"(distinct {_sum(divisor, names)} 0)" for divisor in divisors]
    except _TooHard:
        return False
    with _lock:
        solver = _tactic.solver()
        solver.set("rlimit", effort)
        if seconds:
            solver.set("timeout", round(1000 * seconds))
        solver.from_string("".join(script + [f"(assert {claim})" for claim in claims]))
        return bool(solver.check() == z3.unsat)


def _known(atom: Atom, names: dict[Atom, str]) -> Iterator[str]:
    v, u = names[atom], atom.args[0] if atom.args else atom.term
    if not atom.variables:
        with working_precision(48):
            ball = enclosure(atom.term, {})
            if ball.is_finite() and 2.0**-300 < abs(ball) < 2.0**300:
                yield f"(<= {_number(ball.lower().fmpq())} {v} {_number(ball.upper().fmpq())})"
    top, bottom = _sum(u, names), _sum(u.divisor, names)
    match atom.kind:
        case "exp":
            yield f"(and (> {v} 0) {_same_sign(f'(- {v} 1)', _sign(u, names))})"
        case "log":
            yield f"(and (> {_sign(u, names)} 0) {_same_sign(v, _sign(u - 1, names))})"
        case "Phibar":
            yield f"(and (< 0 {v} 1) {_same_sign(f'(- 0.5 {v})', _sign(u, names))})"
        case "root":
            yield f"(and (>= {v} 0) (= (* {_power(v, atom.index)} {bottom}) {top}))"
        case "abs":
            yield f"(and (>= {v} 0) (or (= (* {v} {bottom}) {top}) (= (* {v} {bottom}) (- {top}))))"
        case "power":
            yield f"(>= {v} 0)"
        case "kl_inv":
            yield f"(and (<= {v} 1) (>= {_sign(atom.term - u, names)} 0))"


def _ordered(first: Atom, second: Atom, names: dict[Atom, str]) -> Iterator[str]:
    """exp and log increase, and Phibar decreases."""
    v, w = names[first], names[second]
    if first.kind == "exp" and first.family == second.family:
        common = gcd(first.index, second.index)
        left, right = _power(v, first.index // common), _power(w, second.index // common)
        yield f"(= (* 1.0 {left}) (* 1.0 {right}))"
    elif first.kind in ("exp", "log", "Phibar"):
        gap = first.args[0] / first.index - second.args[0] / second.index
        yield _same_sign(f"(- {v} {w})", _sign(-gap if first.kind == "Phibar" else gap, names))


def _same_sign(a: str, b: str) -> str:
    return f"(and (= (> {a} 0) (> {b} 0)) (= (< {a} 0) (< {b} 0)))"


def _sign(term: Term, names: dict[Atom, str]) -> str:
    """A polynomial with the term's sign."""
    return f"(* {_sum(term, names)} {_sum(term.divisor, names)})"


def _sum(term: Term, names: dict[Atom, str]) -> str:
    if not all(atom in names for atom in term.atoms):  # normalising brought in another root
        raise _TooHard
    products = (
        f"(* 1.0 {_number(c)} {' '.join(_power(names[atom], k) for atom, k in powers)})"
        for c, powers in term.monomials
    )
    return f"(+ 0.0 0.0 {' '.join(products)})"


def _power(name: str, k: int) -> str:
    if k > MAX_DEGREE:
        raise _TooHard
    return " ".join([name] * k)


def _number(value: fmpq) -> str:
    size = f"(/ {abs(value.p)}.0 {value.q}.0)"
    return f"(- {size})" if value < 0 else size
