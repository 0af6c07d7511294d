"""Every bound that applies to an empirical risk, a KL, n and δ from someone's own training."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.sorts import COUNT, INNER_SHARE, NONNEGATIVE, SHARE
from pacmargin.kernel.terms import Term, number, variable
from pacmargin.numerics.proven.balls import compile_exact
from pacmargin.numerics.proven.conditions import checked, require_known, satisfied
from pacmargin.numerics.proven.formatting import UpperBound
from pacmargin.numerics.proven.refinement import NumberPoint, floats_at, numbers_at, read_point
from pacmargin.numerics.proven.rounding import decimal_up, upper_end
from pacmargin.numerics.searches.offers import RISKS, Offer, offers
from pacmargin.numerics.searches.optimisation import Optimum, optimum_at
from pacmargin.numerics.searches.tables import Row, as_frame, as_tabular
from pacmargin.runtime.errors import InputError, PacMarginError, unknown_name
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import range_conditions, term_text
from pacmargin.theory.reading.record import Reading

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from pacmargin.theory.statements import Statement

DIGITS = 10
_RANGES = {"delta": INNER_SHARE, "n": COUNT, "er_S": SHARE, "KL": NONNEGATIVE}
_ANY_BOUND = Reading(
    "compare", number(0), tuple(c for x in _RANGES for c in range_conditions(x, _RANGES[x]))
)


class _NoRow(InputError, KeyError):
    __str__ = InputError.__str__  # KeyError would put the message in quotes


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Mapping[str, Row]):
    """The bounds that `compare` found: a mapping from ids to rows, lowest first for each risk.

    A row has the `id`, `name` and `source`, the `risk` that it bounds, its proven `bound`, the
    `parameters` that were optimised, `vacuous` and `assumed`. `after_choosing` is its bound at an
    equal share of δ, which holds even if the row is picked for being the lowest.

    Attributes
    ----------
    rows : tuple
    left_out : dict
        Why each other bound does not apply, by id.
    inputs : dict
        The values that were given, as floats.

    Examples
    --------
    >>> from pacmargin import compare
    >>> row = compare(er_S=0.05, KL=30, n=10_000, delta=0.05)["maurer"]
    >>> row.bound < row.after_choosing
    True
    """

    rows: tuple[Row, ...]
    left_out: dict[str, str]
    inputs: dict[str, float]

    def __getitem__(self, id: str) -> Row:
        for row in self.rows:
            if row.id == id:
                return row
        if id in self.left_out:
            raise _NoRow(f"{id} was left out: {self.left_out[id]}")
        raise _NoRow(str(unknown_name("bound", id, self)))

    def __iter__(self) -> Iterator[str]:
        return (row.id for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def note(self) -> str:
        return (
            "Each bound spends all of δ, so it holds if it was chosen before the sample. Picking "
            f"the lowest afterwards costs δ: quote it after choosing, where each has δ/{len(self)}."
        )

    def to_dict(self) -> dict[str, Any]:
        rows = [asdict(row) for row in self.rows]
        return {"bounds": rows, "left_out": self.left_out, "note": self.note}

    def to_frame(self, digits: int = 6) -> "pd.DataFrame":
        """The rows by id, with each bound rounded up to so many places after the point."""
        return as_frame(self.rows, digits)

    def to_latex(self, digits: int = 4) -> str:
        """A tabular of names, sources and bounds, rounded up to so many places after the point."""
        return as_tabular(self._groups(), digits)

    def plot(self) -> "Figure":
        """Each bound, before and after the cost of choosing, beside the empirical risk."""
        from pacmargin.plots.bounds import compared  # Matplotlib is slow to import

        groups = {
            risk: {row.id: (row.bound, row.after_choosing) for row in rows}
            for risk, rows in self._groups().items()
        }
        return compared(groups, self.inputs.get("er_S"))

    def _groups(self) -> dict[str, list[Row]]:
        return {row.risk: [x for x in self.rows if x.risk == row.risk] for row in self.rows}

    def __str__(self) -> str:
        width = max(len(name) for row in self.rows for name in (row.risk, "  " + row.id)) + 2
        lines = []
        for risk, rows in self._groups().items():
            lines.append(f"{risk:{width}}{'bound':16}after choosing")
            for row in rows:
                remarks = [f"{name} = {x:.12g}" for name, x in row.parameters.items()]
                remarks += ["vacuous"] if row.vacuous else []
                figures = "".join(
                    f"{float(x):<16.{DIGITS}g}" for x in (row.bound, row.after_choosing)
                )
                lines.append(f"{'  ' + row.id:{width}}{figures}{', '.join(remarks)}".rstrip())
                lines += [f"    assumed: {hypothesis}" for hypothesis in row.assumed]
        if self.left_out:
            lines += ["Left out", *(f"  {x:{width - 2}}{why}" for x, why in self.left_out.items())]
        if len(self) > 1:
            lines += ["", self.note.replace(". ", ".\n")]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'


def compare(
    values: Mapping[Any, Any] | None = None, *, also: Sequence["Statement | str"] = (), **named: Any
) -> Comparison:
    """Every bound that applies to these numbers, proven and rounded up.

    A parameter for which a bound holds uniformly is optimised. One that must be fixed before the
    sample is never tuned: its bound is left out unless it is given.

    Parameters
    ----------
    values, **named
        `er_S`, `KL`, `n` and `delta`, and any further inputs such as `lambda` or `square_S`. They
        are exact, as for `enclose`. The loss must lie in [0, 1], but for `pb-sub-gaussian` and
        `pb-second-moment`. `m` is the number of examples that the prior was learned on.
    also : list of Statement or str
        Your own bounds, which may be texts as for `decide`, to list beside the catalogue's.

    Returns
    -------
    Comparison

    Examples
    --------
    Dziugaite and Roy's network T-600:

    >>> round(compare(er_S=0.028, KL=5144, n=55_000, delta=0.025)["maurer"].bound, 5)
    0.16064
    """
    point = read_point(values)
    if twice := point.keys() & named.keys():
        raise InputError(f"{min(twice)} is given twice; expected one value for each name")
    point |= read_point(named)
    bounds = offers(also)
    require_known(point, [("n", "delta"), *(offer.names for offer in bounds)])
    if missing := {"n", "delta"} - point.keys():
        raise InputError(f"compare needs a value for {', '.join(sorted(missing))}")
    sizes = point.keys() & set().union(*(offer.sizes for offer in bounds))
    obstacles = {offer: offer.obstacle(point.keys(), sizes) for offer in bounds}
    wider = [offer for offer, reason in obstacles.items() if offer.takes_wider_loss and not reason]
    checked(_ANY_BOUND, {name: x for name, x in point.items() if not wider or name != "er_S"})
    usual = {*wider, *offers([])}  # an input tells of the loss even if its own bound is left out
    for limit in (x for offer in bounds if offer in usual for x in offer.limits_for_shares):
        if names_in(limit) <= point.keys() and not satisfied([limit], point):
            if not wider:
                raise InputError(f"a loss in [0, 1] needs {term_text(limit)}")
            unmet = f"needs a loss in [0, 1], for which {term_text(limit)}"
            obstacles |= {x: obstacles[x] or unmet for x in bounds if not x.takes_wider_loss}

    found, left_out, errors = {}, {}, []
    for offer, reason in obstacles.items():
        if reason:
            left_out[offer.bound.name] = reason
            continue
        try:
            found[offer] = _optimum(offer, point, 1)
        except PacMarginError as error:
            errors.append(error)
            left_out[offer.bound.name] = str(error)
    if not found:
        raise errors[0] if errors else InputError(_advice(sizes))
    rows = [_row(offer, best, point, len(found), bool(wider)) for offer, best in found.items()]
    risks = [*RISKS.values(), *(row.risk for row in rows)]
    rows.sort(key=lambda row: (risks.index(row.risk), row.bound))
    return Comparison(tuple(rows), left_out, floats_at(point))


def _advice(sizes: set[str]) -> str:
    if len(sizes - {"m"}) > 1:
        return "give draws or draws_per_example, whichever er_S was found with, and not both"
    if sizes == {"m", "draws_per_example"}:
        return "no bound takes both m and draws_per_example; leave m out, and give n − m as n"
    last = "delta, and delta_draws" if sizes - {"m"} else "delta"
    return f"no bound applies; give er_S, KL, n and {last}"


def _optimum(offer: Offer, point: NumberPoint, rows: int) -> Optimum:
    """The bound at an equal share of each chance of failure."""
    bound = offer.bound
    taken = bound.allowed - offer.searched(point)
    own = {x: point[x] for x in point if x in taken}
    pinned = offer.pinned(set(point).union(*map(names_in, offer.chances.values())))
    with working_precision(256):
        shares = {x: -upper_end(numbers_at(point)[x] / rows, -1) for x in offer.chances}
    for name, chance in reversed(offer.chances.items()):
        own |= _paying(chance, shares[name], own, name, pinned)
    for name, chance in offer.chances.items():
        if not names_in(chance) <= own.keys() or not _is_within(chance, shares[name], own):
            raise InputError(f"it fails with probability {bound.worded(chance)}, not with {name}")
    return optimum_at(bound, own)


def _paying(
    chance: Term, share: Any, point: NumberPoint, name: str, pinned: frozenset[str]
) -> NumberPoint:
    """A value for the variable behind a chance, at which that should be at most the share."""
    knob = chance.name if chance.op == "variable" else name
    if knob in pinned or knob not in names_in(chance):
        return {}
    start = point | {knob: point.get(knob, share)}
    if not names_in(chance) <= start.keys() or _is_within(chance, share, start):
        return {knob: start[knob]}
    with working_precision(256):  # exact if the chance is affine in it
        at, value = numbers_at(start), compile_exact(chance)
        slope = (value(at) - value(at | {knob: at[knob] / 2})) / (at[knob] / 2)
        return {knob: -upper_end(at[knob] - (value(at) - share) / slope, -1)} if slope > 0 else {}


def _is_within(chance: Term, share: Any, point: NumberPoint) -> bool:
    return satisfied([chance <= variable("the share")], point | {"the share": share})


def _row(offer: Offer, best: Optimum, point: NumberPoint, rows: int, is_loss_open: bool) -> Row:
    bound = offer.bound
    notes = ["the loss lies in [0, 1]"] if is_loss_open and not offer.takes_wider_loss else []
    try:
        chosen = _optimum(offer, point, rows).bound if rows > 1 else best.bound
    except PacMarginError:  # it cannot be had at so small a chance
        chosen = bound.top
    return Row(
        bound.name,
        offer.risk,
        _printable(best.bound),
        _printable(chosen),
        {name: float(x) for name, x in best.parameters.items()},
        _printable(best.bound) >= bound.top,
        (*notes, *offer.notes, *best.assumed),
        bound.title or bound.name,
        bound.source,
    )


def _printable(bound: float) -> float:
    """A float of few digits. Neither it nor the decimal that it prints as is below the bound."""
    return UpperBound(max(bound, float(decimal_up(bound, DIGITS))))
