"""No table, format string or curve shows a bound below its proven value."""

import math
import pickle
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmargin as pm
from pacmargin.numerics.proven.formatting import UpperBound
from pacmargin.runtime.errors import InputError

VALUES = {"er_S": 0.05, "KL": 30, "n": 10_000, "delta": 0.05}
SPECS = st.builds(
    "{}{}{}".format,
    *map(st.sampled_from, (["", ">12", "+"], ["", ".0", ".2", ".3", ".17"], "efg%")),
)
SETTINGS = st.fixed_dictionaries(
    {
        "er_S": st.integers(0, 400).map(lambda x: Fraction(x, 1000)),
        "KL": st.integers(0, 5000),
        "n": st.integers(2, 10**7),
        "delta": st.sampled_from([0.05, 1e-9]),
    }
)


def shown(text):
    return Fraction(Decimal(text.strip(" %"))) / (100 if "%" in text else 1)


def lowest(source, values):
    return Fraction(Decimal(pm.enclose(source, values, digits=40).decimals()["lower"]))


@given(st.fractions(0, 1000), SPECS)
def test_an_upper_bound_formats_upwards_and_no_further_than_needed(value, spec):
    bound = UpperBound.of(value)
    assert min(shown(format(bound, spec)), Fraction(bound), shown(str(bound))) >= value
    assert shown(f"{bound:.3f}") <= value + Fraction(1001, 10**6)


@settings(max_examples=25)
@given(SETTINGS, SPECS)
def test_no_format_string_prints_a_bound_too_low(values, spec):
    proven = lowest("maurer", values)
    for bound in (pm.enclose("maurer", values), pm.optimise("maurer", values).bound):
        assert shown(format(bound, spec)) >= proven
    low = pm.enclose("kl_inv_lower(er_S, KL/n + delta)", values)
    assert shown(format(low, spec)) <= Fraction(Decimal(low.decimals()["upper"]))


@settings(max_examples=8)
@given(SETTINGS, st.integers(1, 10))
def test_no_table_prints_a_bound_too_low(values, digits):
    table = pm.compare(values)
    latex = re.findall(r"& \$([\d.]+)\$ & \$([\d.]+)\$", table.to_latex(digits))
    printed = re.findall(r"(?m)^  (\S+) +(\d\S*) +(\d\S*)", str(table))
    frame = table.to_frame(digits)
    assert len(latex) == len(printed) == len(frame) == len(table)
    for row, cells, (_, *figures) in zip(table.rows, latex, printed, strict=True):
        if "m" in map(str, pm.statement(row.id).variables):
            continue
        for place, column in enumerate(("bound", "after_choosing")):
            if place and row.parameters:  # they are searched again
                continue
            share = {"delta": Fraction(str(values["delta"])) / len(table) ** place}
            proven = lowest(row.id, values | row.parameters | share)
            labels = (cells[place], figures[place], repr(float(frame.loc[row.id, column])))
            assert min(map(shown, (*labels, f"{getattr(row, column):.{digits}f}"))) >= proven


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        ("#.3f", "1234.072"),
        ("_.3f", "1_234.072"),
        ("#.0f", "1235."),
        ("_>+12_.1f", "____+1_234.1"),
        ("#>8.1f", "##1234.1"),
        ("_.1%", "123_407.2%"),
        ("#.2g", "1.3e+03"),
    ],
)
def test_a_bound_takes_the_options_of_a_float(spec, text):
    assert format(UpperBound(1234.0712), spec) == text


def test_a_float_does_not_lay_out_more_digits_than_it_holds():
    with pytest.raises(InputError, match="without # and _"):
        format(UpperBound(0.3), "#.20f")


@pytest.mark.parametrize("name", ["square_S", "square_D", "variance", "tandem_S"])
def test_an_input_belies_a_loss_in_the_unit_interval_even_if_its_bound_is_left_out(name):
    with pytest.raises(InputError, match=name):
        pm.compare(VALUES | {name: 4})


def test_the_examples_of_rounding():
    assert (
        f"{pm.enclose('maurer', VALUES):.3f} {pm.compare(VALUES)['maurer'].bound:.1%}"
        == "0.072 7.2%"
    )
    assert f"{pm.enclose('sqrt(2)'):.3f} {pm.enclose('1/8'):>6.3f}" == "1.414  0.125"
    certificate = pm.certify_margins([0.3] * 500, 5)
    assert float(f"{certificate.bound:.2f}") == math.ceil(100 * certificate.bound) / 100
    assert f"{pickle.loads(pickle.dumps(certificate.bound)):.2f}" == f"{certificate.bound:.2f}"


def test_a_table_has_names_sources_and_what_is_assumed(cli):
    latex = pm.compare(VALUES).to_latex(3)
    assert re.search(r"Maurer's constant & \S+ Maurer \(2004\) & \$0\.072\$", latex)
    assert re.search(
        r"majority vote\$\^\{1\}\$.*\$\^\{1\}\$Assumed: the loss is the 0", latex, re.S
    )
    words = [f"{name}={value}" for name, value in VALUES.items()]
    assert cli("compare", *words, "--latex", "--digits", 3).out.strip() == latex
    with pytest.raises(pm.PacMarginError, match="digits is 0"):
        pm.compare(VALUES).to_latex(0)


