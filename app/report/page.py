"""The report as one HTML page that needs nothing else."""

import base64
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from pacmargin.numerics.rounding import decimal_down, decimal_up
from pacmargin.plots.style import image_bytes
from pacmargin.report import graph
from pacmargin.report.catalogue_page import axiom_rows, second_check
from pacmargin.report.typeset import Typesetter
from pacmargin.theory import notation
from pacmargin.theory.catalogue import CATALOGUE
from pacmargin.theory.catalogue.sources import TRANSCRIPTION

MAIN_RESULTS = ("jw-thm-2.2", "jw-thm-3.1", "jw-eq-6", "jw-prop-3.2", "jw-cor-3.3", "free-margin")


def _image(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(image_bytes(figure, dpi=140)).decode()


def render(results: Mapping[str, Any], figures: Mapping[str, Figure]) -> str:
    typesetter = Typesetter()

    def formula_lines(name: str) -> list[Markup]:
        statement = CATALOGUE[name]
        spoken = (line.strip() for line in notation.text_lines(statement))
        return list(map(typesetter, notation.latex_lines(statement), spoken))

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(up=decimal_up, down=decimal_down)
    entries = {entry["id"]: entry for entry in results["statements"]}
    return environment.get_template("report.html.jinja").render(
        **results,
        entries=entries,
        counts=Counter(entry["verdict"] for entry in entries.values()),
        main_results=MAIN_RESULTS,
        transcription=TRANSCRIPTION,
        axioms=axiom_rows(),
        second_check=second_check(),
        layout=graph.lay_out({name: entry["results_used"] for name, entry in entries.items()}),
        box=(graph.WIDTH, graph.HEIGHT),
        images={name: _image(figure) for name, figure in figures.items()},
        formula_lines=formula_lines,
        difference=lambda old, new: notation.difference(CATALOGUE[old], CATALOGUE[new]),
        outlines=typesetter.outlines,
    )
