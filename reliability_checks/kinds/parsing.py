"""What each distinct text in a rating column means: a value of the scale, no rating, or a fault."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import from_numpy, from_strings
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.kinds.lists import is_list, split_lists
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.ratings import Floats, Ints, Mask, Names, Scale
from reliability_checks.text import TRUTH_VALUES, fold, label_key, tidy

MISSING_MARKERS = ("", "NA", "N/A", "NaN", "NULL", "#N/A")
MISSING, INVALID, SEVERAL = -1, -2, -3
SET_JOINER = " + "
_FEW_TEXTS = 10_000
Locate = Callable[[int], str]


@dataclass(frozen=True, eq=False)
class ParsedValues:
    code: Ints
    """For each text: its value in the scale, or MISSING, INVALID or SEVERAL."""
    recoded: Mask
    scale: Scale
    """Undeclared words score NaN here."""


def interpret(
    texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
) -> ParsedValues:
    if dataset.multi_label:
        return _label_sets(texts, dataset, value_labels, locate)
    return _labels(texts, dataset, value_labels, locate)


def _labels(
    texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
) -> ParsedValues:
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
    meaning[np.setdiff1d(missing, declared)] = MISSING
    if dataset.categories:
        scale = _declared_scale(dataset.categories, value_labels)
    elif value_labels:
        plain = scale.labels
        scale = replace(
            scale, labels=Names(len(plain), lambda c: value_labels.get(plain[c], plain[c]))
        )
    return ParsedValues(meaning[replacement[own]], replacement[own] != own, scale)


def _number_truth_values(texts: pa.Array, numbers: Floats, own: int, declared: int) -> None:
    """Where 0 and 1 are the only numbers, `TRUE` and `FALSE` are another program's spelling."""
    used, markers = np.split(numbers, [own + declared])
    if len(used) > _FEW_TEXTS:
        return
    found = set(used[~np.isnan(used)].tolist()) - set(markers.tolist())
    if not found or not found <= {0, 1}:
        return
    truth = np.array([TRUTH_VALUES.get(t.lower(), "nan") for t in texts.to_pylist()], np.float64)
    is_truth, listed = ~np.isnan(truth), slice(own, own + declared)
    tells_apart = is_truth[listed].any() and not np.isnan(numbers[listed]).all()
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
    labels = Names(
        len(scores) + len(words),
        lambda code: numerals[code] if code < len(scores) else words[code - len(scores)],
    )
    return ids, Scale(labels, np.append(scores, np.full(len(words), np.nan)))


def _unwrapped(text: str) -> str:
    """Tools write a single choice as a list of one."""
    if is_list(text) and len(members := split_lists([text], (), str)[0]) < 2:
        return "".join(members)
    return text


def _allowed(scale: Scale, dataset: Dataset, declared: Ints) -> Ints:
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


def _label_sets(
    texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
) -> ParsedValues:
    as_sets = {fold(old): new for old, new in dataset.recode.items() if new.startswith("[")}
    written = texts.to_pylist()
    cells = [as_sets.get(fold(text), text) for text in written] if as_sets else written
    lists = split_lists(cells, dataset.categories, locate)
    members = list(dict.fromkeys(member for each in lists for member in each))
    place = {member: at for at, member in enumerate(members)}
    meant = _labels(from_strings(members), dataset, value_labels, lambda _: locate(0))
    codes, changed = meant.code.tolist(), meant.recoded.tolist()
    sets: list[frozenset[str] | int] = []
    for each in lists:
        own = {codes[place[member]] for member in each}
        if own & {INVALID, SEVERAL} or own == {MISSING}:
            sets.append(MISSING if own == {MISSING} else INVALID)
        else:
            sets.append(frozenset(meant.scale.labels[code] for code in own - {MISSING}))
    distinct = tuple(sorted({each for each in sets if isinstance(each, frozenset)}, key=sorted))
    code_of = {each: code for code, each in enumerate(distinct)}
    recoded = [
        cell is not text or any(changed[place[member]] for member in each)
        for cell, text, each in zip(cells, written, lists, strict=True)
    ]
    return ParsedValues(
        np.array([each if isinstance(each, int) else code_of[each] for each in sets], np.int32),
        np.array(recoded, dtype=np.bool_),
        Scale(Names.of([SET_JOINER.join(sorted(s)) or "(none)" for s in distinct]), sets=distinct),
    )
