"""LaTeX as inline SVG, so that a page needs neither scripts nor fonts.

Each glyph's outline is written once, and formulas refer to it.
"""

import re
from typing import Any

from markupsafe import Markup
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

_EM = TextToPath.FONT_SCALE
_FONT = FontProperties(math_fontfamily="cm")
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


def _legible(latex: str) -> str:
    """Matplotlib shrinks nested fractions, and brackets around low letters, until they blur."""
    latex = re.sub(r"\\left\(((?:(?!\\left|\\right|frac|sqrt).)*)\\right\)", r"(\1)", latex)
    latex = latex.replace(r" \ln", r"\,\ln")
    return re.sub(r"(?<!\^\{)(?<!\^\{- )\\frac", r"\\dfrac", latex)


def _outline(vertices: Any, codes: Any) -> str:
    if not len(vertices):
        return ""
    segments = Path(vertices, codes).iter_segments(simplify=False)
    return "".join(
        "Z" if code == Path.CLOSEPOLY else _COMMANDS[code] + " ".join(f"{x:.1f}" for x in points)
        for points, code in segments
    )


class Typesetter:
    def __init__(self) -> None:
        self._converter = TextToPath()
        self._glyphs: dict[str, Any] = {}
        self._done: dict[str, Markup] = {}

    def __call__(self, latex: str, spoken: str) -> Markup:
        if latex not in self._done:
            self._done[latex] = self._draw(latex, spoken)
        return self._done[latex]

    def _draw(self, latex: str, spoken: str) -> Markup:
        placed, glyphs, rules = self._converter.get_glyphs_mathtext(_FONT, f"${_legible(latex)}$")
        self._glyphs |= glyphs
        numbers = {name: number for number, name in enumerate(self._glyphs)}
        parts, corners = [], [(0.0, 0.75 * _EM), (0.0, -0.25 * _EM)]
        for name, x, y, scale in placed:
            size = "" if scale == 1 else f" scale({scale:.3g})"
            parts.append(
                f'<use href="#g{numbers[name]}" transform="translate({x:.0f} {y:.0f}){size}"/>'
            )
            corners += [(x + a * scale, y + b * scale) for a, b in self._glyphs[name][0]]
        for vertices, codes in rules:
            parts.append(f'<path d="{_outline(vertices, codes)}"/>')
            corners += [(a, b) for a, b in vertices[:-1]]
        xs, ys = zip(*corners, strict=True)
        width, top, height = max(xs) + 6, max(ys) + 3, max(ys) - min(ys) + 6
        return Markup(
            '<svg class="math" role="img" aria-label="{}" viewBox="0 {:.0f} {:.0f} {:.0f}" '
            'style="width:{:.2f}em"><g transform="scale(1 -1)">{}</g></svg>'
        ).format(spoken, -top, width, height, width / _EM, Markup("".join(parts)))

    def outlines(self) -> Markup:
        """The glyphs that the formulas so far refer to; a page must include them once."""
        paths = (
            f'<path id="g{number}" d="{_outline(*glyph)}"/>'
            for number, glyph in enumerate(self._glyphs.values())
        )
        return Markup(f'<svg class="glyphs" aria-hidden="true"><defs>{"".join(paths)}</defs></svg>')
