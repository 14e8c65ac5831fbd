"""Setting the columns of `manifest` and `join` beside the ratings, by the items' ids."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, from_strings, to_numpy
from reliability_checks.cleaning.fields import with_fields
from reliability_checks.cleaning.filler import without_filler
from reliability_checks.cleaning.id_matching import ABSENT, located, near_matches
from reliability_checks.cleaning.ledger import JoinCount, Ledger
from reliability_checks.cleaning.melting import joined
from reliability_checks.cleaning.names import labelled
from reliability_checks.cleaning.rows import JoinedColumns, RatingRows, Undelivered, known_answer
from reliability_checks.cleaning.text_marks import has_marks, without_marks
from reliability_checks.cleaning.unanswered import SKIP_REASONS
from reliability_checks.codes import Ints, Mask, each_once_but
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.joined_files import JoinedFile, joinable
from reliability_checks.sources.table import Table
from reliability_checks.text import fold, label_key, name_key

_SHOWN = 5


class _Matched(Frozen, eq=False):
    """A joined file, with the items that its ids stand for."""

    table: Table
    ids: Column
    """For each of its rows."""
    id_of_item: Ints
    """For each item, the code of its id here, or ABSENT."""
    strays: Ints
    """The codes of the ids that the ratings lack."""
    near: tuple[Ints, Ints]
    """Items that it lacks, and beside each the code of a stray that is spelled almost alike."""
    is_manifest: bool

    def loosely(self) -> _Matched:
        id_of_item = self.id_of_item.copy()
        id_of_item[self.near[0]] = self.near[1]
        return replace(self, id_of_item=id_of_item, strays=each_once_but(self.strays, self.near[1]))


class Join:
    """A dataset's joined files, matched once with its items for all questions and checks."""

    def __init__(self, files: Sequence[JoinedFile], rows: RatingRows, plan: ColumnPlan) -> None:
        _refuse_numbered_items(rows, plan)
        self._plan, self._rated = plan, rows.item.values
        self._inputs = tuple(dict.fromkeys(each for file in files for each in file.inputs))
        # An id is put together from the parts that go down the rows, then those in the headings.
        across = rows.headings.fields if rows.headings else ()
        self._parts = sorted(plan.item, key=lambda name: fold(name) in across)
        self._items, self._files = self._rated, list[_Matched]()
        for file in files:
            self._files.append(matched := self._match(file, rows))
            if file.is_manifest:
                unrated = matched.ids.values.take(from_numpy(matched.strays))
                self._items = pa.concat_arrays([self._rated, unrated])
                id_of_item = np.append(matched.id_of_item, matched.strays)
                self._files[-1] = replace(matched, id_of_item=id_of_item)
        self._findings = tuple(f for file in self._files for f in self._remarks(file))
        self._joined: dict[bool, JoinedColumns] = {}

    def is_for(self, rows: RatingRows) -> bool:
        return rows.item.values is self._rated or bool(rows.item.values.equals(self._rated))

    @property
    def near_miss(self) -> Finding | None:
        """Ids that would have matched but for their spelling."""
        near = [file for file in self._files if len(file.near[0])]
        if not near:
            return None
        count, name = sum(len(file.near[0]) for file in near), near[0].table.name
        return Finding.of("joined_ids_nearly_match", file=name, count=count, **self._near(near[0]))

    def beside(self, rows: RatingRows, *, loosely: bool = False) -> RatingRows:
        """With `loosely`, ids match whatever their spelling."""
        if loosely not in self._joined:
            files = [file.loosely() if loosely else file for file in self._files]
            self._joined[loosely] = self._columns(files, rows)
        found = replace(self._joined[loosely], codes=rows.item.codes)
        for key in found.columns:
            self._refuse_contradiction(rows, found, key)
        golds = set(map(fold, self._plan.golds))
        # The ratings' own column is complete, where a file of gold answers has it for a few items.
        own = {key for key in found.columns if key not in golds and rows.has(key)}
        found = replace(found, columns={k: c for k, c in found.columns.items() if k not in own})
        inputs = tuple(dict.fromkeys((*rows.ledger.inputs, *self._inputs)))
        ledger = replace(rows.ledger, inputs=inputs, joins=tuple(map(self._count, self._files)))
        return replace(rows, joined=found, ledger=ledger).noting(*self._findings)

    def _match(self, file: JoinedFile, rows: RatingRows) -> _Matched:
        table = with_fields(without_filler(file.table, Ledger())[0], ColumnPlan(Dataset(), ()))
        advice = "A joined file names its items under the same heading as the ratings do."
        for name in self._parts:
            if has_marks(column := table.column(name, advice)) and rows.has(name):
                column = without_marks(column, rows.column(name))
                table = replace(table, columns={**table.columns, fold(name): column})
        ids, item = located(joined([table.column(name) for name in self._parts]), self._items)
        item = np.where(ids.is_blank, ABSENT, item)
        id_of_item = np.full(len(self._items), ABSENT, dtype=np.int32)
        id_of_item[item[item >= 0]] = np.flatnonzero(item >= 0)
        strays = np.flatnonzero((item == ABSENT) & ~ids.is_blank)
        lacking = np.flatnonzero(id_of_item[: len(self._rated)] == ABSENT)
        # An id that only the manifest shares may be a rated item under another spelling, too.
        unrated = np.append(strays, np.flatnonzero(item >= len(self._rated)))
        near: tuple[Ints, Ints] = (lacking[:0], unrated[:0])
        if len(unrated) and len(lacking):
            own, other = near_matches(
                self._rated.take(from_numpy(lacking)), ids.values.take(from_numpy(unrated))
            )
            near = lacking[own], unrated[other]
        matched = _Matched(table, ids, id_of_item, strays, near, file.is_manifest)
        if len(lacking) == len(self._rated) and self._plan.dataset.is_whole:
            raise self._no_match(matched)
        return matched

    def _no_match(self, file: _Matched) -> DataError:
        name, ids = file.table.name, file.ids.values.filter(from_numpy(~file.ids.is_blank))
        if not len(ids):
            return DataError(f"{name} lists no items. Get it again, or leave it out.")
        if len(file.near[0]):
            theirs, ours = map(quoted, self._near(file).values())
            found = f"It has {theirs} where the ratings have {ours}."
        else:
            found = f"It has {_some(ids)}, and the ratings have {_some(self._rated)}."
        return DataError(
            f"No id in {name} matches a rated item. {found} "
            "Spell the ids alike, or check that it is the file for this delivery."
        )

    def _near(self, file: _Matched) -> dict[str, str]:
        item, code = (int(each[0]) for each in file.near)
        return {"example": file.ids.names[code], "rated": self._rated[item].as_py()}

    def _count(self, file: _Matched) -> JoinCount:
        matched = int(np.count_nonzero(file.id_of_item[: len(self._rated)] >= 0))
        return JoinCount(file.table.name, int(np.count_nonzero(~file.ids.is_blank)), matched)

    def _remarks(self, file: _Matched) -> Iterator[Finding]:
        name, holds_gold = file.table.name, any(map(file.table.has, self._plan.golds))
        if len(file.strays) and self._plan.dataset.is_whole:
            yield Finding.of(
                "ids_not_rated",
                file=name,
                count=len(file.strays),
                ids=self._count(file).ids,
                examples=file.ids.values.take(from_numpy(file.strays[:_SHOWN])).to_pylist(),
                rated=self._near(file)["rated"] if len(file.near[0]) else None,
            )
        if file.is_manifest or not holds_gold:  # Gold answers are meant to cover only a sample.
            is_absent = file.id_of_item[: len(self._rated)] == ABSENT
            absent = np.flatnonzero(is_absent & ~Column(is_absent[:0], self._rated).is_blank)
            if len(absent):
                examples = self._rated.take(from_numpy(absent[:_SHOWN])).to_pylist()
                yield Finding.of("ids_not_listed", file=name, count=len(absent), examples=examples)

    def _columns(self, files: Sequence[_Matched], rows: RatingRows) -> JoinedColumns:
        columns, places, plan = {}, {}, self._plan
        for key in joinable(plan):
            if having := [file for file in files if key in file.table.columns]:
                # Beside ratings that are codes, known answers are codes too.
                as_codes = key in map(fold, plan.golds) and bool(rows.value_labels)
                name = known_answer(key) if key in plan.rated else key
                columns[name] = self._merged(having, key, as_codes=as_codes)
                places[name] = partial(_place, having, key)
        headings = [h for f in files for h in f.table.parts[0].headings.values() if h]
        names = " and ".join(file.table.name for file in files)
        found = JoinedColumns(rows.item.codes, columns, places, names, [*dict.fromkeys(headings)])
        return self._with_manifest(found, files[0], rows) if files[0].is_manifest else found

    def _merged(self, files: Sequence[_Matched], key: str, *, as_codes: bool) -> Column:
        """The column for each item, from whichever file has a value for it."""
        merged = None
        for at, file in enumerate(files):
            column = _by_item(file, key)
            if not as_codes:
                column = labelled(column, file.table.value_labels.get(key, {}))
            if merged and len(items := _contradictions(merged, column)):
                first, second = (_place(f, key, items[0]) for f in (files[:at], [file]))
                ids = self._items.take(from_numpy(items))
                raise _two_values(ids, file.table.heading(key), first, second)
            merged = _filled(merged, column) if merged else column
        return merged or column

    def _with_manifest(
        self, found: JoinedColumns, manifest: _Matched, rows: RatingRows
    ) -> JoinedColumns:
        is_ordered = manifest.id_of_item >= 0
        is_undelivered = is_ordered & ~_has_rows(rows, len(is_ordered))
        # Matched loosely, an id stands for a rated item, and no longer for one of its own.
        is_undelivered[len(self._rated) :] &= np.isin(
            manifest.id_of_item[len(self._rated) :], manifest.strays
        )
        found = replace(found, is_ordered=is_ordered)
        if not len(items := np.flatnonzero(is_undelivered)):
            return found
        row_of_id = np.empty(len(manifest.ids.values), dtype=np.int32)
        row_of_id[manifest.ids.codes] = np.arange(manifest.table.size, dtype=np.int32)
        own = row_of_id[manifest.id_of_item[items]]
        columns = {key: column.take(items) for key, column in found.columns.items()}
        columns |= {fold(n): manifest.table.column(n).take(own) for n in self._parts}
        return replace(found, undelivered=Undelivered(items, manifest.ids.take(own), columns))

    def _refuse_contradiction(self, rows: RatingRows, found: JoinedColumns, key: str) -> None:
        """A delivery often repeats the columns that it was sent. It may not change them."""
        if not rows.has(key):
            return
        own, theirs = rows.column(key), found.columns[key].take(found.codes)
        own = labelled(own, rows.table.value_labels.get(key, {}))
        may_be_blank = key in map(fold, self._plan.golds)
        if len(differing := _contradictions(theirs, own, second_may_be_blank=may_be_blank)):
            ids = rows.item.take(differing).values
            row = int(differing[0])
            ids = pc.unique(pa.concat_arrays([from_strings([rows.item.text(row)]), ids]))
            raise _two_values(ids, key, found.places[key](found.codes[row]), rows.locate(row))


