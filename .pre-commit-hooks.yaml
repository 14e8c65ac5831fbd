- id: reliability-checks
  name: reliability checks
  description: Run the reliability checks whose config or data changed.
  entry: reliability-checks hook
  language: python
  # The hook picks the checks itself, from every name: links and submodules too.
  types: []
  # pre-commit passes no deleted file, and would skip a commit that only deletes.
  always_run: true
  require_serial: true
  # pre-commit would hide the warnings of a hook that passes.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
