"""Excel workbooks and Parquet files, which need the extra `pacmargin[tables]`.

Their cells have types. A cell becomes text here, and its column records which were numbers.
"""

import base64
import csv
import io
import unicodedata
import zipfile
from dataclasses import replace
from functools import partial
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pacmargin.readers.cells import COMMA, POINT, listed, quoted
from pacmargin.readers.content import check_size, reporting_damage
from pacmargin.readers.options import Notes, Options, Unreadable
from pacmargin.readers.table import Column, Table, read_table
from pacmargin.runtime.errors import InputError, unknown_name

MAX_CELLS = 50_000_000

# Between semicolons, the text 1.234 may be a grouped 1234.
DELIMITER = ";"

SheetCells = dict[tuple[int, int], Any]  # the cells that hold anything, by row and column from 1


class _Uncalculated(str):
    """A formula for which no value is known."""


def looks_like_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in content


def looks_like_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1\x15")


def read_workbook(content: bytes, options: Options, notes: Notes) -> Table:
    """One sheet, by way of delimited text: people lay it out as they do a CSV file."""
    with reporting_damage("workbook"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            never_calculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        sheets = _sheets(content, options.sheet, stored=False)
        name = _choose_sheet(sheets, notes)
        grid = sheets[name]
        if formulas := [at for at, value in grid.items() if isinstance(value, _Uncalculated)]:
            stored = _sheets(content, name, stored=True)[name]
            # Libraries that cannot calculate store nothing, or 0.
            unknown = (None, 0) if never_calculated else (None,)
            grid |= {at: stored[at] for at in formulas if stored.get(at) not in unknown}
    height, width = map(max, zip(*grid, strict=True))
    _check_cells(height * width)
    text = io.StringIO()
    csv.writer(text, delimiter=DELIMITER, lineterminator="\n").writerows(
        [_cell(grid.get((row + 1, at + 1), "")) for at in range(width)] for row in range(height)
    )
    table = read_table(text.getvalue(), replace(options, delimiter=DELIMITER), notes)
    return replace(table, columns=[_with_types(column, grid) for column in table.columns])


def _sheets(content: bytes, wanted: str | None, *, stored: bool) -> dict[str, SheetCells]:
    """With `stored`, the values that formulas last had stand in their place."""
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=stored, keep_links=False)
    if wanted not in (None, *book.sheetnames):
        raise unknown_name("sheet", wanted, book.sheetnames)
    return {sheet.title: _grid(sheet) for sheet in book.worksheets if wanted in (None, sheet.title)}


def _grid(sheet: Any) -> SheetCells:
    sheet.reset_dimensions()  # some writers state them wrongly
    grid: SheetCells = {}
    for cell in (cell for row in sheet.rows for cell in row):
        if cell.data_type == "f":
            grid[cell.row, cell.column] = _Uncalculated(getattr(cell.value, "text", cell.value))
        elif isinstance(cell.value, float) and cell.value.is_integer():
            grid[cell.row, cell.column] = int(cell.value)
        elif cell.value not in (None, "") or cell.data_type == "str":  # a formula may give ""
            grid[cell.row, cell.column] = "" if cell.value is None else cell.value
    return grid


def _choose_sheet(sheets: dict[str, SheetCells], notes: Notes) -> str:
    def is_table(name: str) -> bool:
        return all(len(set(places)) > 1 for places in zip(*sheets[name], strict=True))

    if not (filled := [name for name, grid in sheets.items() if grid]):
        raise InputError("the file is empty")
    tables = list(filter(is_table, filled)) or filled
    if len(tables) > 1:
        raise Unreadable(f"the sheets {listed(tables)} all have cells; keep one", sheet="NAME")
    if tables != filled:
        notes.choice(f"The sheet {quoted(tables[0])} is read, as no other has a table", "sheet")
    return tables[0]


def _with_types(column: Column, grid: SheetCells) -> Column:
    values = [grid.get((row, column.position)) for row in column.rows.tolist()]
    if formula := next((value for value in values if isinstance(value, _Uncalculated)), None):
        fault = (
            f"{column.place(_cell(formula))}: the formula {quoted(formula)} has no stored value; "
            "have a spreadsheet program recalculate the workbook and save it"
        )
        return replace(column, fault=fault)
    return replace(column, typed=[isinstance(value, Number) for value in values])


def read_parquet(content: bytes, notes: Notes) -> Table:
    with reporting_damage("Parquet file"):
        from pyarrow import ipc, py_buffer, types
        from pyarrow.parquet import read_metadata

        about = read_metadata(io.BytesIO(content))
        _check_cells(about.num_rows * about.num_columns)
        frame = pd.read_parquet(io.BytesIO(content), engine="pyarrow")
        # Only the writer's own schema still knows that a column of numbers was categorical.
        written = (about.metadata or {}).get(b"ARROW:schema")
        fields = ipc.read_schema(py_buffer(base64.b64decode(written))) if written else []
        categorical = {_cell(field.name) for field in fields if types.is_dictionary(field.type)}
    if frame.empty:
        raise InputError("there are no rows of data")
    if index := [str(name) for name in frame.index.names if name is not None]:
        notes.append(f"The row index {quoted(', '.join(index))} is left out.")
    rows = np.arange(1, len(frame) + 1)
    columns = [
        _plain_column(at, name, series, rows) or _column(at, name, series)
        for at, (name, series) in enumerate(frame.items(), 1)
    ]
    nominal = [column for column in columns if column.name in categorical]
    return Table(columns, DELIMITER, True, nominal)


def _column(position: int, name: Any, series: pd.Series) -> Column:
    values = series.astype(object).where(series.notna(), "").tolist()
    kinds = set(map(type, values))
    if kinds & {np.ndarray, list, dict}:
        column = Column.of(position, _cell(name), [])
        return replace(column, fault=f"{column} holds lists or records; give each entry a column")
    typed = [any(issubclass(kind, Number) for kind in kinds)] * len(values)
    return replace(Column.of(position, _cell(name), list(map(_cell, values))), typed=typed)


def _plain_column(
    position: int, name: Any, series: pd.Series, rows: NDArray[np.int64]
) -> Column | None:
    """What `_column` gives for texts, or for numbers without gaps, with no work for each cell."""
    if series.dtype == "string":
        return Column(position, _cell(name), _spelt(series.fillna("")), rows)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf" and not series.hasnans:
        plain = dict.fromkeys((POINT, COMMA), series.to_numpy(float))
        return Column(position, _cell(name), partial(_spelt, series), rows, plain=plain)
    return None


def _spelt(series: pd.Series) -> NDArray[Any]:
    """Each different value is spelt once. Floats go by their bits, which tell -0.0 from 0.0."""
    is_float = series.dtype.kind == "f"
    codes, values = pd.factorize(series.to_numpy(float).view(np.int64) if is_float else series)
    values = values.view(float) if is_float else values
    return np.asarray(np.array(list(map(_cell, values.tolist())), object)[codes])


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"the table is over the limit of {MAX_CELLS:,} cells")


def _cell(value: Any) -> str:
    if isinstance(value, str):  # on one line, so that rows keep the sheet's numbers
        return " ".join(unicodedata.normalize("NFC", value).splitlines()).strip()
    return str(value)
