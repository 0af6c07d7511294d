"""An accepted proof as numbered steps, in text and LaTeX. A step follows those that it uses."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.prover.search.lemmas import kl_arguments
from pacmargin.prover.trees import Checked, read_claim, with_constant, with_goals
from pacmargin.prover.writing import relation_text, text
from pacmargin.theory import printing
from pacmargin.theory.conversion import to_sympy
from pacmargin.theory.parser import condition, expression

# 1/x, or 1/(…) with no bracket that closes early.
_RECIPROCAL = re.compile(r"1/(\w+|\([^()]*(\([^()]*\)[^()]*)*\))")
_FUNCTIONS = {"log": "take logs of", "exp": "exponentiate", "square": "square"}


@dataclass(frozen=True)
class Sentence:
    """One line of a proof. Formulas stand in the template as {0}, {1}, …"""

    template: str
    formulas: tuple[str, ...]

    def __str__(self) -> str:
        return self.template.format(*self.formulas)

    def latex(self) -> str:
        return self.template.format(*(f"${formula_latex(formula)}$" for formula in self.formulas))


def numbered_steps(claim: str, where: Sequence[str], tree: dict[str, Any]) -> tuple[Sentence, ...]:
    if "constant" in tree:
        claim = printing.text(with_constant(claim, tree)[0])
    defined, true = map(with_goals, read_claim(claim, where), (tree["defined"], tree["true"]))
    writer = _Writer()
    needs, parts = ([writer.number(part) for part in group] for group in (defined, true))
    line = _Line()
    given = f"For {line.listing(where)}: " if where else ""
    because = f"by {_cited(needs)}" if needs else "throughout"
    writer.steps.append(
        line.step(f"{given}{line.add(claim)}. This is {_cited(parts)}; it is defined {because}.")
    )
    return tuple(writer.steps)


class _Line:
    def __init__(self) -> None:
        self.formulas: list[str] = []

    def add(self, formula: str) -> str:
        self.formulas.append(formula)
        return f"{{{len(self.formulas) - 1}}}"

    def listing(self, formulas: Sequence[str]) -> str:
        return ", ".join(map(self.add, formulas))

    def step(self, template: str) -> Sentence:
        return Sentence(template, tuple(self.formulas))


class _Writer:
    def __init__(self) -> None:
        self.steps: list[Sentence] = []
        self.numbers: dict[object, int] = {}

    def number(self, checked: Checked) -> int:
        """Write the step after those that it uses, unless its goal has been shown already."""
        goal = checked.goal
        if goal not in self.numbers:
            is_calculus = checked.rule in ("monotone", "concave")
            # That a term is 0 at an end needs no line of its own.
            used = [
                0 if is_calculus and _is_zero_end(checked, i) else self.number(part)
                for i, part in enumerate(checked.parts)
            ]
            line = _Line()
            facts = _conditions(goal.region.facts)
            given = f"For {line.listing(facts)}: " if facts else ""
            one_sided = is_calculus or checked.rule == "divide"
            term = _with_kl(goal.term)
            statement = line.add(
                f"{text(term)} {goal.relation} 0"
                if one_sided
                else relation_text(term, goal.relation)
            )
            reason = _reason(checked, used, line.add)
            self.steps.append(line.step(f"{given}{statement}. {reason}."))
            self.numbers[goal] = len(self.steps)
        return self.numbers[goal]


def _conditions(facts: Sequence[Fact]) -> list[str]:
    """The facts, with x > 0 and x < 1 joined as 0 < x < 1."""
    ordered = sorted(
        facts, key=lambda fact: (len(fact.term.variables), sorted(fact.term.variables))
    )
    written = [relation_text(_with_kl(term), relation) for term, relation in ordered]
    for lower in list(written):
        if found := re.fullmatch(r"(\w+) >(=?) ([\d/]+)", lower):
            name, weak, low = found.groups()
            upper = next((each for each in written if each.startswith(f"{name} <")), None)
            if upper:
                written[written.index(upper)] = f"{low} <{weak} {upper}"
                written.remove(lower)
    return written


def _with_kl(term: Quotient) -> Quotient:
    """The term with the four logs of a kl written as kl again."""
    if pair := kl_arguments(term):
        q, p = pair
        log_q, log_p, log_rest_q, log_rest_p = (Atom("log", u) for u in (q, p, 1 - q, 1 - p))
        rest = (1 - q) * (log_rest_q.term - log_rest_p.term)
        solved = log_p.term + (Atom("kl", q, p).term - rest) / q
        return term.map(lambda atom: solved if atom == log_q else atom.term)
    return term


def _is_zero_end(checked: Checked, i: int) -> bool:
    ends = range(
        len(checked.parts) - (2 if checked.rule == "monotone" else 3), len(checked.parts) - 1
    )
    return i in ends and checked.parts[i].goal.term.is_zero


def _cited(numbers: Sequence[int]) -> str:
    *most, last = (f"({number})" for number in dict.fromkeys(numbers))
    return f"{', '.join(most)} and {last}" if most else last


def _reason(checked: Checked, used: list[int], f: Callable[[str], str]) -> str:
    step, last = checked.details, _cited(used[-1:] or [0])
    main = 1
    match checked.rule:
        case "algebra":
            main, term = 0, checked.goal.term
            reason = "By algebra" if term.variables or not term.atoms else "By an enclosure"
        case "intervals":
            main, reason = 0, "By interval arithmetic on boxes that cover the range"
        case "sign":
            main, reason = len(used), f"From {_cited(used)}"
        case "cases" | "integers":
            main = len(used)
            how = "the sign of" if checked.rule == "cases" else "the integer"
            reason = f"By cases on {how} {f(step.get('on') or step['of'])}: "
            reason += _cited(used) if used else "none can occur"
        case "substitute":
            reason = f"Put {f(step['variable'] + ' = ' + step['value'])} to get {last}"
        case "have":
            main, reason = 2, f"From {_cited(used[-2:])}"
        case "change" | "invert" | "name" | "unfold":
            meaning = step.get("meaning") or step["value"]
            reason = f"Write {f(step['new'] + ' = ' + meaning)} to get {last}"
        case "contrapose":
            reason = f"If not, {last} would contradict a hypothesis"
        case "divide":
            sign = "is not negative" if step.get("weak") else "is positive"
            inverse = (
                step["by"].removeprefix("1/") if _RECIPROCAL.fullmatch(step["by"]) else step["by"]
            )
            action = "Multiply" if inverse == step["by"] else "Divide"
            reason = f"{action} {last} by {f(inverse)}, which {sign}"
        case "bound":
            main, reason = 2, f"Add {_cited(used[-2:])}"
        case "compare":
            reason = f"With {f(step['left'])} on one side, {_FUNCTIONS[step['by']]} both: {last}"
        case "lemma":
            values = ", ".join(f(f"{name} = {value}") for name, value in step["values"].items())
            reason = f"This is the lemma {last} at {values}"
        case "classical":
            values = ", ".join(f(f"{name} = {value}") for name, value in step["values"].items())
            times = "" if step["times"] == "1" else f", times {f(step['times'])},"
            reason = f"Add {step['fact']} at {values}{times} to {last}"
        case "induction":
            main, span = 2, f"{step['low']} < {step['new']} <= {step['high']}"
            reason = f"Add {_cited(used[-2:-1])} for each integer {f(span)} to {last}; "
            reason += "the sum telescopes" if step["total"] != "0" else "this compares term by term"
        case "monotone":
            main, name, start = 2, step["variable"], step["start"]
            way = "rises" if start["side"] > 0 else "falls"
            reason = f"By the derivative in {last}, the left side grows as {f(name)} {way}, from "
            reason += _end(name, start, used[-2], f)
        case _:
            main, name = 3, step["variable"]
            low, high = _end(name, step["low"], used[-3], f), _end(name, step["high"], used[-2], f)
            reason = f"By the second derivative in {last}, the left side is concave in {f(name)} "
            reason += f"between {low} and {high}"
    sides = used[: len(used) - main]
    return reason + (f"; this needs {_cited(sides)}" if sides else "")


def _end(name: str, end: dict[str, Any], step: int, f: Callable[[str], str]) -> str:
    place = f"{name} = {end['at']}" if end["at"] else "-∞" if end["side"] > 0 else "∞"
    kind = "limit" if end["limit"] or not end["at"] else "value"
    return f"its {kind} {f'({step})' if step else '0'} at {f(place)}"


def formula_latex(formula: str) -> str:
    if "∞" in formula:
        return formula.replace("∞", r"\infty")
    for parse in (condition, expression):
        try:
            return _latex(to_sympy(parse(formula)))
        except ValueError:  # the parser's limits, or Python's on the digits of an integer
            continue
    return r"\text{(a formula too long to typeset)}"


def _latex(tree: Basic) -> str:
    if isinstance(tree, sympy.And):
        return r",\ ".join(map(_latex, tree.args))
    return str(sympy.latex(_tidied(tree), order="none", ln_notation=True))


def _tidied(tree: Basic) -> Basic:
    """The tree with its products flattened, so that -(2*x) prints as -2x. Nothing cancels."""
    if not tree.args or isinstance(tree, sympy.Min | sympy.Max):
        return tree
    args = [_tidied(argument) for argument in tree.args]
    if tree.is_Mul:
        factors = [factor for argument in args for factor in sympy.Mul.make_args(argument)]
        numbers = [factor for factor in factors if _is_small_number(factor)]
        scale = sympy.Mul(*(number.doit() for number in numbers))
        args = [scale] * (scale != 1) + [factor for factor in factors if factor not in numbers]
    return tree.func(*args, evaluate=False)


def _is_small_number(tree: Basic) -> bool:
    is_reciprocal = tree.is_Pow and tree.base.is_Rational and tree.base != 0 and tree.exp == -1
    return bool(tree.is_Rational or is_reciprocal)
