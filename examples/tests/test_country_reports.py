"""Mapping, branching, a trigger rule and a teardown."""

import pytest

from dag_gate import fails

REPORTS = {
    "FR.txt": "France: 120 people per km²\n",
    "JP.txt": "Japan: 330 people per km²\n",
    "PE.txt": "Peru: 26 people per km²\n",
}


@pytest.fixture
def api(httpserver, scripted, served):
    for name in ("countries/FR.json", "countries/JP.json", "countries/PE.json"):
        httpserver.expect_request(f"/{name}").respond_with_data(served(name))
    return scripted


@pytest.fixture
def run_reports(run_dag, workspace):
    def run(countries, api, **options):
        conf = {"countries": countries, "folder": workspace}
        return run_dag("country_reports", conf=conf, connections={"country_api": api}, **options)

    return run


def contents(folder):
    return {file.name: file.read_text("utf-8") for file in folder.iterdir()}


@pytest.mark.parametrize("countries", [["JP"], ["FR", "JP", "PE"]], ids=["one", "many"])
def test_a_complete_set_is_published(run_reports, api, workspace, countries):
    run = run_reports(countries, api)

    assert run.state == "success"
    assert [report.returned for report in run.instances("write_report")] == countries
    assert (run["publish"].state, run["withhold"].state) == ("success", "skipped")
    assert run["join"].state == "success"
    assert contents(workspace) == {f"{code}.txt": REPORTS[f"{code}.txt"] for code in countries}


def test_no_countries_publish_nothing(run_reports, api, workspace):
    run = run_reports([], api)

    assert run.state == "success"
    assert run["write_report"].state == "skipped"
    assert (run["publish"].state, run["withhold"].state) == ("skipped", "success")
    assert contents(workspace) == {}


def test_one_failed_report_withholds_them_all(run_reports, api, workspace):
    run = run_reports(["FR", "JP", "PE"], api, doubles={("write_report", 1): fails(TimeoutError)})

    assert run.state == "failed"
    assert run.states == {
        "create_drafts": "success",
        "list_countries": "success",
        "write_report[0]": "success",
        "write_report[1]": "failed",
        "write_report[2]": "success",
        "all_written": "upstream_failed",
        "review": "success",
        "publish": "skipped",
        "withhold": "success",
        "join": "success",
        "remove_drafts": "success",
    }
    assert contents(workspace) == {}  # the teardown took the two drafts with it


@pytest.mark.stack
@pytest.mark.usefixtures("on_both")
def test_end_to_end(run_reports, website, workspace):
    run = run_reports(["FR", "JP", "PE"], website)

    assert run.state == "success"
    assert contents(workspace) == REPORTS


@pytest.mark.stack
def test_end_to_end_with_no_countries(run_dag, workspace):
    run = run_dag("country_reports", conf={"countries": [], "folder": workspace})

    assert run.state == "success"
    assert (run["publish"].state, run["withhold"].state) == ("skipped", "success")
    assert contents(workspace) == {}
