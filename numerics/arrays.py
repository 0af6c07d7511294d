"""Compiles an expression or a condition to a function of float64 arrays.

Here, and only here, NaN stands for "undefined", so that a search can run over a grid that leaves
the domain. A condition's value is 1.0, 0.0 or NaN.
"""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy
from scipy import special
from sympy import Basic, Expr

from pacmargin.numerics import array_kernels, bernoulli
from pacmargin.numerics.patterns import expm1, plus_one, steadied
from pacmargin.runtime.errors import InputError
from pacmargin.theory import functions

Node = Callable[[Mapping[str, Any]], Any]

_ELEMENTWISE: dict[type, Callable[..., Any]] = {
    sympy.exp: np.exp,
    expm1: np.expm1,
    sympy.Abs: np.abs,
    sympy.erf: special.erf,
    sympy.erfc: special.erfc,
    sympy.floor: np.floor,
    sympy.ceiling: np.ceil,
    functions.Phi: special.ndtr,
    functions.Phibar: lambda x: special.ndtr(-x),
    functions.indicator: lambda truth: truth,
    functions.integer: lambda x: np.where(np.isnan(x), np.nan, x % 1 == 0),
    sympy.Not: lambda truth: 1 - truth,
    sympy.Implies: lambda premise, conclusion: _either(1 - premise, conclusion),
}
_FOLDS: dict[type, Callable[[Any, Any], Any]] = {
    sympy.Add: operator.add,
    sympy.Min: np.minimum,
    sympy.Max: np.maximum,
    sympy.And: lambda a, b: 1 - _either(1 - a, 1 - b),
    sympy.Or: lambda a, b: _either(a, b),
}
_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_KERNELS: dict[type, Callable[..., Any]] = {
    functions.kl: bernoulli.kl,
    functions.kl_inv: bernoulli.kl_inv,
    functions.kl_inv_lower: bernoulli.kl_inv_lower,
    functions.kl_plus: array_kernels.kl_plus,
    functions.log_plus: array_kernels.log_plus,
    functions.xi: array_kernels.xi,
    functions.clopper_pearson: array_kernels.clopper_pearson,
    functions.cone_loss: array_kernels.cone_loss,
    functions.truncated_loss: array_kernels.truncated_loss,
}


@lru_cache(maxsize=512)
def array_function(tree: Basic) -> Callable[..., Any]:
    """A function of the tree's symbols, by keyword, that broadcasts. It ignores other keywords."""
    node = _compile(tree)
    names = [symbol.name for symbol in tree.free_symbols]

    def function(**values: Any) -> Any:
        with np.errstate(all="ignore"):
            return node({name: np.asarray(values[name], dtype=np.float64) for name in names})

    return function


def _compile(tree: Basic) -> Node:
    if tree.is_Symbol:
        return operator.itemgetter(tree.name)
    if tree.is_Number or tree.is_NumberSymbol or tree in (sympy.true, sympy.false):
        constant = np.float64(float(tree) if isinstance(tree, Expr) else bool(tree))
        return lambda values: constant
    tree = steadied(tree)
    if tree.is_Mul:
        return _product(tree)
    if tree.is_Pow:
        return (
            _apply(np.sqrt, [tree.base]) if tree.exp is sympy.S.Half else _apply(_power, tree.args)
        )
    if isinstance(tree, sympy.log) and len(tree.args) == 1:
        return _logarithm(tree.args[0])
    if tree.is_Relational:
        compare = _RELATIONS[tree.rel_op]
        return _apply(
            lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b)), tree.args
        )
    if isinstance(tree, sympy.Piecewise):
        return _apply(_first_case, [part for case in tree.args for part in case.args])
    if tree.func in _FOLDS:
        fold = _FOLDS[tree.func]
        return _apply(lambda *parts: reduce(fold, parts), tree.args)
    if tree.func in _ELEMENTWISE:
        return _apply(_ELEMENTWISE[tree.func], tree.args)
    if tree.func in _KERNELS:
        return _apply(_inside_domain(tree.func), tree.args)
    raise InputError(f"{tree.func.__name__} has no numerical value")


def _apply(function: Callable[..., Any], arguments: Any) -> Node:
    nodes = [_compile(argument) for argument in arguments]
    return lambda values: function(*[node(values) for node in nodes])


def _either(a: Any, b: Any) -> Any:
    return np.where((a == 1) | (b == 1), 1.0, a + b)


def _first_case(*parts: Any) -> Any:
    result: Any = np.nan
    for value, truth in zip(parts[-2::-2], parts[::-2], strict=True):
        result = np.where(truth == 0, result, value * truth)
    return result


def _nonzero(x: Any) -> Any:
    return x if x.all() else np.where(x == 0, np.nan, x)


def _product(tree: Expr) -> Node:
    divides = [factor.is_Pow and factor.exp == -1 for factor in tree.args]

    def multiply(*factors: Any) -> Any:
        result = np.float64(1)
        for factor, below in zip(factors, divides, strict=True):
            result = result / _nonzero(factor) if below else result * factor
        return result

    operands = zip(tree.args, divides, strict=True)
    return _apply(multiply, [factor.base if below else factor for factor, below in operands])


def _power(base: Any, exponent: Any) -> Any:
    if exponent.ndim == 0 and 0 < exponent < math.inf:
        return base**exponent
    undefined = np.isnan(base) | np.isnan(exponent) | ((base == 0) & (exponent < 0))
    undefined |= np.isinf(exponent) & ((base == 1) | (base < 0))
    return np.where(undefined, np.nan, base**exponent)


def _logarithm(argument: Expr) -> Node:
    """ln of the argument, even where the argument itself would underflow, overflow or round."""
    argument = steadied(argument)
    if isinstance(argument, functions.Phi | functions.Phibar):
        sign = 1 if isinstance(argument, functions.Phi) else -1
        return _apply(lambda x: special.log_ndtr(sign * x), argument.args)
    if isinstance(argument, sympy.exp):
        return _compile(argument.args[0])
    if argument.is_Rational and argument > 0:
        return _compile(sympy.log(argument, evaluate=False).evalf(20))
    if (rest := plus_one(argument)) is not None:
        return _apply(lambda x: np.log1p(np.where(x > -1, x, np.nan)), [rest])
    if argument.is_Pow and argument.exp == -1:
        inverse = _logarithm(argument.base)
        return lambda values: -inverse(values)
    plain = _apply(lambda x: np.log(_nonzero(x)), [argument])
    if not (argument.is_Mul or argument.is_Pow):
        return plain

    def logarithm(values: Mapping[str, Any]) -> Any:
        direct = plain(values)
        trusted = np.abs(direct) < 700
        if trusted.all():
            return direct
        if argument.is_Pow:
            parts = _logarithm(argument.base)(values) * _compile(argument.exp)(values)
        else:
            parts = sum(_logarithm(factor)(values) for factor in argument.args)
        return np.where(trusted | np.isnan(parts), direct, parts)

    return logarithm


def _inside_domain(function: type[functions.RealFunction]) -> Callable[..., Any]:
    def guarded(*arguments: Any) -> Any:
        inside: Any = True
        for x, parameter in zip(arguments, function.parameters, strict=True):
            above = x > parameter.low if parameter.positive else x >= parameter.low
            inside = inside & above & (x <= parameter.high)
            if parameter.whole:
                inside = inside & (x % 1 == 0)
        result = np.full(np.shape(inside), np.nan)
        result[inside] = _KERNELS[function](*(x[inside] for x in np.broadcast_arrays(*arguments)))
        return result[()]

    return guarded
