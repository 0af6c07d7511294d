"""Checks the proofs and counterexamples that statements carry."""
