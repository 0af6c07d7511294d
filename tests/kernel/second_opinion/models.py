"""A model gives each variable a value, and so each term a value, `Undefined` or `CannotTell`.

It has three examples, classifiers and directions, over which `forall` is exact. Over any other
sort, `forall` tries a few probes, which can only falsify it.
"""

from fractions import Fraction
from functools import cached_property, lru_cache
from operator import eq, ge, gt, le, lt, ne
from random import Random

from . import laws, reals
from .laws import Classifier, Example, Finite
from .reals import HALF, INF, CannotTell, Undefined, add, mul, signs, within

RELATIONS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
_EXACTLY = dict(zip(RELATIONS, (lt, le, eq, ne, ge, gt), strict=True))
FUNCTIONS = reals.FUNCTIONS | laws.FUNCTIONS
NUMBERS = (-2, -1, -HALF, 0, Fraction(1, 4), HALF, 1, Fraction(3, 2), 2, 3)
_UNITS = [(1, 0, 0, 1), (0, 1, 0, 1), (-1, 0, 0, 1), (3, 4, 0, 5), (-4, 0, 3, 5), (1, -2, 2, 3)]
_FAR = (10**8, 10**15 + 1, 10**22)
_POINTS = ("example", "classifier", "direction")


@lru_cache(maxsize=100_000)
def free(term):
    if term.op == "variable":
        return frozenset([term])
    inside = frozenset().union(*map(free, term.args))
    return inside.difference(term.args[:-1]) if term.op == "lambda" else inside


@lru_cache
def numbers_in(sort, numbers):
    def fits(x):
        try:
            return within(x, sort) is x
        except Undefined:
            return False

    return [x for x in (*numbers, *[4] * sort.whole, INF) if fits(x)]


class World:
    """The points, and a value for every variable and function, all drawn from one seed.

    If `trusting`, what holds at all probes or to many digits counts as true.
    """

    def __init__(self, seed, trusting=False, numbers=NUMBERS):
        self.seed, self.trusting, self.numbers = seed, trusting, numbers
        self._probes = {}
        self.doubts = 0  # grows whenever a result is right only if its term is defined

    @cached_property
    def points(self):
        rng = Random(self.seed)

        def units():
            return [tuple(Fraction(c, u[3]) for c in u[:3]) for u in rng.sample(_UNITS, 3)]

        return {
            "direction": units(),
            "example": [Example(x, rng.choice([-1, 1])) for x in units()],
            "classifier": [
                Classifier(tuple(c * length for c in w), rng.choice(NUMBERS))
                for w, length in zip(units(), rng.sample([0, HALF, 1, 2, 3], 3), strict=True)
            ],
        }

    def probes(self, sort):
        if (found := self._probes.get(sort)) is None:
            if sort.name == "real":
                found = numbers_in(sort, self.numbers)
            elif sort.name in _POINTS:
                found = self.points[sort.name]
            else:
                found = [self.draw(sort, f"probe {i}") for i in range(3)]
            self._probes[sort] = found
        return found

    def draw(self, sort, key):
        rng = Random(f"{self.seed} {key}")
        if sort.name == "function":
            return self._function(sort, key, rng)
        if sort.name == "real" or sort.name in _POINTS:
            return rng.choice(self.probes(sort))
        return self._compound(sort, rng)

    def _compound(self, sort, rng):
        if sort.name == "pair":
            return tuple(rng.choice(self.probes(part)) for part in sort.parts)
        if sort.name == "sequence":
            return tuple(rng.choices(NUMBERS, k=rng.randint(1, 3)))
        # Laws share their few points, or a divergence would seldom be finite.
        shared = Random(self.seed).sample(self.probes(sort.parts[0]), 3)
        if rng.random() < 0.15:
            return laws.sample(tuple(rng.choices(shared, k=rng.randint(1, 3))))
        points = rng.sample(shared, rng.choice([1, 2, 2, 3, 3, 3]))
        weights = [rng.choice([1, 1, 2, 5]) for _ in points]
        return Finite((x, Fraction(k, sum(weights))) for x, k in zip(points, weights, strict=True))

    def _function(self, sort, key, rng):
        """A table, or at times a convex function of numbers."""
        (*inputs, value), table = sort.parts, {}
        is_numeric = all(part.name == "real" for part in sort.parts)
        if is_numeric and value.extended and rng.random() < 0.3:
            shift, *slopes = rng.choices(NUMBERS, k=1 + len(inputs))
            return lambda *point: reals.power(add(shift, *map(mul, slopes, point)), 2)

        def lookup(*arguments):
            if (cell := tuple(map(_cell, arguments))) not in table:
                table[cell] = self.draw(value, f"{key} {cell}")
            return table[cell]

        return lookup


