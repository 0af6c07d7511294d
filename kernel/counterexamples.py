"""Judges, exactly or by enclosures, whether a scenario refutes a claim."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from flint import arb

from pacmargin.kernel import theorems
from pacmargin.kernel.balls import arithmetic
from pacmargin.kernel.balls.evaluation import Assignment, Evaluator, compiled, is_in
from pacmargin.kernel.balls.numbers import ZERO, Imprecise, Number, number
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.claims import FINITE_DIMENSION, Claim, S, d, n, w_hat
from pacmargin.kernel.coins import CoinScenario
from pacmargin.kernel.errors import NotShown, Rejected, require
from pacmargin.kernel.scenarios import SCENARIOS, CheckedScenario, Laws
from pacmargin.kernel.sorts import CLASSIFIER, EXAMPLE, REAL, law
from pacmargin.kernel.terms import Term, as_term, call, indicator, operands, substitute, subterms

PRECISIONS = (64, 320)
_MODELLED = ("dimension", "margin", "divergence", "mean")


class Refutation(NamedTuple):
    scenario: CheckedScenario
    value: Callable[[Term, Any], Any]  # of a term in an outcome, inside `working_precision`
    allowed: arb | None


def refute(
    claim: Claim,
    values: Mapping[str, Fraction],
    choices: Mapping[Term, Term],
    kind: str,
    *details: Any,
) -> Refutation:
    """Return only if the claim is false.

    `values` are those of the real variables. `choices` are those of the losses and the laws of
    classifiers, as terms in ŵ. The scenario of this `kind` gives ŵ and the laws of examples.
    Coins give the losses and the laws of classifiers too, and so take no choices.
    """
    require(claim.is_well_formed, "the claim is ill-formed")
    require(all(type(x) in (int, Fraction) for x in values.values()), "a value is not rational")
    require(
        (kind == "point") == (claim.failure is None),
        "a Point refutes the statements that involve no chance, and only those",
    )
    for x, value in choices.items():
        require(not _is_given(x), f"{x.name} is no choice")
        are_plain = (y is w_hat or y.sort == REAL for y in value.free)
        require(all(are_plain), f"{x.name} may depend on ŵ alone")
        theorems.require_value(x, value, [])
    fixed = frozenset().union(*(choices.get(x, x).free for x in claim.fixed))
    hypotheses = [substitute(hypothesis, choices) for hypothesis in claim.hypotheses]
    conclusion = substitute(claim.conclusion, choices)
    chosen = frozenset().union(*(value.free for value in choices.values()))
    for x in {x for x in claim.variables | chosen | {n, d} if x.sort == REAL}:
        if x.name in values or x in claim.variables | chosen:
            allowed = x.name in values and is_in(number(values[x.name]), x.label[1])
            require(allowed, f"the counterexample needs {x.name} to be {x.label[1].allowed()}")
    for x in conclusion.free.union(*(hypothesis.free for hypothesis in hypotheses)):
        has_value = not choices if kind == "coins" else _is_given(x)
        require(has_value, f"no scenario gives {x.name} a value")
    for bits in PRECISIONS:
        with working_precision(bits), suppress(Imprecise):
            if kind == "coins":
                coins = CoinScenario(claim, values, *details)
                return _judged(hypotheses, conclusion, claim.failure, coins.scenario(), coins)
            scenario = SCENARIOS[kind](values, *details)
            is_too_late = scenario.learns and w_hat in fixed
            require(not is_too_late, "the statement fixes ŵ before the sample")
            return _judged(hypotheses, conclusion, claim.failure, scenario, _Model(values))
    raise Rejected("the counterexample is too close to call")


def _is_given(x: Term) -> bool:
    return x is w_hat or x.sort in (REAL, law(EXAMPLE))


def _judged(
    hypotheses: list[Term],
    conclusion: Term,
    failure: Term | None,
    scenario: CheckedScenario,
    model: "_Model | CoinScenario",
) -> Refutation:
    for laws in scenario.outcomes:
        for formula in (*hypotheses, ~conclusion):
            if (truth := model.value(formula, laws)) is None:
                raise Imprecise("the two sides are too close")
            if not truth and formula in hypotheses:
                raise NotShown("a hypothesis at the counterexample", formula)
            require(truth, "the conclusion is not shown to fail at the counterexample")
    allowed = None if failure is None else arb(compiled(failure)(model.numbers))
    is_likely = allowed is None or scenario.probability > allowed
    require(is_likely, "the counterexample is not shown to be likelier than the statement allows")
    return Refutation(scenario, model.value, allowed)


class _Model:
    """An example is known by the margin of ŵ on it, and a law of examples by those margins."""

    def __init__(self, values: Mapping[str, Fraction]) -> None:
        self.numbers: Assignment = {name: number(value) for name, value in values.items()}
        self.compiled = lru_cache(1_000)(lambda term: compiled(term, self._special))

    def value(self, term: Term, laws: Laws) -> Any:
        return self.compiled(term)({**self.numbers, " laws": laws})

    def _special(self, term: Term) -> Evaluator | None:
        first = term.args[0] if term.args else term
        match term.op:
            case "forall" | "tends":
                return lambda values: None
            case "sum":
                index = term.args[2].args[0].name
                is_new = index not in (*self.numbers, d.name)
                require(is_new, f"{index} is both a variable and an index")
            case "defined":  # its parameters could pass for d, ŵ or S
                ops = {part.op for part in subterms(first)}
                require(ops.isdisjoint(_MODELLED), f"{term.name} is no function of numbers")
            case "dimension" if term is FINITE_DIMENSION:
                return lambda values: True
            case "margin" if first is w_hat:
                return lambda values: compiled(values[term.args[1]])({})
            case "divergence" if term.args[1] is call("gaussian", call("origin"), 1):
                return self.compiled(_length(first, "gaussian") ** 2 / 2)
            case "mean" if first.sort == law(CLASSIFIER):
                return self.compiled(_gibbs_loss(first, *term.args[1].args))
            case "mean" if first.sort == law(EXAMPLE) and first.op == "variable":
                return self._mean(first is S, *term.args[1].args)
        return None

    def _mean(self, is_sample: bool, z: Term, body: Term) -> Evaluator:
        node = self.compiled(body)
        of_margin = lru_cache(1_000)(lambda margin: node({**self.numbers, z: margin}))
        is_closed = all(x.sort == REAL and x.name in self.numbers for x in body.free - {z, w_hat})

        def mean(values: Assignment) -> Number:
            total = ZERO
            for margin, share in values[" laws"][not is_sample].items():
                if share:
                    loss = of_margin(margin) if is_closed else node({**values, z: margin})
                    total = arithmetic.add(total, arithmetic.multiply(loss, number(share)))
            return total

        return mean


def _length(measure: Term, *kinds: str) -> Term:
    """The μ of N(μŵ, I), or of that law's truncated kin."""
    require(measure.op in kinds, "a law of classifiers has no closed form")
    if measure.op == "truncated":
        length, direction = measure.args
    else:
        centre, scale = measure.args
        require(scale is as_term(1), "a law of classifiers has no closed form")
        length, direction = centre.args or (as_term(0), w_hat)
    require(direction is w_hat, "a law of classifiers is not about ŵ")
    return length


def _gibbs_loss(measure: Term, w: Term, body: Term) -> Term:
    """The chance that the score is at most a level, or above it, as a function of the margin."""
    length = _length(measure, "gaussian", "truncated")
    if w not in body.free:
        return body + 0 * length
    event = body.args[0] if body.op == "if" else body
    is_known = event.op in ("<=", ">") and body is indicator(event) and event.args[0].op == "score"
    require(is_known and event.args[0].args[0] is w, "a Gibbs loss has no closed form")
    margin, level = call("margin", w_hat, event.args[0].args[1]), event.args[1]
    if w not in level.free and measure.op == "truncated":
        below = call("truncated_loss", length, margin, level)
    elif w not in level.free:
        below = call("Phibar", length * margin - level)
    else:
        factors = list(operands("mul", level))
        scales = [factor for factor in factors if w not in factor.free]
        is_cone = [x for x in factors if x not in scales] == [call("norm", w)]
        require(is_cone and measure.op == "gaussian", "a Gibbs loss has no closed form")
        below = call("cone_loss", length, margin, call("mul", 1, *scales), d)
    return below if event.op == "<=" else 1 - below
