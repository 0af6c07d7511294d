"""The paper's preprocessing: features scaled to [0, 1], classes grouped into two."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def scale_to_unit(features: pd.DataFrame) -> NDArray[np.float64]:
    """Code each text column by sorted order, then map each column's range onto [0, 1].

    This looks at every row, as the paper does, so a bound on the result is no certificate.
    """
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else pd.factorize(column, sort=True)[0]
        for _, column in features.items()
    ]
    values = np.column_stack(columns).astype(np.float64)
    spread = np.ptp(values, axis=0)
    scaled: NDArray[np.float64] = (values - values.min(axis=0)) / np.where(spread > 0, spread, 1)
    return scaled


def group_classes(labels: NDArray[Any]) -> NDArray[np.int64]:
    """Cut the sorted classes where the sides are most even: +1 before the cut, −1 after it."""
    _, ranks, counts = np.unique(labels, return_inverse=True, return_counts=True)
    imbalance = np.abs(2 * np.cumsum(counts)[:-1] - len(labels))
    return np.where(ranks <= imbalance.argmin(), 1, -1)
