"""`pacmargin verify`: checks the catalogue's proofs and refutations."""

from collections import Counter

import click

from pacmargin.commands.common import Exit, json_option, print_json
from pacmargin.runtime.errors import InputError


@click.command("verify")
@click.argument("names", nargs=-1, metavar="[ID]...")
@click.option("-o", "--output", metavar="FILE", help="Save one proof here, with all that it uses.")
@json_option
def command(names: tuple[str, ...], output: str | None, as_json: bool) -> Exit:
    """Check the proofs and refutations of the catalogue, or of some of it.

    It exits with 0 when every recorded proof and refutation checks.
    """
    from pacmargin.prover.calculus.verification import verify_each
    from pacmargin.theory import catalogue
    from pacmargin.theory.catalogue.sources import TRANSCRIPTION

    if output is not None and len(set(names)) != 1:
        raise InputError("-o saves one proof, so it needs exactly one ID")
    statements = [catalogue.statement(name) for name in dict.fromkeys(names or catalogue.CATALOGUE)]
    results = verify_each(statements)
    if output is not None and results[0].checks:
        results[0].save(output)
    if as_json:
        print_json({"statements": [result.to_dict() for result in results]})
    else:
        width = max(len(result.id) for result in results)
        for statement, result in zip(statements, results, strict=True):
            remark = result.reason if result.verdict == "open" else statement.title
            if result.verdict == "refuted":
                remark = f"see {statement.repair}"
            elif result.verdict == "proved" and len(results) < 10:
                remark += f"; rests on {', '.join(result.axioms) or 'no axiom'}"
            click.echo(f"{result.id:{width}}  {result.verdict:7}  {remark}")
        counts = Counter(result.verdict for result in results)
        click.echo(
            "\n" + ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) + "."
        )
        if counts["refuted"]:
            click.echo(TRANSCRIPTION)
        click.echo("`pacmargin show ID` gives the steps and the axioms, or the counterexample.")
    return Exit.HOLDS if all(result.checks for result in results) else Exit.FAILS
