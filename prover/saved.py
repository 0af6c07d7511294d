"""Saved proofs: a claim, its hypotheses and the tree, which is replayed and never searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pacmargin.prover.checker import Rejected, check_proof
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.timeout import run_with_timeout

FORMAT = "pacmargin-proof"
VERSION = 1
REPLAY_SECONDS = 120


@dataclass(frozen=True)
class Validity:
    valid: bool
    reason: str


def check_document(document: Mapping[str, Any]) -> Validity:
    """Whether a saved tree proves its claim. A replay that does not end raises UndecidedError."""
    claim, where = document.get("claim"), document.get("where")
    if not isinstance(where, list) or not all(isinstance(text, str) for text in (claim, *where)):
        return Validity(False, "claim must be a text, and where a list of texts")
    unexpected = set(document) - {"format", "version", "claim", "where", "proof"}
    if unexpected:
        return Validity(False, f"the field {min(unexpected)!r} is no part of a proof")
    try:
        run_with_timeout(check_proof, claim, where, document.get("proof"), seconds=REPLAY_SECONDS)
    except (Rejected, InputError) as error:
        return Validity(False, str(error))
    except RecursionError:
        return Validity(False, "the proof is nested too deeply")
    given = f" where {', '.join(where)}" if where else ""
    return Validity(True, f"every step holds, so {claim}{given}")
