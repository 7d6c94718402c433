"""Every format carries the same findings, and users' text stays text in each."""

import io
import json
import re
from dataclasses import replace
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from dag_gate.model.checks import CheckedFile
from dag_gate.model.findings import Finding, Severity
from dag_gate.model.manuals import Family, Manual
from dag_gate.model.verdicts import Verdict
from dag_gate.reports import github, junit, sarif, terminal, text
from dag_gate.reports import json as json_report
from dag_gate.reports.paths import relative_to_repository

ERROR = Finding(
    rule="xcom-unknown-task",
    severity=Severity.ERROR,
    path="dags/orders.py",
    line=31,
    dag_id="orders",
    task_id="publish",
    message="There is no task 'exprot'.",
    fix="Did you mean 'export'?",
    excerpt="    bash_command=command,",
)
WARNING = replace(ERROR, severity=Severity.WARNING, path="dags/stock.py", task_id=None)
FILES = tuple(
    CheckedFile(f"dags/{name}.py", (name,), 2, True) for name in ("orders", "stock", "clean")
)
MANUALS = {ERROR.rule: Manual(ERROR.rule, Severity.ERROR, "A summary.\n\nMore.", Family("", ""))}
ODD = "a,b:c%0A\r\n::error::x ##[error]y \x1b[2J\x00\u202e\udcff <b>&]]> | `*_[x](y)_*` {0} é"


def verdict(*findings, **more):
    return Verdict(FILES, findings, **more)


def odd(words):
    return replace(ERROR, path=words, dag_id=words, message=words, fix=words, excerpt=words)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_text_shows_the_source_line_and_ends_with_counts_and_time():
    assert text.render(verdict(ERROR, waived=2, baselined=1200, seconds=0.214)).split("\n") == [
        "dags/orders.py:31: error xcom-unknown-task (orders.publish)",
        "   |",
        "31 |     bash_command=command,",
        "   |",
        "   There is no task 'exprot'.",
        "   Fix: Did you mean 'export'?",
        "",
        "Failed: 1 error, 2 waived, 1,200 in the baseline. "
        "Checked 3 DAGs with 6 tasks in 3 files in 0.21 s.",
    ]


def test_only_strict_fails_on_a_warning():
    assert text.render(verdict(WARNING)).split("\n")[-1].startswith("Passed: 1 warning.")
    assert not verdict(WARNING, strict=True).passed


