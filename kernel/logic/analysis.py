"""Limits at infinity and derivatives of terms, through the quotients of `algebra`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import region_of, unsettled
from pacmargin.kernel.algebra.limits import Unbounded, limit
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.kernel.algebra.reading import Reader, atom_name, unknown, written
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected, require
from pacmargin.kernel.logic.definedness import every
from pacmargin.kernel.logic.forms import lies_in, may_be_infinite
from pacmargin.kernel.primitives import FUNCTIONS, RELATIONS
from pacmargin.kernel.sorts import NONNEGATIVE, POSITIVE, REAL
from pacmargin.kernel.terms import (
    Term,
    call,
    fresh,
    number,
    operands,
    substitute,
    subterms,
    unfolded,
    variable,
)


def limit_at_infinity(term: Term, x: Term, premises: Sequence[Term]) -> Term:
    """The limit of a term that is defined for large x, provided that the result is defined."""
    if x not in term.free:
        return term
    if term.op in ("floor", "kl"):
        value = Term(term.op, tuple(limit_at_infinity(part, x, premises) for part in term.args))
        return call("if", _is_away_from_jumps(term, value), value, number(0) ** -1)
    require(not may_be_infinite(term), "a part of the term may be infinite")
    if term.op == "defined":
        return limit_at_infinity(unfolded(term), x, premises)
    is_power = term.op == "power" and term.args[1].op == "number"
    may_blow_up = term.op == "log" or (is_power and term.args[1].label <= 0)
    is_continuous = is_power or term.op in ("add", "mul", "min", "max")
    is_continuous |= term.op in FUNCTIONS and FUNCTIONS[term.op].continuous
    if may_blow_up:
        try:
            return _by_expansion(term, x, premises)
        except Unbounded:
            raise
        except Rejected:
            pass
    with suppress(Rejected):
        require(is_continuous, "it may jump")
        return Term(term.op, tuple(limit_at_infinity(part, x, premises) for part in term.args))
    return _by_expansion(term, x, premises)


def _is_away_from_jumps(term: Term, value: Term) -> Term:
    """That a floor or a kl is finite and continuous at the limit of its arguments."""
    p = value.args[-1]
    if term.op == "floor":
        return value < p
    return p < 1 if term.args[0] is number(0) else every([p > 0, p < 1])


def _by_expansion(term: Term, x: Term, premises: Sequence[Term]) -> Term:
    names: dict[Term, Term] = {}

    def named(part: Term) -> Term:
        """With a variable for each constant that would come back in pieces."""
        if x not in part.free and part.op in ("min", "max", "abs", "defined"):
            require(not may_be_infinite(part), "a part of the term may be infinite")
            sort = next(s for s in (POSITIVE, NONNEGATIVE, REAL) if lies_in(part, s))
            new = fresh(variable("c", sort), term.free.union(names.values()))
            return names.setdefault(part, new)
        if part.op == "lambda":
            return part
        return Term(part.op, tuple(map(named, part.args)), part.label)

    plain = named(term)
    leaves, facts = _setting(plain, x, [p for p in premises if p.free.isdisjoint(names.values())])
    reader, name = Reader(region_of(*facts, Fact(unknown(x), ">"))), atom_name(x)
    large = _read(reader, plain)
    needs = [need.fact for need in reader.needs if need not in reader.strict]
    facts += [fact for fact in needs if name not in fact.term.variables]
    value = written(limit(region_of(*facts), large, name, None, -1), leaves)
    return substitute(value, {name: part for part, name in names.items()})


def derivative(term: Term, x: Term, premises: Sequence[Term]) -> tuple[Term, Term]:
    """A condition, and the derivative where that holds. The term is continuous where defined."""
    leaves, facts = _setting(term, x, premises)
    form, name = _read(Reader(region_of(*facts)), term), atom_name(x)
    facts = list(fn.conditions(form, name, smooth=True))
    smooth = [call(relation, written(u, leaves), 0) for u, relation in facts]
    return every(smooth), written(fn.derivative(form, name), leaves)


def _read(reader: Reader, term: Term) -> Quotient:
    """`algebra` knows of no infinite kl and no negative base, though a term may have them."""
    form = reader.term(term)
    require(not unsettled(reader.strict), "a kl may be infinite, or a power's base negative")
    return form


def _setting(
    term: Term, x: Term, premises: Sequence[Term]
) -> tuple[dict[Atom | None, Term], list[Fact]]:
    """The variable behind each atom, and what is known of the variables other than x."""
    require(all(part.op != "kl" for part in subterms(term)), "kl may be infinite")
    variables = {y for y in term.free | {x} if y.sort == REAL}
    leaves = {unknown(y).atom: y for y in variables}
    require(len(leaves) == len(variables), "two variables have one name")
    facts = [fact for y in variables - {x} for fact in fn.within(unknown(y), y.label[1])]
    return leaves, [*facts, *_plain_facts(premises, frozenset(variables - {x}))]


def _plain_facts(premises: Sequence[Term], variables: frozenset[Term]) -> Iterator[Fact]:
    for formula in (part for premise in premises for part in operands("and", premise)):
        if formula.op in RELATIONS and formula.free <= variables:
            with suppress(Rejected):
                reader = Reader(Region())
                fact = reader.fact(formula)
                yield from [] if reader.strict else [fact]
