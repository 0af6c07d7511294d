"""`coverage`: how often does a bound fail?"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from pacmargin.kernel.terms import operands
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.runner import MAX_JOBS, digest
from pacmargin.simulate import runs
from pacmargin.simulate.budgets import budget_name, budget_reading
from pacmargin.simulate.checks import name_of, whole
from pacmargin.simulate.events import about_samples, is_limit, is_loss
from pacmargin.simulate.exact import meant
from pacmargin.simulate.experiments import Experiment
from pacmargin.simulate.finite.classes import LossTable, finite_class, names_a_class, usual_class
from pacmargin.simulate.margins.distributions import population
from pacmargin.simulate.margins.tables import MAX_N
from pacmargin.simulate.procedures import ProcedureExperiment
from pacmargin.simulate.results import FALSE_ALARM, Coverage
from pacmargin.simulate.scenarios import (
    DEFAULT_DELTA,
    DEFAULT_N,
    OPTIONS,
    Scenario,
    affordable_trials,
)
from pacmargin.simulate.search import LEADS, search
from pacmargin.syntax.numbers import exact_number, shortened
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.record import Reading
from pacmargin.theory.reading.stored import stored_reading

MAX_DRAWS = 100_000
_ZERO_ONE = "0–1 losses"
_VERDICTS = ("violated", "undecided", "consistent")  # of several runs, the first is reported


def coverage(
    claim: Any = None,
    *,
    budget: Any = None,
    distribution: Any = None,
    learner: Any = None,
    n: int | None = None,
    d: int | None = None,
    delta: Any = None,
    values: Mapping[str, Any] | None = None,
    trials: int | None = None,
    seed: int = 0,
    sampled: bool = False,
    draws: int = 100,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
) -> Coverage:
    """Count how often a claim fails over random training sets.

    A true claim gets the verdict "violated" with probability at most 1e-6. "consistent" is no
    proof: `ruled_out` says how large a failure rate the run excludes in its scenario.

    Parameters
    ----------
    claim : str, Statement or callable
        A statement, its id, or a procedure `(X, y) -> (classifier, bound)`.
    budget : str, optional
        In place of `claim`: an expression c in mu, d, n and delta, to test whether
        kl(er_S(Q) ‖ er_D(Q)) ≤ c for every Q = N(μŵ, I). It includes the division by n.
    distribution : optional
        A name such as "atoms:noise=0.1" or "coins", a table `(X, y)`, or your own sampler.
    learner : optional
        A name, a vector, a function `(X, y) -> w` or a linear estimator. With neither this nor a
        distribution, a search looks for a scenario that breaks the claim, and runs it afresh.
    n, d, delta : optional
        The size of a training set, the dimension, and the allowed probability of failure.
    values : dict, optional
        The claim's other variables, such as theta.
    trials, seed : int
        The result depends on these, and not on `jobs` or `scheduler`.
    sampled, draws : bool, int
        Whether Gibbs risks come from draws of w, and from how many in a trial.
    jobs, scheduler : int, str
        Worker processes, or the address of a Dask scheduler.
    checkpoint, resume : path, bool
        A folder that keeps finished batches, and whether to go on from them.

    Returns
    -------
    Coverage

    Examples
    --------
    >>> coverage("jw-eq-12", trials=100).verdict
    'violated'
    """
    if (claim is None) == (budget is None):
        raise InputError("give either a statement or a budget to simulate, and not both")
    given = Scenario(
        distribution,
        learner,
        n=None if n is None else whole("n", n, 1, MAX_N),
        d=None if d is None else whole("d", d, 1, MAX_N),
        delta=None if delta is None else _probability(delta),
        draws=whole("draws", draws, 1, MAX_DRAWS) if sampled else 0,
        trials=None if trials is None else whole("trials", trials, 1, runs.MAX_TALLIED_TRIALS),
        seed=whole("seed", seed, 0, 2**128),
    )
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint folder of the run to go on from")
    resources = runs.Resources(whole("jobs", jobs, 1, MAX_JOBS), scheduler, checkpoint, resume)
    if callable(claim):
        if learner is not None or values or sampled:
            raise InputError("a procedure does its own learning: drop learner, values and sampled")
        return _of_procedure(claim, given, resources)
    given = replace(given, values=_numbers(values))
    if claim is None:
        return _of_budget(budget, given, resources)
    reading = _reading(claim)
    if reading.draws and not reading.draws.is_single:
        sizes = names_in(reading.draws.law.args[1]) - {"n"}
        if len(sizes) == 1:
            count = float(whole("draws", draws, 1, MAX_N))
            given = replace(given, values=dict.fromkeys(sizes, count) | given.values)
    return _first_violated(reading, given, [claim] if isinstance(claim, str) else None, resources)


def _reading(claim: Any) -> Reading:
    if isinstance(claim, str) and (bound := stored_reading(claim)):
        return about_samples(bound)
    from pacmargin.prover import verify  # these load SymPy
    from pacmargin.theory import Statement, door, statement

    stated = statement(claim) if isinstance(claim, str) else claim
    if not isinstance(stated, Statement):
        raise InputError(
            f"claim is {shortened(claim)}; it must be an id, a Statement or a function"
        )
    reading = about_samples(door.reading_of(stated))
    assert reading.event is not None
    if any(map(is_limit, operands("and", reading.event))) and verify(stated).verdict != "proved":
        raise InputError(
            f"{reading.name} claims a limit, which no sample can test; prove the statement, or "
            "leave that part out"
        )
    return reading


def _is_chosen(given: Scenario) -> bool:
    return given.distribution is not None or given.learner is not None


def _completed(given: Scenario) -> Scenario:
    if names_a_class(given.distribution, given.learner):
        return given.filled(distribution=usual_class(given.learner), learner="worst")
    return given.filled(distribution="atoms", learner="adversary")


def _of_budget(budget: Any, given: Scenario, resources: runs.Resources) -> Coverage:
    if names_a_class(given.distribution, given.learner):
        raise InputError("a budget is about Gaussian posteriors; try the distribution atoms")
    # A release took n·c for the budget, and the command that began a run must resume it.
    name, earlier = budget_name(budget), (resources.for_lead(i).released for i in range(LEADS))
    is_released = any(run and run["claim"] == name for run in earlier)
    reading = budget_reading(f"({name})/n" if is_released else budget)
    assert reading.event is not None
    if "delta" not in names_in(reading.event):  # it is meant for the usual δ, and not for all
        given = given.filled(delta=DEFAULT_DELTA)
    result = _first_violated(reading, given, ["--budget", reading.name], resources)
    if not result.applicable:
        where = ", ".join(f"{x} = {result.scenario[x]:g}" for x in ("n", "d", "delta"))
        raise InputError(f"the budget has no finite value for any mu at {where}")
    return replace(result, tested=f"kl(er_S ‖ er_D) ≤ {reading.name}")


def _first_violated(
    reading: Reading, given: Scenario, subject: list[str] | None, resources: runs.Resources
) -> Coverage:
    """The scenarios are chosen without these draws, so a union bound covers all the runs."""
    scenarios, tried = ([_completed(given)], []) if _is_chosen(given) else search(reading, given)
    results, applied, meaning = [], [], repr((reading.claim, reading.draws))
    for index, found in enumerate(scenarios):
        scenario, here = found, resources.for_lead(index)
        if saved := here.released:  # its search, and its planning, may have differed
            kept = {x: saved.get(x) for x in OPTIONS}
            scenario = (found if _is_chosen(given) else given).filled(**kept)
            scenario = replace(scenario, values=_numbers(saved.get("values")) | given.values)
        experiment = scenario.experiment(reading)
        event, family, grid = experiment.event, experiment.family, experiment.grid
        names = (x.name for x in event.fixed if x.name not in ("n", "d", event.delta))
        fixed = {name: grid.floats[name].item() for name in names}
        scenario = replace(scenario, values=fixed | scenario.values).filled(n=family.n, d=family.d)
        result = _run(reading.name, meaning, experiment, scenario, subject, here)
        results.append(replace(result, _level=FALSE_ALARM / len(scenarios)))
        if result.applicable:
            applied.append(scenario)
        if results[-1].verdict == "violated":
            break
    result = min(results, key=lambda x: (_VERDICTS.index(x.verdict), x.p_value))
    losses = _losses(reading, [*tried, *applied])
    return replace(result, searched=len(tried), losses=losses, _has_draws=bool(reading.draws))


def _losses(reading: Reading, tried: list[Scenario]) -> str | None:
    """Those that stood for the claim's loss, if it may be any."""
    if reading.claim is None or not any(map(is_loss, reading.claim.variables)):
        return None
    kinds = "; ".join(sorted(set(map(_kind_of_loss, tried))))
    return f"{kinds} only" if kinds == _ZERO_ONE else kinds or None


