"""The functions that are defined from the kernel's primitives, and so add no trust.

One record here makes a function known to the parser, to `prove`, `verify` and `enclose`, and to
`lambdify`. In statements it is the SymPy function of the same name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from pacmargin.kernel.balls import functions as balls
from pacmargin.kernel.balls.numbers import ball
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import NONNEGATIVE, SHARE, Sort
from pacmargin.kernel.terms import Operand, Term, as_term, call, variable


@dataclass(frozen=True)
class Definition:
    """`meaning` is a lambda, and all that a verdict knows of the function.

    Where evaluating it would cancel, `floats` names a routine for arrays, as "module.function",
    and `proven` is one for balls.
    """

    name: str
    meaning: Term
    floats: str | None = None
    proven: Callable[..., Any] | None = None

    def __call__(self, *arguments: Operand) -> Term:
        return Term("defined", (self.meaning, *map(as_term, arguments)), self.name)


DEFINITIONS: dict[str, Definition] = {}


def define(name: str, *parameters_and_value: Term, **routines: Any) -> Definition:
    DEFINITIONS[name] = Definition(name, call("lambda", *parameters_and_value), **routines)
    return DEFINITIONS[name]


def apply(name: str, *arguments: Operand) -> Term:
    """A defined function or a primitive, by name."""
    return DEFINITIONS[name](*arguments) if name in DEFINITIONS else call(name, *arguments)


def parameters(name: str) -> dict[str, Sort]:
    """The name and range of each argument of a function."""
    if name in FUNCTIONS:
        return dict(FUNCTIONS[name].parameters)
    return dict(x.label for x in DEFINITIONS[name].meaning.args[:-1])


x, p, q, c = variable("x"), variable("p"), variable("q", SHARE), variable("c", NONNEGATIVE)
size = variable("x", NONNEGATIVE)

define("ceiling", x, -call("floor", -x))
define("Phi", x, call("Phibar", -x))
erfc = define(
    "erfc",
    x,
    2 * call("Phibar", x * call("sqrt", 2)),
    floats="scipy.special.erfc",
    proven=balls.erfc,
)
define(
    "erf",
    x,
    1 - erfc(x),
    floats="scipy.special.erf",
    proven=lambda x: fmpq(1 if x > 0 else -1) if type(x) is float else ball(x).erf(),
)
define("log_plus", size, call("log", call("max", size, 1)))
define("kl_plus", q, p, call("kl", q, call("max", q, p)))
define(
    "kl_inv_lower",
    q,
    c,
    1 - call("kl_inv", 1 - q, c),
    floats="pacmargin.numerics.bernoulli.kl_inv_lower",
    proven=balls.kl_inv_lower,
)
define("cosh", x, (call("exp", x) + call("exp", -x)) / 2)
