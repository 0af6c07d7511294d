"""The O(·) terms that McAllester prints, each with a constant that does not depend on k."""

from dataclasses import replace

from sympy import And, Expr, Rational, log, sqrt

from pacmargin.theory.catalogue import mcallester_gibbs as gibbs
from pacmargin.theory.catalogue import mcallester_linear as linear
from pacmargin.theory.catalogue.bernoulli import explicit
from pacmargin.theory.catalogue.lemmas import lemma, real
from pacmargin.theory.catalogue.truncation import majority
from pacmargin.theory.catalogue.variables import a, b, c, p, q, r, t, x, y
from pacmargin.theory.functions import log_plus
from pacmargin.theory.risks import error, mu_of_gamma
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Step
from pacmargin.theory.symbols import delta, er_S, gamma, k, n
from pacmargin.theory.terms import D

_k, _margin_error = n * gamma**2, gibbs.margin_error
_square = (log(n) + log(1 / delta)) / n

_perturbed = lemma(
    "explicit-perturbed",
    "Changes of order r² in q and c raise q + √(2qc) + 2c by at most 10r",
    p <= explicit(q, a) + 10 * r,
    *(part >= 0 for part in (q, a, r, x, c)),
    a <= Rational(3, 8),
    x <= q + r**2,
    c <= a + 18 * r**2,
    p <= 1,
    p <= explicit(x, c) + r**2,
    by=Arith(
        x * c <= q * a + 19 * r**2,
        when=And(q <= 1, r <= Rational(1, 10)),
        why="Where the loss is over 1 or r is over 1/10, there is nothing to show.",
    ),
)
_budget_rate = lemma(
    "budget-near-its-limit",
    "McAllester's budget exceeds its limit by a term of order ln(n/δ)/n",
    (b + Rational(7, 2) * y + t + 3) / (x - 1) <= a + 18 * (y + t) / x,
    x >= 2,
    y >= Rational(2, 3),
    t >= 0,
    a >= 0,
    a <= Rational(3, 8),
    b <= a * (x + Rational(1, 7)),
)
_log_plus_ratio = real(
    "log-plus-ratio", "The ratio ln⁺(x)/x is at most 3/8", log_plus(x) / x <= Rational(3, 8), x > 0
)
_log_n = real(
    "log-from-two", "For x ≥ 2, ln(x) is at least 2/3", log(x) >= Rational(2, 3), x >= 2
).at(x=n)


def _near_the_limit(
    risk: Expr,
    size: Expr,
    loss: Expr,
    complexity: Expr,
    budget: Expr,
    given: list[Step],
    when: Expr = True,
) -> Step:
    """The explicit bound is near its limit, with the loss 1/size and the budget ln⁺(size)/size."""
    limit = log_plus(size) / size
    small = _log_plus_ratio.at(x=size)
    near = _budget_rate.at(
        a=limit, b=complexity, x=n, y=log(n), t=log(1 / delta), given=[small, _log_n]
    )
    facts = [
        Arith(And(budget >= 0, budget <= limit + 18 * _square), given=[near]),
        Arith(loss <= _margin_error + 1 / size + _square, when=when, given=[_log_n]),
    ]
    return _perturbed.at(
        p=risk,
        q=_margin_error + 1 / size,
        a=limit,
        r=sqrt(_square),
        x=loss,
        c=budget,
        when=when,
        given=[*given, small, *facts],
    )


def _rate(printed: Statement, risk: Expr, constant: int, *proof: Step) -> Statement:
    leading = printed.quantities["leading"].xreplace({k: _k, er_S: _margin_error})
    return replace(
        printed,
        id=f"{printed.id}-rate",
        title=f"{printed.title}: the printed rate",
        note=f"The constant in the paper's O(·) term can be taken as {constant}, whatever k is.",
        conclusion=risk <= leading + constant * sqrt(_square),
        quantities={},
        proof=proof,
    )


equation_11 = _rate(
    gibbs.equation_11,
    gibbs.truncated_risk,
    10,
    _near_the_limit(
        gibbs.truncated_risk,
        _k,
        _margin_error + 1 / _k,
        log_plus(_k) / gamma**2,
        gibbs.right_budget,
        [gibbs.corollary_1.at()],
    ),
)
equation_12 = _rate(gibbs.equation_12, gibbs.truncated_risk, 10, equation_11.at())
equation_13 = _rate(gibbs.equation_13, error(D), 20, equation_11.at(), majority.at(mu=mu_of_gamma))

_shrunk = _k * (1 - 1 / (8 * n))

equation_3 = _rate(
    linear.equation_3,
    error(D),
    10,
    _near_the_limit(
        error(D) - 4 / _k,
        _k / 4,
        _margin_error + 4 / _shrunk,
        4 * n * log_plus(_k / 4) / _shrunk,
        linear.budget_at(_shrunk),
        [linear.equation_3.at()],
        when=_k >= 4,
    ),
)
equation_21 = _rate(linear.equation_21, error(D), 10, equation_3.at())
equation_22 = _rate(linear.equation_22, error(D), 10, equation_3.at())
