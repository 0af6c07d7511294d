"""Settles which variables of a bound are its sample size and δ, and which are parameters."""

import re
from collections.abc import Collection, Mapping, Set

from pacmargin.kernel.terms import Term, operands, subterms, variable
from pacmargin.runtime.errors import InputError, unknown_name
from pacmargin.syntax.bounds.risks import ROLES
from pacmargin.syntax.bounds.symbols import (
    ARGUMENTS,
    MARK,
    OUTSIDE,
    STYLE,
    SYMBOL,
    spelt,
    without_layout,
)
from pacmargin.syntax.grammar.source import Source
from pacmargin.syntax.letters import BRACED, on_paper
from pacmargin.syntax.printing import text as plain_text
from pacmargin.syntax.variables import names_in

ADVICE = r"name any other notation with `let`, as in --let 'er_D = \rho(R)'"
LET_NAMES = {role: f"{role}_let" for role in ("n", "delta", "mu", "d")}  # until they are renamed
_SIZES = {"n", "m", "N"}
_SUM = re.compile(f"[-+−]{OUTSIDE}")
_PRODUCT = re.compile(rf"^\s*\d|(?:[*/]|ln|log|exp|sum){OUTSIDE}")
_ONE_NUMBER = re.compile(rf"{SYMBOL.pattern}|(\\?\|)\s*{SYMBOL.pattern}\s*\1")
_OPENED, _CLOSED = r"^|[(\[{,<=>≤≥]|\\[lg]eq?", r"$|[)\]},<=>≤≥]|\\[lg]eq?\b"
# A factor needs its brackets only if it has a sum.
_APPLIED = re.compile(
    rf"([^\W\d]\w*)'*(?:\^(?:\d|{BRACED}))?\s*[(\[](?:(?!er_|KL)[^-+−()\[\]])*[)\]]"
)
_TIMES = r"(?:\\cdot|\\times|[*·×⋅])"
_TO = r"\s*(?:\^|\*\*)\s*[-−]?"
_ROOT = rf"(?:{_TO}1|(?<![A-Za-z])[nmN]{_TO}\d+)\s*/\s*\d"  # μ^2/2 and (b − a)^2/8 are quotients
_ROOT += rf"|\){_TO}(?:2\s*/\s*3|[35]\s*/\s*[24])(?!\d)"
_TWO_READINGS = {
    rf"(?<![A-Za-z_])E(?![A-Za-z])(?:{MARK})*\s*(?:\w|[(\[]|\\(?!cdot|times))": (
        "may be an expectation; for Euler's number, write exp(1)"
    ),
    r"(?:π|\\pi)\s*[(\[]": "may be a function's value; write the *, or the value",
    r"[∧∨]|\\(?:wedge|vee)(?![A-Za-z])": "may be min or max, or else “and” or “or”; write that",
    r"(?:\^|\*\*)\{?[Tt]\b|(?:mu|μ)\}?\s*(?:['′]|\^\{?\\prime)": (
        "may be a transpose; write the square, or rename it"
    ),
    r"er_[DS]\s*\^\{?(?:0|\\ell)": "may be a power or the name of a loss",
    r"[)\]]\s*\^\s*(?:\{?\+|-(?!\d))": "may be a positive or negative part; write max(…, 0)",
    r"^[\s$]*[-+−]\s|[)}\]]\s*\([\d.\s]+\)[\s$.,]*(?:;|$)": "may be a label; leave it out",
    rf"{_ROOT}|\be[-−][^\W\d]": "may be a whole exponent; write its brackets",
    r"(?:ln|log)\s*\{\d+\}\s*\\sqrt": "may go on inside the logarithm; write its brackets",
    r"log(?:2|10)\s*[^\s(\d]": "may be to that base, or of that number; write brackets",
    rf"\\(?:ln|log)\s*\{{?\\[dt]?frac(?:\s*(?:{BRACED}|\\[a-z]+|\w)){{2}}\}}?\s*{_TIMES}": (
        "may go on inside the logarithm; write its brackets"
    ),
    r"kl\}?\s*(?:\^\{?\+|⁺)": "may be kl_+ or the upper inverse of kl; write kl_+ or kl^{-1}",
}
_POWER_OF_LOGARITHM = re.compile(
    rf"(?:ln|log)\}}?(?:{MARK}|[₀-₉])*[\s~]*(?:{ARGUMENTS.pattern}|{BRACED}|\\\{{.*?\\\}})\s*[\^²³]"
)
# Any other mark, as in V_n, λ* or d_Q, may say that a number depends on the data.
_PARAMETER = re.compile(r"[^\W_]+(?:_(?:\d+|prime))*")


