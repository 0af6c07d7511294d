"""Reads a PAC-Bayes bound as papers print it.

`risks` replaces the symbols that it knows by plain names, and the grammar reads the rest. `names`
and `quantifiers` then refuse whatever may have been meant in another way.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pacmargin.kernel.terms import Term, substitute
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.bounds import names, quantifiers
from pacmargin.syntax.bounds.risks import GAUSSIAN, ROLES, Notation
from pacmargin.syntax.bounds.symbols import SYMBOL, spelt, without_layout
from pacmargin.syntax.grammar import ParsedQuestion, read_question
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.variables import names_in

_FACTOR_AFTER_KL = re.compile(r"(?<= KL )(?=\s*[(\[][^()]*[-+(])")  # KL(Q) is no product


class ParsedBound(NamedTuple):
    """Relations in the names of `ROLES`. A margin bound is about Q(μ, ŵ)."""

    conclusions: list[Term]
    hypotheses: list[Term]
    uniform: list[str]
    is_margin: bool


def read_bound(
    claim: str, where: Sequence[str], let: Mapping[str, str], uniform: Collection[str] = ()
) -> ParsedBound:
    """`let` gives the notation for some roles. The `uniform` names may depend on the sample."""
    notation = Notation()
    try:
        texts = [_plain(claim, let, notation)]
        notation.is_in_claim = False
        texts += [_plain(x, let, notation) for x in where]
        question = _question(texts, uniform)
        own = [x for role in ("er_D", "er_S") for x in SYMBOL.findall(let.get(role, ""))]
        notation.require_one_subject([spelt(x) for x in own])
        names.require_one_reading(" ; ".join(texts), question.claim)
    except InputError as error:
        first, *rest = str(error).split("\n")
        raise InputError("\n".join([f"{first}; {names.ADVICE}", *rest])) from None
    for name, factors in question.doubts.items():
        product = "*".join(factors)
        raise InputError(f"{name} may be one variable or {product}; write {product}, or rename it")

    conclusions, premises, uniform = question.claim, question.premises, list(uniform)
    stated = [x for part in question.where for x in part]
    if len(conclusions) == 1 and (opened := quantifiers.without_extremum(conclusions[0])):
        conclusions, premises = [opened[0]], [*premises, *opened[2]]
        uniform.append(opened[1].name)
    renamed = names.renaming(conclusions, [*premises, *stated], let, notation.counts)
    conclusions, premises, stated = (
        [substitute(x, renamed) for x in part] for part in (conclusions, premises, stated)
    )
    hypotheses = [*premises, *stated]
    claimed, found = names_in(*conclusions), names_in(*conclusions, *hypotheses)
    is_gaussian = any(re.fullmatch(GAUSSIAN, x) for x in notation.posteriors)
    is_margin = ("mu" in found or is_gaussian) and "KL" not in found
    if "KL" in found and (is_gaussian or claimed & {"mu", "KL"} == {"mu"}):
        raise InputError("a bound for Q(μ, ŵ) is written in mu and d, without KL")
    roles = ROLES.keys() - (set() if is_margin else {"mu", "d"})
    names.require_roles(conclusions, hypotheses, roles)
    fixed, late = found - roles - {*uniform}, {*uniform, *notation.posteriors}
    late |= {"mu", "mu_let", "w", "w_hat"} if is_margin else set()
    taken = [*notation.posteriors, notation.prior, *notation.losses]
    names.require_fixed(fixed, hypotheses, {"er_D", "er_S", "KL", *late}, taken)
    apart = names_in(*stated) - names_in(*premises)
    late |= set() if notation.posteriors else {"Q", "ρ"} - {*map(spelt, fixed)}
    quantifiers.require_clear_quantifiers(texts, question.listed, late, (claimed & fixed) - apart)
    names.require_bearing(hypotheses, claimed | roles, claimed - roles)
    return ParsedBound(conclusions, hypotheses, uniform, is_margin)


def _plain(typed: str, let: Mapping[str, str], notation: Notation) -> str:
    source = Source.of(typed)
    text = names.with_let(without_layout(source.text), let)
    text, counts = quantifiers.event_in(text, is_delta_named="delta" in let)
    notation.counts |= counts
    text = _FACTOR_AFTER_KL.sub("*", notation.plain(text)).strip()
    return f"${text}$" if source.is_latex and not Source.of(text).is_latex else text


def _question(texts: list[str], uniform: Collection[str]) -> ParsedQuestion:
    known = {"er_D", "er_S", "KL", "n", "delta", *names.LET_NAMES.values(), *uniform}
    known |= {"mu", "d"} if "KL" not in texts[0] else set()
    question = read_question(texts[0], texts[1:], known)
    if question.doubts.keys() == {"e"}:  # no bound has a parameter e that may be any number
        return read_question(texts[0], texts[1:], known, products=question.doubts)
    return question
