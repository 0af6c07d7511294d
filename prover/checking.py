"""Has a worker process replay a saved file in time. Only the worker loads the kernel."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pacmargin.kernel.errors import NotShown, OutOfEffort, Rejected
from pacmargin.runtime.errors import InputError
from pacmargin.runtime.files import Check
from pacmargin.runtime.timeout import run_with_timeout

PROOF, THEOREM, COUNTEREXAMPLE = (f"pacmargin-{x}" for x in ("proof", "theorem", "counterexample"))
VERSIONS = {PROOF: 2, THEOREM: 2, COUNTEREXAMPLE: 1}
REPLAY_SECONDS = 120

# The module that reports on each format, and the format's fields.
_READERS = {
    PROOF: ("inequalities.saved", "claim where proof"),
    THEOREM: ("theorem_files", "id terms steps"),
    COUNTEREXAMPLE: ("counterexample_files", "id terms claim values choices scenario"),
}


def check_document(document: Mapping[str, Any]) -> Check:
    """A replay that z3 or the time limit leaves open raises UndecidedError."""
    module, fields = _READERS[document["format"]]
    if odd := set(document) ^ {"format", "version", *fields.split()}:
        kind = document["format"].removeprefix("pacmargin-")
        return Check(False, f"the field {min(odd)!r:.60} is missing, or no part of a {kind}")
    try:
        return run_with_timeout(_report, module, document, seconds=REPLAY_SECONDS)
    except OutOfEffort:
        raise
    except NotShown as error:
        return Check(False, f"it does not show {error.role}")
    except (Rejected, InputError) as error:
        return Check(False, str(error))
    except RecursionError:
        return Check(False, "the proof is nested too deeply")
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        return Check(False, f"an entry is malformed: {error}")


def _report(module: str, document: Mapping[str, Any]) -> Check:
    check: Check = import_module(f"pacmargin.prover.{module}").report(document)
    return check
