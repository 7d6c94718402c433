"""What a compose file is turned into."""

from pathlib import Path

import pytest

from dag_gate.runners.stacks.compose_file import SHIPPED, Adaptation, adapt, component

AIRFLOW = {"AIRFLOW__CORE__PARALLELISM": "3", "UNSET": None}


def adapted(tmp_path, services, **others):
    model = {"services": {n: {"networks": {}, **s} for n, s in services.items()}, **others}
    defaults = {"AIRFLOW__CORE__PARALLELISM": "8", "TUNED": "yes"}
    folders = [tmp_path, tmp_path / "dags", tmp_path / "absent", Path("/")]
    (tmp_path / "dags").mkdir()
    adapt(model, Adaptation(defaults, {"PRICE": "$5"}, folders, tmp_path, "501:0"))
    return model


def test_the_repository_and_the_package_hold_the_same_file():
    assert (
        SHIPPED.read_text() == (Path(__file__).parents[4] / "docker-compose.test.yml").read_text()
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["api-server"], "api-server"),
        (["airflow", "scheduler", "--skip-serve-logs"], "scheduler"),
        (["celery", "worker"], "worker"),
        (["bash", "-c", "airflow db migrate && exec airflow dag-processor"], "dag-processor"),
        (["airflow", "db", "migrate"], None),
        (["-c", "echo before the scheduler starts\nairflow version"], None),
        (None, None),
    ],
)
def test_services_are_known_by_their_command(command, expected):
    assert component({"command": command, "environment": AIRFLOW}) == expected
    assert component({"command": command}) is None


def test_airflow_services_get_the_project(tmp_path):
    server = {"command": ["api-server", "--port", "9000"], "environment": AIRFLOW}

    service = adapted(tmp_path, {"web": server})["services"]["web"]

    assert service["environment"] == {
        "AIRFLOW__CORE__PARALLELISM": "3",
        "TUNED": "yes",
        "PRICE": "$$5",
        "PYTHONPATH": "",
    }
    assert service["volumes"] == [
        {"type": "bind", "source": str(tmp_path), "target": str(tmp_path)}
    ]
    assert service["user"] == "501:0"
    assert service["ports"] == ["127.0.0.1::9000/tcp"]


def test_nothing_is_shared_with_the_teams_own_stack(tmp_path):
    port = {"target": 5432, "published": "5432", "protocol": "tcp"}
    volumes = {"data": {"name": "precious"}, "shared": {"name": "theirs", "external": True}}

    model = adapted(tmp_path, {"db": {"container_name": "db", "ports": [port]}}, volumes=volumes)

    assert model["services"]["db"] == {
        "networks": {},
        "restart": "no",
        "ports": ["127.0.0.1::5432/tcp"],
    }
    assert model["volumes"] == {"data": {}, "shared": {"name": "theirs", "external": True}}
