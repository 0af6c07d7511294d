"""The statement type: what is assumed, what follows, with what probability, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Symbol, true
from sympy.logic.boolalg import Boolean, BooleanAtom

from pacmargin.kernel.claims import FINITE_DIMENSION, Claim
from pacmargin.kernel.primitives import GEOMETRY
from pacmargin.kernel.terms import subterms
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.numbers import shortened
from pacmargin.theory.conversion import name_of, to_term
from pacmargin.theory.counterexamples import Counterexample
from pacmargin.theory.errata import KINDS, Erratum
from pacmargin.theory.pickling import Verbatim
from pacmargin.theory.ranges import USUAL_RANGES, Range
from pacmargin.theory.steps import Axiom, Cited, Open, RealInequality, Step, Use, as_term
from pacmargin.theory.symbols import d, n
from pacmargin.theory.terms import D, S, is_plain
from pacmargin.theory.wording import Stated

Proof = (
    Step
    | Counterexample
    | Sequence[Step]
    | Sequence[Counterexample]
    | RealInequality
    | Cited
    | Axiom
    | Open
)


@dataclass(frozen=True, eq=False, repr=False)
class Statement(Stated, Verbatim):
    """A claim: wherever the hypotheses hold, so does the conclusion.

    With a `failure`, the claim is about a random sample S. For all values of the `fixed`
    variables, except with probability `failure`, it holds for all values of the `uniform` ones
    at once. A symbol's assumptions (positive, integer) count as hypotheses.

    Parameters
    ----------
    id : str
        Its name in proofs and messages.
    conclusion : SymPy condition
        What is claimed.
    hypotheses : list of SymPy conditions
        What is assumed.
    failure : Expr, optional
        The probability with which the claim may fail, such as `delta`.
    uniform : list of symbols
        The variables that may be chosen after the sample.
    proof : step or list of steps
        Or `RealInequality()`, `Cited()` or a `Point`. Only `pacmargin.verify` checks it.
    title, source, note : str
        Words for the reader.
    quantities : dict
        Named expressions that `enclose` computes as `ID:NAME`.
    names : dict
        Names for the empirical means that its bound takes as inputs.

    Examples
    --------
    >>> from sympy import log, oo, sqrt
    >>> import pacmargin as pm
    >>> from pacmargin.theory import D, Divergence, P, Q, S, Statement, delta, ell, gibbs_loss, n, w
    >>> from pacmargin.theory import z
    >>> theorem = pm.statement("pb-hoeffding")
    >>> seen, true = gibbs_loss(S, Q, ell(w, z)), gibbs_loss(D, Q, ell(w, z))
    >>> budget = (Divergence(Q, P) + log(2 * sqrt(n) / delta)) / n
    >>> looser = Statement(
    ...     "looser",
    ...     hypotheses=[delta < 1, Divergence(Q, P) < oo],
    ...     failure=delta,
    ...     uniform=[Q],
    ...     conclusion=true <= seen + 2 * sqrt(budget / 2),
    ...     proof=[theorem.at()],
    ... )
    >>> pm.verify(looser).verdict
    'proved'
    """

    id: str
    _: KW_ONLY
    conclusion: Basic
    hypotheses: Sequence[Basic] = ()
    failure: Expr | None = None
    uniform: Sequence[Symbol] = ()
    proof: Proof = field(default_factory=Open)
    title: str = ""
    source: str = ""
    note: str = ""
    repair: str | None = None
    erratum: Erratum | None = None  # the kind of its fault, if it is false as printed
    quantities: Mapping[str, Expr] = field(default_factory=dict)
    names: Mapping[str, Expr] = field(default_factory=dict)  # of means, as inputs of its bound
    ranges: Mapping[str, Range] = field(default_factory=dict)  # of its parameters, by name
    special_case: str | None = None  # the id that it stands for, given that one's own parameters

    def __post_init__(self) -> None:
        for name in ("hypotheses", "uniform"):
            if not isinstance(getattr(self, name), list | tuple):
                raise InputError(f"{self.id}: {name} must be a list or a tuple")
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "hypotheses", tuple(h for h in self.hypotheses if h is not true))
        object.__setattr__(self, "quantities", dict(self.quantities))
        object.__setattr__(self, "ranges", {**USUAL_RANGES, **self.ranges})
        if self.failure is not None:
            object.__setattr__(self, "failure", as_term(self.failure, "failure"))
        if isinstance(self.proof, Step | Counterexample):
            object.__setattr__(self, "proof", (self.proof,))
        elif isinstance(self.proof, list):
            object.__setattr__(self, "proof", tuple(self.proof))
        if self.erratum is not None and self.erratum not in KINDS:
            raise unknown_name("kind of erratum", self.erratum, KINDS)
        self._check_formulas()
        self._check_variables()
        self._check_names()

    def _check_formulas(self) -> None:
        for formula in (*self.hypotheses, self.conclusion):
            if isinstance(formula, bool | BooleanAtom):
                raise InputError(
                    f"{self.id}: a formula has already collapsed to {formula}; write equations "
                    "with Eq, and pass evaluate=False where SymPy decides a relation by itself"
                )
            if not isinstance(formula, Boolean) or isinstance(formula, Symbol):
                raise InputError(f"{self.id}: {shortened(formula)} is no SymPy condition")
            as_term(formula, self.id)

    def _check_variables(self) -> None:
        if not all(isinstance(variable, Symbol) for variable in self.uniform):
            raise InputError(f"{self.id}: uniform is {shortened(self.uniform)}; expected symbols")
        names = [name for x in self.variables for name in {x.name, name_of(x)}]
        if twice := {name for name in names if names.count(name) > 1}:
            raise InputError(f"{self.id}: two different symbols are both named {min(twice)}")
        if self.failure is None:
            if self.uniform:
                raise InputError(f"{self.id}: uniform needs a probability of failure")
            return
        if never := set(self.uniform) & {n, d, D, S}:
            raise InputError(f"{self.id}: no claim can be uniform in {min(map(str, never))}")
        if stray := set(self.uniform) - set(self.variables):
            raise InputError(f"{self.id}: uniform names {min(map(str, stray))}, which is not used")
        if late := self.failure.free_symbols - set(self.fixed):
            raise InputError(f"{self.id}: failure depends on {min(map(str, late))}, not yet fixed")

    def _check_names(self) -> None:
        if not isinstance(self.names, Mapping):
            raise InputError(f"{self.id}: names must be a dict from names to terms")
        taken = {"n", "d", "delta", "margin", *(x.name for x in self.variables if self.names)}
        for name, term in self.names.items():
            if not (isinstance(name, str) and name.isidentifier()) or name in taken:
                raise InputError(f"{self.id}: names has {shortened(name)}, which is no free name")
            if not isinstance(term, Expr) or is_plain(term):
                raise InputError(f"{self.id}: {name} is {shortened(term)}; expected a mean")
        if len(set(self.names.values())) < len(self.names):
            raise InputError(f"{self.id}: names gives one term two names")

    @cached_property
    def variables(self) -> tuple[Symbol, ...]:
        parts = (*self.hypotheses, self.conclusion, self.failure)
        found = {x for part in parts if part is not None for x in part.free_symbols}
        return tuple(sorted(found, key=str))

    @cached_property
    def fixed(self) -> tuple[Symbol, ...]:
        """The variables that must be chosen before the sample is drawn."""
        if self.failure is None:
            return ()
        return tuple(x for x in self.variables if x not in (*self.uniform, S))

    @cached_property
    def claim(self) -> Claim:
        """The statement in the kernel's terms. Beside vectors, d is their dimension."""
        hypotheses, conclusion = tuple(map(to_term, self.hypotheses)), to_term(self.conclusion)
        failure = None if self.failure is None else to_term(self.failure)
        variables = frozenset().union(*(part.free for part in (*hypotheses, conclusion)))
        uniform = [
            x for y in self.uniform for x in sorted(variables, key=repr) if x.name == name_of(y)
        ]
        ops = {part.op for formula in (*hypotheses, conclusion) for part in subterms(formula)}
        if "norm" in ops or (d in self.variables and not ops.isdisjoint(GEOMETRY)):
            hypotheses = (FINITE_DIMENSION, *hypotheses)
        return Claim(hypotheses, conclusion, failure, tuple(uniform))

    def at(
        self, *, given: Sequence[Step] = (), when: Basic = true, why: str = "", **values: Any
    ) -> Step:
        """The proof step that uses this statement. Variables that are not named are kept."""
        values = {"lambda" if name == "lambda_" else name: values[name] for name in values}
        variables = {variable.name: variable for variable in self.variables}
        for name in values.keys() - variables.keys():
            raise unknown_name(f"variable of {self.id}", name, variables)
        terms = {variables[name]: value for name, value in values.items()}
        return Use(self, terms, given=given, when=when, why=why)

    def __repr__(self) -> str:
        return f"<Statement {self.id}>"
