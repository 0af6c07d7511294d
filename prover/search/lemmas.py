"""Bounds to put in the place of a function. None is assumed: a proof that uses one proves it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from pacmargin.kernel.algebra import functions as fn
from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal, region_of
from pacmargin.kernel.algebra.quotients import Quotient, variable
from pacmargin.kernel.algebra.reading import Reader
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.terms import operands
from pacmargin.prover.search.plans import StepPlan, fresh_name, groups, hard_atoms, hardness, plan
from pacmargin.prover.search.points import looks_false, survey
from pacmargin.syntax.parser import condition


class Lemma(NamedTuple):
    about: str
    claim: str
    where: tuple[str, ...]

    def at(self, values: dict[str, Quotient], weight: Quotient, region: Region) -> StepPlan:
        """The plan for a multiple of the lemma's instance, by a weight that is not negative."""
        where = list(map(condition, self.where))
        use = plan("lemma", claim=condition(self.claim), where=where, values=values)
        if weight == fn.ONE:
            return use
        return plan("divide", {-1: use}, by=weight, weak=not region.sign(weight))


_DENSITY = "exp(-x**2/2)/sqrt(2*pi)"
_OPEN = ("0 < q < 1", "0 < p < 1")


def _below_log(x: str) -> str:
    """A Padé approximant that is below log(x) for all x > 0, by O((x - 1)**6)."""
    return "(x - 1)*(10*x**2 + 19*x + 1)/(3*x*(x**2 + 6*x + 3))".replace("x", x)


_BELOW_KL = f"q*{_below_log('(q/p)')} + (1 - q)*{_below_log('((1 - q)/(1 - p))')}"
LOG_TANGENT = Lemma("log", "log(x) >= 1 - 1/x", ("x > 0",))
LEMMAS = (
    LOG_TANGENT,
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
    Lemma("kl", "kl(q, p) >= (p - q)**2/(2*max(p, q))", _OPEN),
    Lemma("kl", "kl(q, p) >= 9*(p - q)**2/(2*(2*p + q)*(3 - 2*p - q))", _OPEN),
    Lemma("kl", f"kl(q, p) >= {_BELOW_KL}", _OPEN),
    Lemma("kl", "kl(q, p) >= p - sqrt(q*(2*p - q))", (*_OPEN, "q <= p")),
    Lemma("kl", "kl(q, p) <= (p - q)**2/(p*(1 - p))", _OPEN),
)
_GROWTH_IN_BUDGET = Lemma("kl_inv", "kl_inv(q, b) >= kl_inv(q, a)", ("0 <= q <= 1", "0 <= a <= b"))
_GROWTH = Lemma("kl_inv", "kl_inv(p, b) >= kl_inv(q, a)", ("0 <= q <= p <= 1", "0 <= a <= b"))


def by_lemmas(goal: Goal) -> Iterator[tuple[float, Iterator[StepPlan]]]:
    """Plans that subtract a multiple of a lemma, each with the hardness of what is left."""
    for multiple, proof in _multiples(goal, goal.term):
        rest = goal.term - multiple
        if not looks_false(Goal(goal.region, rest, goal.relation)):
            yield hardness(rest) + 1, iter([plan("bound", {-2: proof}, below=rest)])


def by_growth(goal: Goal) -> Iterator[StepPlan]:
    """Compare two values of kl_inv by their arguments, however those are written."""
    inverses = [atom for atom in goal.term.atoms if atom.kind == "kl_inv"]
    for low, high in permutations(inverses, 2):
        values = dict(zip("qapb", (*low.args, *high.args), strict=True))
        lemma = _GROWTH if low.args[0] != high.args[0] else _GROWTH_IN_BUDGET
        weight, gap = goal.term.partial(high), high.term - low.term
        if any(not u.atom or u.atom.args for u in values.values()) and weight.rational:
            values = {x: u for x, u in values.items() if x != "p" or lemma is _GROWTH}
            shown = lemma.at(values, weight, goal.region)
            yield plan("bound", {-2: shown}, below=goal.term - weight * gap)


