"""A progress bar on standard error, shown only on a terminal or in a notebook."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

# Held while a bar is shown, since a second one would garble its line.
_SCREEN = threading.Lock()


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that marks so many more of the `total` units as done.

    A bar that opens while another is shown does nothing.
    """
    console = Console(stderr=True)
    if not ((console.is_terminal or console.is_jupyter) and _SCREEN.acquire(blocking=False)):
        yield lambda units: None
        return
    try:
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total)
            yield lambda units: bar.advance(task, units)
    finally:
        _SCREEN.release()
