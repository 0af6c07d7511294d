"""A progress bar on standard error, shown only on a terminal or in a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

NOTEBOOK_DELAY = 3.0  # seconds

# Held while a bar is shown, since a second one would garble its line.
_SCREEN = threading.Lock()


def _in_notebook() -> bool:
    """Rich sees a notebook only while a cell runs, and takes a slider's callback for a terminal."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that marks so many more of the `total` units as done.

    A bar that opens while another is shown does nothing.
    """
    console = Console(stderr=True, force_jupyter=_in_notebook() or None)
    if not ((console.is_terminal or console.is_jupyter) and _SCREEN.acquire(blocking=False)):
        yield lambda units: None
        return
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=total)
    # In a notebook even a bar that is gone leaves a gap, so quick work shows none.
    due = time.monotonic() + (NOTEBOOK_DELAY if console.is_jupyter else 0)

    def advance(units: int) -> None:
        bar.advance(task, units)
        if time.monotonic() >= due:
            bar.start()

    try:
        advance(0)
        yield advance
    finally:
        _SCREEN.release()
        if bar.live.is_started:
            bar.stop()
