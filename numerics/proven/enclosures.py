"""Proven values of any expression or catalogue id, to any number of digits."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath
from flint import fmpq

from pacmargin.kernel.balls.numbers import Number, hull, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.logic.forms import lies_in
from pacmargin.kernel.sorts import SHARE
from pacmargin.kernel.terms import Term, substitute
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.columns import read_with_columns
from pacmargin.numerics.proven.conditions import checked
from pacmargin.numerics.proven.formatting import formatted
from pacmargin.numerics.proven.refinement import (
    SPARE_BITS,
    SPARE_QUADRATURE_BITS,
    NumberPoint,
    as_term,
    narrow,
    read_point,
    read_value,
)
from pacmargin.numerics.proven.rounding import (
    as_mpf,
    decimal_down,
    decimal_nearest,
    decimal_up,
    float_up,
)
from pacmargin.runtime.arguments import is_count, plain, single
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.numbers import shortened
from pacmargin.theory.reading.parts import has
from pacmargin.theory.reading.record import Reading, needs_quadrature
from pacmargin.theory.reading.sources import check_names, read

MAX_DIGITS = 10_000
MAX_QUADRATURE_DIGITS = 100
_ONE = mpmath.mpf(1)
_SAFE_SIDES = {"kl_inv": 1, "kl_inv_lower": -1}  # of a bare expression, by its outermost function


@dataclass(frozen=True, repr=False)
class Enclosure:
    """A proven interval: lower ≤ the true value ≤ upper.

    mpmath prints 15 digits unless told otherwise, so print the enclosure, or use `decimals`.
    Given in place of a number, it counts as the exact value. `float` gives its safe end.

    Attributes
    ----------
    lower, upper, value : mpmath.mpf
        The ends, and the number to quote: the safe end of a bound, and else the middle.
    digits : int
        How many digits were asked for.
    assumed : tuple of str
        The hypotheses that numbers cannot check. It says so if the statement is not proved.
    vacuous : bool
        Whether it is a bound that says nothing, such as 1 for an error rate.
    read_as : str or None
        The expression in plain text, if it was typed otherwise.

    Examples
    --------
    >>> from pacmargin import enclose
    >>> enclose("sqrt(2)", digits=5).decimals()
    {'value': '1.4142', 'lower': '1.4142', 'upper': '1.4143'}
    """

    lower: mpmath.mpf
    upper: mpmath.mpf
    value: mpmath.mpf
    digits: int
    assumed: tuple[str, ...] = ()
    vacuous: bool = False
    _safe_side: int = field(default=0, compare=False)
    _rational: tuple[int, int] | None = field(default=None, compare=False)
    read_as: str | None = field(default=None, compare=False)
    _asked: tuple[str, Term, dict[Any, Any]] | None = field(default=None, compare=False)

    def __float__(self) -> float:
        return self._float(0)

    def _float(self, side: int) -> float:
        """The nearest float beyond its end on this side, or else on its own safe side."""
        if not (side := side or self._safe_side):
            return float(self.value)
        return side * float_up(self.upper if side > 0 else mpmath.fneg(self.lower, exact=True))

    def _as_input(self) -> Any:
        """The number or the term that it encloses if that is known, and else a ball around it."""
        if self._rational or self.lower == self.upper:
            return read_value(single(self), "the enclosure")
        if self._asked and not has(term := self._asked[1], "apply"):
            point = read_point(self._asked[2])
            exact: dict[Term, Any] = {x: as_term(point[x.name]) for x in term.free}
            if None not in exact.values():
                return substitute(term, exact)
        with working_precision(4 * self.digits + 64):
            return hull(number(self.lower), number(self.upper))

    def decimals(self) -> dict[str, str]:
        """`value`, `lower` and `upper` as decimal strings. The ends are rounded outwards."""
        low, middle, high = (
            (Fraction(*self._rational),) * 3
            if self._rational
            else (self.lower, self.value, self.upper)
        )
        digits = self.digits
        if decimal_up(low, digits) != decimal_up(high, digits):
            digits += 1  # the interval holds a decimal, and its two neighbours are too far apart
        lower, upper = decimal_down(low, digits), decimal_up(high, digits)
        if self._safe_side:
            value = upper if self._safe_side > 0 else lower
        else:
            value = decimal_nearest(middle, self.digits)
        return {"value": value, "lower": lower, "upper": upper}

    def __format__(self, spec: str) -> str:
        """`value`, rounded to its safe side."""
        if not spec:
            return str(self)
        rounding = {1: ROUND_CEILING, 0: ROUND_HALF_EVEN, -1: ROUND_FLOOR}[self._safe_side]
        return formatted(self.decimals()["value"], spec, rounding)

    def __str__(self) -> str:
        return "\n".join([self._interval, *(f"assumed: {text}" for text in self.assumed)])

    @property
    def _interval(self) -> str:
        return "[{lower}, {upper}]".format(**self.decimals()) + self._remark

    @property
    def _remark(self) -> str:
        return " (vacuous)" if self.vacuous else ""

    def __repr__(self) -> str:
        subject = f" of {self.read_as}" if self.read_as else ""
        subject += "".join(f"; assumed: {text}" for text in self.assumed)
        if self.digits <= 60:
            return f"<Enclosure {self._interval}{subject}>"
        ends = f"[{decimal_down(self.lower, 20)}, {decimal_up(self.upper, 20)}]"
        return f"<Enclosure of {self.digits} digits, within {ends}{subject}>"

    def _repr_html_(self) -> str:
        texts = self.decimals()
        rows = [("lower", texts["lower"]), ("upper", texts["upper"] + self._remark)]
        rows += [("read as", self.read_as)] if self.read_as else []
        cell = '<td style="text-align:left;word-break:break-all">'
        body = "".join(
            f"<tr><th>{name}</th>{cell}<code>{html.escape(text)}</code></td></tr>"
            for name, text in (*rows, *(("assumed", text) for text in self.assumed))
        )
        return f"<table>{body}</table>"


def enclose(source: Any, values: Mapping[Any, Any] | None = None, *, digits: int = 15) -> Enclosure:
    """A proven interval around an expression or a bound, of relative width ≤ 10^(1−digits).

    A statement's conditions are checked. If the value may be exactly zero, it raises
    UndecidedError and says so.

    Parameters
    ----------
    source : str, Statement or SymPy expression
        A catalogue id, `id:quantity`, a statement, or an expression.
    values : dict
        A value for each variable. Values are exact, and a float means the decimal that it prints
        as. A function that is summed over, such as a(i), takes an array.
    digits : int
        From 1 to 10,000.

    Returns
    -------
    Enclosure

    Examples
    --------
    >>> print(enclose("kl_inv(q, c) - q", {"q": "0.1", "c": "1e-60"}, digits=6))
    [4.24264e-31, 4.24265e-31]
    """
    return enclosure_at(_reading_for(source, values), values, digits)


def _reading_for(source: Any, values: Any) -> Reading:
    return read(source, list(map(str, values)) if hasattr(values, "items") else ())


def enclosure_at(reading: Reading, values: Mapping[Any, Any] | None, digits: int = 15) -> Enclosure:
    reading, point, value, bits = _narrowed(reading, values, digits)
    side = safe_side(reading)
    rounded = {x: _rounded(reading, value, bits, x) for x in {-1, 1, side}}
    # An array may change later, and a tensor holds on to all that it was computed from.
    given = (values or {}).items()
    kept = {name: x if isinstance(x, Enclosure) else plain(single(x)) for name, x in given}
    return Enclosure(
        rounded[-1],
        rounded[1],
        rounded[side],
        int(digits),
        reading.assumed(point),
        reading.risk is not None and rounded[1] >= reading.top,
        side,
        (int(value.p), int(value.q)) if type(value) is fmpq else None,
        reading.read_as,
        (reading.name, reading.capped, kept),
    )


class _Form(NamedTuple):
    """What is known of a reading's value before any numbers are given."""

    needs_quadrature: bool
    has_arrays: bool
    is_share: bool
    safe_side: int


