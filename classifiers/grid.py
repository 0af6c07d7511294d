"""Rounds margins down to a grid, so that a proof needs thousands of losses and not millions.

Every loss falls as the margin grows, so any grid gives a valid bound. A good one only makes it
tight: cells are halved where they cost most, until their total cost is within a tolerance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction

import numpy as np

from pacmargin.classifiers.margins import Floats, Margins

DIGITS = 8
MAX_CELLS = 200_000


@dataclass(frozen=True)
class Grid:
    """`counts[i]` rows have a margin of at least `points[i]`; `lost` more have loss 1."""

    points: tuple[Fraction, ...]
    counts: tuple[int, ...]
    lost: int

    @property
    def n(self) -> int:
        return self.lost + sum(self.counts)

    @property
    def errors(self) -> int:
        pairs = zip(self.points, self.counts, strict=True)
        return self.lost + sum(count for point, count in pairs if point <= 0)


def rounded(value: float | Fraction, digits: int, direction: str = ROUND_FLOOR) -> Decimal:
    """`value` to so many significant digits, whatever the caller's decimal context is."""
    context = Context(prec=digits, rounding=direction, Emin=-999_999, Emax=999_999, traps=[])
    if isinstance(value, Fraction):
        return context.divide(Decimal(value.numerator), Decimal(value.denominator))
    return context.create_decimal_from_float(value)


def round_down(
    margins: Margins,
    loss: Callable[[Floats], Floats],
    bound: Callable[[Floats], Floats],
    tolerance: float,
) -> Grid:
    """A grid that raises `bound`, a function of the mean `loss`, by at most `tolerance`."""
    finite, n = margins.finite, margins.n
    lost = n - len(finite)
    # No cell straddles 0, so the grid keeps the number of errors.
    edges = np.unique([0, margins.count_up_to(0.0) - lost, len(finite)])
    highest, lowest = np.full((2, len(finite)), np.nan)  # losses at cells' first and last rows
    while len(edges) > 1:
        first, last, counts = edges[:-1], edges[1:] - 1, np.diff(edges)
        for known, rows in [(highest, first), (lowest, last)]:
            new = rows[np.isnan(known[rows])]
            known[new] = loss(finite[new])
        means = (lost + np.array([counts @ lowest[last], counts @ highest[first]])) / n
        at_best, at_worst = np.minimum(bound(np.clip(means, 0, 1)), 1)
        costs = np.where(counts > 1, counts * (highest[first] - lowest[last]), 0)
        if at_worst - at_best <= tolerance or not costs.max() > 0 or 2 * len(edges) > MAX_CELLS:
            break
        split = costs >= costs.max() / 2
        edges = np.union1d(edges, first[split] + counts[split] // 2)

    cells: dict[Decimal, int] = {}
    for margin, count in zip(finite[edges[:-1]].tolist(), np.diff(edges).tolist(), strict=True):
        point = rounded(margin + 0.0, DIGITS)
        cells[point] = cells.get(point, 0) + count
    return Grid(tuple(map(Fraction, cells)), tuple(cells.values()), lost)
