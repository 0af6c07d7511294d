"""The untrusted part of the prover: it proposes proofs and counterexamples."""

from pacmargin.prover.search.deciding import find_proof

__all__ = ["find_proof"]
