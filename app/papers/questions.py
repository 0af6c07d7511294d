"""From a display and the comments that bear on it, to its links and their hypotheses."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from pacmargin.deciding import unproved
from pacmargin.kernel.terms import Term, joined, operands
from pacmargin.papers.document import Display
from pacmargin.papers.functions import legend, refuse_own
from pacmargin.papers.tokens import tokenised
from pacmargin.runtime.errors import InputError
from pacmargin.syntax import parser
from pacmargin.syntax.grammar import read_question
from pacmargin.syntax.grammar.displays import line_and_asides
from pacmargin.syntax.grammar.scanning import scan
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.printing import text
from pacmargin.syntax.variables import names_in
from pacmargin.theory.texts import asked

_SIZE = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?|[,;! ])| ")
# No symbol starts inside one of these.
_WORDS = r"\\(?:begin|end|label|text|mbox|mathit)\{[^{}]*\}|\\[A-Za-z]+|\\."


class LinkQuestion(NamedTuple):
    """The arguments for `prove`, or, if it `is_bound`, for `decide`."""

    claim: str
    where: tuple[str, ...]
    is_bound: bool = False
    uniform: tuple[str, ...] = ()
    let: tuple[tuple[str, str], ...] = ()


class Chain(NamedTuple):
    """A display as it was read, in plain text."""

    claim: str
    where: tuple[str, ...]
    links: list[LinkQuestion]
    remarks: list[str]
    asides: list[str]


def chain_of(display: Display) -> Chain:
    if display.fault:
        raise InputError(display.fault)
    chain = _bound(display) if display.is_bound else _inequalities(display)
    refuse_own(" ".join([chain.claim, *chain.where]), display.own_letters)
    return chain


def _inequalities(display: Display) -> Chain:
    """The display is read whole, as one link may tell what a name in another is."""
    texts = (display.text, *display.where, *display.context.assumed)
    claim, *given = (_renamed(x, display.context.notation) for x in texts)
    line, asides = line_and_asides(claim)
    claim = f"${line}$" if asides else claim
    question, stated = asked(claim, given), read_question(claim, given)
    _refuse_surprises(Source.of(claim), display.context.notation)
    if question.doubts:
        raise InputError("; ".join(question.remarks))
    whole = joined("and", stated.claim)
    hypotheses = [list(operands("and", parser.condition(x))) for x in question.where]
    relations = [x for part in hypotheses for x in part]
    names = _connected([*stated.claim, *stated.premises], relations)
    # A misspelt name in the display's own comment would leave its variable without a bound.
    own = [x for part in stated.where[: len(display.where)] for x in part]
    if strays := sorted(names_in(*own) - names):
        raise InputError(f"the comment bounds {strays[0]}, which is not in {text(whole)}")
    bearing = ([x for x in part if names_in(x) <= names] for part in hypotheses)
    where = tuple(text(joined("and", part)) for part in bearing if part)
    unbounded = sorted(names_in(whole) - names_in(*relations))
    remarks = [f"no hypothesis bounds {', '.join(unbounded)}"] if unbounded else []
    remarks = [*question.remarks, *remarks, *legend(text(whole))]
    links = [LinkQuestion(text(x), where) for x in stated.claim]
    return Chain(text(whole), where, links, remarks, asides)


def _bound(display: Display) -> Chain:
    """It is shown as the whole statement that `decide` reads."""
    line, asides = line_and_asides(display.text)
    claim, where = f"${line}$", (*display.where, *display.context.assumed)
    uniform, let = tuple(display.uniform), dict(display.context.notation)
    read = " ".join(str(unproved(claim, where, uniform, let)).split())
    return Chain(read, (), [LinkQuestion(claim, where, True, uniform, (*let.items(),))], [], asides)


def _refuse_surprises(source: Source, named: Collection[str]) -> None:
    """What the grammar reads in one way, and a paper may well mean in another."""
    tokens = scan(source, (), {})
    if any(x == "E" and x.type != "CONSTANT" for x in tokens):
        raise InputError("E may be a variable or Euler's number; name it, as in: let err = E")
    if sum(x.type == "IMPLIES" for x in tokens) > 1:
        raise InputError("a chain of implications is not read; split the display")
    uses = {(str(x), source.text.startswith(r"\mathit", x.start_pos)) for x in tokens}
    if clashes := [name for name in named if {(name, True), (name, False)} <= uses]:
        raise InputError(f"the display has a {clashes[0]} of its own; choose another name in let")


def _connected(terms: list[Term], relations: list[Term]) -> frozenset[str]:
    """The variables of the terms, and those that a series of relations ties to them."""
    names = names_in(*terms)
    while more := names_in(*(x for x in relations if names_in(x) & names)) - names:
        names |= more
    return names


def _renamed(latex: str, notation: Mapping[str, str]) -> str:
    r"""With its name in place of each symbol, such as L(Q) or \|w\|, that a `let` has named."""
    for name, symbol in sorted(notation.items(), key=lambda pair: -len(pair[1])):
        words = [x.text for x in tokenised(symbol) if not _SIZE.fullmatch(x.text)]
        outside = symbol
        while outside != (fewer := re.sub(r"[([{][^()[\]{}]*[)\]}]|\\?\|.*\|", "", outside)):
            outside = fewer
        if not words or re.search(r"[-+*/=<>]|\\(?:cdot|times|sum|ln|log|exp)", outside):
            raise InputError(f"let names one symbol, and {symbol[:60]} is a formula; use assume")
        parts = [re.escape(x) + ("(?![A-Za-z])" if x[1:].isalpha() else "") for x in words]
        size = f"(?:{_SIZE.pattern})*"
        pattern = re.compile(rf"(?P<symbol>{size}{size.join(parts)})|{_WORDS}")
        indices = " ".join(re.findall(r"\\sum[^_]*_\{([^=}]*)", latex))
        new = pattern.sub(partial(_name_or_word, name), latex)
        if new != latex and (moving := {x.text for x in tokenised(indices)} & {*words}):
            raise InputError(f"{symbol} changes with {min(moving)}, and sequences are not read")
        latex = new
    return latex


def _name_or_word(name: str, found: re.Match[str]) -> str:
    return rf" \mathit{{{name}}}" if found["symbol"] else found[0]
