"""Chooses scenarios for a claim when the user has chosen none. What it finds is only a lead.

It starts from the proposals of `prover/bounds`, whose chances of failure are computed. If none
of them would show a violation, short pilot runs try its near misses and a list of other attacks.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from pacmargin.kernel.claims import w_hat
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.bernoulli import kl
from pacmargin.prover.bounds.attacks import (
    ALLOWED,
    ATOMS,
    BIAS,
    FLIPS,
    LOG_CHANCE,
    LOG_RATIO,
    NOISY,
    SCORE,
    SEEN,
    UPPER,
    Points,
    Target,
    chosen,
)
from pacmargin.prover.bounds.leads import leads
from pacmargin.runtime.errors import InputError
from pacmargin.simulate.events import Event
from pacmargin.simulate.finite.family import is_about_classes
from pacmargin.simulate.margins.family import MAX_TALLY_VARIANCE
from pacmargin.simulate.margins.instances import on_margins
from pacmargin.simulate.margins.tables import MAX_N
from pacmargin.simulate.results import at_least
from pacmargin.simulate.runs import MAX_TALLIED_TRIALS, PILOT, one_thread, stream
from pacmargin.simulate.scenarios import Scenario, affordable_trials
from pacmargin.theory.counterexamples import (
    CoinFlipAtoms,
    Coins,
    Counterexample,
    NoisyLabel,
    UnseenAtoms,
)
from pacmargin.theory.reading.record import Reading, needs_quadrature

# Distribution, learner, n, d. Without a sign of failure, the first that applies is used.
ATTACKS = (
    ("atoms", "adversary", 1000, 50),
    ("gaussian", "mean-difference", 1000, 50),
    ("atoms:noise=0.1", "fixed", 1000, 1),  # a two-sided kl where one side was meant
    ("atoms:noise=0", "adversary", 100, 540),  # most of the population is never seen
)
# These need a learner that sees the sample.
OVERFITS = (
    ("atoms", "majority", 25_000, 1000),  # too small a KL term, at one margin
    ("atoms", "adversary", 100_000, 20_000),  # too small a KL term
    # A memoriser cuts a thin cap off a sphere: too slow a growth in μ.
    *(
        ("hard-margin:margin=0.7", f"memoriser:slack={-x:g}", 1, d)
        for d, x in ((20, 1e-6), (50, 1e-9), (100, 1e-9))
    ),
)
COIN = ("atoms", "fixed", 1000, 1)  # too small a confidence term
# The best of many coins: the logarithm of their count, their bias, the learner and n.
COINS = (
    (400, 0.5, "best", 10_000),  # too small a KL term
    (4000, 0.5, "best", 10**7),  # the same, where the other terms hardly count
    (3000, 0.003, "best", 10**10),  # the same, in a bound that is meant for small risks
    (400, 0.5, "best-on-head", 10_000),  # a prior that has seen the examples that test it
    (400, 0.5, "best-on-tail", 10_000),
    (0, 0.5, "best", 1000),  # too small a confidence term
    (0, 0.5, "best", 10**8),  # no allowance for stopping when the sample looks best
)
TABLES = (
    ("opposites", "worst", 10**10),  # too small a factor for a vote
    ("opposites:share=1", "vote", 10**6),  # no allowance for the noise of drawn classifiers
    ("experts", "worst", 100),
    ("experts:levels=3,bias=0.1", "worst", 1000),  # a loss that is not only 0 or 1
    ("normal:scale=10", "worst", 100),  # a bound for shares, claimed for losses of any size
    ("heavy", "worst", 100),
    ("normal:mean=-0.5", "worst", 100),  # a loss whose exponential has a mean below 1
)
PILOT_SECONDS, PILOT_TRIALS = 0.05, 100
SUSPICIOUS = 0.01
LEADS = 3  # the most that are run on fresh draws; they share the chance of a false alarm
EVIDENCE = 80  # trials · kl(rate ‖ δ) to plan for; a verdict needs about 15
QUICK_N = 3 * 10**7  # beyond it, many coins or atoms are slow to draw
MOST_WORK = 10**7  # trials times atoms to plan for, unless the trials are drawn as counts


def search(reading: Reading, given: Scenario) -> tuple[list[Scenario], list[Scenario]]:
    """The scenarios most worth running on fresh draws, and all that tested the claim."""
    assert reading.claim is not None
    target, misses = Target(reading.claim), list[Scenario]()
    delta = Event.of(reading).delta or ""
    options = {"n": given.n, "d": given.d, delta: given.delta}
    fixed = {name: x for name, x in options.items() if x} | given.values
    for kind in () if needs_quadrature(target.fails) else target.kinds:
        for at in leads(target, kind, fixed, MAX_N if kind == NOISY else QUICK_N):
            promising = list(islice(_promising(reading, target, kind, at, given), LEADS))
            if found := list({repr(x): x for x in promising if x}.values()):
                return found, found
            if promising:  # floats mislead here, and would in the next round too
                break
            if kind == FLIPS and not misses:
                misses += _near_misses(reading, target, at, given)
    listed = _candidates(
        reading, given.filled(delta=target.usual_delta) if delta == target.delta else given
    )
    return _piloted(reading, [*(x if given.n else _resized(x, target) for x in listed), *misses])


def scenario_of(example: Counterexample, reading: Reading, given: Scenario) -> Scenario:
    """The simulator's form of a counterexample."""
    event = Event.of(reading)
    values = {name: float(x) for name, x in example.values.items()}
    n, d = int(values.pop("n")), int(values.pop("d", 0))
    delta = values.pop(event.delta or "", None)
    match example:
        case Coins(bits=bits, bias=bias, weight=weight):
            name = f"coins:log_count={bits * math.log(2):.9g},bias={bias}"
            name += f",weight={weight}" if float(weight) < 1 else ""
            learner = "most-errors" if bits and example.errors[0][0] > n * float(bias) else "best"
        case NoisyLabel(noise=noise):
            name, learner, d = f"atoms:noise={noise},count=1", "fixed", d or 1
        case UnseenAtoms(atoms=atoms) | CoinFlipAtoms(atoms=atoms):
            noise = 0 if isinstance(example, UnseenAtoms) else 0.5
            name, learner, d = f"atoms:noise={noise},count={atoms}", "adversary", d or atoms
            # That learner is stronger than the kernel's, and may do best at another μ.
            values = {x.name: values[x.name] for x in event.fixed if x.name in values}
    scenario = given.filled(distribution=name, learner=learner, n=n, d=d or None, delta=delta)
    return replace(scenario, values=values | given.values)


