"""The rules of the calculus: one function for each kind of step, which returns its fact."""

from collections.abc import Mapping
from dataclasses import replace

from sympy import (
    Add,
    And,
    Basic,
    Expr,
    Ge,
    Gt,
    Integer,
    Lambda,
    Le,
    Mul,
    Symbol,
    exp,
    log,
    preorder_traversal,
)

from pacmargin.prover.calculus import definedness
from pacmargin.prover.calculus.binding import fresh, substitute
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.forms import involves_infinity, may_be_infinite
from pacmargin.prover.calculus.scope import Event, Fact, Scope, cost
from pacmargin.prover.calculus.signs import confirm_signs
from pacmargin.runtime.errors import UndecidedError
from pacmargin.theory import terms
from pacmargin.theory.functions import Phi, Phibar, integer, normal_density
from pacmargin.theory.limits import limit
from pacmargin.theory.notation import text
from pacmargin.theory.risks import equal
from pacmargin.theory.steps import Arith, Average, Integrate, TakeLimit, Union, Use
from pacmargin.theory.symbols import d, domain, n
from pacmargin.theory.terms import Above, D, Expect, ForAll, S, Sorted, Tends, u, w, w_hat, z


def arith(step: Arith, scope: Scope) -> Fact:
    scope.require_defined(definedness.of_formula(step.claim))
    for part in And.make_args(step.claim):
        scope.require(part, "the claim")
    return scope.conclude(step.claim)


def use(step: Use, scope: Scope) -> Fact:
    used = step.statement
    values = {x: value for x, value in step.values.items() if x != value}
    formulas = (*used.hypotheses, used.conclusion)
    about_data = used.failure is not None or any(f.has(terms.Term, Sorted) for f in formulas)
    for variable, value in values.items():
        if variable in (z, w, w_hat, S, D) or (about_data and variable in (n, d)):
            raise Unjustified(f"{text(variable)} has one meaning in {used.id}, and cannot be set")
        _require_kind(variable, value, scope)
    events = []
    if used.failure is not None:
        chosen = tuple(values.get(variable, variable) for variable in used.fixed)
        for variable, value in zip(used.fixed, chosen, strict=True):
            scope.require_fixed(value, f"{text(variable)} of {used.id}")
        failure = substitute(used.failure, values)
        _require_a_probability(failure, scope)
        variables = frozenset().union(*(value.free_symbols for value in chosen))
        events.append(Event((used, chosen), failure, variables))
    for hypothesis in used.hypotheses:
        scope.require(_instance(hypothesis, values, scope), f"a hypothesis of {used.id}")
    return scope.conclude(_instance(used.conclusion, values, scope), events)


def _instance(formula: Basic, values: Mapping[Symbol, Basic], scope: Scope) -> Basic:
    instance = substitute(formula, values)
    # A finite term stays defined in every instance. One that may be infinite need not.
    if instance is not formula and any(map(may_be_infinite, preorder_traversal(instance))):
        scope.require_defined(definedness.of_formula(instance))
    return instance


def _require_a_probability(failure: Expr, scope: Scope) -> None:
    # In every case: a negative one would pay for other events where its own is not used.
    scope.certain().require_defined(definedness.of_real(failure))
    scope.certain().require(Ge(failure, 0, evaluate=False), "that a cost is not negative")


def _require_kind(variable: Symbol, value: Basic, scope: Scope) -> None:
    if isinstance(variable, terms.FunctionVariable):
        _require_function(variable, value, scope)
    elif isinstance(variable, Sorted):
        if terms.variable_of(variable) is None or terms.variable_of(value) != terms.variable_of(
            variable
        ):
            raise Unjustified(f"{text(value)} is no law of the same kind as {text(variable)}")
        scope.require_defined(definedness.of_law(value))
    else:
        scope.require_defined(definedness.of_real(value))
        for condition in domain(variable):
            instance = substitute(condition, {variable: value})
            scope.require(instance, f"the domain of {text(variable)}")


