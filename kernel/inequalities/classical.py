"""The classical facts that no rule derives. Each is a claim, with hypotheses on x and n."""

from fractions import Fraction

from pacmargin.kernel.sorts import INTEGER
from pacmargin.kernel.terms import Term, call, variable

x, n, k = variable("x"), variable("n"), variable("k", INTEGER)


def _sum(first: int, term: Term) -> Term:
    return call("sum", first, n, call("lambda", k, term))


def _over_factorial(u: Term) -> Term:
    return call("rgamma", u + 1)


_STIRLING = (x - Fraction(1, 2)) * call("log", x) - x + call("log", 2 * call("pi")) / 2
_ERROR = -call("log", call("rgamma", x)) - _STIRLING
_CHOICES = _over_factorial(k) * _over_factorial(n - k) / _over_factorial(n)

CLASSICAL: dict[str, tuple[Term, list[Term]]] = {
    # Cut anywhere, Stirling's series errs with the sign of its next term: DLMF 5.11(ii).
    "Stirling's lower bound": (_ERROR > 0, [x > 0]),
    "Stirling's upper bound": (1 / (12 * x) > _ERROR, [x > 0]),
    "Stirling's finer lower bound": (1 / (12 * x) - 1 / (360 * x**3) < _ERROR, [x > 0]),
    "the binomial theorem": (_sum(0, _CHOICES * x**k).equals((1 + x) ** n), [x >= 0, n >= 0]),
    # These are partial sums of series whose terms are not negative.
    "the exponential series": (_sum(0, x**k * _over_factorial(k)) <= call("exp", x), [x >= 0]),
    "Euler's series": (_sum(1, k**-2) < call("pi") ** 2 / 6, []),
}
