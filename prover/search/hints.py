"""Guesses at the thresholds, extreme points, limits and antiderivatives that forms call for."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, pairwise, product

from pacmargin.kernel import forms
from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.algebra.limits import Unbounded, limit
from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.forms import EXTREMA, Question, approach, forms_in, rank, replaced
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.primitives import RELATIONS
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
from pacmargin.prover.inequalities.writing import expanded
from pacmargin.prover.search.points import BITS, atom_of, estimate, looks_false, survey
from pacmargin.prover.search.solving import special_values, zeros
from pacmargin.runtime.errors import InputError

_STARTS = (1, 10, 1_000, 10**6, 10**12, 10**30, 10**100)
_HALF = Fraction(1, 2)
Bounds = tuple[Term, Term]


def hints(q: Question) -> Iterator[ProofTree]:
    """Steps for the first form of the claim, the likeliest first."""
    form = forms_in(q.claim)[0]
    if form.op in EXTREMA:
        return _extrema(q, form)
    ways = {"eventually": _thresholds, "integrate": _integrals, "sum": _series, "limit": _squeezes}
    return ways[form.op](q, form)


def _claimed(q: Question, form: Term) -> list[Term]:
    """What the claim compares the form with, if it has the form as one side."""
    claim = q.claim.args[0] if q.claim.op == "not" else q.claim
    return [x for x in claim.args if form in claim.args and not forms_in(x) and not rank(x)]


def _closed(q: Question, term: Term) -> Term:
    """The term with a guess at the value of each form in it."""
    for form in forms_in(term):
        step = next(hints(q.asking(form.equals(form))), {})
        if "pieces" in step:
            value = step["sign"] * call("add", 0, *(b - a for _, a, b in step["pieces"]))
        else:
            value = step.get("low", step.get("value", form))
        term = replaced(term, form, value)
    return term


def _sides(q: Question, form: Term) -> list[list[int]]:
    """Those from which the range comes to the form's end. One is enough to refute."""
    sides = []
    for side in forms.sides_of(form):
        near = approach(q, form, number(10**30), side)[2]
        parts = [x for x in operands("and", near.claim) if x.op in RELATIONS]
        never = (not survey(near.asking(x, x).goal(number(1))).points for x in parts)
        sides += [] if len(forms.sides_of(form)) > 1 and any(never) else [side]
    return [[side] for side in sides] if q.claim.op == "not" else [sides]


def _round_starts(form: Term) -> tuple[int, ...]:
    """Samples cannot tell that a far start fails for a larger parameter, or in a long sum."""
    if any(x.op == "sum" for x in subterms(form)):
        return _STARTS[:2]
    return _STARTS if form.op == "eventually" and not form.free else _STARTS[:3]


def _starts(q: Question, form: Term, sides: list[int]) -> Iterator[Term]:
    """Numbers, then terms in the parameters beyond which nothing changes its sign."""
    yield from map(number, _round_starts(form))
    found: list[Term] = []
    for side in sides:
        t, body, near = approach(q, form, number(1), side)
        claims = [near.claim, body.equals(body) if form.op != "eventually" else body]
        for claim in (x for each in claims for x in operands("and", each)):
            with suppress(Rejected):
                for goal in chain(*read_claim(claim, near.where)):
                    inner = [a.args[0] for a in goal.term.all_atoms if a.kind == "abs"]
                    cuts = (u for x in (goal.term, *inner) for u in zeros(goal.region, x, t.name))
                    found += [expanded(u) for u in cuts if u.variables]
    region, sizes = q.goal(number(1)).region, []
    for x in sorted(form.free, key=repr):
        sign = region.sign(q.goal(x).term)
        sizes += [sign / x, sign * x] if sign else [call("abs", x)]
    found = list(dict.fromkeys(found))
    yield from (start for u in found for start in (u, u + 1, call("max", u, 0) + 1))
    yield from [call("add", 1, *(call("abs", u) for u in found))] if len(found) > 1 else []
    for power, scale, count in product((1, 2, 4), (4, 100), range(1, min(len(sizes), 3) + 1)):
        for chosen in combinations(sizes, count):
            yield scale * call("add", 1, *(u**power for u in chosen))


