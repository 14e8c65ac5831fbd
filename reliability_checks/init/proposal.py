"""From files to drafts that are known to run."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.errors import DataError, ReliabilityError, counted, listed, quoted
from reliability_checks.init.draft import Draft, Unrecognised
from reliability_checks.init.sample import take_sample
from reliability_checks.init.scales import settle_scale
from reliability_checks.init.structure import drafts_for
from reliability_checks.init.trial import Trial
from reliability_checks.ratings import Ratings
from reliability_checks.sources.exports import recognise
from reliability_checks.sources.formats import WORKBOOKS, format_of
from reliability_checks.sources.headings import is_named_as_derived
from reliability_checks.sources.paths import find_files
from reliability_checks.sources.reading import OnProgress
from reliability_checks.sources.source import InputFile

_MANY_ITEMS = 20
_SAMPLE_CELLS = (300_000, 30_000_000)
"""The larger is for a file whose first rows do not show its shape, as when sorted by rater."""


def propose(paths: Sequence[str], base: Path, on_progress: OnProgress) -> list[Draft]:
    """A dataset and a check for each question in the files. `paths` start from `base`."""
    files = find_files(paths, base)
    try:
        drafts = _on_some_sheet(files)
    except Unrecognised as error:
        error.dataset = {"path": list(paths)} | error.dataset
        raise
    for draft in drafts:
        draft.dataset = {"path": list(paths)} | draft.dataset
        _leave_out_made_files(draft, files)
        try:
            trial = Trial(draft, base, on_progress)
            settle_scale(draft, trial)
            _describe(draft, trial.verify())
        except ReliabilityError as error:
            raise Unrecognised(str(error), draft.dataset) from None
    return drafts


def _on_some_sheet(files: Sequence[InputFile]) -> list[Draft]:
    sheets: Sequence[str] = ()
    if format_of(files[0]) in WORKBOOKS:
        from reliability_checks.sources.spreadsheet import Workbook

        sheets = Workbook(files[0]).visible
    if len(sheets) < 2:
        return _recognised(files, None)
    for sheet in sheets:
        with suppress(DataError):
            drafts = _recognised(files, sheet)
            for draft in drafts:
                draft.dataset = {"sheet": sheet} | draft.dataset
            others = listed((each for each in sheets if each != sheet), 6)
            drafts[0].guess("sheet", f"Only {quoted(sheet)} is checked, and not {others}.")
            return drafts
    raise Unrecognised(
        f"None of the sheets {listed(sheets)} clearly holds two or more ratings of the same items.",
        {"sheet": "SHEET", "item": "COLUMN", "rater": "COLUMN", "rating": "COLUMN"},
    )


def _recognised(files: Sequence[InputFile], sheet: str | None) -> list[Draft]:
    export = recognise(files[0])
    small, large = _SAMPLE_CELLS
    sample = take_sample(files, export, sheet, small)
    try:
        return drafts_for(sample, export)
    except Unrecognised:
        if sample.is_whole or len(sample.fields) > 6:
            raise
    return drafts_for(take_sample(files, export, sheet, large), export)


def _leave_out_made_files(draft: Draft, files: Sequence[InputFile]) -> None:
    made = [each.name for each in files if is_named_as_derived(each.path.stem)]
    if "rater_from" in draft.dataset and 0 < len(made) < len(files):
        draft.dataset["path"] = [each.name for each in files if each.name not in made]
        draft.guess("path", f"Left out, as known or combined answers: {listed(made, 5)}.")


def _is_unanimous(ratings: Ratings) -> bool:
    differs = ratings.value[1:] != ratings.value[:-1]
    return not (differs & (ratings.item[1:] == ratings.item[:-1])).any()


def _describe(draft: Draft, prepared: CleanedRatings) -> None:
    groups = [group.ratings for group in prepared.groups]
    items = sum(ratings.frequency.sum() for ratings in groups)
    used = prepared.ledger.ratings_used
    draft.size = f"{counted(used, 'rating')} of {counted(items, 'item')}"
    if raters := max((r.n_raters for r in groups if r.rater is not None), default=0):
        draft.size += f" by {counted(raters, 'rater')}"
    if groups[0].gold is not None:
        pass
    elif all(len(ratings.item) == ratings.n_items for ratings in groups):
        draft.doubt("item", "No item is rated twice, so the check will fail. Is `item` right?")
    elif items >= _MANY_ITEMS and all(map(_is_unanimous, groups)):
        draft.doubt("found", "The raters never differ. Make sure that none is a copy of another.")
    told: tuple[str, ...] = ("missing", "invalid", "where", "other_raters")
    told += ("duplicate",) if "duplicates" in draft.dataset else ()
    dropped = prepared.ledger.ratings_dropped
    if rest := [
        f"{n:,} ({why.replace('_', ' ')})" for why, n in dropped.items() if why not in told
    ]:
        draft.tell("found", f"Not counted as ratings: {', '.join(rest)}.")
