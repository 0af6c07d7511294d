"""A text as it was typed, and the errors that point into it."""

import re
import unicodedata
from typing import NamedTuple

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar.displays import on_one_line
from pacmargin.syntax.grammar.phrases import plain_phrases
from pacmargin.syntax.letters import plain_letters
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.parser import refuse_long
from pacmargin.syntax.refusals import OverLimit, two_readings

_SHOWN = 60  # characters on each side of a caret


class Source(NamedTuple):
    text: str
    is_latex: bool

    @classmethod
    def of(cls, typed: str) -> "Source":
        refuse_long(typed)
        if re.match(r"\s*[-+−]\s+(?:\$|\\[(\[])", typed):
            raise two_readings("a sign", "an item of a list", "put a sign inside the formula")
        is_latex = bool(re.search(r"[\\$]|[_^]\{", typed))
        line = on_one_line(typed) if is_latex else typed
        return cls(plain_phrases(plain_letters(line), is_latex), is_latex)

    def error(self, problem: str) -> InputError:
        return InputError(f"cannot read {shortened(self.text)}: {problem}")

    def over_limit(self, excess: str) -> InputError:
        return OverLimit(f"cannot read {shortened(self.text)}: {excess}, the limit")

    def two_spellings(self, place: int, name: str, other: str) -> InputError:
        one = f"{name} and {other} as one variable"
        if name.isascii() != other.isascii():  # they may look the same
            one += f" ({name!a} and {other!a})"
        return self.ambiguous(place, one, "as two", "spell them alike, or rename one")

    def ambiguous(self, place: int, first: str, second: str, advice: str = "") -> InputError:
        line = "".join(c if c.isprintable() else " " for c in self.text)
        start = max(place - _SHOWN, 0)
        indent = sum(not unicodedata.combining(c) for c in line[start:place])
        first, second = (x if len(x) < 200 else x[:200] + "..." for x in (first, second))
        pointer = f"\n  {line[start : place + _SHOWN]}\n  {' ' * indent}^"
        return two_readings(first, second, (advice or "write the one that you mean") + pointer)
