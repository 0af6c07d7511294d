"""The report's numbers. Each section gives plain data for report.json, and its figures."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pacmargin.classifiers import certify
from pacmargin.kernel.terms import call
from pacmargin.numerics import enclose, lambdify
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.proven.rounding import float_up
from pacmargin.plots import bounds
from pacmargin.plots.style import panel_images
from pacmargin.simulate.demonstration import demonstration
from pacmargin.theory.catalogue import CATALOGUE, statement
from pacmargin.theory.door import reading_of
from pacmargin.theory.risks import dimension_term

DELTA, DIGITS = "0.05", 32
SETTING = {"er_S": "0.05", "mu": 20, "d": 10, "n": 10_000, "delta": DELTA}
PILOT_ROWS, TEST_ROWS = 30, 114
METHODS = ("jw-thm-2.2", "jw-thm-3.1", "best")


class Section(NamedTuple):
    data: Any
    figures: dict[str, Figure]


def values(seed: int) -> Section:
    enclosures = [
        {"id": name, **enclose(name, SETTING, digits=DIGITS).decimals()}
        for name in ("jw-thm-2.2", "jw-thm-3.1")
    ]
    dependent, free = lambdify(dimension_term), lambdify(statement("kl-shifted"))
    mu, d = np.geomspace(0.3, 1e4, 200), np.unique(np.geomspace(1, 1e7, 200).round())
    by_d = {size: dependent(mu=mu, d=size) for size in (10, 1000, 100_000)}
    by_mu = {size: (dependent(mu=size, d=d), float(free(mu=size))) for size in (3, 30, 300)}
    figures = {
        "kl_mu": bounds.kl_against_mu(mu, free(mu=mu), by_d),
        "kl_d": bounds.kl_against_d(d, by_mu),
        "region": _region_of_the_corollary(),
    }
    return Section({"setting": SETTING, "digits": DIGITS, "bounds": enclosures}, figures)


def _region_of_the_corollary() -> Figure:
    corollary = reading_of(CATALOGUE["jw-cor-3.3"])
    n, d = np.meshgrid(*(np.unique(np.geomspace(1, top, 400).round()) for top in (1e9, 1e5)))
    grid = {"n": n, "d": d, "delta": float(DELTA), "er_S": 0.0}
    applies = array_function(call("and", *corollary.conditions))(**grid) == 1
    return bounds.region(n, d, applies, array_function(corollary.formula)(**grid))


def coverage(seed: int) -> Section:
    data, figure = demonstration(seed)
    return Section(data, {"coverage": figure})


def certificate(seed: int) -> Section:
    X, y = load_breast_cancer(return_X_y=True)
    shuffled = np.random.default_rng(seed).permutation(len(y))
    pilot, test, train = np.split(shuffled, [PILOT_ROWS, PILOT_ROWS + TEST_ROWS])
    X = StandardScaler().fit(X[pilot]).transform(X)
    model = SVC(kernel="linear", C=0.01).fit(X[train], y[train])
    issued = [certify(model, X[train], y[train], delta=DELTA, method=name) for name in METHODS]
    errors = int(np.sum(model.predict(X[test]) != y[test]))
    held_out = enclose("holdout", {"er_S": f"{errors}/{len(test)}", "n": len(test), "delta": DELTA})
    data = {
        "data": "wdbc",
        "rows": {"pilot": len(pilot), "train": len(train), "test": len(test)},
        "test_error": errors / len(test),
        "holdout_bound": float_up(held_out.upper),
        "certificates": [one.to_dict() for one in issued],
    }
    return Section(data, {"certificate": issued[-1].plot()})


def computed(seed: int) -> tuple[dict[str, Any], dict[str, list[bytes]]]:
    """The data of each section, and a PNG of each panel of each figure."""
    sections = {part.__name__: part(seed) for part in (values, coverage, certificate)}
    figures = {name: x for section in sections.values() for name, x in section.figures.items()}
    return (
        {name: section.data for name, section in sections.items()},
        {name: panel_images(figure, dpi=140) for name, figure in figures.items()},
    )
