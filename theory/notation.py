"""Formulas and statements as text and as LaTeX."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any

from sympy import And, Basic, Eq, Implies, Mul, Symbol, log, preorder_traversal
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from pacmargin.theory.readings import replaced
from pacmargin.theory.risks import at_fixed_k
from pacmargin.theory.symbols import d, domain, er_S, gamma, k, n
from pacmargin.theory.terms import Quantified, S, Tends, is_plain, u

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement

Show = Callable[[Any], str]
Marked = list[tuple[str, bool]]

_LATEX_NAMES = {
    "w_hat": r"\hat{w}",
    "er_S": r"\mathrm{er}_S",
    "er_D": r"\mathrm{er}_D",
    "KL": r"\mathrm{KL}",
    "ell": r"\ell",
}


class _Readable(Printer):
    def _as_ordered_terms(self, total: Basic, order: str | None = None) -> list[Basic]:
        """What is subtracted comes last, and plain constants just before it."""
        parts = super()._as_ordered_terms(total, order)
        return sorted(parts, key=lambda x: (x.could_extract_minus_sign(), x.is_Integer and x != 1))


class _Text(_Readable, StrPrinter):
    def _print_Symbol(self, symbol: Symbol) -> str:
        return "ŵ" if symbol.name == "w_hat" else str(symbol.name)

    def _print_Relational(self, relation: Basic) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _join(self, word: str, formula: Basic) -> str:
        parts = [(self._print(part), part.is_Relational) for part in formula.args]
        return word.join(printed if simple else f"({printed})" for printed, simple in parts)

    def _print_And(self, formula: Basic) -> str:
        return self._join(" and ", formula)

    def _print_Or(self, formula: Basic) -> str:
        return self._join(" or ", formula)

    def _print_Implies(self, formula: Basic) -> str:
        return f"if {self._print(formula.args[0])} then {self._print(formula.args[1])}"


class _Latex(_Readable, LatexPrinter):
    def _print_Mul(self, product: Basic) -> str:
        """(d/2)·ln x, where SymPy would put the logarithm over the bar."""
        logs = [factor for factor in product.args if isinstance(factor, log)]
        rest = Mul(*(factor for factor in product.args if factor not in logs))
        if len(logs) != 1 or rest.as_numer_denom()[1] != 2:
            return str(super()._print_Mul(product))
        top, _ = rest.as_numer_denom()
        sign, top = ("- ", -top) if top.could_extract_minus_sign() else ("", top)
        return rf"{sign}\frac{{{self._print(top)}}}{{2}} {self._print(logs[0])}"

    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        return _LATEX_NAMES.get(symbol.name) or str(super()._print_Symbol(symbol, style))


def text(term: Any) -> str:
    return str(_Text().doprint(term))


def latex(term: Any) -> str:
    return str(_Latex({"ln_notation": True}).doprint(term))


def _late(statement: "Statement") -> list[Basic]:
    """The hypotheses about the sample, or about what is chosen after it, beyond plain ranges."""
    late = {S, *statement.uniform} if statement.failure is not None else set()
    return [h for h in statement.hypotheses if h.free_symbols & late and not is_plain(h)]


def _implies_sign(limit: Basic) -> bool:
    return bool(limit.lts > 0 or (limit.lts == 0 and limit.rel_op in ("<", ">")))


def _ranges(statement: "Statement", show: Show) -> tuple[list[str], list[Basic]]:
    """Each variable's numeric limits as one chain, such as 0 < delta < 1, and the rest."""
    signs = [c for x in statement.variables if x not in (n, d) for c in domain(x)]
    lower: dict[Symbol, Basic] = {}
    upper: dict[Symbol, Basic] = {}
    others = []
    for condition in (*signs, *(h for h in statement.hypotheses if h not in _late(statement))):
        low, high = (getattr(condition, side, condition) for side in ("lts", "gts"))
        if low.is_Rational and high.is_Symbol:
            if high in lower and not (lower[high] in signs and _implies_sign(condition)):
                others.append(lower[high])
            lower[high] = condition
        elif low.is_Symbol and high.is_Rational and low not in upper:
            upper[low] = condition
        else:
            others.append(condition)
    chains = []
    for x in sorted(lower.keys() | upper.keys(), key=str):
        if x in lower and x in upper:
            start = show(lower[x] if lower[x].rhs == x else lower[x].reversed)
            end = show(upper[x] if upper[x].lhs == x else upper[x].reversed)
            chains.append(start + end.removeprefix(show(x)))
        else:
            chains.append(show(lower[x] if x in lower else upper[x]))
    return chains, others


