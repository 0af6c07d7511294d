"""The functions, as quotients. Each assumes that its value is defined, and simplifies by the signs
that the region knows: log(a*b) becomes log(a) + log(b) only where a and b are positive.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from math import inf, prod

from flint import fmpq, fmpz

from pacmargin.kernel.algebra.enclosures import constant_floor, constant_sign
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.quotients import MAX_MONOMIALS, Atom, Quotient, number, places
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.balls.functions import MAX_FACTORIAL
from pacmargin.kernel.errors import Meaningless, Rejected, require
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import Sort

ZERO, ONE, PI = number(0), number(1), Atom("pi").term
# Beyond these sizes, a power is an atom of its own and not a power of a common atom.
SMALL = 12
SHORT = 40  # a sum of up to so many terms is written out
MAX_EXACT_BITS = 400_000
# cos(π/q)², by q
_SQUARED_COSINES = {1: fmpq(1), 2: fmpq(0), 3: fmpq(1, 4), 4: fmpq(1, 2), 6: fmpq(3, 4)}


def _summands(u: Quotient) -> list[tuple[fmpq, Quotient]]:
    """The term as a sum of c * base."""
    if len(u.bottom) > 1:
        return [(u.top.leading_coefficient(), u / u.top.leading_coefficient())]
    return [
        (c, prod((atom.term**k for atom, k in powers), start=ONE) / u.denominator)
        for c, powers in u.monomials
    ]


def exp(region: Region, u: Quotient) -> Quotient:
    result = ONE
    for c, base in _summands(u):
        if max(abs(c.p), c.q) > SMALL:
            result *= Atom("exp", base * abs(c)).term ** (1 if c > 0 else -1)
        elif base.atom and base.atom.kind == "log":
            result *= root(region, base.atom.args[0], int(c.q)) ** int(c.p)
        else:
            result *= Atom("exp", base, index=int(c.q)).term ** int(c.p)
    return result


def log(region: Region, u: Quotient) -> Quotient:
    _refuse(u, ">", "log")
    constant, factors = u.factors
    total, rest = ZERO, u / abs(constant)
    for prime, k in prime_factors(constant):
        total += k * Atom("log", number(prime)).term
    for factor, k in factors:
        # No factor is 0, since u is positive.
        if sign := region.weak_sign(factor):
            rest /= (sign * factor) ** k
            atom = (sign * factor).atom
            if atom and atom.kind in ("exp", "root"):
                inner = atom.args[0] if atom.kind == "exp" else log(region, atom.args[0])
                total += k * inner / atom.index
            else:
                total += k * Atom("log", sign * factor).term
    return total if rest == ONE else total + Atom("log", rest).term


def root(region: Region, u: Quotient, index: int) -> Quotient:
    """u**(1/index), for u >= 0."""
    if index == 1 or u.is_zero:
        return u
    _refuse(u, ">=", "a root")
    constant, factors = u.factors
    result, rest = ONE, u / abs(constant)
    parts = [(number(prime), k) for prime, k in prime_factors(constant)]
    # A factor that may be 0 hides the sign of the others, so it leaves only if they all do.
    all_signed = prod(region.weak_sign(f) for f, k in factors if k % 2) * constant > 0
    for factor, k in factors:
        if all_signed or region.sign(factor):
            parts.append((absolute(region, factor), k))
            rest = ONE if all_signed else rest / parts[-1][0] ** k
    for base, k in [*parts, (rest, 1)]:
        if base.atom and base.atom.kind == "exp":
            result *= exp(region, base.atom.args[0] * fmpq(k, index * base.atom.index))
        elif base != ONE:
            result *= Atom("root", base, index=index).term ** k
    return result


def power(region: Region, base: Quotient, exponent: Quotient) -> Quotient:
    """For an integer exponent, or base >= 0. As in Python, 0**0 is 1."""
    c = exponent.rational
    if c is not None and c.q <= SMALL and abs(c.p) <= MAX_EXACT_BITS:
        if base.rational is None and c.q == 1:
            return base ** int(c.p)
        bits = 1_000 if base.rational is None else base.rational.height_bits()
        if abs(c.p) * bits <= MAX_EXACT_BITS:
            return root(region, base, int(c.q)) ** int(c.p)
    if region.sign(base) == 1:
        return exp(region, exponent * log(region, base))
    if c is not None and c.q == 1 and region.sign(base) == -1:
        return power(region, -base, exponent) * (-1 if c.p % 2 else 1)
    if base.is_zero and region.sign(exponent) == 1:
        return ZERO
    if c is not None and c.q == 1 and region.weak_sign(base) != 1:
        raise Rejected("a power is too large")
    return Atom("power", base, exponent).term


def absolute(region: Region, u: Quotient) -> Quotient:
    if sign := region.weak_sign(u):
        return sign * u
    scale = u.top.leading_coefficient()
    return Atom("abs", u / scale).term * number(abs(scale))


def tail(region: Region, u: Quotient) -> Quotient:
    """Phibar."""
    if u.is_zero:
        return ONE / 2
    if u.top.leading_coefficient() < 0:
        return 1 - Atom("Phibar", -u).term
    return Atom("Phibar", u).term


def kl(region: Region, q: Quotient, p: Quotient) -> Quotient:
    """Defined where it is finite."""
    if (q - p).is_zero:
        return ZERO
    if q.is_zero or q == ONE:
        return -log(region, 1 - p if q.is_zero else p)
    if region.sign(q) == region.sign(1 - q) == 1:
        pairs = (q, p), (1 - q, 1 - p)
        return sum((a * (log(region, a) - log(region, b)) for a, b in pairs), ZERO)
    return Atom("kl", q, p).term


def kl_inv(region: Region, q: Quotient, c: Quotient) -> Quotient:
    if c.is_zero or q == ONE:
        return q
    return 1 - exp(region, -c) if q.is_zero else Atom("kl_inv", q, c).term


def _circle(region: Region, u: Quotient) -> tuple[Quotient, Quotient]:
    """cos(u) and sin(u), by turning through the summands in turn."""
    cos, sin = ONE, ZERO
    for c, base in _summands(u):
        if base == PI and c.q in _SQUARED_COSINES:
            square, turns = ONE * _SQUARED_COSINES[int(c.q)], int(c.p % (2 * c.q))
            x, y = root(region, square, 2) * (-1 if c.q == 1 else 1), root(region, 1 - square, 2)
        elif base.atom and base.atom.kind == "atan" and c.q == 1 and abs(c) <= SMALL:
            slope, turns = base.atom.args[0], int(c.p)
            x = root(region, 1 + slope**2, 2) ** -1
            y = slope * x
        else:
            turns = int(c.p) if abs(c.p) <= SMALL and base.variables else 1 if c > 0 else -1
            x, y = (Atom(kind, base * c / turns).term for kind in ("cos", "sin"))
        y = y if turns > 0 else -y
        for _ in range(abs(turns)):
            cos, sin = cos * x - sin * y, sin * x + cos * y
            require(len(cos.top) < MAX_MONOMIALS // 100, "an angle has too many parts")
    return cos, sin


def atan(region: Region, u: Quotient) -> Quotient:
    if u.is_zero or u.top.leading_coefficient() < 0:
        return u if u.is_zero else -atan(region, -u)
    if not u.variables and constant_sign(u) == 1:
        for q, square in _SQUARED_COSINES.items():
            if q > 2 and (1 + u**2) * square == ONE:
                return PI / q
    return Atom("atan", u).term


def rgamma(region: Region, u: Quotient) -> Quotient:
    """By rgamma(u) = u * rgamma(u + 1), the argument's constant is brought into [1, 2)."""
    if region.shows(Fact(u, "integer")) and region.shows(Fact(-u, ">=")):
        return ZERO
    steps = int(sum((c for c, base in _summands(u) if base == ONE), fmpq(0)).floor()) - 1
    factor = ONE
    for _ in range(abs(steps) if abs(steps) < (SMALL if u.atoms else MAX_FACTORIAL) else 0):
        if steps < 0:
            factor, u = factor * u, u + 1
        elif region.sign(u - 1):
            factor, u = factor / (u - 1), u - 1
    if u == ONE * 3 / 2:
        return 2 * factor / root(region, PI, 2)
    return factor if u == ONE else factor * Atom("rgamma", u).term


