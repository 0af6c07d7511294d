"""Files that resemble another file, which they must not be read as."""

import io

import numpy as np
import pytest

from pacmargin.readers.files import read_margins
from pacmargin.readers.options import Options
from pacmargin.runtime.errors import InputError


@pytest.mark.parametrize("time", ["12:30", "12:30:00"])
@pytest.mark.parametrize("delimiter", ",;|")
def test_a_table_of_times_is_no_libsvm_file(read, delimiter, time):
    rows = ["t,a,class", *(f"2020-01-01 {time},{at}.5,{at % 2}" for at in range(6))]
    data = read("\n".join(rows).replace(",", delimiter), ignore=("t",))
    assert data.features["a"].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]


@pytest.mark.parametrize("closing", ['"', ""])
def test_a_stray_quote_drops_no_rows_between_spaces(refusal, closing):
    rows = ["1.5 0 u", "2.5 1 v"] * 5
    text = "\n".join([*rows, '1.5 0 "u', *rows, f"2.5 1 v{closing}"])
    assert "row 11, column 3 opens a quote" in refusal(text, label="2")


def test_unquoted_decimal_commas_do_not_turn_the_header_into_a_title(read, refusal):
    rows = "1,25,-3,5,0\n2,75,4,125,1\n" * 4
    assert "decimal commas" in refusal("a,b,class\n" + rows)
    assert read("a,b,class\n" + rows, skip=(range(1, 2),)).features.shape == (8, 4)


def test_long_integer_labels_stay_apart(read):
    labels = ["1", str(2**53), str(2**53 + 1)]
    assert read("a,class\n" + "".join(f"0.5,{x}\n" for x in labels * 3)).classes.names == labels


@pytest.mark.parametrize("dtype", [">i4", ">U1"])
def test_big_endian_labels(read, dtype):
    file = io.BytesIO()
    np.savez(file, X=np.eye(2), y=np.array([0, 1]).astype(dtype))
    assert read(file.getvalue()).classes.names == ["0", "1"]


def test_the_first_margin_is_neither_lost_nor_invented_in_silence(saved):
    with pytest.raises(InputError, match="row 1"):
        read_margins(saved("-.5x\n0.25\n0.5\n"), Options())
    margins, notes = read_margins(saved("0\n0.25\n0.5\n"), Options())
    assert margins.tolist() == [0, 0.25, 0.5]
    assert "--header" in notes[0]
    assert read_margins(saved("0\n0.25\n0.5\n"), Options(header=True))[0].tolist() == [0.25, 0.5]