@lru_cache(maxsize=1024)
def _form(reading: Reading) -> _Form:
    term = reading.capped
    side = reading.safe_side or (_SAFE_SIDES.get(term.name, 0) if term.args else 0)
    is_share = reading.is_capped or lies_in(term, SHARE)
    return _Form(needs_quadrature(term), has(term, "apply"), is_share, side)


def safe_side(reading: Reading) -> int:
    """1 for an upper bound, −1 for a lower one, and else 0."""
    return _form(reading).safe_side


def _narrowed(
    reading: Reading, values: Any, digits: int
) -> tuple[Reading, NumberPoint, Number, int]:
    """The reading that applies, the point, the value, and how many bits of it to keep."""
    is_slow, has_arrays, _, _ = _form(reading)
    point = read_with_columns(reading, values) if has_arrays else read_point(values)
    bits = bits_for(digits, MAX_QUADRATURE_DIGITS if is_slow else MAX_DIGITS)
    is_quiet(reading, tuple(point))  # which checks the names
    reading = checked(reading, point)
    # Over arrays only one digit is spare, so that floats can give up to eleven.
    wanted = bits - 14 if has_arrays else bits
    spare = SPARE_QUADRATURE_BITS if is_slow else SPARE_BITS
    return reading, point, narrow(compile_exact(reading.capped), point, wanted, spare), bits + 8


@lru_cache(maxsize=1024)
def is_quiet(reading: Reading, given: tuple[str, ...]) -> bool:
    """Whether a result from values for these names surely needs no warning. It checks the names."""
    check_names(reading, given)
    return not (reading.is_own or reading.doubt or reading.unchecked(given))


def _rounded(reading: Reading, value: Number, bits: int, side: int) -> mpmath.mpf:
    found = as_mpf(value, bits, side)
    return _ONE if _form(reading).is_share and found > _ONE else found


def evaluate(source: Any, values: Mapping[Any, Any] | None = None, *, digits: int = 15) -> Any:
    """The value that `enclose` encloses, as an mpmath number with `digits` digits correct.

    Parameters
    ----------
    source, values, digits
        As for `enclose`.

    Returns
    -------
    mpmath.mpf
        A bound errs upwards. Use `mpmath.nstr(value, digits)` to see all the digits. There is a
        warning if the statement is not proved, or if the values cannot check all of its hypotheses.

    Examples
    --------
    >>> import mpmath
    >>> mpmath.nstr(evaluate("Phibar(40)", digits=20), 20)
    '3.6558935409150297037e-350'
    """
    stated = _reading_for(source, values)
    reading, point, value, bits = _narrowed(stated, values, digits)
    if not (reading is stated and is_quiet(stated, tuple(point))):
        reading.warn_if_unproved()
        reading.warn(point)
    return _rounded(reading, value, bits, _form(reading).safe_side)


def bits_for(digits: Any, limit: int) -> int:
    """The relative bits that give so many digits, with five to spare for rounding."""
    if not (is_count(digits, 1, limit) or is_count(single(digits), 1, limit)):
        reason = " where quadrature is needed" if limit == MAX_QUADRATURE_DIGITS else ""
        raise InputError(
            f"digits is {shortened(digits)}; expected an integer from 1 to {limit:,}{reason}"
        )
    return math.ceil((int(digits) + 5) * math.log2(10))
