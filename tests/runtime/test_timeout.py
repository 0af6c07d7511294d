import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pacmargin.runtime import timeout
from pacmargin.runtime.timeout import TimedOut, WorkerDied, run_with_timeout


def test_the_result_comes_from_another_process_that_is_reused():
    first, second = (run_with_timeout(os.getpid, seconds=30) for _ in range(2))
    assert first == second != os.getpid()


def test_a_prepared_worker_has_imported_its_module(monkeypatch):
    monkeypatch.setattr(timeout, "_idle", [])
    timeout.prepare_worker("wave")
    assert run_with_timeout(eval, "'wave' in __import__('sys').modules", seconds=30)
    timeout._stop_idle_workers()


def test_an_error_is_raised_in_the_caller():
    with pytest.raises(ValueError, match=r"domain|positive"):
        run_with_timeout(math.log, -1, seconds=30)


def test_a_call_stuck_in_c_code_is_stopped_and_its_process_ends():
    worker = run_with_timeout(os.getpid, seconds=30)
    with pytest.raises(TimedOut, match=r"0\.2 s"):
        run_with_timeout(pow, 3, 10**9, seconds=0.2)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert run_with_timeout(pow, 3, 2, seconds=30) == 9


def test_a_worker_that_dies_is_reported():
    with pytest.raises(WorkerDied, match="code 7"):
        run_with_timeout(os._exit, 7, seconds=30)


def test_what_the_function_prints_does_not_disturb_the_reply():
    assert run_with_timeout(os.write, 1, b"noise", seconds=30) == 5


def test_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        late = pool.submit(run_with_timeout, time.sleep, 600, seconds=0.2)
        squares = list(pool.map(lambda n: run_with_timeout(pow, n, 2, seconds=30), range(6)))
    assert squares == [0, 1, 4, 9, 16, 25]
    assert isinstance(late.exception(), TimedOut)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from pacmargin.runtime.timeout import run_with_timeout\n"
        "print('start')\n"
        "print(run_with_timeout(pow, 2, 5, seconds=30))\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (run.stdout.split(), run.stderr) == (["start", "32"], "")


FORKING = """
import os, sys, time, wave
from pacmargin.runtime.timeout import TimedOut, fork_workers, run_with_timeout
fork_workers()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forked")
def test_a_forked_worker_has_what_is_loaded_and_is_stopped_like_any_other():
    script = """
print("once")
print(run_with_timeout(eval, "'wave' in __import__('sys').modules", seconds=30))
worker = run_with_timeout(os.getpid, seconds=30)
try:
    run_with_timeout(pow, 3, 10**9, seconds=0.2)
except TimedOut:
    print(os.path.exists(f"/proc/{worker}"), run_with_timeout(pow, 3, 2, seconds=30))
"""
    command = [sys.executable, "-c", FORKING + script]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (run.stdout.split(), run.stderr) == (["once", "True", "False", "9"], "")


def test_a_forked_worker_ends_with_a_parent_that_is_killed():
    script = """
import threading
run_with_timeout(int, seconds=30)
threading.Timer(0.5, os._exit, [0]).start()
run_with_timeout(time.sleep, 600, seconds=600)
"""
    # The worker shares the pipe of standard errors, so this returns only once both have ended.
    command = [sys.executable, "-c", FORKING + script]
    assert subprocess.run(command, capture_output=True, check=True, timeout=60).stderr == b""
