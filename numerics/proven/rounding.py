"""Rounding to a stated side: to a float, an mpmath number or a decimal string.

Each function takes a finite ball, an mpmath number, a rational, an int, a float or ±∞. Rounding
up starts from a ball's upper end. No working precision needs to be set.
"""

import math
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb, fmpq, fmpz
from mpmath import libmp

from pacmargin.kernel.balls.numbers import ZERO, Imprecise, Number, exponent, number
from pacmargin.kernel.balls.precision import working_precision

_MAX_EXACT_EXPONENT = 10**5
_ROUNDINGS = {1: libmp.round_ceiling, 0: libmp.round_nearest, -1: libmp.round_floor}


def float_up(value: Any) -> float:
    """The least float that is not below the value."""
    x = upper_end(value)
    if type(x) is float:
        return x
    with working_precision(64):
        near = float(arb(x))
    near = math.nextafter(math.nextafter(near, -math.inf), -math.inf)
    while near == -math.inf or (near < math.inf and not number(near) >= x):
        near = math.nextafter(near, math.inf)
    return near + 0.0


def decimal_up(value: Any, digits: int) -> str:
    """A decimal of `digits` significant digits that is not below the value."""
    return _decimal(upper_end(value), digits, 1)


def decimal_down(value: Any, digits: int) -> str:
    """A decimal of `digits` significant digits that is not above the value."""
    return _decimal(upper_end(value, -1), digits, -1)


def places_up(value: Any, places: int) -> Fraction:
    """The least decimal with so many places after the point that is not below the value."""
    return Fraction(int((upper_end(value) * 10**places).ceil()), 10**places)


def decimal_nearest(value: Any, digits: int) -> str:
    return _decimal(upper_end(value), digits, 1, fmpq(1, 2))


def as_mpf(x: Number, bits: int, side: int) -> mpmath.mpf:
    """The upper end (side 1), lower end (−1) or middle (0), rounded outwards to `bits` bits."""
    if type(x) is float:
        return mpmath.mpf(x)
    if type(x) is fmpq:
        raw = libmp.from_rational(int(x.p), int(x.q), bits, _ROUNDINGS[side])
    elif side:
        raw = libmp.mpf_add(_raw_mpf(x.mid()), _raw_mpf(x.rad(), side), bits, _ROUNDINGS[side])
    else:
        raw = _raw_mpf(x.mid())
    return mpmath.mp.make_mpf(raw)


def _raw_mpf(x: arb, sign: int = 1) -> Any:
    mantissa, power = x.man_exp()
    whole = sign * int(mantissa)
    return int(whole < 0), libmp.MPZ(abs(whole)), int(power), whole.bit_length()


def upper_end(value: Any, side: int = 1) -> Number:
    """The upper end of side·value, as a rational, ±∞, or an exact ball if it is too long."""
    x = number(value)
    if type(x) is not arb:
        return side * x
    if not x.is_finite():
        if x.is_exact() and not x.is_nan():
            return side * float(x)
        raise Imprecise("a value has no finite enclosure")
    with working_precision(x.bits() + 64):
        end = (side * x).upper()
        return end.fmpq() if abs(exponent(end)) < _MAX_EXACT_EXPONENT else end


def _decimal(x: Number, digits: int, side: int, bias: fmpq = ZERO) -> str:
    """side·(x rounded up), after taking off `bias` units in the last place."""
    if type(x) is float or x == 0:
        return "0" if x == 0 else str(side * x)
    whole, scale, exact = (_of_rational if type(x) is fmpq else _of_ball)(x, digits, bias)
    text = str(abs(whole))
    minus = "-" if side * whole < 0 else ""
    return minus + _place_point(text.rstrip("0") if exact else text, len(text) + scale, digits)


def _of_rational(x: fmpq, digits: int, bias: fmpq) -> tuple[fmpz, int, bool]:
    """The digits of x rounded up, the power of ten that scales them, and whether they are exact."""
    scale = math.floor((x.p.bit_length() - x.q.bit_length() - 1) * math.log10(2)) - digits
    scaled = x / fmpq(10) ** scale
    while abs(whole := (scaled - bias).ceil()) >= fmpz(10) ** digits:
        scaled, scale = scaled / 10, scale + 1
    return whole, scale, scaled == whole


def _of_ball(x: arb, digits: int, bias: fmpq) -> tuple[fmpz, int, bool]:
    """The same for a number too large or too small to be held as a rational."""
    with working_precision(4 * digits + 64 + abs(x.man_exp()[1]).bit_length()):
        power = int((abs(x).log() / arb(10).log()).mid().floor().unique_fmpz())
        whole, scale, _ = _of_rational((x / arb(10) ** power).upper().fmpq(), digits, bias)
    return whole, scale + power, False


def _place_point(text: str, point: int, digits: int) -> str:
    """The number 0.text × 10^point."""
    if -6 < point <= 0:
        return "0." + "0" * -point + text
    if 0 < point <= digits:
        return (text[:point].ljust(point, "0") + "." + text[point:]).rstrip(".")
    return (text[0] + "." + text[1:]).rstrip(".") + f"e{fmpz(point - 1)}"
