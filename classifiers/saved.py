"""The saved form of a certificate, and its check.

The check trusts the description of the sample (its grid, n and d, or its count of test errors),
and nothing else: it draws up the δ account afresh, tests the statement's conditions, and proves the
bound again.
"""

from collections.abc import Mapping
from dataclasses import asdict
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from pacmargin.classifiers.copies import PILOT, STATED, Copies
from pacmargin.classifiers.evidence import MAX_CELLS, Evidence
from pacmargin.classifiers.methods import Candidate, Plan, Share, checked_delta, checked_method
from pacmargin.classifiers.space import Dimension, FeatureSpace, checked_dimension
from pacmargin.classifiers.splits import HOLDOUT, HoldOut, SetShare, Splits
from pacmargin.numerics.margins import Margins
from pacmargin.numerics.proven.rounding import decimal_down, decimal_up
from pacmargin.runtime.errors import InputError, PacMarginError
from pacmargin.runtime.files import Check
from pacmargin.syntax.numbers import exact_number, shortened

FORMAT = "pacmargin-certificate"
# Version 1 is a margin certificate, and 2 a hold-out one. Version 3 is either, and records copies.
VERSION = 3
BOUND_DIGITS = 10

MAX_ROWS = 10**12
MAX_CANDIDATES = 2000
MAX_NUMBER_BITS = 4000
MAX_INTEGRALS, MAX_PARAMETER_OF_INTEGRALS = 5000, 10**12


def exact_text(value: Fraction) -> str:
    """A short decimal if `value` is one, and else a ratio."""
    decimal = Decimal(decimal_down(value, 30))
    return str(decimal) if decimal == value else str(value)


def share_entry(share: Share) -> dict[str, Any]:
    return {
        "kernel": share.kernel,
        "statement": share.statement,
        "fixed": {name: exact_text(value) for name, value in share.fixed.items()},
        "delta": exact_text(share.delta),
    }


def margin_body(evidence: Evidence) -> dict[str, Any]:
    plan, grid, space = evidence.plan, evidence.grid, evidence.space
    if plan.is_own:
        raise InputError(
            f"a certificate by {plan.name} cannot be saved, since `check` knows only the methods "
            "of the catalogue; keep to_dict(), and save the proof with verify(statement).save"
        )
    return {
        "method": plan.method,
        "delta": exact_text(plan.delta),
        "n": str(grid.n),
        "training_errors": str(grid.errors),
        "dimension": str(evidence.dimension),
        "kernel": evidence.share.kernel,
        "statement": evidence.share.statement,
        "parameters": {name: exact_text(value) for name, value in evidence.values.items()},
        "space": space and {key: None if x is None else str(x) for key, x in asdict(space).items()},
        "candidates": [{"kernel": c.name, "dimension": str(c.dimension)} for c in plan.candidates],
        "account": [share_entry(share) for share in plan.account],
        "zero_rows": str(grid.zero_rows),
        "margins": [exact_text(point) for point in grid.finite],
        "counts": [str(count) for count in grid.weights[grid.first_finite :]],
    }


def set_entry(share: SetShare) -> dict[str, str]:
    return {"n": str(share.n), "delta": exact_text(share.delta)}


def holdout_body(held_out: HoldOut) -> dict[str, Any]:
    splits = held_out.splits
    return {
        "method": splits.method,
        "delta": exact_text(splits.delta),
        "statement": HOLDOUT,
        "rows": str(splits.rows),
        "seed": str(splits.seed),
        "set": str(held_out.place),
        "n": str(held_out.share.n),
        "errors": str(held_out.errors),
        "account": list(map(set_entry, splits.account)),
    }


def check_document(document: Mapping[str, Any]) -> Check:
    """Whether a saved certificate's contents support its bound."""
    try:
        claimed = _number(_field(document, "bound"), "bound")
        _require(claimed <= 1, "the bound is above 1")
        assumptions = _list(document, "assumptions", 100)
        _require(
            bool(assumptions) and all(isinstance(text, str) and text for text in assumptions),
            "assumptions must list, as text, what the guarantee rests on",
        )
        if is_holdout(document):
            held_out = _held_out(document)
            copies = _copies(document, held_out.splits.rows, range(held_out.errors + 1))
            proven, delta = held_out.proven_bound(digits=30), held_out.splits.delta
            source = f"{held_out.errors:,} errors on {held_out.share.n:,} test rows"
        else:
            evidence = read_evidence(document)
            copies = _copies(document, evidence.grid.n, _charges_in(evidence))
            proven, delta = evidence.proven_bound(), evidence.plan.delta
            source = f"these {evidence.grid.n:,} margins"
    except PacMarginError as error:
        return Check(False, str(error))
    figure = Decimal(decimal_up(proven, BOUND_DIGITS))
    if claimed < proven:
        return Check(False, f"the contents support {figure}, not {exact_text(claimed)}")
    lines = [
        f"{document['statement']} gives {figure} from {source}, "
        f"and the δ account adds up to {exact_text(delta)}"
    ]
    if copies is None or copies.repeats:
        lines.append(f"copies: {copies or 'the file does not say whether any rows repeat'}")
    lines += [text for text in assumptions if text.startswith("Warning:")]
    return Check(True, "\n".join(lines))


