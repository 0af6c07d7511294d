"""Searches for proofs and counterexamples, and checks them."""
