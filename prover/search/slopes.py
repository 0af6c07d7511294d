"""Steps by calculus: isolate a function, differentiate, and start at an end or turning point."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from typing import Any

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.enclosures import enclosure
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.algebra.quotients import Quotient, number, variable
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import Rejected
from pacmargin.prover.inequalities.writing import expanded
from pacmargin.prover.search.plans import (
    StepPlan,
    after_dividing,
    as_detours,
    groups,
    hard_atoms,
    hardness,
    plan,
    product,
)
from pacmargin.prover.search.points import BITS, atom_of, simplest_between, survey
from pacmargin.prover.search.solving import special_values, symmetric_values, zeros
from pacmargin.prover.search.tidying import opening, splits_at
from pacmargin.syntax.printing import text

MAX_MONOMIALS, MAX_ORDER = 600, 9


def by_slopes(goal: Goal) -> Iterator[tuple[float, Iterator[StepPlan]]]:
    """Groups of plans, each with the hardness of the goal that it leads to."""
    for name in sorted(goal.term.variables):
        for divisor in _divisors(goal, name):
            with suppress(Rejected):
                slope = fn.derivative(goal.term / divisor, name)
                if len(slope.top) > MAX_MONOMIALS:
                    continue
                score = hardness(slope)
                progress = score < hardness(goal.term) or name not in slope.variables
                progress = progress or hardness(slope, name) < hardness(goal.term, name)
                score += _unevenness(goal, name, divisor, slope)
                plans = _plans(goal, name, divisor, slope)
                yield score, plans if progress else as_detours(plans)


def _unevenness(goal: Goal, name: str, divisor: Quotient, slope: Quotient) -> int:
    """A penalty for a derivative that changes sign, and so leads to cases."""
    sample = survey(goal)
    if not (scale := sample.sign(divisor)):
        return 6
    if sample.sign(slope):
        return 0
    bend = _bend(slope, name)
    return 0 if bend and scale * sample.sign(bend) < 0 else 3


def _bend(slope: Quotient, name: str) -> Quotient | None:
    """The second derivative, unless it would be large."""
    return fn.derivative(slope, name) if len(slope.top) * len(slope.bottom) < 300 else None


def directly(goal: Goal) -> Iterator[StepPlan]:
    """Before a denominator is cleared: differentiate, if that leaves no log or Phibar."""
    if goal.relation in (">", ">=") and goal.term.denominator.variables:
        for name in sorted(goal.term.variables):
            with suppress(Rejected):
                slope = fn.derivative(goal.term, name)
                before, after = (
                    {a.kind for a in hard_atoms(u)} - {"exp"} for u in (goal.term, slope)
                )
                if before and not after and survey(goal).sign(slope):
                    yield from islice(_plans(goal, name, fn.ONE, slope), 2)


def _divisors(goal: Goal, name: str) -> list[Quotient]:
    """What to divide by so that differentiating removes a term or a function."""
    term, found = goal.term, []
    parts = groups(term, name)
    for key, coefficient in parts.items() if len(parts) > 1 else ():
        growth = product([a.term**k for a, k in key.monomials[0][1] if a.kind == "exp"])
        found += [_moving(coefficient, name) * growth, growth]
    for atom in term.atoms:
        # Beside exp(x), x itself plays the part of a logarithm.
        kinds = {a.kind for a in hard_atoms(term, name)}
        beside_exp = atom.name == name and kinds & {"exp", "sin", "cos"}
        if name in atom.variables and (atom.kind in ("log", "Phibar", "atan") or beside_exp):
            powers = term.coefficients(atom)
            found.append(_moving(powers[max(powers)], name))
    return list(dict.fromkeys([fn.ONE, *found]))


def _moving(polynomial: Quotient, name: str) -> Quotient:
    return product([f**k for f, k in polynomial.factors[1] if name in f.variables])


def _plans(goal: Goal, name: str, divisor: Quotient, slope: Quotient) -> Iterator[StepPlan]:
    region, sample = goal.region, survey(goal)
    for factor, _ in divisor.factors[1]:
        if not sample.sign(factor):
            yield from splits_at(goal, name, list(zeros(region, factor, name)))
            if len(factor.variables) > 1:
                yield plan("cases", on=factor)._replace(detour=True)
            return
        if 0 in sample.signs(factor) or (region.weak_sign(factor) and not region.sign(factor)):
            yield from opening(goal, factor.variables)
            yield plan("cases", on=factor)
            return
    scale = sample.sign(divisor)
    divisor, slope = scale * divisor, scale * slope
    quotient = goal.term / divisor
    if side := sample.sign(slope):
        # A slope that touches 0 is strictly positive only on each side of that point.
        touching = [f for f, k in slope.factors[1] if k > 0 and not sample.sign(f)]
        flat = product(touching) if goal.relation == ">" and not slope.is_zero else fn.ONE
        for each in (1, -1) if slope.is_zero else (side,):
            for start in _ends(goal, quotient, name, each):
                for strict in _strictness(goal) if flat == fn.ONE else [{}]:
                    step = plan("monotone", variable=name, start=start, **strict)
                    yield after_dividing(divisor, step)
        yield from splits_at(goal, name, list(zeros(region, flat, name)))
        yield from opening(goal, goal.variables)
        yield from _rival_ends(goal, name, side)
        return
    bend = _bend(slope, name)
    if bend and sample.sign(bend) < 0:
        for low in _ends(goal, quotient, name, 1):
            for high in _ends(goal, quotient, name, -1):
                for strict in _strictness(goal):
                    step = plan("concave", variable=name, low=low, high=high, **strict)
                    yield after_dividing(divisor, step)
    yield from splits_at(goal, name, _turning_points(goal, name, slope, bend))
    if len(goal.variables) == 1:
        yield from _peeled(goal, name, slope)
    else:
        turning = [f for f, k in slope.factors[1] if k > 0 and not sample.sign(f)]
        yield from (
            plan("cases", on=f)._replace(detour=bool(hard_atoms(f)))
            for f in turning
            if name not in f.variables
        )


def _strictness(goal: Goal) -> list[dict[str, Any]]:
    return [{}, {"strict": True}] if goal.relation == ">" else [{}]


def _ends(goal: Goal, term: Quotient, name: str, side: int) -> Iterator[dict[str, Any]]:
    ends = dict.fromkeys(end.term for end in goal.region.bounds(name) if end.side == side)
    sample = survey(goal)
    # The nearest end comes first: it is the one that the others are beyond.
    for end in sorted(ends, key=lambda e: sum(sample.sign(side * (e - f)) <= 0 for f in ends))[:2]:
        yield {"side": side, "at": end, "limit": not _is_defined(goal, term, name, end)}
    if not ends:
        yield {"side": side, "at": None, "limit": True}


def _is_defined(goal: Goal, term: Quotient, name: str, value: Quotient) -> bool:
    outer = region_of(*goal.region.without(name))
    try:
        for need, _ in (n for n in fn.conditions(term, name, smooth=False) if n.relation != ">="):
            if fn.substitute(outer, need, {atom_of(name): value}).is_zero:
                return False
    except Rejected:
        return False
    return True


def _rival_ends(goal: Goal, name: str, side: int) -> Iterator[StepPlan]:
    ends = [end.term for end in goal.region.bounds(name) if end.side == side]
    for first, second in pairwise(ends):
        if not survey(goal).sign(first - second):
            yield plan("cases", on=first - second)


def _turning_points(
    goal: Goal, name: str, slope: Quotient, bend: Quotient | None
) -> list[Quotient]:
    region, sample, x = goal.region, survey(goal), variable(name)
    solved = zeros(region, slope, name)
    guesses = [*solved, *special_values(region, goal.term, name)]
    guesses += symmetric_values(region, bend, name) if bend and len(goal.variables) > 1 else []
    found = []
    for value in dict.fromkeys(guesses):
        if sample.sign(x - value):
            continue
        # In one variable, a turning point where the term is not 0 is better left to intervals.
        single = len(goal.variables) == 1
        is_short = single and value in solved and len(text(expanded(value))) < 12
        if is_short or sample.vanishes_at(goal.term if single else slope, x.atoms[0], value):
            found.append(value)
    return sorted(found, key=lambda value: not sample.sign(slope * (x - value)))


def _peeled(goal: Goal, name: str, slope: Quotient) -> Iterator[StepPlan]:
    """Cut off a monotone stretch at an end that interval arithmetic cannot reach."""
    sample, x = survey(goal), atom_of(name)
    signed = [(p[x], s) for p, s in zip(sample.points, sample.signs(slope), strict=True) if s]
    for side in (1, -1) if len({sign for _, sign in signed}) == 2 else ():
        if is_safe_end(goal, name, side):
            continue
        ordered = signed[::side]
        turn = next(i for i, (_, sign) in enumerate(ordered) if sign != ordered[0][1])
        with working_precision(BITS):
            first, last = (ordered[i][0].mid().fmpq() for i in (max(turn - 4, 0), turn - 1))
        if first != last:
            ends = sorted(((3 * first + last) / 4, (first + 7 * last) / 8))
            yield plan("cases", on=x.term - number(simplest_between(*ends)))
        return


def by_order(goal: Goal) -> Iterator[StepPlan]:
    """In one variable: near a zero at an end, go down to the first derivative that is not 0."""
    for name in goal.term.variables if len(goal.variables) == 1 else ():
        for side in (1, -1):
            for start in islice(_ends(goal, goal.term, name, side), 1):
                with suppress(Rejected):
                    yield from () if start["limit"] else _from_zero(goal, name, start)


def _from_zero(goal: Goal, name: str, start: dict[str, Any]) -> Iterator[StepPlan]:
    x, side, sample = atom_of(name), start["side"], survey(goal)
    end, term, steps = start["at"], goal.term, None
    strict = _strictness(goal)[-1]
    for _ in range(MAX_ORDER):
        if (
            len(term.top) > MAX_MONOMIALS // 4
            or not fn.substitute(Region(), term, {x: end}).is_zero
        ):
            break
        term = side * fn.derivative(term, name)
        steps = plan("monotone", {-1: steps} if steps else {}, variable=name, start=start, **strict)
    if not steps or Region().sign(fn.substitute(Region(), term, {x: end})) < 1:
        return
    signed = [(p[x], s) for p, s in zip(sample.points, sample.signs(term), strict=True)][::side]
    good = [value for value, _ in takewhile(lambda pair: pair[1] != -1, signed)]
    if len(good) == len(signed):
        yield steps
    elif len(good) > 2:
        with working_precision(BITS):
            first, last = good[0].mid().fmpq(), good[-1].mid().fmpq()
        cut = simplest_between(*sorted(((first + 3 * last) / 4, (first + 19 * last) / 20)))
        yield plan("cases", {-3: steps}, on=side * (x.term - number(cut)))


def is_safe_end(goal: Goal, name: str, side: int) -> bool:
    """Whether the only variable's range ends on this side, with the term positive there."""
    with working_precision(BITS):
        end = survey(goal).space.limits(atom_of(name), goal.region, {})[side < 0]
        return end.is_finite() and bool(enclosure(goal.term, {atom_of(name): end}) > 0)
