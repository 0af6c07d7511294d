"""The relations that a parsed condition means: chains, lists, `or`, intervals and sets."""

import re
from itertools import groupby, pairwise, product

from lark import Tree

from pacmargin.kernel.terms import INFINITY, Term, call, joined, number, variable
from pacmargin.syntax.grammar.approaches import ARROWS, LITTLE_O, is_arrow
from pacmargin.syntax.grammar.expressions import Expressions
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.grammar.syntax import (
    Parsed,
    brackets,
    kind,
    members,
    place,
    separators,
    unbracketed,
)
from pacmargin.syntax.grammar.words import Words
from pacmargin.syntax.parser import MAX_LENGTH
from pacmargin.syntax.printing import text

MAX_RELATIONS = MAX_LENGTH // 2  # as many as a plain text has room for
_EXPECTED = "expected a relation such as x > 0, or integer(n)"
_SET = re.compile(r"([NZR])(?:_(>=?)([0-9]{1,9})|.*)")
# The signs of the sets whose names do not state them.
_SIGNS = dict.fromkeys(("N^+", "N_+", "N^*", "Z^+", "R^+", "R_++"), ">")
_SIGNS |= {"N_0": ">=", "Z": "", "R": ""}
_DISPUTED = ("N", "Z_+", "R_+")


