"""From a .tex file to TeX's tokens, and from tokens back to text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pacmargin.readers.content import as_text, read_bytes
from pacmargin.readers.options import Notes, Unreadable
from pacmargin.runtime.errors import InputError

MAX_CHARACTERS = 3_000_000
PARAGRAPH, END_OF_FILE = r"\par", "end of file"
MARK = re.compile(r"%+\s*pacmargin\s*(?::|\s(?=(?:prove|assume|let)\b))\s*(.*?)\s*$", re.IGNORECASE)
_VERBATIM = (
    r"\\(?:verb\*?|lstinline)([^\w\s{[]).*?(?:\1|$)|\\(?:url|href)\{[^{}\n]*\}"
    r"|\\begin\{((?:[Vv]erbatim|lstlisting|minted|comment|filecontents)\*?)\}(?s:.*?)"
    r"(?:\\end\{\2\}|\Z)"
)
_SPACE = r"(?:(?!\n\n)\s)"  # TeX drops it after a comment, and after a command of letters
_TOKEN = re.compile(
    rf"{_VERBATIM}|(?P<space>{_SPACE}+)|(?P<comment>%.*){_SPACE}*"
    rf"|(?P<command>\\(?:[^\W\d_]|@)+){_SPACE}*|(?P<other>\n\n|\$\$|(?s:\\?.))",
    re.MULTILINE,
)


class Token(NamedTuple):
    """A command, a character or a mark. No macro is looked up for one that `is_final`."""

    text: str
    file: str = ""
    line: int = 0
    is_final: bool = False


def read_tokens(path: Path) -> list[Token]:
    try:
        text = as_text(read_bytes(path), None, Notes())
    except InputError as error:
        cause = "this is not text; save it as UTF-8" if isinstance(error, Unreadable) else error
        raise InputError(f"{path}: {cause}") from error
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return list(tokenised(text, str(path)))


def tokenised(text: str, file: str = "") -> Iterator[Token]:
    """Verbatim text is left out, and so is each comment that is no mark."""
    # TeX takes a line of spaces for a blank one.
    text, line = re.sub(r"(?m)^[^\S\n]+", "", re.sub(r"\r\n?", "\n", text)), 1
    for found in _TOKEN.finditer(text):
        word = found["other"] or found["command"] or found["comment"] or (found["space"] and " ")
        if word and (not found["comment"] or MARK.match(word)):
            yield Token(PARAGRAPH if word == "\n\n" else re.sub(r"\s", " ", word), file, line)
        line += found[0].count("\n")


def written(tokens: Iterable[Token]) -> str:
    """A space parts a command from a letter, which would else join its name."""
    parts = [""]
    for token in tokens:
        if token.text[0].isalpha() and re.fullmatch(r"\\[^\W\d]+", parts[-1]):
            parts.append(" ")
        parts.append(token.text)
    return "".join(parts).strip()
