"""What the forms of a claim mean, each by a rule that leaves simpler questions or plain goals.

A claim says that each of its forms has a value, and is false if one has none. That value may be ±∞
only if the form is a whole side of a relation. `not` stands before a claim that is to be refuted.

plain        the goals of a claim without forms
both         each part of an `and`
either       the claim under each alternative of a hypothesis
alternative  one part of an `or`, perhaps where the others are defined and fail
cases        the claim where x < u, where x > u, and with u for x
vacuous      that the hypotheses contradict each other
constant     a rate, with this constant
threshold    the claim from some point on, on the way to a point or to ±∞
unattained   to refute a claim on a minimum or maximum, that it fails for each value in the range

The others enclose the first form, and leave the claim for each number between its bounds.

extremum     a bound on all values, and a value that is taken or approached
squeeze      a limit, or the partial sums of terms ≥ 0, between two terms whose limits are known
integral     on each open stretch between cuts, an antiderivative and its limits at the two ends
"""

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, goal_in
from pacmargin.kernel.algebra.limits import limit
from pacmargin.kernel.errors import require
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.primitives import FORMS, FUNCTIONS, RELATIONS
from pacmargin.kernel.rates import rate_of
from pacmargin.kernel.terms import (
    INFINITY,
    TRUE,
    Term,
    call,
    number,
    operands,
    substitute,
    subterms,
)
from pacmargin.kernel.terms import variable as named

EXTREMA = {"inf": 1, "minimum": 1, "sup": -1, "maximum": -1}
NEVER = call(">", 0, 1)
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_CONTINUOUS = {"number", "variable", "lambda", "defined", "add", "mul", "min", "max", "pi"}
_CONTINUOUS |= {name for name, function in FUNCTIONS.items() if function.continuous}


class Question(NamedTuple):
    claim: Term
    where: tuple[Term, ...] = ()

    @property
    def free(self) -> frozenset[Term]:
        return self.claim.free.union(*(x.free for x in self.where))

    def asking(self, claim: Term, *more: Term) -> "Question":
        return Question(claim, (*self.where, *operands("and", call("and", *more))))

    def defined(self, *terms: Term) -> list["Question"]:
        """That the terms, which may have no new variable, are finite unless written as ±∞."""
        require(all(u.free <= self.free for u in terms), "a term has a new variable")
        return [self.asking(u.equals(u)) for u in terms if u.op != "number" and not rank(u)]

    def fresh(self, name: str) -> Term:
        """An identifier, so that a goal knows it by the same name."""
        name, taken = name if name.isidentifier() else "x", {x.name for x in self.free}
        return named(next(x for i in count() if (x := f"{name}{i or ''}") not in taken))

    def goal(self, term: Term) -> Goal:
        """It has the term's value only where the term is defined."""
        return read_claim(term >= 0, self.where)[1][0]


Parts = Sequence[Question | Goal]


def rank(term: Term) -> int:
    return (term is INFINITY) - (term is -INFINITY)


def forms_in(term: Term) -> list[Term]:
    """The outermost, but for those under a binder."""
    if term.op in FORMS or (term.op == "sum" and term.args[1] is INFINITY):
        return [term]
    return [] if term.op == "lambda" else [x for part in term.args for x in forms_in(part)]


def replaced(term: Term, form: Term, value: Term) -> Term:
    if term is form or term.op == "lambda":
        return value if term is form else term
    return Term(term.op, tuple(replaced(x, form, value) for x in term.args), term.label)


def binder(op: str, x: Term, body: Term, allowed: Term, *ends: Term) -> Term:
    return call(op, call("lambda", x, body), call("lambda", x, allowed), *ends)


def opposite(claim: Term) -> Term:
    """Where it holds, the claim is false."""
    if claim.op in ("and", "or"):
        return call("or" if claim.op == "and" else "and", *map(opposite, claim.args))
    is_plain = claim.op in RELATIONS and not forms_in(claim)
    return call(_OPPOSITES[claim.op], *claim.args) if is_plain else ~claim


def plain(q: Question) -> list[Goal]:
    is_whole = q.claim.op == "integer"
    defined, true = read_claim(q.claim.args[0] > 0 if is_whole else q.claim, q.where)
    require(not is_whole or true[0].region.shows(Fact(true[0].term, "integer")), "no integer")
    return defined if is_whole else defined + true


def either(q: Question) -> list[Question]:
    split = [h for h in q.where if h.op == "or"][0]  # noqa: RUF015
    others = Question(q.claim, tuple(h for h in q.where if h is not split))
    return [others.asking(q.claim, case) for case in split.args]


def alternative(q: Question, *, index: int, otherwise: bool) -> Parts:
    chosen = list(operands("or", q.claim))[index]
    others = [x for x in operands("or", q.claim) if otherwise and x is not chosen]
    sides = [u for x in others for relation in operands("and", x) for u in relation.args]
    return [*q.defined(*sides), q.asking(chosen, *map(opposite, others))]


