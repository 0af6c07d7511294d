"""The bounds that `compare` may offer, and whether each means by its inputs what the others do."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.kernel.claims import D, S, n
from pacmargin.kernel.logic.forms import extent, lies_in
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.sorts import CLASSIFIER, COUNT, EXAMPLE, SHARE, function, law
from pacmargin.kernel.terms import Term, call, indicator, mean, substitute, subterms, variable
from pacmargin.numerics.proven.conditions import assumed_of
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.letters import is_bound_text
from pacmargin.syntax.numbers import shortened
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.claims import changed, read_claim
from pacmargin.theory.reading.parts import has, range_conditions, rewritten, term_text
from pacmargin.theory.reading.record import Draws, Reading
from pacmargin.theory.reading.sources import read
from pacmargin.theory.reading.stored import general_bounds

_w, _h, _z = variable("w", CLASSIFIER), variable("h", CLASSIFIER), variable("z", EXAMPLE)
_Q, _P = (variable(name, law(CLASSIFIER)) for name in "QP")
_LOSS = variable("ell", function(CLASSIFIER, EXAMPLE, SHARE))
_VOTE = mean(D, _z, indicator(2 * mean(_Q, _w, _LOSS(_w, _z)) >= 1))
RISKS = {
    mean(D, _z, mean(_Q, _w, _LOSS(_w, _z))): "Risk of the Gibbs classifier",
    mean(D, _z, _LOSS(_h, _z)): "Risk of the one classifier",
    _VOTE: "Error of the majority vote",
}
_PER_EXAMPLE = "draws_per_example"
_NOTES = {_VOTE: "the loss is the 0–1 loss; from any other, this is no bound on the vote's error"}


@dataclass(frozen=True, eq=False)
class Offer:
    bound: Reading
    others: tuple["Offer", ...] = ()  # those that have already given a meaning to some names
    time: str | None = None  # its name for the number of examples seen, if it holds at any time

    @cached_property
    def _draws(self) -> Draws | None:
        """Those that have a chance of failure of their own."""
        return None if self.bound.draws and self.bound.draws.is_single else self.bound.draws

    @cached_property
    def _laws(self) -> dict[str, list[Term]]:
        """The parts of the sample that it speaks of, and its law of draws, by their usual size."""
        parts = (x for term in self.bound.meanings.values() for x in subterms(term))
        splits = [call("head", *x.args) for x in parts if x.op in ("head", "tail")]
        drawn = _PER_EXAMPLE if _is_dealt(self.bound) else "draws"
        return {"m": splits, drawn: [self._draws.law] if self._draws else []}

    @cached_property
    def sizes(self) -> dict[str, str]:
        """The usual name, such as m, of each variable that changes what er_S or KL means."""
        laws = self._laws.items()
        found = {name: role for role, of in laws for x in of for name in names_in(x.args[1])}
        return {name: role for name, role in found.items() if name != "n"}

    @cached_property
    def names(self) -> frozenset[str]:
        """Those that it takes a value for."""
        return (self.bound.allowed - ({"d"} - self.bound.required)).union(self.chances)

    def pinned(self, given: Collection[str]) -> frozenset[str]:
        """The variables of its risk, of its inputs' meanings and of what it only assumes."""
        bound = self.bound
        assert bound.risk is not None
        assumed = assumed_of(bound, {*given, *bound.uniform})
        return names_in(bound.risk).union(assumed, *map(names_in, bound.inputs.values()))

    def searched(self, given: Collection[str]) -> frozenset[str]:
        """These are optimised, even if another bound takes a value for them."""
        return frozenset(self.bound.uniform) - self.pinned(given)

    @cached_property
    def chances(self) -> dict[str, Term]:
        """Each chance of failure, by the name of the value that it may not exceed."""
        claim, draws = self.bound.claim, self._draws
        assert claim is not None
        assert claim.failure is not None
        found = {"delta": claim.failure} | ({"delta_draws": draws.chance} if draws else {})
        return {name: self.bound.named(chance) for name, chance in found.items()}

    @cached_property
    def _risk(self) -> Term | None:
        """The usual risk that it is about, if any."""
        assert self.bound.risk is not None
        return next((x for x in RISKS if _key(x) == self.meaning(self.bound.risk)), None)

    @property
    def risk(self) -> str:
        assert self.bound.risk is not None
        return term_text(self.bound.risk) if self._risk is None else RISKS[self._risk]

    @property
    def notes(self) -> list[str]:
        return [_NOTES[self._risk]] if self._risk in _NOTES else []

    @cached_property
    def takes_wider_loss(self) -> bool:
        """Whether it holds for a loss that leaves [0, 1] too."""
        return any(usual is _LOSS and x.sort != _LOSS.sort for x, usual in self._roles.items())

    @cached_property
    def limits_for_shares(self) -> list[Term]:
        """What its inputs would satisfy if the loss did lie in [0, 1]."""
        inputs = self.bound.inputs.items()
        ranges = {name: extent(substitute(term, self._roles)) for name, term in inputs}
        return [limit for name in ranges for limit in range_conditions(name, ranges[name])]

    def obstacle(self, given: Collection[str], sizes: Collection[str]) -> str | None:
        """Why it does not apply to values for these names, of which some are `sizes`."""
        bound = self.bound
        needed = bound.required.difference(x.name for x in self.chances.values() if not x.args)
        if missing := sorted(needed.union(self.chances).difference(given, self.searched(given))):
            early = bound.parameters.keys() - set(bound.uniform)
            names = (f"{x} (fixed beforehand)" if x in early else x for x in missing)
            return "needs " + ", ".join(names)
        if self.time in sizes:
            return f"its {self.time} is the number of examples seen: give that as n"
        if others := set(sizes) - self.sizes.keys():
            return f"does not hold for inputs that were found with {min(others)}"
        for name, role in self.sizes.items():
            if any(other.sizes.get(name, role) != role for other in self.others):
                return f"its {name} counts something else than the others'; call it {role}"
        if bound.fixed_subjects:
            subject = term_text(bound.fixed_subjects[0])
            return f"holds only if {subject} was fixed before the sample, and not trained on it"
        for name in (name for name in bound.inputs if name in given):
            if not self._is_usual(name):
                meaning = term_text(bound.inputs[name])
                return f"its {name} is {meaning}, unlike the others'; give that a name with `names`"
        clash = (x for x in bound.allowed - bound.inputs.keys() if x in given and self._takers(x))
        return next((f"its {x} is a parameter, but the others' is a mean" for x in clash), None)

    def _takers(self, name: str) -> list["Offer"]:
        return [other for other in self.others if name in other.bound.inputs]

    def _is_usual(self, name: str) -> bool:
        """Whether a bound before it, about the same choice and sample, means the same by it."""
        meaning = self.meaning(self.bound.inputs[name])
        is_free = not any(name in other.bound.allowed for other in self.others)
        return is_free or any(
            other.meaning(other.bound.inputs[name]) == meaning and other._setting == self._setting
            for other in self._takers(name)
        )

    @cached_property
    def _setting(self) -> tuple[object, ...]:
        """Whether its risk is about one classifier, and how its sample is split or drawn from."""
        laws = ({self.meaning(law) for law in laws} for laws in self._laws.values())
        return _h in self._roles.values(), *laws

    def meaning(self, term: Term) -> Quotient:
        """Two terms have the same one if they are equal once their variables have usual names."""
        return _key(substitute(term, self._roles))

    @cached_property
    def _roles(self) -> dict[Term, Term]:
        bound = self.bound
        assert bound.claim is not None
        assert bound.risk is not None
        chosen, every = bound.risk.free, bound.claim.variables
        drawn = [self._draws.variable] if self._draws else []
        holders = {
            _Q: [x for x in chosen if x.sort == _Q.sort],
            _P: [x for x in every - chosen if x.sort == _P.sort],
            _h: [x for x in chosen if x.sort == CLASSIFIER],
            _LOSS: [x for x in every if _is_any_loss(x)],
            variable("H", _Q.sort): drawn,
            **{
                variable(role, COUNT): [x for x in every if self.sizes.get(x.name) == role]
                for role in self._laws
            },
            variable("P", _LEARNER): [x for x in every if x.sort == _LEARNER],
        }
        roles = {found[0]: usual for usual, found in holders.items() if len(found) == 1}
        # A variable without a role must not pass for the one whose name it has.
        return {x: variable(f"{x.name} ", x.label[1]) for x in every & holders.keys()} | roles


