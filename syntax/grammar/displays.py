"""Puts a display on one line: without its layout, and with `and` between its statements.

A break, which is a new row, a column or a wide gap, may continue a formula or start another.
Where it could do either, the text is refused.
"""

import re

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar.vocabulary import KEYWORDS, SYMBOLS, any_of
from pacmargin.syntax.letters import ACCENTS, FONTS
from pacmargin.syntax.refusals import Ambiguous, OverLimit

MAX_BREAKS = 200

# These are compiled on first use, as most texts need few of them.
_GROUP = r"\{(?:[^{}]|" * 8 + r"[^{}]" + r")*+\}" * 8
_NAMES = "equation|(?:fl)?align(?:ed)?(?:at)?|(?:IEEE)?eqnarray|split|multlined?|gather(?:ed)?"
ENVIRONMENT = rf"\\(?:begin|end)\s*\{{(?:{_NAMES}|displaymath|dmath)\*?\}}"
_SETTINGS = r"(?:(?<=ed\})\[[tbc]\])?(?:(?:(?<=at\})|(?<=at\*\}))\{\d\}|\{[rclRCL]{2,}\})?"
_TEXT = r"\\(?:text(?:rm|it|normal)?|mbox|mathrm)\s*\{"
_RELATION = any_of("RELATION")
_OPERATOR = any_of("RELATION", "SIGN", "TIMES")
_IMPLIES = any_of("IMPLIES")
_WORD = rf"(?:{_TEXT}[\s,]*|(?<![\\\w]))(?:{'|'.join(KEYWORDS)})\b"
_CONDITION = rf"{_WORD}|{any_of('FOR')}"
_LOGIC = rf"{_CONDITION}|{_IMPLIES}|{any_of('COLON')}"
_ENDS_OPEN = rf"(?:^|{_OPERATOR}|{any_of('OPEN')}|(?:{_LOGIC})(?: all)?[\s}}]*)$"
_CONTINUES = rf"{any_of('TIMES', 'CLOSE', '+')}|\\right\b|\\[bB]igg?r\b|[.,;]$"
_UNSEEN = (
    rf"\\(?:label|tag\*?|[hv]?phantom)\s*{_GROUP}|\\(?:left|right|[bB]igg?[lr]?)\s*\.|\\[,;:! ]|~"
    r"|\\(?:nonumber|notag|qedhere|MoveEqLeft|allowbreak|displaybreak|displaystyle)(?![A-Za-z])"
    r"|(?<![_^}])\{\}(?=\s*(?:[-+=<>&]|\\[lg]e|\\q?quad))|(?<=[=<>&])\{\}(?![_^])"
)
_BRACE = rf"\\(?:under|over)brace\s*({_GROUP})(?:[_^]\s*({_GROUP}|\w))?"
_STACKED = rf"\\(?:stackrel|overset|underset)\s*({_GROUP})\s*({_GROUP}|\\[a-z]+|[<>=])"
# What names a step, as (a), (2.1), (*) or Jensen does. Not def, d, ? or a condition.
_TAG = r"\([\w.*,]+\)|[\d.*]+|[A-Z][a-z][\w.',-]+|[\w.(]*\\\w*ref[^<>=\\]*"
_QUALIFIER = r"(?i)\(?(?:def|law|dist|a\.[se]\b|w\.?h\.?p|w\.p)"
_REASON = rf"\(?(?:{_TEXT}\s*[(\[]?(?i:by|since|because|using|from)\b|\\(?:eq|[cC])?ref\b)"
_GOES_ON = (
    rf"\(?\\\w+\s*{_GROUP}\)?\s*(?:{_RELATION}|\+)|\(?\\\w*ref\s*{_GROUP}\)?\s*(?:{_OPERATOR})"
)
_ROW = r"\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{2}\])?"
_GAP = rf"&|\\q?quad(?![A-Za-z])|\\hspace\*?{_GROUP}"
_RANGE = r"[\d\s.,<-]*(?:\\?[A-Za-z]+[\d\s.,<-]*)?"  # as 0 < x < 1 is
_CONDITION_OF_A_ROW = "a condition may hold for one row of the display or for all; split it"


