"""The claims of the catalogue's bounds, stored so that numbers need not wait for SymPy.

`make generated` rewrites the files, and a test compares them with the catalogue. Only claims are
stored: the kernel still solves each for its risk, when it is read.
"""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pacmargin.theory.ranges import OTHER_RANGES, USUAL_RANGES
from pacmargin.theory.reading.record import Reading

BOUNDS = Path(__file__).with_name("bounds.json")
# Each method of certificates, as a bound on the error of ŵ itself.
METHODS = Path(__file__).with_name("methods.json")
# What `pacmargin list` prints of every statement.
TITLES = Path(__file__).with_name("titles.json")


@lru_cache(maxsize=3)
def entries(store: Path) -> dict[str, Any]:
    return dict(json.loads(store.read_text(encoding="utf-8")))


def general_bounds() -> list[str]:
    """The ids of the bounds about any prior and any loss."""
    return [id for id, entry in entries(BOUNDS).items() if entry["is_general"]]


@lru_cache(maxsize=256)
def stored_reading(id: str, store: Path = BOUNDS) -> Reading | None:
    if (entry := entries(store).get(id)) is None:
        return None
    from pacmargin.syntax.entries import EntryReader  # these load the kernel's rules
    from pacmargin.theory.reading.claims import read_claim

    claim, names = EntryReader(entry["terms"]).value(entry["claim"])
    ranges = USUAL_RANGES | {name: OTHER_RANGES[at] for name, at in entry["ranges"].items()}
    return replace(read_claim(id, claim, names), ranges=ranges, **entry["fields"])
