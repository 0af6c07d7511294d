import bz2
import csv
import gzip
import io
import lzma
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacmargin.readers import content
from pacmargin.readers.dataset import from_table
from pacmargin.readers.files import read_dataset
from pacmargin.readers.labels import positive_codes
from pacmargin.readers.options import Notes, Options
from pacmargin.readers.table import read_table
from pacmargin.runtime.errors import InputError

LENGTHS = [1.5, -2.25, 0.125, 4.0, 1234.5, 6.75]
COLOURS = ["red", "grün", "dark blue"] * 2
CLEAN = """length,count,colour,class
1.5,10,red,no
-2.25,20,grün,yes
0.125,30,dark blue,no
4.0,40,red,yes
1234.5,50,grün,no
6.75,60,dark blue,yes
"""
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("dark blue", '"dark blue"').replace(",", "   "),
    "decimal commas": GERMAN,
    "decimal commas, tabs": GERMAN.replace(";", "\t"),
    "decimal commas, no header": GERMAN.partition("\n")[2],
    "decimal commas, quoted": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u202f234,5"),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponent": CLEAN.replace("1234.5", "1.2345E+03"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "byte-order mark, no header": BODY.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16-le unmarked": CLEAN.encode("utf-16-le"),
    "utf-16-be unmarked": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": GERMAN.encode("cp1252"),
    "decomposed once": CLEAN.replace("grün", unicodedata.normalize("NFD", "grün"), 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "spaces around cells": CLEAN.replace(",", " ,\u00a0 ").replace("\n", " \n"),
    "title": "Measurements\n" + CLEAN,
    "title with commas": "Lab 3, May, 2024\n\n" + GERMAN,
    "title as wide as the table": "Lab 3, bench 2, May, morning\n" + CLEAN,
    "padded title": "Measurements,,,\nRows,6,,\n,,,\n" + CLEAN,
    "title, no header": "Measurements\n\n" + BODY,
    "sep line": "sep=;\n" + GERMAN,
    "no header": BODY,
    "numbered header": "0,1,2,class\n" + BODY,
    "repeated names": "x,x,x,class\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n  \n,,,\n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter on some rows": CLEAN.replace("yes\n", "yes,\n"),
    "row index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "label first": pd.read_csv(io.StringIO(CLEAN)).iloc[:, [3, 0, 1, 2]].to_csv(index=False),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_values(read, form):
    data = read(FORMS[form])
    assert data.features.T.to_numpy().tolist() == [LENGTHS, [10, 20, 30, 40, 50, 60], COLOURS]
    assert data.features.dtypes.tolist() == [float, float, object]
    assert data.classes.names == ["no", "yes"]
    assert data.classes.codes.tolist() == [0, 1] * 3


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "Row 1, from 'Measurements': taken for a title"),
        ("no header", "There is no header"),
        ("windows-1252", "Windows-1252"),
        ("row index", "row index"),
        ("clean", "Categorical columns (1): 'colour'"),
    ],
)
def test_each_choice_is_told(read, form, note):
    assert any(note in told for told in read(FORMS[form]).notes)


@settings(max_examples=60)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=5, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    text=st.text("ab ,;\t\"'", max_size=5),
    header=st.booleans(),
    title=st.booleans(),
)
def test_what_the_csv_module_writes_is_read_exactly(values, delimiter, mark, text, header, title):
    values, texts = [*values, 0.5], [f"p{text}q", "r"] * 3
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerows([["Title"]] * title + [["x", "kind", "outcome"]] * header)
    numbers = [repr(value).replace(".", mark) for value in values]
    writer.writerows(zip(numbers, texts, "uuuvvv", strict=True))
    data = from_table(read_table(file.getvalue(), Options(), Notes()), Options(), Notes())
    assert data.features.T.to_numpy().tolist() == [values, texts]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.125", "", "row 4, column 1 ('length'): the cell is missing"),
        ("0.125", "NaN", "row 4, column 1 ('length'): the cell is missing"),
        ("30", "?", "row 4, column 2 ('count'): the cell is missing"),
        ("1.5,10", "NA,NA", "row 2, column 1 ('length'): the cell is missing"),
        ("4.0,40,red", "4.0,40,", "row 5, column 3 ('colour'): the cell is missing"),
        ("red,yes", "red,", "row 5, column 4 ('class'): the label is missing"),
        ("red,yes", "red,NA", "row 5, column 4 ('class'): the label is missing"),
        ("6.75", "-inf", "row 7, column 1 ('length'): '-inf' is infinite"),
        ("6.75", "1e999", "row 7, column 1 ('length'): '1e999' is infinite"),
        ("6.75", "6_75", "row 7, column 1 ('length'): '6_75' is no number"),
        ("6.75", "İnf", "row 7, column 1 ('length'): 'İnf' is no number"),
        ("6.75", "10²", "row 7, column 1 ('length'): '10²' is no number"),
        ("1.5", "ca. 1.5", "row 2, column 1 ('length'): 'ca. 1.5' is no number"),
        ("6.75", '"6,75"', "row 7, column 1 ('length'): '6,75' has a decimal comma"),
        ("4.0,40,", "4.0,", "row 5 ('4.0', 'red', 'yes') has 3 cells"),
        ("red,yes", "red,yes,1", "column 5 is extra"),
        ("length,", "", "row 1 ('count', 'colour', 'class') has 3 cells"),
        ("red,yes", "Red,yes", "row 5, column 3 ('colour'): 'Red' is nearly 'red'"),
        ("red,yes", "red,YES", "row 5, column 4 ('class'): 'YES' is nearly 'yes'"),
        ("red,yes", '"red,yes', "row 5, column 3 opens a quote"),
    ],
)
def test_faults_are_placed(refusal, old, new, words):
    assert words in refusal(CLEAN.replace(old, new, 1))


