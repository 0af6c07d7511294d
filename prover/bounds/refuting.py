"""Tries to refute a bound: makes counterexamples of the leads, and has the kernel judge them."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pacmargin.kernel.scenarios import MAX_SAMPLE
from pacmargin.prover.bounds.attacks import (
    ALLOWED,
    ATOMS,
    BIAS,
    BITS,
    COINS,
    FLIPS,
    LOG_CHANCE,
    LOG_RATIO,
    NOISY,
    SCORE,
    USUAL_DELTA,
    WEIGHT,
    Points,
    Target,
    chosen,
)
from pacmargin.prover.bounds.leads import leads
from pacmargin.prover.bounds.questions import Outcome
from pacmargin.prover.calculus.verification import verify
from pacmargin.theory.statements import Statement

_TRIES = 3  # of the plainest leads, and of the strongest, that the kernel is asked about


def attack(statement: Statement, seconds: float = 5.0) -> Outcome:
    """Unless the time runs out, the result is always the same."""
    deadline, target = time.monotonic() + seconds, Target(statement.claim)
    nearest = Outcome(reason="No scenario of the kernel was found to make it fail at all.")
    for kind in target.kinds:
        for found in leads(target, kind, {}, 1e12 if kind == COINS else MAX_SAMPLE, deadline):
            is_breaking = found[LOG_RATIO] > 1e-4  # by more than rounding explains
            breaking = chosen(found, is_breaking)
            for lead in _worth_trying(breaking):
                example = target.example(kind, lead)
                refuted = example and replace(statement, proof=example)
                if refuted and verify(refuted).verdict == "refuted":
                    return Outcome(refuted, _blame(target, kind, lead, breaking))
            best = chosen(found, [np.where(is_breaking, -np.inf, found[LOG_RATIO]).argmax()])
            if nearest.ratio < (ratio := np.exp(best[LOG_RATIO]).item()) < 1.001:
                nearest = Outcome(reason=_described(target, kind, best), ratio=ratio)
    return nearest


def _worth_trying(at: Points) -> Iterator[Points]:
    """A reader likes a clear failure, no mixture, the usual δ, one classifier and n near 10."""
    strangeness = np.abs(np.log(at[ALLOWED] / USUAL_DELTA)).round(3)
    size = np.abs(np.log(at["n"] / 10)).round()
    keys = at[LOG_RATIO] < 0.2, at[WEIGHT] < 1, strangeness, at[BITS] > 0, size, at[BITS]
    for order in (np.lexsort((-at[LOG_RATIO], *keys[::-1])), np.argsort(-at[SCORE])):
        yield from (chosen(at, [index]) for index in order[:_TRIES])


def _described(target: Target, kind: str, lead: Points) -> str:
    setting = ", ".join(f"{name} = {x}" for name, x in target.values(lead).items())
    bits, weight, atoms, bias = (lead[x].item() for x in (BITS, WEIGHT, ATOMS, BIAS))
    coins = f"2^{bits:.0f} classifiers that each err" if bits else "one classifier that errs"
    mixture = f", mixed with {1 - weight:g} of one that never errs" if weight < 1 else ""
    problem = {
        COINS: f"{coins} with probability {bias:.3g}{mixture}",
        NOISY: f"one example whose label is wrong with probability {bias:.3g}",
        FLIPS: f"{atoms:.0f} orthogonal examples with random labels",
    }.get(kind, f"{atoms:.0f} orthogonal examples, most of them unseen")
    chance = np.exp(lead[LOG_CHANCE]).item()
    return f"With {setting} and {problem}, it fails with probability {chance:.3g}."


def _blame(target: Target, kind: str, lead: Points, breaking: Points) -> str:
    """From the counterexample, and from the kinds of lead that did not break the claim."""
    if target.failure.free and target.failure.free.isdisjoint(target.conclusion.free):
        return "The bound does not depend on the chance of failure that it allows."
    if kind == NOISY:
        return "It fails even for a ŵ that is fixed before the sample, so look at its term in δ."
    if kind != COINS:
        return "It was broken only by a ŵ that is fitted to the sample, so look at its term in μ."
    if lead[WEIGHT] < 1:
        return "It was broken only by a mixture, so look at where it is not concave in er_S and KL."
    if not lead[BITS]:
        return "It fails even for one classifier, where KL = 0, so no larger factor of KL mends it."
    if breaking[BITS].all():
        return "It was broken only by a choice among many classifiers, so look at its term in KL."
    return "The kernel checked a counterexample."