def _refuse_numbered_items(rows: RatingRows, plan: ColumnPlan) -> None:
    """Rows that are only numbered would match a file's ids by luck."""
    are_headings = rows.headings and fold(plan.rater) not in rows.headings.fields
    if not (rows.has(plan.item[0]) or are_headings):
        raise DataError(
            f"{rows.table.name} has no column {quoted(plan.item[0])}, so nothing can be joined to "
            "it. Name the one with the items as `item`."
        )


def _has_rows(rows: RatingRows, items: int) -> Mask:
    """Mask of the items that have a row, work that an export marks as rejected aside."""
    has_rows = np.arange(items) < len(rows.item.values)
    if (exclusions := rows.table.exclusions) is not None:
        counts = np.array([reason in ("", *SKIP_REASONS) for reason in exclusions.names])
        has_rows[:] = False
        has_rows[rows.item.codes[counts[exclusions.codes[rows.table_rows()]]]] = True
    return has_rows


def _by_item(file: _Matched, key: str) -> Column:
    """The column for each item; blank where the file lacks the item."""
    column, ids = file.table.columns[key], file.ids
    blank = len(column.values)
    values = pa.concat_arrays([column.values, from_strings([""])])
    filled = np.flatnonzero(~column.is_blank[column.codes] & ~ids.is_blank[ids.codes])
    code_of_id = np.full(len(ids.values) + 1, blank, dtype=np.int32)
    code_of_id[ids.codes[filled[::-1]]] = column.codes[filled[::-1]]
    if file.table.size > len(ids.values):
        first = Column(code_of_id[ids.codes[filled]], values)
        if len(rows := filled[_contradictions(first, Column(column.codes[filled], values))]):
            earlier = filled[ids.codes[filled] == ids.codes[rows[0]]][0]
            repeated = pc.unique(ids.values.take(from_numpy(ids.codes[rows])))
            places = map(file.table.locate, (earlier, rows[0]))
            raise _two_values(repeated, file.table.heading(key), *places)
    return Column(code_of_id[file.id_of_item], values)


