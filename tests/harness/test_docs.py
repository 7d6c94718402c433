"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from dag_gate.cli import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])


def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_examples_pass(pytester):
    examples = {
        f"test_{page.stem.replace('-', '_')}_{token.map[0] + 1}": token.content
        for page in PAGES
        for token in tokens(page)
        if token.info == "python test"
    }
    pytester.makepyfile(**examples)
    pytester.makepyprojecttoml(f"[tool.dag-gate]\ndags = ['{ROOT / 'dags'}']")

    outcomes = pytester.runpytest_subprocess("--dag-gate-on=in-process", "-m", "not stack")

    assert outcomes.ret == 0
    assert outcomes.parseoutcomes()["passed"] >= len(examples) > 0


def test_the_finding_in_the_readme_is_real(write_project, monkeypatch, capsys):
    blocks = {token.info: token.content for token in tokens(ROOT / "README.md")}
    monkeypatch.chdir(write_project({"orders.py": blocks["python dags/orders.py"]}))

    assert main(["check"]) == 1
    assert capsys.readouterr().out.startswith(blocks["text finding"])


def test_the_chart_is_current():
    chart = runpy.run_path(str(ROOT / "benchmarks" / "chart.py"))["chart"]()

    is_current = chart == (ROOT / "docs" / "performance.svg").read_text("utf-8")

    assert is_current, "Run `python -m benchmarks.chart`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    for link in [urlsplit(target) for target in targets if target]:
        if not link.scheme:
            file = page.parent / link.path if link.path else page
            assert file.exists(), link.path
            assert not link.fragment or link.fragment in anchors(file), link.geturl()
