"""The verdict on a statement and what it rests on, as users are given it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pacmargin.kernel.terms import number
from pacmargin.kernel.theorems import Theorem
from pacmargin.prover.calculus import display
from pacmargin.prover.calculus.derivation import Line
from pacmargin.prover.theorem_files import save_theorem
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.theory import catalogue, notation
from pacmargin.theory.catalogue.sources import TRANSCRIPTION
from pacmargin.theory.notation import as_markdown

Verdict = Literal["proved", "refuted", "cited", "open"]


@dataclass(frozen=True, repr=False)
class Verification:
    """A statement's verdict.

    `axioms` names all that it rests on; a result that is only cited appears as "cited:ID".
    `depends_on` names the statements that its own steps use. `reason` gives the counterexample,
    or the missing step. `checks` is false if a proof or counterexample was given and rejected.
    """

    id: str
    verdict: Verdict
    reason: str = ""
    axioms: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    checks: bool = True
    _lines: tuple[Line, ...] = field(default=(), compare=False)
    _theorem: Theorem | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "verdict": self.verdict,
            "axioms": list(self.axioms),
            "depends_on": list(self.depends_on),
            "reason": self.reason,
            "checks": self.checks,
        }

    def save(self, path: PathLike) -> None:
        """Write the proof, with every lemma that it uses, for `pacmargin check`."""
        if self.verdict != "proved" or self._theorem is None:
            raise InputError(f"there is no proof to save: {self.id} is {self.verdict}")
        save_theorem(path, self.id, self._theorem)

    def _steps(self, show: Any) -> list[tuple[str, str]]:
        """Each step's formula, and its reason in words."""
        return [
            (
                show(display.tidied(line.formula)),
                line.reason
                + f"; may fail with probability {display.text(line.failure)}"
                * (line.failure is not number(0)),
            )
            for line in self._lines
        ]

    def _closing(self) -> list[str]:
        parts = [
            self.reason,
            TRANSCRIPTION if self.verdict == "refuted" and self.id in catalogue.CATALOGUE else "",
            self.depends_on and "Uses: " + ", ".join(self.depends_on) + ".",
            self.axioms and "Rests on: " + ", ".join(self.axioms) + ".",
        ]
        return [str(part) for part in parts if part]

    def __str__(self) -> str:
        steps = [
            f"({number}) {formula}\n      by {reason}"
            for number, (formula, reason) in enumerate(self._steps(notation.text), 1)
        ]
        return "\n".join([f"{self.id}: {self.verdict}", *steps, *self._closing()])

    def __repr__(self) -> str:
        return f"<Verification {self.id}: {self.verdict}>"

    def _repr_markdown_(self) -> str:
        steps = [
            f"{number}. ${formula}$  \n   <small>by {as_markdown(reason)}</small>"
            for number, (formula, reason) in enumerate(self._steps(notation.latex), 1)
        ]
        heading = f"**{as_markdown(self.id)}: {self.verdict}**"
        return "\n\n".join([heading, "\n".join(steps), *map(as_markdown, self._closing())])
