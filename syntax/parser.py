"""Reads plain text, as the search writes it and files store it. What users type is for `grammar`.

It never runs or simplifies anything, so x/x keeps its pole. Every variable is real.
"""

import ast
import math
import re
from collections.abc import Callable
from functools import lru_cache

from pacmargin.kernel.forms import binder
from pacmargin.kernel.primitives import FORMS, FUNCTIONS
from pacmargin.kernel.sorts import INTEGER
from pacmargin.kernel.terms import INFINITY, TRUE, Term, call, joined, number, substitute, variable
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.definitions import DEFINITIONS, apply, parameters
from pacmargin.syntax.numbers import NUMBER, exact_number, refuse_huge_constants, shortened
from pacmargin.syntax.refusals import OverLimit

MAX_LENGTH = 4_000
MAX_NESTING = 50
MAX_TOTAL_DIGITS = 500_000

CONSTANTS = {"pi": call("pi"), "E": call("exp", 1)}
# No variable may have one of these names. Any other name is a function only where it is applied.
RESERVED = {"log", "ln", "exp", "sqrt", "abs", "min", "max", "erf", "erfc", "Phi", "Phibar", "kl"}
RESERVED |= {"kl_inv", "kl_inv_lower", "kl_plus", "log_plus"}
BUILT_IN = {name for name in FUNCTIONS if FUNCTIONS[name].enclose} - {"pi"}
BUILT_IN |= {"sqrt", "min", "max", "sum", "integer", "O"}
ENDS = {"sum": 2, "integrate": 2, "limit": 1, "eventually": 1}  # how many follow a bound variable
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*"})
_TOKEN = re.compile(rf"({NUMBER}|[^\W\d]\w*|∞)|(\*\*|[<>=!]=|[-+*/^(),<>=])|(\S)")
_SPELLINGS = {"^": "**", "=": "==", "and": "and", "or": "or"}
_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep, the limit"
_MALFORMED = "check its brackets and operators, and write 2*x for 2x"


@lru_cache(maxsize=4_000)
def expression(text: str) -> Term:
    reader = _PlainText(text)
    term = reader.expression(reader.root, 0)
    refuse_huge_constants(term)
    return term


@lru_cache(maxsize=1_000)
def condition(text: str) -> Term:
    """A relation, a chain such as `0 < p < 1`, `integer(n)`, or several joined by `and`."""
    reader = _PlainText(text)
    term = joined("and", reader.conditions(reader.root))
    refuse_huge_constants(term)
    return term


def reads_as(read: Callable[[str], Term], text: str, term: Term) -> bool:
    """Whether `expression` or `condition` reads the text as this term."""
    try:
        return read(text) is term
    except InputError:
        return False


def divided(top: Term, divisor: Term) -> list[Term]:
    """The factors of a quotient. That of two integers is one number."""
    if all(x.op == "number" and x.label.denominator == 1 for x in (top, divisor)) and divisor.label:
        return [number(top.label / divisor.label)]
    return [top, divisor**-1]


def functions() -> set[str]:
    """The names that may be applied. They are looked up each time, as a definition may be new."""
    return {*BUILT_IN, *DEFINITIONS}


def called(name: str, arguments: list[Term], error: Callable[[str], InputError]) -> Term:
    if name in ("min", "max"):
        if len(arguments) < 2:
            raise error(f"{name} takes 2 or more argument(s), not {len(arguments)}")
    elif len(arguments) != (wanted := 1 if name in ("sqrt", "O") else len(parameters(name))):
        raise error(f"{name} takes {wanted} argument(s), not {len(arguments)}")
    return apply("big_o" if name == "O" else name, *arguments)


def form(op: str, body: Term, x: Term, ends: list[Term], allowed: list[Term]) -> Term:
    """A sum, an integral, an extremum or a limit over x."""
    if op == "sum":
        index = variable(x.name, INTEGER)
        return call(op, *ends, call("lambda", index, substitute(body, {x: index})))
    if op == "integrate":
        return call(op, call("lambda", x, body), *ends)
    return binder(op, x, body, joined("and", allowed), *ends)


