"""Symbols, functions, statements and their proofs as data.

The names load on first use, since building the catalogue takes a moment.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pacmargin.theory.catalogue import statement as statement
    from pacmargin.theory.statements import Statement as Statement

_EXPORTS = {
    "catalogue": "CATALOGUE statement",
    "statements": "Statement",
    "steps": "Arith Average Cited Integrate RealInequality TakeLimit Union",
    "counterexamples": "Point",
    "symbols": "d delta gamma mu n s theta",
    "functions": "Phi Phibar indicator integer kl kl_inv kl_inv_lower kl_plus log_plus xi",
    "terms": "D Divergence Expect Gaussian P Q S Tends Truncated W ell norm score unit_margin "
    "w w_hat z",
    "risks": "at_most error gibbs_error",
    "parser": "parse_expression",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
