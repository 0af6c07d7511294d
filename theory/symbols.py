"""The symbols that statements share. There is one symbol for each name.

A symbol's assumptions are hypotheses of every statement that uses it: see `domain`.
"""

from sympy import Basic, Ge, Gt, Symbol

from pacmargin.theory.functions import integer

n = Symbol("n", integer=True, positive=True)  # sample size; McAllester's m
d = Symbol("d", integer=True, positive=True)  # dimension of the feature space
delta = Symbol("delta", positive=True)  # probability of failure
mu = Symbol("mu", nonnegative=True)  # distance of the posterior from the origin
theta = Symbol("theta", real=True)  # Jin & Wang's margin threshold
lambda_ = Symbol("lambda", positive=True)  # how a bound trades the loss against KL
m = Symbol("m", integer=True, positive=True)  # a number of examples or of coordinates
gamma = Symbol("gamma", nonnegative=True)  # McAllester's margin threshold
k = Symbol("k", positive=True)  # n·γ²
s = Symbol("s", positive=True)  # the prior's spread of θ in the free-margin bound
er_S = Symbol("er_S", nonnegative=True)  # the empirical loss that a statement uses
er_D = Symbol("er_D", nonnegative=True)  # the true loss that a statement uses
KL = Symbol("KL", nonnegative=True)  # KL(Q‖P) in a bound that holds for any prior
margin = Symbol("margin", real=True)  # y⟨ŵ,x⟩/‖x‖ of one example, as a loss's argument


def domain(symbol: Symbol) -> list[Basic]:
    """The conditions that a symbol's assumptions stand for, kept from collapsing to True."""
    conditions = [integer(symbol, evaluate=False)] if symbol.is_integer else []
    if symbol.is_positive:
        conditions.append(Gt(symbol, 0, evaluate=False))
    elif symbol.is_nonnegative:
        conditions.append(Ge(symbol, 0, evaluate=False))
    return conditions
