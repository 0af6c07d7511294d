"""What a reading says of one trial: formulas in parameters and statistics.

A parameter is a variable of a number. A statistic is a mean, a divergence or another part that
only a trial gives a value to.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

from pacmargin.kernel.claims import FINITE_DIMENSION, SAMPLES, Claim, S, d, n
from pacmargin.kernel.logic.forms import lies_in
from pacmargin.kernel.sorts import (
    CLASSIFIER,
    DIRECTION,
    EXAMPLE,
    NONNEGATIVE,
    REAL,
    SHARE,
    TRUTH,
    law,
)
from pacmargin.kernel.terms import (
    Term,
    call,
    indicator,
    joined,
    operands,
    substitute,
    subterms,
    variable,
)
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.relations import low_and_high
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.claims import changed, read_claim
from pacmargin.theory.reading.parts import has, is_plain, outermost, range_conditions, rewritten
from pacmargin.theory.reading.record import Draws, Reading


@dataclass(frozen=True, eq=False)
class Event:
    """Where the conditions and the hypotheses hold, so does the conclusion, but for `failure`."""

    name: str
    statistics: Mapping[str, Term]
    conclusion: Term
    hypotheses: tuple[Term, ...]
    conditions: tuple[Term, ...]  # the hypotheses without a statistic, and the parameters' ranges
    failure: Term
    fixed: tuple[Term, ...]  # parameters
    uniform: tuple[Term, ...]

    @staticmethod
    def of(reading: Reading) -> "Event":
        claim, draws = reading.claim, reading.draws
        assert claim is not None
        assert claim.failure is not None
        assert reading.event is not None
        failure = claim.failure + draws.chance if draws else claim.failure
        if not failure.free.isdisjoint({S, *claim.uniform}):
            raise InputError(f"the chance that {reading.name} fails must be fixed in advance")
        claimed = [x for x in operands("and", reading.event) if not is_limit(x)]
        stated = [x for h in claim.hypotheses for x in operands("and", h)]
        formulas = [joined("and", claimed), failure, *(x for x in stated if x != FINITE_DIMENSION)]
        parts = dict.fromkeys(x for formula in formulas for x in outermost(formula))
        taken, variables = names_of(reading), {x.name for x in variables_of(reading)}
        spare = (unused(f"term {i}", taken) for i in count(1))
        known = {term: name for name, term in reading.meanings.items() if name not in variables}
        names = {term: known.get(term) or next(spare) for term in parts}
        conclusion, failure, *hypotheses = (with_variables(x, names) for x in formulas)
        numbers = sorted((x for x in variables_of(reading) if x.sort == REAL), key=lambda x: x.name)
        ranges = [condition for x in numbers for condition in range_conditions(*x.label)]
        return Event(
            reading.name,
            {name: term for term, name in names.items()},
            conclusion,
            tuple(x for x in hypotheses if x not in stated),
            (*ranges, *(x for x in hypotheses if x in stated)),
            failure,
            tuple(x for x in numbers if x not in claim.uniform),
            tuple(x for x in numbers if x in claim.uniform),
        )

    @cached_property
    def delta(self) -> str | None:
        """The name of the variable that the option `delta` sets."""
        if self.failure in self.fixed and not self.failure.label[1].whole:
            return self.failure.name
        return None if any(x.name == "delta" for x in self.uniform) else "delta"

    def parameters_in(self, formula: Term) -> frozenset[str]:
        """Their names, be they inside its statistics."""
        inner = (self.statistics[name] for name in self.statistics_in(formula))
        return names_in(formula).union(*map(names_in, inner))

    def statistics_in(self, formula: Term) -> list[str]:
        names = {x.name for x in formula.free}
        return [name for name in self.statistics if name in names]


def variables_of(reading: Reading) -> frozenset[Term]:
    """Those of its claim, and of the law that it draws classifiers from."""
    assert reading.claim is not None
    return reading.claim.variables.union(reading.draws.law.free if reading.draws else ())


def names_of(reading: Reading) -> set[str]:
    """Those of its variables, be they bound, and of its means."""
    assert reading.claim is not None
    terms = *reading.claim.hypotheses, reading.claim.conclusion, *variables_of(reading)
    return all_names(*terms).union(reading.meanings)


def all_names(*terms: Term) -> set[str]:
    """Those of the bound variables too."""
    return {x.name for term in terms for x in subterms(term) if x.op == "variable"}


def unused(name: str, taken: Collection[str]) -> str:
    """Numbers go by their names, so each name that the simulator invents comes from here."""
    return unused(f"{name}ʹ", taken) if name in taken else name


def is_loss(function: Term) -> bool:
    """Whether a variable may be any loss in [0, 1] of an example, and perhaps of a classifier."""
    if function.sort.name != "function":
        return False
    *inputs, value = function.sort.parts
    fits = value.kind == REAL and not value.above_low and not value.whole
    return fits and inputs in ([EXAMPLE], [CLASSIFIER, EXAMPLE], [EXAMPLE, CLASSIFIER])


def is_subject(x: Term) -> bool:
    """Whether a variable is one that a learner can choose."""
    is_classifier = x.sort in (DIRECTION, CLASSIFIER, law(CLASSIFIER))
    return is_classifier or (is_loss(x) and CLASSIFIER not in x.sort.parts)


def is_limit(conjunct: Term) -> bool:
    """No trial tests such a part of a conclusion, so it must have been proved."""
    return has(conjunct, "tends") and S not in conjunct.free


def with_variables(term: Term, names: Mapping[Term, str]) -> Term:
    """With a variable for each named part. That of a condition is 1 where it holds, and else 0."""

    def stand_in(part: Term) -> Term | None:
        if part not in names:
            return None
        if part.sort == TRUTH:
            return variable(names[part], SHARE).equals(1)
        sort = next(x for x in (SHARE, NONNEGATIVE, REAL) if lies_in(part, x))
        return variable(names[part], sort)

    return term if is_plain(term) else rewritten(term, stand_in)


def set_apart(moving: Collection[str], *terms: Term) -> tuple[list[Term], dict[str, Term]]:
    """The terms with a variable for each largest part with nothing `moving`; and those parts."""
    names, taken = dict[Term, str](), all_names(*terms).union(moving)

    def stand_in(part: Term) -> Term | None:
        if part.op == "lambda" or not part.args:
            return part
        if part.sort == REAL and names_in(part).isdisjoint(moving):
            return variable(names.setdefault(part, unused(f"fixed part {len(names)}", taken)))
        return None

    return [rewritten(x, stand_in) for x in terms], {name: part for part, name in names.items()}


def _is_of_classifier(x: Term) -> bool:
    return (
        x.sort.name == "function"
        and x.sort.parts[:-1] == (CLASSIFIER,)
        and x.sort.parts[-1].kind == REAL
    )


def _constant(function: Term) -> Term:
    """The instance of a function of the classifier, such as a code's length, that is one number."""
    sort = function.sort.parts[-1]._replace(extended=False, bounded=False)
    return call("lambda", variable("any classifier", CLASSIFIER), variable(function.name, sort))


