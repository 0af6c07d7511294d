"""How fast Maurer's ξ(n) grows."""

from sympy import Sum, Symbol, atan, pi, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.lemmas import below, lemma, log_increasing, real
from pacmargin.theory.catalogue.pac_bayes import by_stirling, roots
from pacmargin.theory.catalogue.variables import x
from pacmargin.theory.functions import xi
from pacmargin.theory.risks import equal
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith
from pacmargin.theory.symbols import n

_last = Symbol("j", integer=True, nonnegative=True)
_angle = sqrt((2 * _last + 1) / (2 * n - 2 * _last - 1))

_by_integral = real(
    "roots-below-angle",
    "The sum of 1/√(k(n − k)) is below its integral",
    below(Sum(roots.function, (*roots.variables, 1, _last)), 2 * atan(_angle)),
    _last + 1 <= n,
)
_right_angle = real("atan-below-right-angle", "The arctangent is below π/2", atan(x) <= pi / 2)

xi_sharp = lemma(
    "xi-sharp",
    "ξ(n) is at most 2 + √(πn/2)",
    xi(n) <= 2 + sqrt(pi * n / 2),
    by=[
        axiom["def-xi"].at(),
        by_stirling.at(),
        Arith(roots <= pi, given=[_by_integral.at(j=n - 1), _right_angle.at(x=sqrt(2 * n - 1))]),
    ],
)
_from_eight = real(
    "xi-sharp-is-sharper",
    "From x = 8 on, 2 + √(πx/2) is at most 2√x",
    2 + sqrt(pi * x / 2) <= 2 * sqrt(x),
    x >= 8,
)

xi_growth = Statement(
    "xi-growth",
    title="ξ(n) is at most 2√n",
    source="Maurer (2004), A note on the PAC Bayesian theorem",
    conclusion=xi(n) <= 2 * sqrt(n),
    proof=[
        xi_sharp.at(),
        _from_eight.at(x=n, when=n > 7),
        *(
            Arith(
                xi(n) <= 2 * sqrt(n),
                when=equal(n, k),
                given=[Arith(below(xi(k, evaluate=False), 2 * sqrt(k)))],
            )
            for k in range(1, 8)
        ),
    ],
)

log_xi = log_increasing.at(x=xi(n), y=2 * sqrt(n), given=[xi_growth.at()])
