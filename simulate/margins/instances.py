"""The instance of a claim for linear classifiers around one direction ŵ.

An abstract loss becomes the 0–1 loss, a prior N(0, I), and a posterior N(μŵ, I). If that leaves
more than losses of the margin, each law of classifiers is put all at ŵ instead. Where some are
chosen after the sample and some before, the latter lie around a second direction.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import permutations

from pacmargin.kernel.claims import Claim, D, S, w_hat
from pacmargin.kernel.sorts import CLASSIFIER, DIRECTION, EXAMPLE, NONNEGATIVE, REAL, law
from pacmargin.kernel.terms import (
    Term,
    call,
    indicator,
    number,
    operands,
    substitute,
    subterms,
    variable,
)
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.events import Event, is_loss, is_subject, names_of, unused
from pacmargin.syntax.relations import low_and_high
from pacmargin.theory.ranges import USUAL_RANGES, Range
from pacmargin.theory.reading.claims import changed, read_claim
from pacmargin.theory.reading.losses import loss_of
from pacmargin.theory.reading.parts import rewritten
from pacmargin.theory.reading.record import Reading

_W, _Z = variable("w", CLASSIFIER), variable("z", EXAMPLE)
EARLY = variable("the fixed direction", DIRECTION)


def margin_loss(mean: Term) -> Term | None:
    """The loss in a mean over S or D, if it is one of the margin from either direction."""
    if mean.op != "mean" or mean.args[0] not in (S, D) or {w_hat, EARLY} <= mean.free:
        return None
    return loss_of(substitute(mean, {EARLY: w_hat}))


@lru_cache(maxsize=64)
def on_margins(reading: Reading) -> tuple[Reading, Event]:
    """Every statistic of this event is the mean of a loss of the margin, over S or D."""
    assert reading.claim is not None
    for is_gaussian in (True, False) if reading.draws is None else ():
        instance = _instance(reading, reading.claim, is_gaussian=is_gaussian)
        event = Event.of(instance)
        if all(margin_loss(x) is not None for x in event.statistics.values()):
            return instance, event
    is_abstract = any(x.sort == law(CLASSIFIER) for x in reading.claim.variables)
    advice = "; try the distribution coins or experts" if is_abstract else ""
    raise InputError(f"{reading.name} is no relation between means of losses of the margin{advice}")


def _instance(reading: Reading, claim: Claim, *, is_gaussian: bool) -> Reading:
    parts = [x for term in (*claim.hypotheses, claim.conclusion) for x in subterms(term)]
    priors = {x.args[1] for x in parts if x.op == "divergence"}.difference(claim.uniform)
    variables = sorted(claim.variables - priors, key=lambda x: x.name)
    subjects = [x for x in variables if is_subject(x)]
    is_late = any(x in claim.uniform for x in subjects)
    directions = {x: EARLY if is_late and x not in claim.uniform else w_hat for x in subjects}
    values, lengths = dict[Term, Term](), dict[Term, Term]()  # the latter are each posterior's μ
    for x in sorted(claim.variables, key=lambda x: x.name):
        direction = directions.get(x, w_hat)
        if is_loss(x):
            values[x] = _zero_one_loss(x, direction)
        if x.sort == DIRECTION:
            values[x] = direction
        if x.sort == law(CLASSIFIER) and is_gaussian:
            if x not in priors:
                taken = names_of(reading).union(y.name for y in lengths.values())
                lengths[x] = variable(unused("mu", taken), NONNEGATIVE)
            values[x] = call("gaussian", call("along", lengths.get(x, 0), direction), 1)
    points = {x: direction for x, direction in directions.items() if x not in values}

    def concrete(term: Term) -> Term:
        return rewritten(substitute(term, values), partial(_simpler, points))

    late = [x for x in claim.uniform if x.sort == REAL]
    late += [length for x, length in lengths.items() if x in claim.uniform]
    late += [w_hat] if is_late else []
    instance = changed(claim._replace(uniform=()), concrete)._replace(uniform=tuple(late))
    if instance[:3] != claim[:3] or {*late} != {*claim.uniform}:
        names = {name: concrete(term) for name, term in reading.meanings.items()}
        reading = replace(read_claim(reading.name, instance, names), ranges=reading.ranges)
    usual = {x.name: USUAL_RANGES["mu"] for x in lengths.values()}
    return replace(reading, ranges=_ranges({**usual, **reading.ranges}, instance))


def _zero_one_loss(loss: Term, direction: Term) -> Term:
    arguments = [_W if sort == CLASSIFIER else _Z for sort in loss.sort.parts[:-1]]
    score = call("score", _W, _Z) if _W in arguments else call("margin", direction, _Z)
    return call("lambda", *arguments, indicator(score <= 0))


def _simpler(points: dict[Term, Term], term: Term) -> Term | None:
    """The KL of Gaussians in closed form, and a direction for each of the `points`."""
    if term.op == "divergence":
        first, second = map(_length, term.args)
        if first is not None and second is number(0):
            return first**2 / 2
        if first is not None and second is not None and not {w_hat, EARLY} <= term.free:
            return (first - second) ** 2 / 2
    if term.op == "mean" and term.args[0] in points:
        bound, body = term.args[1].args
        return rewritten(body, partial(_simpler, points | {bound: points[term.args[0]]}))
    if term.op == "lambda" and not points.keys().isdisjoint(term.args[:-1]):
        others = {x: direction for x, direction in points.items() if x not in term.args[:-1]}
        return rewritten(term, partial(_simpler, others))
    if term.op == "score" and term.args[0] in points:
        return call("margin", points[term.args[0]], term.args[1])
    return None


def _length(gaussian: Term) -> Term | None:
    """The μ of N(μŵ, I)."""
    if gaussian.op != "gaussian" or gaussian.args[1] is not number(1):
        return None
    centre = gaussian.args[0]
    return centre.args[0] if centre.op == "along" else number(0) if centre.op == "origin" else None


def _ranges(declared: Mapping[str, Range], claim: Claim) -> dict[str, Range]:
    """Where to look for each parameter: by its part in the claim, unless it has its own range."""
    own = {name: x for name, x in declared.items() if x != USUAL_RANGES.get(name)}
    parts = (x for term in (*claim.hypotheses, claim.conclusion) for x in subterms(term))
    roles = {x.name: role for part in parts for x, role in _roles(part) if x.op == "variable"}
    # The papers write either θ or γ for a level of the score.
    usual = {x: USUAL_RANGES[role] for x, role in roles.items() if (x, role) != ("gamma", "theta")}
    return {**declared, **usual, **own}


def _roles(term: Term) -> Iterator[tuple[Term, str]]:
    if term.op in ("along", "truncated"):
        yield term.args[0], "mu"
    for side, level in permutations(low_and_high(term) or (), 2):
        if side.op == "margin":
            yield level, "gamma"
    if term.op in ("<=", ">") and term.args[0].op == "score":
        levels = [x for x in operands("mul", term.args[1]) if x.op != "norm"]
        yield from ((x, "theta") for x in levels if len(levels) == 1)
