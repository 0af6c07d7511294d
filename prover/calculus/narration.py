"""The checked lines of a proof in sentences: none twice, trivial ones merged, long terms named."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sympy import Basic, Lambda

from pacmargin.kernel.terms import Term, operands, subterms
from pacmargin.prover.calculus.derivation import Line
from pacmargin.prover.calculus.display import tidied
from pacmargin.prover.calculus.real_lemmas import question
from pacmargin.syntax.notation.abbreviations import Abbreviations
from pacmargin.syntax.notation.formulas import ZERO
from pacmargin.syntax.notation.lettering import BLANK, Lettering, lettering
from pacmargin.syntax.notation.prose import (
    Block,
    Link,
    Math,
    Part,
    Phrase,
    displayed,
    equation,
    inline,
    let,
    listed,
)
from pacmargin.theory.conversion import name_of, to_term
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import Arith, Average, Integrate, Likely, TakeLimit, Union, Use
from pacmargin.theory.terms import variable_of
from pacmargin.theory.wording import worded

Show = Callable[[Basic | Term], Math]


@dataclass(frozen=True)
class Told:
    """One numbered step. `fact` is what was checked, and `shown` its form with the names."""

    number: int
    fact: Term
    shown: Term
    lets: list[Block]
    why: str
    reason: Phrase
    letters: Lettering


def blocks(steps: Sequence[Told]) -> list[Block]:
    found: list[Block] = []
    for before, step in zip([None, *steps], steps, strict=False):
        found += step.lets
        is_same_lemma = before and step.reason == before.reason and Link in map(type, step.reason)
        if step.lets or step.why or not is_same_lemma:
            found.append(Block([step.why and step.why + " ", *step.reason, ":"]))
        letters = step.letters.including(step.shown.free)
        facts = [*operands("and", step.shown)] or [step.shown]
        first, *others = (displayed(fact, letters) for fact in facts)
        found += [Block([first], True, step.number), *(Block(["and ", x], True) for x in others)]
    return found


def inequality_blocks(lemma: Statement, tree: dict[str, Any]) -> list[Block]:
    """The steps of the inequality prover. The last only says which of them is the claim."""
    from pacmargin.prover.inequalities.steps import numbered_steps  # the search is slow to load

    *steps, last = numbered_steps(*question(lemma), tree, subject="The claim")
    return [
        *(x for i, step in enumerate(steps, 1) for x in step.blocks(i)),
        Block([*last.reason, "."]),
    ]


def _merged(lines: Sequence[Line]) -> list[Line]:
    kept: dict[int, Line] = {}
    stands_for: dict[int, tuple[int, ...]] = {}
    uses = Counter(i for line in lines for i in set(line.given))
    for i, checked in enumerate(lines, 1):
        given = tuple(dict.fromkeys(j for k in checked.given for j in stands_for[k]))
        line = replace(checked, formula=tidied(checked.formula), given=given)
        facts = {(x.formula, x.failure): j for j, x in kept.items()}
        twin, is_last = facts.get((line.formula, line.failure)), i == len(lines)
        is_trivial = line.formula.op in ("==", "<=", ">=") and len(set(line.formula.args)) == 1
        if twin is not None and (not is_last or twin == max(kept)):
            stands_for[i] = (twin,)
            uses[twin] += uses[i]
            kept[twin] = replace(kept[twin], why=kept[twin].why or line.why)
        elif is_trivial and not is_last:
            stands_for[i] = given
        else:
            stands_for[i], kept[i] = (i,), line
            is_sequel = isinstance(line.step, Arith) and len(given) == 1 and uses[given[0]] == 1
            if is_sequel and isinstance(kept[given[0]].step, Use | Arith):
                source = kept.pop(given[0])
                why = f"{source.why} {line.why}".strip()
                kept[i] = replace(source, formula=line.formula, why=why, then_arithmetic=True)
    numbers = {i: number for number, i in enumerate(kept, 1)}
    return [replace(x, given=tuple(numbers[i] for i in x.given)) for x in kept.values()]


def _tidied(formula: Basic | Term) -> Term:
    return tidied(formula if isinstance(formula, Term) else to_term(formula))


def _values(step: Use) -> dict[Basic, Basic]:
    return {x: value for x, value in step.values.items() if x != value}


def _instance(step: Use, evident: set[Term], show: Show) -> Phrase:
    """The values of the lemma's variables, unless they can all be read off the formulas."""
    values = _values(step)
    if all(_tidied(value) in evident for value in values.values()):
        return []
    equations, letters = [], lettering(step.statement.claim)
    for x, value in values.items():
        left = next(y for y in step.statement.claim.variables if y.name == name_of(x))
        if isinstance(value, Lambda):  # its parameters are the proof's, and its name the lemma's
            listing = [show(parameter) for parameter in value.variables]
            slots = (", ".join(y.text for y in listing), r",\,".join(y.latex for y in listing))
            name, value = inline(left, letters), value.expr
            written = Math(f"{name.text}({slots[0]})", f"{name.latex}({slots[1]})")
        else:
            written = inline(left, letters)
        if written != (right := show(value)):
            equations.append(equation(written, right, ":=" if value.has(x) else "="))
    return _after(" with ", equations)


