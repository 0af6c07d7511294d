"""Reads a statement as a relation between numbers, and solves it for the true risk.

Each mean over the sample or the distribution becomes a symbol, with the loss that it averages as
a function of one example's `margin`. So does each KL(Q‖P), and whatever the statement names.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key
from typing import NamedTuple

from sympy import Abs, And, Basic, Expr, Le, Mul, Not, Sum, Symbol, Tuple, oo
from sympy.core.relational import Relational

from pacmargin.runtime.errors import InputError
from pacmargin.theory import terms
from pacmargin.theory.functions import Phi, Phibar, indicator, kl, kl_inv, kl_plus
from pacmargin.theory.posteriors import closed_form
from pacmargin.theory.symbols import KL, domain, er_S, margin
from pacmargin.theory.terms import D, Divergence, Expect, P, Q, Quantified, S, is_plain, is_share

FINITE_KL = (Divergence(Q, P) < oo, (Divergence(Q, P) < oo).reversed)


class Draws(NamedTuple):
    """Given the sample, the claim may fail with this `chance` as `variable` follows `law`."""

    variable: Symbol
    law: Basic
    chance: Expr


@dataclass(frozen=True)
class Bound:
    """`risk` ≤ `value`, where each name of `inputs`, there or in a condition, stands for its term.

    `losses` has the function of `margin` behind each input that is a sample mean of one.
    """

    risk: Expr
    value: Expr
    inputs: Mapping[str, Expr]
    losses: Mapping[str, Expr]
    draws: Draws | None

    @property
    def empirical(self) -> Expr | None:
        return self.inputs.get(er_S.name)

    @property
    def loss(self) -> Expr | None:
        return self.losses.get(er_S.name)


def without_draws(conclusion: Basic) -> tuple[Basic, Draws | None]:
    """P_{H ~ draws of classifiers}[event] ≤ chance is the claim that the event does not happen."""
    match conclusion.lts if getattr(conclusion, "rel_op", "") in ("<=", ">=") else None:
        case Expect(args=(terms.Samples() as law, indicator(args=(event,)), *_)) as chance:
            if isinstance(law.args[0], terms.ClassifierLaw):
                draws = Draws(terms.bound_variable(chance), law, conclusion.gts)
                return _opposite(event), draws
    return conclusion, None


def _opposite(event: Basic) -> Basic:
    return event.negated if isinstance(event, Relational) else Not(event, evaluate=False)


def data_of(term: Basic) -> Basic | None:
    """The one law of examples that a mean is taken over, be it inside a mean over classifiers."""
    if not isinstance(term, Expect) or isinstance(terms.bound_variable(term), terms.ExampleLaw):
        return None
    if isinstance(terms.bound_variable(term), terms.Example):
        return term.args[0]
    laws = {data_of(part) for part in term.args[1].atoms(Expect)} - {None}
    return laws.pop() if len(laws) == 1 else None


def is_empirical(term: Basic) -> bool:
    """Whether it is a mean over the sample, or over a part of it."""
    return (data := data_of(term)) is not None and bool(data.has(S))


class Reading:
    """A statement's formulas with a symbol in place of each mean, divergence and named term."""

    def __init__(
        self, hypotheses: Sequence[Basic], conclusion: Basic, names: Mapping[str, Expr] = {}
    ) -> None:
        self.symbols: dict[Expr, Symbol] = {}
        self._names = {term: name for name, term in names.items()}
        self._taken = {x.name for f in (*hypotheses, conclusion) for x in f.free_symbols}
        self._taken |= names.keys()
        conclusion, self.draws = without_draws(conclusion)
        # A limit says nothing about one sample, so it has no part in a reading.
        self.claims = [self._read(c) for c in And.make_args(conclusion) if not c.has(Quantified)]
        self.hypotheses = {hypothesis: self._read(hypothesis) for hypothesis in hypotheses}

    @classmethod
    def numbered(
        cls, hypotheses: Sequence[Basic], conclusion: Basic, names: Mapping[str, Expr]
    ) -> "Reading":
        """Of several sample means without names, er_S is only ever the one of the risk's own loss.

        The others are er_S2, er_S3 and so on, the shortest first. Without such a one they start at
        er_S1, so that a value given as er_S is never taken for something else.
        """
        plain = cls(hypotheses, conclusion, names)
        seen = [x for x in plain.symbols if is_empirical(x) and x not in names.values()]
        if len(seen) < 2:
            return plain
        twins = [x for x in seen if plain.bound and plain.bound.risk == replaced(x, {S: D}.get)]
        seen.sort(key=lambda x: (x not in twins, len(str(x)), str(x)))
        taken = plain._taken - {plain.symbols[x].name for x in seen}
        numbers = ["" if twins else 1, *range(2, len(seen) + len(taken) + 1)]
        free = (name for number in numbers if (name := f"er_S{number}") not in taken)
        return cls(hypotheses, conclusion, {**names, **dict(zip(free, seen, strict=False))})

    def _read(self, formula: Basic) -> Basic:
        return replaced(formula, self._symbol_for)

    def _symbol_for(self, term: Basic) -> Basic | None:
        if term not in self.symbols and (name := self._names.get(term) or self._fresh_name(term)):
            is_nonnegative = is_share(term) or isinstance(term, Divergence)
            self.symbols[term] = Symbol(name, **{"nonnegative" if is_nonnegative else "real": True})
        is_opaque = isinstance(term, terms.Term | Quantified | Sum)
        return self.symbols.get(term, term if is_opaque else None)

    def _fresh_name(self, term: Basic) -> str | None:
        if isinstance(term, Divergence) and isinstance(term.args[0], terms.ClassifierLaw):
            name = KL.name
        elif isinstance(term, terms.Mass):
            name = "mass"
        elif (data := data_of(term)) is not None and (data.is_Symbol or data.has(S)):
            name = er_S.name if data.has(S) else f"er_{data}"
        else:
            return None
        while name in self._taken:
            name += "2"
        self._taken.add(name)
        return str(name)

    @cached_property
    def _unseen(self) -> set[Symbol]:
        """What depends on the distribution, and so is not known from a sample."""
        return {
            symbol
            for term, symbol in self.symbols.items()
            if not is_empirical(term) and (data_of(term) is not None or term.has(D))
        }

    def losses(self, *, sample: bool) -> dict[Symbol, Expr]:
        """The loss behind each mean over the sample, or behind each other term."""
        if margin.name in self._taken:
            raise InputError("the name 'margin' is kept for the argument of a loss")
        return {
            symbol: _loss(term)
            for term, symbol in self.symbols.items()
            if is_empirical(term) == sample
        }

    def _is_checkable(self, condition: Basic) -> bool:
        return is_plain(condition) and not condition.free_symbols & self._unseen

    @cached_property
    def conditions(self) -> tuple[Basic, ...]:
        stated = [
            h
            for key, h in self.hypotheses.items()
            if self._is_checkable(h) and not _says_finite(key)
        ]
        formulas = (*self.claims, *self.hypotheses.values(), *self.symbols)
        symbols = {x for f in formulas for x in f.free_symbols if not isinstance(x, terms.Sorted)}
        symbols -= set(self.symbols.values()) - {er_S, KL}
        domains = [condition for x in sorted(symbols, key=str) for condition in domain(x)]
        if any(symbol == er_S and is_share(term) for term, symbol in self.symbols.items()):
            domains.append(Le(er_S, 1))
        return (*domains, *stated)

    @cached_property
    def assumed(self) -> tuple[Basic, ...]:
        given = set().union(*(claim.free_symbols for claim in self.claims))  # and so finite
        return tuple(
            h
            for h, read in self.hypotheses.items()
            if not self._is_checkable(read) or (_says_finite(h) and read.free_symbols - given)
        )

    @cached_property
    def bound(self) -> Bound | None:
        if len(self.claims) != 1 or not is_plain(claim := self.claims[0]):
            return None
        if getattr(claim, "rel_op", "") not in ("<", "<=", ">", ">="):
            return None
        risks = claim.lts.free_symbols & self._unseen
        if len(risks) != 1 or (value := _solved(claim.lts, claim.gts, *risks)) is None:
            return None
        meanings = {symbol: term for term, symbol in self.symbols.items()}
        used = value.free_symbols.union(*(c.free_symbols for c in self.conditions))
        inputs = {x.name: term for x, term in meanings.items() if x in used}
        losses = {
            x.name: loss
            for x, loss in self.losses(sample=True).items()
            if x in used and is_plain(loss)
        }
        return Bound(meanings[risks.pop()], value, inputs, losses, self.draws)


