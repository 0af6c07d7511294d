"""Fails unless a wheel holds just the source files of a checkout: CHECKOUT WHEEL."""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

checkout, wheel = map(Path, sys.argv[1:])
settings = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))
expected = {
    package.replace(".", "/") + path.removeprefix(folder)
    for package, folder in settings["tool"]["setuptools"]["package-dir"].items()
    for path in subprocess.check_output(
        ["git", "ls-files", folder], cwd=checkout, text=True
    ).split()
}
packed = {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("pacmargin/")}
if packed != expected:
    sys.exit(f"the wheel lacks {sorted(expected - packed)} and adds {sorted(packed - expected)}")
