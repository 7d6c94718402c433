"""`dag-gate down`: stop the Airflow that `up` started."""

import argparse

from dag_gate.config import load_config
from dag_gate.runners.stacks import kept


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has no arguments."""


def run(options: argparse.Namespace) -> int:
    """Remove the project's stack, and whatever killed test runs have left."""
    config = load_config()
    print("Stopped." if kept.stop(config) else f"Nothing was running for {config.root}.")
    return 0
