"""The trusted part of the prover. It accepts or rejects a proof, and never searches."""

from pacmargin.prover.checker.replay import check_proof
from pacmargin.prover.checker.terms import Rejected

__all__ = ["Rejected", "check_proof"]
