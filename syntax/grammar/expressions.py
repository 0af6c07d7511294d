"""The term that a parsed expression means. Where there are two, it is refused with both."""

import math
import re
from difflib import get_close_matches

from lark import Token, Tree

from pacmargin.kernel.terms import INFINITY, Term, call, joined, number, variable
from pacmargin.syntax.definitions import DEFINITIONS, apply
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.grammar.syntax import (
    Parsed,
    brackets,
    first_token,
    kind,
    last_token,
    members,
    place,
    separators,
    unbracketed,
)
from pacmargin.syntax.grammar.vocabulary import ARGUMENT_BRACKETS, CIRCULAR, CLOSERS, function_named
from pacmargin.syntax.grammar.words import Words
from pacmargin.syntax.numbers import exact_number
from pacmargin.syntax.parser import (
    CONSTANTS,
    MAX_NESTING,
    MAX_TOTAL_DIGITS,
    called,
    divided,
    functions,
)
from pacmargin.syntax.printing import bracketed, text

_FENCES = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceiling"}
# Expectation, probability and variance, which are applied without brackets too.
_OPERATOR = re.compile("[EPV]_math(?:bb|bf|rm|sf)")
_SIZE = r"\\(?:left|right|[bB]igg?[lr]?)"
_WIDE_SPACE = r"quad|hspace|\$|\\[][()]"
_NUMBERED = r"(?:[A-Z]\.?)?\d+(?:[.-]\d+)*[a-d']?"
_TAG = rf"{_NUMBERED}|[A-Za-z]|[ivx]+|[IVX]+|\\text\w*\{{.*|[A-Z][a-z]{{3}}[\w.]*"
_LABEL = re.compile(rf"\d+\.|\{{?[(\[](?:{_TAG})[)\]]\}}?")
_NO_RELATION = "expected an expression, not a relation"


