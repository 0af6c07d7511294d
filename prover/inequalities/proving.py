"""`prove`: reads a question about real numbers, and has a worker process judge it in time."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from itertools import product

from sympy import Expr, Function, Pow
from sympy.logic.boolalg import BooleanAtom

from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.terms import Term
from pacmargin.kernel.verdicts import has_forms
from pacmargin.prover.inequalities import saved
from pacmargin.prover.inequalities.judging import Judgement, judge
from pacmargin.prover.inequalities.steps import Sentence, Typesetter, equations
from pacmargin.prover.search.finding import warm_up
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.timeout import TimedOut, WorkerDied, run_with_timeout
from pacmargin.syntax import parser
from pacmargin.syntax.notation.prose import Block, Phrase, as_latex, as_markdown, plain
from pacmargin.syntax.notation.prose import listed as joined
from pacmargin.syntax.numbers import check_timeout, shortened
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.texts import Asked, asked, listed

MAX_HYPOTHESES = 50
# The rest of the time is for the replay.
SEARCH_SHARE = 0.9
_FOR_BOUNDS = "a bound that is to hold with probability 1 − δ, and those are for `decide`"


@dataclass(frozen=True, repr=False)
class Decision:
    """What `prove` found.

    `claim` and `where` are the question as it was read, in plain text. `verdict` is "proved",
    "refuted" or "unknown", and `reason` says why. If refuted, `witness` maps each variable's name
    to an exact SymPy number. If proved, `steps` are the lines of the proof, and `axioms` names the
    classical facts, such as Stirling's bounds, that it assumes.
    """

    claim: str
    where: tuple[str, ...]
    verdict: str
    reason: str
    witness: Mapping[str, Expr] | None = None
    axioms: tuple[str, ...] = ()
    _tree: ProofTree | None = field(default=None, compare=False)
    _steps: tuple[Sentence, ...] = field(default=(), compare=False)
    _point: Mapping[str, Term] | None = field(default=None, compare=False)

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(f"({i}) {plain(step.phrase())}" for i, step in enumerate(self._steps, 1))

    def latex(self) -> str:
        """The verdict, and the proof as a numbered list. It needs amsmath and amssymb."""
        lines = [rf"\textbf{{{self.verdict.capitalize()}:}} {as_latex(self._asked())}."]
        if self._point:
            math = Typesetter(*_terms(self.claim, self.where))
            lines.append(f"It fails at {as_latex(math.phrase(equations(self._point)))}.")
        items = [rf"\item[({i})] {as_latex(x.phrase())}" for i, x in enumerate(self._steps, 1)]
        lines += [r"\begin{enumerate}", *items, r"\end{enumerate}"] if items else []
        return "\n".join([*lines, *self._assumed()])

    def save(self, path: PathLike) -> None:
        """Write the proof, or a refutation that has steps, as JSON, for `pacmargin check`."""
        if self._tree is None:
            raise InputError(f"there is no proof to save: the verdict is {self.verdict}")
        saved.save_proof(path, self.claim, self.where, self._tree)

    def __bool__(self) -> bool:
        """True only if proved, so that `assert prove(...)` cannot pass by accident."""
        return self.verdict == "proved"

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self._question()}; {self.reason}>"

    def __str__(self) -> str:
        heading = f"{self.verdict}: {self._question()}"
        return "\n".join([heading, self.reason, *self.steps, *self._assumed()])

    def _repr_markdown_(self) -> str:
        blocks = [block for i, step in enumerate(self._steps, 1) for block in step.blocks(i)]
        blocks += [Block([line]) for line in self._assumed()]
        reason = Block([self.reason[0].upper() + self.reason[1:] + "."])
        return f"**{self.verdict}**: {as_markdown([Block(self._asked()), reason, *blocks])}"

    def _asked(self) -> Phrase:
        conclusion, hypotheses = _terms(self.claim, self.where)
        math = Typesetter(conclusion, hypotheses)
        claim, given = math(conclusion, is_displayed=True), list(map(math, hypotheses))
        return [claim, " for ", *joined(given, ", ")] if given else [claim]

    def _assumed(self) -> list[str]:
        return [f"Rests on: {', '.join(self.axioms)}."] if self.axioms else []

    def _question(self) -> str:
        return self.claim + (f" where {', '.join(self.where)}" if self.where else "")


def prove(claim: object, where: object = (), *, timeout: float = 10) -> Decision:
    r"""Prove or refute a claim about real numbers.

    Parameters
    ----------
    claim : str or SymPy relation
        A text may be in LaTeX, Unicode or plain notation. In `A => B`, A is a hypothesis.
    where : str, SymPy relation, or a list of them
        The hypotheses, such as `0 < p < 1`, `x in [0, 1)` or `integer(n)`.
    timeout : float
        After so many seconds the verdict is "unknown".

    Returns
    -------
    Decision
        The `verdict` and its `reason`, with the `steps` of a proof or a `witness` against the
        claim. Its `claim` and `where` show how the texts were read. It is truthy only if proved.

    Raises
    ------
    InputError
        If a text has no reading, or two. A word such as `e` or `xy`, which may or may not be
        one variable, or a set such as `N`, which may or may not hold 0, is refused only if the
        verdict depends on that.

    Examples
    --------
    >>> decision = prove(r"\ln(1+x) \le x", where=r"x \in (-1, \infty)")
    >>> decision.verdict, decision.claim, decision.where
    ('proved', 'log(1 + x) <= x', ('x > -1',))

    The strict form is false, as both sides are 0 at x = 0:

    >>> prove("log(1 + x) < x", where=["x > -1"]).witness
    {'x': 0}
    """
    check_timeout(timeout)
    given = listed(where)
    _refuse_truth_values(claim, given)
    _refuse_too_many({x if isinstance(x, str) else "" for x in given})  # before they are read
    question = _asked(claim, given)
    if any(isinstance(part, BooleanAtom) for part in given):
        remark = "SymPy had reduced a hypothesis to True or False, so prove never saw it"
        question.remarks.append(remark)
    words = [{}, question.doubts] if question.doubts else [{}]
    _, *others = product(words, [True, False] if question.sets else [True])
    seconds = float(timeout) / (1 + len(others))
    decision = _decided(question, seconds)
    for products, with_zero in others:
        # What is proved for every e holds for Euler's number, and needs no 0 among its hypotheses.
        may_follow = decision.verdict == "proved" and products.keys() <= {"e"}
        if may_follow and (
            with_zero or asked(claim, given, with_zero=False).claim == question.claim
        ):
            continue
        try:
            other = _decided(asked(claim, given, products, with_zero=with_zero), seconds)
        except InputError:
            other = None
        if other is None or other.verdict != decision.verdict:
            raise _two_verdicts(products, [] if with_zero else question.sets, decision, other)
    return decision


def _asked(claim: object, where: list[object]) -> Asked:
    try:
        question = asked(claim, where)
    except InputError:
        if _is_bound(claim):
            raise InputError(f"{shortened(claim)} is {_FOR_BOUNDS}") from None
        raise
    if "er_D" not in " ".join(question.where) and "er_D" in question.claim and _is_bound(claim):
        question.remarks.append(f"er_D is any number here; it may be meant as {_FOR_BOUNDS}")
    return question


def _is_bound(claim: object) -> bool:
    from pacmargin.syntax.bounds import read_bound

    try:
        return isinstance(claim, str) and bool(read_bound(claim, (), {}))
    except InputError:
        return False


def _two_verdicts(
    doubts: Mapping[str, list[str]], sets: list[str], first: Decision, other: Decision | None
) -> InputError:
    ways = [(f"{x} with 0", "without 0", f"{x[0]}_{{>=0}} or {x[0]}_{{>0}}") for x in sets]
    for name, factors in doubts.items():
        typed = "*".join(factors)
        kind = "the product " if len(factors) > 1 else "Euler's number " if typed == "E" else ""
        ways.append((f"{name} as one variable", f"as {kind}{typed}", typed))
    one, two, advice = map(" and ".join, zip(*ways, strict=True))
    outcome = "it needs brackets" if other is None else f"{other.verdict}: {other._question()}"
    return InputError(
        f"the text has two readings, {one} ({first.verdict}: {first._question()}) or {two}"
        f" ({outcome}); write {advice}{', or rename the variable' if doubts else ''}"
    )


def _decided(question: Asked, seconds: float) -> Decision:
    text, hypotheses, remarks, *_ = question
    _refuse_too_many(hypotheses)
    claim, where = _terms(text, hypotheses)
    if twins := Typesetter(claim, where).letters.primed:
        raise InputError(f"the name {twins[0].name!a} looks just like another; rename one of them")
    try:
        result = run_with_timeout(
            judge, claim, where, seconds * SEARCH_SHARE, seconds=seconds, warm_up=warm_up
        )
    except TimedOut:
        result = Judgement("unknown", f"the time limit of {seconds:g} s was reached")
    except WorkerDied as error:
        result = Judgement("unknown", str(error))
    verdict, reason, axioms, point, tree, steps = result
    witness = None if point is None else {x: _exact(value) for x, value in point.items()}
    reason = "; ".join([reason, *(remarks if verdict != "proved" else ())])
    if tree and not has_forms(claim, *where):
        # The last step repeats the question as it was read, or a rate with its constant.
        last = steps[-1]
        facts = [x._replace(text=read) for x, read in zip(last.facts, hypotheses, strict=True)]
        shown = last.claim if "constant" in tree else last.claim._replace(text=text)
        steps = (*steps[:-1], last._replace(facts=facts, claim=shown))
    details = witness, tuple(sorted(axioms)), tree, steps, point
    return Decision(text, tuple(hypotheses), verdict, reason, *details)


def _terms(claim: str, where: Sequence[str]) -> tuple[Term, list[Term]]:
    """A verdict is about the plain text that is shown and saved, so its limits hold too."""
    return parser.condition(claim), list(map(parser.condition, where))


def _refuse_too_many(hypotheses: Sized) -> None:
    if len(hypotheses) > MAX_HYPOTHESES:
        raise InputError(f"where has {len(hypotheses)} conditions; the limit is {MAX_HYPOTHESES}")


def _refuse_truth_values(claim: object, where: list[object]) -> None:
    """A relation that Python or SymPy has already decided is lost, and they can be wrong."""
    for name, source in (("claim", claim), *(("a hypothesis", part) for part in where)):
        if isinstance(source, bool):
            raise InputError(
                f"{name} is {source}, as Python's == and != only compare how two sides are written;"
                " give a text, or SymPy's Eq or Ne"
            )
    if isinstance(claim, BooleanAtom):
        raise InputError(
            f"claim is {claim}, as SymPy decided it before prove could check it;"
            " give a text, or a relation such as Ge(a, b, evaluate=False)"
        )


def _exact(value: Term) -> Expr:
    """A confirmed value, which SymPy tidies only if no function stands in another or in a root.

    It would write out exp(1e12*log(2)) in full, and it fails on sqrt(-1/log(1 - exp(-100))).
    """
    tree = to_sympy(value)
    outer = tree.atoms(Function) | {power for power in tree.atoms(Pow) if not power.exp.is_Integer}
    is_nested = any(argument.has(Function) for part in outer for argument in part.args)
    return tree if is_nested else tree.doit()
