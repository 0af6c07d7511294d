"""Checks by simulation that a bound holds with probability 1 − δ."""
