"""`decide`: runs the searches for a proof and for a counterexample, and has `verify` judge."""

import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pacmargin.kernel.claims import FINITE_DIMENSION
from pacmargin.prover.bounds.parents import is_general, proved_bounds, shelf
from pacmargin.prover.bounds.questions import Outcome
from pacmargin.prover.bounds.refuting import attack
from pacmargin.prover.bounds.searching import attempt
from pacmargin.prover.calculus.verdicts import Verification
from pacmargin.prover.calculus.verification import verify
from pacmargin.prover.search import finding
from pacmargin.runtime.errors import InputError, PacMarginError, UndecidedError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.timeout import run_with_timeout
from pacmargin.syntax.notation.prose import Block, as_markdown, as_text
from pacmargin.syntax.numbers import check_timeout, shortened
from pacmargin.theory.bound_texts import bound_statement
from pacmargin.theory.catalogue import uses
from pacmargin.theory.pickling import dumped
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Cited, Open, RealInequality
from pacmargin.theory.terms import w_hat
from pacmargin.theory.texts import listed
from pacmargin.theory.wording import worded

Search = Callable[[Statement, float], Outcome]
PROOF_SHARE = 0.7  # of the time. A claim that floats find unprovable takes next to none of it
ATTACK_SHARE = 0.7  # of the rest, after which the simulator may run
SEARCH_SHARE = 0.8  # of a worker's time, after which it still has to answer
_NAMES: dict[Search, str] = {attempt: "search for a proof", attack: "search for a counterexample"}


@dataclass(frozen=True, repr=False)
class BoundDecision:
    """What `decide` found.

    `verdict` is "proved", "refuted" or "unknown", and `reason` says why. `statement` is the claim
    as it was read, with its proof or counterexample. `parent` is the id of the theorem that a
    proved claim follows from, and else of the nearest proved bound, if there is one.
    """

    verdict: str
    statement: Statement
    reason: str
    parent: str | None
    _checked: Verification = field(compare=False)

    def save(self, path: PathLike) -> None:
        """Write the proof or the counterexample as JSON, for `pacmargin check`."""
        if self.verdict == "unknown":
            raise InputError("there is nothing to save: the verdict is unknown")
        self._checked.save(path)

    def latex(self) -> str:
        """A whole LaTeX document, with the proof and its lemmas, or with the counterexample."""
        return self._checked.latex()

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "statement": as_text(worded(self.statement)[0]),
            "reason": self.reason,
            "parent": self.parent,
            "argument": _as_text(self._argument()),
            "axioms": list(self._checked.axioms),
        }

    def _argument(self) -> list[list[Block]]:
        """The proof, and then the lemmas that were made for it; or the counterexample."""
        parts = [] if self.verdict == "unknown" else [self._checked._blocks()]
        made, known = [self.statement] if self else [], shelf(general=is_general(self.statement))
        for user in made:
            made += [x for x in uses(user) if x not in made and known.get(x.id) is not x]
        for lemma in sorted(made[1:], key=lambda x: isinstance(x.proof, RealInequality)):
            checked, is_real = verify(lemma), isinstance(lemma.proof, RealInequality)
            proof = [Block([checked.reason])] if is_real else checked._argument
            parts.append([Block([f"Lemma {lemma.id}: {lemma.title}."]), *worded(lemma)[0], *proof])
        return parts

    def _paragraphs(self) -> list[list[Block]]:
        verdict = Block([f"{self.verdict.capitalize()}. {self.reason}"])
        return [worded(self.statement)[0], [verdict], *self._argument()]

    def __bool__(self) -> bool:
        """True only if proved, so that `assert decide(...)` cannot pass by accident."""
        return self.verdict == "proved"

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.statement.id}>"

    def __str__(self) -> str:
        return _as_text(self._paragraphs())

    def _repr_markdown_(self) -> str:
        return as_markdown(x for part in self._paragraphs() for x in part)


def _as_text(paragraphs: list[list[Block]]) -> str:
    return "\n\n".join(map(as_text, paragraphs))


