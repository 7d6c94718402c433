# The peer of benchmarks/end_to_end.py: the services, start order, health checks and default
# settings that Airflow documents for Compose. It is spared Redis and the Celery worker, so that
# both sides use LocalExecutor, and it logs in without FAB.

x-check: &check
  interval: 30s
  timeout: 10s
  retries: 5
  start_period: 30s

x-airflow: &airflow
  image: ${DAG_GATE_AIRFLOW_IMAGE}
  user: "${AIRFLOW_UID}:0"
  init: true
  env_file: ${SETTINGS}
  environment:
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${PASSWORD}@postgres/airflow
    AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK: "true"
  volumes: ["${PROJECT}:${PROJECT}", "${WORKSPACE}:${WORKSPACE}", "logs:/opt/airflow/logs"]
  depends_on:
    init:
      condition: service_completed_successfully

services:
  postgres:
    image: ${DAG_GATE_POSTGRES_IMAGE}
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${PASSWORD}
      POSTGRES_DB: airflow
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -U, airflow]
      interval: 10s
      retries: 5
      start_period: 5s

  init:
    <<: *airflow
    command: db migrate
    depends_on:
      postgres:
        condition: service_healthy

  api-server:
    <<: *airflow
    command: api-server
    ports: ["127.0.0.1::8080"]
    healthcheck:
      <<: *check
      test: [CMD, curl, --fail, "http://localhost:8080/api/v2/monitor/health"]

  scheduler:
    <<: *airflow
    command: scheduler
    healthcheck:
      <<: *check
      test: [CMD, curl, --fail, "http://localhost:8974/health"]

  dag-processor:
    <<: *airflow
    command: dag-processor
    healthcheck:
      <<: *check
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  triggerer:
    <<: *airflow
    command: triggerer
    healthcheck:
      <<: *check
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

volumes:
  database:
  logs:
