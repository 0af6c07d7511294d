"""Quotients of polynomials, with rational coefficients, in variables and function values.

A term is kept in lowest terms, so an identity of rational functions is a difference that is zero.
Every operation has one contract: where its inputs are defined, so is its result, with that value.
"""

import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from math import comb, gcd, lcm, prod
from typing import Any, ClassVar, TypeAlias
from weakref import WeakValueDictionary

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz

from pacmargin.kernel.errors import Meaningless, Rejected

MAX_DEGREE = 2_000
MAX_MONOMIALS = 200_000
_lock = threading.RLock()


class Atom:
    """A variable, pi, or a function's value. `index` is the k of u**(1/k) and of exp(u/k).

    A "sum" adds its `body` as "$0" runs from the first argument to the second, with "$1", "$2", …
    standing for the others. It is defined where the ends are integers and each term is defined.
    Equal atoms are one object, which makes them quick to compare.
    """

    kind: str
    args: tuple["Quotient", ...]
    body: "Quotient | None"
    index: int
    name: str
    family: str
    depth: int
    variables: frozenset[str]
    _living: ClassVar[WeakValueDictionary[tuple[str, int], "Atom"]] = WeakValueDictionary()

    def __new__(
        cls,
        kind: str,
        *args: "Quotient",
        index: int = 1,
        name: str = "",
        body: "Quotient | None" = None,
    ) -> "Atom":
        family = f"{kind}:{name}" if name else f"{kind}({','.join(u.key for u in args)})"
        family += f"{{{body.key}}}" if body else ""
        if known := cls._living.get((family, index)):
            return known
        self = super().__new__(cls)
        self.kind, self.args, self.index, self.name, self.family = kind, args, index, name, family
        self.body = body
        self.depth = max((a.depth + 1 for u in args for a in u.atoms), default=len(args))
        self.variables = frozenset([name] if name else []).union(*(u.variables for u in args))
        with _lock:
            return cls._living.setdefault((family, index), self)

    @cached_property
    def key(self) -> str:
        return f"{self.family}#{self.index}"

    @cached_property
    def argument(self) -> "Quotient":
        """What a primitive of one number is applied to."""
        return self.args[0] / self.index

    @cached_property
    def term(self) -> "Quotient":
        return Quotient((self,), _ring(1).gen(0), _one(1))


