"""Finite classes of classifiers under a uniform prior, and the worst posteriors on them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from pacmargin.runtime.errors import InputError
from pacmargin.simulate.checks import Array, named, whole, within
from pacmargin.simulate.exact import as_counts, complement, meant

WHOLE, HEAD, TAIL = "whole", "head", "tail"  # the parts of a sample
MAX_COUNTS = 3_000_000  # that the best coin's count of errors may take
MAX_SPLIT = 10**9 - 1  # NumPy's limit for a hypergeometric draw

_GROUPS = 8
_COLDNESS = np.geomspace(0.1, 10, 5)  # of a Gibbs posterior, in units of √n


@dataclass(frozen=True, eq=False)
class Weights:
    """Laws on finitely many points, in proportion to `sizes`: by point, trial and choice."""

    sizes: Any
    log_listed: float = 0  # of the first point's part of its share; unlisted points have the rest
    exact: tuple[Fraction, ...] = ()  # the shares, where `sizes` are only their roundings

    @cached_property
    def shares(self) -> Array:
        return np.asarray(self.sizes / self.sizes.sum(axis=0))

    @cached_property
    def logs(self) -> Array:
        logs = np.asarray(np.log(self.sizes) - np.log(self.sizes.sum(axis=0)))
        logs[0] += self.log_listed
        return logs


@dataclass(frozen=True)
class Scene:
    """Trials: all that a claim's abstract terms can stand for."""

    losses: Array  # by classifier and kind of example
    chances: Weights  # of each kind
    parts: Mapping[str, Weights]  # the kinds in each part of the sample
    prior: Weights
    posteriors: Weights  # one for each choice
    learned: Callable[[str], Weights]  # a law that depends on that part of the sample alone


def _coin(chance: float) -> Weights:
    """The law on two points that gives the first this chance."""
    sizes, first = np.array([chance, complement(chance)]), meant(chance)
    return Weights(sizes[:, None, None], exact=(first, 1 - first))


def _kinds(chances: Array, counts: Any) -> tuple[Weights, dict[str, Weights]]:
    head, tail = counts.transpose(1, 2, 0)[..., None]
    parts = {WHOLE: Weights(head + tail), HEAD: Weights(head), TAIL: Weights(tail)}
    if chances.size == 2:
        return _coin(chances.item(0)), parts
    return Weights(as_counts(chances)[:, None, None]), parts


@dataclass(frozen=True)
class CoinClass:
    """Classifiers whose losses are independent coins. Only the best on one `part` is listed.

    They have the `weight` of each law, and a classifier that never errs has the rest.
    """

    log_count: float
    bias: float
    part: str
    weight: float = 1
    takes_most: bool = False  # errors, in place of the fewest

    @property
    def shape(self) -> tuple[int, int, int]:
        """The classifiers that are listed, the kinds of example, and the posteriors."""
        return 1 if self.weight == 1 else 2, 2, 1

    @property
    def log_listed(self) -> float:
        """The logarithm of the share of all classifiers that are listed."""
        return -self.log_count

    @property
    def extent(self) -> tuple[float, float]:
        """The least loss and the largest."""
        return 0, 1

    def draw(self, n: int, head: int, trials: int, rng: np.random.Generator) -> Any:
        """Counts of examples by trial, part (head or tail) and kind. The head may be empty."""
        sizes = {WHOLE: n, HEAD: head, TAIL: n - head}
        if not head and self.part != WHOLE:
            raise InputError(f"best-on-{self.part} needs a statement that splits the sample")
        if self.takes_most:
            least = n - replace(self, bias=1 - self.bias).least_errors(n, trials, rng)
        else:
            least = self.least_errors(sizes[self.part], trials, rng)
        if self.part != WHOLE:
            others = rng.binomial(n - sizes[self.part], self.bias, trials)
            first, rest = (least, others) if self.part == HEAD else (others, least)
        elif head:
            whole("n, with coins and a split sample,", n, 2, MAX_SPLIT)
            first = rng.hypergeometric(least, n - least, head)
            rest = least - first
        else:
            first, rest = np.zeros_like(least), least
        return np.stack([first, head - first, rest, n - head - rest], axis=1).reshape(-1, 2, 2)

    def scene(self, counts: Any) -> Scene:
        best = Weights(np.ones((1, 1, 1))) if self.weight == 1 else _coin(self.weight)
        prior = replace(best, log_listed=self.log_listed)
        return Scene(
            np.array([[1.0, 0.0], [0.0, 0.0]])[: len(best.sizes)],
            *_kinds(np.array([self.bias, 1 - self.bias]), counts),
            prior,
            best,
            lambda part: best if part in (self.part, WHOLE) else prior,
        )

    def path(self, times: Any, trials: int, rng: np.random.Generator) -> Any:
        """Counts of the examples so far, by trial, time and kind. The last time is n."""
        # Given all its errors, a coin makes them in a random order.
        n = whole("n, with coins and a split sample,", times[-1], 1, MAX_SPLIT)
        errors = [self.draw(n, 0, trials, rng)[:, 1, 0]]
        for later, time in pairwise(times[::-1]):
            errors.append(rng.hypergeometric(errors[-1], later - errors[-1], time))
        so_far = np.transpose(errors[::-1])
        return np.stack([so_far, times - so_far], axis=2)

    def least_errors(self, n: int, trials: int, rng: np.random.Generator) -> Any:
        """The least of M binomials exceeds k with probability (1 − F(k))^M = exp(−M·hazard)."""
        first, log_hazards = _log_hazards(n, self.bias, self.log_count)
        levels = np.log(rng.exponential(size=trials)) - self.log_count
        return first + log_hazards.searchsorted(levels)


