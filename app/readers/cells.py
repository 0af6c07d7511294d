"""What one cell says: a number under either decimal mark, a missing value, or text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import filterfalse

POINT, COMMA = ".", ","

# "None" and "-" are left out: they are ordinary categories and class names.
_MISSING = frozenset(["", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n"])
_SPREADSHEET_ERRORS = frozenset(["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"])


def _grammar(mark: str, other: str, gap: str = "gap") -> str:
    grouped = rf"[1-9]\d{{0,2}}(?P<{gap}>[{other} '’])\d{{3}}(?:(?P={gap})\d{{3}})*"
    plain = rf"(?:\d++(?:[{mark}]\d*+)?|[{mark}]\d++)(?:[eE][+-]?\d+)?"
    return rf"[+-]?(?:{plain}|{grouped}(?:[{mark}]\d*)?|(?ai:inf|infinity|∞))"


_NUMBER = {POINT: re.compile(_grammar(POINT, COMMA)), COMMA: re.compile(_grammar(COMMA, POINT))}
_ANY_NUMBER = re.compile(f"{_grammar(POINT, COMMA)}|{_grammar(COMMA, POINT, 'other')}")


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is then no number."""
    if cell.removeprefix("-").replace(mark, "", 1).isdecimal() and cell.isascii():  # most are
        return float(cell.replace(mark, POINT))
    if not (match := _NUMBER[mark].fullmatch(cell := _narrow(cell))):
        return None
    return float(cell.replace(match["gap"] or "", "").replace(mark, POINT).replace("∞", "inf"))


def is_number(cell: str) -> bool:
    """Under either decimal mark."""
    return bool(_ANY_NUMBER.fullmatch(_narrow(cell)))


def non_numbers(cells: list[str]) -> Iterator[str]:
    """Several times as fast as asking of each."""
    narrow = cells if "".join(cells).isascii() else map(_narrow, cells)
    return filterfalse(_ANY_NUMBER.fullmatch, narrow)


def _narrow(cell: str) -> str:
    """NFKC would also turn 10² into 102, so it is kept to wide characters and spaces."""
    if cell.isascii():
        return cell
    parts = (unicodedata.normalize("NFKC", c) if c >= "\uff00" or c.isspace() else c for c in cell)
    return "".join(parts).replace("−", "-")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING or cell.lower() in _SPREADSHEET_ERRORS


def folded(text: str) -> str:
    """The same for texts that differ only in case, width, spacing or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().removesuffix(".").split())


def quoted(text: str) -> str:
    """Users' text for a message: on one line, short, and without control characters."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(texts: list[str], most: int = 6) -> str:
    return ", ".join(map(quoted, texts[:most])) + (", …" if len(texts) > most else "")
