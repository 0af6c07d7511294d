"""What is assumed at one place in a proof, and proofs of propositions from it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from textwrap import indent

from pacmargin.kernel.algebra.quotients import Quotient
from pacmargin.prover.coq.normal_forms import Normaliser
from pacmargin.prover.coq.scripts import Block, Known, Stuck, chained, conjoined, term
from pacmargin.prover.coq.signs import Search, Signs
from pacmargin.prover.coq.syntax import OPERATORS, All, Comparison, Expr, Implies, Not, Prop, Sign
from pacmargin.prover.coq.unknowns import Refined, Unknowns, degree


class Context:
    def __init__(self, search: Search, block: Block) -> None:
        self.search, self.block = search, block
        self._known: list[Known] = []
        self._pending: list[tuple[Implies, str]] = []
        self._replaced: dict[Expr, tuple[Expr, str]] = {}
        self._normaliser: Normaliser | None = None

    def inner(self, *assumptions: Prop, variables: Sequence[Expr] = ()) -> "Context":
        inner = Context(self.search, Block(self.block, variables))
        inner._known, inner._pending = list(self._known), list(self._pending)
        inner._replaced = dict(self._replaced)
        inner.assume(*assumptions)
        return inner

    def assume(self, *assumptions: Prop) -> None:
        for assumption in assumptions:
            self.add(assumption, self.block.assume(assumption))

    def add(self, prop: Prop, proof: str) -> None:
        """Use a proved proposition from here on. An implication waits until its premise holds."""
        self._normaliser = None
        match prop:
            case Sign():
                self._known.append(Known(prop.expr, prop.relation, self.block.exact(prop, proof)))
            case Comparison():
                self.add(prop.gap, term("proj1", prop.equivalence, proof))
            case Implies():
                self._pending.append((prop, proof))
            case All():
                for i, part in enumerate(prop.parts, 1):
                    self.add(part, proof if i == len(prop.parts) else term("proj1", proof))
                    proof = term("proj2", proof)

    def replace(self, x: Expr, value: Expr, proof: str) -> None:
        """Write a variable as this value from here on."""
        if x not in self._replaced:
            normal = self.normaliser.normal(value)
            if x.text not in normal.expr.variables:
                self._replaced[x] = normal.expr, str(chained(proof, normal.proof))
                self._normaliser = None

    @property
    def normaliser(self) -> Normaliser:
        """Normal forms depend on signs, so each new fact has all of them read again."""
        while self._normaliser is None:
            self._read_facts()
            if not self.block.find("False"):
                self._apply_implications()
        return self._normaliser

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
                    value, shown, proof = Normaliser(signs, self._replaced).normal(known.expr)
                    normal = known.restated(self.block, shown, proof and term("eq_sym", proof))
                    if known.relation == "==" and self._solve(signs, value, normal):
                        return self._read_facts()
                    signs.learn(value, normal)
                    waiting.remove(known)
        self._normaliser = Normaliser(signs, self._replaced)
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
                gap = variable - value
                solved = scaled.restated(self.block, gap, signs.identity(gap, scaled.expr))
                self._replaced[variable] = value, term("proj2 eq_gap", solved.proof)
                return True
        return False

    def _apply_implications(self) -> None:
        pending, self._pending = self._pending, []
        applied: list[tuple[Prop, str]] = []
        left = []
        for prop, proof in pending:
            rest: Prop = prop
            with suppress(Stuck):
                while isinstance(rest, Implies):
                    proof, rest = term(proof, self.prove(rest.premise)), rest.conclusion
            if isinstance(rest, Implies):
                left.append((rest, proof))
            else:
                applied.append((rest, proof))
        self._pending = left
        for each in applied:
            self.add(*each)

    def prove(self, prop: Prop) -> str:
        if name := self.block.find(prop):
            return name
        match prop:
            case Sign(relation="integer"):
                return self._integer(prop.expr)
            case Sign():
                return self.known(prop.expr, prop.relation).proof
            case Comparison():
                return term("proj2", prop.equivalence, self.prove(prop.gap))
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
        if self.normaliser.signs.is_empty:
            with suppress(Stuck):
                return term("False_ind _", self.absurd())
        return self.prove(prop)

    def known(self, expr: Expr, relation: str) -> Known:
        normaliser = self.normaliser
        if absurd := self.block.find("False"):
            self.block.exact(Sign(expr, relation), term("False_ind _", absurd))
        return normaliser.prove(expr, relation)

    def equal(self, left: Expr, right: Expr) -> str:
        if left == right:
            return term("eq_refl", left)
        return term(f"proj2 (@eq_gap {left} {right})", self.known(left - right, "==").proof)

    def absurd(self) -> str:
        return self.normaliser.signs.absurd()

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
                return term("integer_literal", expr)
            lemma = {**OPERATORS, "neg": "opp", "^": "pow"}.get(expr.op, "over")
            if lemma == "over":
                raise Stuck(f"{expr.text} is not plainly an integer")
            return term(
                f"integer_{lemma}", *map(plainly, expr.args), *[expr.index] * (lemma == "pow")
            )

        whole = [known.expr for known in self._known if known.relation == "integer"]
        for other in (expr, self.normaliser.normal(expr).expr, *whole):
            with suppress(Stuck):
                proof = term("same integer", self.equal(expr, other), plainly(other))
                return self.block.exact(Sign(expr, "integer"), proof)
        raise Stuck(f"{expr.text} is not plainly an integer")


def proved(
    name: str, variables: Sequence[Expr], conclusion: object, prove: Callable[[Context], str]
) -> str:
    """The text of a lemma. Its hypotheses are what `prove` assumes in the context."""
    unknowns = Unknowns()
    while True:
        context = Context(Search(unknowns), Block(None, variables))
        with suppress(Refined):
            script = indent(context.block.script(prove(context)), "  ")
            return (
                f"Lemma {name} : {context.block.statement(conclusion)}.\nProof.\n{script}\nQed.\n"
            )
