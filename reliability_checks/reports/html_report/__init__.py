"""The acceptance report: one page that needs no script and no network."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reliability_checks import __version__
from reliability_checks.errors import counted
from reliability_checks.gate.record import RunResult
from reliability_checks.reports import summaries
from reliability_checks.reports.escaping import clipped, without_controls
from reliability_checks.reports.html_report import phrases, trend
from reliability_checks.reports.html_report.opening import opening
from reliability_checks.reports.html_report.outline import outline
from reliability_checks.reports.html_report.record import record
from reliability_checks.reports.html_report.regions import tone
from reliability_checks.reports.html_report.ruler import Ruler
from reliability_checks.reports.wording.figures import bar, figure

_LONGEST_TEXT = 1500
_LONGEST_NAME = 100


def render(run: RunResult) -> str:
    page = outline(run)
    return (
        _environment()
        .get_template("page.html")
        .render(run=run, page=page, opening=opening(run, page), record=record(run, page))
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "version": __version__,
        "summaries": summaries,
        "phrases": phrases,
        "Ruler": Ruler,
        "tone": tone,
        "sparklines": trend.sparklines,
    }
    environment.filters |= {
        "figure": figure,
        "bar": bar,
        "counted": counted,
        "whole": "{:,.0f}".format,
        "amount": phrases.amount,
        "name": lambda text: clipped(text, _LONGEST_NAME),
        "prose": _prose,
    }
    return environment


def _harmless(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return clipped(without_controls(value), _LONGEST_TEXT)
    return value


def _prose(message: str) -> Markup:
    """A message, with the config keys that it puts in backticks set as code."""
    parts = _harmless(message).split("`")
    if len(parts) % 2 == 0:
        return escape(_harmless(message))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else part for at, part in enumerate(parts))
