"""Random derivations hold in the models, and the same derivations notice each planted fault."""

import pytest

from pacmargin.kernel.theorems import RULES

from .derivations import THEMES, Tally, Unsound, derive
from .faults import FAULTS, forget, planted

RUNS = 2
# A change to the kernel reshuffles the runs, so a fault may take more than RUNS of them.
MOST_RUNS = 40


def test_every_rule_proves_only_what_holds():
    forget()
    tally = Tally()
    for theme in THEMES:
        for seed in range(RUNS):
            derive(theme, seed, tally)
    assert set(+tally.tested) == set(RULES) - {"assume"}
    assert tally.confirmed.total() > 800
    assert tally.by_z3 > 100


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(name):
    def derive_all():
        for seed in range(MOST_RUNS):
            derive(FAULTS[name].theme, seed, Tally())

    with planted(FAULTS[name]), pytest.raises(Unsound):
        derive_all()
