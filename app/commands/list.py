"""`pacmargin list`: the catalogue."""

import click

from pacmargin.commands.common import Exit, json_option, print_json


@click.command("list")
@json_option
def command(as_json: bool) -> Exit:
    """List the statements of the catalogue. `verify` gives their verdicts."""
    from pacmargin.theory.catalogue import CATALOGUE

    if as_json:
        keys = ("id", "title", "source", "repair")
        entries = [{key: getattr(s, key) for key in keys} for s in CATALOGUE.values()]
        print_json({"statements": entries})
        return Exit.HOLDS
    width = max(map(len, CATALOGUE))
    for statement in CATALOGUE.values():
        warning = " (false as transcribed)" if statement.repair else ""
        click.echo(f"{statement.id:{width}}  {statement.title}{warning}")
    return Exit.HOLDS
