"""Proven integrals of positive entire functions, and the two losses that need them."""

import heapq
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from flint import acb, arb, ctx

from pacmargin.kernel.balls.functions import Phi, Phibar
from pacmargin.kernel.balls.numbers import (
    ONE,
    Imprecise,
    Number,
    Undefined,
    ball,
    ends,
    exponent,
    extra_precision,
    hull,
)

# (x0, x1, y) -> a bound on |f| over the rectangle [x0, x1] × [−y, y]
Ceiling = Callable[[arb, arb, arb], arb]

_MAX_PIECES = 3000


def integrate(f: Callable[[arb], arb], ceiling: Ceiling, low: arb, high: arb, bits: int) -> arb:
    """∫ f between two exact ends, to about `bits` relative bits. f must be entire and ≥ 0.

    Pieces are taken largest first. Each is halved until Gauss–Legendre is accurate on it, or
    until it is too small to matter. Arb's own integrator needs f on complex balls, which lose all
    accuracy at large μ or d; a `ceiling` worked out on paper does not.
    """

    def piece(a: arb, b: arb) -> tuple[arb, arb, arb]:
        size = ((b - a) * ceiling(a, b, arb(0))).upper()
        if not size.is_finite():
            raise Imprecise("an integrand has no finite enclosure")
        return -size, a, b

    total, tolerance, pieces = arb(0), arb(2) ** -bits, [piece(low, high)]
    for _ in range(_MAX_PIECES):
        if not pieces or -pieces[0][0] < tolerance * total:
            break
        size, a, b = heapq.heappop(pieces)
        middle, half = (a + b) / 2, (b - a) / 2
        allowed = (tolerance * total.max(-size / 256)).upper()
        count, error = _gauss_degree(ceiling, middle, half, allowed)
        if count <= bits // 3 + 12:
            total += half * sum(w * f(middle + half * x) for x, w in _rule(count, ctx.prec))
            total += arb(0, error.abs_upper())
        else:
            heapq.heappush(pieces, piece(a, middle.mid()))
            heapq.heappush(pieces, piece(middle.mid(), b))
    return total + sum((-size for size, _, _ in pieces), arb(0)).union(0)