class Expressions:
    def __init__(self, source: Source, words: Words) -> None:
        self.source, self.words = source, words
        self.depth, self.digits = -1, 0.0
        # A check for two readings asks for parts again. A node is kept, so its id stays its own.
        self.built: dict[int, tuple[Parsed, Term]] = {}

    def term(self, node: Parsed) -> Term:
        node = unbracketed(node)
        if id(node) in self.built:
            return self.built[id(node)][1]
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.source.over_limit(f"it is nested more than {MAX_NESTING} deep")
        if kind(node) == "items":
            raise self.source.error("expected an expression, not a list")
        if (build := getattr(self, f"_{kind(node).lower()}", None)) is None:
            raise self.source.error(_NO_RELATION)
        self.check_braces(node)
        term: Term = build(*node.children) if isinstance(node, Tree) else build(node)
        self.depth -= 1
        self.built[id(node)] = node, term
        return term

    def check_braces(self, node: Parsed) -> None:
        """LaTeX prints no braces, so its reader sees 2{a+b} as 2a + b, and {a/b}^2 as a/b²."""
        rule = kind(node)
        if not self.source.is_latex or rule not in ("sum", "signed", "product", "run", "power"):
            return
        parts = node.children[: 1 if rule == "power" else None]
        for i, part in enumerate(parts):
            inner = kind(part.children[1]) if brackets(part) == "{}" else None
            is_bound = rule not in ("sum", "signed") or parts[i - 1 : i] == ["-"]
            is_loose = inner == "sum" or (inner == "signed" and rule == "run" and i > 0)
            if is_bound and (is_loose or (rule == "power" and inner in ("signed", "product"))):
                one, other = "with the braces as brackets", "as it prints, without them"
                raise self.source.ambiguous(place(part), one, other, "write brackets")

    def _number(self, written: Token) -> Term:
        value = exact_number(str(written), "number")
        self.digits += math.log10(max(value.as_integer_ratio()))
        if self.digits > MAX_TOTAL_DIGITS:
            raise self.source.over_limit(f"its numbers have over {MAX_TOTAL_DIGITS:,} digits")
        return number(value)

    def _name(self, name: Token) -> Term:
        return CONSTANTS.get(name, variable(str(name)))

    def _constant(self, name: Token) -> Term:
        if name not in (*CONSTANTS, "∞"):
            raise self.source.error(f"{name} is no number")
        return CONSTANTS.get(name, INFINITY)

    def _group(self, opening: Token, inside: Parsed, closing: Token) -> Term:
        if CLOSERS[opening] != closing:
            raise self.source.error(f"{opening} is closed by {closing}")
        return apply(_FENCES[opening + closing], self.term(inside))

    def _signed(self, sign: Token, operand: Parsed) -> Term:
        return -self.term(operand) if sign == "-" else self.term(operand)

    def _sum(self, first: Parsed, *rest: Parsed) -> Term:
        terms = self.leading(first, "sum", "add")
        for sign, operand in zip(rest[::2], rest[1::2], strict=True):
            terms.append(self._signed(sign, operand))
        return call("add", *terms)

    def leading(self, first: Parsed, rule: str, op: str) -> list[Term]:
        """The first operand, opened up if its brackets change nothing, as in (a + b) + c."""
        term = self.term(first)
        return list(term.args) if (kind(unbracketed(first)), term.op) == (rule, op) else [term]

    def _product(self, first: Parsed, *rest: Parsed) -> Term:
        factors, before = self.leading(first, "product", "mul"), first
        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            term = self.term(operand)
            if operator == "/":
                self.check_division(before, operator, operand, factors, term)
            factors += divided(factors.pop(), term) if operator == "/" else [term]
            before = operand
        return joined("mul", factors)

    def check_division(
        self, left: Parsed, bar: Token, right: Parsed, top: list[Term], bottom: Term
    ) -> None:
        while kind(right) == "signed":
            right = right.children[1]
        if kind(right) == "run" and bottom.op == "mul":
            head, *others = self.factors(right.children)
            if others:
                rest, above = "*".join(map(bracketed, others)), bracketed(joined("mul", top))
                one, other = f"({above}/{bracketed(head)})*{rest}", f"{above}/({text(bottom)})"
                raise self.source.ambiguous(place(right.children[1]), one, other)
        # log n / log 2 and sin x / x have one sensible reading each.
        bare = _open_function(left)
        if bare and bare.children[0] != "√" and not _ends_the_argument(bare, right):
            name, argument = bare.children[0], self.term(bare.children[-1])
            if argument is not bottom:
                inner, below = text(argument), bracketed(bottom)
                one, other = f"{name}({inner})/{below}", f"{name}({inner}/{below})"
                raise self.source.ambiguous(place(bar), one, other)

    def _run(self, *nodes: Parsed) -> Term:
        return joined("mul", self.factors(list(nodes)))

    def factors(self, nodes: list[Parsed]) -> list[Term]:
        """Those of a product that is written without signs."""
        merged = nodes[:1]
        for node in nodes[1:]:
            if _is_multiple_angle(merged[-1], node):
                *function, multiple = merged.pop().children
                node = Tree("applied", [*function, Tree("run", [*_factor_nodes(multiple), node])])
            else:
                self.check_neighbours(merged[-1], node)
            merged.append(node)
        return [self.term(node) for node in merged]

    def check_neighbours(self, left: Parsed, right: Parsed) -> None:
        end, start, at = last_token(left), first_token(right), place(right)
        if kind(right) == "NUMBER" or kind(left) == start.type == "NUMBER" or left in ("0", "1"):
            raise self.source.error(f"an operator is missing before character {at + 1}")
        self.check_label(left, right)
        is_mixed = kind(left) == "NUMBER" and kind(right) == "pair" and start == "over"
        if is_mixed and all(kind(unbracketed(x)) == "NUMBER" for x in right.children[1:]):
            fraction = text(self.term(right))
            raise self.source.ambiguous(at, f"{left}*{fraction}", f"{left} + {fraction}")
        bare = _open_function(left)
        is_root = bare and bare.children[0] == "√" and kind(right) in ("applied", "series")
        if bare and not is_root and not _ends_the_argument(bare, right):
            outer = str(bare.children[0]).replace("√", "sqrt")
            inner, rest = text(self.term(bare.children[-1])), bracketed(self.term(right))
            raise self.source.ambiguous(at, f"{outer}({inner})*{rest}", f"{outer}({inner}*{rest})")
        if kind(left) == "power" and end.type != "CLOSE" and end.end_pos == at:
            exponent = left.children[2]
            is_clear = self.source.is_latex or (start == "(" and kind(exponent) == "NUMBER")
            if kind(exponent) == "signed" or not is_clear:
                base, raised, tail = (self.term(x) for x in (left.children[0], exponent, right))
                readings = text(base**raised * tail), text(base ** (raised * tail))
                raise self.source.ambiguous(at, *readings)
        name = left.children[0] if kind(left) == "power" else left
        if kind(name) == "NAME" and _OPERATOR.match(name):
            self.refuse_call(name, right)
        is_unknown = kind(name) == "NAME" and name not in self.words.variables
        is_constant = name == "π" or (name == "e" and (self.source.is_latex or name is not left))
        if start in ARGUMENT_BRACKETS and (left == "E" or (is_unknown and not is_constant)):
            self.refuse_call(name, _base(right))

    def check_label(self, left: Parsed, right: Parsed) -> None:
        """A formula may be pasted with its number, or as an item of a list."""
        typed = [self.source.text[place(x) : last_token(x).end_pos] for x in (left, right)]
        space = self.source.text[last_token(left).end_pos : place(right)]
        is_label = any(_LABEL.fullmatch(re.sub(rf"{_SIZE}|\\?[\s,~]", "", x)) for x in typed)
        if re.search(_WIDE_SPACE, space) or (is_label and re.sub(_SIZE, "", space)):
            advice = "write the *, or leave the label out"
            raise self.source.ambiguous(
                place(right), "a product", "a formula and its label", advice
            )

    def refuse_call(self, name: Token, group: Parsed) -> None:
        nearest = get_close_matches(name[:60], sorted(functions()), n=1, cutoff=0.6)
        advice = f"unknown function {name[:60]!r}"
        advice += f"; did you mean {nearest[0]!r}?" if nearest else ""
        if kind(unbracketed(group)) in ("items", "relation"):
            raise self.source.error(advice)
        inner = text(self.term(group))
        one, other = f"the product {name}*({inner})", f"a function {name} at {inner}"
        raise self.source.ambiguous(place(name), one, other, f"write the *, or mend the {advice}")

    def _power(self, base: Parsed, _: Token, exponent: Parsed) -> Term:
        return self.raised(self.term(base), exponent)

    def raised(self, base: Term, exponent: Parsed) -> Term:
        is_braced = kind(exponent) == "power" and first_token(exponent) == "{"
        if kind(exponent) == "factorial" or is_braced:
            head = bracketed(self.term(exponent.children[0]))
            tail = f"**{bracketed(self.term(exponent.children[2]))}" if is_braced else "!"
            one, other = f"({bracketed(base)}**{head}){tail}", f"{bracketed(base)}**({head}{tail})"
            raise self.source.ambiguous(place(exponent.children[1]), one, other)
        return base ** self.exponent(exponent)

    def exponent(self, node: Parsed) -> Term:
        inner = node.children[1] if brackets(node) == "{}" else node
        if inner is not node and brackets(inner) == "()" and isinstance(inner.children[1], Token):
            one, other = f"the power {inner.children[1]}", "an index, an iterate or a derivative"
            raise self.source.ambiguous(place(node), one, other, "a power needs no brackets")
        typed = self.source.text[place(node) - 1 :]
        marks = r"\^-\s|\^\{?\+|.?⁺" if self.source.is_latex else r"\^[-+]\s|.?⁺"
        if kind(node) == "signed" and re.match(marks, typed):
            one, other = "a power", "a positive or negative part"
            raise self.source.ambiguous(place(node), one, other, "write brackets, or max(…, 0)")
        return self.term(node)

    def _factorial(self, operand: Parsed, mark: Token) -> Term:
        if kind(operand) == "factorial":
            raise self.source.ambiguous(place(mark), "(n!)!", "the double factorial, not known")
        return self.call("factorial", [self.term(operand)])

    def _pair(self, meaning: Token, top: Parsed, bottom: Parsed) -> Term:
        if meaning == "choose":
            return self.call("binomial", [self.term(top), self.term(bottom)])
        return joined("mul", divided(self.term(top), self.term(bottom)))

    def _infix(self, top: Parsed, meaning: Token, bottom: Parsed) -> Term:
        return self._pair(meaning, top, bottom)

    def _root(self, _: Token, *nodes: Parsed) -> Term:
        *index, radicand = map(self.term, nodes)
        return radicand ** joined("mul", divided(number(1), (*index, number(2))[0]))

    def _applied(self, word: Token, *rest: Parsed) -> Term:
        *scripts, operand = rest
        name = function_named(word) or "sqrt"
        if not _has_brackets(operand):
            # Proof assistants write sin x ^ 2 for the square of sin x.
            mark = place(operand.children[1]) if kind(operand) == "power" else 0
            is_apart = not self.source.is_latex and self.source.text[mark - 1].isspace()
            if mark and (word == "√" or is_apart):
                base, exponent = (self.term(x) for x in operand.children[::2])
                readings = self.call(name, [base**exponent]), self.call(name, [base]) ** exponent
                raise self.source.ambiguous(mark, *map(text, readings))
            return self.scripted(name, scripts, [operand])
        group = _base(operand)
        inside = group.children[1]
        if CLOSERS[group.children[0]] != group.children[-1]:
            raise self.source.error(f"{group.children[0]} is closed by {group.children[-1]}")
        is_hidden = brackets(group) == "{}" and brackets(inside) != "()"
        if operand is not group and (is_hidden or operand.children[0] is not group):
            raise self.source.ambiguous(place(group), f"({word}(…))^…", f"{word}((…)^…)")
        if kind(operand) == "factorial":
            raise self.source.ambiguous(place(group), f"({word}(…))!", f"{word}((…)!)")
        inside = unbracketed(inside) if brackets(group) == "{}" else inside
        if set(separators(inside, "items")) - {",", "‖" if name.startswith("kl") else ","}:
            raise self.source.error(f"the arguments of {word} must be parted by commas")
        commas = separators(inside, "items") if name == "log" else []
        for at in (place(x) for x in commas):
            if re.match(r"\d,\d{3}", self.source.text[at - 1 :]):
                raise self.source.ambiguous(at, "one number", "an argument and a base")
        value = self.scripted(name, scripts, members(inside))
        return value if operand is group else self.raised(value, operand.children[2])

    def scripted(self, name: str, scripts: list[Parsed], nodes: list[Parsed]) -> Term:
        """A function with what is written above and below it: log_2, sin², ln⁺ or kl⁻¹."""
        arguments, exponent = [self.term(node) for node in nodes], None
        for mark, script in (x.children for x in scripts):
            if script == "+" and f"{name}_plus" in functions():
                name += "_plus"
            elif kind(script) == "SIGN" or (mark == "_" and name != "log") or exponent is not None:
                raise self.source.error(f"{name} cannot have this {mark}")
            elif mark == "_":
                arguments.append(self.term(script))
            else:
                exponent = self.exponent(script)
        if exponent is number(-1):
            if name != "kl":
                raise self.source.ambiguous(place(scripts[0]), f"1/{name}(…)", "its inverse")
            name, exponent = "kl_inv", None
        value = self.call(name, arguments)
        return value if exponent is None else value**exponent

    def call(self, name: str, arguments: list[Term]) -> Term:
        if name == "integer":
            raise self.source.error(_NO_RELATION)
        if name == "log" and len(arguments) == 2:
            if (special := f"log{text(arguments[1])}") in DEFINITIONS and special[3:].isdigit():
                return apply(special, arguments[0])
            return call("log", arguments[0]) / call("log", arguments[1])
        return called(name, arguments, self.source.error)


