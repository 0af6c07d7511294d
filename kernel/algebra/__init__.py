"""Real terms in a normal form, with their signs, derivatives and limits."""
