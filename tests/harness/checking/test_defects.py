"""Each kind of defect is found at its line, and its corrected twin gives no finding."""

from pathlib import Path

import pytest
import yaml

CASES = sorted((Path(__file__).parents[1] / "defects").iterdir())


def files_of(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc")
    return {str(file.relative_to(folder)): file.read_bytes() for file in found}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_correct_twin_has_no_finding(case, check_files):
    assert check_files(files_of(case / "good")) == []


@pytest.mark.parametrize("case", [c for c in CASES if (c / "bad").is_dir()], ids=lambda c: c.name)
def test_the_defect_is_found_by_its_rule_in_its_file(case, check_files):
    expected = yaml.safe_load((case / "case.yaml").read_text())
    names = expected["file"] if isinstance(expected["file"], list) else [expected["file"]]

    findings = check_files(files_of(case / "bad"))

    assert {finding.rule for finding in findings} == {expected["kind"]}
    assert findings[0].path.removeprefix("dags/") in names
    assert findings[0].severity == expected["severity"]
    assert expected["line"] in [finding.line for finding in findings]
