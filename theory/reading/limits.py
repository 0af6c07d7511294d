"""A reading in infinite dimension. Each limit in it is proved by the kernel's rule."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.logic.analysis import limit_at_infinity
from pacmargin.kernel.logic.definedness import definedness, membership
from pacmargin.kernel.logic.forms import lies_in, may_be_infinite
from pacmargin.kernel.sorts import NONNEGATIVE, POSITIVE, REAL, Sort
from pacmargin.kernel.terms import INFINITY, Term, call, number, operands, substitute, variable
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.syntax.relations import low_and_high
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import rewritten, term_text, whole_number
from pacmargin.theory.reading.record import Reading

d = variable("d")
_BEYOND = number(10**100)


@lru_cache(maxsize=256)
def at_infinite_dimension(reading: Reading) -> Reading:
    """For any values of the other variables that meet its conditions."""
    return at_infinite_dimension_given(reading, {})


def at_infinite_dimension_given(reading: Reading, values: Mapping[str, Term]) -> Reading:
    """The value becomes its limit, and each condition one that makes it hold for all large d."""
    chance = [reading.failure] if reading.risk is not None else []
    if any(d.name in names_in(x) for x in (*reading.inputs.values(), *chance)):
        raise InputError(f"d is inf; {reading.name} needs a finite dimension")
    given = {variable(name): value for name, value in values.items()}
    value, needs = INFINITY, list[Term]()
    if not reading.is_unbounded_in_d:
        value, needs = _limit(reading.formula, given)

    def for_large_d(conditions: tuple[Term, ...]) -> Iterator[Term]:
        for condition in conditions:
            if d not in condition.free or condition not in reading.conditions:
                yield condition
            elif condition is not whole_number(d.name):
                yield from _eventually(condition, given)

    return replace(
        reading.beyond_finite_d,
        value=value,
        domain=(*for_large_d(reading.domain), *needs),
        hypotheses=tuple(for_large_d(reading.hypotheses)),
    )


def _eventually(condition: Term, given: Mapping[Term, Term]) -> list[Term]:
    with suppress(Rejected):
        rules.arithmetic(condition, [rules.assume(d > _BEYOND)])
        return []
    if not (sides := low_and_high(condition)):
        raise UndecidedError(f"cannot tell whether {term_text(condition)} for all large d")
    low, high = sides
    gap, needs = _limit(high - low, given)
    if gap is -INFINITY:
        raise InputError(f"d is inf, but it is needed that {term_text(condition)}")
    return needs if gap is INFINITY else [*needs, gap > 0]


def _limit(term: Term, given: Mapping[Term, Term]) -> tuple[Term, list[Term]]:
    """The limit as d → ∞, and the conditions under which it is so."""
    here = substitute(term, given)
    if d not in here.free:
        return term, []
    for guess in (REAL, NONNEGATIVE, POSITIVE):
        shape, parts = _shape(here, guess)
        if (limit := _limit_of_shape(shape)) is not None:
            needs = [need for x, part in parts.items() for need in _within(part, x.label[1])]
            needs += operands("and", substitute(definedness(limit), parts))
            return substitute(limit, parts), needs
    raise UndecidedError(f"no limit of {term_text(term)} was found as d → ∞")


def _shape(term: Term, guess: Sort) -> tuple[Term, dict[Term, Term]]:
    """The term with a variable for each part without d. Where its sign is not plain, guess it."""
    variables: dict[Term, Term] = {}

    def abstracted(part: Term) -> Term | None:
        if d in part.free:
            return None
        if part.sort != REAL or not (part.free or may_be_infinite(part)):
            return part
        known = [sort for sort in (POSITIVE, NONNEGATIVE) if lies_in(part, sort)]
        sort = POSITIVE if guess == POSITIVE else next(iter(known), guess)
        return variables.setdefault(part, variable(f"c{len(variables)}", sort))

    return rewritten(term, abstracted), {x: part for part, x in variables.items()}


def _within(part: Term, sort: Sort) -> list[Term]:
    return [call("abs", part) < INFINITY, *operands("and", membership(part, sort))]


@lru_cache(maxsize=1024)
def _limit_of_shape(shape: Term) -> Term | None:
    """It holds wherever it is defined. A term tends to ±∞ if exp(∓term) tends to 0."""
    with suppress(Rejected):
        value = limit_at_infinity(shape, d, [])
        return _proved_limit(shape, value)
    for sign in (1, -1):
        with suppress(Rejected):
            _proved_limit(call("exp", -sign * shape), number(0))
            return INFINITY if sign > 0 else -INFINITY
    return None


def _proved_limit(term: Term, value: Term) -> Term:
    claim = call("tends", call("lambda", d, term), value)
    return rules.limit(claim, _BEYOND, [rules.assume(definedness(value))]).conclusion.args[1]