def test_a_users_words_stay_words_in_latex():
    own = replace(pm.statement("pb-kl"), id="own", title=r"50% of \input{x} & more", source="a_b")
    (line,) = (x for x in pm.compare(VALUES, also=[own]).to_latex().splitlines() if "50" in x[:20])
    assert r"\input" not in line
    assert len(re.findall(r"(?<!\\)[&%_]", line)) == 3


def test_curves_round_sizes_optimise_parameters_and_leave_gaps():
    values = VALUES | {"lambda": 1}
    found = pm.curves(
        ["mca-eq-4", "pb-lambda", "pb-catoni"], "n", values, between=(1, 10**5), points=9
    )
    assert found.points.tolist() == [1, 4, 18, 75, 316, 1334, 5623, 23714, 100_000]
    assert np.isnan(found.bounds["mca-eq-4"]).tolist() == [True] + [False] * 8
    n = found.points[5:]
    cost = (30 + np.log(2 * np.sqrt(n) / 0.05)) / (2 * n)
    at_the_best_lambda = (np.sqrt(0.05 + cost) + np.sqrt(cost)) ** 2
    assert found.bounds["pb-lambda"][5:] == pytest.approx(at_the_best_lambda, rel=1e-9)
    catoni = -np.expm1(-0.05 - (30 + np.log(20)) / n) / -np.expm1(-1)
    assert found.bounds["pb-catoni"][5:] == pytest.approx(catoni, rel=1e-12)
    assert (found.to_frame()["pb-catoni"] >= found.bounds["pb-catoni"]).all()
    assert len(found.plot().axes[0].lines) == 3


@pytest.mark.parametrize("variable", ["n", "d", "KL", "er_S"])
def test_the_command_plots_against_each_usual_input(cli, tmp_path, variable):
    words = ["pb-kl", "jw-thm-3.1", "mu=20", "d=10", *(f"{x}={VALUES[x]}" for x in VALUES)]
    run = cli(
        "curves",
        *words,
        "--against",
        variable,
        "--points",
        5,
        "--json",
        "--plot",
        tmp_path / "c.svg",
    )
    at_the_end = VALUES | {"mu": 20, "d": 10, variable: run.json["points"][-1]}
    del at_the_end["KL"]
    assert run.json["bounds"]["jw-thm-3.1"][-1] == pytest.approx(
        float(pm.evaluate("jw-thm-3.1", at_the_end))
    )
    assert any("er_S is both" in sentence for sentence in run.json["assumed"])
    assert (tmp_path / "c.svg").stat().st_size


@pytest.mark.parametrize(
    ("sources", "variable", "options", "message"),
    [
        ("pb-catoni", "n", {}, "needs a value for lambda"),
        ("maurer", "delta", {}, "no usual ends"),
        ("maurer", "KLL", {}, "did you mean 'KL'"),
        ("maurer", "n", {"points": 10**6}, "points is"),
        ("maurer", "er_S", {"between": (2, 3)}, "needs er_S <= 1"),
        (["maurer", "maurer"], "n", {}, "different ids"),
    ],
)
def test_bad_curves_are_refused(sources, variable, options, message):
    with pytest.raises(pm.PacMarginError, match=message):
        pm.curves(sources, variable, VALUES, **options)


def test_pandas_shows_no_bound_too_low():
    table = pm.compare(VALUES)
    figures = table.to_frame(10)["bound"].to_string(header=False).split()[1::2]
    for figure, row in zip(figures, table.rows, strict=True):
        assert shown(figure) >= shown(repr(row.bound))
    large = pm.curves("n*1234567.1 + 1/3", "n", points=3).to_frame()
    figures = large.to_string(header=False, index=False).split()
    for figure, size in zip(figures, (100, 10**4, 10**6), strict=True):
        assert shown(figure) >= size * Fraction("1234567.1") + Fraction(1, 3)


def test_a_curve_finds_a_parameter_beyond_its_scan():
    values = {"er_S": 0.05, "KL": 30, "delta": 0.05}
    found = pm.curves("pb-lambda", "n", values, between=(1e20, 1e28), points=3)
    cost = (30 + np.log(2 * np.sqrt(found.points) / 0.05)) / (2 * found.points)
    gap = 2 * np.sqrt(cost * (0.05 + cost)) + 2 * cost
    assert found.bounds["pb-lambda"] - 0.05 == pytest.approx(gap, rel=1e-3, abs=0)


def test_a_curve_of_a_lower_bound_is_rounded_down():
    found = pm.curves("kl_inv_lower(1, c)", "c", between=(1, 3), points=3)
    (curve,) = found.bounds.values()
    for c, value in enumerate(curve, 1):
        assert value <= pm.enclose(f"exp(-{c})", digits=30).lower
    assert found.to_frame().iloc[:, 0].tolist() == [0.367879, 0.135335, 0.049787]
