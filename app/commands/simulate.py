"""`pacmargin simulate`: how often a bound, or a conjectured budget, fails."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pacmargin.commands.common import (
    Exit,
    assigned_values,
    jobs_option,
    json_option,
    plot_option,
    print_json,
    save_plot,
    scheduler_option,
    seed_option,
)
from pacmargin.commands.parsing import parse_count
from pacmargin.runtime.errors import InputError

if TYPE_CHECKING:
    from pacmargin.simulate import Coverage

_PATH = click.Path(path_type=Path)
_TABLE_OPTIONS = ("label", "positive", "ignore")
_SIZES = ("n", "d", "trials", "draws")
_PLAIN = ("budget", "distribution", "learner", "delta", "seed", "sampled")


@click.command("simulate")
@click.argument("statement", metavar="[ID]", required=False)
@click.option(
    "--budget",
    metavar="EXPR",
    help="Test kl(er_S ‖ er_D) ≤ EXPR, in mu, d, n and delta. It includes the division by n.",
)
@click.option(
    "--distribution",
    metavar="NAME[:KEY=X,…]",
    help="gaussian, sphere, hard-margin, atoms, rare-features, zero-margin or wdbc; or the "
    "finite classes coins, experts, opposites, normal and heavy.",
)
@click.option("--table", type=_PATH, metavar="FILE", help="Take this data file as the population.")
@click.option("--label", metavar="COL", help="With --table: the label column.")
@click.option("--positive", multiple=True, metavar="CLASS", help="With --table: the +1 classes.")
@click.option("--ignore", multiple=True, metavar="COL", help="With --table: columns to leave out.")
@click.option(
    "--learner",
    metavar="NAME[:KEY=X]",
    help="fixed, mean-difference, svm, bound-minimiser, adversary, majority or memoriser; on a "
    "finite class best, gibbs, vote, worst, best-on-head or best-on-tail.",
)
@click.option("--n", "-n", metavar="N", help="Size of a training set.")
@click.option("--d", "-d", "--dim", "d", metavar="D", help="Dimension.")
@click.option(
    "--delta",
    metavar="NUMBER",
    help="Allowed probability of failure.  [default: 0.05; a search varies it]",
)
@click.option("--set", "values", multiple=True, metavar="NAME=X", help="Fix theta, gamma, mu, ….")
@click.option("--trials", metavar="N", help="Training sets.  [default: 1000, fewer if slow]")
@click.option("--sampled", is_flag=True, help="Get Gibbs risks by really drawing w.")
@click.option("--draws", metavar="N", help="With --sampled: draws a trial.  [default: 100]")
@seed_option
@jobs_option
@scheduler_option
@click.option("--resume", is_flag=True, help="Go on from where the same command was stopped.")
@click.option("--checkpoint", type=_PATH, metavar="DIR", help="Keep finished batches here.")
@plot_option
@json_option
def command(**given: Any) -> Exit:
    """Count how often the statement ID, or a conjectured --budget, fails.

    With no distribution or learner, a search looks for a scenario that breaks the claim.
    Exits with 1 if the verdict is violated, 0 if it is consistent, and 3 if it is undecided.
    """
    _check_combination(given)
    options = {name: given[name] for name in _PLAIN}
    options |= {x: parse_count(x, given[x]) for x in _SIZES if given[x] is not None}
    options["values"] = assigned_values(given["values"])
    result = _simulate(given, options)
    if given["as_json"]:
        print_json(result.to_dict())
    else:
        click.echo(result.summary())
    if given["plot"] is not None:
        save_plot(result.plot(), given["plot"])
    return {"violated": Exit.FAILS, "consistent": Exit.HOLDS}.get(result.verdict, Exit.UNDECIDED)


def _check_combination(given: dict[str, Any]) -> None:
    if (given["statement"] is None) == (given["budget"] is None):
        raise InputError("give either a statement's ID or --budget EXPR")
    if given["table"] is not None and given["distribution"] is not None:
        raise InputError("give either --table or --distribution")
    for option, needed in (*((x, "table") for x in _TABLE_OPTIONS), ("draws", "sampled")):
        if given[option] and not given[needed]:
            raise InputError(f"--{option} applies only with --{needed}")


def _simulate(given: dict[str, Any], options: dict[str, Any]) -> "Coverage":
    from pacmargin.runtime.checkpoints import automatic_checkpoint
    from pacmargin.simulate import coverage

    source = _table_words(given)
    identity = {**options, "statement": given["statement"], "table": source}
    if source:
        options["distribution"] = _read_table(given)
    options |= {name: given[name] for name in ("jobs", "scheduler")}
    try:
        if given["checkpoint"] is not None:
            saving = {"checkpoint": given["checkpoint"], "resume": given["resume"]}
            result = coverage(given["statement"], **options, **saving)
        else:
            with automatic_checkpoint(identity, resume=given["resume"]) as folder:
                resumes = folder is not None and folder.exists()
                if given["resume"] and not resumes:
                    click.echo("pacmargin: nothing to resume; starting afresh", err=True)
                result = coverage(given["statement"], **options, checkpoint=folder, resume=resumes)
    except KeyboardInterrupt:
        click.echo("\npacmargin: add --resume to go on from the finished batches", err=True)
        raise
    return _with_table_command(result, given, source) if source else result


def _table_words(given: dict[str, Any]) -> list[str]:
    if given["table"] is None:
        return []
    words = ["--table", str(given["table"])]
    words += ["--label", given["label"]] if given["label"] else []
    for option in ("positive", "ignore"):
        words += [word for name in given[option] for word in (f"--{option}", name)]
    return words


def _read_table(given: dict[str, Any]) -> tuple[Any, Any]:
    import numpy as np
    import pandas as pd
    from scipy import sparse

    from pacmargin.readers.files import naming, read_dataset
    from pacmargin.readers.labels import positive_codes
    from pacmargin.readers.options import Options

    options = {name: given[name] for name in _TABLE_OPTIONS}
    data = read_dataset(given["table"], Options(**options), offered=options.keys())
    with naming(given["table"]):
        codes = positive_codes(data.classes, given["positive"])
    for note in data.notes:
        click.echo(f"pacmargin: {note}", err=True)
    X = data.features
    # The table is the whole population, so its vocabulary is known before any sample.
    if isinstance(X, pd.DataFrame) and (X.dtypes == "object").any():
        coded = pd.get_dummies(X, sparse=True, dtype=float).astype(pd.SparseDtype(float, 0))
        X = sparse.csr_array(coded.sparse.to_coo())
    return X, np.where(np.isin(data.classes.codes, codes), 1, -1)


def _with_table_command(result: "Coverage", given: dict[str, Any], source: list[str]) -> "Coverage":
    from pacmargin.simulate.scenarios import Scenario

    subject = [given["statement"]] if given["budget"] is None else ["--budget", given["budget"]]
    words = shlex.split(Scenario(**result.scenario).command(subject) or "")
    place = 2 + len(subject)
    words[place : place + 2] = source
    scenario = result.scenario | {"distribution": source[1]}
    return replace(result, scenario=scenario, command=shlex.join(words))