def _promising(
    reading: Reading, target: Target, kind: str, at: Points, given: Scenario
) -> Iterator[Scenario | None]:
    """With enough trials to show a violation, or None for one that a few trials belie.

    The usual δ comes first, and then the quickest.
    """
    at = chosen(at, at[LOG_RATIO] > 1e-4)
    if kind == NOISY:  # its chance is that of a whole tail, so the claim must not fail inwards only
        fails, step = array_function(target.fails), (2 * at[UPPER] - 1) / at["n"]
        outer, inner = (fails(**at | {SEEN: np.clip(at[SEEN] + x, 0, 1)}) for x in (step, -step))
        at = chosen(at, (outer == 1) | (inner != 1))
    needed = EVIDENCE / kl(np.exp(at[LOG_CHANCE]), at[ALLOWED])
    is_tallied = at["n"] * at[BIAS] * (1 - at[BIAS]) <= MAX_TALLY_VARIANCE
    is_tallied &= kind == NOISY and not given.draws
    most = given.trials or np.where(is_tallied, MAX_TALLIED_TRIALS, MOST_WORK / (100 + at[ATOMS]))
    strangeness = np.abs(np.log(at[ALLOWED] / target.usual_delta)).round(3)
    work = np.maximum(needed, 30) * at[ATOMS]
    order = np.lexsort((at["n"], work, strangeness, needed > most))
    for index in order[(needed < 3 * most)[order]][: 2 * LEADS]:
        if example := target.example(kind, chosen(at, [index])):
            scenario = scenario_of(example, reading, given)
            with suppress(InputError):  # it is beyond the simulator's limits
                experiment = scenario.experiment(reading)
                shares = experiment.run(5, stream(given.seed, PILOT)).shares
                is_belied = at[LOG_CHANCE][index] > math.log(0.5) and not (shares > 1).any()
                usual = affordable_trials(experiment.cost)
                planned = min(float(f"{needed[index]:.2g}"), MAX_TALLIED_TRIALS)
                yield None if is_belied else scenario.filled(trials=max(usual, int(planned)))


