"""`pacmargin check`: re-checks a saved proof or certificate."""

from importlib import import_module

import click

from pacmargin.commands.common import Exit, json_option, print_json
from pacmargin.runtime.files import load_document


@click.command("check")
@click.argument("path", metavar="FILE")
@json_option
def command(path: str, as_json: bool) -> Exit:
    """Re-check a saved proof or certificate, without searching."""
    readers = [import_module(f"pacmargin.{layer}.saved") for layer in ("prover", "classifiers")]
    document = load_document(path, {reader.FORMAT: reader.VERSION for reader in readers})
    (reader,) = (reader for reader in readers if document["format"] == reader.FORMAT)
    result = reader.check_document(document)
    if as_json:
        print_json({"valid": result.valid, "format": reader.FORMAT, "reason": result.reason})
    else:
        click.echo(f"{'valid' if result.valid else 'invalid'}: {result.reason}")
    return Exit.HOLDS if result.valid else Exit.FAILS