def _contradictions(first: Column, second: Column, *, second_may_be_blank: bool = True) -> Ints:
    """The rows in which the columns hold different values, however these are spelled."""
    if not len(first.codes):
        return first.codes
    pair, row = combine([first.codes, second.codes], [len(first.values), len(second.values)])
    texts = [each.values.take(from_numpy(each.codes[row])) for each in (first, second)]
    differ = to_numpy(pc.not_equal(*texts)) & ~first.is_blank[first.codes[row]]
    if second_may_be_blank:
        differ &= ~second.is_blank[second.codes[row]]
    ours, theirs = (each.filter(from_numpy(differ)).to_pylist() for each in texts)
    differ[differ] = [_meaning(a) != _meaning(b) for a, b in zip(ours, theirs, strict=True)]
    return np.flatnonzero(differ[pair])


def _meaning(text: str) -> str:
    return name_key(label_key(text))


def _filled(first: Column, second: Column) -> Column:
    codes = np.where(first.is_blank[first.codes], second.codes + len(first.values), first.codes)
    return Column(codes, pa.concat_arrays([first.values, second.values]))


def _place(files: Sequence[_Matched], key: str, item: int) -> str:
    """Where a user finds the item's value of this column."""
    for file in files:
        column = file.table.columns[key]
        is_own = (file.ids.codes == file.id_of_item[item]) & ~column.is_blank[column.codes]
        if is_own.any():
            return file.table.locate(int(is_own.argmax()))
    return f"{files[0].table.name}, where an item has no value"


def _two_values(ids: pa.Array, column: str, first: str, second: str) -> DataError:
    """The values stay out of the message: they may be known answers."""
    more = f" So do {_some(ids[1:])}." if len(ids) > 1 else ""
    return DataError(
        f"{second}: item {quoted(ids[0].as_py())} has another {quoted(column)} here than in "
        f"{first}.{more} A joined column has one value for each item. Correct one, or rename "
        "the column if it means something else."
    )


def _some(ids: pa.Array) -> str:
    return listed(ids[:_SHOWN].to_pylist(), total=len(ids))