def test_text_neither_drives_a_terminal_nor_commands_a_ci_runner():
    lines = text.render(verdict(odd(ODD))).split("\n")

    assert all(line.isprintable() for line in lines)
    assert not [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    assert r"\x1b[2J" in lines[0]
    assert "é" in lines[0]


@pytest.mark.parametrize(
    ("stream", "environment", "wanted"),
    [
        (Terminal(), {}, True),
        (Terminal(), {"NO_COLOR": ""}, True),
        (Terminal(), {"NO_COLOR": "1", "FORCE_COLOR": "1"}, False),
        (Terminal(), {"TERM": "dumb"}, False),
        (io.StringIO(), {}, False),
        (io.StringIO(), {"FORCE_COLOR": "1"}, True),
    ],
)
def test_colour(stream, environment, wanted, monkeypatch):
    monkeypatch.setattr("os.environ", environment)

    assert ("\x1b[" in text.render(verdict(ERROR), terminal.wants_colour(stream))) is wanted


@pytest.mark.parametrize(
    ("stream", "seconds", "shown"),
    [
        (Terminal(), 2, "\r\x1b[KChecking files: 5 of 1,000\r\x1b[K"),
        (Terminal(), 0.1, ""),
        (io.StringIO(), 2, ""),
    ],
)
def test_progress_shows_only_on_a_terminal_and_a_long_check(stream, seconds, shown, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal.time, "monotonic", lambda: 0)
    with terminal.progress_line(stream) as progress:
        monkeypatch.setattr(terminal.time, "monotonic", lambda: seconds)
        progress(5, 1000)

    assert stream.getvalue() == shown


def test_json_has_the_documented_shape_and_the_exact_text():
    assert json.loads(json_report.render(verdict(odd(ODD)))) == {
        "dags": 3,
        "tasks": 6,
        "findings": [
            {"rule": ERROR.rule, "severity": "error", "path": ODD, "line": 31, "dag_id": ODD}
            | {"task_id": "publish", "message": ODD, "fix": ODD}
        ],
    }


def test_annotations_are_escaped_and_put_errors_first():
    finding = replace(ERROR, path="a,b:c%.py", message="100%0A\r\n::stop, now")

    error, warning, _ = github.render(verdict(WARNING, finding)).split("\n")

    assert error == (
        "::error file=a%2Cb%3Ac%25.py,line=31,title=xcom-unknown-task (orders.publish)"
        "::a,b:c%25.py:31: 100%250A%0D%0A::stop, now%0AFix: Did you mean 'export'?"
    )
    assert warning.startswith("::warning file=dags/stock.py,line=31,")


def test_job_summary_shows_markup_as_text():
    markup = r"<img src=x> | **a** [b](c) `d` \| &amp; $e$"
    summary = github.job_summary(verdict(replace(ERROR, message=markup, fix="")))

    tokens = MarkdownIt("js-default", {"html": True}).parse(summary)

    last_cell = [token for token in tokens if token.type == "inline"][-1]
    assert [(child.type, child.content) for child in last_cell.children] == [("text", markup)]


def test_job_summary_stays_under_githubs_limit_and_says_what_it_left_out():
    summary = github.job_summary(verdict(*[replace(ERROR, message="é" * 500)] * 2000))

    assert len(summary.encode()) < 2**20
    left_out = re.search(r"The log has ([\d,]+) more findings", summary)[1]
    assert summary.count("| error |") + int(left_out.replace(",", "")) == 2000


def test_sarif_links_results_to_rules_and_escapes_uris_placeholders_and_links():
    finding = replace(WARNING, path="dags/a b#é:%.py", message="{0} x[0] [a](b)", fix="")

    (run,) = json.loads(sarif.render(verdict(finding), MANUALS))["runs"]

    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (rule["id"], rule["shortDescription"]) == (result["ruleId"], {"text": "A summary."})
    assert (result["level"], result["message"]["text"]) == ("warning", r"{{0}} x[0] \[a\](b)")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "dags/a%20b%23%C3%A9%3A%25.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 31},
    }


@pytest.mark.parametrize(("strict", "failing"), [(False, 1), (True, 2)])
def test_junit_has_a_case_per_dag_file(strict, failing):
    in_helper = replace(ERROR, path="dags/helper.py", dag_file="dags/orders.py")

    (suite,) = JUnitXml.fromstring(
        junit.render(verdict(in_helper, WARNING, strict=strict)).encode()
    )

    cases = {case.name: case for case in suite}
    assert list(cases) == [file.path for file in FILES]
    assert (suite.tests, suite.failures) == (3, failing)
    assert sum(not case.is_passed for case in suite) == failing
    assert "dags/helper.py:31" in cases["dags/orders.py"].result[0].text


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.just(ODD) | st.text(min_size=1).filter(lambda words: not words.startswith("/")))
def test_any_text_leaves_every_format_well_formed(words):
    result = verdict(odd(words))

    (suite,) = JUnitXml.fromstring(junit.render(result).encode())
    assert suite.failures == 1
    assert len(github.render(result).splitlines()) == 2
    assert len(github.job_summary(result).strip().splitlines()) == 7
    (found,) = json.loads(sarif.render(result, MANUALS))["runs"][0]["results"]
    uri = found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri, errors="surrogateescape") == words


def test_paths_start_at_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    beside, outside = (replace(ERROR, path=path) for path in (f"{tmp_path}/lib/a.py", "/opt/b.py"))

    moved = relative_to_repository(verdict(ERROR, beside, outside), tmp_path / "airflow")

    paths = [finding.path for finding in moved.findings]
    assert paths == ["airflow/dags/orders.py", "lib/a.py", "/opt/b.py"]
    assert moved.files[0].path == "airflow/dags/orders.py"
