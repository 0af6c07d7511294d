"""The one bridge to z3, which is trusted when it says that polynomial constraints have no solution.

The value of a function is an unknown. All that z3 is told of it comes from its record in
`primitives`, through `known` and `ordered`, and holds only where that value is defined.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from math import ceil
from typing import Any

from flint import arb, fmpq

from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.errors import OutOfSeconds
from pacmargin.kernel.primitives import FUNCTIONS

MAX_DEGREE = 64
_SYMBOLS = {"==": "=", "!=": "distinct"}
# z3 is not safe across threads, not even in freeing a solver.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )

# Writes a number that has the sign of a term.
SignWriter = Callable[[Any], str]


def known(name: str, value: Any, arguments: Sequence[Any], sign: SignWriter) -> Iterator[str]:
    """What holds of a primitive's value at finite arguments."""
    record = FUNCTIONS[name]
    for clause in record.facts(value, *arguments):
        yield either(compared(sign(term), relation) for term, relation in clause)
    if record.through:
        x, y = record.through
        rise = value * y.denominator - y.numerator
        yield same_sign(sign(rise if record.direction > 0 else -rise), sign(arguments[0] - x))


def ordered(name: str, values: Sequence[Any], arguments: Sequence[Any], sign: SignWriter) -> str:
    """How two values of a strictly monotone primitive compare."""
    gap = arguments[0] - arguments[1]
    return same_sign(sign(values[0] - values[1]), sign(gap * FUNCTIONS[name].direction))


def enclosed(unknown: str, ball: Callable[[], arb]) -> str:
    """Where a constant lies, to a few digits."""
    with working_precision(48):
        x = ball()
        if not (x.is_finite() and 2.0**-300 < abs(x) < 2.0**300):
            return "true"
        return f"(<= {numeral(x.lower().fmpq())} {unknown} {numeral(x.upper().fmpq())})"


def compared(left: str, relation: str, right: str = "0") -> str:
    return f"({_SYMBOLS.get(relation, relation)} {left} {right})"


def same_sign(a: str, b: str) -> str:
    return f"(and (= (> {a} 0) (> {b} 0)) (= (< {a} 0) (< {b} 0)))"


def either(formulas: Iterable[str]) -> str:
    return _joined("or", formulas, "false", "true")


def each(formulas: Iterable[str]) -> str:
    return _joined("and", formulas, "true", "false")


def _joined(word: str, formulas: Iterable[str], neutral: str, decisive: str) -> str:
    parts = [formula for formula in formulas if formula != neutral]
    if decisive in parts or len(parts) < 2:
        return decisive if decisive in parts else parts[0] if parts else neutral
    return f"({word} {' '.join(parts)})"


def numeral(value: fmpq) -> str:
    size = f"(/ {abs(value.p)}.0 {value.q}.0)" if value.q != 1 else f"{abs(value.p)}.0"
    return f"(- {size})" if value < 0 else size


@lru_cache(maxsize=5_000)
def is_unsatisfiable(
    script: str, tactics: tuple[str, ...], effort: int, seconds: float | None, alone: bool = False
) -> bool | None:
    """None if z3 gives up. `effort` counts its own steps, which the machine's speed leaves alone.

    It does not count all of its work, so `seconds` stops it too. That raises OutOfSeconds, which
    is not remembered. Earlier questions can sway its search, unless it is asked `alone`, which is
    slower.
    """
    with _lock:
        import z3  # slow to load, and not needed to evaluate

        solver, make = None, _tactic.__wrapped__ if alone else _tactic
        tactic = make(tactics, z3.Context() if alone else _shared())
        try:
            solver = tactic.solver()
            clock = {"timeout": ceil(1000 * seconds)} if seconds else {}  # it costs a thread
            solver.set(rlimit=effort, ctrl_c=False, model=False, **clock)
            solver.from_string(script)
            start = time.monotonic()
            answer = {"unsat": True, "sat": False}.get(str(solver.check()))
            if answer is None and seconds and time.monotonic() - start > 0.9 * seconds:
                raise OutOfSeconds(f"z3 gave no answer within {seconds:g} s")
            return answer
        finally:
            del solver, tactic


@cache
def _shared() -> Any:
    import z3

    return z3.Context()


@lru_cache(maxsize=16)
def _tactic(names: tuple[str, ...], context: Any) -> Any:
    import z3

    return z3.Then(*names, ctx=context) if len(names) > 1 else z3.Tactic(names[0], context)