def _thresholds(q: Question, form: Term) -> Iterator[ProofTree]:
    for sides in _sides(q, form):

        def will_do(start: int, sides: list[int] = sides) -> bool:
            with suppress(Rejected):
                parts = forms.threshold(q, start=number(start), sides=sides)
                each = [x.asking(part) for x in parts for part in operands("and", x.claim)]
                return not any(looks_false(goal) for x in each for goal in forms.plain(x))
            return False

        least = next((start for start in _round_starts(form)[:5] if will_do(start)), 0)
        tight = [number(bisect_left(range(least), True, 1, key=will_do))] if least else []
        for start in chain(tight, _starts(q, form, sides)):
            yield {"rule": "threshold", "start": start, "sides": sides}


def _limit(q: Question, near: Question, term: Term, t: Term) -> Term:
    """That of the term as t → ∞."""
    goal = near.goal(term)
    try:
        return expanded(limit(q.goal(number(1)).region, goal.term, t.name, None, -1))
    except Unbounded:
        far = near.asking(near.claim, t >= 10**40).goal(term)
        return INFINITY if sum(filter(None, survey(far).signs(far.term))) >= 0 else -INFINITY


def _limit_of(q: Question, form: Term) -> Term:
    return next((x["low"] for x in _squeezes(q.asking(form.equals(form)), form)), form)


def _squeezes(q: Question, form: Term) -> Iterator[ProofTree]:
    is_series = form.op == "sum"
    for sides in _sides(q, form):
        for start in [form.args[0]] if is_series else _starts(q, form, sides):
            t, body, near = approach(q, form, start, [*sides, 1][0])
            options = _enclosures(near, body, t, start)
            for c in _claimed(q, form):
                errors = [] if is_series else [10 / t, 10 / call("sqrt", t)]
                options = chain(options, [(start, (c - error, c + error)) for error in errors])
            for later, pair in chain([] if is_series else [(start, (body, body))], options):
                with suppress(Rejected):
                    there = approach(q, form, later, [*sides, 1][0])[2]
                    low, high = (_limit(q, there, u, t) for u in pair)
                    step = {"rule": "squeeze", "start": later, "sides": sides, "low": low}
                    yield {**step, "high": high, "between": [] if body in pair else list(pair)}


def _series(q: Question, form: Term) -> Iterator[ProofTree]:
    """Bounds on both sides. One alone is often easier, and the claim itself may suggest it."""
    first, zero = form.args[0], number(0)
    step: ProofTree = {"rule": "squeeze", "start": first, "sides": [-1]}
    for c in _claimed(q, form):
        yield {**step, "low": zero, "high": c, "between": [zero, c]}
    for step in _squeezes(q, form):
        below, above = step["between"]
        if step["low"] is not step["high"]:
            yield {**step, "low": zero, "between": [zero, above]}
            yield {**step, "high": INFINITY, "between": [below, INFINITY]}
        yield step


def _enclosures(near: Question, body: Term, t: Term, start: Term) -> Iterator[tuple[Term, Bounds]]:
    """Pairs of terms without sums, factorials, floors or forms, each with where it starts."""
    if forms_in(body):
        with suppress(Rejected):
            yield start, (_closed(near, body),) * 2
    for part in (x for x in subterms(body) if t in x.free and x.free <= near.free | body.free):
        u, pairs = part.args[-1] if part.args else part, []
        if part.op == "floor":
            pairs = [(start, (u - 1, u))]
        elif part.name == "factorial" and part.op == "defined":
            low = call("sqrt", 2 * call("pi") * u) * call("exp", u * call("log", u) - u)
            pairs = [(start, (low, low * call("exp", 1 / (12 * u))))]
        for later, pair in _partial_sums(near, part, start) if part.op == "sum" else pairs:
            low, high = (replaced(body, part, bound) for bound in pair)
            yield from ((later, both) for both in dict.fromkeys([(low, high), (high, low)]))


