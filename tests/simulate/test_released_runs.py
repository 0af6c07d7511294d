"""Runs that release 0.1.0 left after one batch go on to the numbers that it would have given."""

import json
import shutil
from pathlib import Path

import pytest

import pacmargin as pm

SAMPLES = Path(__file__).parent / "samples"
RELEASED = json.loads((SAMPLES / "run-v1-results.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_an_interrupted_run_resumes(name, tmp_path):
    folder = shutil.copytree(SAMPLES / f"run-v1-{name}", tmp_path / "run")
    resumed = pm.coverage(**RELEASED[name]["options"], checkpoint=folder, resume=True)
    assert resumed.shares.tolist() == pytest.approx(RELEASED[name]["shares"], rel=1e-9)
