"""Walks through a paper and the files that it takes in, and finds its displays and marks."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pacmargin.papers.functions import definitions
from pacmargin.papers.groups import Groups, closer_of
from pacmargin.papers.macros import DEFINER, Expander, expanded
from pacmargin.papers.tokens import (
    END_OF_FILE,
    MARK,
    PARAGRAPH,
    Token,
    read_tokens,
    tokenised,
    written,
)
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.grammar.displays import ENVIRONMENT

MAX_TOKENS = 5_000_000  # from all files and macros
MAX_FILES = 2_000
_USAGE = {"prove": "prove, or prove where COND", "assume": "assume COND", "forget": "forget"}
_USAGE |= {"let": "let NAME = SYMBOL", "decide": "decide [uniform NAME] [where COND]"}
_MARKING = re.compile(r"(?:prove|(decide)(?:\s+uniform\s(.+?))?)\s*(?:\swhere\s(.+))?")
_INPUTS = (r"\input", r"\include", r"\subfile", r"\import", r"\subimport")
_LOADERS = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls"}
_PART_OF_TEX = ("glyphtounicode", "epsf", "xy", "xypic", "amssym", "amssym.def")
_UNREACHED = "this comment is in a macro's definition, or in text that a macro drops"
# Commands that change how a formula looks, and not what it says.
_PRELUDE = r"""\def\ensuremath#1{#1} \def\xspace{} \def\protect{} \def\newif#1{}
\def\mathop#1{#1} \def\mathrel#1{#1} \def\mathbin#1{#1} \def\mathopen#1{#1} \def\mathclose#1{#1}
\def\boxed#1{{#1}} \def\smash#1{{#1}} \newcommand\color[2][]{} \newcommand\textcolor[3][]{#3}
\def\mleft{\left} \def\mright{\right}
\def\long{} \def\protected{} \def\bgroup{\begingroup} \def\egroup{\endgroup}"""


class Context(NamedTuple):
    """What the comments before a display have said."""

    assumed: tuple[str, ...] = ()
    notation: Mapping[str, str] = {}
    shared_letters: tuple[str, ...] = ()  # those that a `let` says are our functions
    unread: tuple[str, ...] = ()  # the comments that were refused


@dataclass
class Display:
    """A display with its macros expanded, or a place with a `fault` that must be reported."""

    file: str
    line: int
    is_marked: bool = True
    text: str = ""
    fault: str = ""
    where: Sequence[str] = ()
    is_bound: bool = False  # for `decide`, with its `uniform` parameters
    uniform: Sequence[str] = ()
    context: Context = field(default_factory=Context)
    own_letters: dict[str, str] = field(default_factory=dict)  # each with the paper's definition


def displays(path: Path) -> list[Display]:
    return _Walk(path).finish()


class _Walk:
    def __init__(self, path: Path) -> None:
        self.tex = Expander({}, "")
        self.groups = Groups(self.tex.macros)
        self.files: list[Path] = []  # those that are being read
        self.entered = 0
        self.unreached: set[Token] = set()  # marks, none of which may be lost in silence
        self.found: list[Display] = []
        self.prose: list[str] = []
        self.context = Context()
        self.at_the_start: list[Token] = []  # of the document
        self.waiting: Display | None = None  # marked, and not yet begun
        self.open: Display | None = None
        self.body: list[Token] = []
        self.closer, self.last, self.is_inline = "", "", False
        self.enter(path)
        if self.tex.peek() == END_OF_FILE:
            raise InputError(f"{path} is empty")
        self.tex.push(list(tokenised(_PRELUDE)))

    def finish(self) -> list[Display]:
        while self.files:
            if self.tex.pushed > MAX_TOKENS or self.entered > MAX_FILES:
                limit = f"{MAX_TOKENS:,} tokens or {MAX_FILES:,} files"
                raise InputError(f"{self.files[0]} expands to over {limit}, the limit")
            try:
                self.step(self.tex.next())
            except InputError as error:  # in prose, a macro that cannot be expanded does no harm
                if display := self.open or self.waiting:
                    display.fault = display.fault or str(error)
        stated = ["".join(self.prose), *(x.text for x in self.found if not x.is_marked)]
        own = definitions(stated, [x.text for x in self.found if x.is_marked])
        for x in self.found:  # a definition may follow its use
            x.own_letters = {name: own[name] for name in own.keys() - x.context.shared_letters}
        lost = sorted(self.unreached, key=lambda mark: (mark.file, mark.line))
        return self.found + [Display(x.file, x.line, fault=_UNREACHED) for x in lost]

    def step(self, token: Token) -> None:
        if token.text in (r"\begin", r"\end"):
            token = token._replace(text=f"{token.text}{{{written(self.tex.argument())}}}")
        word, last, self.last = token.text, self.last, token.text
        if word == END_OF_FILE:
            self.files.pop()
        self.groups.follow(self.as_bracket(word), self.tex.peek())
        if word.endswith("}") and word in self.tex.macros:  # an environment of the author's
            self.tex.expand(token)
        elif DEFINER.fullmatch(word):
            is_global = word in (r"\gdef", r"\xdef") or last == r"\global"
            self.groups.define(self.tex.definitions(word), is_global)
        elif word == r"\AtBeginDocument":
            deferred = self.tex.argument()  # until then, what it defines is in doubt
            self.at_the_start += deferred
            self.tex.push([Token("{"), *deferred, Token("}")])
        elif word == r"\iffalse":
            self.skip_branch()
        elif word.startswith("%") or word in _INPUTS:
            try:
                (self.take_in if word in _INPUTS else self.obey)(token)
            except InputError as error:
                self.found.append(Display(token.file, token.line, fault=str(error)))
                if (comment := MARK.sub(r"\1", word)).startswith("assume"):
                    self.context = self.context._replace(unread=(*self.context.unread, comment))
        elif self.open:
            self.in_display(token, self.open)
        else:
            self.in_prose(token)

    def as_bracket(self, word: str) -> str:
        """Dollars make a group too."""
        if word == "$" and not self.open:
            return r"\)" if self.is_inline else r"\("
        if word == "$$" and not self.is_inline:
            return r"\]" if self.open else r"\["
        return word

    def in_display(self, token: Token, display: Display) -> None:
        if token.text in (PARAGRAPH, END_OF_FILE):
            display.fault = display.fault or f"the display has no {self.closer} in its paragraph"
        elif token.text != self.closer:
            self.body.append(token)
            return
        display.text, self.open = written(self.body), None

    def in_prose(self, token: Token) -> None:
        self.prose.append(word := token.text)
        is_environment = word.startswith(r"\begin") and re.fullmatch(ENVIRONMENT, word)
        if is_environment or word == r"\[" or (word == "$$" and not self.is_inline):
            self.begin(token)
        elif word.isalnum() or word in ("$", r"\(", END_OF_FILE):
            self.miss_display()
        if word in ("$", PARAGRAPH):
            self.is_inline = word == "$" and not self.is_inline
        elif word == r"\begin{document}":
            self.tex.push(self.at_the_start)
        elif word in _LOADERS:
            self.tex.optional()
            for name in reversed(written(self.tex.argument()).split(",")):
                if os.path.isfile(path := self.files[0].parent / (name.strip() + _LOADERS[word])):
                    self.enter(path)
        elif word in (r"\endinput", r"\end{document}") and not self.groups.awaited[r"\fi"]:
            while self.tex.peek() != END_OF_FILE:
                self.skip()

    def begin(self, token: Token) -> None:
        if not (display := self.waiting):
            self.found.append(display := Display(token.file, token.line, is_marked=False))
        display.file, display.line, display.context = token.file, token.line, self.context
        self.open, self.waiting, self.closer = display, None, closer_of(token.text) or "$$"
        self.body = [token if token.text.startswith(r"\begin") else Token(r"\begin{equation}")]

    def miss_display(self) -> None:
        if self.waiting:
            self.waiting.fault = "no display follows this comment; put it just above one"
        self.waiting = None

    def obey(self, mark: Token) -> None:
        self.unreached.discard(mark)
        verb, _, rest = (text := MARK.sub(r"\1", mark.text)).partition(" ")
        context = self.context
        if self.open:
            raise InputError("this comment is inside a display; put it above")
        if definer := DEFINER.match(text):
            definition = Expander(self.tex.macros, text[definer.end() :])
            self.groups.define(definition.definitions(definer[0]))
        elif found := _MARKING.fullmatch(text):
            self.miss_display()
            late, where = (self.conditions(x or "") for x in found.groups()[1:])
            self.waiting = Display(
                mark.file, mark.line, where=where, is_bound=bool(found[1]), uniform=late
            )
            self.found.append(self.waiting)
        elif verb in ("assume", "let", "forget") and self.groups.awaited[r"\fi"]:
            raise InputError(r"only TeX can tell whether this comment counts; move it out of \if")
        elif verb == "assume" and rest:
            self.context = context._replace(assumed=(*context.assumed, *self.conditions(rest)))
        elif verb == "let" and (found := re.fullmatch(r"\s*(Phi|Gamma|xi)\s*=\s*\\\1", rest)):
            self.context = context._replace(shared_letters=(*context.shared_letters, found[1]))
        elif verb == "let" and (found := re.fullmatch(r"\s*([^\W\d_]\w*)\s*=\s*(.+)", rest)):
            symbol = expanded(found[2], self.tex.macros)
            self.context = context._replace(notation={**context.notation, found[1]: symbol})
        elif text == "forget":
            self.context = Context()
        elif verb in _USAGE:
            raise InputError(f"cannot read this comment; write {_USAGE[verb]}")
        else:
            raise unknown_name("verb", verb[:40], _USAGE)

    def conditions(self, text: str) -> list[str]:
        return [expanded(x, self.tex.macros) for x in re.split(r"(?<!\\);", text) if x.strip()]

    def take_in(self, command: Token) -> None:
        folder = written(self.tex.argument()) if command.text.endswith("import") else ""
        letters = self.tex.until("}") if self.tex.take("{") else []
        name = expanded(written(letters), self.tex.macros) or self.bare_name()
        homes = [self.files[0].parent / folder, self.files[-1].parent / folder]
        paths = [home / f"{name}{ending}" for home in homes for ending in (".tex", "")]
        if path := next(filter(os.path.isfile, paths), None):
            self.enter(path)
        elif name not in _PART_OF_TEX:
            raise InputError(f"{command.text} finds no file {name[:200]!r}")

    def bare_name(self) -> str:
        letters = []
        while re.fullmatch(r"[\w./-]", self.tex.peek()):
            letters.append(self.tex.pending.pop())
        return written(letters)

    def enter(self, path: Path) -> None:
        if any(map(path.samefile, self.files)):
            raise InputError(f"{path} takes itself in")
        tokens = read_tokens(path)
        self.unreached.update(x for x in tokens if x.text.startswith("%"))
        self.tex.push([*tokens, Token(END_OF_FILE)])
        self.tex.used = []  # the file is no part of a macro that names it
        self.files.append(path)
        self.entered += 1

    def skip(self) -> str:
        self.unreached.discard(token := self.tex.pending.pop())
        return token.text

    def skip_branch(self) -> None:
        r"""Pass over what follows \iffalse, up to its own \else or \fi."""
        depth = 0
        while self.tex.peek() not in ((END_OF_FILE,) if depth else (END_OF_FILE, r"\else", r"\fi")):
            word = self.skip()
            depth += (closer_of(word, self.tex.peek()) == r"\fi") - (word == r"\fi")
