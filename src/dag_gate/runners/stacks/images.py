"""Which images a stack runs on: the user's choice, a local stand-in, or the official one."""

import hashlib
import os
import sys
from importlib.metadata import version

from dag_gate.runners.stacks.engine import docker

ROLES = ("airflow", "postgres", "redis", "python", "moto")


def variable(role: str) -> str:
    """Return the environment variable that names this image, also in compose files."""
    return f"DAG_GATE_{role.upper()}_IMAGE"


def official(role: str) -> str:
    """Return the public image. Airflow's matches the versions that are installed here."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {
        "airflow": f"apache/airflow:{version('apache-airflow')}-python{python}",
        "postgres": "postgres:16",
        "redis": "redis:7.2-bookworm",
        "python": f"python:{python}-slim",
        "moto": "motoserver/moto:latest",
    }[role]


def stand_in(role: str) -> str:
    """Return the name under which a locally built image replaces the official one."""
    return f"dag-gate-{role}:{version('apache-airflow') if role == 'airflow' else 'stand-in'}"


def image_variables() -> dict[str, str]:
    """Return the variable of each role, set to the image to use."""
    local = docker("images", "--format", "{{.Repository}}:{{.Tag}}", "dag-gate-*").split()
    return {
        variable(role): os.environ.get(variable(role))
        or (stand_in(role) if stand_in(role) in local else official(role))
        for role in ROLES
    }


def content_tag(repository: str, *inputs: str) -> str:
    """Return an image name that changes when, and only when, the inputs do."""
    digest = hashlib.sha256("\0".join(inputs).encode()).hexdigest()
    return f"{repository}:{digest[:12]}"
