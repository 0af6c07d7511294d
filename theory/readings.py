"""Reads a statement as a relation between numbers, and solves it for the true risk.

Each mean over the sample or the distribution becomes a symbol, with the loss that it averages as
a function of one example's `margin`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key

from sympy import And, Basic, Expr, Le, Symbol, Tuple, oo

from pacmargin.runtime.errors import InputError
from pacmargin.theory import terms
from pacmargin.theory.functions import Phi, Phibar, kl, kl_inv, kl_plus
from pacmargin.theory.posteriors import closed_form
from pacmargin.theory.symbols import KL, domain, er_S, margin
from pacmargin.theory.terms import Divergence, Expect, P, Q, Quantified, S, is_plain, is_share

_WEAK = ("<=", ">=")
FINITE_KL = (Divergence(Q, P) < oo, (Divergence(Q, P) < oo).reversed)


@dataclass(frozen=True)
class Bound:
    """`risk` ≤ `value`, where er_S in `value` stands for `empirical`.

    That is the sample mean of `loss`, a function of `margin`, which is None if it is abstract.
    """

    risk: Expr
    value: Expr
    loss: Expr | None
    empirical: Expr | None


class Reading:
    """A statement's formulas with a symbol in place of each mean and of KL(Q‖P)."""

    def __init__(self, hypotheses: Sequence[Basic], conclusion: Basic) -> None:
        self.means: dict[Expect, Symbol] = {}
        self._taken = {x.name for f in (*hypotheses, conclusion) for x in f.free_symbols}
        # A limit says nothing about one sample, so it has no part in a reading.
        self.claims = [self._read(c) for c in And.make_args(conclusion) if not c.has(Quantified)]
        self.hypotheses = {hypothesis: self._read(hypothesis) for hypothesis in hypotheses}

    def _read(self, formula: Basic) -> Basic:
        return replaced(formula, self._symbol_for)

    def _symbol_for(self, term: Basic) -> Basic | None:
        if term == Divergence(Q, P) and KL.name not in self._taken:
            return KL
        if isinstance(term, Expect) and isinstance(term.args[0], terms.ExampleLaw):
            if term not in self.means:
                self.means[term] = self._fresh(f"er_{term.args[0]}", is_share(term))
            return self.means[term]
        return term if isinstance(term, terms.Term | Quantified) else None

    def _fresh(self, name: str, nonnegative: bool) -> Symbol:
        while name in self._taken:
            name += "2"
        self._taken.add(name)
        return Symbol(name, nonnegative=True) if nonnegative else Symbol(name, real=True)

    def losses(self, *, sample: bool) -> dict[Symbol, Expr]:
        """The loss behind each mean over the sample, or behind each other mean."""
        if margin.name in self._taken:
            raise InputError("the name 'margin' is kept for the argument of a loss")
        return {
            symbol: replaced(replaced(mean.args[1], closed_form), {terms.unit_margin: margin}.get)
            for mean, symbol in self.means.items()
            if (mean.args[0] == S) == sample
        }

    def _is_checkable(self, condition: Basic) -> bool:
        unseen = {symbol for mean, symbol in self.means.items() if mean.args[0] != S}
        return is_plain(condition) and not condition.free_symbols & unseen

    @cached_property
    def conditions(self) -> tuple[Basic, ...]:
        stated = [
            h
            for key, h in self.hypotheses.items()
            if self._is_checkable(h) and key not in FINITE_KL
        ]
        formulas = (*self.claims, *self.hypotheses.values(), *self.means)
        symbols = {x for f in formulas for x in f.free_symbols if not isinstance(x, terms.Sorted)}
        symbols -= set(self.means.values()) - {er_S}
        domains = [condition for x in sorted(symbols, key=str) for condition in domain(x)]
        if er_S in self.means.values() and is_share(self._mean_of(er_S)):
            domains.append(Le(er_S, 1))
        return (*domains, *stated)

    @cached_property
    def assumed(self) -> tuple[Basic, ...]:
        return tuple(h for h, read in self.hypotheses.items() if not self._is_checkable(read))

    def _mean_of(self, symbol: Symbol) -> Expect:
        return next(mean for mean, name in self.means.items() if name == symbol)

    @cached_property
    def bound(self) -> Bound | None:
        if len(self.claims) != 1 or not is_plain(claim := self.claims[0]):
            return None
        sample = self.losses(sample=True)
        risks = claim.free_symbols & self.losses(sample=False).keys()
        if len(risks) != 1 or set(sample) - {er_S} or getattr(claim, "rel_op", "") not in _WEAK:
            return None
        (risk,), left, right = risks, claim.lts, claim.gts
        if isinstance(left, kl | kl_plus):
            left, right = left.args[1], kl_inv(left.args[0], right)
        offset, varying = left.as_independent(risk, as_Add=True)
        slope = varying / risk
        if right.has(risk) or slope.has(risk) or not _is_positive(slope):
            return None
        loss = sample[er_S] if sample and is_plain(sample[er_S]) else None
        value = (right - offset) / slope
        return Bound(self._mean_of(risk), value, loss, self._mean_of(er_S) if sample else None)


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
