"""Which columns of a wide file, or of a table of counts, hold the ratings."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from reliability_checks.cleaning.disguises import column_of_sums, sums_up_other_raters
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.lists import is_list
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.headings import is_named_as_derived, summary_in
from reliability_checks.sources.table import UNNAMED, Table
from reliability_checks.text import fold, label_key, name_key

_SAVED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|\.\.\.1|index|level_0|__index_level_\d+__")
_NOTES = re.compile(r"(notes?|comments?|remarks?)")
_SAMPLE = 200
_FEW_CODES = 10
_LIST_RATERS = "List the raters' columns as `raters`."


def is_saved_index(key: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(key))


def rater_columns(
    table: Table, plan: ColumnPlan, own_filters: Collection[str]
) -> tuple[list[str], list[Finding]]:
    """The keys of a wide file's raters: those in `raters`, else the columns with no other role."""
    dataset = plan.dataset
    if dataset.raters:
        for name in dataset.raters:
            if fold(name) not in table.columns:
                table.column(name)
        keys = list(dict.fromkeys(map(fold, dataset.raters)))
        return keys, _uneven_columns(table, keys)
    keys = [key for key in _unnamed_columns(table, plan) if not _NOTES.fullmatch(key)]
    keys, findings = with_contested_columns(
        table, plan, keys, table.columns.keys() - table.made, own_filters, _LIST_RATERS
    )
    return keys, findings + _uneven_columns(table, keys)


def with_contested_columns(
    table: Table,
    plan: ColumnPlan,
    keys: Sequence[str],
    possible: Collection[str],
    own_filters: Collection[str],
    advice: str,
) -> tuple[list[str], list[Finding]]:
    """The `keys` of the ratings, with any `possible` one that only another check's filter names.

    A filter says nothing about what a column is, and must not change another check's raters.
    """
    named = (plan.grouping | plan.filter_only).difference(map(fold, (*plan.item, plan.rater)))
    contested = [key for key in table.columns if key in named and key in possible]
    if not contested:
        return list(keys), []
    ratings = _Values.of([table.columns[key] for key in keys], plan.dataset)
    keys, findings = list(keys), []
    for key in contested:
        own, name = _Values.of([table.columns[key]], plan.dataset), table.heading(key)
        share = own.share_among(ratings)
        if key in plan.grouping or key in own_filters:
            if share == 1:
                findings.append(Finding.of("column_is_no_rater", column=name))
        elif share > 0.5 and own.words:
            keys.append(key)
            findings.append(Finding.of("filtered_column_is_rater", column=name))
        elif share:
            raise _undecided(table, key, "a rater", advice)
    return _in_file_order(table, keys), findings


def category_columns(table: Table, plan: ColumnPlan) -> tuple[list[str], list[Finding]]:
    """The keys of the columns of counts that `categories` picks, directly or through `recode`."""
    dataset = plan.dataset

    def as_label(text: str) -> str:
        return name_key(label_key(text))

    labels = set(map(as_label, (*dataset.categories, *dataset.recode, *dataset.missing)))
    labels |= set(map(as_label, MISSING_MARKERS)) - {""}
    own = [key for key in table.columns if key not in {*table.made, *map(fold, plan.item)}]
    keys = [key for key in own if as_label(key) in labels]
    left_out = [
        table.heading(key)
        for key in own
        if key not in {*keys, *plan.named} and not (is_saved_index(key) or summary_in(key))
        if (held := _Values.of([table.columns[key]], dataset)).numbers and not held.words
        if all(number >= 0 and number.is_integer() for number in held.numbers)
    ]
    found = {*map(as_label, keys), *map(as_label, dataset.recode.values())}
    absent = [name for name in dataset.categories if as_label(name) not in found]
    if absent and (left_out or not keys):
        # A label that is spelled two ways would otherwise lose its ratings.
        table.column(absent[0], "Spell the `categories` as the header does, or use `recode`.")
    return keys, [Finding.of("counts_not_read", columns=left_out[:8])] if left_out else []


