"""The report's simulations: true bounds hold, planted faults are caught, and draws agree."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pacmargin.plots.coverage import demonstration_figure
from pacmargin.simulate.api import coverage
from pacmargin.simulate.margins.posteriors import GibbsRisk, gibbs_risk

_FRIENDLY = {"distribution": "gaussian", "learner": "mean-difference", "n": 1000, "d": 10}
_HOSTILE = {"distribution": "atoms", "learner": "adversary", "n": 100_000, "d": 20_000}
_COIN = {"distribution": "atoms", "learner": "fixed", "n": 1000, "d": 1, "trials": 1000}
_UNSEEN = {"distribution": "atoms:noise=0", "learner": "adversary", "n": 100, "d": 540}
_MUS = (0.3, 1, 2, 4, 8, 30, 1000)
_THEOREM = {"claim": "jw-thm-3.1"}
# The options of `coverage` for each true claim, and for each planted fault.
_TRUE: dict[str, dict[str, Any]] = {
    "Theorem 2.2, Gaussian classes": _FRIENDLY | {"claim": "jw-thm-2.2"},
    "Theorem 3.1, Gaussian classes": _FRIENDLY | _THEOREM,
    "Theorem 3.1, w really drawn": _FRIENDLY | _THEOREM | {"n": 200, "sampled": True},
    "Theorem 3.1, adversary": _HOSTILE | _THEOREM,
    "Theorem 3.1, one coin": _COIN | _THEOREM,
}
_KL, _CONFIDENCE = "d/2*log(1 + mu^2/d)", "log((n + 1)/delta)"
_NO_KL, _THIN, _FEW, _SLOW = (
    {"budget": f"({cost} + {_CONFIDENCE})/n"}
    for cost in ("0", f"0.55*{_KL}", "d/20*log(1 + 10*mu^2/d)", "d/2*log(1 + mu/d)")
)
_FALSE: dict[str, dict[str, Any]] = {
    "No KL term, Gaussian classes (too friendly)": _FRIENDLY | _NO_KL,
    "No KL term, adversary": _HOSTILE | _NO_KL | {"n": 1000, "d": 100},
    "0.55 times the KL term, adversary": _HOSTILE | _THIN,
    "A tenth of d, adversary": _HOSTILE | _FEW | {"n": 10_000, "d": 2000},
    "μ in place of μ², adversary": _HOSTILE | _SLOW | {"n": 1000, "d": 300},
    "No confidence term, one coin": _COIN | {"budget": f"{_KL}/n"},
    "Equation (12) as printed, d > 2n": _UNSEEN | {"claim": "jw-eq-12"},
}


def demonstration(seed: int = 0) -> tuple[dict[str, Any], Figure]:
    """Its results as plain data, and their figure."""
    usual: dict[str, Any] = {"trials": 100, "seed": seed}
    runs = {title: coverage(**usual | options) for title, options in (_TRUE | _FALSE).items()}
    w_hat, rng = np.array([3.0, 1, *[0] * 8]), np.random.default_rng(seed)
    curves = {}
    for name, truncated in (("N(μŵ, I)", False), ("truncated Gaussian", True)):
        risks = [
            gibbs_risk(w_hat, mu, "gaussian", truncated=truncated, draws=4000, seed=rng)
            for mu in _MUS
        ]
        columns = {key: [getattr(risk, key) for risk in risks] for key in GibbsRisk._fields}
        curves[name] = {"mu": list(_MUS), **columns}
    shares = {
        title: [run.share_quantiles[key] for key in ("min", "median", "max")]
        for title, run in runs.items()
    }
    figure = demonstration_figure(shares, [x.verdict == "violated" for x in runs.values()], curves)
    cases = [{"title": x, "is_true": x in _TRUE, **run.to_dict()} for x, run in runs.items()]
    return {"cases": cases, "gibbs_risks": curves}, figure
