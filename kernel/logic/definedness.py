"""A formula that is enough for a term to be defined. It is itself defined everywhere."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import inf

from pacmargin.kernel.errors import require
from pacmargin.kernel.logic.forms import is_bounded, is_summable, lies_in, may_be_infinite
from pacmargin.kernel.primitives import PRIMITIVES, RELATIONS
from pacmargin.kernel.sorts import (
    ANY,
    COUNT,
    NONNEGATIVE,
    OTHER,
    POSITIVE,
    REAL,
    UP_TO_INFINITY,
    Sort,
)
from pacmargin.kernel.terms import (
    INFINITY,
    TRUE,
    Term,
    call,
    forall,
    fresh,
    joined,
    support,
    unfolded,
)

_TAKE_INFINITY = ("add", "mul", "exp", "if", *RELATIONS)


def needed_parts(term: Term) -> Iterator[tuple[Term, Term]]:
    """Each part outside a binder, with the condition under which the term needs its value."""
    args = term.args
    if term.op in ("and", "or", "implies"):
        passed = [~part for part in args] if term.op == "or" else args
        yield from ((part, every(passed[:i])) for i, part in enumerate(args))
    elif term.op == "if":
        yield from zip(args, (TRUE, args[0], ~args[0]), strict=True)
    else:
        parts = (*args, unfolded(term)) if term.op == "defined" else args
        yield from ((part, TRUE) for part in parts if part.sort.name != "function")


@lru_cache(maxsize=5_000)
def always_needed(term: Term) -> frozenset[Term]:
    """The term, and those parts that are defined wherever it is."""
    inner = (always_needed(part) for part, when in needed_parts(term) if when is TRUE)
    return frozenset([term]).union(*inner)


def definedness(term: Term, settled: frozenset[Term] = frozenset()) -> Term:
    """The `settled` terms are known to be defined."""
    is_of_use = settled and _definedness(term) is not TRUE
    return _definedness(term, settled if is_of_use else frozenset())


@lru_cache(maxsize=5_000)
def _definedness(term: Term, settled: frozenset[Term] = frozenset()) -> Term:
    if term in settled:
        return TRUE
    parts = [(definedness(part, settled), when) for part, when in needed_parts(term)]
    conditions = [_implies(when, condition) for condition, when in parts]
    # A definition's meaning, which comes last, is defined only inside its ranges.
    place = len(conditions) - (term.op == "defined")
    return every([*conditions[:place], *_own_conditions(term), *conditions[place:]])


def _own_conditions(term: Term) -> Iterator[Term]:
    op, args = term.op, term.args
    if op == "forall":
        yield for_every(args[0].args[:1], definedness(args[0].args[1]))
    elif op in ("mean", "integral"):
        yield from _conditions_of_mean(term)
    elif op == "coordinates":
        yield membership(args[0], COUNT)
        yield for_every(args[1].args[:1], definedness(args[1].args[1]))
    elif op == "sum":
        k = fresh(args[2].args[0], term.free)
        yield from (membership(end, k.label[1]) for end in args[:2])
        finite = every([definedness(args[2](k)), membership(args[2](k), REAL)])
        yield for_every([k], _implies(every([args[0] <= k, k <= args[1]]), finite))
    elif op == "add":
        if len(wild := [part for part in args if may_be_infinite(part)]) > 1:
            below, above = ([x < INFINITY for x in wild], [x > -INFINITY for x in wild])
            yield call("or", every(above), every(below))
    elif op == "log":
        yield membership(args[0], POSITIVE._replace(extended=True))
    elif op == "power":
        yield from (membership(part, REAL) for part in args)
        yield _power_condition(*args)
    elif op in ("apply", "defined"):
        yield from map(membership, args[1:], args[0].sort.parts)
    elif op in ("min", "max"):
        yield from (membership(part, REAL) for part in args)
    elif op in PRIMITIVES and op not in _TAKE_INFINITY:
        for part, sort in zip(args, PRIMITIVES[op].parameters.values(), strict=True):
            yield membership(part, part.sort if sort in (ANY, OTHER) else sort)


def _conditions_of_mean(mean: Term) -> Iterator[Term]:
    """Its body is defined on the support. Unless it is summable, it is ≥ 0 there or integrable."""
    law, function = mean.args
    # The law's own variables are not the bound one, even if they look like it.
    x = fresh(function.args[0], mean.free) if function.args[0] in law.free else function.args[0]
    conditions = [definedness(function(x))]
    if not is_summable(mean) and (sign := membership(function(x), UP_TO_INFINITY)) is not TRUE:
        conditions.append(call("or", sign, _magnitude(mean) < INFINITY))
    yield from (for_every([x], _implies(support(law, x), each)) for each in conditions)


def _magnitude(term: Term) -> Term:
    """At least its absolute value, and defined wherever it is."""
    if lies_in(term, NONNEGATIVE):
        return term
    if term.op in ("mean", "integral"):
        bound, body = term.args[1].args
        return call(term.op, term.args[0], call("lambda", bound, _magnitude(body)))
    if not may_be_infinite(term):
        return call("abs", term)
    return call(term.op, *map(_magnitude, term.args)) if term.op in ("add", "mul") else INFINITY


def _power_condition(base: Term, exponent: Term) -> Term:
    if exponent.op != "number" or exponent.label.denominator > 1:
        return membership(base, NONNEGATIVE if lies_in(exponent, NONNEGATIVE) else POSITIVE)
    return TRUE if exponent.label >= 0 or lies_in(base, POSITIVE) else call("!=", base, 0)


def membership(term: Term, sort: Sort) -> Term:
    """That a defined term lies in a sort's range, if it has one."""
    if sort.kind != REAL:
        return TRUE
    conditions = []
    if may_be_infinite(term) and not sort.extended:
        if sort.high == inf:
            conditions.append(term < INFINITY)
        if sort.low == -inf and not lies_in(term, NONNEGATIVE):
            conditions.append(term > -INFINITY)
    if not lies_in(term, REAL._replace(low=sort.low, above_low=sort.above_low)):
        conditions.append(call(">" if sort.above_low else ">=", term, int(sort.low)))
    below = REAL._replace(high=sort.high, below_high=sort.below_high)
    if sort.high < inf and not lies_in(term, below):
        conditions.append(call("<" if sort.below_high else "<=", term, int(sort.high)))
    if sort.whole and not lies_in(term, REAL._replace(whole=True)):
        conditions.append(call("integer", term))
    return every(conditions)


