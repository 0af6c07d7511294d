"""Every public name is documented, and the examples in its docstring give what they show."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import pacmargin

DOCS = Path(__file__).parents[2] / "docs"
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
LAYERS = ("classifiers", "numerics", "prover", "simulate", "theory")
MODULES = [pacmargin, *(import_module(f"pacmargin.{layer}") for layer in LAYERS)]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if module is pacmargin or getattr(module, name) is not getattr(pacmargin, name, None)
}
# The others are symbols, terms, and kinds of variables that a factory makes.
WITH_DOCSTRINGS = [
    name for name, value in PUBLIC.items() if name.endswith(f".{getattr(value, '__name__', '')}")
]


def sections(value):
    """The sections of a NumPy-style docstring, by their titles."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(value.__doc__ or ""), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def names_in_tables(page):
    """For each row of a table, the names that open a piece of code in each cell."""
    rows = re.findall(r"^\|(.*)\|$", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    return [[re.findall(r"`([\w.]+)[^`]*`", cell) for cell in row.split("|")] for row in rows]


@pytest.mark.parametrize("name", WITH_DOCSTRINGS)
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    assert ">>>" in sections(PUBLIC[name]).get("Examples", "")
    runner, report = doctest.DocTestRunner(verbose=False, optionflags=LENIENT), []
    itself = {name.rpartition(".")[2]: PUBLIC[name]}
    tests = doctest.DocTestFinder().find(PUBLIC[name], name, globs=itself)
    assert any(example.want for test in tests for example in test.examples)
    for test in tests:
        runner.run(test, out=report.append)
    assert not report, "".join(report)


@pytest.mark.parametrize("name", [n for n in WITH_DOCSTRINGS if inspect.isroutine(PUBLIC[n])])
def test_a_function_describes_its_parameters_and_its_result(name):
    found = sections(PUBLIC[name])
    headings = re.findall(r"^(\S.*?)(?: :.*)?$", found.get("Parameters", ""), re.MULTILINE)
    described = set(re.findall(r"\w+", " ".join(headings)))
    assert described >= set(inspect.signature(PUBLIC[name]).parameters)
    assert "Returns" in found


def test_plain_objects_stand_in_a_table():
    listed = {f"pacmargin.theory.{n}" for row in names_in_tables("api/theory.md") for n in row[0]}
    assert listed == set(PUBLIC) - set(WITH_DOCSTRINGS)


def test_the_reference_lists_just_the_public_names():
    rows = names_in_tables("reference.md")
    listed = {name for row in rows for name in row[0]}
    assert set(pacmargin.__all__) <= listed
    further = {row[0][0]: row[1] for row in rows if row[0] and row[0][0].startswith("pacmargin.")}
    for module, names in further.items():
        assert set(names) <= set(import_module(module).__all__)
    for module, _, name in (name.rpartition(".") for name in PUBLIC):
        assert module in ("pacmargin", "pacmargin.theory") or name in further[module]
