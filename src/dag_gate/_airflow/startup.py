"""Importing as much of Airflow as parsing needs."""

from importlib import import_module


def import_airflow() -> None:
    """Import what nearly every DAG file and its parse would."""
    for module in ("airflow", "airflow.sdk.definitions.dag", "dag_gate._airflow.parsing"):
        import_module(module)
