"""Processes that stop when they are told to, even inside a long native call.

Python raises KeyboardInterrupt only between bytecodes, and libsvm, BLAS and z3 may run for
minutes without one. They release the interpreter's lock, so a watching thread can still act.
"""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

GRACE_SECONDS = 1.0


@contextmanager
def enforced_interrupt(give_up: Callable[[], int]) -> Iterator[None]:
    """If the block still runs a second after Ctrl-C, end the process with the code give_up()."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    finished = threading.Event()

    def watch() -> None:
        with signals:
            while numbers := signals.recv(64):
                if signal.SIGINT in numbers and not finished.wait(GRACE_SECONDS):
                    os._exit(give_up())

    with wakeup:
        earlier = signal.set_wakeup_fd(wakeup.fileno())
        try:
            threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            finished.set()
            signal.set_wakeup_fd(earlier)


def follow_parent(parent: int) -> None:
    """For a worker: leave Ctrl-C to the process `parent`, and end when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()
