"""Proves that a constant is positive, by Coq's interval arithmetic.

Arb works out first what precision that takes. A function that Coq's `interval` does not know is
given a proved enclosure, and then stands in the formula as a variable.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from flint import arb

from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.prover.coq.functions import KERNEL_NAMES, exp, kl_formula, ln
from pacmargin.prover.coq.scripts import Block, Known, Stuck, term
from pacmargin.prover.coq.syntax import ONE, Expr, Sign, literal

PRECISIONS = (24, 40, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096, 8192, 16384, 36000)
SPARE_BITS = 12
# What Coq's `interval` knows.
NATIVE = ("number", "variable", "+", "-", "*", "/", "neg", "^", "PI", "exp", "ln", "sqrt", "Rabs")


class Enclosed(NamedTuple):
    """A ball around a constant, and the step that puts the constant between its ends."""

    ball: arb
    proof: str


Given = Mapping[Expr, Enclosed]


def sign(expr: Expr, given: Given) -> int:
    """1 or -1, or 0 if no precision tells the constant from 0."""
    return _sign_and_precision(expr, given)[0]


def _sign_and_precision(expr: Expr, given: Given) -> tuple[int, int]:
    for bits in PRECISIONS:
        value = ball(expr, given, bits)
        if value > 0 or value < 0:
            return 1 if value > 0 else -1, bits
    return 0, 0


def positive(block: Block, expr: Expr, given: Given) -> Known:
    needed = _sign_and_precision(expr, given)[1]
    for bits in (bits for bits in PRECISIONS if needed <= bits <= 4 * needed):
        enclosed = enclosures(block, expr, given, bits + SPARE_BITS)
        if ball(expr, enclosed, bits) > 0:
            return Known(expr, ">", _computed(block, Sign(expr, ">"), enclosed, bits))
    raise Stuck(f"interval arithmetic does not show that {Sign(expr, '>')}")


def _computed(block: Block, statement: object, enclosed: Given, bits: int, first: str = "") -> str:
    # Up to 53 bits Coq computes in machine floats, which is far quicker.
    precision = 53 if bits + SPARE_BITS <= 53 else bits + 2 * SPARE_BITS
    tactic = f"{first}interval with (i_prec {max(precision, 54 * _is_extreme(statement))})"
    return block.by(statement, tactic, *(each.proof for each in enclosed.values()))


def _is_extreme(statement: object) -> bool:
    """Whether a part of it may be beyond the range of machine floats."""
    return any(word in str(statement) for word in ("exp", "Phibar", "^", "powerRZ")) or (
        len(str(statement)) > 200
    )


def ball(expr: Expr, given: Given, bits: int) -> arb:
    with working_precision(bits):
        return _ball(expr, {part: each.ball for part, each in given.items()})


def _ball(expr: Expr, known: dict[Expr, arb]) -> arb:
    if expr not in known:
        known[expr] = _operation(expr, *(_ball(part, known) for part in expr.args))
    return known[expr]


def _operation(expr: Expr, *args: arb) -> arb:
    match expr.op, *args:
        case ("number",):
            return +arb(expr.index)
        case "neg", a:
            return -a
        case "^", a:
            return a**expr.index
        case "+" | "-", a, b:
            return a + b if expr.op == "+" else a - b
        case "*" | "/", a, b:
            return a * b if expr.op == "*" else a / b
        case "powerRZ", a, b:
            return a**b
        case "root", a:
            return a.root(expr.index)
    if expr.op not in KERNEL_NAMES or expr.op not in (*NATIVE, *_ENCLOSERS):
        return arb.nan()
    return values_of(KERNEL_NAMES[expr.op], args)


def values_of(name: str, arguments: tuple[arb, ...]) -> arb:
    from pacmargin.kernel.algebra.enclosures import _inside_domain

    return _inside_domain(FUNCTIONS[name], arguments)


def foreign(expr: Expr) -> Iterator[Expr]:
    """The outermost parts that Coq's `interval` does not know."""
    if expr.head not in NATIVE and expr.op != "powerRZ":
        yield expr
    else:
        for part in expr.args:
            yield from foreign(part)


def enclosures(block: Block, expr: Expr, given: Given, bits: int) -> dict[Expr, Enclosed]:
    """An enclosure of each constant in the expression that needs one."""
    found = {}
    for part in dict.fromkeys(foreign(expr)):
        if part in given:
            found[part] = given[part]
        elif part.variables:
            for argument in part.args:
                found |= enclosures(block, argument, given, bits)
        elif part.op in _ENCLOSERS:
            found[part] = _ENCLOSERS[part.op](block, part, given, bits)
        else:
            raise Stuck(f"Coq's interval arithmetic does not know {part.op}")
    return found


def between(expr: Expr, value: arb) -> str:
    low, high = ends(value)
    return f"{low.text} <= {expr.text} <= {high.text}"


