"""The site that `make docs` built, in a real browser with no network."""

import re
from pathlib import Path

import pytest

import pacmargin

ROOT = Path(__file__).parents[2]
SITE = ROOT / "build" / "site"
PROSE = """() => {
    document.querySelectorAll("pre, code").forEach(code => code.hidden = true);
    return document.querySelector("article").innerText;
}"""

pytestmark = pytest.mark.skipif(not SITE.exists(), reason="`make docs` has not built the site")


@pytest.fixture
def page(browser):
    """A page that fails the test if it lacks a file, asks the network, or meets a script error."""
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", faults.append)
    yield page
    assert not faults


def test_every_page_loads_with_its_formulas_typeset(page):
    sources = [*ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    typeset = 0
    for source in sources:
        page.goto((SITE / source.relative_to(ROOT).with_suffix(".html")).as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        page.evaluate("document.fonts.ready")
        assert not page.locator("mjx-merror, .math:not(:has(mjx-container))").count(), source.name
        assert not re.search(r"\$\$|\\frac|\\mathrm", page.evaluate(PROSE)), source.name
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), source.name
        typeset += page.locator("mjx-container").count()
    assert typeset


def test_search_finds_guides_lessons_and_functions(page):
    page.goto((SITE / "docs" / "index.html").as_uri())
    page.locator("input.sidebar-search").fill("sample_size")
    page.keyboard.press("Enter")
    for target in ("docs/precision.html", "notebooks/00-tour.html", "#pacmargin.sample_size"):
        page.locator(f"ul.search a[href*='{target}']").first.wait_for()


def test_the_api_pages_hold_every_public_function():
    text = (SITE / "docs" / "api" / "pacmargin.html").read_text(encoding="utf-8")
    assert [name for name in pacmargin.__all__ if f'id="pacmargin.{name}"' not in text] == []
