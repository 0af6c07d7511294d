"""Arithmetic on proven numbers: exact where it can be, and strict about poles and ∞."""

import math

from flint import arb, fmpq

from pacmargin.kernel.balls.functions import exp, log
from pacmargin.kernel.balls.numbers import (
    ONE,
    ZERO,
    Imprecise,
    Number,
    Undefined,
    at_ends,
    ball,
    ends,
    exact_limit,
    hull,
    order,
    sign,
    tidy,
)


def require(truth: bool | None, name: str, value: Number, allowed: str) -> None:
    """Raise unless a value is certainly what is allowed."""
    if truth is None:
        raise Imprecise(f"{name} may be on the edge of its domain, {allowed}")
    if not truth:
        raise Undefined(f"{name} is {shown(value)}; expected {allowed}")


def shown(x: Number) -> str:
    if type(x) is float or (type(x) is fmpq and x.q == 1 and x.height_bits() < 64):
        return str(x)
    digits, mark, power = ball(x).str(17, radius=False).partition("e")
    return str((digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + power)


def add(a: Number, b: Number) -> Number:
    if type(a) is not float and type(b) is not float:
        return tidy(a + b)
    total = sum(x for x in (a, b) if type(x) is float)
    if math.isnan(total):
        raise Undefined("the expression has ∞ − ∞; expected finite terms")
    return total


def multiply(a: Number, b: Number) -> Number:
    if type(a) is not float and type(b) is not float:
        return tidy(a * b)
    left, right = sign(a), sign(b)
    if left is None or right is None:
        raise Imprecise("a factor of ∞ may be exactly zero")
    if left * right == 0:
        raise Undefined("the expression has 0·∞; expected finite factors")
    return left * right * math.inf


def minimum(a: Number, b: Number) -> Number:
    side = order(a, b)
    return ball(a).min(b) if side is None else a if side < 0 else b


def maximum(a: Number, b: Number) -> Number:
    side = order(a, b)
    return ball(a).max(b) if side is None else a if side > 0 else b


def floor(x: Number) -> Number:
    return x if type(x) is float else fmpq(x.floor()) if type(x) is fmpq else x.floor()


def is_integer(x: Number) -> bool | None:
    if type(x) is arb:
        return True if x.is_integer() else None if x.contains_integer() else False
    return type(x) is fmpq and bool(x.q == 1)


def power(base: Number, exponent: Number) -> Number:
    """A real power: a negative base needs an integer exponent, and 0⁰ is 1."""
    side, whole = sign(base), is_integer(exponent)
    if side is None and not (whole and exponent >= 0):
        raise Imprecise("a divisor, or the base of a root, may be exactly zero")
    if side == 0 and exponent < 0:
        raise Undefined("a divisor is 0; expected a nonzero number")
    if side == -1:
        require(whole, "the base of a root or fractional power", base, "a number ≥ 0")
    if type(base) is float or type(exponent) is float or side == 0:
        return _limiting_power(base, exponent)
    if type(exponent) is fmpq and exponent.height_bits() < 64:
        if exponent.q == 1:
            return _integer_power(base, int(exponent.p))
        if exponent.q <= 64:
            return _integer_power(_root(base, int(exponent.q)), int(exponent.p))
    if base == 1:
        return ONE
    if side is None:
        raise Imprecise("the base of a huge power may be exactly zero")
    size = exp(exponent * log(abs(base)))
    if side > 0:
        return size
    even = is_integer(exponent / 2)
    return hull(size, -size) if even is None else size if even else -size


def _limiting_power(base: Number, exponent: Number) -> Number:
    """The base is 0 or ±∞, or the exponent is ±∞."""
    growth, direction = order(abs(base), ONE), sign(exponent)
    if growth is None or direction is None:
        raise Imprecise("a power may be 0⁰, ∞⁰ or 1^∞")
    if base == 0 and direction == 0:
        return ONE
    if growth * direction == 0:
        raise Undefined("the expression has 1^∞ or ∞⁰; expected finite powers")
    if growth * direction < 0:
        return ZERO
    return -math.inf if base < 0 and not is_integer(exponent / 2) else math.inf


def _integer_power(base: Number, count: int) -> Number:
    if count == 0:
        return ONE
    if type(base) is fmpq and (abs(count) <= 2 or abs(count) * base.height_bits() < exact_limit()):
        return base**count
    if base > 0 or base < 0:
        return at_ends(lambda x: x**count, ball(base))
    return hull(ZERO, hull(*(ball(end) ** count for end in ends(base))))


def _root(base: Number, degree: int) -> Number:
    if type(base) is fmpq:
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return root
    return at_ends(lambda x: x.root(degree), ball(base))