_LEARNER = function(S.sort, law(CLASSIFIER))


def _is_any_loss(x: Term) -> bool:
    """Whether it may be any loss in [0, 1]."""
    is_loss = x.sort.name == "function" and x.sort.parts[:-1] == (CLASSIFIER, EXAMPLE)
    return is_loss and x.sort.parts[-1].kind.name == "real" and lies_in(_SHARE, x.sort.parts[-1])


_SHARE = _LOSS(_w, _z)


def _key(term: Term) -> Quotient:
    return normal(_examples_outside(term))


def _examples_outside(term: Term) -> Term:
    """By Tonelli's theorem, the mean over examples is taken last."""
    term = Term(term.op, tuple(map(_examples_outside, term.args)), term.label)
    if term.op != "mean" or term.args[0].sort != _Q.sort:
        return term
    w, inner = term.args[1].args
    if inner.op != "mean" or inner.args[0].sort != S.sort or w in inner.args[0].free:
        return term
    z, body = inner.args[1].args
    if z in term.args[0].free or not lies_in(body, SHARE):
        return term
    return mean(inner.args[0], z, mean(term.args[0], w, body))


def _is_dealt(bound: Reading) -> bool:
    return any(has(term, "dealt") for term in bound.meanings.values())


def _restated(bound: Reading, changes: Mapping[Term, Term]) -> Reading:
    """The reading of its claim with these parts replaced."""
    assert bound.claim is not None
    change = partial(rewritten, rule=changes.get)
    still_free = tuple(x for x in bound.claim.uniform if x not in changes)
    claim = changed(bound.claim._replace(uniform=still_free), change)
    new = read_claim(bound.name, claim, {name: change(x) for name, x in bound.meanings.items()})
    kept = ("title", "source", "ranges", "doubt", "is_own")
    return replace(new, **{field: getattr(bound, field) for field in kept})