def lambert(region: Region, u: Quotient) -> Quotient:
    exact = (w for w in (-ONE, ZERO, ONE) if w * exp(region, w + 1) == u)
    return next(exact, Atom("lambert", u).term)


def floor(region: Region, u: Quotient) -> Quotient:
    if (value := None if u.variables else constant_floor(u)) is not None:
        return number(value)
    parts = (c * base for c, base in _summands(u))
    whole = sum((part for part in parts if region.shows(Fact(part, "integer"))), ZERO)
    return u if u == whole else whole + Atom("floor", u - whole).term


def indices(region: Region, first: Quotient, last: Quotient) -> list[Quotient] | None:
    """Those of a short sum."""
    gap = (last - first).rational
    if gap is None:
        return [] if region.sign(first - last) == 1 else None
    return [first + i for i in range(max(int(gap.floor()) + 1, 0))] if gap < SHORT else None


def total(
    region: Region, body: Quotient, first: Quotient, last: Quotient, *others: Quotient
) -> Quotient:
    if (short := indices(region, first, last)) is None:
        return Atom("sum", first, last, *others, body=body).term
    return sum((substitute(region, body, places(k, *others)) for k in short), ZERO)


_BUILDERS: dict[str, Callable[..., Quotient]] = {
    **{f.__name__: f for f in (exp, log, power, kl, kl_inv, atan, rgamma, lambert, floor)},
    "sqrt": lambda region, u: root(region, u, 2),
    "abs": absolute,
    "Phibar": tail,
    "cos": lambda region, u: _circle(region, u)[0],
    "sin": lambda region, u: _circle(region, u)[1],
}


