"""A gate for rated data: ICC, kappa and alpha against thresholds, with the judges needed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from reliability_checks.entry.api import assert_reliable as assert_reliable
    from reliability_checks.entry.api import describe as describe
    from reliability_checks.entry.api import measure as measure
    from reliability_checks.entry.api import run as run
    from reliability_checks.entry.api import write_report as write_report
    from reliability_checks.errors import ConfigError as ConfigError
    from reliability_checks.errors import DataError as DataError
    from reliability_checks.errors import ReliabilityError as ReliabilityError
    from reliability_checks.errors import UndefinedStatistic as UndefinedStatistic
    from reliability_checks.gate.measurement import Measurement as Measurement
    from reliability_checks.gate.record import CheckResult as CheckResult
    from reliability_checks.gate.record import RunResult as RunResult
    from reliability_checks.planning.formulas import judges_needed as judges_needed
    from reliability_checks.reports.description import Description as Description
    from reliability_checks.reports.formats import render as render

# Every pytest run imports this module for the plugin, so the names are loaded on first use.
_HOMES = {
    "planning.formulas": ("judges_needed",),
    "entry.api": ("assert_reliable", "describe", "measure", "run", "write_report"),
    "errors": ("ConfigError", "DataError", "ReliabilityError", "UndefinedStatistic"),
    "gate.measurement": ("Measurement",),
    "gate.record": ("CheckResult", "RunResult"),
    "reports.description": ("Description",),
    "reports.formats": ("render",),
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