def value_conditions(x: Term, value: Term) -> tuple[Term, Term]:
    """That a value for a variable is defined, and that it is in the variable's range."""
    require(x.op == "variable", "only a variable can be given a value")
    sort = x.label[1]
    if sort.name != "function":
        require(value.sort == x.sort, f"the value of {x.name} is of the wrong kind")
        return definedness(value), membership(value, sort)
    fits = value.op == "lambda" and value.sort.parts == (*sort.parts[:-1], sort.parts[-1].kind)
    kinds = ", ".join(part.name for part in sort.parts[:-1])
    require(fits, f"{x.name} needs a Lambda of variables of these kinds: {kinds}")
    *bound, body = value.args
    is_tame = not sort.parts[-1].bounded or is_bounded(body, frozenset(bound))
    require(is_tame, f"the value of {x.name} is not bounded by its form; clip it with Min and Max")
    return for_every(bound, definedness(body)), for_every(bound, membership(body, sort.parts[-1]))


def every(formulas: Iterable[Term]) -> Term:
    return joined("and", [formula for formula in dict.fromkeys(formulas) if formula is not TRUE])


def for_every(variables: Iterable[Term], formula: Term) -> Term:
    for bound in reversed(list(variables)):
        formula = forall(bound, formula) if bound in formula.free else formula
    return formula


def _implies(premise: Term, claim: Term) -> Term:
    return claim if TRUE in (premise, claim) else premise.implies(claim)
