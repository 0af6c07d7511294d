"""Expressions and conditions as users give them: as text, as SymPy trees or as numbers.

Every variable becomes a plain real one. What a symbol assumed is kept by `assumed_conditions`.
"""

import re
from collections.abc import Iterable

import sympy
from sympy import Basic, Expr, S, Symbol

from pacmargin.kernel.primitives import BINDERS, GEOMETRY, MEASURES, RELATIONS
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import FALSE, Term, number, operands, subterms
from pacmargin.runtime.errors import InputError
from pacmargin.theory import functions, parser
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.numbers import exact_number, refuse_huge_constants, shortened
from pacmargin.theory.printing import text

MAX_NODES = 20_000
_SIGNS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}


def parse_expression(source: object) -> Expr:
    """The unevaluated SymPy tree of a text, a SymPy expression or a number."""
    if isinstance(source, str):
        return to_sympy(parser.expression(source))
    term = (
        _plain(source) if isinstance(source, Basic) else number(exact_number(source, "expression"))
    )
    if term.sort != REAL:
        raise InputError(f"{shortened(source)} is no expression")
    return to_sympy(term)


def parse_condition(source: object) -> Basic:
    """The same for a relation, a chain such as `0 < p < 1`, or `integer(n)`."""
    return to_sympy(_condition(source))


def _condition(source: object) -> Term:
    if isinstance(source, str):
        return parser.condition(source)
    if not isinstance(source, Basic | bool):
        raise InputError(f"condition {shortened(source)} must be a text or a SymPy relation")
    term = _plain(S(source))
    if any(x.op not in (*RELATIONS, "integer") and x is not FALSE for x in operands("and", term)):
        raise InputError(f"condition {shortened(source)} must be a relation, an And or integer(n)")
    return term


def _plain(tree: Basic) -> Term:
    level, size = [tree], 0
    for _ in range(parser.MAX_NESTING + 1):
        level = [part for node in level for part in node.args]
        if (size := size + len(level)) > MAX_NODES:
            raise InputError(f"the expression has more than {MAX_NODES:,} parts, the limit")
    if level:
        raise InputError(f"the expression is nested more than {parser.MAX_NESTING} deep, the limit")
    _check_names(tree.free_symbols)
    term = to_term(tree, ranges=False)
    for part in subterms(term):
        if part.op in ("infinity", "apply", *BINDERS, *MEASURES, *GEOMETRY):
            raise InputError(f"{shortened(text(part))} is no finite real expression")
    refuse_huge_constants(term)
    return term


def _check_names(symbols: Iterable[Basic]) -> None:
    seen = set()
    for symbol in symbols:
        name = getattr(symbol, "name", "")
        if not name.isidentifier() or name in parser.CONSTANTS:
            raise InputError(f"symbol {shortened(symbol)} needs a plain name other than pi and E")
        if name in seen:
            raise InputError(f"two different symbols are named {name}; use one for each name")
        seen.add(name)


def assumed_conditions(*sources: object) -> list[Basic]:
    """What the symbols of SymPy inputs assume, as conditions on plain symbols.

    SymPy may already have used these assumptions, so they belong to a claim's hypotheses.
    """
    symbols = {x for source in sources if isinstance(source, Basic) for x in source.free_symbols}
    _check_names(symbols)
    conditions = []
    for symbol in sorted(symbols, key=str):
        plain = Symbol(symbol.name, real=True)
        held = [name for name in ("integer", *_SIGNS) if symbol.assumptions0.get(name)]
        understood = Symbol("x", real=True, **dict.fromkeys(held, True)).assumptions0
        if not symbol.assumptions0.items() <= understood.items():
            raise InputError(f"symbol {symbol} may assume only a sign, real and integer")
        if "integer" in held:
            conditions.append(functions.integer(plain, evaluate=False))
        signs = [_SIGNS[name](plain, 0, evaluate=False) for name in held if name != "integer"]
        conditions += [sympy.Eq(plain, 0, evaluate=False)] if symbol.is_zero else signs[:1]
    return conditions


def listed(where: object) -> list[object]:
    """The hypotheses, given as none, one or several."""
    if where is None or isinstance(where, str | Basic | bool):
        return [] if where is None else [where]
    if not isinstance(where, Iterable) or isinstance(where, bytes | dict):
        raise InputError(f"where is {shortened(where)}; expected a list of conditions")
    return list(where)


def claim_texts(claim: object, where: object) -> tuple[str, list[str]]:
    """The claim and its hypotheses as text, with what the symbols of SymPy inputs assume added."""
    sources = [claim, *listed(where)]
    texts = []
    for source in (*sources, *assumed_conditions(*sources)):
        term = _condition(source)
        # Python allows a·b as a name, which would read back as a product.
        if odd := [x.name for x in term.free if not re.fullmatch(r"\w+", x.name)]:
            raise InputError(f"symbol {shortened(min(odd))} needs a name of letters, digits and _")
        texts.append(" ".join(source.split()) if isinstance(source, str) else text(term))
    if re.search(r"\binteger\s*\(", texts[0]):
        raise InputError(
            f"the claim is {shortened(texts[0])}; integer(...) can only be a hypothesis"
        )
    return texts[0], list(dict.fromkeys(texts[1:]))
