"""Rules about what a DAG file does each time that Airflow parses it."""
