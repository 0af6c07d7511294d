"""What a user may say about a file. Each field is the command-line option of the same name."""

from dataclasses import dataclass

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
# Columns with these names are found without --label and --column.
LABEL_NAMES = ("class", "label", "target")
MARGIN_NAMES = ("margins", "margin")


@dataclass(frozen=True, kw_only=True)
class Options:
    """`None` leaves a choice to the reader. A column is a name, or a position counted from 1."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: tuple[range, ...] = ()
    label: str | None = None
    positive: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    missing: str | None = None
    sheet: str | None = None
    column: str | None = None
    features: int | None = None
    zero_based: bool = False

    def skips(self, row: int) -> bool:
        return any(row in rows for rows in self.skip)
