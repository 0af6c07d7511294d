"""Exit codes and options that mean the same in every command."""

import json
from enum import IntEnum
from typing import Any

import click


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


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))