def _base(node: Parsed) -> Parsed:
    while kind(node) in ("power", "factorial"):
        node = node.children[0]
    return node


def _has_brackets(operand: Parsed) -> bool:
    """Whether the operand of a function shows where its argument ends."""
    return brackets(_base(operand)) not in ("", *_FENCES)


def _open_function(node: Parsed) -> Parsed | None:
    """The function without brackets, as in 2 ln x, in which a node ends."""
    while kind(node) in ("signed", "run", "power", "applied"):
        operand = node.children[-1]
        if kind(node) == "applied" and not _has_brackets(operand):
            return node
        node = operand
    return None


def _ends_the_argument(bare: Parsed, node: Parsed) -> bool:
    """As the second function does in ln x ln y. In ln 2√x and ln 2 exp x it may not."""
    name = function_named(node.children[0]) or "" if kind(node) == "applied" else ""
    is_logarithm = re.match("ln|log", bare.children[0])
    return bool(re.match("log" if is_logarithm else "log|exp|a?(sin|cos|tan|cot)", name))


def _factor_nodes(node: Parsed) -> list[Parsed]:
    return list(node.children) if kind(node) == "run" else [node]


def _is_multiple_angle(left: Parsed, right: Parsed) -> bool:
    """Whether they stand as in sin 2x or cos πx, which nobody writes for sin(2)·x."""
    if kind(left) != "applied" or left.children[0] not in CIRCULAR or kind(right) != "NAME":
        return False
    return all(kind(x) == "NUMBER" or x in ("π", "pi") for x in _factor_nodes(left.children[-1]))
