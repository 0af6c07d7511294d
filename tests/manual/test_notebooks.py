"""Runs each notebook in an empty folder, with its sliders and the solutions to its exercises.

`python tests/manual/test_notebooks.py [NOTEBOOK...]` runs them afresh and saves their outputs.
"""

import ast
import re
import sys
import tempfile
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
MAX_BYTES = 400_000
WIDGET = "application/vnd.jupyter.widget-view+json"
DETAILS = re.compile(r"<details>.*?</details>", re.DOTALL)
CODE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LIBRARIES = {"ipywidgets", "matplotlib", "mpmath", "numpy", "pacmargin", "sklearn", "sympy"}

# ipywidgets catches what a callback raises and only shows it, so each failure is noted on its way.
WATCH_SLIDERS = """
import functools as _functools
import ipywidgets as _ipywidgets

_panels, _failures, _build = [], [], _ipywidgets.interactive.__init__

def _watched(panel, callback, *options, **controls):
    @_functools.wraps(callback)
    def noting(**values):
        try:
            return callback(**values)
        except Exception as error:
            _failures.append(f"{callback.__name__}({values}) raised {error!r}")

    _panels.append(panel)
    _build(panel, noting, *options, **controls)

_ipywidgets.interactive.__init__ = _watched
"""
MOVE_SLIDERS = """
assert _panels, "there is no slider"
for _panel in _panels:
    for _end in (min, max):
        for _slider in _panel.kwargs_widgets:
            _ends = [_slider.min, _slider.max]
            if hasattr(_slider, "base"):
                _ends = [_slider.base**exponent for exponent in _ends]
            _slider.value = _end(_ends)
assert not _failures, _failures
"""

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def read(path):
    return nbformat.read(path, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def outputs(notebook):
    return [output for cell in cells(notebook, "code") for output in cell.outputs]


def solutions(notebook):
    prose = "\n".join(cell.source for cell in cells(notebook, "markdown"))
    return [code for folded in DETAILS.findall(prose) for code in CODE.findall(folded)]


def execute(notebook, folder):
    client = NotebookClient(
        notebook,
        timeout=300,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    )
    return client.execute()


def run_with_sliders(sources, folder, afterwards=()):
    sources = [WATCH_SLIDERS, *sources, MOVE_SLIDERS, *afterwards]
    return execute(new_notebook(cells=[new_code_cell(source) for source in sources]), folder)


def is_live(output):
    """Sliders and progress bars mean nothing without the kernel that made them."""
    data = output.get("data")
    return data is not None and (WIDGET in data or not data.get("text/plain", "?").strip())


def refresh(path):
    with tempfile.TemporaryDirectory() as folder:
        notebook = execute(read(path), folder)
    for cell in cells(notebook, "code"):
        cell.outputs = [output for output in cell.outputs if not is_live(output)]
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)


@each_notebook
def test_runs_with_its_sliders_and_solutions(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = read(path)
    sources = [cell.source for cell in cells(notebook, "code")]
    result = run_with_sliders(sources, tmp_path, solutions(notebook))
    assert not [output.text for output in outputs(result) if "Warning:" in output.get("text", "")]
    assert not list(tmp_path.iterdir())


def test_a_callback_that_fails_at_the_end_of_a_slider_is_caught(tmp_path):
    source = "from ipywidgets import interactive\ninteractive(lambda x: 1 / x, x=(0, 4))"
    with pytest.raises(CellExecutionError, match="raised ZeroDivisionError"):
        run_with_sliders([source], tmp_path)


@each_notebook
def test_outputs_are_saved_and_clean(path):
    notebook = read(path)
    nbformat.validate(notebook)
    code, saved = cells(notebook, "code"), outputs(notebook)
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any("image/png" in output.get("data", {}) for output in saved)
    assert not any(output.output_type == "error" or is_live(output) for output in saved)
    assert not any(output.get("name") == "stderr" for output in saved)
    assert not any(cell.metadata for cell in notebook.cells)
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert path.stat().st_size < MAX_BYTES
    words = [output.get("text") or output.data["text/plain"] for output in saved]
    assert not re.search(r"(?<![\w)])/\w+/|\x1b", "\n".join(words))


@each_notebook
def test_each_slider_follows_a_static_picture(path):
    code = cells(read(path), "code")
    for before, cell in pairwise(code):
        if "interactive(" in cell.source:
            assert any("image/png" in output.get("data", {}) for output in before.outputs)


@each_notebook
def test_ends_with_exercises_whose_solutions_are_folded(path):
    notebook = read(path)
    sources = [cell.source for cell in notebook.cells]
    exercises = sources[sources.index("## Exercises") + 1 :]
    assert len(exercises) >= 2
    assert all(exercise.endswith("</details>") for exercise in exercises)
    assert all(CODE.search(exercise) for exercise in exercises)


@each_notebook
def test_uses_only_public_names(path):
    notebook = read(path)
    source = "\n".join([cell.source for cell in cells(notebook, "code")] + solutions(notebook))
    modules = {"pacmargin"} | {
        f"pacmargin.{layer}"
        for layer in ("classifiers", "numerics", "prover", "simulate", "theory")
    }
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                assert alias.name.split(".")[0] in LIBRARIES | sys.stdlib_module_names
                assert not alias.name.startswith("pacmargin.")
        elif isinstance(node, ast.ImportFrom):
            assert node.module.split(".")[0] in LIBRARIES | sys.stdlib_module_names
            if node.module.startswith("pacmargin"):
                assert node.module in modules
                public = import_module(node.module).__all__
                assert {alias.name for alias in node.names} <= set(public)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if isinstance(node.value, ast.Name) and node.value.id == "pm":
                assert node.attr in import_module("pacmargin").__all__


def test_the_readme_lists_every_notebook():
    listed = re.findall(r"\]\((.*?\.ipynb)\)", (FOLDER / "README.md").read_text(encoding="utf-8"))
    assert listed
    assert listed == [path.name for path in NOTEBOOKS]


@pytest.mark.parametrize("path", [*NOTEBOOKS, FOLDER / "README.md"], ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    for target in re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))", path.read_text(encoding="utf-8")):
        assert (FOLDER / target).exists(), target


if __name__ == "__main__":
    for name in sys.argv[1:] or NOTEBOOKS:
        refresh(Path(name))
        print(f"saved {name}")
