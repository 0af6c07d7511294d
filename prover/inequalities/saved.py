"""Saved proofs: a claim, its hypotheses and the tree, which is replayed and never searched."""

from collections.abc import Mapping, Sequence
from typing import Any

from pacmargin.kernel.errors import require
from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.primitives import FORMS
from pacmargin.kernel.terms import subterms
from pacmargin.kernel.verdicts import confirm_forms, confirm_proof, has_forms
from pacmargin.prover.checking import PROOF, VERSIONS, check_document
from pacmargin.prover.inequalities.trees import read_tree, written_tree
from pacmargin.runtime.files import Check, PathLike, save_document
from pacmargin.syntax.parser import condition
from pacmargin.syntax.printing import spellings


def save_proof(path: PathLike, claim: str, where: Sequence[str], tree: ProofTree) -> None:
    body = {"claim": claim, "where": list(where), "proof": written_tree(tree)}
    result = check_document({"format": PROOF, "version": VERSIONS[PROOF], **body})
    # The kernel has seen only its terms so far.
    require(result.valid, f"the proof cannot be written as text: {result.reason}")
    save_document(path, PROOF, VERSIONS[PROOF], body)


def check_proof(claim: str, where: Sequence[str], tree: object) -> list[str]:
    """The axioms of a proof as a file has it. It raises Rejected unless that proves the claim."""
    conclusion, given = condition(claim), list(map(condition, where))
    if has_forms(conclusion, *given):
        return sorted(confirm_forms(conclusion, given, read_tree(tree)))
    return sorted(confirm_proof(conclusion, given, read_tree(tree)).axioms)


def report(document: Mapping[str, Any]) -> Check:
    claim, where = document["claim"], document["where"]
    is_text = isinstance(where, list) and all(isinstance(text, str) for text in (claim, *where))
    require(is_text, "claim must be a text, and where a list of texts")
    axioms = check_proof(claim, where, document["proof"])
    given = f" where {', '.join(where)}" if where else ""
    so = "this is false:" if "false" in document["proof"] else ""
    # A line break in the text could push a part of the claim out of sight.
    lines = [" ".join(f"every step holds, so {so} {claim}{given}".split())]
    # An index may pass for another name.
    sums = [x for x in subterms(condition(claim)) if x.op in ("sum", *FORMS)]
    lines += dict.fromkeys(line for x in sums for line in spellings(x))
    if axioms:
        lines.append(f"Axioms: {', '.join(axioms)}.")
    return Check(True, "\n".join(lines), {"axioms": axioms})
