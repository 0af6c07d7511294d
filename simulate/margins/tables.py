"""What the simulator needs of a population, and the finite ones. A sample is a table too."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from flint import arb, fmpq
from scipy import sparse

from pacmargin.kernel.balls.numbers import Number
from pacmargin.numerics.floats.intervals import TINY
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import MAX_ENTRIES, Array, finite_array, normalised
from pacmargin.simulate.exact import as_counts
from pacmargin.simulate.margins.laws import BLUR, Discrete, MarginLaw, grouped

MAX_N = 10**12
SMALL_TABLE = 20_000  # entries up to which dense products are the quicker

Steps = Array | None  # the margins at which the losses may jump, if they are known


class Population(ABC):
    """A distribution of examples in ℝᵈ. Only the first `width` coordinates are ever non-zero."""

    d: int
    width: int

    @property
    def zero_share(self) -> float:
        """The chance of a row whose features are all 0. Its margin is 0."""
        return 0

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> "Examples": ...

    @abstractmethod
    def margins(self, w_hat: Array) -> MarginLaw: ...

    def laws(self, sample: "Examples", w: Array, steps: Steps) -> tuple[Discrete, MarginLaw]:
        """The margin's law on a sample that was drawn from here, and its true law."""
        margins, true = np.sort(sample._row_margins(w)), self.margins(normalised(w))
        if isinstance(true, Discrete):  # a margin that is an atom but for rounding is that atom
            atoms = true.values[((true.values[1:] + true.values[:-1]) / 2).searchsorted(margins)]
            if (abs(atoms - margins) <= 100 * BLUR).all():
                return Discrete(atoms, sample.probabilities, sample.counts), true
        # The rows are equally likely, and seldom share a margin: grouping them would not pay.
        return Discrete(margins, sample.probabilities, sample.counts, BLUR), true

    def risks(self, vectors: Array, thresholds: Array) -> Array:
        """P(y⟨w,x⟩/‖x‖ ≤ t) for each row w of `vectors` and its threshold t."""
        lengths = np.linalg.norm(vectors, axis=1)
        pairs = zip(vectors / lengths[:, None], thresholds / lengths, strict=True)
        return np.array([self.margins(w).cdf(np.array([t]))[0] for w, t in pairs])

    @cached_property
    def mean(self) -> Array:
        """The mean of yx/‖x‖."""
        axes = (np.eye(1, self.width, axis)[0] for axis in range(self.width))
        rules = (self.margins(axis).rule() for axis in axes)
        return np.array([rule.values @ rule.weights for rule in rules])

    def rows(self, n: int) -> int:
        """How many rows a sample of size n is stored in."""
        if n * self.width > MAX_ENTRIES:
            raise InputError(
                f"n·d is {n * self.width:,}; for this distribution the limit is {MAX_ENTRIES:,}"
            )
        return n


