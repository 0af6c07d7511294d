"""Checkpoint folders in the user's cache, so that any command can be resumed without planning."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pacmargin.runtime.runner import digest

KEPT_SECONDS = 30 * 24 * 3600


@contextmanager
def automatic_checkpoint(identity: Mapping[str, Any], *, resume: bool) -> Iterator[Path | None]:
    """Yield a folder for the run, or None if the cache is read-only. It goes when the run ends.

    Each run has its own folder, so equal commands can run at once. With `resume` it is the
    fullest one that an equal command left behind, if there is one.
    """
    root, prefix = _runs_folder(), digest(identity)[:16]
    if root is None:
        yield None
        return
    earlier = list(root.glob(f"{prefix}-*")) if resume else []
    folder = max(earlier, key=_batches, default=root / f"{prefix}-{uuid.uuid4().hex[:8]}")
    try:
        yield folder
    except BaseException:
        if not _batches(folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _batches(folder: Path) -> int:
    return sum(1 for _ in folder.rglob("batch-*.json"))


def _runs_folder() -> Path | None:
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pacmargin/runs"
        root.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    for old in root.glob("*-*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(old)
    return root if os.access(root, os.W_OK) else None
