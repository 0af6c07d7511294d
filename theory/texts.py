"""A claim as text that the parser reads back to the same meaning and the same domain."""

import re
from collections.abc import Iterable

from flint import fmpz
from sympy import And, Basic, S

from pacmargin.runtime.errors import InputError
from pacmargin.theory.numbers import shortened
from pacmargin.theory.parser import assumed_conditions, parse_condition

_NAMES = {"Abs": "abs", "Min": "min", "Max": "max", "Pi": "pi", "Exp1": "E"}


def listed(where: object) -> list[object]:
    """The hypotheses, given as none, one or several."""
    if where is None or isinstance(where, str | Basic | bool):
        return [] if where is None else [where]
    if not isinstance(where, Iterable) or isinstance(where, bytes | dict):
        raise InputError(f"where is {shortened(where)}; expected a list of conditions")
    return list(where)


def claim_texts(claim: object, where: object) -> tuple[str, list[str]]:
    """The claim and its hypotheses, with what the symbols of SymPy inputs assume added."""
    sources = [claim, *listed(where)]
    texts = []
    for source in (*sources, *assumed_conditions(*sources)):
        tree = parse_condition(source)
        texts.append(" ".join(source.split()) if isinstance(source, str) else _condition(tree))
    if re.search(r"\binteger\s*\(", texts[0]):
        raise InputError(
            f"the claim is {shortened(texts[0])}; integer(...) can only be a hypothesis"
        )
    return texts[0], list(dict.fromkeys(texts[1:]))


def _condition(tree: Basic) -> str:
    if tree in (S.true, S.false):
        return "0 == 0" if tree else "0 == 1"
    if isinstance(tree, And):
        return " and ".join(_condition(part) for part in tree.args)
    if tree.is_Relational:
        return f"{_expression(tree.lhs)} {tree.rel_op} {_expression(tree.rhs)}"
    return _expression(tree)


def _expression(tree: Basic) -> str:
    # SymPy's own printer evaluates parts of a tree, which can hide where it is undefined.
    if tree.is_Symbol:
        if not re.fullmatch(r"\w+", tree.name):  # Python allows a·b, which reads back as a product
            raise InputError(f"symbol {shortened(tree)} needs a name of letters, digits and _")
        return str(tree.name)
    if tree.is_Rational:
        return str(fmpz(tree.p)) + (f"/{fmpz(tree.q)}" if tree.q > 1 else "")
    if tree.is_Add:
        return " + ".join(_expression(term) for term in tree.args)
    if tree.is_Mul or tree.is_Pow:
        return ("*" if tree.is_Mul else "**").join(_operand(part, tree) for part in tree.args)
    name = _NAMES.get(tree.func.__name__, tree.func.__name__)
    return f"{name}({', '.join(_condition(part) for part in tree.args)})" if tree.args else name


def _operand(tree: Basic, parent: Basic) -> str:
    simple_number = tree.is_Integer and tree >= 0
    loose = tree.is_Add or tree.is_Mul or (tree.is_Pow and parent.is_Pow)
    bracket = loose or (tree.is_Rational and not simple_number)
    return f"({_expression(tree)})" if bracket else _expression(tree)
