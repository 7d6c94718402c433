"""The only package that touches Airflow's internals."""
