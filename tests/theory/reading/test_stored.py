"""The stored claims are the catalogue's, and spare the wait for SymPy."""

import subprocess
import sys
from dataclasses import fields

import pytest

import pacmargin as pm
from pacmargin.theory import storing
from pacmargin.theory.reading import stored
from pacmargin.theory.reading.sources import read


def test_the_files_are_up_to_date():
    for path, text in storing.contents().items():
        stale = set(path.read_text(encoding="utf-8").splitlines()) ^ set(text.splitlines())
        assert not {line.partition(":")[0] for line in stale}, "run `make generated`"


@pytest.mark.parametrize("id", stored.entries(stored.BOUNDS))
def test_an_id_is_read_as_its_statement_is(id):
    by_id, by_statement = read(id), read(pm.statement(id))
    assert by_id.theorem.conclusion is by_statement.theorem.conclusion
    for name in (field.name for field in fields(by_id) if field.name != "theorem"):
        assert repr(getattr(by_id, name)) == repr(getattr(by_statement, name)), name


def test_numbers_for_a_bound_need_no_sympy():
    code = """
import sys, pacmargin as pm
values = {"er_S": 0.05, "KL": 30, "n": 10_000, "delta": 0.05}
pm.enclose("maurer", values), pm.compare(values), pm.lambdify("pb-quadratic")(**values)
sys.exit("sympy" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
