"""Signs in the columns of X that its rows are not independent draws in a fixed feature space."""

import math
import re
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from pacmargin.classifiers.inputs import as_pandas
from pacmargin.classifiers.rows import Counts, dense
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.errors import InputError

LEAST_COUNTED_ROWS, FIRST_PART, FIRST_ROWS = 11, 100, 1000
SCALED_COLUMNS, SEARCHED_COLUMNS, SCALE_TOLERANCE = 8, 100, 1e-6
CHANCE_OF_ORTHOGONAL = 1e-5
BLOCK_ROWS = 2**15


class NumericColumns:
    """The columns of X that hold numbers. If X is sparse, those that recur in its first rows."""

    def __init__(self, X: Any) -> None:
        X = as_pandas(X)
        self._all_names = X.columns if isinstance(X, pd.DataFrame) else ()
        self._names, self._numbers = _numbers(X)

    def refuse_row_numbers(self, rows: Counts) -> None:
        """Row numbers tell the label wherever a file was once sorted by it."""
        found = [x for x in self._all_names if re.fullmatch(r"__index_level_\d+__", str(x))]
        if (n := len(rows)) >= LEAST_COUNTED_ROWS:
            places = np.flatnonzero((self._numbers[rows[:10]] != 0).sum(axis=0) > 5)
            some = dense(self._numbers[rows[: 30 * math.isqrt(n)]][:, places])
            gaps = _gaps(some)
            counts = _lack_ties(gaps) | _lack_ties(_gaps(some[:FIRST_PART]))  # it may start again
            even = places[_evenly_spread(gaps, n)]  # a few rows rule out most columns
            if len(even):
                even = even[_evenly_spread(_gaps(dense(self._numbers[:, even][rows])), n)]
            found += [self._names[place] for place in (*places[counts], *even)]
        if found:
            raise InputError(
                f"column {found[0]!r} of X counts or ranks the rows, so they are not independent "
                "draws, and their order may give the labels away; leave it out"
            )

    def refuse_projection(self, distinct: Counts) -> None:
        """Components are orthogonal on their own rows, which lie further out than new ones."""
        pairs = list(combinations(filter(_is_fine, self._varied), 2))
        limit = CHANCE_OF_ORTHOGONAL ** (1 / max(len(pairs), 1))
        if pairs and all(_overlap(x[distinct], y[distinct]) < limit for x, y in pairs):
            raise InputError(
                "the columns of X are orthogonal, as if PCA or the like had been fitted on these "
                "rows, which voids the guarantee; fit it on other rows, or make it a step of a "
                "pipeline inside CertifiedClassifier"
            )

    def look_scaled(self, distinct: Counts, *, beyond_doubt: bool = False) -> bool:
        """Whether the first columns have the exact statistics that a scaler leaves: on all rows, or
        on the `distinct` ones, since copies may have been made afterwards.

        Known ranges give a largest size of 1 too. It is `beyond_doubt` only if few rows reach it.
        """
        if not self._varied:
            return False
        is_fine, has_copies = any(map(_is_fine, self._varied)), len(distinct) < len(self._varied[0])
        for rows in (slice(None), distinct) if has_copies else (slice(None),):
            signs = [_signs(x[rows]) for x in self._varied]
            centred, spread, robust, bounded, lone = np.array(signs).T
            share_one = is_fine and any(x.all() for x in (centred, spread, robust, lone))
            if share_one or (centred & spread).any() or (bounded.all() and not beyond_doubt):
                return True
        return False

    @cached_property
    def _varied(self) -> list[Floats]:
        """A few columns. Those whose values have one or two sizes tell nothing."""
        heads = abs(dense(self._numbers[:FIRST_ROWS, :SEARCHED_COLUMNS]).T)
        places = (at for at, x in enumerate(heads) if len(np.unique(x[np.isfinite(x)])) > 2)
        chosen = list(islice(places, SCALED_COLUMNS))
        columns = np.empty((len(chosen), self._numbers.shape[0]))
        for start in range(0, columns.shape[1], BLOCK_ROWS):  # blocks stay in the processor's cache
            part = slice(start, start + BLOCK_ROWS)
            columns[:, part] = dense(self._numbers[part, chosen]).T
        return list(columns)


