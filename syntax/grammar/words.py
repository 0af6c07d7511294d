"""Settles what each word and each bar of a question is, by its neighbours and the other texts."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from lark import Token

from pacmargin.syntax.grammar.namesakes import mentions, respelt
from pacmargin.syntax.grammar.scanning import Looks, retyped, scan, span, token
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.grammar.vocabulary import ARGUMENT_BRACKETS, BINDERS, KEYWORDS, function_named
from pacmargin.syntax.letters import FONTS, GREEK, LETTERS, without_fonts
from pacmargin.syntax.parser import RESERVED

_NOTHING = token("", "", -1, -1)
_NAMES = ("NAME", "COMMAND")
_ATOMS = (*_NAMES, "NUMBER", "CONSTANT")
_ENDS = (*_ATOMS, "CLOSE", "BANG")
_STARTS = (*_ATOMS, "OPEN", "BAR", "FUNCTION", "PAIR", "ROOT", "INDEXED_ROOT", "SUM", "INTEGRAL")
_SHAPES = {"POWER": "^", "SIGN": "-", "NUMBER": "a", "NAME": "a", "OPEN": "(", "CLOSE": ")"}
_GLUED_CALL = re.compile(r"(\w??)(ln|log|exp|sin|cos|tan|sqrt)([^\W\d_])")
_MAX_BRACKETS = 200
_LETTERS = "".join(LETTERS.values())


class Words:
    """The tokens of texts that are read together. `given` names are variables for certain."""

    def __init__(
        self, sources: Sequence[Source], given: Collection[str], *, have_values: bool = False
    ) -> None:
        self.given = frozenset(given)
        looks: Looks = {}
        scanned = {source: scan(source, (), looks) for source in sources if not source.is_latex}
        known = self.given.union(*map(_typed_names, scanned.values()))
        scanned |= {source: scan(source, known, looks) for source in sources if source.is_latex}
        settled = {
            source: list(_paired(source, list(self._settled(_parted(tokens)))))
            for source, tokens in scanned.items()
        }
        self.tokens = respelt(settled, self.given, have_values=have_values)
        windows = {source: list(_windows(tokens)) for source, tokens in self.tokens.items()}
        found = [x for each in windows.values() for x in each if x[1].type == "NAME"]
        self.names = self.given | {str(name) for _, name, _ in found}
        # Those that stand somewhere where no function could.
        self.variables = self.given.union(*map(_unapplied_names, self.tokens.values()))
        self._unjoined = {*LETTERS, *(str(x[1]) for x in found if not _is_among_words(*x))}
        for source, each in windows.items():
            for last, word, _ in each:
                if word.type == "FUNCTION" or (word.type == "NAME" and len(word) > 1):
                    self._check(source, last, word)

    def factors(self, name: str) -> list[str] | None:
        """The other names of which this one is the product, as xy is of x and y."""
        pieces, rest = [], name
        while rest:
            heads = [rest[:size] for size in range(min(len(rest), len(name) - 1, 20), 0, -1)]
            if not (found := [x for x in heads if x in self.names or x in ("e", "π", "pi")]):
                return None
            pieces.append(found[0])
            rest = rest.removeprefix(found[0])
        return pieces

    def products(self) -> dict[str, list[str]]:
        """The typed words that may be products: xy beside x, y or yx, xyz beside all three, and
        xlogx, whose second factor is "log x"."""
        found = {}
        for name in {str(x.name) for x in mentions(self.tokens) if x.is_typed} - self.given:
            call = _GLUED_CALL.fullmatch(name)
            is_pair = re.fullmatch("[A-Za-z]{2}", name) and name not in GREEK
            if is_pair and {*name, name[::-1]} & self.names - {name}:
                found[name] = list(name)
            elif call and self.names.issuperset({call[1], call[3]} - {"", "x"}):
                found[name] = [*call[1], f"{call[2]} {call[3]}"]
            elif not (name in GREEK and len(name) > 2) and (factors := self.factors(name)):
                found[name] = factors
        for name in self.names - self.given:  # \mathbf{xy} prints as \mathbf{x}\mathbf{y} does
            word, _, font = name.partition("_")
            letters = [f"{x}_{font or 'mathrm'}" for x in word]
            if len(word) > 1 and font in FONTS.values() and self.names.issuperset(letters):
                found[name] = letters
        return found

    def split(self, products: Mapping[str, list[str]]) -> None:
        """Put its factors, side by side, in place of each of these names."""
        self.variables = self.variables.union(*products.values())

        def parts(word: Token) -> Iterator[Token]:
            if word.type != "NAME" or word not in products:
                yield word
                return
            for *function, name in map(str.split, products[word]):
                yield from (retyped(word, "FUNCTION", x) for x in function)
                yield retyped(word, "NAME", name)

        self.tokens = {x: [*chain(*map(parts, tokens))] for x, tokens in self.tokens.items()}

    def _settled(self, tokens: list[Token]) -> Iterator[Token]:
        last, padded = _NOTHING, [*tokens, *[_NOTHING] * 6]
        for i, current in enumerate(tokens):
            found = [(current.type, str(current))]
            if current.type in _NAMES:
                found = list(self._word(current, last, padded[i + 1 : i + 7]))
            for kind, value in found:
                if last.type == "FOR" and value in ("for", "all", "any", "every", "each"):
                    continue
                yield (last := retyped(current, kind, value))

    def _word(self, word: Token, last: Token, following: list[Token]) -> Iterator[tuple[str, str]]:
        name, after = str(word), following[0]
        if len(name) == 1 and name.isascii() and name.islower() and (name, after) != ("o", "("):
            yield "NAME", name
        elif name == "and" or (
            name in KEYWORDS
            and (after.type in _STARTS or last.type in _ENDS)
            and word.type == "NAME"
        ):
            yield KEYWORDS[name]
        elif name == "inf" and last.type == "POWER":
            yield "NAME", name
        elif name in RESERVED or (function_named(name) and _is_applied(name, following)):
            yield "FUNCTION", name
        elif (base := re.fullmatch(r"log_(\d+|[a-z])", name)) and after.type in _STARTS:
            kind = "NUMBER" if base[1].isdigit() else "NAME"
            yield from (("FUNCTION", "log"), ("UNDER", "_"), (kind, base[1]))
        elif word.type == "COMMAND":
            yield "NAME", re.sub("^pi(?![^_])", "π", name)
        elif name in ("pi", "E"):
            yield "CONSTANT", name
        else:
            yield from (("NAME", part) for part in self._letters(name, last.type == "NUMBER"))

    def _letters(self, name: str, after_number: bool) -> list[str]:
        """π is never part of a longer word, nor is any Greek letter in a product such as 2nε."""
        if name in self.given or not name.isalpha() or "Δ" in name:
            return [name]
        letters = _LETTERS if after_number else "π"
        is_greek_word = len(name) > 3 and not re.search("[A-Za-z]", name)
        return [name] if is_greek_word else re.findall(f"[{letters}]|[^{letters}]+", name)

    def _check(self, source: Source, last: Token, word: Token) -> None:
        name, (start, _) = str(word), span(word)
        is_letter = _is_letter(name) and (source.is_latex or name not in GREEK)
        if word.type == "FUNCTION" and is_letter and name in self.variables:
            raise source.ambiguous(start, f"{name}*(…)", f"the function {name} at (…)")
        if word.type != "NAME" or name in self.given:
            return
        if constant := re.fullmatch(r"(ln|log|sqrt)(\d[^\W_]*)", name):
            raise source.ambiguous(start, f"a variable {name}", f"{constant[1]}({constant[2]})")
        is_glued = last.type == "NUMBER" and last.end_pos == start
        is_typed = source.text.startswith(name, start)
        if is_typed and (is_glued or source.is_latex) and (factors := self.factors(name)):
            number = f"{last}*" if is_glued else ""
            raise source.ambiguous(start, number + name, number + "*".join(factors))
        if re.fullmatch("[A-Za-z][a-z]+", name) and name not in self._unjoined:
            raise source.error(f"the word {name[:40]!r} is not known; write * if it is a factor")


def _parted(tokens: list[Token]) -> list[Token]:
    """A wide gap between two relations parts them, as a comma would. Any other is only space."""
    relations = [i for i, x in enumerate(tokens) if x.type == "RELATION" or x == "in"] or [0]

    def parts(i: int, last: Token, after: Token) -> bool:
        is_between = last.type in _ENDS and (after.type in _STARTS or after == "-")
        is_by_keyword = not KEYWORDS.keys().isdisjoint((last.value, after.value))
        return is_between and relations[0] < i < relations[-1] and not is_by_keyword

    return [
        retyped(x, "COMMA", ",") if x.type == "GAP" else x
        for i, (last, x, after) in enumerate(_windows(tokens))
        if x.type != "GAP" or parts(i, last, after)
    ]


def _typed_names(tokens: list[Token]) -> set[str]:
    return {str(x) for x in tokens if x.type == "NAME"} - KEYWORDS.keys()


def _windows(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token]]:
    return zip([_NOTHING, *tokens], tokens, [*tokens[1:], _NOTHING], strict=False)


def _unapplied_names(tokens: list[Token]) -> Iterator[str]:
    for i, name in enumerate(tokens):
        if name.type == "NAME" and _after_exponent(tokens[i + 1 : i + 7]) not in ARGUMENT_BRACKETS:
            yield str(name)


def _is_among_words(last: Token, word: Token, after: Token) -> bool:
    """Whether it stands as `nor` does in `x > 0 nor y > 0`, and `sgn` in `sgn x`."""
    is_apart = last.type in _ENDS and last.end_pos != word.start_pos
    return is_apart or after.type in ("NAME", "NUMBER")


def _is_letter(function: str) -> bool:
    """Whether the name of a function is as usual for a variable."""
    return without_fonts(function) in (*GREEK, "ξ", "Γ", "Φ", "O", "o", "KL")


def _is_applied(name: str, following: list[Token]) -> bool:
    """A name such as sin is a variable unless an argument follows, as in sin x and sin²(x)."""
    if _is_letter(name) or name in ("integer", *BINDERS):
        return following[0].type == "OPEN" and following[0] != "{"
    after = _after_exponent(following)
    return after.type in _STARTS and after not in KEYWORDS


def _after_exponent(following: Sequence[Token]) -> Token:
    """The next token, but for a simple exponent such as ^2, ^k or ^{-1}."""
    if following and following[0].type != "POWER":
        return following[0]
    shape = "".join(
        _SHAPES.get(x.type, "?") if x.type != "NAME" or len(x) == 1 else "?" for x in following
    )
    skipped = re.match(r"\^(?:-?a|\(-?a\))", shape)
    return [*following, _NOTHING][skipped.end() if skipped else 0]


@dataclass
class _Level:
    """What stands inside one pair of brackets."""

    bars: int = 0
    is_divergence: bool = False
    doubtful: Token | None = None  # a closing bar that could as well open


def _paired(source: Source, tokens: list[Token]) -> Iterator[Token]:
    """Each | opens or closes, and the || of kl(q || p) parts the arguments."""
    levels, last, function, skip = [_Level()], _NOTHING, "", False
    depth = 0
    for _, current, after in _windows(tokens):
        level, (kind, value) = levels[-1], (current.type, str(current))
        if skip or (value == "," and (after.type == "FOR" or after == ")")):
            skip = False
            continue
        may_part = last.type in _ENDS and level.is_divergence and not level.bars
        if may_part and kind == after.type == "BAR":
            kind, value, skip = "COMMA", "‖", True
        elif kind == "BAR":
            closes = last.type in _ENDS and level.bars > 0
            if last.type in _ENDS and not closes and level.doubtful:
                place = span(level.doubtful)[0]
                raise source.ambiguous(place, "abs(…)*…*abs(…)", "abs(…*abs(…)*…)")
            if closes and after.type in ("NAME", "NUMBER"):
                level.doubtful = current
            kind = "CLOSE" if closes else "OPEN"
            level.bars += -1 if closes else 1
        elif kind == "OPEN":
            levels.append(_Level(is_divergence=function.startswith("kl")))
        elif kind == "CLOSE" and len(levels) > 1:
            levels.pop()
        elif kind in ("RELATION", "COMMA"):
            level.doubtful = None
        elif kind == "FUNCTION":
            function = function_named(value) or ""
        depth += (kind == "OPEN") - (kind == "CLOSE")
        if depth > _MAX_BRACKETS:
            raise source.over_limit(f"it has brackets more than {_MAX_BRACKETS} deep")
        yield (last := retyped(current, kind, value))
