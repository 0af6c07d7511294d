"""What x → a among the hypotheses makes of a claim, and which hypotheses are on a bound variable.

Under x → a, the claims f → c, f ~ g and f = o(g) are limits, and any other holds eventually.
"""

from collections.abc import Sequence

from pacmargin.kernel.forms import binder
from pacmargin.kernel.primitives import FORMS
from pacmargin.kernel.sorts import REAL, function
from pacmargin.kernel.terms import INFINITY, Term, call, joined, operands, subterms, variable
from pacmargin.syntax.grammar.constants import says_nothing
from pacmargin.syntax.refusals import two_readings

# These stand in a term only while it is being read. x → a stands as →(x, a) == 0.
ARROWS = {sign: variable(sign, function(REAL, REAL, REAL)) for sign in "→↓↑~"}
LITTLE_O = variable("o", function(REAL, REAL))


def is_arrow(term: Term) -> bool:
    inner = term.args[0] if term.op == "==" else term
    return inner.op == "apply" and inner.args[0].name in "→↓↑" and inner.args[1].op == "variable"


def along(op: str, body: Term, arrow: Term, allowed: Sequence[Term] = ()) -> Term:
    """A limit, or the claim that the body holds eventually."""
    sign, x, end = arrow.args[0].args
    side = {"↓": [x > end], "↑": [x < end]}.get(sign.name, [])
    return binder(op, x, body, joined("and", [*side, *allowed]), end)


def approached(conclusions: list[Term], assumed: list[Term]) -> list[Term]:
    """With no arrow, a limit in the one variable n, or in one integer, is at ∞."""
    arrows, limits = list(filter(is_arrow, assumed)), [_as_limit(x) for x in conclusions]
    names = {x for claim in conclusions for x in claim.free if x.sort == REAL}
    counts = [x for x in names if x.name == "n" or call("integer", x) in assumed]
    if not arrows and any(limits) and len(counts) == 1:
        arrows = [ARROWS["→"](counts[0], INFINITY).equals(0)]
    seen = {x for claim in conclusions for x in subterms(claim)}
    if len(arrows) != 1 or arrows[0].args[0].args[1] not in seen:
        return [*conclusions, *arrows]
    found = [along("limit", body, arrows[0]).equals(value) for body, value in filter(None, limits)]
    others = [x for x, pair in zip(conclusions, limits, strict=True) if not pair]
    if any(arrows[0].args[0].args[1] in x.free for x in others):
        others = [along("eventually", joined("and", others), arrows[0])]
    return [*found, *others]


def _as_limit(claim: Term) -> tuple[Term, Term | int] | None:
    """A term and its limit."""
    if claim.op == "==" and claim.args[0].args[:1] in ((ARROWS["→"],), (ARROWS["~"],)):
        sign, left, right = claim.args[0].args
        return (left, right) if sign.name == "→" else (left / right, 1)
    if claim.op != "==" or LITTLE_O not in claim.free:
        return None
    gap, rest = sorted(claim.args, key=lambda side: LITTLE_O in side.free)
    while rest.op in ("add", "mul"):
        *others, inner = sorted(rest.args, key=lambda part: LITTLE_O in part.free)
        outer = joined(rest.op, others)
        gap, rest = gap - outer if rest.op == "add" else gap / outer, inner
    return (gap / rest.args[1], 0) if rest.args[:1] == (LITTLE_O,) else None


def with_ranges(claim: Term, assumed: Sequence[Term]) -> Term:
    """A hypothesis on a bound variable joins its range, as does that a sum ends at an integer."""
    if not any(map(has_range, subterms(claim))):
        return claim
    claim = Term(claim.op, tuple(with_ranges(x, assumed) for x in claim.args), claim.label)
    if not has_range(claim):
        return claim
    (x, body), allowed = claim.args[0].args, claim.args[1].args[1]
    ends = [end for part in subterms(body) if part.op == "sum" for end in part.args[:2]]
    joining = [h for h in assumed if x in h.free and not is_arrow(h)]
    for end in claim.args[2:]:
        if tied := {y.name for h in joining for y in h.free - end.free - {x}}:
            one, other = f"{min(tied)} as fixed", f"as moving with {x.name}"
            raise two_readings(one, other, "state no hypothesis that has both")
    given = [*operands("and", allowed), *joining]
    given += [call("integer", x)] if any(_counts(x, end) for end in ends) else []
    kept = [h for h in dict.fromkeys(given) if not says_nothing(h)]
    return binder(claim.op, x, body, joined("and", kept), *claim.args[2:])


def _counts(x: Term, end: Term) -> bool:
    """Whether a sum's end has the variable, other than rounded."""
    is_rounded = end.name in ("floor", "ceiling")
    return end is x or (not is_rounded and any(_counts(x, part) for part in end.args))


def has_range(term: Term) -> bool:
    return term.op in FORMS and term.op != "integrate"
