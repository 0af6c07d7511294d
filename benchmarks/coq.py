"""How many of the true claims that `prove` proves are re-checked by Coq, and at what cost.

    python benchmarks/coq.py [--sample N] [--no-coq]

The claims of further_claims.txt come in a fixed random order, so any first N are a fair sample.
Times are CPU seconds: of the export, and of Coq on the whole folder, with its library.
"""

import argparse
import os
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from pacmargin import prove
from pacmargin.prover.coq import folders, inequalities, running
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


def coq_seconds():
    times = os.times()
    return times.children_user + times.children_system


def recheck(decision, with_coq):
    """The seconds of the export and of Coq."""
    start = time.process_time()
    sources = inequalities.of_claim(decision.claim, decision.where, decision._tree).files()
    export, start = time.process_time() - start, coq_seconds()
    with tempfile.TemporaryDirectory() as folder:
        folders.write(sources, folder)
        if with_coq:
            running.check(Path(folder), sources, 300)
    return export, coq_seconds() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sample", type=int, help="only so many claims")
    parser.add_argument("--no-coq", action="store_true", help="export, but do not run Coq")
    options = parser.parse_args()
    claims = [(claim, where) for claim, where, truth in further_claims() if truth]
    random.Random(0).shuffle(claims)
    proved, passed, seconds = Counter(), Counter(), []
    for claim, where in claims[: options.sample]:
        if not (decision := prove(claim, where)):
            continue
        kind = next(k for k, words in KINDS.items() if re.search(words, " ".join([claim, *where])))
        proved[kind] += 1
        try:
            seconds.append(recheck(decision, not options.no_coq))
        except UndecidedError as error:
            print(f"failed       {claim}: {error}", flush=True)
            continue
        passed[kind] += 1
        print("{:5.1f} {:6.1f} {}".format(*seconds[-1], claim), flush=True)
    for kind, count in proved.items():
        print(f"{kind}: {passed[kind]} of {count}")
    export, coq = map(statistics.median, zip(*seconds, strict=True))
    print(f"all: {passed.total()} of {proved.total()}")
    print(f"medians: export {export:.1f} s, Coq {coq:.1f} s")


if __name__ == "__main__":
    main()