def label_columns(table: Table, plan: ColumnPlan, own_filters: Collection[str]) -> list[str]:
    """The keys of the columns of counts; in a cross-table, after that of the rows' labels."""
    dataset = plan.dataset
    if dataset.layout == "table":
        extras = {*map(fold, plan.extras), *table.made}
        keys = [
            key
            for key, column in table.columns.items()
            if key not in extras and not (key.startswith(UNNAMED) and column.is_blank.all())
        ]
    else:
        keys = _unnamed_columns(table, plan)
    contested = plan.filter_only.difference(own_filters, table.made)
    for key in (key for key in table.columns if key in contested):
        if key in map(fold, dataset.categories):
            keys.append(key)
        elif not dataset.categories:
            counts = _Values.of([table.columns[each] for each in keys], dataset)
            own = _Values.of([table.columns[key]], dataset)
            if not own.words and own.share_among(counts):
                raise _undecided(table, key, "a label's counts", "List the labels as `categories`.")
    return _in_file_order(table, keys)


def _in_file_order(table: Table, keys: Sequence[str]) -> list[str]:
    chosen = set(keys)
    return [key for key in table.columns if key in chosen]


def _undecided(table: Table, key: str, role: str, advice: str) -> DataError:
    return DataError(
        f"{table.name}: another check's `where` names the column {quoted(table.heading(key))}, "
        f"which holds values like the other columns', so it may be {role}. {advice}"
    )


class _Values(Frozen):
    """A sample of what some columns hold."""

    words: frozenset[str]
    numbers: frozenset[float]

    @staticmethod
    def of(columns: Sequence[Column], dataset: Dataset) -> "_Values":
        words: set[str] = set()
        numbers: set[float] = set()
        markers = set(map(fold, (*MISSING_MARKERS, *dataset.missing)))
        for column in columns:
            texts = column.values[:_SAMPLE]
            read = numbers_in(texts, dataset.decimal).tolist()
            for text, number in zip(texts.to_pylist(), read, strict=True):
                if fold(text) in markers:
                    continue
                if np.isnan(number):
                    words.add(label_key(text))
                else:
                    numbers.add(number)
        return _Values(frozenset(words), frozenset(numbers))

    def share_among(self, other: "_Values") -> float:
        """The share of these values that the other has too. Fine scores need only be in range."""
        shared = self.numbers & other.numbers
        are_fine = len(self.numbers) > _FEW_CODES or not all(map(float.is_integer, self.numbers))
        if are_fine and other.numbers:
            low, high = min(other.numbers), max(other.numbers)
            shared = frozenset(each for each in self.numbers if low <= each <= high)
        count = len(self.words) + len(self.numbers)
        return (len(self.words & other.words) + len(shared)) / count if count else 0


def _unnamed_columns(table: Table, plan: ColumnPlan) -> list[str]:
    """The columns that the config does not name, less an index that a program added in saving."""
    items = list(map(fold, plan.item))
    named = {*items, *map(fold, plan.extras), *table.made}
    keys = [key for key in table.columns if key not in table.made]
    first_item = min((keys.index(key) for key in items if key in keys), default=1)
    others = []
    for at, (key, column) in enumerate(table.columns.items()):
        is_nameless = key.startswith(UNNAMED)
        if key in named or (is_saved_index(key) and (at < first_item or not is_nameless)):
            continue
        if is_nameless and not column.is_blank.all():
            row = int(np.argmin(column.is_blank[column.codes]))
            raise DataError(
                f"{table.locate(row)}: {quoted(column.text(row))} is in a column with no name. "
                "Name the column or remove it, or list the raters' columns as `raters`."
            )
        may_number_rows = at < first_item and table.frequency is None
        if not is_nameless and not (may_number_rows and _numbers_the_rows(column)):
            others.append(key)
    return others


def _numbers_the_rows(column: Column) -> bool:
    numbers = numbers_in(column.values)[column.codes]
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 3 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _uneven_columns(table: Table, keys: Sequence[str]) -> list[Finding]:
    """A column that some files lack may be a new rater, or a name that was spelled differently."""
    return [
        Finding.of("column_not_in_file", file=part.name, column=table.heading(key))
        for key in keys
        if (part := next((each for each in table.parts if key not in each.headings), None))
    ][:3]