def _gauss_degree(ceiling: Ceiling, middle: arb, half: arb, allowed: arb) -> tuple[int, arb]:
    # If |f| ≤ M in the Bernstein ellipse ρ, then N nodes err by at most
    # half·(64/15)·M·ρ^(2−2N)/(ρ² − 1), for N ≥ 2.
    best = (2**30, arb(0))
    for power in (2, 3):
        rho = 2**power
        wide, tall = half * (rho + 1 / rho) / 2, half * (rho - 1 / rho) / 2
        top = ceiling((middle - wide).lower(), (middle + wide).upper(), tall.upper())
        scale = half * top * 64 / (15 * (rho**2 - 1))
        if not (scale / allowed).is_finite():
            break
        count = max(exponent(scale / allowed) // (2 * power) + 2, 2)
        if count >= best[0]:
            break
        count += -count % 4  # fewer rules to keep
        best = count, scale * arb(rho) ** (2 - 2 * count)
    return best


@lru_cache(maxsize=64)
def _rule(count: int, bits: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(count, k, weight=True) for k in range(count)]


def nearest(x: arb, low: arb, high: arb) -> arb:
    return x.max(low).min(high)


class _LogQuadratic(NamedTuple):
    """exp(curvature·x²/2 + linear·x + constant)."""

    curvature: arb
    linear: arb
    constant: arb

    def ceiling_with_phi(self, level: arb, slope: arb, x0: arb, x1: arb, y: arb) -> arb:
        """A bound on this at x times |Φ(level + slope·(x + ih))|, for x0 ≤ x ≤ x1 and |h| ≤ y."""
        left, right = level + slope * x0, level + slope * x1
        growth = (y * y * slope * slope / 2).exp()  # |Φ(u + ih)| ≤ Φ(u)·e^(h²/2), as for 1 − Φ
        if (lowest := left.min(right).lower()) > 0:
            return self._log_peak(arb(0), x0, x1).exp() * (1 + Phibar(lowest) * growth)
        apart = self._log_peak(arb(0), x0, x1).exp() * Phi(left.max(right).upper())
        # Far in the tails the two factors' slopes cancel. Φ(u) ≤ exp(tu + t²/2) for any t ≥ 0.
        t = max((-(left + right) / 2).mid(), arb(0))
        together = (self._log_peak(t * slope, x0, x1) + t * (level + t / 2)).exp()
        return min(apart.upper(), together.upper()) * growth

    def _log_peak(self, tilt: arb, x0: arb, x1: arb) -> arb:
        a, b = self.curvature.upper(), self.linear + tilt
        places = [nearest(-b / a, x0, x1)] * 2 if a < 0 else [x0, x1]
        first, last = (x * (a * x / 2 + b) for x in places)
        return (first.max(last) + self.constant).upper()


def _require_finite(name: str, *arguments: Number) -> None:
    if any(type(x) is float for x in arguments):
        raise Undefined(f"{name} has an infinite argument; expected finite numbers")


def truncated_loss(mu: Number, m: Number, t: Number) -> Number:
    """∫ φ(u)·Φ((t − mu)/√(1−m²)) du over u ≥ μ, divided by Φ̄(μ)."""
    _require_finite("truncated_loss", mu, t)
    if m == 0:
        return Phi(t)
    bits = ctx.prec
    with extra_precision(16 + 2 * exponent(1 + abs(mu) + abs(t))):
        if abs(m) == 1:
            if m * t <= mu:
                return (1 - m) / 2
            beyond = Phibar(ball(m * t).max(mu)) / Phibar(mu)
            return 1 - beyond if m > 0 else beyond
        spread = ball((1 - m) * (1 + m)).sqrt()
        level, slope, mu = (t - m * mu) / spread, -m / spread, ball(mu)
        mass = Phibar(mu) * (mu * mu / 2).exp() * (2 * arb.pi()).sqrt()

        def f(v: arb) -> arb:  # v = u − μ
            return (-v * (mu + v / 2)).exp() * Phi(level + slope * v)

        def ceiling(x0: arb, x1: arb, y: arb) -> arb:
            weight = _LogQuadratic(arb(-1), -mu, arb(0))  # at x + iy it is e^(y²/2) times larger
            return (y * y / 2).exp() * weight.ceiling_with_phi(level, slope, x0, x1, y)

        top = (abs(t) + arb(2 * bits).sqrt()).upper()
        tail = Phibar(mu + top) / Phibar(mu) * (Phi(level + slope * top) if m > 0 else 1)
        return integrate(f, ceiling, arb(0), top, bits) / mass + hull(arb(0), tail)


def cone_loss(mu: Number, m: Number, theta: Number, d: Number) -> Number:
    """E Φ(τR − μm), where τ = θ/√(1−θ²) and R is the length of w's part orthogonal to x."""
    _require_finite("cone_loss", mu)
    if theta == 1:
        return ONE
    if not theta < 1:
        raise Imprecise("cone_loss jumps at theta = 1")
    if theta == 0 or d == 1:
        return Phibar(mu * m)
    bits = ctx.prec
    with extra_precision(24 + 2 * exponent(mu * mu + d)):
        slope, level = theta / ball((1 - theta) * (1 + theta)).sqrt(), ball(-mu * m)
        radius = _Radius(ball(d - 1), ball(mu * mu * (1 - m) * (1 + m)), bits)

        def f(r: arb) -> arb:
            return radius.density(r) * Phi(level + slope * r)

        def ceiling(x0: arb, x1: arb, y: arb) -> arb:
            # The density is e^(−z²/2) times a series with no negative term, so at z = x + iy it
            # is at most e^(y²) times its value at |z|.
            tops = []
            for near in (nearest(radius.centre, x0, x1), (x0 + x1) / 2):
                weight = radius.envelope(near.max(y))
                growth = (y * y * (1 + weight.curvature / 2)).exp()
                tops.append((growth * weight.ceiling_with_phi(level, slope, x0, x1, y)).upper())
            return min(tops)

        reach = abs(mu) + arb(2 * bits).sqrt()
        end = (radius.centre + reach).upper()
        # R is 1-Lipschitz in a Gaussian, and its mean is at most the centre.
        tail = (-reach * reach / 2).exp()
        return integrate(f, ceiling, arb(0), end, bits) + tail.union(0)


class _Radius:
    """The noncentral chi law with ν degrees of freedom and squared offset λ²."""

    def __init__(self, freedom: arb, offset: arb, bits: int) -> None:
        self.freedom, self.offset, self.bits = freedom, offset, bits
        self.centre = (freedom + offset).sqrt()
        self.log_scale = (1 - freedom / 2) * arb(2).log() - (freedom / 2).lgamma() - offset / 2

    def density(self, r: arb) -> arb:
        central = self.log_scale + (self.freedom - 1) * r.log() - r * r / 2
        return central.exp() * self._bessel(self.offset * r * r / 4)

    def envelope(self, near: arb) -> "_LogQuadratic":
        """A bound on the density at every r, which is tight at r = `near`.

        Tilting by exp(r²(1 − 1/v)/2) gives √v times another noncentral chi variable. That is a
        mixture of central ones, whose densities are below 1. Any v > 0 gives a bound.
        """
        k, offset, square = self.freedom, self.offset, near.mid() ** 2
        v = (2 * square / (k + (k * k + 4 * offset * square).sqrt())).mid()
        return _LogQuadratic(1 / v - 1, arb(0), ((k - 1) * v.log() - offset * (1 - v)) / 2)

    def _bessel(self, z: arb) -> arb:
        """₀F₁(ν/2; z), which increases with z ≥ 0."""
        order = self.freedom / 2
        lower, upper = ends(z, 0)
        z = ball(upper)
        peak = float(2 * z / (order + (order * order + 4 * z).sqrt()))  # the largest term's index
        terms = peak + 1.5 * (peak * self.bits) ** 0.5 + self.bits / 2
        value = z.hypgeom_0f1(order) if z > (order * order / 8) ** 2 else arb(0, 1)
        if value.rel_accuracy_bits() < self.bits and terms < 50 * self.bits:
            value = acb(z).hypgeom([], [order], n=int(terms)).real
        if value.rel_accuracy_bits() < self.bits and order > 1:
            value = _bessel_by_angle(self.freedom - 2, 2 * z.sqrt(), self.bits)
        # Its logarithmic derivative is at most 1/order.
        return value * ((lower - upper) / order).exp().union(1)


def _bessel_by_angle(power: arb, z: arb, bits: int) -> arb:
    """The mean of e^(z·cos φ) under the weight sin^power φ, where Arb's expansions fail."""

    def f(angle: arb) -> arb:
        sine, cosine = angle.sin_cos()
        return (z * cosine).exp() * sine**power

    def ceiling(x0: arb, x1: arb, y: arb) -> arb:
        # With u = cos x and h = cosh y, ln|f| ≤ z·max(uh, u) + (power/2)·ln(h² − u²): one peak.
        h = y.cosh()
        peak = 2 * z * h**3 / (power + (power * power + 4 * z * z * h**4).sqrt())
        u = nearest(peak, x1.min(arb.pi()).cos(), x0.max(0).cos())
        return (z * u.max(u * h)).exp() * (h * h - u * u).abs_upper() ** (power / 2)

    weight = arb.pi().sqrt() * (((power + 1) / 2).lgamma() - (power / 2 + 1).lgamma()).exp()
    end = arb.pi().lower()
    sliver = (arb.pi() - end) * ceiling(end, arb(4), arb(0))
    return (integrate(f, ceiling, arb(0), end, bits) + sliver.union(0)) / weight
