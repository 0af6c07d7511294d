"""A statement in sentences, from the claim that the kernel is given."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache, partial
from math import inf

from sympy import And, Basic, Expr

from pacmargin.kernel.axioms import FACTS
from pacmargin.kernel.claims import FINITE_DIMENSION, Claim, S, d, n, w_hat
from pacmargin.kernel.sorts import DIRECTION, REAL, Sort
from pacmargin.kernel.terms import Term, call, operands, subterms, variable
from pacmargin.syntax.notation.abbreviations import Abbreviations, width
from pacmargin.syntax.notation.formulas import range_of, sketch
from pacmargin.syntax.notation.lettering import BLANK, lettering
from pacmargin.syntax.notation.prose import (
    Block,
    Math,
    Phrase,
    as_latex,
    as_markdown,
    as_text,
    definition,
    displayed,
    escaped,
    inline,
    listed,
    plain,
)
from pacmargin.syntax.notation.tidying import arranged
from pacmargin.syntax.printing import MEANINGS
from pacmargin.theory.conversion import to_term
from pacmargin.theory.risks import at_fixed_k
from pacmargin.theory.steps import Axiom

Marked = list[tuple[str, bool]]

_MIRRORED = {">": "<", ">=": "<="}
_SHORT = 40


class Stated(ABC):
    """The part of a `Statement` that is shown, and its ways of showing itself."""

    id: str
    title: str
    source: str
    repair: str | None
    proof: object
    conclusion: Basic
    quantities: Mapping[str, Expr]

    @property
    @abstractmethod
    def claim(self) -> Claim: ...

    def __str__(self) -> str:
        heading = f"{self.id}: {self.title}" if self.title else self.id
        source = [f"Source: {self.source}"] if self.source else []
        return "\n".join([heading, *source, as_text(self._with_warning())])

    def latex(self) -> str:
        rows = (
            "& " + (r"\quad " if is_displayed else "") + as_latex(parts, in_formula=True)
            for parts, is_displayed, _ in worded(self)[0]
        )
        body = " \\\\\n".join(rows).replace(r"\allowbreak", "")
        return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _repr_markdown_(self) -> str:
        about = escaped(". ".join(filter(None, [self.title, self.source])))
        return f"**{escaped(self.id)}** {about}\n\n{as_markdown(self._with_warning())}"

    def _with_warning(self) -> list[Block]:
        warning = [Block([f"False as transcribed: see {self.repair}."])] if self.repair else []
        return warning + worded(self)[0]


def _rising(condition: Term) -> Term:
    return (
        call(_MIRRORED[condition.op], *condition.args[::-1])
        if condition.op in _MIRRORED
        else condition
    )


def conditions(hypotheses: list[Term]) -> list[Term]:
    """The hypotheses, with a variable's limits as one chain, such as 0 < δ < 1."""
    lower: dict[Term, Term] = {}
    upper: dict[Term, Term] = {}
    others = []
    for condition in dict.fromkeys(hypotheses):
        low, high = _rising(condition).args if _rising(condition).op in ("<", "<=") else (S, S)
        if low.op == "number" and high.op == "variable":
            limits = (lower.get(high, condition), condition)
            lower[high] = max(limits, key=lambda x: (_rising(x).args[0].label, "=" not in x.op))
        elif low.op == "variable" and high.op == "number" and low not in upper:
            upper[low] = condition
        else:
            others.append(condition)
    chains = [
        call("and", _rising(lower[x]), _rising(upper[x]))
        if x in lower and x in upper
        else (lower | upper)[x]
        for x in sorted(lower.keys() | upper.keys(), key=sketch)
    ]
    return chains + others


def _any_function(sort: Sort) -> str:
    values = sort.parts[-1]
    if values.kind != REAL:
        return f"function whose values are {values.name}s"
    kind = "bounded function" if values.bounded else "function"
    kind = f"integer-valued {kind}" if values.whole else kind
    if values.low == -inf:
        return kind
    low = f"{'(' if values.above_low else '['}{values.low:g}"
    high = f"{values.high:g}]" if values.high < inf else "∞]" if values.extended else "∞)"
    return f"{kind} with values in {low}, {high}"


def _is_plain(hypothesis: Term) -> bool:
    return all(x.sort == REAL for x in hypothesis.free)


def _claim(statement: Stated) -> Claim:
    is_axiom = isinstance(statement.proof, Axiom) and statement.id in FACTS
    return FACTS[statement.id].claim if is_axiom else statement.claim


def _limit(statement: Stated) -> Term | None:
    """What the right side tends to at fixed nγ², if the conclusion is a bound and that limit."""
    parts, leading = set(And.make_args(statement.conclusion)), statement.quantities.get("leading")
    bounds = [part for part in parts if getattr(part, "rel_op", "") == "<="]
    if leading is not None and len(bounds) == 1:
        return to_term(leading) if parts == {*bounds, at_fixed_k(bounds[0].rhs, leading)} else None
    return None


