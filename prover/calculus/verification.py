"""Judges a statement: checks its proof or its counterexample."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.claims import FINITE_DIMENSION, Claim
from pacmargin.kernel.errors import NotShown, Rejected, require
from pacmargin.kernel.logic.entailment import follows, require_defined
from pacmargin.kernel.terms import FALSE, call
from pacmargin.kernel.theorems import Theorem
from pacmargin.prover.calculus.derivation import Derivation
from pacmargin.prover.calculus.evidence import evidence
from pacmargin.prover.calculus.real_lemmas import prove_real_lemma
from pacmargin.prover.calculus.refutation import witness
from pacmargin.prover.calculus.remedies import explained
from pacmargin.prover.calculus.verdicts import Verdict, Verification
from pacmargin.runtime.errors import PacMarginError
from pacmargin.syntax.notation.prose import plain
from pacmargin.theory import catalogue
from pacmargin.theory.catalogue.axioms import axiom
from pacmargin.theory.counterexamples import Counterexample
from pacmargin.theory.standing import VERDICTS
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Axiom, Cited, Open, RealInequality

_verdicts: WeakKeyDictionary[Statement, Verification] = WeakKeyDictionary()


def verify(statement: Statement | str) -> Verification:
    """Check a statement's proof or counterexample, and those of all that it uses.

    Parameters
    ----------
    statement : Statement or str
        A `pacmargin.theory.Statement`, or the id of one in the catalogue.

    Returns
    -------
    Verification
        Its `verdict` is "proved", "refuted", "cited" or "open". A proof that does not check is
        "open", and `reason` names the step that fails. `axioms` lists all that it rests on. Print
        it to read the steps.

    Examples
    --------
    >>> import pacmargin as pm
    >>> pm.verify("jw-eq-6").verdict
    'proved'
    >>> pm.verify("jw-eq-7").verdict
    'refuted'
    """
    if not isinstance(statement, Statement):
        statement = catalogue.statement(statement)
    result = _verified(statement)
    cited = [x.removeprefix("cited:") for x in result.axioms if x.startswith("cited:")]
    VERDICTS[statement] = result.verdict, cited
    return result


def _verified(statement: Statement) -> Verification:
    if statement in _verdicts:
        return _verdicts[statement]
    try:
        result = _judge(statement)
    except PacMarginError as error:
        result = Verification(statement.id, "open", explained(error), checks=False)
    except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
        reason = f"a term or a chain of steps is malformed or too deep: {error}"
        result = Verification(statement.id, "open", reason, checks=False)
    result = replace(result, _statement=copy(statement))  # a copy lets the cache forget it
    if result.checks:  # a search that ran out of time may succeed on another try
        _verdicts[statement] = result
    return result


def verify_each(statements: Sequence[Statement]) -> list[Verification]:
    if len(statements) == 1:
        return [verify(*statements)]
    from pacmargin.runtime.progress import progress  # slow to load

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
            for x in ("hypotheses", "conclusion", "failure", "uniform")
        )
        require(is_ours, f"it is not the kernel's axiom {name}")
        return _resting_on(name, "cited", rules.axiom(name))
    claim = statement.claim
    if isinstance(proof, tuple) and proof and all(isinstance(p, Counterexample) for p in proof):
        witnesses = [witness(claim, example) for example in proof]
        found, axioms = zip(*map(evidence, witnesses), strict=True)
        reason = " Also: ".join(" ".join(plain(x.parts) for x in one) for one in found)
        used_axioms, blocks = tuple(sorted(set().union(*axioms))), sum(found, ())
        return Verification(
            name, "refuted", reason, used_axioms, _evidence=blocks, _witness=witnesses[0]
        )
    _require_meaningful(claim)
    if isinstance(proof, Cited):
        return _resting_on(name, "cited", rules.cite(name, claim))
    if isinstance(proof, RealInequality):
        theorem, tree = prove_real_lemma(statement)
        return _resting_on(name, "proved", theorem, reason="By the inequality prover.", _tree=tree)
    if not isinstance(proof, tuple):
        raise Rejected(f"{proof!r:.60} is no proof")
    used = {other: _theorem_of(other) for other in catalogue.uses(statement)}
    reason, claims = "", [theorem.claim for theorem in used.values() if theorem.claim]
    is_finite = any(FINITE_DIMENSION in lemma.hypotheses for lemma in claims)
    if is_finite and FINITE_DIMENSION not in claim.hypotheses:
        claim = claim._replace(hypotheses=(FINITE_DIMENSION, *claim.hypotheses))
        reason = "It is proved for every finite dimension d, which its proof needs."
    derivation = Derivation(claim, used.__getitem__)
    theorem = derivation.prove(Arith(statement.conclusion, given=proof))
    lemmas: dict[Statement, Verification] = {}
    for other in used:
        lemmas |= verify(other)._lemmas | {other: verify(other)}
    names = tuple(dict.fromkeys(other.id for other in used))
    details = {"depends_on": names, "_lines": tuple(derivation.lines), "_lemmas": lemmas}
    return _resting_on(name, "proved", theorem, reason=reason, **details)


def _require_meaningful(claim: Claim) -> None:
    """Each hypothesis is defined given those before it, and the conclusion given them all."""
    try:
        require_defined(call("and", *claim.hypotheses).implies(claim.conclusion), [])
    except NotShown as error:
        raise Rejected(explained(error, claim)) from error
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
