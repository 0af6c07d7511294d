"""Random terms over a few variables, so that binders and substitutions often collide."""

from fractions import Fraction
from functools import lru_cache, partial

from pacmargin.kernel import sorts
from pacmargin.kernel.claims import D, S, n, w_hat
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import CLASSIFIER, EXAMPLE, REAL, function, law
from pacmargin.kernel.terms import INFINITY, call, forall, indicator, mean, number, variable

from .models import HALF, NUMBERS, RELATIONS, free

x, y = variable("x"), variable("y")
k, a = variable("k", sorts.INTEGER), variable("a", sorts.POSITIVE)
v, p = variable("v", sorts.NONNEGATIVE), variable("p", sorts.SHARE)
z, w = variable("z", EXAMPLE), variable("w", CLASSIFIER)
P, Q, M = variable("P", law(CLASSIFIER)), variable("Q", law(CLASSIFIER)), variable("M", law(REAL))
f = variable("f", function(EXAMPLE, sorts.SHARE))
X = variable("X", function(EXAMPLE, REAL))
Y = variable("Y", function(EXAMPLE, sorts.UP_TO_INFINITY))
g = variable("g", function(CLASSIFIER, EXAMPLE, sorts.SHARE))
h = variable("h", function(REAL, REAL))
G = variable("G", function(REAL, sorts.UP_TO_INFINITY))
exp, log, sqrt, absolute, floor = (
    partial(call, op) for op in ("exp", "log", "sqrt", "abs", "floor")
)

REALS = [x, x, x, y, y, k, a, v, p, n]
EXTENDED = [
    G(x),
    G(y),
    G(x) - G(y),
    INFINITY,
    Y(z),
    -Y(z),
    call("kl", p, 1),
    call("divergence", Q, P),
]
RANDOM = [f(z), f(z), X(z), X(z), Y(z), g(w, z), call("margin", w_hat, z), call("score", w, z)]
RANDOM += [call("mass", D, z), call("density", Q, P, w)]
_HALVED = call("lambda", v, sqrt(v) / 2)
_CAREFUL = [op for op, record in FUNCTIONS.items() if record.parameters]
_EXPONENTS = [2, 2, 3, -1, -1, -2, HALF, HALF, -HALF, Fraction(1, 3), Fraction(3, 2), 0, 66]


@lru_cache(maxsize=100_000)
def size(term):
    """A binder's body counts thrice, as it is evaluated several times."""
    return 1 + sum(map(size, term.args)) * (3 if term.op == "lambda" else 1)


def parts(term):
    """Each subterm, as often as it occurs."""
    yield term
    for part in term.args:
        yield from parts(part)


def in_order(terms):
    """Terms hash by address, so a set of them has no order that a seed could repeat."""
    return sorted(terms, key=written)


@lru_cache(maxsize=100_000)
def written(term):
    if not term.args:
        return str(term.label) if term.op == "number" else term.name
    return f"{term.name}({', '.join(map(written, term.args))})"


def replaced(term, old, new):
    """Without regard to binders."""
    if term is old or not term.args:
        return new if term is old else term
    return type(term)(term.op, tuple(replaced(part, old, new) for part in term.args), term.label)


