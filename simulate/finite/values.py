"""The value of a statistic on a finite class: in floats for many trials, or exactly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from pacmargin.kernel.balls import arithmetic, functions
from pacmargin.kernel.balls.numbers import ZERO, Number, number
from pacmargin.kernel.claims import D, S
from pacmargin.kernel.sorts import CLASSIFIER, EXAMPLE, REAL, TRUTH, law, pair
from pacmargin.kernel.terms import Term, call, indicator, mean, subterms, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.intervals import (
    ROUNDING,
    STEP,
    TINY,
    Interval,
    enclosed,
    nearest,
    unless,
    widened,
)
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.events import all_names, is_loss, unused, with_variables
from pacmargin.simulate.exact import evaluator, meant
from pacmargin.simulate.finite.classes import WHOLE, Scene, Weights
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import has, is_integrability, outermost, rewritten, term_text

_ONE = Term("number", (), Fraction(1))
_POINTS = CLASSIFIER, EXAMPLE, pair(CLASSIFIER, EXAMPLE)
_SCORE = 1 - 2 * variable("the loss")
_DIVERGENCE_ERROR = 1e-12  # its terms cancel
_LEAST_LOG = -600  # of a mass that floats give

# Numbers go by their names, which a bound variable may share. So points, as indices, and laws go by
# their terms. A law of dealt pairs is on classifiers and then kinds of example.
Bindings = Mapping[str | Term, Any]


@dataclass(frozen=True)
class FloatScope:
    """Arrays end in the axes of a `Place`. Each mean puts the points of its law on one in front."""

    scene: Scene
    values: Bindings
    grid_axes: int
    depth: int = 0  # the means that it is inside

    def plain(self, term: Term, parts: Mapping[str, Any]) -> Any:
        return array_function(term)(**_numbers(term, self.values, parts))

    def loss(self, classifier: Any, example: Any) -> Any:
        return self.scene.losses[classifier, example]

    def mean(self, law: Weights, function: Term) -> Any:
        sizes, found = self._in_front(law.sizes), self._each(len(law.sizes), function)
        total = np.where(sizes > 0, sizes * found, 0).sum(axis=0) / sizes.sum(axis=0)
        # Rounding must not take a share over 1, and an infinite sum may have overflowed.
        inside = np.clip(total, np.fmin.reduce(found), np.fmax.reduce(found))
        return np.where(np.isinf(total), np.nan, inside)

    def least(self, count: int, function: Term) -> Any:
        return self._each(count, function).min(axis=0)

    def divergence(self, posterior: Weights, prior: Weights) -> Any:
        weights, own, other = map(self._in_front, (posterior.shares, posterior.logs, prior.logs))
        return np.maximum(np.where(own > -np.inf, weights * (own - other), 0).sum(axis=0), 0)

    def mass(self, law: Weights, point: Term) -> Any:
        is_point = self._points(len(law.sizes)) == self.values[point]
        logs = np.where(is_point, self._in_front(law.logs), 0).sum(axis=0)
        return np.where((logs < _LEAST_LOG) & (logs > -np.inf), np.nan, np.exp(logs))

    def _in_front(self, array: Any) -> Any:
        """An array by point, trial and choice, with its points before all the axes in use."""
        return array.reshape(
            len(array), *(1,) * self.depth, *array.shape[1:], *(1,) * self.grid_axes
        )

    def _points(self, count: int) -> Any:
        return self._in_front(np.arange(count)[:, None, None])

    def _each(self, count: int, function: Term) -> Any:
        (bound, body), points = function.args, self._points(count)
        inside = replace(self, values={**self.values, bound: points}, depth=self.depth + 1)
        return self._filled(value(body, inside), points.shape)

    def _filled(self, found: Any, shape: tuple[int, ...]) -> Any:
        return found + np.zeros(shape)


class IntervalScope(FloatScope):
    """The same in intervals, which hold whatever rounding may have moved."""

    def plain(self, term: Term, parts: Mapping[str, Any]) -> Interval:
        given = {x: nearest(self.values[x]) for x in names_in(term) - parts.keys()}
        return enclosed(term, {**given, **parts})

    def loss(self, classifier: Any, example: Any) -> Interval:
        return nearest(super().loss(classifier, example))

    def mean(self, law: Weights, function: Term) -> Interval:
        sizes, (low, high) = self._in_front(law.sizes), self._each(len(law.sizes), function)
        shares, error = sizes / sizes.sum(axis=0), STEP * (len(sizes) + 4)

        def from_above(values: Any) -> Any:
            terms = np.where(sizes > 0, shares * values, 0)
            total = terms.sum(axis=0) + (abs(terms).sum(axis=0) * error + TINY)
            # Rounding must not take a share over 1. And a sum that overflows says nothing.
            return np.fmin(total, np.where(sizes > 0, values, -np.inf).max(axis=0))

        is_undefined = ((sizes > 0) & np.isnan(low)).any(axis=0)
        return unless(is_undefined, Interval(-from_above(-low), from_above(high)))

    def least(self, count: int, function: Term) -> Interval:
        return Interval(*(np.fmin.reduce(x) for x in self._each(count, function)))

    def divergence(self, posterior: Weights, prior: Weights) -> Interval:
        found = super().divergence(posterior, prior)
        low, high = widened(found, found, ROUNDING, _DIVERGENCE_ERROR)
        return Interval(np.maximum(low, 0), high)

    def mass(self, law: Weights, point: Term) -> Interval:
        found = np.nan_to_num(super().mass(law, point))
        return widened(found, found, ROUNDING, math.exp(_LEAST_LOG))

    def _filled(self, found: Any, shape: tuple[int, ...]) -> Interval:
        return Interval(*(x + np.zeros(shape) for x in found))


@dataclass(frozen=True)
class Exact:
    """Proven numbers for one trial and one choice. Most laws are in exact proportion to sizes."""

    scene: Scene
    values: Bindings
    place: tuple[int, int]
    known: dict[Any, Number] = field(default_factory=dict)

    def plain(self, term: Term, parts: Mapping[str, Any]) -> Number:
        return evaluator(term)(_numbers(term, self.values, parts))

    def loss(self, classifier: int, example: int) -> Number:
        return number(meant(self.scene.losses.item(classifier, example)))

    def mean(self, law: Weights, function: Term) -> Number:
        if (key := self._key(law, function)) not in self.known:
            terms = (arithmetic.multiply(x, self._at(i, function)) for i, x in self._masses(law))
            self.known[key] = reduce(arithmetic.add, terms)
        return self.known[key]

    def least(self, count: int, function: Term) -> Number:
        if (key := self._key(None, function)) not in self.known:
            values = (self._at(i, function) for i in range(count))
            self.known[key] = reduce(arithmetic.minimum, values)
        return self.known[key]

    def divergence(self, posterior: Weights, prior: Weights) -> Number:
        own, other = self._masses(posterior), dict(self._masses(prior))
        if any(i not in other for i, _ in own):
            return math.inf
        terms = (x * functions.log(x / other[i]) for i, x in own)
        return reduce(arithmetic.add, terms, -number(meant(prior.log_listed)) * own[0][1])

    def mass(self, law: Weights, point: Term) -> Number:
        listed = functions.exp(number(0 if self.values[point] else meant(law.log_listed)))
        return arithmetic.multiply(dict(self._masses(law)).get(self.values[point], ZERO), listed)

    def _key(self, law: Weights | None, function: Term) -> tuple[Any, ...]:
        return law, function, *(self.values[x] for x in function.free if x.sort in _POINTS)

    def _masses(self, law: Weights) -> list[tuple[int, Number]]:
        trial, choice = (
            min(i, size - 1) for i, size in zip(self.place, law.sizes.shape[1:], strict=True)
        )
        given = law.exact or law.sizes[:, trial, choice].tolist()
        sizes = [(i, number(x)) for i, x in enumerate(given) if x]
        total = sum(x for _, x in sizes)
        return [(i, x / total) for i, x in sizes]

    def _at(self, point: int, function: Term) -> Number:
        bound, body = function.args
        return value(body, Exact(self.scene, {**self.values, bound: point}, self.place, self.known))


TrialScope = FloatScope | Exact


def _numbers(term: Term, values: Bindings, parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: parts[name] if name in parts else values[name] for name in names_in(term)}


def value(term: Term, at: TrialScope) -> Any:
    """A number, or the truth of a condition as 1 or 0."""
    plain, parts = _taken_apart(term)
    if plain is None:
        return _part(term, at)
    return at.plain(plain, {name: _part(part, at) for part, name in parts.items()})


@lru_cache(maxsize=1024)
def _taken_apart(term: Term) -> tuple[Term | None, dict[Term, str]]:
    parts = {x: unused(f"part {i}", names_in(term)) for i, x in enumerate(outermost(term))}
    plain = with_variables(indicator(term) if term.sort == TRUTH else term, parts)
    return None if term in parts else plain, parts


def _part(term: Term, at: TrialScope) -> Any:
    op, args = term.op, term.args
    if op == "mean" and args[0].op == "product":
        return _part(_nested(term), at)
    if op == "divergence" and args[0].op == args[1].op == "product":
        first, second = (call(op, *x) for x in zip(args[0].args, args[1].args, strict=True))
        return value(first + second, at)
    bases = (x.args[1] for x in subterms(term) if x.op == "density")
    if is_sure(term) and all(at.values.get(x) is at.scene.prior for x in bases):
        return at.plain(_ONE, {})
    if at.scene.prior.log_listed and not _needs_only_listed(term):
        raise InputError(
            f"of the coins only the best is drawn, so {term_text(term)} is unknown; try experts"
        )
    if op == "mean":
        return at.mean(complete(law_of(args[0], at)), args[1])
    if op == "divergence":
        return at.divergence(complete(law_of(args[0], at)), law_of(args[1], at))
    if op == "mass" and args[1].op == "variable":
        return at.mass(law_of(args[0], at), args[1])
    if op == "density":
        return value(call("mass", args[0], args[2]) / call("mass", args[1], args[2]), at)
    is_listed = op == "forall" and (sort := args[0].args[0].sort) in (CLASSIFIER, EXAMPLE)
    if is_listed and not has(term, "score", "margin"):  # which takes only two of its values here
        return at.least(at.scene.losses.shape[sort == EXAMPLE], args[0])
    if op in ("score", "margin") or (op == "apply" and is_loss(args[0])):
        points = {x.sort: _point(x, at) for x in args[op != "score" :]}
        # A fixed direction, or a loss of examples alone, is that of the first classifier.
        loss = at.loss(points.get(CLASSIFIER, 0), points[EXAMPLE])
        if op == "apply":
            return loss
        if op == "score" or args[0].op == "variable":
            # Some linear classifiers on orthogonal examples have these scores.
            return at.plain(_SCORE, {"the loss": loss})
    raise _unknown(term)


def _needs_only_listed(term: Term) -> bool:
    """Whether it is exact on coins if its parts are, though most coins and examples are merged.

    A kind of example is all those with one loss of the chosen coin. So an example may enter only
    by the loss of a listed classifier, and the other coins only by their weight or by symmetry.
    """
    if term.op in ("divergence", "density", "mass"):
        return term.args[0].sort == law(CLASSIFIER)
    if term.op == "forall" and (coin := term.args[0].args[0]).sort == CLASSIFIER:
        # Under D one coin is like another, until an example or a second classifier is given.
        losses = {x for x in term.free if is_loss(x) and CLASSIFIER in x.sort.parts}
        is_alone = all(x is coin for x in subterms(term) if x.sort == CLASSIFIER)
        return is_alone and all(x.sort == REAL for x in term.free - losses - {D})
    return term.op in ("mean", "forall", "apply", "score")


def _point(term: Term, at: TrialScope) -> Any:
    if term.op in ("first", "second") and term.args[0].sort == _POINTS[2]:
        return divmod(_point(term.args[0], at), at.scene.losses.shape[1])[term.op == "second"]
    if term.op != "variable":
        raise _unknown(term)
    return at.values[term]


def is_sure(term: Term) -> bool:
    """Whether it says that all means of |ℓ| are finite, or that all laws have a density."""
    if term.op != "forall":
        return False
    bound, body = term.args[0].args
    if is_integrability(body):
        finite = {*_POINTS, *map(law, _POINTS)}
        return all(
            x.sort in finite or is_loss(x)
            if x.op == "variable"
            else x.op in ("mean", "lambda", "abs", "apply")
            for x in subterms(body.args[0])
        )
    if body.op != "==" or _ONE not in body.args:
        return False
    total = body.args[body.args[0].op == "number"]
    if total.op != "mean" or total.args[0].op != "variable" or total.args[0] is bound:
        return False
    drawn, ratio = total.args[1].args
    return ratio.op == "density" and ratio.args[1:] == (total.args[0], drawn)


@lru_cache(maxsize=64)
def _nested(term: Term) -> Term:
    """A mean over pairs, as one over the first member of one over the second."""
    (left, right), (pair, body) = term.args[0].args, term.args[1].args
    parts = call("first", pair), call("second", pair)
    members = {x: variable(unused(x.op, all_names(term)), x.sort) for x in parts}
    first, second = members.values()
    # An inner mean may bind the same pair anew.
    body = rewritten(body, lambda x: members.get(x) if pair in x.free else x)
    return mean(left, first, mean(right, second, body))


def law_of(term: Term, at: TrialScope) -> Weights:
    if term is D:
        return at.scene.chances
    if term in at.values:
        return at.values[term]  # type: ignore[no-any-return]
    if part := _part_of_sample(term):
        return at.scene.parts[part]
    is_learned = term.op == "apply" and term.sort == law(CLASSIFIER) and len(term.args) == 2
    if is_learned and (part := _part_of_sample(term.args[1])):
        return at.scene.learned(part)
    raise _unknown(term)


def _part_of_sample(term: Term) -> str | None:
    if term.op in ("head", "tail") and term.args[0] is S:
        return term.op
    return WHOLE if term is S else None


def complete(weights: Weights) -> Weights:
    if weights.log_listed:
        raise InputError(
            "of the coins only the best is drawn, so the prior has no means; try experts"
        )
    return weights


def _unknown(term: Term) -> InputError:
    return InputError(
        f"{term_text(term)} has no one meaning on a finite class; state an instance without it"
    )
