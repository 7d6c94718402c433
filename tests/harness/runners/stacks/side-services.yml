services:
  web:
    image: ${DAG_GATE_PYTHON_IMAGE:-python:3.11-slim}
    command: python -m http.server 8000
    ports: ["127.0.0.1::8000"]
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/8000"]
      interval: 1s
      start_period: 5m
