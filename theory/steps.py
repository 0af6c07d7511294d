"""Proofs as data. Nothing is checked here: `pacmargin.prover.verify` accepts or rejects them.

A proof is a tuple of steps from which the conclusion follows by arithmetic. Each step may use the
statement's hypotheses, and the facts of the steps that it is `given`. A step with `when` proves
its fact in that case only. `why` is a sentence for the reader, and is not checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Rational, S, Symbol, true

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.numbers import check_timeout, exact_number
from pacmargin.theory.conversion import to_term
from pacmargin.theory.pickling import Verbatim

_NO_TERMS = ("given", "statement", "values", "step", "why")
MAX_BITS = 10_000


@lru_cache(maxsize=5_000, typed=True)
def _leaves(tree: Basic) -> frozenset[Basic]:
    """SymPy's `atoms`, which would walk the parts that trees share again each time."""
    return frozenset().union(*map(_leaves, tree.args)) if tree.args else frozenset([tree])


def as_term(value: object, name: str) -> Basic:
    """A SymPy object as it is, and a number exactly."""
    tree = S(value) if isinstance(value, Basic | bool) else Rational(exact_number(value, name))
    for atom in _leaves(tree):
        if atom.is_Float:
            raise InputError(f"{name}: {atom} is a float; write it exactly, as in Rational('0.05')")
        if atom.is_Rational and max(abs(atom.p), atom.q).bit_length() > MAX_BITS:
            raise InputError(f"{name}: a number is over the limit of {MAX_BITS:,} bits")
        if type(atom) is Symbol:
            to_term(atom)  # which refuses assumptions that the kernel has no range for
    return tree


@dataclass(frozen=True, eq=False)
class Step(Verbatim):
    _: KW_ONLY
    given: Sequence["Step"] = ()
    when: Basic = true
    why: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.why, str):
            raise InputError(f"why is {self.why!r:.60}; expected a sentence")
        given = self.given if isinstance(self.given, list | tuple) else [self.given]
        object.__setattr__(self, "given", tuple(given))
        for name in (x.name for x in fields(self) if x.name not in _NO_TERMS):
            if getattr(self, name) is not None or name not in ("count", "tail", "over"):
                object.__setattr__(self, name, as_term(getattr(self, name), name))


@dataclass(frozen=True, eq=False)
class Use(Step):
    """An instance of another statement, whose hypotheses must be shown. See `Statement.at`."""

    statement: Any  # a Statement, which in turn holds steps
    values: Mapping[Symbol, Basic]

    def __post_init__(self) -> None:
        super().__post_init__()
        for stray in self.values.keys() - set(self.statement.variables):
            raise InputError(f"{stray} is no variable of {self.statement.id}")
        values = {x: as_term(value, x.name) for x, value in self.values.items()}
        object.__setattr__(self, "values", values)


@dataclass(frozen=True, eq=False)
class Arith(Step):
    """A claim that follows by polynomial arithmetic, with every other term taken as a number.

    Parameters
    ----------
    claim : SymPy condition
        The step's fact.
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Arith, D, Statement, error
    >>> claim = error(D) ** 2 <= error(D)
    >>> pm.verify(Statement("square", conclusion=claim, proof=Arith(claim))).verdict
    'proved'
    """

    claim: Basic


@dataclass(frozen=True, eq=False)
class Average(Step):
    """The expectation over `law` of both sides of a pointwise ≤, ≥ or =, term by term.

    Parameters
    ----------
    law : law
        What the means are over.
    pointwise : SymPy condition
        It must follow by arithmetic, for all values of the law's variable.
    over : Symbol, optional
        The variable, if it is not the law's usual one.
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Average, D, Statement, at_most, error, gamma, unit_margin
    >>> claim = error(D) <= error(D, gamma)
    >>> step = Average(D, at_most(unit_margin, 0) <= at_most(unit_margin, gamma))
    >>> pm.verify(Statement("monotone", conclusion=claim, proof=step)).verdict
    'proved'
    """

    law: Basic
    pointwise: Basic
    _: KW_ONLY
    over: Symbol | None = None


@dataclass(frozen=True, eq=False)
class Likely(Step):
    """That `event` holds of the sample, at the cost `failure`.

    The steps that it is given must show that it fails with at most that probability.

    Parameters
    ----------
    event : SymPy condition
        About the sample `S`.
    failure : Expr
        What the step costs.
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import D, Expect, Likely, S, Samples, Statement, delta, error
    >>> from pacmargin.theory import indicator, n
    >>> event = error(S) > 0
    >>> rare = Expect(Samples(D, n), indicator(~event)) <= delta
    >>> step = Likely(event, delta)
    >>> errs = Statement("errs", hypotheses=[rare], failure=delta, conclusion=event, proof=step)
    >>> pm.verify(errs).verdict
    'proved'
    """

    event: Basic
    failure: Expr


