"""Hands a statement about real numbers to the inequality prover.

The proofs of the catalogue's lemmas are stored beside this file, to spare the search. They are
replayed by the kernel every time, so a stale one costs time and nothing else.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pacmargin.kernel import theorems as rules
from pacmargin.kernel.errors import Rejected
from pacmargin.kernel.inequalities.replay import ProofTree
from pacmargin.kernel.terms import Term, call, substitute, variable
from pacmargin.kernel.theorems import Theorem
from pacmargin.prover.inequalities.trees import read_tree, written_tree
from pacmargin.runtime.files import write_atomically
from pacmargin.runtime.timeout import TimedOut, run_with_timeout
from pacmargin.theory.catalogue import everything
from pacmargin.theory.conversion import to_term
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import RealInequality
from pacmargin.theory.symbols import domain
from pacmargin.theory.terms import is_plain

STORE = Path(__file__).with_name("lemma_proofs.json")


@cache
def _stored() -> dict[str, Any]:
    return dict(json.loads(STORE.read_text(encoding="utf-8")))


def stored_proof(lemma: Statement) -> tuple[Theorem, ProofTree] | None:
    assert isinstance(lemma.proof, RealInequality)
    with suppress(KeyError, Rejected):
        tree = lemma.proof._found or read_tree(_stored()[lemma.id])
        return _theorem(lemma, tree), tree
    return None


def prove_real_lemma(lemma: Statement) -> tuple[Theorem, ProofTree]:
    """The theorem, and the tree that proves it."""
    if lemma.failure is not None or not all(map(is_plain, (*lemma.hypotheses, lemma.conclusion))):
        raise Rejected("the inequality prover takes statements about real numbers alone")
    if proof := stored_proof(lemma):
        return proof
    tree = _search(lemma)
    return _theorem(lemma, tree), tree


def question(lemma: Statement) -> tuple[Term, list[Term]]:
    """The claim and its hypotheses in unrestricted variables, with their ranges as hypotheses."""
    plain = {x: variable(x.name) for x in lemma.claim.variables}
    claim, *where = lemma.claim.conclusion, *lemma.claim.hypotheses, *_ranges(lemma)
    return substitute(claim, plain), [substitute(x, plain) for x in where]


def _ranges(lemma: Statement) -> list[Term]:
    return [to_term(condition) for x in lemma.variables for condition in domain(x)]


def _theorem(lemma: Statement, tree: ProofTree) -> Theorem:
    claim, ranges = lemma.claim, _ranges(lemma)
    theorem = rules.inequality(claim.conclusion, [*claim.hypotheses, *ranges], tree)
    for condition in ranges:
        theorem = rules.cut(rules.arithmetic(condition, []), theorem)
    return rules.state(claim, rules.discharge(call("and", *claim.hypotheses), theorem, []))


def _search(lemma: Statement) -> ProofTree:
    from pacmargin.prover.search.finding import search

    assert isinstance(lemma.proof, RealInequality)
    seconds = lemma.proof.timeout
    with suppress(TimedOut):
        if tree := run_with_timeout(search, *question(lemma), seconds, seconds=seconds + 1).tree:
            return tree
    raise Rejected(
        f"the inequality prover found no proof in {seconds:g} s: give RealInequality "
        "a longer timeout, or let `prove` look for a counterexample"
    )


def store_proofs() -> None:
    """Search again for each of the catalogue's lemmas that has no stored proof."""
    lemmas = [s for s in everything().values() if isinstance(s.proof, RealInequality)]
    found = {s.id: written_tree(_search(s)) for s in lemmas if not stored_proof(s)}
    trees = {s.id: _stored().get(s.id) for s in lemmas} | found
    rows = [f"{json.dumps(name)}: {json.dumps(tree)}" for name, tree in sorted(trees.items())]
    write_atomically(STORE, "{\n" + ",\n".join(rows) + "\n}\n")
    _stored.cache_clear()


if __name__ == "__main__":
    store_proofs()
