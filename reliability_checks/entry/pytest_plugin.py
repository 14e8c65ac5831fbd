"""The pytest plugin. Every pytest run loads it, so it imports nothing until it meets a config."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("reliability", "reliability checks")
    group.addoption(
        "--reliability-data",
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="Read a dataset from this file or glob.",
    )
    group.addoption(
        "--reliability-baseline",
        metavar="RESULT.json",
        help="Show changes since an earlier JSON report, and enforce max_drop.",
    )
    group.addoption(
        "--reliability-history",
        metavar="FOLDER",
        help="Keep each result here, and hold max_drop against the first passing runs.",
    )
    group.addoption("--reliability-strict", action="store_true", help="Fail on a warning too.")
    parser.addini(
        "reliability_files",
        "Names of the files to collect as reliability configs.",
        type="args",
        default=["reliability*.yaml", "reliability*.yml"],
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "reliability: a check from a reliability config.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".py":
        return None
    if not any(map(file_path.match, parent.config.getini("reliability_files"))):
        return None
    from reliability_checks.entry.pytest_nodes import ConfigFile

    return ConfigFile.from_parent(parent, path=file_path)


def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """Other tests could pass, and the delivery that was named be taken for checked."""
    is_unread = session.config.option.reliability_data and not any(map(_is_check, items))
    if is_unread and not session.testsfailed:
        raise pytest.UsageError(
            "--reliability-data was given, but no reliability check was collected. "
            "Name the config, as in `pytest reliability.yaml`."
        )


def _is_check(item: pytest.Item) -> bool:
    return item.get_closest_marker("reliability") is not None
