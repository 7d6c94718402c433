"""`dag-gate graph`"""

import argparse
from pathlib import Path

from dag_gate.checking import check
from dag_gate.config import load_config_for
from dag_gate.gate.lookup import find_dag
from dag_gate.snapshots.mermaid import flowchart


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's arguments."""
    parser.add_argument("dag_id", metavar="DAG_ID")
    parser.add_argument("--dags", type=Path, metavar="PATH", help="a DAG folder or file")


def run(options: argparse.Namespace) -> int:
    """Print the DAG's task graph as Mermaid."""
    paths = [options.dags] if options.dags else []
    print(flowchart(find_dag(check(load_config_for(paths), paths), options.dag_id)))
    return 0
