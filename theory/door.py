"""Where statements and SymPy's expressions become readings. Behind it there are only terms."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sympy import Basic

from pacmargin.kernel.claims import n
from pacmargin.kernel.sorts import POSITIVE, REAL
from pacmargin.kernel.terms import Term, substitute, variable
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.letters import is_bound_text
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.relations import low_and_high
from pacmargin.syntax.variables import names_in
from pacmargin.theory import catalogue
from pacmargin.theory.conversion import to_term
from pacmargin.theory.reading.claims import read_claim
from pacmargin.theory.reading.parts import is_plain, range_conditions
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.standing import doubt
from pacmargin.theory.statements import Statement
from pacmargin.theory.texts import assumed_conditions, parse_expression

_LEADING = "the O(·) term is negligible; these leading terms alone are no bound"
# These bounds grow like √d, which the kernel's rule for limits does not find.
_UNBOUNDED_IN_D = ("jw-eq-12-repaired", "jw-cor-3.3")


@lru_cache(maxsize=512)
def reading_of(statement: Statement) -> Reading:
    """Its value is the statement's bound on a true risk, if it gives one."""
    names = {name: to_term(term) for name, term in statement.names.items()}
    reading = read_claim(statement.id, statement.claim, names)
    is_unbounded = (
        statement.id in _UNBOUNDED_IN_D
        and catalogue.statement(statement.id).claim == statement.claim
    )
    return replace(
        reading,
        ranges=statement.ranges,
        is_unbounded_in_d=is_unbounded,
        title=statement.title,
        source=statement.source,
    )


def statement_of(source: Any) -> Statement:
    """A statement that may be used as a bound, from itself or its id."""
    statement = source if isinstance(source, Statement) else catalogue.statement(source)
    if statement.repair:
        raise InputError(f"{statement.id} is refuted as printed; use {statement.repair}")
    return statement


def read(source: Any, given: frozenset[str]) -> Reading | None:
    """None for a text that is no id."""
    if isinstance(source, Statement):
        return _read_statement(source, None, given)
    if not isinstance(source, str):
        return (_read_tree if isinstance(source, Basic) else _read_tree.__wrapped__)(source)
    if is_bound_text(source):
        statement = catalogue.statement(source)
        return replace(_read_statement(statement, None, given), read_as=statement.id)
    id, colon, quantity = source.strip().partition(":")
    if found := catalogue.find(id):
        return _read_statement(found, quantity if colon else None, given)
    if colon or id.lower().startswith(("jw-", "mca-")):
        raise unknown_name("statement", id, catalogue.everything())
    return None


@lru_cache(maxsize=512, typed=True)
def _read_tree(source: Any) -> Reading:
    value, *domain = (parse_expression(source), *assumed_conditions(source))
    plain = [to_term(tree, ranges=False) for tree in (value, *domain)]
    return Reading(shortened(source), plain[0], tuple(plain[1:]))


def _read_statement(statement: Statement, quantity: str | None, given: frozenset[str]) -> Reading:
    statement = statement_of(statement)
    if statement.special_case and quantity is None and given:
        statement = _special_case(statement, given)
    return _read_quantity(statement, quantity, given & {"k", "gamma"}, doubt(statement))


@lru_cache(maxsize=64)
def _special_case(statement: Statement, given: frozenset[str]) -> Statement:
    """The statement that it stands for, if values are given for that one's own parameters."""
    if given <= reading_of(statement).allowed:
        return statement
    special = statement_of(statement.special_case)
    is_asked = given & {x.name for x in special.uniform if x not in statement.variables}
    # A copy keeps the field, even if its claim is changed.
    is_special = any(statement.claim == used.claim for used in catalogue.uses(special))
    return special if is_asked and is_special else statement


def quantities(statement: Statement) -> dict[str, Term]:
    """All that `id:quantity` can stand for, but for the bound."""
    losses = reading_of(statement).losses.items()
    found = {"loss" if mean == "er_S" else f"loss_{mean}": loss for mean, loss in losses}
    return found | {name: to_term(tree) for name, tree in statement.quantities.items()}


@lru_cache(maxsize=512)
def _read_quantity(
    statement: Statement, quantity: str | None, given: frozenset[str], reason: str | None
) -> Reading:
    reading = replace(
        reading_of(statement),
        name=statement.id if quantity is None else f"{statement.id}:{quantity}",
        doubt=reason and f"{statement.id} is not proved: {reason}",
        is_own=catalogue.find(statement.id) is not statement,
    )
    others = quantities(statement)
    choices = [*others, "bound"] if reading.risk is not None else list(others)
    if quantity is None:
        preferred = ["leading"] if "k" in given.difference(reading.allowed) else []
        quantity = next(
            (x for x in (*preferred, "bound", "value", "leading") if x in choices), None
        )
    if quantity is None:
        advice = ", ".join(f"{statement.id}:{choice}" for choice in choices)
        raise InputError(f"{statement.id} has no value to compute; " + _advice(reading, advice))
    if quantity not in choices:
        raise unknown_name(f"quantity of {statement.id}", quantity, choices)
    if quantity == "bound" and reading.risk is not None:
        return reading
    return _with_quantity(reading, quantity, _in_gamma(reading, others[quantity], given))


def _advice(reading: Reading, choices: str) -> str:
    if choices:
        return f"try {choices}"
    if reading.claim and reading.claim.failure is not None:
        return "it is a claim, and no bound on one true risk was shown to follow from it"
    return "it is a claim"


def _in_gamma(reading: Reading, term: Term, given: frozenset[str]) -> Term:
    """Leading terms are written in k = nγ², unless the statement has a k of its own."""
    gamma = [x for x in reading.claim.variables if x.name == "gamma"] if reading.claim else []
    if given != {"gamma"} or not gamma or "k" in reading.allowed:
        return term
    return substitute(term, {variable("k", POSITIVE): n * gamma[0] ** 2})


def _with_quantity(reading: Reading, quantity: str, term: Term) -> Reading:
    """Only the quantity `value` is what the claim is about. The others are mere expressions."""
    numbers = sorted((x for x in term.free if x.sort == REAL), key=repr)
    domain = [*reading.domain, *(c for x in numbers for c in range_conditions(*x.label))]
    is_claimed = quantity == "value"
    if not is_claimed:
        domain += [x for x in reading.hypotheses if _is_range(x, reading.meanings)]
    bounds_nothing = quantity.partition("_")[0] == "loss" or quantity in reading.ranges
    return replace(
        reading,
        value=reading.named(term),
        domain=tuple(dict.fromkeys(domain)),
        hypotheses=tuple(x for x in reading.hypotheses if is_claimed or x not in domain),
        theorem=None,
        safe_side=0 if bounds_nothing else -1 if _is_safer_low(term, reading) else 1,
        is_claimed=is_claimed,
        is_unbounded_in_d=False,
        notes=(_LEADING,) if quantity == "leading" else (),
    )


def _is_range(hypothesis: Term, meanings: Mapping[str, Term]) -> bool:
    names = names_in(hypothesis)
    return is_plain(hypothesis) and len(names) == 1 and names.isdisjoint(meanings)


def _is_safer_low(quantity: Term, reading: Reading) -> bool:
    """Whether the claim gives it as a lower bound, or as the most that a hypothesis allows."""
    assert reading.claim is not None
    hypotheses, conclusion = reading.claim.hypotheses, reading.claim.conclusion
    allowances = [sides[1] for x in hypotheses if (sides := low_and_high(x))]
    lowest = sides[0] if (sides := low_and_high(conclusion)) else None
    return quantity in allowances or quantity is lowest