def refuse_unlikely_raters(
    cells: RatingRows, keys: Sequence[str], dataset: Dataset, *, single_values: bool
) -> None:
    """For a wide file without `raters`: refuse a column that is unlikely to be a rater."""
    _refuse_derived_column(cells, dataset)
    if single_values and not (dataset.categories or dataset.recode):
        _refuse_unshared_words(cells.table, keys, dataset.missing)
        _refuse_other_numbers(cells, dataset.decimal)


def _refuse_derived_column(cells: RatingRows, dataset: Dataset) -> None:
    names = list(cells.rater.names) if cells.rater else []
    headed = [code for code, name in enumerate(names) if is_named_as_derived(name)]
    if len(names) <= 2:
        return
    if len(headed) == len(names):
        # Where every column is so headed, the word describes the score, as in `Ann total`.
        top = cells.take(np.arange(min(cells.size, _SAMPLE * len(names))))
        headed = [code for code in headed[:_SAMPLE] if sums_up_other_raters(top, code, dataset)]
    if headed:
        raise DataError(
            f"{cells.table.name}: column {quoted(names[headed[0]])} is headed as if it came from "
            "the other columns. It is left out only under a plain heading, such as Total or Mean, "
            f"that its numbers bear out. {_LIST_RATERS}"
        )


def _refuse_unshared_words(table: Table, keys: Sequence[str], missing: Sequence[str]) -> None:
    """Refuse a column of words that no other column uses: it describes the item, most likely."""
    if len(keys) < 3:
        return
    markers = set(map(fold, (*MISSING_MARKERS, *missing)))
    used = [set(map(fold, table.columns[k].values[:_SAMPLE].to_pylist())) - markers for k in keys]
    columns_using = Counter(text for texts in used for text in texts)
    for key, texts in zip(keys, used, strict=True):
        is_alone = texts and all(columns_using[text] == 1 for text in texts)
        if is_alone and all(any(map(str.isalpha, t)) and not is_list(t) for t in texts):
            if not np.isnan(numbers_in(table.columns[key].values)).all():
                continue
            raise DataError(
                f"{table.name}: column {quoted(table.heading(key))} holds "
                f"{listed(sorted(texts), 3)}, which no other column does, so it may not be a "
                f"rater. {_LIST_RATERS}"
            )


def _refuse_other_numbers(cells: RatingRows, decimal: str | None) -> None:
    """Refuse a column of the others' sums, or on a different scale, as a word count is."""
    width = len(cells.rater.values) if cells.rater else 0
    if not 3 <= width <= _SAMPLE:
        return
    top = cells.take(np.arange(min(cells.size, _SAMPLE * width)))
    numbers, headings = numbers_in(top.rating.values, decimal)[top.rating.codes], top.rater
    if headings is None or np.isnan(numbers).all():
        return
    used = {
        name: np.unique(numbers[(headings.codes == code) & (np.abs(numbers) < 1e100)])
        for code, name in enumerate(headings.names)
    }
    varied = [each for each in used.values() if len(each) > 1]
    varied.sort(key=lambda each: np.abs(each).max())
    if len(varied) < 3:
        return
    stands_out = np.abs(varied[-1]).max() > np.abs(varied[-2]).max()
    if stands_out and (total := column_of_sums(top, numbers)):
        raise DataError(
            f"{cells.table.name}: column {quoted(total)} holds the sums of the other columns, so "
            f"it may not be a rater. {_LIST_RATERS}"
        )
    usual = np.concatenate(varied[: max(2, len(varied) // 2)])
    low, high = usual.min(), usual.max()
    for name, own in used.items():
        is_far = np.abs(own - own.clip(low, high)) > 3 * (high - low)
        if len(own) > _FEW_CODES and is_far.mean() > 0.8:
            raise DataError(
                f"{cells.table.name}: column {quoted(name)} holds {own[0]:g} to {own[-1]:g} where "
                f"others hold {low:g} to {high:g}, so it may not be a rater. {_LIST_RATERS}"
            )
