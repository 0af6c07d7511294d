"""Accepts or rejects proofs of real inequalities. It never searches."""
