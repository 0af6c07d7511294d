"""Numbers: an exact int or Fraction, an mpmath interval around a finite value, or a float ±inf."""

import math
from fractions import Fraction
from functools import lru_cache, reduce

from mpmath import MPContext, MPIntervalContext

mp, iv = MPContext(), MPIntervalContext()
mp.prec, iv.prec = 230, 200
INF, HALF = math.inf, Fraction(1, 2)
EXACT = (int, Fraction)
_remembered = lru_cache(maxsize=5_000, typed=True)


class Undefined(Exception):
    """The term certainly has no value."""


class CannotTell(Exception):
    """The term may or may not have a value, and this model does not find it."""


def interval(x):
    return _quotient(x.numerator, x.denominator) if type(x) in EXACT else x


@_remembered
def _quotient(top, bottom):
    return iv.mpf(top) / bottom


def ends(x):
    x = interval(x)
    return mp.mpf(x.a), mp.mpf(x.b)


def hull(*numbers):
    if all(type(x) is not iv.mpf and x == numbers[0] for x in numbers):
        return numbers[0]
    if any(type(x) is float for x in numbers):
        raise CannotTell
    lows, highs = zip(*map(ends, numbers), strict=True)
    return iv.mpf([min(lows), max(highs)])


def signs(a, b=0):
    """The signs that a − b may have. Equal infinities give 0."""
    if type(a) is not iv.mpf and type(b) is not iv.mpf:
        return {0 if a == b else 1 if a > b else -1}
    if type(a) is float or type(b) is float:
        return signs(a, 0) if type(a) is float else signs(0, b)
    gap = interval(a) - interval(b)
    if (above := gap > interval(0)) or gap < interval(0):
        return {1 if above else -1}
    low, high = ends(gap)
    return {s for s, can in ((-1, low < 0), (0, low <= 0 <= high), (1, high > 0)) if can}


def sign(a, b=0):
    first, *others = signs(a, b)
    if others:
        raise CannotTell
    return first


def need(found, allowed):
    if not found <= allowed:
        raise CannotTell if found & allowed else Undefined


def is_integer(x):
    if type(finite(x)) in EXACT:
        return x.denominator == 1
    low, high = ends(x)
    if mp.ceil(low) <= high:
        raise CannotTell
    return False


def finite(x):
    if type(x) is float:
        raise Undefined
    return x


def within(x, sort):
    """The value, if a variable of this sort could have it."""
    if sort.name != "real" or (sort.extended and type(x) is float and x > 0):
        return x
    finite(x)
    if sort.low > -INF:
        need(signs(x, Fraction(sort.low)), {1} if sort.above_low else {0, 1})
    if sort.high < INF:
        need(signs(x, Fraction(sort.high)), {-1} if sort.below_high else {0, -1})
    if sort.whole and not is_integer(x):
        raise Undefined
    return x


def add(*parts):
    if infinite := {x for x in parts if type(x) is float}:
        if len(infinite) > 1:
            raise Undefined
        return infinite.pop()
    exact = sum(x for x in parts if type(x) in EXACT)
    rough = [x for x in parts if type(x) is iv.mpf]
    return sum(rough, interval(exact)) if rough else exact


def mul(*parts):
    exact = math.prod(x for x in parts if type(x) in EXACT)
    others = [x for x in parts if type(x) not in EXACT]
    if exact == 0 or not others:
        return exact
    if any(type(x) is float for x in others):
        side = math.prod(map(sign, parts))
        return side and side * INF
    return math.prod(others, start=interval(exact))


def minus(a, b):
    return add(a, mul(-1, b))


@_remembered
def power(base, exponent):
    finite(base)
    if type(finite(exponent)) in EXACT and abs(exponent) <= 200:
        if exponent.denominator == 1:
            return _whole_power(base, int(exponent))
        if type(base) in EXACT and base > 0 and exponent.denominator <= 12:
            parts = (mp.root(x, exponent.denominator) for x in base.as_integer_ratio())
            root = Fraction(*(int(mp.nint(x)) for x in parts))
            if root**exponent.denominator == base:
                return _whole_power(root, exponent.numerator)
    if (side := sign(base)) == 0:
        need(signs(exponent), {0, 1})
        return 1 - sign(exponent)
    if side < 0 and not is_integer(exponent):
        raise Undefined
    size = exp(mul(exponent, log(mul(side, base))))
    return mul(-1, size) if side < 0 and exponent % 2 else size


def _whole_power(base, k):
    if k < 0:
        need(signs(base), {-1, 1})
    if type(base) in EXACT and abs(k) * max(x.bit_length() for x in base.as_integer_ratio()) < 2000:
        return base**k if k >= 0 else Fraction(base) ** k
    return interval(base) ** k if k else 1


def _is(x, value):
    return type(x) is not iv.mpf and x == value


@_remembered
def exp(x):
    if type(x) is float or _is(x, 0):
        return 1 if x == 0 else max(x, 0)
    return iv.exp(_moderate(x))


def _moderate(x):
    if max(map(abs, ends(x))) > 1e60:
        raise CannotTell
    return interval(x)


@_remembered
def log(x):
    need(signs(x), {1})
    return x if type(x) is float else 0 if _is(x, 1) else iv.log(interval(x))


