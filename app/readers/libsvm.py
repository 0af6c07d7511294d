"""libsvm's sparse format: on each row a label, then index:value pairs.

scikit-learn's loader names no row in its errors, and shifts the columns according to the rows
that it sees.
"""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice

from scipy.sparse import csr_matrix

from pacmargin.readers.cells import COMMA, POINT, is_missing, is_number, number, quoted
from pacmargin.readers.dataset import Dataset
from pacmargin.readers.labels import read_classes
from pacmargin.readers.layout import kept_lines
from pacmargin.readers.options import Notes, Options, Unreadable
from pacmargin.readers.row_numbers import refuse_row_numbers
from pacmargin.readers.table import Column
from pacmargin.runtime.errors import InputError

MAX_INDEX = 10_000_000

SparseRow = tuple[int, str, dict[int, float]]  # its number, its label, and its values by column

_PAIR = re.compile(r"(\d+|qid):")
_TABLE_MARKS = re.compile(r"[:,;|]")


def looks_like_libsvm(text: str, options: Options) -> bool:
    rows = [words for _, words in islice(_rows(text, options), 100) if len(words) > 1]
    paired = sum(_is_pair(words[1]) and _is_pair(words[-1]) for words in rows)
    return 2 * paired > len(rows)


def _is_pair(word: str) -> bool:
    """In a table's row `2020-01-01 12:30:00,1.5,yes`, the second word only starts like one."""
    value = word.partition(":")[2]
    return bool(_PAIR.match(word)) and (is_number(value) or not _TABLE_MARKS.search(value))


def read_libsvm(text: str, options: Options, notes: Notes) -> Dataset:
    """Index i is column i. Only a stated number of features, which fixes d, shifts them."""
    first = int(options.features is not None and not options.zero_based)
    last = MAX_INDEX if options.features is None else first + options.features - 1

    def entries_of(row: int, label: str, *pairs: str) -> SparseRow:
        if _PAIR.match(label):
            raise InputError(f"row {row}, column 1: the label is missing before {quoted(label)}")
        if pairs and pairs[0].startswith("qid:"):
            raise InputError(f"row {row} has a query id: ranking data has no independent rows")
        entries: dict[int, float] = {}
        for position, pair in enumerate(pairs, 2):
            digits, colon, text = pair.partition(":")
            if not (colon and digits.isdecimal() and len(digits) < 20):
                fault = f"{quoted(pair)} is not of the form index:value; mend it"
                raise Unreadable(f"row {row}, column {position}: {fault}", skip=row)
            value, index = entry_value(text, pair, row, position, options), int(digits)
            if index - first in entries or not first <= index <= last:
                raise _bad_index(index, index - first in entries, row, position, options)
            entries[index - first] = value
        return row, label, entries

    rows = (entries_of(row, *words) for row, words in _rows(text, options))
    features, labels = packed(rows, options.features)
    refuse_row_numbers(features, lambda at: f"the feature with index {at + first}")
    return Dataset(features, read_classes(labels), notes, options.features)


def packed(rows: Iterable[SparseRow], width: int | None) -> tuple[csr_matrix, Column]:
    """The features and the labels. Without a `width`, the largest index gives it."""
    labels, numbers = [], array("q")
    values, indices, starts = array("d"), array("i"), array("i", [0])
    for row, label, entries in rows:
        labels.append(label)
        numbers.append(row)
        indices.extend(entries)
        values.extend(entries.values())
        starts.append(len(values))
    shape = None if width is None else (len(labels), width)
    features = csr_matrix((values, indices, starts), shape)
    features.sort_indices()
    features.eliminate_zeros()
    return features, Column.of(1, "", labels, numbers)


def _rows(text: str, options: Options) -> Iterator[tuple[int, list[str]]]:
    for row, line in enumerate(kept_lines(text, options), 1):
        if words := line.partition("#")[0].split():
            yield row, words


def entry_value(text: str, entry: str, row: int, position: int, options: Options) -> float:
    """The number `text` of a sparse row's `entry`."""
    mark = options.decimal or POINT
    value = None if mark == POINT and COMMA in text else number(text, mark)
    if value is not None and not math.isinf(value):
        return value
    if is_missing(text) and options.missing:
        return math.nan
    start = f"row {row}, column {position}: {quoted(entry or '?')}"
    if value is not None:
        raise Unreadable(f"{start} is infinite or too large for a float; mend it", skip=row)
    if is_missing(text):
        raise Unreadable(f"{start} has a missing value; fill it in", missing="impute", skip=row)
    commas = {"decimal": "comma"} if COMMA in text and options.decimal is None else {}
    raise Unreadable(f"{start} has a value that is no number; mend it", **commas, skip=row)


def _bad_index(index: int, twice: bool, row: int, position: int, options: Options) -> InputError:
    if twice:
        fault = "occurs twice in the row"
    elif options.features is None:
        fault = f"is over the limit of {MAX_INDEX:,}"
    elif index == 0:
        fault = "shows that indices start at 0; add --zero-based"
    else:
        fault = f"is beyond the {options.features} features of --features"
    return InputError(f"row {row}, column {position}: index {index} {fault}")
