"""Each faulty argument is rejected for its own fault, and its honest twin is accepted."""

from dataclasses import replace

import pytest
from sympy import And, Eq, Lambda, Max, Rational, Symbol, ceiling, exp, log, oo, sqrt

from pacmargin import PacMarginError
from pacmargin.prover import verify
from pacmargin.theory import (
    Arith,
    Average,
    Cited,
    D,
    Divergence,
    Expect,
    Gaussian,
    Integrate,
    P,
    Point,
    Q,
    RealInequality,
    S,
    Statement,
    TakeLimit,
    Tends,
    Union,
    at_most,
    d,
    delta,
    error,
    gibbs_error,
    integer,
    kl,
    kl_inv,
    mu,
    n,
    score,
    statement,
    theta,
    unit_margin,
    w,
    w_hat,
    z,
)
from pacmargin.theory.counterexamples import NoisyLabel, UnseenAtoms
from pacmargin.theory.terms import Above, ForAll, Loss, samples, u

x = Symbol("x", real=True)
i = Symbol("i", integer=True, positive=True)
posterior = Gaussian(mu * w_hat, 1)


def reason(claim):
    result = verify(claim)
    assert (result.verdict, result.checks) == ("open", False)
    return result.reason


def certain(conclusion, *proof, hypotheses=()):
    return Statement("claim", conclusion=conclusion, hypotheses=hypotheses, proof=proof)


def likely(conclusion, *proof, uniform=(), failure=delta):
    options = {"hypotheses": [delta < 1], "uniform": uniform, "failure": failure}
    return Statement("claim", conclusion=conclusion, proof=proof, **options)


def test_a_prior_that_depends_on_the_sample():
    gap = kl(gibbs_error(S), gibbs_error(D))
    steps = [
        statement("jw-thm-2.1").at(P=posterior, Q=posterior, ell=Lambda((w, z), at_most(score, 0)))
    ]
    conclusion = gap <= (Divergence(posterior, posterior) + log((n + 1) / delta)) / n
    assert verify(likely(conclusion, *steps)).verdict == "proved"
    assert "P of jw-thm-2.1 must be fixed" in reason(likely(conclusion, *steps, uniform=[w_hat]))
    learned = statement("jw-thm-2.1").at(P=Gaussian(0, 1 + Expect(S, at_most(0, 1 + x**2))))
    assert "depends on the sample" in reason(likely(conclusion, learned))


def test_hoeffding_for_all_w_at_once():
    g, band = Loss("g"), at_most(abs(unit_margin), Rational(1, 100))

    def deviation(loss):
        return Expect(S, loss) <= Expect(D, loss) + sqrt(log(1 / delta) / (2 * n))

    hoeffding = replace(likely(deviation(g(z))), id="hoeffding", proof=Cited())
    step = hoeffding.at(g=Lambda(z, band))
    assert verify(likely(deviation(band), step)).axioms == ("cited:hoeffding",)
    assert "g of hoeffding must be fixed" in reason(likely(deviation(band), step, uniform=[w_hat]))
    each_draw = hoeffding.at(g=Lambda(z, at_most(score, 0)))
    assert "depends on w" in reason(likely(deviation(band), each_draw))


def test_the_dimension_term_with_unnormalised_margins_uniformly_in_mu():
    honest = statement("fixed-length")
    assert verify(honest).verdict == "proved"
    assert "depends on mu" in reason(replace(honest, uniform=[mu, w_hat]))
    assert "depends on mu" in reason(replace(honest, uniform=[mu, w_hat], proof=honest.at()))
    by_scaling = replace(honest, uniform=[mu, w_hat], proof=statement("jw-eq-17").proof)
    assert "the claim is not shown" in reason(by_scaling)


@pytest.mark.parametrize("name", ["jw-eq-9", "jw-eq-17", "jw-prop-2.5-repaired"])
def test_theta_chosen_after_the_sample(name):
    honest = statement(name)
    assert "depends on theta" in reason(replace(honest, uniform=[*honest.uniform, theta]))


def test_two_steps_that_each_spend_all_of_delta():
    first, second = statement("jw-thm-2.2"), statement("jw-thm-3.1")
    both = And(first.conclusion, second.conclusion)
    assert "spend 2*delta where delta" in reason(likely(both, first.at(), second.at()))
    halves = [first.at(delta=delta / 2), second.at(delta=delta / 2)]
    assert verify(likely(both.xreplace({delta: delta / 2}), *halves)).verdict == "proved"


def test_one_event_used_twice_costs_once():
    theorem = statement("jw-thm-2.2")
    both = And(theorem.conclusion, theorem.conclusion.xreplace({mu: 2 * mu}))
    assert verify(likely(both, theorem.at(), theorem.at(mu=2 * mu))).verdict == "proved"


