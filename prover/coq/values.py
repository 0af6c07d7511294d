"""What the proofs of signs know of a function's value: its range, and how it is ordered."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.prover.coq.scripts import Known, term
from pacmargin.prover.coq.syntax import ONE, ZERO, Expr, Sign

if TYPE_CHECKING:
    from pacmargin.prover.coq.signs import Signs

_FOLLOWS = {
    ">": "follows_pos",
    ">=": "follows_nonneg",
    "==": "follows_zero",
    "!=": "follows_nonzero",
}


class _Lemma(NamedTuple):
    """A lemma, applied to its terms, and the signs that it must then be given."""

    name: str
    needs: tuple[Sign, ...] = ()
    after: str = "{}"

    def proof(self, signs: "Signs") -> str:
        proofs = [signs.prove_expr(need.expr, need.relation).proof for need in self.needs]
        return self.after.format(term(self.name, *proofs))


class _Link(NamedTuple):
    """`difference` has the sign of `gap`."""

    difference: Expr
    gap: Expr
    lemma: _Lemma


def ranges(signs: "Signs", x: Atom) -> Iterator[tuple[Fact, Callable[[], Known]]]:
    """What holds of the function everywhere, each fact with the way to its proof."""
    for sign, lemma in _ranges(signs, x):
        yield (
            Fact(signs.unknowns.read(sign.expr), sign.relation),
            partial(_known, signs, sign, lemma),
        )


def orders(
    signs: "Signs", x: Atom, others: Iterable[Atom]
) -> Iterator[tuple[Fact, Callable[[], Known]]]:
    """How the value compares with others of the same function, where their arguments do."""
    read = signs.unknowns.read

    def followed(link: _Link, relation: str) -> Known:
        gap = signs.prove_expr(link.gap, relation).proof
        lemma = _Lemma(f"{_FOLLOWS[relation]} {link.lemma.proof(signs)} {gap}")
        return _known(signs, Sign(link.difference, relation), lemma)

    for link in _links(signs, x, others):
        flipped = link.lemma._replace(after="(follows_opp {})")
        ways = link, _Link(-link.difference, -link.gap, flipped)
        way = next((way for way in ways if signs.advice(read(way.gap), ">=")), link)
        relations = (">", "==", ">=", "!=")
        if relation := next((r for r in relations if signs.advice(read(way.gap), r)), None):
            yield Fact(read(way.difference), relation), partial(followed, way, relation)


def _known(signs: "Signs", sign: Sign, lemma: _Lemma) -> Known:
    return Known(sign.expr, sign.relation, signs.block.exact(sign, lemma.proof(signs)))


def turning_points(signs: "Signs", x: Atom, others: Iterable[Atom]) -> list[Quotient]:
    """Terms whose signs would say more of the unknown."""
    return [signs.unknowns.read(link.gap) for link in _links(signs, x, others)]


def _ranges(signs: "Signs", x: Atom) -> Iterator[tuple[Sign, _Lemma]]:
    v = signs.unknowns.expr(x)
    match v.shape:
        case ("PI",):
            yield Sign(v, ">"), _Lemma("PI_RGT_0")
        case "exp", u:
            yield Sign(v, ">"), _Lemma(f"exp_pos {u}")
        case "Phibar", u:
            yield Sign(v, ">"), _Lemma(f"Phibar_range {u}", after="(proj1 {})")
            yield Sign(1 - v, ">"), _Lemma(f"Phibar_range {u}", after="(proj2 {})")
        case "root", u:
            yield Sign(v, ">="), _Lemma(f"root_nonneg {v.index - 1} {u}")
            yield Sign(v**v.index - u, "=="), _Lemma(f"root_power {v.index - 1}", (Sign(u, ">="),))
        case "Rabs", u:
            yield Sign(v, ">="), _Lemma(f"Rabs_pos {u}")
            for name, signed in (("abs_of_nonneg", u), ("abs_of_nonpos", -u)):
                if signs.advice(signs.unknowns.read(signed), ">="):
                    lemma = _Lemma(name, (Sign(signed, ">="),), "(proj1 eq_gap {})")
                    yield Sign(v - signed, "=="), lemma
            yield Sign(v**2 - u**2, "=="), _Lemma(f"abs_square {u}")
        case "power", base, exponent:
            yield Sign(v, ">="), _Lemma(f"power_nonneg {base} {exponent}")
        case "kl_inv", q, c:
            needs = tuple(Sign(u, ">=") for u in (q, 1 - q, c))
            yield Sign(v - q, ">="), _Lemma("kl_inv_range", needs, "(proj1 {})")
            yield Sign(1 - v, ">="), _Lemma("kl_inv_range", needs, "(proj2 {})")


def _links(signs: "Signs", x: Atom, others: Iterable[Atom]) -> Iterator[_Link]:
    v = signs.unknowns.expr(x)
    kin = [w for w in map(signs.unknowns.expr, others) if w.op == v.op and w != v]
    kin = kin if v.variables else []
    match v.shape:
        case "exp", u:
            yield _Link(v - 1, u - ZERO, _Lemma(f"exp_sign {u}"))
            for w in kin:
                yield _Link(v - w, u - w.args[0], _Lemma(f"exp_order {u} {w.args[0]}"))
        case "ln", u:
            yield _Link(v - ZERO, u - 1, _Lemma("ln_sign", (Sign(u, ">"),)))
            for w in kin:
                needs = Sign(u, ">"), Sign(w.args[0], ">")
                yield _Link(v - w, u - w.args[0], _Lemma("ln_order", needs))
        case "Phibar", u:
            yield _Link(v - ONE / 2, ZERO - u, _Lemma(f"Phibar_sign {u}"))
            for w in kin:
                yield _Link(v - w, w.args[0] - u, _Lemma(f"Phibar_order {u} {w.args[0]}"))
        case "root", u:
            yield _Link(v - ZERO, u - ZERO, _Lemma(f"root_sign {v.index - 1}", (Sign(u, ">="),)))
            for w in (w for w in kin if w.index == v.index):
                needs = Sign(u, ">="), Sign(w.args[0], ">=")
                yield _Link(v - w, u - w.args[0], _Lemma(f"root_order {v.index - 1}", needs))
