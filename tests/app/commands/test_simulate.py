import json
import shlex
import signal
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-c", "import sys, pacmargin.cli as c; sys.exit(c.main())"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_true_statement(cli, tmp_path, cache):
    run = cli("simulate", "jw-eq-9", "--set", "theta=2", "--trials", "3e1", "--json")
    assert (run.code, run.json["verdict"], run.json["trials"]) == (0, "consistent", 30)
    assert run.json["scenario"]["values"] == {"theta": 2}
    assert sum(run.json["share_histogram"]["counts"]) == 30
    assert not list(cache.rglob("*.json"))


def test_a_violation_prints_a_command_that_repeats_it(cli, tmp_path):
    plot = tmp_path / "shares.png"
    run = cli("simulate", "jw-prop-2.5", "--trials", 20, "--sampled", "--draws", 5, "--plot", plot)
    assert run.code == 1
    assert plot.read_bytes().startswith(b"\x89PNG")
    again = cli(*shlex.split(run.out.splitlines()[-1])[1:])
    assert again.out.splitlines() == [x for x in run.out.splitlines() if "chosen from" not in x]


def test_a_file_as_the_population(cli, tmp_path):
    table = tmp_path / "my data.csv"
    table.write_text("kind,size,colour\nyes,1.5,red\nno,-2,red\nyes,3,blue\nno,0.5,green\n")
    run = cli(
        "simulate", "--budget", 0, "--table", table, "--label", "kind", "--trials", 9, "--json"
    )
    assert (run.code, run.json["scenario"]["d"]) == (1, 4)
    assert cli(*shlex.split(run.json["command"])[1:], "--json").json == run.json


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_resume_after_a_signal(cli, cache, stop):
    words = ["simulate", "jw-thm-3.1", "--learner", "adversary", "--trials", "4000", "--json"]
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE) as process:
        while not list(cache.rglob("batch-*.json")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert 0 < len(list(cache.rglob("batch-*.json"))) < 16
    resumed = cli(*words, "--resume")
    assert not resumed.err
    assert not list(cache.rglob("*.json"))
    assert resumed.json == cli(*words).json


def test_an_edited_batch_is_named(cli, tmp_path):
    words = (
        "simulate",
        "jw-thm-3.1",
        "--learner",
        "fixed",
        "--trials",
        3,
        "--checkpoint",
        tmp_path,
    )
    cli(*words)
    path = tmp_path / "batch-000001.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"result": []}))
    run = cli(*words, "--resume")
    assert (run.code, run.err.count("\n"), path.name in run.err) == (2, 1, True)


@pytest.mark.parametrize("delta", ["1e-300", "0.999999999999999"])
def test_the_ends_of_deltas_range(cli, delta):
    run = cli("simulate", "jw-thm-3.1", "--learner", "fixed", "--trials", 3, "--delta", delta)
    assert (run.code, run.err) == (0, "")


def test_a_cache_that_cannot_be_written(cli, cache):
    cache.write_text("a file in the way")
    assert cli("simulate", "jw-thm-3.1", "--learner", "fixed", "--trials", 3).code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "ID or --budget"),
        ("jw-thm-3.2", "did you mean"),
        ("jw-thm-3.1 --n 0", "--n is '0'"),
        ("jw-thm-3.1 --d inf", "--d is 'inf'"),
        ("jw-thm-3.1 --delta 2", "delta is '2'"),
        ("jw-thm-3.1 --set mu", "name=value"),
        ("jw-thm-3.1 --draws 5", "only with --sampled"),
        ("jw-thm-3.1 --plot x.txt", "must end in"),
        ("jw-thm-3.1 --table missing.csv", "missing.csv"),
    ],
)
def test_bad_input(cli, words, message):
    run = cli("simulate", *words.split())
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_a_table_may_lose_columns_and_its_notes_are_shown(cli, tmp_path):
    table = tmp_path / "rows.csv"
    table.write_text("id,a,b,y\n" + "".join(f"{i},{i % 3},{i % 5}.5,{i % 2}\n" for i in range(30)))
    words = "simulate", "jw-eq-9", "--table", table, "--label", "y", "--trials", 5, "--json"
    assert "id" in cli(*words).err
    run = cli(*words, "--ignore", "id", "--ignore", "a")
    assert run.json["scenario"]["d"] == 1
    assert "--ignore id --ignore a" in run.json["command"]
