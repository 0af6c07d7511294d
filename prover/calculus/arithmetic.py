"""Decides with z3 whether a formula follows from others by polynomial arithmetic."""

from collections.abc import Sequence
from functools import lru_cache

import z3
from sympy import Basic

from pacmargin.prover.calculus.encoding import Encoding

# Effort is counted in z3's own steps, so that a verdict does not depend on the machine's speed.
_ATTEMPTS = (
    ("smt", 30_000),
    ("(then simplify propagate-values solve-eqs elim-term-ite qfnra-nlsat)", 300_000),
    ("smt", 600_000),
    ("qfnra-nlsat", 800_000),
)
# Some of z3's work is not counted. No attempt that the catalogue needs takes a twentieth of this.
_MILLISECONDS = 5000


def follows(goal: Basic, premises: Sequence[Basic], *, quickly: bool = False) -> bool:
    """True only if `goal` is certain wherever all of the premises hold."""
    encoding = Encoding()
    encoding.assume(f"(not {encoding.formula(goal)})")
    for premise in premises:
        encoding.assume(encoding.formula(premise))
    return _is_unsatisfiable("\n".join(encoding.lines), 1 if quickly else len(_ATTEMPTS))


@lru_cache(maxsize=4096)
def _is_unsatisfiable(problem: str, attempts: int) -> bool:
    for tactic, effort in _ATTEMPTS[:attempts]:
        context = z3.Context()
        limits = f"(set-option :rlimit {effort})"
        script = f"{limits}\n{problem}\n(check-sat-using (try-for {tactic} {_MILLISECONDS}))"
        answer = z3.Z3_eval_smtlib2_string(context.ref(), script).strip()
        if answer in ("sat", "unsat"):
            return bool(answer == "unsat")
    return False
