"""What a user's own statement must meet to be a method of certificates."""

import math
from collections.abc import Sequence

from pacmargin.classifiers.space import Dimension
from pacmargin.kernel.claims import FINITE_DIMENSION, D, S, w_hat
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.sorts import EXAMPLE, REAL
from pacmargin.kernel.terms import call, indicator, mean, variable
from pacmargin.numerics.proven.conditions import is_lattice
from pacmargin.prover.calculus.verification import verify
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.variables import names_in
from pacmargin.theory.catalogue import CATALOGUE, everything
from pacmargin.theory.door import reading_of
from pacmargin.theory.reading.parts import term_text
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.statements import Statement

_z = variable("z", EXAMPLE)
_ERROR = mean(D, _z, indicator(call("margin", w_hat, _z) <= 0))


def checked_statement(method: object, methods: Sequence[str]) -> str | Statement:
    """A statement of the catalogue stands for its id, which must be one of the `methods`."""
    if isinstance(method, Statement):
        if method.id in CATALOGUE and CATALOGUE[method.id].claim == method.claim:
            return method.id if method.id in methods else checked_statement(method.id, methods)
        if objection := _unfit(method) or _unproved(method):
            raise InputError(f"{method.id} cannot certify a classifier: {objection}")
        return method
    if not (isinstance(method, str) and method in CATALOGUE):
        raise unknown_name("method", method, methods)
    if (repair := CATALOGUE[method].repair) in methods:
        raise InputError(f"method {method!r} is refuted; use {repair!r}")
    raise InputError(
        f"method {method!r} is no proved bound on a classifier's error; "
        f"choose from {', '.join(methods)}"
    )


def own_bound(statement: Statement, dimension: Dimension) -> Reading:
    """No limit in d is taken, since the proof does not cover it."""
    if dimension == math.inf:
        theorem = verify(statement)._theorem
        assert theorem is not None
        assert theorem.claim is not None
        if FINITE_DIMENSION in theorem.claim.hypotheses or "d" in map(str, statement.variables):
            raise InputError(f"{statement.id} is proved for a finite d, but d is inf; use 'best'")
    return reading_of(statement)


def _unfit(statement: Statement) -> str | None:
    claim, bound = statement.claim, reading_of(statement)
    if statement.id == "best" or everything().get(statement.id, statement).claim != claim:
        return "that id means something else in the catalogue, so give it another"
    if bound.risk is None or normal(bound.risk) != normal(_ERROR) or bound.draws:
        return "it must conclude that error(D), the error of ŵ itself, is at most a bound"
    if bound.fixed_subjects:
        return "ŵ is chosen after the sample is seen, so it must be uniform in w_hat"
    if others := [x.name for x in claim.variables - {S, D, w_hat} if x.sort != REAL]:
        return f"it has the free variable {min(others)}, which margins say nothing about"
    if bound.failure is not variable("delta"):
        return f"it fails with probability {term_text(bound.failure)}; state it with failure=delta"
    if others := sorted(bound.inputs.keys() - bound.losses.keys()):
        return f"{term_text(bound.inputs[others[0]])} is no sample mean of a function of the margin"
    if not bound.losses:
        return "its bound does not depend on the margins"
    if unchecked := bound.unchecked({"n", "d", "delta", *bound.parameters, *bound.losses}):
        return f"the margins cannot show that {bound.worded(unchecked[0])}"
    for condition in filter(is_lattice, bound.conditions):
        if searched := names_in(condition) & {*bound.uniform} - {bound.threshold}:
            return (
                f"the search for {min(searched)} cannot keep to {term_text(condition)}; "
                "make that integer a parameter of its own, or write a number in its place"
            )
    for name, declared in bound.parameters.items():
        if name not in bound.uniform and not declared.paid_for:
            return f"it fixes {name} before the sample, so write the number in its place"
    return None


def _unproved(statement: Statement) -> str | None:
    result = verify(statement)
    if result.verdict != "proved":
        reason = f" ({result.reason})" if result.reason else ""
        return f"it is not proved, but {result.verdict}{reason}"
    cited = [name for name in result.axioms if name.startswith("cited:")]
    return f"it is not proved in full, but rests on {', '.join(cited)}" if cited else None
