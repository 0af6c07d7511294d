"""`audit`: has each link of each marked display judged, and gathers the verdicts."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pacmargin.deciding import decide
from pacmargin.papers.document import Display, displays
from pacmargin.papers.functions import legend
from pacmargin.papers.questions import LinkQuestion, chain_of
from pacmargin.prover.inequalities.proving import prove
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.progress import progress
from pacmargin.runtime.runner import run_batches
from pacmargin.syntax.numbers import check_timeout

VERDICTS = ("refuted", "unreadable", "unknown", "proved")  # the gravest first


@dataclass(frozen=True)
class JudgedLink:
    """One relation of a chain, with what `prove` found. A witness's values are exact texts."""

    claim: str
    verdict: str
    reason: str
    witness: dict[str, str] | None = None


@dataclass(frozen=True)
class AuditedDisplay:
    """`claim` and `where` show how it was read. `link` counts from 1 to the first not proved."""

    file: str
    line: int
    label: str | None
    verdict: str
    reason: str = ""
    claim: str | None = None
    where: tuple[str, ...] = ()
    link: int | None = None
    witness: dict[str, str] | None = None
    links: tuple[JudgedLink, ...] = ()
    asides: tuple[str, ...] = ()

    def __str__(self) -> str:
        read = self.claim and self.claim + (f" where {', '.join(self.where)}" if self.where else "")
        label = f" [{self.label}]" if self.label else ""
        details = "; ".join(filter(None, (read, self.reason)))
        return f"{self.file}:{self.line}: {self.verdict}: {details}{label}"


@dataclass(frozen=True, repr=False)
class Audit:
    """The marked displays are the `claims`. It is truthy only if there are some, all proved."""

    claims: tuple[AuditedDisplay, ...]
    unmarked: int
    listed: tuple[AuditedDisplay, ...] = ()

    @property
    def verdict(self) -> str | None:
        """The gravest among the claims."""
        return min((x.verdict for x in self.claims), key=VERDICTS.index, default=None)

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __repr__(self) -> str:
        counts = Counter(x.verdict for x in self.claims)
        summary = ", ".join(f"{counts[x]} {x}" for x in reversed(VERDICTS) if counts[x])
        summary = summary or "no display has the comment % pacmargin: prove"
        lines = map(str, self.claims + self.listed)
        return "\n".join([*lines, f"{summary}; {self.unmarked} not marked"])


def audit(
    path: PathLike, *, timeout: float = 10, jobs: int = 1, list_unmarked: bool = False
) -> Audit:
    r"""Check the displays of a LaTeX paper that a comment `% pacmargin: prove` or `decide` marks.

    Parameters
    ----------
    path : str or path
        The main .tex file. Its macros are expanded and its `\input` is followed. TeX is not run.
    timeout : float
        Seconds for each link of a chain.
    jobs : int
        Worker processes.
    list_unmarked : bool
        Also say, in `listed`, which of the other displays are "readable" and which "unreadable".

    Returns
    -------
    Audit
        Its `claims` each have a `file`, `line`, `label` and `verdict`, their `links`, and the
        number of the first `link` that is not proved. It is truthy only if all are proved.

    Raises
    ------
    InputError
        If the main file cannot be read. A display that cannot has the verdict "unreadable".

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("note.tex").write_text(r'''
    ... % pacmargin: prove where 0 < x < 1
    ... \[ \ln(1+x) \le x \le x^2 \]''')
    >>> (claim,) = audit("note.tex").claims
    >>> claim.line, claim.verdict, claim.link
    (3, 'refuted', 2)
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is {path!r:.60}; expected the name of a file")
    check_timeout(timeout)
    found = displays(Path(path))
    wanted, read = [x for x in found if x.is_marked or list_unmarked], []
    with progress("Reading", len(wanted)) as advance:
        for display in wanted:
            read.append(_read(display))
            advance(1)
    marked = [x for x, display in zip(read, wanted, strict=True) if display.is_marked]
    others = [x for (x, _), display in zip(read, wanted, strict=True) if not display.is_marked]
    asked = list(dict.fromkeys(question for _, questions in marked for question in questions))
    work = partial(_judged, timeout=timeout)
    results = run_batches(work, asked, settings={}, jobs=jobs, description="Proving")
    judged = {x: JudgedLink(x.claim, *result) for x, result in zip(asked, results, strict=True)}
    claims = [_concluded(x, its, judged) for x, its in marked]
    return Audit(tuple(claims), len(found) - len(marked), tuple(others))


def _read(display: Display) -> tuple[AuditedDisplay, list[LinkQuestion]]:
    label = re.search(r"\\label\s*\{([^{}]*)\}", display.text)
    place = display.file, display.line, label[1] if label else None
    try:
        chain = chain_of(display)
    except InputError as error:
        return AuditedDisplay(*place, "unreadable", str(error).partition("\n")[0]), []
    links = tuple(JudgedLink(x.claim, "unknown", "not tried") for x in chain.links)
    read = "; ".join(chain.remarks), chain.claim, chain.where
    asides = (*chain.asides, *display.context.unread)
    return AuditedDisplay(*place, "readable", *read, links=links, asides=asides), chain.links


def _judged(link: LinkQuestion, timeout: float) -> tuple[str, str, dict[str, str] | None]:
    """Its verdict, the reason and the witness."""
    if link.is_bound:
        decided = decide(link.claim, link.where, link.uniform, dict(link.let), timeout)
        reason = f"it follows from {decided.parent}" if decided else decided.reason
        return decided.verdict, " ".join(reason.split()), None
    try:
        found = prove(link.claim, link.where, timeout=timeout)
    except InputError as error:
        return "unreadable", str(error).partition("\n")[0], None
    witness = None if found.witness is None else {x: str(y) for x, y in found.witness.items()}
    return found.verdict, found.reason, witness


def _concluded(
    display: AuditedDisplay, asked: list[LinkQuestion], judged: dict[LinkQuestion, JudgedLink]
) -> AuditedDisplay:
    if not (links := [judged[x] for x in asked]):
        return display
    if display.asides:
        doubt = f"but it may rest on “{'”, “'.join(display.asides)}”, which is not read"
        links = [
            JudgedLink(x.claim, "unknown", f"{x.reason}, {doubt}") if x.verdict == "refuted" else x
            for x in links
        ]
    failing = {i: x for i, x in enumerate(links, 1) if x.verdict != "proved"}
    if not failing:
        parents = [judged[x].reason for x in asked if x.is_bound]
        reason = "; ".join([*parents, *legend(display.claim or "")])
        return replace(display, verdict="proved", reason=reason, links=tuple(links))
    first = min(failing)
    reasons = [
        f"link {i}, {x.claim}: {x.reason}" if links[1:] else x.reason for i, x in failing.items()
    ]
    remarks = "; ".join([*reasons, display.reason]).split("; ")  # a link may repeat the display's
    return replace(
        display,
        verdict=min((x.verdict for x in links), key=VERDICTS.index),
        reason="; ".join(dict.fromkeys(filter(None, remarks))),
        link=first,
        witness=failing[first].witness,
        links=tuple(links),
    )
