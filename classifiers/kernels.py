"""Lower bounds on the margins of a kernel expansion Σ α_j K(x, z_j) + w₀.

The Gram matrix is only ever held one small tile at a time.
"""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from flint import arb
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from pacmargin.classifiers.rows import Counts, Rows, blocks, dense, rounding, terms_per_row
from pacmargin.classifiers.space import FeatureSpace
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.progress import progress

TILE_ROWS, TILE_COLUMNS = 256, 256
# Sparse products have a large overhead per call.
SPARSE_TILE_ROWS = 4096
LONG_WORK = 10**9  # kernel values; above this, progress is shown
MAX_FACTORED_ROWS = 2000
EXP_ULPS = 16  # several times the error of the exp in common libraries
UNDERFLOW = 1e-100  # stands in for every length that is smaller, and so absorbs underflow


@dataclass(frozen=True)
class Sums:
    """Σ α_j K(x, z_j) for each row x, with a bound on its error, and K(x, x)."""

    values: Floats
    errors: Floats
    diagonal: Floats
    diagonal_error: float = 0.0  # relative

    def at(self, places: Counts) -> "Sums":
        values, errors = self.values[places], self.errors[places]
        return Sums(values, errors, self.diagonal[places], self.diagonal_error)


def kernel_sums(space: FeatureSpace, alpha: Floats, support: Rows, rows: Rows) -> Sums:
    values, squares, support_squares = _tiled_sums(space, alpha, support, rows)
    terms = max(terms_per_row(rows), terms_per_row(support))
    summing = rounding(TILE_COLUMNS + len(alpha) // TILE_COLUMNS + 2)
    sizes = np.abs(alpha)
    if space.kernel == "rbf":
        # ‖x − z‖² errs by at most 2·rounding(terms + 6)·(‖x‖² + ‖z‖²), and exp shrinks errors.
        spread = squares * sizes.sum() + sizes @ support_squares
        errors = 2 * space.gamma * rounding(terms + 6) * spread
        errors += (summing + rounding(EXP_ULPS)) * sizes.sum()
        return Sums(values, errors, np.ones(len(values)))
    # By Cauchy–Schwarz, K(x, z) errs by at most `relative`·√(K(x,x)·K(z,z)).
    relative = rounding(space.degree * (terms + 3))
    diagonal, support_diagonal = (_polynomial(space, s.copy()) for s in (squares, support_squares))
    reach = sizes @ (np.sqrt(support_diagonal) + UNDERFLOW)
    errors = (relative + summing) * reach * (np.sqrt(diagonal) + UNDERFLOW)
    return Sums(values, errors, diagonal, relative)


def _tiled_sums(
    space: FeatureSpace, alpha: Floats, support: Rows, rows: Rows
) -> tuple[Floats, Floats, Floats]:
    """The sums, and the squared lengths of the rows and support vectors that went into them."""
    any_sparse = sparse.issparse(rows) or sparse.issparse(support)
    # Distances ignore the origin, and one amid the data avoids cancellation.
    origin = support.mean(axis=0) if space.kernel == "rbf" and not any_sparse else None

    def tiles(matrix: Rows, size: int) -> Iterator[tuple[slice, Rows]]:
        for place, block in blocks(matrix, size):
            yield place, block if origin is None else block - origin

    values, squares = np.zeros((2, rows.shape[0]))
    support_squares = np.empty(len(alpha))
    is_long = len(alpha) * len(values) > LONG_WORK
    bar = progress("Computing margins", len(alpha)) if is_long else nullcontext(lambda units: None)
    with bar as advance:
        for columns, vectors in tiles(support, TILE_COLUMNS):
            support_squares[columns] = row_norms(vectors, squared=True)
            transposed = vectors.T.tocsr() if sparse.issparse(vectors) else vectors.T.copy()
            for place, block in tiles(rows, SPARSE_TILE_ROWS if any_sparse else TILE_ROWS):
                if columns.start == 0:
                    squares[place] = row_norms(block, squared=True)
                products = safe_sparse_dot(block, transposed, dense_output=True)
                tile = _kernel(space, products, squares[place], support_squares[columns])
                values[place] += tile @ alpha[columns]
            advance(vectors.shape[0])
    return values, squares, support_squares


def _kernel(space: FeatureSpace, products: Floats, left: Floats, right: Floats) -> Floats:
    """Kernel values from dot products, which are overwritten, and squared lengths."""
    if space.kernel == "poly":
        return _polynomial(space, products)
    products *= 2
    products -= left[:, None]
    products -= right
    products *= space.gamma
    return np.exp(np.minimum(products, 0, out=products), out=products)


def _polynomial(space: FeatureSpace, products: Floats) -> Floats:
    products *= space.gamma
    products += space.coef0
    # Squaring and multiplying is faster than pow, and its error is known.
    power = products.copy() if space.degree.bit_count() > 1 else products
    for bit in bin(space.degree)[3:]:
        power *= power
        if bit == "1":
            power *= products
    return power


def precomputed_sums(
    alpha: Floats, support: Counts, gram: Rows, diagonal: Floats, support_diagonal: Floats
) -> Sums:
    """`support` holds the columns of `gram` that belong to the support vectors."""
    values, magnitudes = np.empty(len(diagonal)), np.empty(len(diagonal))
    lengths, support_lengths = np.sqrt(diagonal), np.sqrt(np.maximum(support_diagonal, 0))
    slack = 1e-6 * support_diagonal.max()
    for place, block in blocks(gram, TILE_ROWS):
        tile = block[:, support]
        # Cauchy–Schwarz. Too small a diagonal would raise the margins.
        if np.any(abs(tile) > 1.001 * lengths[place, None] * support_lengths + slack):
            raise _not_a_kernel()
        values[place], magnitudes[place] = tile @ alpha, abs(tile) @ np.abs(alpha)
    return Sums(values, rounding(len(alpha) + 1) * magnitudes, diagonal)


def check_semidefinite(gram: Rows, support: Counts) -> None:
    """Without a feature space ‖w‖ means nothing, and may come out far too small."""
    some = support[:: len(support) // MAX_FACTORED_ROWS + 1]
    part = dense(gram[np.ix_(some, some)])
    slack = 1e-4 * part.diagonal().max() + UNDERFLOW  # for values that were rounded to float32
    try:
        np.linalg.cholesky(part + slack * np.eye(len(some)))
    except np.linalg.LinAlgError as error:
        raise _not_a_kernel() from error


def kernel_margins(
    space: FeatureSpace,
    alpha: Floats,
    intercept: float,
    at_support: Sums,
    at_rows: Sums,
    signs: Floats,
) -> Floats:
    parts = [at_support.values, at_support.errors, at_rows.values + intercept, at_rows.errors]
    if not all(np.isfinite(part).all() for part in parts):
        raise InputError("the kernel's values overflow float64; scale the features down")
    least_norm, most_norm = _norm_range(space, alpha, intercept, at_support)
    scores = signs * (at_rows.values + intercept)
    scores -= at_rows.errors + np.abs(scores) * rounding(2) + UNDERFLOW**3
    lengths = np.sqrt(at_rows.diagonal + (space.intercept_scale or 0.0) ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        margins = scores / lengths / np.where(scores > 0, most_norm, least_norm)
    margins -= np.abs(margins) * (at_rows.diagonal_error + rounding(8)) + UNDERFLOW**3
    if np.any(margins > 1 + 1e-6):
        raise _not_a_kernel()
    return np.where(np.isnan(margins), -1.0, np.clip(margins, -1, 1))


def _norm_range(
    space: FeatureSpace, alpha: Floats, intercept: float, at_support: Sums
) -> tuple[float, float]:
    """Bounds on ‖w‖, with the intercept's coordinate."""
    products = alpha * at_support.values
    error = np.abs(alpha) @ at_support.errors + rounding(2) * np.abs(products).sum()
    if not math.isfinite(error):
        raise InputError("the model's norm overflows float64; scale the features down")
    total = math.fsum(alpha)
    with working_precision(192):
        squared = arb(math.fsum(products), float(error) + UNDERFLOW**3)
        if squared < 0:
            raise _not_a_kernel()
        constant = arb(space.coef0) ** space.degree if space.has_constant else arb(0)
        sum_of_alpha = arb(total, abs(total) * rounding(1))
        merged = constant * sum_of_alpha + intercept
        squared += merged * merged / (constant + arb(space.intercept_scale) ** 2)
        squared -= constant * sum_of_alpha * sum_of_alpha
        low, high = max(float(squared.lower()), 0.0), max(float(squared.upper()), UNDERFLOW**3)
    return math.sqrt(low) * (1 - rounding(3)), math.sqrt(high) * (1 + rounding(3))


def _not_a_kernel() -> InputError:
    return InputError(
        "the precomputed kernel is not positive semidefinite, or diagonal is not K(x, x); "
        "margins exist only for a true kernel"
    )
