"""The re-label list: the items to redo, as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from reliability_checks.gate.results import CheckResult, RunResult
from reliability_checks.reports.redo import items_to_redo
from reliability_checks.reports.user_text import clipped, without_controls

_HEADER = ("check", "item", "disagreement", "ratings", "slice", "stands_for")
_JOINER = " | "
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
        writer.writerows(_rows(results))
    return text.getvalue()


def _rows(results: Sequence[CheckResult]) -> Iterator[tuple[str | int, ...]]:
    check = _cell(results[0].name)
    # Without a name before it, `-1 | 2` would look like a formula.
    is_bare = any(each.ratings is not None and each.ratings.rater is None for each in results)
    for item, disagreement, ratings, slices, stands_for in items_to_redo(results):
        given, places = _JOINER.join(ratings), _cell(_JOINER.join(slices))
        given = _cell(f"[{given}]" if is_bare else given)
        yield check, _cell(item), f"{disagreement:.3f}", given, places, stands_for


def _cell(text: str) -> str:
    text = clipped(without_controls(text), _EXCEL_CELL)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
