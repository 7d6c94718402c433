name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  session:
    name: ${{ matrix.session }}
    runs-on: ubuntu-latest
    timeout-minutes: 25
    strategy:
      fail-fast: false
      matrix:
        session: [lint, types, unit, integrity, harness, e2e, compat]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: |
            .nox/env
            .nox/airflow-*
          key: >-
            ${{ runner.os }}-${{ steps.python.outputs.python-version }}-${{ matrix.session == 'compat' }}-${{
            hashFiles('constraints*.txt', 'requirements.txt', 'pyproject.toml', 'noxfile.py') }}
      - run: pip install --constraint constraints.txt nox
      - name: Install actionlint
        if: matrix.session == 'lint'
        run: |
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/tools" \
            --override-channels --channel conda-forge actionlint
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"
      - run: nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}
      - name: Annotate the pull request
        if: ${{ !cancelled() && matrix.session == 'integrity' }}
        run: .nox/env/bin/dag-gate check --snapshots --format github
      - name: Write the findings as SARIF
        if: failure() && matrix.session == 'integrity'
        run: .nox/env/bin/dag-gate check --snapshots --format sarif --output reports/dag-gate.sarif
      - name: Upload the reports and the containers' logs
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.session }}-reports
          path: |
            reports/
            .dag-gate/logs/
            examples/.dag-gate/logs/
          include-hidden-files: true
          if-no-files-found: ignore

  # The one job to require in branch protection. GitHub counts a skipped job as passed,
  # so this one always runs.
  gate:
    if: always()
    needs: session
    runs-on: ubuntu-latest
    timeout-minutes: 2
    permissions: {}
    steps:
      - run: test "$RESULT" = success
        env:
          RESULT: ${{ needs.session.result }}
