"""From a path to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

from pacmargin.readers.options import Notes, Unreadable
from pacmargin.runtime.errors import InputError

MAX_BYTES = 500_000_000

# Given more to choose from, chardet garbles Windows-1252.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PACKINGS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh.1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_OTHER_FORMATS = {
    "a Feather or Arrow file": rb"ARROW1\0|FEA1.{0,64}\0|\xff\xff\xff\xff",
    "an archive, or a workbook other than .xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0|.{257}ustar[ \0]",
    "an HDF5 or MATLAB file": rb"\x89HDF|MATLAB \d\.\d MAT-file",
    "a file of R, SPSS or Stata": rb"(RDX\d\n)?X\n\0|\$FL[23]@|<stata_dta>",
    "a pickle": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3\0",
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)\b",
}
# Padding, marks left by joining files, zero-width spaces, and DOS's end of file.
_INVISIBLE = "\x00\ufeff\u200b\x1a"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is compressed. Its name plays no part."""
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            content = _read_to_limit(file)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    for signature, unpack in _PACKINGS.items():
        if re.match(signature, content):
            with reporting_damage("compressed file"):
                return _read_to_limit(unpack(io.BytesIO(content)))
    return content


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    """Around a library that unpacks a file. Each layer of zip, XML or Thrift has its own errors."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # as about styles
            yield
    except ImportError as error:
        raise InputError(
            f"a {kind} needs an extra: pip install 'pacmargin[tables]', or save the table as CSV"
        ) from error
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"the {kind} is damaged, or too large for the memory") from error
    except Exception as error:
        reason = " ".join(str(error).split())
        raise InputError(f"the {kind} is damaged or cut short ({reason:.200})") from error


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the content is over the limit of {MAX_BYTES:,} bytes")


def decode(content: bytes, encoding: str | None, notes: Notes) -> str:
    """The text of a data file."""
    for kind, signature in _OTHER_FORMATS.items():
        if re.match(signature, content, re.DOTALL):
            raise InputError(f"this is {kind}, which is not read; save the table as CSV")
    return as_text(content, encoding, notes)


def as_text(content: bytes, encoding: str | None, notes: Notes) -> str:
    """The text, with every kind of line end turned into a line feed."""
    chosen = encoding or chardet.detect(
        content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1
    ).get("encoding")
    if chosen is None:
        raise Unreadable("this is not text in a known encoding; save it as CSV", encoding="NAME")
    try:
        text = content.decode(chosen)
    except LookupError as error:
        raise InputError(f"--encoding is {chosen!r}; it must be a name such as utf-8") from error
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(f"row {row} is not {chosen}; save it as UTF-8", encoding="NAME") from error
    if chosen == "Windows-1252" and encoding is None:
        notes.choice("The file is not UTF-8 and was read as Windows-1252", "encoding")
    for character in _INVISIBLE:
        text = text.replace(character, "")
    if "\r" not in text:  # one character is found many times as fast as two
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _read_to_limit(file: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while block := file.read(1 << 20):
        content.write(block)
        check_size(content.tell())
    return content.getvalue()
