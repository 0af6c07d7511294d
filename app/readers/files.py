"""Tell a file's format from its content, and hand it to that format's reader."""

import re
from collections.abc import Iterator, Set
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from pacmargin.readers.arrays import from_arrays, load_arrays, looks_like_numpy
from pacmargin.readers.columns import Floats
from pacmargin.readers.content import decode, read_bytes
from pacmargin.readers.dataset import Dataset, from_table
from pacmargin.readers.libsvm import looks_like_libsvm, read_libsvm
from pacmargin.readers.margins import margins_from_arrays, margins_from_text
from pacmargin.readers.options import Options
from pacmargin.readers.table import read_table
from pacmargin.runtime.errors import InputError

_ALL = frozenset(vars(Options()))
_TEXT = {"encoding", "decimal", "skip"}
_TABLE = {*_TEXT, "delimiter", "header"}


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name before the message of any bad input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def read_dataset(path: Path, options: Options, offered: Set[str] = _ALL) -> Dataset:
    """`offered` holds the options that the command has. No message or note advises another."""
    notes: list[str] = []
    with naming(path), _advising(offered, notes):
        content = read_bytes(path)
        if looks_like_numpy(content):
            with _only(options, {"label", "positive", "features"}, "a NumPy file"):
                return from_arrays(load_arrays(content), options, notes)
        text = decode(content, options.encoding, notes)
        del content
        if options.delimiter is None and looks_like_libsvm(text, options):
            with _only(options, {*_TEXT, "positive", "features", "zero_based"}, "a libsvm file"):
                return read_libsvm(text, options, notes)
        with _only(options, {*_TABLE, "label", "positive", "categorical", "ignore"}, "a table"):
            return from_table(read_table(text, options, notes), options, notes)


def read_margins(path: Path, options: Options) -> tuple[Floats, list[str]]:
    """The margins, and notes on how the file was read."""
    notes: list[str] = []
    with naming(path):
        content = read_bytes(path)
        if looks_like_numpy(content):
            with _only(options, {"column"}, "margins in a NumPy file"):
                return margins_from_arrays(load_arrays(content), options), notes
        with _only(options, {*_TABLE, "column"}, "margins"):
            text = decode(content, options.encoding, notes)
            return margins_from_text(text, options, notes), notes


def _only(options: Options, allowed: Set[str], kind: str) -> AbstractContextManager[None]:
    for name, default in vars(Options()).items():
        if name not in allowed and getattr(options, name) != default:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}")
    return _advising(allowed, [])


@contextmanager
def _advising(allowed: Set[str], notes: list[str]) -> Iterator[None]:
    """Cut advice to use other options. Readers give it after ", or ", or in brackets."""
    others = "|".join(name.replace("_", "-") for name in _ALL - allowed) or "(?!)"
    clause = r"(?:(?!, or |; |\.$).)*"
    advice = re.compile(
        rf", or {clause} --(?:{others})\b{clause}| \([^()]*--(?:{others})\b[^()]*\)"
    )
    try:
        yield
    except InputError as error:
        raise InputError(advice.sub("", str(error))) from error
    notes[:] = [advice.sub("", note) for note in notes]
