"""Run DAGs in this process. Airflow decides every state and executes every task."""
