"""Rules about what keeps a DAG or a task from reaching Airflow."""
