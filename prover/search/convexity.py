"""Jensen's inequality for log and exp, by tangents that all touch at one point.

This gives the weighted AM–GM, Young, Gibbs and log-sum inequalities, and so the convexity of kl.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.replay import apply_step
from pacmargin.prover.search.lemmas import LOG_TANGENT
from pacmargin.prover.search.plans import StepPlan, groups, hard_atoms, plan, total
from pacmargin.prover.search.points import atom_of, larger_side, looks_false, survey
from pacmargin.prover.search.tidying import opening

MAX_LOGS = 14
# Each is a weight w >= 0 and an x > 0, and stands for w*(log(x) - 1 + 1/x) >= 0.
Tangents = list[tuple[Quotient, Quotient]]


def by_convexity(goal: Goal) -> Iterator[StepPlan]:
    if len(goal.term.variables) > 2 and goal.relation in (">", ">="):
        for steps in (_by_tangents, _after_logs, _by_chords):
            with suppress(Rejected):
                yield from steps(goal)


def _after_logs(goal: Goal) -> Iterator[StepPlan]:
    """A mean against a product of powers or roots."""
    term = goal.term
    powers = [a for a in term.atoms if a.variables and (a.kind == "exp" or a.index > 2)]
    parts = [part for part in map(term.coefficients, powers) if len(part) == 2]
    if len(powers) > 2 and len(parts) == len(powers):
        if not all(goal.region.sign(atom.term) for atom in powers):
            yield from islice(opening(goal, goal.variables), 1)
            return
        logs = plan("compare", left=larger_side(goal, parts[0][0] / term.denominator), by="log")
        for then in _by_tangents(apply_step(goal, logs.step)[-1]):
            yield logs._replace(follow={-1: then})


def _by_chords(goal: Goal) -> Iterator[StepPlan]:
    """The definition of convexity: the term is 0 at both ends of a weight, and concave in it."""
    for name in sorted(goal.term.variables) if len(goal.term.variables) > 3 else ():
        ends = {end.side: end.term for end in goal.region.bounds(name)}
        is_zero = [survey(goal).vanishes_at(goal.term, atom_of(name), u) for u in ends.values()]
        if is_zero == [True, True] and hard_atoms(goal.term):
            low, high = ({"side": s, "at": ends[s], "limit": False} for s in (1, -1))
            yield plan("concave", variable=name, low=low, high=high)


def _by_tangents(goal: Goal) -> Iterator[StepPlan]:
    """Subtract tangents, if that leaves no function and a goal that looks true."""
    if hard_atoms(goal.term.denominator):
        return
    for find in (_of_log_sums, _of_logs_apart, _of_a_mean, _of_powers):
        with suppress(Rejected):
            rest, steps = goal.term, []
            for weight, x in find(goal):
                rest -= weight * (fn.log(goal.region, x) - 1 + x**-1)
                steps.append((weight, x, rest))
            is_simpler = steps and not hard_atoms(rest)
            if is_simpler and not looks_false(Goal(goal.region, rest, goal.relation)):
                yield _chained(goal, steps)


def _chained(goal: Goal, steps: list[tuple[Quotient, Quotient, Quotient]]) -> StepPlan:
    (weight, x, rest), *later = steps
    use = LOG_TANGENT.at({"x": x}, weight, goal.region)
    return plan("bound", {-2: use, **({-1: _chained(goal, later)} if later else {})}, below=rest)


def _weights(goal: Goal) -> dict[Quotient, Quotient]:
    """The coefficient of each log, by its argument, if they are the term's only functions."""
    logs = hard_atoms(goal.term)
    if len(logs) > MAX_LOGS or any(a.kind != "log" or a not in goal.term.atoms for a in logs):
        return {}
    return {atom.args[0]: goal.term.partial(atom) for atom in logs}


def _of_logs_apart(goal: Goal) -> Tangents:
    """The term's logs as a sum of w*log(x), with w >= 0."""
    products: dict[Quotient, Quotient] = {}
    for u, weight in _weights(goal).items():
        side = survey(goal).sign(weight) or 1
        products[side * weight] = products.get(side * weight, fn.ONE) * u**side
    return list(products.items())


def _of_log_sums(goal: Goal) -> Tangents:
    """A log whose weight is the sum of others' weights is shared out among them."""
    left, found = dict(_of_logs_apart(goal)), []
    for size in (2, 3, 4):
        for weights in combinations(list(left), size):
            if all(w in left for w in weights) and (whole := total(list(weights))) in left:
                shared = left.pop(whole)
                found += [(w, left.pop(w) * shared) for w in weights]
    return [*found, *left.items()] if found else []


def _of_a_mean(goal: Goal) -> Tangents:
    """The log of a sum, against the logs of one variable from each of its parts."""
    weights = _weights(goal)
    others = {u.atom: -weight for u, weight in weights.items() if u.atom}
    for mean in (u for u in weights if not u.atom and len(others) > 1):
        if set(others) <= set(mean.atoms) and total(list(others.values())) == weights[mean]:
            return [
                (w, mean * w / (weights[mean] * mean.partial(x) * x.term))
                for x, w in others.items()
            ]
    return []


def _of_powers(goal: Goal) -> Tangents:
    """Weighted exponentials against a single product."""
    parts = {key: value / goal.term.denominator for key, value in groups(goal.term).items()}
    if any(atom.kind != "exp" for key in parts for atom in key.atoms):
        return []
    above = {key: weight for key, weight in parts.items() if survey(goal).sign(weight) > 0}
    below = [-key * weight for key, weight in parts.items() if key not in above]
    if len(below) != 1 or len(above) < 2:
        return []
    level = below[0] / total(list(above.values()))
    return [(weight * level, level / key) for key, weight in above.items()]
