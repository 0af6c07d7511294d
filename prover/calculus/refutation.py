"""Hands a counterexample to the kernel, and words what it found."""

from flint import arb

from pacmargin.kernel import counterexamples as judge
from pacmargin.kernel.claims import Claim, w_hat
from pacmargin.kernel.errors import require
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import Term, call
from pacmargin.numerics.rounding import decimal_down, decimal_nearest
from pacmargin.theory import risks, terms
from pacmargin.theory.conversion import to_term
from pacmargin.theory.counterexamples import Counterexample
from pacmargin.theory.numbers import exact_number


def refute(claim: Claim, example: Counterexample) -> tuple[str, tuple[str, ...]]:
    """The evidence that the example refutes the claim, and its axioms. It raises if it does not."""
    values = {name: exact_number(value, name) for name, value in example.values.items()}
    choices = _choices(claim)
    variables = claim.variables.union(*(choice.free for choice in choices.values()))
    needed = {x.name for x in variables if x.sort == REAL}
    is_exact = needed <= values.keys() <= needed | {"n", "d"}
    require(is_exact, f"the counterexample must give just {', '.join(sorted(needed))}")
    scenario, failed, allowed = judge.refute(claim, values, choices, *example.scenario())

    setting = ", ".join(f"{name} = {value}" for name, value in example.values.items())
    sentences = [f"Take {setting}."] * bool(setting)
    if any(x.sort != REAL for x in claim.conclusion.free):
        sentences.append(scenario.description)
    several = len(scenario.outcomes) > 1
    start = "The conclusion fails on each such sample" if several else "The conclusion fails"
    reading = " and ".join(f"{_rough(a)} {relation} {_rough(b)}" for a, relation, b in failed)
    sentences.append(
        start + (reading and f": it reads {reading}{' on one of them' * several}") + "."
    )
    if allowed is not None:
        least = decimal_down(scenario.probability, 4)
        chance = least if scenario.probability == 1 else f"at least {least}"
        sentences.append(
            f"So it fails with probability {chance}, where {float(allowed):.3g} is allowed."
        )
    return " ".join(sentences), scenario.axioms


def _choices(claim: Claim) -> dict[Term, Term]:
    """For an abstract claim: the 0-1 loss, with Q = N(μŵ, I) and P = N(0, I), or of ŵ alone."""
    P, Q, w, z = map(to_term, (terms.P, terms.Q, terms.w, terms.z))
    if w_hat in claim.variables:
        return dict.fromkeys(claim.variables & {P, Q}, to_term(risks.prior))
    value = terms.score if Q in claim.variables else terms.unit_margin
    choices = {
        P: to_term(risks.prior),
        Q: to_term(risks.gaussian),
        to_term(terms.ell(terms.w, terms.z)).args[0]: call(
            "lambda", w, z, to_term(risks.at_most(value, 0))
        ),
    }
    return {x: choice for x, choice in choices.items() if x in claim.variables}


def _rough(value: arb) -> str:
    return decimal_nearest(value.mid(), 3) if value.is_finite() else f"{float(value):g}"
