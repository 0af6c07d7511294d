"""Where the table lies in a text: its delimiter, its width, its header and its first row.

Rows are numbered as the file's lines are, from 1.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from pacmargin.readers.cells import folded, is_missing, is_number, listed, non_numbers, quoted
from pacmargin.readers.options import (
    DELIMITERS,
    LABEL_NAMES,
    MARGIN_NAMES,
    Options,
    Unreadable,
)
from pacmargin.runtime.errors import InputError

# The layout is detected from the top of the file: 300 rows, or as few as 20 very long ones.
MOST_ROWS, LEAST_ROWS, SAMPLE_CHARACTERS = 300, 20, 200_000
# Decoding removes this character, so it splits nothing.
NO_DELIMITER = "\x1a"

_DAMAGED_NUMBER = re.compile(r"^\W{0,2}\d|\b0[.,]\d")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class TextRow(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])


@dataclass(frozen=True)
class TableLayout:
    delimiter: str
    width: int
    header: TextRow | None
    titles: list[TextRow]

    @property
    def names(self) -> list[str]:
        first, *rest = self.header.cells[: self.width] if self.header else [""] * self.width
        return [first.removeprefix("# "), *rest]  # as numpy.savetxt writes a header

    @property
    def last_row_above(self) -> int:
        above = [*self.titles, self.header] if self.header else self.titles
        return max((row.number for row in above), default=0)


def kept_lines(text: str, options: Options) -> Iterator[str]:
    """The lines, with an empty one for each that is skipped."""
    lines: Iterator[str] = map(re.Match.group, _LINE.finditer(text))
    if not options.skip:
        return lines
    return ("\n" if options.skips(at) else line for at, line in enumerate(lines, 1))


def split_rows(text: str, delimiter: str, options: Options) -> Iterator[TextRow]:
    """The rows that hold anything, with their cells stripped."""
    lines = kept_lines(text, options)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for record in reader:
            cells = list(map(str.strip, record))
            if reader.line_num > start:
                _check_quotes(cells, delimiter, start, reader.line_num)
            if any(cells):
                yield TextRow(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"row {start} has a quote that is not closed, or a huge cell") from error


def _check_quotes(cells: list[str], delimiter: str, start: int, end: int) -> None:
    """A stray quote swallows the rows below it into one cell, which would drop them."""
    for position, cell in enumerate(cells, 1):
        if "\n" in cell and cell.count(delimiter) >= max(len(cells) - 1, 1):
            raise InputError(
                f"row {start}, column {position} opens a quote that runs on to row {end}; "
                "close it or remove it"
            )


def find_layout(text: str, options: Options, *, one_column: bool = False) -> TableLayout:
    """`one_column` says that a lone column is expected, so that 0,5 is one number."""
    delimiter = options.delimiter or _find_delimiter(text, options, one_column)
    sample = list(islice(split_rows(text, delimiter, options), _sample_rows(text)))
    if not sample:
        raise InputError("the file is empty")
    width = _usual_width(sample)
    while width > 1 and not any(any(row.cells[width - 1 : width]) for row in sample):
        width -= 1
    columns = _ColumnKinds([row for row in sample if row.fits(width)] or sample[:1], width)
    top = next((at for at, row in enumerate(sample) if columns.is_plain_data(row)), len(sample))
    header = None if options.header is False else _find_header(sample, top, columns, options)
    if header:
        return TableLayout(delimiter, width, header, sample[: sample.index(header)])
    # With no header to end them, only short pieces of text are safely taken for titles.
    titles = []
    for row in sample[:top]:
        short = row.filled == 1 or len(row.cells) < width - 1
        if width == 1 or not short or columns.votes(row).data or any(map(is_number, row.cells)):
            break
        titles.append(row)
    if titles and delimiter == "," and options.header is None:
        _check_split_decimals(titles[-1], sample[len(titles) :], width)
    return TableLayout(delimiter, width, None, titles)


def _check_split_decimals(title: TextRow, rows: list[TextRow], width: int) -> None:
    """Unquoted decimal commas widen the rows, so that their header passes for a title."""
    fractions = any("." in cell and is_number(cell) for row in rows for cell in row.cells)
    if title.filled > 1 and width <= 2 * title.filled and not fractions:
        raise Unreadable(
            f"row {title.number} ({listed(title.cells, 3)}) has {title.filled} cells where most "
            f"rows have {width}: if decimal commas split the numbers, quote them or save with "
            "semicolons; if it is a title, remove it",
            skip=title.number,
        )


def _sample_rows(text: str) -> int:
    lines = text.count("\n", 0, SAMPLE_CHARACTERS) if len(text) > SAMPLE_CHARACTERS else MOST_ROWS
    return min(max(lines, LEAST_ROWS), MOST_ROWS)


def _usual_width(rows: list[TextRow]) -> int:
    # Counted from below, so that a tie goes to the data and not to its title.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _find_delimiter(text: str, options: Options, one_column: bool) -> str:
    start = list(islice(filter(str.strip, kept_lines(text, options)), _sample_rows(text)))
    if one_column and _is_one_column([line.strip().strip('"') for line in start]):
        return NO_DELIMITER
    samples: dict[str, list[list[str]]] = {}
    for delimiter in DELIMITERS.values():
        if delimiter == " " and samples:
            break
        # Line by line, so that a stray quote cannot hide the delimiter.
        rows = [_split_line(line, delimiter) for line in start]
        if 2 * sum(len(cells) > 1 for cells in rows) > len(rows):
            samples[delimiter] = rows
    # The wrong delimiter leaves the right one inside cells that are no numbers.
    leftovers: dict[str, int] = {}
    for delimiter, rows in samples.items():
        others, enough = (
            samples.keys() - {delimiter},
            min(leftovers.values(), default=len(text)) + 1,
        )
        holders = list(filterfalse(others.isdisjoint, chain(*rows))) if others else []
        leftovers[delimiter] = len(list(islice(non_numbers(holders), enough)))
    best = [delimiter for delimiter in samples if leftovers[delimiter] == min(leftovers.values())]
    if len(best) > 1:
        names = " or ".join(name for name, delimiter in DELIMITERS.items() if delimiter in best)
        raise Unreadable(f"cells may be split at {names}; quote them", delimiter="CHAR")
    return best[0] if best else NO_DELIMITER


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return list(map(str.strip, cells))


def _is_one_column(lines: list[str]) -> bool:
    numbers = list(map(is_number, lines))
    if 2 * sum(numbers) < len(lines) or not lines:
        return False
    first = numbers.index(True)
    # Under the header "id,margin", 1,0 is two cells.
    return first == 0 or "," not in lines[first - 1] or not all("," in x for x in lines[first:])


class _Votes(NamedTuple):
    """How many of a row's cells are of each kind, given their columns."""

    numbers: int  # a number among numbers
    known: int  # a text that its column repeats, or a mark such as NA
    words: int  # a text among numbers
    new: int  # a text that occurs once, in a column of repeated texts

    @property
    def data(self) -> int:
        return self.numbers + self.known


