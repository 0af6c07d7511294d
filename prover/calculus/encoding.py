"""Formulas as polynomial constraints in SMT-LIB.

A term that is no polynomial becomes an unknown, tied down by a few true facts about its range.
Where a term is undefined, some value still satisfies those facts, so they never contradict.
Values are extended reals, with 0·∞ = 0, since kl and KL may be infinite.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import sympy
from sympy import Abs, Basic, Max, Min, S, Symbol, ceiling, exp, factorrat, floor, log

from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.forms import is_whole, may_be_infinite
from pacmargin.theory import terms
from pacmargin.theory.functions import (
    Phi,
    Phibar,
    RealFunction,
    indicator,
    integer,
    kl,
    kl_plus,
    log_plus,
    xi,
)
from pacmargin.theory.notation import text
from pacmargin.theory.symbols import domain

FALSE = "false"
MAX_DEGREE = 64
_CONSTANTS = {S.Pi: ("3.141592", "3.141593"), S.Exp1: ("2.718281", "2.718282")}


class Value(NamedTuple):
    """+∞ if `up`, −∞ if `down`, and else `finite`."""

    finite: str
    up: str = FALSE
    down: str = FALSE


def _any(*conditions: str) -> str:
    open_ = [condition for condition in conditions if condition != FALSE]
    return f"(or {' '.join(open_)})" if open_ else FALSE


def _all(*conditions: str) -> str:
    return FALSE if FALSE in conditions else f"(and true {' '.join(conditions)})"


def _at_most(a: Value, b: Value) -> str:
    compared = f"(<= {a.finite} {b.finite})"
    if a[1:] == b[1:] == (FALSE, FALSE):
        return compared
    return _any(b.up, a.down, _all(f"(not {a.up})", f"(not {b.down})", compared))


def _product(a: str, b: str) -> str:
    """A product of two unknowns is written with `times`, which the solver's script defines."""
    return f"({'times' if 'v' in a and 'v' in b else '*'} {a} {b})"


def _times(a: Value, b: Value) -> Value:
    def overflows(x: Value, y: Value) -> tuple[str, str]:
        above, below = f"(not {_at_most(y, Value('0'))})", f"(not {_at_most(Value('0'), y)})"
        return (
            _any(_all(x.up, above), _all(x.down, below)),
            _any(_all(x.up, below), _all(x.down, above)),
        )

    return Value(_product(a.finite, b.finite), *map(_any, overflows(a, b), overflows(b, a)))


def _power(base: str, exponent: int) -> str:
    if exponent > MAX_DEGREE:
        raise Unjustified(f"an exponent is over the limit of {MAX_DEGREE}")
    return reduce(_product, [base] * exponent)


