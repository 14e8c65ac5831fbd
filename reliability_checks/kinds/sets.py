"""A rating that is a set of labels, possibly empty."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import blanks, from_strings
from reliability_checks.codes import Ints, compact, each_once, run_starts
from reliability_checks.config.models import Dataset
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.grouped import Cells
from reliability_checks.kinds.cells import INVALID, MISSING, ParsedRows, Rows
from reliability_checks.kinds.kind import RatingKind, rows_by_value
from reliability_checks.kinds.lists import split_lists
from reliability_checks.kinds.parsing import SEVERAL, Locate, ParsedTexts, parse_labels
from reliability_checks.kinds.repeats import Merged, Repeats
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.text import fold, natural_order

SET_JOINER = " + "


class LabelSets(RatingKind):
    name = "sets"
    cells_are_lists = True
    duplicates_advice = (
        "Set `duplicates: union` if a rater's rows hold one label each, "
        "or `duplicates: last` if a later row replaces an earlier one"
    )

    def parse(self, rows: Rows, dataset: Dataset, gold: str | None) -> ParsedRows:
        parsed, cells = super().parse(rows, dataset, gold), rows.cells()
        # A row with an empty cell may be a rater's way to say that no label applies.
        if dataset.shape == "long" and not dataset.is_export:
            is_blank = blanks(cells.texts)
            if is_blank.any() and (parsed.value[is_blank[cells.codes]] == MISSING).any():
                return replace(parsed, findings=(Finding.of("empty_cells_are_missing"),))
        return parsed

    def parse_texts(
        self, texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
    ) -> ParsedTexts:
        """Split each text into members, and parse those as labels."""
        as_sets = {fold(old): new for old, new in dataset.recode.items() if new.startswith("[")}
        written = texts.to_pylist()
        cells = [as_sets.get(fold(text), text) for text in written] if as_sets else written
        lists = split_lists(cells, dataset.categories, locate)
        members = list(dict.fromkeys(member for each in lists for member in each))
        place = {member: at for at, member in enumerate(members)}
        labels = parse_labels(from_strings(members), dataset, value_labels, lambda _: locate(0))
        codes, changed = labels.code.tolist(), labels.recoded.tolist()
        sets: list[frozenset[str] | int] = []
        for each in lists:
            own = {codes[place[member]] for member in each}
            if own & {INVALID, SEVERAL} or own == {MISSING}:
                sets.append(MISSING if own == {MISSING} else INVALID)
            else:
                sets.append(frozenset(labels.scale.labels[code] for code in own - {MISSING}))
        distinct = sorted({each for each in sets if isinstance(each, frozenset)}, key=sorted)
        code_of = {each: code for code, each in enumerate(distinct)}
        recoded = [
            cell is not text or any(changed[place[member]] for member in each)
            for cell, text, each in zip(cells, written, lists, strict=True)
        ]
        return ParsedTexts(
            np.array([each if isinstance(each, int) else code_of[each] for each in sets], np.int32),
            np.array(recoded, dtype=np.bool_),
            _scale_of(distinct),
        )

    def wrong_answers(self, scale: Scale, expected: Ints) -> Ints:
        if scale.unanswered is None:
            return super().wrong_answers(scale, expected)
        return np.full_like(expected, scale.unanswered)  # It shares no label with any set.

    def merge(self, repeats: Repeats, scale: Scale, policy: str) -> Merged | None:
        """A union is added to the end of the scale, so the known answers keep their codes."""
        if policy != "union":
            return super().merge(repeats, scale, policy)
        sets = list(scale.sets or ())
        code_of, size = {each: code for code, each in enumerate(sets)}, len(sets)
        run = np.arange(len(repeats.starts)).repeat(repeats.ends - repeats.starts)
        run, value = np.divmod(each_once(run * size + repeats.value), size)
        # Each round adds every run's next value, and works out each different union once.
        at = run_starts(run)
        united, ends = value[at], np.append(at[1:], len(run))
        while len(at := at[at + 1 < ends[run[at]]] + 1):
            pair, pairs = compact(united[run[at]] * size + value[at], len(sets) * size)
            unions = (sets[each // size] | sets[each % size] for each in pairs.tolist())
            codes = np.array([code_of.setdefault(each, len(code_of)) for each in unions])
            united[run[at]], sets = codes[pair], list(code_of)
        return Merged(repeats.first, united.astype(np.int32), _scale_of(sets))

    def members(self, scale: Scale) -> tuple[Names, Cells] | None:
        if scale.sets is None:
            return None  # One label against the rest is a plain yes or no.
        names = sorted(set().union(*scale.sets))
        code = {name: place for place, name in enumerate(names)}
        sizes = np.array([len(members) for members in scale.sets])
        label = np.array([code[name] for members in scale.sets for name in members], dtype=np.intp)
        return Names.of(names), Cells(label, np.cumsum(sizes) - sizes, sizes)

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        parts: dict[str, list[Ints]] = {label: [ratings.item[:0]] for label in self.categories}
        for members, rows in zip(ratings.scale.sets or (), rows_by_value(ratings), strict=False):
            for label in members:
                parts.setdefault(label, []).append(rows)
        labels = parts if self.categories else sorted(parts, key=natural_order)
        return {label: np.sort(np.concatenate(parts[label])) for label in labels}


def _scale_of(sets: Iterable[frozenset[str]]) -> Scale:
    every = tuple(sets)
    return Scale(Names.of([SET_JOINER.join(sorted(s)) or "(none)" for s in every]), sets=every)
