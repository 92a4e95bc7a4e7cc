name: acclint
description: Find OpenACC data mistakes in C, C++ and Fortran, and annotate the pull request.
branding:
  icon: cpu
  color: green

inputs:
  args:
    description: Paths and options for `acclint check`, separated by blanks.
    default: ""
  output-format:
    description: The format of the report.
    default: github

runs:
  using: composite
  steps:
    - name: Identify this version of acclint
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . \( -name .git -o -name target \) -prune -o -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - name: Restore acclint
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/acclint
        key: acclint-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}
    - name: Build acclint
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Cargo obeys the configuration of its working folder, which must not be the project under test.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/acclint"
    - name: Save acclint
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/acclint
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Check
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.output-format }}
      run: |
        set -o noglob
        "$RUNNER_TEMP/acclint/bin/acclint" check --output-format "$FORMAT" $ARGS
