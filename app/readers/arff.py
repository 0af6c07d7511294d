"""Weka's ARFF, dense or sparse, and KEEL's dialect of it.

SciPy's reader knows neither sparse rows nor KEEL's header, and names no row in its errors.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain, starmap

from pacmargin.readers.cells import POINT, listed, quoted
from pacmargin.readers.columns import holds_numbers
from pacmargin.readers.dataset import Dataset, from_table
from pacmargin.readers.labels import read_classes
from pacmargin.readers.layout import TableLayout, TextRow, kept_lines
from pacmargin.readers.libsvm import SparseRow, entry_value, packed
from pacmargin.readers.options import LABEL_NAMES, Notes, Options, Unreadable
from pacmargin.readers.row_numbers import refuse_row_numbers
from pacmargin.readers.table import Column, Table, columns_of
from pacmargin.runtime.errors import InputError

# Sparse rows are filled in up to this size, so that they give the result of the dense file.
MAX_FILLED_CELLS = 2_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CELL = re.compile(rf"(?:^|,)\s*+((?:\d+\s+)?(?:{_QUOTED})\s*+(?=,|$)|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|(?<!\S)%.*")
_START = re.compile(r"(?:\s*+[%#].*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rf"({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date)\b.*)", re.IGNORECASE
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MISSING = ("?", "<null>")

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    values: dict[str, int] | None  # of a nominal attribute, each with its place
    is_number: bool

    @property
    def default(self) -> str:
        """What a sparse row means by leaving it out."""
        return "0" if self.is_number else next(iter(self.values or [""]))


def looks_like_arff(text: str) -> bool:
    return bool(_START.match(text))


def read_arff(text: str, options: Options, notes: Notes) -> Dataset:
    lines = _lines(text, options)
    attributes, roles = _header(lines)
    options = _with_roles(options, [attribute.name for attribute in attributes], roles, notes)
    if (first := next(lines, None)) is None:
        raise InputError("there are no rows of data")
    rows = ((row, _entries(line, row, attributes)) for row, line in chain([first], lines))
    if first[1].startswith("{") and text.count("{") * len(attributes) > MAX_FILLED_CELLS:
        return _kept_sparse(rows, attributes, options, notes)
    defaults = dict(enumerate(attribute.default for attribute in attributes))
    filled = (TextRow(row, list((defaults | entries).values())) for row, entries in rows)
    names = TextRow(0, [attribute.name for attribute in attributes])
    columns = columns_of(filled, TableLayout(",", len(attributes), names, []))
    nominal = [column for column, kind in zip(columns, attributes, strict=True) if kind.values]
    return from_table(Table(columns, ",", True, nominal), options, notes)


def _lines(text: str, options: Options) -> Lines:
    for row, line in enumerate(kept_lines(text, options), 1):
        if line := (_COMMENT.sub(r"\1", line) if "%" in line else line).strip():
            yield row, line


def _header(lines: Lines) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes, and KEEL's lists of inputs and outputs."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for row, line in lines:
        word = line.split()[0]
        keyword, rest = word.lower().removesuffix("s"), line[len(word) :].strip()
        if keyword == "@data" and attributes and not rest:
            return attributes, roles
        if keyword == "@attribute" and (match := _ATTRIBUTE.fullmatch(rest)):
            declared = dict.fromkeys(map(_text, _cells(match[2] or "")))
            values = {value: at for at, value in enumerate(declared)} if match[2] else None
            is_number = (match[3] or "").lower() in ("numeric", "real", "integer")
            attributes.append(_Attribute(_text(match[1]), values, is_number))
        elif keyword in ("@input", "@output"):
            roles[keyword] = list(map(_text, _cells(rest)))
        elif keyword != "@relation" and not line.startswith("#"):
            raise InputError(
                f"row {row}: {quoted(line)} is neither @data nor an @attribute with a name and a "
                "type (numeric, real, integer, string, date or {a, b})"
            )
    raise InputError("the ARFF header is not followed by @data")


def _with_roles(
    options: Options, names: list[str], roles: dict[str, list[str]], notes: list[str]
) -> Options:
    inputs, outputs = roles.get("@input", names), roles.get("@output", [])
    if strangers := sorted({*inputs, *outputs} - {*names}):
        raise InputError(f"@inputs or @outputs names {listed(strangers)}, which is no @attribute")
    if options.label is None and len(outputs) > 1:
        raise Unreadable(f"@outputs names {listed(outputs)}; keep one", label="COL")
    label = options.label or next(iter(outputs), None)
    if label is None:  # with no @outputs, the label is among those that are no inputs
        outputs = list({*names} - {*inputs})
        label = outputs[0] if len(outputs) == 1 else None
    unused = sorted(({*names} - {*inputs} | {*outputs}) - {label or ""})
    if unused:
        notes.append(f"Attributes that are no inputs are left out: {listed(unused)}.")
    return replace(options, label=label, ignore=(*options.ignore, *unused), decimal=POINT)


def _cells(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _text(cell: str) -> str:
    """A value without its quotes. A missing one is empty."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell in _MISSING else cell