@lru_cache(maxsize=1000)
def worded(statement: Stated) -> tuple[list[Block], Abbreviations]:
    """The sentences, and the names that they give."""
    claim, limit = _claim(statement), _limit(statement)
    claims = [arranged(x) for x in operands("and", claim.conclusion)] or [claim.conclusion]
    claims = [x for x in claims if limit is None or x.op == "<="]
    claims.sort(key=lambda x: x.op in ("tends", "forall"))
    late = [arranged(h) for h in claim.late if not _is_plain(h)]
    early = [h for h in map(arranged, claim.hypotheses) if h not in (*late, FINITE_DIMENSION)]
    long = [h for h in early if width(h) >= _SHORT or h.op in ("forall", "implies", "or")]
    names = Abbreviations([*claims, *late, *long], lettering(claim))

    def shown(term: Term) -> Math:
        return displayed(names.shown[term], names.letters)

    math = partial(inline, letters=names.letters)
    blocks = list(map(Block, _setting(claim, [h for h in early if h not in long])))
    for hypothesis in long:
        blocks += [Block(["Suppose"]), Block([shown(hypothesis), "."], True)]
    if claim.failure is not None:
        chance: Phrase = ["With probability at least ", math(arranged(1 - claim.failure))]
        if claim.uniform:
            chance += [", for all ", *listed(map(math, claim.uniform)), " at once"]
        blocks.append(Block([*chance, ":"]))
    elif blocks:
        blocks.append(Block(["Then"]))
    blocks += [Block(["if ", shown(h), ", then"], True) for h in late]
    blocks += [Block([shown(x)], True) for x in claims]
    for i, name in enumerate(names.meanings):
        blocks.append(Block(["and " if i else "where ", definition(names, name)], True))
    if any(part.op == "big_o" for part in subterms(claim.formula)):
        blocks.append(Block([MEANINGS["big_o"]]))
    if limit is not None:
        k, gamma, loss = map(variable, ("k", "gamma", "er_S"))
        held = listed(inline(x, BLANK) for x in (k.equals(n * gamma**2), loss))
        blocks.append(Block(["At fixed ", *held, ", its right side tends with ", math(n), " to"]))
        blocks.append(Block([displayed(arranged(limit), BLANK)], True))
    return blocks, names


def _setting(claim: Claim, hypotheses: list[Term]) -> Iterator[Phrase]:
    """What the variables are, and what these short hypotheses say of them."""
    letters = lettering(claim)
    math, variables = partial(inline, letters=letters), sorted(claim.variables, key=sketch)
    for x in letters.primed:
        yield ["Here ", math(x), f" is the variable whose name is spelt {x.name!a}."]
    for f in (x for x in variables if x.sort.name == "function"):
        yield ["Let ", math(f), f" be any {_any_function(f.sort)}."]
    for v in (x for x in variables if x.sort == DIRECTION and x is not w_hat):
        yield ["Let ", math(v), " be any vector of norm 1."]
    if claim.failure is not None:
        yield ["Fix ", *listed(map(math, sorted(claim.fixed, key=sketch))), " before the sample."]
    ranges = [c for x in variables if x not in (n, d) for c in range_of(x)]
    supposed: list[Phrase] = [[math(x)] for x in conditions(ranges + hypotheses)]
    is_finite = FINITE_DIMENSION in claim.hypotheses
    if claim.failure is None:  # else they are the sample's size and the dimension
        sizes = [x for x in ((n,) if is_finite else (n, d)) if x in variables]
        supposed += [["that ", math(x), " is a positive integer"] for x in sizes]
    if is_finite:
        supposed.append(["that the space has ", math(d), " dimensions"])
    if supposed:
        yield ["Suppose ", *listed(supposed), "."]


def difference(printed: Stated, repaired: Stated) -> tuple[Marked, Marked]:
    """The lines in which two statements differ, as runs of text that are changed or not."""
    first, second = ([plain(x.parts) for x in worded(s)[0]] for s in (printed, repaired))
    old, new = (
        re.findall(r"\w+⁺?|.|\n", "\n".join(line for line in own if line not in other))
        for own, other in ((first, second), (second, first))
    )
    runs = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return (
        [("".join(old[i:j]), tag != "equal") for tag, i, j, _, _ in runs if j > i],
        [("".join(new[i:j]), tag != "equal") for tag, _, _, i, j in runs if j > i],
    )


def with_marks(runs: Marked) -> str:
    return "".join(f"«{words}»" if changed else words for words, changed in runs)
