"""Proven values of the elementary functions, the normal tails, kl and its inverses.

Each takes numbers (see `numbers`) whose true values are inside its domain, although a ball may
stick out of it, and returns a number that contains the true result.
"""

import math
from typing import Any

from flint import arb, arb_series, ctx, fmpq, fmpz

from pacmargin.kernel.balls.numbers import (
    ONE,
    ZERO,
    Imprecise,
    Number,
    Undefined,
    at_ends,
    ball,
    ends,
    exponent,
    extra_precision,
    hull,
    order,
)

MAX_EXP_ARGUMENT = 10**100
MAX_FACTORIAL = 1_000  # beyond this it is a ball
_HALF = fmpq(1, 2)
_TRUSTED_BITS = 24  # below this relative accuracy, a ball is evaluated at its ends


def exp(x: Number) -> Number:
    if type(x) is float:
        return x if x > 0 else ZERO
    if x > MAX_EXP_ARGUMENT:
        raise Undefined("a power or an exponential is over the limit of exp(1e100)")
    return ball(x).exp()


def log(x: Number) -> Number:
    if type(x) is fmpq and _HALF < x < 2:
        return arb(x - 1).log1p()
    return x if type(x) is float else at_ends(arb.log, ball(x))


def log1p(x: Number) -> Number:
    return x.log1p() if type(x) is arb and x > -0.5 else log(1 + x)


def angle(x: Number) -> arb:
    if type(x) is float:
        raise Undefined("an angle is infinite; expected a finite number")
    return ball(x)


def rgamma(x: Number) -> Number:
    if type(x) is float or x > MAX_EXP_ARGUMENT:
        raise Undefined("Gamma's argument is infinite, or over the limit of 1e100")
    if type(x) is fmpq and x.q == 1 and x <= MAX_FACTORIAL:
        return fmpq(1, fmpz.fac_ui(int(x) - 1)) if x > 0 else ZERO
    return _finite(ball(x).rgamma())


def lambert(x: Number) -> Number:
    if type(x) is float or x == -1:
        return x
    return _finite((x / arb.const_e()).lambertw())


def _finite(x: arb) -> arb:
    if not x.is_finite():
        raise Imprecise("a function has no enclosure at this precision")
    return x


def erfc(x: Number, divisor: int = 1) -> Number:
    """erfc(x/√divisor)."""
    if type(x) is float:
        return ZERO if x > 0 else fmpq(2)
    if type(x) is arb and not x.is_finite():
        return arb(1, 1)
    if abs(x) < 16:
        return (x / arb(divisor).sqrt()).erfc()
    # The tail magnifies a relative error in x by x².
    if x < -ctx.prec or exponent(x) > 2**20:
        return hull(*(_tail_by_limit(end, divisor) for end in ends(x)))
    with extra_precision(2 * exponent(x)):
        lower, upper = ends(x / arb(divisor).sqrt())
        return lower.erfc() if lower == upper else lower.erfc().union(upper.erfc())


def _tail_by_limit(x: Number, divisor: int) -> Number:
    """erfc is monotone, so beyond a cut it lies between its limit and its value at the cut."""
    cut = fmpq(ctx.prec)
    if abs(x) > cut:
        return hull(erfc(cut if x > 0 else -cut, divisor), ZERO if x > 0 else fmpq(2))
    return (x / arb(divisor).sqrt()).erfc()


def Phibar(x: Number) -> Number:
    return erfc(x, 2) / 2


def Phibar_series(x: Any) -> Any:
    if isinstance(x, arb_series):
        return (x / arb(2).sqrt()).erfc() / 2
    return arb(Phibar(x)) if x.is_finite() else arb.nan()


def Phi(x: Number) -> Number:
    return erfc(-x, 2) / 2


def kl(q: Number, p: Number) -> Number:
    if all(type(x) is fmpq or _is_narrow(x) for x in (q, p)):
        return _kl_at(q, p)
    # kl falls towards q = p in each argument, so its extremes are at two corners or on q = p.
    (q0, q1), (p0, p1) = ends(q, 0, 1), ends(p, 0, 1)
    corners = hull(_kl_at(q0, p1), _kl_at(q1, p0))
    return corners if q1 < p0 or p1 < q0 else hull(ZERO, corners)


def _is_narrow(x: Number) -> bool:
    """Whether x and 1 − x are both known to many bits."""
    x, rest = ball(x), ball(1 - x)
    return bool(min(x.rel_accuracy_bits(), rest.rel_accuracy_bits()) > _TRUSTED_BITS)


