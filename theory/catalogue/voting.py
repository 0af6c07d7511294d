"""Jin & Wang's ways from the error of the Gibbs classifier to that of ŵ itself."""

from dataclasses import replace

from sympy import And, Expr, Implies, Or, Rational

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import kl_plus_from_kl
from pacmargin.theory.catalogue.gaussians import WRONG_VOTE, margin_loss, wrong_vote
from pacmargin.theory.catalogue.jin_wang import equation_9, equation_17, theorem_2_2
from pacmargin.theory.catalogue.lemmas import lemma, repaired
from pacmargin.theory.catalogue.sources import JIN_WANG, THETA_AT_MOST_1
from pacmargin.theory.catalogue.variables import a, b, r, x
from pacmargin.theory.counterexamples import NoisyLabel
from pacmargin.theory.functions import Phi, Phibar, kl, kl_plus
from pacmargin.theory.risks import (
    at_most,
    error,
    gaussian,
    gibbs_error,
    gibbs_loss,
    normalised_error,
)
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Average, Step
from pacmargin.theory.symbols import er_D, mu, theta
from pacmargin.theory.terms import D, Expect, Q, alignment, ell, norm, score, unit_margin, w, z

_wrong = at_most(unit_margin, 0)
_outvoted = at_most(Rational(1, 2), Expect(Q, ell(w, z)))
_margin_error = gibbs_error(D, gaussian, theta)

proposition_2_3 = Statement(
    "jw-prop-2.3",
    title="The vote errs at most twice as often as the Gibbs classifier",
    source=f"{JIN_WANG}, Proposition 2.3",
    note="The vote errs on an example where at least half of Q does.",
    conclusion=Expect(D, _outvoted) <= 2 * gibbs_loss(D, Q, ell(w, z)),
    quantities={"value": 2 * er_D},
    proof=Average(D, _outvoted <= 2 * Expect(Q, ell(w, z))),
)
proposition_2_4 = Statement(
    "jw-prop-2.4",
    title="From margin θ to the linear classifier, by adding a tail",
    source=f"{JIN_WANG}, Proposition 2.4",
    hypotheses=[theta >= 0],
    conclusion=error(D) <= _margin_error + Phibar(theta),
    quantities={"value": er_D + Phibar(theta)},
    proof=Average(D, _wrong <= margin_loss + Phibar(theta), given=[wrong_vote.at()]),
)
proposition_3_4 = Statement(
    "jw-prop-3.4",
    title="From margin θ to the linear classifier, by a factor",
    source=f"{JIN_WANG}, Proposition 3.4",
    hypotheses=[theta >= 0],
    conclusion=error(D) <= _margin_error / Phi(theta),
    quantities={"value": er_D / Phi(theta)},
    proof=Average(D, wrong_vote.conclusion, given=[wrong_vote.at(why=WRONG_VOTE)]),
)
equation_6 = Statement(
    "jw-eq-6",
    title="The factor 2",
    source=f"{JIN_WANG}, (6)",
    conclusion=error(D) <= 2 * gibbs_error(D),
    quantities={"value": 2 * er_D},
    proof=proposition_3_4.at(
        theta=0,
        why="Wherever ŵ errs, at least half of the classifiers drawn around it err too: "
        "Φ(0) = 1/2.",
    ),
)

_added, _divided = proposition_2_4.conclusion.rhs, proposition_3_4.conclusion.rhs

proposition_3_5 = Statement(
    "jw-prop-3.5",
    title="The factor beats the tail whenever either says something",
    source=f"{JIN_WANG}, Proposition 3.5",
    hypotheses=[theta >= 0, Or(_added < 1, _divided < 1)],
    conclusion=_divided < _added,
    quantities={"value": er_D + Phibar(theta) - er_D / Phi(theta)},
    proof=(),
)


