"""Whether a term rises or falls with a variable, where its form shows that.

A bound may be proven from lowered margins and rounded means only if that cannot lower it. Each
rule compares two points at which the term is defined, so none needs to know its domain.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from pacmargin.kernel.balls.evaluation import compiled
from pacmargin.kernel.balls.numbers import Imprecise, Number, Undefined, sign
from pacmargin.kernel.balls.precision import working_precision
from pacmargin.kernel.logic.forms import extent
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import NONNEGATIVE, REAL
from pacmargin.kernel.terms import Term, call, unfolded, variable
from pacmargin.numerics.proven.refinement import NumberPoint, numbers_at
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import rewritten
from pacmargin.theory.reading.record import Reading

Trend = int | None  # 1 if it never falls, −1 if it never rises, 0 if it is constant

_SIZE = variable("size", NONNEGATIVE)

# The trend in each argument. A condition counts as 1 where it holds, and else as 0.
_TRENDS: dict[str, tuple[Trend, ...]] = {
    **{name: (one.direction,) for name, one in FUNCTIONS.items() if one.direction},
    **dict.fromkeys(("<", "<=", "implies"), (-1, 1)),
    **dict.fromkeys((">", ">="), (1, -1)),
    "not": (-1,),
    "floor": (1,),
    "kl_inv": (1, 1),
    "clopper_pearson": (1, None, -1),
    "cone_loss": (None, -1, 1, None),
}


def trend(term: Term, name: str, point: NumberPoint, nonnegative: Collection[str] = ()) -> Trend:
    """The variables that `point` lacks may have any values, but those named are not negative."""
    with working_precision(256):
        return _Analysis(name, numbers_at(point), nonnegative).trend(term)


def trends_in_means(bound: Reading, point: NumberPoint) -> dict[str, Trend]:
    """A mean that a hypothesis mentions has none: moving it could make the hypothesis true."""
    nonnegative = [x for x in bound.losses if bound.limits(x)[0] >= 0]
    return {
        mean: None
        if any(mean in names_in(x) for x in bound.hypotheses)
        else trend(bound.formula, mean, point, nonnegative)
        for mean in bound.losses
    }


def falls_with_margins(bound: Reading, point: NumberPoint) -> bool:
    """Whether it is shown that lowering a margin cannot lower the bound."""
    return all(
        _times(side, trend(bound.losses[mean], "margin", point)) in (-1, 0)
        for mean, side in trends_in_means(bound, point).items()
    )


def _times(a: Trend, b: Trend) -> Trend:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def _agreed(trends: Iterable[Trend]) -> Trend:
    found = set(trends) - {0}
    return None if len(found) > 1 else next(iter(found), 0)


@dataclass(frozen=True)
class _Analysis:
    name: str
    constants: Mapping[str, Number]
    nonnegative: Collection[str]

    def trend(self, term: Term) -> Trend:
        if all(x.name != self.name for x in term.free):
            return 0
        parts = term.args
        match term.op:
            case "variable":
                return 1
            case "defined":
                return self.trend(unfolded(term))
            case "add" | "min" | "max" | "and" | "or":
                return _agreed(map(self.trend, parts))
            case "mul":
                return _agreed(
                    _times(self.trend(x), self.sign(call("mul", 1, *parts[:i], *parts[i + 1 :])))
                    for i, x in enumerate(parts)
                )
            case "power" if self._is_constant(parts[1]) and self._is_power_of_size(term):
                return _times(self.trend(parts[0]), self.sign(parts[1]))
            case "if" if self._is_constant(step := parts[1] - parts[2]):
                return _times(self.trend(parts[0]), self.sign(step))
        if term.op not in _TRENDS:
            return None
        return _agreed(map(_times, _TRENDS[term.op], map(self.trend, parts)))

    def sign(self, term: Term) -> Trend:
        """1 if it is never negative, −1 if it is never positive, 0 if it is zero."""
        sort = extent(rewritten(term, self._by_its_sign))
        return _agreed([int(sort.high > 0), -int(sort.low < 0)])

    def _by_its_sign(self, part: Term) -> Term | None:
        """What stands for a part whose range is not in its form."""
        if part.op == "lambda" or part.sort != REAL:
            return part
        if not self._is_constant(part):
            return _SIZE if part.op == "variable" and part.name in self.nonnegative else None
        try:
            side = sign(compiled(part)(self.constants))
        except (Undefined, Imprecise):
            side = None
        return variable("any") if side is None else side * _SIZE

    def _is_constant(self, term: Term) -> bool:
        return all(x.name in self.constants and x.name != self.name for x in term.free)

    def _is_power_of_size(self, power: Term) -> bool:
        """Whether the base is not negative. That of a root cannot be."""
        base, exponent = power.args
        is_root = exponent.op == "number" and exponent.label.denominator > 1
        return is_root or self.sign(base) in (0, 1)
