"""Random terms in each notation, and random text."""

import math
import random
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmargin.kernel.sorts import INTEGER
from pacmargin.kernel.terms import Term, call, joined, number, variable
from pacmargin.runtime.errors import InputError
from pacmargin.syntax import parser
from pacmargin.syntax.definitions import apply
from pacmargin.syntax.grammar import read_expression, read_question
from pacmargin.syntax.grammar.vocabulary import KEYWORDS, SYMBOLS
from pacmargin.syntax.parser import functions
from pacmargin.theory.texts import asked

PLAIN, UNICODE, LATEX = range(3)
LEAVES = [
    (variable("x"), "x", "x", "x"),
    (variable("y_1"), "y_1", "y₁", "y_{1}"),
    (variable("p_hat"), "p_hat", "p̂", r"\hat{p}"),
    (variable("q_prime"), "q_prime", "q′", "q'"),
    (variable("lambda"), "lambda", "λ", r"\lambda "),
    (call("pi"), "pi", "π", r"\pi "),
    (number(2), "2", "2", "2"),
    (number(17), "17", "17", "17"),
]
NAMES = {leaf.name for leaf, *_ in LEAVES if leaf.op == "variable"}
# How to build each form, and its templates. An operand of % is bracketed unless it is a leaf.
FORMS = [
    (lambda a, b: a + b, "@0 + %1", "@0 + %1", "@0 + %1"),
    (lambda a, b: a - b, "@0 - %1", "@0 − %1", r"@0 \,-\, %1"),
    (lambda a, b: a * b, "%0*%1", "%0·%1", r"%0 \cdot %1"),
    (lambda a, b: a * b, "%0*%1", "%0(@1)", r"%0\bigl(@1\bigr)"),
    (lambda a, b: a / b, "%0/%1", "%0 ÷ %1", r"\frac{@0}{@1}"),
    (lambda a, b: a**b, "%0**%1", "%0^%1", "%0^{@1}"),
    (lambda a, b: a**-3, "%0**-3", "%0⁻³", "%0^{-3}"),
    (lambda a, b: -a, "-%0", "−%0", "-%0"),
    (lambda a, b: call("sqrt", a), "sqrt(@0)", "√%0", r"\sqrt{@0}"),
    (lambda a, b: call("exp", a), "exp(@0)", "exp(@0)", "e^{@0}"),
    (lambda a, b: call("log", a), "log(@0)", "ln %0", r"\ln %0"),
    (lambda a, b: call("abs", a), "abs(@0)", "|@0|", r"\left|@0\right|"),
    (lambda a, b: call("max", a, b), "max(@0, @1)", "max{@0, @1}", r"\max\{@0, @1\}"),
    (lambda a, b: call("kl", a, b), "kl(@0, @1)", "kl(@0‖@1)", r"\mathrm{kl}(@0\|@1)"),
    (lambda a, b: call("floor", a), "floor(@0)", "⌊@0⌋", r"\lfloor @0\rfloor "),
    (lambda a, b: apply("ceiling", a), "ceil(@0)", "⌈@0⌉", r"\lceil @0\rceil "),
    (lambda a, b: apply("Phi", a), "Phi(@0)", "Φ(@0)", r"\Phi\left(@0\right)"),
    (
        lambda a, b: summed(a, b),
        "sum(k*%0, k, 1, @1)",
        "sum(k·%0, k=1..@1)",
        r"\sum_{k=1}^{@1} k \times %0",
    ),
]


def summed(term, last):
    k = variable("k", INTEGER)
    return call("sum", 1, last, call("lambda", k, k * term))


def combined(form, *operands):
    build, *templates = form
    for i, (_, *texts) in enumerate(operands):
        for notation, written in enumerate(texts):
            is_leaf = any(written == leaf[1 + notation] for leaf in LEAVES)
            fenced = (
                written
                if is_leaf
                else rf"\left({written}\right)"
                if notation == LATEX
                else f"({written})"
            )
            templates[notation] = (
                templates[notation].replace(f"@{i}", written).replace(f"%{i}", fenced)
            )
    return build(*(operand[0] for operand in operands)), *templates


PRINTED = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(combined, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


def normal(term):
    """The same term however its sums and products are bracketed, and with 2/17 as one number."""
    parts = [normal(part) for part in term.args]
    if term.op in ("add", "mul"):
        parts = [x for part in parts for x in (part.args if part.op == term.op else [part])]
    if term.op == "power" and parts[0].op == "number" and parts[1] is number(-1):
        return number(1 / parts[0].label)
    if term.op == "mul":
        scale = math.prod(x.label for x in parts if x.op == "number")
        parts = [number(scale)] * (scale != 1) + [x for x in parts if x.op != "number"]
        return joined("mul", parts or [number(1)])
    return Term(term.op, tuple(parts), term.label)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(PRINTED)
def test_a_term_printed_in_each_notation_is_read_back_unchanged(printed):
    term, *texts = printed
    for notation, written in enumerate(texts):
        try:
            found = read_expression(f"${written}$" if notation == LATEX else written, NAMES)
        except InputError as error:
            if "over the limit" in str(error):  # such as 17**17**17
                return
            raise
        assert normal(found) is normal(term), written


def random_text(generator, pieces, most):
    return "".join(generator.choices(pieces, k=generator.randint(1, most)))


def test_text_that_the_plain_parser_reads_keeps_its_meaning():
    pieces = [*"(())+-*/^ xy2", "x", "**", "log(", "max(", ",", "1.5", "1e-3", "E", "pi", "sin"]
    pieces += ["in", "for", "xy", "e", "<", "<=", "=", "!=", " and ", "integer(", "λ", "O*", "x_1"]
    generator, compared = random.Random(0), 0
    for _ in range(20_000):
        written = random_text(generator, pieces, 9)
        for plainly, anyhow in (
            (parser.expression, lambda x: [read_expression(x, {"e"})]),
            (parser.condition, lambda x: read_question(None, [x], {"e"}).where[0]),
        ):
            try:
                expected = plainly(written)
            except InputError:
                continue
            compared += 1
            assert anyhow(written) == list(expected.args if expected.op == "and" else [expected])
    assert compared > 1_000


PIECES = [*SYMBOLS, *KEYWORDS, *sorted(functions()), *"xyne12 ²₁'_^{}()$", r"\hat", r"\mathbb{N}"]
PIECES += [*"xyn12(){}|,+<" * 12, r"\text{", r"\left", r"\pi", "_{i=1}^n", "1e9", " in ", "N"]


def read_every_way(written):
    for read in (read_expression, lambda x: asked(x, []), lambda x: asked("x > 0", [x])):
        with suppress(InputError):
            read(written)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text(max_size=12))
def test_any_text_gives_a_term_or_our_error(written):
    read_every_way(written)


def test_any_mixture_of_notations_gives_a_term_or_our_error():
    generator = random.Random(0)
    for _ in range(1_000):
        read_every_way(random_text(generator, PIECES, 8))


REPEATED = [*"x|({²!'√-_ $.", "x^", "x,", "x<", "x_", r"\ln ", r"\frac", r"\hat", r"\quad x", "9^"]
REPEATED += ["x<x=>", r"\sum_{i=1}^n", "1e99999 ", r"\sin 2x", "(x)", r"\hat{"]


@pytest.mark.parametrize("piece", REPEATED)
def test_the_longest_text_takes_little_memory(piece):
    read_expression("x")
    tracemalloc.start()
    try:
        with suppress(InputError):
            asked((piece * 4_000)[: 3_990 // len(piece) * len(piece)] + "x > 0", [])
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
