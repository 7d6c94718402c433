"""Give tasks the Variables and Connections of the current run."""

import os

from airflow.sdk.bases.secrets_backend import BaseSecretsBackend

from .mailbox import READ_IN_PARSE, VALUES, Mailbox

PARSING = "DAG_GATE_PARSING"


class RunValues(BaseSecretsBackend):
    """Airflow asks this backend first, so a run's values win over the project's."""

    def get_conn_value(self, conn_id: str, team_name: str | None = None) -> str | None:
        return _look_up(f"AIRFLOW_CONN_{conn_id.upper()}")

    def get_variable(self, key: str, team_name: str | None = None) -> str | None:
        return _look_up(f"AIRFLOW_VAR_{key.upper()}")


def _look_up(name: str) -> str | None:
    mailbox = Mailbox()
    if PARSING in os.environ:
        mailbox.put(READ_IN_PARSE + name, True)
    return mailbox.get(VALUES, {}).get(name)
