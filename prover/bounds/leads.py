"""Looks for the scenarios in which a claim fails most often. Floats only propose them.

Differential evolution runs on islands, each for one kind of weakness, so that a weakness which
is hard to find is not crowded out by a near miss elsewhere.
"""

import math
import time
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from pacmargin.numerics.searches.search import between
from pacmargin.prover.bounds.attacks import (
    ATOMS,
    BITS,
    COINS,
    COUNT,
    FITTED,
    MEMORISED,
    NOISY,
    SCORE,
    UPPER,
    WEIGHT,
    Points,
    Target,
)

_ODDS = " odds"
_SETTLERS, _POPULATION = 400, 32  # of an island
_ROUNDS, _GENERATIONS = 5, 8  # in each round


def leads(
    target: Target, kind: str, given: Mapping[str, float], most: float, deadline: float = math.inf
) -> Iterator[Points]:
    """The candidates of each round, judged. `given` has values that stay, and n is at `most`."""
    rng, islands = np.random.default_rng(0), _islands(target, kind)
    names = [BITS, WEIGHT, UPPER, _ODDS, COUNT, ATOMS, *target.ranges]
    found: list[Points] = []

    def judged(genes: Any) -> Any:
        """The scores. Genes are in [0, 1], by island, member and name."""
        low, high = np.moveaxis(islands[:, None], -1, 0)
        knobs = np.concatenate([low + (high - low) * genes[..., :4], genes[..., 4:]], axis=-1)
        by_name = dict(zip(names, knobs.reshape(-1, len(names)).T, strict=True))
        found.append(target.judged(kind, _decoded(target, kind, by_name, given, most)))
        return found[-1][SCORE].reshape(genes.shape[:2])

    genes = rng.random((len(islands), _SETTLERS, len(names)))
    scores = judged(genes)
    is_alive = (scores > -np.inf).any(axis=1)
    best = np.argsort(-scores, axis=1)[is_alive, :_POPULATION]
    rows, islands = np.arange(len(best))[:, None], islands[is_alive]
    genes, scores = genes[is_alive][rows, best], scores[is_alive][rows, best]
    for age in range(1, _ROUNDS * _GENERATIONS + 1 if len(best) else 0):
        a, b = (genes[rows, rng.integers(_POPULATION, size=scores.shape)] for _ in "ab")
        leaders = genes[rows, np.argsort(-scores)[rows, rng.integers(6, size=scores.shape)]]
        pull, spread = rng.uniform(0.2, 1, (2, *scores.shape, 1))
        noise = rng.normal(size=genes.shape) * 10 ** rng.uniform(-4, -1, genes.shape)
        children = np.clip(genes + pull * (leaders - genes) + spread * (a - b) + noise, 0, 1)
        new = judged(children)
        genes = np.where((new >= scores)[..., None], children, genes)
        scores = np.maximum(new, scores)
        is_late = time.monotonic() > deadline
        if is_late or age % _GENERATIONS == 0:
            yield {name: np.concatenate([x[name] for x in found]) for name in found[0]}
            found.clear()
        if is_late:
            return


def _islands(target: Target, kind: str) -> Any:
    """The ranges of ln(1 + bits), ln weight, the tail, and the log-odds of δ (NaN: the usual δ)."""
    sizes = [(0, 0), (0.5, 3.5), (3.5, 12)] if kind == COINS and target.selects else [(0, 0)]
    weights = [(0, 0), (-9, 0)] if kind == COINS else [(0, 0)]
    tails = [(0, 0), (1, 1)] if kind in (COINS, NOISY) else [(0, 0)]
    odds = [(math.nan, math.nan), (-2, 4.6), (-60, -2)]
    return np.array(list(product(sizes, weights, tails, odds)))


@np.errstate(all="ignore")
def _decoded(
    target: Target, kind: str, genes: Points, given: Mapping[str, float], most: float
) -> Points:
    """Round numbers over many decades, within the ranges that the hypotheses state."""
    bits, weight = np.rint(np.expm1(genes[BITS])), np.exp(genes[WEIGHT])
    at = {BITS: _rounded(bits, 3), WEIGHT: _rounded(weight, 2), UPPER: genes[UPPER]}
    for name, (low, high, is_whole) in target.ranges.items():
        if name in given:
            value = np.full(bits.shape, float(given[name]))
        elif name == "n":
            value = np.minimum(np.ceil(low) - 1 + _rounded(most ** genes[name] ** 1.5, 2), high)
        elif name == target.delta:
            varied = _rounded(between(genes[_ODDS], max(low, 0), min(high, 1)), 2)
            value = np.where(np.isnan(genes[_ODDS]), target.usual_delta, varied)
        else:
            x = 2 * genes[name] - 1
            value = _rounded(between(27 * x * np.abs(x), low, high), 3)
        at[name] = np.rint(value) if is_whole else value
    n, atoms = at["n"], np.ones_like(bits)
    if kind in FITTED:
        atoms = _rounded(np.rint(2 * 500_000 ** genes[ATOMS]), 2)
        spare = int(kind == MEMORISED)
        if "d" in at and "d" not in given:
            at["d"] = np.maximum(at["d"], atoms + spare)
        atoms = np.minimum(atoms, at.get("d", given.get("d", math.inf)) - spare)
    # Few errors, a share of n, and few that are right each get a part of the gene's range.
    odds = np.interp(genes[COUNT], [0, 0.5, 0.9, 1], [-1, -0.2, 0.1, 1]) * (np.log(n) + 2)
    count = np.rint(n * special.expit(odds))
    return at | {COUNT: np.where(at[UPPER] == 1, n - count, count), ATOMS: atoms}


def _rounded(x: Any, digits: int) -> Any:
    scale = 10 ** (np.floor(np.log10(np.where(x == 0, 1, np.abs(x)))) + 1 - digits)
    return np.where(scale < 1, np.rint(x / scale) / np.rint(1 / scale), np.rint(x / scale) * scale)
