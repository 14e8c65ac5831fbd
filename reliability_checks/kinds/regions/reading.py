"""From rows that each hold one region to a value for each rating."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from reliability_checks.arrays import blanks, from_strings
from reliability_checks.codes import Floats, Ints, Mask, compact, each_once
from reliability_checks.config.geometry import FRAME, NO_LABELS, SUBMISSION, TEXT
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.kinds.cells import INVALID, MISSING, ParsedRows, Parts, TextColumn
from reliability_checks.kinds.parsing import SEVERAL, parse_labels, refuse_invalid
from reliability_checks.kinds.regions.geometry import Regions
from reliability_checks.kinds.regions.known import LABEL, KnownAnswers
from reliability_checks.kinds.regions.placing import Placing
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.kinds.regions.texts import Texts
from reliability_checks.ratings import Names
from reliability_checks.text import fold

UNLABELLED = "(no label)"


def parse_regions(parts: Parts, dataset: Dataset, gold: str | None) -> ParsedRows:
    required, optional = dataset.region_columns
    columns = {role: parts.rows.cells(name) for role, name in required.items()}
    for role in sorted(optional.keys() - {SUBMISSION}):
        if cells := parts.optional(optional[role]):
            columns[role] = cells
    columns[LABEL] = parts.rows.cells()
    rating, item, n_ratings = parts.rating, parts.item[: len(parts.is_owned)], len(parts.is_owned)
    n_items = int(parts.item.max(initial=0)) + 1
    text = _text_of_items(columns.pop(TEXT), item[rating], n_items) if TEXT in columns else None
    known = None
    if gold:
        names = {**required, LABEL: dataset.rating or "rating"} if parts.has_labels else required
        known = KnownAnswers.of(parts.of_item(gold), parts.item, names)
        blank = replace(columns[LABEL], codes=np.zeros_like(rating), held=from_strings([""]))
        columns = {role: blank for each in known.cells for role in each} | columns
        columns = {role: known.after(column, role) for role, column in columns.items()}
        rating, item = np.append(rating, n_ratings + known.owner), np.append(item, known.item)

    placing = Placing(columns, dataset, np.zeros(len(rating), dtype=np.bool_))
    scene, scenes = _place(placing, text, item[rating])
    is_marked = ~np.isnan(placing.low[0]) & ~placing.is_invalid
    label, labels, is_recoded = _labels(placing, is_marked, parts.rows.value_labels)
    is_named = parts.has_labels and dataset.rating and not dataset.is_export
    if is_named and not labels[0] and (label[is_marked] >= 0).any():
        raise DataError(
            f"No region has a label in {quoted(str(dataset.rating))}. Check the export that made "
            f"it, or set `rating: {NO_LABELS}` to compare regions without labels."
        )
    regions = Regions(
        placing.low, placing.high, label, labels, placing.outline, placing.shapes, scene, scenes
    )
    is_void = is_marked & ~(regions.size > 0)
    is_kept = is_marked & (label >= 0) & ~is_void
    if not is_kept.all():
        regions = regions.take(is_kept)
    value, sets, repeats = RegionSets.gather(regions, rating[is_kept], len(item))

    is_empty = sets.sizes[value[:n_ratings]] == 0
    value[:n_ratings][is_empty & ~parts.is_owned] = MISSING
    value[rating[~is_marked & (label == MISSING)]] = MISSING
    value[rating[placing.is_invalid]] = INVALID
    counts = {
        "regions_repeated": repeats,
        "regions_without_size": int(is_void.sum()),
        "regions_of_missing_labels": int((is_marked & (label == MISSING)).sum()),
        "polygons_repaired": placing.repaired,
        "nothing_marked": int((is_empty & (value[:n_ratings] >= 0)).sum()),
    }
    return ParsedRows(
        value[:n_ratings],
        np.append(value[n_ratings:], [MISSING])[known.answer] if known else None,
        sets.as_scale(),
        len(each_once(rating[is_recoded & (rating < n_ratings)])),
        tuple(Finding.of(code, count=count) for code, count in counts.items() if count),
    )


def _place(
    placing: Placing, text: tuple[Ints, Names] | None, item: Ints
) -> tuple[Ints | None, Names | Floats | None]:
    """Read the geometry. Returns the code of what each row is drawn on, and those scenes."""
    shape = placing.dataset.regions
    if shape == "spans":
        placing.spans(text and Texts(text[1].texts), text[0][item] if text else item)
        return (text[0][item], text[1]) if text else (None, None)
    {"segments": placing.segments, "boxes": placing.boxes}.get(str(shape), placing.polygons)()
    if not all(role in placing.columns for role in FRAME):
        return None, None
    frames = np.zeros((int(item.max(initial=0)) + 1, 2))
    for axis, role in enumerate(FRAME):
        is_given = placing.numbers(role) > 0
        frames[item[is_given], axis] = placing.numbers(role)[is_given]
    sizes, code = np.unique(frames[:, 0] + 1j * frames[:, 1], return_inverse=True)
    code = np.where(frames.all(axis=1), code, -1).astype(np.int32)
    return code[item], np.column_stack([sizes.real, sizes.imag])


def _text_of_items(cells: TextColumn, item: Ints, n_items: int) -> tuple[Ints, Names]:
    """Each item's code among the texts, or -1. One of an item's rows is enough to give it."""
    rows = np.flatnonzero(~blanks(cells.texts)[cells.codes])
    code = np.full(n_items, -1, dtype=np.int32)
    code[item[rows]] = cells.codes[rows]
    if (differs := code[item[rows]] != cells.codes[rows]).any():
        row = rows[differs.argmax()]
        other = rows[item[rows] == item[row]][-1]
        raise DataError(
            f"{cells.locate(other)}: the item's text is not the same as in {cells.locate(row)}, so "
            "their offsets cannot be compared. Give all raters one text, and check `item`."
        )
    texts = cells.texts
    return code, Names(len(texts), lambda at: texts[at].as_py(), texts)


def _labels(
    placing: Placing, is_marked: Mask, value_labels: Mapping[str, str]
) -> tuple[Ints, Names, Mask]:
    """Each row's label, the labels, and the rows that `recode` changed.

    Only the config's own markers are MISSING. A region without a label is a region all the same.
    """
    cells, dataset = placing.columns[LABEL], placing.dataset
    parsed = parse_labels(cells.texts, dataset, value_labels, cells.locate_text)
    code, known = parsed.code, parsed.scale.labels
    if (is_wrong := np.isin(code, (INVALID, SEVERAL))).any():
        is_wrong &= np.bincount(cells.codes[is_marked], minlength=len(code)) > 0
        advice = "Give each label a row of its own."
        cells.refuse_texts(is_wrong & (code == SEVERAL), "is a list of labels", advice)
        refuse_invalid(cells, np.where(is_wrong, INVALID, 0), dataset)
        placing.is_invalid |= is_wrong[cells.codes] & is_marked
    markers = set(map(fold, dataset.missing))
    for at in np.flatnonzero(code == MISSING):
        code[at] = MISSING if fold(cells.texts[at].as_py()) in markers else len(known)
    label = code[cells.codes]
    is_used = is_marked & (label >= 0)
    if parsed.scale.declared and not (label[is_used] == len(known)).any():
        return label, known, parsed.recoded[cells.codes]
    label[is_used], used = compact(label[is_used], len(known) + 1)
    names = [known[each] if each < len(known) else UNLABELLED for each in used.tolist()]
    labels = Names.of([""] if names in ([], [UNLABELLED]) else names)
    return label, labels, parsed.recoded[cells.codes]
