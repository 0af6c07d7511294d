"""CPU time of a proven KL between diagonal Gaussians with a million coordinates."""

import time

import mpmath
import numpy as np

import pacmargin as pm

SIZE, MPMATH_SIZE = 10**6, 10**4


def term(a, b, c, s, log):
    return log(s / c) + (c**2 + (a - b) ** 2) / (2 * s**2) - 0.5


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    arrays = [*rng.normal(size=(2, SIZE)), *rng.uniform(0.1, 2, (2, SIZE))]
    rows = [list(map(mpmath.mpf, row)) for row in np.transpose(arrays)[:MPMATH_SIZE]]
    values = dict(zip("abcs", arrays, strict=True))
    pm.enclose("kl-diagonal-gaussian", dict.fromkeys("abcsm", 1))
    proven = seconds(lambda: pm.enclose("kl-diagonal-gaussian", values))
    rough = seconds(lambda: term(*arrays, np.log).sum())
    slow = seconds(lambda: sum(term(*row, mpmath.log) for row in rows)) * SIZE / MPMATH_SIZE
    print(f"enclose {proven:.1f} s; NumPy {rough:.3f} s; mpmath, scaled up, {slow:.0f} s")
