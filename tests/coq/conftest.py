"""These tests need Coq, and fail without it. `make coq` runs them."""

import re
import subprocess
from importlib.resources import files

import pytest

LIBRARY = ("Definitions", "Rules", "Limits", "Gaussian", "Inverse", "Xi")
# What an export has of the library, and its other lines that one run for all does without.
SHARED = re.compile(r"(?ms)^Module (\w+)\.$.*?^End \1\.$|^(?:From|Require|Import|Print) .*?$")


def coqc(folder, name, text):
    (folder / f"{name}.v").write_text(text, encoding="utf-8")
    command = ["coqc", "-q", "-noglob", "-w", "none", f"{name}.v"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="session")
def complaint(tmp_path_factory):
    """What Coq has against some exports, or "". One run checks all, on the whole library."""
    folder = tmp_path_factory.mktemp("coq")
    for name in LIBRARY:
        source = files("pacmargin.prover.coq") / "library" / f"{name}.v"
        assert coqc(folder, name, source.read_text(encoding="utf-8")).stderr == ""

    def check(exports):
        text = f"From Interval Require Import Tactic.\nRequire Import {' '.join(LIBRARY)}.\n"
        for i, sources in enumerate(exports):
            margins, proof, claim = (
                SHARED.sub("", sources.get(name, "")) for name in ("Margins", "Proof", "Claim")
            )
            text += (
                f"Module M{i}.\n{margins}\nModule Proof.\n{proof}\nEnd Proof.\n{claim}\nEnd M{i}.\n"
            )
        run = coqc(folder, "Together", text)
        if not run.returncode:
            return ""
        line = int(re.search(r"line (\d+)", run.stderr)[1])
        heading = re.search(r"\(\* (?:Proved|Refuted|The [vf]).*", text.split("\n", line - 1)[-1])
        return f"{heading and heading[0]} {run.stderr[-1500:]}"

    return check


@pytest.fixture
def exported(tmp_path_factory):
    """The files of a result's export, by name."""
    from pacmargin import export_coq

    def export(result):
        folder = export_coq(result, tmp_path_factory.mktemp("export"), check=False).folder
        return {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.v")}

    return export
