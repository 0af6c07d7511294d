"""Chooses the scenario for a statement when the user has chosen none."""

from collections.abc import Iterator, Sequence
from statistics import median

from pacmargin.runtime.errors import InputError
from pacmargin.simulate.claims import Claim
from pacmargin.simulate.experiments import Experiment
from pacmargin.simulate.finite_claims import FiniteClaim
from pacmargin.simulate.results import at_least
from pacmargin.simulate.runs import PILOT, one_thread, stream
from pacmargin.simulate.scenarios import Scenario

# Distribution, learner, n, d. Without a sign of failure, the first that applies is used.
ATTACKS = (
    ("atoms", "adversary", 1000, 50),
    ("gaussian", "mean-difference", 1000, 50),
    ("atoms:noise=0.1", "fixed", 1000, 1),  # a two-sided kl where one side was meant
    ("atoms:noise=0", "adversary", 100, 540),  # most of the population is never seen
    ("atoms", "majority", 25_000, 1000),  # too small a KL term, at one margin
    ("atoms", "adversary", 100_000, 20_000),  # too small a KL term
    ("hard-margin:margin=0.7", "memoriser:slack=-1e-6", 1, 20),  # too slow a growth in μ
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
)
TABLES = (
    ("opposites", "worst", 10**10),  # too small a factor for a vote
    ("opposites:share=1", "vote", 10**6),  # no allowance for the noise of drawn classifiers
    ("experts", "worst", 100),
    ("experts:levels=3,bias=0.1", "worst", 1000),  # a loss that is not only 0 or 1
)
PILOT_SECONDS = 0.05
SUSPICIOUS = 0.01

Attempt = tuple[Scenario, Experiment, int] | InputError  # with the index of its random stream


def attack(
    targets: Sequence[tuple[Claim | FiniteClaim, Scenario]],
) -> tuple[Claim | FiniteClaim, Scenario, int]:
    """The scenario in which a short pilot run fails most clearly, and how many were tried.

    `targets` are the forms of one statement, each with the user's choices.
    """
    tried, errors = [], []
    for claim, given in targets:
        is_finite = isinstance(claim, FiniteClaim)
        for attempt in (
            _on_classes(claim, given)
            if isinstance(claim, FiniteClaim)
            else _on_margins(claim, given)
        ):
            if isinstance(attempt, InputError):
                errors.append(attempt)
                continue
            scenario, experiment, index = attempt
            trials = min(max(int(PILOT_SECONDS / experiment.cost), 3), 100)
            with one_thread():
                outcome = experiment.run(trials, stream(given.seed, PILOT, index))
            shares = [share for share in outcome["shares"] if share is not None]
            p_value = at_least(sum(share > 1 for share in shares), trials, experiment.allowed)
            rank = p_value if p_value < SUSPICIOUS else 1 if len(shares) == trials else 2
            # Of the finite classes, the one that uses most of the budget tells most.
            tightness = median(shares) if is_finite and shares else 0
            tried.append(((rank, -tightness), claim, scenario))
    if not tried:
        raise errors[0]
    return *min(tried, key=lambda item: item[0])[1:], len(tried)


def _on_margins(claim: Claim, given: Scenario) -> Iterator[Attempt]:
    # A claim about one fixed classifier comes closest to failing on a coin.
    attacks = (COIN, *ATTACKS) if claim.independent and not given.d else (*ATTACKS, COIN)
    is_first = True
    for index, (distribution, learner, n, d) in enumerate(attacks):
        scenario = given.filled(distribution=distribution, learner=learner, n=n, d=d)
        try:
            experiment = scenario.experiment(claim, pilot=True)
        except InputError as error:
            yield error
            continue
        is_cubic = "memoriser" in learner and experiment.n * experiment.d > 10_000
        if is_first or not (is_cubic or experiment.cost > 4 * PILOT_SECONDS):
            is_first = False
            yield scenario, experiment, index


def _on_classes(claim: FiniteClaim, given: Scenario) -> Iterator[Attempt]:
    coins = [
        # With more coins than this for the user's n, the best would make few errors or none.
        (f"coins:log_count={min(logs, (given.n or n) * bias * 0.08):g},bias={bias}", learner, n)
        for logs, bias, learner, n in COINS
    ]
    for index, (distribution, learner, n) in enumerate((*coins, *TABLES), len(ATTACKS) + 1):
        scenario = given.filled(distribution=distribution, learner=learner, n=n)
        try:
            yield scenario, scenario.on_finite_class(claim), index
        except InputError as error:
            yield error
