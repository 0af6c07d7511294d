"""How many of the true claims that `prove` proves are re-checked by Coq, and at what cost.

    python benchmarks/coq.py [--sample N] [--no-coq]

The claims of further_claims.txt come in a fixed random order, so any first N are a fair sample.
A time is what --coq adds to the command, by the clock: the export, with any second search, and
Coq on the whole folder, with its library. So run it on an idle machine.
"""

import argparse
import math
import random
import re
import statistics
import tempfile
import time

from pacmargin import export_coq, prove
from pacmargin.runtime.errors import UndecidedError
from prover import further_claims

# A claim counts for the first kind that it fits.
KINDS = {
    "sums, floor, Gamma, LambertW": r"sum|floor|ceil|Gamma|factorial|binomial|LambertW",
    "trigonometric": r"(sin|cos|tan)\(",
    "kl_inv": r"kl_inv",
    "Phi, erf": r"Phi|erf",
    "kl": r"kl",
    "exp, log, powers": r"",
}


def recheck(decision, with_coq):
    """The seconds that it takes, or infinity if it fails."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = export_coq(decision, folder, check=with_coq)
        except UndecidedError as error:
            print(f"failed {decision.claim}: {error}", flush=True)
            return math.inf
    if with_coq and not done.checked:
        raise SystemExit(done.reason)
    seconds = time.monotonic() - start
    print(f"{seconds:6.1f} {decision.claim}", flush=True)
    return seconds


def summary(seconds):
    passed = list(filter(math.isfinite, seconds))
    times = (
        f", median {statistics.median(passed):.1f} s, most {max(passed):.0f} s" if passed else ""
    )
    return f"{len(passed)} of {len(seconds)}{times}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sample", type=int, help="only so many claims")
    parser.add_argument("--no-coq", action="store_true", help="export, but do not run Coq")
    options = parser.parse_args()
    claims = [(claim, where) for claim, where, truth in further_claims() if truth]
    random.Random(0).shuffle(claims)
    seconds = {kind: [] for kind in KINDS}
    for claim, where in claims[: options.sample]:
        if decision := prove(claim, where):
            text = " ".join([claim, *where])
            kind = next(kind for kind, words in KINDS.items() if re.search(words, text))
            seconds[kind].append(recheck(decision, not options.no_coq))
    seconds["all"] = [each for times in seconds.values() for each in times]
    for kind, times in seconds.items():
        print(f"{kind}: {summary(times)}")


if __name__ == "__main__":
    main()
