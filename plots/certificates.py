"""A certificate's margins, and its bounds against μ."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pacmargin.plots.style import BLUE, GREY, RED, panels

Floats = NDArray[np.float64]

# Any part of either panel may hold data, so the legends go under the axis label.
_BELOW: dict[str, Any] = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.18),
    "ncols": 3,
    "fontsize": "small",
    "frameon": False,
}


def margins_and_bounds(
    margins: Floats,
    loss: tuple[Floats, Floats],
    curves: Mapping[str, tuple[Floats, Floats]],
    certified: tuple[str, float | None, float],
    training_error: float,
) -> Figure:
    """`loss` and each of `curves` are (x, y); `certified` is the method, its μ and its bound."""
    figure, (left, right) = panels(2, size=(5.2, 4.0))
    low, high = loss[0][[0, -1]]
    width = (high - low) / 60
    edges = width * np.arange(np.floor(low / width), np.ceil(high / width) + 1)  # one is at 0
    groups = [np.minimum(margins[margins <= 0], -width / 2), margins[margins > 0]]
    left.hist(groups, edges.tolist(), stacked=True, color=[RED, BLUE], label=["wrong", "right"])
    left.set(xlabel="normalised margin", ylabel="rows", title="Margins")
    twin = left.twinx()
    twin.plot(*loss, color="black", label="loss charged")
    twin.set(ylim=(0, 1.02), ylabel="loss")
    twin.spines["top"].set_visible(False)
    handles = [*left.get_legend_handles_labels()[0], *twin.get_lines()]
    left.legend(handles=handles, **_BELOW)

    for name, (mu, values) in curves.items():
        right.plot(mu, values, label=name)
    method, best_mu, bound = certified
    label = f"certified ({method})"
    if best_mu is None:
        right.axhline(bound, color="black", linewidth=1, label=label)
    else:
        right.plot([best_mu], [bound], "o", color="black", label=label, clip_on=False)
    right.axhline(training_error, color=GREY, linestyle=":", label="training error")
    right.set(xscale="log", xlabel="μ", ylabel="bound on the error", title="Bounds")
    right.set_ylim(0, 1.02)
    right.legend(**_BELOW)
    return figure
