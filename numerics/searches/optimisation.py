"""A bound on margins or on given numbers: proven at some parameters, or at the best found."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from flint import arb, fmpq

from pacmargin.kernel.balls.numbers import ONE, Number, ends, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.terms import Term
from pacmargin.numerics.floats.bernoulli import real_array
from pacmargin.numerics.margins import Loss, Margins, loss_at
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.conditions import checked, is_lattice, require_movable
from pacmargin.numerics.proven.formatting import UpperBound
from pacmargin.numerics.proven.refinement import (
    NumberPoint,
    floats_at,
    narrow,
    numbers_at,
    read_point,
    read_value,
)
from pacmargin.numerics.proven.rounding import decimal_up, float_up, upper_end
from pacmargin.numerics.searches.search import search, search_each
from pacmargin.numerics.searches.trends import Trend, falls_with_margins, trends_in_means
from pacmargin.runtime.errors import InputError, PacMarginError
from pacmargin.runtime.progress import progress
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import has
from pacmargin.theory.reading.record import Reading, needs_quadrature
from pacmargin.theory.reading.sources import check_names, read

_PROVEN_POINTS, _PROVEN_INTEGRALS, _INTEGRAL_CELLS = 20_000, 300, 400
_LOSS_BITS, _INTEGRAL_BITS, _SUM_BITS = 64, 24, 192
_LEAST_MEAN = fmpq(1, 2**1074)


@dataclass(frozen=True, repr=False)
class Optimum:
    """A bound at the best parameters that `optimise` found.

    Attributes
    ----------
    statement : str
        The statement's id.
    bound : float
        Proven at `parameters`, and rounded up.
    parameters : dict
        The value found for each parameter that was searched.
    er_S : float or None
        The empirical loss there, if the bound has one of that name.
    means : dict
        Each mean that was computed from the margins, by name.
    assumed : tuple of str
        What numbers cannot check. It says so if the statement is not proved.
    vacuous : bool
        Whether the bound says nothing.

    Examples
    --------
    >>> from pacmargin import optimise
    >>> best = optimise("jw-thm-2.2", [0.4] * 1000, {"delta": 0.05})
    >>> best.bound < 0.05, sorted(best.parameters)
    (True, ['mu'])
    """

    statement: str
    bound: float
    parameters: Mapping[str, float | Fraction]
    er_S: float | None
    assumed: tuple[str, ...]
    means: Mapping[str, float] = field(default_factory=dict)
    vacuous: bool = False

    def __repr__(self) -> str:
        place = "".join(f", {name}={value}" for name, value in self.parameters.items())
        assumed = "".join(f"; assumed: {text}" for text in self.assumed)
        bound = f"{self.bound:g} (vacuous)" if self.vacuous else decimal_up(self.bound, 6)
        return f"<Optimum of {self.statement}: {bound}{place}{assumed}>"


def optimise(
    source: Any,
    margins: Any = None,
    values: Mapping[Any, Any] | None = None,
    *,
    weights: Any = None,
) -> Optimum:
    """Minimise a statement's bound over the parameters for which it holds uniformly.

    The bound is on the statement's own risk: for Theorem 3.1, that of the Gibbs classifier. It may
    have several local minima, so the whole range of each parameter is scanned.

    Parameters
    ----------
    source : str or Statement
        A bound, or its id.
    margins : array_like, optional
        y⟨ŵ,x⟩/‖x‖ for each row, with −inf for a zero row. They give n and each sample mean.
        Without them, `values` gives those too, and may stand in this place.
    values : dict
        δ, d and whatever must be fixed before the sample. A uniform parameter that is given here
        is not searched.
    weights : array_like, optional
        How many rows have each margin.

    Returns
    -------
    Optimum

    Examples
    --------
    >>> values = {"d": 10, "delta": 0.05}
    >>> optimise("jw-thm-3.1", [-0.1, 0.05, 0.4], values, weights=[10, 90, 900])
    <Optimum of jw-thm-3.1: 0.0657187, mu=46.954>
    """
    from pacmargin.theory.door import reading_of, statement_of  # `compare` needs no SymPy

    statement = statement_of(source)
    if isinstance(margins, Mapping) and values is None:
        margins, values = None, margins
    if reading_of(statement).risk is None:
        raise InputError(f"{statement.id} is no bound on a risk; try jw-thm-3.1 or pb-lambda")
    point = read_point(values)
    if margins is None:
        if weights is not None:
            raise InputError("weights count the rows at each margin, so they need margins")
        return optimum_at(read(statement, point), point)
    if not reading_of(statement).losses:
        raise InputError(
            f"{statement.id} is no bound in terms of margins; try jw-thm-3.1, or leave the margins "
            "out and give its inputs in values"
        )
    sample = Margins.read(margins, weights)
    sample = Margins.merged(sample.values, sample.weights) if weights is None else sample
    return _optimum_on(read(statement), sample, point, margins)


def _roundings(margins: Any) -> dict[float, float]:
    """Each float that stands for a margin which is no float, and how far off it may be."""
    low, high = (np.clip(real_array(margins, "margins", side), -1.0, 1.0) for side in (-1, 1))
    low = low.astype(float)
    errors = np.abs(high - low).astype(float)
    return dict(sorted(zip(low[errors > 0].tolist(), errors[errors > 0].tolist(), strict=True)))


def optimum_at(bound: Reading, point: NumberPoint) -> Optimum:
    """From the values of all the inputs."""
    (found,) = best_parameters(bound, [point])
    point = point | read_point(found)
    return _optimum(checked(bound, point), proven_at(bound, point), found, point)


def best_parameters(bound: Reading, points: Sequence[NumberPoint]) -> Iterator[dict[str, Fraction]]:
    """At each of the points, which give values to the same names."""
    free = _free_parameters(bound, points[0], computed=())
    check_names(bound, [*points[0], *free])
    if not free:
        yield from ({} for _ in points)
        return
    for searched, alike in groupby(points, partial(_applicable, bound)):
        yield from search_each(searched, list(map(_in_floats, alike)), free)


def _applicable(bound: Reading, point: NumberPoint) -> Reading:
    try:
        return checked(bound, point)
    except PacMarginError:  # the proof will say why
        return bound


def proven_at(bound: Reading, point: NumberPoint, bits: int = _LOSS_BITS) -> Number:
    """An exact number that is not below the bound. Its conditions are checked."""
    value = upper_end(narrow(compile_exact(checked(bound, point).capped), point, bits))
    return min(value, ONE) if bound.is_capped else value


def _optimum_on(bound: Reading, sample: Margins, point: NumberPoint, as_given: Any) -> Optimum:
    n = number(sample.n)
    if point.keys() & bound.losses.keys() or point.setdefault("n", n) != n:
        names = ", ".join(bound.losses)
        raise InputError(f"{names} and n come from the margins; leave them out of values")
    free = _free_parameters(bound, point, computed=bound.losses)
    check_names(bound, [*point, *free, *bound.losses], also=bound.loss_names)
    if "d" in bound.loss_names and type(point.get("d")) is float:
        raise InputError(f"d is inf; {bound.name} needs a finite dimension")
    if sample.zero_rows and bound.is_own:
        raise InputError(f"a row is zero, which {bound.name} does not cover")
    searched = checked(bound, point)
    _, found = search(searched, sample, [_in_floats(point)], free, polish=True)
    point = point | read_point(found)
    may_lower = falls_with_margins(searched, point)
    sample = _lowered(sample, searched, point) if may_lower else sample
    roundings = None if may_lower else _roundings(as_given)
    value, means = proven_bound(bound, sample, point, roundings=roundings)
    return _optimum(searched, value, found, point | means, {x: float_up(means[x]) for x in means})


def _in_floats(point: NumberPoint) -> dict[str, float]:
    """For the search, to which a δ of 1e-400 must not be 0."""
    return {x: 1e-300 if v == 0 != point[x] else v for x, v in floats_at(point).items()}


def _free_parameters(bound: Reading, point: NumberPoint, computed: Collection[str]) -> list[str]:
    """Those to search. An input that is not `computed` from margins pins its parameters."""
    free = [name for name in bound.uniform if name not in point]
    for given in sorted(bound.inputs.keys() - set(computed)):
        if pinned := names_in(bound.inputs[given]).intersection(free):
            name = min(pinned)
            other = ", or give the margins in its place" if given in bound.losses else ""
            raise InputError(
                f"{given} depends on {name}, so give the {name} that it was found at{other}"
            )
    require_movable(bound, free, [*point, *computed])
    needed = bound.parameters.keys() if computed else bound.required
    if fixed := (bound.parameters.keys() & needed) - point.keys() - set(free):
        raise InputError(f"{bound.name} needs a value for {min(fixed)}, fixed before the sample")
    return free


def _optimum(
    bound: Reading,
    value: Number,
    found: Mapping[str, Fraction],
    point: NumberPoint,
    means: Mapping[str, float] = {},
) -> Optimum:
    # A point of a grid such as the multiples of 1/n is no float.
    exact = bound.threshold if any(map(is_lattice, bound.conditions)) else None
    vacuous = float_up(value) >= bound.top
    return Optimum(
        bound.name,
        UpperBound.of(bound.top if vacuous else value),
        {name: x if name == exact else float(x) for name, x in found.items()},
        means.get("er_S", floats_at(point).get("er_S")),
        bound.assumed(point),
        dict(means),
        vacuous,
    )


def _lowered(sample: Margins, bound: Reading, point: NumberPoint) -> Margins:
    """The margins at which the losses are proven: lower ones, and fewer if there are many."""
    values = sample.values
    if any(has(x, "if", "floor") for x in bound.losses.values()):
        # The float 0.1 is above 1/10, but must tie with a threshold of 0.1.
        sample = Margins(np.where(values > -1, np.nextafter(values, -1), values), sample.weights)
    elif values.size <= (_PROVEN_INTEGRALS if bound.losses_need_quadrature else _PROVEN_POINTS):
        return sample
    cells = _INTEGRAL_CELLS if bound.losses_need_quadrature else 2 * _PROVEN_POINTS
    return sample.lowered(falling_loss(bound, point), lambda means: False, cells)


def falling_loss(bound: Reading, point: NumberPoint) -> Loss:
    """The sum of the losses, each with the sign of its effect on the bound."""
    sides, values = trends_in_means(bound, point), floats_at(point)
    parts = [(sides[mean] or 0, loss_at(loss, values)) for mean, loss in bound.losses.items()]
    return lambda margins: np.sum([side * loss(margins) for side, loss in parts], axis=0)


def proven_bound(
    bound: Reading,
    margins: Margins,
    point: NumberPoint,
    *,
    with_slack: bool = False,
    roundings: Mapping[float, float] | None = None,
) -> tuple[Number, dict[str, Number]]:
    """An exact number that is not below the bound at these margins, and the means that gave it.

    Slack leaves room for another release to enclose the same losses less tightly. With `roundings`,
    margins stand for all the numbers near them, so a tie with a threshold counts both ways.
    """
    bound = checked(bound, point)
    counts, means = margins.weights[margins.first_finite :].tolist(), {}
    places = margins.finite.tolist()
    if roundings is not None:
        places = [_near(x, roundings.get(x, 0)) for x in places]
    for name, side in trends_in_means(bound, point).items():
        low, high = bound.limits(name)
        if margins.zero_rows and not (high <= 1 and side in (0, 1)):
            raise InputError(f"a zero row counts as loss 1, which need not be the worst for {name}")
        losses = _enclosed_losses(bound.losses[name], places, point)
        with working_precision(_SUM_BITS):
            total = sum(int(count) * loss for count, loss in zip(counts, losses, strict=True))
            mean = (total + number(margins.zero_rows)) / margins.n
            if with_slack and type(mean) is arb:
                mean += 2 * (side or 0) * mean.rad()
            means[name] = _at_worst(mean, side, low, high)
    return proven_at(bound, point | means, _SUM_BITS), means


def _near(margin: float, error: float) -> Number:
    """A float such as 0 or ½, which was given so and prints as it is, stands for itself alone."""
    is_exact = not error and number(margin) == read_value(margin, "margin")
    return margin if is_exact else arb(margin, max(error, math.ulp(margin)))


def _at_worst(mean: Number, side: Trend, low: float, high: float) -> Number:
    """The end of an enclosure at which the bound is higher, or all of it if that is not known."""
    if side is None or type(mean) is not arb:
        return mean
    end = ends(mean, low, high)[side >= 0]
    # This keeps a loss of e^(−10²⁰) from becoming a fraction of that length.
    if 0 < end < _LEAST_MEAN:
        return _LEAST_MEAN if side >= 0 else fmpq(0)
    return end


def _enclosed_losses(loss: Term, margins: list[Any], point: NumberPoint) -> list[Number]:
    def enclosed(margins: list[Any], bits: int) -> list[Number]:
        with working_precision(bits):
            node, at = compile_exact(loss), numbers_at(point)
            return [node(at | {"margin": number(x)}) for x in margins]

    if not needs_quadrature(loss):
        return enclosed(margins, _LOSS_BITS)
    losses = []
    with progress("Enclosing the losses", len(margins)) as advance:
        for value in margins:
            losses += enclosed([value], _INTEGRAL_BITS)
            advance(1)
    return losses
