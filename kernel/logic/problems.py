"""What z3 is told beside the formulas themselves: the facts about their parts.

Each fact is guarded by a condition under which its term is defined. So an undefined term may take
any value, and implies nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, count
from math import inf

from flint import arb, fmpq

from pacmargin.kernel import encoding
from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.kernel.algebra.reading import written
from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.encoding import each, either
from pacmargin.kernel.logic import constraints
from pacmargin.kernel.logic.constraints import (
    FALSE,
    TRUE,
    Value,
    constant,
    finite,
    formula,
    negated,
    related,
    value,
)
from pacmargin.kernel.logic.definedness import always_needed, every, needed_parts
from pacmargin.kernel.logic.forms import extent, lies_in, may_be_infinite
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.primitives import FUNCTIONS, RELATIONS
from pacmargin.kernel.sorts import NONNEGATIVE, POSITIVE, REAL, SHARE, TRUTH
from pacmargin.kernel.terms import INFINITY, Term, call, substitute, subterms, support, variable
from pacmargin.runtime.errors import PacMarginError

Guard = frozenset[str]  # constraints that hold together
ALWAYS: Guard = frozenset()


@lru_cache(maxsize=500)
def problem(formulas: tuple[Term, ...], thorough: bool) -> str:
    """That the formulas are all defined and true. If `thorough`, z3 is told more, at a cost."""
    return constraints.script(list(_Problem(formulas, thorough).assertions))


class _Problem:
    def __init__(self, formulas: tuple[Term, ...], thorough: bool) -> None:
        self.thorough = thorough
        self.assertions: dict[str, None] = {}
        self.guards: dict[Term, list[Guard]] = defaultdict(list)  # each makes the term defined
        parts = subterms(call("and", *formulas)) if thorough else ()
        names = (x.name for x in parts if x.op == "variable")
        prefix = "#" * max(map(len, names), default=0)  # so that no variable has such a name
        self.new_names = (f"{prefix}{i}" for i in count())
        for claim in formulas:
            self.assume(ALWAYS, claim)
        self.relate_equal_terms()
        self.relate_calls()

    def assume(self, guard: Guard, claim: Term) -> None:
        self.tell(each(sorted(guard)), formula(claim))
        self.defined(guard, claim)

    def tell(self, condition: str, constraint: str) -> None:
        assertion = constraint if condition == TRUE else f"(=> {condition} {constraint})"
        self.assertions[assertion] = None

    def defined(self, guard: Guard, term: Term) -> None:
        """Where the guard holds, the term is defined."""
        if FALSE in guard or any(known <= guard for known in self.guards[term]):
            return
        self.guards[term].append(guard)
        parts, constraint, facts = _knowledge(term, self.thorough)
        for part, condition in parts:
            self.defined(guard | condition, part)
        if constraint != TRUE:
            self.tell(each(sorted(guard)), constraint)
        if self.thorough and term.op in ("mean", "integral") and not _is_of_plain_loss(term):
            facts = tuple(_of_mean(term, self.new_names))
        for fact in facts:
            self.assume(guard, fact)

    def are_defined(self, *terms: Term) -> str:
        guards = (self.guards[x] for x in terms if ALWAYS not in self.guards[x])
        return each(either(each(sorted(guard)) for guard in options) for options in guards)

    def relate_equal_terms(self) -> None:
        multiples: dict[Quotient, list[tuple[Term, Value]]] = defaultdict(list)
        for term in self.guards:
            if term.sort != REAL or term.op in ("number", "defined") or _is_multiple(term):
                continue
            shape, scaled = _monic(term)
            if shape.rational is not None:
                self.tell(self.are_defined(term), related(scaled, "==", constant(shape.rational)))
                continue
            for other, known in multiples[shape]:
                self.tell(self.are_defined(term, other), related(scaled, "==", known))
                if ALWAYS in self.guards[other]:
                    break
            multiples[shape].append((term, scaled))

    def relate_calls(self) -> None:
        calls = [term for term in self.guards if term.op in (*FUNCTIONS, "apply") and term.args]
        for first, second in combinations(calls, 2):
            if _head(first) == _head(second) and value(first) != value(second):
                related_calls = _of_two_calls(first, second, self.thorough)
                self.tell(self.are_defined(first, second), related_calls)


def _is_multiple(term: Term) -> bool:
    """Whether it is a number times one factor, so that z3 sees all there is to know of it."""
    return term.op == "mul" and sum(x.op != "number" for x in term.args) < 2


def _head(call: Term) -> tuple[object, ...]:
    """All of a call but its numbers."""
    return call.op, *(part for part in call.args if part.sort != REAL)


@lru_cache(maxsize=5_000)
def _monic(term: Term) -> tuple[Quotient, Value]:
    """The normal form and the value, both divided by the leading coefficient."""
    form = normal(term)
    if form.is_zero or (scale := form.top.leading_coefficient()) == 1:
        return form, value(term)
    return form / scale, constraints.times(constant(1 / scale), value(term))


@lru_cache(maxsize=5_000)
def _of_two_calls(first: Term, second: Term, thorough: bool) -> str:
    is_monotone = first.op in FUNCTIONS and FUNCTIONS[first.op].direction
    if thorough and is_monotone and not any(map(may_be_infinite, (first, second))):
        return encoding.ordered(first.op, (first, second), first.args + second.args, finite)
    same = every(a.equals(b) for a, b in zip(first.args, second.args, strict=True) if a is not b)
    return formula(same.implies(first.equals(second)))


@lru_cache(maxsize=5_000)
def _knowledge(
    term: Term, thorough: bool
) -> tuple[list[tuple[Term, Guard]], str, tuple[Term, ...]]:
    """What follows if a term is defined: that parts are, a constraint, and further formulas."""
    parts = [
        (part, frozenset([formula(condition)]) - {TRUE})
        for part, condition in needed_parts(term)
        if part.sort in (REAL, TRUTH) and part.op != "number"
    ]
    return parts, each(_constraints(term, thorough)), tuple(_facts(term, thorough))


def _constraints(term: Term, thorough: bool) -> Iterator[str]:
    op, args = term.op, term.args
    if op in RELATIONS and all(extent(x).whole and not may_be_infinite(x) for x in args):
        yield _whole(args[0] - args[1])
    if op == "integer":
        yield either([negated(formula(term)), _whole(args[0])])
    is_product = op == "mul" and not _is_multiple(term)
    if is_product or (op == "power" and not lies_in(term, NONNEGATIVE)):
        # These follow from the arithmetic, and help where z3 is told nothing of products.
        factors = [x for x in (args if op == "mul" else args[:1]) if not lies_in(x, POSITIVE)]
        for relation in (">", ">="):
            signed = each(formula(call(relation, x, 0)) for x in factors)
            yield f"(hint (=> {signed} {formula(call(relation, term, 0))}))"
    if term.sort != REAL or op in ("number", "add", "mul", "min", "max", "if", "defined"):
        return
    sort = extent(term)
    if sort.low > -inf:
        yield related(value(term), ">" if sort.above_low else ">=", constant(fmpq(int(sort.low))))
    if sort.high < inf:
        yield related(value(term), "<" if sort.below_high else "<=", constant(fmpq(int(sort.high))))
    if sort.whole and op != "power":
        yield _whole(term)
    if op in FUNCTIONS:
        infinite = [flag for part in args for flag in value(part)[1:]]
        yield either([*infinite, each(encoding.known(op, term, args, finite))])
    if op == "exp":
        yield either([negated(value(args[0]).down), encoding.compared(finite(term), "==")])
    is_constant = op in FUNCTIONS and not term.free and not may_be_infinite(term)
    if is_constant and (thorough or op == "pi" or term is call("exp", 1)):
        with suppress(PacMarginError):
            yield encoding.enclosed(finite(term), lambda: arb(compiled(term)({})))


def _whole(term: Term) -> str:
    return formula(call("or", term <= -1, term.equals(0), term >= 1))


def _facts(term: Term, thorough: bool) -> Iterator[Term]:
    op, args = term.op, term.args
    match op:
        case "power":
            yield from _of_power(term, *args)
        case "log" if args[0].op in ("mul", "power") and not may_be_infinite(args[0]):
            factors = [args[0].args] if args[0].op == "power" else [(x,) for x in args[0].args]
            logarithms = [call("mul", call("log", base), *power) for base, *power in factors]
            positive = every(x[0] > 0 for x in factors if not lies_in(x[0], POSITIVE))
            yield positive.implies(term.equals(call("add", *logarithms)))
        case "kl":
            q, p = args
            edge = call("or", every([p.equals(0), q > 0]), every([p.equals(1), q < 1]))
            yield q.equals(p).implies(term.equals(0))
            yield edge.implies(term.equals(INFINITY))
            yield call("or", edge, term < INFINITY)
        case "forall":
            yield term.implies(args[0].args[1])
    is_of_number = op in ("exp", "log") and args[0].op == "number"
    if is_of_number or (thorough and op in ("exp", "log", "power", "Phibar")):
        leaves = {normal(x).atom: x for x in sorted(always_needed(term), key=repr, reverse=True)}
        with suppress(KeyError):
            if (atom := normal(term).atom) is None or atom.index > 1:
                yield term.equals(written(normal(term), leaves))


def _of_power(power: Term, base: Term, exponent: Term) -> Iterator[Term]:
    top, bottom = exponent.label.as_integer_ratio() if exponent.op == "number" else (inf, 1)
    if max(abs(top), bottom) > encoding.MAX_DEGREE:
        yield (base > 0).implies(power.equals(call("exp", exponent * call("log", base))))
    elif top == 1 < bottom:
        yield base.equals(power**bottom)
    elif top == -1:
        yield (power * (base**-exponent if bottom > 1 else base)).equals(1)
    elif top < 0 or bottom > 1:
        yield power.equals((base ** (exponent.label / abs(top))) ** abs(top))


def _is_of_plain_loss(mean: Term) -> bool:
    """Whether its form already shows all that is worth knowing of its range."""
    body = mean.args[1].args[1]
    if body.op == "mean":
        return _is_of_plain_loss(body)
    return body.op in ("if", "apply") and lies_in(mean, SHARE)


def _of_mean(mean: Term, new_names: Iterator[str]) -> Iterator[Term]:
    """Some point has no more than the mean, and some no less. An integral has their signs."""
    law, (bound, body) = mean.args[0], mean.args[1].args
    for relation in ("<=", ">="):
        point = variable(next(new_names), bound.label[1])
        there = substitute(body, {bound: point})
        if mean.op == "mean":
            between = call("or", mean.equals(INFINITY), call(relation, there, mean))
        else:
            between = call("or", call(relation, 0, mean), ~call(relation, 0, there))
        yield every([support(law, point), between])
