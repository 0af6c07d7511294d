"""Values for a claim's parameters: one for each fixed parameter, an axis for each uniform one."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from pacmargin.kernel.balls.numbers import Imprecise, Number, Undefined, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.terms import Term
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.intervals import (
    ROUNDING,
    Interval,
    around_number,
    as_float,
    enclosed,
    nearest,
)
from pacmargin.numerics.searches.search import between
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import Array
from pacmargin.simulate.events import Event
from pacmargin.simulate.exact import BITS, evaluator, meant
from pacmargin.syntax.variables import names_in
from pacmargin.theory.ranges import range_within
from pacmargin.theory.reading.parts import term_text

MAX_GRID = 100_000
_USUAL_GRID, _LONGEST_AXIS = 4000, 240
_USUAL_CHANCE = 0.01

Axis = Sequence[Fraction]


@dataclass(frozen=True, eq=False)
class Grid:
    """Exact values of each parameter. Those with several span the grid, in their order."""

    values: Mapping[str, Axis]
    _known: dict[tuple[Term, float], tuple[Array, Interval]] = field(default_factory=dict)

    @cached_property
    def axes(self) -> list[str]:
        return [name for name, axis in self.values.items() if len(axis) > 1]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self.values[name]) for name in self.axes)

    @cached_property
    def floats(self) -> dict[str, Array]:
        """Arrays that broadcast against each other to the whole grid."""
        return {x: np.array(v, float).reshape(self.span({x})) for x, v in self.values.items()}

    def span(self, names: Any) -> tuple[int, ...]:
        """The shape of what depends on these alone."""
        return tuple(len(self.values[x]) if x in names else 1 for x in self.axes)

    def point(self, index: Sequence[int]) -> dict[str, Number]:
        places = dict(zip(self.axes, index, strict=True))
        return {name: axis[places.get(name, 0)] for name, axis in self._numbers.items()}

    @cached_property
    def _numbers(self) -> dict[str, list[Number]]:
        return {name: list(map(number, axis)) for name, axis in self.values.items()}

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        return {name: nearest(x) for name, x in self.floats.items()}

    def known(self, term: Term, error: float = ROUNDING) -> tuple[Array, Interval]:
        """A term's values, to this error or else NaN, and intervals around them.

        Arb supplies those whose floats lose digits.
        """
        if (term, error) not in self._known:
            self._known[term, error] = self._computed(term, error)
        return self._known[term, error]

    def _computed(self, term: Term, error: float) -> tuple[Array, Interval]:
        shape = self.span(names_in(term))
        found = array_function(term)(**self.floats), *enclosed(term, self.intervals)
        values, low, high = (np.full(shape, x) for x in found)
        with working_precision(BITS):
            for index in map(tuple, np.argwhere(Interval(low, high).is_wider(error)).tolist()):
                try:
                    x = evaluator(term)(self.point(index))
                    values[index], (low[index], high[index]) = as_float(x), around_number(x)
                except Undefined:
                    values[index] = low[index] = high[index] = math.nan
                except Imprecise:
                    continue
        is_lost = Interval(low, high).is_wider(error) & np.isfinite(values)
        return np.where(is_lost, np.nan, values), Interval(low, high)

    def holds(self, condition: Term) -> Any:
        """Where it surely does, by exact arithmetic or Arb."""
        found = np.zeros(self.span(names_in(condition)), bool)
        with working_precision(BITS):
            for index in np.ndindex(found.shape):
                with suppress(Undefined, Imprecise):
                    found[index] = evaluator(condition)(self.point(index)) is True
        return found

    def where(self, conditions: Sequence[Term]) -> Any:
        """Where all of them surely hold that are about its parameters alone."""
        holds = np.ones(self.span(()), bool)
        for condition in conditions:
            if names_in(condition) <= self.values.keys():
                holds = holds & self.holds(condition)
        return holds


def grid_for(
    event: Event,
    given: Mapping[str, float],
    usual: Mapping[str, Sequence[float]],
    axis: Callable[[str], Axis],
    pinned: frozenset[str] = frozenset(),
) -> Grid:
    """A fixed parameter gets the first `usual` value that the conditions allow.

    Without one it is left open, unless it is `pinned` or in the chance of failure. A uniform one
    runs over its `axis`, or over many decades if the conditions allow none of that.
    """
    scalars: dict[str, Axis] = {name: [meant(float(x))] for name, x in given.items()}
    for condition in event.conditions:
        if not Grid(scalars).where([condition]):
            found = ", ".join(f"{x} is {given[x]:g}" for x in sorted(names_in(condition)))
            raise InputError(f"{event.name} needs {term_text(condition)}, but {found}")

    def allowed(name: str, choices: Axis) -> Axis:
        if not choices:
            return []
        conditions = [x for x in event.conditions if name in names_in(x)]
        holds = Grid(scalars | {name: choices}).where(conditions)
        return [x for x, ok in zip(choices, np.resize(holds, len(choices)), strict=True) if ok]

    pinned |= event.parameters_in(event.failure)
    for name in (x.name for x in event.fixed if x.name not in given):
        choices = [*usual.get(name, ()), *((_USUAL_CHANCE, 0.5, 1, 2) if name in pinned else ())]
        if first := allowed(name, [meant(float(x)) for x in choices])[:1]:
            scalars[name] = first
        elif name in pinned:
            raise InputError(f"{event.name} fixes {name} before the sample; give it a value")
    free = [x for x in (*event.fixed, *event.uniform) if x.name not in scalars]
    axes = {x.name: allowed(x.name, axis(x.name)) if x in event.uniform else [] for x in free}
    others = [x for x in free if not axes[x.name]]
    room = _USUAL_GRID / math.prod(len(x) or 1 for x in axes.values())
    for x in others:
        size = min(max(int(room ** (1 / len(others))), 7), _LONGEST_AXIS)
        axes[x.name] = allowed(x.name, _spread(x, event, size))
        if not axes[x.name]:
            raise InputError(f"no {x.name} was found that {event.name} allows; give it a value")
    if math.prod(map(len, axes.values())) > MAX_GRID:
        raise InputError(f"{event.name} leaves {', '.join(axes)} open; give one of them a value")
    return Grid(scalars | axes)


def _spread(parameter: Term, event: Event, size: int) -> Axis:
    """Over many decades of the distance from each finite end."""
    limits = range_within(parameter.name, event.conditions)
    reach = (-10, 20) if math.isinf(limits.high) and math.isfinite(limits.low) else (-12, 12)
    points = between(np.linspace(*reach, size), limits.low, limits.high)
    is_whole = parameter.label[1].whole
    return sorted({Fraction(round(x) if is_whole else f"{x:.4g}") for x in points.tolist()})
