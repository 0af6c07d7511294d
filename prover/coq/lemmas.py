"""One Coq lemma for each step of a proof tree: it follows from the lemmas of the step's goals."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.algebra.quotients import Atom, Quotient
from pacmargin.kernel.algebra.reading import Reader
from pacmargin.kernel.algebra.regions import Region
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.claims import read_claim
from pacmargin.kernel.inequalities.replay import ProofTree, details_of
from pacmargin.kernel.terms import Term
from pacmargin.prover.coq.functions import COQ_NAMES, domain, exp, ln
from pacmargin.prover.coq.statements import Translation, internal
from pacmargin.prover.coq.syntax import (
    ONE,
    PREDICATES,
    All,
    Expr,
    NotExportable,
    Prop,
    Sign,
    implication,
    literal,
    symbol,
)
from pacmargin.prover.coq.tactics import analysis, boxes
from pacmargin.prover.coq.tactics.contexts import ProofContext, proved
from pacmargin.prover.coq.tactics.limits import E, Limits
from pacmargin.prover.coq.tactics.scripts import (
    Known,
    Stuck,
    cite,
    conjoined,
    either,
    excluded_middle,
)
from pacmargin.prover.coq.tactics.signs import strictness
from pacmargin.prover.coq.tactics.unknowns import written

MOST_BOXES = 4_000
_T = symbol("t")
# The ways to near an end, each with the lemma that it shrinks to 0 with e.
_GAPS = {"shrinks_id": E, "shrinks_square": E**2, "shrinks_exp": exp(-(1 / E))}


class StepLemma(NamedTuple):
    name: str
    variables: list[Expr]
    hypotheses: list[Prop]
    conclusion: Sign

    @staticmethod
    def of(goal: Goal, name: str) -> "StepLemma":
        """A goal is about the points where its terms are defined, so that is assumed too."""
        facts = [Sign(_expr(u), relation) for u, relation in (*goal.region.facts, goal.fact)]
        parts = dict.fromkeys(part for fact in facts for part in fact.expr.parts())
        defined = [need for part in parts for need in domain(part) if "v_" in str(need)]
        hypotheses = {str(each): each for each in (*facts[:-1], *defined)}
        variables = list(map(internal, sorted(goal.variables)))
        return StepLemma(name, variables, list(hypotheses.values()), facts[-1])

    def instance(self, values: Mapping[str, Expr]) -> tuple[Prop, str]:
        statement = implication(self.hypotheses, self.conclusion).at(values)
        return statement, cite(self.name, *(x.at(values) for x in self.variables))

    def applied(self, context: ProofContext, values: Mapping[str, Expr] = {}) -> Known:
        proofs = [context.prove(hypothesis.at(values)) for hypothesis in self.hypotheses]
        proof = cite(self.instance(values)[1], *proofs)
        return context.block.known(self.conclusion.at(values), proof)


@lru_cache(maxsize=2_000)
def _expr(u: Quotient) -> Expr:
    return written(u, _atom)


def _atom(atom: Atom) -> Expr:
    if atom.kind == "variable":
        return internal(atom.name)
    if atom.kind == "exp":
        return exp(_expr(atom.args[0] / atom.index))
    if atom.kind not in COQ_NAMES:
        raise NotExportable(f"the export does not know the function {atom.kind}")
    index = atom.index if atom.kind == "root" else 0
    return Expr(COQ_NAMES[atom.kind], *map(_expr, atom.args), index=index)


def _read(term: Term) -> Expr:
    return Translation(internal).expr(term)


def lemma_text(lemma: StepLemma, region: Region, step: ProofTree, parts: list[StepLemma]) -> str:
    """The lemma with its proof, or NotExportable."""
    if (rule := getattr(_RuleProofs, f"by_{step['rule']}", None)) is None:
        raise NotExportable("the export does not know this rule")

    def proof(context: ProofContext) -> str:
        context.assume(*lemma.hypotheses)
        return str(rule(_RuleProofs(context, lemma.conclusion, region, parts), **details_of(step)))

    return proved(lemma.name, lemma.variables, lemma.conclusion, proof)


class _RangeEnd(NamedTuple):
    """One end of a variable's range. `at` is None if it is infinite."""

    side: int
    at: Expr | None
    by_limit: bool

    @property
    def option(self) -> str:
        return "None" if self.at is None else f"(Some {self.at})"

    @property
    def is_side(self) -> str:
        return "lower_side" if self.side > 0 else "upper_side"

    def inside(self, t: Expr, relation: str = ">") -> Prop:
        return All(()) if self.at is None else Sign(literal(self.side) * (t - self.at), relation)

    def path(self, gap: Expr) -> Expr:
        side = literal(self.side)
        return -side / gap if self.at is None else self.at + side * gap


