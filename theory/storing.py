"""Writes the files of claims that `reading/stored.py` reads. `make generated` runs it."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from pacmargin.syntax.entries import EntryWriter
from pacmargin.theory import catalogue, door
from pacmargin.theory.catalogue.classifier_bounds import (
    CITED_METHODS,
    CLASSIFIER_METHODS,
    classifier_bound,
)
from pacmargin.theory.conversion import to_term
from pacmargin.theory.ranges import OTHER_RANGES, USUAL_RANGES
from pacmargin.theory.reading.claims import read_claim
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.stored import BOUNDS, METHODS, TITLES
from pacmargin.theory.statements import Statement


def contents() -> dict[Path, str]:
    """What each file should hold."""
    general = catalogue.general_results()
    bounds = {
        id: {"is_general": statement in general, **_entry(statement, door.read(id, frozenset()))}
        for id, statement in catalogue.CATALOGUE.items()
        if not statement.repair and door.reading_of(statement).risk is not None
    }
    methods = {
        id: {"is_cited": id in CITED_METHODS, **_entry(statement, door.reading_of(statement))}
        for id in CLASSIFIER_METHODS
        for statement in [classifier_bound(id)]
    }
    titles = {id: [x.title, x.source, x.repair] for id, x in catalogue.CATALOGUE.items()}
    return {BOUNDS: _text(bounds), METHODS: _text(methods), TITLES: _text(titles)}


def _entry(statement: Statement, whole: Reading | None) -> dict[str, Any]:
    names, writer = {x: to_term(term) for x, term in statement.names.items()}, EntryWriter()
    bare = read_claim(statement.id, statement.claim, names)
    added = {x.name: getattr(whole, x.name) for x in fields(bare)}
    own = {x: y for x, y in statement.ranges.items() if y is not USUAL_RANGES.get(x)}
    return {
        "claim": writer.value([statement.claim, names]),
        "terms": [term for _, term in writer.terms.values()],
        "fields": {
            x: y for x, y in added.items() if type(y) in (str, bool) and y != getattr(bare, x)
        },
        "ranges": {x: OTHER_RANGES.index(declared) for x, declared in own.items()},
    }


def _text(entries: dict[str, Any]) -> str:
    """With a line for each id."""
    lines = (f'"{id}":{json.dumps(entry, separators=(",", ":"))}' for id, entry in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    for path, text in contents().items():
        path.write_text(text, encoding="utf-8")
