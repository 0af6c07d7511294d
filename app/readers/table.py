"""A delimited text as named columns of cells, each of which knows its row in the file."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import dropwhile, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pacmargin.readers.cells import COMMA, POINT, folded, listed, number, quoted
from pacmargin.readers.layout import (
    LEAST_ROWS,
    TableLayout,
    TextRow,
    find_layout,
    kept_lines,
    split_rows,
)
from pacmargin.readers.options import Notes, Options, Unreadable
from pacmargin.runtime.errors import InputError, unknown_name

TEXT = np.dtypes.StringDType()
BLOCK_CELLS = 4096

_EITHER = (POINT, COMMA)
_VERBATIM: dict[str, Any] = {"header": None, "na_filter": False}
if [int(part) for part in pd.__version__.split(".")[:2]] < [3, 1]:  # it missed the nearest float
    _VERBATIM["float_precision"] = "round_trip"


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    name: str
    source: NDArray[Any] | Callable[[], NDArray[Any]]  # the cells, or what spells them on demand
    rows: NDArray[np.int64]
    typed: Sequence[bool] = ()  # for each cell, whether the file holds it as a number
    fault: str = ""  # why it cannot be used, though it may be left out
    # If a library has read it as plain numbers: its values under each decimal mark that fits.
    plain: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    @staticmethod
    def of(position: int, name: str, cells: Any, rows: Sequence[int] | None = None) -> "Column":
        numbers = np.arange(1, len(cells) + 1) if rows is None else np.array(rows)
        return Column(position, name, np.asarray(cells, dtype=TEXT), numbers)

    @cached_property
    def cells(self) -> NDArray[Any]:
        return self.source() if callable(self.source) else self.source

    @property
    def key(self) -> str:
        """What an option calls this column."""
        return quoted(self.name) if 0 < len(self.name) <= 40 else str(self.position)

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({quoted(self.name)})" if self.name else "")

    def row_of(self, cell: str) -> int:
        """Where `cell` first occurs."""
        return int(self.rows[self.cells.tolist().index(cell)])

    def place(self, cell: str) -> str:
        return f"row {self.row_of(cell)}, {self}"

    @cached_property
    def distinct(self) -> list[str]:
        """The different cells, in the file's order."""
        return list(dict.fromkeys(self.cells.tolist()))


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    delimiter: str
    has_header: bool
    nominal: Sequence[Column] = ()  # those that the file itself declares as categories
    header_row: int | None = None  # in a text or a sheet

    def find(self, key: str) -> Column:
        """The column with this name or, failing that, at this position."""
        found = (
            [column for column in self.columns if column.name == key]
            or [column for column in self.columns if folded(column.name) == folded(key)]
            or [column for column in self.columns if str(column.position) == key]
        )
        if len(found) > 1:
            positions = " and ".join(str(column.position) for column in found[:3])
            raise InputError(f"columns {positions} are called {quoted(key)}; give the position")
        if found:
            return found[0]
        if self.has_header and not key.lstrip("-").isdecimal():
            raise unknown_name("column", key, [column.name for column in self.columns])
        raise InputError(
            f"there is no column {quoted(key)}; give a position from 1 to "
            f"{self.columns[-1].position}" + ("" if self.has_header else ", as there is no header")
        )

    def find_all(self, keys: Sequence[str]) -> list[Column]:
        names = [column.name for column in self.columns]
        return [self.find(key) for key in split_lists(keys, names)]


def split_lists(values: Sequence[str], known: Sequence[str]) -> list[str]:
    """Split each value at its commas, unless it is known as it stands."""
    parts = ([value] if value in known else value.split(",") for value in values)
    return [part.strip() for some in parts for part in some]


def read_table(text: str, options: Options, notes: Notes, *, one_column: bool = False) -> Table:
    text = unicodedata.normalize("NFC", text)
    layout = find_layout(text, options, one_column=one_column)
    if layout.titles:
        first, last = layout.titles[0], layout.titles[-1]
        which = f"Row {first.number}" if first is last else f"Rows {first.number} to {last.number}"
        notes.append(f"{which}, from {quoted(max(first.cells, key=len))}: taken for a title.")
    if layout.header is None and options.header is None and layout.width > 1:
        notes.choice("There is no header: the first row is data", "header")
    above = layout.last_row_above
    rows = dropwhile(lambda row: row.number <= above, split_rows(text, layout.delimiter, options))
    columns = _plain_columns(text, layout, options) or columns_of(rows, layout)
    spacers = [x for x in columns if not (x.name or x.plain) and (x.cells == "").all()]
    notes.extend(f"The empty {column} is left out." for column in spacers)
    kept = [column for column in columns if column not in spacers]
    return Table(kept, layout.delimiter, bool(layout.header), (), above if layout.header else None)


