"""A certificate as text and as HTML."""

import html
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from pacmargin.classifiers.evidence import Evidence
from pacmargin.classifiers.methods import Share
from pacmargin.numerics.rounding import decimal_down, decimal_up

_GREEK = {"mu": "μ", "theta": "θ", "gamma": "γ"}


def short_bound(bound: Decimal) -> str:
    return format(Decimal(decimal_up(Fraction(bound), 4)), "f")


def as_text(evidence: Evidence, bound: Decimal, assumptions: Sequence[str]) -> str:
    lines = [_headline(evidence, bound)]
    for label, entries in _facts(evidence, assumptions):
        lines += [f"  {'' if i else label:<15} {entry}" for i, entry in enumerate(entries)]
    return "\n".join(lines)


def as_html(evidence: Evidence, bound: Decimal, assumptions: Sequence[str]) -> str:
    style = 'style="text-align:left;vertical-align:top"'
    rows = "".join(
        f"<tr><th {style}>{label}</th><td {style}>{'<br>'.join(map(html.escape, lines))}</td></tr>"
        for label, lines in _facts(evidence, assumptions)
    )
    return f"<p><strong>{html.escape(_headline(evidence, bound))}</strong></p><table>{rows}</table>"


def _headline(evidence: Evidence, bound: Decimal) -> str:
    confidence = format(Decimal(decimal_down(100 * (1 - evidence.plan.delta), 12)), "f")
    confidence = confidence.rstrip("0").rstrip(".") if "." in confidence else confidence
    remark = " (vacuous: it says nothing)" if bound == 1 else ""
    figure = short_bound(bound)
    return f"With probability {confidence}%, the true error is at most {figure}{remark}."


def _facts(evidence: Evidence, assumptions: Sequence[str]) -> list[tuple[str, Sequence[str]]]:
    plan, grid, d = evidence.plan, evidence.grid, evidence.dimension
    source = plan.method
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
        ("method", [f"{source} at {values}"]),
        ("rows", [f"{grid.n:,}"]),
        ("training error", [f"{grid.errors / grid.n:.4f}"]),
        ("feature space", [space]),
        ("δ account", [_spending(list(shares), len(plan.candidates) > 1) for _, shares in groups]),
        ("assumes", assumptions),
    ]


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
