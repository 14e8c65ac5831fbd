"""`NAME=PATH`, as the command and the pytest plugin take it."""

from collections.abc import Iterable

from reliability_checks.errors import ConfigError


def named_paths(values: Iterable[str]) -> dict[str, list[str]]:
    data: dict[str, list[str]] = {}
    for value in values:
        name, _equals, path = value.partition("=")
        if not name or not path:
            raise ConfigError("write it as NAME=PATH, such as essays=delivery.csv")
        data.setdefault(name, []).append(path)
    return data
