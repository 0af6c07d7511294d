"""Reads a statement as a relation between numbers, which can be evaluated and simulated.

Each mean over the sample or the distribution becomes a symbol, with the loss that it averages as
a function of one example's `margin`. No formula is written here but the three Gibbs losses.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, Gt, Le, Symbol, oo

from pacmargin.runtime.errors import InputError
from pacmargin.theory.functions import (
    Phi,
    Phibar,
    cone_loss,
    indicator,
    kl,
    kl_inv,
    kl_plus,
    truncated_loss,
)
from pacmargin.theory.rewriting import replaced
from pacmargin.theory.risks import at_most, gaussian
from pacmargin.theory.symbols import KL, d, domain, er_S, margin, mu
from pacmargin.theory.terms import (
    Divergence,
    ExampleLaw,
    Expect,
    Gaussian,
    P,
    Q,
    Quantified,
    S,
    Sorted,
    Term,
    Truncated,
    ell,
    is_plain,
    is_share,
    norm,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement

_WEAK = ("<=", ">=")
_FINITE = (Divergence(Q, P) < oo, (Divergence(Q, P) < oo).reversed)


@dataclass(frozen=True)
class Bound:
    """`risk` ≤ `value`, where er_S in `value` stands for `empirical`.

    That is the sample mean of `loss`, a function of `margin`, which is None if it is abstract.
    """

    risk: Expr
    value: Expr
    loss: Expr | None
    empirical: Expr | None


@dataclass(frozen=True)
class Observable:
    """`claim` holds where `conditions` do. `sample` and `true` give the loss behind each mean."""

    claim: Basic
    conditions: tuple[Basic, ...]
    sample: Mapping[Symbol, Expr]
    true: Mapping[Symbol, Expr]
    fixed: tuple[Symbol, ...]
    uniform: tuple[Symbol, ...]


def closed_form(loss: Basic) -> Expr | None:
    """A Gibbs loss as a function of the margin, if it is one of the three that have a name."""
    if not isinstance(loss, Expect) or not isinstance(loss.args[1], indicator):
        return None
    law, event = loss.args[0], loss.args[1].args[0]
    if not isinstance(event, Le | Gt) or event.lhs != score:
        return None
    level, below = event.rhs, None
    if isinstance(law, Truncated) and law.args[1] == w_hat and not level.has(w):
        below = truncated_loss(law.args[0], unit_margin, level)
    elif isinstance(law, Gaussian) and law.args[1] == 1:
        length = law.args[0] / w_hat
        if not level.has(w):
            below = Phibar(length * unit_margin - level)
        elif not (level / norm).has(w):
            below = cone_loss(length, unit_margin, level / norm, d)
    if below is None:
        return None
    return below if isinstance(event, Le) else 1 - below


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
        if isinstance(term, Expect) and isinstance(term.args[0], ExampleLaw):
            if term not in self.means:
                self.means[term] = self._fresh(f"er_{term.args[0]}", is_share(term))
            return self.means[term]
        return term if isinstance(term, Term | Quantified) else None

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
            symbol: replaced(replaced(mean.args[1], closed_form), {unit_margin: margin}.get)
            for mean, symbol in self.means.items()
            if (mean.args[0] == S) == sample
        }

    def _is_checkable(self, condition: Basic) -> bool:
        unseen = {symbol for mean, symbol in self.means.items() if mean.args[0] != S}
        return is_plain(condition) and not condition.free_symbols & unseen

    @cached_property
    def conditions(self) -> tuple[Basic, ...]:
        stated = [
            h for key, h in self.hypotheses.items() if self._is_checkable(h) and key not in _FINITE
        ]
        formulas = (*self.claims, *self.hypotheses.values(), *self.means)
        symbols = {x for f in formulas for x in f.free_symbols if not isinstance(x, Sorted)}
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


def observable(statement: "Statement") -> Observable:
    """The statement for one choice of whatever it leaves abstract.

    The loss ℓ is the 0-1 loss. With a posterior Q, that is N(μŵ, I) and the prior P is N(0, I).
    Without one, P is all at ŵ, which must then be fixed before the sample.
    """
    uniform = set(statement.uniform)
    hypotheses = [h for h in statement.hypotheses if h not in _FINITE]
    formulas = [_concrete(f, statement) for f in (statement.conclusion, *hypotheses)]
    if Q in uniform and _is_abstract(statement):
        uniform |= {mu, w_hat}
    reading = Reading(formulas[1:], formulas[0])
    sample, true = reading.losses(sample=True), reading.losses(sample=False)
    conditions = (*reading.conditions, *(reading.hypotheses[h] for h in reading.assumed))
    parts = (*reading.claims, *conditions, *sample.values(), *true.values())
    if not reading.claims or not all(map(is_plain, parts)):
        raise InputError(f"{statement.id} is no relation between means of losses of the margin")
    used = {x for f in (*formulas, statement.failure) if f is not None for x in f.free_symbols}
    used = {x for x in used if x == w_hat or not isinstance(x, Sorted)}
    return Observable(
        And(*reading.claims),
        conditions,
        sample,
        true,
        tuple(sorted(used - uniform, key=str)),
        tuple(sorted(used & uniform, key=str)),
    )


def _is_abstract(statement: "Statement") -> bool:
    return Q in statement.variables and not {mu, w_hat} & set(statement.variables)


def _concrete(formula: Basic, statement: "Statement") -> Basic:
    def at_w_hat(part: Basic) -> Basic | None:
        if isinstance(part, Expect) and part.args[0] == P:
            return replaced(part.args[1], {ell(w, z): at_most(unit_margin, 0)}.get)
        return None

    if _is_abstract(statement):
        choice = {Divergence(Q, P): mu**2 / 2, ell(w, z): at_most(score, 0), Q: gaussian}
        return replaced(formula, choice.get)
    return formula if w_hat in statement.variables else replaced(formula, at_w_hat)
