"""The refusals of a text that may well be a formula."""

from pacmargin.runtime.errors import InputError


class OverLimit(InputError):
    """It is longer, deeper or larger than a stated limit."""


class Ambiguous(InputError):
    """It has two readings."""


def two_readings(first: str, second: str, advice: str) -> Ambiguous:
    return Ambiguous(f"the text has two readings, {first} or {second}; {advice}")
