"""Runs an experiment's trials in batches, each with a random stream of its own."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from pacmargin.runtime.files import PathLike
from pacmargin.runtime.runner import run_batches
from pacmargin.simulate.checks import whole
from pacmargin.simulate.experiments import Experiment, merged, tallied
from pacmargin.simulate.judge import Trials
from pacmargin.simulate.resuming import (
    Settings,
    as_released,
    continued,
    released_batches,
    released_run,
)

MAX_TRIALS = 10**7
MAX_TALLIED_TRIALS = 10**13
TALLY_FROM = 20_000
BATCH_SECONDS = 1.5  # long enough that sending a large population to a worker hardly counts
MAX_BATCH = 500

# Independent streams of one seed. A search never sees the draws that confirm what it found.
TRIALS, PILOT, SETUP = range(3)


def stream(seed: int, purpose: int, index: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, index)))


@dataclass(frozen=True)
class Resources:
    """Where a run happens. Its result does not depend on any of this."""

    jobs: int = 1
    scheduler: str | None = None
    checkpoint: PathLike | None = None
    resume: bool = False

    @property
    def released(self) -> Settings | None:
        """The settings of the run that is resumed, if an earlier release began it."""
        return released_run(self.checkpoint) if self.resume and self.checkpoint else None

    def for_lead(self, index: int) -> "Resources":
        """Each further scenario of a run has its checkpoint inside that of the one before."""
        return replace(
            self, checkpoint=self.checkpoint and Path(self.checkpoint, *["next"] * index)
        )


def run(
    experiment: Experiment,
    trials: int,
    seed: int,
    settings: Settings,
    resources: Resources,
    is_named: bool,
    is_own: bool,
) -> Trials:
    """`is_named` if names fix the whole run, and `is_own` if the statement is the user's."""
    if trials > TALLY_FROM and (tally := tallied(experiment, trials, stream(seed, TRIALS))):
        return tally
    whole("trials", trials, 1, MAX_TRIALS)
    size = min(math.ceil(BATCH_SECONDS / experiment.cost), math.ceil(trials / 16), MAX_BATCH)
    settings = {**settings, "trials": trials, "seed": seed, "batch size": size}
    saved = resources.released
    former = as_released(experiment) if saved else experiment
    if resources.checkpoint is not None:
        # Users' functions and data have no reliable name, but a change in them shows in a trial.
        probe = _batch(former, 1, 1, seed, 0)["worst"]
        settings["first trial"] = {x: f"{v:.6g}" for x, v in probe.items()}
        if saved and (not is_own or _agrees(former, seed, Path(resources.checkpoint))):
            is_undecided = saved["first trial"].get("share") == "1"
            settings = continued(saved, settings, is_named=is_named or (is_own and is_undecided))
            size = whole("the saved batch size", settings["batch size"], 1, MAX_BATCH)
    outcomes = run_batches(
        partial(_batch, experiment, trials, size, seed),
        range(math.ceil(trials / size)),
        settings=settings,
        fields=("shares", "worst", "dismissed"),
        description=f"Running {trials:,} trials",
        **vars(resources),
    )
    return merged(list(map(_outcome, outcomes)))


def _outcome(batch: dict[str, Any]) -> Trials:
    shares, dismissed = np.array(batch["shares"], np.float64), batch["dismissed"]
    counts = np.broadcast_to(np.int64(1), shares.size)
    # The batches of a release do not say which of their dismissed trials are undecided.
    return Trials(shares, counts, dismissed, batch.get("undecided", dismissed), batch["worst"])


def _batch(experiment: Experiment, trials: int, size: int, seed: int, index: int) -> dict[str, Any]:
    with one_thread():
        outcome = experiment.run(min(size, trials - index * size), stream(seed, TRIALS, index))
    return {
        "shares": [None if math.isnan(x) else x for x in outcome.shares.tolist()],
        "dismissed": outcome.dismissed,
        "undecided": outcome.undecided,
        "worst": outcome.worst,
    }


def _agrees(experiment: Experiment, seed: int, folder: Path) -> bool:
    """A release saved no terms, so only its trials can show that a statement is unchanged."""
    for index, shares in released_batches(folder):
        rng = stream(seed, TRIALS, index)
        with one_thread():
            found = [experiment.run(1, rng).shares[0] for _ in shares]
        # It gave the share 1 to a trial that it could not decide.
        if not (np.isclose(shares, found, 1e-4, equal_nan=True) | (shares == 1)).all():
            return False
    return True


_limits: list[Any] = []
_limits_lock = threading.Lock()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """Finding them takes milliseconds, so look again only when more modules have been loaded."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS sums in an order that depends on its thread count, which depends on `jobs`."""
    with _limits_lock:
        _limits.append(_limits[0] if _limits else _libraries(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _limits_lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()
