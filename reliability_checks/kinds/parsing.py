"""Cells that hold one label or number: a value of the scale, no rating, or a fault."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import from_numpy, from_strings
from reliability_checks.codes import Floats, Ints, Mask, each_once_but
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.cells import INVALID, MISSING, TextColumn
from reliability_checks.kinds.lists import is_list, split_lists
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.ratings import Names, Scale
from reliability_checks.text import TRUTH_VALUES, fold, label_key, tidy

MISSING_MARKERS = ("", "NA", "N/A", "NaN", "NULL", "#N/A")
SEVERAL = -3
"""The code of a list, where one value was expected."""
_LABELS_KEPT = 1024
"""Each of thousands of groups asks for the same few labels."""
_FEW_TEXTS = 10_000
Locate = Callable[[int], str]
"""Where a user finds the text with this code."""


class ParsedTexts(Frozen, eq=False):
    code: Ints
    """For each text: its value in the scale, or MISSING, INVALID or SEVERAL."""
    recoded: Mask
    scale: Scale
    """Undeclared words score NaN here."""


def parse_labels(
    texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
) -> ParsedTexts:
    """The config's words are numbered along with the cells, so that `1` there matches `1.0`."""
    markers = [*MISSING_MARKERS, *map(str.lower, MISSING_MARKERS), *dataset.missing]
    written = [dataset.categories, markers, [*dataset.recode], [*dataset.recode.values()]]
    code_of = {fold(label): code for code, label in value_labels.items()}
    words = from_strings([code_of.get(fold(w), w.strip()) for each in written for w in each])
    every_number = np.append(numbers_in(texts, dataset.decimal, locate), numbers_in(words))
    every_text = pa.concat_arrays([texts, words])
    if not dataset.recode:
        _number_truth_values(every_text, every_number, len(texts), len(dataset.categories))
    ids, scale = _identify(every_text, every_number, dataset.case_sensitive)
    own, declared, missing, old, new = np.split(
        ids, np.cumsum([len(texts), *map(len, written[:3])])
    )

    replacement = np.arange(len(scale), dtype=np.int32)
    replacement[old] = new
    meaning = _allowed(scale, dataset, declared)
    meaning[each_once_but(missing, declared)] = MISSING
    if dataset.categories:
        scale = _declared_scale(dataset.categories, value_labels)
    elif value_labels:
        plain = scale.labels
        scale = replace(
            scale, labels=Names(len(plain), lambda c: value_labels.get(plain[c], plain[c]))
        )
    return ParsedTexts(meaning[replacement[own]], replacement[own] != own, scale)


def _number_truth_values(texts: pa.Array, numbers: Floats, own: int, declared: int) -> None:
    """Set the numbers of `FALSE` and `TRUE` to 0 and 1, if those are the only other numbers.

    The texts begin with `own` cells and `declared` categories, which may tell the two apart.
    """
    used, markers = np.split(numbers, [own + declared])
    if len(used) > _FEW_TEXTS:
        return
    found = set(used[~np.isnan(used)].tolist()) - set(markers.tolist())
    if not found or not found <= {0, 1}:
        return
    truth = np.array([TRUTH_VALUES.get(t.lower(), "nan") for t in texts.to_pylist()], np.float64)
    is_truth, categories = ~np.isnan(truth), slice(own, own + declared)
    tells_apart = is_truth[categories].any() and not np.isnan(numbers[categories]).all()
    if not tells_apart:
        numbers[is_truth] = truth[is_truth]


