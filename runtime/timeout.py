"""Calls with a real time limit: they run in a worker process, which is killed if it is late.

A worker is a fresh interpreter, so it is safe from threads and notebooks and never runs the
user's script again. Only a command, which has its process to itself, may have it forked instead.
One that answers in time is kept for the next call.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, TypeVar

from pacmargin.runtime.errors import PacMarginError, UndecidedError
from pacmargin.runtime.garbage import collect_rarely

T = TypeVar("T")

START_SECONDS = 60
MAX_CALLS = 200  # a worker is then replaced, so that its caches cannot grow without end
MAX_IDLE = 4
_START = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as m; m._serve(sys.argv[1])"
_forking = threading.Event()


class TimedOut(UndecidedError):
    """The call was stopped at its time limit."""


class WorkerDied(UndecidedError):
    """The worker ended without an answer, for instance for lack of memory."""


def run_with_timeout(
    function: Callable[..., T],
    *arguments: Any,
    seconds: float,
    warm_up: Callable[[], object] | None = None,
) -> T:
    """Return function(*arguments), or raise what it raises, or TimedOut.

    The function must be importable, and its arguments and result picklable. The clock starts
    when the worker has imported it and has called `warm_up`.
    """
    request = pickle.dumps((function, arguments, warm_up))
    worker = _take_worker()
    try:
        succeeded, result = worker.call(request, seconds)
    except BaseException:
        worker.stop()
        raise
    if worker.calls < MAX_CALLS and len(_idle) < MAX_IDLE:
        _idle.append(worker)
    else:
        worker.stop()
    if not succeeded:
        raise result
    answer: T = result
    return answer


def prepare_worker(module: str) -> None:
    """Have a worker import a module meanwhile, so that the next call need not wait for that."""
    if not _idle and not _forking.is_set():
        _idle.append(_Worker(module))


def fork_workers() -> None:
    """Let each worker start as a copy of this process, in which no other thread may compute."""
    if sys.platform == "linux":  # Windows cannot fork, and macOS's own libraries do not bear it
        _forking.set()


class _Worker:
    def __init__(self, module: str = __name__) -> None:
        self.owner, self.calls = os.getpid(), 0
        path = [str(entry) for entry in sys.path if entry]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, module, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            preexec_fn=_serve_as_copy if _forking.is_set() else None,
        )
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(self.process.stdout, self.replies), daemon=True
        ).start()

    def call(self, request: bytes, seconds: float) -> tuple[bool, Any]:
        self.calls += 1
        assert self.process.stdin
        with suppress(OSError):  # a dead worker is noticed when its reply is due
            _send(self.process.stdin, (request, seconds))
        self._reply(START_SECONDS)
        outcome: tuple[bool, Any] = self._reply(seconds)
        return outcome

    def _reply(self, seconds: float) -> Any:
        try:
            reply = self.replies.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            raise TimedOut(f"no answer came within {seconds:g} s") from None
        if reply is None:
            raise WorkerDied(f"the worker process ended with code {self.process.wait()}")
        return reply

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()


_idle: list[_Worker] = []


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while True:
            worker = _idle.pop()
            # After a fork, the parent's workers are not ours.
            if worker.owner == os.getpid():
                if worker.process.poll() is None:
                    return worker
                worker.stop()
    return _Worker()


@atexit.register
def _stop_idle_workers() -> None:
    for worker in _idle:
        if worker.owner == os.getpid():
            worker.stop()


def _send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _relay(stream: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on each message, and then None."""
    try:
        with stream, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(stream))
    finally:
        messages.put(None)


def _serve_as_copy() -> None:
    """Popen calls this between fork and exec, and waits until its own pipe is closed."""
    os.closerange(3, 1 + max(map(int, os.listdir("/proc/self/fd"))))
    _serve(__name__)
    os._exit(0)


def _serve(module: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    collect_rarely()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _relay(os.fdopen(0, "rb"), requests)
        os._exit(0)  # the parent is gone

    threading.Thread(target=listen, daemon=True).start()
    import_module(module)
    for request, seconds in iter(requests.get, None):
        function, arguments, warm_up = pickle.loads(request)
        if warm_up:
            warm_up()
        _send(replies, "ready")
        # Ends an orphan even if it is stuck in C code that holds the interpreter's lock.
        alarm = getattr(signal, "alarm", lambda seconds: None)
        alarm(int(min(seconds, 1e8)) + 10)
        try:
            outcome = True, function(*arguments)
        except Exception as error:
            if not isinstance(error, PacMarginError):
                error.add_note(f"In the worker process:\n{traceback.format_exc()}")
            outcome = False, error
        alarm(0)
        _send(replies, outcome)
