"""Hands a counterexample to the kernel, and words what it found. It needs no SymPy."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import floor
from typing import Any, NamedTuple

from flint import arb

from pacmargin.kernel import counterexamples as judge
from pacmargin.kernel.balls.numbers import Imprecise, Undefined
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.claims import Claim, d, n
from pacmargin.kernel.coins import Span
from pacmargin.kernel.errors import require
from pacmargin.kernel.primitives import RELATIONS
from pacmargin.kernel.scenarios import Laws
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import Term, operands, substitute, subterms
from pacmargin.numerics.proven.rounding import decimal_down, decimal_nearest
from pacmargin.syntax.notation.formulas import LATEX
from pacmargin.syntax.notation.lettering import Spelling, lettering
from pacmargin.syntax.notation.prose import Block, Math, Phrase, listed
from pacmargin.syntax.numbers import exact_number


class Witness(NamedTuple):
    """All that the kernel needs to refute a claim."""

    claim: Claim
    values: dict[str, Any]  # as they were written
    choices: dict[Term, Term]
    scenario: Sequence[Any]  # its kind, and then its details


def evidence(witness: Witness) -> tuple[tuple[Block, ...], tuple[str, ...]]:
    """What shows the claim to be false, and the axioms used. It raises if the kernel disagrees."""
    claim, written, choices, (kind, *details) = witness
    values = {name: exact_number(value, name) for name, value in written.items()}
    variables = claim.variables.union(*(choice.free for choice in choices.values()))
    needed = {x.name for x in variables if x.sort == REAL}
    is_exact = needed <= values.keys() <= needed | {"n", "d"}
    require(is_exact, f"the counterexample must give just {', '.join(sorted(needed))}")
    found = judge.refute(claim, values, choices, kind, *details)
    scenario, allowed = found.scenario, found.allowed
    typical = scenario.outcomes[len(scenario.outcomes) // 2]

    named = {x.name: x for x in (n, d, *variables) if x.sort == REAL}
    letters = lettering(claim).beside(named.values())
    setting = [_value(letters[named[name]], value) for name, value in written.items()]
    scene: Phrase = ["Take ", *listed(setting, ", "), "."] if setting else []
    if kind == "coins":
        scene += _coins(claim, *details)
        first, last = details[2][0]
        typical = (min(max(first, floor(values["n"] * details[1])), last),) * 2  # the likeliest
    elif any(x.sort != REAL for x in claim.conclusion.free):
        description = _margins(kind, scenario.outcomes, values.get("n", 0), *details)
        scene.append(f" {description}" if scene else description)
    several = len(scenario.outcomes) > 1 or (kind == "coins" and len({*scenario.outcomes[0]}) > 1)
    outcome: Phrase = ["The conclusion fails", " on each such sample" if several else ""]
    if readings := [_reading(*x) for x in _failed_relations(witness, found, typical)]:
        outcome += [": it reads ", *listed(readings), " on one of them" if several else ""]
    outcome.append(".")
    if allowed is not None:
        least = decimal_down(scenario.probability, 4)
        chance = least if scenario.probability == 1 else f"at least {least}"
        outcome.append(
            f" So it fails with probability {chance}, where {float(allowed):.3g} is allowed."
        )
    return tuple(Block(words) for words in (scene, outcome) if words), scenario.axioms


def _failed_relations(
    witness: Witness, found: judge.Refutation, outcome: object
) -> list[tuple[arb, str, arb]]:
    """Those of the conclusion that fail in this outcome, each with the values of its sides."""
    failed = []
    for part in operands("and", substitute(witness.claim.conclusion, witness.choices)):
        with working_precision(judge.PRECISIONS[-1]), suppress(Undefined, Imprecise):
            if part.op in RELATIONS and found.value(part, outcome) is False:
                left, right = (arb(found.value(side, outcome)) for side in part.args)
                failed.append((left, part.op, right))
    return failed


def _margins(kind: str, outcomes: Sequence[Laws], size: Fraction | int, given: Any, *_: Any) -> str:
    if kind == "point":
        shares = (f"{margin} with probability {share}" for margin, share in given.items())
        return f"The margin of ŵ is {', '.join(shares)}."
    if kind == "unseen atoms":
        return (
            f"x is uniform on {given} basis vectors and y is 1. ŵ is 1/√{given} on the coordinates "
            "that the sample has seen, and minus that on the others."
        )
    if kind == "seen atoms":
        return (
            f"x is uniform on {given} basis vectors and y is 1. ŵ is 1/√{size} on the coordinates "
            "that the sample has seen, and 0 on the others. The rest of its length is on one more."
        )
    first, last = (size * [*sample.values()][1] for sample, _ in (outcomes[0], outcomes[-1]))
    errors = f"from {first} to {last}" if first < last else f"{first}"
    if kind == "noisy label":
        law = f"x is always ŵ, and y is −1 with probability {given}."
        return f"{law} The sample has {errors} such labels."
    return (
        f"x is uniform on {given} basis vectors and y is a coin flip, so every classifier errs "
        f"half of the time. ŵ is each coordinate's majority label over √{given}. It makes "
        f"{errors} errors on the sample."
    )


def _coins(
    claim: Claim, bits: int, bias: Fraction, errors: Sequence[Span], weight: Fraction
) -> Phrase:
    counts = " or ".join(f"{a:,}" if a == b else f"{a:,} to {b:,}" for a, b in errors)
    counts += " error" if counts == "1" else " errors"
    errs: Phrase = ["errs, with a loss of 1, with probability ", _decimal(bias)]
    if not bits:
        words: Phrase = [" The prior and the posterior are on one classifier, which ", *errs]
        words.append(f". Consider the samples on which it makes {counts}.")
    else:
        words = [" Each of ", Math(f"2^{bits}", f"2^{{{bits}}}"), " classifiers ", *errs]
        words.append(
            ", independently of the others, and the prior is uniform on them. Consider the samples "
            f"on which one of them makes {counts}, and put the posterior on that one."
        )
        if any(x.op == "divergence" and x.args[1] in claim.uniform for x in subterms(claim.event)):
            words.append(" A prior that may depend on the sample is moved there too.")
    if weight < 1:
        words += [" Then both laws give ", _decimal(1 - weight)]
        words.append(" of their mass to one more classifier, which never errs.")
    return words


def _decimal(value: Fraction) -> Math:
    short = f"{float(value):.15g}"
    written = short if Fraction(short) == value else str(value)
    return Math(written, _number(written))


def _value(name: Spelling, value: object) -> Math:
    return Math(f"{name.typed} = {value}", f"{name.latex} = {_number(str(value))}")


def _reading(left: arb, relation: str, right: arb) -> Math:
    digits = next((x for x in range(3, 16) if _rough(left, x) != _rough(right, x)), 3)
    a, b = _rough(left, digits), _rough(right, digits)
    return Math(f"{a} {relation} {b}", LATEX.fill(relation, _number(a), _number(b)))


def _number(written: str) -> str:
    power = re.sub(r"[eE]\+?(-?)0*(\d+)$", r"\\times 10^{\1\2}", written)
    return power.replace("inf", r"\infty").replace("_", "")


def _rough(value: arb, digits: int) -> str:
    return decimal_nearest(value.mid(), digits) if value.is_finite() else f"{float(value):g}"
