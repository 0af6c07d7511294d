"""What counts as a number in an argument. Python takes True for 1, and we do not."""

from numbers import Integral, Real
from typing import Any


def is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def is_count(value: Any, least: float = 1, most: float = float("inf")) -> bool:
    """Whether it is an integer from `least` to `most`."""
    return is_real(value) and isinstance(value, Integral) and least <= int(value) <= most
