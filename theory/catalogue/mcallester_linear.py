"""McAllester's bounds for ŵ itself that have no factor 2.

The paper derives them from (19) and its Corollary 2. The repaired corollary needs the threshold
μγ/2 where (19) has γ/2, so each takes a union bound of its own.
"""

from itertools import permutations

from sympy import And, Basic, Expr, Lambda, Min, Rational, ceiling, exp, floor, log, sqrt

from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.bernoulli import (
    explicit,
    explicit_increasing,
    kl_inv_explicit,
    kl_inv_increasing,
)
from pacmargin.theory.catalogue.lemmas import (
    bound,
    exp_increasing,
    exp_of_sum,
    finite,
    lemma,
    log_increasing,
    real,
)
from pacmargin.theory.catalogue.losses import divergence
from pacmargin.theory.catalogue.mcallester_general import equation_5
from pacmargin.theory.catalogue.mcallester_gibbs import USUAL, margin_error, with_leading_terms
from pacmargin.theory.catalogue.pac_bayes import maurer
from pacmargin.theory.catalogue.sources import CLIPPED, LOG_PLUS, MCALLESTER
from pacmargin.theory.catalogue.truncation import (
    corollary_2_repaired,
    lemma_2,
    lemma_3,
    truncated_kl,
)
from pacmargin.theory.catalogue.variables import a, b, c, i, j, t, x, y
from pacmargin.theory.catalogue.xi import log_xi
from pacmargin.theory.functions import Phibar, integer, kl_inv, log_plus
from pacmargin.theory.risks import at_most, equal, error, gibbs_error, mu_of_gamma, prior, truncated
from pacmargin.theory.steps import Arith, Average, Step, Union
from pacmargin.theory.symbols import delta, er_S, gamma, k, mu, n
from pacmargin.theory.terms import (
    D,
    Divergence,
    Q,
    S,
    TailQuantile,
    Truncated,
    score,
    unit_margin,
    w,
    w_hat,
    z,
)

_k = n * gamma**2
_ON_GRID = (*USUAL, gamma <= 1, integer(n * _k))


def _at_level(level: Expr, count: Expr) -> Basic:
    spent = (divergence + log(count * n / delta)) / (n - 1)
    return gibbs_error(D, Q, level) <= kl_inv(gibbs_error(S, Q, level), spent)


equation_18 = bound(
    "mca-eq-18",
    _at_level(gamma, 1),
    n >= 2,
    delta < 1,
    finite,
    title="The PAC-Bayes theorem at one margin",
    source=f"{MCALLESTER}, (18)",
    proof=equation_5.at(ell=Lambda((w, z), at_most(score, gamma))),
)
equation_19 = bound(
    "mca-eq-19",
    _at_level(gamma / 2, n**2),
    *_ON_GRID,
    finite,
    title="The PAC-Bayes theorem on a grid of margins",
    source=f"{MCALLESTER}, (19)",
    uniform=[gamma, Q],
    proof=Union(equation_18.at(gamma=sqrt(i) / (2 * n), delta=delta / n**2), i, n * _k, count=n**2),
)

_level = mu * gamma / 2

_through_half_margin = lemma(
    "through-half-margin",
    "A bound for the truncated posterior at margin γ/2 bounds the error of ŵ",
    error(D) <= kl_inv(Min(1, margin_error + t), b) + t,
    c >= 0,
    c <= b,
    Phibar(_level) <= t,
    gibbs_error(D, truncated, _level) <= kl_inv(gibbs_error(S, truncated, _level), c),
    by=[
        corollary_2_repaired.at(),
        kl_inv_increasing.at(
            q=gibbs_error(S, truncated, _level),
            r=margin_error + t,
            given=[corollary_2_repaired.at()],
        ),
    ],
)


def budget_at(size: Expr) -> Expr:
    """The budget of (20), with `size` for nγ² wherever that divides."""
    complexity = 4 * n * log_plus(_k / 4) / size
    return (complexity + Rational(7, 2) * log(n) + log(1 / delta) + 3) / (n - 1)


