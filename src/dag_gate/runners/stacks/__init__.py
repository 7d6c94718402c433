"""Real Airflow services, in containers or as local processes, and the driver of both."""
