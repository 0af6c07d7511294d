"""A progress bar on standard error, shown only on a terminal or in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that marks so many more of the `total` units as done."""
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield lambda units: None
        return
    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda units: bar.advance(task, units)
