"""Run independent batches of work, in parallel if asked, and save each one as it finishes."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from pickle import PicklingError
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from pacmargin.runtime.arguments import is_count
from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.runtime.files import PathLike, load_document, save_document
from pacmargin.runtime.interrupts import follow_parent
from pacmargin.runtime.progress import progress

MAX_JOBS = 256
RUN_FORMAT, BATCH_FORMAT, VERSION = "pacmargin-run", "pacmargin-batch", 1

Batch = TypeVar("Batch")


def run_batches(
    work: Callable[[Batch], Any],
    batches: Sequence[Batch],
    *,
    settings: Mapping[str, Any],
    fields: Iterable[str] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    description: str = "Working",
) -> list[Any]:
    """Return `[work(batch) for batch in batches]`, each result as JSON would give it back.

    `work` must depend on its batch alone, and return plain data with finite numbers.
    `settings` is plain data too, and holds everything that the results depend on. If results
    are dicts, a saved one that lacks any of `fields` is refused.

    Finished batches are saved in the folder `checkpoint`. A folder that already holds a run is
    refused, unless `resume` is set and its settings are the same; then only the missing
    batches are run.
    """
    if not is_count(jobs, 1, MAX_JOBS):
        raise InputError(f"jobs is {jobs!r}; it must be an integer from 1 to {MAX_JOBS}")
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint folder of the run to go on from")
    store = None if checkpoint is None else _Store(Path(checkpoint), settings, len(batches))
    results = store.saved(resume, set(fields)) if store else {}
    missing = [index for index in range(len(batches)) if index not in results]
    if missing:
        tasks = (delayed(partial(_run, work, index, batches[index]))() for index in missing)
        with _pool(jobs, scheduler) as pool, progress(description, len(batches)) as advance:
            advance(len(results))
            with closing(pool(tasks)) as finished:
                for index, text in finished:
                    results[index] = json.loads(text)
                    if store:
                        store.save(index, results[index])
                    advance(1)
    return [results[index] for index in range(len(batches))]


def discard_checkpoint(checkpoint: PathLike) -> None:
    """Delete a run's saved batches, and its folder if that holds nothing else."""
    folder = Path(checkpoint)
    for path in [*folder.glob("batch-[0-9]*.json"), folder / "run.json"]:
        path.unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def digest(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def _run(work: Callable[[Batch], Any], index: int, batch: Batch) -> tuple[int, str]:
    # Fresh results go through JSON too, so that a resumed run cannot differ from a whole one.
    return index, json.dumps(work(batch), allow_nan=False)


@contextmanager
def _pool(jobs: int, scheduler: str | None) -> Iterator[Parallel]:
    pool = partial(Parallel, return_as="generator_unordered", batch_size=1)
    if scheduler is not None:
        from pacmargin.runtime.cluster import cluster

        with cluster(scheduler) as backend:
            yield pool(backend=backend, n_jobs=-1)
        return
    with local_workers():
        yield pool(n_jobs=jobs)


@contextmanager
def local_workers() -> Iterator[None]:
    """Within this, joblib's workers are processes that end when this one does."""
    try:
        with parallel_config("loky", initializer=follow_parent, initargs=(os.getpid(),)):
            yield
    except PicklingError as error:
        raise InputError("the work cannot be pickled for other processes; use jobs=1") from error
    except BrokenExecutor as error:
        cause = str(error).partition("\n")[0]
        raise UndecidedError(f"a worker process stopped: {cause}") from error


class _Store:
    """A folder with run.json, which holds the settings, and one file for each finished batch."""

    def __init__(self, folder: Path, settings: Mapping[str, Any], batches: int) -> None:
        self.folder = folder
        self.run = json.loads(json.dumps({"settings": dict(settings), "batches": batches}))
        self.digest = digest(self.run)

    def saved(self, resume: bool, fields: set[str]) -> dict[int, Any]:
        """The finished batches. A folder that holds none is claimed for this one."""
        manifest = self.folder / "run.json"
        files = sorted(self.folder.glob("batch-[0-9]*.json"))
        if manifest.exists():
            earlier = load_document(manifest, {RUN_FORMAT: VERSION})
            if files:
                self._check_settings(earlier)
        if files and not resume:
            raise InputError(
                f"{self.folder} already holds {len(files)} of {self.run['batches']} batches of a "
                "run; resume it (--resume), or delete the folder to start again"
            )
        results = dict(self._load(path, fields) for path in files)
        save_document(manifest, RUN_FORMAT, VERSION, self.run)
        return results

    def save(self, index: int, result: Any) -> None:
        body = {"run": self.digest, "index": index, "result": result}
        save_document(self._path(index), BATCH_FORMAT, VERSION, body)

    def _path(self, index: int) -> Path:
        return self.folder / f"batch-{index:06}.json"

    def _load(self, path: Path, fields: set[str]) -> tuple[int, Any]:
        try:
            batch = load_document(path, {BATCH_FORMAT: VERSION})
        except InputError as error:
            raise InputError(f"{error}; delete that file to run its batch again") from error
        index = batch.get("index")
        in_place = type(index) is int and path == self._path(index)
        found = set(batch["result"]) if isinstance(batch.get("result"), dict) else set()
        whole = "result" in batch and fields <= found
        if batch.get("run") != self.digest or not in_place or not whole:
            raise InputError(f"{path} is no batch of this run; delete it to run its batch again")
        return batch["index"], batch["result"]

    def _check_settings(self, saved: Mapping[str, Any]) -> None:
        old = saved["settings"] if isinstance(saved.get("settings"), dict) else {}
        new = self.run["settings"]
        changes = [
            f"{name} was {old.get(name)!r:.60} and is now {new.get(name)!r:.60}"
            for name in sorted(old.keys() | new.keys())
            if old.get(name) != new.get(name)
        ]
        if not changes and saved.get("batches") != self.run["batches"]:
            changes = [f"it had {saved.get('batches')} batches, not {self.run['batches']}"]
        if changes:
            raise InputError(
                f"{self.folder} belongs to a run with other settings ({'; '.join(changes[:3])}); "
                "use those, or another folder"
            )