def _says_finite(hypothesis: Basic) -> bool:
    return getattr(hypothesis, "rel_op", "") in ("<", ">") and (
        isinstance(hypothesis.lts, Divergence) and hypothesis.gts == oo
    )


def _loss(mean: Basic) -> Basic:
    """As a function of `margin`, as far as it is one."""
    if terms.bound_variable(mean) != terms.z or not isinstance(mean.args[0], terms.ExampleLaw):
        return mean
    return replaced(replaced(mean.args[1], closed_form), {terms.unit_margin: margin}.get)


def _solved(left: Expr, right: Expr, risk: Symbol) -> Expr | None:
    """An upper bound on the risk, from left ≤ right."""
    if right.has(risk):
        return None
    if left == risk:
        return right
    if isinstance(left, kl | kl_plus):
        return _solved(left.args[1], kl_inv(left.args[0], right), risk)
    if isinstance(left, Abs):
        return _solved(left.args[0], right, risk) or _solved(-left.args[0], right, risk)
    varying = [part for part in left.args if part.has(risk)]
    others = [part for part in left.args if not part.has(risk)]
    if len(varying) == 1 and left.is_Add:
        return _solved(varying[0], right - left.func(*others), risk)
    if len(varying) == 1 and left.is_Mul and all(map(_is_positive, others)):
        return _solved(varying[0], right / Mul(*others), risk)
    return None


def _is_positive(slope: Expr) -> bool:
    if slope.is_Mul or slope.is_Add:
        return all(map(_is_positive, slope.args))
    if slope.is_Pow:
        return _is_positive(slope.base)
    return bool(slope.is_Atom and slope.is_positive) or isinstance(slope, Phi | Phibar)


def replaced(term: Basic, rule: Callable[[Basic], Basic | None]) -> Basic:
    """`term` with each outermost part for which `rule` has a replacement replaced.

    SymPy is kept from simplifying the rest, since the signs that it infers are sometimes wrong.
    """
    if (replacement := rule(term)) is not None:
        return replacement
    parts = [replaced(part, rule) for part in term.args]
    if tuple(parts) == term.args:
        return term
    if term.is_Add or term.is_Mul:  # SymPy's own order, on which its equality rests
        parts.sort(key=cmp_to_key(Basic.compare))
        parts.sort(key=lambda part: not part.is_Number)
    return term.func(*parts) if isinstance(term, Tuple) else term.func(*parts, evaluate=False)
