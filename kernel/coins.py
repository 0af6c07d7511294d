"""The one scenario for claims about any loss, prior and posterior: classifiers that are coins.

Each of M = 2^`bits` classifiers has a loss of 1 with probability `bias`, and else of 0,
independently of the others. One more never errs. A law of classifiers that is fixed before the
sample gives that one 1 − `weight`, and spreads `weight` evenly over the coins. A law that may see
the sample puts `weight` on one coin instead, whose count of errors lies in a span of `errors`.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

from flint import arb, fmpq

from pacmargin.kernel.axioms import BINOMIAL_LAW
from pacmargin.kernel.balls.binomial import chance_between
from pacmargin.kernel.balls.evaluation import Evaluator, compiled, is_in
from pacmargin.kernel.balls.numbers import ONE, ZERO, Imprecise, ball, ends, hull, number
from pacmargin.kernel.claims import Claim, D, S
from pacmargin.kernel.errors import require
from pacmargin.kernel.scenarios import CheckedScenario
from pacmargin.kernel.sorts import CLASSIFIER, EXAMPLE, REAL, law
from pacmargin.kernel.terms import Term

MAX_SIZE = 10**15  # of n, and of bits
MAX_SPANS = 4000  # into which the counts of errors may be cut
_LAW_VARIABLE = "variable", law(CLASSIFIER)

Span = tuple[int, int]  # the first and the last count


def gibbs_risk(term: Term) -> tuple[Term, Term] | None:
    """The data and the law of classifiers, if it is the mean over both of any loss of 0 or 1."""
    if term.op != "mean" or (inner := term.args[1].args[1]).op != "mean":
        return None
    laws = {x.args[0].sort: (x.args[0], x.args[1].args[0]) for x in (term, inner)}
    if laws.keys() != {law(EXAMPLE), law(CLASSIFIER)}:
        return None
    (data, z), (classifiers, w) = laws[law(EXAMPLE)], laws[law(CLASSIFIER)]
    loss = inner.args[1].args[1]
    if loss.op != "apply" or loss.args[1:] != (w, z) or classifiers.op != "variable":
        return None
    is_free = all(is_in(x, loss.args[0].sort.parts[-1]) for x in (ZERO, ONE))
    return (data, classifiers) if is_free and data in (S, D) else None


class CoinScenario:
    """An outcome is a span that holds the chosen coin's count of errors."""

    def __init__(
        self,
        claim: Claim,
        values: Mapping[str, Fraction],
        bits: int,
        bias: Fraction,
        errors: Sequence[Span],
        weight: Fraction,
    ) -> None:
        n, counts = int(values.get("n", 0)), [count for span in errors for count in span]
        require(1 <= n <= MAX_SIZE, f"the counterexample needs an integer n from 1 to {MAX_SIZE:,}")
        require(type(bits) is int and 0 <= bits <= MAX_SIZE, f"bits must be from 0 to {MAX_SIZE:,}")
        require(type(bias) is Fraction and 0 < bias < 1, "the bias must lie between 0 and 1")
        require(type(weight) is Fraction and 0 < weight <= 1, "the weight must lie in (0, 1]")
        require(
            len(errors) in (1, 2)
            and all(type(count) is int for count in counts)
            and all(0 <= first <= last <= n for first, last in errors)
            and all(low[1] < high[0] for low, high in pairwise(errors)),
            "the errors must be one or two spans of counts from 0 to n, in order and apart",
        )
        self.claim, self.n, self.bits, self.errors = claim, n, bits, errors
        self.bias, self.weight = number(bias), number(weight)
        self.numbers = {name: number(value) for name, value in values.items()}
        self.compiled = lru_cache(1_000)(lambda term: compiled(term, self._special))

    def value(self, term: Term, span: Span) -> Any:
        seen = hull(*(self.weight * fmpq(count, self.n) for count in span))
        return self.compiled(term)({**self.numbers, S: seen})

    def _special(self, term: Term) -> Evaluator | None:
        if risk := gibbs_risk(term):
            require(self._is_on_one_coin(risk[1]), f"{risk[1].name} is fixed before the sample")
            return lambda values: values[S] if risk[0] is S else self.weight * self.bias
        if term.op == "divergence" and {(x.op, x.sort) for x in term.args} == {_LAW_VARIABLE}:
            left, right = map(self._is_on_one_coin, term.args)
            require(left or not right, f"{term.args[0].name} is fixed before the sample")
            size = ZERO if left == right else self.weight * self.bits * arb.const_log2()
            return lambda values: size
        # So no law is ever bound, or passed to a defined function.
        is_other = term.sort != REAL if term.op == "variable" else term.op in ("mean", "divergence")
        require(not is_other, "coins give values only to numbers, Gibbs risks and divergences")
        return None

    def _is_on_one_coin(self, classifiers: Term) -> bool:
        return self.bits == 0 or classifiers in self.claim.uniform

    def scenario(self) -> CheckedScenario:
        """Some coin has such a count, unless each of the M misses."""
        one = sum(chance_between(*span, self.n, self.bias) for span in self.errors)
        least, most = (
            ONE if x == 1 else -(arb(2) ** self.bits * ball(-x).log1p()).expm1()
            for x in ends(one, 0, 1)
        )
        chance = ball(hull(least, most))
        return CheckedScenario(self._decided_spans(), chance, axioms=(BINOMIAL_LAW,))

    def _decided_spans(self) -> list[Span]:
        """The errors, cut until each formula has one truth value on each piece."""
        formulas = *self.claim.hypotheses, self.claim.conclusion
        done, waiting = list[Span](), list(self.errors)
        while waiting:
            require(len(done) < MAX_SPANS, "the counterexample is too close to call")
            first, last = span = waiting.pop()
            is_decided = first == last
            with suppress(Imprecise):
                is_decided = is_decided or all(self.value(x, span) is not None for x in formulas)
            if is_decided:
                done.append(span)
            else:
                waiting += [(first, middle := (first + last) // 2), (middle + 1, last)]
        return done
