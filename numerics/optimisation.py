"""The best μ, θ and γ of a bound for a set of margins.

The search runs in float64 and is not trusted: the bound at what it finds is then proven.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import ndimage, optimize
from sympy import Expr

from pacmargin.numerics.arrays import array_function
from pacmargin.numerics.bernoulli import Floats
from pacmargin.numerics.conditions import is_lattice, with_conditions_checked
from pacmargin.numerics.formulas import Formula, formula, names_in, statement_of
from pacmargin.numerics.numbers import number
from pacmargin.numerics.refinement import floats_at, narrow, needs_quadrature, read_point
from pacmargin.numerics.rounding import decimal_down, decimal_up, float_up
from pacmargin.numerics.samples import Sample, is_threshold
from pacmargin.runtime.errors import InputError
from pacmargin.theory.symbols import gamma

_SEARCHED = ("mu", "theta", "gamma")
_THETAS = np.linspace(-1, 6, 15)
_STARTS = 4

# Of er_S and the searched parameters, by keyword; +∞ where the bound does not apply.
Objective = Callable[..., Floats]


@dataclass(frozen=True, repr=False)
class Optimum:
    """`bound` is proven, and rounded up, at `parameters` and the empirical loss `er_S`."""

    statement: str
    bound: float
    parameters: Mapping[str, float | Fraction]
    er_S: float
    assumed: tuple[str, ...]

    @property
    def vacuous(self) -> bool:
        return self.bound >= 1

    def __repr__(self) -> str:
        place = "".join(f", {name}={value}" for name, value in self.parameters.items())
        bound = "1 (vacuous)" if self.vacuous else decimal_up(self.bound, 6)
        return f"<Optimum of {self.statement}: {bound}{place}>"


def optimise(
    source: Any, margins: Any, values: Mapping[Any, Any] | None = None, *, weights: Any = None
) -> Optimum:
    """Minimise a statement's bound over whichever of μ, θ and γ it holds for uniformly.

    `margins` are y⟨ŵ,x⟩/‖x‖, with −inf for a zero row, and `weights` count the rows that have
    each. `values` gives δ, d and whatever must be fixed before the sample. The bound is on the
    statement's own risk: for Theorem 3.1, that of the Gibbs classifier. It may have several
    local minima, so the whole range of μ is scanned.
    """
    statement = statement_of(source)
    if statement.bound is None or statement.bound.loss is None:
        raise InputError(f"{statement.id} is no bound in terms of margins; try jw-thm-3.1")
    loss, sample, point = statement.bound.loss, Sample.read(margins, weights), read_point(values)
    if "er_S" in point or point.setdefault("n", number(sample.size)) != number(sample.size):
        raise InputError("er_S and n come from the margins; leave them out of values")
    chosen = formula(statement)
    needed = (chosen.required | names_in(loss)) - {"margin", "er_S"}
    uniform = {symbol.name for symbol in statement.uniform}
    free = [name for name in _SEARCHED if name in uniform & needed - point.keys()]
    if fixed := (needed - point.keys() - set(free)) & {*_SEARCHED, "s"}:
        raise InputError(f"{statement.id} needs a value for {min(fixed)}, fixed before the sample")
    chosen.check_names([*point, *free, "er_S"], also=needed)
    if needs_quadrature(loss) and type(point.get("d")) is float:
        raise InputError(f"d is inf; {statement.id} needs a finite dimension")

    rough = floats_at(point)
    objective = _objective(with_conditions_checked(chosen, point), rough)
    parameters: dict[str, Any] = {}
    if "gamma" in free and is_threshold(loss) and loss.args[0].rhs == gamma:
        parameters = _search_thresholds(
            objective, sample, free, any(map(is_lattice, chosen.conditions))
        )
    elif free:
        parameters = _search_smoothly(objective, sample, free, loss, rough)

    point |= read_point(parameters)
    point["er_S"] = sample.mean_from_above(loss, point, floats_at(point))
    bound = min(float_up(narrow(with_conditions_checked(chosen, point).node, point, 64)), 1.0)
    return Optimum(
        statement.id, bound, parameters, float_up(point["er_S"]), chosen.assumptions(point)
    )


def _objective(chosen: Formula, fixed: Mapping[str, float]) -> Objective:
    conditions = [c for c in chosen.conditions if not is_lattice(c)]

    def objective(**searched: Any) -> Floats:
        value = array_function(chosen.uncapped)(**fixed, **searched)
        for condition in conditions:
            if not names_in(condition).isdisjoint(searched):
                value = np.where(array_function(condition)(**fixed, **searched) == 1, value, np.nan)
        return np.where(np.isnan(value), np.inf, value)

    return objective


def _log_mu_grid(smallest_margin: float) -> Floats:
    """From where every loss is near ½ to where none changes any more."""
    top = math.log(100 / max(smallest_margin, 1e-150))
    return np.linspace(math.log(0.01), top, min(int(6 * top) + 30, 1000))


def _search_smoothly(
    objective: Objective, sample: Sample, free: list[str], loss: Expr, fixed: Mapping[str, float]
) -> dict[str, float]:
    """Scan a grid on a coarse sketch of the margins, then descend from its lowest dips."""
    coarse, fine = (32, 256) if needs_quadrature(loss) else (256, 4096)
    log_mu = _log_mu_grid(np.abs(sample.points[sample.points != 0]).min(initial=1))
    axes = [{"mu": log_mu, "theta": _THETAS, "gamma": -log_mu}[name] for name in free]

    def decoded(place: Any) -> dict[str, Any]:
        pairs = zip(free, place, strict=True)
        return {name: x if name == "theta" else np.exp(np.minimum(x, 350)) for name, x in pairs}

    def value(place: Any, sketch: Sample) -> Any:
        searched = decoded(place)
        return objective(er_S=sketch.mean(loss, {**fixed, **searched}), **searched)

    mesh = np.stack(np.meshgrid(*axes, indexing="ij"))
    scan = value(mesh, sample.sketch(coarse))
    # A flat stretch is one dip, so that it cannot crowd out the others.
    dips, count = ndimage.label(scan <= ndimage.minimum_filter(scan, 3) * (1 + 1e-9))
    lowest = ndimage.minimum_position(scan, dips, np.arange(count) + 1)
    starts = [mesh[:, *index] for index in sorted(lowest, key=scan.__getitem__)[:_STARTS]]
    simplex = np.vstack([np.zeros(len(free)), np.diag([axis[1] - axis[0] for axis in axes])])
    sketch = sample.sketch(fine)
    with np.errstate(invalid="ignore"):  # ∞ − ∞ in the test for convergence
        ends = [
            optimize.minimize(
                lambda place: float(value(place, sketch)),
                start,
                method="Nelder-Mead",
                options={"initial_simplex": start + simplex, "xatol": 1e-5, "fatol": np.inf},
            )
            for start in starts
        ]
    best = decoded(min(ends, key=lambda end: end.fun).x)
    return {name: float(f"{x:.6g}") for name, x in best.items()}


def _search_thresholds(
    objective: Objective, sample: Sample, free: list[str], on_lattice: bool
) -> dict[str, Any]:
    """er_S jumps at each margin, so try a γ just below each. Whole blocks of them are ruled out."""
    n = int(sample.size)
    below = np.append(sample.points[sample.points > 1e-150], 1.0) * (1 - 1e-12)
    gammas = np.unique(np.maximum(np.floor(below * n), 1) / n if on_lattice else below)
    lost = np.concatenate([[0], np.cumsum(sample.counts)]) + sample.zero_rows
    errors = lost[np.searchsorted(sample.points, gammas, side="right")] / n

    def profile(gamma: Floats, er_S: Floats) -> tuple[Floats, Floats]:
        """The least bound for each pair, and its μ. μ matters through μγ."""
        if "mu" not in free:
            return objective(gamma=gamma, er_S=er_S), gamma
        centre, offsets = -np.log(gamma), np.linspace(-5, 4, 28)
        for zoom in range(10):
            mu = np.exp(centre[:, None] + offsets)
            scan = objective(gamma=gamma[:, None], er_S=er_S[:, None], mu=mu)
            centre = centre + offsets[scan.argmin(axis=1)]
            offsets = np.linspace(-1, 1, 5) / (3 * 2**zoom)
        return scan.min(axis=1), np.exp(centre)

    while gammas.size > 1024:
        edges = np.linspace(0, gammas.size - 1, 1025).astype(int)
        reached = profile(gammas[edges], errors[edges])[0]
        hopeful = profile(gammas[edges[1:]], errors[edges[:-1]])[0] < min(reached.min(), 1)
        kept = np.append(np.repeat(hopeful, np.diff(edges)), False)
        kept[edges[reached.argmin()]] = True
        gammas, errors = gammas[kept], errors[kept]
        if kept.mean() > 0.5:
            break
    blocks = (slice(start, start + 4096) for start in range(0, gammas.size, 4096))
    bounds, mus = np.concatenate([profile(gammas[b], errors[b]) for b in blocks], axis=1)
    best = bounds.argmin()
    found = {
        "mu": float(f"{mus[best]:.6g}"),
        "gamma": Fraction(round(gammas[best] * n), n)
        if on_lattice
        else float(decimal_down(gammas[best], 12)),
    }
    return {name: found[name] for name in free}
