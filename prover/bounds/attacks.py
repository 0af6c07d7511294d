"""How close the kernel's scenarios come to breaking a claim, in floats and for many at once.

A candidate gives a value to each real variable, and to the knobs of its scenario. In each
scenario every mean is affine in a share of errors: the sample's, or the true one, its `bias`.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special

from pacmargin.kernel import claims
from pacmargin.kernel.claims import FINITE_DIMENSION, Claim, D, S, w_hat
from pacmargin.kernel.coins import Span, gibbs_risk
from pacmargin.kernel.sorts import CLASSIFIER, REAL, Sort, law
from pacmargin.kernel.terms import Term, call, operands, substitute, variable
from pacmargin.numerics.floats.arrays import array_function
from pacmargin.numerics.floats.bernoulli import kl
from pacmargin.numerics.proven.rounding import decimal_down, decimal_up
from pacmargin.syntax.variables import names_in
from pacmargin.theory import counterexamples
from pacmargin.theory.ranges import range_within
from pacmargin.theory.reading.losses import MARGIN, loss_of
from pacmargin.theory.reading.parts import (
    is_plain,
    outermost,
    range_conditions,
    rewritten,
    whole_number,
)
from pacmargin.theory.reading.record import named

USUAL_DELTA = 0.05

Points = dict[str, Any]  # arrays of one length, by name

# No variable of a claim has a space in its name.
BITS, WEIGHT, ATOMS, COUNT, UPPER = " bits", " weight", " atoms", " count", " upper"
SEEN, BIAS, ALLOWED = " seen", " bias", " allowed"
LOG_CHANCE, LOG_RATIO, SCORE = " chance", " ratio", " score"
RIGHT, WRONG = " right", " wrong"  # the two margins
COINS, NOISY = "coins", "noisy label"
FITTED = UNSEEN, FLIPS, MEMORISED = "unseen atoms", "coin-flip atoms", "seen atoms"


class Target:
    """A claim as plain formulas in a candidate's numbers. `kinds` are the scenarios that apply."""

    def __init__(self, claim: Claim) -> None:
        assert claim.failure is not None
        stated = call("and", *(x for x in claim.hypotheses if x is not FINITE_DIMENSION))
        parts = {*outermost(stated), *outermost(claim.conclusion)}
        is_margin = w_hat in claim.variables
        forms = {x: _on_atoms(x) if is_margin else _on_coins(x, claim) for x in parts}
        hypotheses, conclusion, self.failure = (
            named(rewritten(x, forms.get), {}) for x in (stated, claim.conclusion, claim.failure)
        )
        self.hypotheses, self.conclusion = hypotheses, conclusion
        self.fails = call("and", hypotheses, ~conclusion)
        sorts = {
            x.name: x.label[1]
            for x in sorted({*claim.variables, claims.n}, key=repr)
            if x.sort == REAL
        }
        self.ranges = {name: _range(name, sort, hypotheses) for name, sort in sorts.items()}
        chances = sorted(x for x in names_in(self.failure) & sorts.keys() if not self.ranges[x][2])
        self.delta = "delta" if "delta" in chances else next(iter(chances), "")
        low, high, _ = self.ranges.get(self.delta, (0, 1, False))
        self.usual_delta = (
            USUAL_DELTA if low < USUAL_DELTA < high else (max(low, 0) + min(high, 1)) / 2
        )
        self.selects = all(risk[1] in claim.uniform for risk in map(gibbs_risk, parts) if risk)
        kinds = (NOISY, *(FITTED if w_hat in claim.uniform else ())) if is_margin else (COINS,)
        self.kinds = kinds if is_plain(self.fails) and is_plain(self.failure) else ()

    @np.errstate(all="ignore")
    def judged(self, kind: str, at: Points) -> Points:
        """With the bias at which the claim begins to fail, the chance of that, and a score.

        The score is positive where the claim fails too often. It is on one scale for large and
        small classes, so that a search can climb it.
        """
        n, allowed = at["n"], array_function(self.failure)(**at) + np.zeros_like(at["n"])
        size = 1 / np.sqrt(n if kind == MEMORISED else at[ATOMS])
        at = at | {RIGHT: size, WRONG: 0 * size if kind == MEMORISED else -size}
        if kind in FITTED:
            window = _flip_window(n, allowed)
            seen = _minority(n / at[ATOMS]) + window + 2 / n if kind == FLIPS else 0 * n
            bias = 0.5 + 0 * n if kind == FLIPS else 1 - n / at[ATOMS]
            at = at | {SEEN: seen}
            score = (bias - self._least_bias(at)) / np.abs(bias - seen)
            at |= {BIAS: bias, LOG_CHANCE: np.where(score > 0, np.log((1 + allowed) / 2), -np.inf)}
        else:
            at = at | {SEEN: at[COUNT] / n}
            at[BIAS] = self._least_bias(at)
            one = _log_tail(at[COUNT], n, at[BIAS], at[UPPER] == 1)
            if kind == COINS and not np.isnan(other := self._other_side(at)).all():
                one = np.logaddexp(one, _log_tail(other, n, at[BIAS], at[UPPER] == 0))
            hazard = _log_hazard(one, at[BITS])
            at[LOG_CHANCE] = _log_chance(hazard)
            scale = 1 + at[BITS] * math.log(2) - np.log(allowed)
            score = (hazard - np.log(-np.log1p(-allowed))) / scale
        is_valid = (array_function(self.hypotheses)(**at) == 1) & ~np.isnan(score + at[BIAS])
        ratio = np.where(is_valid, at[LOG_CHANCE] - np.log(allowed), -np.inf)
        return at | {SCORE: np.where(is_valid, score, -np.inf), LOG_RATIO: ratio, ALLOWED: allowed}

    @np.errstate(all="ignore")
    def example(self, kind: str, lead: Points) -> counterexamples.Counterexample | None:
        """With the roundest bias that keeps enough of the lead's chance."""
        values, atoms = self.values(lead), int(lead[ATOMS].item())
        if kind == UNSEEN:
            return counterexamples.UnseenAtoms(values, atoms)
        if kind == MEMORISED:
            return counterexamples.SeenAtoms(values, atoms)
        if kind == FLIPS:
            window = _flip_window(lead["n"], lead[ALLOWED])
            return counterexamples.CoinFlipAtoms(values, atoms, decimal_up(window.item(), 3))
        for digits in range(1, 12):
            outwards, nudge = (decimal_down, -1e-12) if lead[UPPER] else (decimal_up, 1e-12)
            bias = outwards(lead[BIAS].item() * (1 + nudge), digits)
            at = lead | {BIAS: np.array([float(bias)])}
            spans = self._spans(at, is_two_sided=kind == COINS) if float(bias) < 1 else []
            if _log_chance_of(spans, at) > lead[LOG_CHANCE] - lead[LOG_RATIO] / 2:
                if kind == NOISY:
                    return counterexamples.NoisyLabel(values, bias, spans[0])
                if spans[0][1] + 1 == spans[-1][0]:
                    spans = [(spans[0][0], spans[1][1])]
                bits, weight = int(lead[BITS].item()), _written(lead[WEIGHT])
                return counterexamples.Coins(values, bits, bias, spans, weight)
        return None

    def values(self, lead: Points) -> dict[str, str]:
        return {name: _written(lead[name]) for name in ("n", *self.ranges)}

    def _least_bias(self, at: Points) -> Any:
        """The nearest to the sample's share at which the conclusion fails, or NaN."""
        conclusion, room = _given(self.conclusion, BIAS, at), 1 - at[UPPER] - at[SEEN]
        near, far = -np.log(1000 * at["n"]), np.full(room.shape, -1e-9)
        found = _edge(lambda x: conclusion(at[SEEN] + room * np.exp(x)) == 0, far, near, 26)
        bias = at[SEEN] + room * np.exp(found)
        return np.where((conclusion(bias) == 0) & (bias > 0) & (bias < 1), bias, np.nan)

    def _reach(self, at: Points, start: Any, end: Any) -> Any:
        """How far from the count `start` towards `end` the claim fails. NaN if not at `start`."""
        fails, n = _given(self.fails, SEEN, at), at["n"]
        if not (is_failing := fails(start / n) == 1).any():
            return np.full(n.shape, np.nan)
        steps = int(np.nanmax(np.abs(end - start), initial=0)).bit_length() + 2
        found = np.rint(_edge(lambda x: fails(np.rint(x) / n) == 1, start, end, steps))
        return np.where(is_failing, np.where(fails(end / n) == 1, end, found), np.nan)

    def _other_side(self, at: Points) -> Any:
        """The innermost count that fails on the other side of the mean, or NaN."""
        start, below = at["n"] * (1 - at[UPPER]), np.floor(at["n"] * at[BIAS])
        return self._reach(at, start, below + 1 - at[UPPER])

    def _spans(self, at: Points, *, is_two_sided: bool) -> list[Span]:
        """The counts at which the claim fails for one candidate, as far as bisection finds them."""
        n, count, middle = at["n"], at[COUNT], np.floor(at["n"] * at[BIAS])
        own, other, middle = (n, 0 * n, middle + 1) if at[UPPER] else (0 * n, n, middle)
        found = [(self._reach(at, count, own), self._reach(at, count, middle))]
        if is_two_sided:
            found.append((self._other_side(at), other))
        ends = (sorted(x.item() for x in span) for span in found if not np.isnan(span).any())
        return sorted((int(first), int(last)) for first, last in ends)


