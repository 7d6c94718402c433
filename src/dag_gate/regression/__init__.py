"""Compare a SQL table, a CSV file or a data frame with its expected file."""

from dag_gate.regression.expected import TableMismatchError, assert_table
from dag_gate.regression.table import Table

__all__ = ["Table", "TableMismatchError", "assert_table"]
