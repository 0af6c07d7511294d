"""Proves the sign of a quotient of polynomials from known signs, in steps that Coq can check.

z3 decides such questions for the kernel but gives no certificate, so here it only says which way
is worth going. Each way ends in an identity, such as u = q*f + r for a known f >= 0, and leaves
simpler signs to prove.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations

from pacmargin.kernel.algebra.facts import Fact
from pacmargin.kernel.algebra.quotients import Atom, Quotient, number
from pacmargin.kernel.algebra.regions import Region
from pacmargin.prover.coq.syntax import Expr, Sign
from pacmargin.prover.coq.tactics import boxes, constants, values
from pacmargin.prover.coq.tactics.advice import Adviser, SignSearch
from pacmargin.prover.coq.tactics.scripts import (
    Known,
    ProofBlock,
    Stuck,
    cite,
    either,
    excluded_middle,
    square,
)
from pacmargin.prover.coq.tactics.unknowns import degree, divided

MAX_SPLITS = 2
MAX_DEPTH = 24

LazyProof = Callable[[], Known]


class Signs(Adviser):
    def __init__(self, search: SignSearch, block: ProofBlock, facts: Iterable[Fact] = ()) -> None:
        super().__init__(search, block, facts)
        self._failed: dict[Fact, int] = {}
        self._open: set[Fact] = set()

    def prove(self, u: Quotient, relation: str) -> Known:
        """A named step, or Stuck."""
        fact, search = Fact(u, relation), self.search
        if known := self._recalled(fact):
            return known
        if fact in self._open or search.depth > MAX_DEPTH or self.advice(u, relation) is False:
            raise Stuck(f"{self._sign(fact)} does not seem to follow")
        self._open.add(fact)
        search.depth += 1
        try:
            for splits in range(MAX_SPLITS + 1) if search.depth == 1 else [search.splits_left]:
                if self._failed.get(fact, -1) < splits:
                    search.splits_left = splits
                    for attempt in self._attempts(u, relation):
                        with suppress(Stuck):
                            return self.settle(u, attempt().weakened(relation))
                    self._failed[fact] = splits
        finally:
            self._open.remove(fact)
            search.depth -= 1
        raise Stuck(f"no certificate was found for {self._sign(fact)}")

    def prove_expr(self, expr: Expr, relation: str) -> Known:
        """The same for arithmetic on unknowns."""
        return self.restate(expr, self.prove(self.unknowns.read(expr), relation))

    def settle(self, u: Quotient, known: Known) -> Known:
        """The sign of u, from that of another way to write it."""
        return self.restate(self.unknowns.show(u), known)

    def restate(self, expr: Expr, known: Known) -> Known:
        return known.restated(self.block, expr, self.identity(expr, known.expr))

    def identity(self, left: Expr, right: Expr) -> str | None:
        if left == right:
            return None
        divisors = dict.fromkeys(u for side in (left, right) for u in _divisors(side))
        nonzero = [self.prove_expr(u, "!=").proof for u in divisors]
        return self.block.by(f"{left.text} = {right.text}", "identity", *nonzero)

    def side(self, u: Quotient, relation: str) -> int:
        """1 or -1 if u or its negative is proved to have this relation to 0, and otherwise 0."""
        for side in (1, -1):
            if self.advice(side * u, relation):
                with suppress(Stuck):
                    self.prove(side * u, relation)
                    return side
        return 0

    def learn(self, u: Quotient, known: Known) -> None:
        """Keep the sign of u for later proofs, without the factors whose signs are known."""
        known = self.settle(u, known)
        constant, factors = u.factors
        is_product = [k for _, k in factors] != [1]
        for factor, k in factors if is_product and known.relation in (">", "!=") else ():
            if k > 0:
                split = self.unknowns.show(factor) * self.unknowns.show(u / factor)
                whole = self.restate(split, known.weakened("!="))
                self.learn(factor, Known(split.args[0], "!=", cite("factor_nonzero", whole.proof)))
        multipliers = [(number(abs(constant)), -1)] if abs(constant) not in (0, 1) else []
        for factor, k in factors if is_product else ():
            if side := self.side(factor, ">"):
                multipliers.append((side * factor, -k))
            elif k < 0:
                known = known.times(self.prove(factor, "!=").squared().power((1 - k) // 2))
                u *= factor ** (2 * ((1 - k) // 2))
        for factor, k in multipliers:
            known, u = known.times(self.prove(factor, ">").power(k)), u * factor**k
        self._keep(Fact(u, known.relation), self.settle(u, known))

    def _keep(self, fact: Fact, known: Known) -> None:
        u, relation = fact
        if fact in self.facts or (u.rational is not None and Region().shows(fact)):
            return
        if relation == ">=" and Fact(u, ">") in self.facts:
            return
        if relation != "!=" and self.advice(*fact.negated()):
            with suppress(Stuck):
                self.block.by("False", "lra", known.proof, self.prove(*fact.negated()).proof)
        shown = self.unknowns.show(u)
        if relation in ("==", "!="):
            self.settle(-u, known.opposite())
        if relation == "!=" and (side := self.side(u, ">=")):
            self._keep(Fact(side * u, ">"), self.settle(side * u, self._by_exclusion(side * u)))
        elif relation == ">=" and Fact(-u, ">=") in self.facts:
            zero = cite("both_signs", known.proof, self.prove_expr(-shown, ">=").proof)
            self._keep(Fact(u, "=="), self.settle(u, Known(shown, "==", zero)))
        else:
            self.facts = [old for old in self.facts if old != Fact(u, ">=")] + [fact]
            self._advice = {asked: True for asked, holds in self._advice.items() if holds}
            self._failed.clear()

    def absurd(self, spare: int = 0) -> str:
        """A proof of False: one fact fails by the others. The last `spare` are not tried."""
        if found := self.block.find("False"):
            return found
        for fact in reversed(self.facts[: len(self.facts) - spare]):
            others = Signs(self.search, self.block, (f for f in self.facts if f != fact))
            with suppress(Stuck):
                proofs = self.prove(*fact).proof, others.prove(*fact.negated()).proof
                return self.block.by("False", "lra", *proofs)
        raise Stuck("no contradiction was found among the hypotheses")

    def _attempts(self, u: Quotient, relation: str) -> Iterator[LazyProof]:
        """The ways to try, the surest first."""
        shown, moving = self.unknowns.show(u), self.unknowns.moving(u)
        if not moving and (side := constants.sign(shown, self.search.enclosed)):
            # Coq is slow to load interval arithmetic, and slower to list what that rests on.
            if relation == "!=":
                yield from self._by_sides(u, relation)
            elif u.atom:
                about = self._about(u.atom, u)
                yield from (proof for fact, proof in about if fact == Fact(u, ">"))
            elif len(u.top) == len(u.bottom) == 1:
                yield partial(self._by_factors, u, relation)
            yield partial(self._by_value, u, side)
            return
        if _factor_count(in_roots := self._in_roots(u)) > _factor_count(u):
            yield partial(self._by_roots, u, in_roots, relation)
        yield from self._by_equations(u, relation)
        constant, factors = u.factors
        if [k for _, k in factors] != [1] or abs(constant) != 1:
            yield partial(self._by_factors, u, relation)
        if relation in ("==", "!="):
            yield from self._by_sides(u, relation)
        elif u.bottom.is_one():
            if not u.atom and self._is_evident(u, relation):
                yield partial(self._by_monomials, u)
            if relation == ">" and self.block.find(Sign(shown, "!=")):
                yield partial(self._by_exclusion, u)
            yield from self._by_division(u, relation)
            yield from self._by_conjugates(u, relation)
            yield partial(boxes.positive, self, self.prove, u)
        if self.search.splits_left:
            for fact in dict.fromkeys(self._dividing_lines(u, relation)):
                yield partial(self._by_cases, Fact(u, relation), fact)
            yield partial(self._by_cases, Fact(u, relation), Fact(u, relation))

    def _by_value(self, u: Quotient, side: int) -> Known:
        shown = self.unknowns.show(side * u)
        known = constants.positive(self.block, shown, self.search.enclosed)
        return known if side > 0 else known.weakened("!=").opposite()

    def _about(self, x: Atom, u: Quotient, links: bool = True) -> Iterator[tuple[Fact, LazyProof]]:
        """The facts in which an unknown occurs, those that bring in the fewest others first."""

        def strangers(pair: tuple[Fact, LazyProof]) -> int:
            return len({*pair[0].term.atoms} - {*u.atoms})

        found = list(map(self._by_library, values.ranges(self, x)))
        found += [(fact, partial(self.prove, *fact)) for fact in self.facts if x in fact.term.atoms]
        yield from (pair for pair in found if not strangers(pair))
        found = [pair for pair in found if strangers(pair)]
        found += map(self._by_library, values.orders(self, x, self._neighbours(u))) if links else []
        yield from sorted(found, key=strangers)

    def _by_library(self, rule: values.Conditional) -> tuple[Fact, LazyProof]:
        def attempt() -> Known:
            proofs = (self.prove_expr(need.expr, need.relation).proof for need in rule.needs)
            return self.block.known(rule.sign, f"({rule.proof.format(*proofs)})")

        return Fact(self.unknowns.read(rule.sign.expr), rule.sign.relation), attempt

    def _neighbours(self, u: Quotient) -> list[Atom]:
        return list(dict.fromkeys(a for v in (u, *(f.term for f in self.facts)) for a in v.atoms))

    def _by_equations(self, u: Quotient, relation: str) -> Iterator[LazyProof]:
        """Eliminate the most deeply nested unknown of an equation, or lower its degree."""

        def attempt(equation: Quotient, x: Atom, proof: LazyProof) -> Known:
            quotient, remainder = divided(u, equation, x)
            rest = self.prove(remainder, relation)
            return proof().scaled(self.unknowns.show(quotient)).plus(rest)

        def rank(atom: Atom) -> tuple[bool, int, str]:
            expr = self.unknowns.expr(atom)
            return bool(expr.variables), expr.depth, atom.name

        links = any(kind == "==" for _, kind in self.facts)
        for x in sorted(u.atoms, key=rank, reverse=True):
            for (f, kind), proof in self._about(x, u, links):
                is_equation = kind == "==" and x == max(f.atoms, key=rank)
                if is_equation and degree(u, x) >= degree(f, x) > 0:
                    yield partial(attempt, f, x, proof)

    def _in_roots(self, u: Quotient) -> Quotient:
        """With x written as r**k, where r is its k-th root. That may reveal factors."""
        roots = [x for x in self.unknowns.moving(u) if self.unknowns.expr(x).op == "root"]
        powers = {
            self.unknowns.arguments(r)[0]: r.term ** self.unknowns.expr(r).index for r in roots
        }
        return u.map(lambda x: powers.get(x.term, x.term))

    def _by_roots(self, u: Quotient, in_roots: Quotient, relation: str) -> Known:
        known = self._by_factors(in_roots, relation)
        return self.prove(u - in_roots, "==").plus(known)

    def _by_factors(self, u: Quotient, relation: str) -> Known:
        if relation == "==":
            for factor, k in u.factors[1]:
                if k > 0 and self.advice(factor, "=="):
                    return self.prove(factor, "==").scaled(self.unknowns.show(u / factor))
        parts, rest = [], u
        for factor, k in u.factors[1]:
            wanted = ">" if k < 0 or relation != ">=" else ">="
            if relation == "!=":
                parts.append(self.prove(factor, "!=").power(k))
            elif k % 2 == 0 and wanted == ">=":
                parts.append(square(self.unknowns.show(factor)).power(k // 2))
            elif k < 0 and (k % 2 == 0 or not self.side(factor, ">")):
                k -= k % 2
                parts.append(self.prove(factor, "!=").squared().power(k // 2))
            elif k % 2 == 0 and relation == ">":
                parts.append(self.prove(factor, "!=").squared().power(k // 2))
            elif side := self.side(factor, wanted):
                factor *= side
                parts.append(self.prove(factor, wanted).power(k))
            else:
                continue
            rest /= factor**k
        if not parts:
            scale = number(abs(u.factors[0]))
            parts, rest = [self.prove(scale, ">")], u / scale
        return reduce(Known.times, parts, self.prove(rest, relation))

    def _by_sides(self, u: Quotient, relation: str) -> Iterator[LazyProof]:
        def both() -> Known:
            shown = self.unknowns.show(u)
            proofs = [self.prove_expr(v, ">=").proof for v in (shown, -shown)]
            return Known(shown, "==", cite("both_signs", *proofs))

        def negative() -> Known:
            return self.prove(-u, ">").weakened("!=").opposite()

        def multiple(f: Quotient, proof: LazyProof) -> Known:
            return proof().times(self.prove(u / f, "!="))

        if relation == "==":
            yield both
            return
        yield from (partial(self.prove, u, ">"), negative)
        for x in self.unknowns.moving(u):
            for (f, kind), proof in self._about(x, u):
                if kind == "!=" and (u / f).rational is not None:
                    yield partial(multiple, f, proof)

    def _by_exclusion(self, u: Quotient) -> Known:
        proofs = [self.prove(u, relation).proof for relation in (">=", "!=")]
        return Known(self.unknowns.show(u), ">", cite("nonneg_nonzero", *proofs))

    def _by_monomials(self, u: Quotient) -> Known:
        def power(x: Atom, k: int) -> Known:
            if self.advice(x.term, ">"):
                return self.prove(x.term, ">").power(k)
            if k % 2 == 0:
                return square(self.unknowns.expr(x)).power(k // 2)
            return self.prove(x.term, ">=").power(k)

        products = [
            reduce(Known.times, (power(*each) for each in powers), self.prove(number(c), ">"))
            for c, powers in u.monomials
        ]
        return reduce(Known.plus, products)

    def _by_division(self, u: Quotient, relation: str) -> Iterator[LazyProof]:
        """u = q*f + r, where f is known not to be negative, and q and r are not either."""

        def attempt(f: Fact, x: Atom, proof: LazyProof) -> Known:
            if f.term == u:
                return proof()
            quotient, remainder = divided(u, f.term, x)
            both_strict = relation == f.relation == ">"
            for first, second in [(">=", ">"), (">", ">=")] if both_strict else [(">=", relation)]:
                if self.advice(remainder, second) and self.advice(quotient, first):
                    rest = self.prove(remainder, second)
                    return proof().times(self.prove(quotient, first)).plus(rest)
            raise Stuck("the quotient or the remainder may be negative")

        def both(first: LazyProof, second: LazyProof) -> Known:
            return first().times(second())

        later = []
        for x in self.unknowns.moving(u) or u.atoms:
            facts = []
            for f, proof in self._about(x, u):
                if f.relation in (">", ">=") and degree(u, x) >= degree(f.term, x) > 0:
                    facts.append((f, proof))
                    yield partial(attempt, f, x, proof)
            for (f, first), (g, second) in combinations(facts, 2):
                if degree(u, x) > degree(f.term, x) == degree(g.term, x) == 1:
                    weaker = Fact(f.term * g.term, max(f.relation, g.relation))
                    later.append(partial(attempt, weaker, x, partial(both, first, second)))
            if degree(u, x) == 2:
                vertex = u.partial(x)
                proof = partial(square, self.unknowns.show(vertex))
                later.append(partial(attempt, Fact(vertex**2, ">="), x, proof))
        yield from later

    def _by_conjugates(self, u: Quotient, relation: str) -> Iterator[LazyProof]:
        """a + b has the sign of a**2 - b**2 if a >= 0, and squaring removes a square root."""

        def attempt(a: Quotient) -> Known:
            first, second = self.unknowns.show(a), self.unknowns.show(u - a)
            proofs = self.prove(a, ">="), self.prove_expr(first**2 - second**2, relation)
            proof = cite("dominant", strictness(relation), *(known.proof for known in proofs))
            return self.block.known(Sign(first + second, relation), proof)

        for x in self.unknowns.moving(u):
            if self.unknowns.expr(x).head == "sqrt" and degree(u, x) == 1:
                with_root = u.coefficients(x)[1] * x.term
                yield from (partial(attempt, a) for a in (with_root, u - with_root) if a != u)

    def _dividing_lines(self, u: Quotient, relation: str) -> Iterator[Fact]:
        """Facts that may hold or fail, and on either side of which the sign may be plain."""
        factors = [factor for factor, _ in u.factors[1]]
        lines = factors if len(factors) > 1 else []
        lines += [f for f, kind in self.facts if kind == "!="]
        for x in self._neighbours(u):
            lines += values.turning_points(self, x, u.atoms) if x in u.atoms else []
            lines += self.unknowns.arguments(x) if self.unknowns.expr(x).op == "Rabs" else []
        for x in self.unknowns.moving(u):
            lines += [*u.coefficients(x).values(), x.term]
        for line in [*boxes.far_ends(self, u), *lines]:
            if self.unknowns.moving(line):
                fact = Fact((-line if self.advice(-line, ">=") else line).numerator, ">")
                if not self.advice(*fact) and not self.advice(*fact.negated()):
                    yield fact

    def _by_cases(self, goal: Fact, fact: Fact) -> Known:
        """With the goal itself for the fact, this is a proof by contradiction."""
        sign, wanted, proofs = self._sign(fact), self._sign(goal), []
        self.search.splits_left -= 1
        try:
            for u, case in ((fact.term, sign), (-fact.term, sign.negated())):
                inner = Signs(self.search, ProofBlock(self.block), self.facts)
                given = Known(case.expr, case.relation, inner.block.assume(case))
                if case != wanted:
                    inner.learn(u, given)
                if case != wanted and (goal == fact or inner.is_empty):
                    added = sum(f not in self.facts for f in inner.facts) if goal == fact else 0
                    proof = cite("False_ind _", inner.absurd(added))
                else:
                    proof = inner.prove(*goal).proof
                proofs.append(inner.block.discharge(wanted, proof))
        finally:
            self.search.splits_left += 1
        return Known(wanted.expr, goal.relation, either(excluded_middle(sign), *proofs))


def strictness(relation: str) -> str:
    return "true" if relation == ">" else "false"


def _factor_count(u: Quotient) -> int:
    return sum(abs(k) for _, k in u.factors[1])


def _divisors(expr: Expr, divides: bool = False) -> Iterator[Expr]:
    """The factors that `field` needs to be other than 0."""
    if divides and expr.op not in ("*", "/", "^", "neg", "number"):
        yield expr
    elif not expr.is_call:
        for i, part in enumerate(expr.args):
            yield from _divisors(part, divides or (expr.op == "/" and i == 1))