def _near_misses(
    reading: Reading, target: Target, at: Points, given: Scenario
) -> Iterator[Scenario]:
    """The simulator's adversary does better on random labels than the kernel's majority."""
    for most in (300, 20_000, math.inf):
        group = (at[ATOMS] <= most) & (at[ALLOWED] <= 0.2)  # or a short pilot could show nothing
        best = chosen(at, [np.where(group, at[SCORE], -np.inf).argmax()])
        if group.any() and best[SCORE] > -0.35 and (example := target.example(FLIPS, best)):
            yield scenario_of(example, reading, given)


def _resized(scenario: Scenario, target: Target) -> Scenario:
    """With an n inside the range that the hypotheses state, be its ends excluded."""
    (low, high, _), n = target.ranges["n"], scenario.n or 1
    return (
        scenario if low <= n <= high else replace(scenario, n=int(low + 1 if n < low else high - 1))
    )


def _piloted(reading: Reading, candidates: list[Scenario]) -> tuple[list[Scenario], list[Scenario]]:
    """The one in which a short run fails most clearly, and those in which the claim applied."""
    tried: list[tuple[tuple[float, float], Scenario]] = []
    errors = []
    for index, scenario in enumerate(candidates):
        try:
            experiment = scenario.experiment(reading, pilot=True)
            d = experiment.family.d
            is_cubic = "memoriser" in scenario.learner and experiment.family.n * (d or 0) > 10_000
            if tried and (is_cubic or experiment.cost > 4 * PILOT_SECONDS):
                continue
            trials = min(max(int(PILOT_SECONDS / experiment.cost), 3), PILOT_TRIALS)
            with one_thread():
                shares = experiment.run(trials, stream(scenario.seed, PILOT, index)).shares
        except InputError as error:
            errors.append(error)
            continue
        shares = shares[~np.isnan(shares)]
        p_value = at_least(int((shares > 1).sum()), trials, experiment.allowed)
        rank = p_value if p_value < SUSPICIOUS else 1 if shares.size == trials else 2
        # Of the finite classes, the one with the largest shares tells most.
        tightness = float(np.median(shares)) if d is None and shares.size else 0
        tried.append(((rank if shares.size else 3, -tightness), scenario))
    if not tried:
        raise errors[0]
    applied = [scenario for (rank, _), scenario in tried if rank < 3]
    return [min(tried, key=lambda item: item[0])[1]], applied


def _candidates(reading: Reading, given: Scenario) -> Iterator[Scenario]:
    if is_about_classes(reading):
        for logs, bias, learner, n in COINS:
            # With more coins than this for the user's n, the best would make few errors or none.
            name = f"coins:log_count={min(logs, (given.n or n) * bias * 0.08):g},bias={bias}"
            yield given.filled(distribution=name, learner=learner, n=n)
        for name, learner, n in TABLES:
            yield given.filled(distribution=name, learner=learner, n=n)
    # A claim about one fixed classifier comes closest to failing on a coin.
    is_fixed = _fixes_w_hat(reading)
    attacks = ATTACKS if is_fixed else (*ATTACKS, *OVERFITS)
    attacks = (COIN, *attacks) if is_fixed and not given.d else (*attacks, COIN)
    for name, learner, n, d in attacks:
        yield given.filled(distribution=name, learner=learner, n=n, d=d)


def _fixes_w_hat(reading: Reading) -> bool:
    try:
        claim = on_margins(reading)[0].claim
    except InputError:  # each scenario will say so
        return False
    return claim is not None and w_hat not in claim.uniform