def test_a_negative_delta_pays_for_nothing():
    first, second = statement("jw-thm-2.2"), statement("jw-thm-3.1")
    refund = first.at(delta=-delta, when=delta > 2)
    both = And(first.conclusion, second.conclusion)
    assert "-delta >= 0" in reason(likely(both, first.at(), second.at(), refund))


def test_a_likely_fact_is_not_certain():
    theorem = statement("jw-thm-2.2")
    claim = certain(theorem.conclusion, theorem.at(), hypotheses=[delta < 1])
    assert "must be fixed" in reason(claim)
    half = theorem.conclusion.xreplace({delta: Rational(1, 2)})
    assert "claims certainty" in reason(certain(half, theorem.at(delta="1/2")))


def test_a_likely_fact_cannot_be_averaged_over_samples():
    theorem = statement("jw-thm-2.2")
    averaged = Average(samples, theorem.conclusion, given=[theorem.at()])
    assert "S is not arbitrary" in reason(likely(theorem.conclusion, averaged))


def test_a_hypothesis_on_one_example_cannot_be_averaged():
    step = Average(D, at_most(unit_margin, 0) <= 0)
    assert "z is not arbitrary" in reason(
        certain(error(D) <= 0, step, hypotheses=[unit_margin > 0])
    )
    in_one_case = replace(step, when=unit_margin > 0)
    assert "z is not arbitrary" in reason(certain(error(D) <= 0, in_one_case))


def test_a_threshold_may_not_depend_on_what_is_averaged_over():
    step = statement("jw-prop-3.4").at(theta=abs(unit_margin))
    captured = statement("jw-prop-3.4").conclusion.rhs.xreplace({theta: abs(unit_margin)})
    assert "the claim is not shown" in reason(certain(error(D) <= captured, step))


@pytest.mark.parametrize("values", [{"d": 1}, {"n": 2 * n}, {"D": S}])
def test_the_setting_cannot_be_changed(values):
    theorem = statement("jw-thm-3.1")
    assert "has one meaning" in reason(replace(theorem, proof=theorem.at(**values)))


def test_a_direction_cannot_be_made_longer():
    theorem = statement("jw-thm-3.1")
    assert "ill-formed" in reason(replace(theorem, proof=theorem.at(w_hat=2 * w_hat)))


def test_a_loss_must_lie_between_0_and_1():
    step = statement("jw-thm-2.1").at(P=Gaussian(0, 1), ell=Lambda((w, z), 2 * at_most(score, 0)))
    assert "the range of ell" in reason(likely(error(D) <= 0, step))


def grid(**union):
    theorem = statement("jw-eq-9")
    options = {"count": 10} | union
    step = Union(theorem.at(theta=i, delta=delta / 10), i, theta, **options)
    return replace(
        theorem,
        hypotheses=[delta < 1, integer(theta), theta >= 1, theta <= 10],
        uniform=[mu, theta, w_hat],
        conclusion=theorem.conclusion.xreplace({delta: delta / 10}),
        proof=step,
    )


def test_a_union_pays_for_every_index():
    assert verify(grid()).verdict == "proved"
    assert "the choice is counted" in reason(grid(count=9))
    assert "spend 11*delta/10" in reason(grid(count=11))
    assert "the count must be fixed" in reason(grid(count=theta))
    assert "the tail pays" in reason(grid(count=None, tail=delta / i))
    assert "is not negative" in reason(grid(count=None, tail=delta * (11 - i) / 10))
    off_the_grid = replace(grid(), hypotheses=[delta < 1, theta >= 1, theta <= 10])
    assert "the choice is not shown" in reason(off_the_grid)


def test_infinity_is_no_number():
    share = Symbol("share", positive=True)
    gap = kl(share, gibbs_error(D))
    assert "not shown" in reason(certain(Divergence(Q, P) < oo))
    assert "not shown" in reason(certain(gap < oo, hypotheses=[share < 1]))
    step = statement("def-kl-inv").at(q=share, c=gap)
    assert "the range of c" in reason(certain(kl_inv(share, 1) >= 0, step, hypotheses=[share < 1]))


def test_an_undefined_value_cannot_cancel():
    y = Symbol("y", real=True)
    nonzero = certain(y**2 > 0, hypotheses=[x * y >= 1])
    assert verify(nonzero).verdict == "proved"
    assert "to be defined" in reason(certain(y**2 > 0, nonzero.at(x=1 / y)))


def test_undefined_or_contradictory_statements_are_not_proved():
    assert "to be defined" in reason(certain(sqrt(x) >= -1))
    assert "to be defined" in reason(certain(Expect(D, 1 / unit_margin**2) >= -1))
    assert "contradict" in reason(certain(x > 5, hypotheses=[x > 1, x < 0]))


