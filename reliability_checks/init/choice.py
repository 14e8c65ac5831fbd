"""Weighing the readings of a file: take a clear winner, or leave the choice to the user."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from reliability_checks.config.load import parse_config
from reliability_checks.errors import DataError, ReliabilityError, listed, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.init.full_data import FullData, any_check
from reliability_checks.init.long_readings import export_reading, long_readings
from reliability_checks.init.packed_readings import (
    counts_reading,
    cross_table_reading,
    lists_reading,
)
from reliability_checks.init.preview import Preview, previews_of
from reliability_checks.init.proposal import Proposal, proposals_for
from reliability_checks.init.reading import Flags, Keys, Note, OpenChoice, Reading
from reliability_checks.init.region_readings import exported_regions, region_readings
from reliability_checks.init.template_readings import survey_readings, told_template_reading
from reliability_checks.init.wide_readings import wide_readings
from reliability_checks.sources.exports import EXPORT_FORMATS, recognise
from reliability_checks.sources.formats import ONLY_REGIONS
from reliability_checks.sources.paths import find_files
from reliability_checks.sources.reading import OnProgress
from reliability_checks.sources.source import InputFile
from reliability_checks.text import fold

_ENOUGH_POINTS = 3
_CLEAR_LEAD = 2
_OUT_OF_THE_RACE = 4
_MOST_SLICES = 30
_FILES_RECOGNISED = 5
"""The first may be that of a rater who marked nothing."""
_MOST_READINGS_OFFERED = 3
_MOST_OPTIONS_OF_A_READING = 4
_PREVIEW_CELLS = (300_000, 12_000_000)
"""The larger is for a file whose first rows do not show its shape, as when sorted by rater."""
_READING_KEYS = ("format", "sheet", "columns", "header_rows", "separator", "encoding")
_BY_LAYOUT: Mapping[str, Callable[[Preview, Flags], Iterator[Reading]]] = {
    "long": long_readings,
    "wide": wide_readings,
    "survey": survey_readings,
    "counts": counts_reading,
    "lists": lists_reading,
    "table": cross_table_reading,
}


class Option(Frozen):
    summary: str
    flags: Flags
    """With these, `find_datasets` gives the `proposals` and asks nothing."""
    proposals: list[Proposal]


class Undecided(DataError):
    """The file can be read in these ways, likeliest first, and only its owner knows which."""

    def __init__(self, problem: str, options: Sequence[Option]) -> None:
        super().__init__(problem)
        self.options = options


def find_datasets(
    paths: Sequence[str], base: Path, flags: Flags, on_progress: OnProgress = lambda share: None
) -> list[Proposal]:
    """A proposal for each question in the files, whose `paths` start from `base`.

    Raises `Undecided` if they leave a choice, and another `ReliabilityError` if no reading fits.
    """
    _refuse_bad_keys(flags)
    files = find_files(paths, base)
    for cells in _PREVIEW_CELLS:
        previews, readings = _readings(files, flags, cells)
        if _has_winner(readings, flags) or not any(each.may_hide_raters for each in previews):
            break
    if not readings:
        raise DataError(_nothing_fits(previews))
    problem = "It is not clear which columns hold the items, the raters and the ratings."
    if _has_winner(readings, flags):
        winner = _Trial(readings[0], paths, base, on_progress)
        try:
            return winner.proposals(flags)
        except OpenChoice as choice:
            problem, options = str(choice), list(winner.answers(choice, flags, ""))
    else:
        options = []
        likely = [each for each in readings if each.points >= readings[0].points - _OUT_OF_THE_RACE]
        for reading in likely[:_MOST_READINGS_OFFERED]:
            trial = _Trial(reading, paths, base, on_progress)
            found = trial.options(flags.plus(reading.flags), reading.summary)
            options += islice(found, _MOST_OPTIONS_OF_A_READING)
        # These flags are how one of the options would be chosen, so it has been.
        if flags.name_a_reading and (chosen := [each for each in options if each.flags == flags]):
            return chosen[0].proposals
        problem = problem if options else _nothing_fits(previews)
    raise Undecided(problem, options) if options else DataError(problem)


def _refuse_bad_keys(flags: Flags) -> None:
    for key in {"path", "sql", "item", "rater", "rating", "headings"} & flags.keys.keys():
        how = "as DATAFILE" if key in ("path", "sql") else f"with --{key}"
        raise DataError(f"`{key}` cannot be given with --set. Give it {how}.")
    keys = dict(flags.keys)
    if shapes := ONLY_REGIONS.get(str(keys.get("format"))):
        keys.setdefault("regions", shapes[0])
    parse_config({"datasets": {"data": keys}, "checks": [{"name": "check"} | any_check(keys)]})


def _readings(
    files: Sequence[InputFile], flags: Flags, cells: int
) -> tuple[list[Preview], list[Reading]]:
    """The previews, and their readings from the best down."""
    told = {key: value for key, value in flags.keys.items() if key in _READING_KEYS}
    exports = filter(None, map(recognise, files[:_FILES_RECOGNISED]))
    if "format" not in told and (export := next(exports, None)):
        told = {"format": export} | told
    if (drawn := exported_regions(files, told, flags)) is None:
        return _table_readings(files, told, flags, cells)
    # The same export may also hold answers about whole items.
    taken = {fold(each.name) for each in drawn.questions}
    rest = replace(flags, rating=tuple(name for name in flags.rating if fold(name) not in taken))
    asked = list(drawn.questions)
    notes = list(drawn.notes)
    may_hold_answers = told["format"] in EXPORT_FORMATS and "regions" not in flags.keys
    if may_hold_answers and (rest.rating or not flags.rating):
        with suppress(*[] if rest.rating else [DataError]):
            for each in _table_readings(files, told, rest, cells)[1]:
                asked, notes = [*each.questions, *asked], [*each.notes, *notes]
    if not asked:
        raise DataError(" ".join(note.text for note in notes))
    return [], [replace(drawn, questions=asked, notes=notes)]


def _table_readings(
    files: Sequence[InputFile], told: Keys, flags: Flags, cells: int
) -> tuple[list[Preview], list[Reading]]:
    previews = previews_of(files, told, cells)
    if replicate := flags.keys.get("replicate"):
        previews = [each.first_replicate(str(replicate)) for each in previews]
    readings, faults = [], []
    for preview in previews:
        try:
            readings += [_in_full(each, preview) for each in _ways_to_read(preview, flags)]
        except DataError as error:  # The flags may name the columns of one sheet.
            faults.append(error)
    if faults and not readings:
        raise faults[0]
    return previews, sorted(readings, key=lambda each: -each.points)


def _ways_to_read(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """Those that the flags leave open."""
    if flags.headings:
        return (
            told_template_reading(preview, flags) if "rater_from" not in preview.keys else iter(())
        )
    if preview.keys.get("format") in EXPORT_FORMATS:
        return export_reading(preview, flags)
    drawn = [] if "layout" in flags.keys else [*region_readings(preview, flags)]
    if drawn or "regions" in flags.keys:
        return iter(drawn)
    layouts = {flags.keys["layout"]} if "layout" in flags.keys else set(_BY_LAYOUT)
    for is_given, possible in (
        (flags.panels, {"wide"}),
        (flags.rater, {"long", "survey"}),
        (flags.rating, {"long", "lists"}),
        (flags.item, {"long", "wide", "counts", "lists"}),
        ({"anonymous", "rater_from"} & {*flags.keys, *preview.keys}, {"long"}),
    ):
        layouts &= possible if is_given else layouts
    return (each for name in sorted(layouts) for each in _BY_LAYOUT[name](preview, flags))


def _in_full(reading: Reading, preview: Preview) -> Reading:
    """With the keys and notes that every reading has: of its preview, item and unused columns."""
    # Pooling different questions or rounds would flatter the raters, so they are checked apart.
    by = [
        each.name
        for each in reading.item[1:]
        if each.distinct <= _MOST_SLICES
        and (each.hint in ("question", "visit", "rating", "unknown"))
        and not (each.hint == "unknown" and each.is_numeric)
    ]
    item = [each.name for each in reading.item if each.name not in by]
    dataset, check = preview.keys | ({"item": item} if item else {}), {"by": by} if by else {}
    questions = []
    for each in reading.questions:
        are_sets = 2 * sum(column.holds_lists for column in each.columns) >= len(each.columns)
        are_sets &= each.dataset.get("layout") != "lists" and "regions" not in each.dataset
        sets = {"multi_label": True} if are_sets else {}
        questions.append(
            replace(each, dataset=dataset | each.dataset | sets, check=check | each.check)
        )
    notes = [*reading.notes, *_notes_on_unused(reading, preview)]
    if by:
        text = f"Items recur for each {listed(by)}: a result for each."
        if any(each.hint == "visit" and each.name == by[-1] for each in reading.item):
            text += f" If {quoted(by[-1])} numbers planned repeats, name it as `replicate`."
        notes.append(Note("guess", "by", text))
    if "columns" in preview.keys:
        notes.append(Note("guess", "columns", "The first row is data, so columns are named here."))
    if sheet := preview.keys.get("sheet"):
        notes.append(Note("guess", "sheet", f"Only the sheet {quoted(sheet)} is checked."))
        flags = reading.flags.plus(Flags(keys={"sheet": sheet}))
        reading = replace(reading, summary=f"Sheet {quoted(sheet)}. {reading.summary}", flags=flags)
    return replace(reading, questions=questions, notes=notes)


def _notes_on_unused(reading: Reading, preview: Preview) -> Iterator[Note]:
    """Every column that gets no check is named, with the reason."""
    used = {*reading.item, *(column for each in reading.questions for column in each.columns)}
    names: dict[str, list[str]] = {}
    for column in preview.columns if "format" not in preview.keys else reading.unchecked:
        if column not in used and column.name != reading.flags.rater and not column.is_source:
            reason = reading.unchecked.get(column) or column.why_no_rating
            names.setdefault(reason or "not one of the questions found", []).append(column.name)
    for reason, each in names.items():
        yield Note("guess", "", f"Not checked ({reason}): {listed(each, 30)}.")


def _has_winner(readings: Sequence[Reading], flags: Flags) -> bool:
    points = [each.points for each in readings[:2]]
    is_likely = bool(points) and (points[0] >= _ENOUGH_POINTS or flags.name_a_reading)
    return is_likely and (len(points) < 2 or points[0] - points[1] >= _CLEAR_LEAD)


class _Trial:
    """A reading, tried on all of the data."""

    def __init__(
        self, reading: Reading, paths: Sequence[str], base: Path, on_progress: OnProgress
    ) -> None:
        path = {"path": list(paths)}
        self._questions = [replace(q, dataset=path | q.dataset) for q in reading.questions]
        self._notes, self._data = reading.notes, FullData(self._questions, base, on_progress)

    def proposals(self, flags: Flags) -> list[Proposal]:
        first, *rest = proposals_for(self._questions, flags, self._data)
        return [replace(first, notes=(*first.notes, *self._notes)), *rest]

    def options(self, flags: Flags, summary: str) -> Iterator[Option]:
        """Each way to settle all that these flags leave open. Ways that do not run are left out."""
        with suppress(ReliabilityError):
            try:
                yield Option(f"{summary[:1].upper()}{summary[1:]}.", flags, self.proposals(flags))
            except OpenChoice as choice:
                yield from self.answers(choice, flags, f"{summary}; ")

    def answers(self, choice: OpenChoice, flags: Flags, opening: str) -> Iterator[Option]:
        for phrase, more in choice.answers:
            # Another question may have words of its own to drop.
            if earlier := "missing" in more.keys and flags.keys.get("missing"):
                earlier = [earlier] if isinstance(earlier, str) else earlier
                more = Flags(
                    keys={"missing": list(dict.fromkeys([*earlier, *more.keys["missing"]]))}
                )
            if (longer := flags.plus(more)) != flags:
                yield from self.options(longer, opening + phrase)


def _nothing_fits(previews: Sequence[Preview]) -> str:
    found = "; ".join(
        listed((each.name for each in preview.columns), 20) for preview in previews[:3]
    )
    return (
        f"No reading of the columns gives two or more ratings of the same items. Found: {found}. "
        "Name them: `--item C --rater C --rating C` for a row per rating, or `--rater C1,C2,C3` "
        "for a column per rater."
    )