def cases(q: Question, *, variable: str, at: Term) -> Parts:
    x = named(variable)
    claim, *where = (substitute(part, {x: at}) for part in (q.claim, *q.where))
    apart = [q.asking(q.claim, x < at), q.asking(q.claim, x > at)]
    return [*q.defined(x, at), *apart, Question(claim, tuple(where))]


def constant(q: Question, *, value: Term) -> Parts:
    rate = rate_of(q.claim)
    return [q.asking(rate.inequality(value))] if rate else [q]


def approach(q: Question, form: Term, start: Term, side: int) -> tuple[Term, Term, Question]:
    """A variable t ≥ `start`, the form's body at a point that t takes to the form's end from above
    (side 1) or below, and the question whether that point is in the form's range."""
    if form.op == "sum":
        t = q.fresh("N")
        body = call("sum", form.args[0], t, form.args[2])
        return t, body, q.asking(TRUE, t >= start, call("integer", t))
    body, allowed, end = form.args
    require(side in sides_of(form), "there is no such side")
    t = q.fresh(body.args[0].name if end is INFINITY else "t")
    x = t if end is INFINITY else -t if rank(end) else end + side / t
    given = [call("integer", t)] if call("integer", x) in operands("and", allowed(x)) else []
    return t, body(x), q.asking(allowed(x), t >= start, *given, TRUE if rank(end) else t > 0)


def sides_of(form: Term) -> list[int]:
    return [-1] if form.op == "sum" else [-rank(form.args[2])] if rank(form.args[2]) else [1, -1]


def _ways(q: Question, form: Term, start: Term, sides: list[int]) -> list[Question]:
    """That the range comes to the end from these sides, and, unless to refute, from no other."""
    require(sides and not rank(start), "a form is approached from a finite start")
    needs = q.defined(start, *form.args[2:] if form.op != "sum" else ())
    for side in sides if q.claim.op == "not" else {*sides, *sides_of(form)}:
        near = approach(q, form, start, side)[2]
        needs.append(near if side in sides else near.asking(opposite(near.claim)))
    return needs


def threshold(q: Question, *, start: Term, sides: list[int]) -> list[Question]:
    form = q.claim.args[0] if q.claim.op == "not" else q.claim
    require(form.op == "eventually", "the claim has no threshold")
    ways = [approach(q, form, start, side) for side in sides]
    claims = [near.asking(body if form is q.claim else opposite(body)) for _, body, near in ways]
    return [*_ways(q, form, start, sides), *claims]


def squeeze(
    q: Question, *, start: Term, sides: list[int], low: Term, high: Term, between: list[Term]
) -> Parts:
    """With nothing `between`, the body is its own bound. A bound of ±∞ says nothing."""
    form = forms_in(q.claim)[0]
    needs: list[Question | Goal] = [*_ways(q, form, start, sides)]
    if form.op == "sum":
        k = q.fresh(form.args[2].args[0].name)
        needs.append(q.asking(form.args[2](k) >= 0, k >= form.args[0], call("integer", k)))
    else:
        require(form.op == "limit" and (low is high or q.claim.op == "not"), "it may have no limit")
    for t, body, near in (approach(q, form, start, side) for side in sides):
        needs.append(near.asking(body.equals(body)))
        for sign, bound, value in zip((1, -1), between or [body, body], (low, high), strict=True):
            if rank(value) != -sign:
                require(bound.free <= q.free | {t}, "a bound has a new variable")
                needs += [near.asking(body >= bound if sign > 0 else body <= bound)]
                needs += [near.asking(rank(value) * bound > 0)] if rank(value) else []
                u, end = (1 / bound, number(0)) if rank(value) else (bound, value)
                region, expected, _ = q.goal(end)
                found = limit(region, near.goal(u).term, t.name, None, -1)
                needs.append(goal_in(region, found - expected, "=="))
    return [*dict.fromkeys(needs), *_enclosed(q, low, high)]


def extremum(q: Question, *, bound: Term, value: Term, at: Term, is_path: bool) -> Parts:
    """A path is a term in the form's own variable, as that runs through the integers to ∞."""
    form = forms_in(q.claim)[0]
    sign, (body, allowed) = EXTREMA[form.op], form.args
    x, beyond = q.fresh(body.args[0].name), ">=" if sign > 0 else "<="
    holds = body(x).equals(body(x)) if rank(bound) == -sign else call(beyond, body(x), bound)
    needs = [q.asking(holds, allowed(x))]
    if is_path:
        require(at.free <= q.free | {x}, "the path has a new variable")
        inside, whole = call("and", at.equals(at), allowed(at)), call("integer", x)
        needs.append(q.asking(binder("eventually", x, inside, whole, INFINITY)))
        needs.append(q.asking(binder("limit", x, body(at), whole, INFINITY).equals(value)))
    elif rank(value) != sign:
        require(not rank(at), "a point is finite")
        needs += [*q.defined(at), q.asking(allowed(at)), q.asking(call(beyond, value, body(at)))]
    if form.op in ("minimum", "maximum") and q.claim.op != "not":
        is_taken = not is_path and not rank(value)
        is_attained = is_taken and (bound is value or _is_compact(x, body(x), allowed(x)))
        require(is_attained, "it may not be attained")
    return [*needs, *_enclosed(q, *(bound, value)[::sign])]


