"""What a rate means. `f == h + O(g)` says that |f − h| ≤ C·|g| on the whole domain, for some
constant C. With `<=` it says only that f − h ≤ C·|g|.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.errors import require
from pacmargin.kernel.inequalities import claims
from pacmargin.kernel.terms import Term, call, joined, operands, substitute, subterms, variable
from pacmargin.runtime.errors import InputError

# Each tends to ∞ with t, and the fastest come first.
GROWTHS: dict[str, Callable[[Term], Term]] = {
    "linear": lambda t: t,
    "root": lambda t: call("sqrt", t),
    "log": lambda t: call("log", t),
    "root of log": lambda t: call("sqrt", call("log", t)),
    "log log": lambda t: call("log", call("log", t)),
}


class Rate(NamedTuple):
    gap: Term
    size: Term
    two_sided: bool

    def inequality(self, constant: Term) -> Term:
        is_number = type(constant) is Term and constant.op == "number"
        require(is_number and constant.label > 0, "a constant is a positive number")
        most = constant * call("abs", self.size)
        above = self.gap <= most
        return call("and", -most <= self.gap, above) if self.two_sided else above


def has_rate(term: Term) -> bool:
    return any(part.op == "big_o" for part in subterms(term))


def rate_of(claim: Term) -> Rate | None:
    if not has_rate(claim):
        return None
    if claim.op in ("==", "<=", ">="):
        is_mirrored = claim.op == ">=" or (claim.op == "==" and has_rate(claim.args[0]))
        left, right = claim.args[::-1] if is_mirrored else claim.args
        *others, last = sorted(operands("add", right), key=has_rate)
        if last.op == "big_o" and not any(map(has_rate, (left, *others, *last.args))):
            gap = joined("add", [left, *(-x for x in others)])
            return Rate(gap, last.args[0], claim.op == "==")
    raise InputError(
        "O(...) may stand once in a claim, as in f == O(g), f == h + O(g) or f <= O(g)"
    )


class Path(NamedTuple):
    """Values of the variables, at which side·gap > scale·growth·|size| for all t ≥ `start`."""

    t: str
    values: Mapping[Term, Term]
    start: int
    side: int
    scale: Fraction
    growth: str

    @property
    def least_ratio(self) -> Term:
        growth = GROWTHS[self.growth](variable(self.t))
        return growth if self.scale == 1 else self.scale * growth

    def refutation(self, rate: Rate, where: Sequence[Term]) -> tuple[Term, list[Term]]:
        """A claim and its hypotheses. If it is a theorem, no constant will do for the rate."""
        is_side = self.side == 1 or (self.side == -1 and rate.two_sided)
        is_plain = type(self.start) is int and type(self.scale) in (int, Fraction)
        require(is_plain and is_side and self.scale > 0 and self.growth in GROWTHS, "it is no path")
        moved = [substitute(x, self.values) for h in where for x in operands("and", h)]
        whole, t = [x for x in moved if x.op == "integer"], variable(self.t)
        given = [t >= self.start, call("integer", t)] if whole else [t >= self.start]
        gap, size = (substitute(part, self.values) for part in rate[:2])
        large = self.side * gap > self.least_ratio * call("abs", size)
        require(large.free.union(*(x.free for x in moved)) == {t}, "a variable has no value")
        for formula in whole:
            (goal,) = claims.read_claim(formula.args[0] > 0, given)[1]
            require(goal.region.shows(Fact(goal.term, "integer")), "the path leaves the integers")
        # A theorem is defined, so this makes what must be an integer defined too.
        kept = [x.args[0].equals(x.args[0]) if x in whole else x for x in moved]
        return joined("and", [large, *kept]), given