def _after(words: str, items: Sequence[Part | Phrase]) -> Phrase:
    """The words and the list, or nothing if that is empty."""
    return [words, *listed(items)] if items else []


def _reason(line: Line, earlier: list[Line], show: Show) -> Phrase:
    step, given = line.step, line.given
    cited: list[Phrase] = [[f"({number})"] for number in sorted(given)]
    using = _after(", using ", cited)
    match step:
        case Use():
            evident = {x for each in (line, *earlier) for x in subterms(each.formula)}
            values = _instance(step, evident, show)
            tail = [", and by arithmetic"] if line.then_arithmetic else []
            return ["By ", Link(step.statement.id), *values, *using, *tail]
        case Average():
            bound = step.over or variable_of(step.law)
            over: Phrase = [" over ", show(bound), " in ", show(step.law)]
            verb = "Integrating " if line.formula.args[0].op == "integral" else "Averaging "
            if [each.formula for each in earlier] == [_tidied(step.pointwise)]:
                return [verb, *cited[0], *over]
            if len(set(_tidied(step.pointwise).args)) == 1:
                return ["By the linearity of the mean", *over, *using]
            source = [", which follows from ", *listed(cited), ","] if cited else []
            return [verb, show(step.pointwise), *source, *over]
        case Union():
            others: list[Phrase] = [[f"({number})"] for number in sorted(given[1:])]
            index = show(step.index)
            scope: Phrase = (
                [" = 1, 2, …"] if step.count is None else [" = 1, …, ", show(step.count)]
            )
            start: Phrase = [f"By a union bound, ({given[0]}) holds for all ", index, *scope]
            using = _after(", using ", others)
            return [*start, " at once", *using, ". Taking ", equation(index, show(step.choose))]
        case Likely():
            return ["By the bound on the chance of its opposite", *using]
        case Integrate():
            return ["With the antiderivative ", show(step.antiderivative), *using]
        case TakeLimit():
            return ["By the leading term of each part", *using]
    return ["By arithmetic", *_after(" from ", cited)]


def narrate(statement: Statement, lines: Sequence[Line]) -> list[Told]:
    steps = _merged(lines)
    mentioned: list[list[Term]] = []

    def note(tree: Basic | Term) -> Math:
        mentioned[-1].append(_tidied(tree))
        return inline(mentioned[-1][-1], BLANK)

    def reason(line: Line, show: Show) -> Phrase:
        earlier = [steps[number - 1] for number in line.given]
        words = _reason(line, earlier, show)
        is_said = line.failure in (x.failure for x in earlier) and line is not steps[-1]
        if line.failure is ZERO or is_said:
            return words
        return [*words, ", except with probability ", show(line.failure)]

    for line in steps:  # a first wording, to learn which terms it shows
        mentioned.append([line.formula])
        reason(line, note)
    chosen = [
        pair
        for line in reversed(steps)
        if isinstance(line.step, Use)
        for pair in _values(line.step).items()
    ]
    hints = {
        _tidied(-value if value.is_Mul and value.args[0].is_negative else value): x.name
        for x, value in chosen
        if not isinstance(value, Lambda)
    }
    names = Abbreviations(
        [term for terms in mentioned for term in terms],
        worded(statement)[1].letters.beside(x for one in steps for x in one.formula.free),
        hints,
        familiar=subterms(steps[-1].formula) if steps else (),
        taken=(x.name for x, _ in chosen),
    )

    def named(letters: Lettering, tree: Basic | Term) -> Math:
        return inline(names.shown[_tidied(tree)], letters)

    told: list[Told] = []
    known: list[Term] = []
    for line, terms in zip(steps, mentioned, strict=True):
        needed = dict.fromkeys(x for term in terms for x in names.needed(names.shown[term]))
        new = [name for name in needed if name not in known]
        known += new
        why = "" if any(line.why == x.why for x in told) else line.why
        letters = names.letters.beside(x for term in terms for x in term.free)
        words = reason(line, partial(named, letters))
        fact = line.formula
        lets = let(names, new)
        told.append(Told(len(told) + 1, fact, names.shown[fact], lets, why, words, names.letters))
    return told
