"""`verify` and `eval` from a cold start, against the first release in the same run.

It needs the git history, from which it unpacks that release beside this environment's libraries.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "8d5b794"
REPEATS = 5
EVAL = ["eval", "jw-thm-3.1", "er_S=0.05", "mu=20", "d=10", "n=10000", "delta=0.05"]


def unpack(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    package = shutil.move(folder / "app", folder / "pacmargin")
    for layer in ("runtime", "plots", "theory", "numerics", "prover", "classifiers", "simulate"):
        shutil.move(folder / layer, package)


def run(arguments, path):
    """The command's output, and its CPU seconds."""
    environment = os.environ | {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-P", "-c", "from pacmargin.cli import main; exit(main())"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([*command, *arguments], env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as released:
        unpack(Path(released))
        ids = [x["id"] for x in json.loads(run(["list", "--json"], released)[0])["statements"]]
        for name, arguments in ((f"verify, {len(ids)} ids", ["verify", *ids]), ("eval", EVAL)):
            turns = [[run(arguments, path)[1] for path in (released, "")] for _ in range(REPEATS)]
            old, new = map(min, zip(*turns, strict=True))
            print(f"{name}: {new:.2f} CPU s against {old:.2f}, {old / new:.2f} times as fast")


if __name__ == "__main__":
    main()
