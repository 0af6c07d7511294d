"""The statement that a bound in text stands for."""

from collections.abc import Mapping
from functools import lru_cache

from sympy import oo

from pacmargin.kernel.primitives import FORMS
from pacmargin.kernel.terms import Term, joined, substitute, subterms, variable
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.bounds import read_bound
from pacmargin.syntax.bounds.risks import ROLES
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.printing import text
from pacmargin.syntax.variables import names_in
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.risks import gibbs_error, gibbs_loss
from pacmargin.theory.statements import Statement
from pacmargin.theory.symbols import d, delta, mu, n
from pacmargin.theory.terms import D, Divergence, P, Q, S, ell, w, w_hat, z
from pacmargin.theory.texts import listed

_GENERAL = {"KL": Divergence(Q, P), "n": n, "delta": delta}
_GENERAL |= {"er_D": gibbs_loss(D, Q, ell(w, z)), "er_S": gibbs_loss(S, Q, ell(w, z))}
_MARGIN = {"er_D": gibbs_error(D), "er_S": gibbs_error(S), "mu": mu, "d": d, "n": n, "delta": delta}
_TAKEN = {"D", "P", "Q", "S", "ell", "h", "w", "w_hat", "z"}


def bound_statement(
    claim: str, where: object = (), uniform: object = (), let: Mapping[str, str] | None = None
) -> Statement:
    """With probability 1 − δ, for all Q with a finite KL, or else for all μ and ŵ.

    Every other name is fixed before the sample, unless it is `uniform`. The id is the bound in
    plain text.
    """
    let = {} if let is None else let
    if not isinstance(let, Mapping):
        raise InputError(f"let is {shortened(let)}; expected a dict such as {{'er_D': 'L(Q)'}}")
    conditions, late = tuple(listed(where)), tuple(listed(uniform))
    for part in (claim, *conditions, *late, *let, *let.values()):
        if not isinstance(part, str):
            raise InputError(f"{shortened(part)} must be a text, as the bound is one")
    return _statement(claim, conditions, late, tuple(let.items()))


@lru_cache(maxsize=256)
def _statement(
    claim: str, where: tuple[str, ...], late: tuple[str, ...], let: tuple[tuple[str, str], ...]
) -> Statement:
    given = dict.fromkeys(name.lstrip("\\") for name in late)
    conclusions, hypotheses, uniform, is_margin = read_bound(claim, where, dict(let), given)
    if any(x.op in FORMS for part in (*conclusions, *hypotheses) for x in subterms(part)):
        raise InputError(
            "a bound has no extremum, limit, integral or “for large n”, but for one infimum over "
            "a parameter as a term of its larger side, or one supremum of its smaller"
        )
    roles = _MARGIN if is_margin else _GENERAL
    names = names_in(*conclusions, *hypotheses).difference(roles)
    for name in sorted(names & _TAKEN):
        raise InputError(f"{name} is no number in a bound: rename it, or name its notation by let")
    for name in sorted(set(uniform) - names - ({"mu"} if is_margin else set())):
        if name in ROLES:
            raise InputError(f"the {ROLES[name]} {name} cannot be listed as uniform")
        raise unknown_name("parameter of the bound", name, names)

    def meant(term: Term) -> object:
        return to_sympy(substitute(term, {variable(x): to_term(roles[x]) for x in roles}))

    conclusion = joined("and", conclusions)
    finite = [] if is_margin else [Divergence(Q, P) < oo]
    return Statement(
        text(conclusion),
        conclusion=meant(conclusion),
        hypotheses=list(dict.fromkeys([delta < 1, *map(meant, hypotheses), *finite])),
        failure=delta,
        uniform=[
            *(to_sympy(variable(x)) for x in uniform if x in names),
            *((mu, w_hat) if is_margin else (Q,)),
        ],
    )
