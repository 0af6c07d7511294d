"""What an id or an expression stands for: a tree, and the conditions under which it applies."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

from sympy import Basic, Eq, Expr, Ge, Gt, Le, Lt, Min, oo, true

from pacmargin.numerics.balls import Node, compile_exact
from pacmargin.numerics.refinement import needs_quadrature
from pacmargin.runtime.errors import InputError, UndecidedError, unknown_name
from pacmargin.theory import symbols
from pacmargin.theory.functions import indicator, integer
from pacmargin.theory.limits import at_infinite_dimension
from pacmargin.theory.notation import text
from pacmargin.theory.numbers import shortened
from pacmargin.theory.ranges import Range
from pacmargin.theory.statements import Statement
from pacmargin.theory.texts import assumed_conditions, parse_expression, read_as

_ID = re.compile(r"[A-Za-z]{2,}[a-z]*(-[\w.]+)*(:\w*)?")


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    uncapped: Expr
    conditions: tuple[Basic, ...] = ()
    assumed: tuple[str, ...] = ()
    safe_side: int = 0  # 1 if it must be rounded up, and −1 if down
    statement: Statement | None = None  # if the formula is its bound
    read_as: str | None = None  # in plain text, if it was typed otherwise

    @property
    def is_bound(self) -> bool:
        """Whether it is an upper bound on a risk, and so never reported above 1."""
        return self.statement is not None

    @cached_property
    def loss(self) -> Expr:
        """The function of `margin` whose mean over the sample is er_S, if there is one."""
        return self.statement and self.statement.bound and self.statement.bound.loss

    @cached_property
    def threshold(self) -> str | None:
        """The level, as text, if the loss is 1 up to some margin and 0 beyond."""
        event = self.loss.args[0] if isinstance(self.loss, indicator) else true
        is_step = isinstance(event, Le | Lt) and event.lhs == symbols.margin
        return str(event.rhs) if is_step and not event.rhs.has(symbols.margin) else None

    @cached_property
    def parameters(self) -> dict[str, Range]:
        """The variables of a bound and its loss for which its statement has a range."""
        ranges = self.statement.ranges if self.statement else {}
        used = self.required if self.loss is None else self.required | names_in(self.loss)
        return {name: ranges[name] for name in ranges if name in used}

    @cached_property
    def uniform(self) -> tuple[str, ...]:
        """The parameters that may be chosen after the sample is seen."""
        free = {symbol.name for symbol in self.statement.uniform} if self.statement else set()
        return tuple(name for name in self.parameters if name in free)

    @cached_property
    def expression(self) -> Expr:
        if not self.is_bound or getattr(self.uncapped, "is_probability", False):
            return self.uncapped
        return Min(1, self.uncapped, evaluate=False)

    @cached_property
    def node(self) -> Node:
        return compile_exact(self.expression)

    @cached_property
    def needs_quadrature(self) -> bool:
        return needs_quadrature(self.uncapped)

    @cached_property
    def required(self) -> frozenset[str]:
        return names_in(self.uncapped)

    @cached_property
    def allowed(self) -> frozenset[str]:
        return self.required.union(*map(names_in, self.conditions))

    def assumptions(self, given: Collection[str]) -> tuple[str, ...]:
        """The hypotheses that these variables cannot check, less the plain ranges of others."""
        unchecked = [
            text(condition)
            for condition in self.conditions
            if (missing := names_in(condition).difference(given))
            and (missing != names_in(condition) or isinstance(condition, Eq))
        ]
        return (*self.assumed, *unchecked)

    def check_names(self, given: Collection[str], also: frozenset[str] = frozenset()) -> None:
        if missing := (self.required | also).difference(given):
            self._suspect_misspelt_id(given)
        for name in given:
            if name not in self.allowed and name not in also:
                raise unknown_name("variable", name, missing or self.allowed)
        if missing:
            raise InputError(f"{self.name} needs a value for {', '.join(sorted(missing))}")

    def _suspect_misspelt_id(self, given: Collection[str]) -> None:
        word = self.name.strip("'").replace("_", "-")
        typed = self.name.startswith("'") and self.required.isdisjoint(given)
        if typed and _ID.fullmatch(word) and get_close_matches(word, _catalogue(), 1, 0.75):
            raise unknown_name("statement", self.name.strip("'"), _catalogue())

    @cached_property
    def at_infinite_dimension(self) -> "Formula":
        """The limit in d, if there is a finite one; else ∞ is left to the arithmetic."""
        whole = {integer(x, evaluate=False) for x in self._dimensions}
        conditions = [condition for condition in self.conditions if condition not in whole]
        if "d" not in self.required:
            return replace(self, conditions=tuple(conditions))
        try:
            limit = at_infinite_dimension(
                self.uncapped.xreplace(dict.fromkeys(self._dimensions, symbols.d))
            )
        except UndecidedError:
            tree = oo if self.statement and self.statement.unbounded_in_d else self.uncapped
            return replace(self, uncapped=tree, conditions=tuple(conditions))
        # SymPy simplifies on the way, so the parts without d must still be defined.
        conditions += [Eq(part, part, evaluate=False) for part in _parts_without_d(self.uncapped)]
        return replace(self, uncapped=limit, conditions=tuple(conditions))

    @property
    def _dimensions(self) -> set[Basic]:
        trees = (self.uncapped, *self.conditions)
        return {x for tree in trees for x in tree.free_symbols if x.name == "d"}


@lru_cache(maxsize=4096)
def names_in(tree: Basic) -> frozenset[str]:
    return frozenset(symbol.name for symbol in tree.free_symbols)


def _parts_without_d(tree: Basic) -> list[Basic]:
    if "d" in names_in(tree) or not isinstance(tree, Expr):
        return [part for argument in tree.args for part in _parts_without_d(argument)]
    return [tree] if tree.args else []


def formula(source: Any, given: Collection[str] = ()) -> Formula:
    """Resolve an id, `id:quantity`, a statement or an expression, for these variables."""
    if not isinstance(source, str | Basic | Statement):
        return Formula(shortened(source), parse_expression(source))
    return _resolve(source, frozenset(given))


@lru_cache(maxsize=512, typed=True)
def _resolve(source: str | Basic | Statement, given: frozenset[str]) -> Formula:
    if isinstance(source, Statement):
        return _of_statement(source, None, given)
    if isinstance(source, str) and (found := _look_up(source)):
        return _of_statement(*found, given)
    tree, conditions = parse_expression(source, given), tuple(assumed_conditions(source))
    return Formula(shortened(source), tree, conditions, read_as=read_as(source, given))


def _catalogue() -> Mapping[str, Statement]:
    from pacmargin.theory.catalogue import everything  # slow to build, and often not needed

    return everything()


def _look_up(source: str) -> tuple[Statement, str | None] | None:
    if len(source) > 80 or not _ID.fullmatch(source.strip()):
        return None
    name, colon, quantity = source.strip().partition(":")
    if name in _catalogue():
        return _catalogue()[name], quantity if colon else None
    if colon or name.lower().startswith(("jw-", "mca-")):
        raise unknown_name("statement", name, _catalogue())
    return None


def statement_of(source: Any) -> Statement:
    """A statement that may be used as a bound, from itself or its id."""
    if not isinstance(source, Statement) and str(source) not in _catalogue():
        raise unknown_name("statement", str(source)[:80], _catalogue())
    statement = source if isinstance(source, Statement) else _catalogue()[str(source)]
    if statement.repair:
        raise InputError(f"{statement.id} is refuted as printed; use {statement.repair}")
    return statement


def _of_statement(statement: Statement, quantity: str | None, given: frozenset[str]) -> Formula:
    statement, in_k = statement_of(statement), symbols.k.name in given
    if statement.special_case and quantity is None:
        special = statement_of(statement.special_case)
        if given & {x.name for x in special.uniform if x not in statement.variables}:
            statement = special
    choices = dict(statement.quantities)
    if statement.bound is not None:
        choices["bound"] = statement.bound.value
        if statement.bound.loss is not None:
            choices.setdefault("loss", statement.bound.loss)
    name = statement.id if quantity is None else f"{statement.id}:{quantity}"
    if quantity is None:
        preferred = ("leading",) * in_k + ("bound", "value", "leading")
        quantity = next((choice for choice in preferred if choice in choices), None)
    if quantity is None:
        advice = ", ".join(f"{name}:{choice}" for choice in choices)
        raise InputError(
            f"{name} has no value to compute; " + (f"try {advice}" if advice else "it is a claim")
        )
    if quantity not in choices:
        raise unknown_name(f"quantity of {statement.id}", quantity, choices)

    tree = choices[quantity]
    # n, d and δ describe the problem, so they may be given to a bound that does not use them.
    variables = tree.free_symbols | {symbols.n, symbols.d, symbols.delta}
    conditions = [c for x in sorted(variables, key=str) for c in symbols.domain(x)]
    if symbols.er_S in tree.free_symbols:
        conditions += [Ge(symbols.er_S, 0, evaluate=False), Le(symbols.er_S, 1, evaluate=False)]
    conditions += statement.conditions
    if symbols.gamma.name in given and not in_k:
        tree = tree.xreplace({symbols.k: symbols.n * symbols.gamma**2})
        conditions = [c for c in conditions if not c.has(symbols.k)]
    assumed = tuple(map(text, statement.assumed))
    if quantity == "leading":
        assumed += ("the O(·) term is negligible; these leading terms alone are no bound",)
    side = -1 if quantity != "bound" and _is_safer_low(choices[quantity], statement) else 1
    if quantity == "loss" or quantity in statement.ranges:  # these bound nothing
        side = 0
    bounded = statement if quantity == "bound" else None
    return Formula(name, tree, tuple(dict.fromkeys(conditions)), assumed, side, bounded)


def _is_safer_low(quantity: Expr, statement: Statement) -> bool:
    """Whether the statement gives it as a lower bound, or as the most that a hypothesis allows."""
    conclusion = statement.conclusion
    allowances = [h.rhs for h in statement.hypotheses if isinstance(h, Le | Lt)]
    return quantity in allowances or (
        isinstance(conclusion, Ge | Gt) and conclusion.rhs == quantity
    )
