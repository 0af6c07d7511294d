"""The main job: verify, evaluate, simulate and certify, and write it all down."""

from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pacmargin.numerics.rounding import decimal_up
from pacmargin.report.page import render
from pacmargin.report.sections import SECTIONS
from pacmargin.runtime.files import refuse_foreign, save_document, write_atomically
from pacmargin.runtime.progress import progress

FORMAT, VERSION = "pacmargin-report", 1


def write_report(folder: Path, seed: int) -> dict[str, Any]:
    refuse_foreign(folder / "index.html", "<title>pacmargin")
    refuse_foreign(folder / "report.json", f'"{FORMAT}"')
    results: dict[str, Any] = {"pacmargin": version("pacmargin"), "seed": seed}
    figures: dict[str, Figure] = {}
    with progress("Verifying, evaluating, simulating, certifying", len(SECTIONS) + 1) as advance:
        for name, compute in SECTIONS.items():
            results[name], drawn = compute(seed)
            figures |= drawn
            advance(1)
        results["sound"] = is_sound(results)
        write_atomically(folder / "index.html", render(results, figures))
        save_document(folder / "report.json", FORMAT, VERSION, results)
    return results


def is_sound(results: Mapping[str, Any]) -> bool:
    """Whether every recorded proof checks, and no true bound was violated."""
    cases = results["coverage"]["cases"]
    violated = any(case["is_true"] and case["verdict"] == "violated" for case in cases)
    entries = (*results["statements"], *results.get("lemmas", ()))
    return all(entry["checks"] for entry in entries) and not violated


def summary(results: Mapping[str, Any]) -> str:
    verdicts = Counter(entry["verdict"] for entry in results["statements"])
    outcomes = Counter((case["is_true"], case["verdict"]) for case in results["coverage"]["cases"])
    held, caught = outcomes[True, "consistent"], outcomes[False, "violated"]
    wdbc = results["certificate"]
    rows = {
        "statements": [f"{count} {verdict}" for verdict, count in verdicts.items()],
        "values": [f"{b['id']} ≤ {b['upper']}" for b in results["values"]["bounds"][-1:]],
        "coverage": [
            f"true bounds held in {held} of {held + outcomes[True, 'violated']} runs",
            f"false ones were caught in {caught} of {caught + outcomes[False, 'consistent']}",
        ],
        "not caught": [
            case["title"]
            for case in results["coverage"]["cases"]
            if not case["is_true"] and case["verdict"] == "consistent"
        ],
        "wdbc": [
            *(f"{c['method']} ≤ {decimal_up(c['bound'], 3)}" for c in wdbc["certificates"]),
            f"test error {wdbc['test_error']:.3f}",
        ],
    }
    return "\n".join(f"{name:11} {', '.join(parts)}" for name, parts in rows.items() if parts)
