# Save as .github/workflows/nightly.yml, in a repository with reliability.yaml at its root.
name: Nightly reliability
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: write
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
          reliability-checks run --history runs
          --report reports/tonight.json --report reports/tonight.html
      # A cache or an artifact expires, and the baseline would begin again without it.
      - name: Keep the history
        if: ${{ !cancelled() }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git add runs
          git commit -m "Record the night's reliability"
          git pull --rebase --autostash
          git push
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: reliability
          path: reports/
