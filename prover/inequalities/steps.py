"""An accepted proof of an inequality as numbered steps. A step follows those that it uses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, starmap
from typing import Any, NamedTuple

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.functions import derivative
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.sorts import REAL, function
from pacmargin.kernel.terms import INFINITY, Term, call, number, substitute, subterms, variable
from pacmargin.prover.inequalities.factoring import factored, factored_relation
from pacmargin.prover.inequalities.trees import Checked, with_goals
from pacmargin.prover.inequalities.writing import balanced, expanded
from pacmargin.prover.search.lemmas import kl_arguments
from pacmargin.syntax import printing
from pacmargin.syntax.notation.formulas import ONE
from pacmargin.syntax.notation.lettering import BLANK
from pacmargin.syntax.notation.prose import Block, Math, Phrase, displayed, inline, listed
from pacmargin.syntax.notation.tidying import arranged
from pacmargin.syntax.parser import MAX_LENGTH

_FUNCTIONS = {"log": "take logs of", "exp": "exponentiate", "square": "square"}
_CALCULUS = {"monotone": 1, "concave": 2}  # how often each differentiates
_MAIN_PARTS = {"have": 2, "bound": 2, "induction": 2, "monotone": 2, "concave": 3}  # others have 1
_WORTH_A_NAME = 24  # characters
_MOST_MONOMIALS = 100  # past which an instance of a lemma is not multiplied out
Wording = list[str | Term]  # a phrase whose formulas are yet to be set


class Typesetter:
    """Sets the formulas of one question and its answer, each variable always in the same way."""

    def __init__(self, claim: Term, where: Sequence[Term]) -> None:
        self.letters = BLANK.including(x for term in (claim, *where) for x in term.free)

    def __call__(self, term: Term, *, is_displayed: bool = False) -> Math:
        self.letters = self.letters.beside(term.free)
        math = (displayed if is_displayed else inline)(arranged(term), self.letters)
        is_long = len(math.text) > MAX_LENGTH
        return math._replace(latex=r"\text{(a formula too long to typeset)}") if is_long else math

    def phrase(self, words: Wording) -> Phrase:
        return [part if isinstance(part, str) else self(part) for part in words]


class Sentence(NamedTuple):
    """One line of a proof, with the functions that it brings in."""

    lets: list[tuple[str, Math]]
    facts: list[Math]
    claim: Math
    reason: Phrase

    def phrase(self) -> Phrase:
        lets = [part for word, meaning in self.lets for part in (f"{word} ", meaning, ". ")]
        given = ["For ", *listed(self.facts, ", "), ": "] if self.facts else []
        return [*lets, *given, self.claim, ". ", *self.reason, "."]

    def blocks(self, number: int) -> list[Block]:
        lets = [x for word, f in self.lets for x in (Block([word]), Block([f, "."], True))]
        given = [". For ", *listed(self.facts)] if self.facts else []
        return [*lets, Block([*self.reason, *given, ":"]), Block([self.claim], True, number)]


def numbered_steps(
    claim: Term, where: Sequence[Term], tree: ProofTree, subject: str = "This"
) -> tuple[Sentence, ...]:
    defined, true = (
        list(map(with_goals, goals, tree[part]))
        for goals, part in zip(read_claim(claim, where), ("defined", "true"), strict=True)
    )
    names = {x.name for x in subterms(claim) if x.op == "variable"} | _names(defined + true)
    math = Typesetter(claim, where)
    writer = ProofWriter(math, set(re.findall(r"[A-Za-z]+[0-9]*", " ".join(names))))
    needs, parts = ([writer.number(part) for part in group] for group in (defined, true))
    because = f"by {cited(needs)}" if needs else "throughout"
    claimed = math(claim, is_displayed=True)._replace(text=printing.text(claim))
    closing = f"{subject} is {cited(parts)}; it is defined {because}"
    return (*writer.steps, Sentence([], list(map(math, where)), claimed, [closing]))


def _names(steps: list[Checked]) -> set[str]:
    return set().union(*(step.goal.variables | _names(step.parts) for step in steps))


def _shortened(checked: Checked) -> Checked:
    """Without a division that the next step undoes, and with cases within cases as one list."""
    inner = checked.parts[-1] if checked.rule == "divide" else checked
    if checked.rule == inner.rule == "divide" and inner.parts[-1].goal == checked.goal:
        return _shortened(inner.parts[-1])
    if checked.rule != "cases":
        return checked
    splits, parts = [checked.details["on"]], []
    for part in map(_shortened, checked.parts):
        splits += part.details["splits"] if part.rule == "cases" else []
        parts += part.parts if part.rule == "cases" else [part]
    return checked._replace(details={"splits": list(dict.fromkeys(splits))}, parts=parts)


class ProofWriter:
    def __init__(self, math: Typesetter, taken: set[str]) -> None:
        self.math = math
        self.steps: list[Sentence] = []
        self.numbers: dict[object, int] = {}
        letters = chain("fgh", (f"f{i}" for i in count(1)))
        self.letters = (x for x in letters if x not in taken and x not in math.letters)
        self.functions: dict[Quotient, tuple[str, str]] = {}  # a name, and its variable
        self.lets: list[tuple[str, Math]] = []

    def number(self, checked: Checked) -> int:
        """Write the step after those that it uses, unless its goal has been shown already."""
        checked = checked if "splits" in checked.details else _shortened(checked)
        goal = checked.goal
        if goal not in self.numbers:
            if checked.rule in _CALCULUS:
                self._name(goal.term, checked.details["variable"], _CALCULUS[checked.rule])
            used = [
                0 if _is_evident(checked, i) else self.number(part)
                for i, part in enumerate(checked.parts)
            ]
            reason = self.math.phrase(_reason(checked, used))
            facts = list(map(self.math, _conditions(goal.region.facts)))
            claim = self._claim(checked)
            said = [(step.facts, step.claim) for step in self.steps]
            if (facts, claim) not in said:
                self.steps.append(Sentence(self.lets, facts, claim, reason))
                self.lets = []
            self.numbers[goal] = [*said, (facts, claim)].index((facts, claim)) + 1
        return self.numbers[goal]

    def _name(self, term: Quotient, x: str, order: int) -> None:
        """Call a long term f(x), unless it has a name, and its derivative f′(x) or f′′(x)."""
        if term not in self.functions and -term in self.functions:
            term = -term
        is_long = len(printing.text(expanded(_with_kl(term)))) >= _WORTH_A_NAME
        if term not in self.functions and is_long:
            self._let("Let", term, next(self.letters), x)
        name, argument = self.functions.get(term, ("", ""))
        if argument == x:
            for _ in range(order):
                term = derivative(term, x)
            if term not in self.functions and not term.is_zero:
                self._let("Then", term, name + "ʹ" * order, x)

    def _let(self, word: str, term: Quotient, name: str, x: str) -> None:
        self.functions[term] = name, x
        meaning = _applied(name, x).equals(factored(_with_kl(term)))
        self.lets.append((word, self.math(meaning, is_displayed=True)))

    def _claim(self, checked: Checked) -> Math:
        term, relation = checked.goal.term, checked.goal.relation
        if relation != "integer" and {term, -term} & self.functions.keys():
            named = _applied(*(self.functions.get(term) or self.functions[-term]))
            claim = call(relation, named if term in self.functions else -named, 0)
        elif checked.rule == "lemma" and len(term.top) > _MOST_MONOMIALS:
            values = {variable(x): u for x, u in checked.details["values"].items()}
            claim = substitute(checked.details["claim"], values)
        elif checked.rule in (*_CALCULUS, "divide"):
            claim = call(relation, factored(_with_kl(term)), 0)
        else:
            claim = factored_relation(_with_kl(term), relation)
        return self.math(claim, is_displayed=True)


def _applied(name: str, x: str) -> Term:
    return variable(name, function(REAL, REAL))(variable(x))


def _conditions(facts: Sequence[Fact]) -> list[Term]:
    """The facts, with x > 0 and x < 1 joined as 0 < x < 1."""
    ordered = sorted(
        facts, key=lambda fact: (len(fact.term.variables), sorted(fact.term.variables))
    )
    written = [balanced(_with_kl(term), relation) for term, relation in ordered]
    for lower in [x for x in written if x.op in (">", ">=")]:
        x, low = lower.args
        uppers = [each for each in written if each.op in ("<", "<=") and each.args[0] is x]
        if uppers and (x.op, low.op) == ("variable", "number"):
            rising = call(lower.op.replace(">", "<"), low, x)
            written[written.index(uppers[0])] = call("and", rising, uppers[0])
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


def _is_evident(checked: Checked, i: int) -> bool:
    """Whether a part needs no line of its own: a case that is algebra, or a term that is 0."""
    if checked.rule == "induction":
        return i == len(checked.parts) - 1 and checked.parts[i].goal.term.is_zero
    if checked.rule not in _CALCULUS:
        return checked.rule == "cases" and checked.parts[i].rule == "algebra"
    is_end = 1 < len(checked.parts) - i <= _MAIN_PARTS[checked.rule]
    return is_end and checked.parts[i].goal.term.is_zero


def cited(numbers: Sequence[int]) -> str:
    *most, last = (f"({number})" for number in dict.fromkeys(numbers))
    return f"{', '.join(most)} and {last}" if most else last


def _reason(checked: Checked, used: list[int]) -> Wording:
    """`used` has the line of each part, or 0. Those before the main ones are side conditions."""
    is_split = checked.rule in ("sign", "cases", "integers")
    sides = [] if is_split else used[: -_MAIN_PARTS.get(checked.rule, 1)]
    return [*_step(checked, used), *([f"; this needs {cited(sides)}"] if sides else [])]


def _step(checked: Checked, used: list[int]) -> Wording:
    step, last = checked.details, cited(used[-1:] or [0])
    match checked.rule:
        case "algebra":
            term = checked.goal.term
            return ["By algebra" if term.variables or not term.atoms else "By an enclosure"]
        case "intervals":
            return ["By interval arithmetic on boxes that cover the range"]
        case "sign" | "have":
            return [f"From {cited(used[-2:])}"]
        case "cases":
            ways = [cited([number for number in used if number])] if any(used) else []
            if 0 in used:
                ways.append("algebra for the rest" if ways else "algebra")
            outcome = ", and ".join(ways) or "none can occur"
            return ["By cases on the sign of ", *joined(step["splits"], " and of "), ": ", outcome]
        case "integers":
            outcome = cited(used) if used else "none can occur"
            return ["By cases on the integer ", step["of"], f": {outcome}"]
        case "substitute":
            return ["Put ", equation(step["variable"], step["value"]), f" to get {last}"]
        case "change" | "invert" | "name" | "unfold":
            meaning = step["meaning" if "meaning" in step else "value"]
            return ["Write ", equation(step["new"], meaning), f" to get {last}"]
        case "contrapose":
            return [f"If not, {last} would contradict a hypothesis"]
        case "divide":
            sign = "is not negative" if step.get("weak") else "is positive"
            by = arranged(step["by"])
            is_reciprocal = by.op == "power" and by.args[1] is -ONE
            action, by = ("Divide", by.args[0]) if is_reciprocal else ("Multiply", by)
            return [f"{action} {last} by ", by, f", which {sign}"]
        case "bound":
            return [f"Add {cited(used[-2:])}"]
        case "compare":
            return ["With ", step["left"], f" on one side, {_FUNCTIONS[step['by']]} both: {last}"]
        case "lemma":
            return [f"This is the lemma {last} at ", *equations(step["values"])]
        case "classical":
            times = [] if step["times"] is ONE else [", times ", step["times"], ","]
            return [f"Add {step['fact']} at ", *equations(step["values"]), *times, f" to {last}"]
        case "induction":
            k, is_termwise = variable(step["new"]), step["total"] is number(0)
            span = call("and", step["low"] < k, k <= step["high"])
            how = "this compares term by term" if is_termwise else "the sum telescopes"
            start = f" to {last}" if used[-1] else ""
            return [f"Add {cited(used[-2:-1])} for each integer ", span, f"{start}; {how}"]
        case "monotone":
            x, way = variable(step["variable"]), "rises" if step["start"]["side"] > 0 else "falls"
            because = f"By the derivative in {last}, the left side grows as "
            return [because, x, f" {way}, from ", *_end(x, step["start"], used[-2])]
    x = variable(step["variable"])
    because = f"By the second derivative in {last}, the left side is concave in "
    low, high = _end(x, step["low"], used[-3]), _end(x, step["high"], used[-2])
    return [because, x, " between ", *low, " and ", *high]


def joined(terms: Iterable[Term], between: str) -> Wording:
    return [part for term in terms for part in (between, term)][1:]


def equations(values: Mapping[str, Term]) -> Wording:
    return joined(starmap(equation, values.items()), ", ")


def equation(name: str, value: Term) -> Term:
    return variable(name).equals(value)


def _end(x: Term, end: dict[str, Any], step: int) -> Wording:
    is_finite, far = end["at"] is not None, -INFINITY if end["side"] > 0 else INFINITY
    kind = "value" if is_finite and not end["limit"] else "limit"
    return [
        f"its {kind} {f'({step})' if step else '0'} at ",
        x.equals(end["at"]) if is_finite else far,
    ]
