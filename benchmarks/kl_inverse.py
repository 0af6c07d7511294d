"""The kl inverse against what people use today: python benchmarks/kl_inverse.py

Each time is the least CPU time of several rounds, in which the rivals take turns.
"""

import math
import time
import tracemalloc

import mpmath
import numpy as np
from scipy.optimize import brentq

import pacmargin as pm

SIZE = 200_000


def bisection(q, c):
    low, high, rest = q.copy(), np.ones_like(q), 1 - q
    for _ in range(60):
        middle = (low + high) / 2
        above = q * np.log(q / middle) + rest * np.log(rest / (1 - middle)) > c
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return high


def brent(q, c):
    def excess(p):
        return q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p)) - c

    return brentq(excess, q, 1 - 1e-15)


def newton(q, c, start, digits):
    with mpmath.workdps(digits):
        q, c = mpmath.mpf(q), mpmath.mpf(c)
        return mpmath.findroot(
            lambda p: q * mpmath.log(q / p) + (1 - q) * mpmath.log((1 - q) / (1 - p)) - c,
            start,
            solver="newton",
            df=lambda p: (p - q) / (p * (1 - p)),
        )


def race(name, baseline, ours, count, target, rounds):
    times = np.full(2, np.inf)
    for _ in range(rounds):
        for place, job in enumerate((baseline, ours)):
            start = time.process_time()
            job()
            times[place] = min(times[place], time.process_time() - start)
    slow, fast = times / count * 1e6
    print(f"{name:44}{slow:12.3f} µs{fast:10.3f} µs{slow / fast:8.1f}×  (target {target}×)")


def main():
    rng = np.random.default_rng(0)
    q, c = rng.uniform(0.001, 0.5, SIZE), 10 ** rng.uniform(-5, 0, SIZE)
    assert np.allclose(bisection(q, c), pm.kl_inv(q, c), rtol=1e-11, atol=0)
    print(f"{'per inverse':44}{'baseline':>15}{'pacmargin':>13}")
    race("float64, NumPy bisection", lambda: bisection(q, c), lambda: pm.kl_inv(q, c), SIZE, 8, 5)
    pairs = list(zip(q.tolist(), c.tolist(), strict=True))
    loop = lambda: [brent(*pair) for pair in pairs]  # noqa: E731
    race("float64, a loop of brentq", loop, lambda: pm.kl_inv(q, c), SIZE, 100, 2)

    enclose = pm.enclose
    cases = [(f"{q:.4f}", f"{c:.6f}", brent(round(q, 4), round(c, 6))) for q, c in pairs[:50]]
    for digits, target in ((50, 2), (1000, 25)):
        race(
            f"proven to {digits} digits, mpmath.findroot",
            lambda digits=digits: [newton(*case, digits) for case in cases],
            lambda digits=digits: [
                enclose("kl_inv(q, c)", {"q": q, "c": c}, digits=digits) for q, c, _ in cases
            ],
            len(cases),
            target,
            7,
        )

    q, c = np.resize(q, 10**7), np.resize(c, 10**7)
    tracemalloc.start()
    pm.kl_inv(q, c)
    peak = tracemalloc.get_traced_memory()[1] / (q.nbytes + c.nbytes)
    print(f"ten million inverses allocate {peak:.2f} times their input, result included (limit 3)")


if __name__ == "__main__":
    main()