def test_a_pair_of_stray_quotes_cannot_swallow_rows(refusal):
    swallowed = CLEAN.replace("10,red", '10,"red').replace("40,red", '40,red"')
    assert "runs on to row 5" in refusal(swallowed)


def test_rows_are_numbered_as_the_file_has_them(refusal):
    text = "Title\n\n" + CLEAN.replace("red,no", '"r\ned",no\n').replace("6.75", "")
    assert "row 11, column 1" in refusal(text)


@pytest.mark.parametrize("first", ["1.5,10,red", "1.5", "x,10,red,no", ",,,no", "NA,NA,red,no"])
def test_a_faulty_first_row_is_not_taken_for_a_title_or_header(refusal, first):
    assert "row 1" in refusal(f"{first}\n{BODY}")


def test_a_header_repeated_by_joining_files_is_placed(refusal):
    assert "--header" in refusal(CLEAN * 2)
    assert "row 8, column 1 ('length')" in refusal(CLEAN * 2, header=True)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_a_rare_category_in_the_first_row(read, header, index):
    table = pd.read_csv(io.StringIO(CLEAN.replace("red", "pink", 1) + BODY))
    features = read(table.to_csv(header=header, index=index)).features
    assert features.iloc[:, -1].tolist() == ["pink", *COLOURS[1:], *COLOURS]


def test_a_fault_far_down_is_found(refusal):
    assert "row 3008, column 2" in refusal(CLEAN + BODY * 500 + "1,x,red,no\n")


def test_a_line_break_inside_a_cell_is_kept(read):
    assert read(CLEAN.replace("dark blue", '"dark\nblue"')).features["colour"][2] == "dark\nblue"


@pytest.mark.parametrize(
    ("text", "option", "settled", "first"),
    [
        ("x;y\n1.234;a\n5.678;b\n", "--decimal", {"decimal": ","}, 1234),
        ("x;y\n1.234;a\n5.678;b\n", "--decimal", {"decimal": "."}, 1.234),
        ("x\ty\n1,234\ta\n5\tb\n", "--decimal", {"decimal": ","}, 1.234),
        ("2019,2020,class\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n", "--header", {"header": True}, 1),
        ("0,1,2\n7,2,0\n3,4,1\n", "--no-header", {"header": False}, 0),
        ("0,1,2\n7,2,0\n3,4,1\n", "--header", {"header": True}, 7),
        ("a;b,c\na;b,d\na;b,c\na;b,d\n", "--delimiter", {"delimiter": ","}, "a;b"),
        ("doors,y\n2,a\nmore,b\n2,b\n", "--categorical", {"categorical": ("doors",)}, "2"),
        ("x,y\ncm,\n1,a\n2,b\n", "--skip 2", {"skip": (range(2, 3),)}, 1),
        ("class,alive\n1,a\n2,b\n1,b\n", "--label", {"label": "alive"}, 1),
        ("x,y\nč\x81,a\nb,b\n".encode("cp1250", "ignore") + b"\x8d,a\n", "--encoding",
         {"encoding": "cp1250"}, "č"),
    ],
)  # fmt: skip
def test_an_ambiguity_names_the_option_that_settles_it(read, refusal, text, option, settled, first):
    assert option in refusal(text)
    assert read(text, **settled).features.iloc[0, 0] == first


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;u\n2;1;v\n").features["a"][0] == 1234
    assert read("a;b;y\n1.234;0.5;u\n2;1;v\n").features["a"][0] == 1.234
    assert read("a,y\n1.234,u\n2,v\n").features["a"][0] == 1.234


def test_numbers_with_units_do_not_become_categories(read, refusal):
    text = "mass,x,y\n" + "".join(f"{i}.5 kg,{i % 7},{i % 2}\n" for i in range(30))
    assert "--ignore 'mass'" in refusal(text)
    assert read(text, ignore=("MASS",)).features.columns.tolist() == ["x"]


