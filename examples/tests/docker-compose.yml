# The services that the examples talk to. pytest-docker starts them once per session.

x-probe: &probe
  interval: 1s
  start_period: 2m

services:
  website:
    image: ${DAG_GATE_PYTHON_IMAGE:-python:3.11-slim}
    command: python -m http.server 8000 --directory /website
    volumes: ["./website:/website:ro"]
    security_opt: [label=disable] # or SELinux would keep it from reading them
    ports: ["127.0.0.1::8000"]
    healthcheck:
      <<: *probe
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/8000"]

  warehouse:
    image: ${DAG_GATE_POSTGRES_IMAGE:-postgres:16}
    environment:
      POSTGRES_PASSWORD: testing
    tmpfs: /var/lib/postgresql/data
    ports: ["127.0.0.1::5432"]
    healthcheck:
      <<: *probe
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]

  s3:
    image: ${DAG_GATE_MOTO_IMAGE:-motoserver/moto:latest}
    ports: ["127.0.0.1::5000"]
    healthcheck:
      <<: *probe
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/5000"]
