"""Plain numbers are read by a library. It must change no reading, no note and no refusal."""

import io
import random

import numpy as np
import pandas as pd
import pytest

from pacmargin.readers import frames, table
from pacmargin.readers.files import read_dataset, read_margins
from pacmargin.readers.options import Options
from pacmargin.runtime.errors import InputError

ODD_CELLS = [
    *["", " ", "NA", "nan", "inf", "-Infinity", "1e999", "1e-999", "-0", "-0.0", "-0,0", "+1"],
    *["1.0", "1.234", "1,234", "1.234,5", "1 234", "1_0", "0x1F", "1d3", "1e", "1.", ".5", "."],
    *["−3", "１２", "٣", "1Ǿ", "\xa01", " 2 ", "1\x0c", "1\x1c", "a\u2028b", "a\x85", "#1", "- 1"],
    *['"1"', '"', "a;b", "a,b", "\t", "\n", "9007199254740993", "9" * 30, "007", "é", "Yes"],
]
STYLES = [
    lambda rng, row: repr(rng.uniform(-1, 1)),
    lambda rng, row: f"{rng.uniform(-1, 1):.2f}",
    lambda rng, row: f"{rng.uniform(1, 9):.3f}",
    lambda rng, row: f"{rng.uniform(-1, 1):.6e}",
    lambda rng, row: str(rng.randint(-9, 2000)),
    lambda rng, row: str(row),
    lambda rng, row: rng.choice(["0", "1"]),
    lambda rng, row: rng.choice(["-1.0", "1.0"]),
    lambda rng, row: rng.choice(["yes", "no", " grün"]),
]
NAMES = ["a", "b", "c", "d", "", "id", "y", "class", "margin", '"x, y"', '"z']
OPTIONS = [{"missing": "impute"}, {"decimal": "."}, {"decimal": ","}, {"label": "1"}]
OPTIONS += [{"ignore": ("1",)}, {"categorical": ("2",)}, {"column": "1"}, *[{}] * 8]


def random_text(rng):
    styles = rng.choices(STYLES, k=rng.randint(1, 5))
    delimiter, mark = rng.choice([",.", ",.", ";,", ";.", "\t.", "\t,", "|.", " ."])
    size = rng.choice([1, 5, 30, 30, 30])
    rows = [[style(rng, row).replace(".", mark) for style in styles] for row in range(size)]
    for _ in range(rng.choice([0, 1, 1, 2])):
        rng.choice(rows[-8:])[rng.randrange(len(styles))] = rng.choice(ODD_CELLS)
    for _ in range(rng.choice([0, 0, 0, 2])):
        rows.insert(rng.randrange(size), rng.choice([[], [], [" "], ["\t"], [""] * len(styles)]))
    above = [["A title"], [], rng.sample(NAMES, len(styles))][rng.choice([0, 2, 2, 3]) :]
    return "\n".join(map(delimiter.join, above + rows)) + rng.choice(["", "\n", "\n\n", "\n \n"])


def random_parquet(rng):
    columns = {}
    for name in rng.sample(NAMES, rng.randint(1, 4)):
        kind = rng.choice(["f8", "f4", "i8", "u8", "i1", "Int64", "Float64", "bool", "string"])
        pool = {
            "f": [-0.0, 0.0, 1.0, 0.1, 1.234, -1 / 3, 1e-30, 1e22, np.inf, np.nan],
            "s": ["yes", "no", "0.5", "e\u0301", None, *ODD_CELLS],
        }.get(kind[0].lower(), [0, 1, 2, 2**53 + 1, 2**63 - 1])
        values = rng.choice([range(30), rng.choices(rng.sample(pool, rng.randint(1, 3)), k=30)])
        columns[name] = pd.Series(values, dtype=object if kind == "string" else None).astype(kind)
        if rng.random() < 0.1:
            columns[name] = columns[name].astype("category")
    file = io.BytesIO()
    pd.DataFrame(columns).to_parquet(file)
    return file.getvalue()


def dataset(path, options):
    data = read_dataset(path, options)
    classes = data.classes
    labels = classes.names, classes.codes.tolist(), classes.place(0)
    return data.features.to_dict("list"), data.features.dtypes.tolist(), labels, data.notes


def margins(path, options):
    values, notes = read_margins(path, options)
    return values.tolist(), notes


def outcome(reader, path, options):
    """As text, which tells -0.0 from 0.0 and makes gaps equal."""
    try:
        return repr(reader(path, options))
    except InputError as error:
        return f"refused: {error}"


@pytest.mark.parametrize(
    ("write", "module", "fast_way", "count"),
    [(random_text, table, "_plain_columns", 500), (random_parquet, frames, "_plain_column", 100)],
)
def test_both_ways_agree_on_random_files(saved, monkeypatch, write, module, fast_way, count):
    rng, original, served, read = random.Random(0), getattr(module, fast_way), [], 0

    def watched(*arguments):
        served.append(original(*arguments))
        return served[-1]

    for _ in range(count):
        path, options = saved(write(rng)), Options(**rng.choice(OPTIONS))
        for reader in (dataset, margins):
            served.clear()
            monkeypatch.setattr(module, fast_way, watched)
            fast = outcome(reader, path, options)
            monkeypatch.setattr(module, fast_way, lambda *arguments: None)
            assert fast == outcome(reader, path, options), path.read_bytes()
            read += any(served) and not fast.startswith("refused")
    assert read > count / 10


@pytest.mark.parametrize("cell", ["1Ǿ", "1ӿ", "nan", "1_0", "True", "1d3", "1e", "0x1"])
@pytest.mark.parametrize("decimals", ["", ".5"])
def test_what_only_a_library_takes_for_a_number_is_refused(refusal, cell, decimals):
    rows = "".join(f"{row * row % 7}{decimals},{row % 2}\n" for row in range(40))
    assert "row 42, column 1 ('a')" in refusal(f"a,class\n{rows}{cell},1\n")


def test_a_long_row_does_not_make_up_for_a_short_one(refusal):
    rows = "".join(f"{row * row % 7},{'uv'[row % 2]}\n" for row in range(40))
    assert "row 42 ('1') has 1 cell" in refusal(f"a,class\n{rows}1\n2,u,v\n")


def test_each_number_becomes_the_nearest_float(saved):
    rng = random.Random(0)
    cells = [f"0.{rng.randrange(10**digits)}e-{digits}" for digits in range(1, 330) for _ in "abc"]
    found, _ = read_margins(saved("\n".join(cells)), Options())
    assert found.tolist() == list(map(float, cells))
