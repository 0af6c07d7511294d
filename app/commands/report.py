"""`pacmargin report`: the main job."""

from pathlib import Path

import click

from pacmargin.commands.common import Exit, json_option, print_json, seed_option
from pacmargin.runtime.errors import InputError


@click.command("report")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default="pacmargin-report",
    show_default=True,
    help="Folder for index.html and report.json.",
)
@seed_option
@json_option
def command(folder: Path, seed: int, as_json: bool) -> Exit:
    """Verify, evaluate, simulate and certify; write one HTML page."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--output is {folder}, which cannot be made: {error.strerror}") from error

    from pacmargin.report.main import summary, write_report

    results = write_report(folder, seed)
    if as_json:
        print_json(results)
    else:
        click.echo(f"{summary(results)}\n\nOpen {folder / 'index.html'}")
    return Exit.HOLDS if results["sound"] else Exit.FAILS
