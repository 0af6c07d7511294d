"""Bounds against one of their inputs, each at its best parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from pacmargin.numerics.proven.conditions import require_known
from pacmargin.numerics.proven.enclosures import enclosure_at, safe_side
from pacmargin.numerics.proven.formatting import UpperBound
from pacmargin.numerics.proven.refinement import NumberPoint, read_point
from pacmargin.numerics.searches.offers import Offer
from pacmargin.numerics.searches.optimisation import best_parameters, proven_at
from pacmargin.numerics.searches.questions import ends_of, shared_inputs
from pacmargin.numerics.searches.tables import SHOWN_PLACES, as_column
from pacmargin.runtime.arguments import is_count
from pacmargin.runtime.errors import InputError, PacMarginError
from pacmargin.runtime.progress import progress
from pacmargin.syntax.numbers import shortened
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.sources import read

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_POINTS = 2000
_USUAL_ENDS = {"n": (100, 10**6), "d": (1, 10**6), "KL": (1, 10**4), "er_S": (0, 0.5)}


@dataclass(frozen=True, repr=False, eq=False)
class Curves:
    """The curves that `curves` found. A notebook shows them as their `plot()`.

    Attributes
    ----------
    variable : str
    points : array
        The values of the variable.
    bounds : dict
        An array for each bound: proven, with NaN where it does not apply. It is rounded up,
        unless it is a lower bound.
    risks : dict
        What each bounds.
    assumed : tuple of str
        What the values could not check.

    Examples
    --------
    >>> from pacmargin import curves
    >>> found = curves("mca-eq-4", "n", {"er_S": 0, "KL": 0, "delta": 0.5}, between=(1, 2))
    >>> found.points.tolist(), found.bounds["mca-eq-4"].round(3).tolist()
    ([1.0, 2.0], [nan, 0.875])
    """

    variable: str
    points: Any
    bounds: dict[str, Any]
    risks: dict[str, str]
    assumed: tuple[str, ...]
    _lower: tuple[str, ...] = ()  # the names of the lower bounds

    def to_frame(self) -> "pd.DataFrame":
        """A column for each bound, rounded safely to the six places that pandas shows."""
        import pandas as pd  # slow to import

        index = pd.Index(self.points, name=self.variable)
        column = partial(as_column, places=SHOWN_PLACES, index=index)
        return pd.DataFrame(
            {x: 0 - column(-y) if x in self._lower else column(y) for x, y in self.bounds.items()}
        )

    def plot(self) -> "Figure":
        from pacmargin.plots.bounds import against  # Matplotlib is slow to import

        risks = list(self.risks.values())
        usual = max(risks, key=risks.count, default="Value")
        labelled = {
            name if (risk := self.risks.get(name, usual)) == usual else f"{name}: {risk}": curve
            for name, curve in self.bounds.items()
        }
        return against(self.variable, self.points, labelled, usual, self.assumed)

    def _repr_png_(self) -> bytes:
        from pacmargin.plots.style import image_bytes

        return image_bytes(self.plot(), dpi=90)

    def __repr__(self) -> str:
        return f"<Curves of {', '.join(self.bounds)} against {self.variable}>"


def curves(
    sources: Any,
    variable: Any,
    values: Mapping[Any, Any] | None = None,
    *,
    between: tuple[Any, Any] | None = None,
    points: int = 60,
) -> Curves:
    """Bounds against one variable, from one set of inputs.

    At each point, the parameters for which a bound holds uniformly are optimised. A point outside
    a bound's conditions is a gap in its curve.

    Parameters
    ----------
    sources : list
        Ids, statements or expressions, as for `enclose`.
    variable : str or Symbol
        Such as n, d, KL or er_S. If it is an integer, each point is rounded to one.
    values : dict
        The other inputs. Each bound takes those that it needs.
    between : pair of numbers
        The ends. Those four variables have usual ones.
    points : int
        At most 2,000. They are spaced logarithmically if the ends are positive and far apart.

    Returns
    -------
    Curves

    Examples
    --------
    >>> found = curves(["maurer", "pb-lambda"], "n", {"er_S": 0.05, "KL": 30, "delta": 0.05})
    >>> figure = found.plot()
    >>> print(f"{found.points[-1]:.0f} {found.to_frame().iloc[-1, 0]}")
    1000000 0.051977
    """
    name, point = str(variable), read_point(values)
    point.pop(name, None)
    listed = sources if isinstance(sources, list | tuple) else [sources]
    readings = [read(source, [*point, name]) for source in listed]
    if not readings or len({x.name for x in readings}) < len(readings):
        raise InputError(f"sources is {shortened(sources)}; expected bounds with different ids")
    require_known({name, *point}, (x.allowed for x in readings))
    grid = _grid(name, between, points, any(name in x.integers for x in readings))
    found = {}
    with progress("Evaluating", len(readings)) as advance:
        for reading in readings:
            found[reading.name] = _curve(reading, name, grid, point)
            advance(1)
    offers = {x.name: Offer(x) for x in readings if x.risk is not None}
    assumed = [f"{id}: {note}" for id, offer in offers.items() for note in offer.notes]
    for reading in (x.beyond_finite_d if point.get("d") == np.inf else x for x in readings):
        given = [*point, name, *reading.uniform]
        assumed += [f"{reading.name}: {sentence}" for sentence in reading.assumed(given)]
    assumed += [sentence for pair in combinations(readings, 2) for sentence in shared_inputs(*pair)]
    risks = {id: offer.risk for id, offer in offers.items()}
    lower = tuple(x.name for x in readings if safe_side(x) < 0)
    return Curves(name, grid, found, risks, tuple(dict.fromkeys(assumed)), lower)


def _grid(name: str, between: Any, points: Any, is_whole: bool) -> Any:
    if between is None and name not in _USUAL_ENDS:
        raise InputError(f"{name} has no usual ends; give them as between=(low, high)")
    if not is_count(points, 2, MAX_POINTS):
        raise InputError(f"points is {shortened(points)}; expected from 2 to {MAX_POINTS:,}")
    low, high = ends_of(_USUAL_ENDS[name] if between is None else between)
    grid = (np.geomspace if 0 < 50 * low <= high else np.linspace)(low, high, points)
    return np.unique(grid.round() if is_whole else grid)


def _curve(reading: Reading, name: str, grid: Any, point: NumberPoint) -> Any:
    is_bound = reading.risk is not None
    searched = Offer(reading).searched([*point, name]) - {name} if is_bound else frozenset()
    fixed = {x: point[x] for x in point.keys() & reading.allowed - searched}
    varied = reading.allowed & {name}
    points = [fixed | read_point(dict.fromkeys(varied, x)) for x in grid.tolist()]
    found, errors = np.full(grid.size, np.nan), []
    best = best_parameters(reading, points)
    for place, (here, parameters) in enumerate(zip(points, best, strict=True)):
        try:
            if is_bound:
                found[place] = UpperBound.of(proven_at(reading, here | read_point(parameters)))
            else:
                ends = enclosure_at(reading, here)
                found[place] = float(ends) if safe_side(reading) < 0 else UpperBound.of(ends.upper)
        except PacMarginError as error:
            errors.append(error)
    if len(errors) == grid.size:
        raise errors[-1]
    return found