def _kind_of_loss(scenario: Scenario) -> str:
    if names_a_class(scenario.distribution):
        if (name := scenario.distribution.partition(":")[0]) in ("normal", "heavy"):
            return f"losses with {name} tails"
        rng = runs.stream(scenario.seed, runs.SETUP)
        table = finite_class(scenario.distribution, scenario.learner, rng)
        if isinstance(table, LossTable) and (table.losses % 1).any():
            return f"losses in [0, 1] with {np.unique(table.losses).size} values"
    return _ZERO_ONE


def _of_procedure(procedure: Any, given: Scenario, resources: runs.Resources) -> Coverage:
    scenario = given.filled(distribution="atoms", n=DEFAULT_N)
    data = population(scenario.distribution, given.d, runs.stream(given.seed, runs.SETUP))
    n = given.n or DEFAULT_N
    data.rows(n)
    experiment = ProcedureExperiment(procedure, data, n, given.delta or DEFAULT_DELTA)
    return _run(name_of(procedure), "", experiment, scenario.filled(d=data.d), None, resources)


def _run(
    name: str,
    meaning: str,
    experiment: Experiment,
    scenario: Scenario,
    subject: list[str] | None,
    resources: runs.Resources,
) -> Coverage:
    trials = scenario.trials or affordable_trials(experiment.cost)
    scenario = scenario.filled(trials=trials, delta=DEFAULT_DELTA)
    settings = {"claim": name, "event": digest({"terms": meaning}), **scenario.described()}
    command = scenario.command(subject) if subject else None
    is_named, is_own = command is not None, bool(meaning) and not subject
    tally = runs.run(experiment, trials, scenario.seed, settings, resources, is_named, is_own)
    return Coverage(
        name, experiment.allowed, scenario=scenario.described(), command=command, **vars(tally)
    )


def _numbers(values: Any) -> dict[str, float]:
    if not isinstance(values, Mapping | None):
        raise InputError(f"values is {shortened(values)}; it must map names to numbers")
    exact = {name: exact_number(value, name) for name, value in (values or {}).items()}
    for name in (name for name, x in exact.items() if abs(x) > 10**12):
        raise InputError(f"{name} is {shortened(exact[name])}; it must be from -1e12 to 1e12")
    for name, x in exact.items():
        near = float(x)  # a run keeps only this, and at a simple fraction a step could tie
        if x not in (near, Fraction(repr(near)), meant(near)) and meant(near).denominator <= 10**6:
            raise InputError(f"{name} has too many digits: a run cannot tell it from {meant(near)}")
    return {name: float(x) for name, x in exact.items()}


def _probability(delta: Any) -> float:
    number = exact_number(delta, "delta")
    if not Fraction("1e-300") <= number <= 1 - Fraction("1e-15"):
        raise InputError(f"delta is {shortened(delta)}; it must be from 1e-300 to 1 - 1e-15")
    return float(number)
