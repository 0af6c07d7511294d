"""What `coverage` says, with no scenario given, of each general bound with 0.95·KL and as it is.

Ids as arguments choose among them.
"""

import sys
import time
from dataclasses import replace

from sympy import Rational

import pacmargin as pm
from pacmargin.theory import CATALOGUE, Divergence, Mass, ell
from pacmargin.theory.readings import replaced

FACTOR = Rational(19, 20)


def with_less_kl(part):
    if isinstance(part, Divergence | Mass):
        return FACTOR * part if isinstance(part, Divergence) else part**FACTOR
    return None


def outcome(statement):
    start = time.process_time()
    result = pm.coverage(statement)
    share, seconds = result.share_quantiles["median"], time.process_time() - start
    return f"{result.verdict:11}{share:7.1%}{seconds:5.1f} s"


if __name__ == "__main__":
    for true in map(pm.statement, sys.argv[1:] or CATALOGUE):
        if true.bound and true.bound.risk.has(ell):
            weakened = replace(true, conclusion=replaced(true.conclusion, with_less_kl))
            print(f"{true.id:25}{outcome(true)}    with 0.95·KL: {outcome(weakened)}", flush=True)
