"""McAllester's bounds for the truncated posterior, and the older bounds that he compares with.

A statement with an O(·) term is encoded as the explicit bound behind it, together with the claim
that its printed leading terms are that bound's limit as n → ∞ with k = nγ² fixed.
"""

from collections.abc import Sequence

from sympy import And, Basic, Expr, Lambda, Min, Rational, log, sqrt

from pacmargin.theory.catalogue.bernoulli import (
    explicit,
    explicit_increasing,
    kl_inv_explicit,
    kl_inv_increasing,
)
from pacmargin.theory.catalogue.lemmas import bound, repaired
from pacmargin.theory.catalogue.mcallester_general import equation_5
from pacmargin.theory.catalogue.sources import CLIPPED, LOG_PLUS, MCALLESTER
from pacmargin.theory.catalogue.truncation import lemma_1, lemma_2, lemma_3, majority, truncated_kl
from pacmargin.theory.counterexamples import CoinFlipAtoms
from pacmargin.theory.functions import Phibar, kl_inv, log_plus
from pacmargin.theory.risks import (
    at_fixed_k,
    at_most,
    equal,
    error,
    gibbs_error,
    mu_of_gamma,
    prior,
    truncated,
)
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited, Step, TakeLimit
from pacmargin.theory.symbols import delta, er_S, gamma, k, mu, n
from pacmargin.theory.terms import BigO, D, Divergence, S, Truncated, score, w, w_hat, z

margin_error = error(S, gamma)
_ONLY_THE_LIMIT = (
    "The paper prints the limit plus an O(·) term, which the statement with -rate proves."
)
USUAL = (n >= 2, delta < 1, gamma > 0)


def with_leading_terms(
    place: int,
    title: str,
    risk: Expr,
    value: Expr,
    leading: Expr,
    proof: Sequence[Step],
    hypotheses: Sequence[Basic] = USUAL,
    note: str = "",
) -> Statement:
    """risk ≤ value, and at fixed k and margin error er_S the value tends to `leading`."""
    limit = at_fixed_k(value, leading)
    return bound(
        f"mca-eq-{place}",
        And(risk <= value, limit),
        *hypotheses,
        title=title,
        source=f"{MCALLESTER}, ({place})",
        note=f"{note} {_ONLY_THE_LIMIT}".strip(),
        uniform=[gamma, w_hat],
        quantities={"leading": leading},
        proof=[*proof, TakeLimit(limit, beyond=1 + 1 / k)],
    )


_fat_shattering = Rational("27.18") * sqrt((log(n) ** 2 + 84) / k)
_rademacher = 8 * sqrt(log(4 / delta) / k) + 4 / sqrt(k)

equation_1 = bound(
    "mca-eq-1",
    error(D)
    <= margin_error + _fat_shattering.xreplace({k: n * gamma**2}) + BigO(sqrt(log(1 / delta) / n)),
    gamma > 0,
    title="The fat-shattering margin bound",
    source=f"{MCALLESTER}, (1), after Bartlett and Shawe-Taylor",
    note="The constant of the last term is not stated, so only the leading terms can be "
    "evaluated, and the bound can be neither simulated nor used for a certificate.",
    uniform=[gamma, w_hat],
    quantities={"leading": er_S + _fat_shattering},
    proof=Cited(),
)
equation_2 = bound(
    "mca-eq-2",
    error(D) <= margin_error + _rademacher.xreplace({k: n * gamma**2}) + sqrt(log(4 / delta) / n),
    gamma > 0,
    title="The Rademacher margin bound",
    source=f"{MCALLESTER}, (2), after Bartlett and Mendelson",
    note="The paper does not say whether γ may depend on the sample; it is taken as fixed here.",
    uniform=[w_hat],
    quantities={"leading": er_S + _rademacher},
    proof=Cited(),
)

_tail_loss = margin_error + Phibar(gamma * mu)
_tail_budget = (log(1 / Phibar(mu)) + log(n / delta)) / (n - 1)
_divergence = truncated_kl.at(
    why="Conditioning the prior on an event costs the logarithm of one over its probability."
)

