"""Intervals of floats hold what Arb finds, whatever cancels, overflows or jumps on the way."""

import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import Undefined, ball, number, order
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.claims import Claim
from pacmargin.kernel.primitives import FUNCTIONS, RELATIONS
from pacmargin.kernel.terms import as_term, call, substitute, variable
from pacmargin.numerics.floats.intervals import Interval, enclosed, nearest
from pacmargin.runtime.errors import UndecidedError
from pacmargin.simulate.experiments import tallied
from pacmargin.simulate.scenarios import Scenario
from pacmargin.syntax.definitions import DEFINITIONS, apply, parameters
from pacmargin.theory import D, S, error
from pacmargin.theory.conversion import to_term
from pacmargin.theory.reading.claims import read_claim

X, Y = variable("x"), variable("y")
SLOW = {"cone_loss", "truncated_loss", "xi", "clopper_pearson"}
NAMES = sorted({name for name, x in FUNCTIONS.items() if x.enclose}.union(DEFINITIONS) - SLOW)
CONSTANTS = [0, 1, -1, 2, 3, -2, -3, Fraction(1, 2), Fraction(1, 3), Fraction(-1, 10), 10**20]
VALUES = [0, 1, -1, 0.5, 0.3, 0.1, 2, -2.5, 1 - 1e-12, 1 + 1e-9, 1e-9, 1e-20, 1e-200, 40, -800, 800]


def random_term(rng, depth):
    if not depth:
        return rng.choice([X, X, Y, Y, as_term(rng.choice(CONSTANTS))])
    parts = [random_term(rng, rng.randrange(depth)) for _ in range(2)]
    kind = rng.choice(["add", "add", "mul", "power", "root", "min", "max", "if", "call", "call"])
    if kind == "call":
        name = rng.choice(NAMES)
        return apply(name, *parts[: len(parameters(name))])
    if kind == "root":
        return parts[0] ** as_term(rng.choice(CONSTANTS[:-1]))
    if kind == "if":
        return call("if", random_condition(rng, depth - 1), *parts)
    return call(kind, *parts)


def random_condition(rng, depth):
    kind = rng.choice([*RELATIONS, "integer", *(["and", "or", "implies", "not"] if depth else [])])
    part = random_term if kind in (*RELATIONS, "integer") else random_condition
    count = 1 if kind in ("integer", "not") else 2
    return call(kind, *(part(rng, max(depth - 1, 0)) for _ in range(count)))


def in_arb(term, point):
    """None where it finds no value."""
    with working_precision(256):
        try:
            return compiled(term)({name: number(x) for name, x in point.items()})
        except (Undefined, UndecidedError):
            return None


def holds_the_truth(term, boxes, point):
    found = enclosed(term, {name: Interval(*np.array(x, float)) for name, x in boxes.items()})
    if (true := in_arb(term, point)) is None:
        return None
    if found.is_empty:
        return False
    low, true, high = (number(x) for x in (float(found.low), true, float(found.high)))
    with working_precision(256):
        return order(low, true) != 1 and order(true, high) != 1


@pytest.mark.parametrize("seed", range(4))
def test_random_terms(seed):
    rng, checked = random.Random(seed), 0
    for _ in range(250):
        term = rng.choice([random_term, random_term, random_condition])(rng, 3)
        for _ in range(6):
            point = {name: rng.choice(VALUES) for name in "xy"}
            boxes = {
                name: sorted([x, rng.choice([x, x, x * (1 + 1e-9), rng.choice(VALUES)])])
                for name, x in point.items()
            }
            answer = holds_the_truth(term, boxes, point)
            assert answer is not False, (term, boxes, point)
            checked += answer is True
    assert checked > 900


@pytest.mark.parametrize("name", NAMES)
def test_each_function_inside_a_wide_interval(name):
    term, rng = apply(name, *(X, Y)[: len(parameters(name))]), random.Random(0)
    for _ in range(60):
        triples = {x: sorted(rng.choices(VALUES, k=3)) for x in "xy"}
        point = {x: rng.choice(triple) for x, triple in triples.items()}
        boxes = {x: triple[::2] for x, triple in triples.items()}
        assert holds_the_truth(term, boxes, point) is not False, (boxes, point)


@pytest.mark.parametrize("n", [1, 20, 1000, 10**5, 10**8])
def test_the_binomial_functions(n):
    assert holds_the_truth(call("xi", X), {"x": [n, n]}, {"x": n})
    for errors in {0, 1, n // 10**5, min(n // 3, 3000), n}:
        for delta in (1e-9, 0.05, 0.9):
            point = {"x": errors / n, "y": delta}
            boxes = {name: [x, x] for name, x in point.items()}
            assert holds_the_truth(call("clopper_pearson", X, n, Y), boxes, point)


def test_the_judge_counts_the_failures_that_arb_finds():
    """On one coin, a sample is a count of errors, so the rate of failures is known."""
    rng, meanings = random.Random(0), {X: to_term(error(S)), Y: to_term(error(D))}
    scenario, decided = Scenario("atoms:noise=0.3", "fixed", n=4, d=1), 0
    for _ in range(150):
        term = random_condition(rng, 2)
        if X not in term.free:
            continue
        claim = Claim((), substitute(term, meanings), as_term(Fraction(1, 20)))
        experiment = scenario.experiment(read_claim("random", claim))
        found = tallied(experiment, 10**12, np.random.default_rng(0))
        points = [{"x": Fraction(k, 4), "y": Fraction(3, 10)} for k in range(5)]
        chances = stats.binom.pmf(range(5), 4, 0.3)
        failing = chances @ [in_arb(term, point) is False for point in points]
        violations = found.counts[found.shares > 1].sum()
        assert violations / 1e12 - 1e-4 < failing < (violations + found.undecided) / 1e12 + 1e-4
        decided += not found.undecided
    assert decided > 90


def test_a_term_without_cancellation_is_narrow_and_an_undefined_one_empty():
    x = np.array([-1.0, 0, 1e-20, 0.25])
    found = enclosed(call("log", 1 - call("exp", -X)) / X, {"x": Interval(x, x)})
    assert found.is_empty.tolist() == [True, True, False, False]
    assert not found.is_wider(1e-12).any()


@pytest.mark.parametrize("mu", [0, 0.3, 31.6, 1e5 + 0.1])
@pytest.mark.parametrize("margin", [-0.3, 1e-5, 0.2])
@pytest.mark.parametrize("name", ["cone_loss", "truncated_loss"])
def test_a_gibbs_loss_is_enclosed_narrowly(name, margin, mu):
    rest = (Fraction(1, 5), 5) if name == "cone_loss" else (0,)
    term = call(name, variable("x"), variable("y"), *rest)
    low, high = enclosed(term, {"x": nearest(mu), "y": nearest(margin)})
    with working_precision(64):
        exact = compiled(term)({"x": number(Fraction(str(mu))), "y": number(Fraction(str(margin)))})
    assert low <= float(ball(exact)) <= high < low + 1e-4
