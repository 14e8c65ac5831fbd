# Save as .github/workflows/nightly.yml, in a repository with reliability.yaml at its root.
name: Nightly reliability
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        # A placeholder: put the address of your copy of reliability-checks here.
        run: pip install "git+https://example.com/YOUR-COPY/reliability-checks.git"
      # Fetch the night's labels.csv here, unless it is in the repository.
      - name: Gate
        run: >-
          reliability-checks run --baseline baseline.json
          --report reports/tonight.json --report reports/tonight.html
      # On the first night the gate has no verdict. Commit tonight.json as baseline.json.
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: reliability
          path: reports/
