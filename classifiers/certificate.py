"""A proven bound on a classifier's error, with all that it rests on."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pandas as pd

from pacmargin.classifiers import comparison, display, saved
from pacmargin.classifiers.evidence import Evidence
from pacmargin.classifiers.methods import Share
from pacmargin.classifiers.space import Dimension
from pacmargin.numerics.margins import Margins
from pacmargin.numerics.rounding import decimal_up, float_up
from pacmargin.runtime.files import PathLike, save_document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALWAYS_ASSUMED = (
    "The rows are independent draws from the distribution on which the error is measured.",
    "The method and delta were chosen before seeing any bound.",
)


class Certificate:
    """With probability at least 1 − `delta` over the rows, the true error is at most `bound`.

    `certify`, `certify_margins` and `CertifiedSVC` make these. `print` shows a summary.
    """

    def __init__(self, margins: Margins, evidence: Evidence, assumptions: Sequence[str]) -> None:
        self._margins, self._evidence = margins, evidence
        self._assumptions = (*ALWAYS_ASSUMED, *assumptions)
        self._proven = evidence.proven_bound(with_slack=True)
        self._bound = Decimal(decimal_up(self._proven, saved.BOUND_DIGITS))

    @property
    def bound(self) -> float:
        """The bound on the deterministic classifier's error, rounded up."""
        return max(float(self._bound), float_up(self._proven))

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 1, and so says nothing."""
        return self._bound == 1

    @property
    def method(self) -> str:
        return self._evidence.plan.method

    @property
    def statement(self) -> str:
        """The id of the statement that gave the figure. It is the method, unless that is "best"."""
        return self._evidence.share.statement

    @property
    def delta(self) -> float:
        return float(self._evidence.plan.delta)

    @property
    def n(self) -> int:
        return self._margins.n

    @property
    def dimension(self) -> Dimension:
        """The d of the feature space: an int, or math.inf."""
        return self._evidence.dimension

    @property
    def training_error(self) -> float:
        """The share of the certified rows that are wrong or tied."""
        return self._margins.errors / self.n

    @property
    def mu(self) -> float | None:
        return self._parameter("mu")

    @property
    def theta(self) -> float | None:
        return self._parameter("theta")

    @property
    def gamma(self) -> float | None:
        """McAllester's margin threshold; it has nothing to do with a kernel's gamma."""
        return self._parameter("gamma")

    @property
    def account(self) -> tuple[Share, ...]:
        """How `delta` is divided. The shares add up to it exactly."""
        return self._evidence.plan.account

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the guarantee needs and no program can check."""
        return self._assumptions

    def compare(self) -> pd.DataFrame:
        """Every method's bound on the same margins, lowest first.

        Each spends all of this kernel's `delta`, so quoting the lowest after looking is not valid.
        """
        return comparison.table(self._margins, self._evidence)

    def plot(self) -> "Figure":
        """The margins with the loss charged for them, and the bounds against μ."""
        return comparison.figure(self._margins, self._evidence, self.bound)

    def summary(self) -> str:
        return display.as_text(self._evidence, self._bound, self._assumptions)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values; an infinite dimension is "inf"."""
        names = "bound vacuous method statement delta n training_error mu theta gamma"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "dimension": self.dimension if self.dimension < math.inf else "inf",
            "kernel": self._evidence.share.kernel,
            "account": [saved.share_entry(share) for share in self.account],
            "assumptions": list(self._assumptions),
        }

    def save(self, path: PathLike) -> None:
        """Write a JSON file for `pacmargin check`. It holds no rows, labels or weights."""
        body = saved.document_body(self._evidence, self._bound, self._assumptions)
        save_document(path, saved.FORMAT, saved.VERSION, body)

    def _parameter(self, name: str) -> float | None:
        value = self._evidence.values.get(name)
        return None if value is None else float(value)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"<Certificate: error ≤ {display.short_bound(self._bound)} "
            f"(delta={self.delta:g}, n={self.n}, method={self.method!r})>"
        )

    def _repr_html_(self) -> str:
        return display.as_html(self._evidence, self._bound, self._assumptions)
