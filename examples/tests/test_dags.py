"""Every example loads, passes every rule and matches its snapshot."""

from dag_gate import dag_checks

test_dag_file = dag_checks(strict=True, snapshots=True)
