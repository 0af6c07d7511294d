"""The terms that bind a variable: sums, extrema, limits and integrals."""

import re

from lark import Token, Tree

from pacmargin.kernel.terms import Term, joined, number, variable
from pacmargin.syntax.grammar.approaches import LITTLE_O, along, is_arrow
from pacmargin.syntax.grammar.conditions import Conditions
from pacmargin.syntax.grammar.syntax import Parsed, kind, members, place, separators, unbracketed
from pacmargin.syntax.grammar.vocabulary import BINDERS
from pacmargin.syntax.letters import without_fonts
from pacmargin.syntax.parser import ENDS, form

_USAGE = {
    "sum": r"write a sum as \sum_{k=1}^n term, sum(term, k=1..n) or sum(term, k, 1, n)",
    "limit": r"write a limit as \lim_{x \to a} term, or limit(term, x, a)",
    "integrate": r"write an integral as \int_a^b term \,dx, or integrate(term, x, a, b)",
    "eventually": "write the claim, and then “for n large enough”",
}
_EXTREMUM = r"write an extremum over one variable, as \inf_{x > 0} term, or inf(term, x, x > 0)"


class Forms(Conditions):
    def whole(self, node: Parsed) -> Term:
        if kind(node) == "applied" and node.children[:-1] == ["eventually"]:
            return self.listed("eventually", members(unbracketed(node.children[-1])))
        return super().whole(node)

    def scripted(self, name: str, scripts: list[Parsed], nodes: list[Parsed]) -> Term:
        if name == "o" and len(nodes) == 1 and not scripts:
            return LITTLE_O(self.term(nodes[0]))
        is_plain = name in ("min", "max") and kind(unbracketed(nodes[-1])) != "relation"
        if name not in BINDERS or is_plain:
            return super().scripted(name, scripts, nodes)
        if scripts or name == "eventually":
            raise self.misused(BINDERS[name])
        return self.listed(BINDERS[name], nodes)

    def listed(self, op: str, nodes: list[Parsed]) -> Term:
        """A call, whose arguments are the body, the variable, its ends and its conditions."""
        first, *rest = nodes
        body = joined("and", self.relations(first)) if op == "eventually" else self.term(first)
        if len(rest) == 1:
            rest = members(unbracketed(rest[0]))
        if len(rest) == 1 and separators(rest[0], "relation") in (["==", ".."], ["in", ".."]):
            if op not in ENDS:
                dots, advice = place(rest[0].children[3]), "write k in {1, ..., n}, or x in [a, b]"
                raise self.source.ambiguous(dots, "over the integers", "over an interval", advice)
            rest = rest[0].children[::2]
        if rest and kind(rest[0]) != "NAME" and op != "sum":
            return self.ranged(op, body, [x for node in rest for x in self.relations(node)])
        return self.named(op, body, *rest)

    def named(self, op: str, body: Term, *nodes: Parsed) -> Term:
        """The variable comes first, and then its ends and its conditions."""
        count = 1 + ENDS.get(op, 0)
        has_too_many = op in ("sum", "integrate") and len(nodes) > count
        if len(nodes) < count or has_too_many or kind(name := nodes[0]) != "NAME":
            raise self.misused(op)
        for x in sorted(x.name for x in body.free if op == "sum"):
            subscripts = re.sub(r"_(hat|bar|tilde|prime|star|plus|minus|max|min)", "", x)
            if name in without_fonts(subscripts).partition("_")[2]:
                raise self.source.error(f"{x} changes with {name}, and sequences are not read")
        ends = [self.term(node) for node in nodes[1:count]]
        allowed = [part for node in nodes[count:] for part in self.relations(node)]
        return form(op, body, variable(str(name)), ends, allowed)

    def ranged(self, op: str, body: Term, given: list[Term]) -> Term:
        """The variable is the one that the conditions are about."""
        if op == "limit" and len(arrows := list(filter(is_arrow, given))) == 1:
            return along(op, body, arrows[0], [h for h in given if h not in arrows])
        subjects = [{u for u in h.args if u.op == "variable"} or set(h.free) for h in given]
        shared = [x for x in set.intersection(*subjects) if x.name not in ("inf", "oo")]
        if body.op == "variable" and all(body in h.free for h in given):
            shared = [body]
        elif len(shared) > 1 and given[0].args[0] in body.free & {*shared}:
            shared = [given[0].args[0]]
        if op in ENDS or len(shared) != 1:
            raise self.misused(op)
        return form(op, body, shared[0], [], given)

    def misused(self, op: str) -> Exception:
        return self.source.error(_USAGE.get(op, _EXTREMUM))

    def _series(self, word: Token, *rest: Parsed) -> Term:
        op, (*scripts, body) = BINDERS[word], rest
        written = {str(x.children[0]): unbracketed(x.children[1]) for x in scripts}
        if len(written) < len(scripts) or "_" not in written or (op != "sum" and "^" in written):
            raise self.misused(op)
        if op == "sum":
            return self.summed(body, written["_"], written.get("^"))
        if kind(written["_"]) == "NAME" and op != "limit":
            return self.named(op, self.term(body), written["_"])
        return self.ranged(op, self.term(body), self.relations(written["_"]))

    def summed(self, body: Parsed, below: Parsed, above: Parsed | None) -> Term:
        for i, bar in enumerate(separators(body, "product")):
            if bar == "/" and kind(body.children[2 * i + 2]) == "series":
                raise self.source.ambiguous(place(bar), "sum(…)/sum(…)", "sum(…/sum(…))")
        match below.children if kind(below) == "relation" else [], above:
            case [index, "==", first], last if last is not None:
                return self.named("sum", self.term(body), index, first, last)
            case [index, ">=", first], None:
                return self.named("sum", self.term(body), index, first, Token("CONSTANT", "∞"))
            case [first, "<=", index, "<=", last], None:
                return self.named("sum", self.term(body), index, first, last)
        raise self.misused("sum")

    def _sum(self, first: Parsed, *rest: Parsed) -> Term:
        """In inf_x a/x + b·x, the x that follows can only be the bound one."""
        parts = [first, *rest]
        for i, node in enumerate(parts[:-1]):
            if kind(node) == "series" and node.children[0] != "sum":
                x = self.term(node).args[0].args[0]
                if any(x in self.term(later).free for later in parts[i + 2 :: 2]):
                    *head, body = node.children
                    whole = Tree("series", [*head, Tree("sum", [body, *parts[i + 1 :]])])
                    return super()._sum(*parts[:i], whole) if i else self.term(whole)
        return super()._sum(first, *rest)

    def _integral(self, _: Token, *rest: Parsed) -> Term:
        scripts = [x.children for x in rest if kind(x) == "script"]
        if len(ends := dict(scripts)) != 2 or len(scripts) != 2:
            raise self.misused("integrate")
        body = number(1) if kind(rest[-3]) == "script" else self.term(rest[-3])
        return self.named("integrate", body, rest[-1], ends["_"], ends["^"])
