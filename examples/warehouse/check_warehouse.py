"""Gate a crowd's labels where they are stored. DuckDB and simulated labels stand in for both."""

import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

import reliability_checks


def simulated_labels(comments: int = 100_000, workers: int = 2000) -> pa.Table:
    """Three workers label each comment, and one label in eight is a guess."""
    rng = np.random.default_rng(1)
    comment = np.arange(comments).repeat(3)
    truth = rng.integers(3, size=comments)[comment]
    label = np.where(rng.random(len(comment)) < 1 / 8, rng.integers(3, size=len(comment)), truth)
    first_worker = rng.integers(workers, size=comments)[comment]
    return pa.table(
        {
            "comment_id": comment,
            "language": np.array(["de", "en"])[comment % 2],
            "worker": (first_worker + np.tile([0, 1, 2], comments)) % workers,
            "label": np.array(["ok", "rude", "abusive"])[label],
        }
    )


warehouse = duckdb.connect()
warehouse.from_arrow(simulated_labels()).create("labels")

labels = warehouse.table("labels")
result = reliability_checks.run(
    Path(__file__).with_name("reliability.yaml"), {"moderation": labels}
)

for check in result.checks:
    if check.measured is None:
        sys.exit(" ".join(check.messages))
    print(f"{check.status} {check.title}: {check.estimate:.3f} on {check.counts.items:,} comments")
account = result.checks[0].account
(read,) = account.inputs
print(f"{account.rows_read:,} rows in {read.patterns} patterns; {read.rows_fetched} rows fetched")
sys.exit(0 if result.passed else 1)
