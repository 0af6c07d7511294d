"""The verdict on a statement and what it rests on, as users are given it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pacmargin.kernel.theorems import Theorem
from pacmargin.prover.calculus.appendix import Entry, document
from pacmargin.prover.calculus.derivation import Line
from pacmargin.prover.calculus.evidence import Witness
from pacmargin.prover.calculus.narration import Told, blocks, inequality_blocks, narrate
from pacmargin.prover.counterexample_files import save_counterexample
from pacmargin.prover.theorem_files import save_theorem
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.syntax.notation.prose import Block, as_markdown, as_text, escaped
from pacmargin.theory import catalogue
from pacmargin.theory.catalogue.sources import TRANSCRIPTION
from pacmargin.theory.statements import Statement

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
    _evidence: tuple[Block, ...] = field(default=(), compare=False)
    _witness: Witness | None = field(default=None, compare=False)
    _tree: dict[str, Any] | None = field(default=None, compare=False)
    _statement: Statement | None = field(default=None, compare=False)
    # All that it rests on, each after those that it uses.
    _lemmas: dict[Statement, "Verification"] = field(default_factory=dict, compare=False)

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
        """Write the proof with all its lemmas, or the counterexample, for `pacmargin check`."""
        if self._witness is not None:
            save_counterexample(path, self.id, self._witness)
        elif self.verdict == "proved" and self._theorem is not None:
            save_theorem(path, self.id, self._theorem)
        else:
            raise InputError(f"there is no proof to save: {self.id} is {self.verdict}")

    def latex(self) -> str:
        r"""A whole LaTeX document: the notation, the lemmas, the statement and its proof.

        For a refuted statement it has the counterexample instead. It compiles with pdfLaTeX.

        Returns
        -------
        str
            The document's source.

        Examples
        --------
        >>> import pacmargin as pm
        >>> print(pm.verify("jw-eq-6").latex().splitlines()[0])
        \documentclass[11pt]{article}
        """
        if self._statement is None:
            raise InputError(f"{self.id} has no statement: this result was not made by verify")
        lemmas = (Entry(x, found.verdict, found._argument) for x, found in self._lemmas.items())
        main = Entry(self._statement, self.verdict, self._argument)
        return document(main, lemmas, self.axioms, " ".join(self._caveat()))

    @cached_property
    def _told(self) -> list[Told]:
        return narrate(self._statement, self._lines) if self._statement and self._lines else []

    @cached_property
    def _argument(self) -> list[Block]:
        """The proof, the counterexample, or what is missing."""
        if self._tree is not None and self._statement is not None:
            return inequality_blocks(self._statement, self._tree)
        steps = blocks(self._told)
        return steps or list(self._evidence) or [Block([x]) for x in self.reason.splitlines()]

    def _caveat(self) -> list[str]:
        is_erratum = self.verdict == "refuted" and self.id in catalogue.CATALOGUE
        return [TRANSCRIPTION] if is_erratum else []

    def _blocks(self) -> list[Block]:
        lists = {"Uses": self.depends_on, "Rests on": self.axioms}
        closing = [f"{label}: {', '.join(names)}." for label, names in lists.items() if names]
        return [*self._argument, *(Block([line]) for line in (*self._caveat(), *closing))]

    def __str__(self) -> str:
        return f"{self.id}: {self.verdict}\n{as_text(self._blocks())}".rstrip()

    def __repr__(self) -> str:
        return f"<Verification {self.id}: {self.verdict}>"

    def _repr_markdown_(self) -> str:
        return f"**{escaped(self.id)}: {self.verdict}**\n\n{as_markdown(self._blocks())}"
