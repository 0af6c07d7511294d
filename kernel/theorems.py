"""`Theorem`, and the rules that alone can make one.

A theorem says: at all values of the variables, each in its sort, at which every hypothesis is
defined and true, the conclusion is defined and true. A rule shows its side conditions from the
theorems that it is `given`, and so takes on their hypotheses.

axiom            ⊢ A, for one of `axioms.FACTS`
cite             ⊢ A, for any claim that is defined. Whatever uses it lists it as cited
state            ⊢ A, now with the `Claim` whose formula it is
assume           A ⊢ A
cut              from ⊢ A and A ⊢ B, ⊢ B
discharge        from A ⊢ B, ⊢ A → B, if A is defined
modus_ponens     from ⊢ A → B, ⊢ B, if A follows from what is given
generalise       from ⊢ A(x), ⊢ for all x: A(x), if x is in no hypothesis
specialise       from ⊢ for all x: A(x), ⊢ A(t), if t is defined and in the range of x
instantiate      from ⊢ A(x), ⊢ A(t), if besides x is in no hypothesis
retype           from ⊢ A, ⊢ A for other kinds of example and classifier, if it used no geometry
arithmetic       ⊢ A, if z3 finds that it is defined and follows from what is given
inequality       H ⊢ A, if a tree of the rules in `inequalities.rules` proves it
limit            ⊢ f(x) → c as x → ∞, by Taylor's theorem
integrate        ⊢ ∫ f = F(end) − F(start), over (a, ∞) or under the standard normal law, if F′ = f
average          from ⊢ f(x) ≤ g(x), ⊢ E[f] ≤ E[g]; likewise for ≥ and =
union            from ⊢ P[not Aᵢ] ≤ δᵢ and A₁, …, Aₖ ⊢ B, ⊢ P[not B] ≤ δ₁ + … + δₖ
countable_union  from ⊢ P[not A(i)] ≤ T(i) − T(i + 1) and T(i) ≥ 0, ⊢ P[not for all i: A(i)] ≤ T(1)
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, final

from pacmargin.kernel import axioms
from pacmargin.kernel.claims import Claim, chance_of_failure
from pacmargin.kernel.errors import require
from pacmargin.kernel.inequalities.replay import replay
from pacmargin.kernel.logic.analysis import derivative, limit_at_infinity
from pacmargin.kernel.logic.definedness import every, membership, value_conditions
from pacmargin.kernel.logic.entailment import require_defined, require_true
from pacmargin.kernel.primitives import GEOMETRY
from pacmargin.kernel.sorts import CLASSIFIER, COUNT, EXAMPLE, LEBESGUE, REAL, TRUTH, Sort, is_point
from pacmargin.kernel.terms import (
    TRUE,
    Term,
    call,
    forall,
    fresh,
    joined,
    mean,
    number,
    operands,
    retyped,
    substitute,
    subterms,
    support,
)

_P = ParamSpec("_P")
RULES: dict[str, Callable[..., "Theorem"]] = {}


@final
class Theorem:
    """`axioms` and `cited` are all that it assumes. `origin` is its rule's name and arguments."""

    __slots__ = ("axioms", "cited", "claim", "conclusion", "hypotheses", "origin")
    hypotheses: frozenset[Term]
    conclusion: Term
    axioms: frozenset[str]
    cited: frozenset[tuple[str, Claim]]
    claim: Claim | None  # the same as a paper would state it, if it has been stated
    origin: tuple[str, tuple[Any, ...]]

    def __new__(cls) -> "Theorem":
        raise TypeError("only the kernel's rules make a theorem")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a theorem cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        return RULES[self.origin[0]], self.origin[1]


class _Result(NamedTuple):
    """Without `hypotheses`, it has those of all the theorems that went in."""

    conclusion: Term
    hypotheses: frozenset[Term] | None = None
    axioms: tuple[str, ...] = ()
    cited: tuple[tuple[str, Claim], ...] = ()
    claim: Claim | None = None


