"""The terms of a bound about any loss ℓ in [0, 1], any prior P and any posterior Q."""

from sympy import Basic, Expr, Lambda, log, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.risks import gibbs_loss
from pacmargin.theory.steps import Step
from pacmargin.theory.symbols import delta, n
from pacmargin.theory.terms import D, Divergence, Expect, P, Q, S, ell, w, z

loss = ell(w, z)
sample_loss, true_loss = Expect(S, loss), Expect(D, loss)  # of one classifier w
empirical, risk = gibbs_loss(S, Q, loss), gibbs_loss(D, Q, loss)

divergence = Divergence(Q, P)
cost = divergence + log(1 / delta)
budget = (divergence + log(2 * sqrt(n) / delta)) / n


def swapped(*data: Basic, value: Expr = loss) -> list[Step]:
    """The mean over Q commutes with that over each of these laws of examples."""
    return [axiom["tonelli"].at(W=law, Y=Lambda((w, z), value)) for law in data]
