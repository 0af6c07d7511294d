"""`pacmargin list`: the catalogue."""

import click

from pacmargin.commands.common import Exit, json_option, print_json


@click.command("list")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--lemmas", is_flag=True, help="List the lemmas that proofs may use.")
@click.option("--axioms", is_flag=True, help="List the axioms and definitions.")
@json_option
def command(words: tuple[str, ...], lemmas: bool, axioms: bool, as_json: bool) -> Exit:
    """List the statements of the catalogue. `verify` gives their verdicts.

    With words, it searches the lemmas and axioms too: their ids, titles, sources and formulas.
    """
    from pacmargin.theory.catalogue import CATALOGUE, everything
    from pacmargin.theory.steps import Axiom

    statements = list((everything() if words or lemmas or axioms else CATALOGUE).values())
    if lemmas or axioms:
        others = [s for s in statements if s.id not in CATALOGUE]
        statements = [s for s in others if (axioms if isinstance(s.proof, Axiom) else lemmas)]
    texts = {s.id: " ".join([str(s), s.note, *s.names]).lower() for s in statements if words}
    statements = [s for s in statements if all(w.lower() in texts[s.id] for w in words)]
    if as_json:
        keys = ("id", "title", "source", "repair")
        print_json({"statements": [{key: getattr(s, key) for key in keys} for s in statements]})
        return Exit.HOLDS
    width = max((len(s.id) for s in statements), default=0)
    for statement in statements:
        warning = " (false as transcribed)" if statement.repair else ""
        about = statement.title or str(statement).splitlines()[-1].strip()
        click.echo(f"{statement.id:{width}}  {about}{warning}")
    if not statements:
        click.echo(f"No statement has {' and '.join(map(repr, words))}.", err=True)
    return Exit.HOLDS