class Encoding:
    def __init__(self) -> None:
        self.lines: dict[str, None] = {}  # in order, each once
        self._values: dict[Basic, Value] = {}
        self._names: dict[object, str] = {}
        self._calls: dict[object, list[tuple[list[str], str]]] = defaultdict(list)

    def assume(self, condition: str) -> None:
        self.lines[f"(assert {condition})"] = None

    def _unknown(self, key: object, sort: str = "Real") -> str:
        if key not in self._names:
            self._names[key] = f"v{len(self._names)}"
            self.lines[f"(declare-const {self._names[key]} {sort})"] = None
        return self._names[key]

    def formula(self, claim: Basic) -> str:
        if claim in (S.true, S.false):
            return str(claim).lower()
        if isinstance(claim, sympy.And | sympy.Or | sympy.Not | sympy.Implies):
            word = "=>" if isinstance(claim, sympy.Implies) else type(claim).__name__.lower()
            return f"({word} {' '.join(map(self.formula, claim.args))})"
        if isinstance(claim, integer) and is_whole(claim.args[0]):
            return "true"
        if isinstance(claim, terms.ForAll):
            self.assume(f"(=> {self._unknown(claim, 'Bool')} {self.formula(claim.args[1])})")
        if isinstance(claim, integer | terms.Quantified):
            return self._unknown(claim, "Bool")
        if not claim.is_Relational:
            raise Unjustified(f"{text(claim)} is no condition that the checker knows")
        if claim.rel_op in ("==", "!="):
            left, right = map(self.value, claim.args)
            same = _all(_at_most(left, right), _at_most(right, left))
            if left[1:] == right[1:] == (FALSE, FALSE):
                same = f"(= {left.finite} {right.finite})"
            return same if claim.rel_op == "==" else f"(not {same})"
        low, high = self.value(claim.lts), self.value(claim.gts)
        if is_whole(claim.lts) and is_whole(claim.gts):
            self._assume_whole(f"(- {high.finite} {low.finite})")
        if claim.rel_op in ("<=", ">="):
            return _at_most(low, high)
        return f"(not {_at_most(high, low)})"

    def _assume_whole(self, x: str) -> None:
        self.assume(f"(or (<= {x} (- 1)) (= {x} 0) (>= {x} 1))")

    def value(self, term: Basic) -> Value:
        if term not in self._values:
            self._values[term] = self._encode(term)
        return self._values[term]

    def _finite(self, parts: Iterable[Basic]) -> list[str]:
        return [self.value(part).finite for part in parts]

    def _encode(self, term: Basic) -> Value:
        if term.is_Rational:
            size = f"(/ {abs(term.p)} {term.q})" if term.q > 1 else str(abs(term.p))
            return Value(f"(- {size})" if term.p < 0 else size)
        if term in (S.Infinity, -S.Infinity):
            return Value("0", "true") if term > 0 else Value("0", FALSE, "true")
        if term.is_Add:
            finite, ups, downs = zip(*map(self.value, term.args), strict=True)
            up = _any(*ups)
            return Value(f"(+ {' '.join(finite)})", up, _all(_any(*downs), f"(not {up})"))
        if term.is_Mul:
            return reduce(_times, map(self.value, term.args))
        if term.is_Pow and term.exp.is_Rational:
            return Value(self._rational_power(term.base, term.exp))
        if term.is_Pow and term.base.is_Rational and term.base > 0:
            shift, rest = term.exp.as_coeff_Add(rational=True)
            if shift.is_Integer and 0 < abs(shift) <= MAX_DEGREE:
                return _times(self.value(term.base**shift), self.value(term.base**rest))
        if term.is_Pow:
            return self.value(exp(term.exp * log(term.base, evaluate=False), evaluate=False))
        if term in _CONSTANTS:
            name = self._unknown(term)
            self.assume(f"(< {_CONSTANTS[term][0]} {name} {_CONSTANTS[term][1]})")
            return Value(name)
        if term.is_Symbol and not isinstance(term, terms.Sorted):
            return self._variable(term)
        if isinstance(term, terms.RealTerm):
            return self._opaque(term)
        return self._function(term)

    def _rational_power(self, base: Basic, exponent: sympy.Rational) -> str:
        x = self.value(base).finite
        if exponent.q > 1:
            root = self._unknown((x, exponent.q))
            self.assume(f"(>= {root} 0)")
            self.assume(f"(=> (>= {x} 0) (= {_power(root, exponent.q)} {x}))")
            x = root
        if exponent < 0:
            inverse = self._unknown((x, -1))
            self.assume(f"(or (= {x} 0) (= {_product(inverse, x)} 1))")
            x = inverse
        return _power(x, abs(exponent.p))

    def _variable(self, symbol: Symbol) -> Value:
        self._values[symbol] = Value(self._unknown(symbol))
        for condition in domain(symbol):
            self.assume(self.formula(condition))
        return self._values[symbol]

    def _opaque(self, term: terms.RealTerm) -> Value:
        name = self._unknown(term)
        if terms.is_share(term):
            self.assume(f"(<= 0 {name} 1)")
        elif isinstance(term, terms.Margin):
            self.assume(f"(<= (- 1) {name} 1)")
        elif isinstance(term, terms.Norm) or may_be_infinite(term):
            self.assume(f"(>= {name} 0)")
        if isinstance(term, terms.Expect) and _is_exponential_moment(term):
            self.assume(f"(>= {name} 1)")
        return Value(name, self._unknown((term, "∞"), "Bool") if may_be_infinite(term) else FALSE)

    def _call(self, function: type, *arguments: str) -> str:
        """The unknown for a function's value, equal to any other at equal arguments."""
        if (function, arguments) not in self._names:
            name = self._unknown((function, arguments))
            for others, other in self._calls[function]:
                same = _all(*(f"(= {a} {b})" for a, b in zip(arguments, others, strict=True)))
                self.assume(f"(=> {same} (= {name} {other}))")
            self._calls[function].append((list(arguments), name))
        return self._names[function, arguments]

    def _function(self, term: Basic) -> Value:
        if isinstance(term, indicator):
            return Value(f"(ite {self.formula(term.args[0])} 1 0)")
        if not isinstance(term, RealFunction | exp | log | Abs | Min | Max | floor | ceiling):
            raise Unjustified(f"{text(term)} is no exact real term that the checker knows")
        arguments = self._finite(term.args)
        x = arguments[0]
        match term:
            case Abs():
                return Value(f"(ite (< {x} 0) (- {x}) {x})")
            case Min() | Max():
                order = "<" if isinstance(term, Min) else ">"
                return Value(reduce(lambda a, b: f"(ite ({order} {a} {b}) {a} {b})", arguments))
            case log():
                return self._logarithm(term.args[0])
            case log_plus():
                return Value(f"(ite (> {x} 1) {self._logarithm(term.args[0]).finite} 0)")
            case exp():
                return self._exponential(term.args[0])
            case Phi() | Phibar():
                tail = self._call(Phibar, x)
                self.assume(f"(< 0 {tail} 1)")
                return Value(tail if isinstance(term, Phibar) else f"(- 1 {tail})")
            case kl() | kl_plus():
                return self._kl(*arguments, one_sided=isinstance(term, kl_plus))
        name = self._call(type(term), *arguments)
        if isinstance(term, floor):
            self.assume(f"(and (<= {name} {x}) (< {x} (+ {name} 1)))")
        elif isinstance(term, ceiling):
            self.assume(f"(and (<= {x} {name}) (< {name} (+ {x} 1)))")
        elif isinstance(term, xi):
            self.assume(f"(>= {name} 1)")
        elif term.is_probability:
            self.assume(f"(<= 0 {name} 1)")
        if is_whole(term):
            self._assume_whole(name)
        return Value(name)

    def _logarithm(self, argument: Basic) -> Value:
        x = self.value(argument)
        name = self._call(log, x.finite)
        self.assume(f"(= (> {x.finite} 1) (> {name} 0))")
        self.assume(f"(= (< {x.finite} 1) (< {name} 0))")
        factors = _factors(argument)
        if factors != [(argument, 1)] and not may_be_infinite(argument):
            positive = _all(*(f"(> {self.value(base).finite} 0)" for base, _ in factors))
            logs = [
                _product(self.value(power).finite, self._log_of(base)) for base, power in factors
            ]
            self.assume(f"(=> {positive} (= {name} (+ 0 {' '.join(logs)})))")
        return Value(name, x.up)

    def _log_of(self, base: Basic) -> str:
        return "1" if base is S.Exp1 else self._logarithm(base).finite

    def _exponential(self, argument: Basic) -> Value:
        if argument.is_Rational and abs(argument.p) <= 4 and argument.q <= 2:
            return Value(self._rational_power(S.Exp1, argument))
        x = self.value(argument)
        name = self._call(exp, x.finite)
        self.assume(f"(> {name} 0)")
        self.assume(f"(= (> {x.finite} 0) (> {name} 1))")
        self.assume(f"(= (< {x.finite} 0) (< {name} 1))")
        return Value(name if x.down == FALSE else f"(ite {x.down} 0 {name})", x.up)

    def _kl(self, q: str, p: str, *, one_sided: bool) -> Value:
        name = self._call(kl, q, p)
        self.assume(f"(and (>= {name} 0) (=> (= {q} {p}) (= {name} 0)))")
        above, below = f"(and (= {p} 1) (< {q} 1))", f"(and (= {p} 0) (> {q} 0))"
        if one_sided:
            return Value(f"(ite (< {q} {p}) {name} 0)", above)
        return Value(name, _any(above, below))


def _is_exponential_moment(mean: terms.Expect) -> bool:
    law, body = mean.args
    if isinstance(law, terms.Above) or not isinstance(body, exp):
        return False
    return isinstance(body.args[0], terms.Apply) and may_be_infinite(body.args[0])


def _factors(term: Basic) -> list[tuple[Basic, Basic]]:
    """Bases and powers whose product is `term`, wherever all of the bases are positive."""
    if term.is_Rational and term > 0 and max(term.p, term.q) < 10**6:
        return [(S(prime), S(power)) for prime, power in factorrat(term).items()]
    if isinstance(term, exp) and not may_be_infinite(term.args[0]):
        return [(S.Exp1, term.args[0])]
    if term.is_Pow and not may_be_infinite(term.base) and not may_be_infinite(term.exp):
        return [(term.base, term.exp)]
    return [(factor, S.One) for factor in sympy.Mul.make_args(term)]
