"""Hands a statement about real numbers to the inequality prover.

The proofs of the catalogue's lemmas are stored beside this file, to spare the search. They are
replayed by the checker every time, so a stale one costs time and nothing else.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pacmargin.prover.calculus.errors import Unjustified
from pacmargin.prover.checker import Rejected, check_proof
from pacmargin.runtime.files import write_atomically
from pacmargin.runtime.timeout import TimedOut, run_with_timeout
from pacmargin.theory.catalogue import everything
from pacmargin.theory.statements import Statement
from pacmargin.theory.steps import RealInequality
from pacmargin.theory.terms import is_plain

STORE = Path(__file__).with_name("lemma_proofs.json")
SECONDS = 10


@cache
def _stored() -> dict[str, Any]:
    return dict(json.loads(STORE.read_text(encoding="utf-8")))


def has_stored_proof(lemma: Statement) -> bool:
    return lemma.id in _stored() and _proves(_stored()[lemma.id], lemma)


def require_proof(lemma: Statement) -> None:
    if lemma.failure is not None or not all(map(is_plain, (*lemma.hypotheses, lemma.conclusion))):
        raise Unjustified("the inequality prover takes statements about real numbers alone")
    if not has_stored_proof(lemma) and not _proves(_search(lemma), lemma):
        raise Unjustified(f"the inequality prover found no proof in {SECONDS} s")


def _proves(tree: object, lemma: Statement) -> bool:
    try:
        check_proof(lemma.conclusion, lemma.hypotheses, tree)
    except Rejected:
        return False
    return True


def _search(lemma: Statement) -> object:
    from pacmargin.prover.search import find_proof

    arguments = (lemma.conclusion, list(lemma.hypotheses), SECONDS)
    try:
        return run_with_timeout(find_proof, *arguments, seconds=SECONDS + 1)
    except TimedOut:
        return None


def store_proofs() -> None:
    """Search again for each of the catalogue's lemmas that has no stored proof."""
    lemmas = [s for s in everything().values() if isinstance(s.proof, RealInequality)]
    trees = {s.id: _stored()[s.id] if has_stored_proof(s) else _search(s) for s in lemmas}
    rows = [f"{json.dumps(name)}: {json.dumps(tree)}" for name, tree in sorted(trees.items())]
    write_atomically(STORE, "{\n" + ",\n".join(rows) + "\n}\n")
    _stored.cache_clear()


if __name__ == "__main__":
    store_proofs()