def test_only_proved_or_cited_statements_can_be_used():
    false = statement("jw-eq-7")
    assert "jw-eq-7, which is refuted" in reason(replace(false, proof=false.at()))
    unproved = Statement("hope", conclusion=x > 0)
    assert verify(unproved).checks
    assert "hope, which is open" in reason(certain(x > 0, unproved.at()))


def test_a_name_does_not_make_an_axiom_or_a_lemma():
    impostor = Statement("markov", conclusion=x > 0, proof=Cited())
    assert verify(certain(x > 0, impostor.at())).axioms == ("cited:markov",)
    lemma = replace(statement("log-below-tangent"), conclusion=log(x) <= x - 2)
    assert isinstance(lemma.proof, RealInequality)
    assert "no proof" in reason(lemma)


def test_integrals_and_limits_are_computed():
    area = Expect(Above(1), 1 / u**2)
    assert verify(certain(Eq(area, 1), Integrate(area, -1 / u))).verdict == "proved"
    assert "the derivative" in reason(certain(Eq(area, 2), Integrate(area, -2 / u)))
    across_a_pole = Expect(Above(-1), 1 / u**2)
    assert "to be defined" in reason(certain(x > 0, Integrate(across_a_pole, -1 / u)))
    assert "no finite integral" in reason(certain(x > 0, Average(Above(1), 1 / u <= 1)))
    for term, value, verdict in [
        (d * log(1 + 3 / d), 3, "proved"),
        (d * log(1 + 3 / d), 0, "open"),
        (log(d) * exp(-d), 0, "proved"),
        (sqrt(d**2 + d) - d, 0, "open"),
        ((x * d + 1) / (x * d + 2), 1, "open"),
    ]:
        claim = Tends(d, term, value)
        assert verify(certain(claim, TakeLimit(claim))).verdict == verdict, term
    about_the_sample = Tends(n, error(S), error(S))
    assert "limit of real numbers" in reason(certain(about_the_sample, TakeLimit(about_the_sample)))


def test_for_all_needs_an_arbitrary_variable():
    fresh = "is not shown: xʹ > 0"
    assert fresh in reason(certain(ForAll(x, x > 0), hypotheses=[x > 0]))
    assert fresh in reason(certain(x > 0, Arith(ForAll(x, x > 0), when=x > 0)))


def test_a_counterexample_must_fit_the_statement():
    vc, values = statement("jw-eq-12"), {"n": 100, "d": 540, "delta": "0.05"}
    assert "fixes ŵ" in reason(replace(vc, uniform=[]))
    assert "do not fit" in reason(replace(vc, proof=UnseenAtoms(values, atoms=541)))
    assert "hypothesis" in reason(replace(vc, hypotheses=[d <= 2 * n]))
    assert "involve no chance" in reason(replace(vc, proof=Point(values)))
    assert "must give just" in reason(replace(vc, proof=UnseenAtoms({"n": 100}, atoms=9)))
    noisy = NoisyLabel({"n": 1000, "delta": "0.99999", "mu": "0.1"}, noise="0.1")
    assert "likelier" in reason(replace(statement("jw-eq-7"), proof=noisy))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"conclusion": True}, "collapsed"),
        ({"conclusion": "x > 0"}, "no SymPy condition"),
        ({"conclusion": x > Symbol("x", positive=True)}, "both named x"),
        ({"conclusion": x > n, "failure": delta, "uniform": [n]}, "uniform in n"),
        ({"conclusion": x > 0, "failure": x, "uniform": [x]}, "failure depends on x"),
    ],
)
def test_an_ill_formed_statement_is_refused(options, message):
    with pytest.raises(PacMarginError, match=message):
        Statement("claim", **options)


@pytest.mark.parametrize(
    ("weight", "union"),
    [
        (1 / (i * (i + 1)), {"tail": delta / i}),
        (2**-i, {"tail": 2 * delta * 2**-i}),
        (Rational(1, 10), {"count": 10}),
    ],
)
def test_natural_unions_are_accepted(weight, union):
    theorem, chosen = statement("jw-eq-9"), Max(1, ceiling(theta))
    step = Union(theorem.at(theta=i, delta=delta * weight), i, chosen, **union)
    conclusion = theorem.conclusion.xreplace({theta: i, delta: delta * weight}).xreplace(
        {i: chosen}
    )
    hypotheses = [delta < 1, theta <= 10]
    rounded = replace(
        theorem,
        hypotheses=hypotheses,
        uniform=[mu, theta, w_hat],
        conclusion=conclusion,
        proof=step,
    )
    assert verify(rounded).verdict == "proved", verify(rounded).reason


def test_a_hypothesis_on_all_examples_can_be_averaged():
    step, separable = Average(D, at_most(unit_margin, 0) <= 0), ForAll(z, unit_margin > 0)
    assert verify(certain(error(D) <= 0, step, hypotheses=[separable])).verdict == "proved"