def with_let(text: str, let: Mapping[str, str]) -> str:
    """With a name in place of each notation that the user has named."""
    for role in let.keys() - ROLES.keys():
        raise unknown_name("name for let", role, ROLES)
    typed = {role: without_layout(Source.of(x).text) for role, x in let.items()}
    if len({"".join(x.split()) for x in typed.values()} - {""}) < len(let):
        raise InputError("let needs a notation of its own for each name")
    patterns = []
    for role, notation in sorted(let.items(), key=lambda pair: -len(pair[1])):
        pieces = re.findall(r"\\[A-Za-z]+|\S", typed[role])
        pattern = r"\s*".join(map(re.escape, pieces))
        start = "" if pieces[0][0] == "\\" else r"(?<![\\A-Za-z_])"
        end = r"(?![A-Za-z_'])" if pieces[-1][-1].isalpha() else ""
        if re.search(rf"(?:{STYLE}|_)\{{?{start}{pattern}{end}", text):
            raise InputError(f"{notation} is also part of another symbol")
        is_product = role in LET_NAMES and not _ONE_NUMBER.fullmatch(notation.strip())
        if is_product or _PRODUCT.search(notation) or _SUM.search(notation):
            signs = "" if _SUM.search(notation) else "|[-+−]"
            whole = rf"(?=(?:{_OPENED}{signs})\s*{pattern}\s*(?:{_CLOSED}{signs}))"
            if len(re.findall(whole, text)) < len(re.findall(pattern, text)):
                raise InputError(f"{notation} may not be one term here; put it in brackets")
        patterns.append(f"(?P<{LET_NAMES.get(role, role)}>{start}{pattern}{end})")
    # All at once, as the notation for one may be the name of another.
    return re.sub("|".join(patterns), lambda x: f" {x.lastgroup} ", text) if let else text


def renaming(
    conclusions: list[Term], hypotheses: list[Term], let: Mapping[str, str], counts: set[str]
) -> dict[Term, Term]:
    """The variables that stand for a role, by `let` or as m does for n."""
    names, renamed = names_in(*conclusions), {x: role for role, x in LET_NAMES.items()}
    parts = [names, *(names_in(x) for x in hypotheses)]
    for role, notation in let.items():
        letters = {spelt(x) for x in SYMBOL.findall(notation)}
        others = set().union(*parts) - (set() if role in LET_NAMES else {*ROLES})
        for name in sorted(x for x in others if on_paper(x) in letters and notation != role):
            raise InputError(f"let names {notation}, but {name} stands by itself or in a product")
        if role in LET_NAMES and (
            role in names or any({role, LET_NAMES[role]} <= x for x in parts)
        ):
            raise InputError(f"{notation} and {role} cannot both be the {ROLES[role]}")
    allowed = {let["n"].strip()} if "n" in let else _SIZES
    sizes = set() if LET_NAMES["n"] in names else names & _SIZES
    is_alias = sizes in ({"m"}, {"N"}) and sizes <= allowed
    if is_alias and not any({"n", *sizes} <= x for x in parts):  # a hypothesis may call it n
        renamed[min(sizes)] = "n"
    if sizes > {"n"} and not counts:
        both = " or ".join(sorted(sizes))
        raise InputError(f"{both} may be the sample size; rename one, or say --let 'n = n'")
    size = {"n"} if len(sizes) > 1 else sizes or allowed
    for count in counts - size:
        raise InputError(
            f"the empirical risk is over {count} examples, and {min(size)} is the sample's size"
        )
    return {variable(x): variable(role) for x, role in renamed.items()}


def require_one_reading(text: str, conclusions: list[Term]) -> None:
    """Refuse what has another meaning in bounds than in the grammar, as π(λ) and E L(Q) do."""
    for pattern, problem in _TWO_READINGS.items():
        if found := re.search(pattern, text):
            raise InputError(f"{found[0]}… {problem}")
    may_lack_brackets = not text.isascii() or re.search(r"[\\$]|(?:ln|log)\s", text)
    if may_lack_brackets:
        if found := _POWER_OF_LOGARITHM.search(text):
            raise InputError(f"{found[0]}… may have its power inside the logarithm or outside")
        if any(map(_has_logarithm_over_delta, conclusions)):
            raise InputError("a logarithm over δ may be the logarithm of the quotient; bracket it")
    numbers = {"π", *(on_paper(x).removesuffix("_prime") for x in names_in(*conclusions))}
    for found in _APPLIED.finditer(text):
        if on_paper(found[1]) in numbers:
            raise InputError(f"{found[0]} may be a function's value; write the *, or the value")


