"""A test harness and quality gate for Apache Airflow 3 DAGs."""