def is_holdout(document: Mapping[str, Any]) -> bool:
    version = _field(document, "version")
    holdout = _field(document, "statement") == HOLDOUT
    _require(
        _field(document, "format") == FORMAT and version in (2 if holdout else 1, VERSION),
        f"the file is no {FORMAT} of a version that has this statement",
    )
    return bool(holdout)


def _copies(document: Mapping[str, Any], used: int, charged: range) -> Copies | None:
    """The record of repeats, if it fits the rest of the file. That says how many rows were `used`
    outside a pilot split, and how many of them may have been `charged`."""
    if document["version"] < VERSION:
        return None
    setting, entry = _field(document, "copies"), _field(document, "repeats")
    stated = [text for text in document["assumptions"] if text in STATED.values()]
    if setting is None and entry is None and not stated:
        return None
    copies = Copies(setting, *_counts(entry, "rows", "repeats", "charged"))
    pilot = [text for text in document["assumptions"] if text.startswith(PILOT.partition("{")[0])]
    _require(
        pilot == ([] if copies.kept == used else [PILOT.format(copies.kept - used)]),
        f"{used:,} rows were used{' beside the pilot split' if pilot else ''}, "
        f"but the record of repeats leaves {copies.kept:,}",
    )
    _require(copies.repeats < copies.rows, "the record of repeats has no row that comes first")
    _require(stated == copies.assumptions, "the assumptions do not say what the repeats are")
    possible = copies.possible_charges(_count(document["n"], "n"))
    _require(
        possible.start <= copies.charged < charged.stop, "the repeats are not all charged as errors"
    )
    _require(
        charged.start <= copies.charged < possible.stop,
        "more rows are charged as errors than the record of repeats explains",
    )
    return copies


def _charges_in(evidence: Evidence) -> range:
    """A charged row is saved as a zero row. With an intercept there are no others, unless ŵ = 0."""
    grid, space = evidence.grid, evidence.space
    has_others = space is None or space.intercept_scale is None or grid.zero_rows == grid.n
    return range(0 if has_others else grid.zero_rows, grid.zero_rows + 1)


def _held_out(document: Mapping[str, Any]) -> HoldOut:
    rows, seed, place, n, errors = _counts(document, "rows", "seed", "set", "n", "errors")
    delta = checked_delta(_field(document, "delta"))
    splits = Splits(_field(document, "method"), delta, rows, seed)
    account = splits.account
    _require(
        _field(document, "account") == list(map(set_entry, account)),
        f"the δ account is not the one that {splits.method} sets in advance "
        f"for {rows:,} rows and delta = {exact_text(delta)}",
    )
    _require(place < len(account) and account[place].n == n, f"there is no set {place} of {n} rows")
    _require(errors <= n, f"there are {errors} errors on {n} rows")
    return HoldOut(splits, place, errors)


