"""The loss behind a mean, as a function of one example's margin y⟨ŵ,x⟩/‖x‖."""

from pacmargin.kernel.claims import d, w_hat
from pacmargin.kernel.terms import Term, call, joined, number, operands, subterms, variable
from pacmargin.syntax.variables import names_in
from pacmargin.theory.reading.parts import is_plain, rewritten

MARGIN = variable("margin")


def loss_of(mean: Term) -> Term | None:
    """None if it is no mean over examples of such a function."""
    if mean.op != "mean" or MARGIN.name in names_in(mean):
        return None
    z, body = mean.args[1].args
    indices = {x.args[2].args[0].name for x in subterms(body) if x.op == "sum"}
    if z.sort.name != "example" or indices & {MARGIN.name, d.name}:  # a sum would capture them
        return None
    margin = call("margin", w_hat, z)
    closed = rewritten(body, lambda part: _gibbs_loss(part, z, margin))
    loss = rewritten(closed, {margin: MARGIN}.get)
    return loss if is_plain(loss) else None


def _gibbs_loss(term: Term, z: Term, margin: Term) -> Term | None:
    """P(score ≤ level) or P(score > level) at one example, for w drawn around ŵ."""
    if term.op != "mean" or term.args[0].op not in ("gaussian", "truncated"):
        return None
    law, (w, body) = term.args[0], term.args[1].args
    if body.op != "if" or body.args[1:] != (number(1), number(0)):
        return None
    event = body.args[0]
    if event.op not in ("<=", ">") or event.args[0] is not call("score", w, z):
        return None
    below = _chance_below(law, w, event.args[1], margin)
    return below if below is None or event.op == "<=" else 1 - below


def _chance_below(law: Term, w: Term, level: Term, margin: Term) -> Term | None:
    if law.op == "truncated":
        is_member = law.args[1] is w_hat and w not in level.free
        return call("truncated_loss", law.args[0], margin, level) if is_member else None
    centre, scale = law.args
    if scale is not number(1) or centre.op != "along" or centre.args[1] is not w_hat:
        return None
    length = centre.args[0]
    if w not in level.free:
        return call("Phibar", length * margin if level is number(0) else length * margin - level)
    factors = list(operands("mul", level))
    if (norm := call("norm", w)) not in factors:
        return None
    factors.remove(norm)
    cosine = joined("mul", factors or [number(1)])
    return None if w in cosine.free else call("cone_loss", length, margin, cosine, d)