def columns_of(rows: Iterator[TextRow], layout: TableLayout) -> list[Column]:
    numbers, blocks, width = [], [], layout.width
    # Cells are packed as they come: a Python string is four times the size.
    while block := list(islice(rows, 1 + BLOCK_CELLS // width)):
        for row in block:
            if len(row.cells) != width and not row.fits(width):
                raise _ragged(row, layout)
        numbers.append([row.number for row in block])
        blocks.append(np.array([row.cells[:width] for row in block], TEXT))
    if not blocks:
        raise InputError("there are no rows of data")
    cells, places = np.concatenate(blocks), np.concatenate(numbers)
    return [Column(at + 1, name, cells[:, at], places) for at, name in enumerate(layout.names)]


def _plain_columns(text: str, layout: TableLayout, options: Options) -> list[Column]:
    """What `columns_of` gives, by pandas' parser, or nothing if the rows are at all irregular."""
    above, delimiter, width = layout.last_row_above, layout.delimiter, layout.width
    body = "".join(text.split("\n", above)[above:]).rstrip("\n")
    # Each column that is wanted as text costs a pass over the file, so categories are not served.
    if options.skip or options.categorical or delimiter == " " or '"' in body:
        return []
    if layout.header and "\n" in "".join(layout.header.cells):  # its quote is never closed
        return []
    encoded = body.encode()
    lengths = _line_lengths(encoded)
    delimiters = encoded.translate(None, bytes({*range(256)} - {ord(delimiter), ord("\n")}))
    is_ragged = (_line_lengths(delimiters)[lengths > 0] != width - 1).any()
    if is_ragged or not delimiter.isascii() or lengths.max() > csv.field_size_limit():
        return []
    rows = np.flatnonzero(lengths) + above + 1
    lines = (line for line in kept_lines(body, options) if line != "\n")
    top = [line.split(delimiter) for line in islice(lines, LEAST_ROWS)]
    mark = POINT if delimiter == COMMA or POINT in body else COMMA
    marks = [_marks(list(map(str.strip, cells)), mark) for cells in zip(*top, strict=True)]
    if any(marks[:-1]) and marks[-1] == _EITHER:  # most likely the labels, wanted as text
        marks[-1] = ()
    loses_sign = _EITHER in marks and re.search(rf"-0+(?![\d{mark}])", body)
    if loses_sign or not any(marks):
        return []

    def parsed(**how: Any) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(encoded), sep=delimiter, decimal=mark, **_VERBATIM, **how)

    def spelt(at: int, texts: pd.DataFrame | None = None) -> NDArray[Any]:
        cells = (parsed(usecols=[at], dtype=object) if texts is None else texts)[at]
        return np.array(list(map(str.strip, cells.tolist())), object)

    try:
        with warnings.catch_warnings(action="error"):  # of a column with numbers and texts
            frame = parsed(dtype={at: object for at in range(width) if not marks[at]})
    except (ValueError, OverflowError, Warning):
        return []
    kinds = ["i" if fitting == _EITHER else "f" if fitting else "O" for fitting in marks]
    if [dtype.kind for dtype in frame.dtypes] != kinds or len(frame) != len(rows):
        return []
    columns = []
    for at, name in enumerate(layout.names):
        plain = dict.fromkeys(marks[at], frame[at].to_numpy(float)) if marks[at] else {}
        cells = partial(spelt, at) if plain else spelt(at, frame)
        columns.append(Column(at + 1, name, cells, rows, plain=plain))
    return columns


def _line_lengths(content: bytes) -> NDArray[np.int64]:
    ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    return np.diff(ends, prepend=-1, append=len(content)) - 1


def _marks(cells: list[str], mark: str) -> tuple[str, ...]:
    """The decimal marks that fit a column which starts so: of integers, or of floats that show
    the `mark`. Any other is left to be read as text."""
    if all(cell.lstrip("+-").isdecimal() and len(cell) < 19 for cell in cells):
        return _EITHER
    shows_mark = any(number(cell, COMMA if mark == POINT else POINT) is None for cell in cells)
    return (mark,) if shows_mark and all(number(cell, mark) is not None for cell in cells) else ()


def _ragged(row: TextRow, layout: TableLayout) -> InputError:
    size, width = len(row.cells), layout.width
    fault = f"column {size + 1} is missing" if size < width else f"column {width + 1} is extra"
    start = f"row {row.number} ({listed(row.cells, 3)}) has {size} cell{'s' if size > 1 else ''}"
    return Unreadable(f"{start} where most rows have {width}: {fault}; mend it", skip=row.number)
