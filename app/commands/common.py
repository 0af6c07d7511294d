"""Exit codes and options that mean the same in every command."""

import json
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any

import click

from pacmargin.runtime.errors import InputError

_PLOT_FORMATS = (".png", ".svg", ".pdf")


class Exit(IntEnum):
    HOLDS = 0
    FAILS = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERRUPTED = 130


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed."
)
delta_option = click.option(
    "--delta",
    default="0.05",
    show_default=True,
    metavar="NUMBER",
    help="Allowed probability of failure, between 0 and 1.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="Worker processes. The result does not depend on it.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler (extra [cluster])."
)


def coq_options(command: Callable[..., Any]) -> Callable[..., Any]:
    folder = click.option(
        "--coq", metavar="DIR", help="Write the result as a theorem for Coq, and have Coq check it."
    )
    limit = click.option(
        "--coq-timeout", default=300.0, show_default=True, metavar="S", help="Seconds for Coq."
    )
    return folder(limit(command))


def coq_request(folder: str | None, seconds: float) -> Callable[[object], None]:
    """What --coq does with a result or a saved document. Bad options are refused at once."""
    if folder is None:
        return lambda result: None
    from pacmargin import exporting

    exporting.require_usable(folder, seconds)

    def export(result: object) -> None:
        if isinstance(result, dict):
            done = exporting.export_document(result, folder, seconds)
        else:
            done = exporting.export_coq(result, folder, timeout=seconds)
        click.echo(str(done), err=click.get_current_context().params.get("as_json", False))

    return export


def printable(line: str) -> str:
    """With escapes for what a terminal would obey, so that a file cannot rewrite our answer."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in line)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def _plot_path(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"--plot is {path}; it must end in " + ", ".join(_PLOT_FORMATS))
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(path_type=Path),
    callback=_plot_path,
    metavar="FILE",
    help="Save the figure as .png, .svg or .pdf.",
)


def save_plot(figure: Any, path: Path) -> None:
    from pacmargin.plots.style import image_bytes
    from pacmargin.runtime.files import write_atomically

    write_atomically(path, image_bytes(figure, 130, path.suffix[1:].lower()))


def assigned_values(assignments: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals and value):
            raise InputError(
                f"{assignment[:80]!r} is not of the form name=value; "
                "put an expression with spaces in quotes"
            )
        if name in values:
            raise InputError(f"{name} is given twice; expected one value for each name")
        values[name] = value
    return values
