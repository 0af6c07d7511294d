"""Evaluates theory in float64, at any precision, and as proven enclosures."""
