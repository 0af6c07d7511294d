"""Enclosures of terms by Arb. The caller sets the working precision."""

from collections.abc import Callable
from typing import Any

from flint import arb, arb_series

from pacmargin.numerics import ball_kernels
from pacmargin.numerics.numbers import Imprecise, Undefined
from pacmargin.numerics.precision import working_precision
from pacmargin.prover.checker.terms import Atom, Term

PRECISIONS = (128, 512, 4096, 32768)

# The values of the variables, as balls or as Taylor series. Other atoms are added when computed.
Values = dict[Atom, Any]


def enclosure(term: Term, values: Values) -> Any:
    """Holds the term's value at each point of `values` where it is defined; it may be NaN."""
    top = _polynomial(term, values)
    return top if term.bottom.is_one() else top / _polynomial(term.divisor, values)


def constant_sign(term: Term) -> int | None:
    """The sign of a term without variables, or None if no precision tells it from 0."""
    if term.rational is not None:
        return int(term.rational > 0) - int(term.rational < 0)
    for bits in PRECISIONS:
        with working_precision(bits):
            ball = enclosure(term, {})
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
    return None


def _polynomial(term: Term, values: Values) -> Any:
    for atom in term.atoms:
        if atom not in values:
            values[atom] = _function(atom, *(enclosure(u, values) for u in atom.args))
    total = arb(0)
    for product, powers in term.monomials:
        for atom, k in powers:
            product = product * (values[atom] if k == 1 else _power(values[atom], k))
        total = total + product
    return total


def _power(base: Any, k: int) -> Any:
    # Arb's own power is NaN on a ball that contains 0.
    if k == 1 or (type(base) is arb and base != 0):
        return base**k if k > 1 else base
    half = _power(base, k // 2)
    return half * half * base if k % 2 else half * half


def _function(atom: Atom, u: Any = None, v: Any = None) -> Any:
    match atom.kind:
        case "pi":
            return arb.pi()
        case "exp":
            return (u / atom.index).exp()
        case "log":
            return u.log()
        case "Phibar" if isinstance(u, arb_series):
            return (u / arb(2).sqrt()).erfc() / 2
        case "Phibar":
            return arb(ball_kernels.Phibar(u)) if u.is_finite() else arb.nan()
        case "root" if isinstance(u, arb_series) or u > 0:
            return (u.log() / atom.index).exp()
        case "root" if u == 0:  # Arb's cube root of 0 is NaN
            return arb(0)
        case "root":
            return arb(0).union(u.abs_upper().root(atom.index))
    if isinstance(u, arb_series) or isinstance(v, arb_series):
        raise ValueError(f"{atom.kind} has no Taylor series")
    match atom.kind:
        case "abs":
            return abs(u)
        case "power" if u == 0 and (v > 0 or v == 0):
            return arb(0 if v > 0 else 1)
        case "power":
            return (v * u.log()).exp()
        case "kl" | "kl_inv":
            return _bernoulli(getattr(ball_kernels, atom.kind), u, v)
    raise KeyError(atom.name)


def _bernoulli(kernel: Callable[[arb, arb], Any], q: arb, other: arb) -> arb:
    inside = q.is_finite() and other.is_finite() and not (q < 0 or q > 1 or other < 0)
    if not inside or (kernel is ball_kernels.kl and other > 1):
        return arb.nan()
    try:
        value = arb(kernel(q, other))
    except (Imprecise, Undefined):
        return arb.nan()
    return value if value.is_finite() else arb.nan()
