"""`dag-gate init`: set up dag-gate in the current folder."""

import argparse
from pathlib import Path

from dag_gate.onboarding.scaffold import set_up
from dag_gate.onboarding.workflow import SOURCE_VARIABLE, public_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("--dags", type=Path, metavar="PATH", help="the DAG folder, if it is not found by itself")
    add("--dag", metavar="DAG_ID", help="a DAG that the first tests may safely run")


def run(options: argparse.Namespace) -> int:
    """Write what is missing, and leave every existing file as it is."""
    for outcome, file in set_up(Path.cwd(), options.dags, options.dag):
        print(f"{outcome:<9}{file}")
    if not public_source():
        print(
            "\nThe workflow cannot reach the copy of dag-gate that you installed. On GitHub, set\n"
            f"the repository variable {SOURCE_VARIABLE} to git+https://HOST/OWNER/dag-gate@REF."
        )
    print("\nNext: `dag-gate doctor`, then `pytest`.")
    return 0
