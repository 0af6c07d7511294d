"""Finds where a typeset symbol and its arguments end, and spells it in one way."""

import re

from pacmargin.syntax.letters import ACCENTS, BRACED, COMBINING, FONTS, LETTERS

OUTSIDE = r"(?![^()]*\))(?![^{}]*\})"  # of brackets and braces
STYLE = rf"\\(?:{'|'.join([*FONTS, *ACCENTS])})(?![A-Za-z])\s*"
_GREEK = rf"\\(?:{'|'.join(LETTERS)})(?![A-Za-z])"
PIECE = rf"(?:(?:{STYLE})+{BRACED}|(?:{STYLE})*(?:{_GREEK}|(?<![\\A-Za-z])[^\W\d_]+))"
_RAISED = r"\^(?:\{?(?:\\ell|0[-/]?1)\}|\\ell)"  # any other superscript is a power
MARK = rf"[{''.join(COMBINING)}'′]|_\s*(?:{BRACED}|{PIECE}|[\d+-])|{_RAISED}"
SYMBOL = re.compile(rf"(?:{PIECE}|∫)(?:{MARK})*")
ARGUMENTS = re.compile(r"\s*[(\[]((?:[^()\[\]]|[(\[](?:[^()\[\]]|\([^()]*\))*[)\]])*)[)\]]")

_LAYOUT = (
    (r"\\(?:left|right|middle|[bB]igg?[lrm]?)\s*(?=[()\[\]/]|\\[|{}]|\\Vert)", ""),
    (r"\\[,;:! ]", " "),
    (r"\{\\cal\s+(\w)\}", r"\\mathcal{\1}"),
    (r"(?<![\w}^])\{(\\hat\s*(?:\w|\{\w\}))\}(?=\()", r"\1"),
    (r"\s*\\(?:no)?limits\s*", ""),
    (rf"\\mathop\s*({BRACED})", lambda x: x[1][1:-1]),
    (rf"\\underset\s*({BRACED})\s*({BRACED})", lambda x: f"{x[2][1:-1]}_{x[1]}"),
)
_SPELLINGS = LETTERS | dict.fromkeys(FONTS, "") | {"hat": "\u0302", "widehat": "\u0302"}
_SPELLINGS |= {"sim": "~", "∼": "~", "prime": "'", "′": "'", "star": "*", "ast": "*", "−": "-"}


def without_layout(text: str) -> str:
    for pattern, replacement in _LAYOUT:
        text = re.sub(pattern, replacement, text)
    return text


def spelt(typeset: str) -> str:
    r"""Without fonts, braces and spaces, and with ` for a hat: \hat{\mathcal L}_S is `L_S."""
    typeset = re.sub("(?<![\\\\A-Za-z])([A-Za-z]+?)(?:_?hat|\u0302)", r"\\hat \1", typeset)
    words = re.findall(r"\\?[A-Za-z]+|[^\s{}]\u0302?", typeset)
    words = [x[::-1] if x.endswith("\u0302") else x for x in words]
    return "".join(_SPELLINGS.get(x.lstrip("\\"), x) for x in words).replace("\u0302", "`")


def font_of(piece: str) -> set[str]:
    """A word is often upright, and that adds nothing."""
    fonts = {FONTS[x] for x in re.findall(r"\\([a-z]+)", piece) if x in FONTS}
    return fonts - {"", "mathrm" if re.match("`?[A-Za-z]{2}", spelt(piece)) else ""}


def listed(arguments: str, separators: str) -> list[str]:
    return re.split(rf"(?:{separators}){OUTSIDE}", arguments)
