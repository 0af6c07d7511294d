"""Checks that a statement's proof or refutation is about that statement."""
