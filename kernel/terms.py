"""Terms: immutable typed trees. Building one or substituting in one never simplifies it.

Beside the primitives, a term is a "number", a "variable", a "lambda" (its variables, then its
body), an "apply" of a function variable, or a "defined" function: a name, a lambda that is its
whole meaning, and arguments. Equal terms are one object, so `==` compares how they are written.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from math import inf
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from pacmargin.kernel import sorts
from pacmargin.kernel.errors import require
from pacmargin.kernel.primitives import FOLDS, PRIMITIVES
from pacmargin.kernel.sorts import ANY, OTHER, REAL, Sort

Operand: TypeAlias = "Term | int | Fraction"

_living: WeakValueDictionary[object, "Term"] = WeakValueDictionary()
_lock = threading.RLock()


def _operator(build: Callable[["Term", "Term"], "Term"]) -> Callable[["Term", Operand], "Term"]:
    return lambda self, other: build(self, as_term(other))


class Term:
    """`label` is a number's value, a variable's name and sort, or a defined function's name."""

    __slots__ = ("__weakref__", "args", "free", "label", "op", "sort")
    op: str
    args: tuple["Term", ...]
    label: Any
    sort: Sort
    free: frozenset["Term"]

    def __new__(cls, op: str, args: tuple["Term", ...] = (), label: Any = None) -> "Term":
        with _lock:
            if (self := _living.get((op, args, label))) is None:
                sort, self = _sort_of(op, args, label), object.__new__(Term)
                free = frozenset().union(*(part.free for part in args))
                if op in ("variable", "lambda"):
                    free = free.difference(args[:-1]) if args else frozenset([self])
                parts = {"op": op, "args": args, "label": label, "sort": sort, "free": free}
                for name, value in parts.items():
                    object.__setattr__(self, name, value)
                _living[op, args, label] = self
            return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a term cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.label)

    def __repr__(self) -> str:
        return f"{self.op}{'' if self.label is None else [self.label]}{list(self.args) or ''}"

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value")

    @property
    def name(self) -> str:
        return str(self.label[0] if self.op == "variable" else self.label or self.op)

    def __neg__(self) -> "Term":
        return number(-self.label) if self.op == "number" else call("mul", -1, self)

    __add__ = _operator(lambda a, b: call("add", a, b))
    __radd__ = _operator(lambda a, b: b + a)
    __sub__ = _operator(lambda a, b: a + -b)
    __rsub__ = _operator(lambda a, b: b - a)
    __mul__ = _operator(lambda a, b: call("mul", a, b))
    __rmul__ = _operator(lambda a, b: b * a)
    __truediv__ = _operator(lambda a, b: a * call("power", b, -1))
    __rtruediv__ = _operator(lambda a, b: b / a)
    __pow__ = _operator(lambda a, b: call("power", a, b))
    __lt__ = _operator(lambda a, b: call("<", a, b))
    __le__ = _operator(lambda a, b: call("<=", a, b))
    __gt__ = _operator(lambda a, b: call(">", a, b))
    __ge__ = _operator(lambda a, b: call(">=", a, b))
    equals = _operator(lambda a, b: call("==", a, b))
    implies = _operator(lambda a, b: call("implies", a, b))

    def __invert__(self) -> "Term":
        return call("not", self)

    def __call__(self, *arguments: Operand) -> "Term":
        """A function at these arguments."""
        values = tuple(map(as_term, arguments))
        if self.op != "lambda":
            return Term("apply", (self, *values))
        return substitute(self.args[-1], dict(zip(self.args[:-1], values, strict=True)))


def _sort_of(op: str, args: tuple[Term, ...], label: Any) -> Sort:
    require(type(args) is tuple and all(type(part) is Term for part in args), f"{op} takes terms")
    require((label is not None) == (op in ("number", "variable", "defined")), "a label is wrong")
    found = [part.sort for part in args]
    if op == "number" and not args and type(label) is Fraction:
        return REAL
    if op == "variable" and not args and list(map(type, label)) == [str, Sort]:
        require(sorts.is_inhabited(label[1]), "no variable has this sort")
        return Sort(*label[1]).kind
    if op == "lambda" and len({x.name for x in args[:-1]}) == len(args) - 1 > 0:
        require(all(x.op == "variable" for x in args[:-1]), "a lambda binds variables")
        require(all(sort.name != "function" for sort in found), "a lambda takes no functions")
        return sorts.function(*(x.label[1] for x in args[:-1]), found[-1])
    if op in FOLDS:
        require(set(found) <= {FOLDS[op]} and (args or op in ("and", "or")), f"{op} is ill-typed")
        return FOLDS[op]
    if op in ("apply", "defined") and found and found[0].name == "function":
        head = args[0]
        is_definition = head.op == "lambda" and not head.free and type(label) is str
        require(is_definition if op == "defined" else head.op == "variable", f"{op} is ill-formed")
        *parameters, value = head.sort.parts
        found = found[1:]
    else:
        require(op in PRIMITIVES, f"{op} is no symbol, or is ill-formed")
        parameters, value = list(PRIMITIVES[op].parameters.values()), PRIMITIVES[op].value
    meaning: dict[Sort, Sort] = {}
    fits = len(parameters) == len(found) and all(
        _matches(wanted.kind, sort, meaning) for wanted, sort in zip(parameters, found, strict=True)
    )
    require(fits, f"the arguments of {label or op} are of the wrong kind")
    require(op != "tends" or (meaning[ANY].kind, meaning[ANY].high) == (REAL, inf), "no limit at ∞")
    return replace_sorts(value, meaning).kind


