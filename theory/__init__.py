"""Symbols, functions, statements and their proofs as data."""
