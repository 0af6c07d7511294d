"""A joblib backend that runs batches on a Dask cluster.

joblib's own Dask backend runs the work in the calling process when the cluster has one thread,
and waits for ever on a batch that the scheduler has given up. This one does neither.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from joblib import ParallelBackendBase

from pacmargin.runtime.errors import InputError, UndecidedError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class _DaskBackend(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self.client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        # Given 1, joblib would not use the backend at all.
        return max(2, int(sum(self.client.nthreads().values())))

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        future = self.client.submit(func, key=f"pacmargin-{uuid4().hex}")
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()


@contextmanager
def cluster(address: str) -> Iterator[ParallelBackendBase]:
    """Connect to the scheduler at `address`, and yield a backend that runs on its workers."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            f"scheduler {address!r} needs Dask: pip install 'pacmargin[cluster]'"
        ) from error
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler is {address!r}; it must be an address, as in tcp://HOST:PORT")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from error
    try:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise UndecidedError(f"the scheduler at {address!r} has no workers") from error
        yield _DaskBackend(client)
    except (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError) as error:
        raise UndecidedError(f"the cluster at {address!r} gave up a batch: {error}") from error
    finally:
        client.close()