theorem_1 = bound(
    "mca-thm-1",
    gibbs_error(D, truncated) <= kl_inv(Min(1, _tail_loss), _tail_budget),
    n >= 2,
    delta < 1,
    title="The margin bound for the truncated posterior",
    source=f"{MCALLESTER}, Theorem 1, after Langford and Shawe-Taylor",
    note=CLIPPED,
    uniform=[gamma, mu, w_hat],
    proof=[
        equation_5.at(
            P=prior, Q=truncated, ell=Lambda((w, z), at_most(score, 0)), given=[_divergence]
        ),
        kl_inv_increasing.at(
            q=gibbs_error(S, truncated),
            r=_tail_loss,
            c=(Divergence(truncated, prior) + log(n / delta)) / (n - 1),
            b=_tail_budget,
            given=[
                _divergence,
                lemma_1.at(why="A drawn classifier seldom errs where ŵ has a margin above γ."),
            ],
            why="The kl inverse grows with both of its arguments.",
        ),
    ],
)

truncated_risk = gibbs_error(D, Truncated(mu_of_gamma, w_hat))
_loss = margin_error + 1 / (n * gamma**2)


def _budget(complexity: Expr) -> Expr:
    return (complexity + Rational(3, 2) * log(n) + log(1 / delta) + 3) / (n - 1)


right_budget = _budget(log_plus(n * gamma**2) / gamma**2)

theorem_2 = bound(
    "mca-thm-2",
    truncated_risk <= kl_inv(Min(1, _loss), _budget(log_plus(n * gamma**2))),
    *USUAL,
    title="The margin bound for the truncated posterior at μ(γ)",
    source=f"{MCALLESTER}, Theorem 2",
    note="ln⁺(nγ²) lacks the division by γ² that Lemma 2 and Corollary 1 have, and that is "
    f"evidently meant. {LOG_PLUS} {CLIPPED}",
    uniform=[gamma, w_hat],
    repair="mca-thm-2-repaired",
    erratum="typo",
    proof=CoinFlipAtoms(
        {"n": 25_000, "delta": "0.05", "gamma": "0.03159"}, atoms=1000, window="0.01"
    ),
)
theorem_2_repaired = repaired(
    theorem_2,
    conclusion=truncated_risk <= kl_inv(Min(1, _loss), right_budget),
    quantities={"mu": mu_of_gamma},
    proof=[
        theorem_1.at(mu=mu_of_gamma, why="Choose the μ that makes the tail Φ̄(γμ) at most 1/(nγ²)."),
        kl_inv_increasing.at(
            q=Min(1, _tail_loss).xreplace({mu: mu_of_gamma}),
            r=_loss,
            c=_tail_budget.xreplace({mu: mu_of_gamma}),
            b=right_budget,
            given=[lemma_2.at(), lemma_3.at()],
        ),
    ],
)

_explicit = explicit(_loss, right_budget)

corollary_1 = bound(
    "mca-cor-1",
    truncated_risk <= _explicit,
    *USUAL,
    title="The margin bound for the truncated posterior, without the kl inverse",
    source=f"{MCALLESTER}, Corollary 1",
    note=LOG_PLUS,
    uniform=[gamma, w_hat],
    proof=[theorem_2_repaired.at(), kl_inv_explicit.at(q=_loss, c=right_budget)],
)

_root = sqrt(2 * (er_S + 1 / k) * log_plus(k) / k)

equation_11 = with_leading_terms(
    11,
    "Corollary 1 at fixed k",
    truncated_risk,
    _explicit,
    er_S + _root + (1 + 2 * log_plus(k)) / k,
    [corollary_1.at()],
)
equation_12 = with_leading_terms(
    12,
    "Corollary 1 at fixed k, with no margin errors",
    truncated_risk,
    explicit(1 / (n * gamma**2), right_budget),
    (1 + sqrt(2 * log_plus(k)) + 2 * log_plus(k)) / k,
    [
        corollary_1.at(),
        explicit_increasing.at(q=_loss, r=1 / (n * gamma**2), c=right_budget, b=right_budget),
    ],
    [*USUAL, equal(margin_error, 0)],
)
equation_13 = with_leading_terms(
    13,
    "Corollary 1 for ŵ itself, with the factor 2",
    error(D),
    2 * _explicit,
    2 * er_S + 2 * _root + 2 * (1 + 2 * log_plus(k)) / k,
    [corollary_1.at(), majority.at(mu=mu_of_gamma)],
)
