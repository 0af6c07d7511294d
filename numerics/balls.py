"""Compiles an expression or a condition to a function of proven numbers (see `numbers`).

Rational arithmetic stays exact, so ties and domain edges are decided. Outside the domain a
function raises `Undefined`; where the working precision cannot tell, it raises `Imprecise`.
"""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from typing import Any

import sympy
from flint import arb
from sympy import Basic, Expr

from pacmargin.numerics import arithmetic, ball_kernels, binomial, quadrature
from pacmargin.numerics.arithmetic import require
from pacmargin.numerics.numbers import ONE, ZERO, Imprecise, Number, Undefined, number, order, tidy
from pacmargin.numerics.patterns import expm1, plus_one, steadied
from pacmargin.runtime.errors import InputError
from pacmargin.theory import functions
from pacmargin.theory.numbers import exact_number

Node = Callable[[Mapping[str, Number]], Any]

_FOLDS: dict[type, Callable[[Number, Number], Number]] = {
    sympy.Add: arithmetic.add,
    sympy.Mul: arithmetic.multiply,
    sympy.Min: arithmetic.minimum,
    sympy.Max: arithmetic.maximum,
}
_FUNCTIONS: dict[type, Callable[..., Number]] = {
    sympy.Pow: arithmetic.power,
    sympy.Abs: abs,
    sympy.floor: arithmetic.floor,
    sympy.ceiling: lambda x: -arithmetic.floor(-x),
    sympy.exp: ball_kernels.exp,
    expm1: ball_kernels.expm1,
    sympy.erf: ball_kernels.erf,
    sympy.erfc: ball_kernels.erfc,
    functions.Phi: ball_kernels.Phi,
    functions.Phibar: ball_kernels.Phibar,
    functions.indicator: lambda truth: arb(0.5, 0.5) if truth is None else ONE if truth else ZERO,
    functions.kl: ball_kernels.kl,
    functions.kl_plus: ball_kernels.kl_plus,
    functions.kl_inv: ball_kernels.kl_inv,
    functions.kl_inv_lower: ball_kernels.kl_inv_lower,
    functions.log_plus: ball_kernels.log_plus,
    functions.xi: binomial.xi,
    functions.clopper_pearson: binomial.clopper_pearson,
    functions.cone_loss: quadrature.cone_loss,
    functions.truncated_loss: quadrature.truncated_loss,
}
_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


def ball_function(expression: Expr) -> Callable[..., arb]:
    """A function of the expression's symbols, by keyword, to call inside `working_precision`.

    It takes ints, fractions, balls and floats (at their exact binary value), and ignores other
    keywords. Its ball contains the true value, and is not finite if that is infinite.
    """
    node = compile_exact(expression)
    return lambda **values: arb(node({name: number(x) for name, x in values.items()}))


@lru_cache(maxsize=4096)
def compile_exact(tree: Basic) -> Node:
    """A function of a mapping from names to numbers. A condition gives True, False or None."""
    if tree.is_Symbol:
        return operator.itemgetter(tree.name)
    if tree.is_Number:
        constant = float(tree) if tree.is_infinite else number(exact_number(tree, "number"))
        return lambda values: constant
    if tree is sympy.pi or tree is sympy.E:
        return lambda values: arb.pi() if tree is sympy.pi else arb.const_e()
    tree = steadied(tree)
    if isinstance(tree, sympy.log) and len(tree.args) == 1:
        return _logarithm(tree.args[0])
    if isinstance(tree, sympy.Piecewise):
        return partial(_first_case, [tuple(map(compile_exact, case.args)) for case in tree.args])
    if tree.func in _FOLDS:
        fold, nodes = _FOLDS[tree.func], [compile_exact(part) for part in tree.args]
        return lambda values: reduce(fold, [node(values) for node in nodes])
    if getattr(tree, "parameters", None) and tree.func in _FUNCTIONS:
        return _apply(_inside_domain(tree), tree.args)
    if tree.func in _FUNCTIONS:
        return _apply(_FUNCTIONS[tree.func], tree.args)
    return _condition(tree)


