"""What plain SymPy decides: by its assumptions, and in one variable by solving or minimising."""

from contextlib import suppress

import sympy
from sympy import S, erfc, log, sqrt

from pacmargin.syntax.grammar import read_condition
from pacmargin.theory import functions
from pacmargin.theory.conversion import to_sympy

_PLAIN = {
    functions.Phi: lambda x: erfc(-x / sqrt(2)) / 2,
    functions.Phibar: lambda x: erfc(x / sqrt(2)) / 2,
    functions.kl: lambda q, p: q * log(q / p) + (1 - q) * log((1 - q) / (1 - p)),
}


def plain(text):
    tree = to_sympy(read_condition(text))
    for function, formula in _PLAIN.items():
        tree = tree.replace(function, formula)
    return tree if isinstance(tree, functions.integer) else tree.doit()


def decide(claim_text, where):
    """True, False or None. Its answers are taken on trust."""
    for method in (by_assumptions, by_solving, by_minimum):
        with suppress(Exception):  # SymPy gives up with errors of many types
            answer = method(plain(claim_text), [plain(text) for text in where])
            if answer is not None:
                return answer
    return None


def by_assumptions(claim, hypotheses):
    parts = [part for hypothesis in hypotheses for part in sympy.And.make_args(hypothesis)]
    signed = {}
    for part in parts:
        if part.is_Relational and part.rel_op in ("<", "<=", ">", ">=") and part.gts.is_Symbol:
            if part.lts.is_positive or (part.lts == 0 and "=" not in part.rel_op):
                signed[part.gts] = sympy.Symbol(part.gts.name, positive=True)
            elif part.lts == 0:
                signed.setdefault(part.gts, sympy.Symbol(part.gts.name, nonnegative=True))
    return {S.true: True, S.false: False}.get(sympy.simplify(claim.xreplace(signed)))


def domain_of(claim, hypotheses):
    (x,) = claim.free_symbols
    sets = (S.Integers if isinstance(h, functions.integer) else h.as_set() for h in hypotheses)
    return x, sympy.Intersection(S.Reals, *sets)


def by_solving(claim, hypotheses):
    failing = sympy.solveset(~claim, *domain_of(claim, hypotheses))
    return None if failing.has(sympy.ConditionSet) else failing.is_empty


def by_minimum(claim, hypotheses):
    least = sympy.minimum(claim.gts - claim.lts, *domain_of(claim, hypotheses))
    if least.is_extended_negative:
        return False
    return True if least.is_positive or (least == 0 and "=" in claim.rel_op) else None
