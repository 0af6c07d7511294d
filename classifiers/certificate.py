"""A proven bound on a classifier's error, with all that it rests on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import pandas as pd

from pacmargin.classifiers import comparison, display, saved
from pacmargin.classifiers.copies import Copies
from pacmargin.classifiers.evidence import Evidence
from pacmargin.classifiers.methods import Share
from pacmargin.classifiers.space import Dimension
from pacmargin.classifiers.splits import HOLDOUT, HoldOut, SetShare
from pacmargin.numerics.margins import Margins
from pacmargin.numerics.proven.formatting import UpperBound
from pacmargin.numerics.proven.rounding import decimal_up
from pacmargin.runtime.files import PathLike, save_document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALWAYS_ASSUMED = (
    "The rows are independent draws from the distribution on which the error is measured.",
    "The method and delta were chosen before seeing any bound.",
)


class _Proven(ABC):
    """What every kind of certificate has."""

    _copies: Copies | None = None  # an older pickle lacks it

    def __init__(self, proven: Fraction, assumptions: Sequence[str], copies: Copies | None) -> None:
        self._proven, self._copies = proven, copies
        self._bound = Decimal(decimal_up(proven, saved.BOUND_DIGITS))
        self._assumptions = (*ALWAYS_ASSUMED, *assumptions, *(copies.assumptions if copies else ()))

    @property
    def bound(self) -> float:
        """The bound on the deterministic classifier's error, rounded up."""
        return UpperBound(max(float(self._bound), UpperBound.of(self._proven)))

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 1, and so says nothing."""
        return self._bound == 1

    @property
    def delta(self) -> float:
        return float(self._delta)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the guarantee needs and no program can check."""
        return self._assumptions

    @property
    def copies(self) -> str | None:
        """The setting for rows that repeat, or None if the rows were not searched for any."""
        return self._copies.setting if self._copies else None

    @property
    @abstractmethod
    def method(self) -> str: ...

    @property
    @abstractmethod
    def n(self) -> int: ...

    @property
    @abstractmethod
    def _delta(self) -> Fraction: ...

    @abstractmethod
    def _facts(self) -> display.Facts: ...

    def _shared_entries(self) -> dict[str, Any]:
        repeats = self._copies.counts if self._copies else None
        return {"copies": self.copies, "repeats": repeats, "assumptions": list(self._assumptions)}

    def _save(self, path: PathLike, body: dict[str, Any]) -> None:
        shared: dict[str, Any] = {"bound": str(self._bound), **self._shared_entries()}
        if self._copies:
            shared["repeats"] = {name: str(count) for name, count in self._copies.counts.items()}
        save_document(path, saved.FORMAT, saved.VERSION, shared | body)

    def summary(self) -> str:
        return display.as_text(self._delta, self._bound, self._facts())

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"<Certificate: error ≤ {display.short_bound(self._bound)} "
            f"(delta={self.delta:g}, n={self.n}, method={self.method!r})>"
        )

    def _repr_html_(self) -> str:
        return display.as_html(self._delta, self._bound, self._facts())


