"""Results as DataFrames, and in notebooks."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from reliability_checks.errors import DataError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from reliability_checks.gate.basis import Basis
    from reliability_checks.stats.estimate import Counts, Estimate


class Tabular:
    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """The main figures, with a row for each result."""

    @abstractmethod
    def remarks(self) -> list[str]:
        """What to read beside the figures."""

    @abstractmethod
    def _bases(self) -> list[tuple[dict[str, str], Basis]]:
        """The ratings behind each result that has any, with the columns that tell them apart."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows())

    def raters(self) -> pd.DataFrame:
        """Each rater against the others, or against the check's reference. The worst first."""
        from reliability_checks.gate.exploration import raters

        return self._stacked(raters)

    def pairs(self) -> pd.DataFrame:
        """The statistic of each two raters who share items, or of each rater and the reference."""
        from reliability_checks.gate.exploration import pairs

        return self._stacked(pairs)

    def disputed(self) -> pd.DataFrame:
        """The items whose ratings are split, or at odds with the reference. The worst first."""
        from reliability_checks.gate.exploration import disputed

        return self._stacked(disputed)

    def confusion(self) -> pd.DataFrame:
        """Two raters' cross-table, or that against the reference; else the coincidence matrix."""
        from reliability_checks.gate.exploration import confusion

        (_, basis), *others = self._kept()
        if others:
            raise DataError("Each result has its own matrix: use `.checks[0].confusion()`.")
        return confusion(basis)

    def charts(self) -> dict[str, Figure]:
        """Every chart that applies, by its title. pyplot does not know of them."""
        # Against the order of the layers, as for a finding's words: a result can draw itself.
        from reliability_checks.reports.notebook_charts import figures_of

        return figures_of(self)

    def _kept(self) -> list[tuple[dict[str, str], Basis]]:
        if not (bases := self._bases()):
            why = "It had an error, or it was pickled or deeply copied, which leaves them behind."
            raise DataError(f"This result holds no ratings. {why}")
        return bases

    def _stacked(self, table: Callable[[Basis], pd.DataFrame]) -> pd.DataFrame:
        import pandas as pd

        bases = self._kept()
        parts = [table(basis).assign(**names) for names, basis in bases]
        frame = pd.concat([each for each in parts if len(each)] or parts[:1], ignore_index=True)
        return frame[[*dict.fromkeys([*bases[0][0], *frame.columns])]]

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