class _ColumnKinds:
    def __init__(self, rows: list[TextRow], width: int) -> None:
        self.width = width
        columns = [[row.cells[at] for row in rows] for at in range(width)]
        self.counts = list(map(Counter, columns))
        filled = [list(filter(None, cells)) for cells in columns]
        self.numeric = [bool(x) and 2 * len(list(non_numbers(x))) <= len(x) for x in filled]
        self.repetitive = [2 * len(counts) <= len(rows) + 2 for counts in self.counts]

    def votes(self, row: TextRow) -> _Votes:
        kinds = Counter(self.kind(at, cell) for at, cell in enumerate(row.cells[: self.width]))
        return _Votes(*(kinds[kind] for kind in _Votes._fields))

    def is_plain_data(self, row: TextRow) -> bool:
        votes = self.votes(row)
        full = row.fits(self.width) and 2 * row.filled > self.width
        return full and votes.data > 0 and not votes.words and not votes.new

    def is_plain_names(self, row: TextRow) -> bool:
        """A name may equal one of its column's categories, as `a` does."""
        votes = self.votes(row)
        label = row.cells[self.width - 1]
        named = self.kind(self.width - 1, label) in ("words", "new")
        evident = votes.words > votes.known or (named and (votes.words or label in LABEL_NAMES))
        return not votes.data or (not votes.numbers and bool(evident))

    def kind(self, at: int, cell: str) -> str | None:
        if not cell:
            return None
        if self.numeric[at]:
            # Na, unlike NA, is a column's name: sodium.
            missing = is_missing(cell) and cell != "Na"
            return "numbers" if is_number(cell) else "known" if missing else "words"
        if self.counts[at][cell] > 1:
            return "known"
        return "new" if self.repetitive[at] else None


