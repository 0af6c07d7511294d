"""Saved counterexamples, which the kernel judges again. Reading them needs no SymPy."""

from collections.abc import Mapping
from typing import Any

from pacmargin.prover.calculus.evidence import Witness, evidence
from pacmargin.prover.checking import COUNTEREXAMPLE
from pacmargin.prover.theorem_files import save_entries
from pacmargin.runtime.files import Check, PathLike
from pacmargin.syntax.entries import EntryReader, EntryWriter
from pacmargin.syntax.notation.prose import as_text
from pacmargin.syntax.numbers import exact_number
from pacmargin.syntax.printing import claim_lines


def save_counterexample(path: PathLike, name: str, witness: Witness) -> None:
    writer, values = EntryWriter(), {x: str(exact_number(v, x)) for x, v in witness.values.items()}
    fields = {x: writer.value(v) for x, v in witness._replace(values=values)._asdict().items()}
    save_entries(path, COUNTEREXAMPLE, name, writer, **fields)


def report(document: Mapping[str, Any]) -> Check:
    witness = Witness(*EntryReader(document["terms"]).value([document[x] for x in Witness._fields]))
    (blocks, axioms), claim = evidence(witness), claim_lines(witness.claim)
    lines = ["the counterexample holds, so this is FALSE:", *claim, as_text(blocks)]
    lines.append(f"Axioms: {', '.join(sorted(axioms)) or 'none'}.")
    details = {"verdict": "refuted", "statement": claim, "axioms": sorted(axioms)}
    return Check(True, "\n".join(lines), details)
