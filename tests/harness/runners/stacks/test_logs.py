"""Saved logs."""

import pytest

from dag_gate.config import Config
from dag_gate.runners.stacks.logs import LogKeeper


@pytest.mark.parametrize(
    ("settings", "secret"),
    [
        ({"connections": {"db": "postgres://me:p%40ss-1@host/db"}}, "p@ss-1"),
        ({"connections": {"db": "aws://?aws_secret_access_key=wJalr9"}}, "wJalr9"),
        ({"connections": {"db": {"conn_type": "http", "extra": {"token": "t0k3n"}}}}, "t0k3n"),
        ({"variables": {"api_key": "k-12345"}}, "k-12345"),
        ({"env": {"SMTP_PASSWORD": "swordfish"}}, "swordfish"),
        ({}, "0123abcd"),
    ],
)
def test_secrets_are_masked(tmp_path, settings, secret):
    keeper = LogKeeper(Config(tmp_path, **settings), "dag-gate-1", ["0123abcd"])

    assert keeper.redact(f"It is {secret}. Or not.") == "It is ***. Or not."


def test_a_plain_password_does_not_mangle_names(tmp_path):
    keeper = LogKeeper(Config(tmp_path, env={"DB_PASSWORD": "airflow"}), "dag-gate-1", [])
    line = "airflow-scheduler: [airflow.jobs] /opt/airflow/logs"

    assert keeper.redact(line) == line


def test_only_recent_stacks_keep_their_logs(tmp_path):
    keeper = LogKeeper(Config(tmp_path), "dag-gate-1", [])
    for number in range(30):
        (keeper.folder.parent / f"20200101-0000{number:02}-dag-gate-0").mkdir(parents=True)
    (keeper.folder.parent / "mine").mkdir()
    (tmp_path / "tasks/run_id=06:00").mkdir(parents=True)
    (tmp_path / "tasks/run_id=06:00/1.log").write_text("done")

    keeper.save({"scheduler": "started"}, tmp_path / "tasks")

    assert (keeper.folder / "run_id=06-00/1.log").read_text() == "done"
    assert len([path for path in keeper.folder.parent.iterdir() if path.is_dir()]) == 21
