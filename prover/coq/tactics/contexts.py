"""What is assumed at one place in a proof, and proofs of propositions from it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from textwrap import indent

from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.prover.coq.syntax import OPERATORS, All, Compared, Expr, Implies, Not, Prop, Sign
from pacmargin.prover.coq.tactics.advice import SignSearch
from pacmargin.prover.coq.tactics.normal_forms import Rewriter
from pacmargin.prover.coq.tactics.scripts import Known, ProofBlock, Stuck, chained, cite, conjoined
from pacmargin.prover.coq.tactics.signs import Signs
from pacmargin.prover.coq.tactics.unknowns import Refined, Unknowns, degree


class ProofContext:
    def __init__(self, search: SignSearch, block: ProofBlock) -> None:
        self.search, self.block = search, block
        self._known: list[Known] = []
        self._pending: list[tuple[Implies, str]] = []
        self._replaced: dict[Expr, tuple[Expr, str]] = {}
        self._rewriter: Rewriter | None = None

    def inner(self, *assumptions: Prop, variables: Sequence[Expr] = ()) -> "ProofContext":
        inner = ProofContext(self.search, ProofBlock(self.block, variables))
        inner._known, inner._pending = list(self._known), list(self._pending)
        inner._replaced = dict(self._replaced)
        inner.assume(*assumptions)
        return inner

    def assume(self, *assumptions: Prop) -> None:
        for assumption in assumptions:
            self.add(assumption, self.block.assume(assumption))

    def add(self, prop: Prop, proof: str) -> None:
        """Use a proved proposition from here on. An implication waits until its premise holds."""
        self._rewriter = None
        match prop:
            case Sign():
                self._known.append(self.block.known(prop, proof))
            case Compared():
                self.add(prop.gap, cite("proj1", prop.equivalence, proof))
            case Implies():
                self._pending.append((prop, proof))
            case All():
                for i, part in enumerate(prop.parts, 1):
                    self.add(part, proof if i == len(prop.parts) else cite("proj1", proof))
                    proof = cite("proj2", proof)

    def replace(self, x: Expr, value: Expr, proof: str) -> None:
        """Write a variable as this value from here on."""
        if x not in self._replaced:
            normal = self.rewriter.normal(value)
            if x.text not in normal.expr.variables:
                self._replaced[x] = normal.expr, str(chained(proof, normal.proof))
                self._rewriter = None

    @property
    def rewriter(self) -> Rewriter:
        """Normal forms depend on signs, so each new fact has all of them read again."""
        while self._rewriter is None:
            self._read_facts()
            if not self.block.find("False"):
                self._apply_implications()
        return self._rewriter

    def _read_facts(self) -> None:
        signs = Signs(self.search, self.block)
        waiting = sorted(
            (known for known in self._known if known.relation != "integer"),
            key=lambda known: (known.expr.depth, "/" in known.expr.text, len(known.expr.text)),
        )
        for _ in range(2):
            for known in list(waiting):
                if self.block.find("False"):
                    break
                with suppress(Stuck):
                    value, shown, proof = Rewriter(signs, self._replaced).normal(known.expr)
                    normal = known.restated(self.block, shown, proof and cite("eq_sym", proof))
                    if known.relation == "==" and self._solve(signs, value, normal):
                        return self._read_facts()
                    signs.learn(value, normal)
                    waiting.remove(known)
        self._rewriter = Rewriter(signs, self._replaced)
        return None

    def _solve(self, signs: Signs, u: Quotient, zero: Known) -> bool:
        """Eliminate a variable by a linear equation that has no function of a variable."""
        unknowns = signs.unknowns
        moving = unknowns.moving(u)
        for x in moving if all(unknowns.expr(x).op == "variable" for x in moving) else ():
            slope = u.partial(x)
            if degree(u, x) == 1 and not unknowns.moving(slope) and signs.side(slope, "!="):
                variable, value = unknowns.expr(x), unknowns.show(x.term - u / slope)
                scaled = zero.scaled(unknowns.show(slope**-1))
                solved = signs.restate(variable - value, scaled)
                self._replaced[variable] = value, cite("proj2 eq_gap", solved.proof)
                return True
        return False

    def _apply_implications(self) -> None:
        pending, self._pending = self._pending, []
        reduced: list[tuple[Prop, str]] = []
        for prop, proof in pending:
            rest: Prop = prop
            with suppress(Stuck):
                while isinstance(rest, Implies):
                    proof, rest = cite(proof, self.prove(rest.premise)), rest.conclusion
            reduced.append((rest, proof))
        self._pending = [(rest, proof) for rest, proof in reduced if isinstance(rest, Implies)]
        for rest, proof in reduced:
            if not isinstance(rest, Implies):
                self.add(rest, proof)

    def prove(self, prop: Prop) -> str:
        if name := self.block.find(prop):
            return name
        match prop:
            case Sign(relation="integer"):
                return self._integer(prop.expr)
            case Sign():
                return self.known(prop.expr, prop.relation).proof
            case Compared():
                return cite("proj2", prop.equivalence, self.prove(prop.gap))
            case All():
                return conjoined(list(map(self.prove, prop.parts)))
            case Implies():
                inner = self.inner()
                while isinstance(prop, Implies):
                    inner.assume(prop.premise)
                    prop = prop.conclusion
                return inner.block.discharge(prop, inner.prove_anyhow(prop))
            case Not():
                inner = self.inner(prop.denied)
                return inner.block.discharge("False", inner.absurd())

    def prove_anyhow(self, prop: Prop) -> str:
        """The same, where the assumptions may contradict each other."""
        if self.rewriter.signs.is_empty:
            with suppress(Stuck):
                return cite("False_ind _", self.absurd())
        return self.prove(prop)

    def known(self, expr: Expr, relation: str) -> Known:
        rewriter = self.rewriter
        if absurd := self.block.find("False"):
            self.block.exact(Sign(expr, relation), cite("False_ind _", absurd))
        return rewriter.prove(expr, relation)

    def equal(self, left: Expr, right: Expr) -> str:
        if left == right:
            return cite("eq_refl", left)
        return cite(f"proj2 (@eq_gap {left} {right})", self.known(left - right, "==").proof)

    def absurd(self) -> str:
        return self.rewriter.signs.absurd()

    def conclude(self, goal: Sign, known: Known) -> Known:
        """A sign from that of another expression, which is usually equal."""
        with suppress(Stuck):
            same = self.equal(goal.expr, known.expr)
            return known.weakened(goal.relation).restated(self.block, goal.expr, same)
        self.add(known.sign, known.proof)
        return self.known(goal.expr, goal.relation)

    def _integer(self, expr: Expr) -> str:
        def plainly(expr: Expr) -> str:
            if name := self.block.find(Sign(expr, "integer")):
                return name
            if expr.op == "number":
                return cite("integer_literal", expr)
            if expr.op == "/" or not expr.is_arithmetic:
                raise Stuck(f"{expr.text} is not plainly an integer")
            if expr.op == "^":
                return cite("integer_pow", plainly(*expr.args), expr.index)
            return cite(f"integer_{OPERATORS.get(expr.op, 'opp')}", *map(plainly, expr.args))

        whole = [known.expr for known in self._known if known.relation == "integer"]
        for other in (expr, self.rewriter.normal(expr).expr, *whole):
            with suppress(Stuck):
                proof = cite("same integer", self.equal(expr, other), plainly(other))
                return self.block.exact(Sign(expr, "integer"), proof)
        raise Stuck(f"{expr.text} is not plainly an integer")


def proved(
    name: str, variables: Sequence[Expr], conclusion: object, prove: Callable[[ProofContext], str]
) -> str:
    """The text of a lemma. Its hypotheses are what `prove` assumes in the context."""
    unknowns = Unknowns()
    while True:
        context = ProofContext(SignSearch(unknowns), ProofBlock(None, variables))
        with suppress(Refined):
            script = indent(context.block.script(prove(context)), "  ")
            statement = context.block.statement(conclusion)
            return f"Lemma {name} : {statement}.\nProof.\n{script}\nQed.\n"
