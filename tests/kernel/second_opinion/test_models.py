"""The interpreter itself, on terms whose meaning is worked out here from the kernel's comments."""

import ast
from fractions import Fraction
from pathlib import Path

import pytest

from pacmargin.kernel.claims import D, S
from pacmargin.kernel.terms import FALSE, INFINITY, TRUE, call, forall, mean, number

from .grammar import exp, f, log, sqrt, x, z
from .models import HALF, INF, CannotTell, Model, Undefined, World

ZERO = number(0)
NONSENSE = 1 / ZERO > 0


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (0 * INFINITY, 0),
        (INFINITY - INFINITY, Undefined),
        (0 * (1 / ZERO), Undefined),
        (ZERO**0, 1),
        (number(-2) ** -3, Fraction(-1, 8)),
        (number(-8) ** Fraction(1, 3), Undefined),
        (number(Fraction(4, 9)) ** Fraction(3, 2), Fraction(8, 27)),
        (exp(-INFINITY), 0),
        (log(INFINITY), INF),
        (log(0), Undefined),
        (call("max", INFINITY, 0), Undefined),
        (call("kl", HALF, 1), INF),
        (call("kl", 1, 1), 0),
        (call("xi", 2), Fraction(5, 2)),
        (call("rgamma", 4), Fraction(1, 6)),
        (call("and", FALSE, NONSENSE), False),
        (call("and", NONSENSE, FALSE), Undefined),
        (call("or", TRUE, NONSENSE), True),
        (call("if", TRUE, 1, log(0)), 1),
        (sqrt(2) < Fraction(1414213562373095049, 10**18), True),
        (exp(log(2)).equals(2), CannotTell),
        (forall(x, x**2 > 0), False),
        (forall(x, x**2 >= 0), CannotTell),
        (forall(x, 1 / x > 0), Undefined),
        (forall(z, f(z) <= 1), True),
        (mean(D, z, -INFINITY), Undefined),
        (mean(call("samples", D, 3), S, mean(S, z, f(z))).equals(mean(D, z, f(z))), True),
        (call("abs", mean(call("normal", 1, 2), x, x**2) - 5) < Fraction(1, 50), True),
        (mean(call("above", 1), x, 1 / x), INF),
        (call("tends", call("lambda", x, x / (2 * x + 1)), 1), False),
    ],
)
def test_the_meaning_of_a_term(term, expected):
    try:
        found = Model(World("any")).value(term)
    except (Undefined, CannotTell) as error:
        found = type(error)
    assert found == expected


@pytest.mark.parametrize("name", ["reals", "laws", "models"])
def test_it_shares_no_code_with_the_kernel(name):
    tree = ast.parse(Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert not any(word in ast.unparse(node) for node in imports for word in ("pacmargin", "flint"))
