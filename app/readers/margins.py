"""A column of normalised margins, from a table or a NumPy file."""

import numpy as np
from numpy.typing import NDArray

from pacmargin.readers.arrays import Arrays, check_real, is_vector, pick
from pacmargin.readers.cells import folded, listed, quoted
from pacmargin.readers.columns import Floats, read_numbers
from pacmargin.readers.options import Options
from pacmargin.readers.table import Column, Table
from pacmargin.runtime.errors import InputError, unknown_name

NAMES = ("margins", "margin")


def margins_from_table(table: Table, options: Options) -> Floats:
    column = _find_column(table) if options.column is None else table.find(options.column)
    (values,) = read_numbers([column], table.delimiter, options.decimal, advise=False)
    return _checked(values, column.rows, str(column))


def margins_from_arrays(arrays: Arrays, options: Options) -> Floats:
    if options.column is not None and options.column not in arrays:
        raise unknown_name("array for --column", options.column, arrays)
    name = options.column or pick(arrays, NAMES, list(arrays), "margins (--column)")
    check_real(name, arrays[name])
    if not is_vector(arrays[name]):
        raise InputError(f"{quoted(name)} has shape {arrays[name].shape}; it must be one column")
    values = arrays[name].astype(np.float64).ravel()
    return _checked(values, np.arange(1, len(values) + 1), f"array {quoted(name)}")


def _find_column(table: Table) -> Column:
    found = [column for column in table.columns if folded(column.name) in NAMES] or table.columns
    if len(found) > 1:
        names = [column.name or str(column.position) for column in found]
        raise InputError(
            f"there are {len(found)} columns ({listed(names)}); name the margins' with --column"
        )
    return found[0]


def _checked(values: Floats, rows: NDArray[np.int64], source: str) -> Floats:
    allowed = (np.abs(values) <= 1) | np.isneginf(values)
    if not allowed.all():
        at = allowed.argmin()
        raise InputError(
            f"row {rows[at]}, {source}: {values[at]} is no normalised margin; y⟨w,x⟩/(‖w‖‖x‖) "
            "lies in [-1, 1], and -inf marks a row whose features are all zero"
        )
    return values