@lru_cache(maxsize=8)
def _log_hazards(n: int, bias: float, log_count: float) -> tuple[int, Array]:
    """A first count k, and from there on ln(−ln(1 − F(k))) for the binomial law F."""
    # By Chernoff's bounds, the least count is outside these with probability below e^(−60).
    mean = n * bias
    first = max(0, int(mean - math.sqrt(2 * mean * (log_count + 60))))
    last = min(n, int(mean + math.sqrt(120 * mean)) + 120)
    if last - first > MAX_COUNTS:
        raise InputError(f"n·bias·log_count is too large: the errors span over {MAX_COUNTS:,}")
    counts = np.arange(first, last)
    logs = np.append(0, np.cumsum(np.log((n - counts) / (counts + 1) * (bias / (1 - bias)))))
    logs -= logs.max()
    logs -= math.log(np.exp(logs).sum())
    log_below = np.logaddexp.accumulate(logs)
    above = np.append(np.cumsum(np.exp(logs[:0:-1]))[::-1], 0)
    with np.errstate(all="ignore"):
        hazards = np.where(above < 0.5, -np.log(above), -np.log1p(-np.exp(log_below)))
        return first, np.where(log_below < -40, log_below, np.log(hazards))


@dataclass(frozen=True, eq=False)
class LossTable:
    """Classifiers that are all listed. Its methods mean what those of a `CoinClass` do."""

    losses: Array
    chances: Array
    learner: Callable[[Array, int], Array]

    log_listed = 0

    @property
    def extent(self) -> tuple[float, float]:
        return self.losses.min(), self.losses.max()

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        classifiers, kinds = self.losses.shape
        return classifiers, kinds, self.learner(np.zeros((classifiers, 1, 1)), 1).shape[2]

    def draw(self, n: int, head: int, trials: int, rng: np.random.Generator) -> Any:
        return rng.multinomial([head, n - head], self.chances, size=(trials, 2))

    def path(self, times: Any, trials: int, rng: np.random.Generator) -> Any:
        steps = np.diff(times, prepend=0)
        return rng.multinomial(steps, self.chances, size=(trials, steps.size)).cumsum(axis=1)

    def scene(self, counts: Any) -> Scene:
        (chances, parts), sizes = _kinds(self.chances, counts), counts.sum(axis=(1, 2))
        totals = {part: np.tensordot(self.losses, x.sizes, 1) for part, x in parts.items()}
        return Scene(
            self.losses,
            chances,
            parts,
            Weights(np.ones((len(self.losses), 1, 1))),
            Weights(self.learner(totals[WHOLE] / sizes[:, None], int(sizes.max()))),
            lambda part: Weights(_tilted(totals[part], np.ones(1))),
        )


FiniteClass = CoinClass | LossTable


def _tilted(risks: Array, coldness: Array) -> Array:
    exponents = -risks * coldness
    return np.asarray(np.exp(exponents - exponents.max(axis=0)))


def _committees(risks: Array, sizes: Any) -> Array:
    ranks = risks.argsort(axis=0, kind="stable").argsort(axis=0)
    return np.asarray(ranks < sizes, np.float64)


def _best(risks: Array, n: int) -> Array:
    return _committees(risks, [1])


def _gibbs(risks: Array, n: int) -> Array:
    """The slightest tilt towards the worse classifiers breaks the ties of a vote."""
    return _tilted(risks, np.concatenate([[-1e-4, 0, 1], _COLDNESS * math.sqrt(n), [n]]))


def _vote(risks: Array, n: int) -> Array:
    """Sizes that are powers of 2, so that a tie is exact in floating point."""
    return _committees(risks, 2 ** np.arange(1, len(risks).bit_length()))


