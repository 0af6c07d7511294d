"""Computes, exactly or by enclosures, whether a counterexample refutes a statement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb, fmpq
from sympy import And, Basic, Expr

from pacmargin.numerics.balls import ball_function
from pacmargin.numerics.numbers import number
from pacmargin.numerics.precision import working_precision
from pacmargin.numerics.refinement import decide
from pacmargin.numerics.rounding import decimal_down, decimal_nearest
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.scenarios import Margins, Outcome, Scenario, scenario_of
from pacmargin.theory.counterexamples import Counterexample, Point
from pacmargin.theory.notation import text
from pacmargin.theory.numbers import exact_number
from pacmargin.theory.observable import Observable, observable
from pacmargin.theory.statements import Statement
from pacmargin.theory.symbols import domain, n
from pacmargin.theory.terms import is_plain, w_hat

BITS = 64


@dataclass(frozen=True)
class Refutation:
    evidence: str
    axioms: tuple[str, ...]


def refute(statement: Statement, example: Counterexample) -> Refutation:
    """The evidence that `example` refutes the statement. It raises Unjustified if it does not."""
    if isinstance(example, Point) != (statement.failure is None):
        raise Unjustified("a Point refutes the statements that involve no chance, and only those")
    seen = observable(statement)
    values = {name: exact_number(value, name) for name, value in example.values.items()}
    needed = {x.name for x in (*seen.fixed, *seen.uniform) if x != w_hat}
    needed |= {
        x.name for loss in (*seen.sample.values(), *seen.true.values()) for x in loss.free_symbols
    }
    if needed - {"margin"} - values.keys() or values.keys() - needed - {"n"}:
        raise Unjustified(
            f"the counterexample must give just {', '.join(sorted(needed - {'margin'}))}"
        )
    for symbol in (*seen.fixed, *seen.uniform, n):
        for condition in domain(symbol) if symbol.name in values else ():
            if decide(condition, values) is not True:
                raise Unjustified(f"the counterexample does not meet {text(condition)}")
    with working_precision(BITS):
        scenario = scenario_of(example, values)
        if scenario.learns and w_hat in seen.fixed:
            raise Unjustified("the statement fixes ŵ before the sample")
        means = _means(seen, values)
        points = [{**values, **means(outcome)} for outcome in scenario.outcomes]
        for point in points:
            _require_failure(seen, point)
        setting = ", ".join(f"{name} = {value}" for name, value in example.values.items())
        sentences = [f"Take {setting}." if setting else ""]
        if not is_plain(statement.conclusion):
            sentences.append(scenario.description)
        sentences.append(_reading(seen.claim, points[len(points) // 2], len(points) > 1))
        if statement.failure is not None:
            sentences.append(_chance(scenario, ball_function(statement.failure)(**values)))
    return Refutation(" ".join(filter(None, sentences)), scenario.axioms)


def _means(seen: Observable, values: Mapping[str, Fraction]) -> Callable[[Outcome], dict[str, Any]]:
    @cache
    def loss_at(loss: Expr, margin: Expr) -> arb | fmpq:
        at = exact_number(margin, "margin") if margin.is_Rational else ball_function(margin)()
        value = ball_function(loss)(**values, margin=at)
        return value.fmpq() if value.is_exact() and value.is_finite() else value

    def mean(loss: Expr, law: Margins) -> arb | fmpq:
        shares = {margin: number(p) for margin, p in law.items() if p}
        return sum(loss_at(loss, margin) * share for margin, share in shares.items())

    def of_outcome(outcome: Outcome) -> dict[str, Any]:
        sides = zip((seen.sample, seen.true), outcome, strict=True)
        return {x.name: mean(loss, law) for losses, law in sides for x, loss in losses.items()}

    return of_outcome


def _require_failure(seen: Observable, point: Mapping[str, Any]) -> None:
    for condition in seen.conditions:
        if decide(condition, point, max_bits=256) is not True:
            raise Unjustified(f"the counterexample does not meet the hypothesis {text(condition)}")
    if decide(seen.claim, point, max_bits=256) is not False:
        raise Unjustified("the conclusion is not shown to fail at the counterexample")


def _reading(claim: Basic, point: Mapping[str, Any], typical: bool) -> str:
    def shown(side: Expr) -> str:
        value = ball_function(side)(**point)
        return decimal_nearest(value.mid(), 3) if value.is_finite() else f"{float(value):g}"

    failed = [
        f"{shown(part.lhs)} {part.rel_op} {shown(part.rhs)}"
        for part in And.make_args(claim)
        if part.is_Relational and decide(part, point, max_bits=256) is False
    ]
    start = "The conclusion fails on each such sample" if typical else "The conclusion fails"
    if not failed:
        return start + "."
    return f"{start}: it reads {' and '.join(failed)}{' on one of them' if typical else ''}."


def _chance(scenario: Scenario, allowed: arb) -> str:
    if not scenario.probability > allowed:
        raise Unjustified(
            "the counterexample is not shown to be likelier than the statement allows"
        )
    least = decimal_down(scenario.probability, 4)
    chance = least if scenario.probability == 1 else f"at least {least}"
    return f"So it fails with probability {chance}, where {float(allowed):.3g} is allowed."
