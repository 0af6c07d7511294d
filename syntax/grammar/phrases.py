"""Rewrites the many ways to say a limit, an extremum or an integral as the few that are parsed."""

import re
import unicodedata

from pacmargin.syntax.letters import BRACED
from pacmargin.syntax.refusals import two_readings

_GAP = r"(?:[\s$~]|\\[ ,;]|\\q?quad\b){1,12}"
_NAME = r"(?!(?:[Ff]or|all|is|enough|sufficiently)\b)\\?[^\W\d_]\w{0,20}(?:_\{\w+\})?(?!\w)"
_SIZE = rf"(?:sufficiently{_GAP})?(large|small)(?:{_GAP}enough)?\b"
_SUBJECT = (
    rf"(?:(integer)s?{_GAP}|real{_GAP})?({_NAME})(\s?>\s?0(?![.\d])|\s?(?:\\in|∈)\s?[^\s$,:]+)?"
)
_FOR = rf"(?:(?:[Ff]or|when|whenever|if|\\forall|∀){_GAP})?(?:(?:all|every|any){_GAP})?"
_ENOUGH = re.compile(
    rf"(?:(?:,|\band)\s)?(?<![\w\\]){_FOR}(?:{_SIZE}{_GAP}{_SUBJECT}|{_SUBJECT}{_GAP}(?:is\s)?{_SIZE})"
)
_OPERATOR = r"(?<![A-Za-z])(lim|inf|sup|min|max)(?:it|imum|remum)?"
_TARGET = r"((?:[^{}(),→]|\{[^{}]{0,40}\}|\([^()]{0,40}\)){1,40}?)"
_END = r"(?=\s*[}),:]|[\s$.]*$)"
_D = r"(?:\\mathrm\{d\}\s?|d)(?:[A-Za-z]|\\[a-z]+)"
_ALWAYS = [
    (r"(?<![\\A-Za-z_])(?:(?i:infinity|infinite|infty)|Inf|INF)(?!\w)", "∞"),
    (r"->|⟶|\\(?:to|(?:long)?rightarrow)(?![A-Za-z])", "→"),
    (rf"→{_TARGET}(?:\^\{{\+\}}|\^?\+|⁺){_END}", r"↓\1"),
    (rf"→{_TARGET}(?:\^\{{-\}}|\^?[-−]|⁻){_END}", r"↑\1"),
    (rf"{_OPERATOR} (?:over|as) (.{{1,80}}?) of ", r"\1_{\2} "),
    (r"\blim ?\(([^(),]*[→↓↑][^(),]*)\)", r"lim_{\1}"),
    (rf"(?:,\s?)?\bas(?={_GAP}{_NAME}\s*(?:[→↓↑]|\\(?:down|up|se|ne)arrow))", " for "),
    (
        rf"{_OPERATOR}\s?(?:\\left)?\\?\{{([^:]{{1,200}}):([^:{{}}]{{1,80}}?)(?:\\right)?\\?\}}",
        r"\1_{\3}(\2)",
    ),
    (r"(?:\\int(?![A-Za-z])(?:\\limits)?|\bint(?:egral)?(?=_\S+\^))", "∫"),
    (r"∫_(?:\{?\\mathbb\s?\{?R\}?\}?|ℝ)", "∫_{-∞}^{∞}"),
]
_IN_INTEGRALS = [
    (rf"\\[dt]?frac\{{\s?({_D})\s?\}}({BRACED})", r"\\frac{1}\2 \1"),
    (rf"\\[dt]?frac\{{([^{{}}]{{1,80}}?)(?:\\,|\s)({_D})\}}({BRACED})", r"\\frac{\1}\3 \2"),
    (r"\b(d[a-z]) ?/ ?(\([^()]*\)|√?[\w^]+)", r"1/\2 \1"),
]


def plain_phrases(text: str, is_latex: bool) -> str:
    """“For n large enough” becomes “for n → ∞”, and x → 0⁺ becomes x ↓ 0."""
    if re.search(r"\b(?:large|small|as)\b", text):
        words = r"\\(?:text\w*|mbox)\{([^{}]*\b(?:large|small|as|[Ff]or|enough)\b[^{}]*)\}"
        text = _ENOUGH.sub(_arrow, re.sub(words, r" \1 ", text))
    for pattern, replacement in _ALWAYS:
        text = re.sub(pattern, replacement, text)
    if glued := re.search(r"∫_[^\s^]{1,40}\^((\d)\d+)[A-Za-z\\(/^]", text):
        one, other = f"an integral up to {glued[2]}", f"up to {glued[1]}"
        raise two_readings(one, other, "put its limit in braces")
    if not is_latex:  # where a script may be longer than one character
        text = re.sub(r"∫_([A-Za-z0-9.]+)(?=\^)", r"∫_{\1}", text)
    for pattern, replacement in _IN_INTEGRALS if "∫" in text else ():
        text = re.sub(pattern, replacement, text)
    text = re.sub(
        r"(?<=[∫∑Σ])[₀-ₜ]+", lambda x: f"_{{{unicodedata.normalize('NFKC', x[0])}}}", text
    )
    return re.sub(r"^([\s$]*for\s[^,:]*[→↓↑][^,:]*),", r"\1:", text)


def _arrow(found: re.Match[str]) -> str:
    size, *subject = found.groups()[:4] if found[1] else (found[8], *found.groups()[4:7])
    whole, name, more = subject
    if size == "small" and not re.search(r">\s?0$|\(0$", more or ""):
        advice = f"write “for small {name} > 0”, or “as {name} → 0”"
        raise two_readings(f"small {name} > 0", f"small |{name}|", advice)
    given = (f" and integer({name})" if whole else "") + (f" and {name}{more}" if more else "")
    return f" for {name} {'→ ∞' if size == 'large' else '↓ 0'}{given} "