def chosen(at: Points, index: Any) -> Points:
    return {name: x[index] for name, x in at.items()}


def _range(name: str, sort: Sort, hypotheses: Term) -> tuple[float, float, bool]:
    """Its ends, and whether it holds only integers."""
    found = range_within(name, [hypotheses, *range_conditions(name, sort)])
    return found.low, found.high, sort.whole or whole_number(name) in operands("and", hypotheses)


def _written(x: Any) -> str:
    return f"{x.item():.13g}"


def _log_chance_of(spans: list[Span], at: Points) -> Any:
    """That some coin's count is in one of the spans, for one candidate."""
    one = -np.inf
    for first, last in spans:
        is_upper = first > at["n"] * at[BIAS]
        ends = (first, last + 1) if is_upper else (last, first - 1)
        whole, beyond = (_log_tail(x, at["n"], at[BIAS], is_upper) for x in ends)
        one = np.logaddexp(one, whole + np.log1p(-np.exp(beyond - whole)))
    return _log_chance(_log_hazard(one, at[BITS]))


def _log_hazard(one: Any, bits: Any) -> Any:
    """ln(−ln((1 − q)^M)), from ln q and log₂ M."""
    capped = np.log(-np.log1p(-np.exp(np.minimum(one, -1e-12))))
    return np.where(one < -30, one, capped) + bits * math.log(2)


