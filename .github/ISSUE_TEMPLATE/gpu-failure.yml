# Names no project, so that any repository can copy it as it is.
name: A build, import or run fails on my GPU
description: Report a CUDA, PyTorch or Triton failure with what is needed to find its cause
body:
  - type: textarea
    id: command
    attributes:
      label: What did you run?
      description: The command, and what you expected of it.
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: gputriage's report
      description: If you came from gputriage's page, the report is on your clipboard. Paste it here.
  - type: textarea
    id: log
    attributes:
      label: Log
      description: >-
        Needed unless you pasted a report. The output as text, from the command on. The cause is usually far above the last error.
        If it is too long, paste its end here and attach all of it below.
        Issues are public, so look for tokens and names first.
      render: text
  - type: textarea
    id: probe
    attributes:
      label: Probe report
      description: >-
        Run `gputriage probe -o probe.json` in the environment that fails, and paste the file here or attach it below.
        Without gputriage, paste the output of `python -m torch.utils.collect_env`.
      render: text
  - type: upload
    id: files
    attributes:
      label: Attachments
      description: >-
        Whole logs and probe reports, as .log, .txt, .json, .gz or .zip, up to 25 MB each.
        Rename a job's .out and .err files to .log.
    validations:
      required: false