def on_one_line(text: str) -> str:
    line, asides = line_and_asides(text)
    if asides:
        raise InputError(
            f"a step may rest on “{asides[0][:60]}”, which is not read; "
            "take it out, and give any condition in it as a hypothesis"
        )
    return line


def line_and_asides(text: str) -> tuple[str, list[str]]:
    """The asides are the reasons, tags and captions that state a relation, as "since x > 0"."""
    dropped = re.findall(rf"\\tag\*?\s*{_GROUP}", text) if r"\tag" in text else []
    dropped += [caption for _, caption in re.findall(_BRACE, text)] if "brace" in text else []
    line = _flattened(text, dropped)
    return line, [x for x in dropped if _relations(re.sub(r"(?<![\\\w])[A-Za-z]+", "x", x))]


def _flattened(text: str, reasons: list[str]) -> str:
    text = _without_wikipedias_braces(text)
    if "$" in text:  # \text{for $x > 0$}
        text = re.sub(rf"((?=\\){_WORD}[a-z ]*)\$([^$]*)\$\s*\.?\}}", r"\1} \2", text)
    if re.search(r"\\(?:stackrel|over[sb]|under[sb])", text):
        text = re.sub(_STACKED, _unstacked, re.sub(_BRACE, r"\1", text))
    if not re.search(r"\\begin|\\\\", text):
        return text
    text = text.strip().strip("$").removeprefix(r"\[").removesuffix(r"\]")
    text = re.sub(rf"\\lefteqn\s*({_GROUP})", lambda found: found[1][1:-1], text)
    if len(re.findall(f"{_ROW}|{_GAP}", text)) > MAX_BREAKS:
        raise OverLimit(f"the display has over {MAX_BREAKS} rows, columns and gaps, the limit")
    text = re.sub(ENVIRONMENT + _SETTINGS, "&", text)
    if other := re.search(r"\\begin\s*\{([^{}]{1,40})\}", text):
        raise InputError(f"the environment {other[1]} is not read")
    statements = [""]
    for row in re.split(_ROW, text):
        reasons += _add_row(statements, re.sub(_UNSEEN, " ", re.sub(r"\s+", " ", row)).strip())
    if len(statements) > 1 and any(re.search(_LOGIC, _outermost(x)) for x in statements):
        raise InputError(_CONDITION_OF_A_ROW)
    return r" \land ".join(map(_unpunctuated, statements))


def _without_wikipedias_braces(text: str) -> str:
    r"""It writes {\displaystyle {\hat {p}}_{1} \leq \log _{2}x{\text{ for }}x>1.}"""
    if text.lstrip().startswith(r"{\displaystyle") and re.fullmatch(_GROUP, text.strip()):
        text = re.sub(r"(?:\\[,;! ]|\s)+$", "", text.strip()[1:-1])
    text = re.sub(r"(?<![\\\s])\s+(?=[_^])", "", text)
    if "{\\" not in text:
        return text
    styled = rf"\\(?:{'|'.join(FONTS | ACCENTS)})\s*{_GROUP}"
    text = re.sub(rf"(?<![_^A-Za-z])\{{({styled})\}}(?=_)", r"\1", text)
    return re.sub(rf"(?<![_^])\{{(?=\\text)((?:{_WORD})[^{{}}]*\}})\}}", r"\1", text)


def _unstacked(found: re.Match[str]) -> str:
    above = re.sub(rf"{_TEXT}|\\(?:rm|tiny|scriptsize|mathclap)\b|\\[, ]|[{{}}\s~]", "", found[1])
    below = found[2].strip("{} ")
    if not re.fullmatch(_RELATION, below):
        return found[0]
    is_tag = re.fullmatch(_TAG, re.sub(r"\\(?:ast|star|dagger)", "*", above))
    is_in_law = (above, below) == ("(d)", "=") and "(c)" not in found.string
    if not is_tag or is_in_law or re.match(_QUALIFIER, above):
        raise InputError(f"{found[1][:40]} on {below} may change its meaning, and is not read")
    return f" {below} "


