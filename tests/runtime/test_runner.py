import os
import shutil
import threading
from pathlib import Path

import pytest

from pacmargin.runtime.errors import InputError, UndecidedError
from pacmargin.runtime.runner import discard_checkpoint, run_batches

SETTINGS = {"power": 2}
SQUARES = [0, 1, 4, 9, 16]


def squares(work=lambda x: x * x, settings=SETTINGS, **options):
    return run_batches(work, range(5), settings=settings, **options)


def interrupted(folder):
    def work(x):
        if x == 3:
            raise KeyboardInterrupt
        return x * x

    with pytest.raises(KeyboardInterrupt):
        squares(work, checkpoint=folder)


def test_workers_give_results_in_order():
    assert squares(jobs=2) == squares() == SQUARES


def test_results_are_what_json_gives_back():
    assert run_batches(lambda x: {x: (0.1, x)}, [1], settings={}) == [{"1": [0.1, 1]}]


def test_resume_runs_only_the_missing_batches(tmp_path):
    interrupted(tmp_path)
    seen = []
    assert squares(lambda x: seen.append(x) or x * x, checkpoint=tmp_path, resume=True) == SQUARES
    assert seen == [3, 4]


def test_saved_batches_are_not_overwritten(tmp_path):
    interrupted(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="already holds 3 of 5 batches"):
        squares(checkpoint=tmp_path)
    with pytest.raises(InputError, match="power was 2 and is now 3"):
        squares(settings={"power": 3}, checkpoint=tmp_path, resume=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_batch_of_another_run_is_refused(tmp_path):
    interrupted(tmp_path / "a")
    squares(lambda x: x**3, {"power": 3}, checkpoint=tmp_path / "b")
    shutil.copy(tmp_path / "b" / "batch-000004.json", tmp_path / "a")
    with pytest.raises(InputError, match="is no batch of this run"):
        squares(checkpoint=tmp_path / "a", resume=True)


def test_a_damaged_batch_is_named(tmp_path):
    interrupted(tmp_path)
    (tmp_path / "batch-000001.json").write_text("{")
    with pytest.raises(InputError, match=r"batch-000001\.json .* delete that file"):
        squares(checkpoint=tmp_path, resume=True)


def test_version_1_opens(tmp_path):
    shutil.copytree(Path(__file__).parent / "samples" / "run-v1", tmp_path / "run")
    assert squares(lambda x: None, checkpoint=tmp_path / "run", resume=True) == [
        0,
        1,
        None,
        None,
        None,
    ]


def test_discarding_leaves_other_files(tmp_path):
    squares(checkpoint=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    discard_checkpoint(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "jobs is 0"),
        ({"jobs": 1.5}, "jobs is 1.5"),
        ({"resume": True}, "checkpoint folder"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        squares(**options)


def test_work_that_cannot_be_sent():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be pickled"):
        squares(lambda x: lock.locked(), jobs=2)


def test_a_worker_that_dies_is_reported():
    with pytest.raises(UndecidedError, match="worker process stopped"):
        squares(lambda x: os._exit(1), jobs=2)
