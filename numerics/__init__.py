"""Evaluates theory in float64, at any precision, and as proven enclosures."""

from pacmargin.numerics.bernoulli import kl, kl_inv, kl_inv_lower
from pacmargin.numerics.enclosures import Enclosure, enclose, evaluate
from pacmargin.numerics.lambdification import lambdify
from pacmargin.numerics.optimisation import Optimum, optimise
from pacmargin.numerics.questions import Crossover, crossover, sample_size

__all__ = [
    "Crossover",
    "Enclosure",
    "Optimum",
    "crossover",
    "enclose",
    "evaluate",
    "kl",
    "kl_inv",
    "kl_inv_lower",
    "lambdify",
    "optimise",
    "sample_size",
]
