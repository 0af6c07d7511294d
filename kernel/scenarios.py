"""What each kind of counterexample does to the margins of ŵ, and how likely that is.

Each takes the values of the real variables first, and is called at a working precision.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import ceil, floor, isqrt
from typing import Any, NamedTuple

from flint import arb

from pacmargin.kernel import terms
from pacmargin.kernel.axioms import BINOMIAL_LAW, MCDIARMID
from pacmargin.kernel.balls.binomial import chance_between
from pacmargin.kernel.balls.numbers import number
from pacmargin.kernel.errors import require
from pacmargin.kernel.terms import Term

MAX_SAMPLE = 100_000

ExactValues = Mapping[str, Fraction]
MarginMasses = Mapping[Term, Fraction]  # the probability of each
Laws = tuple[MarginMasses, MarginMasses]  # the sample's, and the distribution's


class CheckedScenario(NamedTuple):
    """With at least this `probability`, the sample gives one of the `outcomes`."""

    outcomes: Sequence[Any]
    probability: arb
    learns: bool = False  # whether ŵ depends on the sample
    axioms: tuple[str, ...] = ()


def _size(values: ExactValues) -> int:
    n = values.get("n", Fraction(0))
    require(1 <= n <= MAX_SAMPLE, f"the counterexample needs an integer n from 1 to {MAX_SAMPLE:,}")
    return int(n)


def _atom_margin(values: ExactValues, atoms: int) -> Term:
    fits = type(atoms) is int and 1 <= atoms <= values.get("d", atoms)
    require(fits, f"{atoms!r} orthogonal atoms do not fit in d dimensions")
    return terms.number(atoms) ** Fraction(-1, 2)


def _two_sided(size: Term, wrong: Fraction) -> MarginMasses:
    return {size: 1 - wrong, -size: wrong}


def _point(values: ExactValues, law: Mapping[Fraction, Fraction]) -> CheckedScenario:
    """Both the sample and the distribution have this law of margins."""
    is_law = sum(law.values()) == 1 and min(law.values()) > 0 and max(map(abs, law)) <= 1
    require(is_law, "margins must lie in [-1, 1], with probabilities that add up to 1")
    require(values.get("d") != 1 or {*law} <= {1, -1}, "in one dimension every margin is 1 or -1")
    counts = (share * values.get("n", share.denominator) for share in law.values())
    require(all(x.denominator == 1 for x in counts), "no sample of n examples has these shares")
    margins = {terms.number(margin): share for margin, share in law.items()}
    return CheckedScenario([(margins, margins)], arb(1))


def _noisy_label(
    values: ExactValues, noise: Fraction, flips: Sequence[int] = ()
) -> CheckedScenario:
    """x is always ŵ, and y is −1 with probability `noise`. The sample has so many `flips`."""
    n = _size(values)
    require(0 < noise < 1, "noise must lie between 0 and 1")
    reach = 4 * isqrt(ceil(n * noise * (1 - noise)))
    first, last = flips or (max(0, floor(n * noise) - reach), min(n, floor(n * noise) + reach))
    require(0 <= first <= last <= n, "the flips must be a span of counts from 0 to n")
    counts, one = range(first, last + 1), terms.number(1)
    return CheckedScenario(
        [(_two_sided(one, Fraction(count, n)), _two_sided(one, noise)) for count in counts],
        chance_between(first, last, n, number(noise)),
        axioms=(BINOMIAL_LAW,),
    )


def _unseen_atoms(values: ExactValues, atoms: int) -> CheckedScenario:
    """x is uniform on basis vectors and y is 1. ŵ is ±1/√atoms, positive where x was seen."""
    n, size = _size(values), _atom_margin(values, atoms)
    unseen = (1 - Fraction(seen, atoms) for seen in range(1, min(n, atoms) + 1))
    outcomes = [({size: Fraction(1)}, _two_sided(size, x)) for x in unseen]
    return CheckedScenario(outcomes, arb(1), learns=True)


def _seen_atoms(values: ExactValues, atoms: int) -> CheckedScenario:
    """The same law. ŵ is 1/√n where x was seen, else 0, and has the rest on a spare coordinate."""
    n, size = _size(values), terms.number(_size(values)) ** Fraction(-1, 2)
    fits = type(atoms) is int and 1 <= atoms < values.get("d", atoms + 1)
    require(fits, f"{atoms!r} orthogonal atoms leave no coordinate to spare in d dimensions")
    shares = (Fraction(seen, atoms) for seen in range(1, min(n, atoms) + 1))
    outcomes = [({size: Fraction(1)}, {size: x, terms.number(0): 1 - x}) for x in shares]
    return CheckedScenario(outcomes, arb(1), learns=True)


def _coin_flip_atoms(values: ExactValues, atoms: int, window: Fraction) -> CheckedScenario:
    """x is uniform on basis vectors and y is a coin flip. ŵ is the majority label over √atoms."""
    n, size = _size(values), _atom_margin(values, atoms)
    require(0 < window <= 1 and atoms > 1, "the window must lie in (0, 1], with two atoms or more")
    mean, reach = _expected_minority(atoms, n), arb(number(window)) * n
    ends = (mean - reach).lower().floor(), (mean + reach).upper().ceil()
    first, last = (int(x.unique_fmpz()) for x in ends)
    counts = range(max(first, 0), min(last, n) + 1)
    # One example moves the count of errors by at most 1, which is what McDiarmid needs.
    return CheckedScenario(
        [(_two_sided(size, Fraction(c, n)), _two_sided(size, Fraction(1, 2))) for c in counts],
        1 - 2 * (-2 * reach**2 / n).exp(),
        learns=True,
        axioms=(BINOMIAL_LAW, MCDIARMID),
    )


def _expected_minority(atoms: int, n: int) -> arb:
    """The mean number of examples that their coordinate's majority outvotes."""
    p, total, covered = arb(number(Fraction(1, atoms))), arb(0), arb(0)
    for m in range(min(n, 4 * n // atoms + 100) + 1):
        chance = arb(n).bin(m) * p**m * (1 - p) ** (n - m)
        # m coin flips differ, heads less tails, by m·C(m−1, ⌊(m−1)/2⌋)/2^(m−1) on average.
        lead = m * arb(m - 1).bin((m - 1) // 2) / arb(2) ** (m - 1) if m else 0
        total += chance * (m - lead) / 2
        covered += chance
    return atoms * total.union(total + (1 - covered) * n)


SCENARIOS: dict[str, Callable[..., CheckedScenario]] = {
    "point": _point,
    "noisy label": _noisy_label,
    "unseen atoms": _unseen_atoms,
    "seen atoms": _seen_atoms,
    "coin-flip atoms": _coin_flip_atoms,
}