def _equation_20_proof() -> Step:
    length = mu_of_gamma.xreplace({gamma: gamma / 2})
    posterior, its_kl = Truncated(length, w_hat), truncated_kl.at(mu=length)
    level = sqrt(2 * log_plus(i / (4 * n)))
    each = equation_18.at(gamma=level, delta=delta / n**2, P=prior, Q=posterior, given=[its_kl])
    return _through_half_margin.at(
        mu=length,
        t=4 / _k,
        c=(Divergence(posterior, prior) + log(n**3 / delta)) / (n - 1),
        b=budget_at(_k),
        given=[
            Union(each, i, n * _k, count=n**2, given=[its_kl]),
            its_kl,
            lemma_2.at(gamma=gamma / 2),
            lemma_3.at(gamma=gamma / 2),
        ],
    )


equation_20 = bound(
    "mca-eq-20",
    error(D) <= kl_inv(Min(1, margin_error + 4 / _k), budget_at(_k)) + 4 / _k,
    *_ON_GRID,
    title="The margin bound for ŵ at μ(γ/2)",
    source=f"{MCALLESTER}, (20)",
    note="At μ(γ/2) the threshold of the repaired Corollary 2 depends on γ alone, so a union over "
    f"the n² values of γ is still enough. {LOG_PLUS} {CLIPPED}",
    uniform=[gamma, w_hat],
    proof=_equation_20_proof(),
)


def _value(size: Expr) -> Expr:
    return explicit(margin_error + 4 / size, budget_at(size)) + 4 / size


_leading = er_S + 2 * sqrt(2 * (er_S + 4 / k) * log_plus(k / 4) / k) + 8 * (1 + log_plus(k / 4)) / k

equation_21 = with_leading_terms(
    21,
    "The explicit margin bound for ŵ, on a grid of margins",
    error(D),
    _value(_k),
    _leading,
    [equation_20.at(), kl_inv_explicit.at(q=margin_error + 4 / _k, c=budget_at(_k))],
    _ON_GRID,
)


def _loosened(loss: Expr, spent: Expr, size: Expr, when: Basic, given: list[Step]) -> Step:
    """The explicit bound grows as the loss and the budget rise to their values at `size`."""
    wider = margin_error + 4 / size
    return explicit_increasing.at(
        q=loss, c=spent, r=wider, b=budget_at(size), when=when, given=given
    )


_ratio_increasing = lemma(
    "ratio-increasing",
    "A ratio increases with its numerator and decreases with its denominator",
    a / x <= b / y,
    a >= 0,
    a <= b,
    y > 0,
    y <= x,
)


def _equation_22_proof() -> list[Step]:
    lower, size, small = sqrt(floor(n * _k)) / n, _k - 1 / n, gamma <= 1
    rounded = floor(n * _k) / n
    between = Arith(And(size <= rounded, rounded <= _k, lower <= gamma, size >= 7, lower > 0))
    loss, spent = error(S, lower) + 4 / rounded, budget_at(_k).xreplace({gamma: lower})
    fewer = Average(S, at_most(unit_margin, lower) <= at_most(unit_margin, gamma), given=[between])
    ratios = [
        _ratio_increasing.at(a=a_, b=b_, x=rounded, y=size, given=[between])
        for a_, b_ in ((4, 4), (log_plus(rounded / 4), log_plus(_k / 4)))
    ]
    return [
        equation_21.at(gamma=lower, when=small, given=[between]),
        _loosened(loss, spent, size, small, [between, fewer, *ratios]),
        ratios[0],
        Average(
            S, at_most(unit_margin, gamma) >= 1, when=~small, why="Beyond 1 the bound says nothing."
        ),
    ]


equation_22 = with_leading_terms(
    22,
    "The explicit margin bound for ŵ, at any margin with k ≥ 8",
    error(D),
    _value(_k - 1 / n),
    _leading,
    _equation_22_proof(),
    [*USUAL, _k >= 8],
    "Before it, 'γ ≥ 4/√m' should be γ ≥ √(8/m), and 'k′ = mα' should be k′ = mα².",
)


