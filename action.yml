name: hazard-audit
description: Fail on the missing NOPs that a change adds to hand-written Tensix kernels.

inputs:
  paths:
    description: Files or folders to audit, one a line. By default the configuration's, or the whole repository.
    default: ""
  base:
    description: >-
      Report only what is new since this revision. `auto` is the base of the pull request or merge queue entry,
      and on other events nothing. `none` reports every finding.
    default: auto
  config:
    description: The configuration file, if it is not hazard-audit.toml.
    default: ""
  args:
    description: More options, separated by spaces, such as `--arch wh --fail-on uncertain`.
    default: ""
  sarif:
    description: Also write SARIF to this file.
    default: ""
  post:
    description: "`true` leaves a review on the pull request, which needs `pull-requests: write`."
    default: "false"
  token:
    description: Reads the rules of a compiler that is not shipped, and posts the review.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install hazard-audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Outside /opt/hostedtoolcache, as in a container or on a self-hosted runner, Python cannot find its library.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv --clear "$RUNNER_TEMP/hazard-audit"
        "$RUNNER_TEMP/hazard-audit/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Audit
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        CONFIG: ${{ inputs.config }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
        POST: ${{ inputs.post }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        # In a container another user owns the workspace, and git would refuse to read it.
        next=${GIT_CONFIG_COUNT:-0}
        export "GIT_CONFIG_KEY_$next=safe.directory" "GIT_CONFIG_VALUE_$next=$GITHUB_WORKSPACE"
        export GIT_CONFIG_COUNT=$((next + 1))

        read -r -d '' -a options <<< "$ARGS" || true
        options+=(--format text --format github)
        if [ -n "$CONFIG" ]; then options+=(--config "$CONFIG"); fi
        if [ -n "$SARIF" ]; then options+=(--format "sarif=$SARIF"); fi
        options+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then options+=("$path"); fi
        done <<< "$PATHS"

        # Under pull_request_target the checkout is the base, and a review needs the head's line numbers.
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ] || { [ "$POST" = true ] && [ -n "$PULL_NUMBER" ]; }; then
          command=(pr "$GITHUB_REPOSITORY#$PULL_NUMBER")
          if [ "$POST" = true ]; then command+=(--post); fi
        else
          command=(check)
          if [ "$BASE" = auto ]; then
            BASE=$EVENT_BASE
            # The default checkout is a merge into the base branch's tip, which may be newer than the event's.
            if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
              BASE='HEAD^1'
            fi
          fi
          if [ -n "$BASE" ] && [ "$BASE" != none ]; then command+=(--base "$BASE"); fi
        fi
        "$RUNNER_TEMP/hazard-audit/bin/hazard-audit" "${command[@]}" "${options[@]}"
