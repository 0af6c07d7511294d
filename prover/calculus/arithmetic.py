"""Decides with z3 whether a formula follows from others by polynomial arithmetic."""

from collections.abc import Sequence
from functools import lru_cache

import z3
from sympy import Basic

from pacmargin.prover.calculus.encoding import Encoding

_PRODUCTS = "(define-fun times ((a Real) (b Real)) Real (* a b))"
_ANY_FUNCTION = "(declare-fun times (Real Real) Real)"

# Long steps often need nothing of products, and z3 is surest when it is told nothing of them.
# Effort is counted in z3's own steps, so that a verdict does not depend on the machine's speed.
_ATTEMPTS = (
    (_PRODUCTS, "smt", 30_000),
    (_ANY_FUNCTION, "smt", 300_000),
    (_PRODUCTS, "(then simplify propagate-values solve-eqs elim-term-ite qfnra-nlsat)", 300_000),
    (_PRODUCTS, "smt", 600_000),
    (_PRODUCTS, "qfnra-nlsat", 2_000_000),
)
_QUICK_ATTEMPTS = 2
# Some of z3's work is not counted. No attempt that the catalogue needs takes a twentieth of this.
_MILLISECONDS = 5000


def follows(goal: Basic, premises: Sequence[Basic], *, quickly: bool = False) -> bool:
    """True only if `goal` is certain wherever all of the premises hold."""
    encoding = Encoding()
    encoding.assume(f"(not {encoding.formula(goal)})")
    for premise in premises:
        encoding.assume(encoding.formula(premise))
    return _is_unsatisfiable(
        "\n".join(encoding.lines), _QUICK_ATTEMPTS if quickly else len(_ATTEMPTS)
    )


@lru_cache(maxsize=4096)
def _is_unsatisfiable(problem: str, attempts: int) -> bool:
    for times, tactic, effort in _ATTEMPTS[:attempts]:
        context = z3.Context()
        limits = f"(set-option :rlimit {effort})"
        script = f"{limits}{times}\n{problem}\n(check-sat-using (try-for {tactic} {_MILLISECONDS}))"
        answer = z3.Z3_eval_smtlib2_string(context.ref(), script).strip()
        if answer == "unsat" or (answer == "sat" and times == _PRODUCTS):
            return bool(answer == "unsat")
    return False
