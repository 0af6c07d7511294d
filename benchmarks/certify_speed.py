"""What certifying costs in CPU time and memory, each beside a baseline from the same run.

Usage: OMP_NUM_THREADS=1 python benchmarks/certify_speed.py
"""

import math
import tracemalloc
from time import process_time

import numpy as np
from scipy import sparse
from sklearn.svm import SVC, LinearSVC

from pacmargin.classifiers import certify, certify_margins

rng = np.random.default_rng(0)


def seconds(function, *arguments, repeats=1):
    times = []
    for _ in range(repeats):
        start = process_time()
        function(*arguments)
        times.append(process_time() - start)
    return min(times)


def megabytes(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def labelled(X, noise=0.5):
    scores = X @ rng.normal(size=X.shape[1])
    return X, scores + noise * scores.std() * rng.normal(size=len(scores)) > 0


def kernel_models():
    dense = labelled(rng.normal(size=(20_000, 20)))
    thin = labelled(sparse.random_array((20_000, 2000), density=0.01, format="csr", rng=rng))
    for name, model, (X, y) in [
        ("RBF", SVC(gamma=0.05), dense),
        ("degree 3", SVC(kernel="poly", gamma=0.05, coef0=1), dense),
        ("RBF, sparse", SVC(gamma=0.1), thin),
    ]:
        model.fit(X, y)
        ours, theirs = seconds(certify, model, X, y), seconds(model.decision_function, X)
        print(
            f"{name}, 20,000 rows, {len(model.support_):,} support vectors: {ours:.2f} s, "
            f"{ours / theirs:.2f} × decision_function, {megabytes(certify, model, X, y):.0f} MB"
        )


def many_margins():
    for d, size in [(10, 0.2), (math.inf, 0.2), (math.inf, 0.01)]:
        margins = np.clip(rng.normal(size, size / 2, 10**6), -1, 1)
        ours, sort = seconds(certify_margins, margins, d), seconds(np.sort, margins)
        print(f"a million margins near {size}, d = {d}: {ours:.2f} s, {ours / sort:.0f} × a sort")


def linear_growth():
    X, y = labelled(rng.normal(size=(10**6, 50)))
    model = LinearSVC().fit(X[:10_000], y[:10_000])
    small, large = (seconds(certify, model, X[:n], y[:n], repeats=3) for n in (10**5, 10**6))
    print(f"linear, 10⁵ and 10⁶ rows × 50: {small:.2f} s and {large:.2f} s, {large / small:.1f} ×")


def sparse_rows():
    X, y = labelled(sparse.random_array((10**5, 10**6), density=2e-5, format="csr", rng=rng))
    used = megabytes(certify, LinearSVC(dual=True).fit(X, y), X, y)
    stored = (X.data.nbytes + X.indices.nbytes) / 1e6
    print(f"sparse, 10⁵ × 10⁶ in {stored:.0f} MB (800 GB if dense): {used:.0f} MB")


if __name__ == "__main__":
    many_margins()
    kernel_models()
    linear_growth()
    sparse_rows()