def _accumulated(q: Question, term: Term, x: Term, *, is_sum: bool = False) -> Term | None:
    from pacmargin.theory.summation import accumulated  # SymPy is slow to load

    with suppress(InputError):
        tidy = expanded(q.goal(term).term)
        options = (accumulated(u, x.name, is_sum=is_sum) for u in (tidy, term))
        return next((u for u in options if u is not None), None)
    return None


def _partial_sums(near: Question, total: Term, start: Term) -> Iterator[tuple[Term, Bounds]]:
    """A closed form, or the integrals on each side of all but the first few terms."""
    (first, last, each), k = total.args, near.asking(total.equals(0)).fresh("k")
    inside = near.asking(k >= first, k >= first, call("integer", k))

    # Thirty logs or exponentials under one fraction bar would take too long.
    sizes = (1, 4) if any(x.op in ("log", "exp") for x in subterms(each)) else (1, 4, 30)

    def head(size: int) -> Term:
        return expanded(near.goal(call("sum", first, first + size - 1, each)).term)

    def rise(term: Term, low: Term, high: Term) -> Term:
        return substitute(term, {k: high}) - substitute(term, {k: low})

    with suppress(Rejected):
        if (exact := _accumulated(inside, each(k), k, is_sum=True)) is not None:
            yield start, (each(first) + rise(exact, first, last),) * 2
    with suppress(Rejected):
        if (area := _accumulated(inside, each(k), k)) is not None:
            for size in sizes:
                cut, later = first + size, start + size
                after, before = (head(size) + rise(area, cut - i, last + 1 - i) for i in (0, 1))
                yield later, (after, before)
                trapezoids = after + (each(cut) - each(last + 1)) / 2
                yield later, (trapezoids, head(size) + rise(area, cut - _HALF, last + _HALF))
    with suppress(Rejected):  # against a harmonic or a geometric series
        for scale in (1, 10, 1_000):
            yield start, (call("log", last - first + 1) / scale, (last + 1) ** 9)
        for size, ratio in product(sizes[1:], (_HALF, Fraction(9, 10))):
            most = head(size) + each(first + size) / (1 - ratio)
            yield start + size, (head(size), most)


def _extrema(q: Question, form: Term) -> Iterator[ProofTree]:
    sign, (body, allowed) = EXTREMA[form.op], form.args
    x = q.fresh(body.args[0].name)
    inside = q.asking(x.equals(x), allowed(x))
    goal = inside.goal(_closed(inside, body(x)))
    found = []
    for at, is_path in _places(goal, x):
        with suppress(Rejected):
            value = substitute(expanded(goal.term), {x: at})
            if is_path:
                value = _limit_of(q, forms.binder("limit", x, value, call("integer", x), INFINITY))
            else:
                value = substitute(_closed(inside, body(x)), {x: at})
                value = expanded(q.goal(value).term)
            found.append({"rule": "extremum", "value": value, "at": at, "is_path": is_path})
            yield from ({**found[-1], "bound": bound} for bound in (value, *_claimed(q, form)))
    if q.claim.op == "not" and form.op in ("minimum", "maximum"):
        yield {"rule": "unattained"}
    nothing, far = (-INFINITY, INFINITY)[::sign]
    bounds = [*_claimed(q, form), nothing]
    for at, best in _best_sample(goal, x, sign):
        exact = expanded(q.goal(substitute(expanded(goal.term), {x: at})).term)
        found.insert(0, {"rule": "extremum", "value": exact, "at": at, "is_path": False})
        bounds += [number(best - sign * Fraction(1, 10**k)) for k in (1, 2, 4, 7)]
    found.append({"rule": "extremum", "value": far, "at": number(0), "is_path": False})
    yield from ({**step, "bound": bound} for bound, step in product(bounds, found))


