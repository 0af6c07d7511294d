"""Random derivations through the kernel's rules, each judged in small finite models.

    python benchmarks/second_opinion.py [--derivations 1000000] [--minutes 60]

A derivation is one use of a rule, other than `assume`, that the kernel accepts and that gives a
theorem new to its run. The exit code is 1 if one fails in a model, or a run crashes.
"""

import argparse
import sys
import time
import traceback
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "kernel"))

from second_opinion.derivations import THEMES, Tally, Unsound, derive

# Each round has one run of every theme, and this many of the one that seldom needs z3.
LONG_CHAINS = 40
FIRST_SEED = 1000  # past those of the tests


def runs():
    for lap in count(FIRST_SEED):
        yield from ((theme, lap) for theme in THEMES if theme != "long chains")
        yield from (("long chains", lap * LONG_CHAINS + i) for i in range(LONG_CHAINS))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--derivations", type=int, default=1_000_000)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    options, tally, failures = parser.parse_args(), Tally(), 0
    deadline = time.monotonic() + 60 * options.minutes
    for done, (theme, seed) in enumerate(runs(), 1):
        try:
            derive(theme, seed, tally)
        except Unsound as error:
            failures += 1
            print(f"UNSOUND {error}", flush=True)
        except Exception:
            failures += 1
            print(f"CRASH in {theme} {seed}\n{traceback.format_exc(limit=-3)}", flush=True)
        if done % 50 == 0:
            print(f"{tally.derived.total():,} derivations", file=sys.stderr, flush=True)
        if tally.derived.total() >= options.derivations or time.monotonic() > deadline:
            break
    columns = tally.derived, tally.tested, tally.confirmed
    print(f"{'rule':<16}{'derived':>10}{'tested':>10}{'confirmed':>10}")
    for rule, _ in tally.derived.most_common():
        print(f"{rule:<16}" + "".join(f"{column[rule]:>10,}" for column in columns))
    print(f"{'all':<16}" + "".join(f"{column.total():>10,}" for column in columns))
    print(f"{tally.by_z3:,} needed z3, and {tally.refused:,} more proposals were refused.")
    print(f"{failures} runs failed. It took {time.process_time():.0f} CPU seconds.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