@dataclass(frozen=True, eq=False)
class Union(Step):
    """A union bound over `index` = 1, 2, …, after which the index may depend on the sample.

    Parameters
    ----------
    step : Step
        It takes the index as fixed.
    index : Symbol
        A positive integer.
    choose : Expr
        The value at which the step's fact then holds.
    count : Expr, optional
        The number of values, if each costs the same.
    tail : Expr, optional
        Otherwise a T ≥ 0 such that the value i costs at most T(i) − T(i + 1). The total is then
        T(1).
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> from sympy import Lambda, Symbol, log, sqrt
    >>> import pacmargin as pm
    >>> from pacmargin.theory import D, Divergence, P, Q, S, Statement, Union, at_most, delta
    >>> from pacmargin.theory import gibbs_error, kl, m, n, score, w, z
    >>> i = Symbol("i", integer=True, positive=True)
    >>> loss = Lambda((w, z), at_most(score, 1 / i))
    >>> each = pm.statement("pb-kl").at(ell=loss, delta=delta / 10)
    >>> seen, true = gibbs_error(S, Q, 1 / m), gibbs_error(D, Q, 1 / m)
    >>> budget = (Divergence(Q, P) + log(20 * sqrt(n) / delta)) / n
    >>> any_level = Statement(
    ...     "any-level",
    ...     hypotheses=[delta < 1, m <= 10],
    ...     failure=delta,
    ...     uniform=[m, Q],
    ...     conclusion=kl(seen, true) <= budget,
    ...     proof=Union(each, i, m, count=10),
    ... )
    >>> pm.verify(any_level).verdict
    'proved'
    """

    step: Step
    index: Symbol
    choose: Expr
    _: KW_ONLY
    count: Expr | None = None
    tail: Expr | None = None


@dataclass(frozen=True, eq=False)
class Integrate(Step):
    """The value of an expectation on the line, from an antiderivative of body × density.

    Parameters
    ----------
    expectation : Expect
        Over `Normal` or `Above`.
    antiderivative : Expr
        In `u`. Its derivative and its limits at the ends are checked.
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Above, Expect, Integrate, Statement, equal, u
    >>> integral = Expect(Above(1), 1 / u**2)
    >>> claim = equal(integral, 1)
    >>> step = Integrate(integral, -1 / u)
    >>> pm.verify(Statement("tail", conclusion=claim, proof=step)).verdict
    'proved'
    """

    expectation: Expr
    antiderivative: Expr


@dataclass(frozen=True, eq=False)
class TakeLimit(Step):
    """A `Tends` claim, by the leading term of each part.

    Parameters
    ----------
    claim : Tends
        The limit.
    beyond : Expr
        The term must be defined past this value.
    given, when, why : optional
        The steps whose facts it may use, the case in which it holds, and a sentence for the reader.

    Examples
    --------
    >>> from sympy import log
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Statement, TakeLimit, Tends, d, mu
    >>> claim = Tends(d, d / 2 * log(1 + mu**2 / d), mu**2 / 2)
    >>> pm.verify(Statement("limit", conclusion=claim, proof=TakeLimit(claim))).verdict
    'proved'
    """

    claim: Basic
    _: KW_ONLY
    beyond: Expr = S.One


@dataclass(frozen=True)
class RealInequality:
    """In place of steps: the statement is about real numbers, and left to the inequality prover.

    Parameters
    ----------
    timeout : float
        The seconds that the search may take.

    Examples
    --------
    >>> from sympy import exp
    >>> import pacmargin as pm
    >>> from pacmargin.theory import RealInequality, Statement, theta
    >>> claim = 1 + theta <= exp(theta)
    >>> pm.verify(Statement("tangent", conclusion=claim, proof=RealInequality())).verdict
    'proved'
    """

    timeout: float = 10
    _found: Any = field(default=None, repr=False, compare=False)  # a tree to replay, if it has one

    def __post_init__(self) -> None:
        check_timeout(self.timeout)


@dataclass(frozen=True)
class Cited:
    """In place of steps: taken from the literature, and listed by whatever rests on it.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Cited, D, Statement, error, gibbs_error
    >>> known = Statement("known", conclusion=error(D) <= 2 * gibbs_error(D), proof=Cited())
    >>> weaker = Statement("weaker", conclusion=error(D) <= 3 * gibbs_error(D), proof=known.at())
    >>> pm.verify(known).verdict, "cited:known" in pm.verify(weaker).axioms
    ('cited', True)
    """


@dataclass(frozen=True)
class Axiom:
    """In place of steps: the statement only shows the kernel's axiom of the same id."""


@dataclass(frozen=True)
class Open:
    """In place of steps: what is missing."""

    missing: str = "no proof is given"
