name: migrator
description: Checks that every save a released build of a game wrote is worth the same in the new build.
branding:
  icon: save
  color: green

inputs:
  game:
    description: The game's folder in the checkout.
    default: "."
  options:
    description: More options for `migrator verify`, split at white space, such as `--chains --rollback`.
    default: ""
  shard:
    description: Check one share of the saves, as I/N. A later job with `merge` gives the verdict.
    default: ""
  merge:
    description: With `true`, judges this run's shards. It needs no checkout.
    default: "false"
  browser:
    description: With `true`, installs what browser games need. They run in the runner's Chrome or Chromium.
    default: "false"
  python-version:
    description: The Python that runs migrator, 3.15 or later. The job's own Python stays as it is.
    default: "3.15"
  name:
    description: Names the cache and the artifacts. Give each use of the action in a workflow its own.
    default: migrator

outputs:
  exit-code:
    description: 0 for a pass, 1 for a fault or a change to review, 2 for wrong usage, 3 for unproven, 4 for an error in migrator.
    value: ${{ steps.verify.outputs.exit-code }}
  reports:
    description: The folder that holds report.json, report.xml, report.md and report.html.
    value: ${{ steps.verify.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install migrator
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRA: ${{ inputs.browser == 'true' && '[browser]' || '' }}
        SHARD: ${{ inputs.shard }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/migrator-tool"
        programs="$RUNNER_TEMP/migrator-tool/bin"
        if [[ $RUNNER_OS == Windows ]]; then programs="$RUNNER_TEMP/migrator-tool/Scripts"; fi
        "$programs/python" -m pip install --quiet "$GITHUB_ACTION_PATH$EXTRA"
        {
          echo "migrator=$programs/migrator"
          echo "suffix=${SHARD:+-shard-${SHARD//[^0-9]/-}}"
        } >>"$GITHUB_OUTPUT"

    - id: history
      name: Fetch the whole history
      if: inputs.merge != 'true'
      shell: bash
      working-directory: ${{ inputs.game }}
      env:
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          git fetch --quiet --force --unshallow --tags origin '+refs/heads/*:refs/remotes/origin/*'
        fi
        if [[ -n $DEFAULT_BRANCH ]]; then git remote set-head origin -- "$DEFAULT_BRANCH"; fi

    - id: cache
      if: inputs.merge != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/migrator-cache
        # Pull requests share only what a run on the default branch saved, so run the workflow on its pushes too.
        # An entry can never be replaced, so each run saves a new one, and the next restores the latest.
        key: ${{ inputs.name }}${{ steps.install.outputs.suffix }}-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}${{ steps.install.outputs.suffix }}-${{ runner.os }}-${{ runner.arch }}-

    - if: inputs.merge == 'true'
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ runner.temp }}/${{ inputs.name }}-shards

    - id: verify
      name: Verify old saves
      shell: bash
      working-directory: ${{ inputs.merge == 'true' && runner.temp || inputs.game }}
      env:
        MIGRATOR: ${{ steps.install.outputs.migrator }}
        MIGRATOR_CACHE_DIR: ${{ runner.temp }}/migrator-cache
        OPTIONS: ${{ inputs.options }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
        NAME: ${{ inputs.name }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/migrator-reports-XXXXXX")
        if [[ $MERGE == true ]]; then
          # A lone artifact is unpacked without a folder of its own.
          arguments=(merge)
          for file in "./$NAME-shards"/{.,*}/report.json; do
            if [[ -f $file ]]; then arguments+=("$file"); fi
          done
        else
          read -r -d '' -a arguments <<<"verify $OPTIONS" || true
          if [[ -n $SHARD ]]; then arguments+=(--shard "$SHARD"); fi
        fi
        status=0
        "$MIGRATOR" "${arguments[@]}" \
          --format json --output "$reports/report.json" --format junit --output "$reports/report.xml" \
          --format markdown --output "$reports/report.md" --format html --output "$reports/report.html" \
          --format github --output "$reports/annotations.txt" || status=$?
        if [[ -z $SHARD && -f $reports/report.md ]]; then
          cat "$reports/annotations.txt"
          cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        {
          echo "exit-code=$status"
          echo "reports=$reports"
        } >>"$GITHUB_OUTPUT"
        exit "$status"

    - if: ${{ !cancelled() && steps.verify.outputs.reports != '' && inputs.merge != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/migrator-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.verify.outputs.reports != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}${{ steps.install.outputs.suffix }}
        path: ${{ steps.verify.outputs.reports }}/report.*
        if-no-files-found: ignore
        overwrite: true
