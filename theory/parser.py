"""Reads expressions and conditions by a whitelist, and never runs or simplifies them.

The trees are unevaluated, so x/x and exp(log(x)) keep the domain that was typed. Every variable
is `Symbol(name, real=True)`. What a SymPy input's symbols assumed is kept by `assumed_conditions`.
"""

import ast
import math
import re
from collections.abc import Callable
from typing import Any

import sympy
from sympy import Add, And, Basic, Expr, Mul, Pow, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.theory import functions
from pacmargin.theory.numbers import NUMBER, exact_number, refuse_huge_constants, shortened

__all__ = ["assumed_conditions", "exact_number", "parse_condition", "parse_expression"]

MAX_LENGTH = 4_000
MAX_NESTING = 50
MAX_NODES = 20_000
MAX_TOTAL_DIGITS = 500_000

_ANY = range(2, MAX_LENGTH)
_FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "log": (sympy.log, range(1, 2)),
    "ln": (sympy.log, range(1, 2)),
    "exp": (sympy.exp, range(1, 2)),
    "sqrt": (sympy.sqrt, range(1, 2)),
    "abs": (sympy.Abs, range(1, 2)),
    "min": (sympy.Min, _ANY),
    "max": (sympy.Max, _ANY),
    "erf": (sympy.erf, range(1, 2)),
    "erfc": (sympy.erfc, range(1, 2)),
    "Phi": (functions.Phi, range(1, 2)),
    "Phibar": (functions.Phibar, range(1, 2)),
    "kl": (functions.kl, range(2, 3)),
    "kl_inv": (functions.kl_inv, range(2, 3)),
    "kl_inv_lower": (functions.kl_inv_lower, range(2, 3)),
    "kl_plus": (functions.kl_plus, range(2, 3)),
    "log_plus": (functions.log_plus, range(1, 2)),
    "xi": (functions.xi, range(1, 2)),
}
_CONSTANTS = {"pi": S.Pi, "E": S.Exp1}
_RELATIONS = {
    ast.Lt: sympy.Lt,
    ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt,
    ast.GtE: sympy.Ge,
    ast.Eq: sympy.Eq,
    ast.NotEq: sympy.Ne,
}
_ASSUMPTIONS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}
_TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*"})
_TOKEN = re.compile(rf"({NUMBER}|[^\W\d]\w*)|(\*\*|[<>=!]=|[-+*/^(),<>=])|(\S)")
_SPELLINGS = {"^": "**", "=": "==", "and": "and"}


def parse_expression(source: object) -> Expr:
    """The unevaluated tree of a text, a SymPy expression or a number."""
    if isinstance(source, str):
        reader = _Reader(source)
        tree = reader.expression(reader.root, 0)
    elif isinstance(source, Basic):
        tree = _Copier().expression(source, 0)
    else:
        tree = _rational(source, "expression")
    refuse_huge_constants(tree)
    return tree


def parse_condition(source: object) -> Boolean:
    """The unevaluated tree of a relation, a chain such as `0 < p < 1`, or `integer(n)`."""
    if isinstance(source, str):
        reader = _Reader(source)
        parts = reader.conditions(reader.root)
    elif isinstance(source, Basic | bool):
        parts = _Copier().conditions(S(source), 0)
    else:
        raise InputError(f"condition {shortened(source)} must be a text or a SymPy relation")
    for part in parts:
        refuse_huge_constants(part)
    return _conjunction(parts)


def assumed_conditions(*sources: object) -> list[Boolean]:
    """What the symbols of SymPy inputs assume, as conditions on the parser's plain symbols.

    SymPy may already have used these assumptions, so they belong to a claim's hypotheses.
    """
    copier = _Copier()
    conditions = []
    trees = [source for source in sources if isinstance(source, Basic)]
    for symbol in sorted({s for tree in trees for s in tree.free_symbols}, key=str):
        plain = copier.symbol(symbol)
        held = [name for name in ("integer", *_ASSUMPTIONS) if symbol.assumptions0.get(name)]
        understood = Symbol("x", real=True, **dict.fromkeys(held, True)).assumptions0
        if not symbol.assumptions0.items() <= understood.items():
            raise InputError(f"symbol {symbol} may assume only a sign, real and integer")
        if "integer" in held:
            conditions.append(functions.integer(plain, evaluate=False))
        signs = [_ASSUMPTIONS[name](plain, 0, evaluate=False) for name in held if name != "integer"]
        conditions += [sympy.Eq(plain, 0, evaluate=False)] if symbol.is_zero else signs[:1]
    return conditions


