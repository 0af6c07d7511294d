"""Claims for the `inequality` rule, and random proof trees for them."""

from contextlib import suppress
from fractions import Fraction

from pacmargin.kernel import theorems
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.inequalities.replay import apply_step
from pacmargin.kernel.terms import call, number, variable

from .grammar import exp, floor, k, log, sqrt, x
from .models import HALF

u, ZERO, ONE = variable("u"), number(0), number(1)
_WHOLE, _INVERSE = call("integer", x), call("kl_inv", HALF, x)


def end(side, at, limit=False):
    return {"side": side, "at": at, "limit": limit}


def _step(rule, **details):
    return {"rule": rule, **details}


def _sum(term):
    return call("sum", 1, x, call("lambda", k, term))


# For each rule, a claim that is only just true, its hypotheses, and a first step that proves it.
EDGES = [
    (exp(x) <= Fraction(11, 4), [x >= 0, x <= 1], _step("intervals")),
    (call("!=", log(x), 0), [x > 1], _step("sign", of=1)),
    (call("abs", x) >= x, [x >= -1], _step("cases", on=x)),
    (x * (x - 1) >= 0, [_WHOLE], _step("integers", of=x, after=0)),
    (exp(x - 1) <= 1, [x.equals(1)], _step("substitute", variable="x", value=ONE)),
    (
        2 * sqrt(x) <= x + 1,
        [x >= 0],
        _step("change", variable="x", new="u", meaning=sqrt(x), inverse=u**2),
    ),
    (_INVERSE < 1, [x >= 0], _step("invert", value=_INVERSE, new="u")),
    (exp(x) > 0, [x >= 0], _step("name", new="u", meaning=exp(x), term=u)),
    (x**3 >= x, [x >= 1], _step("have", nonnegative=x**2 - 1)),
    (x >= 1, [x**3 >= 1], _step("contrapose", fact=0)),
    (x**2 >= x, [x >= 1], _step("divide", by=x)),
    (x**2 + x >= 0, [x >= 0], _step("bound", below=x)),
    (sqrt(x) <= x, [x >= 1], _step("compare", left=x, by="square")),
    (
        exp(x) >= 1,
        [x >= 0],
        _step("lemma", claim=exp(u) >= 1, where=[u >= 0], values={"u": x}),
    ),
    (log(x) <= x - 1, [x >= 1], _step("monotone", variable="x", start=end(1, ONE))),
    (x * exp(-x) > 0, [x >= 1], _step("monotone", variable="x", start=end(-1, None), strict=True)),
    (
        log(1 + x) >= x * log(2),
        [x >= 0, x <= 1],
        _step("concave", variable="x", low=end(1, ZERO), high=end(-1, ONE)),
    ),
    (floor(x) >= 0, [x >= 0], _step("unfold", value=floor(x), new="u")),
    (
        exp(x) >= 1 + x + x**2 / 2,
        [x >= 0],
        _step("classical", fact="the exponential series", values={"x": x, "n": ONE + 1}, times=ONE),
    ),
    (
        _sum(k) >= x * (x + 1) / 2,
        [_WHOLE, x >= 0],
        _step("induction", new="u", low=ZERO, high=x, total=u * (u + 1) / 2),
    ),
    (
        _sum(k**-2) <= 2 - 1 / x,
        [_WHOLE, x >= 1],
        _step("induction", new="u", low=ONE, high=x, total=1 / u),
    ),
]


def prove(grammar, claim, where, example, start=ZERO, first=None):
    """After the `first` step come random ones, which turn on the point `start`."""

    def tree(goal, depth, first=None):
        for step in [first] if first else [_step("algebra"), *steps()[:depth]]:
            with suppress(Rejected):
                return step | {"then": [tree(rest, depth - 1) for rest in apply_step(goal, step)]}
        raise Rejected("no tree was found")

    def steps():
        pick, chance = grammar.pick, grammar.chance
        if "u" in (first or {}).values():
            return [_step("integers", of=u, after=-1)]
        near = end(pick([1, 1, 1, -1]), start, limit=chance(0.2))
        others = [
            _step("cases", on=x - start),
            _step("divide", by=pick([x, x - 1, exp(x)]), weak=chance(0.5)),
            _step("have", nonnegative=pick([x, exp(x) - 1 - x])),
            _step("bound", below=pick([ZERO, x - start])),
            _step("compare", left=x, by=pick(["log", "square", "exp"])),
        ]
        return [_step("monotone", variable="x", start=near, strict=chance(0.2)), pick(others)]

    defined, true = read_claim(claim, where)
    parts = {"defined": [tree(goal, 1) for goal in defined], "example": {"x": example}}
    return theorems.inequality(claim, where, parts | {"true": [tree(g, 2, first) for g in true]})


def rules_in(step):
    yield step["rule"]
    for part in step["then"]:
        yield from rules_in(part)