def ends(value: arb) -> tuple[Expr, Expr]:
    with working_precision(max(value.bits(), value.rel_accuracy_bits() % 10**6, 30) + 40):
        return _dyadic(value.lower()), _dyadic(value.upper())


def _dyadic(point: arb) -> Expr:
    mantissa, exponent = map(int, point.man_exp())
    if abs(exponent) <= 200:
        return literal(mantissa << exponent) if exponent >= 0 else literal(mantissa) / 2**-exponent
    return literal(mantissa) * Expr("powerRZ", literal(2), literal(exponent))


def padded(value: arb, bits: int) -> arb:
    """A ball with room for Coq's own rounding."""
    if not value.is_finite():
        raise Stuck("a constant has no enclosure")
    with working_precision(bits + 8):
        return +value + arb(0, 4 * value.rad() + value.abs_upper() * arb(2) ** -bits)


def tail_expansion(u: Expr, size: arb, bits: int, name: str) -> tuple[str, int]:
    """A tactic that writes Phibar(u) out to so many bits, and the bits that the sum then loses."""
    low, high = float(size.abs_lower()), float(size.abs_upper())
    if low * low / 2 > (bits + 4) * math.log(2):
        order, error = 0, 0.0
        while error > -bits * math.log(2):
            order, error = order + 1, error + math.log(2 * order + 1) - 2 * math.log(low)
        lemma = "Phibar_asymptotic" if size > 0 else "Phibar_asymptotic_opp"
        expansion = f"{lemma} {order} {u} ltac:(interval with (i_prec 60))"
        lost = 2 * math.ceil(math.log2(min(high, 1e300)))
    else:
        lost = math.ceil(high * high / 2 / math.log(2) + math.log2(2 + 3 * high))
        order, error = 0, math.log(high + 1e-300)
        while error > -(bits + lost) * math.log(2):
            order, error = order + 1, error + 2 * math.log(high + 1e-300) - math.log(2 * order + 1)
        expansion = f"Phibar_convergent {order} {u}"
    return f"destruct ({expansion}) as ({name} & ? & ->). ", lost


def _tail(block: Block, expr: Expr, given: Given, bits: int) -> Enclosed:
    (u,) = expr.args
    expansion, lost = tail_expansion(u, ball(u, given, bits + 30), bits + 4, "r")
    inner = enclosures(block, u, given, bits + 2 * lost + SPARE_BITS)
    value = padded(ball(expr, inner, bits + lost + SPARE_BITS), bits)
    first = f"{expansion}write_out. "
    return Enclosed(value, _computed(block, between(expr, value), inner, bits + lost, first))


def _root(block: Block, expr: Expr, given: Given, bits: int) -> Enclosed:
    (u,) = expr.args
    inner = enclosures(block, u, given, bits + SPARE_BITS)
    formula = exp(ONE / expr.index * ln(u))
    value = padded(ball(formula, inner, bits), bits)
    equal = term("exp_of_root", expr.index - 1, positive(block, u, given).proof)
    bounds = _computed(block, between(formula, value), inner, bits)
    proof = term(f"eq_ind _ (fun x => {between(Expr('variable', name='x'), value)})", bounds, "_")
    return Enclosed(value, block.exact(between(expr, value), f"({proof} {equal})"))


def _kl_inverse(block: Block, expr: Expr, given: Given, bits: int) -> Enclosed:
    """Each end is checked through kl, which increases."""
    q, c = expr.args
    fine = 2 * bits + 2 * SPARE_BITS
    inner = enclosures(block, q + c, given, fine)
    centre = ball(expr, inner, fine)

    def holds(gap: Expr) -> bool:
        return bool(ball(gap, inner, fine) > 0)

    def proof(gap: Expr, relation: str = ">=") -> str:
        strict = _computed(block, Sign(gap, ">"), inner, fine)
        return Known(gap, ">", strict).weakened(relation).proof

    def through_kl(lemma: str, p: Expr, gap: Expr) -> str:
        return term(lemma, q, c, p, proof(q), proof(p - q), proof(1 - p, ">"), proof(c), proof(gap))

    for coarse in range(bits, 8, -2):
        value = padded(centre, coarse)
        low, high = ends(value)
        above, below = c - kl_formula(q, low), kl_formula(q, high) - c
        if (holds(q - low) or holds(above)) and (holds(high - 1) or holds(below)):
            break
    else:
        raise Stuck("interval arithmetic does not enclose kl_inv")
    whole = term("kl_inv_range", proof(q), proof(1 - q), proof(c))
    if holds(q - low):
        lower = term("below_by_gaps", proof(q - low), f"(proj1 {whole})")
    else:
        lower = through_kl("kl_inv_at_least", low, above)
    if holds(high - 1):
        upper = term("below_by_gaps", f"(proj2 {whole})", proof(high - 1))
    else:
        upper = through_kl("kl_inv_at_most", high, below)
    return Enclosed(value, block.exact(between(expr, value), term("conj", lower, upper)))


_ENCLOSERS = {"Phibar": _tail, "root": _root, "kl_inv": _kl_inverse}
