"""Saved theorems, as every call of a kernel rule that led to one. Reading them needs no SymPy."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pacmargin.kernel.errors import NotShown, OutOfEffort, Rejected, require
from pacmargin.kernel.theorems import RULES, Theorem, derivation
from pacmargin.prover.checking import THEOREM, VERSIONS
from pacmargin.runtime.files import Check, PathLike, save_document
from pacmargin.syntax.entries import EntryReader, EntryWriter
from pacmargin.syntax.printing import claim_lines, text

_RULE_NAMES_IN_VERSION_1 = {"detach": "modus_ponens"}
# Older files take this theorem as an axiom. Its saved proof is replayed in that place.
_XI_GROWTH = Path(__file__).with_name("xi_growth.json")


def save_theorem(path: PathLike, name: str, theorem: Theorem) -> None:
    writer = EntryWriter()
    for step in derivation(theorem):
        writer.add(step)
    save_entries(path, THEOREM, name, writer, steps=[entry for _, entry in writer.steps.values()])


def save_entries(path: PathLike, kind: str, name: str, writer: EntryWriter, **fields: Any) -> None:
    body = {"id": name, "terms": [entry for _, entry in writer.terms.values()], **fields}
    save_document(path, kind, VERSIONS[kind], body, indent=None)


def replay(document: Mapping[str, Any]) -> Theorem:
    """The theorem of the file's last step. It raises Rejected unless every step holds."""
    reader = EntryReader(document["terms"])
    for number, (rule, *arguments) in enumerate(document["steps"]):
        rule = _RULE_NAMES_IN_VERSION_1.get(rule, rule)
        require(rule in RULES, f"there is no rule {rule!r:.60}")
        if [rule, *arguments] == ["axiom", "xi-growth"]:
            reader.steps.append(replay(json.loads(_XI_GROWTH.read_text(encoding="utf-8"))))
            continue
        try:
            reader.steps.append(RULES[rule](*reader.value(arguments)))
        except NotShown as error:
            kind = OutOfEffort if error.gave_up else Rejected
            why = "z3 ran out of effort on" if error.gave_up else "it does not show"
            raise kind(f"step {number}: {why} {error.role}, {text(error.formula)}") from None
    require(reader.steps and reader.steps[-1].claim, "the last step states no claim")
    return reader.steps[-1]


def report(document: Mapping[str, Any]) -> Check:
    theorem = replay(document)
    assert theorem.claim is not None
    statement, axioms = claim_lines(theorem.claim), sorted(theorem.axioms)
    cited = sorted((f"cited:{name}", claim_lines(claim)) for name, claim in theorem.cited)
    lines = ["every step holds.", *statement, f"Axioms: {', '.join(axioms) or 'none'}."]
    for name, assumed in cited:
        lines.append(f"It ASSUMES this result without proof, as {name!r}:")
        lines += [f"    {line}" for line in assumed]
    results = [{"id": name, "statement": assumed} for name, assumed in cited]
    details = {"statement": statement, "axioms": axioms, "cited": results}
    return Check(True, "\n".join(lines), details)
