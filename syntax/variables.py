"""The names of the variables in terms."""

from functools import lru_cache

from pacmargin.kernel.terms import Term


@lru_cache(maxsize=4096)
def names_in(*terms: Term) -> frozenset[str]:
    """Those of the free variables."""
    return frozenset(x.name for term in terms for x in term.free)
