"""Jin & Wang's figures: bounds and errors against the degree of the kernel."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacmargin.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, panels

# Legend entry, colour, and marker with line style.
STYLES = {
    "di": ("DI", ORANGE, "s-"),
    "dd": ("DD", BLUE, "o-"),
    "vc": ("VC", PURPLE, "^-"),
    "best": ("best", GREEN, "D-"),
    "test": ("test error", RED, ".--"),
    "train": ("training error", GREY, ".:"),
}


def study_figure(sets: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title. Its fits have a `degree`, `hit_cap` and the keys of STYLES."""
    columns = min(len(sets), 4)
    size = (5.6, 4.2) if columns == 1 else (3.0, 2.7 if len(sets) > 4 else 3.6)
    figure, axes = panels(columns, math.ceil(len(sets) / columns), size)
    entries: dict[str, Any] = {}
    for at, (panel, title) in enumerate(zip(axes, sets, strict=False)):
        _draw(panel, title, sets[title])
        if at % columns == 0:
            panel.set_ylabel("error")
        handles, labels = panel.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    for panel in axes[len(sets) :]:
        panel.remove()
    figure.legend(
        entries.values(),
        entries.keys(),
        loc="outside lower center",
        ncols=4 if columns < 3 else 7,
        frameon=False,
        fontsize="small",
        title="Mean ± one standard deviation over the runs. Not certificates.",
        title_fontsize="small",
    )
    return figure


def _draw(panel: Axes, title: str, fits: pd.DataFrame) -> None:
    by_degree, degrees = fits.groupby("degree"), np.unique(fits["degree"])
    for key, (label, colour, style) in STYLES.items():
        mean, spread = by_degree[key].mean(), by_degree[key].std()
        panel.plot(degrees, mean, style, color=colour, label=label, ms=4, lw=1.4)
        low, high = np.clip([mean - spread, mean + spread], 0, 1)
        panel.fill_between(degrees, low, high, color=colour, alpha=0.2, lw=0)
    if len(capped := degrees[by_degree["hit_cap"].any()]):
        panel.plot(capped, np.full(len(capped), 1.06), "kx", ms=5, label="a fit hit the cap")
    panel.set(xticks=degrees, xlabel="degree t", ylim=(-0.02, 1.1))
    panel.set_title(title, parse_math=False, fontsize="medium")
