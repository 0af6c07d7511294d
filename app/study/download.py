"""Fetch the sets from the UCI repository, by the protocol of its `ucimlrepo` client.

`GET {api}?id=N` gives JSON with `status` and, under `data`, the `data_url` of a CSV file and the
`variables`, each with a `name` and a `role`.
"""

import gzip
import io
import json
import os
import ssl
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

import pandas as pd

from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.runtime.files import write_atomically
from pacmargin.runtime.progress import progress
from pacmargin.study.sets import TABLE_1, StudySet, load_file

UCI_API = "https://archive.ics.uci.edu/api/dataset"
TIMEOUT_SECONDS = 30
MAX_BYTES = 20_000_000

# Image is the Statlog edition, which has all 2310 rows in one table.
UCI_IDS = {
    "image": 147,
    "letter": 59,
    "magic04": 159,
    "mushroom": 73,
    "optdigits": 80,
    "pageblock": 78,
    "pendigits": 81,
    "waveform": 107,
    "breastcancer": 15,
    "glass": 42,
    "wdbc": 17,
}
# Statlog numbers the classes in this order. They are grouped by name, so the names matter.
IMAGE_CLASSES = ("BRICKFACE", "SKY", "FOLIAGE", "CEMENT", "WINDOW", "PATH", "GRASS")


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pacmargin" / "uci"


def download_sets(names: list[str] | None, cache: Path, api: str) -> list[StudySet]:
    """Load each set from `cache`, fetching it first if it is absent or damaged."""
    names = names or list(UCI_IDS)
    for name in names:
        if name == "pima":
            raise InputError("UCI no longer offers pima; put pima.csv in a folder and use --data")
        if name not in UCI_IDS:
            raise unknown_name("data set", name, UCI_IDS)
    sets = []
    with progress("Downloading", len(names)) as advance:
        for name in names:
            path = cache / f"{name}.csv.gz"
            sets.append(_cached(name, path) or _fetch(name, path, api))
            advance(1)
    return sets


def _cached(name: str, path: Path) -> StudySet | None:
    try:
        found = load_file(name, path)
    except InputError:
        return None
    return found if found.X.shape == TABLE_1[name] else None


def _fetch(name: str, path: Path, api: str) -> StudySet:
    try:
        table = _as_in_the_paper(name, _get_table(f"{api}?id={UCI_IDS[name]}"))
        shape = (len(table), table.shape[1] - 1)
        if shape != TABLE_1[name]:
            raise ValueError(f"it has {shape} rows and features, and Table 1 has {TABLE_1[name]}")
        write_atomically(path, gzip.compress(table.to_csv(index=False).encode(), mtime=0))
        try:
            return load_file(name, path)
        except InputError:
            path.unlink()
            raise
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"cannot download {name} from {api}: {str(error).strip()}; get the files another way "
            "and pass their folder with --data"
        ) from error


def _get_table(url: str) -> pd.DataFrame:
    """The features, and then the target as `class`, with every cell as it was written."""
    try:
        answer: Any = json.loads(_get(url))
        if answer["status"] != 200:
            raise ValueError(f"the server says {answer.get('message', answer['status'])!r:.200}")
        data_url = str(answer["data"]["data_url"] or "")
        roles = {entry["name"]: entry["role"] for entry in answer["data"]["variables"]}
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise ValueError("the answer is no description of a data set") from error
    if not data_url:
        raise ValueError("the repository offers no CSV file for it")
    table = pd.read_csv(io.BytesIO(_get(data_url)), dtype=str, keep_default_na=False)
    features = [name for name, role in roles.items() if role == "Feature"]
    targets = [name for name, role in roles.items() if role == "Target"]
    if len(targets) != 1 or not {*features, *targets} <= set(table):
        raise ValueError("its columns are not the features and one target that were described")
    return table[features + targets].set_axis([*features, "class"], axis="columns")


def _get(url: str) -> bytes:
    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError(f"{url!r:.200} is no http or https address")
    with urlopen(url, timeout=TIMEOUT_SECONDS, context=_trust()) as response:
        content: bytes = response.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"the answer is over the limit of {MAX_BYTES:,} bytes")
        if response.length:
            raise ValueError(f"the transfer stopped {response.length:,} bytes short")
    return content


def _trust() -> ssl.SSLContext:
    """The system's authorities and certifi's: python.org's build for macOS finds none itself."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _as_in_the_paper(name: str, table: pd.DataFrame) -> pd.DataFrame:
    missing = table.isin(["", "?", "NaN", "nan"])
    if name == "breastcancer":
        return table[~missing.any(axis="columns")]
    if name == "mushroom":
        return table.mask(missing, "?")
    if name == "waveform":
        return table[pd.to_numeric(table["class"]) != 2]
    if name == "image":
        return table.replace({"class": {str(n): c for n, c in enumerate(IMAGE_CLASSES, 1)}})
    return table
