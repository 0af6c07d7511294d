"""Random derivations hold in the models, and the same derivations notice each planted fault."""

from functools import cache

import pytest

from pacmargin.kernel.inequalities.rules import RULES as STEPS
from pacmargin.kernel.theorems import RULES

from .derivations import THEMES, Tally, Unsound, derive
from .faults import FAULTS, forget, planted

MOST_RUNS = 40
TALLY = Tally()


@cache
def derive_soundly(theme, seed):
    derive(theme, seed, TALLY)


def is_caught(theme, seed):
    try:
        derive(theme, seed, Tally())
    except Unsound:
        return True
    return False


def test_every_rule_proves_only_what_holds():
    forget()
    for name, theme in THEMES.items():
        for seed in range(theme.runs):
            derive_soundly(name, seed)
    assert set(+TALLY.tested) == set(RULES) - {"assume"}
    assert TALLY.steps == set(STEPS)
    assert TALLY.confirmed.total() > 500
    assert TALLY.by_z3 > 80


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_by_a_run_that_passes_without_it(name):
    theme = FAULTS[name].theme
    with planted(FAULTS[name]):
        seed = next((seed for seed in range(MOST_RUNS) if is_caught(theme, seed)), None)
    assert seed is not None
    derive_soundly(theme, seed)
