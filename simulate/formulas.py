"""A formula of a claim on many trials at once: whether it holds, and how close it comes to failing.

Intervals say whether it holds. Plain floats only give its *share*: what a comparison uses over what
it allows, so that above 1 it fails. A share of NaN is undefined.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from pacmargin.kernel.balls.numbers import Imprecise, Number, Undefined, ends
from pacmargin.kernel.claims import D, S
from pacmargin.kernel.logic.forms import lies_in
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.sorts import SHARE
from pacmargin.kernel.terms import Term, call, joined, number, operands, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.intervals import REWRITTEN, TINY, Interval, as_float, enclosed
from pacmargin.simulate.checks import Array
from pacmargin.simulate.events import Event, set_apart
from pacmargin.simulate.exact import evaluator
from pacmargin.simulate.grids import Grid
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.reading.parts import is_empirical, rewritten

MAX_SHARE = 1e9  # stands for an allowance that is zero or negative
_LEAST, _MOST = number(TINY), 1 - number(1e-15)


class Formula:
    def __init__(self, term: Term, event: Event, grid: Grid) -> None:
        self.term, self.statistics = term, event.statistics_in(term)
        term = rewritten(term, _without_exp)
        self._share = _share(term, event)
        both = (rewritten(x, partial(_off_the_ends, event)) for x in (term, self._share))
        # What no trial changes is computed once.
        (self._quick_term, self._quick_share), parts = set_apart(event.statistics, *both)
        known = {name: grid.known(part) for name, part in parts.items()}
        self._floats = {**grid.floats, **{name: x for name, (x, _) in known.items()}}
        self._intervals = {**grid.intervals, **{name: x for name, (_, x) in known.items()}}

    def truth(self, statistics: Mapping[str, Interval]) -> Interval:
        return enclosed(self._quick_term, {**self._intervals, **statistics})

    def shares(self, statistics: Mapping[str, Array]) -> Array:
        found = array_function(self._quick_share)(**self._floats, **statistics)
        return np.asarray(np.clip(found, 0, MAX_SHARE))

    def refined(self, share: float, numbers: Mapping[str, Number]) -> float:
        """The nearest to a share in floats, or to 1 if they gave none, that Arb allows."""
        share = share if share >= 0 else 1
        with suppress(Undefined, Imprecise):
            low, high = map(as_float, ends(evaluator(self._share)(numbers)))
            share = min(max(share, low), high)
        return float(np.clip(share, 0, MAX_SHARE))


def _without_exp(part: Term) -> Term | None:
    """Two exponentials, which may overflow, compare as their exponents do."""
    if part.op not in RELATIONS or any(x.op != "exp" for x in part.args):
        return None
    return rewritten(call(part.op, *(x.args[0] for x in part.args)), _without_exp)


def _off_the_ends(event: Event, part: Term) -> Term | None:
    """Keeps p from 0 and 1 in kl(q, p), where the rounding of q alone would make it infinite.

    If q is the sample's form of the mean p, it is as near to those ends, or it would not be drawn.
    """
    if not part.args or part.name not in ("kl", "kl_plus"):
        return None
    q, p = (event.statistics.get(x.name, x) if x.op == "variable" else x for x in part.args[-2:])
    inside = call("min", call("max", part.args[-1], _LEAST), _MOST)
    return Term(part.op, (*part.args[:-1], inside), part.label) if _are_paired(q, p) else None


def _are_paired(q: Term, p: Term) -> bool:
    if not (q.op == p.op == "mean" and lies_in(p, SHARE)):
        return False
    (law, function), (true_law, true_function) = q.args, p.args
    if law is true_law:  # over classifiers
        return _are_paired(function.args[1], true_function(function.args[0]))
    is_sample = law is S or (law.op in ("head", "tail") and law.args[0] is S)
    return is_sample and true_law is D and function is true_function


def _share(term: Term, event: Event, *, is_denied: bool = False) -> Term:
    """The largest share of comparisons that must all hold, and the least if one must."""
    if sides := low_and_high(term):
        return _ratio(*_balanced(*sides[:: -1 if is_denied else 1]), event)
    if term.op in REWRITTEN:
        return _share(REWRITTEN[term.op](*term.args), event, is_denied=is_denied)
    parts = [_share(x, event, is_denied=is_denied != (term.op == "not")) for x in term.args]
    if (term.op == "and") != is_denied:
        return joined("max", parts or [number(0)])
    return joined("min", parts or [number(int(MAX_SHARE))])


def _ratio(used: Term, allowed: Term, event: Event) -> Term:
    """In "risk ≤ bound", what is allowed is the risk's excess over the training loss."""
    left = [event.statistics[x] for x in event.statistics_in(used)]
    bases = [x for x in event.statistics_in(allowed) if is_empirical(event.statistics[x])]
    if len(bases) == 1 and any(D in x.free for x in left) and not any(map(is_empirical, left)):
        used, allowed = used - variable(bases[0]), allowed - variable(bases[0])
    return call("if", allowed > 0, used / allowed, call("if", used > allowed, int(MAX_SHARE), 0))


def _balanced(low: Term, high: Term) -> tuple[Term, Term]:
    """The same comparison, in a form whose share says how close it is."""
    terms = [list(_summands(low)), list(_summands(high))]
    if all(any(sign > 0 for sign, _ in side) for side in terms):
        return low, high
    difference = [*terms[0], *((-sign, x) for sign, x in terms[1])]
    low, high = (
        joined("add", [x for sign, x in difference if sign == side] or [number(0)])
        for side in (1, -1)
    )
    return low, high


def _summands(term: Term, sign: int = 1) -> Iterator[tuple[int, Term]]:
    first, *others = operands("mul", term)
    if term.op == "add":
        yield from (x for part in term.args for x in _summands(part, sign))
    elif first.op == "number" and first.label < 0:
        factors = others if first.label == -1 and others else [-first, *others]
        yield from _summands(joined("mul", factors), -sign)
    elif term is not number(0):
        yield sign, term
