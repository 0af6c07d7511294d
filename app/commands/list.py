"""`pacmargin list`: the catalogue."""

from typing import Any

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
    from pacmargin.theory.reading.stored import TITLES, entries

    if words or lemmas or axioms:
        rows = _search(words, lemmas, axioms)
    else:
        rows = [(id, *about) for id, about in entries(TITLES).items()]
    if as_json:
        keys = ("id", "title", "source", "repair")
        print_json({"statements": [dict(zip(keys, row, strict=True)) for row in rows]})
        return Exit.HOLDS
    width = max((len(name) for name, *_ in rows), default=0)
    for name, title, _, repair in rows:
        warning = " (false as transcribed)" if repair else ""
        click.echo(f"{name:{width}}  {title}{warning}")
    if not rows:
        click.echo(f"No statement has {' and '.join(map(repr, words))}.", err=True)
    return Exit.HOLDS


def _search(words: tuple[str, ...], lemmas: bool, axioms: bool) -> list[tuple[Any, ...]]:
    from pacmargin.kernel.axioms import BUILT_IN, FACTS
    from pacmargin.theory.catalogue import CATALOGUE, everything

    def matches(*parts: object) -> bool:
        return all(word.lower() in " ".join(map(str, parts)).lower() for word in words)

    statements = list(everything().values())
    if lemmas or axioms:
        others = [s for s in statements if s.id not in CATALOGUE]
        statements = [s for s in others if (axioms if s.id in FACTS else lemmas)]
    rows = [(s.id, s.title, s.source, s.repair) for s in statements if matches(s, s.note, *s.names)]
    if axioms or (words and not lemmas):
        rows += [(name, *about, None) for name, about in BUILT_IN.items() if matches(name, *about)]
    return rows
