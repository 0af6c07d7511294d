"""Checks a reading's conditions at a point, and finds the nearest point that would do."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from flint import fmpq

from pacmargin.kernel.balls.arithmetic import shown
from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import Undefined, order
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.terms import Term
from pacmargin.numerics.programs import Operation, Program, straight_line
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.refinement import NumberPoint, as_term, numbers_at, truth
from pacmargin.numerics.proven.rounding import decimal_up
from pacmargin.runtime.errors import InputError, UndecidedError, unknown_name
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import term_text, whole_number
from pacmargin.theory.reading.record import Reading

_PER_DECADE = 9000  # suggestions have four digits,
_ALL_INTEGERS = 10**18  # but are exact for integers up to here
_DECADES = 5000


def require_known(names: Iterable[str], taken: Iterable[Iterable[str]]) -> None:
    """That each of the names is among those that some bound takes."""
    known = set[str]().union(*taken)
    if strays := set(names) - known:
        raise unknown_name("variable", min(strays), known)


def checked(reading: Reading, point: NumberPoint) -> Reading:
    """The reading to use at this point. Conditions on variables that it lacks are passed over."""
    if {fmpq}.issuperset(map(type, point.values())):
        ranges = _plain_ranges(reading, tuple(point))
        if ranges and all(ranges(point)):
            return reading
    infinite = [name for name, x in point.items() if type(x) is float]
    if "d" in infinite and point["d"] > 0:
        infinite.remove("d")
        _require_conditions(reading, {x: point[x] for x in point if x != "d"})
        reading = _in_the_limit(reading, point)
    else:
        _require_conditions(reading, point)
    if infinite and reading.risk is not None and not _is_vacuous(reading, point):
        raise InputError(f"{infinite[0]} is infinite; {reading.name} needs a finite number")
    return reading


@lru_cache(maxsize=1024)
def _plain_ranges(reading: Reading, given: tuple[str, ...]) -> Program | None:
    """The conditions on rationals, if each only compares or counts them, and so needs no balls."""

    def operation(term: Term) -> Operation:
        if not term.args:
            return compiled(term), None
        return "{}.q == 1" if term.op == "integer" else f"{{}} {term.op} {{}}", term.args

    conditions = checkable(reading, dict.fromkeys(given))
    compare = all(x.op in (*RELATIONS, "integer") for x in conditions)
    are_plain = all(part.op in ("variable", "number") for x in conditions for part in x.args)
    return straight_line(conditions, operation) if compare and are_plain else None


def _require_conditions(reading: Reading, point: NumberPoint) -> None:
    conditions = checkable(reading, point)
    for condition in conditions:
        if not holds(condition, point):
            raise InputError(_complaint(reading, condition, conditions, point))


def _in_the_limit(reading: Reading, point: NumberPoint) -> Reading:
    """A limit that holds for many points is quicker than one for this point alone."""
    from pacmargin.theory.reading import limits  # it loads the kernel's rules

    with suppress(UndecidedError):
        general = limits.at_infinite_dimension(reading)
        if all(holds(condition, point) for condition in checkable(general, point)):
            return general
    exact = {x: term for x in point if (term := as_term(point[x])) is not None}
    special = limits.at_infinite_dimension_given(reading, exact)
    if not satisfied(checkable(special, point), point):
        raise UndecidedError(f"{reading.name} was not shown to apply for all large d, with a limit")
    return special


def _is_vacuous(bound: Reading, point: NumberPoint) -> bool:
    top, value = fmpq(1) if bound.is_capped else math.inf, compile_exact(bound.capped)
    return bound.required <= point.keys() and truth(lambda at: order(value(at), top), point) == 0


def checkable(reading: Reading, point: NumberPoint) -> list[Term]:
    return [condition for condition in reading.conditions if names_in(condition) <= point.keys()]


def assumed_of(reading: Reading, given: Collection[str]) -> dict[str, Term]:
    """By variable, a hypothesis on it that values for these names cannot check.

    No search may move such a variable, since it could run to where the hypothesis is false.
    """
    return {
        name: hypothesis
        for hypothesis in reading.unchecked(given)
        for part in hypothesis.free
        for name in names_in(reading.meanings.get(part.name, part)) | {part.name}
    }


def require_movable(reading: Reading, moved: Collection[str], fixed: Iterable[str]) -> None:
    given = {*moved, *fixed}
    assumed = assumed_of(reading, given)
    if name := min(assumed.keys() & moved, default=None):
        hypothesis = assumed[name]
        lacking = ", ".join(sorted(names_in(hypothesis) - given))
        reason = f"without {lacking}" if hypothesis in reading.conditions else "by numbers"
        raise InputError(
            f"{reading.name} needs one given value of {name}: a search could break "
            f"{reading.worded(hypothesis)}, which cannot be checked {reason}"
        )


def holds(condition: Term, point: NumberPoint) -> bool:
    """It raises UndecidedError at what may be a tie, and Undefined outside the domain."""
    if (answer := truth(compile_exact(condition), point)) is None:
        raise UndecidedError(f"cannot tell whether {term_text(condition)}: it may be a tie")
    return bool(answer)


def satisfied(conditions: Sequence[Term], point: NumberPoint) -> bool:
    """Whether all of them certainly hold. That they do not is no finding."""
    try:
        return all(truth(compile_exact(condition), point, 512) for condition in conditions)
    except Undefined:
        return False


def is_lattice(condition: Term) -> bool:
    """Whether it confines variables to a grid, as integer(γ·n) does."""
    return condition.op == "integer" and condition.args[0].op != "variable"


def _complaint(
    reading: Reading, condition: Term, conditions: list[Term], point: NumberPoint
) -> str:
    names = sorted(names_in(condition), key=lambda name: (name != "delta", name != "n", name))
    with working_precision(128):
        exact = numbers_at(point)
        given = ", ".join(f"{name} is {shown(exact[name])}" for name in names)
    message = f"{given}; {reading.name} needs {term_text(condition)}"
    failing = [c for c in conditions if not satisfied([c], exact)]
    if is_lattice(condition):
        return f"{message}; give a point of the grid exactly, as a fraction such as 1/30"
    if any(c.op == "integer" for c in failing):
        return message
    # A plain range such as delta < 1 already says what would do.
    names = [name for name in names if len(names) > 1 or whole_number(name) in conditions]
    nearest = [hint for name in names if (hint := _nearest(name, failing, conditions, exact))]
    return message + ("; the nearest that would do: " + ", or ".join(nearest) if nearest else "")


def _nearest(
    name: str, failing: list[Term], conditions: list[Term], point: NumberPoint
) -> str | None:
    """The nearest positive value of one variable at which all the conditions hold."""
    value = point[name]
    if type(value) is not fmpq or not 0 < value < fmpq(10) ** _DECADES:
        return None
    whole = whole_number(name) in conditions
    offset = _ALL_INTEGERS - 18 * _PER_DECADE if whole else 0

    def candidate(index: int) -> fmpq:
        if whole and index <= _ALL_INTEGERS:
            return fmpq(index)
        decade, step = divmod(index - offset, _PER_DECADE)
        return (1000 + step) * fmpq(10) ** (decade - 3)

    lowest = 1 if whole else -_DECADES * _PER_DECADE
    highest = offset + _DECADES * _PER_DECADE
    start = first_true(lambda index: bool(candidate(index) >= value), lowest - 1, highest)
    for origin, end in ((start - 1, highest), (start, lowest)):
        index = gallop(lambda i: satisfied(failing, point | {name: candidate(i)}), origin, end)
        if index is not None and satisfied(conditions, point | {name: candidate(index)}):
            return f"{name} = {decimal_up(candidate(index), 19 if whole else 4)}"
    return None


def gallop(is_true: Callable[[int], bool], start: int, end: int) -> int | None:
    """The first integer past `start`, towards `end`, from which a monotone predicate holds."""
    step = 1 if end > start else -1
    while start != end:
        probe = min(start + step, end) if step > 0 else max(start + step, end)
        if is_true(probe):
            return first_true(is_true, start, probe)
        start, step = probe, 4 * step
    return None


def first_true(is_true: Callable[[int], bool], false_at: int, true_at: int) -> int:
    """Bisect to an integer where the predicate holds, and fails at the neighbour."""
    while abs(true_at - false_at) > 1:
        middle = (false_at + true_at) // 2
        false_at, true_at = (false_at, middle) if is_true(middle) else (middle, true_at)
    return true_at