def _add_row(statements: list[str], row: str) -> list[str]:
    """Each cell continues the last statement or starts one. The reasons at its end are returned."""
    cells = [x.strip() for x in re.split(_GAP, row) if x.strip()]
    end = next((i for i, cell in enumerate(cells) if re.match(_REASON, cell)), len(cells))
    cells, reasons = cells[:end], cells[end:]
    for cell in reasons:
        if not re.match(_REASON, cell) or re.match(_GOES_ON, cell):
            raise _two_readings(cell, "a part of a reason", "of the formula")
    for i, cell in enumerate(cells):
        before, bare, rest = statements[-1], _unpunctuated(statements[-1]), " ".join(cells[i:])
        outer, relations = _outermost(before), _relations(before)
        follows_statement = i == 0 and bool(relations)
        may_stand_alone = bool(relations and _relations(rest))
        if follows_statement and re.search(_CONDITION, outer.partition(relations[0])[2]):
            raise InputError(_CONDITION_OF_A_ROW)
        if (sign := re.match(_OPERATOR, cell)) and outer.endswith(sign[0]):
            if sign[0] == "-":  # some print a sign at the end of a row and again on the next
                raise _two_readings(cell, "one minus", "two")
            statements[-1] += cell[sign.end() :]
        elif re.search(_ENDS_OPEN, outer[-40:]) or re.match(_CONTINUES, cell):
            statements[-1] = f"{before} {cell}".strip()
        elif re.match(_LOGIC, cell) and not (i == 0 and re.match(_IMPLIES, cell)):
            statements[-1] = f"{bare} {cell}"
        elif found := re.match(_RELATION, cell):
            chain = _relations(re.split(_LOGIC, outer)[-1] + " " + found[0])
            if i == 0 and {"<", ">"} <= {SYMBOLS[x][1][0] for x in chain}:
                raise _two_readings(cell, "a bound on the row above", "on the first side")
            statements[-1] = f"{bare} {cell}"
        elif cell.startswith("-") and bare == before and not may_stand_alone:
            statements[-1] = f"{before} {cell}"
        elif follows_statement and (bare != before or (may_stand_alone and _starts_afresh(row))):
            if re.fullmatch(_RANGE, re.sub(_RELATION, "<", rest)) or r"\in" in _relations(rest):
                raise _two_readings(rest, "a claim", "a hypothesis")
            statements.append(cell)
        elif bare != before:  # the grammar knows where a comma may stand
            statements[-1] = f"{before} {cell}"
        else:
            raise _two_readings(cell, "a part of the formula before it", "a new one")
    return reasons


def _starts_afresh(row: str) -> bool:
    """Whether a row with a relation does. If it starts with a minus, only its & can show that."""
    is_aligned = re.match(rf"-[^&]*&\s*(?:{_RELATION})", row)
    return bool(is_aligned) or not re.sub(_GAP, "", row).lstrip().startswith("-")


def _outermost(text: str) -> str:
    """Without what is in scripts, such as the = below a sum or the * of x^*."""
    return re.sub(rf"[_^]\s*(?:\\[A-Za-z]+)?(?:{_GROUP}|(?<![A-Za-z]).)?", "_", text)


def _relations(text: str) -> list[str]:
    return re.findall(_RELATION, _outermost(text))


def _unpunctuated(text: str) -> str:
    return re.sub(r"\s*(?<!\.)[.,;]$", "", text)


def _two_readings(cell: str, first: str, second: str) -> InputError:
    return Ambiguous(f"the display has two readings: “{cell[:60]}” may be {first} or {second}")