def _log_chance(hazard: Any) -> Any:
    return np.where(hazard < -30, hazard, np.log(-np.expm1(-np.exp(hazard))))


def _log_tail(count: Any, n: Any, bias: Any, is_upper: Any) -> Any:
    """ln P(Binomial(n, bias) ≤ count), or ≥ count. Far out it is Zubkov and Serov's lower bound."""
    k, p = np.where(is_upper, n - count, count), np.where(is_upper, 1 - bias, bias)
    is_known = (k >= 0) & (k <= n) & (p > 0) & (p < 1)
    k, p = np.where(is_known, k, 0), np.where(is_known, p, 0.5)
    exponent = n * kl(k / n, p)
    found = special.log_ndtr(np.sign(k - n * p) * np.sqrt(2 * exponent))
    is_near = is_known & (exponent < 600) & (np.minimum(k, n - k) < 3000) & (k < n)
    found[is_near] = np.log(special.betaincc(k[is_near] + 1, (n - k)[is_near], p[is_near]))
    return np.where(is_known, np.where(k == 0, -exponent, np.where(k == n, 0, found)), -np.inf)


def _flip_window(n: Any, allowed: Any) -> Any:
    """By McDiarmid, the error is this near its mean with probability (1 + allowed)/2."""
    return np.sqrt(np.log(4 / (1 - allowed)) / (2 * n))


def _minority(visits: Any) -> Any:
    """The share of coin flips that their atom's majority outvotes, for a Poisson count of each."""
    return (1 - special.i0e(visits) - special.i1e(visits)) / 2


def _edge(holds: Callable[[Any], Any], inside: Any, outside: Any, steps: int) -> Any:
    """Bisects, and gives the end at which the condition still holds."""
    for _ in range(steps):
        is_inside = holds(middle := (inside + outside) / 2)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return inside


def _given(formula: Term, name: str, at: Mapping[str, Any]) -> Callable[[Any], Any]:
    """As a function of one variable. The parts without it are computed once."""
    known, varied = dict(at), variable(name)

    def computed(part: Term) -> Term | None:
        if varied in part.free and part.op != "lambda":
            return None
        if part.sort != REAL or not (part.args and part.free):
            return part
        known[key := f" part {len(known)}"] = array_function(part)(**at)
        return variable(key)

    function = array_function(rewritten(formula, computed))
    return lambda x: function(**known | {name: x}) + 0 * x


def _on_coins(part: Term, claim: Claim) -> Term | None:
    if risk := gibbs_risk(part):
        return variable(WEIGHT) * variable(SEEN if risk[0] is S else BIAS)
    if part.op == "divergence" and {(x.op, x.sort) for x in part.args} == {
        ("variable", law(CLASSIFIER))
    }:
        is_apart = part.args[0] in claim.uniform and part.args[1] not in claim.uniform
        return variable(WEIGHT) * variable(BITS) * call("log", 2 if is_apart else 1)
    return None


def _on_atoms(part: Term) -> Term | None:
    if (loss := loss_of(part)) is None or part.args[0] not in (S, D):
        return None
    right, wrong = (substitute(loss, {MARGIN: variable(x)}) for x in (RIGHT, WRONG))
    return right + (wrong - right) * variable(SEEN if part.args[0] is S else BIAS)