def _rule(function: Callable[_P, _Result]) -> Callable[_P, Theorem]:
    body: Callable[..., _Result] = function

    @wraps(function)
    def apply(*listed: Any) -> Theorem:
        arguments = tuple(tuple(x) if isinstance(x, list) else x for x in listed)
        result, used = body(*arguments), list(_theorems_among(arguments))
        require(result.conclusion.sort == TRUTH, "a theorem concludes a formula")
        parts = result._asdict() | {"origin": (function.__name__, arguments)}
        parts["hypotheses"] = _hypotheses(used) if result.hypotheses is None else result.hypotheses
        for name in ("axioms", "cited"):
            parts[name] = frozenset(parts[name]).union(*(getattr(x, name) for x in used))
        theorem = object.__new__(Theorem)
        for name, value in parts.items():
            object.__setattr__(theorem, name, value)
        return theorem

    RULES[function.__name__] = apply
    return apply  # type: ignore[return-value]


def _theorems_among(arguments: tuple[Any, ...]) -> Iterator[Theorem]:
    groups = (argument if type(argument) is tuple else [argument] for argument in arguments)
    return (x for group in groups for x in group if type(x) is Theorem)


def derivation(theorem: Theorem) -> list[Theorem]:
    """All that led to a theorem, each after those that it was made from."""
    done: dict[Theorem, None] = {}
    waiting = [theorem]
    while waiting:  # a recursion would be too deep
        missing = [x for x in _theorems_among(waiting[-1].origin[1]) if x not in done]
        waiting += missing
        if not missing:
            done[waiting.pop()] = None
    return list(done)


Given = Sequence[Theorem]


def _facts(given: Given) -> list[Term]:
    require(type(given) is tuple and {type(x) for x in given} <= {Theorem}, "expected theorems")
    return [theorem.conclusion for theorem in given]


def _said(theorem: Theorem, *ops: str) -> Term:
    (formula,) = _facts((theorem,))
    require(not ops or formula.op in ops, f"expected a theorem whose form is {' or '.join(ops)}")
    return formula


def _hypotheses(theorems: Iterable[Theorem]) -> frozenset[Term]:
    return frozenset().union(*(theorem.hypotheses for theorem in theorems))


def _require_arbitrary(x: Term, formulas: Iterable[Term]) -> None:
    require(x.op == "variable", "expected a variable")
    require(all(x not in formula.free for formula in formulas), f"{x.name} is not arbitrary")


def _show(formula: Term, premises: Sequence[Term], role: str) -> None:
    require_defined(formula, premises)
    require_true(formula, premises, role)


def require_value(x: Term, value: Term, premises: Sequence[Term]) -> None:
    """That the value is defined, and in the variable's sort."""
    defined, in_range = value_conditions(x, value)
    require_true(defined, premises, "a condition for a term to be defined")
    require_true(in_range, premises, f"the range of {x.name}")


# Where theorems start.


@_rule
def axiom(name: str) -> _Result:
    require(name in axioms.FACTS, f"there is no axiom {name!r}")
    claim = axioms.FACTS[name].claim
    return _Result(claim.formula, axioms=(name,), claim=claim)


@_rule
def cite(name: str, claim: Claim) -> _Result:
    require(type(name) is str and type(claim) is Claim and claim.is_well_formed, "expected a claim")
    require_defined(claim.formula, [])
    return _Result(claim.formula, cited=((name, claim),), claim=claim)


@_rule
def state(claim: Claim, theorem: Theorem) -> _Result:
    require(type(claim) is Claim and claim.is_well_formed, "expected a claim")
    require(_said(theorem) is claim.formula and not theorem.hypotheses, "the claim is not proved")
    return _Result(claim.formula, claim=claim)


# Logic.


@_rule
def assume(formula: Term) -> _Result:
    return _Result(formula, frozenset([formula]))


