"""A certificate as text and as HTML."""

import html
import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from scipy.special import betainccinv

from pacmargin.classifiers.copies import Copies
from pacmargin.classifiers.evidence import Evidence
from pacmargin.classifiers.methods import Share
from pacmargin.classifiers.splits import HOLDOUT, HoldOut
from pacmargin.numerics.proven.rounding import decimal_down, decimal_up

_GREEK = {"mu": "μ", "theta": "θ", "gamma": "γ"}
_POINTER = "A hold-out bound would likely be much lower: see CertifiedClassifier, or --splits."
MUCH_TIGHTER = 2 / 3

Facts = list[tuple[str, Sequence[str]]]


def short_bound(bound: Decimal) -> str:
    return format(Decimal(decimal_up(Fraction(bound), 4)), "f")


def as_text(delta: Fraction, bound: Decimal, facts: Facts) -> str:
    lines = [_headline(delta, bound)]
    for label, entries in facts:
        lines += [f"  {'' if i else label:<15} {entry}" for i, entry in enumerate(entries)]
    return "\n".join(lines)


def as_html(delta: Fraction, bound: Decimal, facts: Facts) -> str:
    style = 'style="text-align:left;vertical-align:top"'
    rows = "".join(
        f"<tr><th {style}>{label}</th><td {style}>{'<br>'.join(map(html.escape, lines))}</td></tr>"
        for label, lines in facts
        if lines
    )
    return f"<p><strong>{html.escape(_headline(delta, bound))}</strong></p><table>{rows}</table>"


def _headline(delta: Fraction, bound: Decimal) -> str:
    confidence = format(Decimal(decimal_down(100 * (1 - delta), 12)), "f")
    confidence = confidence.rstrip("0").rstrip(".") if "." in confidence else confidence
    remark = " (vacuous: it says nothing)" if bound == 1 else ""
    figure = short_bound(bound)
    return f"With probability {confidence}%, the true error is at most {figure}{remark}."


def margin_facts(
    evidence: Evidence, bound: Decimal, copies: Copies | None, assumptions: Sequence[str]
) -> Facts:
    plan, grid, d = evidence.plan, evidence.grid, evidence.dimension
    source = plan.name
    if evidence.share.statement != source:
        source += f", through {evidence.share.statement}"
    values = ", ".join(
        f"{_GREEK.get(name, name)} = {float(x):.4g}" for name, x in evidence.values.items()
    )
    space = "d = ∞" if d == math.inf else f"d = {d:,}"
    if evidence.space is not None:
        space = f"{evidence.space}; {space}"
    groups = groupby(plan.account, key=lambda share: (share.kernel, share.statement))
    return [
        ("method", [f"{source} at {values}" if values else source]),
        ("rows", [f"{grid.n:,}"]),
        ("copies", [str(copies)] if copies and copies.repeats else []),
        ("training error", [f"{grid.errors / grid.n:.4f}"]),
        ("feature space", [space]),
        ("δ account", [_spending(list(shares), len(plan.candidates) > 1) for _, shares in groups]),
        ("assumes", assumptions),
        ("tighter", [_POINTER] if _holdout_guess(evidence) < MUCH_TIGHTER * float(bound) else []),
    ]


def holdout_facts(held_out: HoldOut, copies: Copies | None, assumptions: Sequence[str]) -> Facts:
    splits, n = held_out.splits, held_out.share.n
    account = [
        f"{float(share.delta):.4g} for each of {count} test sets of {share.n:,} rows"
        if count > 1
        else f"{float(share.delta):.4g} for a test set of {share.n:,} rows"
        for share, count in Counter(splits.account).items()
    ]
    return [
        ("method", [f"{splits.method}, through {HOLDOUT}"]),
        ("rows", [f"{splits.rows - n:,} to fit and {n:,} to test"]),
        ("copies", [str(copies)] if copies and copies.repeats else []),
        ("test errors", [f"{held_out.errors:,}, on the set with the lowest bound"]),
        ("δ account", account),
        ("assumes", assumptions),
    ]


def _holdout_guess(evidence: Evidence) -> float:
    """What three folds would give if the test error were the training error."""
    n, errors = evidence.grid.n / 3, evidence.grid.errors / 3
    return float(betainccinv(errors + 1, n - errors, float(evidence.plan.delta) / 3))


def _spending(shares: list[Share], name_kernel: bool) -> str:
    first = shares[0]
    line = f"{float(sum(share.delta for share in shares)):.4g} for {first.statement}"
    if name_kernel:
        line += f" on {first.kernel}"
    for name in first.fixed:
        line += (
            f", {'split evenly over' if len(shares) > 1 else 'with'} {_GREEK.get(name, name)} = "
        )
        line += ", ".join(str(share.fixed[name]) for share in shares)
    return line
