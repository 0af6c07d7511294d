"""Variables that the catalogue's lemmas use and users need not know."""

from sympy import Symbol, symbols

from pacmargin.theory.terms import Bounded, Loss, Nonnegative, RealValued

a, b, c, p, q, r, t, x, y = symbols("a b c p q r t x y", real=True)
beta, epsilon, nu = symbols("beta epsilon nu", real=True)
i, j = (Symbol(name, integer=True, positive=True) for name in "ij")

f, g, F = Loss("f"), Loss("g"), Loss("F")
Y, G = Nonnegative("Y"), Nonnegative("G")
X = RealValued("X")
B, C = Bounded("B"), Bounded("C")