def test_a_missing_mark_among_texts_is_a_category_and_is_told(read):
    data = read(CLEAN.replace("40,red", "40,?"))
    assert data.features["colour"][3] == "?"
    assert "row 5, column 3" in data.notes[0]


@pytest.mark.parametrize("header", ["", "shape,size,edible\n"])
def test_a_table_of_texts(read, header):
    assert len(read(header + "x,big,e\nb,big,p\nx,small,e\nb,small,p\n" * 2).features) == 8


def test_numpy_savetxt(read):
    file, values = io.StringIO(), np.array([[0.1, 2, 1], [0.3, -4, -1], [5, 6, 1]])
    np.savetxt(file, values, delimiter=",", header="a,b,class")
    assert read(file.getvalue()).features.to_dict("list") == {"a": [0.1, 0.3, 5], "b": [2, -4, 6]}
    file = io.StringIO()
    np.savetxt(file, values)
    assert read(file.getvalue()).features.to_numpy().tolist() == values[:, :2].tolist()


def test_columns_by_name_or_position(read, refusal):
    assert read(CLEAN, label="Colour").classes.names == ["dark blue", "grün", "red"]
    assert read(BODY, label="3", ignore=("1,4",)).features.shape == (6, 1)
    assert "did you mean 'colour'" in refusal(CLEAN, label="color")
    assert "from 1 to 4" in refusal(CLEAN, label="0")
    assert "give the position" in refusal(FORMS["repeated names"], label="x")


def test_spellings_of_a_number_are_one_class(read):
    classes = read("x,y\n1,+1\n2,-1\n3,1.0\n4,10\n5,2\n").classes
    assert classes.names == ["-1", "+1", "2", "10"]
    assert classes.codes.tolist() == [1, 0, 1, 3, 2]
    assert positive_codes(classes, ("1", "10.0")) == positive_codes(classes, ("1,10",)) == [1, 3]


def labelled(labels):
    return "x,y\n" + "".join(f'0.5,"{label}"\n' for label in labels.split() * 2)


def test_truth_values_are_the_classes_0_and_1(read):
    classes = read(labelled("TRUE FALSE 0 1 true 1.0")).classes
    assert (classes.names, classes.codes.tolist()) == (["FALSE", "TRUE"], [1, 0, 0, 1, 1, 1] * 2)
    assert positive_codes(classes, ("0",)) == positive_codes(classes, ("False",)) == [0]
    assert read(labelled("2 2.0 3 more")).classes.names == ["2", "3", "more"]


@pytest.mark.parametrize("labels", ["yes no 0 1", "TRUE FALSE -1 1", "TRUE 1 2", "1 1,000 5"])
def test_labels_that_may_be_one_class_or_two(read, refusal, labels):
    assert "written in two ways" in refusal(labelled(labels))
    assert read(labelled(labels), categorical=("y",)).classes.names == sorted(labels.split())


@pytest.mark.parametrize(
    ("labels", "positive", "words"),
    [
        ("aaaa", (), r"row 2, column 2 \('y'\).*one class"),
        ("abcab", (), r"row 4, column 2 \('y'\): 'c' is a third class.*--positive"),
        ("abab", ("c",), "unknown class for --positive 'c'"),
        ("abab", ("a", "b"), "every class"),
    ],
)
def test_two_sides_are_needed(read, labels, positive, words):
    data = read("x,y\n" + "".join(f"1,{label}\n" for label in labels))
    with pytest.raises(InputError, match=words):
        positive_codes(data.classes, positive)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" \n\n", "empty"),
        ("a,b,class\n", "no rows of data"),
        ("1\n2\n3\n", "--margins"),
        (b"PK\x03\x04" + bytes(40), "save the table as CSV"),
        (bytes(range(128)) * 4, "not text"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    ],
)
def test_files_that_hold_no_table(refusal, text, words):
    assert words in refusal(text)


def test_unreadable_paths(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_dataset(path, Options())


def test_the_limit_applies_after_unpacking(refusal, monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 1000)
    assert "limit of 1,000 bytes" in refusal(gzip.compress((CLEAN + BODY * 20).encode()))


def test_only_options_that_the_command_has_are_advised(saved):
    notes = read_dataset(saved(BODY), Options(), offered={"label"}).notes
    assert notes[0] == "There is no header: the first row is data."
    with pytest.raises(InputError, match=r"fill it in, or leave the row out with --skip 4$"):
        read_dataset(saved(CLEAN.replace("0.125", "")), Options(), offered={"skip"})


def test_options_for_another_format_are_refused(refusal):
    assert "--features does not apply to a table" in refusal(CLEAN, features=3)


@settings(max_examples=300)
@given(st.text('01.,;"a \t\n#', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_is_read_or_refused_with_a_message(text, header):
    options = Options(header=header)
    try:
        data = from_table(read_table(text, options, Notes()), options, Notes())
    except InputError:
        return
    assert len(data.features) == len(data.classes.codes) > 0
