# A real Airflow for tests: PostgreSQL and LocalExecutor or, with the profile `celery`,
# CeleryExecutor, Redis, two workers and Flower.
#
# Start it through pytest, `dag-gate run --on compose` or `dag-gate up`. They set the variables
# below, make new keys and passwords, and mount the project at the path that it has on the host.
# This file also ships in the dag-gate package. docs/runners.md says how to bring your own.

x-airflow: &airflow
  image: ${DAG_GATE_AIRFLOW_IMAGE:-apache/airflow:3.4.1-python3.11}
  user: "${AIRFLOW_UID:-50000}:0"
  init: true
  environment: &environment
    AIRFLOW__CORE__EXECUTOR: ${DAG_GATE_EXECUTOR:-LocalExecutor}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__HOSTNAME_CALLABLE: socket.gethostname
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${DAG_GATE_PASSWORD:-}@postgres/airflow
    AIRFLOW__CELERY__BROKER_URL: redis://:${DAG_GATE_PASSWORD:-}@redis/0
    AIRFLOW__CELERY__RESULT_BACKEND: db+postgresql+psycopg2://airflow:${DAG_GATE_PASSWORD:-}@postgres/airflow
    # The official entrypoint would check the database again, at the cost of importing Airflow.
    CONNECTION_CHECK_MAX_COUNT: "0"
  depends_on:
    migrate:
      condition: service_completed_successfully

x-celery: &celery
  <<: *airflow
  profiles: [celery]
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

x-worker: &worker
  <<: *celery
  command: airflow celery worker --concurrency 4 --without-mingle --without-gossip

services:
  postgres:
    image: ${DAG_GATE_POSTGRES_IMAGE:-postgres:16}
    # The data lives and dies with the stack, so it need not reach a disk.
    command: postgres -c fsync=off -c synchronous_commit=off -c full_page_writes=off
    tmpfs: /var/lib/postgresql/data
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${DAG_GATE_PASSWORD:-}
      POSTGRES_DB: airflow
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 10s

  migrate:
    <<: *airflow
    # Waiting for the port is seconds quicker than waiting for the first health check.
    command:
      - bash
      - -c
      - |
        until (: < /dev/tcp/postgres/5432) 2> /dev/null; do sleep 0.1; done
        exec airflow db migrate
    depends_on: [postgres]

  api-server:
    <<: *airflow
    command: airflow api-server
    ports: ["127.0.0.1::8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/api/v2/monitor/health"]
      interval: 10s
      start_period: 10m

  scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs

  dag-processor:
    <<: *airflow
    command: airflow dag-processor

  # Tests start this only for DAGs that defer.
  triggerer:
    <<: *airflow
    command: airflow triggerer --skip-serve-logs

  redis:
    image: ${DAG_GATE_REDIS_IMAGE:-redis:7.2-bookworm}
    profiles: [celery]
    command: [redis-server, --requirepass, "${DAG_GATE_PASSWORD:-}", --save, ""]

  worker-1:
    <<: *worker
    hostname: worker-1

  worker-2:
    <<: *worker
    hostname: worker-2

  # Only `dag-gate up` starts this.
  flower:
    <<: *celery
    command: airflow celery flower
    ports: ["127.0.0.1::5555"]
    environment:
      <<: *environment
      AIRFLOW__CELERY__FLOWER_BASIC_AUTH: admin:${DAG_GATE_LOGIN:-}
