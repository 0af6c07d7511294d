"""`pacmargin study`: the experiments of Jin & Wang's section 4."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pacmargin.commands.common import (
    Exit,
    delta_option,
    jobs_option,
    json_option,
    print_json,
    scheduler_option,
    seed_option,
)
from pacmargin.commands.parsing import parse_degrees
from pacmargin.runtime.errors import InputError

if TYPE_CHECKING:
    from pacmargin.study.output import Study
    from pacmargin.study.sets import StudySet

MAX_REPEATS = 1000


@click.command("study")
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A folder of tables such as glass.csv.gz, with the class last.",
)
@click.option("--download", is_flag=True, help="Fetch the sets from UCI, and cache them.")
@click.option(
    "--cache",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where --download keeps the sets.  [default: ~/.cache/pacmargin/uci]",
)
@click.option(
    "--uci-url",
    envvar="PACMARGIN_UCI_URL",
    show_envvar=True,
    metavar="URL",
    help="A mirror of UCI's /api/dataset, for --download.",
)
@click.option("--sets", "names", metavar="A,B", help="Only these data sets.")
@click.option("--degrees", default="1,2,3,4,5,6", show_default=True, metavar="T,U", help="Degrees.")
@click.option(
    "--repeats",
    type=click.IntRange(1, MAX_REPEATS),
    default=10,
    show_default=True,
    help="Repeats of five-fold cross-validation.",
)
@click.option(
    "--preset",
    type=click.Choice(["reference", "libsvm"]),
    default="reference",
    show_default=True,
    help="The kernel (a<x,x'> + b)^t has a = b = 1, or libsvm's defaults a = 1/p, b = 0.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="pacmargin-study",
    show_default=True,
    metavar="DIR",
    help="Folder for results.csv, index.html and the figures.",
)
@click.option("--resume", is_flag=True, help="Go on with the interrupted study in that folder.")
@delta_option
@seed_option
@jobs_option
@scheduler_option
@json_option
def command(
    data: Path | None,
    download: bool,
    cache: Path | None,
    uci_url: str | None,
    names: str | None,
    degrees: str,
    repeats: int,
    preset: str,
    output: Path,
    resume: bool,
    delta: str,
    seed: int,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
) -> Exit:
    """Repeat Jin & Wang's experiments, and judge their claims.

    With neither --data nor --download, it runs on the wdbc data that scikit-learn bundles.
    """
    if download and data is not None:
        raise InputError("--data and --download are two sources; give one")
    if cache is not None and not download:
        raise InputError("--cache applies only with --download")
    chosen = parse_degrees(degrees)

    from pacmargin.classifiers.methods import checked_delta
    from pacmargin.study.output import Study, check_folder, write_study
    from pacmargin.study.protocol import Protocol, run_study

    protocol = Protocol(preset, chosen, repeats, checked_delta(delta), seed)
    sets = _load(data, download, cache, uci_url, _names(names))
    check_folder(output, sets)
    fits = run_study(
        sets, protocol, output / "checkpoint", jobs=jobs, scheduler=scheduler, resume=resume
    )
    study = Study.of(protocol, sets, fits)
    write_study(study, output)
    if as_json:
        print_json(study.to_dict())
    else:
        _print(study, output)
    return Exit.HOLDS


def _names(text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not names:
        raise InputError(f"--sets is {text!r}; it must be names, as in glass,wdbc")
    return list(dict.fromkeys(names))


def _load(
    data: Path | None, download: bool, cache: Path | None, url: str | None, names: list[str] | None
) -> list["StudySet"]:
    from pacmargin.study.download import UCI_API, default_cache, download_sets
    from pacmargin.study.sets import bundled_wdbc, load_folder

    if download:
        return download_sets(names, cache or default_cache(), url or UCI_API)
    if data is not None:
        return load_folder(data, names)
    if others := [name for name in names or [] if name != "wdbc"]:
        raise InputError(f"only wdbc is bundled; for {others[0]!r}, add --data DIR or --download")
    return [bundled_wdbc()]


def _print(study: "Study", output: Path) -> None:
    from pacmargin.study.output import HEADINGS, WARNING

    click.echo(f"{study.description}\n\nMeans at the degree with the lowest DD:")
    rows = [HEADINGS, *study.table()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    click.echo()
    for claim in study.claims:
        click.echo(f"{claim.title}: {claim.verdict}. {claim.evidence}")
    for data in study.sets:
        for note in data.notes:
            click.echo(f"Note on {data.name}: {note}")
    click.echo(f"\n{WARNING}\nWrote {output / 'index.html'} and {output / 'results.csv'}.")