def _matches(pattern: Sort, sort: Sort, meaning: dict[Sort, Sort]) -> bool:
    if pattern in (ANY, OTHER):
        return meaning.setdefault(pattern, sort) == sort
    if not pattern.parts or (pattern.name, len(pattern.parts)) != (sort.name, len(sort.parts)):
        return pattern == sort
    return all(_matches(*pair, meaning) for pair in zip(pattern.parts, sort.parts, strict=True))


def replace_sorts(sort: Sort, meaning: Mapping[Sort, Sort]) -> Sort:
    if sort in meaning or not sort.parts:
        return meaning.get(sort, sort)
    return sort._replace(parts=tuple(replace_sorts(part, meaning) for part in sort.parts))


@lru_cache(maxsize=1_000)
def number(value: int | Fraction) -> Term:
    return Term("number", (), Fraction(value))


def variable(name: str, sort: Sort = REAL) -> Term:
    return Term("variable", (), (name, sort))


def as_term(value: Operand) -> Term:
    return value if isinstance(value, Term) else number(value)


def call(op: str, *arguments: Operand) -> Term:
    if op == "sqrt":
        return as_term(*arguments) ** Fraction(1, 2)
    return Term(op, tuple(map(as_term, arguments)))


TRUE, FALSE, INFINITY = call("and"), call("or"), call("infinity")


def joined(op: str, parts: list[Term]) -> Term:
    return parts[0] if len(parts) == 1 else call(op, *parts)


def forall(bound: Term, claim: Term) -> Term:
    return call("forall", call("lambda", bound, claim))


def mean(measure: Term, bound: Term, body: Operand) -> Term:
    op = "integral" if measure.sort == sorts.LEBESGUE else "mean"
    return call(op, measure, call("lambda", bound, body))


def indicator(condition: Term) -> Term:
    return call("if", condition, 1, 0)


def support(measure: Term, point: Term) -> Term:
    """What is known to hold of almost every point."""
    if measure.op == "truncated":
        return call("alignment", point, measure.args[1]) > measure.args[0]
    return point > measure.args[0] if measure.op == "above" else TRUE


def operands(op: str, term: Term) -> Iterator[Term]:
    """The summands, the factors or the conjuncts of a term, however they are bracketed."""
    if term.op != op:
        yield term
    for part in term.args if term.op == op else ():
        yield from operands(op, part)


@lru_cache(maxsize=5_000)
def subterms(term: Term) -> tuple[Term, ...]:
    """Each once, and after its own parts."""
    return (*dict.fromkeys(inner for part in term.args for inner in subterms(part)), term)


@lru_cache(maxsize=5_000)
def unfolded(term: Term) -> Term:
    """The meaning of a defined function at its arguments."""
    return term.args[0](*term.args[1:])


def fresh(like: Term, avoid: frozenset[Term]) -> Term:
    """The variable, with as many primes as keep its name apart from those to avoid."""
    name, taken = like.name, {x.name for x in avoid}
    while name in taken:
        name += "ʹ"
    return variable(name, like.label[1])


def retyped(term: Term, meaning: Mapping[Sort, Sort]) -> Term:
    """The term about other sorts. It is rejected if that makes two of its variables one."""
    new: dict[Term, Term] = {}
    for part in subterms(term):
        if part.op == "variable":
            new[part] = variable(part.name, replace_sorts(part.label[1], meaning))
        else:
            new[part] = Term(part.op, tuple(new[x] for x in part.args), part.label)
    require(len(set(new.values())) == len(new), "two variables would become one")
    return new[term]


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free variables, and a function by a lambda. No binder captures anything."""
    done = {**values}

    def visit(term: Term) -> Term:
        if term.free.isdisjoint(values):
            return term
        if term not in done:
            if term.op == "lambda":
                done[term] = _under_binder(term, {x: values[x] for x in term.free if x in values})
            else:
                parts = tuple(map(visit, term.args))
                is_call = term.op == "apply"
                done[term] = parts[0](*parts[1:]) if is_call else Term(term.op, parts, term.label)
        return done[term]

    return visit(term)


def _under_binder(function: Term, values: dict[Term, Term]) -> Term:
    *bound, body = function.args
    incoming = frozenset().union(*(value.free for value in values.values()))
    for i, x in enumerate(bound):
        if x in incoming:
            values[x] = bound[i] = fresh(x, incoming.union(body.free, bound))
    return call("lambda", *bound, substitute(body, values))
