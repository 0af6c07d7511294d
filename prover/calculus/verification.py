"""The verdict on a statement, and what it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

from pacmargin.prover.calculus.derivation import Derivation, Line, require_meaningful
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.real_lemmas import require_proof
from pacmargin.prover.calculus.refutation import refute
from pacmargin.runtime.errors import PacMarginError
from pacmargin.runtime.progress import progress
from pacmargin.theory import catalogue, notation
from pacmargin.theory.catalogue.axioms import AXIOMS, DEFINITIONS
from pacmargin.theory.catalogue.sources import TRANSCRIPTION
from pacmargin.theory.counterexamples import Counterexample
from pacmargin.theory.notation import as_markdown
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited, Open, RealInequality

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
    _lines: tuple[Line, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "verdict": self.verdict,
            "axioms": list(self.axioms),
            "depends_on": list(self.depends_on),
            "reason": self.reason,
            "checks": self.checks,
        }

    def _steps(self, show: Any) -> list[tuple[str, str]]:
        """Each step's formula, and its reason in words."""
        return [
            (
                show(line.formula),
                line.reason
                + (
                    f"; may fail with probability {notation.text(line.failure)}"
                    if line.failure
                    else ""
                ),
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


_verdicts: WeakKeyDictionary[Statement, Verification] = WeakKeyDictionary()


def verify(statement: Statement | str) -> Verification:
    """Check a statement's proof or counterexample, and those of all that it uses.

    It takes a `pacmargin.theory.Statement`, or the id of one in the catalogue. A proof that does
    not check gives the verdict "open", with the step that fails as its reason.
    """
    if not isinstance(statement, Statement):
        statement = catalogue.statement(statement)
    if statement not in _verdicts:
        try:
            _verdicts[statement] = _judge(statement)
        except PacMarginError as error:
            # Not kept: a search that ran out of time may succeed on another try.
            return Verification(statement.id, "open", str(error), checks=False)
        except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
            reason = f"a term or a chain of steps is malformed or too deep: {error}"
            return Verification(statement.id, "open", reason, checks=False)
    return _verdicts[statement]


def verify_each(statements: Sequence[Statement]) -> list[Verification]:
    results = []
    with progress("Verifying", len(statements)) as advance:
        for statement in statements:
            results.append(verify(statement))
            advance(1)
    return results


def _judge(statement: Statement) -> Verification:
    name, proof = statement.id, statement.proof
    if isinstance(proof, Open):
        return Verification(name, "open", proof.missing)
    if isinstance(proof, tuple) and proof and all(isinstance(p, Counterexample) for p in proof):
        found = [refute(statement, example) for example in proof]
        axioms = tuple(sorted({axiom for one in found for axiom in one.axioms}))
        return Verification(name, "refuted", " Also: ".join(one.evidence for one in found), axioms)
    require_meaningful(statement)
    if isinstance(proof, Cited):
        own = (
            () if statement in DEFINITIONS else (name if statement in AXIOMS else f"cited:{name}",)
        )
        return Verification(name, "cited", axioms=own)
    if isinstance(proof, RealInequality):
        require_proof(statement)
        return Verification(name, "proved", "By the inequality prover.")
    if not isinstance(proof, tuple):
        raise Unjustified(f"{proof!r:.60} is no proof")
    return _derive(statement, proof)


def _derive(statement: Statement, steps: tuple[Any, ...]) -> Verification:
    used: list[Verification] = []

    def admit(other: Statement) -> None:
        result = verify(other)
        if result.verdict not in ("proved", "cited"):
            why = f" ({result.reason})" if result.verdict == "open" else ""
            raise Unjustified(f"it uses {other.id}, which is {result.verdict}{why}")
        used.append(result)

    derivation = Derivation(statement, admit)
    derivation.check(steps)
    return Verification(
        statement.id,
        "proved",
        axioms=tuple(sorted(derivation.built_in.union(*(result.axioms for result in used)))),
        depends_on=tuple(dict.fromkeys(result.id for result in used)),
        _lines=tuple(derivation.lines),
    )
