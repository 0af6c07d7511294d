"""Reads what people paste, in LaTeX, Unicode or plain text, into the kernel's terms.

`scanning` cuts a text into tokens, `words` and `namesakes` settle what each is, `syntax` parses
them, and `expressions`, `conditions` and `forms` build the terms. Nothing is run or simplified, and
nothing is guessed: a text with two readings is refused with both.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from pacmargin.kernel.forms import EXTREMA, forms_in, rank
from pacmargin.kernel.primitives import FORMS, RELATIONS
from pacmargin.kernel.terms import INFINITY, Term, call, joined, operands, subterms
from pacmargin.syntax import parser
from pacmargin.syntax.grammar.approaches import approached, has_range, is_arrow, with_ranges
from pacmargin.syntax.grammar.constants import Constants, bounded, finite, says_nothing
from pacmargin.syntax.grammar.forms import Forms
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.grammar.syntax import parse
from pacmargin.syntax.grammar.words import Words
from pacmargin.syntax.numbers import refuse_huge_constants
from pacmargin.syntax.printing import text as plain_text


class ParsedQuestion(NamedTuple):
    """The relations of a claim, those that it assumes itself, and those of each hypothesis.

    `remarks` point out the readings that may surprise. `doubts` are the variables that may be
    meant as products, each with its factors: xy with x and y, or e with E. `sets` are those, such
    as N, that some authors give a 0 and others do not. `listed` are the names in “for x, y”.
    """

    claim: list[Term]
    premises: list[Term]
    where: list[list[Term]]
    remarks: list[str]
    doubts: dict[str, list[str]]
    sets: list[str]
    listed: list[str]


def read_expression(text: str, given: Collection[str] = ()) -> Term:
    """The names that are `given` are variables, even e and π."""
    source = Source.of(text)
    words = Words([source], given, have_values=True)
    term = Forms(source, words).term(parse(source, words.tokens[source]))
    term = Constants([term], source.is_latex, given)(term)
    _check(source, term)
    return term


def read_condition(text: str, given: Collection[str] = ()) -> Term:
    """Relations and `integer(n)`, joined by "and"."""
    (relations,) = read_question(None, [text], given, have_values=True).where
    return joined("and", relations)


def read_as(text: str, given: Collection[str] = ()) -> str | None:
    """How an expression is read, in plain text. None if it is plain already."""
    term = read_expression(text, given)
    return None if parser.reads_as(parser.expression, text, term) else plain_text(term)


def read_question(
    claim: str | None,
    where: Sequence[str],
    given: Collection[str] = (),
    *,
    have_values: bool = False,
    products: Mapping[str, list[str]] | None = None,
    with_zero: bool = True,
) -> ParsedQuestion:
    """The texts are read together, as each tells which names in the others are variables.

    With its `doubts` as `products`, or not `with_zero` in its `sets`, it gets another reading.
    """
    sources = list(map(Source.of, where if claim is None else [claim, *where]))
    words = Words(sources, given, have_values=have_values)
    words.split(products or {})
    readers = [Forms(source, words, with_zero) for source in sources]
    trees = [parse(source, words.tokens[source]) for source in sources]
    skip = int(claim is not None)
    conclusions, premises = readers[0].statement(trees[0]) if skip else ([], [])
    hypotheses = [readers[i].hypothesis(trees[i]) for i in range(skip, len(sources))]
    assumed = [*premises, *chain(*hypotheses)]
    with_e = [source for source in sources if "e" in words.tokens[source]]
    in_latex = any(source.is_latex for source in (*sources[:skip], *with_e))
    certain = {*given, *bounded(assumed)}
    settled = Constants([*conclusions, *assumed], in_latex, certain)
    binders = [x for part in conclusions for x in subterms(part) if x.op == "lambda"]
    if any(x.args[0] in settled.values for x in binders):
        raise sources[0].error("a bound variable cannot be called e, π, inf or oo")

    conclusions, assumed = list(map(settled, conclusions)), list(map(settled, assumed))
    conclusions = [with_ranges(x, assumed) for x in approached(conclusions, assumed)]
    bound = {x.args[0].args[0] for part in conclusions for x in subterms(part) if has_range(x)}
    if both := bound & {x for part in conclusions for x in part.free}:
        raise _both_bound_and_free(sources[0], min(x.name for x in both))

    def finished(source: Source, relations: list[Term]) -> list[Term]:
        read = map(settled, relations)
        kept = [x for x in read if bound.isdisjoint(x.free) and not (skip and is_arrow(x))]
        return _finished(source, kept, False)

    names = {x.name for part in (*conclusions, *assumed) for x in part.free}
    doubts = _doubts(words, names, certain)
    return ParsedQuestion(
        _finished(sources[0], conclusions, True) if skip else [],
        finished(sources[0], premises) if skip else [],
        [finished(*pair) for pair in zip(sources[skip:], hypotheses, strict=True)],
        list(_remarks(names - words.given, doubts)),
        doubts,
        sorted({x for reader in readers for x in reader.disputed_sets}),
        [x for reader in readers for x in reader.listed_names],
    )


def _finished(source: Source, relations: list[Term], is_claim: bool) -> list[Term]:
    kept = []
    for relation in relations:
        if relation.op == "or":
            cases = (_finished(source, list(operands("and", x)), is_claim) for x in relation.args)
            kept.append(call("or", *(joined("and", case) for case in cases)))
            continue
        plain = relation if forms_in(relation) else finite(relation)
        _check(source, plain, is_claim=is_claim)
        if _has_stray_infinity(plain):
            raise source.error("∞ can only be one side of a relation, or an end of an interval")
        if is_claim or not says_nothing(relation):
            kept.append(plain)
    return kept


def _has_stray_infinity(term: Term) -> bool:
    takes_it = term.op in (*FORMS, *RELATIONS)
    parts = [x for x in term.args if not (takes_it and rank(x))]
    parts = parts[::2] if term.op == "sum" and term.args[1] is INFINITY else parts
    return term is INFINITY or any(map(_has_stray_infinity, parts))


def _check(source: Source, term: Term, *, is_claim: bool = False) -> None:
    refuse_huge_constants(term)
    free = {x.name for x in term.free}
    for part in subterms(term):
        if part.op == "big_o" and not is_claim:
            raise source.error("O(...) can only stand in a claim")
        if part.op == "apply":
            raise source.error("→, ~ and o(...) need one limit, as in “f = o(g) as x → 0”")
        if not is_claim and forms_in(part)[:1] == [part]:
            raise source.error(
                "an extremum, a limit, a series or an integral can only stand in a claim"
            )
        if part.op in EXTREMA and _may_be_index(*part.args[1].args):
            one, other = "an extremum over real numbers", "over integers"
            raise source.ambiguous(0, one, other, "write k in {1, ..., n}, or use the letter x")
        if part.op == "integrate" and (x := part.args[0].args[0]) in term.free - {*part.args[1:]}:
            raise _both_bound_and_free(source, x.name)
        if part.op == "sum" and (index := part.args[2].args[0].name) in free:
            place = source.text.rfind(index)
            one, other = f"{index} as the index of the sum", "as a variable outside it"
            raise source.ambiguous(place, one, other, "bracket the sum's term, or rename one")


def _may_be_index(x: Term, allowed: Term) -> bool:
    return x.name in ("i", "j", "k") and call("integer", x) not in operands("and", allowed)


def _both_bound_and_free(source: Source, name: str) -> Exception:
    advice = "add brackets, or rename one"
    return source.ambiguous(0, f"{name} as a bound variable", "as one outside", advice)


def _doubts(words: Words, names: set[str], certain: set[str]) -> dict[str, list[str]]:
    euler = {} if "e" in certain else {"e": "E"}
    # SX is no product if a hypothesis bounds it alone, and nothing else has an S.
    pairs = {x for x in certain if len(x) == 2 and not words.names & {x[::-1]} - {x}}
    settled = {x for x in pairs if not words.names.issuperset(x)}
    products = {x: factors for x, factors in words.products().items() if x not in settled}
    products |= {x: [x] for x in euler}
    return {x: [euler.get(y, y) for y in products[x]] for x in sorted(names & products.keys())}


def _remarks(names: set[str], doubts: Mapping[str, list[str]]) -> Iterator[str]:
    for name in sorted(names):
        if name == "e":
            yield "e is a variable here: write E for Euler's number"
        elif name in ("π", "inf", "oo"):
            yield f"{name} is a variable here, as a hypothesis bounds it"
        elif name in doubts:
            yield f"{name} is one variable here: write {'*'.join(doubts[name])} if you mean that"
