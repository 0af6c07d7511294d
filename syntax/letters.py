"""Letters as paper shows them: which characters are one letter, and which names one symbol."""

import re
import unicodedata

GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()}
# What TeX prints for each command. Unicode's usual ε and φ are its \varepsilon and \varphi.
LETTERS = GREEK | {"epsilon": "ϵ", "varepsilon": "ε", "phi": "ϕ", "varphi": "φ", "ell": "ℓ"}
LETTERS |= {"vartheta": "ϑ", "varkappa": "ϰ", "varpi": "ϖ", "varrho": "ϱ", "varsigma": "ς"}

# Each command that styles a letter, and the part that it adds to a name. Italic adds nothing.
FONTS = {x: x for x in ("mathcal", "mathscr", "mathbb", "mathfrak", "mathbf", "mathsf", "mathtt")}
FONTS |= {"textbf": "mathbf", "textsf": "mathsf", "texttt": "mathtt", "mathit": "", "textit": ""}
FONTS |= dict.fromkeys(("boldsymbol", "bm"), "boldsymbol")
FONTS |= dict.fromkeys(("mathrm", "rm", "text", "textrm", "mbox", "operatorname"), "mathrm")
ACCENTS = {"hat": "hat", "widehat": "hat", "bar": "bar", "overline": "bar"}
ACCENTS |= {"tilde": "tilde", "widetilde": "tilde"}
BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"  # as the argument of such a command is
COMBINING = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}

UNICODE_FONTS = {  # by the words in the names of their characters
    "mathcal": "SCRIPT",
    "mathbb": "DOUBLE-STRUCK",
    "mathfrak": "FRAKTUR",
    "mathsf": "SANS-SERIF",
    "mathtt": "MONOSPACE",
    "mathbf": "BOLD",
    "boldsymbol": "BOLD ITALIC",
}
# The micro sign, the sign for an increment, the Latin open e, two primes, and Word's own e.
_TWINS = {"\u00b5": "μ", "\u2206": "Δ", "\u025b": "ε", "\u02b9": "′", "\u02bc": "′"}
_TWINS |= {"ⅇ": r"\mathrm{e}", "ℓ": "ℓ"}
LOOKALIKES = str.maketrans(
    "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο" + "АВЕКМНОРСТХІЈЅаеорсухіјѕ", "ABEZHIKMNOPTYXo" + "ABEKMHOPCTXIJSaeopcyxijs"
)
_FONT_PART = re.compile(rf"_(?:{'|'.join(filter(None, FONTS.values()))})(?![^_])")
_RELATION = re.compile(r"[<>≤≥⩽⩾≦≧]|\\[lg](?:t|eq?|eqq|eqslant)(?![A-Za-z])")


def plain_letters(text: str) -> str:
    r"""The text with one way to write each letter: 𝑥 is x, ℛ is \mathcal{R}, and ŵ has a mark."""
    return re.sub(r"[^\0-\x7f](?=([^\W\d_])?)", lambda x: _plain(x[0], is_last=not x[1]), text)


def _plain(character: str, *, is_last: bool) -> str:
    if character in _TWINS:
        return _TWINS[character]
    how, *codes = unicodedata.decomposition(character).split() or [""]
    if how == "<font>":
        name = unicodedata.name(character).replace("BLACK-LETTER", "FRAKTUR")
        words, letter = re.findall(r"BOLD ITALIC|\S+", name), chr(int(codes[0], 16))
        fonts = "".join(f"\\{font}" for font, word in UNICODE_FONTS.items() if word in words)
        return f"{fonts}{{{letter}}}" if fonts else letter
    if how == "<wide>" or (how and not codes) or "ﬀ" <= character <= "ﬆ":
        return unicodedata.normalize("NFKC", character)
    parts = unicodedata.normalize("NFD", character)
    return parts if is_last and parts[1:] in COMBINING else character  # año stays a word


def on_paper(name: str) -> str:
    """The same for names that print as one symbol, such as mu_1 and μ_1."""
    return "_".join(LETTERS.get(x, x) for x in name.translate(LOOKALIKES).split("_"))


def without_variants(name: str) -> str:
    """The same for all shapes of a Greek letter, such as ε and ϵ."""
    parts = (x[3:] if x[:3] == "var" and x[3:] in GREEK else x for x in name.split("_"))
    return unicodedata.normalize("NFKC", on_paper("_".join(parts)))


def without_fonts(name: str) -> str:
    return _FONT_PART.sub("", name)


def outline(name: str) -> str:
    """The same for names that a writer may mean as one, such as R and R_mathcal, or x1 and x_1."""
    return without_variants(without_fonts(name)).replace("_", "")


def is_bound_text(source: object) -> bool:
    """Whether it is a text with an inequality, which no id and no expression has."""
    return isinstance(source, str) and bool(_RELATION.search(source))
