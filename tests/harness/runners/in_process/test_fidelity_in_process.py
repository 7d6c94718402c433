"""The in-process runner gives what tests/e2e/test_fidelity.py asserts of a real stack."""

import pytest
from fidelity.cases import DAGS, assert_case, each_case


@each_case
@pytest.mark.dag_gate(dags=DAGS, on="in-process")
def test_in_process(case, run_dag, workspace):
    assert_case(case, run_dag, workspace)
