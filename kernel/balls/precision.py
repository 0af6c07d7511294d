"""Arb's working precision, which python-flint keeps in one variable for the whole process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_lock = threading.RLock()


def _renew_lock() -> None:
    # A forked child has none of the other threads, so none of them could release the lock.
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with Arb at `bits` bits, then restore its precision.

    Blocks may nest. Threads take turns: do all ball arithmetic inside a block, and never wait
    there for another thread.
    """
    with _lock:
        previous = ctx.prec
        ctx.prec = bits
        try:
            yield
        finally:
            ctx.prec = previous
