"""Why a step was rejected, and what is likely to mend it."""

from collections.abc import Iterator

from pacmargin.kernel.errors import NotShown
from pacmargin.kernel.logic.definedness import needed_parts
from pacmargin.kernel.logic.forms import may_be_infinite
from pacmargin.kernel.logic.normal_forms import normal
from pacmargin.kernel.primitives import FUNCTIONS
from pacmargin.kernel.sorts import REAL
from pacmargin.kernel.terms import INFINITY, Term
from pacmargin.prover.calculus.display import text

_ASSUME = "Add it to the hypotheses, pass a step that shows it as given=[…], or use when="


def explained(error: Exception) -> str:
    if not isinstance(error, NotShown):
        return str(error)
    return f"{error.role} is not shown: {text(error.formula)}. {_remedy(error)}"


def _remedy(error: NotShown) -> str:
    parts = list(_outside_binders(error.formula))
    wild = [x for x in parts if x.sort == REAL and may_be_infinite(x) and x is not INFINITY]
    if INFINITY in parts and wild:
        return _for_infinity(wild[0])
    if error.gave_up:
        return "z3 ran out of effort: take smaller steps, or state it as a lemma in a few symbols"
    known = {normal(x) for premise in error.premises for x in _outside_binders(premise)}
    strangers = [x for x in parts if x.op in ("mean", "divergence") and normal(x) not in known]
    if strangers and not error.role.startswith("a condition"):
        return f"Nothing that it is given speaks of {text(strangers[0])}. " + _for_term(
            strangers[0]
        )
    if not error.role.startswith(("the claim", "the pointwise claim")):
        return _ASSUME + "."
    if any(x.op in FUNCTIONS and x.free for x in parts):
        return (
            "If it is true, a step may be missing from given=[…]. Arithmetic knows little of log, "
            "exp and kl: state what you need of them with proof=RealInequality(), and use that."
        )
    return "If it is true, a step is missing from given=[…], or a hypothesis is."


def _for_infinity(term: Term) -> str:
    if term.op == "mean":
        return f"{text(term)} may be infinite: bound it with Average, or clip what it averages."
    advice = "Divergence(Q, P) < oo" if term.op == "divergence" else "that it is finite"
    return f"{text(term)} may be infinite: add the hypothesis {advice}, or use when=."


def _for_term(term: Term) -> str:
    if term.op == "divergence":
        return "`pacmargin list KL` shows the lemmas that compute one."
    return (
        "Two means are the same only if they are written alike: Average relates them, Linearity "
        "multiplies one out, and the axiom tonelli swaps two."
    )


def _outside_binders(term: Term) -> Iterator[Term]:
    """Its parts, the innermost first."""
    for part, _ in needed_parts(term):
        yield from _outside_binders(part)
    yield term