@_rule
def cut(lemma: Theorem, theorem: Theorem) -> _Result:
    return _Result(_said(theorem), theorem.hypotheses - {_said(lemma)} | lemma.hypotheses)


@_rule
def discharge(hypothesis: Term, theorem: Theorem, given: Given) -> _Result:
    """Turn a hypothesis, or each conjunct of it, into the premise of an implication."""
    require_defined(hypothesis, _facts(given))
    conjuncts = hypothesis.args if hypothesis.op == "and" else ()
    kept = theorem.hypotheses.difference([hypothesis], conjuncts)
    return _Result(hypothesis.implies(_said(theorem)), kept | _hypotheses(given))


@_rule
def modus_ponens(implication: Theorem, given: Given) -> _Result:
    premise, conclusion = _said(implication, "implies").args
    require_true(premise, _facts(given), "a hypothesis")
    return _Result(conclusion)


@_rule
def generalise(x: Term, theorem: Theorem) -> _Result:
    _require_arbitrary(x, theorem.hypotheses)
    return _Result(forall(x, _said(theorem)))


@_rule
def specialise(theorem: Theorem, value: Term, given: Given) -> _Result:
    (function,) = _said(theorem, "forall").args
    require_value(function.args[0], value, _facts(given))
    return _Result(function(value))


@_rule
def instantiate(
    theorem: Theorem, variables: Sequence[Term], values: Sequence[Term], given: Given
) -> _Result:
    for x, value in (chosen := dict(zip(variables, values, strict=True))).items():
        _require_arbitrary(x, theorem.hypotheses)
        require_value(x, value, _facts(given))
    return _Result(substitute(_said(theorem), chosen))


@_rule
def retype(theorem: Theorem, example: Sort, classifier: Sort) -> _Result:
    formula, steps = _said(theorem), derivation(theorem)
    require(is_point(example) and is_point(classifier), "a law cannot be about such a sort")
    require(not theorem.hypotheses and not theorem.cited, "it rests on an assumption")
    formulas = {part for step in steps for part in (step.conclusion, *step.hypotheses)}
    is_general = all(x.op not in GEOMETRY for part in formulas for x in subterms(part))
    require(is_general, "its proof is about vectors, so it holds for nothing else")
    return _Result(retyped(formula, {EXAMPLE: example, CLASSIFIER: classifier}))


# Real numbers.


@_rule
def arithmetic(claim: Term, given: Given) -> _Result:
    _show(claim, _facts(given), "the claim")
    return _Result(claim)


@_rule
def inequality(claim: Term, hypotheses: Sequence[Term], tree: Any) -> _Result:
    return _Result(claim, frozenset(hypotheses), tuple(replay(claim, hypotheses, tree)))


@_rule
def limit(claim: Term, beyond: Term, given: Given) -> _Result:
    """A term that is defined past `beyond` tends to the claimed value."""
    require(claim.op == "tends", "the claim is no limit")
    premises, (function, value) = _facts(given), claim.args
    x = fresh(function.args[0], claim.free.union(beyond.free, *(p.free for p in premises)))
    term = function(x)
    for part in (claim, beyond):
        require_defined(part, premises)
    require_true(membership(beyond, REAL), premises, "that a start is finite")
    require_defined(term, [*premises, x > beyond])
    _show(limit_at_infinity(term, x, premises).equals(value), premises, "the value of the limit")
    return _Result(claim)


