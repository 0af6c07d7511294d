"""What statements and steps accept from users: only terms that every layer reads the same way."""

from sympy import Add, Basic, Lambda, Mul, Pow, Rational, S, Symbol, exp, log, postorder_traversal
from sympy.core.function import Application
from sympy.logic.boolalg import Boolean

from pacmargin.runtime.errors import InputError
from pacmargin.theory.functions import indicator
from pacmargin.theory.numbers import exact_number, refuse_huge_constants
from pacmargin.theory.terms import Apply

MAX_BITS = 10_000
_ASSUMABLE = ("integer", "positive", "nonnegative")


def as_term(value: object, name: str) -> Basic:
    """A SymPy object as it is, and a number exactly."""
    term = S(value) if isinstance(value, Basic | bool) else Rational(exact_number(value, name))
    for part in postorder_traversal(term):
        if fault := _fault(part):
            raise InputError(f"{name}: {fault}")
    return term


def _is_simplified(part: Basic) -> bool:
    if part.is_Pow and part.is_number:
        refuse_huge_constants(part)
    return bool(part.func(*part.args) == part)


def _fault(part: Basic) -> str | None:
    if isinstance(part, Symbol):
        held = {key: True for key in _ASSUMABLE if getattr(part, f"is_{key}")}
        if not part.assumptions0.items() <= Symbol("x", real=True, **held).assumptions0.items():
            return f"{part} may assume only real, integer, positive and nonnegative"
    if part.is_Float:
        return f"{part} is a float; write it exactly, as in Rational('0.05')"
    if part.is_Rational and max(abs(part.p), part.q).bit_length() > MAX_BITS:
        return f"a number is over the limit of {MAX_BITS:,} bits"
    if isinstance(part, log) and len(part.args) > 1:
        return "write a logarithm to another base as log(x)/log(base)"
    if part.is_Pow and part.base is S.Exp1:
        return "write a power of E as exp(x)"
    if isinstance(part, Add | Mul | Pow | exp | log) and not _is_simplified(part):
        return f"{part} is unevaluated, and would change as it is used; call .doit() on it"
    if isinstance(part, Apply) and len(part.args) < 2:
        return "a function variable needs an argument"
    if isinstance(part, Application) and not isinstance(part, Boolean | indicator):
        wrong = [x for x in part.args if isinstance(x, Boolean | Lambda) and not x.is_Symbol]
        if wrong:
            return f"{type(part).__name__} takes numbers, and {wrong[0]} is none"
    return None
