"""Lower bounds on the margins of a weight vector."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from pacmargin.classifiers.rows import Rows, blocks, rounding, terms_per_row
from pacmargin.classifiers.space import FeatureSpace
from pacmargin.numerics.margins import Floats
from pacmargin.runtime.errors import InputError

BLOCK_ENTRIES = 2**17


@np.errstate(all="ignore")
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
    largest = np.abs(full).max()
    if not np.isfinite(largest):
        raise InputError("the model's weights or intercept are not finite; fit it again")
    if not largest:
        return np.full(len(signs), -np.inf)
    # Scaling by a power of two is exact. It keeps squares from overflowing or vanishing.
    shift = -np.frexp(largest)[1]
    full = np.ldexp(full, shift)
    norm = np.sqrt(full @ full)

    def cosines_of(block: Rows, constants: Any) -> tuple[Floats, Floats]:
        lengths = np.sqrt(row_norms(block, squared=True) + constants**2)
        return (block @ full[:-1] + constants * full[-1]) / (lengths * norm), lengths

    terms, cosines = terms_per_row(rows), np.empty(len(signs))
    for place, block in blocks(rows, BLOCK_ENTRIES * len(signs) // (rows.size + len(signs)) + 1):
        cosines[place], lengths = cosines_of(block, constant)
        # At other lengths, overflow or underflow could exceed the rounding errors below.
        if (extreme := ~((lengths > 1e-100) & (lengths < 1e100))).any():
            cosines[place][extreme], _ = cosines_of(*_rescaled(block[extreme], constant))

    margins = signs * cosines
    if intercept:  # dividing it by the constant may have underflowed
        weight_error += np.finfo(np.float64).smallest_subnormal
    # A dot product errs by at most rounding(terms)·‖w‖‖x‖. Moving w by e turns it by ≤ 2e/‖w‖.
    absolute = rounding(terms + 4) + 2.5 * np.ldexp(weight_error, shift) / norm
    lowered = margins - np.abs(margins) * rounding(terms + len(full) + 8) - absolute
    return np.where(np.isnan(cosines), -np.inf, np.clip(lowered, -1, 1))


def _rescaled(block: Rows, constant: float) -> tuple[Rows, Floats]:
    """Each row and its constant coordinate, times a power of two that brings them near 1."""
    block = sparse.csr_array(block)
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
