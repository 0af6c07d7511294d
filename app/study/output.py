"""A study's files: results.csv, study.json, the figures, and the page that judges the claims."""

import base64
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from pacmargin.plots.study import study_figure
from pacmargin.plots.style import image_bytes
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import load_document, refuse_foreign, save_document, write_atomically
from pacmargin.study.claims import CURVES, Findings, JudgedClaim, find, judge, mean_curves
from pacmargin.study.protocol import KERNELS, Protocol
from pacmargin.study.sets import FOLDS, StudySet
from pacmargin.study.svm import BOUNDS, ITERATION_CAP, round_up

FORMAT, VERSION = "pacmargin-study", 1
_DPI = 110
WARNING = (
    "These figures are not certificates: as in the paper, features are scaled on the whole set, "
    "and the choice of a degree is not paid for."
)
HEADINGS = [
    *("Set", "Degree", "Train", "Test", "DD", "DI", "VC", "best"),
    *("Rank corr.", "Error lost", "Hit cap"),
]


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    sets: Sequence[StudySet]
    fits: pd.DataFrame
    findings: list[Findings]
    claims: list[JudgedClaim]

    @classmethod
    def of(cls, protocol: Protocol, sets: Sequence[StudySet], fits: pd.DataFrame) -> "Study":
        findings = [find(data.name, len(data.y), fits[fits["set"] == data.name]) for data in sets]
        return cls(protocol, sets, fits, findings, judge(findings))

    @property
    def description(self) -> str:
        protocol = self.protocol
        return (
            f"{len(self.fits)} fits: {protocol.repeats} × {FOLDS}-fold cross-validation, degrees "
            f"{', '.join(map(str, protocol.degrees))}, {KERNELS[protocol.preset]}, C = 1, "
            f"δ = {float(protocol.delta):g}. {self.fits['hit_cap'].sum()} hit the cap of "
            f"{ITERATION_CAP:,} iterations."
        )

    def table(self) -> list[list[str]]:
        """Under HEADINGS: each set at the degree with the lowest mean DD."""
        return [
            [
                found.name,
                str(found.degree),
                *(shown(curve, found.means[curve]) for curve in CURVES),
                "n/a" if found.correlation is None else f"{found.correlation:z.2f}",
                "n/a" if found.error_lost is None else f"{found.error_lost:z.3f}",
                f"{found.hit_cap}/{found.fits}",
            ]
            for found in self.findings
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "certificate": False,
            "warning": WARNING,
            "settings": self.protocol.settings(),
            "fits": len(self.fits),
            "hit_cap": int(self.fits["hit_cap"].sum()),
            "claims": [asdict(claim) for claim in self.claims],
            "sets": [
                {**asdict(found), "notes": list(data.notes)}
                for found, data in zip(self.findings, self.sets, strict=True)
            ],
        }


def shown(curve: str, value: float) -> str:
    return f"{round_up(value, 3) if curve in BOUNDS else value:.3f}"


def check_folder(folder: Path, sets: Sequence[StudySet]) -> None:
    """Refuse a folder in which the study would overwrite anything but an earlier study."""
    refuse_foreign(folder / "results.csv", "set,degree,run,train,test,dd,di,vc,")
    refuse_foreign(folder / "index.html", "<title>Jin &amp; Wang's experiments, repeated")
    refuse_foreign(folder / "study.json", f'"{FORMAT}"')
    figures = {folder / "overview.png", *(folder / "figures" / f"{x.name}.png" for x in sets)}
    for path in sorted(figures - _earlier_figures(folder)):
        refuse_foreign(path, None)


def write_study(study: Study, folder: Path) -> None:
    table = study.fits.assign(set=study.fits["set"].map(_as_text))
    write_atomically(folder / "results.csv", table.to_csv(index=False, lineterminator="\n"))
    for path in _earlier_figures(folder) - {folder / "overview.png"}:
        path.unlink()  # it would pass for this study's
    exact = json.loads(json.dumps(study.to_dict()), parse_float=str)
    save_document(folder / "study.json", FORMAT, VERSION, exact)
    panels, sections = {}, []
    for data, found in zip(study.sets, study.findings, strict=True):
        title = f"{data.name} ({data.X.shape[0]} × {data.X.shape[1]})"
        fits = panels[title] = study.fits[study.fits["set"] == data.name]
        image = image_bytes(study_figure({title: fits}), _DPI)
        write_atomically(folder / "figures" / f"{data.name}.png", image)
        sections.append(
            {
                "data": data,
                "found": found,
                "means": mean_curves(fits).to_dict("index"),
                "capped": fits.groupby("degree")["hit_cap"].sum().to_dict(),
                "image": base64.b64encode(image).decode(),
            }
        )
    write_atomically(folder / "overview.png", image_bytes(study_figure(panels), _DPI))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pacmargin.study", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("page.html.jinja").render(
        study=study, sections=sections, headings=HEADINGS, warning=WARNING, shown=shown
    )
    write_atomically(folder / "index.html", page)


def _as_text(name: str) -> str:
    """A spreadsheet would run a set's name that starts like a formula."""
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _earlier_figures(folder: Path) -> set[Path]:
    """Those of the study that the folder's study.json describes."""
    try:
        sets = load_document(folder / "study.json", {FORMAT: VERSION})["sets"]
        names = {entry["name"] for entry in sets}
    except (InputError, KeyError, TypeError):
        return set()
    figures = {path for path in (folder / "figures").glob("*.png") if path.stem in names}
    return {folder / "overview.png", *figures}
