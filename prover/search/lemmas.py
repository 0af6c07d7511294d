"""Bounds to put in the place of a function. None is assumed: a proof that uses one proves it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from pacmargin.prover.checker import functions as fn
from pacmargin.prover.checker.goals import Goal
from pacmargin.prover.checker.reading import Reader, relations
from pacmargin.prover.checker.terms import Rejected, Term
from pacmargin.prover.checker.writing import text
from pacmargin.prover.search.plans import Plan, groups, hard_atoms, hardness, plan
from pacmargin.prover.search.points import looks_false, survey


class Lemma(NamedTuple):
    about: str
    claim: str
    where: tuple[str, ...]


_DENSITY = "exp(-x**2/2)/sqrt(2*pi)"
_OPEN = ("0 < q < 1", "0 < p < 1")


def _below_log(x: str) -> str:
    """A Padé approximant that is below log(x) for all x > 0, by O((x - 1)**6)."""
    return "(x - 1)*(10*x**2 + 19*x + 1)/(3*x*(x**2 + 6*x + 3))".replace("x", x)


_BELOW_KL = f"q*{_below_log('(q/p)')} + (1 - q)*{_below_log('((1 - q)/(1 - p))')}"
LEMMAS = (
    Lemma("log", "log(x) >= 1 - 1/x", ("x > 0",)),
    Lemma("log", "log(x) >= 2*(x - 1)/(x + 1)", ("x >= 1",)),
    Lemma("log", "log(x) <= (x - 1/x)/2", ("x >= 1",)),
    Lemma("log", "log(x) >= (x - 1)*(5*x + 1)/(2*x*(x + 2))", ("x > 0",)),
    Lemma("log", f"log(x) >= {_below_log('x')}", ("x > 0",)),
    Lemma("exp", "exp(x) >= 1 + x", ()),
    Lemma("exp", "exp(x) >= 1 + x + x**2/2", ("x >= 0",)),
    Lemma("exp", "exp(x) <= 1 + x + x**2/2", ("x <= 0",)),
    Lemma("Phibar", "Phibar(x) <= exp(-x**2/2)/2", ("x >= 0",)),
    Lemma("Phibar", f"Phibar(x) <= {_DENSITY}/x", ("x > 0",)),
    Lemma("Phibar", f"Phibar(x) >= {_DENSITY}*x/(1 + x**2)", ()),
    Lemma("kl", "kl(q, p) >= 0", _OPEN),
    Lemma("kl", "kl(q, p) >= 2*(p - q)**2", _OPEN),
    Lemma("kl", "kl(q, p) >= (p - q)**2/(2*p)", ("0 < q <= p < 1",)),
    Lemma("kl", "kl(q, p) >= (p - q)**2/(2*q)", ("0 < p <= q < 1",)),
    Lemma("kl", f"kl(q, p) >= {_BELOW_KL}", _OPEN),
    Lemma("kl", "kl(q, p) <= (p - q)**2/(p*(1 - p))", _OPEN),
)


def by_lemmas(goal: Goal) -> Iterator[tuple[float, Iterator[Plan]]]:
    """Plans that subtract a multiple of a lemma, each with the hardness of what is left."""
    if goal.term.denominator.atoms:
        return
    for about, values in _instances(goal):
        for lemma in LEMMAS:
            if lemma.about == about:
                with suppress(Rejected):
                    yield from _use(goal, lemma, values)


def _instances(goal: Goal) -> Iterator[tuple[str, dict[str, Term]]]:
    term, region = goal.term, goal.region
    logs = [atom for atom in term.atoms if atom.kind == "log" and atom.variables]
    arguments = [atom.args[0] for atom in logs]
    shares = [u for u in arguments if 1 - u in arguments]
    for q, p in permutations(shares, 2):
        if p + q != fn.ONE:
            yield "kl", {"q": q, "p": p}
    products = []
    for first in logs:
        # Logs with proportional coefficients are the log of one product.
        ratios = {a: term.partial(a) / term.partial(first) for a in term.atoms if a.kind == "log"}
        simple = {a: r.rational for a, r in ratios.items() if r.rational in (1, -1, 2, -2)}
        product = fn.exp(region, sum((a.term * r for a, r in simple.items()), fn.ZERO))
        products += [product, product**-1]
    products += [u / v for u, v in permutations(arguments, 2) if len(arguments) < 4]
    yield from (("log", {"x": x}) for x in dict.fromkeys(products))
    for key in groups(term):
        if key.atoms and all(atom.kind == "exp" for atom in key.atoms):
            yield from (("exp", {"x": side * fn.log(region, key)}) for side in (1, -1))
    for atom in term.atoms:
        if atom.kind == "Phibar" and atom.variables:
            yield from (("Phibar", {"x": side * atom.args[0]}) for side in (1, -1))


def _use(
    goal: Goal, lemma: Lemma, values: dict[str, Term]
) -> Iterator[tuple[float, Iterator[Plan]]]:
    reader, sample = Reader(goal.region, values), survey(goal)
    hypotheses = [reader.fact(part) for source in lemma.where for part in relations(source)]
    if any(looks_false(Goal(goal.region, *hypothesis)) for hypothesis in hypotheses):
        return
    instance = reader.fact(relations(lemma.claim)[0]).term
    key = next((atom for atom in instance.atoms if atom in hard_atoms(goal.term)), None)
    if key is None or key not in goal.term.atoms:
        return
    weight = goal.term.partial(key) / instance.partial(key)
    rest = goal.term - weight * instance
    if len(hard_atoms(rest)) >= len(hard_atoms(goal.term)) and lemma.about != "Phibar":
        return
    if sample.sign(weight) > 0 and not looks_false(Goal(goal.region, rest, goal.relation)):
        written = {name: text(value) for name, value in values.items()}
        use = plan("lemma", claim=lemma.claim, where=list(lemma.where), values=written)
        weak = not goal.region.sign(weight)
        gap = use if weight == fn.ONE else plan("divide", {-1: use}, by=weight, weak=weak)
        yield hardness(rest) + 1, iter([plan("bound", {-2: gap}, below=rest)])
