"""Run a DAG: in this process, on local Airflow services, or on Compose."""