def _worst(risks: Array, n: int) -> Array:
    return np.concatenate([learner(risks, n) for learner in (_best, _gibbs, _vote)], axis=2)


_ON_TABLES = {"best": _best, "gibbs": _gibbs, "vote": _vote, "worst": _worst}
_ON_COINS = {
    "best": WHOLE,
    "worst": WHOLE,
    "most-errors": WHOLE,
    "best-on-head": HEAD,
    "best-on-tail": TAIL,
}


def _chosen(learner: Any, known: Mapping[str, Any]) -> Any:
    if not isinstance(learner, str) or learner not in known:
        raise InputError(f"on this class of classifiers, learner must be {', '.join(known)}")
    return known[learner]


def _coins(
    learner: Any, rng: Any, *, log_count: float = 400, bias: float = 0.5, weight: float = 1
) -> CoinClass:
    log_count = within("log_count", log_count, 0, 1e6)
    if log_count < 30:  # a class has a whole number of members
        log_count = math.log(round(math.exp(log_count)))
    bias, weight = within("bias", bias, 1e-12, 1 - 1e-12), within("weight", weight, 1e-6, 1)
    return CoinClass(log_count, bias, _chosen(learner, _ON_COINS), weight, learner == "most-errors")


def _experts(
    learner: Any,
    rng: np.random.Generator,
    *,
    count: float = 16,
    kinds: float = 32,
    levels: float = 2,
    bias: float = 0.5,
) -> LossTable:
    shape = whole("count", count, 2, 10_000), whole("kinds", kinds, 1, 1000)
    steps = whole("levels", levels, 2, 1000) - 1
    losses = rng.binomial(steps, within("bias", bias, 0, 1), shape) / steps
    return LossTable(losses, np.full(shape[1], 1 / shape[1]), _chosen(learner, _ON_TABLES))


def _opposites(learner: Any, rng: Any, *, share: float = 0.5) -> LossTable:
    chances = np.array([within("share", share, 0, 1), 1 - share])
    return LossTable(np.array([[0.0, 0.0], [1.0, 0.0]]), chances, _chosen(learner, _ON_TABLES))


def _normal(
    learner: Any, rng: np.random.Generator, *, count: float = 8, mean: float = 0, scale: float = 1
) -> LossTable:
    """Each loss is a sum of 16 random signs, which has the tails of a normal law or lighter."""
    chances = np.array([math.comb(16, 8 + k) * (2 if k else 1) for k in range(9)]) / 2**16
    sizes = np.arange(9) * within("scale", scale, 1e-3, 1e3) / 2
    losses = within("mean", mean, -1e3, 1e3) + np.kron(2 * _halves(count, rng) - 1, sizes)
    return LossTable(losses, np.tile(chances, _GROUPS) / _GROUPS, _chosen(learner, _ON_TABLES))


def _heavy(
    learner: Any, rng: np.random.Generator, *, count: float = 8, exponent: float = 1.5
) -> LossTable:
    """Each loss reaches t with the chance t^−exponent/2, at 20 values of t, and is otherwise 0."""
    chances = 0.5 ** np.minimum(np.arange(1, 21), 19)
    sizes = 2 ** (np.arange(20) / within("exponent", exponent, 1, 10))
    losses = np.kron(_halves(count, rng), sizes).astype(np.float64)
    return LossTable(losses, np.tile(chances, _GROUPS) / _GROUPS, _chosen(learner, _ON_TABLES))


def _halves(count: float, rng: np.random.Generator) -> Array:
    """For each classifier, 1 on a random half of some groups of examples, and 0 on the others."""
    return rng.permuted(np.tile([0.0, 1.0], (whole("count", count, 2, 1000), _GROUPS // 2)), axis=1)


CLASSES: dict[str, Callable[..., FiniteClass]] = {
    "coins": _coins,
    "experts": _experts,
    "opposites": _opposites,
    "normal": _normal,
    "heavy": _heavy,
}


def names_a_class(distribution: Any, learner: Any = None) -> bool:
    """Whether either is one of this module's."""
    pairs = (distribution, CLASSES), (learner, _ON_TABLES | _ON_COINS)
    return any(isinstance(x, str) and x.partition(":")[0] in known for x, known in pairs)


def usual_class(learner: Any) -> str:
    return "coins" if isinstance(learner, str) and learner in _ON_COINS else "experts"


def finite_class(distribution: Any, learner: Any, rng: np.random.Generator) -> FiniteClass:
    if not names_a_class(distribution):
        raise InputError(f"the learner {learner} needs the distribution {', '.join(CLASSES)}")
    make, options = named("distribution", distribution, CLASSES)
    return make(learner, rng, **options)
