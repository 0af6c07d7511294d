"""Where to look for a parameter's values: in a search, in a simulation, and in the δ account.

A range claims nothing. What a parameter must satisfy stands in its statement's hypotheses.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction

from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import ball
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.terms import Term, operands
from pacmargin.syntax.relations import low_and_high


class Scale(Enum):
    LINEAR = auto()
    LOGARITHMIC = auto()  # in its distance from each finite end
    MARGIN = auto()  # it is compared with margins
    PER_MARGIN = auto()  # it multiplies margins, so it matters over many decades


@dataclass(frozen=True)
class Range:
    """On a linear scale, a search starts from the evenly spaced values `scanned`, and zooms in
    between `low` and `high`. On a logarithmic one it scans all between those. On the others it
    takes its cue from the sample's margins.

    The simulator sets a fixed parameter to `usual`, and tries a uniform linear one at `simulated`.
    A certificate pays for each value that `paid_for` lists under the first dimension not below
    its own. Saved certificates are checked against those, so a change needs a new format version.
    """

    scale: Scale
    low: float = -math.inf
    high: float = math.inf
    usual: float | None = None
    scanned: tuple[float, ...] = ()
    simulated: tuple[float, ...] = ()
    paid_for: Mapping[float, tuple[Fraction, ...]] = field(default_factory=dict)

    def values_paid_for(self, dimension: float) -> tuple[Fraction, ...]:
        return self.paid_for[min(limit for limit in self.paid_for if dimension <= limit)]


def range_within(name: str, conditions: Iterable[Term]) -> Range:
    """The range that conditions such as λ < 2 leave. Those with other variables are passed over."""
    low, high = -math.inf, math.inf
    for condition in (part for whole in conditions for part in operands("and", whole)):
        if sides := low_and_high(condition):
            below, above = sides
            if below.op == "variable" and below.name == name and not above.free:
                high = min(high, _as_float(above))
            if above.op == "variable" and above.name == name and not below.free:
                low = max(low, _as_float(below))
    return Range(Scale.LOGARITHMIC, low, high)


def _as_float(constant: Term) -> float:
    with working_precision(128):
        return float(ball(compiled(constant)({})))


SCORE_THRESHOLD = Range(
    Scale.LINEAR,
    low=0,
    high=6,
    usual=0.5,
    scanned=(0, 0.5, 1, 1.5, 2, 2.5),
    simulated=(-1, 0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5),
    paid_for={math.inf: tuple(Fraction(quarters, 4) for quarters in (1, 2, 3, 4, 6, 8, 10, 12))},
)
COSINE_THRESHOLD = replace(
    SCORE_THRESHOLD,
    high=1,
    scanned=(0, 0.25, 0.5, 0.75, 1),
    paid_for={math.inf: (Fraction(0), *(Fraction(1, 2**power) for power in range(12, 1, -1)))},
)
TEST_SETS = Range(Scale.LINEAR, low=1, usual=3)
# Those that statements of the catalogue declare. A stored claim refers to one by its place.
OTHER_RANGES = (COSINE_THRESHOLD, TEST_SETS)
# The best spread is about √(θ/μ). In few dimensions it hardly matters, and one value will do.
_SPREADS = {100: (Fraction(1, 6),), math.inf: (Fraction(1, 3), Fraction(1, 8), Fraction(1, 20))}

# The ranges of the shared symbols, in a statement that declares no others for them.
USUAL_RANGES = {
    "mu": Range(Scale.PER_MARGIN, usual=3.0),
    "theta": SCORE_THRESHOLD,
    "gamma": Range(Scale.MARGIN, usual=0.25),
    "s": Range(Scale.LINEAR, usual=1.0, paid_for=_SPREADS),
    "lambda": Range(Scale.LOGARITHMIC, low=0, usual=0.25),
    "epsilon": Range(Scale.LINEAR, usual=0.4685),
}
