"""The export to Coq. It is not trusted: Coq checks all that it writes, but for the statement."""