def _require_function(variable: Symbol, value: Basic, scope: Scope) -> None:
    def is_parameter(x: Symbol) -> bool:
        unrestricted = x.assumptions0.items() <= u.assumptions0.items()
        return x in (z, w, S) or (unrestricted and not isinstance(x, Sorted))

    if not isinstance(value, Lambda) or not all(map(is_parameter, value.variables)):
        raise Unjustified(f"{text(variable)} needs a Lambda of w, z, S or unrestricted reals")
    body = substitute(value.expr, {x: fresh(x) for x in value.variables})
    finite = not isinstance(variable, terms.Nonnegative)
    scope.require_defined((definedness.of_real if finite else definedness.of_extended)(body))
    if not isinstance(variable, terms.RealValued) and not terms.is_share(body):
        low, high = Ge(body, 0, evaluate=False), Le(body, 1, evaluate=False)
        scope.require(And(low, high) if finite else low, f"the range of {text(variable)}")


def average(step: Average, scope: Scope) -> Fact:
    law, pointwise, variable = step.law, step.pointwise, terms.variable_of(step.law)
    if variable is None or getattr(pointwise, "rel_op", None) not in ("<=", ">=", "=="):
        raise Unjustified("an average needs a law, and a relation with ≤, ≥ or =")
    scope.require_arbitrary(variable)
    scope.require_defined(definedness.of_law(law))
    support = terms.support_of(law)
    scope.require_defined(definedness.of_formula(pointwise), support)
    scope.require(pointwise, "the pointwise claim", support)

    def mean(term: Expr) -> Expr:
        varying = [f for f in Mul.make_args(term) if variable in f.free_symbols]
        constant = Mul(*(f for f in Mul.make_args(term) if variable not in f.free_symbols))
        if not varying and isinstance(law, Above) and term != 0:
            raise Unjustified(f"the constant {text(term)} has no finite integral")
        if not varying:
            return term
        scope.require_defined(definedness.of_real(constant))
        part = Expect(law, Mul(*varying))
        scope.require_defined(definedness.of_extended(part))
        return constant * part

    # Unevaluated, so that no ∞ − ∞ cancels before it is seen.
    sides = [Add(*map(mean, Add.make_args(side)), evaluate=False) for side in pointwise.args]
    averaged = pointwise.func(*sides, evaluate=False)
    scope.require_defined(definedness.of_formula(averaged))
    return scope.conclude(averaged)


def index_scope(step: Union, scope: Scope) -> Scope:
    """The scope of a union's inner step, in which the index is fixed."""
    index = step.index
    if not (isinstance(index, Symbol) and index.is_integer and index.is_positive):
        raise Unjustified(f"the index {text(index)} must be a positive integer symbol")
    if index in scope.fixed or any(index in h.free_symbols for h in scope.hypotheses):
        raise Unjustified(f"the index {text(index)} is already in use")
    if (step.count is None) == (step.tail is None):
        raise Unjustified("a union needs either a count or a tail")
    last = () if step.count is None else (Le(index, step.count, evaluate=False),)
    return Scope((*scope.hypotheses, *last), scope.fixed | {index})


