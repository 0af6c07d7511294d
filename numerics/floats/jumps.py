"""The parts of a term at which its value may jump, so that a rounding matters."""

from functools import lru_cache
from itertools import chain

from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.terms import Term, call, indicator, number, unfolded

_JUMPING = {"floor", "integer", "clopper_pearson", "kl", *RELATIONS}


@lru_cache(maxsize=5_000)
def parts_that_jump(term: Term) -> tuple[Term, ...]:
    """Among them is a power whose exponent varies: it jumps where its base is not positive."""
    parts = [unfolded(term)] if term.op == "defined" else () if term.op == "lambda" else term.args
    jumps = term.op in _JUMPING or (term.op == "power" and term.args[1].op != "number")
    return tuple(dict.fromkeys(chain(*map(parts_that_jump, parts), [term] if jumps else [])))


def deciders(part: Term) -> tuple[Term, ...]:
    """The arguments whose rounding may put it on the wrong side of its jump."""
    return part.args[1:] if part.op == "power" else part.args[:2]


def side(part: Term) -> Term:
    """A whole number that changes at each of its jumps. A power has none."""
    if part.op == "clopper_pearson":  # minus its count of errors
        q, n, _ = part.args
        return call("floor", call("min", n / 2**50, number(1) / 2**10, n * q / 2) - n * q)
    if part.op == "kl":  # whether it is finite
        q, p = part.args
        return indicator(call("or", call("and", p > 0, p < 1), call("==", q, p)))
    return part if part.op == "floor" else indicator(part)


def at_jump(part: Term) -> Term:
    """A condition that holds at each of its jumps, for a part that has a slope elsewhere."""
    if part.op == "power":
        return call("and", *(call("==", x, 0) for x in part.args))
    if part.op == "kl":
        return call("integer", part.args[1])
    return call("==" if part.op in RELATIONS else "integer", *part.args)
