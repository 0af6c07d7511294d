"""The main job, and its page in a real browser."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from pacmargin.cli import main
from pacmargin.report.catalogue_page import markdown


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    assert main(["report", "-o", str(folder)]) == 0
    return folder


def test_the_report_holds_results_from_all_four_parts(folder):
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    verdicts = {entry["id"]: entry["verdict"] for entry in report["statements"]}
    assert (verdicts["jw-thm-3.1"], verdicts["jw-eq-7"]) == ("proved", "refuted")
    assert report["values"]["bounds"][1]["lower"] == "0.068962803178214739366102997883811"
    outcomes = {(case["is_true"], case["verdict"]) for case in report["coverage"]["cases"]}
    assert (False, "violated") in outcomes
    assert (True, "violated") not in outcomes
    wdbc = report["certificate"]
    independent, dependent, best = (one["bound"] for one in wdbc["certificates"])
    assert wdbc["test_error"] < best < dependent < independent < 1


def test_an_earlier_report_is_not_taken_for_someone_elses(folder, monkeypatch):
    def stop(seed):
        raise KeyboardInterrupt

    monkeypatch.setattr("pacmargin.report.main.SECTIONS", {"first": stop})
    assert main(["report", "-o", str(folder)]) == 130


def test_the_page_renders_with_no_network(folder):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser and not os.environ.get("PACMARGIN_REQUIRE_BROWSER"):
        pytest.skip("Chromium is not installed")
    address, requests, errors = (folder / "index.html").as_uri(), [], []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=browser).new_context(offline=True)
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address)
        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        drawn = page.eval_on_selector_all("svg.math", "all => all.map(x => x.getBBox().width)")
        pictures = page.eval_on_selector_all("img", "all => all.map(x => x.naturalWidth)")
        targets = page.eval_on_selector_all(
            "use, a",
            "all => all.map(x => !!document.getElementById(x.getAttribute('href').slice(1)))",
        )
        assert page.locator(".graph rect").count() > 30
    assert len(drawn) > 200
    assert min(drawn) > 100
    assert len(pictures) == 5
    assert min(pictures) > 500
    assert all(targets)
    assert ([url for url in requests if not url.startswith("data:")], errors) == ([address], [])


def test_the_page_on_errata_is_current():
    page = Path(__file__).parents[2] / "docs" / "catalogue.md"
    assert page.read_text(encoding="utf-8") == markdown(), "run `make generated`"
