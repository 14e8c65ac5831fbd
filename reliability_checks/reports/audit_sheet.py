"""An audit sample, as CSV for an auditor to fill in."""

from __future__ import annotations

import csv
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reliability_checks.planning.audit import Audit


def render(audit: Audit) -> str:
    """It shows no rating, so that the auditor's answers are independent of them."""
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read UTF-8.
    writer = csv.writer(text)
    writer.writerow([*audit.id_columns, *audit.answer_columns])
    blanks = [""] * len(audit.answer_columns)
    writer.writerows([*parts, *blanks] for parts in audit.ids)
    return text.getvalue()
