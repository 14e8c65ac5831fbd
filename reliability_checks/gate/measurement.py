"""A statistic with no threshold, as `measure` returns it."""

from __future__ import annotations

from typing import Any

from reliability_checks.cleaning.dataset import load_dataset
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.load import Config
from reliability_checks.config.questions import questions_asked
from reliability_checks.errors import ConfigError
from reliability_checks.frozen import asdict, replace
from reliability_checks.gate.basis import Basis, Origin
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.tables import Tabular, estimate_row
from reliability_checks.guards.catalog import doubts_about
from reliability_checks.guards.guard import Context
from reliability_checks.stats.bands import Band, band_of
from reliability_checks.stats.estimate import Estimate


class Measurement(Estimate, Tabular, kw_only=True):
    """An estimate with its band and the account of its data. `float()` gives the value."""

    band: Band | None
    account: Ledger
    basis: Basis | None = None

    unshown = (*Estimate.unshown, "basis")

    def __eq__(self, other: object) -> bool:
        """The ratings that it keeps, to be looked into, play no part."""
        return isinstance(other, Measurement) and self.shown() == other.shown()

    @property
    def estimate(self) -> float:
        return self.value

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        limits = self.interval
        return (
            f"<{self.label} {self.value:.4f}, {limits.confidence * 100:g}% interval "
            f"{limits.lower:.4f} to {limits.upper:.4f}, {self.counts.items:,} items>"
        )

    def rows(self) -> list[dict[str, Any]]:
        band = self.band and f"{self.band.name} ({self.band.scale})"
        return [estimate_row(self.label, self, self.counts) | {"band": band}]

    def _bases(self) -> list[tuple[dict[str, str], Basis]]:
        return [({}, self.basis)] if self.basis else []

    def remarks(self) -> list[str]:
        return [*([str(self.model.finding)] if self.model else []), *self.cautions]


def measure_check(config: Config, data: Any) -> Measurement:
    """The estimate of a config's one check."""
    (check,) = config.checks
    asked, *others = questions_asked(check, config.datasets[check.dataset])
    if check.by or check.per or others:
        raise ConfigError(
            "`measure` gives one estimate. For `by`, `per` and several questions, use `run`."
        )
    if check.versus:
        raise ConfigError("`measure` gives one estimate. For `versus`, use `run`.")
    check, dataset = asked.check, asked.dataset
    spec = CleaningSpec.of(check, dataset)
    cleaned = load_dataset(config, check.dataset, data, lambda share: None).clean(spec)
    context, group = Context(check, dataset, spec.kind), cleaned.groups[0]
    estimator = Estimator(context, cleaned)
    (piece,) = estimator.slices(group)
    estimate = estimator.estimate(piece)
    doubts = doubts_about(group, context)
    slips = [finding for each in doubts if each.may_lower for finding in (each.found, each.remedy)]
    slips += [each.found for each in doubts if each.reason == "copied"]
    return Measurement(
        **asdict(replace(estimate, findings=(*slips, *estimate.findings, *cleaned.findings))),
        band=band_of(estimate.value, check.definition.bands),
        account=estimator.ledger(piece, estimate),
        basis=Basis(piece, context, estimator, [Origin(group, ())]),
    )