def _lemma_3_6_proof() -> Step:
    # a is ⟨w,ŵ⟩, b is y⟨w,x⟩, r is ‖w‖ and x is the margin of ŵ.
    leaning = lemma(
        "cone-leans-away",
        "Where ŵ errs, a classifier with score b has a part along ŵ of at most √(‖w‖² − b²)",
        a**2 <= r**2 - b**2,
        a > 0,
        b >= 0,
        x <= 0,
        b**2 <= r**2,
        (a - x * b) ** 2 <= (1 - x**2) * (r**2 - b**2),
    )
    far = lemma(
        "cone-is-far",
        "A classifier of normalised margin over θ where ŵ errs is at least θμ from μŵ",
        r**2 - 2 * mu * a + mu**2 >= (mu * theta) ** 2,
        theta >= 0,
        theta <= 1,
        r >= 0,
        b > theta * r,
        Implies(a > 0, a**2 <= r**2 - b**2),
    )
    inside, vectors = score > theta * norm, {"a": alignment, "b": score, "r": norm}
    leans = leaning.at(
        **vectors,
        x=unit_margin,
        when=And(inside, unit_margin <= 0, alignment > 0),
        given=[axiom["cauchy-schwarz"].at()],
    )
    distance = far.at(**vectors, when=And(inside, unit_margin <= 0), given=[leans])
    separated = axiom["separation"].at(r=mu * theta, when=unit_margin <= 0, given=[distance])
    loss = Expect(gaussian, at_most(score, theta * norm))
    return Average(D, Phi(mu * theta) * _wrong <= loss, given=[separated])


lemma_3_6 = Statement(
    "jw-lem-3.6",
    title="From normalised margin θ to the linear classifier",
    source=f"{JIN_WANG}, Lemma 3.6",
    note=THETA_AT_MOST_1,
    hypotheses=[theta >= 0, theta <= 1],
    conclusion=error(D) <= normalised_error(D, theta) / Phi(mu * theta),
    quantities={"value": er_D / Phi(mu * theta)},
    proof=_lemma_3_6_proof(),
)


def _printed_and_repaired(
    name: str,
    title: str,
    place: str,
    gibbs: Statement,
    link: Statement,
    lowered: Expr,
    values: dict[str, object],
    note: str = "",
) -> tuple[Statement, Statement]:
    """A bound on the Gibbs risk, with something smaller put in that risk's place."""
    (empirical, risk), budget = gibbs.conclusion.lhs.args, gibbs.conclusion.rhs
    printed = replace(
        gibbs,
        id=name,
        title=title,
        source=f"{JIN_WANG}, {place}",
        note=f"It comes from {gibbs.id} by putting a smaller number, from {link.id}, in place of "
        "the true Gibbs error. But kl also grows as its second argument falls below its first. At "
        "a small μ the Gibbs classifier errs on about half of the sample or more, while a good ŵ "
        "makes the second argument small, and so kl is large. The one-sided kl⁺, which is 0 there, "
        "is evidently meant." + note,
        conclusion=kl(empirical, lowered) <= budget,
        repair=f"{name}-repaired",
        erratum="notation",
        proof=NoisyLabel({"n": 1000, "delta": "0.05", "mu": "0.1", **values}, noise="0.1"),
    )
    one_sided = kl_plus_from_kl.at(
        q=empirical,
        p=risk,
        r=lowered,
        c=budget,
        given=[gibbs.at(), link.at()],
        why="Unlike kl, kl⁺ never grows when its second argument is lowered.",
    )
    return printed, repaired(
        printed, conclusion=kl_plus(empirical, lowered) <= budget, proof=one_sided
    )


equation_7, equation_7_repaired = _printed_and_repaired(
    "jw-eq-7",
    "The margin bound for the linear classifier",
    "(7)",
    theorem_2_2,
    equation_6,
    error(D) / 2,
    {},
)
proposition_2_5, proposition_2_5_repaired = _printed_and_repaired(
    "jw-prop-2.5",
    "The bound at margin θ for the linear classifier",
    "Proposition 2.5",
    equation_9,
    proposition_2_4,
    error(D) - Phibar(theta),
    {"theta": 2},
)
proposition_3_7, proposition_3_7_repaired = _printed_and_repaired(
    "jw-prop-3.7",
    "The bound at normalised margin θ for the linear classifier",
    "Proposition 3.7",
    equation_17,
    lemma_3_6,
    error(D) * Phi(mu * theta),
    {"theta": "0.5", "d": 1},
    f" The text after (18) has P_D where P_S is meant. {THETA_AT_MOST_1}",
)
