"""Test sets and their shares of δ, which follow from the seed and the number of rows alone.

Each set's classifier is fitted on the other rows, so each set's bound fails with at most its
share, and all hold at once. Saved certificates are checked against these shares: changing them
needs a new format version.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pacmargin.numerics import enclose
from pacmargin.runtime.errors import InputError, unknown_name

HOLDOUT = "holdout-share"  # the statement that bounds the error on one set
FOLDS, SCREENED = SPLITS = ("folds", "screened")
SMALL_SETS, HALVES = 100, 10
LEAST_ROWS = 5

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class SetShare:
    """`delta` is set aside for a test set of `n` rows."""

    n: int
    delta: Fraction


@dataclass(frozen=True)
class Splits:
    """All that is settled before a row is seen."""

    method: str
    delta: Fraction
    rows: int
    seed: int

    def __post_init__(self) -> None:
        if not isinstance(self.method, str) or self.method not in SPLITS:
            raise unknown_name("splits", self.method, SPLITS)
        if self.rows < LEAST_ROWS:
            raise InputError(
                f"there are {self.rows} sample(s); expected at least {LEAST_ROWS} rows"
            )

    @cached_property
    def account(self) -> tuple[SetShare, ...]:
        if self.method == FOLDS:
            return tuple(SetShare((self.rows + 2 - j) // 3, self.delta / 3) for j in range(3))
        small = SetShare(3 * self.rows // 10, self.delta / 2 / SMALL_SETS)
        half = SetShare(self.rows // 2, self.delta / 2 / HALVES)
        return (small,) * SMALL_SETS + (half,) * HALVES

    def test_set(self, place: int) -> Mask:
        if self.method == FOLDS:
            return np.equal(self.ranks(0) % 3, place)
        return self.ranks(place) < self.account[place].n

    def ranks(self, stream: int) -> NDArray[np.int64]:
        """A random order of the rows. RandomState gives the same one in every NumPy release."""
        return np.random.RandomState([self.seed, stream]).permutation(self.rows)


@dataclass(frozen=True)
class HoldOut:
    """The classifier that was fitted outside the test set `place` made `errors` on it."""

    splits: Splits
    place: int
    errors: int

    @property
    def share(self) -> SetShare:
        return self.splits.account[self.place]

    def proven_bound(self, digits: int = 13) -> Fraction:
        """An upper bound from Arb. A check takes more digits, so it has room to agree."""
        share, delta = self.share, self.splits.delta
        values = {"er_S": Fraction(self.errors, share.n), "n": share.n, "delta": delta}
        found = enclose(HOLDOUT, {**values, "K": delta / share.delta}, digits=digits)
        return min(Fraction(found.decimals()["upper"]), Fraction(1))
