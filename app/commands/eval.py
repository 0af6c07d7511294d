"""`pacmargin eval`: a value and its proven enclosure."""

import click

from pacmargin.commands.common import (
    Exit,
    assigned_values,
    coq_options,
    coq_request,
    json_option,
    print_json,
)


# An expression may start with a minus sign, and must not be read as options: -theta has -h.
@click.command(
    "eval", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("source", metavar="ID_OR_EXPR")
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@click.option(
    "--digits", type=int, default=15, show_default=True, help="Correct digits, up to 10,000."
)
@coq_options
@json_option
def command(
    source: str,
    assignments: tuple[str, ...],
    digits: int,
    coq: str | None,
    coq_timeout: float,
    as_json: bool,
) -> Exit:
    """Evaluate a bound or an expression, with a proven enclosure.

    \b
    pacmargin eval jw-thm-3.1 er_S=0.05 mu=20 d=10 n=10000 delta=0.05
    pacmargin eval jw-cor-3.3:band n=10000 d=40
    pacmargin eval "kl_inv(q, c) - q" q=0.1 c=1e-60 --digits 50
    pacmargin eval "√(ln(1/δ)/(2n))" delta=0.05 n=1000

    Values are exact, and d may be inf. A bound is rounded up.
    """
    if "-h" in (source, *assignments):
        click.echo(click.get_current_context().get_help())
        return Exit.HOLDS
    for argument in (source, *assignments):
        if argument.startswith("--"):
            raise click.NoSuchOption(argument, possibilities=["--coq", "--digits", "--json"])
    values = assigned_values(assignments)
    export = coq_request(coq, coq_timeout)

    from pacmargin.numerics import enclose

    enclosure = enclose(source, values, digits=digits)
    texts = enclosure.decimals()
    if as_json:
        asked = {"source": source, "values": values, "digits": digits}
        asked["read_as"] = enclosure.read_as or source
        print_json(asked | texts | {"vacuous": enclosure.vacuous, "assumed": enclosure.assumed})
        export(enclosure)
        return Exit.HOLDS
    for name, text in texts.items():
        click.echo(f"{name}  {text}")
    if enclosure.read_as:
        click.echo(f"read as: {enclosure.read_as}")
    if enclosure.vacuous:
        click.echo("vacuous: the bound says nothing")
    for hypothesis in enclosure.assumed:
        click.echo(f"assumed: {hypothesis}")
    export(enclosure)
    return Exit.HOLDS
