"""Margins, dimensions and certificates of real models."""
