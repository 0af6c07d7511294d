"""How the calculus says no."""

from pacmargin.runtime.errors import PacMarginError


class Unjustified(PacMarginError):
    """A step, or a counterexample, does not show what it should."""
