"""Cuts a text into tokens. A name leaves here in its plain spelling: \\hat{p}_1 is p_hat_1."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache

from lark import Token

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.grammar.vocabulary import (
    KEYWORDS,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    SYMBOLS,
    any_of,
    function_named,
)
from pacmargin.syntax.letters import ACCENTS, COMBINING, FONTS, GREEK
from pacmargin.syntax.numbers import NUMBER

Looks = dict[str, tuple[list[str], str]]  # for a name, its typeset parts and how it was written

_END = r"(?![A-Za-z])"
_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_FONT = rf"\\(?:{'|'.join(x for x in FONTS if x != 'rm')}){_END}(?:(?<=name)\*)?"
# Python takes raised and lowered letters, and marks such as ˆ, for parts of words.
_LETTER = r"[^\W\d_ªº²³¹¼-¾\u02b0-\u02ff\u141f\u1d2c-\u1dbf\u2070-\u209f\u2150-\u218f\u2c7c]"
_WORD = rf"(?:{_LETTER}|_(?![{{\\]))(?:{_LETTER}|\d|_(?![{{\\]))*"
_GREEK = rf"\\(?:(?:var)?(?:{'|'.join(GREEK)})|ell){_END}"
_STYLE = rf"(?:{_FONT}|\\(?:{'|'.join(ACCENTS)}){_END})\s*"
_PRIME = r"['′’]|\^\\prime|\^\{\\prime\}"
_STAR = r"\^(?:\*|\\star|\\ast|\{(?:\*|\\star|\\ast)\})"
_SUBSCRIPT = rf"_\s*(?:(?:{_STYLE})*(?:{_BRACED}|{_GREEK}|{_LETTER})|[0-9]+|[+*])|[{SUBSCRIPTS}]+"
_MARK = rf"({_PRIME})|({_STAR})|({_SUBSCRIPT})|[{''.join(COMBINING)}]"
_LONG_SUBSCRIPT = re.compile(r"_\s*([0-9]{2,})")
# These show on paper but not in a name: ⋆ is not ∗, and a wide accent is not a narrow one.
_SHAPE = re.compile(r"\\(?:star|wide|overline)")
_LATEX_HEAD = rf"{_GREEK}|\{{\\rm [^{{}}]*\}}|(?:{_STYLE})+(?:{_BRACED}|{_GREEK}|{_LETTER})"
_SYMBOL = any_of(*(kind for kind, _ in SYMBOLS.values()))
_LAYOUT = (
    r"[\s$\u200b\u2061\u2062\ufeff]|\\[,;:!> ()\[\]]"
    r"|&(?=\s*(?:[<>=]|\\[lgn]e))|(?<=[<>=])&|[.,;](?=[\s$]*(?:\\[])])?$)"
    r"|\\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text)style|(?:no)?limits|nonumber|notag"
    rf"|(?:thin|med|thick|en)space){_END}|\\(?:label|tag|hspace)\{{[^{{}}]*\}}"
)
_PHRASE = (
    rf"(?:{_FONT}\{{[\s,]*)?({'|'.join(KEYWORDS)})\b(?:\s+(?:all|any|every|each)\b)?(?:\s*\}})?"
)
_SET = (
    r"(?:\\math(?:bb|bf)\s*\{?\s*|\\)?([NZR])(?![A-Za-z])(?:(?<=[{ ].)\})?"
    r"(?:[_^]?(\{[^{}]*\}|[+*0⁺₊₀]))?"
)
# The commonest tokens need none of the tests for the others.
_COMMON_SYMBOL = r"[()+/}-]|[*<>,^](?=[\w(])"
_COMMON_NAME = r"(?<![A-Za-z])[A-MO-QS-Ya-z](?=[ ()+/*<>=,}-])"
_BINDER = (
    r"\\(lim|inf|sup)(?![A-Za-z])|\\(min|max)(?=\s*(?:\\limits\s*)?_)"
    r"|(?<![A-Za-z])(lim|inf|sup|min|max|sum)(?=_[{(])"
)
_DIFFERENTIAL = (
    rf"\*?(?:(?:{_FONT}\s*\{{?\s*d\s*\}}?|\{{\\rm d\}})\s*(?={_LETTER}|{_GREEK})"
    rf"|d(?={_LETTER}(?!{_LETTER})|\s*{_GREEK}|(?:{'|'.join(GREEK)})\b))"
)
_compiled = lru_cache(maxsize=1_000)(re.compile)
_TEX_ARGUMENTS = {"PAIR": 2, "ROOT": 1, "POWER": 1, "UNDER": 1}


def token(kind: str, value: str, start: int, end: int) -> Token:
    return Token(kind, value, start_pos=start, end_pos=end)


def retyped(old: Token, kind: str, value: str) -> Token:
    return old if (kind, value) == (old.type, old.value) else token(kind, value, *span(old))


def span(token: Token) -> tuple[int, int]:
    return token.start_pos or 0, token.end_pos or 0


def scan(source: Source, known: Collection[str], looks: Looks) -> list[Token]:
    """In LaTeX each letter is a name, but for the words that are `known` from elsewhere.

    `looks` gathers how each name was typeset, so that no two symbols get one name.
    """
    return _Scanner(source, known, looks).tokens()


class _Scanner:
    def __init__(self, source: Source, known: Collection[str], looks: Looks) -> None:
        self.source, self.text, self.known, self.looks = source, source.text, known, looks
        self.is_latex, self.has_integral = source.is_latex, "∫" in source.text
        self.found: list[Token] = []
        self.at = self.open_integrals = 0
        self.jumps: dict[int, int] = {}  # over each subscript that a name has taken ahead of time
        self.awaited = [0]  # how many arguments TeX still awaits, within each open bracket

    def tokens(self) -> list[Token]:
        while self.at < len(self.text):
            start = self.at
            for kind, value in list(self.next()):
                if value == "[" and self.found and self.found[-1].type == "ROOT":
                    self.found[-1].type, self.awaited[-1] = "INDEXED_ROOT", 2
                self.found.append(token(kind, value, start, self.at))
                self.open_integrals += (kind == "INTEGRAL") - (kind == "DIFFERENTIAL")
                if self.is_latex and self.text[start : self.at] != "**":
                    self.count_arguments(kind)
            self.at = self.jumps.get(self.at, self.at)
        return self.found

    def count_arguments(self, kind: str) -> None:
        if kind == "CLOSE":
            self.awaited = self.awaited[:-1] or [0]
        else:
            self.awaited[-1] = _TEX_ARGUMENTS.get(kind, max(self.awaited[-1] - 1, 0))
        if kind == "OPEN":
            self.awaited.append(0)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.at = found.end()
        return found

    def sees(self, pattern: str) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, self.at)

    def next(self) -> Iterator[tuple[str, str]]:
        if self.has_integral and (found := self.take(_DIFFERENTIAL)):
            if not self.open_integrals:
                advice = "write a factor d as d·x, and one dx to each integral"
                raise self.source.ambiguous(found.start(), "a differential", "a product", advice)
            yield "DIFFERENTIAL", "d"
            return
        if found := self.take(_COMMON_SYMBOL) or self.take(_COMMON_NAME):
            yield SYMBOLS.get(found[0], ("NAME", found[0]))
            return
        if self.sees(r"\\frac\s*\{d\}\s*\{d\s*[a-z\\]"):
            raise self.source.error("derivatives are not read")
        if self.found and self.found[-1].type != "RELATION" and self.take(r"\$\s+\$|\n"):
            yield "GAP", ","
            return
        if self.is_latex and self.take("~"):
            return
        if not self.sees(r"\\(?:left|right|[bB]igg?[lr])\|") and self.take(_LAYOUT):
            return
        if self.found[-1:] == ["in"] and (found := self.take(_SET)):
            yield "CONSTANT", unicodedata.normalize("NFKC", _set_name(found))
        elif self.sees(r"\.?[0-9]"):
            yield "NUMBER", self.number()
        elif found := self.take(f"[{SUPERSCRIPTS}]+"):
            raised = re.findall(r"\d+|.", unicodedata.normalize("NFKC", found[0]))
            for x in ["^", *raised] if raised == ["+"] else ["^", "{", *raised, "}"]:
                yield SYMBOLS.get(x, ("NUMBER" if x.isdigit() else "NAME", x))
        elif found := self.take("[½⅓⅔¼¾⅛]"):
            top, bottom = unicodedata.normalize("NFKC", found[0]).split("⁄")
            yield from (("PAIR", "over"), ("NUMBER", top), ("NUMBER", bottom))
        elif self.take(r"(?<=[_^])\{\+\}"):
            yield "SIGN", "+"
        elif found := self.take(_BINDER):
            yield "SUM", found[1] or found[2] or found[3]
        elif self.take(r"Σ(?=_\{[^{}]*=)"):
            yield "SUM", "sum"
        elif self.is_latex and self.starts_word() and (found := self.phrase()):
            yield KEYWORDS[found[1]]
        elif name := self.name():
            yield name
        elif found := self.take(_SYMBOL):
            yield SYMBOLS[found[0]]
        elif found := self.take(r"\\([A-Za-z]+)"):
            if not function_named(found[1]):
                raise self.source.error(f"the command {found[0][:40]} is not known")
            yield "FUNCTION", found[1]
        else:
            raise self.source.error(f"the character {self.text[self.at]!r} is not allowed")

    def starts_word(self) -> bool:
        return self.text[self.at] == "\\" or not self.text[self.at - 1 : self.at].isalpha()

    def phrase(self) -> re.Match[str] | None:
        """A keyword in \\text{…}, or between spaces: the `in` of e^{in} is a product."""
        found = self.sees(_PHRASE)
        if not found or found[0].count("{") != found[0].count("}"):
            return None
        is_apart = re.match(r"[\s$]", self.text[found.end() :]) and (
            self.at == 0 or self.text[self.at - 1] in " \n\t$"
        )
        return self.take(_PHRASE) if is_apart or "{" in found[0] else None

    def number(self) -> str:
        start, awaited = self.at, self.awaited[-1]
        # A number ends before the .. of a range, and before the subscript of x^2_1.
        pattern = r"[0-9]+(?=\.\.|_)" if awaited else r"[0-9]+(?=\.\.)"
        self.take(r"\.?[0-9]" if awaited == 2 else f"{pattern}|{NUMBER}")
        written = self.text[start : self.at]
        if awaited and len(written.rstrip(".")) > 1:
            raise self.unbraced(start, written)
        if "_" in written and self.text[:start].rstrip().endswith("^"):
            raise self.source.ambiguous(start, f"{written} as one number", "with a subscript")
        # 1e-3 is a number, since nobody writes 1e for e.
        if self.is_latex and (parts := re.fullmatch(r"(?!1e)(.*)e([-+].*)", written)):
            other = f"{parts[1]}*e {parts[2][0]} {parts[2][1:]}"
            raise self.source.ambiguous(start, f"{parts[1]}*10^({parts[2]})", other)
        return written

    def unbraced(self, start: int, digits: str) -> InputError:
        """Without braces, TeX takes one character for a script or an argument."""
        printed = f"{digits[0]} followed by {digits[1:]}, as LaTeX prints it"
        return self.source.ambiguous(start, f"{digits} as one number", printed, "add braces")

    def name(self) -> tuple[str, str] | None:
        """A NAME is typed in letters, and a COMMAND with a backslash."""
        if found := self.take(_LATEX_HEAD):
            kind = "COMMAND"
        elif found := self.take(_WORD if not self.is_latex else self.latex_word()):
            kind = "NAME"
        else:
            return None
        head = found[0]
        if phrase := re.search(r"(?<![\\\w])\w{2,}\s+\w+|\{\s*\w+\s+\w\w+", head):
            raise self.source.error(f"the words {phrase[0].strip('{ ')[:40]!r} are not known")
        if _typeset(head) == r"\mathrm e":
            return "CONSTANT", "E"
        letter, *subscripts = head.split("_", 1) if kind == "COMMAND" else [head]
        primes = []
        while mark := self.take(_MARK):
            if mark[3]:
                subscripts.append(mark[3].lstrip("_"))
            elif mark[0] in COMBINING:
                letter = rf"\{COMBINING[mark[0]]} {letter}"
            else:
                primes.append("prime" if mark[1] else "star")
        if late := self.sees(rf"\^(?:[0-9]|{_BRACED})({_SUBSCRIPT})"):  # as in x^2_i
            subscripts.append(late[1].lstrip("_"))
            self.jumps[late.start(1)] = late.end()
        first_mark = found.end() if kind == "COMMAND" else found.start()
        end = late.end() if late else self.at
        if self.is_latex and (digits := _LONG_SUBSCRIPT.search(self.text, first_mark, end)):
            raise self.unbraced(digits.start(1), digits[1])
        look = [*map(_typeset, [letter, *subscripts])]
        name = "_".join([_spelt(look[0], is_head=True), *map(_spelt, look[1:]), *primes])
        shapes = _SHAPE.findall(self.text, found.start(), self.at)
        written = self.text[found.start() : self.at][:40]
        is_formula = re.search("[-+*,]", look[0]) and ACCENTS.keys().isdisjoint(name.split("_"))
        if is_formula or not name.isidentifier() or not re.fullmatch(r"\w+", name):
            raise self.source.error(f"{written!r} is neither a number nor a name")
        is_word = kind == "NAME" and len(head) > 1  # p_hat is no typesetting, but the name itself
        is_call = function_named(name) and self.sees(r"\s*(?:\(|\\left|\\[bB]ig)")
        if not is_word and not is_call:
            first_look, first = self.looks.setdefault(name, (look + shapes, written))
            if first_look != look + shapes:
                raise self.source.two_spellings(found.start(), written, first)
        return kind, name

    def latex_word(self) -> str:
        """The pattern for the next name in LaTeX: a whole word, or one letter."""
        patterns = (_WORD, f"{_LETTER}+") if self.starts_word() else ()
        words = [found[0] for pattern in patterns if (found := self.sees(pattern))]
        for word in words:
            is_english = word in ("or", "not", "iff", "is", "mod", "inf", "oo")
            if word[0] != "_" and (
                word in self.known or word in GREEK or is_english or function_named(word)
            ):
                return _WORD if word is words[0] else f"{_LETTER}+"
        if words and (inner := re.search("ln|log|exp|sin|cos|tan|sqrt", words[-1])):
            applied = words[-1].replace(inner[0], rf" \{inner[0]} ").strip()
            raise self.source.ambiguous(self.at, "*".join(words[-1]), applied)
        return _LETTER


def _typeset(latex: str) -> str:
    """A piece of a name, with no braces, and with one command for each style."""

    def plain(found: re.Match[str]) -> str:
        word = (FONTS | ACCENTS).get(found[1], found[1]) if found[1] else ""
        return rf"\mathrm {word}" if word in ("max", "min") else word and rf"\{word} "

    bare = unicodedata.normalize("NFKC", latex) if latex[:1] in SUBSCRIPTS else latex
    return re.sub(r"\\([A-Za-z]+)(?:(?<=\\operatorname)\*)?|[{}\s]", plain, bare)


def _spelt(typeset: str, *, is_head: bool = False) -> str:
    """It as a part of a name. Words and subscripts are often upright, and that adds nothing."""
    bare = re.sub(rf"{_STYLE}|[\\ ]", "", typeset)
    styles = [x.strip("\\ ") for x in reversed(re.findall(_STYLE, typeset))]
    if not (is_head and re.fullmatch("[A-Za-z]", bare)):
        styles = [x for x in styles if x != "mathrm"]
    for sign, word in (("+", "_plus_"), ("-", "_minus_"), ("*", "_star_"), (",", "_")):
        bare = bare.replace(sign, word)
    return "_".join([bare if is_head and bare == typeset else bare.strip("_"), *styles])


def _set_name(found: re.Match[str]) -> str:
    """Such as N, R^+, R_+ or Z_>=0."""
    bound = re.sub(r"[{}\s]", "", re.sub(r"\\geq?(?:slant)?|≥", ">=", found[2] or ""))
    is_raised = found[0].endswith("^" + (found[2] or "")) or bound in ("+", "*", "⁺")
    return found[1] + (bound and ("^" if is_raised and "_" not in found[0] else "_") + bound)
