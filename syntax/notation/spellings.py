"""How a name is spelt: `rho_hat` is ρ̂, `x1` is x₁ and `L_D_mathcal` is L_𝒟."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from pacmargin.syntax.letters import COMBINING, LETTERS, LOOKALIKES, UNICODE_FONTS

# TeX has no command for a capital that is drawn as a Latin one, and π is the constant's.
_LETTERS = {x: (c, "\\" + x) for x, c in LETTERS.items() if ord(c) not in LOOKALIKES and x != "pi"}
_ACCENTS = {accent: mark for mark, accent in reversed(COMBINING.items())}
_FONTS = UNICODE_FONTS | {"mathscr": UNICODE_FONTS["mathcal"], "mathrm": ""}
_MARKS = {"ʹ": ("′", "'"), "_prime": ("′", "'"), "_star": ("⋆", r"^{\star}")}
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

# The characters of sentences that TeX does not take as they are.
_IN_WORDS = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\backslash",
    "~": r"\sim",
    "^": r"\wedge",
    "−": "-",
    "·": r"\cdot",
    "√": r"\surd",
    "∞": r"\infty",
    "‖": r"\Vert",
    "⟨": r"\langle",
    "⟩": r"\rangle",
    "→": r"\to",
    "≈": r"\approx",
    "∼": r"\sim",
    "∈": r"\in",
    "Σ": r"\Sigma",
    "π": r"\pi",
    "′": "{}'",
    "⁺": "{}^{+}",
    "⁻": "{}^{-}",
    "ⁿ": "{}^{n}",
    "Φ̄": r"\bar{\Phi}",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    **{c: c for c in "<>="},
    **dict(_LETTERS.values()),
    "ŵ": r"\hat{w}",
    **{chr(c).translate(SUPERSCRIPTS): f"{{}}^{chr(c)}" for c in SUPERSCRIPTS},
    **{chr(c).translate(_SUBSCRIPTS): f"{{}}_{chr(c)}" for c in _SUBSCRIPTS},
}
_CHARACTER = re.compile("Φ̄|.", re.DOTALL)
_TEX_KNOWS = "àáâäãåæçèéêëìíîïñòóôöõøùúûüýÿßšžčřłőűÀÁÂÄÇÈÉÊÍÑÓÖØÚÜŠŽČŁ–—‘’“”…§"


def latex_words(words: str, *, in_formula: bool = False) -> str:
    """Words that pdfLaTeX sets as they are. `in_formula` gives them for use between dollars."""
    pieces: list[str] = []
    for c in _CHARACTER.findall(words):
        if c in _IN_WORDS:
            pieces.append(f"${_IN_WORDS[c]}$")
        elif c.isspace() or " " < c <= "~" or c in _TEX_KNOWS:
            pieces.append(" " if c.isspace() else c)
        else:
            pieces.append(f"[U+{ord(c):04X}]")
    runs = "".join(pieces).replace(r"$\$$", "\0").replace("$$", " ").split("$")
    if in_formula:
        runs[::2] = [run and rf"\text{{{run}}}" for run in runs[::2]]
    return ("" if in_formula else "$").join(runs).replace("\0", r"\$")


def verbatim(name: str) -> tuple[str, str]:
    """The name letter for letter, as text and as LaTeX."""
    if name.isascii() and name.isalpha():
        return name, name if len(name) == 1 else rf"\mathrm{{{name}}}"
    return name, f"{{{latex_words(name, in_formula=True)}}}"


@lru_cache(maxsize=2_000)
def spelt(name: str) -> tuple[str, str]:
    """A variable's or a function's name, as text and as LaTeX."""
    for mark in _MARKS:
        if name.endswith(mark) and name != mark:
            return marked(*spelt(name.removesuffix(mark)), mark)
    if not (parts := re.fullmatch(r"([^\W\d_]+)([0-9]*)((?:_[^\W_]+)*)", name)):
        return verbatim(name)
    word, digits, rest = parts.groups()
    letters = [_letter(word), *([(digits, digits)] if digits else [])]
    for part in rest.split("_")[1:]:
        is_style = part in _ACCENTS or part in _FONTS
        letters.append(_styled(*letters.pop(), part) if is_style else _letter(part))
    texts, (latex, *below) = zip(*letters, strict=True)
    text = "_".join(texts).replace(f"_{digits}", digits.translate(_SUBSCRIPTS), 1 if digits else 0)
    return text, f"{latex}_{{{','.join(below)}}}" if below else latex


def marked(text: str, latex: str, mark: str) -> tuple[str, str]:
    """A spelling with a prime or a star after it."""
    is_raised = "^" in latex or (mark == "_star" and "'" in latex)
    return text + _MARKS[mark][0], (f"{{{latex}}}" if is_raised else latex) + _MARKS[mark][1]


def _letter(word: str) -> tuple[str, str]:
    if re.fullmatch("[0-9]+", word):
        return word, word
    if re.match("var[A-Z]", word) and word[3:] in _LETTERS:
        return word, "\\" + word
    return _LETTERS.get(word) or verbatim(word)


def _styled(text: str, latex: str, style: str) -> tuple[str, str]:
    latex = rf"\{style}{{{latex}}}"
    if style in _ACCENTS:
        return unicodedata.normalize("NFC", text + _ACCENTS[style]), latex
    if _FONTS[style] and len(text) == 1:
        letter = re.sub("LATIN|GREEK| LETTER", "", unicodedata.name(text, ""))
        for family in ("MATHEMATICAL ", ""):  # ℛ and ℝ are older than the rest of their fonts
            with suppress(KeyError):
                return unicodedata.lookup(family + _FONTS[style] + letter), latex
    return f"{text}_{style}", latex
