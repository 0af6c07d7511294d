"""What a certificate does about rows that repeat.

No program can tell a copy from an independent draw that coincides. By default a repeat therefore
stays in the sample as an error, which is safe either way: if it is a draw, its loss is overstated,
and if it is a copy, the sample has gained one error, which raises every bound that we offer.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacmargin.classifiers.rows import Counts
from pacmargin.classifiers.splits import Mask
from pacmargin.runtime.errors import InputError, unknown_name

CHARGE, INDEPENDENT, DROP = SETTINGS = ("charge", "independent", "drop")
ROWS_PER_REPEAT = 100

# `check` holds the counts against these assumptions, so a change needs a new format version.
STATED = {
    INDEPENDENT: "The user states that the rows which repeat are independent draws.",
    DROP: "The user states that the rows which repeat are copies.",
}
PILOT = (
    "The scaler, vocabulary and gamma came from {:,} random pilot rows, which the bound leaves out."
)


@dataclass(frozen=True)
class Copies:
    """Of the `rows` that were given, `repeats` equal an earlier one. Of those that are certified,
    `charged` count as errors whatever the model says."""

    setting: str
    rows: int
    repeats: int
    charged: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.setting, str) or self.setting not in SETTINGS:
            raise unknown_name("value for copies", self.setting, SETTINGS)

    @property
    def kept(self) -> int:
        return self.rows - self.repeats if self.setting == DROP else self.rows

    @property
    def counts(self) -> dict[str, int]:
        return {"rows": self.rows, "repeats": self.repeats, "charged": self.charged}

    @property
    def assumptions(self) -> list[str]:
        return [STATED[self.setting]] if self.repeats and self.setting in STATED else []

    def possible_charges(self, certified: int) -> range:
        """Among so many certified rows. At most one row in each group of equals is no repeat."""
        least = self.repeats - (self.rows - certified) if self.setting == CHARGE else 0
        most = {CHARGE: 2 * self.repeats, INDEPENDENT: 0, DROP: self.repeats}[self.setting]
        return range(least, most + 1)

    def __str__(self) -> str:
        fate = {
            CHARGE: f"{self.charged:,} charged as errors",
            INDEPENDENT: "taken as independent draws",
            DROP: f"dropped, and {self.charged:,} whose labels disagree charged as errors",
        }[self.setting]
        return f"{self.repeats:,} of {self.rows:,} rows repeat another; {fate}"


class Repeats:
    """Applies a setting of `copies` to rows, of which the equal ones share one of the `hashes`."""

    def __init__(self, setting: str, hashes: NDArray[np.uint64], labels: NDArray[Any]) -> None:
        everything = self._firsts = self.distinct = np.arange(len(hashes))
        if not np.diff(np.sort(hashes)).all():
            _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
            self._firsts, self.distinct = firsts[groups], np.sort(firsts)  # each row's first equal
        self._found = Copies(setting, len(hashes), len(hashes) - len(self.distinct))
        # Sparse data have empty rows by nature. Those are charged too, however many there are.
        limited = np.count_nonzero(hashes) - np.count_nonzero(hashes[self.distinct])
        if setting == CHARGE and limited * ROWS_PER_REPEAT > len(hashes):
            raise InputError(
                f"{self._found.repeats:,} of the {len(hashes):,} rows repeat an earlier row, and "
                "copies void the guarantee; pass copies='independent' if they are real draws that "
                "coincide, or copies='drop' to keep one of each (the command's option is --copies)"
            )
        self.kept = self.distinct if setting == DROP else everything
        self._labels = labels

    @property
    def draws(self) -> Counts:
        """The rows that are taken for independent draws."""
        return self.kept if self._found.setting == INDEPENDENT else self.distinct

    def charged(self, certified: Counts) -> Mask:
        """Which of these kept rows count as errors. The other kept rows have shaped the model, so
        a row that equals one of them is charged even if it comes first."""
        if self._found.setting == INDEPENDENT or not self._found.repeats:
            return np.zeros(len(certified), bool)
        firsts, is_repeat = self._firsts[certified], np.ones(len(certified), bool)
        is_repeat[np.unique(firsts, return_index=True)[1]] = False
        known = self._firsts[self.kept[~np.isin(self.kept, certified)]]
        # If equal rows disagree, keeping any one label could hide an error.
        disputed = self._firsts[self._labels != self._labels[self._firsts]]
        return is_repeat | np.isin(firsts, np.append(known, disputed))

    def record(self, certified: Counts) -> Copies:
        return replace(self._found, charged=int(self.charged(certified).sum()))