class Quotient:
    """`top / bottom`, polynomials in `atoms`. Build terms by arithmetic, which normalises them."""

    def __init__(self, atoms: tuple[Atom, ...], top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.atoms, self.top, self.bottom = atoms, top, bottom
        self.rational: fmpq | None = None if atoms else top.leading_coefficient()

    @cached_property
    def key(self) -> str:
        return f"{self.top}|{self.bottom}[{';'.join(atom.key for atom in self.atoms)}]"

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(atom.variables for atom in self.atoms))

    @cached_property
    def all_atoms(self) -> tuple[Atom, ...]:
        """The atoms at every depth, inner ones first."""
        inner = {a for atom in self.atoms for u in atom.args for a in u.all_atoms}
        return tuple(sorted(inner.union(self.atoms), key=_order, reverse=True))

    @cached_property
    def numerator(self) -> "Quotient":
        return _normal(self.atoms, self.top, _one(len(self.atoms)))

    @cached_property
    def denominator(self) -> "Quotient":
        return _normal(self.atoms, self.bottom, _one(len(self.atoms)))

    @cached_property
    def divisor(self) -> "Quotient":
        """The denominator in this term's own atoms, not normalised: only for evaluating it."""
        return Quotient(self.atoms, self.bottom, _one(len(self.atoms)))

    @cached_property
    def monomials(self) -> list[tuple[fmpq, list[tuple[Atom, int]]]]:
        """The numerator's coefficients, each with its atoms and their powers."""
        return [
            (c, [(atom, int(k)) for atom, k in zip(self.atoms, powers, strict=True) if k])
            for powers, c in self.top.terms()
        ]

    @cached_property
    def factors(self) -> tuple[fmpq, list[tuple["Quotient", int]]]:
        """A constant, and irreducible polynomials with their powers (negative if they divide)."""
        one = _one(len(self.atoms))
        (above, upper), (below, lower) = self.top.factor(), self.bottom.factor()
        found = [(_normal(self.atoms, p, one), int(k)) for p, k in upper]
        found += [(_normal(self.atoms, p, one), -int(k)) for p, k in lower]
        return above / below, sorted(found, key=lambda pair: pair[0].key)

    @property
    def is_zero(self) -> bool:
        return bool(self.top.is_zero())

    @property
    def atom(self) -> Atom | None:
        """The atom that this term is, if it is nothing more."""
        return self.atoms[0] if len(self.atoms) == 1 and self == self.atoms[0].term else None

    def coefficients(self, atom: Atom) -> dict[int, "Quotient"]:
        """The numerator as a polynomial in one atom: each power's coefficient."""
        if atom not in self.atoms:
            return {0: self.numerator}
        i, ring = self.atoms.index(atom), _ring(len(self.atoms))
        groups: dict[int, dict[tuple[int, ...], fmpq]] = {}
        for powers, c in self.top.terms():
            groups.setdefault(int(powers[i]), {})[(*powers[:i], 0, *powers[i + 1 :])] = c
        one = _one(len(self.atoms))
        return {k: _normal(self.atoms, ring.from_dict(part), one) for k, part in groups.items()}

    def partial(self, atom: Atom) -> "Quotient":
        """The derivative in one atom, with the others held fixed."""
        i, top, bottom = self.atoms.index(atom), self.top, self.bottom
        slope = top.derivative(i) * bottom - top * bottom.derivative(i)
        return _normal(self.atoms, slope, bottom**2)

    def map(self, image: Callable[[Atom], "Quotient"]) -> "Quotient":
        """The term with each of its outermost atoms replaced."""
        images = [image(atom) for atom in self.atoms]
        if all(new == atom.term for new, atom in zip(images, self.atoms, strict=True)):
            return self
        atoms = _merged(*images)
        parts = [new._over(atoms) for new in images]
        degrees = list(map(max, self.top.degrees(), self.bottom.degrees()))

        def cleared(polynomial: fmpq_mpoly) -> fmpq_mpoly:
            total = _ring(len(atoms)).constant(0)
            for powers, product in polynomial.terms():
                for (top, bottom), k, degree in zip(parts, powers, degrees, strict=True):
                    product = product * top**k * bottom ** (degree - k)
                total += product
            return total

        return _normal(atoms, cleared(self.top), cleared(self.bottom))

    def _over(self, atoms: tuple[Atom, ...]) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if atoms == self.atoms:
            return self.top, self.bottom
        ring = _ring(len(atoms))
        if self.rational is not None:
            return ring.constant(self.rational), _one(len(atoms))
        moves: Any = {i: atoms.index(atom) for i, atom in enumerate(self.atoms) if atom in atoms}
        return self.top.project_to_context(ring, moves), self.bottom.project_to_context(ring, moves)

    def _pair(self, other: "Quotient") -> tuple[Any, ...]:
        atoms = _merged(self, other)
        return atoms, *self._over(atoms), *other._over(atoms)

    def __add__(self, other: "QuotientLike") -> "Quotient":
        other = _as_quotient(other)
        if self.is_zero or other.is_zero:
            return other if self.is_zero else self
        atoms, a, b, c, d = self._pair(other)
        return _normal(atoms, a + c, b) if b == d else _normal(atoms, a * d + c * b, b * d)

    def __mul__(self, other: "QuotientLike") -> "Quotient":
        other = _as_quotient(other)
        for term, scale in ((self, other.rational), (other, self.rational)):
            if scale:  # the term stays in lowest terms
                return term if scale == 1 else Quotient(term.atoms, term.top * scale, term.bottom)
        atoms, a, b, c, d = self._pair(other)
        return _normal(atoms, a * c, b * d)

    def __truediv__(self, other: "QuotientLike") -> "Quotient":
        other = _as_quotient(other)
        if scale := other.rational:
            return Quotient(self.atoms, self.top / scale, self.bottom)
        atoms, a, b, c, d = self._pair(other)
        return _normal(atoms, a * d, b * c)

    def __pow__(self, power: int) -> "Quotient":
        if power == 1:
            return self
        if abs(power) > MAX_DEGREE and self.atoms:
            raise Rejected(f"a power is over the prover's limit of {MAX_DEGREE:,}")
        for part in (self.top, self.bottom) if abs(power) > 2 else ():
            dense = prod(int(degree) * abs(power) + 1 for degree in part.degrees())
            if min(dense, comb(len(part) + abs(power) - 1, abs(power))) > MAX_MONOMIALS:
                raise Rejected(f"a power has over {MAX_MONOMIALS:,} terms, the prover's limit")
        top, bottom = (self.top, self.bottom) if power >= 0 else (self.bottom, self.top)
        return _normal(self.atoms, top ** abs(power), bottom ** abs(power))

    def __neg__(self) -> "Quotient":
        return Quotient(self.atoms, -self.top, self.bottom)

    def __sub__(self, other: "QuotientLike") -> "Quotient":
        return self + -other

    def __rsub__(self, other: "QuotientLike") -> "Quotient":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quotient) and self.key == other.key


