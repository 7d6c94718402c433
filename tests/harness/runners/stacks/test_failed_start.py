"""A stack that cannot start says why, and leaves nothing."""

from dataclasses import replace

import pytest

from dag_gate.config import load_config
from dag_gate.errors import RunError, UsageError
from dag_gate.runners import open_runner
from dag_gate.runners.stacks import lease as lease_module
from dag_gate.runners.stacks.side_services import open_side_services

pytestmark = pytest.mark.stack


@pytest.fixture(autouse=True)
def _nothing_remains(own_cache, monkeypatch, remains):
    names = []
    remove = lease_module.Lease.remove
    monkeypatch.setattr(
        lease_module.Lease, "remove", lambda lease: (names.append(lease.name), remove(lease))
    )
    yield
    assert len(names) == 1
    assert remains(names[0]) == []


def failure(config, kind, runner="compose"):
    with pytest.raises(kind) as raised, open_runner(runner, config):
        pass
    return str(raised.value)


def edit(stub, old, new):
    file = stub / "docker-compose.yml"
    file.write_text(file.read_text().replace(old, new))


def test_a_service_that_crashes(engine, stub):
    (stub / "scheduler.crashes").touch()
    (stub / "api-server.hangs").touch()

    message = failure(load_config(stub), RunError)

    assert "The service scheduler exited with code 1" in message
    assert "scheduler signs with ***." in message
    assert "The disk is on fire" in next(stub.glob(".dag-gate/logs/*/scheduler.log")).read_text()


def test_a_service_that_waits_for_a_dead_one(engine, stub):
    (stub / "dag-processor.crashes").touch()
    waits = "depends_on: {scheduler: {condition: service_completed_successfully}}"
    edit(stub, "command: api-server", f"command: api-server\n    {waits}")

    assert "The disk is on fire" in failure(load_config(stub), RunError)


def test_a_database_that_holds_someones_runs(engine, stub):
    (stub / "runs").touch()

    assert "already holds DAG runs" in failure(load_config(stub), UsageError)


def test_an_image_of_an_older_airflow(engine, stub):
    (stub / "old").touch()

    assert "runs Airflow 3.0.6. Use an image of 3.3" in failure(load_config(stub), UsageError)


def test_a_missing_image(engine, stub):
    edit(stub, "${DAG_GATE_PYTHON_IMAGE}", "never-built:1\n  pull_policy: never")

    assert "No such image: never-built:1" in failure(load_config(stub), RunError)


def test_a_missing_airflow_image(engine, stub, monkeypatch):
    monkeypatch.setenv("DAG_GATE_AIRFLOW_IMAGE", "NoSuchName")  # refused with no registry asked

    message = failure(replace(load_config(stub), compose_file=None), UsageError)

    assert "The image NoSuchName is not on this machine" in message
    assert "Set DAG_GATE_AIRFLOW_IMAGE" in message


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("command: dag-processor", "command: other", "no service whose command is Airflow's dag-p"),
        ("services:", "services: [", "docker-compose.yml: `docker compose` failed"),
    ],
)
def test_an_unfit_compose_file(engine, stub, old, new, expected):
    edit(stub, old, new)

    assert expected in failure(load_config(stub), UsageError)


def test_local_services_that_cannot_load_their_settings(stub):
    config = replace(load_config(stub), airflow={"core": {"xcom_backend": "nowhere.Backend"}})

    assert "nowhere" in failure(config, RunError, "standalone")


def test_a_side_service_that_crashes(engine, stub):
    file = stub.parent / "side.yml"
    file.write_text(
        "services:\n  broken:\n    image: ${DAG_GATE_PYTHON_IMAGE}\n"
        "    command: [python, -c, \"exit('No licence')\"]\n"
        "    healthcheck: {test: [CMD, 'false'], interval: 1s, start_period: 5m}\n"
    )
    opening = open_side_services(load_config(stub), [str(file)], "up --wait")

    with pytest.raises(RunError, match="The last lines of broken:\n    No licence"), opening:
        pass
