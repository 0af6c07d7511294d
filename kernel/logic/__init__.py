"""When a term is defined, and when a formula follows from others."""
