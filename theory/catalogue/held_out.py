"""The bound for one of several test sets, which share δ between them."""

from sympy import Symbol

from pacmargin.theory.catalogue.chernoff import holdout
from pacmargin.theory.functions import clopper_pearson
from pacmargin.theory.ranges import TEST_SETS
from pacmargin.theory.risks import error
from pacmargin.theory.statements import Statement
from pacmargin.theory.symbols import delta, n
from pacmargin.theory.terms import D, S

K = Symbol("K", integer=True, positive=True)

holdout_share = Statement(
    "holdout-share",
    title="The hold-out bound for a test set that gets δ/K",
    source="Clopper and Pearson (1934), at Bonferroni's level",
    note="Each test set has its own classifier, chosen without it. If the sets' shares add up to "
    "δ, all their bounds hold at once, and the lowest may be quoted.",
    hypotheses=[delta < 1],
    failure=delta / K,
    ranges={"K": TEST_SETS},
    conclusion=error(D) <= clopper_pearson(error(S), n, delta / K),
    proof=[holdout.at(delta=delta / K)],
)
