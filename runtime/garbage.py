"""Python's collector of cycles, tuned for a process that is ours alone."""

import atexit
import gc


def collect_rarely() -> None:
    """SymPy and the kernel keep most of what they make, so frequent collections find little."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # spares the last collection, as the process ends
