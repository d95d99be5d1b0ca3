name: Norn
description: Check the team's memory, say which memories changed, and annotate the lines that touch a rule or a note.
inputs:
  base:
    description: The branch or commit to compare with.
    default: ${{ github.base_ref || github.event.repository.default_branch }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11 - 3.14"
        update-environment: false
    # A branch's name is anyone's text, so it goes through a variable and never into the script.
    - run: '"$PYTHON" "$GITHUB_ACTION_PATH/action/run.py" "$BASE"'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
