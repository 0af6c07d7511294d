"""Continuous populations that are symmetric about the first axis.

The margin's law then depends only on the angle between ŵ and that axis.
"""

import math
from abc import abstractmethod
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from pacmargin.simulate.checks import Array, whole, within
from pacmargin.simulate.exact import complement
from pacmargin.simulate.margins.laws import Continuous, Discrete, MarginLaw
from pacmargin.simulate.margins.tables import Examples, Population

MAX_D = 10**6
CDF_ERROR = 1e-7  # where the distribution function is itself an integral; tests hold it to this

_SPREAD = np.array([-9, -6, -4, -2.5, -1, 0, 1, 2.5, 4, 6, 9])
_NEAR_ONE = 1 - 4.0 ** -np.arange(0.5, 6)
_ENDS = np.concatenate([-_NEAR_ONE, _NEAR_ONE])
_TERMS = np.arange(1.0, 64)
_NODES, _WEIGHTS = (np.array(legendre.leggauss(64)) + np.array([[1], [0]])) / 2  # on [0, 1]


def _coordinate_cdf(k: int, t: Array) -> Array:
    """P(u₁ ≤ t) for u uniform on the unit sphere of ℝᵏ, k ≥ 2."""
    return np.asarray(special.betainc((k - 1) / 2, (k - 1) / 2, np.clip((1 + t) / 2, 0, 1)))


def _on_sphere(n: int, k: int, rng: np.random.Generator) -> Array:
    points = rng.standard_normal((n, k))
    points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return points


def _coin_flips(n: int, rng: np.random.Generator) -> Array:
    return np.where(rng.random(n) < 0.5, 1.0, -1.0)


@lru_cache(maxsize=1)
def _length_rule(k: int, offsets: tuple[float, ...]) -> tuple[Array, Array]:
    """Nodes and weights for the length of N(a, I) in ℝᵏ, a row for each ‖a‖² in `offsets`."""
    offset = np.array(offsets)[:, None]
    centre = np.sqrt(k + offset)
    low = np.maximum(centre - 7, 0)
    lengths = low + (centre + 6.5 - low) * _NODES**2
    # The density is the central one, here relative to the centre, times a series.
    central = (k - 1) * np.log(lengths / centre) - (lengths**2 - centre**2) / 2
    powers = offset * lengths**2 / 4
    terms = _TERMS[: 12 + int(3 * math.sqrt(powers.max()))]  # the others add less than rounding
    ratios = powers[..., None] / (terms * (terms + k / 2 - 1))
    weights = _WEIGHTS * _NODES * np.exp(central) * (1 + ratios.cumprod(axis=-1).sum(axis=-1))
    weights /= weights.sum(axis=1, keepdims=True)
    used = weights.max(axis=0) > 1e-10
    return lengths[:, used], weights[:, used]


class _Symmetric(Population):
    error = CDF_ERROR

    @abstractmethod
    def cdf(self, cosine: Any, sine: Any, t: Array) -> Array:
        """P(margin ≤ t) at the given angle, or at one angle for each t."""

    @abstractmethod
    def knots(self, cosine: float, sine: float) -> Array: ...

    def margins(self, w_hat: Array) -> MarginLaw:
        angle = float(w_hat[0]), float(np.hypot.reduce(w_hat[1:], initial=0))  # squares underflow
        if self.d == 1:
            # ŵ is right where −ŵ errs, and 1 − P(error) would cancel.
            chances = [self.cdf(cosine, 0.0, np.zeros(1))[0] for cosine in (w_hat[0], -w_hat[0])]
            return Discrete(np.array([-1.0, 1.0]), np.array(chances))
        return Continuous(partial(self.cdf, *angle), self.knots(*angle), self.error)

    def risks(self, vectors: Array, thresholds: Array) -> Array:
        if self.d < 3:
            return super().risks(vectors, thresholds)
        along, across = vectors[:, 0], np.linalg.norm(vectors[:, 1:], axis=1)
        lengths = np.hypot(along, across)
        scaled = np.array([along, across, thresholds]) / lengths
        starts = range(0, lengths.size, 256)
        return np.concatenate([self.cdf(*scaled[:, start : start + 256]) for start in starts])

    @cached_property
    def mean(self) -> Array:
        axis = np.eye(1, self.d)[0]
        rule = self.margins(axis).rule()
        return np.asarray(axis * (rule.values @ rule.weights))


