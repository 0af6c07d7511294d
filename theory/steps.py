"""Proofs as data. Nothing is checked here: `pacmargin.prover.verify` accepts or rejects them.

A proof is a tuple of steps from which the conclusion follows by arithmetic. Each step may use the
statement's hypotheses, and the facts of the steps that it is `given`. A step with `when` proves
its fact in that case only. `why` is a sentence for the reader, and is not checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Float, Rational, S, Symbol, true

from pacmargin.runtime.errors import InputError
from pacmargin.theory.conversion import to_term
from pacmargin.theory.numbers import exact_number

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement

_NO_TERMS = ("given", "statement", "values", "step", "why")
MAX_BITS = 10_000


def as_term(value: object, name: str) -> Basic:
    """A SymPy object as it is, and a number exactly."""
    tree = S(value) if isinstance(value, Basic | bool) else Rational(exact_number(value, name))
    for atom in tree.atoms(Symbol, Float, Rational):
        if atom.is_Float:
            raise InputError(f"{name}: {atom} is a float; write it exactly, as in Rational('0.05')")
        if atom.is_Rational and max(abs(atom.p), atom.q).bit_length() > MAX_BITS:
            raise InputError(f"{name}: a number is over the limit of {MAX_BITS:,} bits")
        if type(atom) is Symbol:
            to_term(atom)  # which refuses assumptions that the kernel has no range for
    return tree


@dataclass(frozen=True, eq=False)
class Step:
    _: KW_ONLY
    given: Sequence["Step"] = ()
    when: Basic = true
    why: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.why, str):
            raise InputError(f"why is {self.why!r:.60}; expected a sentence")
        given = self.given if isinstance(self.given, list | tuple) else [self.given]
        object.__setattr__(self, "given", tuple(given))
        for name in (field.name for field in fields(self) if field.name not in _NO_TERMS):
            if getattr(self, name) is not None or name not in ("count", "tail", "over"):
                object.__setattr__(self, name, as_term(getattr(self, name), name))


@dataclass(frozen=True, eq=False)
class Use(Step):
    """An instance of another statement, whose hypotheses must be shown. See `Statement.at`."""

    statement: "Statement"
    values: Mapping[Symbol, Basic]

    def __post_init__(self) -> None:
        super().__post_init__()
        for stray in self.values.keys() - set(self.statement.variables):
            raise InputError(f"{stray} is no variable of {self.statement.id}")
        values = {x: as_term(value, x.name) for x, value in self.values.items()}
        object.__setattr__(self, "values", values)


@dataclass(frozen=True, eq=False)
class Arith(Step):
    """A claim that follows by polynomial arithmetic, with every other term taken as a number."""

    claim: Basic


@dataclass(frozen=True, eq=False)
class Average(Step):
    """The expectation over `law` of both sides of a pointwise ≤, ≥ or =, term by term.

    `over` names the variable, if it is not the law's usual one.
    """

    law: Basic
    pointwise: Basic
    _: KW_ONLY
    over: Symbol | None = None


@dataclass(frozen=True, eq=False)
class Likely(Step):
    """That `event` holds of the sample, at the cost `failure`.

    The steps that it is given must show that it fails with at most that probability.
    """

    event: Basic
    failure: Expr


@dataclass(frozen=True, eq=False)
class Union(Step):
    """A union bound over `index` = 1, 2, …, after which the index may depend on the sample.

    `step` takes the index as fixed, and its fact then holds at `choose`. Give the `count` of
    values if each costs the same. Otherwise give a `tail` T ≥ 0 such that the value i costs at
    most T(i) − T(i + 1); the total is then T(1).
    """

    step: Step
    index: Symbol
    choose: Expr
    _: KW_ONLY
    count: Expr | None = None
    tail: Expr | None = None


@dataclass(frozen=True, eq=False)
class Integrate(Step):
    """The value of an expectation on the line, from an antiderivative of body × density."""

    expectation: Expr
    antiderivative: Expr


@dataclass(frozen=True, eq=False)
class TakeLimit(Step):
    """A `Tends` claim, by the leading term of each part. The term must be defined past `beyond`."""

    claim: Basic
    _: KW_ONLY
    beyond: Expr = S.One


@dataclass(frozen=True)
class RealInequality:
    """In place of steps: the statement is about real numbers, and left to the inequality prover."""


@dataclass(frozen=True)
class Cited:
    """In place of steps: taken from the literature, and listed by whatever rests on it."""


@dataclass(frozen=True)
class Axiom:
    """In place of steps: the statement only shows the kernel's axiom of the same id."""


@dataclass(frozen=True)
class Open:
    """In place of steps: what is missing."""

    missing: str = "no proof is given"
