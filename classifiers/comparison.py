"""The other methods on a certificate's margins, as a table and as a figure."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pacmargin.classifiers.evidence import Evidence, gather
from pacmargin.classifiers.methods import (
    BEST,
    CITED_METHODS,
    METHODS,
    PAPER,
    Method,
    Plan,
    bound_of,
)
from pacmargin.numerics.margins import Floats, Margins
from pacmargin.numerics.proven.refinement import read_point
from pacmargin.numerics.proven.rounding import float_up, places_up
from pacmargin.numerics.searches.optimisation import falling_loss
from pacmargin.numerics.searches.search import objective_on
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.progress import progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTTED = ("free-margin", PAPER, "jw-thm-2.2")


def table(margins: Margins, evidence: Evidence) -> pd.DataFrame:
    rows, known = {}, {}
    with progress("Comparing methods", len(METHODS + CITED_METHODS)) as advance:
        for method in METHODS + CITED_METHODS:
            # Some methods need a finite d, and a very small sample fails others' conditions.
            with suppress(InputError):
                bound = None if method == BEST else bound_of(method, evidence.dimension)
                key = bound and (bound.formula, *bound.losses.values())
                if key not in known:  # several statements give the same
                    known[key] = _row(margins, evidence, method)
                rows[method] = known[key]
            advance(1)
    if evidence.plan.is_own:
        rows[evidence.plan.name] = _row(margins, evidence, evidence.plan.method)
    columns = ["bound", "vacuous", "mu", "theta", "gamma", "status"]
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return frame.rename_axis("method").sort_values("bound", kind="stable")


def _row(margins: Margins, evidence: Evidence, method: Method) -> list[object]:
    other = gather(margins, _with_method(evidence, method), evidence.chosen, evidence.space)
    # Six decimals are what pandas shows, so it has nothing left to round down.
    bound = places_up(other.proven_bound(), 6)
    values = [float(other.values.get(name, math.nan)) for name in ("mu", "theta", "gamma")]
    return [float_up(bound), bound == 1, *values, "cited" if method in CITED_METHODS else "proved"]


def figure(margins: Margins, evidence: Evidence, bound: float) -> "Figure":
    from pacmargin.plots.certificates import margins_and_bounds  # Matplotlib is slow to import

    values = {name: float(value) for name, value in evidence.values.items()}
    finite = margins.finite
    reach = float(np.abs(finite).max(initial=0)) or 1.0
    low, high = min(finite.min(initial=0), -reach / 10), max(finite.max(initial=0), reach / 10)
    points = np.linspace(low, high, 400)
    centre = values.get("mu", 1 / values.get("gamma", 1))
    mu = np.geomspace(min(0.5, centre / 2), max(30 * centre, 100), 120)
    curves, setting = {}, evidence.share.setting(margins.n, evidence.dimension)
    for method in _PLOTTED:
        # The certified point lies on its own statement's curve, at its own share of δ.
        own = method == evidence.share.statement
        plan = evidence.plan if own else _with_method(evidence, method)
        curves[method] = mu, _curve(margins, plan, evidence.chosen, method, mu)
    return margins_and_bounds(
        finite,
        (points, falling_loss(evidence.reading, read_point(setting | evidence.values))(points)),
        curves,
        (evidence.plan.name, values.get("mu"), bound),
        margins.errors / margins.n,
    )


def _curve(margins: Margins, plan: Plan, chosen: int, statement: str, mu: Floats) -> Floats:
    """The statement's bound at each μ, with its other parameters at their best."""
    d = plan.candidates[chosen].dimension
    bound = bound_of(statement, d)
    settings = [x.setting(margins.n, d) for x in plan.shares(chosen) if x.statement == statement]
    objective = objective_on(margins.sketch, bound, settings)
    thetas = np.linspace(0, 4, 41 if "theta" in bound.uniform else 1)
    values = objective(
        np.arange(len(settings))[:, None, None], {"mu": mu[:, None], "theta": thetas}
    )
    return np.asarray(values.min(axis=(0, 2)))


def _with_method(evidence: Evidence, method: Method) -> Plan:
    return Plan(method, evidence.plan.delta, evidence.plan.candidates)