def _monotone(function, x):
    """mpmath has no intervals for these, so they are computed to more digits and then widened."""
    values = [function(end) for end in ends(_moderate(x))]
    return iv.mpf([min(values), max(values)]) * (1 + iv.mpf([-1, 1]) / 2**180)


@_remembered
def upper_tail(x):
    if _is(finite(x), 0):
        return HALF
    if 1 in signs(abs(x), 10**6):
        if sign(abs(x), 1000) < 1:
            raise CannotTell
        tiny = hull(0, exp(-1000))
        return tiny if sign(x) > 0 else 1 - tiny
    return _monotone(lambda t: mp.ncdf(-t), x)


@_remembered
def upper_quantile(p):
    need(signs(p), {1})
    need(signs(p, 1), {-1})
    if _is(p, HALF):
        return 0
    if not 1e-9 < ends(p)[0] <= ends(p)[1] < 1 - 1e-9:
        raise CannotTell
    return _monotone(lambda t: mp.sqrt(2) * mp.erfinv(1 - 2 * t), p)


def rgamma(x):
    if type(finite(x)) in EXACT and x.denominator == 1 and x < 50:
        return Fraction(1, math.factorial(int(x) - 1)) if x > 0 else 0
    low, high = ends(x)
    if not -20 < low <= high < 1e30 or high - low > 1e-30:
        raise CannotTell
    # It may turn inside so short an interval, but by far less than it is widened.
    return _monotone(mp.rgamma, x) + (high < 2) * iv.mpf([-1e-30, 1e-30])


def lambert(x):
    need(signs(finite(x), -1), {0, 1})
    if _is(x, -1) or _is(x, 0):
        return x
    if ends(x)[0] < -0.999:
        raise CannotTell
    return _monotone(lambda t: mp.lambertw(t / mp.e).real, x)


def _circular(function, at_zero):
    return lambda x: at_zero if _is(finite(x), 0) else function(_moderate(x))


def floor(x):
    if type(finite(x)) in EXACT:
        return math.floor(x)
    low, high = (int(mp.floor(end)) for end in ends(_moderate(x)))
    return hull(low, high)


def extreme(pick, *parts):
    def of_two(a, b):
        if len(found := signs(a, b)) == 1:
            return a if pick(*found, 0) else b
        return iv.mpf([pick(pair) for pair in zip(ends(a), ends(b), strict=True)])

    return reduce(of_two, map(finite, parts))


def share(x):
    need(signs(x), {0, 1})
    need(signs(x, 1), {0, -1})
    return x


def relative_entropy(pairs):
    """Σ q·ln(q/p)."""
    return add(
        *(mul(q, log(mul(q, power(p, -1)))) if sign(p) else INF for q, p in pairs if sign(q))
    )


@_remembered
def kl(q, p):
    return relative_entropy([(share(q), share(p)), (minus(1, q), minus(1, p))])


def _largest(holds, low):
    """The largest p in [low, 1] for which something holds that holds at `low`."""
    high = 1
    for _ in range(40):
        middle = HALF * (low + high)
        low, high = (middle, high) if holds(middle) else (low, middle)
    return hull(low, high)


@_remembered
def kl_inv(q, c):
    share(q)
    need(signs(finite(c)), {0, 1})
    if _is(c, 0) or _is(q, 1):
        return q
    if type(q) not in EXACT:
        raise CannotTell
    return _largest(lambda p: sign(kl(q, p), c) <= 0, q)


def count(n):
    need(signs(n, 1), {0, 1})
    if not is_integer(n):
        raise Undefined
    if n > 50:
        raise CannotTell
    return int(n)


def _binomial(j, n, p):
    return mul(math.comb(n, j), _whole_power(p, j), _whole_power(minus(1, p), n - j))


def binomial_cdf(most, n, p):
    n, p = count(n), share(p)
    return add(*(_binomial(j, n, p) for j in range(n + 1) if sign(mul(n, finite(most)), j) >= 0))


def xi(n):
    n = count(n)
    return sum(_binomial(j, n, Fraction(j, n)) for j in range(n + 1))


def clopper_pearson(q, n, delta):
    need(signs(share(delta)), {1})
    if type(errors := mul(-1, floor(mul(-1, share(q), n := count(n))))) not in EXACT:
        raise CannotTell
    if errors == n or _is(delta, 1):
        return int(errors == n)
    return _largest(lambda p: sign(binomial_cdf(Fraction(errors, n), n, p), delta) >= 0, 0)


FUNCTIONS = {
    "add": add,
    "mul": mul,
    "min": lambda *parts: extreme(min, *parts),
    "max": lambda *parts: extreme(max, *parts),
    "power": power,
    "infinity": lambda: INF,
    "integer": is_integer,
    "pi": lambda: iv.mpf(iv.pi),
    "exp": exp,
    "log": log,
    "Phibar": upper_tail,
    "Phibar_inv": upper_quantile,
    "abs": lambda x: abs(finite(x)),
    "floor": floor,
    "sin": _circular(iv.sin, 0),
    "cos": _circular(iv.cos, 1),
    "atan": _circular(lambda x: _monotone(mp.atan, x), 0),
    "rgamma": rgamma,
    "lambert": lambert,
    "kl": kl,
    "kl_inv": kl_inv,
    "xi": xi,
    "binomial_cdf": binomial_cdf,
    "clopper_pearson": clopper_pearson,
}
