import os
import signal

import pytest

import pacmargin as pm

distributed = pytest.importorskip("distributed")


@pytest.fixture
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_a_worker_killed_part_way_changes_nothing(address, tmp_path):
    parent, saved, killed = os.getpid(), tmp_path / "run", tmp_path / "killed"

    def learner(X, y):
        if os.getpid() != parent and len(list(saved.glob("batch-*"))) >= 3:
            try:
                killed.touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), signal.SIGKILL)
        return y @ X

    options = {"distribution": "sphere", "learner": learner, "n": 100, "d": 5, "trials": 160}
    remote = pm.coverage("jw-thm-3.1", **options, scheduler=address, checkpoint=saved)
    assert killed.exists()
    assert (remote.shares == pm.coverage("jw-thm-3.1", **options).shares).all()
