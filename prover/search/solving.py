"""Guesses at the zeros of a term in closed form. Nothing here needs to be right."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected

_ANGLES = [fn.PI * k / 12 for k in (0, 6, 12, -6, 3, -12, -3, 2, 4, 18, 24, -18, 8, 9, 10, -2, -4)]


@lru_cache(maxsize=5_000)
def zeros(region: Region, term: Quotient, name: str) -> tuple[Quotient, ...]:
    """Values of the variable, in terms of the others, at which a factor may be 0."""
    found: list[Quotient] = []
    if len(term.top) > 150 or term.top.total_degree() > 30:
        return ()
    for factor, power in term.factors[1]:
        if power > 0 and name in factor.variables:
            with suppress(Rejected):
                found += _factor_zeros(region, factor, name)
    return tuple(dict.fromkeys(found))


def _factor_zeros(region: Region, factor: Quotient, name: str) -> Iterator[Quotient]:
    moving = [atom for atom in factor.atoms if name in atom.variables]
    if len(moving) == 1:
        for value in _polynomial_zeros(region, factor, moving[0]):
            with suppress(Rejected):
                yield from _preimages(region, moving[0], value, name)
    elif all(atom.kind == "log" for atom in moving):
        ratios = [factor.partial(atom) / factor.partial(moving[0]) for atom in moving]
        if all(ratio.rational is not None for ratio in ratios):
            product = fn.exp(region, factor / factor.partial(moving[0]))
            if all(a.kind == "variable" for a in product.atoms if name in a.variables):
                yield from zeros(region, product - 1, name)
    elif moving[0].kind == "root" and moving[0].index == 2:
        parts = factor.coefficients(moving[0])
        rest = parts.get(0, fn.ZERO)
        yield from zeros(region, parts[1] ** 2 * moving[0].args[0] - rest**2, name)


def _polynomial_zeros(region: Region, factor: Quotient, atom: Atom) -> Iterator[Quotient]:
    parts = factor.coefficients(atom)
    degree = max(parts)
    a, b, c = parts[degree], parts.get(1, fn.ZERO), parts.get(0, fn.ZERO)
    if degree == 1:
        yield -c / a
    elif degree == 2:
        root = fn.root(region, b**2 - 4 * a * c, 2)
        yield from ((root - b) / (2 * a), (-root - b) / (2 * a))
    elif set(parts) == {0, degree} and degree <= fn.SMALL:
        side = region.weak_sign(-c / a) or 1
        root = fn.root(region, -side * c / a, degree)
        yield from (root, -root)


def _preimages(region: Region, atom: Atom, value: Quotient, name: str) -> Iterator[Quotient]:
    if atom.kind == "variable":
        yield value
    elif atom.kind == "log":
        yield from zeros(region, atom.args[0] - fn.exp(region, value), name)
    elif atom.kind == "exp" and region.weak_sign(value) >= 0:
        yield from zeros(region, atom.args[0] - atom.index * fn.log(region, value), name)
    elif atom.kind == "root" and region.weak_sign(value) >= 0:
        yield from zeros(region, atom.args[0] - value**atom.index, name)
    elif atom.kind == "abs":
        yield from zeros(region, atom.args[0] ** 2 - value**2, name)
    elif atom.kind in ("sin", "cos") and not value.variables:
        for angle in (u for u in _ANGLES if fn.call(region, atom.kind, u) == value):
            yield from zeros(region, atom.args[0] - angle, name)
    elif atom.kind == "atan" and not value.variables:
        slope = fn.call(region, "sin", value) / fn.call(region, "cos", value)
        yield from zeros(region, atom.args[0] - slope, name)
    elif atom.kind == "rgamma" and value.is_zero:
        yield from (x for pole in range(4) for x in zeros(region, atom.args[0] + pole, name))
    elif atom.kind == "Phibar" and value == fn.ONE / 2:
        yield from zeros(region, atom.args[0], name)


def special_values(region: Region, term: Quotient, name: str) -> list[Quotient]:
    """Values of the variable at which functions take simple or equal values."""
    atoms = [atom for atom in term.all_atoms if atom.args and atom.variables]
    equations = [atom.args[0] - int(atom.kind in ("log", "root")) for atom in atoms]
    equations += [a.args[0] - u for a in atoms if a.kind in ("sin", "cos") for u in _ANGLES[1:7]]
    equations += [
        first.args[0] - second.args[0]
        for i, first in enumerate(atoms)
        for second in atoms[:i]
        if first.kind == second.kind
    ]
    values = [fn.ZERO, fn.ONE, fn.ONE / 2, -fn.ONE, 2 * fn.ONE, fn.ONE / 4]
    for other in term.all_atoms:
        if other.name not in ("", name):
            values += [other.term, -other.term, 1 - other.term, other.term**-1]
    values += [value for equation in equations[:20] for value in zeros(region, equation, name)]
    return list(dict.fromkeys(values))


def symmetric_values(region: Region, bend: Quotient, name: str) -> list[Quotient]:
    """Where a second derivative is extreme, and the mirror images of 0 in those points.

    A term that touches 0 twice is often symmetric about such a point.
    """
    centres = zeros(region, fn.derivative(bend, name), name) if len(bend.top) < 60 else ()
    return [*centres, *(2 * centre for centre in centres)]
