"""Ways in which SymPy's simplifications, infinities and empty cases could give a wrong verdict."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    E,
    Eq,
    Float,
    Ge,
    Integer,
    Le,
    Max,
    Min,
    Pow,
    Rational,
    Symbol,
    exp,
    floor,
    log,
    oo,
    sqrt,
    symbols,
)

from pacmargin import PacMarginError, statement, verify
from pacmargin.theory import (
    Arith,
    Average,
    D,
    Divergence,
    Expect,
    Integrate,
    P,
    Phi,
    Point,
    Q,
    S,
    Statement,
    TakeLimit,
    Tends,
    Truncated,
    Union,
    delta,
    error,
    gibbs_error,
    indicator,
    kl,
    mu,
    n,
    unit_margin,
    w_hat,
)
from pacmargin.theory.counterexamples import NoisyLabel, UnseenAtoms
from pacmargin.theory.functions import normal_density
from pacmargin.theory.steps import Use
from pacmargin.theory.terms import alignment, standard_normal, u

x, y = symbols("x y", real=True)
K = Divergence(Q, P)
ABSURD = Le(1, 0, evaluate=False)


def claim(conclusion, *proof, **options):
    return Statement("claim", conclusion=conclusion, proof=proof, **options)


def verdict(conclusion, *proof, **options):
    return verify(claim(conclusion, *proof, **options)).verdict


def test_a_law_may_not_mention_its_own_variable():
    assert verdict(ABSURD, Average(Truncated(alignment + 1, w_hat), ABSURD)) == "open"


def test_a_signed_mean_stays_signed_in_every_instance():
    mean = Expect(standard_normal, x + u)
    lemma = claim(Eq(mean, x), Integrate(mean, x * Phi(u) - normal_density(u)))
    assert verify(lemma).verdict == "proved"
    assert verdict(ABSURD, lemma.at(x=-1 - kl(Rational(1, 4), Rational(1, 2)))) == "open"


def test_a_union_over_nothing_refunds_nothing():
    theorem, i = statement("jw-thm-2.2"), Symbol("i", integer=True, positive=True)
    refund = Union(theorem.at(delta=-delta), i, 1, count=0, when=delta > 2)
    assert verify(replace(theorem, failure=0, proof=[theorem.at(), refund])).verdict == "open"


@pytest.mark.parametrize("infinite", [oo, exp(K)])
def test_zero_times_infinity_does_not_cancel(infinite):
    lemma = claim(Le(x * infinite, 0, evaluate=False), hypotheses=[Eq(x, 0)])
    assert verdict(oo > K, lemma.at(x=exp(-K), when=Eq(K, oo, evaluate=False))) == "open"


def test_a_power_of_infinity_is_not_taken_for_a_number():
    lemma = claim(Eq(exp(x * log(1 + K)), oo, evaluate=False), hypotheses=[x > 0, Eq(K, oo)])
    assert verify(lemma).verdict == "proved"
    assert verdict(oo > K, lemma.at(x=2, when=Eq(K, oo))) == "open"


def test_an_infinite_constant_has_no_leading_term():
    limit = Tends(x, exp(-kl(Rational(1, 2), y) / x), 1)
    assert verdict(limit, TakeLimit(limit), hypotheses=[Eq(y, 1)]) == "open"


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (Symbol("v", negative=True), "may assume only"),
        (Symbol("v", even=True), "may assume only"),
        (log(8, 2, evaluate=False), "another base"),
        (Pow(E, y, evaluate=False), "power of E"),
        (Float(0.1), "float"),
        (Integer(10) ** 5000, "limit"),
        (Expect(D, x > 0), "takes numbers"),
    ],
    ids=range(7),
)
def test_terms_that_layers_would_read_differently_are_refused(term, message):
    for build in (
        lambda: claim(Tends(x, Max(0, term + 1 / x, evaluate=False), 0)),
        lambda: Arith(Le(term, x, evaluate=False)),
        lambda: statement("log-below-tangent").at(x=term),
    ):
        with pytest.raises(PacMarginError, match=message):
            build()


def test_only_variables_can_be_set():
    with pytest.raises(PacMarginError, match="no variable"):
        Use(claim(Ge(x**2, 0, evaluate=False)), {x: y, x**2: -1})


def test_a_mean_of_either_sign_is_read_as_one():
    assert verdict(Ge(Abs(Expect(D, unit_margin)), 0, evaluate=False), Point({}, {-1: 1})) == "open"
    assert claim(error(D) <= 1 + Abs(Expect(S, unit_margin)), failure=delta).bound is None
    jump = indicator(error(D) > Rational(1, 2))
    assert claim(error(D) + jump <= error(S), failure=delta).bound is None
    reversed_vote = gibbs_error(D, Truncated(mu, -w_hat)) >= Rational(1, 2)
    assert verdict(reversed_vote, Point({"mu": 1}, {1: 1})) == "open"


def test_a_counterexample_keeps_to_every_domain():
    values = {"n": 10, "delta": "-1/2"}
    assert verdict(error(D) <= 0, NoisyLabel(values, noise="0.1"), failure=delta) == "open"
    assert verdict(error(S) <= gibbs_error(S), Point({"mu": 1, "n": 0})) == "open"


def test_a_fixed_classifier_stays_fixed_beside_a_uniform_posterior():
    hoeffding = error(D) <= error(S) + sqrt(log(1 / delta) / (2 * n))
    atoms = UnseenAtoms({"n": 100, "delta": "0.05"}, atoms=1000)
    options = {"hypotheses": [delta < 1, oo > K], "failure": delta}
    assert verdict(hoeffding, atoms, uniform=[Q], **options) == "open"
    assert verdict(hoeffding, atoms, uniform=[w_hat], **options) == "refuted"


def test_huge_or_malformed_proofs_get_a_verdict():
    true = Le(x, x + 1, evaluate=False)
    assert verdict(true, claim(Ge(2**x, 0, evaluate=False)).at(x=10**11)) == "open"
    assert verdict(true, claim(Le(floor(exp(x)), exp(x), evaluate=False)).at(x=10**9)) == "proved"
    assert verdict(true, claim((x > 0) >> Le(Min(1, log(x)), 1, evaluate=False)).at(x=-1)) == "open"
    step = Arith(true)
    for _ in range(600):
        step = Arith(true, given=[step])
    assert "too deep" in verify(claim(true, step)).reason