def by_weakening(goal: Goal) -> Iterator[StepPlan]:
    """Plans that turn a hard hypothesis into an easier one, from which z3 gets the goal."""
    own = set(hard_atoms(goal.term))
    hard = [fact for fact in goal.region.facts if set(hard_atoms(fact.term)) - own]
    for term, relation in hard if len(own) < 3 else ():
        if goal.term.variables <= term.variables:
            for side in {"==": (1, -1), ">": (1,), ">=": (1,)}.get(relation, ()):
                yield from _weakenings(goal, side * term)


def by_naming(goal: Goal) -> Iterator[StepPlan]:
    """For a goal that depends on logs only through one kl: name it, and bound it."""
    new = fresh_name(goal)
    inner = [atom.args[0] for atom in goal.term.atoms if atom.kind in ("root", "exp")]
    for values in (v for u in inner for about, v in _instances(goal.region, u) if about == "kl"):
        with suppress(Rejected):
            meaning = fn.kl(goal.region, values["q"], values["p"])
            key, definition = meaning.atoms[0], variable(new) - meaning
            region = region_of(*goal.region.facts, Fact(variable(new), ">="))
            renamed = fn.substitute(
                region, goal.term, {key: key.term + definition / meaning.partial(key)}
            )
            if not any(atom.kind == "log" for atom in hard_atoms(renamed)):
                yield plan("name", new=new, meaning=meaning, term=renamed)


def _weakenings(goal: Goal, known: Quotient) -> Iterator[StepPlan]:
    for multiple, proof in _multiples(goal, -known):
        weaker = known + multiple
        if set(hard_atoms(weaker)) <= set(hard_atoms(goal.term)):
            usable = [fact for fact in goal.region.facts if fact.term not in (known, -known)]
            if not looks_false(Goal(region_of(*usable, Fact(weaker, ">=")), *goal.fact)):
                shown = plan("bound", {-2: proof}, below=known)
                yield plan("have", {-2: shown, -1: plan("algebra")}, nonnegative=weaker)


def _multiples(goal: Goal, term: Quotient) -> Iterator[tuple[Quotient, StepPlan]]:
    """Multiples of lemmas that cancel a function in the term, and the plans that prove them."""
    for about, values in _instances(goal.region, term):
        for lemma in (lemma for lemma in LEMMAS if lemma.about == about):
            with suppress(Rejected):
                yield from _multiple(goal, term, lemma, values)


def kl_arguments(term: Quotient) -> tuple[Quotient, Quotient] | None:
    """The q and p of a kl(q, p) that the term holds a multiple of, written out in logs."""
    weights = {a.args[0]: term.partial(a) for a in term.atoms if a.kind == "log" and a.variables}
    for q, p in permutations([u for u in weights if 1 - u in weights], 2):
        a, b, c, d = (weights[u] for u in (q, 1 - q, p, 1 - p))
        # kl(q, p) is kl(1 - q, 1 - p), so one of the two will do.
        if q.top.leading_coefficient() > 0 and a * (1 - q) == b * q and a == -c and b == -d:
            return q, p
    return None


def _instances(region: Region, term: Quotient) -> Iterator[tuple[str, dict[str, Quotient]]]:
    if hard_atoms(term.denominator):
        return
    logs = [atom for atom in term.atoms if atom.kind == "log" and atom.variables]
    arguments = [atom.args[0] for atom in logs]
    if pair := kl_arguments(term):
        yield "kl", dict(zip("qp", pair, strict=True))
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


def _multiple(
    goal: Goal, term: Quotient, lemma: Lemma, values: dict[str, Quotient]
) -> Iterator[tuple[Quotient, StepPlan]]:
    reader = Reader(goal.region, values)
    hypotheses = [
        reader.fact(part) for source in lemma.where for part in operands("and", condition(source))
    ]
    if any(looks_false(Goal(goal.region, *hypothesis)) for hypothesis in hypotheses):
        return
    instance = reader.fact(condition(lemma.claim)).term
    keys = [a for a in hard_atoms(instance) if a.kind in (lemma.about, "log") and a in term.atoms]
    if not keys or (key := keys[0]) not in instance.atoms:
        return
    weight = term.partial(key) / instance.partial(key)
    if key not in (term - weight * instance).atoms and survey(goal).sign(weight) > 0:
        yield weight * instance, lemma.at(values, weight, goal.region)