def _conjunction(parts: list[Boolean]) -> Boolean:
    # And(...) itself would reorder, canonicalise and so evaluate its relations.
    return parts[0] if len(parts) == 1 else And._from_args(tuple(parts))


def _rational(value: object, name: str) -> Expr:
    return Rational(*exact_number(value, name).as_integer_ratio())


def _negative(term: Expr) -> Expr:
    return -term if term.is_Rational else Mul(S.NegativeOne, term, evaluate=False)


def _limit_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"the expression is nested more than {MAX_NESTING} deep, the limit")


class _Reader:
    """Builds a tree from text. Python sees only operators and placeholders, never the words."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"the text has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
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
        except (RecursionError, MemoryError):
            raise self.error(f"it is nested more than {MAX_NESTING} deep, the limit") from None
        except SyntaxError as error:
            if "too many" in error.msg:
                raise self.error(f"it is nested more than {MAX_NESTING} deep, the limit") from None
            raise self.error("check its brackets and operators, and write 2*x for 2x") from None

    def error(self, problem: str) -> InputError:
        return InputError(f"cannot read {shortened(self.text)}: {problem}")

    def conditions(self, node: ast.expr) -> list[Boolean]:
        match node:
            case ast.BoolOp(op=ast.And(), values=values):
                return [part for value in values for part in self.conditions(value)]
            case ast.Compare(left=left, ops=operators, comparators=others):
                sides = [self.expression(side, 1) for side in (left, *others)]
                return [
                    _RELATIONS[type(operator)](*sides[i : i + 2], evaluate=False)
                    for i, operator in enumerate(operators)
                ]
            case ast.Call(func=ast.Name(id=key), args=[argument], keywords=[]):
                if self.words[key] == "integer":
                    return [functions.integer(self.expression(argument, 1), evaluate=False)]
        raise self.error("expected a relation such as x > 0, or integer(n)")

    def expression(self, node: ast.expr, depth: int) -> Expr:
        _limit_nesting(depth)
        match node:
            case ast.Name(id=key):
                return self.word(self.words[key])
            case ast.UnaryOp(op=sign, operand=operand):
                inner = self.expression(operand, depth + 1)
                return _negative(inner) if isinstance(sign, ast.USub) else inner
            case ast.BinOp(op=ast.Pow(), left=base, right=power):
                return Pow(*(self.expression(n, depth + 1) for n in (base, power)), evaluate=False)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = self.run(node, ast.Add, ast.Sub, depth)
                return Add(*(_negative(t) if minus else t for minus, t in terms), evaluate=False)
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self.product(self.run(node, ast.Mult, ast.Div, depth))
            case ast.Call(func=ast.Name(id=key), args=arguments, keywords=[]):
                return self.call(self.words[key], arguments, depth)
            case ast.Compare() | ast.BoolOp():
                raise self.error("expected an expression, not a relation")
        raise self.error("only numbers, names, + - * / ** ^ and function calls are allowed")

    def run(self, node: ast.expr, plain: type, inverse: type, depth: int) -> list[tuple[bool, Any]]:
        """The operands of a - b + c or a / b * c, each with whether it is inverted."""
        operands = []
        while isinstance(node, ast.BinOp) and type(node.op) in (plain, inverse):
            operands.append((type(node.op) is inverse, node.right))
            node = node.left
        operands.append((False, node))
        return [(flag, self.expression(item, depth + 1)) for flag, item in reversed(operands)]

    def product(self, operands: list[tuple[bool, Expr]]) -> Expr:
        factors: list[Expr] = []
        for divides, operand in operands:
            if divides and operand.is_Integer and operand != 0 and factors[-1].is_Integer:
                factors[-1] /= operand
            else:
                factors.append(Pow(operand, -1, evaluate=False) if divides else operand)
        return Mul(*factors, evaluate=False)

    def word(self, word: str) -> Expr:
        if re.fullmatch(NUMBER, word):
            number = _rational(word, "number")
            self.digits += math.log10(max(number.p, number.q))
            if self.digits > MAX_TOTAL_DIGITS:
                raise self.error(f"its numbers have over {MAX_TOTAL_DIGITS:,} digits, the limit")
            return number
        if not word.isidentifier():
            raise self.error(f"{word!r} is neither a number nor a name")
        if word in _FUNCTIONS and word != "xi":
            raise self.error(f"{word} is a function: write {word}(...)")
        return _CONSTANTS[word] if word in _CONSTANTS else Symbol(word, real=True)

    def call(self, name: str, arguments: list[ast.expr], depth: int) -> Expr:
        if re.fullmatch(NUMBER, name):
            raise self.error(f"write {name}*(...) for a product")
        if name not in _FUNCTIONS:
            raise unknown_name("function", name[:60], _FUNCTIONS)
        function, counts = _FUNCTIONS[name]
        if len(arguments) not in counts:
            wanted = "2 or more" if counts is _ANY else counts[0]
            raise self.error(f"{name} takes {wanted} argument(s), not {len(arguments)}")
        return _apply(function, [self.expression(item, depth + 1) for item in arguments])


def _apply(function: Any, arguments: list[Basic]) -> Expr:
    if function in (sympy.Min, sympy.Max):
        # Even with evaluate=False their constructor sorts the arguments, by evaluating them.
        extremum = Expr.__new__(function, *arguments)
        extremum._argset = frozenset(arguments)
        return extremum
    return function(*arguments, evaluate=False)


class _Copier:
    """Rebuilds a SymPy tree from the same whitelist, with plain symbols and exact numbers."""

    def __init__(self) -> None:
        self.symbols: dict[str, Basic] = {}
        self.nodes = 0

    def symbol(self, symbol: Basic) -> Symbol:
        if not symbol.is_Symbol or not symbol.name.isidentifier() or symbol.name in _CONSTANTS:
            raise InputError(f"symbol {shortened(symbol)} needs a plain name other than pi and E")
        if self.symbols.setdefault(symbol.name, symbol) != symbol:
            raise InputError(
                f"two different symbols are named {symbol.name}; use one for each name"
            )
        return Symbol(symbol.name, real=True)

    def conditions(self, tree: Basic, depth: int) -> list[Boolean]:
        if tree in (S.true, S.false):
            return [tree]
        if isinstance(tree, And):
            return [part for item in tree.args for part in self.conditions(item, depth + 1)]
        if tree.func in (*_RELATIONS.values(), functions.integer):
            return [_apply(tree.func, [self.expression(side, depth + 1) for side in tree.args])]
        raise InputError(f"condition {shortened(tree)} must be a relation, an And or integer(n)")

    def expression(self, tree: Basic, depth: int) -> Expr:
        _limit_nesting(depth)
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise InputError(f"the expression has more than {MAX_NODES:,} parts, the limit")
        if tree.is_Symbol:
            return self.symbol(tree)
        if tree.is_Rational or tree in _CONSTANTS.values():
            return tree
        if tree.is_Float:
            return _rational(tree, "number")
        if isinstance(tree, functions.indicator):
            return _apply(tree.func, [_conjunction(self.conditions(tree.args[0], depth + 1))])
        known = (
            Add,
            Mul,
            Pow,
            sympy.floor,
            sympy.ceiling,
            *(function for function, _ in _FUNCTIONS.values()),
        )
        if tree.func not in known and not isinstance(tree, functions.RealFunction):
            raise unknown_name("function or constant", tree.func.__name__, _FUNCTIONS)
        if tree.func is sympy.log and len(tree.args) > 1:
            raise InputError("log takes 1 argument: write log(x)/log(b) for another base")
        return _apply(tree.func, [self.expression(item, depth + 1) for item in tree.args])