def _cell(x):
    """A function of a number is a step function, with values of its own at the multiples of ½."""
    if type(x) not in (*reals.EXACT, reals.iv.mpf):
        return x
    return reals.is_integer(mul(2, x)), reals.floor(mul(2, x))


class Model:
    """A world, in which a binder may have given one variable another value than `outer` does."""

    def __init__(self, world, outer=None, bound=None, value=None):
        self.world, self.outer, self.bound = world, outer, bound
        self.known = {} if outer is None else {bound: (value, False)}
        self.inner = {}

    def binding(self, bound, value):
        key = bound, id(value)  # quicker than its hash; the new model keeps the value alive
        if (model := self.inner.get(key)) is None:
            model = self.inner[key] = Model(self.world, self, bound, value)
        return model

    def value(self, term):
        world = self.world
        if (known := self.known.get(term)) is None:
            if self.outer and self.bound not in free(term):
                return self.outer.value(term)
            before = world.doubts
            try:
                found = self._value(term)
            except (Undefined, CannotTell) as error:
                found = type(error)
            known = self.known[term] = found, world.doubts > before
        found, doubtful = known
        world.doubts += doubtful
        if found is Undefined or found is CannotTell:
            raise found
        return found

    def outcome(self, formula):
        """True if it is defined and true, False if it is not, and None if the model cannot tell."""
        before = self.world.doubts
        try:
            return self.value(formula) and (self.world.doubts == before or None)
        except Undefined:
            return False
        except CannotTell:
            return None

    def _value(self, term):
        op, args = term.op, term.args
        if op in FUNCTIONS:
            return FUNCTIONS[op](*self._values(args))
        if op in RELATIONS:
            return self._compare(op, *self._values(args))
        if op not in FORMS:
            raise CannotTell
        return FORMS[op](self, term, *args)

    def _values(self, terms):
        """One undefined part settles the matter, even if another is beyond the model."""
        try:
            return [self.value(term) for term in terms]
        except CannotTell:
            for term in terms:
                self._attempt(term)
            raise

    def _attempt(self, term):
        try:
            return self.value(term)
        except CannotTell:
            self.world.doubts += 1
            return None

    def _perhaps(self, term):
        """The value of a part that may not be needed."""
        try:
            return self.value(term)
        except Undefined:
            raise CannotTell from None

    def _compare(self, op, a, b):
        if type(a) is not reals.iv.mpf and type(b) is not reals.iv.mpf:
            return _EXACTLY[op](a, b)
        found = signs(a, b)
        if len(found) > 1 and self.world.trusting and _distance(a, b) < 1e-2:
            found = {0}
        if found <= RELATIONS[op] or found.isdisjoint(RELATIONS[op]):
            return found <= RELATIONS[op]
        raise CannotTell

    def _number(self, term):
        return term.label.numerator if term.label.denominator == 1 else term.label

    def _variable(self, term):
        return self.world.draw(term.label[1], term.label[0])

    def _lambda(self, _, *parts):
        def at(*values):
            model = self
            for bound, value in zip(parts[:-1], values, strict=True):
                model = model.binding(bound, value)
            return model.value(parts[-1])

        return at

    def _apply(self, _, head, *arguments):
        sorts = (
            head.label[1].parts if head.op == "variable" else [x.label[1] for x in head.args[:-1]]
        )
        return self.value(head)(*map(within, self._values(arguments), sorts))

    def _connective(self, term, *parts):
        """From the left, until a part decides."""
        unsure = False
        for i, part in enumerate(parts):
            decisive = term.op == "or" or (term.op == "implies" and i == 1)
            try:
                found = self._attempt(part)
            except Undefined:
                # It is undefined, or an earlier part made it false: in neither case true.
                if unsure and term.op == "and":
                    return False
                raise CannotTell if unsure else Undefined from None
            if found is decisive:
                return term.op != "and"
            unsure |= found is None
        if unsure:
            raise CannotTell
        return term.op == "and"

    def _if(self, _, condition, then, otherwise):
        if (found := self._attempt(condition)) is None:
            return reals.hull(self._perhaps(then), self._perhaps(otherwise))
        return self.value(then if found else otherwise)

    def _forall(self, _, function):
        bound, body = function.args
        sort = bound.label[1]
        found = [self.binding(bound, x)._attempt(body) for x in self.world.probes(sort)]
        if not (sort.name in _POINTS or self.world.trusting or bound not in free(body)):
            self.world.doubts += 1
            found.append(None)
        if None in found and False not in found:
            raise CannotTell
        return False not in found

    def _mean(self, _, measure, function):
        law, body = self.value(measure), self.value(function)
        if type(law) is not Finite:
            self.world.doubts += not self.world.trusting
            if type(law) is laws.Normal:
                body(0)
        return law.mean(body)

    def _sum(self, _, first, last, function):
        low, high = (within(x, function.args[0].label[1]) for x in self._values([first, last]))
        if high - low > 30:
            raise CannotTell
        body = self.value(function)
        return add(*(reals.finite(body(k)) for k in range(int(low), int(high) + 1)))

    def _tends(self, _, function, limit):
        """By three far points. It is false if the term has settled elsewhere, or runs away."""
        body, limit = self.value(function), reals.finite(self.value(limit))
        self.world.doubts += not self.world.trusting
        try:
            far = [body(x) for x in _FAR]
        except Undefined:
            return False
        if all(type(x) is float for x in far):
            return False
        gaps = [reals.ends(abs(reals.minus(x, limit))) for x in far if type(x) is not float]
        if len(gaps) == 3 and gaps[2][0] > 1e-3 and gaps[2][0] >= 0.999 * gaps[1][1]:
            return False
        if self.world.trusting and len(gaps) == 3 and gaps[2][1] < 1e-3:
            return True
        raise CannotTell


def _distance(a, b):
    return max(map(abs, reals.ends(reals.minus(a, b))))


FORMS = {
    "number": Model._number,
    "variable": Model._variable,
    "lambda": Model._lambda,
    **dict.fromkeys(["apply", "defined"], Model._apply),
    **dict.fromkeys(["and", "or", "implies"], Model._connective),
    "not": lambda model, _, claim: not model.value(claim),
    "if": Model._if,
    "forall": Model._forall,
    **dict.fromkeys(["mean", "integral"], Model._mean),
    "sum": Model._sum,
    "tends": Model._tends,
    "dimension": lambda model, _, d: reals.sign(reals.finite(model.value(d)), 3) == 0,
}
SYMBOLS = {*FUNCTIONS, *RELATIONS, *FORMS}


def models(seed, count, *options):
    return [Model(World(f"{seed}/{i}", *options)) for i in range(count)]


def judge(hypotheses, conclusion, model):
    """The conclusion's outcome, or "vacuous" unless all the hypotheses certainly hold."""
    if all(model.outcome(hypothesis) for hypothesis in hypotheses):
        return model.outcome(conclusion)
    return "vacuous"
