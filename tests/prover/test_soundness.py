"""Seeded properties. Values are recomputed by mpmath from the text, apart from the prover."""

import copy
import random
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import mpmath
import pytest

from pacmargin.kernel.errors import Rejected
from pacmargin.prover.search import engine, find_proof
from pacmargin.prover.search.deciding import decide
from pacmargin.prover.search.plans import Plan
from pacmargin.prover.search.points import survey
from pacmargin.prover.search.slopes import by_slopes
from pacmargin.prover.trees import check_proof, read_claim

mp = mpmath.MPContext()
mp.dps = 100
NAMES = {"log": mp.log, "exp": mp.exp, "sqrt": mp.sqrt, "Phibar": lambda x: mp.ncdf(-x)}
RANGES = ["V > 0", "V >= 0", "0 < V < 1", "0 <= V <= 1", "V >= 1", "V > -1", "V < 0"]
FORMS = ["(A + B)", "(A - B)", "A*B", "A/(B)", "log(A)", "log(1 + A)", "exp(-A)", "sqrt(A)"]
FORMS += ["Phibar(A)", "abs(A)", "max(A, B)", "(A)**2"]


def random_expression(rng, depth, names):
    if depth == 0:
        return rng.choice([*names, *names, "2"])
    a, b = (random_expression(rng, rng.randrange(depth), names) for _ in "ab")
    return rng.choice(FORMS).replace("A", a).replace("B", b)


def holds_at(left, relation, right, point):
    """None if the two sides are too close to call. An undefined side counts as failure."""
    try:
        a, b = (mp.mpmathify(eval(side, NAMES | point)) for side in (left, right))
    except ZeroDivisionError:
        return False
    if not all(isinstance(value, mp.mpf) and mp.isfinite(value) for value in (a, b)):
        return False
    return None if abs(a - b) < 1e-80 * (1 + abs(a)) else eval(f"a {relation} b", {"a": a, "b": b})


def test_a_random_claim_that_is_decided_survives_sampling():
    verdicts = []
    for seed in range(100):
        rng = random.Random(seed)
        names = "xy"[: rng.choice([1, 1, 2])]
        left, right = (random_expression(rng, depth, names) for depth in (3, 2))
        relation, where = (
            rng.choice(["<", "<="]),
            [rng.choice(RANGES).replace("V", x) for x in names],
        )
        outcome = decide(f"{left} {relation} {right}", where, 1)
        verdicts.append(outcome.verdict)
        if outcome.verdict == "refuted":
            with suppress(ValueError):  # a closed form
                exact = {x: Fraction(value) for x, value in outcome.witness.items()}
                assert all(eval(hypothesis, dict(exact)) for hypothesis in where)
                point = {x: mp.mpf(v.numerator) / v.denominator for x, v in exact.items()}
                assert holds_at(left, relation, right, point) is not True, seed
        for _ in range(40 if outcome.verdict == "proved" else 0):
            sizes = (0, 1, rng.random(), 10 ** rng.uniform(-6, 1))
            point = {x: mp.mpf(rng.choice(sizes)) * rng.choice([1, 1, -1]) for x in names}
            if all(eval(hypothesis, dict(point)) for hypothesis in where):
                assert holds_at(left, relation, right, point) is not False, (seed, point)
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 10


# With e = 0 each is true. Equality holds at a point or in a limit, so any e > 0 makes it false.
TIGHT = [
    ("log(1 + x) <= x - e", ["x > -1"]),
    ("exp(x) >= 1 + (1 + e)*x", []),
    ("log(1 + x) >= 2*x/(2 + x)", ["x >= -e"]),
    ("x*log(x) >= -1/E + e", ["x > 0"]),
    ("Phibar(x) > (1 + e)*x/(1 + x**2)*exp(-x**2/2)/sqrt(2*pi)", ["x > 0"]),
    ("kl(p, q) >= (2 + e)*(p - q)**2", ["0 < p < 1", "0 < q < 1"]),
    ("(1 + 1/x)**x < E - e", ["x > 0"]),
]


def pushed(claim, where, by):
    claim, *where = (
        f" {text} ".replace("e)", f"{by})").replace("e ", f"{by} ") for text in (claim, *where)
    )
    return claim, where


@pytest.fixture(scope="module")
def proofs():
    return {claim: find_proof(*pushed(claim, where, 0), 60) for claim, where in TIGHT}


@pytest.mark.parametrize(("claim", "where"), TIGHT)
def test_a_true_claim_pushed_too_far_is_refuted_and_its_proof_rejected(claim, where, proofs):
    check_proof(*pushed(claim, where, 0), proofs[claim])
    for digits in random.Random(claim).sample(range(1, 40), 3):
        false = pushed(claim, where, f"1e-{digits}")
        assert decide(*false, 60).verdict == "refuted"
        with pytest.raises(Rejected):
            check_proof(*false, proofs[claim])


@pytest.mark.parametrize(("claim", "where"), TIGHT)
def test_soundness_does_not_rest_on_sampling(claim, where, monkeypatch):
    monkeypatch.setattr(engine, "_is_hopeless", lambda goal: False)
    search = engine.Engine()
    search.deadline = engine.time.monotonic() + 0.6
    (goal,) = read_claim(*pushed(claim, where, "1e-30"))[1]
    with suppress(engine.OutOfTime):
        assert search.prove(goal, 0) is None
    assert goal not in search.proved


def test_the_search_copes_with_a_region_that_has_no_sample_points():
    (goal,) = read_claim("log(x) + x**3 > exp(x)/9", ["x > 0", "exp(x) + x == 5"])[1]
    assert not survey(goal).points
    assert all(isinstance(plan, Plan) for _, plans in by_slopes(goal) for plan in plans)


def steps_of(steps):
    for step in steps:
        yield step
        yield from steps_of(step.get("then", []))


def altered(tree, rng):
    tree = copy.deepcopy(tree)
    steps = list(steps_of(tree["true"]))
    step = rng.choice(steps)
    holder = step["start"] if "start" in step and rng.random() < 0.5 else step
    key = rng.choice(sorted(holder))
    match holder[key]:
        case list() as parts:
            holder[key] = rng.choice([parts[1:], parts[::-1], [*parts, {"rule": "algebra"}]])
        case str() as text if key != "rule":
            holder[key] = rng.choice([f"-({text})", f"{text} + 1e-30", f"2*({text})", "0"])
        case bool() as flag:
            holder[key] = not flag
        case int() as side:
            holder[key] = -side
        case _:
            other = copy.deepcopy(rng.choice(steps))
            step.clear()
            step.update(other)
    return tree


@pytest.mark.parametrize(("claim", "where"), TIGHT)
def test_an_altered_proof_is_rejected_or_is_still_a_proof(claim, where, proofs):
    """What is accepted for the true claim is a proof only if it fails for the false ones."""
    rng, rejected = random.Random(claim), 0
    trees = (altered(proofs[claim], rng) for _ in range(500))
    for tree in islice((tree for tree in trees if tree != proofs[claim]), 15):
        try:
            check_proof(*pushed(claim, where, 0), tree)
        except Rejected:
            rejected += 1
        with pytest.raises(Rejected):
            check_proof(*pushed(claim, where, "1e-30"), tree)
    assert rejected >= 8
