"""Proven numbers: exact rationals and Arb's balls, and the value of a term in them."""