def _preamble(statement: "Statement", show: Show, words: Show) -> list[str]:
    def listed(items: Iterable[str]) -> str:
        return words(", ").join(items)

    lines = []
    if statement.fixed:
        fixed = listed(map(show, statement.fixed))
        lines.append(words("Fix ") + fixed + words(" before the sample."))
    chains, others = _ranges(statement, show)
    short = [*chains, *(show(other) for other in others if len(text(other)) < 40)]
    if short:
        lines.append(words("Suppose ") + listed(short) + words("."))
    lines += [words("Suppose ") + show(other) for other in others if len(text(other)) >= 40]
    if statement.failure is not None:
        chance = words("With probability at least ") + show(1 - statement.failure)
        scope = words(", for all ") + listed(map(show, statement.uniform)) + words(" at once")
        lines.append(chance + (scope if statement.uniform else "") + words(":"))
    return [*lines, *(words("if ") + show(h) + words(", then") for h in _late(statement))]


def _limit_of(bound: Basic, leading: Basic | None) -> Basic | None:
    return at_fixed_k(bound.rhs, leading) if leading is not None and bound.rel_op == "<=" else None


def _claims(statement: "Statement", show: Show, words: Show) -> list[str]:
    def place(part: Basic) -> tuple[bool, str]:
        return part.has(Tends), text(part.args[1] if isinstance(part, Implies) else part)

    parts = sorted(And.make_args(statement.conclusion), key=place)
    leading = statement.quantities.get("leading")
    if len(parts) == 2 and parts[0].is_Relational and parts[1] == _limit_of(parts[0], leading):
        fixed = show(Eq(k, n * gamma**2)) + words(" and ") + show(er_S)
        intro = words("At fixed ") + fixed + words(", its right side tends with ") + show(n)
        return [*_abbreviated(parts[0], show, words), intro + words(" to ") + show(leading)]
    if len(parts) == 1:
        return _abbreviated(parts[0], show, words)
    return [show(part) for part in parts]


def _abbreviated(claim: Basic, show: Show, words: Show) -> list[str]:
    """The claim, with a name for the longest sum that it repeats, if that is long."""
    counts = Counter(part for part in preorder_traversal(claim) if part.is_Add)
    repeated = [total for total, count in counts.items() if count > 1 and len(text(total)) > 50]
    name = Symbol("B", real=True)
    if not repeated or claim.has(Quantified) or name.name in map(str, claim.atoms(Symbol)):
        return [show(claim)]
    total = max(repeated, key=lambda part: len(text(part)))
    if not is_plain(total) or total.has(u):
        return [show(claim)]
    return [
        show(replaced(claim, {total: name}.get)),
        words("where ") + show(name) + words(" is ") + show(total),
    ]


def text_lines(statement: "Statement") -> list[str]:
    claims = ["    " + claim for claim in _claims(statement, text, str)]
    return [*_preamble(statement, text, str), *claims]


def latex_lines(statement: "Statement") -> list[str]:
    def words(phrase: str) -> str:
        return rf"\text{{{phrase}}}"

    return [*_preamble(statement, latex, words), *_claims(statement, latex, words)]


def statement_text(statement: "Statement") -> str:
    heading = f"{statement.id}: {statement.title}" if statement.title else statement.id
    source = [f"Source: {statement.source}"] if statement.source else []
    return "\n".join([heading, *source, *_warning(statement), *text_lines(statement)])


def statement_latex(statement: "Statement") -> str:
    rows = (r" \\" + "\n").join("& " + line for line in latex_lines(statement))
    return "\\begin{aligned}\n" + rows + "\n\\end{aligned}"


def as_markdown(words: str) -> str:
    """Text that Markdown shows as it is."""
    return "".join(f"&#{ord(c)};" if c in "&<>*_`[]$\\!" else c for c in words)


def statement_markdown(statement: "Statement") -> str:
    about = as_markdown(". ".join(filter(None, [statement.title, statement.source])))
    heading = f"**{as_markdown(statement.id)}** {about}"
    return "\n\n".join(
        [heading, *map(as_markdown, _warning(statement)), f"$${statement.latex()}$$"]
    )


def _warning(statement: "Statement") -> list[str]:
    return [f"False as transcribed: see {statement.repair}."] if statement.repair else []


def difference(printed: "Statement", repaired: "Statement") -> tuple[Marked, Marked]:
    """The lines in which two statements differ, as runs of text that are changed or not."""
    lines = text_lines(printed), text_lines(repaired)
    old, new = (
        re.findall(r"\w+|\*\*|[<>=]=|.|\n", "\n".join(x.strip() for x in own if x not in other))
        for own, other in (lines, lines[::-1])
    )
    runs = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return (
        [("".join(old[i:j]), tag != "equal") for tag, i, j, _, _ in runs if j > i],
        [("".join(new[i:j]), tag != "equal") for tag, _, _, i, j in runs if j > i],
    )


def with_marks(runs: Marked) -> str:
    return "".join(f"«{words}»" if changed else words for words, changed in runs)
