"""What each kind of counterexample does to the margins, and how likely that is.

An outcome is a pair of laws of margins: the sample's, and the distribution's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, comb, floor, isqrt

from flint import arb
from sympy import Expr, Rational, sqrt

from pacmargin.numerics.numbers import number
from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.theory.catalogue.axioms import BINOMIAL_LAW, MCDIARMID
from pacmargin.theory.counterexamples import (
    CoinFlipAtoms,
    Counterexample,
    NoisyLabel,
    Point,
    UnseenAtoms,
)
from pacmargin.theory.numbers import exact_number

MAX_SAMPLE = 100_000

Margins = Mapping[Expr, Fraction]
Outcome = tuple[Margins, Margins]


@dataclass(frozen=True)
class Scenario:
    """With at least this `probability`, the sample gives one of the `outcomes`."""

    description: str
    outcomes: list[Outcome]
    probability: arb
    learns: bool = False  # whether ŵ depends on the sample
    axioms: tuple[str, ...] = ()


def scenario_of(example: Counterexample, values: Mapping[str, Fraction]) -> Scenario:
    """Call it at a working precision."""
    if isinstance(example, Point):
        return _point(example, values)
    n = values.get("n", Fraction(0))
    if n.denominator != 1 or not 1 <= n <= MAX_SAMPLE:
        raise Unjustified(f"the counterexample needs an integer n from 1 to {MAX_SAMPLE:,}")
    if isinstance(example, NoisyLabel):
        return _noisy_label(exact_number(example.noise, "noise"), int(n))
    if isinstance(example, UnseenAtoms | CoinFlipAtoms):
        atoms = example.atoms
        if type(atoms) is not int or not 1 <= atoms <= values.get("d", atoms):
            raise Unjustified(f"{atoms!r} orthogonal atoms do not fit in d dimensions")
        if isinstance(example, UnseenAtoms):
            return _unseen_atoms(atoms, int(n))
        return _coin_flip_atoms(atoms, exact_number(example.window, "window"), int(n))
    raise Unjustified(f"{type(example).__name__} is no kind of counterexample")


def _two_sided(size: Expr, wrong: Fraction) -> Margins:
    return {size: 1 - wrong, -size: wrong}


def _point(example: Point, values: Mapping[str, Fraction]) -> Scenario:
    law = {
        Rational(exact_number(margin, "margin")): exact_number(share, "probability")
        for margin, share in example.margins.items()
    }
    if sum(law.values()) != 1 or min(law.values()) <= 0 or max(map(abs, law)) > 1:
        raise Unjustified("margins must lie in [-1, 1], with probabilities that add up to 1")
    if values.get("d") == 1 and min(map(abs, law)) < 1:
        raise Unjustified("in one dimension every margin is 1 or -1")
    if any((share * values.get("n", share.denominator)).denominator != 1 for share in law.values()):
        raise Unjustified("no sample of n examples has these shares")
    shares = ", ".join(f"{margin} with probability {share}" for margin, share in law.items())
    return Scenario(f"The margin of ŵ is {shares}.", [(law, law)], arb(1))


def _noisy_label(noise: Fraction, n: int) -> Scenario:
    if not 0 < noise < 1:
        raise Unjustified("noise must lie between 0 and 1")
    reach = 4 * isqrt(ceil(n * noise * (1 - noise)))
    counts = range(max(0, floor(n * noise) - reach), min(n, floor(n * noise) + reach) + 1)
    p, one = arb(number(noise)), Rational(1)
    return Scenario(
        f"x is always ŵ, and y is −1 with probability {noise}. The sample has from {counts[0]} "
        f"to {counts[-1]} such labels.",
        [(_two_sided(one, Fraction(count, n)), _two_sided(one, noise)) for count in counts],
        sum(comb(n, count) * p**count * (1 - p) ** (n - count) for count in counts),
        axioms=(BINOMIAL_LAW,),
    )


def _unseen_atoms(atoms: int, n: int) -> Scenario:
    size = 1 / sqrt(atoms)
    return Scenario(
        f"x is uniform on {atoms} basis vectors and y is 1. ŵ is 1/√{atoms} on the coordinates "
        "that the sample has seen, and minus that on the others.",
        [
            ({size: Fraction(1)}, _two_sided(size, 1 - Fraction(seen, atoms)))
            for seen in range(1, min(n, atoms) + 1)
        ],
        arb(1),
        learns=True,
    )


def _coin_flip_atoms(atoms: int, window: Fraction, n: int) -> Scenario:
    if not 0 < window <= 1 or atoms < 2:
        raise Unjustified("the window must lie in (0, 1], and there must be two atoms or more")
    mean, reach, size = _expected_minority(atoms, n), arb(number(window)) * n, 1 / sqrt(atoms)
    first, last = (
        int(x.unique_fmpz())
        for x in ((mean - reach).lower().floor(), (mean + reach).upper().ceil())
    )
    counts = range(max(first, 0), min(last, n) + 1)
    # One example moves the count of errors by at most 1, which is what McDiarmid needs.
    return Scenario(
        f"x is uniform on {atoms} basis vectors and y is a coin flip, so every classifier errs "
        f"half of the time. ŵ is each coordinate's majority label over √{atoms}. It makes from "
        f"{counts[0]} to {counts[-1]} errors on the sample.",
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
