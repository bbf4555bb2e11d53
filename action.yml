name: cudamedic
description: Check an image or an environment for a named GPU, or explain the log of a failed step.

inputs:
  gpu:
    description: The GPU to check for, such as sm_90. Without it, the runner's own.
  driver:
    description: The driver to check for, such as 580.95.05.
  image:
    description: An image that Docker has here, or an archive of `docker save`. Without it, the runner is checked.
  python:
    description: An interpreter or its environment's folder.
  goal:
    description: Also check what compiling needs, as `--for` does.
  log:
    description: Explain this log, in place of checking. The step then passes whatever the log shows.
  strict:
    description: With `true`, warnings and unchecked items fail the check too.
    default: "false"
  program:
    description: The path of a cudamedic program. Without it, the release of this action's tag is downloaded, or else the action's source is built.

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/action.sh"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_GPU: ${{ inputs.gpu }}
        INPUT_DRIVER: ${{ inputs.driver }}
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_LOG: ${{ inputs.log }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_PROGRAM: ${{ inputs.program }}
