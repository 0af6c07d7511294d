"""A term or a condition as a function of proven numbers, by the kernel's evaluator."""

from collections.abc import Callable
from functools import lru_cache, reduce
from operator import itemgetter

from flint import arb, fmpq

from pacmargin.kernel.balls import arithmetic, functions
from pacmargin.kernel.balls.evaluation import Evaluator, compiled
from pacmargin.kernel.balls.numbers import ONE, Number, number, tidy
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.terms import Term
from pacmargin.numerics.floats.patterns import ROUTINES, accurate
from pacmargin.numerics.programs import Operation, straight_line
from pacmargin.numerics.proven.sequences import over_columns
from pacmargin.syntax.definitions import by_routine

_FOLDS = {
    "add": arithmetic.add,
    "mul": arithmetic.multiply,
    "min": arithmetic.minimum,
    "max": arithmetic.maximum,
}
_ZERO = arb(0)
_ON_BALLS = {"1/2": arb.sqrt, "-1/2": arb.rsqrt, "2": lambda x: x * x, "-1": lambda x: 1 / x}


@lru_cache(maxsize=4096)
def compile_exact(term: Term) -> Evaluator:
    """A function of numbers by name, to call inside `working_precision`.

    A condition gives True, False or None.
    """
    run = straight_line([accurate(term)], _operation, **_FOLDS)
    return lambda values: run(values)[0]


def _special(term: Term) -> Evaluator | None:
    return by_routine(term, ROUTINES, _special) or over_columns(term, _special)


def _operation(term: Term) -> Operation:
    op, args = term.op, term.args
    if op in _FOLDS:
        return reduce(lambda code, _: f"{op}({code}, {{}})", args[1:], "{}"), args
    if op == "power" and args[1].op == "number":
        return _power(number(args[1].label)), args[:1]
    if op not in FUNCTIONS:  # it may not need all of its parts, or may bind a variable in them
        return compiled(term, _special), None
    node = compiled(term, lambda part: itemgetter(args.index(part)) if part in args else None)
    if op == "log":  # a quicker look at its domain
        return lambda x: tidy(functions.log(x)) if x > 0 else node({0: x}), args
    return lambda *operands: node(dict(enumerate(operands))), args


def _power(exponent: fmpq) -> Callable[[Number], Number]:
    """Quotients, squares and roots are so common that it pays to pass over the other cases."""
    divides, is_root = exponent == -1, 2 * abs(exponent) == 1
    on_ball = _ON_BALLS.get(str(exponent))

    def power(base: Number) -> Number:
        if on_ball and type(base) is fmpq and base.p > 0:
            if divides:
                return ONE / base
            if is_root and not (base.p * base.q).is_square():  # it is irrational
                return on_ball(arb(base))
        elif on_ball and type(base) is arb and base.rel_accuracy_bits() > 16 and base > _ZERO:
            return on_ball(base)
        return tidy(arithmetic.power(base, exponent))

    return power
