"""`pacmargin check`: re-checks a saved proof, theorem or certificate."""

import click

from pacmargin.commands.common import (
    Exit,
    coq_options,
    coq_request,
    json_option,
    print_json,
    printable,
)
from pacmargin.runtime.files import load_document

# Its module loads late, since a proof must not need NumPy.
_CERTIFICATE = {"pacmargin-certificate": 3}


@click.command("check")
@click.argument("path", metavar="FILE")
@coq_options
@json_option
def command(path: str, coq: str | None, coq_timeout: float, as_json: bool) -> Exit:
    """Re-check a saved proof, theorem, counterexample or certificate, without searching."""
    from pacmargin.prover.checking import VERSIONS, check_document

    export = coq_request(coq, coq_timeout)
    document = load_document(path, VERSIONS | _CERTIFICATE)
    if (name := document["format"]) in _CERTIFICATE:
        from pacmargin.classifiers.saved import check_document
    result = check_document(document)
    if as_json:
        print_json(
            {"valid": result.valid, "format": name, "reason": result.reason, **result.details}
        )
    else:
        lines = result.reason.split("\n") if result.valid else [result.reason]
        click.echo(("valid: " if result.valid else "invalid: ") + "\n".join(map(printable, lines)))
    if result.valid:
        export(document)
    elif coq:
        click.echo(f"pacmargin: the file is invalid, so {coq} was not written", err=True)
    return Exit.HOLDS if result.valid else Exit.FAILS