def _find_header(
    sample: list[TextRow], top: int, columns: _ColumnKinds, options: Options
) -> TextRow | None:
    candidates = [row for row in sample[: top or 1] if row.fits(columns.width)]
    if options.header and not any(2 * row.filled > columns.width for row in candidates):
        candidates = [row for row in sample if row.fits(columns.width)][: len(candidates) + 1]
    if not candidates:
        return None
    # A first row of data with a rare category is a candidate too, and may be the fuller one.
    names = [row for row in candidates if 2 * row.filled > columns.width]
    candidates = [row for row in names if columns.is_plain_names(row)] or candidates
    most = max(row.filled for row in candidates)
    fullest = [row for row in candidates if row.filled == most]
    row = fullest[0]
    for later in fullest[1:]:
        if _is_title_of(row, later, sample, columns.width) and columns.is_plain_names(later):
            row = later
    if options.header:
        return row
    if row.filled == 1 and columns.width > 2:
        return None
    return row if _is_header(row, columns) else None


def _is_title_of(row: TextRow, later: TextRow, sample: list[TextRow], width: int) -> bool:
    """Of two full rows above the data, whether the later one is the header."""
    names = {*LABEL_NAMES, *MARGIN_NAMES}
    if names.intersection(map(folded, row.cells)):
        return False
    apart = later.number > sample[sample.index(later) - 1].number + 1
    # One comma in a title makes it as wide as a table of two columns.
    marked = row.cells[0].startswith(("#", "sep=")) or width == 2
    return apart or marked or bool(names.intersection(map(folded, later.cells)))


def _is_header(row: TextRow, columns: _ColumnKinds) -> bool:
    votes = columns.votes(row)
    if columns.width == 1 and _DAMAGED_NUMBER.search(row.cells[0]):
        return False
    if columns.is_plain_names(row):
        return True
    # pandas calls unnamed columns 0, 1, 2, …, and leaves its index without a name.
    counting = [str(at) for at in range(columns.width)]
    if row.cells == ["", *counting[:-1]]:
        return True
    numbers = [cell for cell in row.cells if is_number(cell)]
    like_names = votes.words + votes.new
    if len(numbers) > 1 and numbers == counting[: len(numbers)] and like_names > votes.known == 0:
        return True
    if not like_names and (row.cells != counting or columns.width < 3):
        return False
    labelled = columns.kind(columns.width - 1, row.cells[columns.width - 1]) != "new"
    if votes.new and not votes.words and row.cells[0] and labelled:
        return False
    odd = [c for at, c in enumerate(row.cells[: columns.width]) if columns.kind(at, c) == "words"]
    clue = f": {quoted(odd[0])} stands above numbers" if odd else ""
    fault = f"row {row.number} ({listed(row.cells)}) may be names or data{clue}"
    raise Unreadable(f"{fault}; start the file with a row of words", header="or --no-header")
