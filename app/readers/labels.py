"""A column of labels as classes, and the classes as two sides."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pacmargin.readers.cells import COMMA, POINT, is_missing, listed, number, quoted
from pacmargin.readers.columns import check_spelling
from pacmargin.readers.table import Column, split_lists
from pacmargin.runtime.errors import InputError, unknown_name

_INTEGER = re.compile(r"[+-]?\d{1,300}")


@dataclass(frozen=True)
class Classes:
    """`names` is sorted, by value if all are numbers; `codes` is each row's index in it."""

    names: list[str]
    codes: NDArray[np.int64]
    source: Column

    def place(self, code: int) -> str:
        return self.source.place(self.source.cells[(self.codes == code).argmax()])


def read_classes(column: Column, *, verbatim: bool = False) -> Classes:
    """1, +1 and 1.0 are one class. With `verbatim`, every text is a class, even NA."""
    cells = column.distinct()
    for cell in cells:
        if not cell or (is_missing(cell) and not verbatim):
            shown = f" ({quoted(cell)})" if cell else ""
            keep = f", or keep it as a class with --categorical {column.key}" if cell else ""
            raise InputError(
                f"{column.place(cell)}: the label is missing{shown}; fill it in, or remove the row"
                + keep
            )
        if _value(cell) in (np.inf, -np.inf) and not verbatim:
            raise InputError(f"{column.place(cell)}: the label {quoted(cell)} is infinite")
    values = {cell: value for cell in cells if (value := _value(cell)) is not None}
    if len(values) == len(cells) and not verbatim:
        spelling = {values[cell]: cell for cell in reversed(cells)}
        rank = {value: at for at, value in enumerate(sorted(spelling))}
        names = [spelling[value] for value in rank]
        code = {cell: rank[values[cell]] for cell in cells}
    else:
        if not verbatim:
            check_spelling(column, cells)
        names = sorted(cells)
        code = {cell: at for at, cell in enumerate(names)}
    return Classes(names, np.array([code[cell] for cell in column.cells.tolist()]), column)


def positive_codes(classes: Classes, positive: tuple[str, ...], other_way: str = "") -> list[int]:
    """The classes that count as +1: those named, or else the later of two.

    `other_way` is further advice for a file with more than two.
    """
    names = classes.names
    if len(names) == 1:
        raise InputError(
            f"from {classes.place(0)} on, every label is {quoted(names[0])}: there is one class "
            "only, and two are needed; if the labels are elsewhere, name them with --label"
        )
    if positive:
        codes = sorted({_find(names, name) for name in split_lists(positive, names)})
        if len(codes) == len(names):
            raise InputError(f"--positive names every class ({listed(names)}); leave one out")
        return codes
    if len(names) > 2:
        third = int(np.argsort(-np.bincount(classes.codes), kind="stable")[2])
        raise InputError(
            f"{classes.place(third)}: {quoted(names[third])} is a third class, of {len(names)} "
            f"({listed(names)}); set some against the rest with --positive CLASS, or name "
            f"another column with --label{other_way}"
        )
    return [1]


def _find(names: list[str], name: str) -> int:
    if name in names:
        return names.index(name)
    values = list(map(_value, names))
    if _value(name) is not None and _value(name) in values:
        return values.index(_value(name))
    raise unknown_name("class for --positive", name, names)


def _value(cell: str) -> float | None:
    if _INTEGER.fullmatch(cell):  # as floats, long ids would merge
        return int(cell)
    value = number(cell, POINT)
    return number(cell, COMMA) if value is None or COMMA in cell[-4:] else value
