"""Dagster: a blocking check on an asset's frame. Keep this beside the config."""

from pathlib import Path

import dagster as dg
import pandas as pd

import reliability_checks

HERE = Path(__file__).parent


@dg.asset
def labels() -> pd.DataFrame:
    return pd.read_csv(HERE / "labels.csv", dtype=str, keep_default_na=False)


@dg.asset_check(asset=labels, blocking=True)
def reliable(labels: pd.DataFrame) -> dg.AssetCheckResult:
    result = reliability_checks.run(
        HERE / "reliability.yaml", data={"labels": labels}, history=HERE / "runs"
    )
    reliability_checks.write_report(result, HERE / "reports" / "tonight.json")
    return dg.AssetCheckResult(
        passed=result.status == "pass",
        # ERROR stops the assets downstream, and WARN does not.
        severity=dg.AssetCheckSeverity.WARN if result.passed else dg.AssetCheckSeverity.ERROR,
        metadata={"report": dg.MetadataValue.md(reliability_checks.render(result, "md"))},
    )


@dg.asset
def published(labels: pd.DataFrame) -> int:
    """Publish the labels here."""
    return len(labels)


defs = dg.Definitions(assets=[labels, published], asset_checks=[reliable])
