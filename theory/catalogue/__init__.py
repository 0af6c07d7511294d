"""Every statement of both papers and from the literature, with its proof or its counterexample."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType

from pacmargin.runtime.errors import unknown_name
from pacmargin.theory.catalogue import (
    beyond,
    chernoff,
    gaussians,
    held_out,
    jin_wang,
    literature,
    mcallester_gibbs,
    mcallester_linear,
    moments,
    pac_bayes,
    rates,
    truncation,
    vc,
    voting,
)
from pacmargin.theory.catalogue.classifier_bounds import CLASSIFIER_METHODS, classifier_bound
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Step, Union, Use

__all__ = ["CATALOGUE", "CLASSIFIER_METHODS", "classifier_bound", "statement"]

_IN_THE_PAPERS_ORDER = (
    pac_bayes.theorem_2_1,
    jin_wang.theorem_2_2,
    jin_wang.equation_3,
    voting.proposition_2_3,
    voting.equation_6,
    voting.equation_7,
    voting.equation_7_repaired,
    voting.proposition_2_4,
    jin_wang.equation_9,
    voting.proposition_2_5,
    voting.proposition_2_5_repaired,
    jin_wang.theorem_3_1,
    jin_wang.proposition_3_2,
    jin_wang.remark_monotone,
    jin_wang.remark_monotone_repaired,
    vc.equation_12,
    vc.equation_12_repaired,
    vc.corollary_3_3,
    voting.proposition_3_4,
    voting.proposition_3_5,
    voting.lemma_3_6,
    jin_wang.equation_17,
    voting.proposition_3_7,
    voting.proposition_3_7_repaired,
    mcallester_gibbs.equation_1,
    mcallester_gibbs.equation_2,
    mcallester_linear.equation_3,
    rates.equation_3,
    pac_bayes.equation_4,
    pac_bayes.equation_5,
    pac_bayes.equation_6,
    truncation.truncated_kl,
    truncation.lemma_1,
    mcallester_gibbs.theorem_1,
    mcallester_gibbs.theorem_2,
    mcallester_gibbs.theorem_2_repaired,
    truncation.lemma_2,
    truncation.equation_8,
    truncation.equation_10,
    truncation.lemma_3,
    pac_bayes.remark_kl,
    pac_bayes.remark_kl_repaired,
    mcallester_gibbs.corollary_1,
    mcallester_gibbs.equation_11,
    rates.equation_11,
    mcallester_gibbs.equation_12,
    rates.equation_12,
    mcallester_gibbs.equation_13,
    rates.equation_13,
    truncation.lemma_4,
    truncation.lemma_4_repaired,
    truncation.corollary_2,
    truncation.corollary_2_repaired,
    mcallester_linear.equation_18,
    mcallester_linear.equation_19,
    mcallester_linear.theorem_3,
    mcallester_linear.equation_20,
    mcallester_linear.equation_21,
    rates.equation_21,
    mcallester_linear.equation_22,
    rates.equation_22,
    pac_bayes.lemma_5,
    chernoff.lemma_6,
    pac_bayes.lemma_7,
    pac_bayes.lemma_8,
    pac_bayes.maurer,
    beyond.free_margin,
    chernoff.holdout,
    held_out.holdout_share,
    literature.hoeffding,
    literature.quadratic,
    literature.trade_off,
    moments.catoni,
    moments.alquier,
    moments.bernstein,
    moments.unexpected_bernstein,
    literature.split_kl,
    literature.data_prior,
    literature.sampled,
    chernoff.occam,
    literature.vote,
    literature.tandem,
    moments.convex,
    gaussians.diagonal_kl,
)

CATALOGUE: Mapping[str, Statement] = MappingProxyType({s.id: s for s in _IN_THE_PAPERS_ORDER})


def statement(id: str) -> Statement:
    """The catalogue's statement with this id, or a lemma or axiom that one of its proofs uses.

    Parameters
    ----------
    id : str
        Such as "jw-thm-3.1". `pacmargin list` gives the ids.

    Returns
    -------
    Statement
        Print it to read it, or use it in a proof with `at`.

    Examples
    --------
    >>> import pacmargin as pm
    >>> theorem = pm.statement("jw-thm-3.1")
    >>> theorem.failure, theorem.uniform
    (delta, (mu, w_hat))
    """
    if isinstance(id, str):
        if id in CATALOGUE:
            return CATALOGUE[id]
        if id in everything():
            return everything()[id]
    raise unknown_name("statement", id, CATALOGUE)


@cache
def everything() -> Mapping[str, Statement]:
    """The catalogue, the statements that certificates rest on, and all that their proofs use."""
    found: dict[str, Statement] = {}
    waiting = [
        *CATALOGUE.values(),
        *map(classifier_bound, CLASSIFIER_METHODS),
        jin_wang.maurer_margin_dimension_free,
        beyond.free_margin_dimension_free,
        gaussians.log_ratio,
    ]
    for current in waiting:
        if found.setdefault(current.id, current) is current:
            waiting += [used for used in uses(current) if used not in waiting]
    return MappingProxyType(found)


def uses(user: Statement) -> list[Statement]:
    """The statements that a proof uses directly, each once."""
    seen: dict[Step, None] = {}

    def visit(step: object) -> None:
        if isinstance(step, Step) and step not in seen:
            for earlier in (*step.given, step.step) if isinstance(step, Union) else step.given:
                visit(earlier)
            seen[step] = None

    for step in user.proof if isinstance(user.proof, tuple) else ():
        visit(step)
    return list(dict.fromkeys(step.statement for step in seen if isinstance(step, Use)))


def results_used(user: Statement) -> list[str]:
    """The ids of the catalogue's results that a proof uses, directly or through lemmas."""
    found = [[used.id] if used.id in CATALOGUE else results_used(used) for used in uses(user)]
    return list(dict.fromkeys(name for names in found for name in names))


def printed_form(repaired: Statement) -> Statement | None:
    """The refuted statement that this one repairs, if any."""
    return next((s for s in CATALOGUE.values() if s.repair == repaired.id), None)