class Certificate(_Proven):
    """With probability at least 1 − `delta` over the rows, the true error is at most `bound`.

    `certify`, `certify_margins` and `CertifiedSVC` make these. `print` shows a summary.

    Examples
    --------
    >>> from pacmargin import certify_margins
    >>> certificate = certify_margins([0.3] * 950 + [-0.1] * 50, d=10)
    >>> certificate.training_error, round(certificate.bound, 2), certificate.statement
    (0.05, 0.12, 'free-margin')
    """

    def __init__(
        self,
        margins: Margins,
        evidence: Evidence,
        assumptions: Sequence[str],
        copies: Copies | None,
    ) -> None:
        own = ["No row of the distribution is zero."] if evidence.plan.is_own else []
        super().__init__(evidence.proven_bound(with_slack=True), [*assumptions, *own], copies)
        self._margins, self._evidence = margins, evidence

    @property
    def method(self) -> str:
        return self._evidence.plan.name

    @property
    def statement(self) -> str:
        """The id of the statement that gave the figure. It is the method, unless that is "best"."""
        return self._evidence.share.statement

    @property
    def n(self) -> int:
        return self._margins.n

    @property
    def dimension(self) -> Dimension:
        """The d of the feature space: an int, or math.inf."""
        return self._evidence.dimension

    @property
    def training_error(self) -> float:
        """The share of the certified rows that are wrong, tied, or charged as copies."""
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

    def compare(self) -> pd.DataFrame:
        """Every method's bound on the same margins, lowest first.

        Each spends all of this kernel's `delta`, so quoting the lowest after looking is not valid.
        """
        return comparison.table(self._margins, self._evidence)

    def plot(self) -> "Figure":
        """The margins with the loss charged for them, and the bounds against μ."""
        return comparison.figure(self._margins, self._evidence, self.bound)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values; an infinite dimension is "inf"."""
        names = "bound vacuous method statement delta n training_error mu theta gamma"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "dimension": self.dimension if self.dimension < math.inf else "inf",
            "kernel": self._evidence.share.kernel,
            "account": [saved.share_entry(share) for share in self.account],
            **self._shared_entries(),
        }

    def save(self, path: PathLike) -> None:
        """Write a JSON file for `pacmargin check`. It holds no rows, labels or weights."""
        self._save(path, saved.margin_body(self._evidence))

    def _parameter(self, name: str) -> float | None:
        value = self._evidence.values.get(name)
        return None if value is None else float(value)

    @property
    def _delta(self) -> Fraction:
        return self._evidence.plan.delta

    def _facts(self) -> display.Facts:
        return display.margin_facts(self._evidence, self._bound, self._copies, self._assumptions)


class HoldOutCertificate(_Proven):
    """With probability at least 1 − `delta` over the rows, the true error is at most `bound`.

    `CertifiedClassifier` makes these. `print` shows a summary.

    Examples
    --------
    No errors on 300 test rows, at a third of δ, give the bound 1 − (0.05/3)^(1/300).

    >>> from sklearn.svm import SVC
    >>> from pacmargin import CertifiedClassifier
    >>> model = CertifiedClassifier(SVC(), copies="independent")
    >>> certificate = model.fit([[0], [1]] * 450, [0, 1] * 450).certificate_
    >>> certificate.errors, certificate.n, round(certificate.bound, 4)
    (0, 300, 0.0136)
    """

    statement = HOLDOUT

    def __init__(self, held_out: HoldOut, assumptions: Sequence[str], copies: Copies) -> None:
        super().__init__(held_out.proven_bound(), assumptions, copies)
        self._held_out = held_out

    @property
    def method(self) -> str:
        """How the rows were split: "folds" or "screened"."""
        return self._held_out.splits.method

    @property
    def n(self) -> int:
        """The rows of the chosen test set."""
        return self._held_out.share.n

    @property
    def errors(self) -> int:
        """On the chosen test set. It was picked for having few, so errors/n is optimistic."""
        return self._held_out.errors

    @property
    def account(self) -> tuple[SetShare, ...]:
        """Each test set's size and share of `delta`. The shares add up to it exactly."""
        return self._held_out.splits.account

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values."""
        names = ("bound", "vacuous", "method", "statement", "delta", "n", "errors")
        return {
            **{name: getattr(self, name) for name in names},
            "account": list(map(saved.set_entry, self.account)),
            **self._shared_entries(),
        }

    def save(self, path: PathLike) -> None:
        """Write a JSON file for `pacmargin check`. It holds no rows, labels or model."""
        self._save(path, saved.holdout_body(self._held_out))

    @property
    def _delta(self) -> Fraction:
        return self._held_out.splits.delta

    def _facts(self) -> display.Facts:
        return display.holdout_facts(self._held_out, self._copies, self._assumptions)
