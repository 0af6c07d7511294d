"""The numbers that proven evaluation works with, and what can be said of them for certain.

A number is an exact rational (`fmpq`), a ball that contains it (`arb`), or ±∞ (a `float`).
Everything that touches a ball must run inside `working_precision`.
"""

import math
import numbers
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

from pacmargin.kernel.balls.precision import working_precision
from pacmargin.runtime.errors import InputError, UndecidedError

Number: TypeAlias = Any  # fmpq | arb | float

ZERO, ONE = fmpq(0), fmpq(1)


class Undefined(InputError):
    """A point is certainly outside an expression's domain."""


class Imprecise(UndecidedError):
    """The working precision cannot tell whether a point is inside the domain."""


def number(value: Any) -> Number:
    """An int, a fraction, a ball, or a float or mpmath number at its exact binary value."""
    if isinstance(value, fmpq | arb):
        return value
    if isinstance(value, int):
        return fmpq(value)
    if not isinstance(value, float) and isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_") and value._mpf_[1]:
        negative, mantissa, power, _ = value._mpf_
        return arb((-int(mantissa) if negative else int(mantissa), power))
    value = float(value)
    if math.isnan(value):
        raise Undefined("a value is nan; expected a number")
    return value if math.isinf(value) else fmpq(*value.as_integer_ratio())


def ball(x: Number) -> arb:
    return x if type(x) is arb else arb(x)


def exact_limit() -> int:
    """The bits beyond which a rational gives way to a ball, so that exactness cannot hang."""
    return int(max(2**14, 4 * ctx.prec))


def tidy(x: Number) -> Number:
    """A rational for an exact ball of moderate size, and a ball for an unwieldy rational."""
    if type(x) is fmpq:
        return x if (bits := x.height_bits()) < 2**14 or bits < exact_limit() else arb(x)
    if type(x) is arb and x.is_exact() and x.is_finite() and abs(x.man_exp()[1]) < 2**14:
        return x.fmpq()
    return x


def sign(x: Number) -> int | None:
    """−1, 0 or 1 if it is certain."""
    return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None


def order(a: Number, b: Number) -> int | None:
    """The sign of a − b if it is certain."""
    if type(a) is float or type(b) is float:
        a, b = (x if type(x) is float else 0 for x in (a, b))
    return 1 if a > b else -1 if a < b else 0 if a == b else None


def ends(x: Number, low: float = -math.inf, high: float = math.inf) -> tuple[Number, Number]:
    """Exact numbers around x, which is known to lie in [low, high]."""
    if type(x) is not arb:
        return x, x
    if not x.is_finite():
        raise Imprecise("an intermediate value is too large to enclose")
    lower, upper = x.lower(), x.upper()
    return number(low) if lower < low else lower, number(high) if upper > high else upper


def hull(a: Number, b: Number) -> Number:
    if order(a, b) == 0:
        return a
    if type(a) is float or type(b) is float:
        raise Imprecise("an intermediate value may be infinite")
    return ball(a).union(ball(b))


def at_ends(function: Callable[[arb], arb], x: arb) -> arb:
    """A monotone function of a ball. Arb's own enclosure of a wide one may be useless or NaN."""
    if x.rel_accuracy_bits() > 16 or not x.is_finite():
        return function(x)
    return function(x.lower()).union(function(x.upper()))


def exponent(x: Number) -> int:
    """An e with |x| < 2^e, which is nearly the least one unless x is 0. x must be finite."""
    mantissa, power = ball(x).abs_upper().man_exp()
    return int(mantissa.bit_length() + power)


def extra_precision(bits: int) -> AbstractContextManager[None]:
    return working_precision(ctx.prec + max(bits, 0))
