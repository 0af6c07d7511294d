"""A margin bound without the factor 2."""

from sympy import Expr, Lambda, log, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.gaussians import (
    WRONG_VOTE,
    gaussian_kl,
    gaussian_loss,
    margin_loss,
    normal_kl,
    shifted_kl,
    wrong_vote,
)
from pacmargin.theory.catalogue.lemmas import bound
from pacmargin.theory.catalogue.pac_bayes import maurer
from pacmargin.theory.catalogue.variables import a, b, c, t, x
from pacmargin.theory.functions import Phi, kl_inv, xi
from pacmargin.theory.risks import at_most, equal, error, gaussian, gibbs_error, prior
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Step
from pacmargin.theory.symbols import d, delta, mu, n, s, theta
from pacmargin.theory.terms import (
    D,
    Divergence,
    Expect,
    Gaussian,
    Lifted,
    Normal,
    S,
    W,
    offset,
    score,
    standard_normal,
    u,
    unit_margin,
    w,
    w_hat,
    z,
)

_stretch = sqrt(1 + s**2)
_length = (1 + s**2) * (mu**2 + theta**2 / s**2)
lifted_prior = Lifted(prior, Normal(0, s))
lifted_error = at_most(score - offset, 0)


def lifted_posterior(scale: Expr) -> Lifted:
    return Lifted(
        Gaussian(scale * _stretch * mu * w_hat, scale), Normal(scale * _stretch * theta, scale * s)
    )


def _parts(scale: Expr) -> dict[str, Expr]:
    return {"a": scale * _stretch * mu, "b": scale * _stretch * theta, "c": scale, "t": scale * s}


def _lifted_loss_proof() -> list[Step]:
    gap = mu * unit_margin - theta
    projected = (a * unit_margin - b + sqrt(c**2 + t**2) * u).xreplace(
        {symbol: _parts(c)[symbol.name] for symbol in (a, b, t)}
    )
    factored = Arith(equal(projected, c * _stretch * (gap + u)))
    return [
        axiom["lifted-projection"].at(F=Lambda(x, at_most(x, 0)), **_parts(c)),
        Average(standard_normal, equal(at_most(projected, 0), at_most(u, -gap)), given=[factored]),
        axiom["def-normal-law"].at(t=-gap),
        gaussian_loss.at(),
    ]


lifted_loss_each = Statement(
    "lifted-loss-each",
    title="On one example, a classifier with an offset has the loss of Q(μ, ŵ) at margin θ",
    hypotheses=[c > 0],
    conclusion=equal(Expect(lifted_posterior(c), lifted_error), margin_loss),
    proof=_lifted_loss_proof(),
)
_lifted_loss = Statement(
    "lifted-loss",
    title="A classifier with an offset, at any scale, has the loss of Q(μ, ŵ) at margin θ",
    hypotheses=[c > 0],
    conclusion=equal(
        Expect(W, Expect(lifted_posterior(c), lifted_error)), gibbs_error(W, gaussian, theta)
    ),
    proof=Average(W, lifted_loss_each.conclusion, given=[lifted_loss_each.at()]),
)


def _lifted_kl(name: str, title: str, value: Expr, scale: Expr, vector_part: Step) -> Statement:
    parts = _parts(scale)
    return Statement(
        name,
        title=title,
        conclusion=equal(Divergence(lifted_posterior(scale), lifted_prior), value),
        proof=[
            axiom["kl-of-lift"].at(
                **parts, why="The vector and the offset are independent, so their divergences add."
            ),
            vector_part,
            normal_kl.at(a=parts["b"], c=parts["t"]),
        ],
    )


best_scale = 1 / sqrt(1 + _length / (d + 1))
complexity = (d + 1) / 2 * log(1 + _length / (d + 1))
lifted_kl = _lifted_kl(
    "kl-lifted",
    "The KL divergence of the classifier with an offset, in d dimensions",
    complexity,
    best_scale,
    gaussian_kl.at(a=_parts(best_scale)["a"], c=best_scale, s=1),
)


def _free_margin(
    name: str, title: str, kl_lemma: Statement, scale: Expr, note: str = ""
) -> Statement:
    budget = (kl_lemma.conclusion.rhs + log(xi(n) / delta)) / n
    empirical, true = gibbs_error(S, gaussian, theta), gibbs_error(D, gaussian, theta)
    lifted = [
        maurer.at(
            P=lifted_prior,
            Q=lifted_posterior(scale),
            ell=Lambda((w, z), lifted_error),
            why="Make θ an offset of the classifier. It is then part of the posterior, so "
            "the bound holds for all θ at once.",
        ),
        kl_lemma.at(),
        *(
            _lifted_loss.at(
                W=data,
                c=scale,
                why="The posterior was chosen so that its loss is that of Q(μ, ŵ) at margin θ.",
            )
            for data in (S, D)
        ),
    ]
    return bound(
        name,
        error(D) <= kl_inv(empirical, budget) / Phi(theta),
        title=title,
        source="Derived here from Jin & Wang's Theorem 3.1 and Proposition 3.4; no novelty claimed",
        note=note,
        uniform=[mu, theta, w_hat],
        proof=[
            axiom["def-kl-inv-largest"].at(q=empirical, p=true, c=budget, given=lifted),
            Average(D, wrong_vote.conclusion, given=[wrong_vote.at(why=WRONG_VOTE)]),
        ],
    )


free_margin = _free_margin(
    "free-margin",
    "A margin bound for all θ at once, without the factor 2",
    lifted_kl,
    best_scale,
    "The threshold θ becomes one more coordinate of the classifier, whose prior has spread s.",
)
free_margin_dimension_free = _free_margin(
    "free-margin-dimension-free",
    "A margin bound for all θ at once, in any dimension",
    _lifted_kl(
        "kl-lifted-dimension-free",
        "The KL divergence of the classifier with an offset, in any dimension",
        _length / 2,
        1,
        shifted_kl.at(mu=_stretch * mu),
    ),
    1,
)
