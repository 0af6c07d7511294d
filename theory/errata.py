"""The kinds of fault in a printed statement, from the gravest to the lightest."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

Erratum = Literal["substantive", "notation", "typo", "remark", "condition"]

# What is said of one statement, and of several.
KINDS: dict[Erratum, tuple[str, str]] = {
    "substantive": ("is a substantive error", "are substantive errors"),
    "notation": ("is a slip of notation", "share a slip of notation"),
    "typo": ("is an evident typo", "are evident typos"),
    "remark": ("is a passing remark", "are passing remarks"),
    "condition": ("omits a standard condition", "omit a standard condition"),
}


def counted(errata: Iterable[Erratum | None]) -> list[tuple[Erratum, str]]:
    """Each kind that occurs, with a phrase such as "2 are evident typos"."""
    counts = Counter(errata)
    return [
        (kind, f"{counts[kind]} {phrases[counts[kind] > 1]}")
        for kind, phrases in KINDS.items()
        if counts[kind]
    ]
