"""The built-in distributions by name, and users' own ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import (
    MAX_ENTRIES,
    Array,
    call_users,
    finite_array,
    named,
    whole,
    within,
)
from pacmargin.simulate.exact import as_counts, complement
from pacmargin.simulate.margins.laws import Continuous, MarginLaw, grouped
from pacmargin.simulate.margins.symmetric import MAX_D, GaussianClasses, HardMargin, Sphere
from pacmargin.simulate.margins.tables import (
    Examples,
    Population,
    checked_probabilities,
    checked_table,
)
from pacmargin.syntax.numbers import shortened

DEFAULT_D = 50
STAND_IN_ROWS = 20_000


def _axes(frequencies: Array, noise: Array | float, d: int) -> Examples:
    """x is the i-th basis vector with the i-th frequency; y is −1 with probability `noise`."""
    count = frequencies.size
    X = sparse.vstack([sparse.eye_array(count, format="csr")] * 2, format="csr")
    clean = complement(noise) if isinstance(noise, float) else 1 - noise
    probabilities = np.concatenate([frequencies * noise, frequencies * clean])
    return Examples.of(X, np.repeat([-1.0, 1.0], count), probabilities, d)


def atoms(d: int, *, noise: float = 0.5, count: float | None = None) -> Examples:
    """x uniform on `count` of the d basis vectors, by default on all."""
    used = whole("d of atoms", d, 1, MAX_D) if count is None else count
    used = whole("count", used, 1, min(d, MAX_D))
    return _axes(np.full(used, 1 / used), within("noise", noise, 0, 1), d)


def rare_features(d: int, *, noise: float = 0.1, exponent: float = 1.0) -> Examples:
    """Basis vector i has a frequency proportional to i^−exponent, so most are seldom seen."""
    ranks = np.arange(1.0, whole("d of rare-features", d, 1, MAX_D) + 1)
    frequencies = ranks ** -within("exponent", exponent, 0, 10)
    return _axes(frequencies / frequencies.sum(), within("noise", noise, 0, 1), d)


def zero_margin(d: int, *, mass: float = 0.5) -> Examples:
    """e₁ is labelled +1; a share `mass` lies on the other axes, at margin zero from e₁."""
    others = whole("d of zero-margin", d, 2, MAX_D) - 1
    mass = within("mass", mass, 0, 1)
    frequencies = np.concatenate([[complement(mass)], np.full(others, mass / others)])
    return _axes(frequencies, np.concatenate([[0], np.full(others, 0.5)]), d)


def wdbc(d: int) -> Examples:
    """The Wisconsin diagnostic breast cancer data, standardised, as the whole population."""
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    return checked_table("wdbc", (X - X.mean(axis=0)) / X.std(axis=0), y)


DISTRIBUTIONS: dict[str, Callable[..., Population]] = {
    "gaussian": GaussianClasses,
    "sphere": Sphere,
    "hard-margin": HardMargin,
    "atoms": atoms,
    "rare-features": rare_features,
    "zero-margin": zero_margin,
    "wdbc": wdbc,
}


class _Users(Population):
    """An object with `sample(n, rng)`, and `margins(w_hat)` or `margin_cdf(w_hat, t)`."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.d = self.width = _drawn(source.sample, 2, np.random.default_rng(0)).width

    def draw(self, n: int, rng: np.random.Generator) -> Examples:
        sample = _drawn(self.source.sample, n, rng)
        if sample.width != self.width:
            raise InputError(f"the distribution drew {self.width} columns, then {sample.width}")
        return sample

    def margins(self, w_hat: Array) -> MarginLaw:
        if not hasattr(self.source, "margins"):
            return Continuous(partial(self._cdf, w_hat), np.linspace(-1, 1, 41))
        answer = self.source.margins(w_hat.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise InputError("the distribution's margins() must return (margins, probabilities)")
        values = finite_array("the result of the distribution's margins()", answer[0])
        if values.ndim != 1 or not values.size or np.abs(values).max() > 1 + 1e-9:
            raise InputError("the distribution's margins() must give a vector within [-1, 1]")
        weights = checked_probabilities("the distribution's margins()", answer[1], values.size)
        return grouped(np.clip(values, -1, 1), as_counts(weights))[0]

    def _cdf(self, w_hat: Array, t: Array) -> Array:
        answer = self.source.margin_cdf(w_hat.copy(), np.clip(t, -1, 1))
        below = finite_array("the result of the distribution's margin_cdf()", answer)
        if below.shape != t.shape or np.abs(below - 0.5).max() > 0.5 + 1e-9:
            raise InputError("the distribution's margin_cdf() must give a probability for each t")
        if (np.diff(below)[np.diff(t) >= 0] < -1e-9).any():
            raise InputError("the distribution's margin_cdf() must not decrease in t")
        return below


def _drawn(sampler: Callable[..., Any], n: int, rng: np.random.Generator) -> Examples:
    answer = call_users("sample(n, rng)", sampler, n, rng=rng)
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(f"the distribution drew {shortened(answer)}; it must return (X, y)")
    table = checked_table("the distribution", *answer)
    if table.n != n:
        raise InputError(f"the distribution drew {table.n} rows when asked for {n}")
    return table


def population(source: Any, d: int | None, rng: np.random.Generator) -> Population:
    """The population that the argument `distribution` stands for."""
    found: Population
    sampler = getattr(source, "sample", source)
    if isinstance(source, str):
        make, options = named("distribution", source, DISTRIBUTIONS)
        found = make(d or DEFAULT_D, **options)
    elif isinstance(source, tuple | list) and len(source) in (2, 3):
        found = checked_table("the table", *source)
    elif not callable(sampler) or hasattr(source, "columns"):
        raise InputError(
            f"distribution is a {type(source).__name__}; it must be a name, a table (X, y), "
            "a function (n, rng) -> (X, y), or an object with such a method `sample`"
        )
    elif hasattr(source, "sample") and {"margins", "margin_cdf"} & set(dir(source)):
        found = _Users(source)
    else:
        # A sampler alone has no exact risk, so one large draw stands in as the population.
        rows = min(STAND_IN_ROWS, MAX_ENTRIES // _drawn(sampler, 2, rng).width)
        found = _drawn(sampler, rows, rng)
    if d not in (None, found.d):
        raise InputError(f"d is {d}, but the distribution has {found.d} coordinates; leave d out")
    return found