class Conditions(Expressions):
    """`disputed_sets` gathers those on whose 0 authors disagree."""

    def __init__(self, source: Source, words: Words, with_zero: bool = True) -> None:
        super().__init__(source, words)
        self.signs = _SIGNS | dict.fromkeys(_DISPUTED, ">=" if with_zero else ">")
        self.disputed_sets: list[str] = []
        self.listed_names: list[str] = []  # those after “for” that get no range there

    def statement(self, node: Parsed) -> tuple[list[Term], list[Term]]:
        """The conclusions of a claim, and the hypotheses that it states itself."""
        premises: list[Term] = []
        while kind(node) in ("quantified", "implication", "restriction"):
            parts = node.children[1::2] if kind(node) == "quantified" else node.children[::2]
            node = parts.pop(0 if kind(node) == "restriction" else -1)
            bare = [part for part in parts if all(kind(x) == "NAME" for x in members(part))]
            # "for all x" says nothing, but "for n, m large enough" arrives as "for n for m → ∞".
            given = [x for part in parts if part not in bare for x in self.relations(part)]
            if bare and any(map(is_arrow, given)):
                name, advice = members(bare[0])[0], "one variable at a time can tend to a limit"
                raise self.source.ambiguous(place(name), f"{name} as fixed", "as moving", advice)
            premises += given
            self.listed_names += [str(x) for part in bare for x in members(part)]
        conclusions = self.relations(node := unbracketed(node))
        ends = [i for i, x in enumerate(members(node)) if kind(unbracketed(x)) == "relation"]
        for comma in (node.children[2 * i + 1] for i in ends[:-1]):
            if comma == ",":
                raise self.source.ambiguous(place(comma), "“… and …”", "“… for …”")
        return conclusions, premises

    def hypothesis(self, node: Parsed) -> list[Term]:
        if kind(node) in ("quantified", "implication", "restriction"):
            raise self.source.error("a hypothesis cannot have hypotheses of its own")
        return self.relations(node.children[1] if kind(node) == "scope" else node)

    def relations(self, node: Parsed) -> list[Term]:
        """In `a, b > 0` the names before a relation share it, as do those after in `0 < a, b`."""
        node = unbracketed(node)
        items = [unbracketed(item) for item in members(node)]
        marks = separators(node, "items")
        if "or" in marks:
            return [self.alternatives(node)]
        if "‖" in marks:
            raise self.source.error("‖ only parts the arguments of kl")
        for (left, right), mark in zip(pairwise(items), marks, strict=True):
            if mark == ",":
                self.check_comma(left, mark, right)
            elif "NAME" in (kind(left), kind(right)) and kind(left) != "relation":
                raise self.source.error(_EXPECTED)
        found: list[Term] = []
        waiting: list[Parsed] = []
        for i, item in enumerate(items):
            if kind(item) == "relation":
                after = items[i + 1 :]
                is_last = all(kind(x) == "NAME" for x in after) and set(marks[i:]) <= {","}
                sides = [[side] for side in item.children[::2]]
                sides[0][:0], waiting = waiting, []
                if is_last and kind(sides[-1][0]) == "NAME":
                    return found + self.chain([*sides[:-1], sides[-1] + after], item.children[1::2])
                found += self.chain(sides, item.children[1::2])
            elif kind(item) == "NAME":
                waiting.append(item)
            elif waiting:
                break
            else:
                found += self.relations(item) if kind(item) == "items" else [self.whole(item)]
        if waiting:
            raise self.source.error(_EXPECTED)
        return found

    def alternatives(self, node: Parsed) -> Term:
        if comma := next((x for x in separators(node, "items") if x == ","), None):
            raise self.source.ambiguous(place(comma), "(A, B) or C", "A, (B or C)", "add brackets")
        runs = groupby(node.children, lambda x: (kind(x), x) == ("COMMA", "or"))
        cases = [self.relations(Tree("items", list(run))) for is_or, run in runs if not is_or]
        return call("or", *(joined("and", case) for case in cases))

    def check_comma(self, left: Parsed, comma: Parsed, right: Parsed) -> None:
        """0 < p, q < 1 may bound each name on one side, or on both."""
        if kind(left) != "relation" or kind(left.children[-1]) != "NAME":
            return
        a, below = left.children[-1], left.children[-2]
        if kind(right) == "relation" and kind(b := right.children[0]) == "NAME" and a != b:
            above = right.children[1]
            if below[0] == above[0] and below[0] in "<>":
                low, high = (text(self.term(x)) for x in (left.children[-3], right.children[2]))
                one = f"{low} {below} {a} and {b} {above} {high}"
                both = " and ".join(f"{low} {below} {x} {above} {high}" for x in (a, b))
                raise self.source.ambiguous(place(comma), f"({one})", f"({both})")

    def whole(self, node: Parsed) -> Term:
        if kind(node) != "applied" or node.children[:-1] != ["integer"]:
            self.term(node)  # its own faults come first
            raise self.source.error(_EXPECTED)
        return call("integer", self.term(node.children[-1]))

    def chain(self, sides: list[list[Parsed]], relations: list[Parsed]) -> list[Term]:
        if relations == ["in"] and len(sides[1]) == 1 and kind(sides[1][0]) != "applied":
            bounds = self.bounds(sides[1][0])
            return [y for x in sides[0] for y in _within(self.term(x), *bounds)]
        if sum(len(a) * len(b) for a, b in pairwise(sides)) > MAX_RELATIONS:
            raise self.source.over_limit(f"it states over {MAX_RELATIONS:,} relations")
        terms = [[self.term(node) for node in side] for side in sides]
        return [
            self.link(str(relation), *pair)
            for relation, neighbours in zip(relations, pairwise(terms), strict=True)
            for pair in product(*neighbours)
        ]

    def link(self, relation: str, left: Term, right: Term) -> Term:
        if relation in ("≲", "≳"):
            small, large = (left, right) if relation == "≲" else (right, left)
            return small <= call("big_o", large)
        if relation in ARROWS:
            return ARROWS[relation](left, right).equals(0)
        if relation == "in" and (right.op == "big_o" or right.args[:1] == (LITTLE_O,)):
            return left.equals(right)
        if relation in ("in", ".."):
            raise self.source.error("write a range as x in [0, 1), or n in {1, ..., m}")
        return call(relation, left, right)

    def bounds(self, node: Parsed) -> tuple[bool, tuple[str, Term], tuple[str, Term]]:
        """Whether a set holds only integers, and how its members compare with its two ends."""
        unbounded = ("<", INFINITY)
        found = _SET.fullmatch(node) if kind(node) == "CONSTANT" else None
        if found and (sign := found[2] or self.signs.get(node)) is not None:
            if node in _DISPUTED:
                self.disputed_sets.append(str(node))
            low = (sign, number(int(found[3] or 0))) if sign else (">", -INFINITY)
            return found[1] != "R", low, unbounded
        ends, pair = members(node.children[1]) if brackets(node) else [], brackets(node)
        if pair in ("()", "(]", "[)", "[]") and len(ends) == 2:
            low = (">=" if pair[0] == "[" else ">", self.term(ends[0]))
            return False, low, ("<=" if pair[1] == "]" else "<", self.term(ends[1]))
        if pair in ("{}", "\\{\\}") and "…" in ends[1:] and len(ends) - ends.index("…") <= 2:
            listed = [self.term(x) for x in ends[: ends.index("…")]]
            values = [x.label if x.op == "number" else 0.5 for x in listed]
            if values == [int(values[0]) + i for i in range(len(values))]:
                high = unbounded if ends[-1] == "…" else ("<=", self.term(ends[-1]))
                return True, (">=", listed[0]), high
        raise self.source.error(
            "expected a set such as [0, 1), {1, ..., n}, N, Z, R or R_{>0} after `in`"
        )


def _within(x: Term, is_whole: bool, low: tuple[str, Term], high: tuple[str, Term]) -> list[Term]:
    above = call(low[0], x, low[1])
    if high[1] not in (INFINITY, *map(variable, ("inf", "oo"))):  # then it reads as a chain
        above = call(low[0].replace(">", "<"), low[1], x)
    ends = [above, call(high[0], x, high[1])]
    return [call("integer", x), *ends] if is_whole else ends
