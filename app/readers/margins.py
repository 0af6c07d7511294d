"""A column of normalised margins, from a table or a NumPy file."""

import re

import numpy as np
from numpy.typing import NDArray

from pacmargin.numerics.margins import is_margin
from pacmargin.readers.arrays import Arrays, check_real, is_vector, pick
from pacmargin.readers.cells import folded, listed, quoted
from pacmargin.readers.columns import Floats, read_numbers
from pacmargin.readers.options import MARGIN_NAMES, Options
from pacmargin.readers.table import Column, Table, read_table
from pacmargin.runtime.errors import InputError, unknown_name


def margins_from_text(text: str, options: Options, notes: list[str]) -> Floats:
    table = read_table(text, options, notes, one_column=options.column is None)
    if len(table.columns) == 1:
        _check_lone_column(text, table, options, notes)
    return margins_from_table(table, options, notes)


def margins_from_table(table: Table, options: Options, notes: list[str]) -> Floats:
    column = _find_column(table, notes) if options.column is None else table.find(options.column)
    (values,) = read_numbers([column], table.delimiter, options.decimal)
    return _checked(values, column.rows, str(column))


def margins_from_arrays(arrays: Arrays, options: Options) -> Floats:
    if options.column is not None and options.column not in arrays:
        raise unknown_name("array for --column", options.column, arrays)
    name = options.column or pick(arrays, MARGIN_NAMES, list(arrays), "margins (--column)")
    check_real(name, arrays[name])
    if not is_vector(arrays[name]):
        raise InputError(f"{quoted(name)} has shape {arrays[name].shape}; it must be one column")
    values = arrays[name].astype(np.float64).ravel()
    return _checked(values, np.arange(1, len(values) + 1), f"array {quoted(name)}")


def _check_lone_column(text: str, table: Table, options: Options, notes: list[str]) -> None:
    """With one column, a missing margin looks like an empty row, and a bad one like a header."""
    (column,) = table.columns
    for empty in re.finditer(r'""(?<![^\n]"")$', text, re.MULTILINE):  # how pandas writes NaN
        if not options.skips(row := text.count("\n", 0, empty.start()) + 1):
            raise InputError(f"row {row}, {column}: the cell is missing; fill it in")
    if table.has_header:
        notes.append(f"{quoted(column.name)} is taken for the header (--no-header).")
    elif options.header is None and column.cells[0] == "0":
        notes.append("The first 0 is taken for a margin. If it is pandas' header, add --header.")
    gaps = column.rows[:-1][np.diff(column.rows) > 1] + 1
    if empty_rows := [row for row in gaps.tolist() if not options.skips(row)]:
        notes.append(
            f"Empty rows among the margins are left out, first row {empty_rows[0]}. If one "
            "stands for a missing margin, the bound is void."
        )


def _find_column(table: Table, notes: list[str]) -> Column:
    named = [column for column in table.columns if folded(column.name) in MARGIN_NAMES]
    found = named or table.without_index(notes)
    if len(found) > 1:
        names = [column.name or str(column.position) for column in found]
        raise InputError(
            f"there are {len(found)} columns ({listed(names)}); name the margins' with --column"
        )
    return found[0]


def _checked(values: Floats, rows: NDArray[np.int64], source: str) -> Floats:
    allowed = is_margin(values)
    if not allowed.all():
        at = allowed.argmin()
        raise InputError(
            f"row {rows[at]}, {source}: {values[at]} is no normalised margin; y⟨w,x⟩/(‖w‖‖x‖) "
            "lies in [-1, 1], and -inf marks a row whose features are all zero"
        )
    return values
