from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, Symbol

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.grammar import read_condition
from pacmargin.syntax.numbers import exact_number
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.functions import Phibar, integer, kl
from pacmargin.theory.texts import (
    asked,
    assumed_conditions,
    parse_expression,
)


def parse_condition(text):
    return to_sympy(read_condition(text))


x, y, m, gamma, lam, xi = sympy.symbols("x y m gamma lambda xi", real=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/(m*gamma**2)", 1 / (m * gamma**2)),
        ("1+x^2", 1 + x**2),
        ("-x^2", -(x**2)),
        ("2^3^2", 512),
        ("2**-x", 2**-x),
        ("1e-400", Rational(1, 10**400)),
        ("0.1 + 10_000", Rational(100_001, 10)),
        ("lambda*xi", lam * xi),
        ("x/2/3 - y - 1", x / 6 - y - 1),
        ("x/2*3/4", 3 * x / 8),
        ("ln(x) − pi·E", sympy.log(x) - sympy.pi * sympy.E),
        (" max(x, y,\n 1)", sympy.Max(x, y, 1)),
        ("kl(x, Phibar(y))", kl(x, Phibar(y))),
    ],
)
def test_text_means_what_a_mathematician_reads(text, expected):
    assert parse_expression(text).doit() == expected


@pytest.mark.parametrize("text", ["x/x", "exp(log(x))", "0*log(x)", "sqrt(x)**2", "1/(1/x)"])
def test_the_typed_domain_is_kept(text):
    tree = parse_expression(text)
    assert tree != tree.doit()
    assert parse_expression(tree) == tree


def test_conditions():
    chain = parse_condition("0 < x <= y and integer(m)")
    assert chain.args == (sympy.Lt(0, x), x <= y, integer(m))
    assert parse_condition("x = x") == sympy.Eq(x, x, evaluate=False)
    assert asked(x > 0, chain).where == ["0 < x <= y and integer(m)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('len("abc")', "character"),
        ("__import__(os)", "unknown function"),
        ("x.real", "character"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("1/2x", "two readings"),
        ("", "cannot read"),
        ("log", "is a function"),
        ("log(x, 2, 3)", "takes 1"),
        ("log(*x)", "out of place"),
        ("x < 1", "not a relation"),
        ("9**9**9**9", "limit"),
        ("((10**9999)**9999)**9999", "limit"),
        ("exp(exp(exp(100)))", "limit"),
        ("1e999999999999", "limit"),
        ("1e99999+" * 400 + "x", "500,000 digits"),
        ("x+" * 3000 + "x", "limit"),
        ("(" * 500 + "x" + ")" * 500, "limit"),
        ("-" * 3000 + "x", "limit"),
        ("exp(" * 60 + "x" + ")" * 60, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text)


def test_sympy_input_gets_plain_symbols_exact_numbers_and_its_assumptions():
    positive = Symbol("x", positive=True, integer=True)
    assert parse_expression(0.1 * positive).doit() == x / 10
    assert assumed_conditions(positive + Symbol("y")) == [integer(x), x > 0]
    with pytest.raises(InputError, match="two different symbols"):
        parse_expression(positive - x)
    with pytest.raises(InputError, match="may assume only"):
        assumed_conditions(Symbol("n", even=True))
    for tree in (sympy.zeta(x), sympy.oo, sympy.I * x):
        with pytest.raises(InputError):
            parse_expression(tree)


@pytest.mark.parametrize(
    "value",
    [0.05, "0.05", " 1/20", "5e-2", Decimal("0.05"), Rational(1, 20), np.float32(0.05)],
)
def test_exact_number(value):
    assert exact_number(value, "delta") == Fraction(1, 20)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "1/0", "x", None, True, 1j, [1]])
def test_exact_number_names_the_bad_argument(value):
    with pytest.raises(InputError, match="delta is"):
        exact_number(value, "delta")


PIECES = [*"()+-*/^,<=>. x09'[:", "**", "log(", "min(", "kl(", "lambda", "and", "1e9", "exit("]


@settings(max_examples=400)
@given(st.one_of(st.text(max_size=12), st.lists(st.sampled_from(PIECES), max_size=9).map("".join)))
def test_any_text_gives_a_tree_or_our_error(text):
    for parse in (parse_expression, parse_condition):
        try:
            tree = parse(text)
        except InputError:
            continue
        assert isinstance(tree, sympy.Basic)
