"""Exact numbers from what users give, and the limits on their size."""

import numbers
import re
import sys
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

import mpmath

from pacmargin.kernel.balls.functions import MAX_EXP_ARGUMENT
from pacmargin.kernel.terms import Term, unfolded
from pacmargin.runtime.arguments import is_real, single
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.refusals import OverLimit

MAX_DIGITS = 100_000
MAX_EXPONENT = 10**6

NUMBER = r"(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_RATIO = re.compile(rf"([-+]?{NUMBER})(?:\s*/\s*({NUMBER}))?")
_MAX_BITS = MAX_DIGITS * 10 // 3
# A context of our own, whose precision nobody changes.
_ROUGH = mpmath.MPContext()


def shortened(value: object) -> str:
    """A value as an error message quotes it."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # Python refuses to print a huge int, or a deep tree
        return f"a huge {type(value).__name__}"
    return text if len(text) <= 80 else text[:77] + "..."


def exact_number(value: object, name: str, end: str = "value") -> Fraction:
    """Strings, ints, fractions and decimals are exact; a float means the decimal it prints as."""
    value = single(given := value)
    if hasattr(given, "decimals") and not isinstance(value, Fraction):  # an enclosure, by its `end`
        value = given.decimals()[end]
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if _is_double(value):
        value = float(value)  # type: ignore[arg-type]
    printable = isinstance(value, str | Decimal | numbers.Real) or hasattr(value, "_mpf_")
    found = _RATIO.fullmatch(str(value).strip().replace("−", "-")) if printable else None
    if found:
        numerator, denominator = (_decimal(part or "1", name) for part in found.groups())
        if denominator:
            return numerator / denominator
    raise InputError(f"{name} is {shortened(value)}; expected a finite number such as 0.05 or 1/20")


def _is_double(value: Any) -> bool:
    """Whether it is a SymPy Float that a float holds exactly."""
    is_short = getattr(value, "is_Float", False) and value._prec == 53
    return bool(is_short and type(value)(float(value)) == value)


def _decimal(text: str, name: str) -> Fraction:
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    if len(text) > MAX_DIGITS or len(exponent) > 9 or int(exponent or 0) > MAX_DIGITS:
        raise OverLimit(f"{name} is {shortened(text)}; the limit is {MAX_DIGITS:,} digits")
    return Fraction(Decimal(text))


def refuse_huge_constants(term: Term) -> None:
    """Refuse constants such as 9**9**9**9, without computing them."""
    _measure(term)


@lru_cache(maxsize=5_000)
def _measure(term: Term) -> tuple[mpmath.mpf | None, float]:
    """A constant's rough value (None if unknown), and the bits that exact arithmetic would need."""
    if term.op == "number":
        top, bottom = term.label.as_integer_ratio()
        return _ROUGH.mpf(top) / bottom, max(abs(top), bottom).bit_length() - 0.5
    if term.op == "pi":
        return +_ROUGH.pi, 0
    if term.op == "defined":
        return _measure(unfolded(term))
    parts = [_measure(argument) for argument in term.args]
    values = [value for value, _ in parts if value is not None]
    bits = max((size for _, size in parts), default=0)
    if term.op == "mul":
        bits = sum(size for _, size in parts)
    if term.op == "power" and parts[1][0] is not None:
        if abs(parts[1][0]) > MAX_EXPONENT:
            raise OverLimit(f"a constant exponent is over the limit of {MAX_EXPONENT:,}")
        bits = max(parts[0][1] * float(abs(parts[1][0])), parts[1][1])
    if bits > 1.1 * _MAX_BITS:
        raise OverLimit(f"a constant is over the limit of about {MAX_DIGITS:,} digits")
    if not parts or len(values) < len(parts):
        return None, bits
    return _rough_value(term.op, values), bits


def _rough_value(op: str, values: list[mpmath.mpf]) -> mpmath.mpf | None:
    first = values[0]
    match op:
        case "add":
            return _ROUGH.fsum(values)
        case "mul":
            return _ROUGH.fprod(values)
        case "power" if first > 0 or (first < 0 and _ROUGH.isint(values[1])):
            return first ** values[1]
        case "exp":
            if abs(first) > MAX_EXP_ARGUMENT:
                raise OverLimit("a constant exponent of exp is over the limit of 1e100")
            return _ROUGH.exp(first)
        case "log" if first > 0:
            return _ROUGH.log(first)
        case "abs":
            return abs(first)
        case "min" | "max":
            return min(values) if op == "min" else max(values)
    return None


def check_timeout(timeout: Any) -> None:
    if not is_real(timeout) or not 0 < timeout <= sys.float_info.max:
        raise InputError(f"timeout is {shortened(timeout)}; expected a positive number of seconds")