def union(step: Union, scope: Scope, inner: Fact) -> Fact:
    index, inside = step.index, replace(index_scope(step, scope), facts=scope.certain().facts)
    indexed = frozenset(event for event in inner.events if index in event.variables)
    each = cost(indexed)
    if step.tail is None:
        scope.require_fixed(step.count, "the count")
        if index in each.free_symbols:
            raise Unjustified(f"the cost depends on {text(index)}, so give a tail and no count")
        # With no index at all, the inner step would have shown anything about its costs.
        scope.certain().require_defined(definedness.of_real(step.count))
        scope.certain().require(Ge(step.count, 1, evaluate=False), "that there is an index")
        scope.require(Le(step.choose, step.count, evaluate=False), "that the choice is counted")
        total = step.count * each
    else:
        inside.require_fixed(step.tail, "the tail")
        _require_a_probability(step.tail, inside)
        paid = step.tail - substitute(step.tail, {index: index + 1})
        inside.require(Le(each, paid, evaluate=False), "that the tail pays for each index")
        total = substitute(step.tail, {index: Integer(1)})
    _require_a_probability(total, scope)
    scope.require_defined(definedness.of_real(step.choose))
    scope.require(And(integer(step.choose), Gt(step.choose, 0, evaluate=False)), "the choice")
    # Substituting simplifies, which is sound only where the formula is defined.
    inside.require_defined(definedness.of_formula(inner.formula))
    variables = total.free_symbols.union(*(event.variables for event in indexed)) - {index}
    together = Event((indexed, index, step.count, step.tail), total, frozenset(variables))
    formula = _instance(inner.formula, {index: step.choose}, scope)
    return scope.conclude(formula, {*(inner.events - indexed), together})


def integrate(step: Integrate, scope: Scope) -> Fact:
    mean, primitive = step.expectation, step.antiderivative
    law = mean.args[0] if isinstance(mean, Expect) else None
    if law != terms.standard_normal and not isinstance(law, Above):
        raise Unjustified("only a standard normal mean, or an integral over (a, ∞), is integrated")
    if not terms.is_plain(primitive) or not _is_smooth(primitive):
        raise Unjustified(f"{text(primitive)} is not built from smooth functions")
    if involves_infinity(mean.args[1]):
        raise Unjustified(f"a part of {text(mean.args[1])} may be infinite")
    scope.require_arbitrary(u)
    scope.require_defined(definedness.of_extended(mean))
    if isinstance(law, Above):
        closed, density = Ge(u, law.args[0], evaluate=False), 1
        scope.require_defined(definedness.of_real(primitive), closed)
        start = substitute(primitive, {u: law.args[0]})
    else:
        closed, density = terms.support_of(law), normal_density(u)
        scope.require_defined(definedness.of_real(primitive))
        start = _limit(substitute(primitive, {u: -u}), u, scope)
    scope.require(equal(primitive.diff(u), mean.args[1] * density), "the derivative", closed)
    return scope.conclude(equal(mean, _limit(primitive, u, scope) - start))


def _is_smooth(term: Basic) -> bool:
    if term == u or u not in term.free_symbols:
        return True
    kind = (
        term.exp.is_Integer
        if term.is_Pow
        else isinstance(term, Add | Mul | exp | log | Phi | Phibar)
    )
    return bool(kind) and all(map(_is_smooth, term.args))


def take_limit(step: TakeLimit, scope: Scope) -> Fact:
    scope.require_defined(definedness.of_formula(step.claim))
    claim, beyond = step.claim, step.beyond
    while isinstance(claim, ForAll):
        renamed = {claim.args[0]: fresh(claim.args[0])}
        claim, beyond = substitute(claim.args[1], renamed), substitute(beyond, renamed)
    if not isinstance(claim, Tends):
        raise Unjustified(f"{text(step.claim)} is no limit")
    x = fresh(claim.args[0])
    term = substitute(claim.args[1], {claim.args[0]: x})
    scope.require_defined(definedness.of_real(beyond))
    scope.require_defined(definedness.of_real(term), Gt(x, beyond, evaluate=False))
    scope.require(equal(_limit(term, x, scope), claim.args[2]), "the value of the limit")
    return scope.conclude(step.claim)


def _limit(term: Expr, x: Symbol, scope: Scope) -> Expr:
    if involves_infinity(term):
        raise Unjustified(f"a part of {text(term)} may be infinite")
    try:
        value = limit(term, x, scope.holds, confirm_signs)
    except UndecidedError as error:
        raise Unjustified(str(error)) from error
    scope.require_defined(definedness.of_real(value))
    return value
