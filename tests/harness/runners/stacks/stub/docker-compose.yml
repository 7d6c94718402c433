# Looks like a team's Airflow and starts in a moment, for tests in which Airflow is not the point.
x-stub: &stub
  image: ${DAG_GATE_PYTHON_IMAGE}
  environment:
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
  entrypoint: [python, service.py]

services:
  web:
    <<: *stub
    command: api-server
    container_name: a-name-that-two-stacks-cannot-share
    ports: ["8080:8080"]
    volumes: ["scratch:/scratch"]
  scheduler:
    <<: *stub
    command: scheduler
    restart: always
  dag-processor:
    <<: *stub
    command: dag-processor

volumes:
  scratch:
