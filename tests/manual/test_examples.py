"""Runs the examples of the README and the manual, each page in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = """
from pacmargin.cli import main as _main
assert _main({arguments!r}) == {code}, {line!r}
"""


def program(page):
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield block
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("pacmargin "):
                code = re.search(r"# exit (\d+)", line)
                arguments = shlex.split(line, comments=True)[1:]
                yield COMMAND.format(arguments=arguments, code=code[1] if code else 0, line=line)


@pytest.mark.parametrize("page", [p for p in PAGES if any(program(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(program(page)), encoding="utf-8")
    environment = os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    run = subprocess.run(
        [sys.executable, "examples.py"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
            assert anchor in slugs, f"{target}#{anchor}"
