"""The exact numbers from which a bound is proven. Floating point only suggests them."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from pacmargin.classifiers.formulas import Formula, formula
from pacmargin.classifiers.grid import Grid, round_down
from pacmargin.classifiers.margins import Margins
from pacmargin.classifiers.methods import BEST, PAPER, Plan, Share
from pacmargin.classifiers.search import Choice, choose
from pacmargin.classifiers.space import Dimension, FeatureSpace

# The most that the grid may add to a bound; on average it adds half of this.
GRID_COST = 5e-5
RELATIVE_GRID_COST = 1e-3
# Each cell of the grid costs an integral here.
COSTLY_GRID_COST = 9e-4


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    chosen: int  # the place of the certified candidate in the plan
    share: Share
    parameters: Mapping[str, Fraction]  # those in which the statement is uniform
    grid: Grid
    space: FeatureSpace | None

    @property
    def dimension(self) -> Dimension:
        return self.plan.candidates[self.chosen].dimension

    @property
    def formula(self) -> Formula:
        return formula(self.share.statement, self.dimension)

    @property
    def values(self) -> dict[str, Fraction]:
        return {**self.parameters, **self.share.fixed}

    def proven_bound(self, *, spare: bool = False) -> Fraction:
        """An upper bound, proven in Arb and capped at 1.

        With `spare` it leaves room for another release to enclose the same value less tightly.
        """
        values = {**self.values, "n": Fraction(self.grid.n), "delta": self.share.delta}
        return self.formula.proven_value(self.grid, values, spare)


def gather(margins: Margins, plan: Plan, chosen: int) -> Evidence:
    choice = choose(margins, plan.shares(chosen))
    chosen_formula = formula(choice.share.statement, margins.dimension)
    tolerance = min(GRID_COST, RELATIVE_GRID_COST * choice.estimate)
    if chosen_formula.is_costly:
        tolerance = COSTLY_GRID_COST
    if plan.method == BEST:
        tolerance = min(tolerance, _lead_over_paper(margins, plan, chosen, choice) / 2)
    values = choice.floats(margins.n)
    grid = round_down(
        margins,
        lambda points: chosen_formula.loss(margin=points, **values),
        lambda mean_loss: chosen_formula.value(er_S=mean_loss, **values),
        tolerance,
    )
    return Evidence(plan, chosen, choice.share, choice.parameters, grid, margins.space)


def _lead_over_paper(margins: Margins, plan: Plan, chosen: int, choice: Choice) -> float:
    """How far "best" is below the paper's bound, if it is. The grid must not use that up."""
    paper = choose(margins, Plan(PAPER, plan.delta, plan.candidates).shares(chosen)).estimate
    return paper - choice.estimate if paper > choice.estimate else 1.0