def _apply(function: Callable[..., Number], arguments: Any) -> Node:
    nodes = [compile_exact(argument) for argument in arguments]
    return lambda values: tidy(function(*[node(values) for node in nodes]))


def _logarithm(argument: Expr) -> Node:
    argument = steadied(argument)
    if isinstance(argument, functions.Phi):
        return _apply(lambda x: ball_kernels.log_Phibar(-x), argument.args)
    if isinstance(argument, functions.Phibar):
        return _apply(ball_kernels.log_Phibar, argument.args)
    rest = plus_one(argument)

    def logarithm(x: Number) -> Number:
        whole = x if rest is None else arithmetic.add(ONE, x)
        if not whole > 0:
            require(False if whole <= 0 else None, "log's argument", whole, "a number > 0")
        return ball_kernels.log(x) if rest is None else ball_kernels.log1p(x)

    return _apply(logarithm, [argument if rest is None else rest])


def _inside_domain(call: functions.RealFunction) -> Callable[..., Number]:
    kernel = _FUNCTIONS[call.func]
    checks = []
    for index, parameter in enumerate(call.parameters):
        low, high = (None if math.isinf(end) else int(end) for end in parameter[1:3])
        # A probability may be too close to 0 or 1 for any ball to show that it is inside.
        trusted = getattr(call.args[index], "is_probability", False) and parameter.low <= 0
        if (low, high) != (None, None) and (parameter.positive or not trusted):
            checks.append((index, parameter, low, high))

    def guarded(*arguments: Number) -> Number:
        for index, parameter, low, high in checks:
            x = arguments[index]
            truths = [
                low is None or _holds(order(x, low), ">" if parameter.positive else ">="),
                high is None or _holds(order(x, high), "<="),
                not parameter.whole or arithmetic.is_integer(x),
            ]
            if not all(truths):
                name = f"{call.func.__name__}'s {parameter.name}"
                require(False if False in truths else None, name, x, parameter.allowed())
        return kernel(*arguments)

    return guarded


def _holds(side: int | None, relation: str) -> bool | None:
    return None if side is None else side in _SIGNS[relation]


def _compare(relation: str, same: bool, a: Number, b: Number) -> bool | None:
    return _holds(0 if same else order(a, b), relation)


def _condition(tree: Basic) -> Node:
    if tree is sympy.true or tree is sympy.false:
        return lambda values: bool(tree)
    if tree.is_Relational:
        return _apply(partial(_compare, tree.rel_op, tree.lhs == tree.rhs), tree.args)
    if isinstance(tree, functions.integer):
        return _apply(arithmetic.is_integer, tree.args)
    if isinstance(tree, sympy.Not):
        return _apply(_negation, tree.args)
    if isinstance(tree, sympy.Implies):
        premise, conclusion = tree.args
        return partial(_any_is, True, [_apply(_negation, [premise]), compile_exact(conclusion)])
    if isinstance(tree, sympy.And | sympy.Or):
        return partial(_any_is, isinstance(tree, sympy.Or), list(map(compile_exact, tree.args)))
    raise InputError(f"{tree.func.__name__} has no numerical value")


def _negation(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _any_is(decisive: bool, nodes: list[Node], values: Mapping[str, Number]) -> bool | None:
    """Or, if `decisive` is True, and else And. One decisive part outweighs an undefined one."""
    unknown = False
    errors: list[Exception] = []
    for node in nodes:
        try:
            truth = node(values)
        except (Undefined, Imprecise) as error:
            errors.append(error)
            continue
        if truth is decisive:
            return bool(decisive)
        unknown = unknown or truth is None
    if errors:
        raise Imprecise(str(errors[0])) if unknown else errors[0]
    return None if unknown else not decisive


def _first_case(cases: list[tuple[Node, ...]], values: Mapping[str, Number]) -> Number:
    for value, condition in cases:
        truth = condition(values)
        if truth is None:
            raise Imprecise("the point may be on the border between two cases")
        if truth:
            return value(values)
    raise Undefined("no case of the definition applies")