def call(region: Region, name: str, *arguments: Quotient) -> Quotient:
    """A power, or any function of `primitives`."""
    return _BUILDERS[name](region, *arguments) if name in _BUILDERS else Atom(name, *arguments).term


def substitute(region: Region, term: Quotient, values: Mapping[Atom, Quotient]) -> Quotient:
    """Replace atoms at every depth, and simplify by what the region knows."""
    return _substitute(region, term, tuple(values.items()))


@lru_cache(maxsize=10_000)
def _substitute(
    region: Region, term: Quotient, values: tuple[tuple[Atom, Quotient], ...]
) -> Quotient:
    return term.map(lambda atom: _rebuilt(region, atom, values))


@lru_cache(maxsize=10_000)
def _rebuilt(region: Region, atom: Atom, values: tuple[tuple[Atom, Quotient], ...]) -> Quotient:
    if atom in dict(values) or not atom.args:
        return dict(values).get(atom, atom.term)
    args = [_substitute(region, u, values) for u in atom.args]
    if atom.kind == "exp":
        return exp(region, args[0] / atom.index)
    if atom.kind == "root":
        return root(region, args[0], atom.index)
    if atom.body:
        return total(region, atom.body, *args)
    return call(region, atom.kind, *args)


@lru_cache(maxsize=10_000)
def derivative(term: Quotient, name: str) -> Quotient:
    """The derivative, wherever `conditions(term, name, smooth=True)` hold."""
    moving = [atom for atom in term.atoms if name in atom.variables]
    return sum((term.partial(atom) * _chain(atom, name) for atom in moving), ZERO)


def _chain(atom: Atom, name: str) -> Quotient:
    if atom.kind == "variable":
        return ONE
    if atom.kind in ("root", "abs"):
        outer = atom.term / atom.args[0] / atom.index
    elif atom.kind in FUNCTIONS and (slope := FUNCTIONS[atom.kind].derivative):
        outer = slope(partial(call, Region()), atom.argument, atom.term) / atom.index
    else:
        raise Rejected(f"{atom.kind} cannot be differentiated at the ends of its domain")
    return outer * derivative(atom.args[0], name)


def within(u: Quotient, sort: Sort, *, inside: bool = False) -> Iterator[Fact]:
    """What puts a term in a range, or strictly `inside` it."""
    if sort.low > -inf:
        yield Fact(u - int(sort.low), ">" if sort.above_low or inside else ">=")
    if sort.high < inf:
        yield Fact(int(sort.high) - u, ">" if sort.below_high or inside else ">=")


def conditions(term: Quotient, name: str, *, smooth: bool) -> Iterator[Fact]:
    """What makes the parts that depend on a variable defined and continuous, or even smooth."""
    moving = [atom for atom in term.all_atoms if name in atom.variables]
    for atom in moving:
        if atom.kind == "root":
            yield Fact(atom.args[0], ">" if smooth else ">=")
        elif atom.kind == "abs":
            yield from [Fact(atom.args[0], "!=")] if smooth else []
        elif atom.kind in FUNCTIONS and FUNCTIONS[atom.kind].derivative:
            (domain,) = FUNCTIONS[atom.kind].parameters.values()
            yield from within(atom.argument, domain, inside=smooth)
        elif atom.kind != "variable":
            raise Rejected(f"{atom.kind} may not be continuous at the ends of its domain")
    for u in (term, *(u for atom in moving for u in atom.args)):
        yield from (Fact(f, "!=") for f, _ in u.denominator.factors[1] if name in f.variables)


def prime_factors(constant: fmpq) -> Iterator[tuple[fmpz, int]]:
    """Factors of |constant|; a large one may be composite."""
    for part, sign in ((abs(constant.p), 1), (constant.q, -1)):
        if part.bit_length() > 200:
            yield part, sign
        else:
            yield from ((prime, sign * int(k)) for prime, k in part.factor_smooth(12, 0))


def _refuse(u: Quotient, relation: str, function: str) -> None:
    if u.rational is not None and not Region().shows(Fact(u, relation)):
        raise Meaningless(f"{function} of {u.rational} is undefined")
