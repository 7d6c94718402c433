"""Every rule's examples do what its manual says, and the reference is current."""

import re
from pathlib import Path

import pytest

from dag_gate.config import Config
from dag_gate.gate.manuals import load_manuals
from dag_gate.reports.manuals import reference
from dag_gate.rules.catalog import load_rules

ROOT = Path(__file__).parents[3]
MANUALS = load_manuals(Config(ROOT))
RULES = sorted(load_rules(Config(ROOT)))


def findings_of(check_files, name, kind):
    manual = MANUALS[name]
    files = manual.example(kind)
    assert files, f"The docstring of {name} needs a block that starts with ```python {kind}"
    return check_files(files, select=[name] if manual.opt_in else [])


@pytest.mark.parametrize("name", RULES)
def test_the_wrong_example_gives_the_finding(check_files, name):
    assert name in {finding.rule for finding in findings_of(check_files, name, "wrong")}


@pytest.mark.parametrize("name", RULES)
def test_the_right_example_gives_no_finding(check_files, name):
    assert findings_of(check_files, name, "right") == []


def test_the_reference_is_current():
    docs = ROOT / "docs"
    files = [docs / "rules.md", *docs.glob("rules/*")]
    saved = {file.relative_to(docs).as_posix(): file.read_text("utf-8") for file in files}

    is_current = saved == reference(MANUALS.values())

    assert is_current, "Run `dag-gate rules --markdown docs`, and delete any page it leaves out."


def test_the_index_links_every_rule_to_its_section(project):
    assert project.run("rules", "--markdown", "manual").code == 0

    index = (project.root / "manual/rules.md").read_text("utf-8")
    pages = {name: page for page, name in re.findall(r"\]\((rules/\S+)#(\S+)\)", index)}
    assert pages.keys() == MANUALS.keys()
    for name, page in pages.items():
        assert f"\n## {name}\n" in (project.root / "manual" / page).read_text("utf-8")
