"""The re-label list: the items to redo, as CSV that a spreadsheet opens safely."""

import csv
import io
import re

from reliability_checks.gate.results import RunResult
from reliability_checks.reports.controls import clipped, without_controls
from reliability_checks.reports.redo import items_to_redo

_HEADER = ("check", "item", "disagreement", "ratings", "slice", "stands_for")
_EXCEL_CELL = 32_000
# The full-width signs start a formula in East Asian editions of Excel.
_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def render(run: RunResult) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read UTF-8.
    writer = csv.writer(text)
    writer.writerow(_HEADER)
    for results in run.by_check():
        check = _cell(results[0].name)
        writer.writerows(
            (check, _cell(item), f"{disagreement:.3f}", _cell(ratings), _cell(slices), stands_for)
            for item, disagreement, ratings, slices, stands_for in items_to_redo(results)
        )
    return text.getvalue()


def _cell(text: str) -> str:
    text = clipped(without_controls(text), _EXCEL_CELL)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