def _places(goal: Goal, x: Term) -> Iterator[tuple[Term, bool]]:
    """Turning points, kinks and ends, then paths to the ends and the poles."""
    region, term, name = goal.region, goal.term, x.name
    ends, turns = region.bounds(name), list[Quotient]()
    with suppress(Rejected):
        turns += zeros(region, fn.derivative(term, name), name)
    edges = [u for fact in region.facts for u in zeros(region, fact.term, name)]
    points = list(map(expanded, dict.fromkeys([*turns, *edges])))
    if atom_of(name) in survey(goal).space.integers:
        points = [call("floor", u) + i for u in points for i in (0, 1)]
    yield from ((u, False) for u in points)
    yield from ((expanded(end) + side / x, True) for end, side, strict in ends if strict)
    yield from ((u, True) for u, side in ((x, -1), (-x, 1)) if all(e.side != side for e in ends))
    yield from ((expanded(u), False) for u in special_values(region, term, name))
    poles = (*edges, *zeros(region, term.denominator, name))
    yield from ((expanded(u) + side / x, True) for u in poles for side in (1, -1))


def _best_sample(goal: Goal, x: Term, sign: int) -> Iterator[tuple[Term, Fraction]]:
    """Without parameters: a rational near which the term is extreme, and about its value there."""
    atom, sample = atom_of(x.name), survey(goal)
    if goal.variables != {x.name} or len(sample.points) < 2:
        return
    with working_precision(BITS):
        grid = [point[atom] for point in sample.points]
        for _ in range(12):
            sizes = [sign * float(estimate(goal.term, {atom: u})) for u in grid]
            size, i = min((v if abs(v) < 1e300 else 1e300, i) for i, v in enumerate(sizes))
            best, low, high = grid[i], grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)]
            grid = [low + (high - low) * j / 8 for j in range(9)]
    at = round(float(best)) if atom in sample.space.integers else f"{float(best):.6g}"
    yield number(Fraction(at)), Fraction(f"{sign * size:.10g}")


def _integrals(q: Question, form: Term) -> Iterator[ProofTree]:
    body, first, last = form.args
    x, sign = q.fresh(body.args[0].name), rank(last) - rank(first)
    if not rank(first) and not rank(last):
        length = q.goal(last - first)
        sign = survey(length).sign(length.term) if not length.term.is_zero else 0
    sign = (sign > 0) - (sign < 0)
    if not sign:
        yield {"rule": "integral", "sign": 0, "cuts": [], "pieces": []}
        return

    def stretch(a: Term, b: Term) -> Question:
        return q.asking(x.equals(x), *([] if rank(a) else [x > a]), *([] if rank(b) else [x < b]))

    low, high = (first, last)[::sign]
    cuts = _breaks(stretch(low, high), body(x), x)
    pieces = []
    for a, b in pairwise([low, *cuts, high]):
        if (primitive := _primitive(stretch(a, b), body(x), x)) is None:
            return
        fences = [(end, TRUE if rank(end) else fence) for end, fence in ((a, x > a), (b, x < b))]
        limits = (forms.binder("limit", x, primitive, fence, end) for end, fence in fences)
        pieces.append([primitive, *(_limit_of(q, each) for each in limits)])
    if not any(map(forms_in, chain(*pieces))):
        yield {"rule": "integral", "sign": sign, "cuts": cuts[::sign], "pieces": pieces}


def _breaks(inside: Question, term: Term, x: Term) -> list[Term]:
    """The poles and kinks within the range, in order."""
    needs, (goal,) = read_claim(_closed(inside, term) >= 0, inside.where)
    kinks = [atom.args[0] for atom in goal.term.all_atoms if atom.kind == "abs"]
    found = {u for v in (*(n.term for n in needs), *kinks) for u in zeros(goal.region, v, x.name)}
    sample = survey(goal)
    cuts: list[Quotient] = [u for u in found if not sample.sign(atom_of(x.name).term - u)]
    return [expanded(u) for u in sorted(cuts, key=lambda u: sum(sample.sign(u - v) for v in cuts))]


def _primitive(inside: Question, term: Term, x: Term) -> Term | None:
    """SymPy's antiderivative, with each log's argument of the sign that it has here."""
    if (found := _accumulated(inside, _closed(inside, term), x)) is None:
        return None
    for part in (u for u in subterms(found) if u.op == "log" and x in u.free):
        goal = inside.goal(part.args[0])
        if survey(goal).sign(goal.term) < 0:
            found = replaced(found, part, call("log", -part.args[0]))
    return found