@np.errstate(all="ignore")
def _gaps(values: Floats) -> Floats:
    """Between neighbours in size, in each column."""
    ordered = np.array(values, order="F")
    ordered.sort(axis=0)
    return np.diff(ordered, axis=0)


@np.errstate(all="ignore")
def _evenly_spread(gaps: Floats, n: int) -> NDArray[np.bool_]:
    """Which columns may be part of n row numbers: shuffled or scaled, and with up to nine tenths
    left out. Among n independent draws, two lie closer than that but for a chance of e⁻²⁰, or of
    n!/nⁿ if n < 40."""
    filled = gaps.min(axis=0) * (n - 1) / gaps.sum(axis=0)
    return np.asarray(filled >= np.clip(40 / n, 0.1, 0.999))


@np.errstate(all="ignore")
def _lack_ties(gaps: Floats) -> NDArray[np.bool_]:
    """Which columns are row numbers despite a few jumps, gaps or ties. Independent draws tie at
    least half as often as they lie one step apart, so they pass but for a chance of about 10⁻¹⁰."""
    step = gaps.min(axis=0, where=gaps > 0, initial=np.inf)
    steps, ties = (np.count_nonzero(x, axis=0) for x in (abs(gaps / step - 1) < 0.01, gaps == 0))
    return np.asarray(steps >= 60 + 10 * ties)


@np.errstate(all="ignore")
def _overlap(x: Floats, y: Floats) -> float:
    """Their inner product in standard errors: about 1 or more for independent draws."""
    products = x * y
    products /= abs(products).max()
    return float(abs(products.sum()) / np.linalg.norm(products))


def _is_fine(column: Floats) -> bool:
    """Columns of a few values meet a statistic by chance."""
    return 2 * len(np.unique(column[:FIRST_ROWS])) > len(column[:FIRST_ROWS])


@np.errstate(all="ignore")
def _signs(column: Floats) -> list[bool | np.bool_]:
    """Mean 0; variance 1; median 0 with quartiles 1 apart; largest size 1; in two rows only."""

    def near(value: Any, target: float) -> bool:
        return bool(abs(value - target) <= SCALE_TOLERANCE)

    column = column[~np.isnan(column)] if np.isnan(column.sum()) else column
    spread, n, largest = column.std(), len(column), max(column.max(), -column.min())
    halved = abs(np.count_nonzero(column > 0) - np.count_nonzero(column < 0)) <= 1
    bounded = abs(largest - 1) <= (SCALE_TOLERANCE if np.float32(largest) == largest else 1e-12)
    return [
        0 < spread < np.inf and near(column.mean() / spread, 0),
        near(spread, 1) or near(spread * math.sqrt(n / (n - 1)), 1),  # pandas and R use n − 1
        halved and near(np.ptp(np.percentile(column, [25, 75])), 1),
        bounded,
        bounded and np.count_nonzero(abs(column) == largest) <= 2,
    ]


def _numbers(X: Any) -> tuple[Any, Any]:
    """The names and the matrix. Texts and categories count if scikit-learn would read numbers."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        columns, entries = np.unique(X[:FIRST_ROWS].indices, return_counts=True)
        is_full = 2 * entries > min(X.shape[0], FIRST_ROWS)
        kept = columns[is_full | ((entries > 1) & (np.cumsum(entries > 1) <= SEARCHED_COLUMNS))]
        return kept.tolist(), X[:, kept]
    if hasattr(X, "__array__") and not isinstance(X, pd.DataFrame):
        X = np.asarray(X)
        if X.ndim == 2 and X.dtype.kind in "iuf":
            return range(X.shape[1]), X
    names, found = [], []
    with suppress(ValueError, TypeError):  # images have no columns
        for name, column in pd.DataFrame(X).items():
            with suppress(ValueError, TypeError, OverflowError):
                if column.dtype.kind in "iufO":
                    found.append(column.to_numpy(np.float64, na_value=np.nan))
                    names.append(name)
    return names, np.array(found).T if found else np.empty((len(X), 0))
