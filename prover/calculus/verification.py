"""The verdict on a statement, and what it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from weakref import WeakKeyDictionary

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.claims import FINITE_DIMENSION, Claim
from pacmargin.kernel.errors import Rejected, require
from pacmargin.kernel.logic.entailment import follows, require_defined
from pacmargin.kernel.terms import FALSE, call, number
from pacmargin.kernel.theorems import Theorem
from pacmargin.prover.calculus import display
from pacmargin.prover.calculus.derivation import Derivation, Line
from pacmargin.prover.calculus.real_lemmas import prove_real_lemma
from pacmargin.prover.calculus.refutation import refute
from pacmargin.prover.theorem_files import save_theorem
from pacmargin.runtime.errors import InputError, PacMarginError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.progress import progress
from pacmargin.theory import catalogue, notation
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.catalogue.sources import TRANSCRIPTION
from pacmargin.theory.counterexamples import Counterexample
from pacmargin.theory.notation import as_markdown
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Axiom, Cited, Open, RealInequality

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
            return Verification(statement.id, "open", display.explained(error), checks=False)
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
    if isinstance(proof, Axiom):
        ours = axiom.get(name, statement)
        is_ours = all(
            getattr(ours, x) == getattr(statement, x)
            for x in ("hypotheses", "conclusion", "failure")
        )
        require(is_ours, f"it is not the kernel's axiom {name}")
        return _resting_on(name, "cited", rules.axiom(name))
    claim = statement.claim
    if isinstance(proof, tuple) and proof and all(isinstance(p, Counterexample) for p in proof):
        evidence, axioms = zip(*(refute(claim, example) for example in proof), strict=True)
        return Verification(
            name, "refuted", " Also: ".join(evidence), tuple(sorted(set().union(*axioms)))
        )
    _require_meaningful(claim)
    if isinstance(proof, Cited):
        return _resting_on(name, "cited", rules.cite(name, claim))
    if isinstance(proof, RealInequality):
        theorem = prove_real_lemma(statement)
        return _resting_on(name, "proved", theorem, reason="By the inequality prover.")
    if not isinstance(proof, tuple):
        raise Rejected(f"{proof!r:.60} is no proof")
    used = {other: _theorem_of(other) for other in catalogue.uses(statement)}
    if any(
        theorem.claim and FINITE_DIMENSION in theorem.claim.hypotheses for theorem in used.values()
    ):
        claim = claim._replace(
            hypotheses=tuple(dict.fromkeys([FINITE_DIMENSION, *claim.hypotheses]))
        )
    derivation = Derivation(used.__getitem__)
    theorem = derivation.prove(claim, Arith(statement.conclusion, given=proof))
    names = tuple(dict.fromkeys(other.id for other in used))
    return _resting_on(name, "proved", theorem, depends_on=names, _lines=tuple(derivation.lines))


def _require_meaningful(claim: Claim) -> None:
    """Each hypothesis is defined given those before it, and the conclusion given them all."""
    require_defined(call("and", *claim.hypotheses).implies(claim.conclusion), [])
    is_empty = claim.hypotheses and follows(FALSE, claim.hypotheses, quickly=True)
    require(not is_empty, "the hypotheses contradict each other")


def _theorem_of(statement: Statement) -> Theorem:
    result = verify(statement)
    if result._theorem is None:
        why = f" ({result.reason})" if result.verdict == "open" else ""
        raise Rejected(f"it uses {statement.id}, which is {result.verdict}{why}")
    return result._theorem


def _resting_on(name: str, verdict: Verdict, theorem: Theorem, **details: Any) -> Verification:
    axioms = sorted({*theorem.axioms, *(f"cited:{cited}" for cited, _ in theorem.cited)})
    return Verification(name, verdict, axioms=tuple(axioms), _theorem=theorem, **details)