def _offer(bound: Reading, others: tuple[Offer, ...] = ()) -> Offer:
    """A bound for all m ≤ n at once is taken at m = n, so that m always counts a prior's sample."""
    assert bound.claim is not None
    parts = {x for term in bound.meanings.values() for x in subterms(term)}
    for m in (x for x in bound.claim.uniform if x.label[1] == COUNT):
        if (head := call("head", S, m)) in parts and call("tail", S, m) not in parts:
            return Offer(_restated(bound, {head: S, m: n}), others, m.name)
    return Offer(bound, others)


@lru_cache(maxsize=1)
def _general_bounds() -> tuple[Offer, ...]:
    """The catalogue's bounds for any loss. They need no margins."""
    likely = map(read, general_bounds())
    bounds = [x for x in likely if x.claim and any(map(_is_any_loss, x.claim.variables))]
    per_example = {variable("draws", COUNT): variable(_PER_EXAMPLE, COUNT)}
    return tuple(_offer(_restated(x, per_example) if _is_dealt(x) else x) for x in bounds)


def offers(also: Any) -> list[Offer]:
    found = list(_general_bounds())
    for statement in _own(also):
        if any(statement.id == offer.bound.name for offer in found):
            raise InputError(f"two of the bounds have the id {statement.id}")
        offer = _offer(read(statement), tuple(found))
        if not offer.bound.draws:  # its chance of failure is to be δ, whatever it is called
            offer = replace(offer, bound=replace(offer.bound, notes=()))
        found.append(offer)
    return found


def _own(also: Any) -> Iterator[Any]:
    for given in also if isinstance(also, list | tuple) else [also]:
        from pacmargin.theory.door import reading_of, statement_of  # only these need SymPy
        from pacmargin.theory.statements import Statement

        statement = statement_of(given) if is_bound_text(given) else given
        if not isinstance(statement, Statement) or reading_of(statement).risk is None:
            raise InputError(f"also has {shortened(statement)}; expected statements of bounds")
        yield statement
