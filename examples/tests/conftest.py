"""The servers of the examples: a scripted one in this process, and real ones in containers."""

from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

HERE = Path(__file__).parent


@pytest.fixture(
    params=[pytest.param("in-process", marks=pytest.mark.dag_gate(on="in-process")), "stack"]
)
def on_both():
    """Run a `stack` test twice: in-process with the real services, and then on a real Airflow."""


@pytest.fixture
def served():
    """Read one of the made-up files that the servers hand out."""
    return lambda name: (HERE / "website" / name).read_bytes()


@pytest.fixture(scope="session")
def httpserver_listen_address():
    return "127.0.0.1", 0


@pytest.fixture
def scripted(httpserver):
    """A Connection to pytest-httpserver, which answers as the test tells it to."""
    return httpserver.url_for("")


@pytest.fixture(scope="session")
def docker_compose_file():
    return HERE / "docker-compose.yml"


@pytest.fixture
def website(side_service):
    """A Connection to a real web server, which serves the folder website/."""
    return side_service("website", 8000).connection("http")


@pytest.fixture
def warehouse(side_service):
    """An empty PostgreSQL database: a `connection` for tasks, and a `client` for the test."""
    server = side_service("warehouse", 5432)
    address = f"postgresql://postgres:testing@{server.host}:{server.port}"
    with psycopg.connect(address, autocommit=True) as client:
        client.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection = server.connection("postgres", login="postgres", password="testing")
        yield SimpleNamespace(connection=connection, client=client)
