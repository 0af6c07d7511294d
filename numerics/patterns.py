"""Shapes in an expression that both compilers evaluate in a way that cannot cancel."""

from sympy import Add, Expr, Mul

from pacmargin.theory.functions import Phi, Phibar


def plus_one(expression: Expr) -> Expr | None:
    """x, if the expression is 1 + x."""
    if not expression.is_Add or 1 not in expression.args:
        return None
    terms = list(expression.args)
    terms.remove(1)
    return Add(*terms, evaluate=False)


def negated(expression: Expr | None) -> Expr | None:
    """x, if the expression is −x."""
    if expression is not None and expression.is_Mul and expression.args[0] == -1:
        return Mul(*expression.args[1:], evaluate=False)
    return None


def other_tail(expression: Expr) -> Expr | None:
    """Φ̄(x) for 1 − Φ(x), and Φ(x) for 1 − Φ̄(x)."""
    tail = negated(plus_one(expression))
    if isinstance(tail, Phi | Phibar):
        return (Phibar if isinstance(tail, Phi) else Phi)(*tail.args, evaluate=False)
    return None
