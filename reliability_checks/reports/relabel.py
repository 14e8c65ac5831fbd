"""The re-label list: the items to redo, as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from reliability_checks.gate.evidence import items_to_relabel
from reliability_checks.gate.record import CheckRecord, RunResult
from reliability_checks.gate.redo import Redo
from reliability_checks.reports.escaping import clipped, without_controls
from reliability_checks.reports.summaries import rating_text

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
        writer.writerows(_rows(results[0].check, items_to_relabel(results)))
    return text.getvalue()


def _rows(check: CheckRecord, items: Iterable[Redo]) -> Iterator[tuple[str | int, ...]]:
    name, spelled = _cell(check.name), cache(partial(rating_text, check))
    for each in items:
        given = _JOINER.join(map(spelled, each.ratings))
        # Without a name before it, `-1 | 2` would look like a formula.
        given = _cell(given if not given or each.ratings[0].rater else f"[{given}]")
        places = _cell(_JOINER.join(filter(None, each.slices)))
        stands_for = round(each.stands_for) or 1
        disagreement = f"{each.disagreement:.3f}" if each.disagreement else ""
        yield name, _cell(each.item), disagreement, given, places, stands_for


def _cell(text: str) -> str:
    text = clipped(without_controls(text), _EXCEL_CELL)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
