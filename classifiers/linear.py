"""Lower bounds on the margins of a weight vector."""

import numpy as np
from scipy import sparse

from pacmargin.classifiers.rows import Rows, blocks, rounding, squared_lengths, terms_per_row
from pacmargin.classifiers.space import FeatureSpace
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.errors import InputError

BLOCK_ENTRIES = 2**17


def linear_margins(
    space: FeatureSpace,
    weights: Floats,
    intercept: float,
    rows: Rows,
    signs: Floats,
    weight_error: float = 0.0,
) -> Floats:
    """`weight_error` bounds the distance from `weights` to the model's exact weights."""
    constant = space.intercept_scale or 0.0
    full = np.append(weights, intercept / constant if constant else 0.0)
    if not np.isfinite(full).all():
        raise InputError("the model's weights or intercept are not finite; fit it again")
    if not full.any():
        return np.full(len(signs), -np.inf)
    # Scaling by a power of two is exact. It keeps squares from overflowing or vanishing.
    shift = -np.frexp(np.abs(full).max())[1]
    full = np.ldexp(full, shift)
    norm = np.sqrt(full @ full)

    terms = terms_per_row(rows)
    stored = rows.nnz if sparse.issparse(rows) else rows.size
    cosines = np.empty(len(signs))
    for place, block in blocks(rows, BLOCK_ENTRIES * len(signs) // (stored + len(signs)) + 1):
        block, constants = _rescaled(block, constant)
        lengths = np.sqrt(squared_lengths(block) + constants**2)
        scores = block @ full[:-1] + constants * full[-1]
        with np.errstate(invalid="ignore"):
            cosines[place] = scores / (lengths * norm)

    margins = signs * cosines
    if intercept:  # dividing it by the constant may have underflowed
        weight_error += np.finfo(np.float64).smallest_subnormal
    # A dot product errs by at most rounding(terms)·‖w‖‖x‖. Moving w by e turns it by ≤ 2e/‖w‖.
    absolute = rounding(terms + 4) + 2.5 * np.ldexp(weight_error, shift) / norm
    lowered = margins - np.abs(margins) * rounding(terms + len(full) + 8) - absolute
    return np.where(np.isnan(cosines), -np.inf, np.clip(lowered, -1, 1))


def _rescaled(block: Rows, constant: float) -> tuple[Rows, Floats]:
    """Each row and its constant coordinate, times a power of two that brings them near 1."""
    if not sparse.issparse(block):
        shifts = -np.frexp(np.abs(block).max(axis=1, initial=constant))[1]
        return np.ldexp(block, shifts[:, None]), np.ldexp(constant, shifts)
    owners = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
    largest = np.full(block.shape[0], constant)
    np.maximum.at(largest, owners, np.abs(block.data))
    shifts = -np.frexp(largest)[1]
    entries = np.ldexp(block.data, shifts[owners])
    scaled = sparse.csr_array((entries, block.indices, block.indptr), shape=block.shape)
    return scaled, np.ldexp(constant, shifts)


def summed_weights(alpha: Floats, support: Rows) -> tuple[Floats, float]:
    """Σ α_j z_j over the support vectors, and a bound on the length of its rounding error."""
    magnitudes = np.abs(alpha) @ abs(support)
    underflow = len(alpha) * np.finfo(np.float64).smallest_subnormal
    largest_error = rounding(len(alpha) + 1) * magnitudes.max() + underflow
    return np.asarray(alpha @ support), float(largest_error * np.sqrt(support.shape[1]))
