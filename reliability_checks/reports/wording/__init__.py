"""The sentence for every `Finding`.

Each module here words the findings of one topic. A public function is named after a finding's code
and takes its data as keywords. These modules import nothing heavy.
"""

from collections.abc import Callable
from inspect import isfunction

from reliability_checks.findings import Finding
from reliability_checks.reports.wording import (
    cleaning,
    diagnosis,
    drift,
    guards,
    planning,
    references,
    regions,
    secrets,
    statistics,
    studies,
    verdicts,
)

_TOPICS = (
    cleaning,
    diagnosis,
    drift,
    guards,
    planning,
    references,
    regions,
    secrets,
    statistics,
    studies,
    verdicts,
)
WORDINGS: dict[str, tuple[str, Callable[..., str]]] = {
    code: (module.__name__.rpartition(".")[2], function)
    for module in _TOPICS
    for code, function in vars(module).items()
    if isfunction(function) and function.__module__ == module.__name__ and code[0] != "_"
}
"""By code, a finding's topic and the function that words it."""


def sentence(finding: Finding) -> str:
    return WORDINGS[finding.code][1](**finding.data)


def topic(finding: Finding) -> str:
    return WORDINGS[finding.code][0]
