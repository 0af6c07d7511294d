"""The special functions on float64 arrays. Their arguments are inside the domain.

Nothing here is rounded to a safe side. The two losses are accurate absolutely, not relatively.
They and `clopper_pearson` take flat arrays.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import NDArray
from scipy import special

from pacmargin.numerics.floats.bernoulli import Floats, deviance
from pacmargin.numerics.floats.entrywise import anywhere, at_least, at_most, where

_REACH = 8.5  # a Gaussian has no mass further out, as far as float64 can add
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(44)
_BLOCK = 512
_XI_TABLE_SIZE = 1000

_Rows = NDArray[np.intp]
_LogDensity = Callable[[Floats, _Rows], Floats]


def log1p(x: Floats) -> Floats:
    return np.log1p(where(x > -1, x, np.nan))  # type: ignore[no-any-return]


def normal_kl(a: Any, b: Any, c: Any, s: Any) -> Any:
    """As three parts that are never negative, and so cannot cancel."""
    if anywhere(extreme := (s < 1e-250) | (s > 1e150)):  # a step could leave the range
        s = where(extreme, np.nan, s)
    gap = c - s
    growth, shift = gap / s, (a - b) / s
    return deviance(s, c, gap) / s + (growth * growth + shift * shift) / 2


def xi(n: Any) -> Any:
    # Ramanujan's series; the first term left out is below 1e-16 of the sum.
    t = 1 / n
    stirling = 1 + t * (1 / 12 + t * (1 / 288 - t * (139 / 51840 + t * (571 / 2488320))))
    rest = 2 / 3 - t * (4 / 135 - t * (8 / 2835 + t * (16 / 8505)))
    value = np.sqrt(n) * (np.pi / 2) ** 0.5 * stirling + rest
    if anywhere(small := n < _XI_TABLE_SIZE):
        return where(small, _xi_table()[np.intp(at_most(n, _XI_TABLE_SIZE - 1)) - 1], value)
    return value


@lru_cache(maxsize=1)
def _xi_table() -> Floats:
    sizes = range(1, _XI_TABLE_SIZE)
    return np.array([1 + np.cumprod(np.arange(n, 0, -1) / n).sum() for n in sizes])


def clopper_pearson(q: Floats, n: Floats, delta: Floats) -> Floats:
    count = n * q - np.minimum(np.minimum(n / 2**50, 2**-10), n * q / 2)
    errors = np.ceil(count)
    # Here a rounding may decide the count. Beyond 1e12, one error more or less hardly shows.
    in_doubt = (abs(count - np.rint(count)) < 4e-16 * count) & (count < 1e12)
    a, b = errors + 1, n - errors
    # The Cornish–Fisher quantile of Beta(a, b), where SciPy's is slow and less accurate.
    mean, z = a / (n + 1), -special.ndtri(delta)
    spread = np.sqrt(mean * (b / (n + 1))) / np.sqrt(n + 2)
    skew = 2 * (1 - 2 * mean) / (spread * (n + 3))
    kurtosis = 1.5 * skew**2 - 6 / n
    second = kurtosis * (z**3 - 3 * z) / 24 - skew**2 * (2 * z**3 - 5 * z) / 36
    bound: Floats = mean + spread * (z + skew * (z**2 - 1) / 6 + second)
    rare = a + z * z < 1e-5 * n  # all but a Poisson law, and SciPy's Beta quantile errs by 1e-7
    few = np.minimum(a, b) < 1e6 * np.maximum(z * z / 10, 1)
    rare, few = few & rare, few & ~rare
    bound[rare] = -np.expm1(-special.gammainccinv(a[rare], delta[rare]) / (n - errors / 2)[rare])
    bound[few] = special.betainccinv(a[few], b[few], delta[few])
    return np.where(in_doubt, np.nan, np.where(b > 0, bound, 1.0))


def truncated_loss(mu: Floats, m: Floats, t: Floats) -> Floats:
    """Average over v = ⟨w,ŵ⟩ − μ, whose density is proportional to exp(−μv − v²/2)."""
    spread = np.maximum(np.sqrt((1 - m) * (1 + m)), 1e-100)
    top = _REACH**2 / (mu + np.hypot(mu, _REACH))

    def log_density(v: Floats, rows: _Rows) -> Floats:
        return -v * (mu[rows] + v / 2)

    return _mean_of_phi(log_density, np.zeros_like(top), top, (t - m * mu) / spread, -m / spread)


def cone_loss(mu: Floats, m: Floats, theta: Floats, d: Floats) -> Floats:
    """Average Φ(τR − μm) over the length R of w's part orthogonal to x, with τ = θ/√(1−θ²)."""
    slope = theta / np.sqrt((1 - theta) * (1 + theta))
    shift, freedom = mu * np.sqrt((1 - m) * (1 + m)), d - 1
    centre = np.sqrt(freedom + shift**2)
    level = slope * centre - mu * m
    # Beyond 1e8, R is Gaussian to within the rounding of `level`. At θ = 0 or d = 1 this is exact.
    variance = np.where(freedom > 0, 1 - freedom / (2 * centre**2), 0.0)
    argument = np.where(freedom > 0, level / np.sqrt(1 + slope**2 * variance), -mu * m)
    loss: Floats = np.where(theta < 1, special.ndtr(argument), 1.0)

    settled = (np.abs(level) > _REACH * (1 + slope)) | (centre > 1e8)
    unsettled = (theta > 0) & (theta < 1) & (freedom > 0) & ~settled
    large = (freedom > 60) | (shift > 12)
    for chosen, density in ((large, _log_density_debye), (~large, _log_density_series)):
        pick = np.flatnonzero(unsettled & chosen)
        low, high = np.maximum(-centre[pick], -_REACH), np.full(pick.size, _REACH)
        log_density = density(freedom[pick], shift[pick], centre[pick])
        loss[pick] = _mean_of_phi(log_density, low, high, level[pick], slope[pick])
    return loss


