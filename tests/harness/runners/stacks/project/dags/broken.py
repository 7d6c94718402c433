"""A file that no stack can import."""

import not_installed_anywhere
from airflow.sdk import DAG

DAG("broken", schedule=not_installed_anywhere.SCHEDULE)
