"""Φ, Γ and ξ are functions of ours, unless the paper defines its own."""

import re

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.letters import GREEK

MEANINGS = {
    "Phi": "the standard normal distribution function",
    "Phibar": "the standard normal tail",
    "Gamma": "Euler's gamma function",
    "xi": "Maurer's sum over k of binomial(n, k)*(k/n)**k*(1 - k/n)**(n - k)",
}
_SPACE = r"(\\\\)|\s|~|\\(?:[,;:! ]|(?:left|right|[bB]igg?[lr]?)(?=[]()[])|q?quad|nonumber|notag)"
_ARGUMENTS = r"[([](?:[^()]|\((?:[^()]|\([^()]{0,80}\)){0,80}\)){1,80}?[])]"
_STACKED = r"\\(?:stackrel|overset)\{.{1,40}?\}\{?="
_DEFINES = rf":+&?=|[=≔≜≡]|\\(?:[cC]oloneq|triangleq|equiv|doteq|\w*def\w*|vcentcolon)|{_STACKED}"
_MAPS = r"(?::|\\colon)[^$]{0,80}?(?:\\to|rightarrow|mapsto|→)"
_NAMES_IT = r"=:|≕|\\eqq?colon|\\triangleq|\\equiv|\\(?:stackrel|overset).{1,20}?def.{1,9}?=\}?"


def definitions(stated: list[str], claimed: list[str]) -> dict[str, str]:
    r"""For each of the letters that some formula defines, the start of that formula.

    A claim such as \Gamma(1) = 1 or \Phi(x) = 1 - \Phi(-x) defines nothing.
    """
    found = {}
    for name in MEANINGS.keys() & GREEK.keys():
        letter = rf"(?:\\{name}|{GREEK[name]})"
        value = rf"{letter}\((?:\d|[^()]{{0,80}}[-+/])[^=:]{{0,80}}?\)&?=(?!:)"
        identity = rf"{letter}{_ARGUMENTS}&?=(?!:)(?:(?!\\[lg]e|\\\\)[^=<>&$]){{0,200}}{letter}"
        texts = [re.sub(_SPACE, r"\1", x) for x in stated if re.search(letter, x)]
        texts += [re.sub(f"{identity}|{value}", "", re.sub(_SPACE, r"\1", x)) for x in claimed]
        head = rf"{letter}\}}*(?:{_ARGUMENTS})?(?:\\\\)?[&{{}}]*(?:{_DEFINES}|{_MAPS})"
        if formula := re.search(rf"{head}|(?:{_NAMES_IT})[&{{]*{letter}", "$".join(texts)):
            found[name] = formula[0]
    return found


def refuse_own(reading: str, own: dict[str, str]) -> None:
    """A claim may not apply a letter that is among the paper's `own`."""
    for name in sorted(own):
        if re.search(rf"(?<!\w)(?:{name}(?:bar)?|{GREEK[name]}[\u0304⁻¹]*)\(", reading):
            raise InputError(
                f"the paper seems to define its own {name}, in “{own[name]}”; write out its value, "
                f"or, if it is {MEANINGS[name]}, say so with: let {name} = \\{name}"
            )


def legend(claim: str) -> list[str]:
    used = re.findall(r"(\w+)\(", claim)
    return [f"{name} is read as {ours}" for name, ours in MEANINGS.items() if name in used]
