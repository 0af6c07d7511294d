r"""Replaces the symbols of a PAC-Bayes bound by their names: L(Q) by er_D, and D(Q‖P) by KL.

A symbol is replaced only if the whole of it, as `spelt` writes it, fits a pattern below. Two
symbols never get one name, and all must be about one loss and one posterior.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.bounds.symbols import ARGUMENTS, PIECE, SYMBOL, font_of, listed, spelt

ROLES = {
    "er_D": "true risk",
    "er_S": "empirical risk",
    "KL": "divergence",
    "n": "sample size",
    "delta": "chance of failure",
    "mu": "length of the posterior's mean",
    "d": "dimension",
}
_STEM, _LOSS = "[Ee]rr|error|er|[Rr]isk|[Ll]oss|[LRrelℓ]", r"\^(?:ℓ|0[-/]?1)"
_SAMPLE, _TRUTH = "S(?:_[nmN])?|[nmN]|emp|in", "D|true|out"
_RISK = re.compile(rf"(`?)({_STEM})(?:_({_SAMPLE}|{_TRUTH}))?(?:_(.+))?")
_LAW = "[QqρPpπνμ]"
GAUSSIAN = r"Q(?:_|\()(?:μ(?:,`?w)?|`?w,μ)\)?"
POSTERIOR = r"`?[Qqρ](?:_S)?"
_NAMED_POSTERIOR = rf"`?{_LAW}(?:_[^\W_]|\^?['*])*"  # one that a divergence has in first place
_PRIOR = rf"{_LAW}(?:[_^]0|_prior)?"  # any other mark may stand for the data
_LANGFORDS = {"`Q_S", "Q_D"}
_DIVERGENCES = ("KL", "D_KL", "d_KL", "K", "kl", "D_ber", "D_Ber")
_BARS = r"\\\||\|\||[‖∥]|\\(?:Vert|parallel)(?![A-Za-z])|(?:\\(?:mid|vert)(?![A-Za-z])\s*){1,2}|\|"
_INVERSE = re.compile(r"\^\s*(?:\{\s*-\s*1\s*(?:,\s*([+-]))?\s*\}|\(-1\)|-1(?![\d./]))")
_DIFFERENTIAL = re.compile(
    rf"\s*(?:(?:d|\\mathrm\s*\{{d\}})\s*(?P<law>{SYMBOL.pattern}|[Qq])(?:\((?P<at>[^()]*)\))?"
    rf"|(?P<measure>{SYMBOL.pattern})\(\s*(?:d|\\mathrm\s*\{{d\}})(?P<point>[^()]*)\))"
)

Found = tuple[str, int] | None  # what a symbol means, and where it ends


class _Risk(NamedTuple):
    role: str
    loss: str  # its letter, and any superscript
    data: str  # its hat, and what names the sample or the distribution
    subject: str  # what it is the risk of, if it says
    end: int


class Notation:
    """What the texts of one bound have shown so far."""

    def __init__(self) -> None:
        self.is_in_claim = True
        self.prior = ""
        self.counts: set[str] = set()  # the letters that count the sample, as m does in L_m
        self.posteriors: dict[str, str] = {}  # each, and a symbol that is about it
        self.losses: dict[str, str] = {}
        self._subjects: dict[bool, str] = {}  # a risk that names its posterior; one that does not
        self._arguments: dict[str, str] = {}  # R(Q) beside R(G_Q) may be the majority vote's
        self._fonts: dict[str, tuple[set[str], str]] = {}
        self._symbols: dict[str, tuple[object, str]] = {}

    def plain(self, text: str) -> str:
        done, parts = 0, []
        while symbol := SYMBOL.search(text, done):
            found = self._mean(symbol) or self._divergence(symbol) or self._risk(symbol)
            parts += [text[done : symbol.start()], f" {found[0]} " if found else symbol[0]]
            done = found[1] if found else symbol.end()
        return "".join(parts) + text[done:]

    def require_one_subject(self, named: Collection[str]) -> None:
        """The `named` letters are those in the user's own notation for the risks."""
        for found, problem in (
            (self.losses, "may be of different losses"),
            (self.posteriors, "are not about one posterior"),
            (self._subjects, "are not about one posterior"),
            (self._arguments, "may be about different classifiers"),
        ):
            if len(found) > 1:
                raise InputError(f"{' and '.join(list(found.values())[:2])} {problem}")

        def is_posterior(law: str) -> bool:
            return law in named or bool(re.fullmatch(f"{POSTERIOR}|{GAUSSIAN}", law))

        own = {x for x in named if re.fullmatch(_NAMED_POSTERIOR, x)} - _LANGFORDS
        for law, typed in self.posteriors.items():
            is_settled = self.prior and (True in self._subjects or self.prior.endswith("0"))
            if not is_settled and is_posterior(self.prior):
                raise InputError(f"{typed} may have the posterior in second place")
            if not is_settled and not is_posterior(law):
                raise InputError(f"{typed} is not known to be about a posterior, such as Q")
            if own and law not in own and not re.fullmatch(GAUSSIAN, law):
                raise InputError(f"{typed} and a risk that let names are not about one posterior")

    def _name(self, role: str, look: object, typed: str, posterior: str) -> str:
        if self.is_in_claim or typed != role:  # a hypothesis may use the plain name
            first, written = self._symbols.setdefault(role, (look, typed))
            if first != look:
                raise InputError(f"{written} and {typed} cannot both be the {ROLES[role]}")
        pieces = re.findall(PIECE, typed) if typed != role else []
        for piece in pieces[role == "KL" :]:  # the D of D(Q‖P) is not that of L_D
            if letter := re.fullmatch(rf"`?({_STEM}|{_LAW}|[DS])(?:[_^].*)?", spelt(piece)):
                font, written = self._fonts.setdefault(letter[1], (font_of(piece), typed))
                if font != font_of(piece):
                    raise InputError(f"{written} and {typed} have {letter[1]} in two fonts")
        if posterior:
            self.posteriors.setdefault(posterior, typed)
        return role

    def _name_risk(self, risk: _Risk, typed: str, posterior: str, *, is_mean: bool = False) -> str:
        if typed != risk.role:
            self.losses.setdefault(risk.loss, typed)
            self._subjects.setdefault(bool(posterior), typed)
        self.counts.update(re.findall(r"(?<![a-z])[nmN](?![a-z])", risk.data))
        return self._name(risk.role, (risk.loss, risk.data, is_mean), typed, posterior)

    def _risk(self, symbol: re.Match[str]) -> Found:
        """As in L(Q), e_Q, R_S(G_Q), L_D, or Langford's Q_D."""
        name = spelt(symbol[0])
        if name in _LANGFORDS:
            risk = _Risk(f"er_{name[-1]}", "Q", name, "Q", symbol.end())
        elif not (found := _risk_at(symbol)):
            return None
        else:
            risk = found
        posterior = risk.subject.removeprefix("G_")  # the Gibbs classifier
        if risk.end == symbol.end():  # most such letters, as r, R_n and L_γ, are something else
            is_marked = re.search("[`SD]", risk.data) and not posterior
            if not is_marked and not re.fullmatch(POSTERIOR, posterior):
                return None
        typed = symbol.string[symbol.start() : risk.end]
        if typed == symbol[0] != risk.role and re.match(r"\s*\^", symbol.string[risk.end :]):
            raise InputError(f"the superscript on {typed} may be a power or a part of its name")
        if posterior:
            self._arguments.setdefault(risk.subject, typed)
        return self._name_risk(risk, typed, posterior), risk.end

    def _mean(self, symbol: re.Match[str]) -> Found:
        """As in E_{h~Q}[L(h)], E_Q L(h), ρ(R) or ∫R dρ; also of a difference in brackets."""
        text, name = symbol.string, spelt(symbol[0])
        brackets = ARGUMENTS.match(text, symbol.end())
        over = re.fullmatch(r"E_(?:(\w)~)?(.+)", name)
        is_integral = re.fullmatch("∫(_[ΘHWF])?", name)
        if not (over or is_integral or (brackets and re.fullmatch(POSTERIOR, name))):
            return None
        start, stop = brackets.span(1) if brackets else (symbol.end(), len(text))
        risks = [_risk_after(text, start)]
        if brackets and risks[0] and (minus := re.match(r"\s*[-−]", text[risks[0].end : stop])):
            risks.append(_risk_after(text, risks[0].end + minus.end()))
        found = [x for x in risks if x]
        if len(found) < len(risks) or (brackets and text[found[-1].end : stop].strip()):
            return None
        end = brackets.end() if brackets else found[0].end
        drawn, law = over.groups() if over else (None, name)
        if is_integral:
            if not (measure := _DIFFERENTIAL.match(text, end)):
                return None
            drawn = spelt(measure["at"] or measure["point"] or "")
            law, end = spelt(measure["law"] or measure["measure"]), measure.end()
        subjects = {x.subject for x in found} - {""}
        classifier = f"(?:[fh]_)?{re.escape(drawn) if drawn else '[hfgcwθ]'}"
        if len(subjects) > 1 or not all(re.fullmatch(classifier, x) for x in subjects):
            return None
        typed = text[symbol.start() : end]
        if re.match(r"\s*(?:[\^²³¹⁰-⁻!]|\*\*)", text[end:]) and (over or is_integral):
            raise InputError(f"the power after {typed} may be inside the mean or outside it")
        names = [self._name_risk(x, typed, law, is_mean=True) for x in found]
        return f"({' - '.join(names)})" if names[1:] else names[0], end

    def _divergence(self, symbol: re.Match[str]) -> Found:
        """KL between the posterior and the prior, kl between two risks, or an inverse of kl."""
        text, whole = symbol.string, spelt(symbol[0])
        name, side = (whole[:-2], whole[-1]) if whole.endswith(("_+", "_-")) else (whole, "")
        if name in ("KL", "D_KL", "kl") and (inverse := _INVERSE.match(text, symbol.end())):
            return self._inverse(ARGUMENTS.match(text, inverse.end()), {side, inverse[1]})
        found = ARGUMENTS.match(text, symbol.end())
        parts = listed(found[1], _BARS) if found else []
        if (
            found
            and len(parts) == 1
            and len(parts := listed(found[1], "[,;]")) == 2
            and name in "Dd"
        ):
            raise InputError(f"{symbol[0]}(·, ·) may be any distance; write KL or kl")
        if not found or len(parts) != 2 or name not in (*_DIVERGENCES, "D", "d"):
            is_bare = whole in ("KL", "D_KL")
            return (self._name("KL", name, symbol[0], ""), symbol.end()) if is_bare else None
        read = [self.plain(x).strip() for x in parts]
        if side != "-" and any("er_" in x for x in read):
            return f"kl{side and '_plus'}({', '.join(read)})", found.end()
        posterior, prior = map(spelt, parts)
        if name in ("kl", "d") and posterior.strip("`")[:1] not in ("Q", "ρ"):
            return None  # between two numbers
        typed = text[symbol.start() : found.end()]
        are_laws = re.fullmatch(_NAMED_POSTERIOR, posterior) and re.fullmatch(_PRIOR, prior)
        if not are_laws or side or prior == posterior:
            raise InputError(f"{typed} is not known to be from a prior that is fixed in advance")
        self.prior = prior
        return self._name("KL", (name, font_of(symbol[0]), prior), typed, posterior), found.end()

    def _inverse(self, found: re.Match[str] | None, sides: set[str]) -> Found:
        if not found or sides >= {"+", "-"}:
            return None
        parts = listed(found[1], _BARS) if len(listed(found[1], ",")) == 1 else []
        arguments = ", ".join(map(self.plain, parts if len(parts) == 2 else [found[1]]))
        return f"kl_inv{'_lower' if '-' in sides else ''}({arguments})", found.end()