def decide(
    claim: str | Statement,
    where: object = (),
    uniform: object = (),
    let: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> BoundDecision:
    r"""Prove or refute a PAC-Bayes bound from its formula alone.

    Parameters
    ----------
    claim : str or Statement
        A text is in `er_D`, `er_S`, `KL`, `n` and `delta`, or in a paper's notation. It is about
        any loss in [0, 1], any prior, and all posteriors at once. With `mu` in place of `KL`, it
        is about Q(μ, ŵ). A statement's own proof is ignored.
    where : str or list of str
        Hypotheses, such as `n >= 2`. 0 < δ < 1 and n ≥ 1 go without saying.
    uniform : str or list of str
        The parameters that may be chosen after the sample. All others are fixed before it.
    let : dict, optional
        Further notation, as in `{"er_D": r"\mathcal{E}(Q)"}`.
    timeout : float
        The seconds that the searches may take.

    Returns
    -------
    BoundDecision
        Print it to read the statement as it was understood, and the proof or counterexample. It
        is truthy only if proved.

    Raises
    ------
    InputError
        If a text has no reading, or two.

    Examples
    --------
    >>> found = decide("er_D <= er_S + sqrt((KL + log(2*sqrt(n)/delta))/(2*n))")
    >>> found.verdict, found.parent
    ('proved', 'pb-hoeffding')
    >>> decide(r"L(Q) \le \hat L(Q) + \frac{\mathrm{KL}(Q\|P) + \ln(1/\delta)}{m}").verdict
    'refuted'
    """
    check_timeout(timeout)
    statement = unproved(claim, where, uniform, let)
    clock = Clock(statement, float(timeout))
    is_about_margins = FINITE_DIMENSION in statement.claim.hypotheses or w_hat in statement.uniform
    outcomes = [clock.run(attempt, statement, PROOF_SHARE)]
    if not outcomes[-1].statement:
        outcomes.append(clock.run(attack, statement, ATTACK_SHARE))
    if not outcomes[-1].statement and is_about_margins:
        outcomes.append(clock.run(_simulated, statement, 1))
    opened = replace(statement, proof=Open(" ".join(x.reason for x in outcomes)))
    return judged(outcomes[-1].statement or opened, outcomes[0], outcomes[-1].reason)


def unproved(claim: object, where: object, uniform: object, let: Any) -> Statement:
    if isinstance(claim, str):
        statement = bound_statement(claim, where, uniform, let)
        return replace(statement, title="A bound, decided from its formula")
    if not isinstance(claim, Statement):
        raise InputError(f"the claim is {shortened(claim)}; expected a text or a Statement")
    if listed(where) or listed(uniform) or let:
        raise InputError("where, uniform and let are for a text; a Statement has its own")
    if claim.failure is None:
        raise InputError(f"{claim.id} has no chance of failure; `prove` is for real numbers")
    return replace(claim, proof=Open(), repair=None, erratum=None, special_case=None)


def judged(statement: Statement, proof: Outcome, reason: str) -> BoundDecision:
    """The verdict is that of `verify` in this process, whatever a search has said."""
    checked = verify(statement)
    if checked.verdict not in ("proved", "refuted"):
        return BoundDecision("unknown", statement, checked.reason, proof.parent, checked)
    reason = f"{reason} {proof.nearest}".strip()
    return BoundDecision(checked.verdict, statement, reason, proof.parent, checked)


class Clock:
    """Runs searches in a worker process, each for a share of the time that is left."""

    def __init__(self, statement: Statement, seconds: float) -> None:
        self.warm_up = partial(_warm_up, general=is_general(statement))
        shelf(general=is_general(statement))  # for a worker that is a copy of this process
        run_with_timeout(int, seconds=seconds + 1, warm_up=self.warm_up)
        self.deadline = time.monotonic() + seconds  # as for `prove`, once all is loaded

    def run(self, search: Search, statement: Statement, share: float) -> Outcome:
        try:
            if (seconds := (self.deadline - time.monotonic()) * share) <= 0:
                raise UndecidedError("no time was left")
            call = _answer, search, statement, seconds * SEARCH_SHARE
            found: Outcome = pickle.loads(
                run_with_timeout(*call, seconds=seconds, warm_up=self.warm_up)
            )
        except PacMarginError as error:
            return Outcome(reason=f"The {_NAMES.get(search, 'simulator')} stopped: {error}.")
        return found


def _warm_up(*, general: bool) -> None:
    finding.warm_up()
    proved_bounds(general=general)


def _simulated(statement: Statement, seconds: float) -> Outcome:
    from pacmargin.simulate import coverage

    run = coverage(statement)
    if run.verdict != "violated":
        return Outcome(reason=f"The simulator's verdict on its hardest scenario is {run.verdict}.")
    scenario = ", ".join(f"{name}={value!r}" for name, value in run.scenario.items())
    return Outcome(
        reason=f"It is probably false: it failed in {run.violations} of {run.trials} simulated "
        f"trials, where a share of {run.delta:g} is allowed. `coverage` repeats that run with "
        f"{scenario}."
    )


def _answer(search: Search, statement: Statement, seconds: float) -> bytes:
    """The catalogue's statements travel by their ids, and so arrive as the catalogue's."""
    known = shelf(general=(general := is_general(statement)))

    def by_id(x: object) -> tuple[Any, ...] | None:
        if isinstance(x, Statement) and (isinstance(x.proof, Cited) or known.get(x.id) is x):
            return _listed, (x.id, general)
        return None

    return dumped(search(statement, seconds), by_id)


def _listed(id: str, general: bool) -> Statement:
    return shelf(general=general)[id]