def refuse_long(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise OverLimit(f"the text has {len(text):,} characters; the limit is {MAX_LENGTH:,}")


class _PlainText:
    """Builds a term from text. Python sees only operators and placeholders, never the words."""

    def __init__(self, text: str) -> None:
        refuse_long(text)
        self.text = text
        self.digits = 0.0
        self.words: dict[str, str] = {}
        tokens = []
        for word, operator, stray in _TOKEN.findall(text.translate(_TYPOGRAPHY)):
            if stray:
                raise self.error(f"the character {stray!r} is not allowed")
            if operator or word in _SPELLINGS:
                tokens.append(_SPELLINGS.get(operator or word, operator))
            else:
                tokens.append(f"w{len(self.words)}")
                self.words[tokens[-1]] = word
        try:
            self.root = ast.parse(" ".join(tokens), mode="eval").body
        except (RecursionError, MemoryError, SyntaxError) as error:
            is_deep = not isinstance(error, SyntaxError) or "too many" in error.msg
            raise self.error(_TOO_DEEP if is_deep else _MALFORMED) from None

    def error(self, problem: str) -> InputError:
        return InputError(f"cannot read {shortened(self.text)}: {problem}")

    def conditions(self, node: ast.expr) -> list[Term]:
        match node:
            case ast.BoolOp(op=ast.And(), values=values):
                return [part for value in values for part in self.conditions(value)]
            case ast.BoolOp(op=ast.Or(), values=values):
                return [call("or", *(joined("and", self.conditions(x)) for x in values))]
            case ast.Compare(left=left, ops=operators, comparators=others):
                sides = [self.expression(side, 1) for side in (left, *others)]
                return [
                    call(_RELATIONS[type(operator)], *sides[i : i + 2])
                    for i, operator in enumerate(operators)
                ]
            case ast.Call(func=ast.Name(id=key), args=parts, keywords=[]):
                if self.words[key] == "eventually":
                    return [self.form("eventually", parts, 1)]
                if self.words[key] == "integer" and len(parts) == 1:
                    return [call("integer", self.expression(parts[0], 1))]
        raise self.error("expected a relation such as x > 0, or integer(n)")

    def expression(self, node: ast.expr, depth: int) -> Term:
        if depth > MAX_NESTING:
            raise self.error(_TOO_DEEP)
        match node:
            case ast.Name(id=key):
                return self.word(self.words[key])
            case ast.UnaryOp(op=sign, operand=operand):
                inner = self.expression(operand, depth + 1)
                return -inner if isinstance(sign, ast.USub) else inner
            case ast.BinOp(op=ast.Pow(), left=base, right=power):
                return self.expression(base, depth + 1) ** self.expression(power, depth + 1)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = self.run(node, ast.Add, ast.Sub, depth)
                return call("add", *(-term if minus else term for minus, term in terms))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                factors: list[Term] = []
                for divides, factor in self.run(node, ast.Mult, ast.Div, depth):
                    factors += divided(factors.pop(), factor) if divides else [factor]
                return joined("mul", factors)
            case ast.Call(func=ast.Name(id=key), args=arguments, keywords=[]):
                return self.call(self.words[key], arguments, depth)
            case ast.Compare() | ast.BoolOp():
                raise self.error("expected an expression, not a relation")
        raise self.error("only numbers, names, + - * / ** ^ and function calls are allowed")

    def run(
        self, node: ast.expr, plain: type, inverse: type, depth: int
    ) -> list[tuple[bool, Term]]:
        """The operands of a - b + c or a / b * c, each with whether it is inverted."""
        operands = []
        while isinstance(node, ast.BinOp) and type(node.op) in (plain, inverse):
            operands.append((type(node.op) is inverse, node.right))
            node = node.left
        operands.append((False, node))
        return [(flag, self.expression(item, depth + 1)) for flag, item in reversed(operands)]

    def word(self, word: str) -> Term:
        if re.fullmatch(NUMBER, word):
            value = exact_number(word, "number")
            self.digits += math.log10(max(value.as_integer_ratio()))
            if self.digits > MAX_TOTAL_DIGITS:
                raise self.error(f"its numbers have over {MAX_TOTAL_DIGITS:,} digits, the limit")
            return number(value)
        if word == "∞":
            return INFINITY
        if not word.isidentifier():
            raise self.error(f"{word!r} is neither a number nor a name")
        if word in RESERVED:
            raise self.error(f"{word} is a function: write {word}(...)")
        return CONSTANTS[word] if word in CONSTANTS else variable(word)

    def call(self, name: str, arguments: list[ast.expr], depth: int) -> Term:
        if re.fullmatch(NUMBER, name):
            raise self.error(f"write {name}*(...) for a product")
        if name in (*FORMS, "sum") and name != "eventually":
            return self.form(name, arguments, depth)
        if name not in (known := functions() - {"integer"} | {"ln"}):
            raise unknown_name("function", name[:60], known)
        parts = [self.expression(item, depth + 1) for item in arguments]
        return called("log" if name == "ln" else name, parts, self.error)

    def form(self, name: str, nodes: list[ast.expr], depth: int) -> Term:
        """Its body, its variable, its ends, and the condition on the variable if there is one."""
        count, may_have_condition = 2 + ENDS.get(name, 0), name not in ("sum", "integrate")
        x, *ends = [self.expression(node, depth + 1) for node in nodes[1:count]] or [TRUE]
        if x.op != "variable" or not count <= len(nodes) <= count + may_have_condition:
            raise self.error(f"write {name}(term, x, ...)")
        allowed = [part for node in nodes[count:] for part in self.conditions(node)]
        if name == "eventually":
            return form(name, joined("and", self.conditions(nodes[0])), x, ends, allowed)
        return form(name, self.expression(nodes[0], depth + 1), x, ends, allowed)
