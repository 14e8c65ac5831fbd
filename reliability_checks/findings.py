"""Something worth telling the user, kept as data until a report puts it into words."""

from collections.abc import Mapping
from typing import Any

from reliability_checks.frozen import Frozen


class Finding(Frozen):
    """`code` names a function in `reports.wording`, and `data` holds its arguments.

    The data is plain text, numbers and lists, so that it can be written as JSON. Reports choose
    findings by their code, never by their words.
    """

    code: str
    data: Mapping[str, Any]

    @staticmethod
    def of(code: str, /, **data: Any) -> "Finding":
        return Finding(code, data)

    def __str__(self) -> str:
        # The one import against the order of the layers: any result can show its own sentences.
        from reliability_checks.reports.wording import sentence

        return sentence(self)