def _is_compact(x: Term, body: Term, allowed: Term) -> bool:
    """Whether the range is closed and bounded, and the body continuous wherever it is defined."""
    ends = [h for h in operands("and", allowed) if h is not call("integer", x)]
    pairs = [h.args[:: 1 if h.op == "<=" else -1] for h in ends if h.op in ("<=", ">=")]
    places = [pair.index(x) for pair in pairs if x in pair and sum(x in u.free for u in pair) == 1]
    powers = [u for u in subterms(body) if u.op not in _CONTINUOUS]
    is_continuous = all(u.op == "power" and x not in u.args[1].free for u in powers)
    return is_continuous and len(places) == len(ends) and set(places) == {0, 1}


def unattained(q: Question) -> Parts:
    form = forms_in(q.claim)[0]
    require(q.claim.op == "not" and form.op in ("minimum", "maximum"), "it is no such claim")
    x = q.fresh(form.args[0].args[0].name)
    return [q.asking(opposite(replaced(q.claim.args[0], form, form.args[0](x))), form.args[1](x))]


def integral(q: Question, *, sign: int, cuts: list[Term], pieces: list[list[Term]]) -> Parts:
    """Each piece is an antiderivative and its two limits. `sign` is that of the range's length."""
    form = forms_in(q.claim)[0]
    require(form.op == "integrate" and sign in (1, 0, -1), "it is no integral")
    body, first, last = form.args
    x, points = q.fresh(body.args[0].name), [first, *cuts, last][:: sign or 1]
    needs: list[Question | Goal] = [*q.defined(*points)]
    if not sign:
        return [q.asking(first.equals(last)), *_enclosed(q, number(0), number(0))]
    total, infinite = number(0), set[int]()
    for (a, b), (primitive, at_a, at_b) in zip(pairwise(points), pieces, strict=True):
        require(rank(a) < 1 and rank(b) > -1 and primitive.free <= q.free | {x}, "it is no piece")
        fences = [TRUE if rank(a) else x > a, TRUE if rank(b) else x < b]
        inside = q.asking(x.equals(x), *fences)
        needs += [] if rank(a) or rank(b) else [q.asking(a < b)]
        (region, u, _), slope = inside.goal(primitive), inside.goal(body(x)).term
        needs += inside.defined(body(x), primitive)
        needs += [goal_in(region, *fact) for fact in fn.conditions(u, x.name, smooth=True)]
        needs.append(goal_in(region, fn.derivative(u, x.name) - slope, "=="))
        for end, fence, value, weight in zip((a, b), fences, (at_a, at_b), (-sign, sign)):  # noqa: B905
            needs.append(q.asking(binder("limit", x, primitive, fence, end).equals(value)))
            needs += q.defined(value)
            total, infinite = total + weight * value, infinite | {weight * rank(value)} - {0}
    if len(infinite) == 2:
        require(q.claim.op == "not", "the integral has no value")
        return needs
    value = INFINITY if 1 in infinite else -INFINITY if infinite else total
    return [*needs, *_enclosed(q, value, value)]


def _enclosed(q: Question, low: Term, high: Term) -> list[Question]:
    """The claim, given that its first form lies between these bounds."""
    form, is_denied = forms_in(q.claim)[0], q.claim.op == "not"
    claim, needs = q.claim.args[0] if is_denied else q.claim, q.defined(low, high)
    require(claim.op in RELATIONS and rank(low) <= rank(high), "a form is in no relation")
    if rank(low) or rank(high) or any(map(rank, claim.args)):
        require(form in claim.args and forms_in(claim).count(form) == 1, "∞ is only a whole side")
        other, side = (claim.args[1], 1) if claim.args[0] is form else (claim.args[0], -1)
        ranks = [r for r in range(rank(low), rank(high) + 1) if r or rank(other)]
        signs = {side * ((r > rank(other)) - (r < rank(other))) for r in ranks}
        wanted = _OPPOSITES[claim.op] if is_denied else claim.op
        require(signs <= RELATIONS[wanted], "it fails at ∞")
        needs += q.defined(other)
        if rank(other) or rank(low) == rank(high):
            return needs
    y = low if low is high else q.fresh("y")
    fences = [TRUE if rank(low) else y >= low, TRUE if rank(high) else y <= high]
    claim, fences = replaced(claim, form, y), [] if y is low else fences
    return [*needs, q.asking(opposite(claim) if is_denied else claim, *fences)]


RULES: dict[str, Callable[..., Parts]] = {
    "both": lambda q: [q.asking(part) for part in operands("and", q.claim)],
    "vacuous": lambda q: [q.asking(NEVER)],
    **{rule.__name__: rule for rule in (plain, either, alternative, cases, constant, threshold)},
    **{rule.__name__: rule for rule in (squeeze, extremum, unattained, integral)},
}
