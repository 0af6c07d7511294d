"""Every statement of both papers and from the literature, with its proof or its counterexample.

SymPy takes a while to build a statement, so each module loads when one of its own is wanted.
"""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module
from types import MappingProxyType

from pacmargin.runtime.errors import unknown_name
from pacmargin.syntax.letters import is_bound_text
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.on_demand import OnDemand
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Step, Union, Use

# In the papers' order: a module, and the ids of results in it.
_CONTENTS = (
    "pac_bayes: jw-thm-2.1",
    "jin_wang: jw-thm-2.2 jw-eq-3",
    "voting: jw-prop-2.3 jw-eq-6 jw-eq-7 jw-eq-7-repaired jw-prop-2.4",
    "jin_wang: jw-eq-9",
    "voting: jw-prop-2.5 jw-prop-2.5-repaired",
    "jin_wang: jw-thm-3.1 jw-prop-3.2 jw-remark-monotone",
    "jin_wang: jw-remark-monotone-repaired",
    "vc: jw-eq-12 jw-eq-12-repaired jw-cor-3.3",
    "voting: jw-prop-3.4 jw-prop-3.5 jw-lem-3.6",
    "jin_wang: jw-eq-17",
    "voting: jw-prop-3.7 jw-prop-3.7-repaired",
    "mcallester_gibbs: mca-eq-1 mca-eq-2",
    "mcallester_linear: mca-eq-3",
    "rates: mca-eq-3-rate",
    "mcallester_general: mca-eq-4 mca-eq-5 mca-eq-6",
    "truncation: mca-kl-truncated mca-lem-1",
    "mcallester_gibbs: mca-thm-1 mca-thm-2 mca-thm-2-repaired",
    "truncation: mca-lem-2 mca-eq-8 mca-eq-10 mca-lem-3",
    "mcallester_general: mca-remark-kl mca-remark-kl-repaired",
    "mcallester_gibbs: mca-cor-1 mca-eq-11",
    "rates: mca-eq-11-rate",
    "mcallester_gibbs: mca-eq-12",
    "rates: mca-eq-12-rate",
    "mcallester_gibbs: mca-eq-13",
    "rates: mca-eq-13-rate",
    "truncation: mca-lem-4 mca-lem-4-repaired mca-cor-2 mca-cor-2-repaired",
    "mcallester_linear: mca-eq-18 mca-eq-19 mca-thm-3 mca-eq-20 mca-eq-21",
    "rates: mca-eq-21-rate",
    "mcallester_linear: mca-eq-22",
    "rates: mca-eq-22-rate",
    "mcallester_general: mca-lem-5",
    "chernoff: mca-lem-6",
    "mcallester_general: mca-lem-7 mca-lem-8",
    "pac_bayes: maurer",
    "beyond: free-margin",
    "chernoff: holdout",
    "held_out: holdout-share",
    "literature: pb-hoeffding pb-quadratic pb-lambda",
    "moments: pb-catoni pb-alquier pb-bernstein pb-unexpected-bernstein",
    "variances: pb-root pb-chi-square",
    "anytime: pb-anytime pb-kl-anytime",
    "unbounded: pb-sub-gaussian pb-second-moment",
    "literature: pb-split-kl pb-data-prior",
    "draws: pb-sampled pb-data-prior-sampled pb-sampled-per-example pb-single-draw",
    "chernoff: occam occam-bits",
    "literature: pb-vote pb-tandem",
    "moments: pb-convex",
    "gaussians: kl-diagonal-gaussian",
    "lemmas:",
    "bernoulli:",
    "zero_rows:",
    "relaxations:",
    "catoni:",
    "linear_bounds:",
)
_GENERAL = (
    "pac_bayes mcallester_general chernoff literature moments variances anytime unbounded draws"
)
_HOMES = {id: line.partition(":")[0] for line in _CONTENTS for id in line.split()[1:]}


@lru_cache(maxsize=len(_CONTENTS))
def _statements_in(module: str) -> dict[str, Statement]:
    named = vars(import_module(f"{__name__}.{module}")).values()
    return {x.id: x for x in named if isinstance(x, Statement)}


CATALOGUE: Mapping[str, Statement] = OnDemand(_HOMES, lambda id: _statements_in(_HOMES[id])[id])


def general_results() -> list[Statement]:
    """The results about any prior and any loss, without the wait for those about margins."""
    return [CATALOGUE[id] for id, home in _HOMES.items() if home in _GENERAL.split()]


def find(id: str) -> Statement | None:
    return CATALOGUE[id] if id in CATALOGUE else everything().get(id)


def statement(id: str) -> Statement:
    """The catalogue's statement with this id, or a lemma or axiom that one of its proofs uses.

    Parameters
    ----------
    id : str
        Such as "jw-thm-3.1". `pacmargin list` gives the ids. A bound in text, as `decide` reads
        it, gives a statement with no proof.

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
    if is_bound_text(id):
        from pacmargin.theory.bound_texts import bound_statement  # it loads the grammar

        return bound_statement(id)
    if not isinstance(id, str) or (found := find(id)) is None:
        raise unknown_name("statement", id, everything())
    return found


@cache
def everything() -> Mapping[str, Statement]:
    """The catalogue, the statements that certificates rest on, and all lemmas and axioms."""
    from pacmargin.theory.catalogue.classifier_bounds import CLASSIFIER_METHODS, classifier_bound

    found: dict[str, Statement] = {}
    modules = dict.fromkeys(line.partition(":")[0] for line in _CONTENTS)
    named = [x for module in modules for x in _statements_in(module).values()]
    waiting = [*CATALOGUE.values(), *map(classifier_bound, CLASSIFIER_METHODS), *named]
    for current in waiting:
        if found.setdefault(current.id, current) is current:
            waiting += [used for used in uses(current) if used not in waiting]
    return MappingProxyType({**found, **axiom})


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
    beside = _statements_in(_HOMES[repaired.id]).values() if repaired.id in CATALOGUE else ()
    return next((s for s in beside if s.repair == repaired.id), None)
