"""The law of the margin y⟨ŵ,x⟩/‖x‖. Every risk is the mean of a loss under such a law."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, fmpq
from numpy.polynomial import legendre

from pacmargin.kernel.balls.arithmetic import add, multiply
from pacmargin.kernel.balls.numbers import Imprecise, Number, Undefined, ends, hull, number
from pacmargin.numerics.floats.intervals import ROUNDING, TINY
from pacmargin.numerics.margins import Loss, Margins
from pacmargin.simulate.checks import Array
from pacmargin.simulate.exact import around, meant

_NODES, _GAUSS_WEIGHTS = legendre.leggauss(8)
_UNIT_NODES = (_NODES + 1) / 2
# A Gibbs loss turns from 1 to 0 within 1/μ of margin zero, so the panels shrink towards zero.
_GRADED = np.append(np.outer([-1, 1], 4.0 ** -np.arange(18)), 0)
_NEGLIGIBLE = 1e-6
_FEW_RUNS, _MOST_RUNS = 64, 50_000
BLUR = 1e-14  # the rounding error of a margin

# The least and the largest loss on each of the cells with these left and right ends.
Extent = Callable[[Array, Array], Array]


def _weights_from_cdf() -> Array:
    """Maps F at a panel's ends and nodes to ∫ L dF for each Lagrange polynomial L, by parts."""
    lagrange = np.linalg.inv(legendre.legvander(_NODES, _NODES.size - 1))
    slopes = legendre.legval(_NODES, legendre.legder(lagrange)).T
    left, right = legendre.legval(np.array([-1.0, 1.0]), lagrange).T
    return np.vstack([-left, -_GAUSS_WEIGHTS[:, None] * slopes, right])


def _masses_from_cdf() -> Array:
    """Maps the same values of F to the mass between the midpoints on either side of each node."""
    values = np.eye(_NODES.size + 2)
    cuts = (values[:, 1:] + values[:, :-1]) / 2
    cuts[:, 0], cuts[:, -1] = values[:, 0], values[:, -1]
    return np.diff(cuts)


_BY_PARTS, _AROUND = _weights_from_cdf(), _masses_from_cdf()


