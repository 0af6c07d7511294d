"""The look that all figures share. Figures bypass pyplot, so no global state changes."""

import io
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.transforms import Bbox

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)


def image_bytes(figure: Figure, dpi: int, file_type: str = "png") -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=file_type, dpi=dpi)
    return image.getvalue()


def panel_images(figure: Figure, dpi: int) -> list[bytes]:
    """A PNG of each panel in a row, so that a narrow page can stack them."""
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    boxes: dict[float, list[Any]] = {}
    for axes in figure.axes:  # twin axes start at the same place
        boxes.setdefault(axes.get_position().x0, []).append(axes.get_tightbbox())
    spans = [Bbox.union(boxes[start]) for start in sorted(boxes)]
    images = []
    for panel in np.hsplit(pixels, [round((a.x1 + b.x0) / 2) for a, b in pairwise(spans)]):
        imsave(image := io.BytesIO(), np.ascontiguousarray(panel), format="png")
        images.append(image.getvalue())
    return images


class Picture(Figure):
    """A figure that a notebook shows even when pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return image_bytes(self, dpi=90)


def panels(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (5.2, 3.5)
) -> tuple[Figure, list[Axes]]:
    """A new figure and its axes, row by row; `size` is one panel's, in inches."""
    figure = Picture(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes
