"""`optimise` on a million margins against a plain scan of μ: python benchmarks/optimise.py"""

import time

import numpy as np
from scipy.special import ndtr

import pacmargin as pm

SIZE = 10**6


def timed(job):
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def scan(margins):
    mu = np.geomspace(1, 1e4, 100)
    er_S = [ndtr(-x * margins).mean() for x in mu]
    return pm.lambdify("jw-thm-3.1")(er_S=er_S, mu=mu, d=10, n=SIZE, delta=0.05).min()


def main():
    margins = np.random.default_rng(0).normal(0.3, 0.15, SIZE).clip(-1, 1)
    pm.optimise("jw-thm-2.2", [0.5], {"delta": 0.05})  # loads the catalogue
    baseline, bound = timed(lambda: scan(margins))
    print(f"{'100 values of μ, unproven':28}{baseline:6.2f} s{'':9}bound {bound:.7f}")
    for source, values in (
        ("jw-thm-3.1", {"d": 10}),
        ("free-margin", {"d": 10, "s": 0.5}),
        ("mca-thm-3", {}),
        ("jw-prop-3.7-repaired", {"d": 10, "theta": 0.1}),
    ):
        spent, found = timed(
            lambda s=source, v=values: pm.optimise(s, margins, v | {"delta": 0.05})
        )
        print(f"{source:28}{spent:6.2f} s{baseline / spent:6.1f}×  bound {found.bound:.7f}")


if __name__ == "__main__":
    main()
