"""Chooses the scenario for a statement when the user has chosen none."""

from pacmargin.runtime.errors import InputError
from pacmargin.simulate.claims import Claim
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
PILOT_SECONDS = 0.05
SUSPICIOUS = 0.01


def attack(claim: Claim, given: Scenario) -> tuple[Scenario, int]:
    """The scenario in which a short pilot run fails most clearly, and how many were tried."""
    tried: list[tuple[float, Scenario]] = []
    errors = []
    # A claim about one fixed classifier comes closest to failing on a coin.
    attacks = (COIN, *ATTACKS) if claim.independent and not given.d else (*ATTACKS, COIN)
    for index, (distribution, learner, n, d) in enumerate(attacks):
        scenario = given.filled(distribution=distribution, learner=learner, n=n, d=d)
        try:
            experiment = scenario.experiment(claim, pilot=True)
        except InputError as error:
            errors.append(error)
            continue
        is_cubic = "memoriser" in learner and experiment.n * experiment.population.d > 10_000
        if tried and (is_cubic or experiment.cost > 4 * PILOT_SECONDS):
            continue
        trials = min(max(int(PILOT_SECONDS / experiment.cost), 3), 100)
        with one_thread():
            outcome = experiment.run(trials, stream(given.seed, PILOT, index))
        shares = [share for share in outcome["shares"] if share is not None]
        p_value = at_least(sum(share > 1 for share in shares), trials, experiment.allowed)
        rank = p_value if p_value < SUSPICIOUS else 1 if len(shares) == trials else 2
        tried.append((rank, scenario))
    if not tried:
        raise errors[0]
    return min(tried, key=lambda item: item[0])[1], len(tried)