@dataclass(frozen=True, eq=False)
class Discrete(Margins):
    """Finitely many margins and their probabilities. Whole `counts` in proportion are exact."""

    counts: Array | None = None
    blur: float = 0  # how far each margin may be from its value
    is_signed: bool = False  # whether those near 0 keep their digits, and so their signs
    # Of a table: the exact margins, with their counts, that each value stands for.
    exact: Callable[[float], list[tuple[Number, float]]] | None = None

    def rule(self, steps: Sequence[float] = ()) -> "Discrete":
        return self

    def cdf(self, threshold: Array) -> Array:
        return np.asarray(self.weight_up_to(threshold))

    def may_tie(self, steps: Sequence[float]) -> bool:
        """A table has looked already, and gives `exact` only to a law that is at a step."""
        return bool(self.exact or not self.is_signed) and self.is_at(np.array(steps, float))

    def is_at(self, steps: Array) -> bool:
        """Whether the blur leaves open on which side of one of them a margin is."""
        if not self.blur or (self.is_signed and not any(steps)):
            return False
        blur, place = self._blur_at(steps), self.values.searchsorted
        return bool(np.count_nonzero(place(steps + blur) - place(steps - blur)))

    def _blur_at(self, margins: Any) -> Any:
        return np.minimum(self.blur, abs(margins) / 2) if self.is_signed else self.blur

    def sums(self, extent: Extent, steps: Sequence[float]) -> Array:
        """A lower and an upper sum, for a whole grid of parameters."""

        def with_sizes(margins: Array) -> Array:
            blur = self._blur_at(margins)
            losses = extent(margins - blur, margins + blur)
            return np.stack([losses, abs(losses)])

        sums, sizes = self.total(with_sizes)
        return _outwards(sums, ROUNDING * sizes)

    def enclosure(self, loss: Callable[[Number], Number], *, is_fine: bool) -> Number:
        """A proven mean. Runs of neighbours are halved until the loss is exact on each.

        So a step is found by bisection. Unless `is_fine`, halving stops at a few dozen runs.
        """
        used = self.weights > 0
        values, blur = self.values[used], self._blur_at(self.values[used])
        lows, highs = (values - blur).tolist(), (values + blur).tolist()
        sizes = (self.weights if self.counts is None else self.counts)[used]
        is_exact = not (sizes % 1).any() and sizes.sum() < 2**53
        runs, found = [(0, len(values))], []
        while runs:
            is_last, halves = len(runs) >= (_MOST_RUNS if is_fine else _FEW_RUNS), []
            for start, stop in runs:
                is_final = is_last or values[start] == values[stop - 1]
                cell = lows[start], highs[stop - 1]
                may_settle = is_fine and stop - start == 1 and cell[0] < cell[1]
                exact = self.exact if may_settle else None
                try:
                    value = loss(hull(*(number(meant(x)) for x in cell)))
                except Imprecise:
                    if is_final and not exact:
                        raise
                    value = None
                is_close = type(value) is arb and value.rad() < ROUNDING and len(values) > _FEW_RUNS
                if exact and not (is_close or type(value) is fmpq):
                    found += [(loss(margin), size) for margin, size in exact(values[start])]
                elif is_final or type(value) is fmpq:
                    found.append((value, float(sizes[start:stop].sum())))
                else:
                    halves += [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
            runs = halves
        if all(type(x) is fmpq and x == found[0][0] for x, _ in found):
            return found[0][0]
        terms = (multiply(x, number(size) if is_exact else around(size, 0)) for x, size in found)
        return multiply(reduce(add, terms), 1 / number(float(sizes.sum())))


def grouped(margins: Array, *counts: Array, blur: float = 0) -> list[Discrete]:
    """One law for each vector of counts. They share their values, and so their losses."""
    ordered = np.sort(margins)
    values = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    places = _places(values, margins)
    totals = (np.asarray(np.bincount(places, each, values.size), np.float64) for each in counts)
    return [Discrete(values, x / x.sum(), x, blur, is_signed=True) for x in totals]


def _places(values: Array, margins: Array) -> Any:
    """Where each margin stands in `values`. Few, well-spaced values allow a look-up table."""
    if margins.size > 2000 and values.size > 1:
        gap = np.diff(values).min()
        if values[-1] - values[0] < gap * margins.size:
            slots = ((values - values[0]) / (gap / 2)).astype(np.intp)
            table = np.zeros(slots[-1] + 1, np.intp)
            table[slots] = np.arange(values.size)
            return table[((margins - values[0]) / (gap / 2)).astype(np.intp)]
    return values.searchsorted(margins)


@dataclass(frozen=True)
class Continuous:
    """A law on [−1, 1] given by its distribution function, which errs by at most `error`.

    `knots` are margins between which that function is smooth and changes gently.
    """

    cdf: Callable[[Array], Array]
    knots: Array
    error: float = 0.0

    def rule(self, steps: Sequence[float] = ()) -> Discrete:
        gauss = self.rules(steps)
        return Discrete(gauss.values, gauss.weights[:, 0])

    def rules(self, steps: Sequence[float]) -> Margins:
        """A composite Gauss rule, for a loss that is steep only at zero and at `steps`.

        Two more columns of weights give the left and right Riemann sums on the same nodes.
        """
        edges = self._edges(steps)
        at_edges = self._below(edges)
        # Panels so close to zero that they hold almost none of the mass below it are merged.
        wrong = at_edges[edges.searchsorted(0)]
        far = np.abs(at_edges - wrong) >= _NEGLIGIBLE * wrong
        kept = (np.convolve(far, [1, 1, 1], "same") > 0) | (edges == 0) | (np.abs(edges) == 1)
        edges, at_edges = edges[kept], at_edges[kept, None]
        used = np.flatnonzero(at_edges[1:] > at_edges[:-1])
        starts, before = edges[used, None], at_edges[used]
        nodes = starts + (edges[used + 1, None] - starts) * _UNIT_NODES
        at_nodes = self._below(nodes)
        below = np.concatenate([before, at_nodes, at_edges[used + 1]], axis=1) - before
        weights = below @ _BY_PARTS
        # In a steep tail the polynomial swings: there, give each node the mass around it.
        weights = np.where(weights.min(axis=1, keepdims=True) < 0, below @ _AROUND, weights)
        columns, at_nodes = np.zeros((nodes.size + 2, 3)), at_nodes.ravel()
        columns[1:-1, 0] = weights.ravel().clip(0)
        columns[:-1, 1] = columns[1:, 2] = np.append(at_nodes, 1) - np.append(0, at_nodes)
        support = edges[used[0]], edges[used[-1] + 1]
        return Margins(np.concatenate([support[:1], nodes.ravel(), support[1:]]), columns)

    def bracket(self, extent: Extent, cells: int) -> tuple[float, float]:
        """Lower and upper Darboux sums. The cells that keep them apart are halved."""
        cuts = self._edges(())
        below, losses = self._below(cuts), extent(cuts[:-1], cuts[1:])
        while cuts.size < cells:
            gaps = np.diff(below) * np.fmin(losses[1] - losses[0], 1 / TINY)
            gaps[np.diff(cuts) < BLUR] = 0
            if not (wide := np.flatnonzero(gaps > gaps.mean() / 2)).size:
                break
            middles = (cuts[wide] + cuts[wide + 1]) / 2
            losses[:, wide] = extent(cuts[wide], middles)
            losses = np.insert(losses, wide + 1, extent(middles, cuts[wide + 1]), axis=1)
            cuts = np.insert(cuts, wide + 1, middles)
            below = np.insert(below, wide + 1, self._below(middles))
        if not np.isfinite(losses).all():
            raise Imprecise("the loss has no known bound")
        low, high = self._darboux(losses, below)
        return low, high

    def sums(self, extent: Extent, steps: Sequence[float]) -> Array:
        """Quick lower and upper sums, for a whole grid of parameters, on a few hundred cells."""
        edges = self._edges(steps)
        cuts = np.interp(np.arange(4 * edges.size - 3) / 4, np.arange(edges.size), edges)
        return self._darboux(blurred_extent(extent, cuts[:-1], cuts[1:]), self._below(cuts))

    def _darboux(self, losses: Array, below: Array) -> Array:
        """By parts, an error in F moves a sum by at most that error times its terms' variation."""
        mass = np.diff(below)
        errors = self.error + ROUNDING * below[1:-1]
        slack = abs(np.diff(losses)) @ errors + ROUNDING * abs(losses) @ abs(mass)
        return _outwards(losses @ mass, slack)

    def _below(self, points: Array) -> Array:
        below = (points >= 1).astype(np.float64)
        inside = np.abs(points) < 1
        below[inside] = self.cdf(points[inside])
        return below

    def _edges(self, steps: Sequence[float]) -> Array:
        edges = [self.knots, *(step + _GRADED for step in {0.0, *steps})]
        return np.unique(np.concatenate(edges).clip(-1, 1))


def _outwards(sums: Array, slack: Array) -> Array:
    return np.array([sums[0] - slack[0] - TINY, sums[1] + slack[1] + TINY])


def blurred_extent(extent: Extent, left: Array, right: Array) -> Array:
    return extent(left - BLUR, right + BLUR)


def monotone_extent(loss: Loss, left: Array, right: Array) -> Array:
    return np.sort([loss(np.clip(x, -1, 1)) for x in (left - BLUR, right + BLUR)], axis=0)


def proven_extent(loss: Callable[[Number], Number], left: Array, right: Array) -> Array:
    found = np.full((left.size, 2), (-np.inf, np.inf))
    for row, cell in zip(found, zip(left - BLUR, right + BLUR, strict=True), strict=True):
        with suppress(Imprecise, Undefined):
            row[:] = [float(x) for x in ends(loss(hull(*map(number, cell))))]
    return found.T


MarginLaw = Discrete | Continuous
