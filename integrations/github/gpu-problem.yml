# An issue form. Copy it to .github/ISSUE_TEMPLATE/, or copy its last field into a form of yours.
name: GPU or CUDA problem
description: The project does not build, does not import, or does not use the GPU.
body:
  - type: textarea
    id: problem
    attributes:
      label: What did you run, and what happened?
    validations:
      required: true
  - type: textarea
    id: cudamedic
    attributes:
      label: Your machine
      description: |
        In the environment that fails, run this and paste what it prints. Leave out `--log build.log` if you have no log.
        It may already name the fix. It hides user names, host names and credentials, but read it before you post it.

            cudamedic report --log build.log
    validations:
      required: true
