"""Every axiom that has a finite model holds in each of many."""

import pytest

from pacmargin.kernel.axioms import FACTS
from pacmargin.kernel.primitives import FOLDS, PRIMITIVES
from pacmargin.kernel.terms import call

from .grammar import parts, replaced
from .models import RELATIONS, SYMBOLS, judge, models
from .moves import FINITE_AXIOMS

# A Gaussian vector has no finite model. tests/theory/test_axioms.py tries these by simulation.
GAUSSIAN_AXIOMS = {
    "kl-of-coordinates",
    "kl-of-shift",
    "kl-of-lift",
    "projection",
    "lifted-projection",
    "orthogonal-projection",
    "separation",
    "def-scaling",
    "def-kl-truncated",
}
WITHOUT_A_MODEL = {"origin", "along", "gaussian", "lifted", "truncated"}
WITHOUT_A_MODEL |= {"cone_loss", "truncated_loss", "big_o"}
ENOUGH = 4


def outcomes(formula, seed, most=300):
    """In as many models as it takes for the premise to hold in enough of them."""
    (premise, conclusion), found = formula.args, []
    for model in models(seed, most, trusting=True):
        whole = model.outcome(formula)
        found.append(whole and judge([premise], conclusion, model))
        if found.count(True) == ENOUGH or False in found:
            break
    return found


def test_nothing_new_escapes_the_models():
    assert set(FACTS) - set(FINITE_AXIOMS) == GAUSSIAN_AXIOMS
    assert {*PRIMITIVES, *FOLDS} - SYMBOLS == WITHOUT_A_MODEL


@pytest.mark.parametrize("name", FINITE_AXIOMS)
def test_an_axiom_holds(name):
    found = outcomes(FACTS[name].claim.formula, name)
    assert False not in found
    assert found.count(True) == ENOUGH


@pytest.mark.parametrize("name", FINITE_AXIOMS)
def test_its_opposite_does_not(name):
    premise, conclusion = FACTS[name].claim.formula.args
    relation = next(part for part in parts(conclusion) if part.op in RELATIONS)
    opposite = replaced(conclusion, relation, call("not", relation))
    assert False in outcomes(premise.implies(opposite), name)
