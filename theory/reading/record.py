"""The reading of a statement or an expression: all that numbers need to know of it."""

import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pacmargin.kernel.claims import Claim, S, d
from pacmargin.kernel.logic.definedness import definedness
from pacmargin.kernel.logic.forms import extent
from pacmargin.kernel.sorts import CLASSIFIER, DIRECTION, REAL, law
from pacmargin.kernel.terms import Term, call, indicator, operands, substitute, variable
from pacmargin.syntax.variables import names_in
from pacmargin.theory.ranges import USUAL_RANGES, Range, Scale, range_within
from pacmargin.theory.reading.losses import MARGIN, loss_of
from pacmargin.theory.reading.parts import (
    has,
    is_plain,
    is_unseen,
    rewritten,
    term_text,
    whole_number,
)

if TYPE_CHECKING:
    from pacmargin.kernel.theorems import Theorem

_SIZES = frozenset({"n", "d", "delta"})


class Draws(NamedTuple):
    """Given the sample, the event may fail with this `chance` as `variable` follows `law`."""

    variable: Term
    law: Term
    chance: Term

    @property
    def is_single(self) -> bool:
        """Whether one classifier is drawn. The claim's own chance then covers that draw too."""
        return self.variable.sort == CLASSIFIER


@dataclass(frozen=True, eq=False)
class Reading:
    """A number that is about a claim, and all that must hold for it to be so.

    `claim`, `event`, `meanings`, `draws` and `theorem` are in the kernel's own terms. `value`,
    `domain` and `hypotheses` are *named*: each of the `meanings` is a variable there, and every
    variable of a number is plainly real, with its range in `domain`.
    """

    name: str
    value: Term | None = None
    domain: tuple[Term, ...] = ()
    hypotheses: tuple[Term, ...] = ()
    claim: Claim | None = None  # None for a bare expression
    event: Term | None = None  # what the claim says of a sample, and of its draws
    draws: Draws | None = None
    meanings: Mapping[str, Term] = field(default_factory=dict)  # of means, divergences and masses
    theorem: "Theorem | None" = None  # risk ≤ value, from the event, if the value is a bound
    ranges: Mapping[str, Range] = field(default_factory=dict)  # where to look for parameters
    safe_side: int = 0  # 1 if the value must be rounded up, and −1 if down
    is_claimed: bool = False  # whether the claim says something of the value
    notes: tuple[str, ...] = ()  # what else a result must say
    doubt: str | None = None  # a sentence, if the statement is not proved
    is_own: bool = False  # whether it is from a statement outside the catalogue
    is_unbounded_in_d: bool = False
    title: str = ""
    source: str = ""
    read_as: str | None = None  # in plain text, if it was typed otherwise

    def named(self, term: Term) -> Term:
        return named(term, self.meanings)

    @property
    def formula(self) -> Term:
        """The value, of a reading that has one."""
        assert self.value is not None
        return self.value

    @property
    def risk(self) -> Term | None:
        """The true mean that the value bounds."""
        return None if self.theorem is None else self.theorem.conclusion.args[0]

    @cached_property
    def is_capped(self) -> bool:
        """Whether it bounds a risk that is at most 1, and so is never reported above 1."""
        return self.risk is not None and extent(self.risk).high <= 1

    @property
    def top(self) -> float:
        """The bound that says nothing."""
        return 1.0 if self.is_capped else math.inf

    @cached_property
    def capped(self) -> Term:
        needs_cap = self.is_capped and self.formula.op not in ("kl_inv", "clopper_pearson")
        return call("min", 1, self.formula) if needs_cap else self.formula

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset() if self.value is None else names_in(self.value)

    @cached_property
    def conditions(self) -> tuple[Term, ...]:
        """What numbers can check, once each of its variables has one."""
        unseen = {x for x, term in self.meanings.items() if is_unseen(term)} - self.required
        stated = (*self.domain, *self.hypotheses)
        return tuple(x for x in stated if is_plain(x) and unseen.isdisjoint(names_in(x)))

    @cached_property
    def allowed(self) -> frozenset[str]:
        return self.required.union(*map(names_in, self.conditions))

    @cached_property
    def inputs(self) -> dict[str, Term]:
        """The meanings of those names that take a number."""
        return {name: term for name, term in self.meanings.items() if name in self.allowed}

    @cached_property
    def integers(self) -> frozenset[str]:
        """The variables that must be integers for the conditions to hold and all to be defined."""
        parts = self.conditions if self.value is None else (self.value, *self.conditions)
        needed = {*parts, *(x for part in parts for x in operands("and", definedness(part)))}
        return frozenset(name for name in self.allowed if whole_number(name) in needed)

    def limits(self, name: str) -> tuple[float, float]:
        """The least and the greatest value that the form of an input allows."""
        sort = extent(self.meanings[name])
        return sort.low, sort.high

    @cached_property
    def losses(self) -> dict[str, Term]:
        """The function of `margin` behind each input that is its mean over the whole sample."""
        if self.risk is None or MARGIN.name in self.allowed:
            return {}
        of_sample = {x: term for x, term in self.inputs.items() if _is_over_sample(term)}
        found = {name: loss_of(term) for name, term in of_sample.items()}
        return {
            name: self.named(loss)
            for name, loss in found.items()
            if loss is not None and not (has(loss, "cone_loss") and self._has_another_d)
        }

    @property
    def _has_another_d(self) -> bool:
        """Whether a variable has the dimension's name, so that one value would go to both."""
        return self.claim is not None and any(x.name == "d" for x in self.claim.variables - {d})

    @cached_property
    def loss_names(self) -> frozenset[str]:
        """The variables of the losses, but for the margin."""
        return frozenset().union(*map(names_in, self.losses.values())) - {MARGIN.name}

    @cached_property
    def losses_need_quadrature(self) -> bool:
        return any(map(needs_quadrature, self.losses.values()))

    @cached_property
    def threshold(self) -> str | None:
        """The variable up to which the one loss is 1, if it is 0 beyond."""
        steps = {
            indicator(call(op, *sides)): x
            for x in self.loss_names
            for ops, sides in (("< <=", (MARGIN, variable(x))), ("> >=", (variable(x), MARGIN)))
            for op in ops.split()
        }
        losses = list(self.losses.values())
        return steps.get(losses[0]) if len(losses) == 1 else None

    @cached_property
    def parameters(self) -> dict[str, Range]:
        """The variables of a bound and its losses, but for n, d, δ and the inputs."""
        if self.risk is None:
            return {}
        used = self.required | self.loss_names
        used -= (_SIZES - self._chosen_late) | self.meanings.keys()
        return {
            x: self._range(x) for x in dict.fromkeys([*self.ranges, *sorted(used)]) if x in used
        }

    def _range(self, name: str) -> Range:
        """The declared one, unless the statement uses a shared symbol in a way of its own."""
        declared, allowed = self.ranges.get(name), range_within(name, self.conditions)
        if declared is None or name not in self._chosen_late:
            return declared or allowed
        if declared.scale in (Scale.MARGIN, Scale.PER_MARGIN):
            return declared if self.losses else allowed
        inside = [x for x in declared.scanned if allowed.low < x < allowed.high]
        is_apt = inside[1:] and (self.losses or declared is not USUAL_RANGES.get(name))
        return declared if is_apt else allowed

    @cached_property
    def _chosen_late(self) -> frozenset[str]:
        return frozenset(x.name for x in self.claim.uniform) if self.claim else frozenset()

    @cached_property
    def uniform(self) -> tuple[str, ...]:
        """The parameters that may be chosen after the inputs are seen. Draws come after them."""
        return () if self.draws else tuple(x for x in self.parameters if x in self._chosen_late)

    @cached_property
    def fixed_subjects(self) -> tuple[Term, ...]:
        """The posteriors and classifiers of the risk that must be chosen before the sample."""
        if self.risk is None or self.claim is None:
            return ()
        subjects = self.risk.free
        if self.draws and self.draws.is_single:
            subjects = subjects - {self.draws.variable} | self.draws.law.free
        early = sorted(subjects - {*self.claim.uniform}, key=lambda x: x.name)
        return tuple(x for x in early if x.sort in (law(CLASSIFIER), CLASSIFIER, DIRECTION))

    @property
    def failure(self) -> Term:
        """The whole chance that the event fails, of a claim that has one."""
        assert self.claim is not None
        assert self.claim.failure is not None
        failure, draws = self.claim.failure, self.draws
        return self.named(failure + draws.chance if draws and not draws.is_single else failure)

    @cached_property
    def beyond_finite_d(self) -> "Reading":
        """With the note that a value at d = ∞ needs. The catalogue proves such bounds too."""
        note = "that the statement, which is about finite d, holds in the limit too"
        return replace(self, notes=(*self.notes, note)) if self.is_own else self

    def unchecked(self, given: Collection[str]) -> list[Term]:
        """The hypotheses that values for these names cannot check."""
        checked = {x for x in self.conditions if names_in(x).issubset(given)}
        return [x for x in self.hypotheses if x not in checked]

    def assumed(self, given: Collection[str]) -> tuple[str, ...]:
        """All that a result from values for these names takes for granted."""
        found = [*map(self.worded, self.unchecked(given)), *self.notes]
        found += [
            f"{name} is that of the distribution, and not an estimate from the sample"
            for name, term in self.inputs.items()
            if self.risk is not None and is_unseen(term)
        ]
        return (*found, self.doubt) if self.doubt else tuple(found)

    def worded(self, term: Term) -> str:
        """With the meaning of each name that the value does not explain."""
        unseen = self.meanings.keys() - self.allowed
        hidden = {variable(x): named(self.meanings[x], {}) for x in unseen}
        unusual = names_in(term) & self.inputs.keys() - self.required - {"er_S", "KL"}
        legend = "".join(f", where {x} is {term_text(self.inputs[x])}" for x in sorted(unusual))
        return term_text(rewritten(term, hidden.get)) + legend

    def warn(self, given: Collection[str]) -> None:
        """For a result that has no room for what it assumes."""
        found = list(map(self.worded, self.unchecked(given))) if self.is_claimed else []
        if found := [*found, *(self.notes if self.is_own else ())]:
            warnings.warn(f"{self.name} assumes: {'; '.join(found)}", stacklevel=3)

    def warn_if_unproved(self) -> None:
        if self.doubt:
            warnings.warn(self.doubt, stacklevel=3)


def named(term: Term, meanings: Mapping[str, Term]) -> Term:
    """With a variable for each of the meanings, and no range on a free variable of a number."""
    plain = {x: variable(x.name) for x in term.free if x.sort == REAL}
    names = {meaning: variable(name) for name, meaning in meanings.items()}

    def name(part: Term) -> Term | None:
        if part.op == "lambda":  # what it binds may look like a free variable, or be in a meaning
            return substitute(part, plain)
        return names.get(part, plain.get(part))

    return rewritten(term, name)


def needs_quadrature(term: Term) -> bool:
    return has(term, "cone_loss", "truncated_loss")


def _is_over_sample(term: Term) -> bool:
    return term.op == "mean" and term.args[0] is S