def read_evidence(document: Mapping[str, Any]) -> Evidence:
    plan = _plan(document)
    names, kernel = [candidate.name for candidate in plan.candidates], _field(document, "kernel")
    _require(kernel in names, f"the kernel {shortened(kernel)} is not among the candidates")
    chosen = names.index(kernel)
    dimension, space = _dimension(document), _space(_field(document, "space"))
    _require(dimension == plan.candidates[chosen].dimension, "the dimension is not the candidate's")
    _require((space.name if space else None) == kernel, "the feature space is not the kernel's")
    _require(not space or space.dimension == dimension, "the dimension is not the feature space's")

    texts, statement = _field(document, "parameters"), _field(document, "statement")
    _require(isinstance(texts, Mapping), "parameters is not a table of numbers")
    values = {key: _number(text, f"the parameter {shortened(key)}") for key, text in texts.items()}
    shares = [
        share
        for share in plan.shares(chosen)
        if share.statement == statement and share.fixed.items() <= values.items()
    ]
    _require(bool(shares), "no share of δ pays for this statement with these parameters")
    free = {name: value for name, value in values.items() if name not in shares[0].fixed}
    evidence = Evidence(plan, chosen, shares[0], free, _grid(document), space)
    expected = evidence.reading.uniform
    _require(set(free) == set(expected), f"the free parameters must be {', '.join(expected)}")
    if evidence.reading.losses_need_quadrature:
        cells, size = MAX_INTEGRALS, MAX_PARAMETER_OF_INTEGRALS
        _require(
            len(evidence.grid.finite) <= cells and all(x <= size for x in free.values()),
            f"{statement} is limited to {cells:,} cells and {', '.join(free)} ≤ {size:.0e}",
        )
    return evidence


def _plan(document: Mapping[str, Any]) -> Plan:
    entries = _list(document, "candidates", MAX_CANDIDATES)
    names = [_field(entry, "kernel") for entry in entries]
    _require(
        names == [None]
        or (all(isinstance(x, str) for x in names) and 0 < len({*names}) == len(names)),
        "the candidates must be one or more kernels with distinct names",
    )
    plan = Plan(
        checked_method(_field(document, "method")),
        checked_delta(_field(document, "delta")),
        tuple(map(Candidate, names, map(_dimension, entries))),
    )
    # Shares that merely add up to δ could have been set after seeing the data.
    _require(
        _field(document, "account") == list(map(share_entry, plan.account)),
        f"the δ account is not the one that {plan.method} sets in advance "
        f"for delta = {exact_text(plan.delta)}",
    )
    return plan


def _grid(document: Mapping[str, Any]) -> Margins:
    points = [_number(point, "a margin") for point in _list(document, "margins", MAX_CELLS)]
    counts = [_count(count, "a count") for count in _list(document, "counts", MAX_CELLS)]
    _require(len(points) == len(counts), "margins and counts differ in length")
    _require(all(abs(point) <= 1 for point in points), "a margin is outside [-1, 1]")
    _require(all(a < b for a, b in pairwise(points)), "the margins do not increase")
    n, errors, zero_rows = _counts(document, "n", "training_errors", "zero_rows")
    grid = Margins(np.array([-np.inf, *points], object), np.array([zero_rows, *counts]))
    _require(n == grid.n > 0, f"n is {n}, but the counts add up to {grid.n}")
    _require(errors == grid.errors, f"training_errors is {errors}, but the grid has {grid.errors}")
    return grid


def _space(entry: Any) -> FeatureSpace | None:
    if entry is None:
        return None
    inputs, degree = _counts(entry, "inputs", "degree")
    gamma, coef0 = (_float(entry, name) for name in ("gamma", "coef0"))
    scale = None if _field(entry, "intercept_scale") is None else _float(entry, "intercept_scale")
    return FeatureSpace(_field(entry, "kernel"), inputs, scale, gamma, coef0, degree)


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise InputError(complaint)


def _field(entry: Any, name: str) -> Any:
    _require(isinstance(entry, Mapping) and name in entry, f"the field {name!r} is missing")
    return entry[name]


def _list(entry: Any, name: str, limit: int) -> list[Any]:
    items = _field(entry, name)
    _require(isinstance(items, list) and len(items) <= limit, f"{name} is no list of ≤ {limit:,}")
    return list(items)


def _number(value: Any, name: str) -> Fraction:
    number = exact_number(value, name)
    bits = max(number.numerator.bit_length(), number.denominator.bit_length())
    _require(bits <= MAX_NUMBER_BITS, f"{name} is over the limit of {MAX_NUMBER_BITS:,} bits")
    return number


def _float(entry: Any, name: str) -> float:
    number = _number(_field(entry, name), name)
    _require(abs(number) < 1e300, f"{name} is out of range")
    return float(number)


def _count(value: Any, name: str) -> int:
    number = _number(value, name)
    if number.denominator != 1 or not 0 <= number <= MAX_ROWS:
        raise InputError(f"{name} is {shortened(value)}; expected 0 to {MAX_ROWS:,}")
    return int(number)


def _counts(entry: Any, *names: str) -> list[int]:
    return [_count(_field(entry, name), name) for name in names]


def _dimension(entry: Any) -> Dimension:
    return checked_dimension(_field(entry, "dimension"))
