"""Each margin bound as a checked statement about the error of ŵ itself."""

from dataclasses import replace
from functools import lru_cache

from sympy import And, Expr

from pacmargin.runtime.errors import unknown_name
from pacmargin.theory.catalogue import (
    beyond,
    jin_wang,
    mcallester_gibbs,
    mcallester_linear,
    truncation,
    vc,
    voting,
)
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_plus_inverted
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.functions import kl, kl_plus
from pacmargin.theory.reading.solving import proposal
from pacmargin.theory.risks import error, mu_of_gamma
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited, Step, Use
from pacmargin.theory.terms import D

_doubled, _doubled_at_mu = voting.equation_6.at(), truncation.majority.at(mu=mu_of_gamma)

# A method's bound, and the step from the risk that it bounds to the error of ŵ.
_ROUTES: dict[str, tuple[Statement, Step | None]] = {
    "free-margin": (beyond.free_margin, None),
    "maurer": (jin_wang.maurer_margin, _doubled),
    "jw-thm-3.1": (jin_wang.theorem_3_1, _doubled),
    "jw-thm-2.2": (jin_wang.theorem_2_2, _doubled),
    "jw-eq-9": (jin_wang.equation_9, voting.proposition_3_4.at()),
    "jw-eq-17": (jin_wang.equation_17, voting.lemma_3_6.at()),
    "mca-thm-1": (mcallester_gibbs.theorem_1, truncation.majority.at()),
    **{
        gibbs.id: (gibbs, _doubled_at_mu)
        for gibbs in (
            mcallester_gibbs.theorem_2_repaired,
            mcallester_gibbs.corollary_1,
            mcallester_gibbs.equation_11,
        )
    },
    **{
        direct.id: (direct, None)
        for direct in (
            voting.equation_7_repaired,
            voting.proposition_2_5_repaired,
            voting.proposition_3_7_repaired,
            vc.equation_12_repaired,
            mcallester_gibbs.equation_13,
            mcallester_linear.theorem_3,
            mcallester_linear.equation_20,
            mcallester_linear.equation_21,
            mcallester_linear.equation_22,
            mcallester_linear.equation_3,
        )
    },
}

CLASSIFIER_METHODS = tuple(_ROUTES)
CITED_METHODS = tuple(x for x, (source, _) in _ROUTES.items() if isinstance(source.proof, Cited))


@lru_cache(maxsize=len(_ROUTES))
def classifier_bound(method: str) -> Statement:
    """The statement `er_D(ŵ) ≤ …` that a certificate by this method rests on."""
    if method not in _ROUTES:
        raise unknown_name("method", method, _ROUTES)
    source, link = _ROUTES[method]
    if link is None and source.conclusion.is_Relational and source.conclusion.lhs == error(D):
        return source
    solved = proposal(source.claim.conclusion)  # the proof below has it checked
    assert solved is not None
    risk, value = (to_sympy(term, evaluate=True) for term in solved[-1][:2])
    steps = [source.at(), *_inversion(source)]
    if isinstance(link, Use):
        value = _linked(link).xreplace({risk: value})
        steps.append(link)
    conclusion = error(D) <= value
    return replace(
        source,
        id=f"{method}-for-classifier",
        title=f"{source.title}, as a bound on the error of ŵ",
        note="",
        conclusion=conclusion,
        uniform=[x for x in source.uniform if x in conclusion.free_symbols],
        quantities={},
        proof=steps,
    )


def _linked(link: Use) -> Expr:
    return link.statement.conclusion.rhs.xreplace(link.values)


def _inversion(source: Statement) -> list[Step]:
    """The step that solves kl(q‖p) ≤ c for p, if the conclusion has that form."""
    gap = source.conclusion.args[0]
    if isinstance(source.conclusion, And) or not isinstance(gap, kl | kl_plus):
        return []
    inverse = axiom["def-kl-inv-largest"] if isinstance(gap, kl) else kl_plus_inverted
    return [inverse.at(q=gap.args[0], p=gap.args[1], c=source.conclusion.rhs, given=[source.at()])]
