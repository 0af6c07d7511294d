"""`pacmargin show`: one statement, with its proof or its counterexample."""

import textwrap
from typing import TYPE_CHECKING

import click

from pacmargin.commands.common import Exit, json_option, print_json

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement


@click.command("show")
@click.argument("name", metavar="ID")
@click.option("--latex", is_flag=True, help="Print the statement alone, as LaTeX.")
@click.option("--proof", is_flag=True, help="With --latex: a whole document, with all proofs.")
@json_option
def command(name: str, latex: bool, proof: bool, as_json: bool) -> Exit:
    """Show a statement, its conditions, its checked proof and what it depends on.

    ID is one that `list` prints, or that of a lemma or an axiom that a proof names.
    """
    from pacmargin.kernel.axioms import BUILT_IN
    from pacmargin.theory import catalogue

    if name in BUILT_IN:
        _show_built_in(name, *BUILT_IN[name], latex=latex, as_json=as_json)
        return Exit.HOLDS
    statement = catalogue.statement(name)
    if latex and not (as_json or proof):
        if statement.repair:
            click.echo(f"% False as transcribed; see {statement.repair}.")
        click.echo(statement.latex())
        return Exit.HOLDS

    from pacmargin.prover.calculus.verification import verify

    if as_json:
        from pacmargin.prover.calculus.descriptions import describe

        print_json(describe(statement))
    elif latex:
        click.echo(verify(statement).latex(), nl=False)
    else:
        note = textwrap.fill(statement.note, 100)
        parts = [str(statement), note, _values(statement), str(verify(statement))]
        click.echo("\n\n".join(filter(None, [*parts, _repair(statement)])))
    return Exit.HOLDS


def _values(statement: "Statement") -> str:
    """What `eval` can compute."""
    from pacmargin.theory.door import quantities, reading_of
    from pacmargin.theory.reading.parts import term_text

    if statement.repair:
        return ""
    lines, reading = [], reading_of(statement)
    if reading.risk is not None:
        lines.append(
            f"eval {statement.id} bounds {term_text(reading.risk)} by {term_text(reading.formula)}"
        )
        for name, term in reading.inputs.items():
            loss = reading.losses.get(name)
            mean = "" if loss is None else f", the sample mean of {term_text(loss)}"
            lines.append(f"    where {name} is {term_text(term)}{mean}")
    lines += [
        f"eval {statement.id}:{k} is {term_text(v)}" for k, v in quantities(statement).items()
    ]
    return "\n".join(lines)


def _show_built_in(name: str, title: str, source: str, *, latex: bool, as_json: bool) -> None:
    from pacmargin.theory.catalogue.axioms import DESCRIPTIONS

    formula = DESCRIPTIONS[name]
    note = "This axiom is built into the kernel's rules, so the formula only describes it."
    if as_json:
        about = {"id": name, "verdict": "cited", "axioms": [name], "title": title, "source": source}
        print_json(about | {"note": note, "conclusion": formula.text, "latex": formula.latex})
    elif latex:
        click.echo(rf"\[{formula.latex}\]")
    else:
        click.echo(f"{name}: {title}\nSource: {source}\n        {formula.text}\n\n{note}")


def _repair(statement: "Statement") -> str:
    from pacmargin.theory import catalogue
    from pacmargin.theory.wording import difference, with_marks

    printed = statement if statement.repair else catalogue.printed_form(statement)
    if printed is None or printed.repair is None:
        return ""
    repaired = catalogue.statement(printed.repair)
    old, new = (with_marks(x).splitlines() for x in difference(printed, repaired))
    return "\n    ".join([f"{printed.id} has", *old]) + "\n    ".join(
        [f"\n{repaired.id} has", *new]
    )
