"""`export_coq`: writes a result as a theorem for Coq, and has Coq check it."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pacmargin.kernel.terms import Term, number
from pacmargin.prover.coq import folders, inequalities, numbers, running
from pacmargin.prover.coq.syntax import NotExportable
from pacmargin.prover.inequalities.trees import read_tree
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import PathLike
from pacmargin.runtime.timeout import TimedOut, run_with_timeout
from pacmargin.syntax.numbers import check_timeout, exact_number, shortened

if TYPE_CHECKING:
    from pacmargin.classifiers.evidence import Evidence
    from pacmargin.numerics.proven.enclosures import Enclosure

INSTALL = "apt-get install make coq libcoq-coquelicot libcoq-interval"
EXPORT_SECONDS = 180
# Coq encloses this many losses in about a minute.
MAX_CELLS = 128
_HOLD_OUT = "the export does not know the function clopper_pearson, of a hold-out certificate"


@dataclass(frozen=True)
class CoqExport:
    """A folder for Coq. If `checked`, Coq has accepted its theorem, which rests on `axioms`."""

    folder: Path
    checked: bool
    reason: str
    axioms: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.reason


def export_coq(
    result: object, folder: PathLike, *, check: bool = True, timeout: float = 300
) -> CoqExport:
    """Write a result as a theorem for Coq, and have Coq check it if it is installed.

    Parameters
    ----------
    result
        What `prove` has proved or refuted, what `enclose` returns, or a certificate.
    folder
        New, empty, or with an earlier export. The theorem is in its `Claim.v`, and
        `make -C folder` checks it without pacmargin.
    check
        If false, Coq is not run.
    timeout
        The seconds that Coq may take.

    Returns
    -------
    CoqExport
        Its `checked` is true only if Coq has accepted the theorem, and `reason` says what happened.

    Raises
    ------
    UndecidedError
        If a step cannot be exported, or Coq does not accept it in time.

    Examples
    --------
    >>> import tempfile, pacmargin as pm
    >>> proof = pm.prove("log(1 + x) <= x", where=["x > -1"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     written = pm.export_coq(proof, folder, check=False)
    ...     "ln (1 + x) <= x." in (written.folder / "Claim.v").read_text()
    True
    """
    require_usable(folder, timeout)
    return _finish(*_exported(result), folder, check, timeout)


def export_document(document: Mapping[str, Any], folder: PathLike, timeout: float) -> CoqExport:
    """The same for a saved file that `check` has found valid."""
    if document["format"] == "pacmargin-proof":
        parts = document["claim"], document["where"], read_tree(document["proof"])
        return _finish(_timed(inequalities.of_claim, *parts), "", folder, True, timeout)
    if document["format"] != "pacmargin-certificate":
        raise NotExportable(
            f"a {document['format']} cannot be exported to Coq: "
            "it takes inequalities, numbers and certificates, and no statements of probability"
        )
    from pacmargin.classifiers.saved import is_holdout, read_evidence

    if is_holdout(document):
        raise NotExportable(_HOLD_OUT)
    bound = exact_number(document["bound"], "bound")
    return _finish(*_of_certificate(read_evidence(document), bound), folder, True, timeout)


def require_usable(folder: PathLike, timeout: float) -> None:
    check_timeout(timeout)
    folders.require_free(folder)


def _finish(
    export: folders.Export, note: str, folder: PathLike, check: bool, timeout: float
) -> CoqExport:
    path, sources = Path(folder), export.files()
    folders.write(sources, path)
    theorem, command = path / "Claim.v", f"make -C {shlex.quote(str(path))}"
    if not check:
        return CoqExport(path, False, f"wrote {theorem}{note}; check it with: {command}")
    try:
        axioms = running.check(path, sources, float(timeout))
    except running.NotInstalled as missing:
        advice = f"{missing}. On Debian or Ubuntu: {INSTALL}; then: {command}"
        return CoqExport(path, False, f"wrote {theorem}{note}, but it was not checked: {advice}")
    return CoqExport(path, True, f"re-checked by Coq: {theorem}{note}", axioms)


def _timed(function: Callable[..., folders.Export], *arguments: object) -> folders.Export:
    try:
        return run_with_timeout(function, *arguments, seconds=EXPORT_SECONDS)
    except TimedOut:
        raise NotExportable(f"the export to Coq did not end in {EXPORT_SECONDS} s") from None


def _exported(result: object) -> tuple[folders.Export, str]:
    from pacmargin.numerics.proven.enclosures import Enclosure
    from pacmargin.prover.inequalities.proving import Decision

    if isinstance(result, Decision):
        if result.verdict == "unknown":
            raise InputError("there is nothing to export to Coq: the verdict is unknown")
        if result._tree is not None:
            return _timed(inequalities.of_claim, result.claim, result.where, result._tree), ""
        return _timed(inequalities.of_witness, result.claim, result.where, result._point), ""
    if isinstance(result, Enclosure) and result._asked:
        return _of_enclosure(result), ""
    from pacmargin.classifiers.certificate import Certificate, HoldOutCertificate

    if isinstance(result, HoldOutCertificate):
        raise NotExportable(_HOLD_OUT)
    if isinstance(result, Certificate):
        return _of_certificate(result._evidence, Fraction(result._bound))
    raise InputError(
        f"result is {shortened(result)}; expected what prove or enclose returns, or a certificate"
    )


def _of_enclosure(enclosure: "Enclosure") -> folders.Export:
    assert enclosure._asked
    (name, formula, values), ends = enclosure._asked, enclosure.decimals()
    if any(x.sort.name == "function" for x in formula.free):
        raise NotExportable("a sum over arrays is not exported")
    given = {getattr(key, "name", key): value for key, value in values.items()}
    point = {x.name: _value(x.name, given[x.name]) for x in formula.free}
    heading = [f"The value of {name} is from {ends['lower']:.60} to {ends['upper']:.60}."]
    if max(map(len, ends.values())) > 60:
        heading = [f"The value of {name}, to {enclosure.digits} digits."]
    if "d" not in point and str(given.get("d")) in ("inf", "oo"):
        heading.append("The formula is its limit for infinite d.")
    return _timed(numbers.of_number, heading, formula, point, ends["lower"], ends["upper"])


def _value(name: str, value: object) -> Term:
    from flint import fmpq

    from pacmargin.numerics.proven.refinement import read_value

    if isinstance(exact := read_value(value, name), fmpq):
        return number(Fraction(int(exact.p), int(exact.q)))
    if not isinstance(exact, Term):
        raise NotExportable(f"{name} is {shortened(value)}, but Coq needs an exact, finite number")
    return exact


def _of_certificate(evidence: "Evidence", bound: Fraction) -> tuple[folders.Export, str]:
    from pacmargin.classifiers.saved import BOUND_DIGITS
    from pacmargin.numerics.margins import loss_at
    from pacmargin.numerics.proven.rounding import decimal_up

    reading, grid, note = evidence.reading, evidence.grid, ""
    if list(reading.losses) != ["er_S"]:
        means = ", ".join(sorted(reading.losses))
        raise NotExportable(f"only a bound whose one sample mean is er_S is exported, not {means}")
    values = evidence.share.setting(grid.n, evidence.dimension) | dict(evidence.parameters)
    loss = reading.losses["er_S"]
    numbers.require_known(loss)
    figure = decimal_up(bound, BOUND_DIGITS)
    if len(grid.finite) > MAX_CELLS:
        floats = loss_at(loss, {name: float(x) for name, x in values.items()})
        grid = grid.lowered(lambda x: floats(x.astype(float)), lambda means: False, MAX_CELLS)
        coarse = replace(evidence, grid=grid).proven_bound(with_slack=True)
        figure = decimal_up(max(coarse, bound), BOUND_DIGITS)
        note = f" (the bound is {Decimal(figure)} there, on a grid of {len(grid.finite)} margins)"
    counts = map(int, grid.weights[grid.first_finite :])
    sample = numbers.Sample(loss, list(zip(grid.finite, counts, strict=True)), grid.zero_rows)
    point = {name: number(x) for name, x in values.items() if x != float("inf")}
    heading = [
        f"The figure of a certificate: {evidence.share.statement} gives at most {figure}.",
        "The margins are in Margins.v. That the formula bounds the error is not proved here.",
    ]
    return _timed(numbers.of_number, heading, reading.capped, point, None, figure, sample), note
