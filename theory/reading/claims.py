"""Makes the reading of one of the kernel's claims."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from pacmargin.kernel.claims import FINITE_DIMENSION, SAMPLES, Claim, D, S, d, n
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.logic.forms import extent
from pacmargin.kernel.sorts import CLASSIFIER, POSITIVE, REAL, law
from pacmargin.kernel.terms import (
    INFINITY,
    Term,
    call,
    number,
    operands,
    substitute,
    subterms,
    variable,
)
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading import solving
from pacmargin.theory.reading.parts import (
    data_of,
    has,
    is_empirical,
    is_integrability,
    is_plain,
    is_unseen,
    outermost,
    range_conditions,
    term_text,
)
from pacmargin.theory.reading.record import Draws, Reading, named

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def read_claim(name: str, claim: Claim, names: Mapping[str, Term] = {}) -> Reading:
    """Its value is the bound on a true risk that the claim gives, if the kernel proves one.

    `names` are those that the statement gives to its means.
    """
    claim, event, draws = _without_draws(claim)
    stated = [x for h in claim.hypotheses for x in operands("and", h) if x is not FINITE_DIMENSION]
    steps = None if claim.failure is None else solving.proposal(event)
    risk = steps[-1].side if steps else None
    formulas = [event, *(x for x in stated if not is_integrability(x))]
    meanings = _meanings(formulas, risk, names, {x.name for x in claim.variables})
    sorts = {n.name: n.label[1], d.name: d.label[1], "delta": POSITIVE}  # they may always be given
    sorts |= {x.name: x.label[1] for x in sorted(claim.variables, key=repr) if x.sort == REAL}
    sorts |= {x: extent(term) for x, term in meanings.items()}
    domain = tuple(part for x in sorts for part in range_conditions(x, sorts[x]))
    hypotheses = tuple(dict.fromkeys(named(x, meanings) for x in stated))
    reading = Reading(name, None, domain, hypotheses, claim, event, draws, meanings)
    if not steps or not is_plain(named(steps[-1].limit, meanings)):
        return reading
    try:
        theorem = solving.proved(steps, event, stated)
    except Rejected:
        return reading
    value = named(theorem.conclusion.args[1], meanings)
    # No bound is given from an infinite input, unless it is vacuous.
    settled = {x for y in value.free for x in (call("<", y, INFINITY), call(">", INFINITY, y))}
    # Nor can a logarithm be given of what is not positive.
    logs = [x for name, x in meanings.items() if x.op == "log" and name in names_in(value)]
    settled |= {named(x.args[0] > 0, meanings) for x in logs}
    hypotheses = tuple(x for x in hypotheses if x not in settled)
    reading = replace(reading, value=value, hypotheses=hypotheses, theorem=theorem)
    return replace(reading, safe_side=1, is_claimed=True, notes=tuple(_notes(reading)))


def changed(claim: Claim, change: Callable[[Term], Term]) -> Claim:
    """With the change made to each of its parts."""
    failure = None if claim.failure is None else change(claim.failure)
    hypotheses, uniform = (tuple(map(change, x)) for x in (claim.hypotheses, claim.uniform))
    return Claim(hypotheses, change(claim.conclusion), failure, uniform)


def _without_draws(claim: Claim) -> tuple[Claim, Term, Draws | None]:
    """P[bad] ≤ chance, over drawn classifiers, is the claim that `bad` does not happen.

    If the mean is over the sample and then one classifier, that chance is the claim's failure.
    """
    conclusion = claim.conclusion
    if conclusion.op not in ("<=", ">="):
        return claim, conclusion, None
    mean, chance = conclusion.args if conclusion.op == "<=" else conclusion.args[::-1]
    is_joint = claim.failure is None and mean.op == "mean" and mean.args[0] is SAMPLES
    mean = mean.args[1](S) if is_joint else mean
    if mean.op != "mean":
        return claim, conclusion, None
    source, (drawn, body) = mean.args[0], mean.args[1].args
    is_usual = source.sort == law(CLASSIFIER) if is_joint else source.op == "samples"
    is_chance = body.op == "if" and body.args[1:] == (number(1), number(0))
    is_apart = claim.variables.isdisjoint([drawn, S] if is_joint else [drawn])
    if not (is_usual and is_chance and is_apart and drawn.sort in (CLASSIFIER, law(CLASSIFIER))):
        return claim, conclusion, None
    conditions = operands("and", body.args[0]) if is_joint else body.args[:1]
    *cases, bad = sorted(conditions, key=is_unseen)
    event = call(_OPPOSITES[bad.op], *bad.args) if bad.op in _OPPOSITES else ~bad
    if is_joint:
        claim, chance = Claim((*claim.hypotheses, *cases), event, chance), number(0)
    return claim, event, Draws(drawn, source, chance)


def _meanings(
    formulas: Sequence[Term], risk: Term | None, names: Mapping[str, Term], taken: set[str]
) -> dict[str, Term]:
    """Of several terms of one kind, only that which belongs to the risk has the bare name.

    The others are er_S2, er_S3 and so on, the shortest first. Without such a one they start at
    er_S1, so that a value given as er_S is never taken for something else.
    """
    parts = dict.fromkeys(x for formula in formulas for x in outermost(formula))
    inner = {x for formula in formulas for x in subterms(formula) if x.op == "log"}
    found = {
        name: x for name, x in names.items() if x in parts or (x in inner and x.args[0] in parts)
    }
    kinds: dict[str, list[Term]] = {}
    for term in parts:
        if term not in found.values() and (kind := _kind(term)):
            kinds.setdefault(kind, []).append(term)
    for kind, terms in kinds.items():
        own = [x for x in terms if risk is not None and _belongs(x, risk)]
        terms.sort(key=lambda x: (x not in own, len(term_text(x)), term_text(x)))
        first = kind if len(terms) == 1 or len(own) == 1 else f"{kind}1"
        used = {*taken, *names, *found}
        numbered = (f"{kind}{i}" if i > 1 else first for i in count(1))
        found |= zip((x for x in numbered if x not in used), terms, strict=False)
    return found


def _kind(term: Term) -> str | None:
    if term.op == "divergence" and term.args[0].sort == law(CLASSIFIER):
        return "KL"
    if (data := data_of(term)) is not None:
        return "er_S" if is_empirical(term) else f"er_{data.name}" if not data.args else None
    return "mass" if term.op == "mass" else None


def _belongs(term: Term, risk: Term) -> bool:
    """Whether it is the risk, its mean over the sample, or the divergence of its posterior."""
    if term.op == "divergence":
        return term.args[0] in subterms(risk)
    return substitute(term, {S: D}) is risk


def _notes(bound: Reading) -> Iterator[str]:
    for subject in bound.fixed_subjects:
        yield f"{term_text(subject)} was fixed before the sample"
    if bound.draws and bound.draws.is_single:
        yield (
            f"the classifier is one draw from {term_text(bound.draws.law)}, and no pick among "
            f"several; the chance of failure, {term_text(bound.failure)}, covers the sample and "
            "that draw"
        )
    elif bound.draws:
        if any(has(term, "dealt") for term in bound.meanings.values()):
            yield "each example had classifiers of its own, and no draw was used twice"
        yield (
            "the classifiers were drawn independently, after the posterior was chosen; the draws "
            f"cost {term_text(bound.draws.chance)}, so the total chance of failure is "
            + term_text(bound.failure)
        )
    elif bound.failure is not variable("delta"):
        yield f"the chance of failure is {term_text(bound.failure)}"
