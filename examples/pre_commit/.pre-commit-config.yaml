# Uses the reliability-checks command that is already installed.
repos:
  - repo: local
    hooks:
      - id: reliability-checks
        name: reliability checks
        entry: reliability-checks hook
        language: system
        types: []
        always_run: true
        require_serial: true
        verbose: true