def about_samples(reading: Reading) -> Reading:
    """One with a chance of failure: P_S[bad] ≤ p says that `bad` is false, but for a chance p."""
    claim = reading.claim
    assert claim is not None
    assert reading.event is not None
    if has(claim.conclusion, "big_o"):
        raise InputError(f"{reading.name} has an unstated constant, so it cannot be simulated")
    for x in (x for x in claim.uniform if x.sort != REAL and not is_subject(x)):
        raise InputError(f"{reading.name} holds for every {x.name}, which no learner here chooses")
    # Only the sample's size and the dimension go by n and d.
    variables = variables_of(reading)
    apart = (x for x in variables - {n, d} if x.name in (n.name, d.name))
    values = {x: variable(unused(x.name, names_of(reading)), x.label[1]) for x in apart}
    values |= {x: _constant(values.get(x, x)) for x in variables if _is_of_classifier(x)}
    if values:
        change = partial(substitute, values=values)
        claim, draws = changed(claim, change), reading.draws
        reading = Reading(
            reading.name,
            claim=claim,
            event=change(reading.event),
            draws=draws and Draws(*map(change, draws)),
            meanings={name: change(x) for name, x in reading.meanings.items()},
            ranges=reading.ranges,
        )
    if claim.failure is not None:
        return reading
    sides = low_and_high(claim.conclusion)
    if sides and "=" in claim.conclusion.op and S not in claim.variables:
        chance, limit = sides
        body = chance.args[1](S) if chance.op == "mean" and chance.args[0] is SAMPLES else limit
        if body is not limit and body.op == "if" and body is indicator(body.args[0]):
            likely = Claim(claim.hypotheses, call("not", body.args[0]), limit)
            return replace(read_claim(reading.name, likely), ranges=reading.ranges)
    raise InputError(
        f"{reading.name} bounds no probability of failure over the sample, so there is nothing "
        "to count; check it with verify"
    )
