"""Real expressions and propositions as Coq writes them. Building one never simplifies it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from operator import add, mul, neg, sub, truediv
from typing import Any, TypeAlias

from flint import fmpz

from pacmargin.kernel.errors import Rejected
from pacmargin.runtime.errors import UndecidedError

# Coq's own levels: the lower, the tighter. A minus sign is bracketed more often than it must be.
_LEVELS = {"^": 30, "*": 40, "/": 40, "neg": 45, "+": 50, "-": 50}
_APPLICATION = 10
_IN_PYTHON: dict[str, Any] = {"+": add, "-": sub, "*": mul, "/": truediv, "neg": neg}
OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over"}


class NotExportable(UndecidedError):
    """The export found no proof for Coq. That says nothing against the result."""


@contextmanager
def refusing(subject: str) -> Iterator[None]:
    """Say what it was that could not be exported."""
    try:
        yield
    except (NotExportable, Rejected) as error:
        why = re.sub(r"\bv_", "", str(error))  # the variables under their own names
        raise NotExportable(f"{subject} cannot be exported: {brief(why)}") from error


def brief(text: str) -> str:
    return text if len(text) <= 160 else f"{text[:160]}…"


def _operator(op: str) -> Callable[["Expr", "Expr | int"], "Expr"]:
    return lambda self, other: Expr(op, self, other if isinstance(other, Expr) else literal(other))


class Expr:
    """An operator or a function of Coq's with its arguments, a "number" or a "variable".

    `index` is a number's value, a power's exponent or a root's index.
    """

    def __init__(self, op: str, *args: "Expr", index: int = 0, name: str = "") -> None:
        self.op, self.args, self.index = op, args, index
        self.level = _LEVELS.get(op, _APPLICATION if args else 0)
        self.text: str = name or self._written()
        self.variables: frozenset[str] = frozenset([name] if name else []).union(
            *(part.variables for part in args)
        )
        self.depth: int = max((part.depth for part in args), default=0) + self.is_call

    @property
    def is_call(self) -> bool:
        return self.level == _APPLICATION

    @property
    def is_arithmetic(self) -> bool:
        return self.op in _LEVELS

    @property
    def head(self) -> str:
        """The function that a call applies."""
        if self.op == "root":
            return "sqrt" if self.index == 2 else f"root {self.index - 1}"
        return self.op

    @property
    def shape(self) -> tuple[Any, ...]:
        """For `match`: the operation, and then its arguments."""
        return self.op, *self.args

    def _written(self) -> str:
        if self.op == "number":
            return str(fmpz(self.index))  # Python refuses to print over 4,300 digits
        if self.op in OPERATORS:
            left, right = self.args
            return f"{left.within(self.level)} {self.op} {right.within(min(self.level - 1, 40))}"
        if self.op == "neg":
            return f"- {self.args[0].within(30)}"
        if self.op == "^":
            return f"{self.args[0]} ^ {self.index}"
        return " ".join([self.head, *map(str, self.args)])

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"

    def with_args(self, *args: "Expr") -> "Expr":
        return self if args == self.args else Expr(self.op, *args, index=self.index)

    def at(self, values: Mapping[str, "Expr"]) -> "Expr":
        if self.variables.isdisjoint(values):
            return self
        return values.get(self.text) or self.with_args(*(part.at(values) for part in self.args))

    def parts(self) -> Iterator["Expr"]:
        """Itself and all that is in it, inner parts first."""
        for part in self.args:
            yield from part.parts()
        yield self

    __add__, __sub__, __mul__, __truediv__ = map(_operator, "+-*/")

    def __rsub__(self, other: int) -> "Expr":
        return literal(other) - self

    def __rtruediv__(self, other: int) -> "Expr":
        return literal(other) / self

    def __neg__(self) -> "Expr":
        return Expr("neg", self)

    def __pow__(self, exponent: int) -> "Expr":
        return Expr("^", self, index=exponent)

    def __str__(self) -> str:
        """As the argument of a function."""
        return self.within(0)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.text == other.text


def arithmetic(expr: Expr, *args: Any) -> Any:
    """The outermost operator, applied to values of any kind: fractions, balls or quotients."""
    return args[0] ** expr.index if expr.op == "^" else _IN_PYTHON[expr.op](*args)


def literal(value: int | Fraction) -> Expr:
    if value < 0:
        return -literal(-value)
    top = Expr("number", index=value.numerator)
    return top if value.denominator == 1 else top / value.denominator


def symbol(name: str) -> Expr:
    return Expr("variable", name=name)


def coefficient(value: int | Fraction) -> list[Expr]:
    """As the first factors of a product: none for 1."""
    return [] if value == 1 else [literal(value)]


def joined(op: str, parts: Sequence[Expr]) -> Expr:
    """A sum or a product. A long one is halved, so that nothing has to recurse deeply."""
    if len(parts) <= 1:
        return parts[0] if parts else literal(int(op == "*"))
    cut = len(parts) // 2 if len(parts) > 16 else -1
    return Expr(op, joined(op, parts[:cut]), joined(op, parts[cut:]))


ZERO, ONE, PI = literal(0), literal(1), Expr("PI")

# The predicate of each sign, how it is written, and its opposite, which holds of the negative.
PREDICATES = {">": "(Rlt 0)", ">=": "(Rle 0)", "==": "is_zero", "!=": "not_zero"}
_SIGNS = {">": "0 < {}", ">=": "0 <= {}", "==": "{} = 0", "!=": "{} <> 0"}
OPPOSITES = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Sign:
    """`expr relation 0`, or that `expr` is an "integer"."""

    expr: Expr
    relation: str

    def at(self, values: Mapping[str, Expr]) -> "Sign":
        return Sign(self.expr.at(values), self.relation)

    def negated(self) -> "Sign":
        return Sign(-self.expr, OPPOSITES[self.relation])

    def __str__(self) -> str:
        if self.relation == "integer":
            return f"integer {self.expr}"
        return _SIGNS[self.relation].format(self.expr.text)


@dataclass(frozen=True)
class Compared:
    left: Expr
    relation: str
    right: Expr

    def at(self, values: Mapping[str, Expr]) -> "Compared":
        return Compared(self.left.at(values), self.relation, self.right.at(values))

    @property
    def gap(self) -> Sign:
        if "<" in self.relation:
            return Sign(self.right - self.left, self.relation.replace("<", ">"))
        return Sign(self.left - self.right, self.relation)

    @property
    def equivalence(self) -> str:
        """The lemma by which it holds just when its gap has that sign."""
        name = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}[self.relation]
        return f"(@{name}_gap {self.left} {self.right})"

    def __str__(self) -> str:
        written = {"==": "=", "!=": "<>"}.get(self.relation, self.relation)
        return f"{self.left.text} {written} {self.right.text}"


@dataclass(frozen=True)
class All:
    """A conjunction. `name` applies a definition in Definitions.v that unfolds to it."""

    parts: tuple["Prop", ...]
    name: Expr | None = None

    def at(self, values: Mapping[str, Expr]) -> "All":
        return All(tuple(p.at(values) for p in self.parts), self.name and self.name.at(values))

    def __str__(self) -> str:
        if self.name:
            return self.name.text
        return " /\\ ".join(map(bracketed, self.parts)) or "True"


@dataclass(frozen=True)
class Implies:
    premise: "Prop"
    conclusion: "Prop"

    def at(self, values: Mapping[str, Expr]) -> "Implies":
        return Implies(self.premise.at(values), self.conclusion.at(values))

    def __str__(self) -> str:
        return f"{bracketed(self.premise)} -> {self.conclusion}"


@dataclass(frozen=True)
class Not:
    denied: "Prop"

    def at(self, values: Mapping[str, Expr]) -> "Not":
        return Not(self.denied.at(values))

    def __str__(self) -> str:
        return f"~ ({self.denied})"


Prop: TypeAlias = Sign | Compared | All | Implies | Not


def bracketed(prop: Prop) -> str:
    is_compound = isinstance(prop, Implies) or (isinstance(prop, All) and not prop.name)
    return f"({prop})" if is_compound else str(prop)


def conjunction(parts: Sequence[Prop]) -> Prop:
    return parts[0] if len(parts) == 1 else All(tuple(parts))


def implication(premises: Sequence[Prop], conclusion: Prop) -> Prop:
    for premise in reversed(premises):
        conclusion = Implies(premise, conclusion)
    return conclusion
