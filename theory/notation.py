"""Formulas and statements as text and as LaTeX."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sympy import And, Basic, Symbol
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from pacmargin.theory.symbols import domain

if TYPE_CHECKING:
    from pacmargin.theory.statements import Statement

_LATEX_NAMES = {
    "w_hat": r"\hat{w}",
    "er_S": r"\mathrm{er}_S",
    "er_D": r"\mathrm{er}_D",
    "KL": r"\mathrm{KL}",
    "ell": r"\ell",
}


class _Text(StrPrinter):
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


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        return _LATEX_NAMES.get(symbol.name) or str(super()._print_Symbol(symbol, style))


def text(term: Any) -> str:
    return str(_Text().doprint(term))


def latex(term: Any) -> str:
    return str(_Latex({"ln_notation": True}).doprint(term))


def premises(statement: "Statement") -> list[Basic]:
    """The signs that the symbols assume, where no hypothesis says more, and the hypotheses."""
    limited = {h.gts for h in statement.hypotheses if hasattr(h, "gts") and h.lts.is_number}
    signs = [
        c for x in statement.variables if x not in limited for c in domain(x) if c.is_Relational
    ]
    return [*signs, *statement.hypotheses]


def conclusions(statement: "Statement") -> list[Basic]:
    """The parts of the conclusion, inequalities first."""
    parts = And.make_args(statement.conclusion)
    return sorted(parts, key=lambda part: (not part.is_Relational, text(part)))


def _lines(
    statement: "Statement", show: Callable[[Any], str], words: Callable[[str], str]
) -> list[str]:
    def listed(terms: Any) -> str:
        return words(", ").join(map(show, terms))

    lines = []
    if statement.fixed:
        lines.append(words("Fix ") + listed(statement.fixed) + words(" before the sample."))
    if short := [p for p in premises(statement) if len(text(p)) < 30]:
        lines.append(words("Suppose ") + listed(short) + words("."))
    lines += [words("Suppose ") + show(p) for p in premises(statement) if p not in short]
    if statement.failure is not None:
        chance = words("With probability at least ") + show(1 - statement.failure)
        scope = words(", for all ") + listed(statement.uniform) + words(" at once")
        lines.append(chance + (scope if statement.uniform else "") + words(":"))
    return lines


def statement_text(statement: "Statement") -> str:
    heading = f"{statement.id}: {statement.title}" if statement.title else statement.id
    source = [f"Source: {statement.source}"] if statement.source else []
    claims = ["    " + text(part) for part in conclusions(statement)]
    return "\n".join([heading, *source, *_lines(statement, text, str), *claims])


def statement_lines(statement: "Statement") -> list[str]:
    """The statement in LaTeX, line by line."""
    preamble = _lines(statement, latex, lambda words: rf"\text{{{words}}}")
    return [*preamble, *map(latex, conclusions(statement))]


def statement_latex(statement: "Statement") -> str:
    rows = (r" \\" + "\n").join("& " + line for line in statement_lines(statement))
    return "\\begin{aligned}\n" + rows + "\n\\end{aligned}"