def _is_logarithm(term: Term) -> bool:
    return term.op != "variable" and term.name.startswith("log")


def _has_logarithm_over_delta(term: Term) -> bool:
    if _is_logarithm(term):  # as in ln(ln(n)/δ)
        return False
    factors, deltas = list(operands("mul", term)), {"delta", "δ", LET_NAMES["delta"]}
    powers = [x for x in factors if x.op == "power" and not any(map(_is_logarithm, subterms(x)))]
    is_over_delta = bool(names_in(*powers) & deltas)
    has_one = any(_is_logarithm(x) and not names_in(x) & deltas for x in factors)
    return (is_over_delta and has_one) or any(map(_has_logarithm_over_delta, term.args))


def require_roles(conclusions: list[Term], hypotheses: list[Term], roles: set[str]) -> None:
    """A bound may lack a role, unless one of its other names may be meant to fill it."""
    names, bounded = names_in(*conclusions), names_in(*hypotheses)
    if "er_D" not in names:
        raise InputError(f"the bound has no true risk, such as er_D or L(Q); {ADVICE}")
    others, parts = names - roles, [x for term in conclusions for x in _occurrences(term)]
    loose = others - bounded
    # A parameter of a trade-off, as λ in λ/n + KL/λ, stands twice, and is not added to a cost.
    costs = {x for x in others if parts.count(variable(x)) == 1}
    for total in (x for x in parts if x.op == "add" and names_in(x) & {"KL", "delta", "mu"}):
        costs |= others & {x.name for x in total.args if x.op == "variable"}
    logarithms = names_in(*filter(_is_logarithm, parts))
    suspects: dict[str, Set[str]] = {"er_S": set(), "KL": costs, "n": others}
    suspects["delta"] = costs | (others & logarithms)
    suspects = {x: loose if x in bounded else loose | found for x, found in suspects.items()}
    suspects["n"] |= others & {"m", "N"}
    suspects["KL"] = set() if "mu" in roles else suspects["KL"]
    for role, found in suspects.items():
        if found and role not in names:
            raise InputError(
                f"the bound has no {ROLES[role]} {role}, and {min(found)} may stand for it. If so, "
                f"say --let '{role} = …'; if not, give a range for each of the two with --where"
            )
    for part in (x for x in conclusions if names_in(x).isdisjoint({"er_D", "er_S", "KL", "mu"})):
        raise InputError(f"{plain_text(part)} may be a hypothesis; give it with --where")
    for relation in (x for x in conclusions if x.op == "=="):
        for name in sorted(others & {x.name for x in relation.args if x.op == "variable"}):
            raise InputError(f"{name} may be a name for the other side of its =; leave that out")


def _occurrences(term: Term) -> list[Term]:
    """Its parts, each as often as it is written."""
    parts = term.args[1:] if term.op == "defined" else term.args
    return [term, *(x for part in parts for x in _occurrences(part))]


def _equated_with(names: Set[str], hypotheses: list[Term]) -> frozenset[str]:
    """All the names in the equations that have one of these."""
    equations = [x for term in hypotheses for x in subterms(term) if x.op == "=="]
    return names_in(*(x for x in equations if names_in(x) & names))


def require_bearing(hypotheses: list[Term], known: Set[str], parameters: Set[str]) -> None:
    """A name in a hypothesis is `known` from the bound, or serves to define a parameter."""
    auxiliary = _equated_with(parameters, hypotheses)
    for never in (x for x in hypotheses if x.op == ">" and x.args[1] is x.args[0] + 1):
        raise InputError(f"{plain_text(never.args[0])} cannot be ∞: all numbers here are finite")
    for name in sorted(names_in(*hypotheses) - known - auxiliary):
        raise InputError(f"a hypothesis is about {name}, but the bound has no such name")


def require_fixed(
    fixed: Set[str], hypotheses: list[Term], late: set[str], taken: Collection[str]
) -> None:
    """No `fixed` name may look like a statistic, be `taken`, or equal something `late`."""
    defined = _equated_with(late, hypotheses)
    for name in sorted(x for x in fixed if re.match("ln|log|sqrt", x)):
        raise InputError(f"{name} may be a function's value; write its brackets, or rename it")
    for name in sorted(fixed):
        if not _PARAMETER.fullmatch(name) or name in defined or on_paper(name) in taken:
            raise InputError(
                f"{name} seems to depend on the data or the posterior; write out its value, "
                f"or say --uniform {name}, or give it a plain name if it is fixed before the sample"
            )
