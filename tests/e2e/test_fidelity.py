"""A real stack gives what tests/harness asserts of the in-process runner."""

import time

import pytest
from fidelity.cases import DAGS, assert_case, each_case


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


@each_case
@pytest.mark.stack
@pytest.mark.dag_gate(dags=DAGS)
def test_on_a_real_stack(case, run_dag, workspace):
    assert_case(case, run_dag, workspace, wait_until)