def _equation_3_proof() -> list[Step]:
    size, shrunk, large = _k - 1 / n, _k * (1 - 1 / (8 * n)), _k >= 8
    ratios = [
        _ratio_increasing.at(a=top, b=top, x=size, y=shrunk, when=large)
        for top in (4, log_plus(_k / 4))
    ]
    return [
        equation_22.at(when=large),
        _loosened(margin_error + 4 / size, budget_at(size), shrunk, large, ratios),
        ratios[0],
        Arith(8 / shrunk >= 1, when=~large, why="Below k = 8 the bound says nothing."),
        Arith(And(shrunk > 0, budget_at(shrunk) >= 0)),
    ]


equation_3 = with_leading_terms(
    3,
    "The explicit margin bound for ŵ",
    error(D),
    _value(_k * (1 - 1 / (8 * n))),
    _leading,
    _equation_3_proof(),
    note="The explicit form is (22) with k·(1 − 1/(8n)) for k − 1/n, so that it holds for all k.",
)

_cost = log(1 / Phibar(mu))
_GRID_OF_THEOREM_3 = (*USUAL, gamma <= 1, integer(n * gamma))
_budget_of_theorem_3 = (_cost + log(n**3 / delta)) / (n - 1)


def _theorem_3_proof() -> Step:
    # μ is rounded up to where its divergence is an integer i; γ is j/n.
    rounded, weight = TailQuantile(exp(-i)), exp(-(i - 1) / (n - 1))
    each = maurer.at(
        P=prior,
        Q=Truncated(rounded, w_hat),
        ell=Lambda((w, z), at_most(score, rounded * j / (2 * n))),
        delta=delta * weight / n**2,
    )
    geometric = real(
        "geometric-ratio", "exp(−1/x) is at most x/(x + 1)", exp(-1 / x) <= x / (x + 1), x > 0
    )
    weights = [
        geometric.at(x=n - 1),
        exp_of_sum.at(c=-i / (n - 1), x=-(i - 1) / (n - 1), y=-1 / (n - 1)),
    ]
    chosen = ceiling(_cost)
    every_length = Union(each, i, chosen, tail=delta * weight / n, given=weights)
    everywhere = Union(every_length, j, n * gamma, count=n)

    length = TailQuantile(exp(-chosen))
    posterior, level = Truncated(length, w_hat), length * gamma / 2
    quantile = axiom["def-tail-quantile"].at(p=exp(-chosen))
    longer = Arith(length >= mu, given=[quantile, exp_increasing.at(x=-chosen, y=log(Phibar(mu)))])
    logs = [
        log_increasing.at(x=x, y=y, given=[quantile])
        for x, y in permutations((exp(-chosen), Phibar(length)))
    ]
    rounded_kl = Arith(
        equal(Divergence(posterior, prior), chosen),
        given=[truncated_kl.at(mu=length, given=[longer]), *logs],
    )
    constants = real(
        "rounding-absorbed",
        "For x ≥ 2, 1 + ln(2) is at most (1/2 + 3/(x − 1))·ln(x)",
        1 + log(2) <= log(x) * (Rational(1, 2) + 3 / (x - 1)),
        x >= 2,
    )
    inverted = axiom["def-kl-inv-largest"].at(
        q=gibbs_error(S, posterior, level),
        p=gibbs_error(D, posterior, level),
        c=_budget_of_theorem_3,
        given=[
            everywhere,
            rounded_kl,
            constants.at(x=n, why="Maurer's constant pays for the rounding."),
            log_xi,
        ],
    )
    return _through_half_margin.at(
        mu=length,
        t=Phibar(_level),
        b=_budget_of_theorem_3,
        c=_budget_of_theorem_3,
        given=[longer, inverted],
    )


theorem_3 = bound(
    "mca-thm-3",
    error(D)
    <= kl_inv(Min(1, margin_error + Phibar(_level)), _budget_of_theorem_3) + Phibar(_level),
    *_GRID_OF_THEOREM_3,
    title="The margin bound for ŵ at any μ",
    source=f"{MCALLESTER}, Theorem 3, after Langford and Shawe-Taylor",
    note="With the repaired Corollary 2, 'for all μ' no longer follows from (19). The proof here "
    "rounds μ up until its divergence is an integer, and pays for that with Maurer's constant. "
    + CLIPPED,
    uniform=[gamma, mu, w_hat],
    proof=_theorem_3_proof(),
)
