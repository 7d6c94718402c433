# An Airflow image, extended by a project's requirements.
ARG BASE
FROM ${BASE}
COPY requirements.txt constraints.txt /tmp/project/
# Naming the image's own Airflow keeps a requirement from replacing it. The official images come
# without bytecode, which each service of each stack would have to compile again.
RUN site=$(python -c "import sysconfig; print(sysconfig.get_path('purelib'))") \
    && airflow=$(python -c "from importlib.metadata import version; print(version('apache-airflow'))") \
    && pip install --quiet --no-cache-dir --disable-pip-version-check --retries 1 \
        "apache-airflow==${airflow}" -r /tmp/project/requirements.txt -c /tmp/project/constraints.txt \
    && { [ -d "${site}/airflow/__pycache__" ] || python -m compileall -qq -j 0 "${site}" || true; }
