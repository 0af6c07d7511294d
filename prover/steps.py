"""An accepted proof as numbered steps, in text and LaTeX. A step follows those that it uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic

from pacmargin.prover.checker.replay import Checked
from pacmargin.prover.checker.writing import relation_text
from pacmargin.runtime.errors import InputError
from pacmargin.theory.parser import parse_condition, parse_expression

_FUNCTIONS = {"log": "take logs of", "exp": "exponentiate", "square": "square"}


@dataclass(frozen=True)
class Step:
    """One line of a proof. Formulas stand in the template as {0}, {1}, …"""

    template: str
    formulas: tuple[str, ...]

    def __str__(self) -> str:
        return self.template.format(*self.formulas)

    def latex(self) -> str:
        return self.template.format(*(f"${formula_latex(formula)}$" for formula in self.formulas))


def numbered_steps(
    claim: str, where: Sequence[str], defined: list[Checked], true: list[Checked]
) -> tuple[Step, ...]:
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

    def step(self, template: str) -> Step:
        return Step(template, tuple(self.formulas))


class _Writer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.numbers: dict[object, int] = {}

    def number(self, checked: Checked) -> int:
        """Write the step after those that it uses, unless its goal has been shown already."""
        goal = checked.goal
        if goal not in self.numbers:
            used = [self.number(part) for part in checked.parts]
            line = _Line()
            ordered = sorted(goal.region.facts, key=lambda fact: sorted(fact.term.variables))
            facts = [relation_text(*fact) for fact in ordered]
            given = f"For {line.listing(facts)}: " if facts else ""
            statement = line.add(relation_text(*goal.fact))
            reason = _reason(checked, used, line.add)
            self.steps.append(line.step(f"{given}{statement}. {reason}."))
            self.numbers[goal] = len(self.steps)
        return self.numbers[goal]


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
        case "change" | "invert" | "name":
            meaning = step.get("meaning") or step["value"]
            reason = f"Write {f(step['new'] + ' = ' + meaning)} to get {last}"
        case "contrapose":
            reason = f"If not, {last} would contradict a hypothesis"
        case "divide":
            sign = "is not negative" if step.get("weak") else "is positive"
            reason = f"Multiply {last} by {f(step['by'])}, which {sign}"
        case "bound":
            main, reason = 2, f"Add {_cited(used[-2:])}"
        case "compare":
            reason = f"With {f(step['left'])} on one side, {_FUNCTIONS[step['by']]} both: {last}"
        case "lemma":
            values = ", ".join(f(f"{name} = {value}") for name, value in step["values"].items())
            reason = f"This is the lemma {last} at {values}"
        case "monotone":
            main, name, start = 2, step["variable"], step["start"]
            reason = (
                f"The difference grows as {f(name)} {'rises' if start['side'] > 0 else 'falls'}, "
                f"by its derivative {last}, from {_end(name, start, f)} ({used[-2]})"
            )
        case _:
            main, name = 3, step["variable"]
            reason = (
                f"The difference is concave in {f(name)}, by its second derivative {last}, between "
                f"{_end(name, step['low'], f)} ({used[-3]}) and "
                f"{_end(name, step['high'], f)} ({used[-2]})"
            )
    sides = used[: len(used) - main]
    return reason + (f"; this needs {_cited(sides)}" if sides else "")


def _end(name: str, end: dict[str, Any], f: Callable[[str], str]) -> str:
    if end["at"] is None:
        return f"its limit at {f('-∞' if end['side'] > 0 else '∞')}"
    return f"its {'limit' if end['limit'] else 'value'} at {f(name + ' = ' + end['at'])}"


def formula_latex(formula: str) -> str:
    if "∞" in formula:
        return formula.replace("∞", r"\infty")
    for parse in (parse_condition, parse_expression):
        try:
            return _latex(parse(formula))
        except InputError:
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
    return bool(tree.is_Rational or (tree.is_Pow and tree.base.is_Rational and tree.exp == -1))
