"""Formulas and numbers as polynomial constraints for z3, over the extended reals.

What is no polynomial is an unknown, named after its normal form. Each translation is right
wherever the term is defined.
"""

import re
from functools import lru_cache, reduce
from hashlib import sha256
from typing import NamedTuple

from flint import fmpq

from pacmargin.kernel.algebra.functions import ONE
from pacmargin.kernel.encoding import MAX_DEGREE, compared, each, either, numeral
from pacmargin.kernel.logic.forms import extent, may_be_infinite
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.terms import Term, operands, unfolded

TRUE, FALSE = "true", "false"
_SORTS = {"R": "Real", "B": "Bool"}


class Value(NamedTuple):
    """+∞ if `up`, −∞ if `down`, and else `finite`."""

    finite: str
    up: str = FALSE
    down: str = FALSE


def script(assertions: list[str]) -> str:
    """The unknowns are numbered, so that questions of one shape are one text."""
    parts = re.split(r"([RB]\w+)", "".join(f"(assert {x})" for x in assertions if x != TRUE))
    names = {name: f"{name[0]}{i}" for i, name in enumerate(dict.fromkeys(parts[1::2]))}
    parts[1::2] = map(names.__getitem__, parts[1::2])
    return "".join([*(f"(declare-const {x} {_SORTS[x[0]]})" for x in names.values()), *parts])


def _unknown(sort: str, term: Term) -> str:
    return sort + sha256(normal(term).key.encode()).hexdigest()[:32]


@lru_cache(maxsize=5_000)
def formula(claim: Term) -> str:
    op, args = claim.op, claim.args
    match op:
        case "and" | "or":
            return (each if op == "and" else either)(map(formula, args))
        case "not" | "implies":
            return either([negated(formula(args[0])), *map(formula, args[1:])])
        case "defined":
            return formula(unfolded(claim))
        case "integer" if extent(args[0]).whole or normal(claim) == ONE:
            return TRUE
    return related(value(args[0]), op, value(args[1])) if op in RELATIONS else _unknown("B", claim)


@lru_cache(maxsize=5_000)
def value(term: Term) -> Value:
    op, args = term.op, term.args
    match op:
        case "number":
            return constant(fmpq(*term.label.as_integer_ratio()))
        case "infinity":
            return Value("0", TRUE)
        case "defined":
            return value(unfolded(term))
        case "add":
            parts, ups, downs = zip(*map(value, args), strict=True)
            return Value(f"(+ {' '.join(parts)})", either(ups), either(downs))
        case "mul":
            return reduce(times, sorted(map(value, operands(op, term))))
        case "min" | "max":
            order = "<" if op == "min" else ">"
            return Value(reduce(lambda a, b: f"(ite ({order} {a} {b}) {a} {b})", map(finite, args)))
        case "if":
            pairs = zip(value(args[1]), value(args[2]), strict=True)
            return Value(*(a if a == b else f"(ite {formula(args[0])} {a} {b})" for a, b in pairs))
        case "power" if args[1].op == "number" and args[1].label in range(MAX_DEGREE + 1):
            return reduce(times, [Value(finite(args[0]))] * int(args[1].label) or [Value("1")])
    if not may_be_infinite(term):
        return Value(_unknown("R", term))
    is_up = value(args[0]).up if op in ("exp", "log") else _unknown("B", term)
    return Value(_unknown("R", term), is_up)


def finite(term: Term) -> str:
    return value(term).finite


def constant(number: fmpq) -> Value:
    return Value(numeral(number))


def negated(formula: str) -> str:
    return FALSE if formula == TRUE else TRUE if formula == FALSE else f"(not {formula})"


def related(a: Value, relation: str, b: Value) -> str:
    if a == b and relation == "==":
        return TRUE
    if a[1:] == b[1:] == (FALSE, FALSE):
        return compared(a.finite, relation, b.finite)
    if relation == "<=":
        between = each([negated(a.up), negated(b.down), compared(a.finite, "<=", b.finite)])
        return either([b.up, a.down, between])
    if relation in ("==", "!="):
        same = each([related(a, "<=", b), related(b, "<=", a)])
        return same if relation == "==" else negated(same)
    weak = related(a, "<=", b) if relation == ">" else related(b, "<=", a)
    return weak if relation == ">=" else negated(weak)


def times(a: Value, b: Value) -> Value:
    """A product of two unknowns is written with `times`, which the question to z3 defines."""
    product = f"({'times' if 'R' in a.finite and 'R' in b.finite else '*'} {a.finite} {b.finite})"
    ups, downs = [], []
    for x, y in ((a, b), (b, a)):
        if x[1:] != (FALSE, FALSE):
            above, below = related(y, ">", Value("0")), related(y, "<", Value("0"))
            ups += [each([x.up, above]), each([x.down, below])]
            downs += [each([x.up, below]), each([x.down, above])]
    return Value(product, either(ups), either(downs))
