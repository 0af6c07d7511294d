"""The methods on offer, and how each divides δ before it sees the data.

A statement holds for all values of its uniform parameters at once, so those are searched for
free. Each value of a fixed parameter, each statement and each kernel is a separate event, and has
a share of δ. Saved certificates are checked against these shares: changing them needs a new
format version.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

from pacmargin.classifiers.formulas import formula
from pacmargin.classifiers.margins import Margins
from pacmargin.classifiers.space import Dimension
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.theory.catalogue import CATALOGUE, CLASSIFIER_METHODS
from pacmargin.theory.numbers import exact_number, shortened

BEST = "best"
PAPER = "jw-thm-3.1"
VC = "jw-eq-12-repaired"  # cited and not proved, so it serves comparisons only
METHODS = (BEST, *(method for method in CLASSIFIER_METHODS if method != VC))

# "maurer" is the paper's bound with ξ(n) for n + 1. Once n + 1 ≥ 4·ξ(n), which holds from n = 29,
# a quarter of δ is enough for it to beat the paper's bound at the whole of δ.
BEST_WEIGHTS = {"free-margin": Fraction(3, 4), "maurer": Fraction(1, 4)}

SMALLEST_DELTA = Fraction(1, 10**100)
_THETAS = tuple(Fraction(quarters, 4) for quarters in (1, 2, 3, 4, 6, 8, 10, 12))
_COSINE_THETAS = (Fraction(0), *(Fraction(1, 2**power) for power in range(12, 1, -1)))
_SPREADS = (Fraction(1, 3), Fraction(1, 8), Fraction(1, 20))


@dataclass(frozen=True)
class Share:
    """`delta` is set aside for one statement, at these values of its fixed parameters."""

    kernel: str | None
    statement: str
    fixed: Mapping[str, Fraction]
    delta: Fraction


@dataclass(frozen=True)
class Candidate:
    name: str | None  # None for margins of unknown origin
    dimension: Dimension


@dataclass(frozen=True)
class Plan:
    """All that is settled before the certified rows are seen."""

    method: str
    delta: Fraction
    candidates: tuple[Candidate, ...]

    @classmethod
    def single(cls, method: str, delta: Fraction, margins: Margins) -> "Plan":
        name = margins.space.name if margins.space else None
        return cls(method, delta, (Candidate(name, margins.dimension),))

    def shares(self, place: int) -> tuple[Share, ...]:
        """The shares of one candidate."""
        candidate, budget = self.candidates[place], self.delta / len(self.candidates)
        weights = BEST_WEIGHTS if self.method == BEST else {self.method: Fraction(1)}
        return tuple(
            Share(candidate.name, statement, fixed, budget * weight / len(settings))
            for statement, weight in weights.items()
            for settings in [_settings(statement, candidate.dimension)]
            for fixed in settings
        )

    @cached_property
    def account(self) -> tuple[Share, ...]:
        return tuple(x for place in range(len(self.candidates)) for x in self.shares(place))


def _settings(statement: str, dimension: Dimension) -> list[dict[str, Fraction]]:
    bound = formula(statement, dimension)
    grids = {"theta": _COSINE_THETAS if bound.is_costly else _THETAS, "s": _spreads(dimension)}
    combinations = product(*(grids[name] for name in bound.fixed))
    return [dict(zip(bound.fixed, values, strict=True)) for values in combinations]


def _spreads(dimension: Dimension) -> tuple[Fraction, ...]:
    """The best s is about √(θ/μ). In few dimensions it hardly matters, and one value will do."""
    return (Fraction(1, 6),) if dimension <= 100 else _SPREADS


def checked_method(method: object) -> str:
    if isinstance(method, str) and method in METHODS:
        return method
    if not (isinstance(method, str) and method in CATALOGUE):
        raise unknown_name("method", method, METHODS)
    repair = CATALOGUE[method].repair
    if repair in METHODS:
        raise InputError(f"method {method!r} is refuted; use {repair!r}")
    raise InputError(
        f"method {method!r} is no proved bound on a classifier's error; "
        f"choose from {', '.join(METHODS)}"
    )


def checked_delta(delta: object) -> Fraction:
    exact = exact_number(delta, "delta")
    if not SMALLEST_DELTA <= exact < 1 or exact.denominator > 10**200:
        raise InputError(
            f"delta is {shortened(delta)}; expected a number between 0 and 1, of at least 1e-100"
        )
    return exact
