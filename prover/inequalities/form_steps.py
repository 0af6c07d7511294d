"""An accepted proof of a claim with forms, or of its opposite, as numbered steps."""

from pacmargin.kernel.algebra.goals import Goal
from pacmargin.kernel.forms import EXTREMA, RULES, Question, forms_in, rank
from pacmargin.kernel.inequalities.replay import ProofTree, details_of
from pacmargin.kernel.terms import INFINITY, Term, call, subterms
from pacmargin.prover.inequalities.steps import (
    ProofWriter,
    Sentence,
    Typesetter,
    Wording,
    cited,
    joined,
)
from pacmargin.prover.inequalities.trees import with_goals
from pacmargin.syntax.printing import text

_REASONS = {
    "plain": "This is what was shown",
    "both": "Each part holds",
    "either": "It holds in each case of the hypothesis",
    "alternative": "One alternative holds",
    "vacuous": "The hypotheses contradict each other",
    "unattained": "It fails for each value that is taken",
}


def form_steps(question: Question, step: ProofTree) -> tuple[Sentence, ...]:
    names = {x.name for u in (question.claim, *question.where) for x in subterms(u)}
    writer = ProofWriter(Typesetter(*question), names)
    _numbers(writer, question, step, is_last=True)
    return tuple(writer.steps)


def remarks(question: Question, step: ProofTree) -> list[str]:
    """What a reader wants first: the threshold, or the value of a form."""
    if step["rule"] == "threshold":
        form = forms_in(question.claim)[0]
        x, end, start = form.args[0].args[0], form.args[2], step["start"]
        near = x >= start if end is INFINITY else x <= -start
        near = near if rank(end) else call("abs", x - end if text(end) != "0" else x) <= 1 / start
        return [f"it {'holds' if form is question.claim else 'fails'} for {text(near)}"]
    if step["rule"] == "unattained":
        return ["it fails for each value that is attained"]
    if any(rank(end) for _, *ends in step.get("pieces", []) for end in ends):
        return ["the integral diverges"]
    if step["rule"] not in ("squeeze", "extremum"):
        return []
    low, high = (step[x] for x in (("low", "high") if "low" in step else ("bound", "value")))
    is_exact = low is high and question.claim.op == "not"
    form = forms_in(question.claim)[0]
    name = {1: "infimum", -1: "supremum"}.get(EXTREMA.get(form.op, 0), form.op)
    side = " from one side" if form.op == "limit" and not rank(form.args[2]) else ""
    return [f"the {name}{side} is {text(low)}"] if is_exact else []


def _numbers(
    writer: ProofWriter, part: Question | Goal, step: ProofTree, *, is_last: bool = False
) -> list[int]:
    """The lines that show it. What is evident gets none."""
    if isinstance(part, Goal):
        is_evident = step["rule"] == "algebra" and (part.term.is_zero or not part.term.atoms)
        return [] if is_evident else [writer.number(with_goals(part, step))]
    parts = zip(RULES[step["rule"]](part, **details_of(step)), step["then"], strict=True)
    used = [i for pair in parts for i in _numbers(writer, *pair)]
    if step["rule"] in ("plain", "both") and not is_last:
        return used
    reason = writer.math.phrase([*_reason(part, step), f"; see {cited(used)}" if used else ""])
    claim = writer.math(part.claim, is_displayed=True)
    writer.steps.append(Sentence([], list(map(writer.math, part.where)), claim, reason))
    return [len(writer.steps)]


def _reason(q: Question, step: ProofTree) -> Wording:
    def between(low: Term, high: Term) -> Wording:
        return [low] if low is high else ["between ", low, " and ", high]

    match step["rule"]:
        case "cases":
            return [f"By cases on whether {step['variable']} is below, above or at ", step["at"]]
        case "constant":
            return ["The constant ", step["value"], " will do"]
        case "threshold":
            return ["A threshold is ", step["start"]]
        case "squeeze":
            limit = ["the limit is ", *between(step["low"], step["high"])]
            if not step["between"]:
                return ["By Taylor's theorem, ", *limit]
            what = "partial sums" if forms_in(q.claim)[0].op == "sum" else "values"
            return [f"The {what} are ", *between(*step["between"]), ", so ", *limit]
        case "extremum":
            sign = EXTREMA[forms_in(q.claim)[0].op]
            way = ", approached along " if step["is_path"] else ", by the value at "
            place = [] if rank(step["value"]) == sign else [way, step["at"]]
            bounds = between(*(step["bound"], step["value"])[::sign])
            return [f"The {'infimum' if sign > 0 else 'supremum'} is ", *bounds, *place]
        case "integral" if step["pieces"]:
            return ["An antiderivative is ", *joined((x[0] for x in step["pieces"]), ", then ")]
    return [_REASONS.get(step["rule"], "The range is one point")]
