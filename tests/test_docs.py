"""Every code block of the manual runs, with no display and no real data."""

import re

import pytest
from conftest import ROOT
from pages import run_page

import linlearn as ll

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]  # test_course has the lessons


@pytest.mark.filterwarnings("ignore:The perceptron has not separated", "ignore:Left out of")
@pytest.mark.filterwarnings("ignore:This matplotlib backend", "ignore:FigureCanvasAgg")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_code_blocks(page, desk, capsys):
    run_page(page.read_text("utf-8"), {}, capsys)


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"::: \S+\.(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8")))
    public = {*ll.__all__, *ll.datasets.__all__, *ll.plots.__all__}
    assert public - listed == {"datasets", "plots", "losses"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_ci_runs_every_command_that_a_page_gives(page):
    """The README's line for those who have uv is the one command that needs a tool of their own."""
    commands = re.findall(
        r"`((?:\.venv/bin/|uv |python3? |mkdocs |pytest )[^`]*)`", page.read_text("utf-8")
    )
    script = (ROOT / ".ci" / "run").read_text()
    for command in set(commands) - {"uv run examples/tour.py"}:
        assert re.search(f"^{re.escape(command)}$", script, re.M)