def _risk_after(text: str, start: int) -> _Risk | None:
    symbol = SYMBOL.match(text, len(text) - len(text[start:].lstrip()))
    return symbol and _risk_at(symbol)


def _risk_at(symbol: re.Match[str]) -> _Risk | None:
    name = spelt(symbol[0])
    if not (parts := _RISK.fullmatch(re.sub(_LOSS, "", name, count=1))):
        return None
    hat, stem, data, subscript = (x or "" for x in parts.groups())
    found = ARGUMENTS.match(symbol.string, symbol.end())
    if found and symbol[0] in ("er_S", "er_D") and re.search("[-+*/]", found[1]):
        found = None  # a factor, as in er_S(1 + 1/n)
    arguments = [spelt(x) for x in listed(found[1], "[,;]")] if found else []
    sources = [x for x in arguments if re.fullmatch("S(_[nmN])?|D", x)]
    subjects = [x for x in (subscript, *arguments) if x and x not in sources]
    marks = [x for x in (hat, data, *sources) if x]
    are_true = {bool(re.fullmatch(_TRUTH, x)) for x in marks} or {stem != "r"}  # as Catoni's R, r
    is_formula = any(not re.fullmatch(rf"[\w`'*^]+|{GAUSSIAN}", x) for x in subjects)
    if len(are_true) > 1 or len(subjects) > 1 or is_formula:
        return None
    return _Risk(
        "er_D" if True in are_true else "er_S",
        ("R" if stem == "r" else stem) + re.sub("[-/]", "", "".join(re.findall(_LOSS, name))),
        f"{hat} {data} {' '.join(sources)} {stem}",
        "".join(subjects),
        (found or symbol).end(),
    )