@_rule
def integrate(integral: Term, antiderivative: Term, given: Given) -> _Result:
    require(integral.op in ("mean", "integral"), "expected a mean or an integral")
    premises, measure, (u, body) = _facts(given), integral.args[0], integral.args[1].args
    _require_arbitrary(u, [*_hypotheses(given), measure])
    require_defined(integral, premises)
    if measure.op == "above":
        closed, start = u >= measure.args[0], substitute(antiderivative, {u: measure.args[0]})
    else:
        require(measure is call("normal", 0, 1), "only a standard normal mean is integrated")
        closed, start = TRUE, limit_at_infinity(substitute(antiderivative, {u: -u}), u, premises)
        body = body * call("exp", -(u**2) / 2) / call("sqrt", 2 * call("pi"))
    require_defined(antiderivative, [*premises, closed])
    smooth, slope = derivative(antiderivative, u, premises)
    _show(every([smooth, slope.equals(body)]), [*premises, support(measure, u)], "the derivative")
    value = limit_at_infinity(antiderivative, u, premises) - start
    require_defined(value, premises)
    return _Result(integral.equals(value))


# Probability.


@_rule
def average(measure: Term, x: Term, pointwise: Theorem, given: Given) -> _Result:
    """The mean of both sides of a ≤, ≥ or =, term by term. The support may be a hypothesis."""
    relation, premises = _said(pointwise, "<=", ">=", "=="), _facts(given)
    kept = pointwise.hypotheses - {support(measure, x)}
    _require_arbitrary(x, [*kept, measure])
    require_defined(mean(measure, x, 0), premises)

    def mean_of(term: Term) -> Term:
        if x not in term.free:
            is_finite = measure.sort != LEBESGUE or term is number(0)
            require(is_finite, "a constant has no finite integral")
            return term
        constants = [factor for factor in operands("mul", term) if x not in factor.free]
        varying = [factor for factor in operands("mul", term) if x in factor.free]
        for constant in constants:
            _show(membership(constant, REAL), premises, "that a factor is finite")
        return joined("mul", [*constants, mean(measure, x, joined("mul", varying))])

    sides = [joined("add", list(map(mean_of, operands("add", side)))) for side in relation.args]
    require_defined(averaged := call(relation.op, *sides), premises)
    return _Result(averaged, kept | _hypotheses(given), (axioms.AVERAGING,))


def event_of(bound: Term) -> tuple[Term, Term, Term]:
    """The law, the variable and the event of a formula P[the event fails] ≤ δ."""
    chance = bound.args[0] if bound.op == "<=" else TRUE
    require(chance.op == "mean", "expected a bound on a probability")
    measure, (x, body) = chance.args[0], chance.args[1].args
    event = body.args[0].args[0] if body.op == "if" and body.args[0].op == "not" else TRUE
    require(chance is chance_of_failure(measure, x, event), "expected a probability of failure")
    return measure, x, event


@_rule
def union(law: Term, x: Term, bounds: Given, theorem: Theorem, given: Given) -> _Result:
    events = [event_of(bound) for bound in _facts(bounds)]
    require(all(found[:2] == (law, x) for found in events), "an event is about something else")
    kept = theorem.hypotheses.difference(event for _, _, event in events)
    _require_arbitrary(x, kept)
    chance = chance_of_failure(law, x, _said(theorem))
    require(chance.op == "mean", "expected a law")
    require_defined(chance, _facts(given))
    total = joined("add", [bound.conclusion.args[1] for bound in bounds] or [number(0)])
    used = (axioms.UNION_BOUND,) if len(bounds) > 1 else ()
    return _Result(chance <= total, kept | _hypotheses([*bounds, *given]), used)


@_rule
def countable_union(index: Term, tail: Term, theorem: Theorem) -> _Result:
    bound, sign = _said(theorem, "and").args
    law, x, event = event_of(bound)
    _require_arbitrary(index, [*theorem.hypotheses, law, x])
    require(index.label[1] == COUNT, "the index must be a positive integer")
    paid = tail - substitute(tail, {index: index + 1})
    require(bound.args[1] is paid and sign is (tail >= 0), "the tail does not pay for each index")
    chance = chance_of_failure(law, x, forall(index, event))
    return _Result(chance <= substitute(tail, {index: number(1)}), axioms=(axioms.UNION_BOUND,))