def _kl_at(q: Number, p: Number) -> Number:
    if order(q, p) == 0:
        return ZERO
    if p == 0 or p == 1:
        return math.inf
    first = ZERO if q == 0 else q * log(q / p)
    return first if q == 1 else first - (1 - q) * log1p((q - p) / (1 - q))


def kl_inv(q: Number, c: Number) -> Number:
    if c == 0:
        return q
    if type(c) is float or q == 1:
        return ONE
    if not _are_narrow(q, c):
        (q0, q1), (c0, c1) = ends(q, 0, 1), ends(c, 0)
        return hull(kl_inv(q0, c0), kl_inv(q1, c1))
    rest = ball(1 - q)
    return q + rest * _root(q / rest, c / rest)[1]


def kl_inv_lower(q: Number, c: Number) -> Number:
    if c == 0:
        return q
    if type(c) is float or q == 0:
        return ZERO
    if not _are_narrow(q, c):
        (q0, q1), (c0, c1) = ends(q, 0, 1), ends(c, 0)
        return hull(kl_inv_lower(q0, c1), kl_inv_lower(q1, c0))
    mass = ball(q)
    return mass * (-_root((1 - q) / mass, c / mass)[0]).exp()


def _are_narrow(q: Number, c: Number) -> bool:
    return (type(q) is fmpq or q.is_exact() or _is_narrow(q)) and (
        type(c) is fmpq or (c.is_finite() and c.rel_accuracy_bits() > _TRUSTED_BITS)
    )


def _root(w: arb, r: arb) -> tuple[arb, arb]:
    """The root y of G(y) = y − w·ln(1 + m/w) − r, and m = 1 − e^(−y)."""
    if w == 0:
        return r, -(-r).expm1()
    bits = ctx.prec
    share = w / (1 + w)
    if r > bits:  # m is 1 to the working precision
        m = 1 - arb(0, arb(2) ** -bits)
        return r + w * (m / w).log1p(), m
    # G's terms cancel to G' ≈ √(r/share), which costs so many bits.
    lost = max(exponent(share / r) // 2, 0)
    if lost > bits + 8:  # the root grows with r, and is already negligible at this floor
        y, m = _root(w, share * arb(2) ** (-2 * bits))
        return y.union(0), m.union(0)
    # The slopes of ln y and ln m in ln w and in ln r lie in [0, 1]. So solve at the midpoints.
    blur = (w / w.mid()) * (r / r.mid())
    w, r = w.mid(), r.mid()
    try:
        y = _approximate_root(w, r, share, bits, lost)
        ctx.prec = bits + lost + 8
        m = -(-y).expm1()
        step = (r - y + w * (m / w).log1p()) * (w + m) / (m * (1 + w))
        # G' is concave and increasing from G'(0) = 0, so within ε·y of y it changes by a factor
        # in [1 − ε, 1 + ε]. With e = |step|/y ≤ 1/4, the root is thus within 2e·y of y, and is
        # y + step·(1 ± 4e).
        relative = (step / y).abs_upper()
        if not relative <= 0.25:
            raise Imprecise("the kl inverse has no enclosure at this precision")
        step *= arb(1, 4 * relative)
        return (y + step) * blur, (m - (1 - m) * (-step).expm1()) * blur
    finally:
        ctx.prec = bits


def _approximate_root(w: arb, r: arb, share: arb, bits: int, lost: int) -> arb:
    """The root to half of `bits`, by Halley's method while the precision triples. No proof."""
    rough = float(w), float(r)
    if lost < 10 and min(rough) > 1e-100 and max(rough) < 1e100:
        start = _guess(rough[1], float(share))
        y, known = arb(_halley(_halley(start, *rough, math), *rough, math)), 40
    else:
        ctx.prec = 64 + lost
        y, known = _guess(r, share).mid(), 5
    targets = [bits // 2 + 4]
    while targets[-1] > known:
        targets.append(targets[-1] // 3 + 1)
    for target in targets[-2::-1]:
        ctx.prec = target + lost + 16
        y = _halley(y, w, r, arb).mid()
    return y


def _guess(r: Any, share: Any) -> Any:
    t = (2 * r / share) ** 0.5
    return r + share * t / (1 + (2 * share + 1) * t / 6)


def _halley(y: Any, w: Any, r: Any, library: Any) -> Any:
    m = -library.expm1(-y)
    step = (y - w * library.log1p(m / w) - r) / (m * (1 + w))
    return y - step * (w + m) / (1 - step * w * (1 - m) / (2 * m))
