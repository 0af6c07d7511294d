"""Substitution that never lets an expectation or a quantifier capture a variable."""

from collections.abc import Mapping
from itertools import count

from sympy import Basic, Dummy, Expr, Lambda, Mul, Symbol, exp, log

from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.calculus.forms import involves_infinity, may_be_infinite
from pacmargin.prover.calculus.signs import confirm_signs
from pacmargin.theory.notation import text
from pacmargin.theory.numbers import refuse_huge_constants
from pacmargin.theory.rewriting import OPAQUE, simplified, verbatim
from pacmargin.theory.terms import Apply, Quantified, Sorted, bound_variable

_serial = count()


def substitute(
    term: Basic, values: Mapping[Symbol, Basic], bound: frozenset[Symbol] = frozenset()
) -> Basic:
    """`term` with its free variables replaced. A function variable is replaced by a Lambda."""
    if not term.free_symbols & values.keys():
        return term
    if term in values:
        return _uncaptured(values[term], bound)
    if isinstance(term, Apply) and isinstance(values.get(term.args[0]), Lambda):
        arguments = [substitute(argument, values, bound) for argument in term.args[1:]]
        return _call(_uncaptured(values[term.args[0]], bound), arguments)
    parts = []
    variable = bound_variable(term)
    for position, part in enumerate(term.args):
        if position == 0 and isinstance(term, Quantified):
            parts.append(part)
        elif position == 1 and variable is not None:
            inside = {name: value for name, value in values.items() if name != variable}
            parts.append(substitute(part, inside, bound | {variable}))
        else:
            parts.append(substitute(part, values, bound))
    return _rebuilt(term, parts)


def _rebuilt(term: Basic, parts: list[Basic]) -> Basic:
    """SymPy simplifies as if all terms were finite and all numbers small. This holds it back."""
    if term.is_Relational or isinstance(term, OPAQUE):
        return verbatim(term, parts)
    if not isinstance(term, Expr):
        return term.func(*parts)
    for part in parts:
        confirm_signs(part)
    if term.is_Pow and all(part.is_number for part in parts):
        refuse_huge_constants(verbatim(term, parts))
    if term.is_Mul:
        wild = [f for part in parts for f in Mul.make_args(part) if involves_infinity(f)]
        if len(wild) > 1:
            raise Unjustified(f"{text(wild[0])} and {text(wild[1])} may both be infinite")
    if isinstance(term, exp) and any(map(may_be_infinite, parts[0].atoms(log))):
        raise Unjustified(f"a logarithm in the exponent {text(parts[0])} may be infinite")
    return simplified(term.func, parts)


def _uncaptured(value: Basic, bound: frozenset[Symbol]) -> Basic:
    if captured := value.free_symbols & bound:
        raise Unjustified(f"{text(value)} may not depend on {min(map(text, captured))} here")
    return value


def _call(function: Lambda, arguments: list[Basic]) -> Basic:
    parameters = function.variables
    if len(parameters) != len(arguments) or any(
        (isinstance(parameter, Sorted) or isinstance(argument, Sorted)) and parameter != argument
        for parameter, argument in zip(parameters, arguments, strict=False)
    ):
        raise Unjustified(f"{text(function)} is no function of {', '.join(map(text, arguments))}")
    changed = {p: a for p, a in zip(parameters, arguments, strict=True) if p != a}
    return substitute(function.expr, changed)


def fresh(variable: Symbol) -> Symbol:
    """A variable of the same kind, about which nothing else is known."""
    if isinstance(variable, Sorted):
        return type(variable)(f"{variable.name}′{next(_serial)}")
    return Dummy(variable.name, **variable.assumptions0)
