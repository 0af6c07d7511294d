"""How large a sample a bound needs, and where one bound overtakes another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np
from flint import fmpq

from pacmargin.kernel.balls.numbers import Undefined, number, order
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.terms import Term, operands
from pacmargin.numerics.lambdification import on_arrays
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.conditions import (
    checkable,
    checked,
    first_true,
    gallop,
    holds,
    is_lattice,
    require_known,
    require_movable,
    satisfied,
)
from pacmargin.numerics.proven.enclosures import bits_for
from pacmargin.numerics.proven.refinement import (
    NumberPoint,
    floats_at,
    read_point,
    read_value,
    truth,
)
from pacmargin.numerics.proven.rounding import as_mpf, decimal_nearest
from pacmargin.numerics.searches.trends import trend
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import term_text, whole_number
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.sources import check_names, read

MAX_SAMPLE_SIZE = 10**100
MAX_CROSSOVER_DIGITS = 1000
_WINDOW = 4096
_LATTICE_REACH = 100_000
_OUTSIDE, _UNDECIDED = "outside", "undecided"

Order = int | str  # the sign of a difference, or why there is none


def sample_size(source: Any, values: Mapping[Any, Any] | None = None, *, target: Any) -> int:
    """The smallest n at which a bound is at most `target` and its conditions hold.

    That n reaches the target and n − 1 does not is proven. Since a bound need not fall with n,
    smaller sizes are ruled out by a scan in float64.

    Parameters
    ----------
    source : str, Statement or SymPy expression
        As for `enclose`. There is a warning if the statement is not proved, or if the values cannot
        check all of its hypotheses.
    values : dict
        Every variable but n. They are held fixed.
    target : number
        The bound to reach.

    Returns
    -------
    int

    Examples
    --------
    >>> sample_size("sqrt(log(1/delta)/(2*n))", {"delta": 0.05}, target=0.01)
    14979
    """
    point = read_point(values)
    if "n" in point:
        raise InputError("values has n; sample_size finds n, so leave it out")
    is_bound = getattr(target, "_safe_side", 0)  # its exact value could tie, so take that to quote
    goal = read_value(target.value if is_bound else target, "target")
    chosen = _varying(read(source, point), "n", point)
    chosen.warn_if_unproved()
    chosen.warn([*point, "n"])
    if "n" not in chosen.required:
        raise InputError(f"{chosen.name} does not depend on n")
    rough = floats_at(point | {"the target": goal})
    rough_goal = rough.pop("the target")
    if chosen.is_capped and not 0 < rough_goal < 1:
        raise InputError(f"target is {shortened(target)}; expected a risk between 0 and 1")
    lattice = [c for c in checkable(chosen, point | {"n": 1}) if is_lattice(c)]
    if lattice:
        chosen = replace(chosen, hypotheses=tuple(c for c in chosen.hypotheses if c not in lattice))
    conditions, value = checkable(chosen, point | {"n": 1}), compile_exact(chosen.capped)

    def reaches(n: int) -> bool:
        here = point | {"n": fmpq(n), "the target": goal}
        side = _order(conditions, lambda at: order(value(at), at["the target"]), here)
        if side is _UNDECIDED:
            raise UndecidedError(
                f"at n = {n}, {chosen.name} may equal the target exactly, or a condition may tie"
            )
        return side in (-1, 0)

    def first_among(sizes: Any, most: int | None = None) -> int | None:
        """Floats only rule out the sizes at which they give a value that is clearly too large."""
        far = on_arrays(chosen, rough | {"n": sizes})[0] > rough_goal + 1e-13 * abs(rough_goal)
        hits = sizes[np.broadcast_to(~np.asarray(far), sizes.shape)][:most]
        return next((int(n) for n in hits if reaches(int(n))), None)

    grid = np.union1d(np.arange(1.0, _WINDOW), np.geomspace(_WINDOW, 1e100, 3000).round())
    n = first_among(grid)
    ends = [] if n else _ends_of_sizes(conditions, point)  # the scan may step over a window
    n = n or next(filter(reaches, ends), None) or gallop(reaches, 0, MAX_SAMPLE_SIZE)
    if n is None or n > _WINDOW:  # up to there, every size was tried
        _require_interval(chosen, point)
    if n is None:
        last = point | {"n": fmpq(max(ends, default=MAX_SAMPLE_SIZE))}
        checked(chosen, last)
        grid = np.append(grid, np.array(ends, float))
        lowest = np.fmin.reduce(np.ravel(on_arrays(chosen, rough | {"n": grid})[0]))
        if np.isnan(lowest):
            truth(value, last)  # to say why
        raise InputError(
            f"target is {shortened(target)}, which {chosen.name} does not reach for any n up to "
            f"1e100; the lowest value found is {lowest:.6g}"
        )
    while True:
        n = (gallop(lambda size: not reaches(size), n, 0) or 0) + 1
        if n >= 2**53:  # float64 cannot tell neighbours apart
            break
        # A count of errors makes a bound saw-toothed, so look behind the first failure too.
        behind = np.union1d(np.arange(-_WINDOW, 0.0) + n, np.linspace(n / 2, n - 1, _WINDOW) // 1)
        earlier = first_among(behind[behind >= 1], 8)
        if earlier is None:
            break
        n = earlier
    for size in range(n, n + _LATTICE_REACH):
        if all(holds(c, point | {"n": fmpq(size)}) for c in lattice) and reaches(size):
            return size
    raise UndecidedError(
        f"{chosen.name} reaches the target at n = {n}, but needs {term_text(lattice[0])}, "
        f"which none of the next {_LATTICE_REACH:,} sizes gives"
    )


def _ends_of_sizes(conditions: list[Term], point: NumberPoint) -> list[int]:
    """The sizes at which all conditions hold, and one is about to fail or has just come to hold."""

    def has_changed(part: Term) -> Callable[[int], bool]:
        first = satisfied([part], point | {"n": fmpq(1)})
        return lambda n: satisfied([part], point | {"n": fmpq(n)}) != first

    parts = (x for c in conditions for x in operands("and", c) if "n" in names_in(x))
    changes = (gallop(has_changed(x), 1, MAX_SAMPLE_SIZE) or MAX_SAMPLE_SIZE for x in parts)
    sizes = {n - back for n in changes for back in (0, 1)}
    return [n for n in sorted(sizes) if satisfied(conditions, point | {"n": fmpq(n)})]


def _require_interval(chosen: Reading, point: NumberPoint) -> None:
    """That each hypothesis can change only once, so that a scan cannot step over its sizes."""
    for part in (x for h in _checkable_hypotheses(chosen) for x in operands("and", h)):
        is_on_n = "n" in names_in(part) and part is not whole_number("n")
        if is_on_n and trend(part, "n", point, ["n"]) is None:
            raise UndecidedError(
                f"{chosen.name} needs {term_text(part)}, which is not known to hold on an interval "
                "of n, so the least n cannot be found; state a grid as integer(n/100), say"
            )


@dataclass(frozen=True)
class Crossover:
    """Where two bounds change order.

    Attributes
    ----------
    variable : str
    points : tuple
        Every change found.
    value : number or None
        The last of them.
    smaller : str or None
        The smaller bound from there to the end of the range searched, wherever both apply.
    undecided : tuple of float
        The points of the scan at which the two could not be told apart.
    outside : tuple of float
        Those at which a condition fails or one of the two is undefined.
    assumed : tuple of str
        What the values could not check.
    unproved : tuple of str
        Of those, a sentence for each statement that is not proved.

    Examples
    --------
    >>> from pacmargin import crossover
    >>> float(crossover("k", "4", "k"))
    4.0
    """

    variable: str
    points: tuple[Any, ...]
    smaller: str | None
    digits: int
    unproved: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    undecided: tuple[float, ...] = ()
    outside: tuple[float, ...] = ()

    @property
    def value(self) -> Any:
        return self.points[-1] if self.points else None

    def __float__(self) -> float:
        if not self.points:
            raise InputError(f"there is no crossing: {self}")
        return float(self.value)

    def __str__(self) -> str:
        gaps = {"could not be told apart": self.undecided, "do not both apply": self.outside}
        remarks = [
            f"they {why} at {len(at)} points from {self.variable} = {at[0]:.3g} to {at[-1]:.3g}"
            for why, at in gaps.items()
            if at
        ]
        return "; ".join([self._finding(), *remarks, *(f"assumed: {x}" for x in self.assumed)])

    def _finding(self) -> str:
        if not self.points:
            return (
                f"{self.smaller or 'neither'} is smaller over the range of {self.variable} searched"
            )
        shown = [
            str(x) if isinstance(x, int) else decimal_nearest(x, self.digits) for x in self.points
        ]
        earlier = f" (they also cross at {', '.join(shown[:-1])})" if shown[1:] else ""
        return f"{self.smaller} is smaller from {self.variable} = {shown[-1]}{earlier}"

    def __repr__(self) -> str:
        return f"<Crossover: {self}>"


def crossover(
    first: Any,
    second: Any,
    variable: Any,
    values: Mapping[Any, Any] | None = None,
    *,
    between: tuple[Any, Any] = ("1e-9", "1e20"),
    digits: int = 15,
) -> Crossover:
    """Where two bounds or expressions change order as one variable runs `between` two ends.

    Each comparison is proven. The range is scanned at 32 points a decade (4 above 1e12) and 256
    evenly spaced ones, so two crossings closer than that may be missed. In `k`, an id stands for
    its leading terms. An integer variable gives the first integer with the new order.

    Parameters
    ----------
    first, second : str, Statement or SymPy expression
        As for `enclose`.
    variable : str or Symbol
    values : dict
        The other variables of both.
    between : pair of numbers
    digits : int
        Of each crossing, up to 1,000.

    Returns
    -------
    Crossover

    Examples
    --------
    >>> print(crossover("1/k", "1/sqrt(100*k)", "k", digits=5))
    '1/k' is smaller from k = 100.00
    """
    name, point = str(variable), read_point(values)
    bits = bits_for(digits, MAX_CROSSOVER_DIGITS)
    if name in point:
        raise InputError(f"values has {name}; crossover varies {name}, so leave it out")
    pair = [read(source, [*point, name]) for source in (first, second)]
    require_known({name, *point}, (f.allowed for f in pair))
    pair = [_varying(f, name, {x: point[x] for x in point.keys() & f.allowed}) for f in pair]
    conditions = [c for f in pair for c in checkable(f, point | {name: 1}) if name in names_in(c)]
    lattice = [c for c in conditions if is_lattice(c)]
    conditions = [c for c in conditions if c not in lattice]
    whole = any(name in f.integers for f in pair)
    one, other = (compile_exact(f.capped) for f in pair)

    def side(x: fmpq, spare: int = 256) -> Order:
        return _order(conditions, lambda at: order(one(at), other(at)), point | {name: x}, spare)

    scan = [(x, side(x)) for x in _grid(between, whole)]
    if all(isinstance(sign, str) for _, sign in scan):
        raise InputError(
            f"{pair[0].name} and {pair[1].name} cannot be told apart, or are not both defined, "
            f"for any {name} between {between[0]} and {between[1]}"
        )
    ordered = [(x, sign) for x, sign in scan if sign in (-1, 1)]
    points = [
        _change(name, lru_cache(1)(lambda x: side(x, 2 * bits + 256)), new, low, high, whole, bits)
        for (low, old), (high, new) in pairwise(ordered)
        if old != new
    ]
    smaller = pair[ordered[-1][1] == 1].name if ordered else None
    assumed = [sentence for f in pair for sentence in f.assumed([*point, name])]
    assumed += [*map(term_text, lattice), *shared_inputs(*pair)]
    return Crossover(
        name,
        tuple(points),
        smaller,
        int(digits),
        tuple(f.doubt for f in pair if f.doubt),
        tuple(dict.fromkeys(assumed)),
        tuple(float(x) for x, sign in scan if sign is _UNDECIDED and not _is_among(x, points)),
        tuple(float(x) for x, sign in scan if sign is _OUTSIDE),
    )


def _order(
    conditions: Sequence[Term],
    sign: Callable[[Any], int | None],
    point: NumberPoint,
    spare: int = 2**13,
) -> Order:
    try:
        truths = []
        for condition in conditions:
            truths.append(truth(compile_exact(condition), point, spare))
            if truths[-1] is False:
                return _OUTSIDE
        found = None if None in truths else truth(sign, point, spare)
    except Undefined:
        return _OUTSIDE
    return _UNDECIDED if found is None else found


def shared_inputs(first: Reading, second: Reading) -> Iterator[str]:
    """The two get one number for each name, whatever each means by it."""
    for name in sorted(first.required & second.required & {*first.inputs} & {*second.inputs}):
        one, other = first.inputs[name], second.inputs[name]
        if normal(one) != normal(other):
            yield f"{name} is both {term_text(one)} and {term_text(other)}"


def _is_among(x: fmpq, crossings: Sequence[Any]) -> bool:
    return any(abs(float(x - number(point))) <= abs(float(x)) / 2.0**16 for point in crossings)


def _change(
    name: str,
    side: Callable[[fmpq], Order],
    new: Order,
    low: fmpq,
    high: fmpq,
    whole: bool,
    bits: int,
) -> Any:
    """Bisect to the point from which the order is `new`, and give the upper end."""

    def is_new(x: fmpq) -> bool:
        if isinstance(found := side(x), str):
            reason = "cannot be told apart" if found is _UNDECIDED else "are not both defined"
            raise UndecidedError(
                f"the order changes between {name} = {float(low):.6g} and {float(high):.6g}, but "
                f"the two {reason} at {float(x):.6g}"
            )
        return found == new

    if whole:
        return first_true(lambda n: is_new(fmpq(n)), int(low.p), int(high.p))
    for _ in range(bits + 1100):  # a crossing at 0 has no relative width
        if high - low <= abs(high) / 2**bits:
            break
        middle = (low + high) / 2
        if isinstance(side(middle), str):  # it may be the crossing itself, or a pole
            middle += (high - low) / 7
        low, high = (low, middle) if is_new(middle) else (middle, high)
    return as_mpf(high, bits + 8, 1) if low > 0 or high < 0 else mpmath.mpf(0)


def ends_of(between: Any) -> tuple[float, float]:
    between = between.tolist() if hasattr(between, "tolist") else between
    ends = [read_value(x, "between") for x in between] if isinstance(between, tuple | list) else []
    rough = list(floats_at({str(i): x for i, x in enumerate(ends)}).values())
    if len(ends) != 2 or not -1e300 <= rough[0] < rough[1] <= 1e300:
        raise InputError(f"between is {shortened(between)}; expected (low, high), within ±1e300")
    return rough[0], rough[1]


def _grid(between: Any, whole: bool) -> list[fmpq]:
    low, high = ends_of(between)
    powers = np.concatenate(
        [np.arange(-300, -9, 1 / 4), np.arange(-9, 12, 1 / 32), np.arange(12, 300, 1 / 4)]
    )
    sizes = 10 ** powers[powers >= (-9 if low <= 0 else -300)]
    grid = np.concatenate([sizes, -sizes, [0], np.linspace(low, high, 256)])
    grid = np.unique(grid.round() if whole else grid)
    return [read_value(x, "between") for x in grid[(low <= grid) & (grid <= high)].tolist()]


def _varying(chosen: Reading, name: str, point: NumberPoint) -> Reading:
    """Check all that does not depend on the variable."""
    check_names(chosen, [*point, *({name} & chosen.allowed)])
    chosen = checked(chosen, point)
    require_movable(replace(chosen, hypotheses=_checkable_hypotheses(chosen)), [name], point)
    return chosen


def _checkable_hypotheses(chosen: Reading) -> tuple[Term, ...]:
    """The others, which speak of a true mean or the like, are assumed of the answer."""
    return tuple(x for x in chosen.hypotheses if x in chosen.conditions)
