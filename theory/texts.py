"""Expressions and conditions as users give them: as text, as SymPy trees or as numbers.

Every variable becomes a plain real one. What a symbol assumed is kept by `assumed_conditions`.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, S, Symbol

from pacmargin.kernel.primitives import BINDERS, GEOMETRY, MEASURES, RELATIONS
from pacmargin.kernel.sorts import REAL, TRUTH
from pacmargin.kernel.terms import Term, call, joined, number, operands, subterms
from pacmargin.runtime.errors import InputError
from pacmargin.syntax import parser
from pacmargin.syntax.numbers import exact_number, refuse_huge_constants, shortened
from pacmargin.syntax.printing import text
from pacmargin.syntax.refusals import OverLimit
from pacmargin.syntax.variables import names_in
from pacmargin.theory import functions
from pacmargin.theory.conversion import to_sympy, to_term

MAX_NODES = 20_000
_SIGNS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}


class Asked(NamedTuple):
    """A claim and its hypotheses in plain text, with the grammar's remarks, doubts and sets."""

    claim: str
    where: list[str]
    remarks: list[str]
    doubts: dict[str, list[str]]
    sets: list[str]


def parse_expression(source: object, variables: Collection[str] = ()) -> Expr:
    r"""Read an expression, without running or simplifying anything.

    Parameters
    ----------
    source : str, SymPy expression or number
        A text may be in LaTeX, Unicode or plain notation. Its decimals are exact.
    variables : collection of str, optional
        Names that are variables for certain, even `e` or `π`, or a word such as `KL` in LaTeX.

    Returns
    -------
    sympy.Expr
        The unevaluated tree, in real symbols. So `x/x` keeps its pole.

    Raises
    ------
    InputError
        If the text has no reading, or two. The message then gives both.

    Examples
    --------
    >>> parse_expression(r"\frac{\lambda^2}{8} + pe^{t}").doit()
    lambda**2/8 + p*exp(t)
    >>> parse_expression("2√x + |y|²").doit()
    2*sqrt(x) + y**2
    """
    if isinstance(source, str):
        from pacmargin.syntax import grammar  # slow to load, and an id does not need it

        return to_sympy(grammar.read_expression(source, variables))
    term = (
        _plain(source) if isinstance(source, Basic) else number(exact_number(source, "expression"))
    )
    if term.sort != REAL:
        raise InputError(f"{shortened(source)} is no expression")
    return to_sympy(term)


def _written(source: object, condition: Term) -> str:
    if not isinstance(source, str):
        return text(condition)
    is_plain = parser.reads_as(parser.condition, source, condition)
    return " ".join(source.split()) if is_plain else text(condition)


def _condition(source: object) -> Term:
    if not isinstance(source, Basic | bool):
        raise InputError(f"condition {shortened(source)} must be a text or a SymPy relation")
    term = _plain(S(source))
    if (
        any(
            x.sort == TRUTH and x.op not in (*RELATIONS, "integer", "and", "or")
            for x in subterms(term)
        )
        or term.sort != TRUTH
    ):
        raise InputError(
            f"condition {shortened(source)} must be a relation, an And, an Or or integer(n)"
        )
    # Python allows a·b as a name, which would read back as a product.
    if odd := [x.name for x in term.free if not re.fullmatch(r"\w+", x.name)]:
        raise InputError(f"symbol {shortened(min(odd))} needs a name of letters, digits and _")
    return term


def _plain(tree: Basic) -> Term:
    level, size = [tree], 0
    for _ in range(parser.MAX_NESTING + 1):
        level = [part for node in level for part in node.args]
        if (size := size + len(level)) > MAX_NODES:
            raise OverLimit(f"the expression has more than {MAX_NODES:,} parts, the limit")
    if level:
        raise OverLimit(f"the expression is nested more than {parser.MAX_NESTING} deep, the limit")
    _check_names(tree.free_symbols)
    term = to_term(tree, ranges=False)
    for part in subterms(term):
        if part.op in {"infinity", "apply", *BINDERS, *MEASURES, *GEOMETRY} - {"sum"}:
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


def asked(
    claim: object,
    where: object,
    products: Mapping[str, list[str]] | None = None,
    *,
    with_zero: bool = True,
) -> Asked:
    """The hypotheses gain what SymPy's symbols assume, and that a sum's limits are integers."""
    from pacmargin.syntax import grammar

    given = listed(where)
    sources = [claim, *given, *assumed_conditions(claim, *given)]
    terms = {i: _condition(x) for i, x in enumerate(sources) if not isinstance(x, str)}
    typed = {i: x for i, x in enumerate(sources) if i and isinstance(x, str)}
    conclusions, premises, hypotheses, remarks, doubts, sets, _ = grammar.read_question(
        claim if isinstance(claim, str) else None,
        list(typed.values()),
        names_in(*terms.values()),
        products=products,
        with_zero=with_zero,
    )
    read = zip([0, *typed], [conclusions, *hypotheses], strict=True)
    terms |= {i: joined("and", relations) for i, relations in read if relations}
    if any(x.op == "integer" for x in operands("and", terms[0])):
        raise InputError(f"the claim is {shortened(claim)}; integer(...) can only be a hypothesis")
    texts = [_written(x, terms[i]) for i, x in enumerate(sources) if i in terms]
    texts += [text(joined("and", premises))] if premises else []
    stated = [*terms.values(), *premises]
    known = {part for term in stated for part in operands("and", term)}
    limits = [x for term in stated for x in _whole_limits(term) if x not in known]
    assumed = list(dict.fromkeys([*texts[1:], *map(text, limits)]))
    return Asked(texts[0], assumed, remarks, doubts, sets)


def _whole_limits(term: Term) -> Iterator[Term]:
    """That each limit of a sum is an integer, less its parts that are so anyway."""
    for limit in (x for part in subterms(term) if part.op == "sum" for x in part.args[:2]):
        parts = [x for x in operands("add", limit) if not _is_whole(x)]
        if parts and (rest := joined("add", parts)).free and rest.free <= term.free:
            yield call("integer", rest)


def _is_whole(term: Term) -> bool:
    if term.op in ("number", "variable"):
        return bool(term.label.denominator == 1 if term.op == "number" else term.label[1].whole)
    is_product = term.op == "mul" and all(map(_is_whole, term.args))
    return is_product or term.name in ("floor", "ceiling")
