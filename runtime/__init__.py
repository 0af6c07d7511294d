"""Errors, versioned files, progress, time-outs and the runner. No mathematics."""
