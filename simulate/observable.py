"""Fills in what a statement leaves abstract, so that a sample can be seen to meet it or not."""

from collections.abc import Mapping
from dataclasses import dataclass

from sympy import And, Basic, Expr, Symbol

from pacmargin.runtime.errors import InputError
from pacmargin.theory import catalogue, terms
from pacmargin.theory.posteriors import GAUSSIAN
from pacmargin.theory.readings import FINITE_KL, Reading, replaced
from pacmargin.theory.risks import at_most
from pacmargin.theory.statements import Statement
from pacmargin.theory.symbols import mu
from pacmargin.theory.terms import Divergence, Expect, P, Q, Sorted, ell, is_plain, w, w_hat, z


@dataclass(frozen=True)
class Observable:
    """`claim` holds where `conditions` do. `sample` and `true` give the loss behind each mean."""

    claim: Basic
    conditions: tuple[Basic, ...]
    sample: Mapping[Symbol, Expr]
    true: Mapping[Symbol, Expr]
    fixed: tuple[Symbol, ...]
    uniform: tuple[Symbol, ...]


def observable(statement: Statement) -> Observable:
    """The statement for one choice of whatever it leaves abstract.

    The loss ℓ is the 0-1 loss. With a posterior Q, that is N(μŵ, I) and the prior P is N(0, I).
    Without one, P is all at ŵ, which must then be fixed before the sample.
    """
    uniform = set(statement.uniform)
    hypotheses = [h for h in statement.hypotheses if h not in FINITE_KL]
    formulas = [_concrete(f, statement) for f in (statement.conclusion, *hypotheses)]
    if Q in uniform and _is_abstract(statement):
        uniform |= {mu, w_hat}
    names = {name: _concrete(term, statement) for name, term in statement.names.items()}
    names = {name: term for name, term in names.items() if isinstance(term, Expect)}
    reading = Reading(formulas[1:], formulas[0], names)
    sample, true = reading.losses(sample=True), reading.losses(sample=False)
    conditions = (*reading.conditions, *(reading.hypotheses[h] for h in reading.assumed))
    parts = (*reading.claims, *conditions, *sample.values(), *true.values())
    if reading.draws or not reading.claims or not all(map(is_plain, parts)):
        advice = "; try the distribution coins or experts" * (
            P in statement.variables or Q in uniform
        )
        raise InputError(
            f"{statement.id} is no relation between means of losses of the margin{advice}"
        )
    used = {x for f in (*formulas, statement.failure) if f is not None for x in f.free_symbols}
    used = {x for x in used if x == w_hat or not isinstance(x, Sorted)}
    return Observable(
        And(*reading.claims),
        conditions,
        sample,
        true,
        tuple(sorted(used - uniform, key=str)),
        tuple(sorted(used & uniform, key=str)),
    )


def _is_abstract(statement: Statement) -> bool:
    return Q in statement.variables and not {mu, w_hat} & set(statement.variables)


def _concrete(formula: Basic, statement: Statement) -> Basic:
    def at_w_hat(part: Basic) -> Basic | None:
        if isinstance(part, Expect) and part.args[0] == P:
            return replaced(part.args[1], {ell(w, z): at_most(terms.unit_margin, 0)}.get)
        return None

    if _is_abstract(statement):
        kl = catalogue.statement(GAUSSIAN.kl_lemma).quantities["value"]
        choice = {Divergence(Q, P): kl, ell(w, z): at_most(terms.score, 0), Q: GAUSSIAN.law}
        return replaced(formula, choice.get)
    return formula if w_hat in statement.variables else replaced(formula, at_w_hat)