class _RuleProofs:
    """Each `by_…` proves the goal by the kernel's rule of that name, and returns the proof."""

    def __init__(
        self, context: ProofContext, goal: Sign, region: Region, parts: list[StepLemma]
    ) -> None:
        self.context, self.goal, self.region, self.parts = context, goal, region, parts
        self.side_conditions: list[StepLemma] = []

    def _last(self, count: int) -> list[StepLemma]:
        """The main goals. Those before them are side conditions, which are put to use."""
        cut = len(self.parts) - count
        self.side_conditions = self.parts[:cut]
        for lemma in self.side_conditions:
            self.context.add(*lemma.instance({}))
        return self.parts[cut:]

    def _from(self, lemma: StepLemma, values: Mapping[str, Expr] = {}) -> str:
        return self._concluded(lemma.applied(self.context, values))

    def _concluded(self, known: Known) -> str:
        return self.context.conclude(self.goal, known).proof

    def _case(self, given: Prop, lemma: StepLemma | None) -> str:
        inner = self.context.inner(given)
        if lemma is None:
            return inner.block.discharge(self.goal, cite("False_ind _", inner.absurd()))
        known = inner.conclude(self.goal, lemma.applied(inner))
        return inner.block.discharge(self.goal, known.proof)

    def by_algebra(self) -> str:
        return self.context.prove_anyhow(self.goal)

    def by_intervals(self) -> str:
        rewriter = self.context.rewriter
        with suppress(Stuck):
            u = rewriter.normal(self.goal.expr).value
            boxes.positive(rewriter.signs, rewriter.signs.prove, u, MOST_BOXES)
        return self.by_algebra()

    def by_sign(self, of: int) -> str:
        u = self.goal.expr
        if self.goal.relation == "==":
            above, below = self.parts[::of]
            proofs = [self._signed(lemma, v, ">=").proof for lemma, v in ((above, u), (below, -u))]
            return cite("both_signs", *proofs)
        known = self._signed(self.parts[0], u if of > 0 else -u, ">").weakened("!=")
        return self._concluded(known if of > 0 else known.opposite())

    def _signed(self, lemma: StepLemma, u: Expr, relation: str) -> Known:
        return self.context.conclude(Sign(u, relation), lemma.applied(self.context))

    def by_cases(self, on: Term) -> str:
        signs = sorted(self.region.signs(Reader(self.region).term(on)))  # the others have no goal
        u, lemmas = _read(on), dict(zip(signs, self._last(len(signs)), strict=True))
        given = {-1: Sign(-u, ">"), 0: Sign(u, "=="), 1: Sign(u, ">")}
        proofs = [self._case(case, lemmas.get(s)) for s, case in given.items()]
        return cite("by_sign", u, *proofs)

    def by_integers(self, of: Term, after: int) -> str:
        gap = Reader(self.region).term(of) - after
        possible = [not self.region.shows(Fact(v, ">")) for v in (gap, 1 - gap)]
        u, lemmas = _read(of) - literal(after), iter(self._last(sum(possible)))
        proofs = [
            self._case(Sign(v, ">="), next(lemmas) if occurs else None)
            for v, occurs in zip((-u, u - 1), possible, strict=True)
        ]
        return either(cite("integer_gap", self.context.prove(Sign(u, "integer"))), *proofs)

    def by_substitute(self, variable: str, value: Term) -> str:
        (lemma,), x, u = self._last(1), internal(variable), _read(value)
        self.context.replace(x, u, self.context.equal(x, u))
        return self._from(lemma)

    def by_name(self, new: str, meaning: Term, **_: Term) -> str:
        return self._from(self._last(1)[0], {internal(new).text: _read(meaning)})

    by_change = by_name

    def by_invert(self, value: Term, new: str) -> str:
        (lemma,), y = self._last(1), _read(value)
        if y.op != "kl_inv":
            y = self.context.rewriter.normal(y).expr
        q, c = y.args
        needs = Sign(q, ">="), Sign(1 - q, ">"), Sign(c, ">=")
        facts = Sign(y - q, ">="), Sign(1 - y, ">"), Sign(Expr("kl", q, y) - c, "==")
        self.context.add(All(facts), cite("kl_inv_solves", *map(self.context.prove, needs)))
        return self._from(lemma, {internal(new).text: y})

    def by_have(self, nonnegative: Term) -> str:
        first, second = self._last(2)
        known = first.applied(self.context)
        self.context.add(known.sign, known.proof)
        return self._from(second)

    def by_contrapose(self, fact: int) -> str:
        inner, same = self.context.inner(self.goal.negated()), self.context.inner(self.goal)
        known = self.parts[0].applied(inner)
        inner.add(known.sign, known.proof)
        return either(
            excluded_middle(self.goal),
            same.block.discharge(self.goal, same.prove(self.goal)),
            inner.block.discharge(self.goal, cite("False_ind _", inner.absurd())),
        )

    def by_divide(self, by: Term, weak: bool = False) -> str:
        rest = self._last(1)[0].applied(self.context)
        factor = self.context.known(_read(by), ">=" if weak else ">")
        return self._concluded(rest.times(factor))

    def by_bound(self, below: Term) -> str:
        gap, rest = (lemma.applied(self.context) for lemma in self._last(2))
        return self._concluded(gap.plus(rest))

    def by_compare(self, left: Term, by: str) -> str:
        (lemma,), a, relation = self._last(1), _read(left), self.goal.relation
        b, strict = a - self.goal.expr, strictness(relation)
        if by == "square":
            gap, rule = a**2 - b**2, cite("by_squares", strict, self.context.prove(Sign(a, ">=")))
        elif by == "exp":
            gap, rule = exp(a) - exp(b), cite("follows_back", cite("exp_order", a, b), strict)
        else:
            order = cite("ln_order", *(self.context.prove(Sign(u, ">")) for u in (a, b)))
            gap, rule = ln(a) - ln(b), cite("follows_back", order, strict)
        proof = cite(rule, self._signed(lemma, gap, relation).proof)
        return self._concluded(self.context.block.known(Sign(a - b, relation), proof))

    def by_lemma(self, claim: Term, where: list[Term], values: dict[str, Term]) -> str:
        defined, true = read_claim(claim, where)
        own = self._last(len(defined) + len(true))
        at = {internal(name).text: _read(value) for name, value in values.items()}
        for lemma in own[: len(defined)]:
            self.context.add(*lemma.instance(at))
        return self._from(own[len(defined)], at)

    def by_monotone(self, variable: str, start: dict[str, Any], strict: bool = False) -> str:
        x, end, (at_end, shape) = internal(variable), _end(**start), self._last(2)
        relation, side, f = ">" if strict else ">=", literal(end.side), self.goal.expr
        value, starts, within = self._start(x, end, strict)
        inner = self._between(x, _T, end.inside(_T), Sign(side * (x - _T), ">"))
        slope, derivative = analysis.slope(inner, f, x, _T)
        sign = inner.conclude(Sign(side * slope, relation), shape.applied(inner, {x.text: _T}))
        function = analysis.function(x, f)
        slopes = inner.block.discharge(
            f"{{d | slope {function} t d /\\ {Sign(side * symbol('d'), relation)}}}",
            cite("exist _", slope, conjoined([derivative, sign.proof])),
        )
        continuous = analysis.unbroken(self.context, f, x, x)
        proof = cite("monotone", strictness(relation), function, side, end.option, value, x)
        proof = cite(proof, end.is_side, starts, within, continuous, slopes)
        return self._beyond(self.context, Known(f - value, relation, proof), value, at_end)

    def by_concave(
        self, variable: str, low: dict[str, Any], high: dict[str, Any], strict: bool = False
    ) -> str:
        x, ends, (*at_ends, shape) = internal(variable), (_end(**low), _end(**high)), self._last(3)
        relation, f = ">" if strict else ">=", self.goal.expr
        values, starts, within = zip(*(self._start(x, end, strict) for end in ends), strict=True)
        inner = self._between(x, _T, *(end.inside(_T) for end in ends))
        raw, derivative = analysis.slope(inner, f, x, _T)
        _, slope, same = inner.rewriter.normal(raw)
        bend, second = analysis.slope(inner, slope, _T, _T)
        sign = inner.conclude(Sign(-ONE * bend, relation), shape.applied(inner, {x.text: _T}))
        functions = analysis.function(x, f), analysis.function(_T, slope)
        first = inner.block.exact(f"slope {functions[0]} t {raw}", derivative)
        first = cite(f"eq_ind _ (slope {functions[0]} t)", first, "_", same or "eq_refl")
        slopes = inner.block.discharge(
            f"{{d | slope {functions[0]} t {slope} /\\ slope {functions[1]} t d"
            f" /\\ {Sign(-ONE * symbol('d'), relation)}}}",
            cite("exist _", bend, conjoined([first, second, sign.proof])),
        )
        proof = cite("concave", strictness(relation), *functions, *(e.option for e in ends))
        proof = cite(proof, *values, x, starts[0], within[0], starts[1], within[1], slopes)
        cases = []
        for value, lemma in zip(values, at_ends, strict=True):
            case = self.context.inner()
            known = Known(f - value, relation, case.block.assume(Sign(f - value, relation)))
            cases.append(case.block.discharge(self.goal, self._beyond(case, known, value, lemma)))
        return either(proof, *cases)

    def _between(self, x: Expr, point: Expr, *given: Prop) -> ProofContext:
        """The context at another point of the range, where the side conditions hold too."""
        inner = self.context.inner(*given, variables=[point if point == _T else E])
        for lemma in self.side_conditions:
            if x in lemma.variables:
                inner.add(*lemma.instance({x.text: point}))
        return inner

    def _beyond(self, context: ProofContext, gain: Known, value: Expr, at_end: StepLemma) -> str:
        """The goal, from what the term gains over its value at an end."""
        gain = gain.restated(context.block, gain.expr, None)
        total = gain.plus(self._signed(at_end, value, at_end.conclusion.relation))
        relation = self.goal.relation
        return cite("plus_back", PREDICATES[relation], total.weakened(relation).proof)

    def _start(self, x: Expr, end: _RangeEnd, strict: bool) -> tuple[Expr, str, str]:
        """The term's value or limit at an end, the proof of that, and that x is beyond the end."""
        f, context = self.goal.expr, self.context
        function, side = analysis.function(x, f), literal(end.side)
        if end.at is None or end.by_limit:
            value, starts = self._limit(x, end)
        else:
            value = f.at({x.text: end.at})
            continuous = analysis.unbroken(context, f, x, end.at)
            starts = cite("@starts_unbroken", function, side, end.at, end.is_side, continuous)
            if not strict:
                beyond = context.prove(end.inside(x, ">="))
                within = cite("within_closed", function, end.is_side, end.at, x, beyond)
                return value, starts, within
        return value, starts, cite("or_introl", context.prove(end.inside(x)))

    def _limit(self, x: Expr, end: _RangeEnd) -> tuple[Expr, str]:
        f, side = self.goal.expr, literal(end.side)
        failure = Stuck("no limit was found")
        for shrinks, gap in _GAPS.items():
            point = end.path(gap)
            before = All((end.inside(point), Sign(side * (x - point), ">")))
            near = self._between(x, point, Sign(E, ">"), before)
            inside = self.context.prove(end.inside(x))
            eventually = cite("passes", end.option, x, end.is_side, shrinks, inside)
            for linear in (False, True):
                try:
                    limits = Limits(self.context, near, eventually, linear)
                    value, proof = limits.limit(f.at({x.text: point}))
                except (Stuck, Rejected) as error:
                    failure = Stuck(f"its limit was not proved: {error}")
                    continue
                function = analysis.function(x, f)
                starts = cite("starts_at_limit", function, end.option, value, end.is_side, shrinks)
                return value, cite(starts, proof)
        raise failure


def _end(side: int, at: Term | None, limit: bool) -> _RangeEnd:
    return _RangeEnd(side, None if at is None else _read(at), limit)
