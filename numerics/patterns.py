"""Shapes in an expression that both compilers evaluate in a way that cannot cancel."""

from sympy import Add, Expr, Function, Mul, exp

from pacmargin.theory.functions import Phi, Phibar


class expm1(Function):
    """e^x − 1."""


def plus_one(expression: Expr) -> Expr | None:
    """x, if the expression is 1 + x."""
    if not expression.is_Add or 1 not in expression.args:
        return None
    terms = list(expression.args)
    terms.remove(1)
    return Add(*terms, evaluate=False)


def steadied(expression: Expr) -> Expr:
    """The expression, but without the subtraction if it is ±(1 − f) for f among Φ, Φ̄ and exp."""
    if not expression.is_Add or len(expression.args) != 2:
        return expression
    for one, term in (expression.args, expression.args[::-1]):
        if one == 1 and term.is_Mul and len(term.args) == 2 and term.args[0] == -1:
            term = term.args[1]
        elif one != -1:
            continue
        if isinstance(term, exp):
            return Mul(-one, expm1(*term.args, evaluate=False), evaluate=False)
        if isinstance(term, Phi | Phibar):
            tail = (Phibar if isinstance(term, Phi) else Phi)(*term.args, evaluate=False)
            return tail if one == 1 else Mul(one, tail, evaluate=False)
    return expression
