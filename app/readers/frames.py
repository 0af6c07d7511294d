"""Excel workbooks and Parquet files, which pandas reads with the extra `pacmargin[tables]`."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from pacmargin.readers.cells import listed, quoted
from pacmargin.readers.content import check_size
from pacmargin.readers.table import TEXT, Column, Table
from pacmargin.runtime.errors import InputError, unknown_name

MAX_PARQUET_CELLS = 50_000_000

# Between semicolons, the text 1.234 may be a grouped 1234. A true number is written as 1.2340.
DELIMITER = ";"
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def looks_like_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in content


def looks_like_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1\x15")


def sheet_text(content: bytes, wanted: str | None, notes: list[str]) -> str:
    """One sheet as delimited text: people lay it out as they do a CSV file."""
    with _reading("workbook", "openpyxl"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
            if wanted not in (None, *book.sheet_names):
                raise unknown_name("sheet", wanted, book.sheet_names)
            sheets = pd.read_excel(
                book, [wanted] if wanted else None, header=None, dtype=object, na_filter=False
            )
    filled = [name for name, sheet in sheets.items() if sheet.size]
    tables = [name for name in filled if min(sheets[name].shape) > 1] or filled
    if len(tables) > 1:
        raise InputError(
            f"the sheets {listed(tables)} all have cells; keep one, or say which with --sheet"
        )
    if tables != filled:
        notes.append(f"The sheet {quoted(tables[0])} is read, as no other has a table (--sheet).")
    text = io.StringIO()
    rows = sheets[tables[0]].itertuples(index=False, name=None) if filled else []
    writer = csv.writer(text, delimiter=DELIMITER, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def read_parquet(content: bytes, notes: list[str]) -> Table:
    with _reading("Parquet file", "pyarrow"):
        from pyarrow.parquet import read_metadata

        about = read_metadata(io.BytesIO(content))
        if about.num_rows * about.num_columns > MAX_PARQUET_CELLS:
            raise InputError(f"the table is over the limit of {MAX_PARQUET_CELLS:,} cells")
        frame = pd.read_parquet(io.BytesIO(content), engine="pyarrow")
    if frame.empty:
        raise InputError("there are no rows of data")
    if index := [str(name) for name in frame.index.names if name is not None]:
        notes.append(f"The row index {quoted(', '.join(index))} is left out.")
    rows, columns, nominal = np.arange(1, len(frame) + 1), [], []
    for at, (name, values) in enumerate(frame.items(), 1):
        cells = values.astype(object).where(values.notna(), "")
        columns.append(Column(at, _cell(name), np.array(list(map(_cell, cells)), dtype=TEXT), rows))
        if isinstance(values.dtype, pd.CategoricalDtype):
            nominal.append(columns[-1])
    return Table(columns, DELIMITER, True, nominal)


def _cell(value: Any) -> str:
    if isinstance(value, str):  # on one line, so that rows keep the sheet's numbers
        return " ".join(unicodedata.normalize("NFC", value).splitlines()).strip()
    text = str(value)
    return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text


@contextmanager
def _reading(kind: str, library: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles, which we do not read
            yield
    except ImportError as error:
        raise InputError(
            f"a {kind} needs {library}: pip install 'pacmargin[tables]', or save the table as CSV"
        ) from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each layer of zip, XML and Thrift has errors of its own
        reason = " ".join(str(error).split())
        raise InputError(f"the {kind} is damaged or cut short ({reason:.200})") from error
