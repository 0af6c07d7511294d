"""Finds the parameters that give the lowest bound, in float64.

Nothing here is trusted: a poor choice gives a loose bound, never a wrong one. A bound may have
several minima, so each parameter is scanned over its range, and the best places are zoomed in on.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.margins import Floats, Margins, loss_at
from pacmargin.numerics.proven.conditions import is_lattice
from pacmargin.numerics.proven.rounding import decimal_down
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.variables import names_in
from pacmargin.theory.ranges import Scale
from pacmargin.theory.reading.record import Reading

LARGEST = 1e141  # of a parameter that multiplies margins: its square must not overflow
_LOG_STEP, _MOST_LOG_STEPS = 1 / 3, 150
_DIPS = 3
_ZOOMS, _ZOOMS_WITH_QUADRATURE, _ZOOMS_WITHOUT_MARGINS = 10, 4, 22
_NO_MARGINS = Margins(np.ones(1), np.ones(1))
_STENCIL = np.linspace(-1, 1, 5)
_DIGITS = 6
_MOST_FREE, _SCANNED_POINTS = 4, 3000

Values = Mapping[str, Any]
# Of the place of a setting in its list, and the searched parameters' values. It broadcasts.
Objective = Callable[[Any, Values], Floats]


class _Axis(NamedTuple):
    """Where a parameter is scanned, in a coordinate of which `value` gives the parameter."""

    name: str
    points: Floats
    value: Callable[[Any], Any]
    low: float = -math.inf
    high: float = 350

    @property
    def step(self) -> float:
        return float(self.points[1] - self.points[0])


def _rough(bound: Reading, fixed: Values) -> Callable[[Values], Floats]:
    """The bound, uncapped, with +∞ where the searched values fail a condition that is no grid."""
    moving = [c for c in bound.conditions if not (is_lattice(c) or names_in(c) <= fixed.keys())]

    def rough(values: Values) -> Floats:
        found = array_function(bound.formula)(**values)
        for condition in (c for c in moving if names_in(c) <= values.keys()):
            holds = array_function(condition)(**values) == 1
            found = found if holds.all() else np.where(holds, found, np.inf)
        return np.asarray(np.fmin(found, np.inf))

    return rough


def objective_on(margins: Margins, bound: Reading, settings: Sequence[Values]) -> Objective:
    """Each of the `settings` gives n, δ and whatever else is not searched."""
    columns = {name: np.array([float(x[name]) for x in settings]) for name in settings[0]}
    rough = _rough(bound, columns)

    def objective(places: Any, searched: Values) -> Floats:
        values = {name: column[places] for name, column in columns.items()} | dict(searched)
        for mean, loss in bound.losses.items():
            if mean not in columns:
                total = margins.total(loss_at(loss, values), 2**15)
                values[mean] = np.clip(total / margins.n, *bound.limits(mean))
        return rough(values)

    return objective


def search(
    bound: Reading,
    margins: Margins,
    settings: Sequence[Values],
    free: Sequence[str],
    *,
    largest: float = LARGEST,
    polish: bool = False,
) -> tuple[int, dict[str, Fraction]]:
    """The place of the best of the `settings`, and its best `free` parameters.

    A scan ends at `largest`. To `polish` takes longer, and gains about a millionth of the bound.
    """
    if bound.threshold in free:
        found = [_search_thresholds(bound, margins, setting, free) for setting in settings]
        place = min(range(len(found)), key=lambda place: found[place][0])
        return place, found[place][1]
    objective = objective_on(margins.sketch, bound, settings)
    if not free:
        return int(objective(np.arange(len(settings)), {}).argmin()), {}
    axes = _axes(bound, free, _scan_per_margin(margins, largest))
    zooms = _ZOOMS_WITH_QUADRATURE if bound.losses_need_quadrature else _ZOOMS
    (place,), (end,), _ = _descend(objective, np.zeros(len(settings)), axes, _DIPS, zooms)
    if polish:
        end = _polished(bound, margins, settings[place], axes, end)
    return int(place), _written(partial(objective, place), _decoded(axes, end), polish)


def search_each(
    bound: Reading, settings: Sequence[Values], free: Sequence[str]
) -> Iterator[dict[str, Fraction]]:
    """The best values of the `free` parameters at each of the `settings`, which give the means."""
    axes = _axes(bound, free, _scan_per_margin(_NO_MARGINS, LARGEST))
    for start in range(0, len(settings), 256):
        block = settings[start : start + 256]
        objective = objective_on(_NO_MARGINS, bound, block)
        found = _descend(objective, np.arange(len(block)), axes, _DIPS, _ZOOMS_WITHOUT_MARGINS)
        for place, end, value in zip(*found, strict=True):
            # Zooming cannot follow a valley, or go far beyond the scan.
            is_settled = len(axes) == 1 and axes[0].points.min() < end[0] < axes[0].points.max()
            if value < np.inf and not is_settled:
                end = _polished(bound, _NO_MARGINS, block[place], axes, end)
            yield _written(partial(objective, place), _decoded(axes, end), True)


def _written(
    objective: Callable[[Values], Floats], best: Values, to_nearest: bool
) -> dict[str, Fraction]:
    """With few digits, but enough not to cross the edge of a condition."""
    for digits in range(_DIGITS, 16, 3):
        texts = {
            name: f"{x:.{digits}g}" if to_nearest else decimal_down(float(x), digits)
            for name, x in best.items()
        }
        if objective({name: float(x) for name, x in texts.items()}) < np.inf:
            break
    return {name: Fraction(x) for name, x in texts.items()}


def _scan_per_margin(margins: Margins, largest: float) -> Floats:
    """Logarithms, from where the losses are all near ½ to where they stop changing."""
    sizes = np.abs(margins.sketch.finite)
    low, high = math.log(0.3), math.log(10 / max(sizes[sizes > 0].min(initial=1), 10 / largest))
    return np.linspace(low, high, min(math.ceil((high - low) / _LOG_STEP), _MOST_LOG_STEPS) + 1)


def _axes(bound: Reading, free: Sequence[str], logs: Floats) -> list[_Axis]:
    if len(free) > _MOST_FREE:
        raise InputError(f"at most {_MOST_FREE} of {', '.join(free)} can be searched; set the rest")
    return [_axis(bound, name, logs, len(free)) for name in free]


def _axis(bound: Reading, name: str, logs: Floats, axes: int) -> _Axis:
    """`logs` is the scan of a parameter that multiplies margins."""
    declared, rounded = bound.parameters[name], np.rint if name in bound.integers else np.asarray
    if declared.scale is Scale.LINEAR:
        scanned = np.array(declared.scanned, float)
        return _Axis(name, scanned, rounded, declared.low, declared.high)
    if declared.scale is not Scale.LOGARITHMIC:
        points = logs if declared.scale is Scale.PER_MARGIN else -logs
        return _Axis(name, points, lambda x: rounded(np.exp(np.minimum(x, 350))))
    points = np.linspace(-24, 24, min(round(_SCANNED_POINTS ** (1 / axes)), 96) + 1)
    return _Axis(name, points, lambda x: rounded(between(x, declared.low, declared.high)))


def between(x: Any, low: float, high: float) -> Any:
    """Maps the line into an interval, so that x is about the logarithm of a distance."""
    distance = np.exp(np.clip(x, -350, 350))
    if math.isinf(high):
        value = distance - 1 / distance if math.isinf(low) else low + distance
    else:
        value = high - 1 / distance if math.isinf(low) else low + (high - low) / (1 + 1 / distance)
    # An end may be excluded, and must still be missed when the value is written with 15 digits.
    return np.clip(
        value, low * (1 + math.copysign(1e-12, low)), high * (1 - math.copysign(1e-12, high))
    )


def _decoded(axes: Sequence[_Axis], coordinates: Any) -> dict[str, Any]:
    return {axis.name: axis.value(x) for axis, x in zip(axes, coordinates, strict=True)}


def _descend(
    objective: Objective, contests: Any, axes: Sequence[_Axis], dips: int, zooms: int
) -> tuple[Any, Floats, Floats]:
    """The place of the best setting in each contest, its coordinates, and the value there.

    `contests` labels each setting, and those with one label are rivals. All are scanned. From the
    lowest dips of each contest at once, it moves to the best point of a stencil, and halves that.
    """
    places, *mesh = np.ix_(np.arange(len(contests)), *(axis.points for axis in axes))
    scan = objective(places, _decoded(axes, mesh)) + np.zeros(places.shape)
    profiles = scan.reshape(*scan.shape[:2], -1).min(axis=2)
    padded = np.pad(profiles, [(0, 0), (1, 1)], constant_values=np.inf)
    every = np.argwhere((profiles <= padded[:, :-2]) & (profiles <= padded[:, 2:]))
    places, first = every[_lowest(profiles[tuple(every.T)], contests[every[:, 0]], dips)].T
    others = scan[places, first].reshape(len(places), -1).argmin(axis=1)
    indices = first, *np.unravel_index(others, (*scan.shape[2:], 1))[:-1]
    ends = [axis.points[index] for axis, index in zip(axes, indices, strict=True)]
    offsets = np.meshgrid(*(axis.step * _STENCIL for axis in axes))
    for zoom in range(zooms):
        near = [
            np.clip(x[:, None] + offset.ravel() / 2**zoom, axis.low, axis.high)
            for axis, x, offset in zip(axes, ends, offsets, strict=True)
        ]
        values = objective(places[:, None], _decoded(axes, near))
        ends = [x[np.arange(len(places)), values.argmin(axis=1)] for x in near]
    best = _lowest(values.min(axis=1), contests[places], 1)
    return places[best], np.transpose(ends)[best], values[best].min(axis=1)


def _lowest(values: Floats, labels: Any, count: int) -> Any:
    """The places of so many lowest values for each label, in the order of the labels."""
    order = np.lexsort((values, labels))
    return order[np.arange(order.size) - labels[order].searchsorted(labels[order]) < count]


def _polished(
    bound: Reading, margins: Margins, setting: Values, axes: Sequence[_Axis], start: Any
) -> Any:
    """The nearest minimum on a finer sketch. It may lie outside the ranges that were scanned."""
    from scipy import optimize  # slow to import

    most, bins_per_octave = (512, 24) if bound.losses_need_quadrature else (8192, 128)
    sketch = margins if margins.values.size <= most else margins.binned(bins_per_octave)
    objective = objective_on(sketch, bound, [setting])
    simplex = start + np.vstack([np.zeros(len(axes)), np.diag([axis.step / 4 for axis in axes])])
    with np.errstate(invalid="ignore"):  # ∞ − ∞ in the test for convergence
        end = optimize.minimize(
            lambda coordinates: float(objective(0, _decoded(axes, coordinates))),
            start,
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 1e-6, "fatol": np.inf},
        )
    return end.x


def _search_thresholds(
    bound: Reading, margins: Margins, setting: Values, free: Sequence[str]
) -> tuple[float, dict[str, Fraction]]:
    """er_S jumps at each margin, so try a threshold just below each. Whole blocks are ruled out."""
    name, n, fixed = str(bound.threshold), margins.n, {x: float(setting[x]) for x in setting}
    rough, on_lattice = _rough(bound, fixed), any(map(is_lattice, bound.conditions))
    below = np.append(margins.values[margins.values > 1e-150], 1.0) * (1 - 1e-12)
    levels = np.unique(np.maximum(np.floor(below * n), 1) / n if on_lattice else below)
    errors = margins.weight_up_to(levels) / n
    axes = [x for x in _axes(bound, free, np.linspace(-5, 4, 28)) if x.name != name]
    (mean,) = bound.losses

    def scaled(searched: Values, level: Floats) -> dict[str, Any]:
        """A parameter that multiplies margins matters through its product with the threshold."""
        units = {Scale.MARGIN: level, Scale.PER_MARGIN: 1 / level}
        return {x: v * units.get(bound.parameters[x].scale, 1) for x, v in searched.items()}

    def least(levels: Floats, errors: Floats) -> tuple[Floats, dict[str, Floats]]:
        """The least bound for each pair, and the other parameters that give it."""

        def objective(places: Any, searched: Values) -> Floats:
            here = {name: levels[places], mean: errors[places]}
            return rough(fixed | here | scaled(searched, levels[places]))

        if not axes:
            return objective(..., {}), {}
        _, ends, values = _descend(objective, np.arange(levels.size), axes, 1, _ZOOMS - 1)
        return values, scaled(_decoded(axes, ends.T), levels)

    while levels.size > 1024:
        edges = np.linspace(0, levels.size - 1, 1025).astype(int)
        reached = least(levels[edges], errors[edges])[0]
        hopeful = least(levels[edges[1:]], errors[edges[:-1]])[0] < min(reached.min(), 1)
        kept = np.append(np.repeat(hopeful, np.diff(edges)), False)
        kept[edges[reached.argmin()]] = True
        levels, errors = levels[kept], errors[kept]
        if kept.mean() > 0.5:
            break
    blocks = (slice(start, start + 4096) for start in range(0, levels.size, 4096))
    best = np.concatenate([least(levels[b], errors[b])[0] for b in blocks]).argmin()
    (value,), others = least(levels[[best]], errors[[best]])
    found = {other: Fraction(f"{x[0]:.{_DIGITS}g}") for other, x in others.items()}
    level = levels[best]
    found[name] = Fraction(round(level * n), n) if on_lattice else Fraction(decimal_down(level, 12))
    return value, {parameter: found[parameter] for parameter in free}
