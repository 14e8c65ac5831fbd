"""The table of report formats, by file extension. Each module has `render(run) -> str`."""

from importlib import import_module

from reliability_checks.errors import ConfigError, quoted
from reliability_checks.gate.record import RunResult
from reliability_checks.reports.sendable import sendable

REPORTS = {
    "txt": "terminal",
    "json": "json_report",
    "html": "html_report",
    "csv": "relabel",
    "xml": "junit",
    "md": "markdown",
}
NEED_EVIDENCE = ("html", "csv")


def known_format(extension: str) -> str:
    name = extension.lower().removeprefix(".")
    name = {"text": "txt", "htm": "html"}.get(name, name)
    if name not in REPORTS:
        raise ConfigError(
            f"There is no report format {quoted(extension)}. "
            f"End the file's name in one of: .{' .'.join(REPORTS)}"
        )
    return name


def render(run: RunResult, format: str = "text", *, reveal_gold: bool = False) -> str:
    """A run's report as text, json, html, csv (the items to redo), xml (JUnit) or md.

    Without `reveal_gold`, only the JSON shows a known answer, or which items have one.
    """
    name = known_format(format)
    shown = run if reveal_gold or name == "json" else sendable(run)
    text: str = import_module(f"{__package__}.{REPORTS[name]}").render(shown)
    return text
