"""Searches for proofs and counterexamples, and checks them.

The names load on first use, so that neither waits for what only the other needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pacmargin.prover.calculus.verification import verify
    from pacmargin.prover.proving import prove

__all__ = ["prove", "verify"]

_HOMES = {"prove": "proving", "verify": "calculus.verification"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
