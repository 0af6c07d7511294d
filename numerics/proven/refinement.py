"""Raises the working precision until a value is narrow enough, or a condition is decided."""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

from flint import arb, fmpq

from pacmargin.kernel.balls.evaluation import Evaluator
from pacmargin.kernel.balls.numbers import Imprecise, Number, number, tidy
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.terms import INFINITY, Term
from pacmargin.kernel.terms import number as constant
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.rounding import decimal_up
from pacmargin.runtime.arguments import single
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.syntax.numbers import exact_number, shortened
from pacmargin.syntax.refusals import Ambiguous, OverLimit
from pacmargin.theory.reading.sources import read_expression

NumberPoint = dict[str, Any]  # name -> a number, a ball, or the term of an irrational constant

SPARE_BITS = 2**15
SPARE_QUADRATURE_BITS = 200
_PATIENCE = 3.0  # CPU seconds, beyond ten times the first attempt, to keep raising the precision
_SHORT_DECIMAL = re.compile(r"-?[0-9]{1,99}(\.[0-9]{1,99})?(e[-+]?[0-9]{1,3})?")
_INFINITE = {"inf": 1, "+inf": 1, "infinity": 1, "oo": 1, "∞": 1, "-inf": -1, "-oo": -1}
_INFINITIES = {INFINITY: math.inf, -INFINITY: -math.inf}

_VALUES = (dict, Mapping, type(None))  # the test for a dict is the quickest

_T = TypeVar("_T")


def read_point(values: Mapping[Any, Any] | None) -> NumberPoint:
    """Users' values, by name or by symbol."""
    if not isinstance(values, _VALUES):
        raise InputError(f"values is {shortened(values)}; expected a dict from names to numbers")
    point = {}
    for key, value in (values or {}).items():
        name = key.name if type(key) is not str and getattr(key, "is_Symbol", False) else key
        if not isinstance(name, str) or name in point:
            raise InputError(f"values has the key {shortened(key)}; expected each name once")
        point[name] = read_value(value, name)
    return point


def read_value(value: Any, name: str) -> Any:
    """A number, ±inf or a constant expression. A float means the decimal that it prints as."""
    kind = type(value)  # the common cases come first, and are much quicker
    if kind is int:
        return fmpq(value)
    if kind is float and 1e-4 <= abs(value) < 1e16:  # it prints without an exponent
        whole, places = repr(value).split(".")
        return fmpq(int(whole + places), 10 ** len(places))
    if (isinstance(value, float) and math.isfinite(value)) or (
        kind is str and _SHORT_DECIMAL.fullmatch(value)
    ):
        return fmpq(*Decimal(str(value)).as_integer_ratio())
    if hasattr(value, "_as_input"):  # an enclosure
        return value._as_input()
    value = single(value)
    if isinstance(value, fmpq | arb):
        return value
    is_symbolic = isinstance(value, str) or hasattr(value, "free_symbols")
    if hasattr(value, "_mpf_") and not is_symbolic and value == value:
        return number(value)
    try:
        return number(exact_number(value, name))
    except InputError as refusal:
        word = str(value) if isinstance(value, float) else shortened(value).strip("' ").lower()
        if word in _INFINITE:
            return _INFINITE[word] * math.inf
        if not is_symbolic:
            raise
        try:
            term = read_expression(value).formula
        except (Ambiguous, OverLimit) as error:
            raise InputError(f"{name}: {error}") from None
        except InputError:
            raise refusal from None
        if term.free:
            raise
        return _INFINITIES.get(term, term)


def as_term(x: Any) -> Term | None:
    """A value of a point as a constant, if it is exact, finite and of moderate size."""
    if type(x) is arb and x.is_exact() and 1e-300 < abs(x) < 1e300:  # from mpmath
        x = x.fmpq()
    if type(x) is fmpq:
        return constant(Fraction(int(x.p), int(x.q)))
    return x if type(x) is Term else None


def numbers_at(point: NumberPoint) -> dict[str, Number]:
    """The point at the working precision."""
    return {
        name: x if type(x) is fmpq else compile_exact(x)({}) if type(x) is Term else tidy(x)
        for name, x in point.items()
    }


def floats_at(point: NumberPoint) -> dict[str, float]:
    with working_precision(64):
        return {name: float(arb(x)) for name, x in numbers_at(point).items()}


def narrow(node: Evaluator, point: NumberPoint, bits: int, spare: int = SPARE_BITS) -> Number:
    """The value, exact or to `bits` relative bits. It raises Undefined or UndecidedError.

    If the point has balls, the value may have only as many bits as those allow.
    """
    value: Number = None
    accuracy = 0
    for precision in _precisions(point, bits + 24, spare):
        try:
            with working_precision(precision):
                value = node(numbers_at(point))
        except Imprecise as error:
            reason = str(error)
            continue
        before, accuracy = accuracy, value.rel_accuracy_bits() if type(value) is arb else bits
        if accuracy >= bits or (0 < accuracy <= before and _has_balls(point)):
            return value
        reason = "the value may be at a jump, or cancels too deeply"
    if type(value) is arb and not value.is_finite():
        reason = "an intermediate value is too large, or too near a pole, to enclose"
    elif type(value) is arb and value.contains(0):
        size = decimal_up(value.rad() * 2, 1)
        reason = f"the value may be exactly zero: its size is below {size}"
    raise UndecidedError(f"{reason}, and the limit on precision is reached")


def _has_balls(point: NumberPoint) -> bool:
    return any(type(x) is arb and not x.is_exact() for x in point.values())


def truth(node: Callable[[Any], _T | None], point: NumberPoint, spare: int = 2**13) -> _T | None:
    """The first answer other than None that some precision gives. It may raise Undefined."""
    for precision in _precisions(point, 64, spare):
        with suppress(Imprecise), working_precision(precision):
            if (answer := node(numbers_at(point))) is not None:
                return answer
    return None


def _precisions(point: NumberPoint, bits: int, spare: int) -> Iterator[int]:
    """Those to try in turn, until the `spare` bits or the time are spent."""
    start = time.perf_counter()
    yield bits
    deadline = time.thread_time() + _PATIENCE + 10 * (time.perf_counter() - start)
    # Long inputs may cancel over their whole length.
    length = max((x.height_bits() for x in point.values() if type(x) is fmpq), default=0)
    limit, step = bits + spare + min(2 * length, 32 * spare), max(bits // 4, 64)
    while bits < limit and time.thread_time() < deadline:
        bits, step = min(bits + step, limit), 2 * step
        yield bits