@dataclass(frozen=True, eq=False)
class Examples(Population):
    """Rows X with labels y = ±1 and probabilities. `counts` are in proportion to those.

    In a sample they add up to its size n.
    """

    X: Any
    y: Array
    probabilities: Array
    directions: Any  # the rows yx/‖x‖
    columns: Any  # their transpose
    zero_rows: Any
    d: int
    width: int
    n: int
    counts: Array
    zero_margin: float = 0  # that of a zero row

    @staticmethod
    def of(
        X: Any, y: Array, probabilities: Array | None = None, d: int | None = None
    ) -> "Examples":
        """A table of rows that are known to be well-formed."""
        if sparse.issparse(X):
            lengths = np.sqrt(X.multiply(X).sum(axis=1))
        else:
            lengths = np.sqrt(np.einsum("ij,ij->i", X, X))
        zero_rows = np.flatnonzero(lengths == 0)
        lengths[zero_rows] = 1
        scale = y / lengths
        directions = sparse.diags_array(scale) @ X if sparse.issparse(X) else X * scale[:, None]
        if sparse.issparse(X) and X.shape[0] * X.shape[1] <= SMALL_TABLE:
            directions = directions.toarray()
        counts = np.ones(y.size) if probabilities is None else as_counts(probabilities)
        if probabilities is None:
            probabilities = counts / y.size
        width = X.shape[1]
        shared = directions, directions.T, zero_rows, d or width, width
        return Examples(X, y, probabilities, *shared, y.size, counts)

    def draw(self, n: int, rng: np.random.Generator) -> "Examples":
        return self.with_counts(rng.multinomial(n, self.probabilities), n)

    def with_counts(self, counts: Any, n: int) -> "Examples":
        counts = counts.astype(np.float64)
        shared = self.directions, self.columns, self.zero_rows, self.d, self.width
        return Examples(self.X, self.y, counts / n, *shared, n, counts)

    @property
    def zero_share(self) -> float:
        return float(self.probabilities[self.zero_rows].sum())

    def margins(self, w_hat: Array) -> Discrete:
        return Discrete.merged(self._row_margins(w_hat), self.probabilities)

    def laws(self, sample: "Examples", w: Array, steps: Steps) -> tuple[Discrete, MarginLaw]:
        margins, blur = self._row_margins(w), self._blur
        if self.is_on_axes and np.count_nonzero(w) == 1:
            margins, blur = np.rint(margins), 0
        seen, true = grouped(margins, sample.counts, self.counts, blur=blur)
        if blur and (steps is None or true.is_at(steps)):  # only then, since it keeps each row
            seen = replace(seen, exact=partial(self._exact_at, w, margins, sample.counts))
            true = replace(true, exact=partial(self._exact_at, w, margins, self.counts))
        return seen, true

    def risks(self, vectors: Array, thresholds: Array) -> Array:
        step = max(1, 1_000_000 // self.y.size)
        parts = (slice(start, start + step) for start in range(0, len(vectors), step))
        return np.concatenate(
            [self.probabilities @ (self.directions @ vectors[x].T <= thresholds[x]) for x in parts]
        )

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.columns @ self.probabilities)

    def total(self) -> Array:
        """A sample's sum of yx/‖x‖. On basis vectors it is exact, so equal margins stay equal."""
        return np.asarray(self.columns @ self.counts)

    def rows(self, n: int) -> int:
        return self.y.size

    def support(self) -> tuple[Any, Array]:
        """The directions that occur, and their probabilities."""
        seen = np.flatnonzero(self.probabilities)
        return self.directions[seen], self.probabilities[seen]

    def examples(self, rng: np.random.Generator) -> tuple[Any, Any]:
        """A sample as users' code expects it: X and y with one row an example, in random order."""
        stored = self.X.nnz / self.y.size if sparse.issparse(self.X) else self.width
        if self.n * stored > MAX_ENTRIES:
            raise InputError(
                f"n is {self.n:,}; your own learner or procedure can be given at most "
                f"{int(MAX_ENTRIES / stored):,} of these rows"
            )
        counts = self.counts.astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(counts.size), counts))
        return self.as_given(self.X[order]), self.y[order].astype(np.int64)

    def as_given(self, rows: Any) -> Any:
        """Rows in the form that users' code gets: dense, unless that is too large."""
        size = max(self.n, self.y.size) * self.width
        return rows.toarray() if sparse.issparse(rows) and size <= MAX_ENTRIES else rows

    @cached_property
    def is_on_axes(self) -> bool:
        """Whether no row has two non-zero entries, so that no score cancels."""
        return bool((self.X != 0).sum() == self.y.size - self.zero_rows.size)

    @property
    def _blur(self) -> float:
        return BLUR + self.width * math.ulp(1)

    def _row_margins(self, w: Array) -> Array:
        """For w of any length. Their signs are exact."""
        margins = np.asarray(self.directions @ (w / math.sqrt(w @ w))).clip(-1, 1)
        if not self.is_on_axes and (near := np.flatnonzero(abs(margins) < 4 * self._blur)).size:
            margins[near] = 0
            near = near[~_surely_orthogonal(self.X[near], w)]
            for row, (score, square) in zip(near, self._scores(near, w), strict=True):
                size = max(abs(score) / math.isqrt(square), TINY)
                margins[row] = size * ((score > 0) - (score < 0))
        margins[self.zero_rows] = self.zero_margin
        return margins

    def _scores(self, rows: Any, w: Array) -> list[tuple[int, int]]:
        """y⟨w,x⟩ and ‖w‖²‖x‖² of non-zero rows, with x and w scaled to whole numbers."""
        if not rows.size:
            return []
        X, vector = sparse.csr_array(self.X[rows]), _as_integers(w)
        entries, starts = _as_integers(X.data), X.indptr[:-1]
        scores = np.add.reduceat(entries * vector[X.indices], starts) * self.y[rows].astype(int)
        squares = np.add.reduceat(entries * entries, starts) * (vector @ vector)
        return list(zip(scores, squares, strict=True))

    def _exact_at(
        self, w: Array, margins: Array, counts: Array, value: float
    ) -> list[tuple[Number, float]]:
        rows, found = np.flatnonzero((margins == value) & (counts > 0)), Counter[Any]()
        for pair, count in zip(self._scores(rows, w), counts[rows].tolist(), strict=True):
            found[pair] += count
        return [(_over_root(*pair), count) for pair, count in found.items()]


