"""Retries, failed downloads, and a file held to an expected one."""

import pytest
from werkzeug import Response


@pytest.fixture
def run_housing(run_dag, workspace):
    return lambda site: run_dag(
        "housing", conf={"folder": workspace}, connections={"housing_site": site}
    )


def test_two_503s_are_survived(run_housing, httpserver, scripted, served, workspace, expect_table):
    for _ in range(2):
        httpserver.expect_oneshot_request("/housing.csv").respond_with_data(status=503)
    httpserver.expect_request("/housing.csv").respond_with_data(served("housing.csv"))

    run = run_housing(scripted)  # the minutes between the tries pass in virtual time

    assert run.state == "success"
    assert run["download"].tries == 3
    expect_table(workspace / "processed.csv", "expected/housing.csv")


def test_a_404_fails_at_once_and_leaves_no_file(run_housing, httpserver, scripted, workspace):
    httpserver.expect_request("/housing.csv").respond_with_data("Not found", status=404)

    run = run_housing(scripted)

    assert run.states == {"download": "failed", "encode": "upstream_failed"}
    assert run["download"].tries == 1
    assert not list(workspace.iterdir())


def test_a_cut_off_download_leaves_no_partial_file(run_housing, httpserver, scripted, workspace):
    cut_off = Response(b"x" * 100_000)
    cut_off.content_length = 200_000
    httpserver.expect_request("/housing.csv").respond_with_response(cut_off)

    run = run_housing(scripted)

    assert run.state == "failed"
    assert run["download"].tries == 6
    assert "IncompleteRead" in run["download"].exception.message
    assert not list(workspace.iterdir())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("<html>Sign in</html>", "no column ocean_proximity"),
        ("latitude,ocean_proximity\n34.05,INLAND\n36.7", "Line 3"),
    ],
    ids=["a web page", "half a row"],
)
def test_a_bad_file_does_not_replace_the_last_result(run_task, tmp_path, text, complaint):
    (tmp_path / "raw.csv").write_text(text)
    (tmp_path / "processed.csv").write_text("last month's")

    encode = run_task("housing", "encode", xcoms={"download": str(tmp_path / "raw.csv")})

    assert complaint in encode.exception.message
    assert (tmp_path / "processed.csv").read_text() == "last month's"


@pytest.mark.stack
@pytest.mark.usefixtures("on_both")
def test_end_to_end(run_housing, website, served, workspace, expect_table):
    run = run_housing(website)

    assert run.state == "success"
    assert (workspace / "raw.csv").read_bytes() == served("housing.csv")
    expect_table(workspace / "processed.csv", "expected/housing.csv")
