name: dag-gate
description: Stop broken Apache Airflow 3 DAGs at the pull request
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: DAG files or folders, one per line. The default is the project's DAG folders.
    default: ""
  working-directory:
    description: The folder that holds the project's pyproject.toml.
    default: .
  requirements:
    description: A requirements file to install first, with Airflow and what the DAGs import.
    default: ""
  strict:
    description: Fail on warnings too.
    default: "false"
  snapshots:
    description: Compare the task graphs with their snapshots.
    default: "false"
  sarif-file:
    description: Also write the findings here as SARIF.
    default: ""
  junit-file:
    description: Also write the findings here as JUnit XML.
    default: ""

runs:
  using: composite
  steps:
    # Inputs reach the shell as variables, never as script text.
    - name: Install dag-gate beside the project's own packages
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REQUIREMENTS: ${{ inputs.requirements }}
      run: python -m pip install ${REQUIREMENTS:+-r "$REQUIREMENTS"} "$GITHUB_ACTION_PATH"

    - name: Check the DAGs
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PATHS: ${{ inputs.paths }}
        STRICT: ${{ inputs.strict }}
        SNAPSHOTS: ${{ inputs.snapshots }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        JUNIT_FILE: ${{ inputs.junit-file }}
      run: |
        arguments=()
        if [[ $STRICT == true ]]; then arguments+=(--strict); fi
        if [[ $SNAPSHOTS == true ]]; then arguments+=(--snapshots); fi
        while IFS= read -r path; do
          if [[ -n $path ]]; then arguments+=("$path"); fi
        done <<< "$PATHS"

        # Each report after the first comes from the cache. The worst exit code wins.
        status=0
        check() {
          python -m dag_gate check "$@" "${arguments[@]}" || status=$(($? > status ? $? : status))
        }
        check --format github
        if [[ -n $SARIF_FILE ]]; then check --format sarif --output "$SARIF_FILE" > /dev/null; fi
        if [[ -n $JUNIT_FILE ]]; then check --format junit --output "$JUNIT_FILE" > /dev/null; fi
        exit "$status"