def _surely_orthogonal(X: Any, w: Array) -> Any:
    """The rows whose score is 0 with no rounding: it has no terms, or only short ones."""
    is_long = w * 2**20 % 1 != 0  # the other entries are multiples of 2⁻²⁰
    entries = X.data if sparse.issparse(X) else X
    if (entries != np.rint(entries)).any():
        is_long = w != 0
    return (abs(X) @ is_long == 0) & (abs(X) @ abs(w) < 2**32) & (X @ w == 0)


def _as_integers(floats: Array) -> Any:
    """Python's, in exact proportion to them."""
    digits, exponents = np.frexp(floats)
    shifts = (exponents - exponents.min()).astype(object)
    return np.ldexp(digits, 53).astype(np.int64).astype(object) << shifts


def _over_root(score: int, square: int) -> Number:
    root = math.isqrt(square)
    return fmpq(score, root) if root**2 == square else score / arb(square).sqrt()


def checked_table(source: str, X: Any, y: Any, probabilities: Any = None) -> Examples:
    """A table of a user's rows. Of two labels, the one that sorts last is +1."""
    if sparse.issparse(X):
        entries = finite_array(f"X of {source}", sparse.csr_array(X).data)
        X = sparse.csr_array(X, dtype=np.float64)
    else:
        entries = X = finite_array(f"X of {source}", X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X of {source} has shape {X.shape}; it must have rows and columns")
    largest = abs(X).max(axis=1)
    largest = largest.toarray() if sparse.issparse(largest) else largest
    if entries.any() and not 1e-150 < largest[largest > 0].min() <= largest.max() < 1e150:
        raise InputError(f"X of {source} has a non-zero row of size outside 1e-150 to 1e150")
    signs = _signs(source, y, X.shape[0])
    if probabilities is not None:
        probabilities = checked_probabilities(source, probabilities, X.shape[0])
    return Examples.of(X, signs, probabilities)


def checked_probabilities(source: str, values: Any, count: int) -> Array:
    weights = finite_array(f"the probabilities of {source}", values)
    if weights.shape != (count,) or weights.min() < 0 or abs(weights.sum() - 1) > 1e-6:
        raise InputError(
            f"the probabilities of {source} have shape {weights.shape} and sum {weights.sum():g}; "
            f"they must be {count} non-negative numbers that sum to 1"
        )
    return np.asarray(weights / weights.sum())


def _signs(source: str, y: Any, rows: int) -> Array:
    labels = np.asarray(y)
    if labels.shape != (rows,):
        raise InputError(f"y of {source} has shape {labels.shape}; it must have shape ({rows},)")
    try:
        classes = np.unique(labels)
        complete = bool((labels == labels).all())
    except TypeError:
        complete = False
    if not complete:
        raise InputError(f"y of {source} has a missing label; every row needs one of two labels")
    if classes.size == 2:
        return np.where(labels == classes[1], 1.0, -1.0)
    if classes.size == 1 and classes[0] in (-1, 0, 1):
        return np.full(rows, 1.0 if classes[0] == 1 else -1.0)
    raise InputError(f"y of {source} has {classes.size} distinct label(s); it must have two")
