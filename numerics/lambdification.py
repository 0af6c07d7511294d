"""An expression or a bound as a function of arrays or tensors that checks its input."""

import math
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain
from types import MappingProxyType
from typing import Any

import numpy as np

from pacmargin.kernel.logic.definedness import definedness
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.terms import INFINITY, Term, call, number, variable
from pacmargin.numerics.floats.bernoulli import real_array
from pacmargin.numerics.floats.entrywise import everywhere
from pacmargin.numerics.floats.gradients import slope_by_enclosures, slope_term, uncapped_slope
from pacmargin.numerics.floats.intervals import STEP, enclosed, nearest, unless, widened
from pacmargin.numerics.floats.jumps import deciders, parts_that_jump, side
from pacmargin.numerics.floats.overflows import careful_program
from pacmargin.numerics.floats.patterns import accurate, as_normal_kl, normal_kl
from pacmargin.numerics.proven.conditions import satisfied
from pacmargin.numerics.proven.enclosures import enclosure_at, is_quiet
from pacmargin.numerics.proven.refinement import read_point
from pacmargin.runtime.arguments import has_tensor, plain
from pacmargin.runtime.errors import InputError, PacMarginError, UndecidedError
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import has
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.sources import check_names, read

Arrays = Mapping[str, Any]
Names = tuple[str, ...]

_NUMBERS = {float, int, np.float64}
_SHORT_FLOATS = {np.float16, np.float32}
_EXACT = 2**53  # up to here, a float holds any int


def lambdify(
    source: Any, variables: Sequence[Any] | None = None, *, capped: bool = True
) -> "_Lambdified":
    """An expression or id as a float64 function that broadcasts, for plots, searches and training.

    Its rounding has no safe side: publish digits from `enclose`.

    Parameters
    ----------
    source : str, Statement or SymPy expression
        As for `enclose`. There is a warning if the statement is not proved, and for a call whose
        values cannot check all of its hypotheses.
    variables : list of str, optional
        The order of positional arguments, which is otherwise alphabetical.
    capped : bool
        Whether a bound above 1 is given as 1, where it has no slope to train on.

    Returns
    -------
    callable
        It takes the `variables`, which it keeps as an attribute, by keyword or by position. Given
        a PyTorch tensor, it returns one that backpropagates. Where the value is undefined or a
        statement's condition fails, it raises. Its method `gradient` takes the same, and gives a
        dict with the slope in each variable that is no integer. It can be pickled, and so sent to
        other processes.

    Examples
    --------
    >>> float(lambdify("kl_inv(q, c)").gradient(q=0, c=1)["c"].round(6))  # exp(−c)
    0.367879
    >>> float(lambdify("log(Phibar(x))")(x=40).round(3))
    -804.608
    """
    if isinstance(variables, str):
        variables = variables.replace(",", " ").split()
    if variables is not None and not isinstance(variables, list | tuple):
        raise InputError(f"variables is {shortened(variables)}; expected a list of names")
    if variables is not None and len(set(map(str, variables))) < len(variables):
        raise InputError(f"variables is {shortened(variables)}; expected each name once")
    if not isinstance(capped, bool | np.bool_):
        raise InputError(f"capped is {shortened(capped)}; expected True or False")
    names = None if variables is None else tuple(map(str, variables))
    function = _Lambdified(source, names, capped)
    function._reading.warn_if_unproved()
    return function


class _Uncapped(Reading):
    is_capped = False


