from dataclasses import fields
from fractions import Fraction

import pytest

from pacmargin.classifiers.methods import METHODS, Candidate, Plan, bound_of
from pacmargin.prover import verify
from pacmargin.theory.catalogue.classifier_bounds import CLASSIFIER_METHODS, classifier_bound
from pacmargin.theory.conversion import to_term
from pacmargin.theory.door import reading_of
from pacmargin.theory.risks import error
from pacmargin.theory.terms import D


@pytest.mark.parametrize("method", METHODS)
def test_every_share_of_delta_rests_on_a_proved_bound_on_the_classifiers_error(method):
    plan = Plan(method, Fraction(1, 20), (Candidate(None, 10),))
    for name in {share.statement for share in plan.account}:
        statement = classifier_bound(name)
        reading = reading_of(statement)
        assert reading.risk is to_term(error(D))
        assert not reading.assumed(reading.allowed)
        assert verify(statement).verdict == "proved"


@pytest.mark.parametrize("method", CLASSIFIER_METHODS)
def test_a_stored_method_is_read_as_its_statement_is(method):
    stored, stated = bound_of(method, 10), reading_of(classifier_bound(method))
    assert stored.name == method
    assert stored.theorem.conclusion is stated.theorem.conclusion
    for name in {field.name for field in fields(stored)} - {"name", "theorem"}:
        assert repr(getattr(stored, name)) == repr(getattr(stated, name)), name
