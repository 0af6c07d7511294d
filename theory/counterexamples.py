"""Counterexamples as data. `pacmargin.prover.verify` computes whether they refute a statement.

`values` gives an exact value to each of the statement's real variables, by name. A law of margins
maps each margin of ŵ to its probability.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.numbers import exact_number


@dataclass(frozen=True, eq=False)
class Counterexample:
    values: Mapping[str, Any]

    def __post_init__(self) -> None:
        for name in ("values", "margins"):
            if not isinstance(value := getattr(self, name, {}), Mapping):
                raise InputError(f"{name} is {value!r:.60}; expected a dict")

    def scenario(self) -> tuple[Any, ...]:
        """The name of one of the kernel's scenarios, and its details."""
        raise InputError(f"{type(self).__name__} is no kind of counterexample")


@dataclass(frozen=True, eq=False)
class Point(Counterexample):
    """In place of steps: a counterexample to a statement that involves no chance.

    Parameters
    ----------
    values : dict
        An exact value for each real variable, by name.
    margins : dict, optional
        The probability of each margin of ŵ, in all of the statement's data. By default every margin
        is 0.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import D, Point, Statement, error, gibbs_error
    >>> claim = error(D) <= gibbs_error(D)
    >>> pm.verify(Statement("no-factor", conclusion=claim, proof=Point({"mu": 1}))).verdict
    'refuted'
    """

    margins: Mapping[Any, Any] = field(default_factory=lambda: {0: 1})

    def scenario(self) -> tuple[Any, ...]:
        pairs = self.margins.items()
        return "point", {
            exact_number(m, "margin"): exact_number(p, "probability") for m, p in pairs
        }


@dataclass(frozen=True, eq=False)
class NoisyLabel(Counterexample):
    """x = ŵ always, and y = −1 with probability `noise`.

    `flips` is the least and the most such labels in the samples that are examined. By default
    those are the samples within four standard deviations of the mean.
    """

    noise: Any
    flips: Sequence[int] = ()

    def scenario(self) -> tuple[Any, ...]:
        return "noisy label", exact_number(self.noise, "noise"), self.flips


@dataclass(frozen=True, eq=False)
class UnseenAtoms(Counterexample):
    """x is uniform on `atoms` basis vectors and y = 1; ŵ is ±1/√atoms, positive where seen."""

    atoms: int

    def scenario(self) -> tuple[Any, ...]:
        return "unseen atoms", self.atoms


class SeenAtoms(UnseenAtoms):
    """The same law; ŵ is 1/√n where seen, else 0, and has the rest on one more coordinate."""

    def scenario(self) -> tuple[Any, ...]:
        return "seen atoms", self.atoms


@dataclass(frozen=True, eq=False)
class CoinFlipAtoms(Counterexample):
    """x is uniform on `atoms` basis vectors and y is a coin flip; ŵ is the majority over √atoms.

    The samples that are examined are those whose error is within `window` of its mean.
    """

    atoms: int
    window: Any

    def scenario(self) -> tuple[Any, ...]:
        return "coin-flip atoms", self.atoms, exact_number(self.window, "window")


@dataclass(frozen=True, eq=False)
class Coins(Counterexample):
    """In place of steps: a counterexample to a claim about any loss, prior and posterior.

    Parameters
    ----------
    values : dict
        An exact value for n and each other real variable, by name.
    bits, bias : int, number
        2^`bits` classifiers err independently with probability `bias`, under a uniform prior.
    errors : list of (first, last)
        The posterior is put on a classifier whose count of errors is in one of these spans.
    weight : number, optional
        Both laws keep this share of their mass, and give the rest to one that never errs.

    Examples
    --------
    >>> import pacmargin as pm
    >>> from pacmargin.theory import Coins, D, Q, S, Statement, delta, ell, gibbs_loss, w, z
    >>> claim = gibbs_loss(D, Q, ell(w, z)) <= 2 * gibbs_loss(S, Q, ell(w, z))
    >>> coins = Coins({"n": 10, "delta": 0.05}, bits=0, bias=0.2, errors=[(0, 0)])
    >>> pm.verify(Statement("twice", conclusion=claim, failure=delta, proof=coins)).verdict
    'refuted'
    """

    bits: int
    bias: Any
    errors: Sequence[tuple[int, int]]
    weight: Any = 1

    def scenario(self) -> tuple[Any, ...]:
        bias, weight = exact_number(self.bias, "bias"), exact_number(self.weight, "weight")
        return "coins", self.bits, bias, self.errors, weight
