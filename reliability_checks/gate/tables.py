"""Results as DataFrames, and in notebooks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from reliability_checks.stats.estimate import Counts, Estimate


class Tabular(ABC):
    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """The main figures, with a row for each result."""

    @abstractmethod
    def remarks(self) -> list[str]:
        """What to read beside the figures."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows())

    def _repr_html_(self) -> str:
        from html import escape

        frame = self.to_frame().replace("", None).dropna(axis="columns", how="all")
        table = frame.to_html(index=False, na_rep="", float_format="{:.4g}".format, max_rows=40)
        return table + "".join(f"<p>{escape(remark)}</p>" for remark in self.remarks())


def estimate_row(label: str, measured: Estimate | None, counts: Counts | None) -> dict[str, Any]:
    return {
        "statistic": label,
        "estimate": measured and measured.value,
        "lower": measured and measured.interval.lower,
        "upper": measured and measured.interval.upper,
        "items": counts and counts.items,
        "raters": counts and counts.raters,
        "ratings": counts and counts.ratings,
    }
