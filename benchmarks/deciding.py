"""How many bounds `decide` settles from their formulas, and the time for each.

    python benchmarks/deciding.py [--timeout 60] [--sets bounds,fresh_bounds_4]
                                  [--only claim|latex]

A bound that has a form in LaTeX is tried in both notations. The truth values are model-labelled.
The exit code is 1 if a verdict contradicts one.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from pacmargin import decide
from pacmargin.runtime.errors import InputError

NOTATIONS = ("claim", "latex")


def outcome(row, notation, timeout):
    let = row.get("let") if notation == "latex" else None
    try:
        found = decide(row[notation], row["where"], row.get("uniform", ()), let, timeout)
    except InputError as error:
        return "refused", str(error)
    if found.verdict == "unknown":
        return "unknown", found.reason
    return "decided" if bool(found) == row["truth"] else "WRONG", found.verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--sets", default="bounds,fresh_bounds_4")
    parser.add_argument("--only", choices=NOTATIONS)
    options = parser.parse_args()
    decide("er_D <= er_S")  # so that start-up is not timed
    wrong = 0
    for name in options.sets.split(","):
        rows = json.loads(Path(__file__).with_name(f"{name}.json").read_text(encoding="utf-8"))
        for notation in (x for x in NOTATIONS if x in rows[0] and options.only in (None, x)):
            counts, seconds = Counter(), []
            for row in rows:
                start = time.monotonic()
                result, reason = outcome(row, notation, options.timeout)
                seconds.append(time.monotonic() - start)
                counts[result] += 1
                if result != "decided":
                    print(f"  {result}: {row['name']}: {reason}", flush=True)
            wrong += counts["WRONG"]
            times = f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
            print(f"{name}, {notation}: {len(rows)} bounds, {dict(counts)}; {times}", flush=True)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
