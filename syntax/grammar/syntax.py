"""The grammar, one for all notations. It gives a text its shape, and says nothing of meaning."""

from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, Tree, UnexpectedToken

from pacmargin.syntax.grammar.scanning import span
from pacmargin.syntax.grammar.source import Source

Parsed: TypeAlias = Any  # a Tree, or a Token for a number or a name

# Where the parser could go on or stop, it goes on: so a series takes all the product after it.
GRAMMAR = """
?start: statement
    | FOR items (COLON | IMPLIES) statement -> quantified
    | FOR items                             -> scope
?statement: items
    | items IMPLIES statement               -> implication
    | items (FOR items)+                    -> restriction

?items: relation (COMMA relation)*
?relation: infix (RELATION infix)*
?infix: sum (INFIX sum)?
?sum: product (SIGN product)*
?product: signed (TIMES signed)*
?signed: SIGN signed | run
?run: factor+

?factor: postfix
    | postfix POWER exponent                -> power
    | FUNCTION script* factor               -> applied
    | SUM script* product                   -> series
    | INTEGRAL script* sum? DIFFERENTIAL NAME -> integral
?exponent: factor
    | SIGN exponent                         -> signed
?postfix: atom
    | postfix BANG                          -> factorial
?atom: argument
    | PAIR argument argument                -> pair
    | ROOT argument                         -> root
    | INDEXED_ROOT argument argument        -> root
?argument: NUMBER | NAME | CONSTANT
    | OPEN items CLOSE                      -> group
script: (POWER | UNDER) (argument | SIGN)

%declare NUMBER NAME CONSTANT FUNCTION SUM PAIR ROOT INDEXED_ROOT OPEN CLOSE SIGN TIMES POWER UNDER
%declare BANG RELATION INFIX COMMA IMPLIES FOR COLON INTEGRAL DIFFERENTIAL
"""


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", maybe_placeholders=False)


def parse(source: Source, tokens: list[Token]) -> Parsed:
    parser, last = _parser().parse_interactive(""), Token("", "")
    try:
        for token in [*tokens, Token("$END", "")]:
            tree, last = parser.feed_token(token), token
        return tree
    except UnexpectedToken:
        start, end = span(token)
    if last.type == "FUNCTION":
        raise source.error(f"{last} is a function: write {last}(...)")
    if token.type == "$END":
        raise source.error("it ends too soon; check its brackets and operators")
    raise source.error(f"{source.text[start:end][:40]!r} is out of place at character {start + 1}")


def kind(node: Parsed) -> str:
    """The rule of a tree, in lower case, or the type of a token, in capitals."""
    return str(node.data if isinstance(node, Tree) else node.type)


def first_token(node: Parsed) -> Token:
    while isinstance(node, Tree):
        node = node.children[0]
    return node  # type: ignore[no-any-return]


def last_token(node: Parsed) -> Token:
    while isinstance(node, Tree):
        node = node.children[-1]
    return node  # type: ignore[no-any-return]


def place(node: Parsed) -> int:
    return span(first_token(node))[0]


def brackets(node: Parsed) -> str:
    """The two brackets of a group, and nothing for any other node."""
    return f"{node.children[0]}{node.children[-1]}" if kind(node) == "group" else ""


def unbracketed(node: Parsed) -> Parsed:
    while brackets(node) in ("()", "[]", "{}", "\\{\\}") and len(node.children) == 3:
        node = node.children[1]
    return node


def separators(node: Parsed, rule: str) -> list[Token]:
    """The commas of a list or the signs of a chain, if the node is made by that rule."""
    return list(node.children[1::2]) if kind(node) == rule else []


def members(node: Parsed) -> list[Parsed]:
    """What the commas of a list part."""
    return list(node.children[::2]) if kind(node) == "items" else [node]
