"""The configuration, and the message for each way to get it wrong."""

from dataclasses import replace

import pytest

from dag_gate._airflow.environment import isolated_environment, require_supported_airflow
from dag_gate.config import load_config, load_config_for
from dag_gate.errors import UsageError
from dag_gate.rules.catalog import load_rules, select_rules


def configured(root, settings):
    (root / "pyproject.toml").write_text(f"[tool.dag-gate]\n{settings}")
    return load_config(root)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('import-root = ["x"]', "no key 'import-root'. Did you mean 'import-roots'?"),
        ('dags = "dags"', "dags: Expected `array`, got `str`"),
        ("dags = []", "dags: name at least one folder"),
        ("dags = [1]", "Expected a path in quotes"),
        ('import-roots = ["gone"]', "import-roots: there is no "),
        ("parse-memory-mb = 0", "above zero"),
        ("dags = [", "cannot be read as TOML"),
        ("[tool.dag_gate]", "rename [tool.dag_gate]"),
        ('ignore = ["graph-cycles"]', "Did you mean 'graph-cycle'?"),
        ("rule-options.parse-slo.seconds = 1", "Did you mean 'parse-slow'?"),
        ("rule-options.parse-slow.second = 1", "Did you mean 'seconds'?"),
        ('rule-options.parse-slow.seconds = "a"', "seconds: Expected `float`, got `str`"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, settings, message):
    def load():
        config = configured(tmp_path, settings)
        select_rules(load_rules(config), config)

    with pytest.raises(UsageError) as raised:
        load()

    assert message in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(
        b'\xef\xbb\xbf[tool.dag-gate]\r\ndags = ["flows"]\r\n'
    )

    assert load_config(tmp_path).dags == (tmp_path / "flows",)


def test_the_nearest_table_wins_over_a_nearer_project(tmp_path):
    configured(tmp_path, "")
    (tmp_path / "library").mkdir()
    (tmp_path / "library/pyproject.toml").write_text("[project]")

    assert load_config_for([tmp_path / "library"]).root == tmp_path


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        (".", "dags"),
        ("dags/team/a.py", "dags"),
        ("other", "other/dags"),
        ("other/dags/team/a.py", "other/dags"),
        ("loose/a.py", "loose"),
    ],
)
def test_a_path_brings_its_dag_folder(tmp_path, path, folder):
    for file in ("dags/team/a.py", "other/dags/team/a.py", "loose/a.py"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()

    assert configured(tmp_path, "").for_paths([tmp_path / path]).dags == (tmp_path / folder,)


def test_missing_paths_are_refused(tmp_path):
    config = configured(tmp_path, "")

    with pytest.raises(UsageError, match="no DAG folder"):
        config.for_paths([])
    with pytest.raises(UsageError, match="no file or folder"):
        config.for_paths([tmp_path / "typo"])


def test_select_adds_and_ignore_removes(tmp_path):
    config = configured(tmp_path, "")
    known = load_rules(config)
    opt_in = next(name for name, rule in known.items() if rule.opt_in)

    def names(**settings):
        return {rule.name for rule in select_rules(known, replace(config, **settings))}

    assert names(select=(opt_in,)) - names() == {opt_in}
    assert names() - names(ignore=("parse-time-*",)) == {"parse-time-io", "parse-time-io-failed"}
    assert names(select=("ALL",)) == set(known)


def test_no_setting_can_point_airflow_at_another_database(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_THEIRS", "postgres://theirs")
    config = configured(tmp_path, 'airflow.database.sql_alchemy_conn = "sqlite:////theirs.db"')

    environment = isolated_environment(config, tmp_path / "home")

    assert not [value for value in environment.values() if "theirs" in value]


@pytest.mark.parametrize("version", ["2.10.5", "3.2.0", "4.0.0"])
def test_an_unknown_airflow_is_refused(version, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: version)

    with pytest.raises(UsageError, match=f"does not support Airflow {version}"):
        require_supported_airflow()