def _log_density_series(freedom: Floats, shift: Floats, centre: Floats) -> _LogDensity:
    """The noncentral chi law at centre + e, up to a constant."""

    def log_density(e: Floats, rows: _Rows) -> Floats:
        r, k = centre[rows] + e, freedom[rows]
        bessel = special.hyp0f1(k / 2, (shift[rows] * r) ** 2 / 4)
        return np.asarray(special.xlogy(k - 1, r) - r**2 / 2 + np.log(bessel))

    return log_density


def _log_density_debye(freedom: Floats, shift: Floats, centre: Floats) -> _LogDensity:
    """The same by Debye's expansion of the Bessel function, as a difference from the centre."""

    def log_density(e: Floats, rows: _Rows) -> Floats:
        c, k, lam = centre[rows], freedom[rows], shift[rows]
        order = k / 2 - 1
        size, middle = np.sqrt(order**2 + (lam * (c + e)) ** 2), np.hypot(order, lam * c)
        half_growth = e * (c + e / 2)
        growth = 2 * lam**2 * half_growth / (size + middle)
        series, share = np.zeros_like(e), (order / size) ** 2
        for coefficients in _debye_polynomials():
            series = series / size + np.polyval(coefficients, share)
        powers = (k - 1) * np.log1p(e / c) - order * np.log1p(growth / (order + middle))
        return np.asarray(powers + growth - half_growth + np.log(series / np.sqrt(size)))

    return log_density


@lru_cache(maxsize=1)
def _debye_polynomials() -> list[Floats]:
    """U_k(p)/p^k as polynomials in p², from k = 6 down to 0."""
    p, u, found = Polynomial([0, 1]), Polynomial([1.0]), []
    for k in range(7):
        found.append(u.coef[k::2][::-1].astype(float))
        u = p**2 * (1 - p**2) * u.deriv() / 2 + ((1 - 5 * p**2) * u).integ() / 8
    return found[::-1]


def _mean_of_phi(
    log_density: _LogDensity, low: Floats, high: Floats, level: Floats, slope: Floats
) -> Floats:
    """E Φ(level + slope·X) for X on [low, high], by Gauss–Legendre on up to three panels.

    The middle panel is where Φ rises, however steeply.
    """
    ends = np.nan_to_num((np.array([[-_REACH], [_REACH]]) - level) / slope)
    cuts = [low, *np.clip(np.sort(ends, axis=0), low, high), high]
    mass, total = np.zeros_like(low), np.zeros_like(low)
    for panel in range(3):
        left, half = cuts[panel], (cuts[panel + 1] - cuts[panel]) / 2
        wide = np.flatnonzero(half > 0)
        for start in range(0, wide.size, _BLOCK):
            block = wide[start : start + _BLOCK]
            rows = block[:, None]
            x = left[rows] + half[rows] * (1 + _NODES)
            density = np.exp(log_density(x, rows)) * half[rows]
            mass[block] += density @ _WEIGHTS
            total[block] += (density * special.ndtr(level[rows] + slope[rows] * x)) @ _WEIGHTS
    return np.minimum(total / mass, 1.0)


def apart(x: Any, y: Any) -> Any:
    """x − y, or NaN where more than half of the digits cancel. Two zeros are exactly equal."""
    gap = x - y
    return where(abs(gap) < 1e-7 * abs(x), np.nan, gap)


def nudged(x: Any, room: Any, a: Any, b: Any) -> Any:
    """x, moved from an underflow or an overflow to just inside the range of float64.

    It is a true 0 or ∞, and stays, if one of the operands a and b that gave it is such.
    """
    stays = (a == 0) | (b == 0) | (abs(a) == np.inf) | (abs(b) == np.inf) | (x != x)
    return where(stays, x, np.copysign(at_most(at_least(abs(x), 1e-305 * room), 1e305 / room), x))