class GaussianClasses(_Symmetric):
    """Equally likely labels, and x ~ N(y·separation·e₁, I)."""

    def __init__(self, d: int, *, separation: float = 2.0) -> None:
        self.d = self.width = whole("d of gaussian", d, 1, MAX_D)
        self.separation = within("separation", separation, 0, 4)

    def draw(self, n: int, rng: np.random.Generator) -> Examples:
        X, y = rng.standard_normal((n, self.d)), _coin_flips(n, rng)
        X[:, 0] += self.separation * y
        return Examples.of(X, y)

    def cdf(self, cosine: Any, sine: Any, t: Array) -> Array:
        # yx has a normal part U along ŵ and a noncentral χ length V across it, and the margin
        # is at most t when U ≤ V·t/√(1 − t²).
        along = self.separation * np.atleast_1d(cosine)
        if not t.any():
            return np.asarray(special.ndtr(t - along))
        offset = (self.separation * np.atleast_1d(sine)[:, None]) ** 2
        lengths, weights = _length_rule(self.d - 1, tuple(offset[:, 0].tolist()))
        slopes = t / np.sqrt(np.maximum(1 - t**2, 1e-100))
        terms = slopes[:, None] * lengths
        terms -= along[:, None]
        below: Array = np.vecdot(special.ndtr(terms, out=terms), weights)
        steep = np.abs(slopes) > 2.5
        if self.d < 10 and steep.any():
            parts = np.broadcast_arrays(along, offset[:, 0], slopes)
            below[steep] = self._steep_cdf(*(part[steep, None] for part in parts))
        return below

    def _steep_cdf(self, along: Array, offset: Array, slopes: Array) -> Array:
        """Near t = ±1 the integrand over V is almost a step, so integrate over U instead."""
        centre = np.sign(slopes) * along
        span = np.maximum(centre, 0) + 7
        density = np.exp(-((span * _NODES - centre) ** 2) / 2) / math.sqrt(2 * math.pi)
        shorter = special.chndtr((span * _NODES / slopes) ** 2, self.d - 1, offset)
        beyond = (span * density * shorter) @ _WEIGHTS
        return np.asarray(np.where(slopes[:, 0] > 0, 1 - beyond, beyond))

    def knots(self, cosine: float, sine: float) -> Array:
        along = self.separation * cosine + _SPREAD
        bulk = along / np.sqrt(along**2 + self.d - 1 + (self.separation * sine) ** 2)
        return np.asarray(np.concatenate([bulk, _ENDS if self.d < 6 else []]))


class Sphere(_Symmetric):
    """x uniform on the sphere, labelled by the teacher e₁; a share `noise` of labels is flipped."""

    def __init__(self, d: int, *, noise: float = 0.1) -> None:
        self.d = self.width = whole("d of sphere", d, 1, MAX_D)
        self.noise = within("noise", noise, 0, 1)

    def draw(self, n: int, rng: np.random.Generator) -> Examples:
        X = _on_sphere(n, self.d, rng)
        return Examples.of(X, np.where((X[:, 0] > 0) == (rng.random(n) >= self.noise), 1.0, -1.0))

    def cdf(self, cosine: Any, sine: Any, t: Array) -> Array:
        if self.d == 1:
            return np.full_like(t, self.noise if cosine > 0 else complement(self.noise))
        # In the plane of ŵ and the teacher, x has a uniform angle φ and a radius R with
        # P(R > r) = (1 − r²)^((d−2)/2). Labels move mass within the wedge |φ| < arcsin(cosine).
        wedge = np.arctan2(np.abs(cosine), sine) * np.ones_like(t)
        if self.d == 2:
            wedge = np.minimum(wedge, np.arccos(np.minimum(np.abs(t), 1)))
        elif t.any():
            wedge = self._beyond(np.clip(np.abs(t), 1e-30, 1), wedge)
        unlabelled = _coordinate_cdf(self.d, t)
        return np.asarray(unlabelled - (1 - 2 * self.noise) * np.sign(cosine) * wedge / np.pi)

    def _beyond(self, t: Array, wedge: Array) -> Array:
        """∫ P(R·cos φ > t) dφ from 0 to `wedge`, with 1/cos φ = cosh v."""
        radius = math.sqrt(-math.expm1(-60 / (self.d - 2)))
        end = np.minimum(np.arcsinh(np.tan(wedge)), np.arccosh(np.maximum(radius / t, 1)))
        end = np.minimum(end, 22)
        # The sine smooths the root at the upper end.
        secants = np.cosh(end[:, None] * np.sin(_NODES * np.pi / 2))
        outside = np.maximum(1 - (t[:, None] * secants) ** 2, 0) ** (self.d / 2 - 1)
        weights = _WEIGHTS * np.cos(_NODES * np.pi / 2) * np.pi / 2
        return np.asarray(end * ((outside / secants) @ weights))

    def knots(self, cosine: float, sine: float) -> Array:
        bulk = _SPREAD / np.sqrt(_SPREAD**2 + self.d - 1)
        return np.asarray(np.concatenate([bulk, [*_ENDS, -sine, sine] if self.d < 6 else []]))


class HardMargin(_Symmetric):
    """Every example lies at exactly `margin` from the teacher e₁, and is uniform otherwise."""

    error = 0.0

    def __init__(self, d: int, *, margin: float = 0.2) -> None:
        self.d = self.width = whole("d of hard-margin", d, 3, MAX_D)
        self.margin = within("margin", margin, 0, 0.99)
        self.radius = math.sqrt(1 - self.margin**2)

    def draw(self, n: int, rng: np.random.Generator) -> Examples:
        y = _coin_flips(n, rng)
        across = self.radius * _on_sphere(n, self.d - 1, rng)
        return Examples.of(np.column_stack([self.margin * y, across]), y)

    def margins(self, w_hat: Array) -> MarginLaw:
        if not w_hat[1:].any():
            return Discrete(self.margin * w_hat[:1], np.ones(1))
        return super().margins(w_hat)

    def cdf(self, cosine: Any, sine: Any, t: Array) -> Array:
        return _coordinate_cdf(self.d - 1, (t - self.margin * cosine) / (self.radius * sine))

    def knots(self, cosine: float, sine: float) -> Array:
        bulk = np.concatenate([_SPREAD / np.sqrt(_SPREAD**2 + self.d - 2), [-1, 1]])
        unit = np.concatenate([bulk, _ENDS]) if self.d < 7 else bulk
        return np.asarray(self.margin * cosine + self.radius * sine * unit)
