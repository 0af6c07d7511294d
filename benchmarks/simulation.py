"""The simulator's speed, as ratios within one run.

    python benchmarks/simulation.py [floor] [scaling] [workers]

floor: CPU time of a trial over that of drawing its random numbers and calling ndtr.
scaling: CPU time and peak memory when the trials grow tenfold.
workers: wall time of one worker over that of two, start-up included. It needs two idle cores.
"""

import sys
import time
import tracemalloc
from unittest import mock

import numpy as np
from scipy import special

import pacmargin as pm

HOSTILE = {"distribution": "atoms", "learner": "adversary", "n": 100_000, "d": 20_000}
FRIENDLY = {"distribution": "gaussian", "learner": "mean-difference", "n": 1000, "d": 10}
TABLE = {"distribution": "wdbc", "learner": "mean-difference", "n": 1000}
SMALL = {"distribution": "atoms", "learner": "adversary", "n": 1000, "d": 50}


def simulate(scenario, trials, **options):
    return pm.coverage("jw-thm-3.1", **scenario, trials=trials, **options)


def seconds(function, *arguments, clock=time.process_time, **options):
    start = clock()
    function(*arguments, **options)
    return clock() - start


def uniform_counts(n, rows):
    probabilities = np.full(rows, 1 / rows)
    return lambda rng: rng.multinomial(n, probabilities)


def ndtr_arguments(scenario):
    """The arrays that one trial passes to ndtr."""
    arguments, ndtr = [], special.ndtr

    def spy(array, **options):
        arguments.append(np.copy(array))
        return ndtr(array, **options)

    with mock.patch.object(special, "ndtr", spy):
        simulate(scenario, 1)
    return arguments


def floor():
    cases = [
        (HOSTILE, 500, uniform_counts(100_000, 40_000)),
        (FRIENDLY, 500, lambda rng: (rng.standard_normal((1000, 10)), rng.random(1000))),
        (TABLE, 2000, uniform_counts(1000, 569)),
        (SMALL, 10_000, uniform_counts(1000, 100)),
    ]
    rng = np.random.default_rng(0)
    for scenario, trials, draw in cases:
        arguments = ndtr_arguments(scenario)

        def bare(trials=trials, draw=draw, arguments=arguments):
            for _ in range(trials):
                draw(rng)
                for array in arguments:
                    special.ndtr(array)

        pairs = [(seconds(simulate, scenario, trials), seconds(bare)) for _ in range(3)]
        trial, least = np.min(pairs, axis=0) / trials * 1e3
        print(
            f"{', '.join(map(str, scenario.values())):40} {trial:.2f} ms a trial, floor "
            f"{least:.2f} ms ({sum(map(np.size, arguments)):,} ndtr values): {trial / least:.2f}x"
        )


def scaling():
    simulate(SMALL, 100)
    # Short runs before and after the long one, so that a drift in the machine's speed cancels.
    times = [seconds(simulate, SMALL, t) for t in [10_000] * 5 + [100_000] + [10_000] * 5]
    long = times.pop(5)
    short = np.mean(times)
    print(f"10,000 trials {short:.2f} s, 100,000 trials {long:.2f} s: {long / short:.1f}x")
    peaks = []
    for trials in (20_000, 200_000):
        tracemalloc.start()
        simulate(SMALL, trials)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    growth = (peaks[1] - peaks[0]) / 180_000
    print(f"peak {peaks[0] / 1e6:.1f} MB, then {peaks[1] / 1e6:.1f} MB: {growth:.0f} bytes a trial")


def workers():
    simulate(HOSTILE, 10)
    one, two = (
        seconds(simulate, HOSTILE, 20_000, jobs=jobs, clock=time.perf_counter) for jobs in (1, 2)
    )
    print(f"20,000 trials: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x")


if __name__ == "__main__":
    parts = {"floor": floor, "scaling": scaling, "workers": workers}
    for name in sys.argv[1:] or parts:
        parts[name]()
