"""The symbols that cannot be defined from others, each with all that the kernel knows of it.

A term may be undefined, and a number may be ±∞. A symbol is defined where its arguments are, and
lie in the ranges of its `parameters`. Those without a range say here when they are defined.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from pacmargin.kernel.balls import arithmetic, binomial, functions, quadrature
from pacmargin.kernel.sorts import (
    ANY,
    CLASSIFIER,
    COSINE,
    COUNT,
    DIRECTION,
    EXAMPLE,
    INNER_SHARE,
    INTEGER,
    LEBESGUE,
    NATURAL,
    NONNEGATIVE,
    OTHER,
    POSITIVE,
    REAL,
    SEQUENCE,
    SHARE,
    TRUTH,
    UP_TO_INFINITY,
    VECTOR,
    Sort,
    function,
    law,
    pair,
)

# One of the alternatives holds. Each compares a number with 0, by >, >= or ==.
Clause = list[tuple[Any, str]]


@dataclass(frozen=True)
class Primitive:
    parameters: Mapping[str, Sort]
    value: Sort
    _: KW_ONLY
    enclose: Callable[..., Any] | None = None  # on proven numbers, inside the domain
    facts: Callable[..., list[Clause]] = lambda value, *arguments: []
    continuous: bool = False  # on all of its domain
    # The rest is for a function of one number that is smooth inside its domain.
    series: Callable[[Any], Any] | None = None  # on a Taylor series or a ball; NaN outside
    derivative: Callable[..., Any] | None = None  # of (call, x, value); call applies a primitive
    direction: int = 0  # 1 if it increases strictly, and −1 if it decreases strictly
    through: tuple[int, Fraction] | None = None  # a point on the graph of such a function


# The value of each is what its name says. A sum is undefined if it has both +∞ and −∞, and 0·∞
# is 0. A power is defined for finite numbers: a positive base, 0 with an exponent ≥ 0 (0⁰ is 1),
# or a negative base with an integer exponent. min and max take finite numbers. "and", "or",
# "implies" and "if" read from the left, and need only those arguments that they come to.
FOLDS = {"add": REAL, "mul": REAL, "min": REAL, "max": REAL, "and": TRUTH, "or": TRUTH}
RELATIONS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}
CONNECTIVES = {
    "power": Primitive({"base": REAL, "exponent": REAL}, REAL),
    "infinity": Primitive({}, UP_TO_INFINITY),
    "if": Primitive({"condition": TRUTH, "then": REAL, "otherwise": REAL}, REAL),
    "not": Primitive({"claim": TRUTH}, TRUTH),
    "implies": Primitive({"premise": TRUTH, "claim": TRUTH}, TRUTH),
    "integer": Primitive({"x": REAL}, TRUTH),
    **{name: Primitive({"left": REAL, "right": REAL}, TRUTH) for name in RELATIONS},
}

FUNCTIONS = {
    "pi": Primitive({}, POSITIVE, enclose=arb.pi, series=arb.pi),
    "exp": Primitive(  # with exp(∞) = ∞ and exp(−∞) = 0
        {"x": REAL},
        POSITIVE,
        enclose=functions.exp,
        facts=lambda value, x: [[(value, ">")]],
        continuous=True,
        series=lambda x: x.exp(),
        derivative=lambda call, x, value: value,
        direction=1,
        through=(0, Fraction(1)),
    ),
    "log": Primitive(  # with log(∞) = ∞
        {"argument": POSITIVE},
        REAL,
        enclose=functions.log,
        facts=lambda value, x: [[(x, ">")]],
        continuous=True,
        series=lambda x: x.log(),
        derivative=lambda call, x, value: x**-1,
        direction=1,
        through=(1, Fraction(0)),
    ),
    "Phibar": Primitive(  # the upper tail of the standard normal law
        {"x": REAL},
        INNER_SHARE,
        enclose=functions.Phibar,
        facts=lambda value, x: [[(value, ">")], [(1 - value, ">")]],
        continuous=True,
        series=functions.Phibar_series,
        derivative=lambda call, x, value: -call("exp", -(x**2) / 2) / call("sqrt", 2 * call("pi")),
        direction=-1,
        through=(0, Fraction(1, 2)),
    ),
    "Phibar_inv": Primitive({"p": INNER_SHARE}, REAL),
    "abs": Primitive(
        {"x": REAL},
        NONNEGATIVE,
        enclose=abs,
        facts=lambda value, x: [[(value, ">=")], [(value - x, "=="), (value + x, "==")]],
        continuous=True,
    ),
    "floor": Primitive(
        {"x": REAL},
        INTEGER,
        enclose=arithmetic.floor,
        facts=lambda value, x: [[(x - value, ">=")], [(value + 1 - x, ">")]],
    ),
    "sin": Primitive(
        {"x": REAL},
        COSINE,
        enclose=lambda x: functions.angle(x).sin(),
        continuous=True,
        series=lambda x: x.sin(),
        derivative=lambda call, x, value: call("cos", x),
    ),
    "cos": Primitive(
        {"x": REAL},
        COSINE,
        enclose=lambda x: functions.angle(x).cos(),
        continuous=True,
        series=lambda x: x.cos(),
        derivative=lambda call, x, value: -call("sin", x),
    ),
    "atan": Primitive(
        {"x": REAL},
        REAL,
        enclose=lambda x: arb(x).atan(),
        continuous=True,
        series=lambda x: x.atan(),
        derivative=lambda call, x, value: (1 + x**2) ** -1,
        direction=1,
        through=(0, Fraction(0)),
    ),
    "rgamma": Primitive(  # 1/Γ(x), which has no poles: it is 0 at 0, −1, −2, …
        {"x": REAL},
        REAL,
        enclose=functions.rgamma,
        facts=lambda value, x: [[(-x, ">="), (value, ">")]],
        continuous=True,
        series=lambda x: x.rgamma(),
    ),
    "lambert": Primitive(  # W(x/e), whose branch point is rational: the w ≥ −1 with w·e^(w+1) = x
        {"argument times e": REAL._replace(low=-1)},
        REAL._replace(low=-1),
        enclose=functions.lambert,
        facts=lambda value, x: [[(value + 1, ">=")], [(x + 1, "=="), (value + 1, ">")]],
        continuous=True,
        series=lambda x: (x / arb.const_e()).lambertw(),
        derivative=lambda call, x, value: call("exp", -value - 1) / (1 + value),
        direction=1,
        through=(0, Fraction(0)),
    ),
    # Between Bernoulli laws, with 0·ln 0 = 0. It is +∞ where p is 0 or 1 and q is not p.
    "kl": Primitive({"q": SHARE, "p": SHARE}, UP_TO_INFINITY, enclose=functions.kl),
    "kl_inv": Primitive(  # the largest p with kl(q, p) ≤ c
        {"q": SHARE, "c": NONNEGATIVE},
        SHARE,
        enclose=functions.kl_inv,
        facts=lambda value, q, c: [[(1 - value, ">=")], [(value - q, ">=")]],
        continuous=True,
    ),
    # Σ_j C(n,j)·(j/n)^j·(1 − j/n)^(n−j)
    "xi": Primitive({"n": COUNT}, REAL._replace(low=1), enclose=binomial.xi),
    # The largest p with P(Binomial(n, p) ≤ k) ≥ δ, for the count k that `binomial` makes of n·q.
    "clopper_pearson": Primitive(
        {"q": SHARE, "n": COUNT, "delta": SHARE._replace(above_low=True)},
        SHARE,
        enclose=binomial.clopper_pearson,
    ),
    "cone_loss": Primitive(  # P(y⟨w,x⟩ ≤ θ‖w‖) for w ~ N(μŵ, I), where y⟨ŵ,x⟩ is `margin`
        {"mu": NONNEGATIVE, "margin": COSINE, "theta": SHARE, "d": COUNT},
        SHARE,
        enclose=quadrature.cone_loss,
    ),
    "truncated_loss": Primitive(  # P(y⟨w,x⟩ ≤ t) for w ~ N(0, I) given ⟨w,ŵ⟩ ≥ μ
        {"mu": NONNEGATIVE, "margin": COSINE, "t": REAL}, SHARE, enclose=quadrature.truncated_loss
    ),
    "big_o": Primitive({"x": REAL}, REAL),  # x times a constant that a source does not state
}

# A function that is bound here must be defined everywhere, or for a mean on the law's support.
BINDERS = {
    "forall": Primitive({"claim": function(ANY, TRUTH)}, TRUTH),
    # The term is defined from some point on, and tends to the value. It need not be defined before.
    "tends": Primitive({"term": function(ANY, REAL), "value": REAL}, TRUTH),
    # Over the integers from `first` to `last`, where alone the term must be defined and finite.
    "sum": Primitive({"first": INTEGER, "last": INTEGER, "term": function(INTEGER, REAL)}, REAL),
    # Independent coordinates 1, …, size, each with a law of its own.
    "coordinates": Primitive({"size": COUNT, "law": function(COUNT, law(REAL))}, law(SEQUENCE)),
    # Each is defined if the negative part is integrable, and so is never −∞.
    "mean": Primitive({"law": law(ANY), "body": function(ANY, REAL)}, REAL),
    "integral": Primitive({"range": LEBESGUE, "body": function(REAL, REAL)}, REAL),
}

MEASURES = {
    "above": Primitive({"start": REAL}, LEBESGUE),
    "normal": Primitive({"mean": REAL, "scale": POSITIVE}, law(REAL)),
    "samples": Primitive({"law": law(ANY), "size": COUNT}, law(law(ANY))),  # of independent draws
    "divergence": Primitive({"Q": law(ANY), "P": law(ANY)}, UP_TO_INFINITY),  # KL(Q‖P)
    # dQ/dP at a point. If Q has no density, it is that of the part of Q which has one.
    "density": Primitive({"Q": law(ANY), "P": law(ANY), "at": ANY}, NONNEGATIVE),
    "mass": Primitive({"law": law(ANY), "at": ANY}, SHARE),
    "size": Primitive({"sample": law(ANY)}, NATURAL),  # it is 0 for a law that is no sample
    # Always a sample of m members: the first m. One that is too short starts again, and a law
    # that is no sample gives some point m times.
    "head": Primitive({"sample": law(ANY), "m": COUNT}, law(ANY)),
    # The members after the first m. If there are none, it is the law itself.
    "tail": Primitive({"sample": law(ANY), "m": COUNT}, law(ANY)),
    # The first m members, as `head` has them, and then one more.
    "appended": Primitive({"sample": law(ANY), "m": NATURAL, "last": ANY}, law(ANY)),
    # Each draw is paired with the next member of the sample, which starts again when it runs
    # out. If one of the two is no sample, it is their product.
    "dealt": Primitive({"draws": law(ANY), "sample": law(OTHER)}, law(pair(ANY, OTHER))),
    "product": Primitive({"left": law(ANY), "right": law(OTHER)}, law(pair(ANY, OTHER))),
    "first": Primitive({"pair": pair(ANY, OTHER)}, ANY),
    "second": Primitive({"pair": pair(ANY, OTHER)}, OTHER),
    # P(Binomial(n, p) ≤ n·share)
    "binomial_cdf": Primitive({"share": REAL, "n": COUNT, "p": SHARE}, SHARE),
}

GEOMETRY = {
    "dimension": Primitive({"d": REAL}, TRUTH),  # that the space has this many dimensions
    "margin": Primitive({"w_hat": DIRECTION, "z": EXAMPLE}, COSINE),  # y⟨ŵ,x⟩
    "score": Primitive({"w": CLASSIFIER, "z": EXAMPLE}, REAL),  # y⟨w,x⟩
    "alignment": Primitive({"w": CLASSIFIER, "w_hat": DIRECTION}, REAL),  # ⟨w,ŵ⟩
    "norm": Primitive({"w": CLASSIFIER}, NONNEGATIVE),  # it has axioms only in finite dimension
    "offset": Primitive({"w": CLASSIFIER}, REAL),
    "origin": Primitive({}, VECTOR),
    "along": Primitive({"length": REAL, "w_hat": DIRECTION}, VECTOR),
    "gaussian": Primitive({"mean": VECTOR, "scale": POSITIVE}, law(CLASSIFIER)),  # with offset 0
    # N(mean, scale²·I), with an independent offset from N(centre, spread²)
    "lifted": Primitive(
        {"mean": VECTOR, "scale": POSITIVE, "centre": REAL, "spread": POSITIVE}, law(CLASSIFIER)
    ),
    # N(0, I) given ⟨w,ŵ⟩ > μ
    "truncated": Primitive({"mu": REAL, "w_hat": DIRECTION}, law(CLASSIFIER)),
}

# Only a claim about real numbers has these, and `forms` says what they mean.
_BODY, _RANGE = {"body": function(REAL, REAL)}, {"range": function(REAL, TRUTH)}
FORMS = {
    **dict.fromkeys(("inf", "sup", "minimum", "maximum"), Primitive(_BODY | _RANGE, REAL)),
    "limit": Primitive({**_BODY, **_RANGE, "end": REAL}, REAL),
    "eventually": Primitive({"claim": function(REAL, TRUTH), **_RANGE, "end": REAL}, TRUTH),
    "integrate": Primitive({**_BODY, "first": REAL, "last": REAL}, REAL),
}

PRIMITIVES = {**CONNECTIVES, **FUNCTIONS, **BINDERS, **MEASURES, **GEOMETRY, **FORMS}
