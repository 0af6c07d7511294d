"""What a bound's text says of “for all”: in words, inside a probability, or by an infimum."""

import re
from collections.abc import Collection

from pacmargin.kernel.forms import EXTREMA, forms_in, replaced
from pacmargin.kernel.terms import TRUE, Term, operands
from pacmargin.runtime.errors import InputError
from pacmargin.syntax.bounds.risks import ROLES, Notation
from pacmargin.syntax.bounds.symbols import PIECE, SYMBOL, spelt
from pacmargin.syntax.letters import BRACED, without_fonts

_PROBABILITY = re.compile(
    rf"[\s$]*(?:\\?Pr|P|\\math[a-z]+\s*\{{Pr?\}}|\\mathbb P)(_\s*(?:{BRACED}|S))?\s*"
    r"(?:[(\[]|\\\{)(\s*(?:∀|\\forall)[^:,]*[:,])?(.*)(?:[)\]]|\\\})\s*"
    r"(?:≥|>=|\\geq?(?:slant)?)\s*1\s*[-−]\s*(δ|\\?delta|delta_let)[\s$.,]*",
    re.S,
)
_OVER_SAMPLES = re.compile(r"(?:_S(?:~\(?[DP]\)?\^(?:\\otimes)?([nmN]|n_let))?)?")
_ALL_LAWS = re.compile(  # as in “∀Q on H”, “∀Q ≪ P” and “∀ρ ∈ P(Θ)”
    rf"(?<=∀)(\s*{SYMBOL.pattern})\s*(?:\\(?:text|mbox)\{{\s*(?:on|over)\s*\}}\s*{PIECE}"
    rf"|(?:\\ll|≪)\s*{PIECE}|(?:\\in|∈)\s*\\mathcal\s*\{{?[MP]\}}?(?:[_^]\{{?[+1]\}}?)*\({PIECE}\))"
)
_FOR_ALL = re.compile(
    r"(?:∀|forall|\b(?:all|every|any|each)\b)(.*?)(?=[:∀]|\b(?:for|if|when|where|with)|$)", re.S
)


def event_in(text: str, *, is_delta_named: bool) -> tuple[str, set[str]]:
    """The event of Pr(…) ≥ 1 − δ, or else the text; and the letter that counts the sample."""
    counts = set()
    found = _PROBABILITY.fullmatch(text)
    if found and (over := _OVER_SAMPLES.fullmatch(spelt(found[1] or ""))):
        scope, event = found[2] or "", found[3]
        is_list = scope.endswith(",") and re.search(r"[:⇒⟹]|=>|\\implies|\\\w+arrow", event)
        if is_list or re.search("δ|delta", scope) or re.search(r"∀|\bfor", event):
            raise InputError("inside a probability, only the posterior can follow “for all”")
        if not scope and not re.search("KL|mu|μ", Notation().plain(event)):
            raise InputError("with no KL and no ∀Q, the posterior may be fixed before the sample")
        if is_delta_named != (found[4] == "delta_let"):
            raise InputError("the chance of failure is not the one that let names")
        text, counts = f"{scope[:-1]}:{event}" if scope else event, {over[1]} - {None, "n_let"}
    spelt_alike = re.sub(r"\\forall(?![A-Za-z])", "∀", text)
    return _ALL_LAWS.sub(r"\1", spelt_alike), counts


def require_clear_quantifiers(
    texts: list[str], listed: list[str], late: Collection[str], unsettled: Collection[str]
) -> None:
    """“For all x” may stand outside the probability or inside it, where it claims more.

    So whatever follows it, or is `listed` after “for”, must be δ or be known to be `late`. It may
    also be meant for the `unsettled` parameters, which have no range apart from the claim.
    """
    scopes = [x for text in texts for x in _FOR_ALL.findall(text)]
    symbols = [x for scope in scopes for x in SYMBOL.findall(scope)]
    known = {"δ", "δ_let", "and", "all", "in", *map(spelt, late)}
    names = [spelt(without_fonts(x)) for x in (*symbols, *listed)]
    unclear = [x for x in names if x not in known] + sorted(unsettled if scopes else [])
    if "S" in unclear:
        raise InputError("a bound holds with probability 1 − δ, and not for all samples S")
    for name in unclear:
        raise InputError(
            f"“for all” may mean each {name.removesuffix('_let')} that is fixed before the sample, "
            "or all at once; leave it out, give any range with --where, and list a parameter "
            "that may depend on the sample with --uniform"
        )


def without_extremum(relation: Term) -> tuple[Term, Term, list[Term]] | None:
    """a ≤ b + inf f(x) says that a ≤ b + f(x) for all x. This gives that, x, and its range."""
    if relation.op not in ("<=", ">=") or len(found := forms_in(relation)) != 1:
        return None
    form = found[0]
    is_above = EXTREMA.get(form.op) == 1
    side = relation.args[is_above == (relation.op == "<=")]
    if form.op not in EXTREMA or form not in operands("add", side):
        return None
    (x, body), (_, allowed) = form.args[0].args, form.args[1].args
    if allowed is TRUE or x.name in ROLES:
        raise InputError("an extremum in a bound must be over a parameter with a range, as λ > 0")
    return replaced(relation, form, body), x, list(operands("and", allowed))