class _Lambdified:
    def __init__(self, source: Any, variables: Names | None, capped: bool = True) -> None:
        reading = read(source, variables or ())
        self._source, self._capped, self._is_sum = source, capped, has(reading.formula, "apply")
        if not capped:
            reading = _Uncapped(*(getattr(reading, field.name) for field in fields(reading)))
        self._reading = reading = _of_one_weight(reading) if self._is_sum else reading
        self._smooth = tuple(sorted(reading.required - reading.integers))
        self.variables = tuple(sorted(reading.required)) if variables is None else variables
        check_names(reading, self.variables)
        subject = reading.read_as or reading.name
        self.__doc__ = f"{subject} as a function of {', '.join(self.variables)}."

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        given = self._by_name(positional, named) if positional else named
        if noted := self._noted(given):
            noted.warn(given)
        if _NUMBERS.issuperset(map(type, given.values())) or not has_tensor(given.values()):
            return self._results(given, ())[0]
        from pacmargin.numerics.floats.tensors import as_tensor  # it imports PyTorch

        return as_tensor(self._results, given, self._smooth)

    def gradient(self, /, *positional: Any, **named: Any) -> dict[str, Any]:
        """The slope in each variable that is no integer, by name. It may be infinite."""
        given = self._by_name(positional, named) if positional else named
        if noted := self._noted(given):
            noted.warn(given)
        return dict(zip(self._smooth, self._results(given, self._smooth)[1:], strict=True))

    def _by_name(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        order = self.variables
        if len(positional) > len(order) or named.keys() & order[: len(positional)]:
            names = ", ".join(order)
            raise InputError(f"{self._reading.name} takes one value for each of: {names}")
        return dict(zip(order, positional, strict=False)) | named

    def _noted(self, given: Arrays) -> Reading | None:
        """The reading to warn by, if there may be a warning. It checks the names."""
        if is_quiet(self._reading, tuple(given)):
            return None
        is_limit = "d" in given and np.isinf(real_array(given["d"], "d")).any()
        return self._reading.beyond_finite_d if is_limit else self._reading

    def _results(self, given: Arrays, names: Names) -> list[Any]:
        """The value, and its slope in each of the names."""
        if not self._is_sum:
            return _results(self._reading, given, names)
        values = {name: real_array(x, name) for name, x in given.items()}
        if len({x.shape for x in values.values() if x.size != 1}) > 1:
            raise InputError(f"{_shapes(values)}; expected one shape, or single numbers")
        terms, *slopes = _results(self._reading, values, names)
        found = [terms.sum()]
        for x, slope in zip(map(values.__getitem__, names), slopes, strict=True):
            found.append((slope.sum() if x.size == 1 else slope).reshape(x.shape)[()])
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        if hasattr(self._source, "free_symbols"):
            return _restored, (pickle.dumps(self._source), self.variables, self._capped)
        return _Lambdified, (self._source, self.variables, self._capped)


def _restored(tree: bytes, variables: Names, capped: bool = True) -> _Lambdified:
    from pacmargin.theory.pickling import loaded_verbatim  # only such a source needs SymPy

    return _Lambdified(loaded_verbatim(tree), variables, capped)


def _of_one_weight(reading: Reading) -> Reading:
    """The term of a KL between diagonal Gaussians, with a number in place of each array."""
    total = reading.formula
    names = as_normal_kl(total)
    if not names or total.args[0] is not number(1) or total.args[1].op != "variable":
        raise InputError(f"{reading.name} sums over arrays, so give them to enclose")
    a, b, c, s = map(variable, names)
    domain = (c > 0, s > 0, *(x < INFINITY for y in (a, b, c, s) for x in (y, -y)))
    return replace(reading, value=normal_kl(a, b, c, s), domain=domain)


def _results(reading: Reading, given: Arrays, names: Names) -> list[Any]:
    for x in given.values():
        if type(x) not in _NUMBERS or not -_EXACT < x < _EXACT:
            break
    else:  # ordinary single numbers, for which arrays would take most of the time
        run, rest = _program(reading, tuple(given), names)
        found, jumps = run(given)
        if not any(map(math.isnan, found)) and (not rest or _hold_exactly(rest, given, jumps)):
            return found
    # As in `enclose`, a single float32 is the decimal that it prints as.
    given = {name: float(str(x)) if type(x) in _SHORT_FLOATS else x for name, x in given.items()}
    values = {name: real_array(x, name) for name, x in given.items()}
    try:
        shape = np.broadcast_shapes(*(x.shape for x in values.values()))
    except ValueError:
        raise InputError(f"{_shapes(values)}; expected shapes that broadcast") from None
    for name, x in values.items():
        if np.isnan(x).any():
            raise InputError(f"{name} {'holds' if x.ndim else 'is'} nan; expected numbers")
        if isinstance(given[name], list | tuple) and (abs(x) >= _EXACT).any():
            given[name] = np.array(plain(given[name]), object)  # NumPy rounds ints among floats
    rounded = {name: given[name] for name, x in values.items() if _is_rounded(given[name], x)}
    found = [
        np.array(np.broadcast_to(x, shape)) for x in on_arrays(reading, values, names, rounded)
    ]
    for varied, result in zip((None, *names), found, strict=True):
        for index, point in _in_doubt(result, given):  # Arb has it, or says why there is none
            with _at_index(index):
                if varied is None:
                    result[index] = float(enclosure_at(reading, point).value)
                else:
                    result[index] = slope_by_enclosures(reading, varied, point)
    return [result[()] for result in found]


def _hold_exactly(conditions: list[Term], given: Arrays, jumps: Arrays) -> bool:
    """On single numbers, Arb is quicker than intervals."""
    if not all(map(math.isfinite, jumps.values())):
        return False
    given = {**given, **jumps}
    return all(_holds_at(x, *[(y.name, given[y.name]) for y in x.free]) for x in conditions)


@lru_cache(maxsize=256)  # n, d and δ stay the same from one step of training to the next
def _holds_at(condition: Term, *values: tuple[str, Any]) -> bool:
    return satisfied([condition], read_point(dict(values)))


def _is_rounded(given: Any, floats: Any) -> bool:
    """Whether it has a number that its float64 does not stand for under either reading."""
    exact = np.asarray(plain(given))
    if exact.dtype != object:
        has_long_int = exact.dtype.kind in "iu" and bool((abs(1.0 * exact) >= _EXACT).any())
        return has_long_int or exact.itemsize > 8
    pairs = zip(exact.flat, map(float, floats.flat), strict=True)
    return not all(isinstance(x, float) or (x == y and _prints_exactly(y)) for x, y in pairs)


def _prints_exactly(x: float) -> bool:
    return abs(x) < _EXACT and (x.is_integer() or x == Fraction(repr(x)))


def _shapes(values: Arrays) -> str:
    return ", ".join(f"{name} has shape {x.shape}" for name, x in values.items())


def _in_doubt(result: Any, given: Arrays) -> Iterator[tuple[tuple[int, ...], dict[str, Any]]]:
    """Each index with NaN, and the values there as they were given: a fraction stays exact."""
    if places := np.argwhere(np.isnan(result)).tolist():
        arrays = {name: np.broadcast_to(plain(x), result.shape) for name, x in given.items()}
        for index in map(tuple, places):
            entries = {name: x.item(index) for name, x in arrays.items()}
            yield index, {name: int(x) if type(x) is bool else x for name, x in entries.items()}


@contextmanager
def _at_index(index: tuple[int, ...]) -> Iterator[None]:
    try:
        yield
    except PacMarginError as error:
        place = f"at index [{', '.join(map(str, index))}]: " if index else ""
        raise type(error)(f"{place}{error}") from None


def on_arrays(
    reading: Reading, values: Arrays, names: Names = (), rounded: Arrays = MappingProxyType({})
) -> list[Any]:
    """The values and their slopes, with NaN where a condition fails or floats cannot be trusted."""
    results: list[Any] = [np.nan for _ in (None, *names)]
    for part, applies in _by_dimension(reading, values):
        run, rest = _program(part, tuple(values), names, tuple(rounded))
        found, jumps = run(values)
        for condition in rest:
            applies = applies & _surely_holds(condition, {**values, **jumps}, rounded)
        if reading.risk is not None:  # only a vacuous bound is right at an infinite input
            for x in (x for name, x in values.items() if name != "d"):
                if not (is_finite := np.isfinite(x)).all():
                    applies = applies & (is_finite | (found[0] >= reading.top))
        results = found if applies.all() else list(map(partial(np.where, applies), found, results))
    return results


def _surely_holds(condition: Term, values: Arrays, rounded: Arrays) -> Any:
    """By intervals, which speak only of where a term is defined, and of finite numbers."""
    if all(type(rounded.get(name)) is int for name in names_in(condition)):
        return _hold_exactly([condition], rounded, {})  # no interval shows that a long n is whole
    intervals = {}
    for name in names_in(condition):
        x = np.asarray(values[name], np.float64)
        intervals[name] = unless(
            np.isinf(x), widened(x, x, STEP) if name in rounded else nearest(x)
        )
    return enclosed(call("and", definedness(condition), condition), intervals).low == 1


def _by_dimension(reading: Reading, values: Arrays) -> Iterator[tuple[Reading, Any]]:
    """The reading for finite d and that for d = ∞, each with the entries that it is for."""
    infinite = np.asarray(values.get("d", 0)) == np.inf
    if not (infinite.all() and infinite.size):
        yield reading, ~infinite
    if infinite.any():
        from pacmargin.theory.reading.limits import at_infinite_dimension  # it loads the rules

        with suppress(UndecidedError):  # each entry may still have a limit of its own
            yield at_infinite_dimension(reading), infinite


@lru_cache(maxsize=1024)
def _program(
    reading: Reading, given: Names, names: Names, rounded: Names = ()
) -> tuple[Callable[[Arrays], tuple[list[Any], Arrays]], list[Term]]:
    """The value and its slopes, NaN where a plain condition fails; and the other conditions.

    The program also gives what floats make of each jump. That this is right is a condition too.
    """

    def is_plain(*terms: Term) -> bool:
        return all(_needs_no_rounding(x) and names_in(x).isdisjoint(rounded) for x in terms)

    stated = [x for x in reading.conditions if names_in(x).issubset(given)]
    if rounded and reading.risk is None and not has(reading.formula, "sum"):
        stated.append(definedness(reading.formula))  # an input may be rounded into the domain
    conditions = list(filter(is_plain, stated))
    wanted = [accurate(reading.capped), *(slope_term(reading, name) for name in names)]
    parts = map(parts_that_jump, (wanted[0], *(uncapped_slope(reading, name) for name in names)))
    doubted = [x for x in dict.fromkeys(chain(*parts)) if not is_plain(*deciders(x))]
    jumps = {f"the jump {i}": side(x) for i, x in enumerate(doubted) if x.op != "power"}
    bases = [x.args[0] > 0 for x in parts_that_jump(wanted[0]) if x.op == "power" and x in doubted]
    run, count = careful_program((*wanted, *jumps.values(), *conditions, *bases)), len(wanted)

    def checked(values: Arrays) -> tuple[list[Any], Arrays]:
        found = run(values)
        results, holds = found[:count], np.True_
        for truth in found[count + len(jumps) :]:
            holds = holds & (truth == 1)
        if not everywhere(holds):
            results = [np.where(holds, x, np.nan) for x in results]
        return results, dict(zip(jumps, found[count:], strict=False)) if jumps else {}

    are_right = [call("==", x, variable(name)) for name, x in jumps.items()]
    return checked, [x for x in stated if x not in conditions] + are_right


def _needs_no_rounding(term: Term) -> bool:
    """Whether it only compares inputs, and constants that are floats under either reading."""
    if term.op in (*RELATIONS, "integer", "and", "or", "not", "implies"):
        return all(map(_needs_no_rounding, term.args))
    if term.op == "number" and abs(term.label) < _EXACT:
        return float(term.label) == term.label and _prints_exactly(float(term.label))
    return term.op == "variable" or term in (INFINITY, -INFINITY)
