"""The types of terms: numbers in a range, truth values, points, and laws and functions of those."""

from math import inf
from typing import NamedTuple


class Sort(NamedTuple):
    """A number lies from `low` to `high`. It is finite, unless its sort is `extended` to +∞."""

    name: str
    parts: tuple["Sort", ...] = ()
    low: float = -inf
    high: float = inf
    above_low: bool = False
    below_high: bool = False
    whole: bool = False
    extended: bool = False
    bounded: bool = False  # for the values of a function: they stay within some finite range

    @property
    def kind(self) -> "Sort":
        """The sort without its range, which is all that building a term checks."""
        return REAL if self.name == "real" else self

    def allowed(self) -> str:
        if self.whole:
            return f"an integer ≥ {self.low:g}"
        if self.above_low and self.high == inf:
            return f"a number > {self.low:g}"
        left, right = "(" if self.above_low else "[", ")" if self.below_high else "]"
        return f"a number in {left}{self.low:g}, {self.high:g}{right}"


REAL, TRUTH = Sort("real"), Sort("truth")
NONNEGATIVE = REAL._replace(low=0)
POSITIVE = NONNEGATIVE._replace(above_low=True)
UP_TO_INFINITY = NONNEGATIVE._replace(extended=True)
SHARE = NONNEGATIVE._replace(high=1)
INNER_SHARE = SHARE._replace(above_low=True, below_high=True)
COSINE = SHARE._replace(low=-1)
BOUNDED = REAL._replace(bounded=True)
INTEGER = REAL._replace(whole=True)
NATURAL, COUNT = INTEGER._replace(low=0), INTEGER._replace(low=1)
RANGES = {
    "real": REAL,
    "nonnegative": NONNEGATIVE,
    "positive": POSITIVE,
    "nonnegative or infinite": UP_TO_INFINITY,
    "share": SHARE,
    "bounded": BOUNDED,
    "integer": INTEGER,
    "natural": NATURAL,
    "count": COUNT,
}

# An example is a pair (x, y) with ‖x‖ = 1 and y = ±1, and a direction is a unit vector. A
# classifier is a vector with an offset. They share one space, whose dimension may be infinite.
EXAMPLE, CLASSIFIER, DIRECTION, VECTOR = map(Sort, ("example", "classifier", "direction", "vector"))
LEBESGUE = Sort("lebesgue")  # Lebesgue measure on a half-line: the one measure that is no law
SEQUENCE = Sort("sequence")  # of finitely many numbers
ANY, OTHER = Sort("any"), Sort("other")  # in a signature, each stands for one sort throughout


def law(of: Sort) -> Sort:
    """A probability law. A sample is the law that gives each of its members the same mass."""
    return Sort("law", (of,))


def pair(first: Sort, second: Sort) -> Sort:
    return Sort("pair", (first, second))


def function(*parameters_and_value: Sort) -> Sort:
    """A measurable function that is defined everywhere."""
    return Sort("function", parameters_and_value)


def is_inhabited(sort: Sort) -> bool:
    """Whether a variable may have this sort."""
    if sort.name == "function" and sort == function(*sort.parts) and len(sort.parts) > 1:
        *inputs, value = sort.parts
        is_first_order = all(part.name != "function" for part in sort.parts)
        is_value = value in (BOUNDED, UP_TO_INFINITY) or is_inhabited(value)
        return is_first_order and is_value and all(map(is_inhabited, inputs))
    return is_point(sort) or (sort in RANGES.values() and sort not in (BOUNDED, UP_TO_INFINITY))


def is_point(sort: Sort) -> bool:
    """Whether a law may be about this sort."""
    if (sort.name, len(sort.parts)) in (("law", 1), ("pair", 2)):
        return sort == Sort(sort.name, sort.parts) and all(map(is_point, sort.parts))
    return sort in (REAL, EXAMPLE, CLASSIFIER, DIRECTION, SEQUENCE)