def _identify(texts: pa.Array, numbers: Floats, case_sensitive: bool) -> tuple[Ints, Scale]:
    """The same id for texts that mean the same: numbers ascending, then words."""
    is_word = np.isnan(numbers)
    ids = np.empty(len(texts), dtype=np.int32)
    scores, ids[~is_word] = np.unique(numbers[~is_word] + 0.0, return_inverse=True)
    # Arithmetic leaves 0.30000000000000004 where a person sees 0.3.
    if len(scores) <= _FEW_TEXTS and (np.diff(scores / 4) < 1e-15 * np.abs(scores[1:] / 4)).any():
        shown = [each if each.is_integer() else float(f"{each:.15g}") for each in scores]
        scores, same = np.unique(shown, return_inverse=True)
        ids[~is_word] = same[ids[~is_word]]
    spellings = [_unwrapped(text) for text in texts.filter(from_numpy(is_word)).to_pylist()]
    keys = list(map(tidy if case_sensitive else label_key, spellings))
    spelling_of: dict[str, str] = {}
    for key, spelling in zip(keys, spellings, strict=True):
        if len(spelling_of.setdefault(key, spelling)) > len(spelling):
            spelling_of[key] = spelling
    id_of = {key: len(scores) + at for at, key in enumerate(sorted(spelling_of))}
    ids[is_word] = [id_of[key] for key in keys]
    words, numerals = [tidy(spelling_of[key]) for key in id_of], Scale.of_numbers(scores).labels

    @lru_cache(maxsize=_LABELS_KEPT)
    def label(code: int) -> str:
        return numerals[code] if code < len(scores) else words[code - len(scores)]

    labels = Names(len(scores) + len(words), label)
    return ids, Scale(labels, np.append(scores, np.full(len(words), np.nan)))


def _unwrapped(text: str) -> str:
    """Tools write a single choice as a list of one."""
    if is_list(text) and len(members := split_lists([text], (), str)[0]) < 2:
        return "".join(members)
    return text


def _allowed(scale: Scale, dataset: Dataset, declared: Ints) -> Ints:
    """Each value's place in `categories`, or else its own code; INVALID or SEVERAL if neither."""
    meaning = np.arange(len(scale), dtype=np.int32)
    scores = np.asarray(scale.scores)
    if dataset.categories:
        meaning[:] = INVALID
        for place, each in enumerate(declared):
            if meaning[each] != INVALID:
                raise DataError(
                    f"`categories` lists {quoted(dataset.categories[place])} twice. Remove one, "
                    "or set `case_sensitive: true` if letter case tells them apart."
                )
            meaning[each] = place
        return meaning
    if dataset.range:
        meaning[~((scores >= dataset.range[0]) & (scores <= dataset.range[1]))] = INVALID
    meaning[[code for code in np.flatnonzero(np.isnan(scores)) if is_list(scale.labels[code])]] = (
        SEVERAL
    )
    return meaning


def _declared_scale(categories: Sequence[str], value_labels: Mapping[str, str]) -> Scale:
    scores = numbers_in(from_strings(categories))
    if np.isnan(scores).any():
        scores = np.arange(1.0, len(categories) + 1)
    return Scale(Names.of([value_labels.get(c, c) for c in categories]), scores, declared=True)


def refuse_invalid(cells: TextColumn, code: Ints, dataset: Dataset) -> None:
    """`code` is what each of the cells' texts was parsed as."""
    advice = "Set `multi_label: true` for sets of labels, or `layout: lists` for several ratings."
    cells.refuse_texts(code == SEVERAL, "is a list", advice)
    is_invalid = code == INVALID
    if dataset.invalid == "drop" or not is_invalid.any():
        return
    advice = "Correct it, list it under `missing` or `recode`, or set `invalid: drop`."
    if dataset.range:
        fault = f"is not a number from {dataset.range[0]:g} to {dataset.range[1]:g}"
    else:
        fault = f"is not among the categories {listed(dataset.categories, 8)}"
        first = cells.texts[int(cells.codes[np.argmax(is_invalid[cells.codes])])].as_py()
        advice = f"{did_you_mean(first, dataset.categories)} {advice}".strip()
    cells.refuse_texts(is_invalid, fault, advice)


def refuse_words(cells: TextColumn, code: Ints, scale: Scale, dataset: Dataset) -> None:
    """For ratings that need an order: words have none until `categories` gives it."""
    is_word = np.append(np.isnan(np.asarray(scale.scores)), False)[np.maximum(code, MISSING)]
    if np.count_nonzero(is_word) < np.count_nonzero(code >= 0):
        advice = "Correct it, or list it under `missing` if it means no rating."
        if dataset.shape == "wide":
            advice += " If its column is no rater, list the raters' columns as `raters`."
    else:
        advice = "This statistic needs an order: list the labels, lowest first, as `categories`."
    cells.refuse_texts(is_word, "is not a number", advice)