class Grammar:
    def __init__(self, rng, leaves):
        self.rng, self.leaves = rng, leaves

    def pick(self, options):
        return self.rng.choice(options)

    def one_of(self, *builders):
        return self.pick(builders)()

    def chance(self, probability):
        return self.rng.random() < probability

    def constant(self):
        return number(self.pick([*NUMBERS, 0, 0, 1, 1]))

    def real(self, depth=2):
        if depth <= 0 or self.chance(0.15):
            return self.constant() if self.chance(0.2) else self.pick(self.leaves)
        part = partial(self.real, depth - 1)
        if self.chance(0.15):
            return self.one_of(
                lambda: self.primitive(depth),
                lambda: self.primitive(depth),
                lambda: call("if", self.relation(depth - 1), part(), part()),
                lambda: h(part()),
                lambda: type(x)("defined", (_HALVED, part()), "halved"),
                lambda: self.mean(depth),
                lambda: call(
                    "sum", self.pick([0, 1, k]), self.pick([2, n]), call("lambda", k, part())
                ),
            )
        return self.one_of(
            lambda: part() + part(),
            lambda: part() - part(),
            lambda: part() * part(),
            lambda: part() * part(),
            lambda: part() / part(),
            lambda: part() ** 2,
            lambda: part() ** self.pick(_EXPONENTS),
            lambda: part() ** self.pick([HALF, k, y, n]),
            lambda: self.pick([exp, log, sqrt, absolute])(part()),
            lambda: self.pick([exp, log, floor])(part()),
            lambda: call(self.pick(["min", "max"]), part(), part()),
        )

    def primitive(self, depth):
        """Any function that the kernel has."""
        op = self.pick(_CAREFUL)
        return call(op, *(self.of_sort(s, depth - 1) for s in FUNCTIONS[op].parameters.values()))

    def measure(self):
        """A law and a variable for it."""
        part = call(self.pick(["head", "tail"]), S, self.pick([1, n, k]))
        drawn = call("samples", D, self.pick([2, 2, k]))
        return self.pick([(D, z), (D, z), (S, z), (part, z), (Q, w), (M, x), (drawn, S)])

    def mean(self, depth):
        return mean(*self.measure(), self.real(depth - 1))

    def relation(self, depth=1):
        right = self.constant() if self.chance(0.6) else self.real(depth - 1)
        return call(self.pick(list(RELATIONS)), self.real(depth), right)

    def formula(self, depth=1):
        if depth <= 0 or self.chance(0.6):
            return self.relation(self.pick([0, 0, 1, 1, 2]))
        part = partial(self.formula, depth - 1)
        return self.one_of(
            lambda: call(self.pick(["and", "or", "implies"]), part(), part()),
            lambda: call(self.pick(["and", "or", "implies"]), part(), part()),
            lambda: ~part(),
            lambda: call("integer", self.real(1)),
            lambda: self.quantified(part()),
        )

    def quantified(self, body):
        bindable = [u for u in in_order(free(body)) if u.sort.name != "function"]
        return forall(self.pick(bindable or [x]), body)

    def of_sort(self, sort, depth=1):
        """A value for a variable. It is often in range, and often just outside it."""
        if sort.name == "function":
            usual = {REAL: x, EXAMPLE: z, CLASSIFIER: w, law(EXAMPLE): S}
            bound = [usual.get(s) if s in usual else variable("b", s) for s in sort.parts[:-1]]
            bound = [
                u if u not in bound[:i] else variable(f"b{i}", u.label[1])
                for i, u in enumerate(bound)
            ]
            return call("lambda", *bound, self.of_sort(sort.parts[-1], depth))
        if sort.name != "real":
            known = [u for u in (z, w, w_hat, D, S, P, Q, M) if u.sort == sort]
            return self.pick([*known, variable("other", sort)])
        term = self.real(depth)
        if sort.whole:
            return self.pick([k, n, n + 1, n - 1, number(2), floor(term), term])
        if sort.high == 1:
            return self.pick(
                [p, f(z), p**2, 1 - p, indicator(term > 0), call("min", term, 1), term]
            )
        if sort.low == 0:
            return self.pick([a, v, exp(term), absolute(term), term**2, term**2, term])
        return self.pick([term, term, self.real(0), self.real(0) ** 2])

    def guards(self, term):
        """Conditions that make the term defined, or would but for a slip."""
        found = []
        for part in reversed(list(parts(term))):
            base = part.args[0] if part.args else None
            if part.op == "power" and part.args[1].op == "number":
                exponent = part.args[1].label
                if exponent.denominator > 1 or exponent < 0:
                    op = "!=" if exponent.denominator == 1 else ">" if exponent < 0 else ">="
                    found.append(call(op, base, 0))
            elif part.op in ("log", "power", "defined"):
                found.append((part.args[-1] if part.op == "defined" else base) > 0)
            elif part in EXTENDED and part is not INFINITY and self.chance(0.4):
                found.append(part < INFINITY)
        found = [guard for guard in dict.fromkeys(found) if free(guard)]
        return [self.slipped(u) if self.chance(0.15) else u for u in found if self.chance(0.93)]

    def slipped(self, formula):
        """Nearly the same formula."""
        old = self.pick([u for u in parts(formula) if u.op in (*RELATIONS, "number")] or [formula])
        if old.op == "number":
            new = number(old.label + self.pick([-1, 1, HALF, Fraction(-1, 1000)]))
        else:
            new = call(self.pick(list(RELATIONS)), *old.args) if old.op in RELATIONS else ~old
        return replaced(formula, old, new)

    def identity(self):
        """Two terms that schoolbook algebra takes for equal, whether or not they always are."""
        s, t = self.real(self.pick([0, 0, 1])), self.real(self.pick([0, 0, 1]))
        c, e = (self.pick([2, HALF, HALF, -1, 3, k, y, n]) for _ in range(2))
        turn = call("pi") * Fraction(self.rng.randint(-8, 8), self.pick([1, 2, 3, 4, 6]))
        return self.one_of(
            lambda: ((s**2) ** c, s ** (number(2) * c)),
            lambda: (sqrt(s**2), self.pick([s, absolute(s)])),
            lambda: (sqrt(s**2 * t), s * sqrt(t)),
            lambda: ((s**c) ** e, s ** (number(1) * c * e)),
            lambda: (s**c * s**e, s ** (number(0) + c + e)),
            lambda: ((s * t) ** c, s**c * t**c),
            lambda: (log(s * t), log(s) + log(t)),
            lambda: (log(s**c), c * log(s)),
            lambda: (exp(log(s)), s),
            lambda: (log(exp(s)), s),
            lambda: (exp(s + t), exp(s) * exp(t)),
            lambda: (s**c, exp(c * log(s))),
            lambda: (s * t / s, t),
            lambda: (s + t - t, s),
            lambda: (s * (t + 1), s * t + s),
            lambda: (s * 0, number(0)),
            lambda: (absolute(s * t), absolute(s) * t),
            lambda: (floor(s + t), floor(s) + t),
            lambda: (call("min", s, t) + call("max", s, t), s + t),
            lambda: (call("Phibar", -s), 1 - call("Phibar", s)),
            lambda: (call("sin", s + turn), call("cos", s) * call("sin", turn)),
            lambda: (call("cos", c * call("atan", s)), (1 + s**2) ** -HALF),
            lambda: (call("atan", s) + call("atan", 1 / s), call("pi") / 2),
            lambda: (call("rgamma", s + c), call("rgamma", s) / s),
            lambda: (call("lambert", s * exp(s + 1)), s),
            lambda: (mean(D, z, s * t), s * mean(D, z, t)),
        )
