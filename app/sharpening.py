"""`sharpen`: the best constant in a bound, between a refuted value and a proved one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from pacmargin.deciding import BoundDecision, Clock, judged, unproved
from pacmargin.kernel.logic.entailment import follows
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import Term, number, substitute
from pacmargin.prover.bounds.questions import Outcome
from pacmargin.prover.bounds.refuting import attack
from pacmargin.prover.bounds.searching import attempt
from pacmargin.runtime.errors import unknown_name
from pacmargin.syntax.notation.prose import as_text
from pacmargin.syntax.numbers import check_timeout
from pacmargin.theory.conversion import to_sympy, to_term
from pacmargin.theory.statements import Statement
from pacmargin.theory.symbols import domain
from pacmargin.theory.wording import worded

DIGITS = 5
_TRIED = list(map(Fraction, (1, 2, 1 / 2, 4, 1 / 4, 16, 1 / 16, 256, 1 / 256, 0, -1, -16)))
_Search = Callable[[Fraction], Outcome]
_SHARE = 0.15  # of the time that is left, for one value


@dataclass(frozen=True, repr=False)
class BestConstant:
    """What `sharpen` found.

    The bound is proved with the constant at `proved`, and refuted at `refuted`. Each is a decimal
    of a few digits, or None if no such value was found. `proof` and `counterexample` are the
    decisions at those values, and `statement` is the claim as it was read.
    """

    constant: str
    statement: Statement
    proved: float | None
    refuted: float | None
    proof: BoundDecision | None
    counterexample: BoundDecision | None

    def to_dict(self) -> dict[str, Any]:
        statement = as_text(worded(self.statement)[0])
        ends = {"proved": self.proved, "refuted": self.refuted}
        return {"statement": statement, "constant": self.constant, **ends}

    def _summary(self) -> str:
        ends = {"refuted": self.refuted, "proved": self.proved}
        return ", and ".join(
            f"{word} at no value that was tried"
            if x is None
            else f"{word} at {self.constant} = {x:g}"
            for word, x in ends.items()
        )

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def __str__(self) -> str:
        source = f" That follows from {self.proof.parent}." if self.proof else ""
        return f"{as_text(worded(self.statement)[0])}\n\nIt is {self._summary()}.{source}"


def sharpen(
    claim: str | Statement,
    constant: str,
    where: object = (),
    uniform: object = (),
    let: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> BestConstant:
    """Find the best value of a constant in a bound, to five digits if both searches reach it.

    Parameters
    ----------
    claim : str or Statement
        As for `decide`.
    constant : str
        The name of one of its parameters. The search supposes that the bound is true on one side
        of some value, and false on the other.
    where, uniform, let, timeout : optional
        As for `decide`. The time is for all values together.

    Returns
    -------
    BestConstant
        The kernel has checked a proof at its `proved`, and a counterexample at its `refuted`.

    Examples
    --------
    >>> best = sharpen("er_D <= 2*er_S + C*(KL + log(1/delta))/n", "C")
    >>> best.proved
    1.2551
    """
    check_timeout(timeout)
    statement = unproved(claim, where, uniform, let)
    fixed = {x.name: x for x in statement.claim.fixed if x.sort == REAL}
    fixed = {name: x for name, x in fixed.items() if name not in ("n", "d", "delta")}
    if not isinstance(constant, str) or (x := fixed.get(constant.lstrip("\\"))) is None:
        raise unknown_name("fixed parameter of the bound", constant, fixed)
    clock = Clock(statement, float(timeout))

    @lru_cache(maxsize=256)
    def proof_at(value: Fraction) -> Outcome:
        instance = _at(statement, x, value)
        return clock.run(attempt, instance, _SHARE) if instance else Outcome()

    @lru_cache(maxsize=256)
    def attack_at(value: Fraction) -> Outcome:
        instance = None if proof_at(value).statement else _at(statement, x, value)
        return clock.run(attack, instance, _SHARE) if instance else Outcome()

    def end(search: _Search, value: Fraction | None) -> tuple[float | None, BoundDecision | None]:
        if value is None or not (found := search(value)).statement:
            return None, None
        decision = judged(found.statement, proof_at(value), found.reason)
        return None if decision.verdict == "unknown" else float(value), decision

    true = next((value for value in _TRIED if proof_at(value).statement), None)
    nearest = sorted(_TRIED, key=lambda value: abs(value - (1 if true is None else true)))
    false = next((value for value in nearest if attack_at(value).statement), None)
    if true is not None and false is not None:
        true = _last(proof_at, true, false)
        false = _last(attack_at, false, true)
    (proved, proof), (refuted, against) = end(proof_at, true), end(attack_at, false)
    return BestConstant(x.name, statement, proved, refuted, proof, against)


def _last(search: _Search, good: Fraction, bad: Fraction) -> Fraction:
    """By bisection, the short decimal nearest to `bad` at which the search succeeded."""
    while (middle := Fraction(f"{round(float(good + bad) / 2, 6):.{DIGITS}g}")) not in (good, bad):
        good, bad = (middle, bad) if search(middle).statement else (good, middle)
    return good


def _at(statement: Statement, x: Term, value: Fraction) -> Statement | None:
    """None if a hypothesis rules the value out."""
    claim, chosen = statement.claim, {x: number(value)}
    stated = [*map(to_term, (*domain(to_sympy(x)), *statement.hypotheses))]
    hypotheses = [substitute(h, chosen) for h in stated]
    if not all(follows(h, ()) for h in hypotheses if not h.free):
        return None
    assert claim.failure is not None
    return replace(
        statement,
        id=f"{statement.id}, at {x.name} = {float(value):g}",
        conclusion=to_sympy(substitute(claim.conclusion, chosen)),
        hypotheses=[to_sympy(h) for h in hypotheses if h.free],
        failure=to_sympy(substitute(claim.failure, chosen)),
    )