def _entries(line: str, row: int, attributes: list[_Attribute]) -> dict[int, str]:
    """The values that a row states, by the place of their attribute."""

    def refusal(fault: str) -> InputError:
        return Unreadable(f"row {row}{fault}; mend it", skip=row)

    width = len(attributes)
    if line.endswith("}") and re.search(r",\s*\{[\d.\s]+\}$", line):
        raise InputError(f"row {row} has a weight, which a bound cannot use; remove the weights")
    if line.startswith("{") and line.endswith("}"):
        entries: dict[int, str] = {}
        for pair in _cells(line[1:-1]) if line[1:-1].strip() else []:
            index, *value = pair.split(None, 1) or [""]
            at = int(index) if value and index.isdecimal() and len(index) < 10 else width
            if at >= width or at in entries:
                raise refusal(f": {quoted(pair.strip())} is no new index under {width} and a value")
            entries[at] = _text(value[0])
    else:
        cells = _cells(line) if "," in line else _WORD.findall(line)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) != width:
            raise refusal(f" has {len(cells)} values for {width} attributes")
        entries = dict(enumerate(map(_text, cells)))
    for at, cell in entries.items():
        if cell and (values := attributes[at].values) and cell not in values:
            raise refusal(f", column {at + 1}: {quoted(cell)} is not among {listed([*values])}")
    return entries


def _kept_sparse(
    rows: Iterable[tuple[int, dict[int, str]]],
    attributes: list[_Attribute],
    options: Options,
    notes: Notes,
) -> Dataset:
    """A nominal attribute gets a column for a missing value, and for each value but its first."""
    names = [attribute.name for attribute in attributes]
    header = Table([Column.of(at + 1, name, []) for at, name in enumerate(names)], ",", True)
    usual = [str(at) for at, name in enumerate(names, 1) if name.lower() in LABEL_NAMES]
    label = header.find(options.label or (usual or [str(len(names))])[-1])
    unused = {column.position - 1 for column in (label, *header.find_all(options.ignore))}
    texts = [
        x.name for at, x in enumerate(attributes) if not (x.values or x.is_number or at in unused)
    ]
    if texts or options.categorical:
        which = listed(texts or [*options.categorical])
        fault = f"a sparse file of this size needs {which} declared as a number or as {{a, b}}"
        raise Unreadable(f"{fault}; change the header", ignore="COL")
    sizes = (0 if at in unused else len(x.values or [0]) for at, x in enumerate(attributes))
    offsets = [0, *accumulate(sizes)]
    target = attributes[label.position - 1]

    def encoded(row: int, entries: dict[int, str]) -> SparseRow:
        values = {}
        for at in sorted(entries.keys() - unused):
            if (places := attributes[at].values) is None:
                values[offsets[at]] = entry_value(entries[at], entries[at], row, at + 1, options)
            elif entries[at] != attributes[at].default:
                values[offsets[at] + places.get(entries[at], 0)] = 1
        return row, entries.get(label.position - 1, target.default), values

    features, labels = packed(starmap(encoded, rows), offsets[-1])
    refuse_row_numbers(features, lambda at: f"attribute {quoted(names[bisect(offsets, at) - 1])}")
    labels = replace(labels, position=label.position, name=label.name)
    classes = read_classes(labels, verbatim=bool(target.values) and not holds_numbers(labels))
    return Dataset(features, classes, notes, offsets[-1])