QuotientLike: TypeAlias = Quotient | int | fmpz | fmpq


def number(value: int | fmpz | fmpq) -> Quotient:
    return Quotient((), _ring(0).constant(value), _one(0))


def _as_quotient(value: QuotientLike) -> Quotient:
    return value if isinstance(value, Quotient) else number(value)


def variable(name: str) -> Quotient:
    return Atom("variable", name=name).term


def places(*values: Any) -> dict[Atom, Any]:
    """The values of a sum's index and further arguments, by the variables of its body."""
    return {Atom("variable", name=f"${i}"): value for i, value in enumerate(values)}


@lru_cache(maxsize=256)
def _ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("g", size), "lex")


@lru_cache(maxsize=256)
def _one(size: int) -> fmpq_mpoly:
    return _ring(size).constant(1)


def _order(atom: Atom) -> tuple[int, str]:
    return -atom.depth, atom.key


def _merged(*terms: Quotient) -> tuple[Atom, ...]:
    return tuple(sorted({atom for term in terms for atom in term.atoms}, key=_order))


def _normal(atoms: tuple[Atom, ...], top: fmpq_mpoly, bottom: fmpq_mpoly) -> Quotient:
    if bottom.is_zero():
        raise Meaningless("division by zero")
    if not bottom.is_one():
        common = top.gcd(bottom)
        common *= bottom.leading_coefficient()
        top, bottom = top / common, bottom / common
    term = Quotient(atoms, top, bottom)
    degrees = zip(atoms, top.degrees(), bottom.degrees(), strict=True)
    used = tuple(atom for atom, above, below in degrees if above > 0 or below > 0)
    term = term if used == atoms else Quotient(used, *term._over(used))
    simpler = (_reindexed(term, i) for i, atom in enumerate(used) if atom.index > 1)
    return next(filter(None, simpler), term)


def _reindexed(term: Quotient, i: int) -> Quotient | None:
    """A simpler form of a term whose i-th atom is a root or a fractional power of exp."""
    atom, parts = term.atoms[i], (term.top, term.bottom)
    powers = {int(monomial[i]) for part in parts for monomial in part.monoms()}
    if atom.kind == "root" and max(powers) >= atom.index:
        return _reduced(term, i, term.top) / _reduced(term, i, term.bottom)
    is_surd = atom.kind == "root" and atom.index == 2 and not atom.args[0].atoms
    if is_surd and term.bottom.term_content().degrees()[i]:
        root = _ring(len(term.atoms)).gen(i)
        return _reduced(term, i, term.top * root) / _reduced(term, i, term.bottom * root)
    kin = [other for other in term.atoms if other.family == atom.family]
    if len(kin) > 1:
        index = lcm(*(other.index for other in kin))
        finest, gen = Atom(atom.kind, *atom.args, index=index), _ring(1).gen(0)
        # Built directly: normalising such a power would turn it back into the coarser atom.
        powers_of = {a: Quotient((finest,), gen ** (index // a.index), _one(1)) for a in kin}
        return term.map(lambda a: powers_of.get(a, a.term))
    step = gcd(atom.index, *powers)
    if step > 1:
        steps = [step if other == atom else 1 for other in term.atoms]
        coarser = Atom(atom.kind, *atom.args, index=atom.index // step).term
        deflated = Quotient(term.atoms, *(part.deflate(steps) for part in parts))
        return deflated.map(lambda a: coarser if a == atom else a.term)
    return None


def _reduced(term: Quotient, i: int, polynomial: fmpq_mpoly) -> Quotient:
    """A polynomial in the term's atoms, with the k-th power of the i-th, u**(1/k), written as u."""
    root, ring = term.atoms[i], _ring(len(term.atoms))
    total, weight = number(0), number(1)
    while not polynomial.is_zero():
        polynomial, low = divmod(polynomial, ring.gen(i) ** root.index)
        total += weight * _normal(term.atoms, low, _one(len(term.atoms)))
        weight *= root.args[0]
    return total
