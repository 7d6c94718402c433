"""DAGs defined in a test. Airflow is imported only by the tests that ask for it."""

import pytest


@pytest.fixture
def sdk():
    import airflow.sdk

    return airflow.sdk


@pytest.fixture
def dag_of(sdk):
    """Make a DAG with one independent task per function."""

    def make(*functions, **arguments):
        with sdk.DAG("d", **{"schedule": None, **arguments}) as dag:
            for function in functions:
                sdk.task(function)()
        return dag

    return make


@pytest.fixture
def idle_dag(dag_of):
    def idle():
        pass

    return lambda **arguments: dag_of(idle, **arguments)
